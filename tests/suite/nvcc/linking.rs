//! Programs of several sources: objects, relocatable device code, archives and shared libraries.

use gpuc_tests::Folder;

use super::{build, refusal, run};

/// Each source has a kernel and a variable of the same names as the other's.
fn part(name: &str, storage: &str, value: &str) -> String {
    format!(
        "#include \"common.h\"
        {storage} __device__ int own;
        static __global__ void k() {{ own = {value}; }}
        int {name}() {{ int value; k<<<1, 1>>>(); shared<int><<<1, 1>>>(); cudaMemcpyFromSymbol(&value, own, 4); return value; }}"
    )
}

const MAIN: &str =
    "#include <cstdio>\nint one(), two();\nint main() { int first = one(); printf(\"%d %d\", first, two()); }";
const COMMON: &str =
    "template <class T> __global__ void shared() {}\nextern __device__ int count;\n__device__ int next();";

#[test]
fn without_relocatable_code_each_source_has_its_own_variables() {
    let folder = Folder::with("main.cpp", MAIN)
        .and("common.h", COMMON)
        .and("one.cu", part("one", "", "1"))
        .and("two.cu", part("two", "", "2"));
    build(&folder, "-shared -Xcompiler -fPIC -cudart shared one.cu two.cu -o libparts.so");
    build(&folder, "main.cpp -cudart none -L. -lparts -Xlinker -rpath,.");
    assert_eq!(run(&folder), "1 2");
}

#[test]
fn relocatable_code_is_linked_from_objects_and_archives() {
    let folder = Folder::with("main.cpp", MAIN)
        .and("common.h", COMMON)
        .and("one.cu", part("one", "static", "next()"))
        .and("two.cu", part("two", "static", "next() + count"))
        .and("next.cu", "__device__ int count = 10;\n__device__ int next() { return ++count; }");
    build(&folder, "-dc one.cu two.cu main.cpp");
    assert!(refusal(&folder, "main.o one.o two.o").contains("next"));
    build(&folder, "-lib -rdc=true next.cu two.o -o libparts.a");
    build(&folder, "main.o one.o -L. -lparts");
    assert_eq!(run(&folder), "11 24");
    build(&folder, "-dlink one.o libparts.a -o linked.o");
    build(&folder, "-nodlink main.o one.o linked.o libparts.a");
    assert_eq!(run(&folder), "11 24");
}
