//! PTX as input, through the command.

mod errors;
mod inline;
mod instructions;
mod modules;
mod recent;
mod typed;

const HEADER: &str = ".version 8.3 .target sm_75 .address_size 64\n";

/// A kernel whose one parameter, a global address, is in `out`.
fn kernel(outside: &str, body: &str) -> String {
    format!(
        "{HEADER}{outside} .entry k(.param .u64 k_out) {{ .reg .b64 out, l<8>; .reg .b32 r<8>; .reg .b16 h<8>; \
         .reg .f32 f<8>; .reg .f64 d<8>; .reg .pred p<8>; ld.param.u64 out, [k_out]; cvta.to.global.u64 out, out;\n{body} }}"
    )
}

/// A source with `.address_size 64` ignores `-m32`.
const ROUTES: &[&str] = &["-O3", "-O0", "-arch sm_20", "-arch sm_20 -O0", "GPUC_NATIVE=1 -arch sm_89"];

/// Compiles the source along each route, and runs what comes out: `gpuc run` would take today's PTX as it is.
#[track_caller]
fn assert_compiled_result(source: &str, expected: &[u32]) {
    let folder = gpuc_tests::Folder::with("k.ptx", source);
    for route in ROUTES {
        let (kind, output) = if route.contains("sm_20") { ("cubin", "out.cubin") } else { ("ptx", "out.ptx") };
        folder.ok(&format!("k.ptx --emit {kind} -o {output} {route}"));
        assert_eq!(folder.buffer::<u32>(&format!("{output} u32x{}", expected.len()), 0), expected, "with {route}");
    }
}
