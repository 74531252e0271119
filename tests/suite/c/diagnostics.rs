//! What a user reads after a mistake.

use gpuc_tests::{Folder, errors};

fn lines(name: &str, text: &str) -> Vec<String> {
    errors(name, text)
        .lines()
        .filter(|line| line.contains(": error: "))
        .map(|line| line[name.len() + 1..].replace(": error:", ""))
        .collect()
}

#[test]
fn one_run_reports_every_independent_error() {
    let text = "struct P { int x; };
Flaot scale;
__global__ void k(struct P *p, const int *in) {
    int total = first + second;
    total = p.x;
    total = 1
    if (p->z) in[0] = 1;
    for (int i = 0; i <; i++) total += i * scale;
    break;
    goto out;
}
int f(int a) { return f(a, a); }";
    let expected = [
        "2:1 `Flaot` is not declared",
        "4:17 `first` is not declared",
        "4:25 `second` is not declared",
        "5:13 `P *` has no members",
        "6:14 expected `;` before `if`",
        "7:12 `P` has no member `z`",
        "7:15 this is `const`, and cannot be changed",
        "8:24 expected an expression, not `;`",
        "9:5 this `break` is in no loop",
        "10:10 there is no label `out` here",
        "12:23 `f` takes 1 argument, not 2",
    ];
    assert_eq!(lines("k.c", text), expected);
}

#[test]
fn a_typo_gets_the_likely_name() {
    let report = errors("k.cu", "__global__ void k(int *values) {\nvaleus[threadidx.x] = 1;\n__syncthread();\n}");
    for likely in ["values", "threadIdx", "__syncthreads"] {
        assert!(report.contains(&format!("did you mean `{likely}`?")), "{report}");
    }
}

#[test]
fn each_mistake_is_named_at_its_place() {
    let cases = [
        ("k.c", "int a = 1;\nint a = 2;", "2:5 `a` is defined twice"),
        ("k.c", "int f(int);\nfloat f(int);", "2:7 `f` is declared again, as `float (int)`"),
        ("k.c", "int n;\nint a[n];", "2:7 a constant is needed here"),
        ("k.c", "void f(int n) { int a[n]; }", "1:23 an array whose length is not a constant is not supported"),
        ("k.c", "void f(int n) { switch (n) { case 1: case 0 ... 2:; } }", "1:38 this `switch` has that case already"),
        ("k.c", "_Static_assert(sizeof(int) == 2, \"small\");", "1:1 static assertion failed: small"),
        ("k.c", "struct S;\nint n = sizeof(struct S);", "2:9 the type `S` is incomplete"),
        (
            "k.c",
            "__constant__ int c[2];\nvoid f(void) { c[0] = 1; }",
            "2:16 device code cannot change a `__constant__` variable",
        ),
        ("k.c", "int x = 09;", "1:9 `09` is not a number"),
        ("k.c", "char *s = \u{201c}a\";", "1:11 `\u{201c}` is not `\"`"),
        ("k.c", "/* open", "1:1 this comment never ends"),
        ("k.c", "#if 1\nint a;", "1:1 this conditional never ends"),
        ("k.c", "#define F(a, b) a\nint x = F(1);", "2:9 the macro `F` takes 2 arguments, not 1"),
        ("k.c", "#include \"nowhere.h\"", "1:1 cannot find `nowhere.h`"),
        (
            "k.cu",
            "__device__ void f(long); __device__ void f(float);\n__global__ void k() { f(1); }",
            "2:23 `f(int)` could mean the overload for `(long)` or that for `(float)`",
        ),
        ("k.cu", "__device__ void f(int &);\n__global__ void k() { f(1); }", "2:25 `int` does not convert to `int &`"),
        ("k.cu", "__global__ void k(int n) { [] { return n; }(); }", "1:40 `n` belongs to another function"),
        ("k.cu", "__global__ void k() { throw 1; }", "1:23 exceptions are not supported"),
        (
            "k.cu",
            "template <class T> __device__ T f(T t) { return t.x; }\n__global__ void k() { f(1); }",
            "1:49 `int` has no members",
        ),
        ("k.cu", "struct S { int a; }\n__global__ void k() {}", "1:1 these words do not make a type"),
        (
            "k.cu",
            "__global__ void k(float *p) { asm(\"\" : \"=l\"(*p)); }",
            "1:45 `float` does not suit the constraint `l`",
        ),
    ];
    for (name, text, expected) in cases {
        assert_eq!(lines(name, text)[0], expected, "{text}");
    }
}

#[test]
fn files_as_people_save_them_compile_alike() {
    let clean = "#define N 3\n__global__ void k(int *p) { *p = N; // three\n}\n";
    let folder = Folder::with("k.c", clean);
    let expected = folder.ok("k.c -o -");
    for text in [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}\x1a"),
        clean.replace(' ', "\u{a0}"),
        clean.replace("N 3", "N \\\r\n3"),
    ] {
        assert_eq!(Folder::with("k.c", &text).ok("k.c -o -"), expected, "{text:?}");
    }
}

#[test]
fn headers_are_found_beside_the_file_then_in_folders_then_built_in() {
    let text =
        "#include \"own.h\"\n#include \"own.h\"\n#include <stdint.h>\n#include <far.h>\nint x = OWN + FAR + INT8_MAX;";
    let folder = Folder::with("k.c", text)
        .and("own.h", "#pragma once\nint once = 1;\n#define OWN 1")
        .and("inc/own.h", "#error wrong")
        .and("inc/far.h", "#define FAR -D");
    assert_eq!(folder.ok("k.c -I inc -DD=-2 -E -o -"), "int once = 1;\nint x = 1 + - -2 + 127;\n");
}

#[test]
fn invalid_cpp_is_refused_with_its_cause() {
    let object = "struct A { __device__ A() {} };";
    let diamond = "struct V { __device__ virtual void f() {} };
        struct L : virtual V { __device__ void f() {} };
        struct R : virtual V { __device__ void f() {} };
        struct Both : L, R {};";
    let throwing = "struct V { __device__ virtual void f() noexcept {} }; struct D : V { __device__ void f() {} };";
    for (declarations, body, cause) in [
        (object, "goto end; A a; end:;", "passes the construction"),
        (object, "{ A a; again:; } if (*p) goto again;", "passes the construction"),
        (object, "switch (*p) { case 0: A a; case 1:; }", "passes the construction"),
        ("__device__ void f() __attribute__((aligned(256)));", "*p = __alignof__(f);", "alignment of a function"),
        (diamond, "Both both;", "two bases of this class override `f`"),
        (throwing, "D d;", "overrides a `noexcept` function"),
    ] {
        let found = errors("k.cu", &format!("{declarations} __global__ void k(int *p) {{ {body} }}"));
        assert!(found.contains(cause), "{body}: {found}");
    }
}

#[test]
fn declarations_that_cpp_forbids_are_refused() {
    for (text, cause) in [
        ("struct A { int a, b; }; D A a{.b = 1, .a = 2};", "declared before the one"),
        ("D int f(int = 1); D int f(int = 1);", "has a default already"),
        ("D int f(int = 1, int);", "needs a default"),
        ("template <class T> struct A { int T; }; D A<int> a;", "name of a template's parameter"),
        ("template <class T> D void f() { int T; } K { f<int>(); }", "name of a template's parameter"),
        ("struct A { int a; D A() : a(1), a(2) {} };", "given a value twice"),
        ("struct A { D int operator+(int, int); }; D A a;", "number of operands"),
        ("D int operator+(int, int);", "needs an operand that is a class"),
        ("D void f() const;", "qualifiers after its parameters"),
        ("struct A { D void f(); D void f(); }; D A a;", "declared twice"),
        ("union U { int &r; }; D U *u = 0; K { sizeof(U); }", "cannot hold a reference"),
        ("template <class T = int, class U> struct A {}; D A<int, int> a;", "needs a default"),
        (
            "template <class> struct A {}; template <class T, class U> struct A<T *> {}; D A<int> a;",
            "cannot be deduced",
        ),
        ("struct A { int a, b; }; D A a{.a = 1, 2};", "every value of a list has a designator"),
        ("D int f() noexcept; D int f() { return 1; }", "differ in `noexcept`"),
        ("K { int *p = false; }", "`bool`"),
        ("K { for (int i = 0; ; ) { int i; } }", "declared twice"),
        ("K { if (int i = 1) ; else int i; }", "declared twice"),
        ("class P { int a = 0; }; template <P> struct A {}; D A<P{}> a; K { sizeof(a); }", "private or `mutable`"),
        ("K { auto a = 1, b = 2.0; }", "another type earlier"),
        ("K { int x; [x, x] {}; }", "captured already"),
        ("K { char text[2] = \"ab\"; }", "does not fit"),
        ("D consteval int f() { return 1; } K { auto p = &f; }", "has no address"),
        ("namespace a { enum { x }; } enum { x }; using namespace a; K { x; }", "several namespaces"),
        ("union U { int a, b; }; constexpr U u{1}; D int n[u.b];", "a constant is needed"),
    ] {
        let source = format!("#define D __device__\n#define K __global__ void k()\n{text}");
        let report = Folder::with("k.cu", source).gpuc("k.cu -std=c++20 -o -").stderr;
        assert!(report.contains("error") && report.contains(cause), "{text}: {report}");
    }
}

#[test]
fn a_call_is_refused_if_its_meaning_rests_on_a_dependence_that_is_not_known() {
    let source = |later: &str| {
        format!(
            "struct X {{}}; __device__ int f(X, long) {{ return 1; }}
            template <class T> struct A {{ __device__ X get() {{ return {{}}; }} __device__ int g() {{ return f(get(), 0); }} }};
            __device__ int f({later}) {{ return 2; }}
            __global__ void k(int *p) {{ *p = A<int>().g(); }}"
        )
    };
    assert!(errors("k.cu", &source("X, int")).contains("cannot tell whether this call depends"));
    assert_eq!(Folder::with("k.cu", source("X, X")).buffer::<i32>("k.cu i32x1", 0), [1]);
}
