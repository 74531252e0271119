//! C and CUDA C++, and files that mix languages.

mod attributes;
mod bytes;
mod cuda;
mod diagnostics;
mod headers;
mod limits;
mod mixing;
mod unreadable;
mod windows;

use gpuc_tests::{ALL_ROUTES, Folder};

/// Runs one of `programs/`, which gives the line of its first wrong value.
#[track_caller]
fn check_program(name: &str, text: &str) {
    let folder = Folder::with(name, text).and("check.h", include_str!("programs/check.h"));
    let standard = if matches!(name, "modern.cu" | "constants.cu" | "deduction.cu") { "-std=c++20" } else { "" };
    for route in ALL_ROUTES.iter().filter(|route| !route.contains("-m32")) {
        assert_eq!(
            folder.buffer::<i32>(&format!("{name} run i32x1=-1 {standard} {route}"), 0),
            [0],
            "{name} with {route}"
        );
    }
}

macro_rules! programs {
    ($($test:ident $name:literal)*) => {$(
        #[test]
        fn $test() {
            check_program($name, include_str!(concat!("programs/", $name)));
        }
    )*};
}

programs! {
    arithmetic "arithmetic.c"
    control "control.c"
    gnu "gnu.c"
    initialisers "initialisers.c"
    macros "macros.c"
    records "records.c"
    choices "choices.cu"
    substitution "substitution.cu"
    deduction "deduction.cu"
    dependence "dependence.cu"
    identity "identity.cu"
    lambdas "lambdas.cu"
    layouts "layouts.cu"
    lookup "lookup.cu"
    objects "objects.cu"
    order "order.cu"
    overloads "overloads.cu"
    templates "templates.cu"
    virtuals "virtuals.cu"
    modern "modern.cu"
    traits "traits.cu"
    constants "constants.cu"
    wide "wide.c"
}
