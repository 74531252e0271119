//! Compiled code, listings and cubins for sm_75 to sm_120.

mod choice;
mod compiling;
mod editing;
mod errors;
mod hazards;

use gpuc_isa_cubin::{Cubin, Function};
use gpuc_tests::*;

const INCREMENT: &str = include_str!("../../../examples/increment.sass");

fn assemble(text: &str) -> Cubin {
    let folder = Folder::with("k.sass", text);
    folder.ok("k.sass -Werror --emit cubin");
    Cubin::read(&folder.bytes("k.cubin")).unwrap()
}

/// The listing of what a listing assembles to.
fn relisted(text: &str) -> String {
    let folder = Folder::with("k.sass", text);
    folder.ok("k.sass --emit cubin");
    folder.ok("k.cubin --emit sass -o -")
}
