//! Pascal beside C and PTX.

use gpuc_tests::{ALL_ROUTES, LATER_ROUTES, assert_result, errors};

#[test]
fn three_languages_share_variables_and_loops() {
    let source = "
#define LIMIT 0x10
#C
struct Pair { int a; union { int b; unsigned bits; }; };
enum { Step = 3 };
int total(const struct Pair *p) { return p->a + p->b; }
#PASCAL
function Cube(X: Integer): Integer; begin Result := X * X * X end;
procedure K(R: PInteger); kernel;
var P: Pair; I: Integer; Big: Boolean;
begin
  with P do
  begin
    A := 0;
#C
    bits = 0;
#PASCAL
  end;
  for I := 1 to LIMIT do
  begin
#PTX
    setp.gt.s32 Big, I, Step;
    @Big bra Done;
#C
    P.a += Cube(I);
#PASCAL
    Inc(P.B)
  end;
done:
  R[0] := Total(@P);
end;
";
    assert_result(ALL_ROUTES, "k.pas", source, "i32x1", &[39]);
}

#[test]
fn pascal_statements_stand_in_a_c_loop() {
    let source = "
__global__ void k(int *r) {
    int sum = 0, row[3] = {1, 2, 3};
    for (int i = 0; i < 9; i++) {
#PASCAL
        if I > High(Row) then Break;
        var Twice := 2 * Row[I];
#C
        sum += Twice;
    }
    r[0] = sum;
}";
    assert_result(LATER_ROUTES, "k.c", source, "i32x1", &[12]);
}

#[test]
fn a_name_that_two_spellings_match_is_an_error() {
    let source = "int size, SIZE;\n#PASCAL\nfunction F: Integer; begin Result := size + Size end;\n";
    assert!(errors("k.c", source).starts_with("k.c:3:45: error: `Size` could mean `size` or `SIZE`"));
}
