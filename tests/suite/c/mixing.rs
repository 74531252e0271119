//! Switching among the three languages.

use gpuc_tests::{ALL_ROUTES, assert_result, errors};

#[test]
fn three_languages_share_variables_loops_and_labels() {
    let text = "__global__ void k(int *out) {
    int total = 0;
    for (int i = 0; i < 10; i++) {
#pascal
        var Twice: Integer := 2 * I;
        if I = 1 then Continue;
        if I = 4 then
        begin
#C
            goto done;
#PASCAL
        end;
#PTX
        add.s32 total, total, Twice;
#C
    }
done:
    *out = total;
}";
    assert_result(ALL_ROUTES, "k.c", text, "i32x1", &[10]);
}

#[test]
fn macros_and_conditionals_reach_every_language() {
    let text = "#define N 0x10
#define BUMP(v) v := v + STEP
#define ADD(v) add.s32 v, v, N
{$DEFINE Wide}
procedure K(P: PInteger); kernel;
var X: Integer;
begin
  X := N;
  BUMP(X);
{$IFDEF WIDE}
#PTX
  ADD(X);
#PASCAL
{$ENDIF}
#if STEP > 5
#C
#endif
  { #C in a comment is no switch:
#C
  }
  P[0] := X;
end;";
    assert_result(ALL_ROUTES, "k.pas", text, "-DSTEP=3 i32x1", &[35]);
}

#[test]
fn c_counts_from_zero_in_an_array_of_pascals() {
    let text = "#PASCAL
type TRow = array[5..7] of Integer;
const Row: TRow = (1, 2, 3);
#C
__global__ void k(int *out) { out[0] = Row[0]; out[1] = Row[out[0] + 1]; out[2] = sizeof(TRow); }";
    assert_result(ALL_ROUTES, "k.c", text, "i32x3", &[1, 3, 12]);
}

#[test]
fn a_block_closes_in_the_language_that_opened_it() {
    let report = errors("k.c", "__global__ void k(void) {\n#PTX\n  exit;\n}\n");
    assert!(report.starts_with("k.c:4:1: error: a compound statement that C opened must close in C"), "{report}");
}

#[test]
fn pascal_may_not_choose_between_two_spellings() {
    let report = errors("k.c", "__global__ void k(int ab, int AB) {\n#PASCAL\n  Ab := 1;\n#C\n}\n");
    assert!(report.starts_with("k.c:3:3: error: `Ab` could mean `ab` or `AB`"), "{report}");
}

#[test]
fn thousands_of_names_are_found_exactly_and_in_any_case() {
    let names: String = (0..5000).map(|number| format!("Name{number}, ")).collect();
    let text = format!(
        "enum {{ {names} }};\n__global__ void k(int *p) {{ while (!*p) *p = Name17;\n#PASCAL\nP[1] := name4999;\n#C\n}}"
    );
    gpuc_tests::assert_result(&["-O3"], "k.c", &text, "i32x2", &[17, 4999]);
}

#[test]
fn cpp_assigns_a_record_of_pascals() {
    let text = "#PASCAL\ntype TPair = record X, Y: Integer end;\n#C
        __global__ void k(int *p) { TPair a = {1, 2}, b = {3, 4}; a = b; p[0] = a.X, p[1] = a.Y; }";
    assert_result(&["-O3"], "k.cu", text, "i32x2", &[3, 4]);
}
