//! Lists the headers, and compiles the runtime into a static and a shared library.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const SONAME: &str = "libcudart.so.13";

/// The files below a folder that have this extension, in order.
fn files(folder: &Path, extension: &str) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(files(&path, extension)?);
        } else if extension.is_empty() || path.extension().is_some_and(|own| own == extension) {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}

fn list_headers(out: &Path) -> Result<(), Box<dyn Error>> {
    let folder = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("include");
    let mut rows = String::new();
    for path in files(&folder, "")? {
        let name = path.strip_prefix(&folder)?.to_string_lossy().replace('\\', "/");
        rows += &format!("({name:?}, include_str!({path:?})),\n");
    }
    Ok(fs::write(out.join("headers.rs"), format!("&[\n{rows}]"))?)
}

fn compiler(out: &Path) -> cc::Build {
    let mut build = cc::Build::new();
    build.out_dir(out).cargo_metadata(false).std("c11").opt_level(1).debug(false).pic(true);
    build.include("include").define("_GNU_SOURCE", None).flags(["-fvisibility=hidden", "-fno-strict-aliasing"]);
    // The checker names a call's place as the frame that follows the runtime's, so no call may lose its frame.
    build.flag("-fno-optimize-sibling-calls");
    build
}

/// Compiles every file, and those in `ordered` once more for programs with a default stream in each thread.
fn objects(out: &Path, defined: &str) -> Result<Vec<PathBuf>, Box<dyn Error>> {
    let compile = |folder: &str, streams: &str| -> Result<Vec<PathBuf>, Box<dyn Error>> {
        let mut build = compiler(&out.join(defined).join(streams));
        build.define(defined, None).define(streams, None).files(files(Path::new(folder), "c")?);
        Ok(build.try_compile_intermediates()?)
    };
    let legacy = compile("runtime", "GPUC_LEGACY_DEFAULT_STREAM")?;
    Ok([legacy, compile("runtime/ordered", "CUDA_API_PER_THREAD_DEFAULT_STREAM")?].concat())
}

fn link_shared(out: &Path) -> Result<(), Box<dyn Error>> {
    let script = out.join("versions.map");
    fs::write(&script, format!("{SONAME} {{ global: cuda*; __cuda*; local: *; }};\n"))?;
    let mut linker = compiler(out).try_get_compiler()?.to_command();
    linker.args(["-shared", "-s", "-o"]).arg(out.join(SONAME)).args(objects(out, "GPUC_SHARED")?);
    linker.arg(format!("-Wl,-soname,{SONAME},-Bsymbolic,--version-script")).arg("-Xlinker").arg(script);
    let linked = linker.args(["-ldl", "-lpthread"]).status()?;
    if linked.success() { Ok(()) } else { Err(format!("cannot link {SONAME}: {linked}").into()) }
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=include");
    println!("cargo::rerun-if-changed=runtime");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    list_headers(&out)?;
    if env::var("CARGO_CFG_TARGET_OS")? != "linux" {
        fs::write(out.join("libcudart_static.a"), "")?;
        return Ok(fs::write(out.join(SONAME), "")?);
    }
    compiler(&out).objects(objects(&out, "GPUC_STATIC")?).try_compile("cudart_static")?;
    link_shared(&out)
}
