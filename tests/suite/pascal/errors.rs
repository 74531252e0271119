//! What the user is told.

use gpuc_tests::{Folder, errors};
use insta::assert_snapshot;

#[test]
fn parsing_goes_on_after_each_error() {
    let source = "procedure P(N: Integer);
begin
  N = 1;
  if N > 0 N := 2;
  if N > 0 then N := 1; else N := 2;
  N := (N + ;
  Missing;
end;";
    assert_snapshot!(errors("e.pas", source), @r"
    e.pas:3:5: error: expected `;`, found `=`
    e.pas:3:5: note: Pascal assigns with `:=`
    e.pas:4:12: error: expected `then`, found `N`
    e.pas:5:25: error: expected a statement, found `else`
    e.pas:5:25: note: no `;` may stand before `else`
    e.pas:6:13: error: expected an expression, found `;`
    e.pas:7:3: error: `Missing` is not declared
    ");
}

#[test]
fn types_are_checked() {
    let source = "type TRow = array[1..3] of Integer; TDay = (Mon, Tue);
procedure Take(var X: Integer; const Row: TRow);
var B: Byte; Day: TDay;
begin
  X := X / 2;
  Row[1] := 0;
  X := Row[4];
  Take(B, Row);
  Take(X);
  if X > 0 and B > 0 then;
  Day := 1;
  for B := 1 to 2 do B := 3;
  case Day of Mon..Tue: ; Tue: end;
  Break;
end;";
    assert_snapshot!(errors("e.pas", source), @r"
    e.pas:5:8: error: expected `Integer`, found `Double`
    e.pas:5:8: note: use `Round` or `Trunc`, or `div` in place of `/`
    e.pas:6:3: error: this is constant, and cannot be changed
    e.pas:7:12: error: the index 4 is outside `array[1..3] of Integer`
    e.pas:8:8: error: expected a variable of type `Integer`, found `Byte`
    e.pas:9:3: error: `Take` takes 2 arguments, not 1
    e.pas:10:6: error: `>` does not apply to `Boolean` and `Integer`
    e.pas:10:6: note: `and` and `or` bind tighter than comparisons, which need brackets
    e.pas:11:10: error: expected `TDay`, found `Integer`
    e.pas:12:22: error: the variable of a `for` loop cannot be changed inside it
    e.pas:13:27: error: this value has a branch already
    e.pas:13:15: note: here
    e.pas:14:3: error: this is not inside a loop
    ");
}

#[test]
fn declarations_are_checked_and_a_wrong_one_is_reported_once() {
    let source = "unit E; interface
type TLoop = record Next: TLoop end; TBig = set of Word;
var Count, count: Integer; Lost: Nothing;
implementation
function F: Integer; kernel; begin Result := Lost end;
procedure G(A: Integer); overload; begin end;
procedure G(A: Boolean); overload; begin G(1.5) end;
end.";
    assert_snapshot!(errors("e.pas", source), @r"
    e.pas:2:27: error: `TLoop` is not complete here
    e.pas:2:45: error: the members of a set must lie in 0..255
    e.pas:3:12: error: `count` is declared twice
    e.pas:3:5: note: first declared here
    e.pas:3:34: error: `Nothing` is not declared
    e.pas:5:22: error: only a plain procedure at the top level can be a kernel
    e.pas:7:42: error: no `G` takes (Double)
    e.pas:6:11: note: procedure(Integer)
    e.pas:7:11: note: procedure(Boolean)
    ");
}

#[test]
fn a_promised_routine_needs_its_body() {
    assert_snapshot!(errors("e.pas", "unit E; interface procedure P; implementation end."), @"e.pas:1:29: error: `P` is declared, but has no implementation");
}

#[test]
fn what_a_device_lacks_is_refused_by_name() {
    let sources =
        ["type T = class end;", "var S: string;", "var A: array of Byte;", "procedure P; begin try finally end end;"];
    let firsts = sources.map(|source| errors("e.pas", source).lines().next().unwrap().to_string());
    assert_snapshot!(firsts.join("\n"), @r"
    e.pas:1:10: error: classes and interfaces are not supported
    e.pas:1:8: error: the type `string` is not supported in device code
    e.pas:1:8: error: dynamic arrays are not supported: `array of` is for parameters and shared variables
    e.pas:1:20: error: exceptions are not supported
    ");
}

#[test]
fn deep_input_is_refused_and_long_input_is_not() {
    let function = |body: String| format!("function F(X: Integer): Integer; begin {body} end;");
    for body in [format!("F := {}X", "-".repeat(5000)), "if X > 0 then ".repeat(5000), "begin ".repeat(5000)] {
        assert!(errors("e.pas", &function(body)).contains("nested more than 1000 deep"));
    }
    let long = format!("{} F := X{}", "if X = 1 then F := 2 else ".repeat(1500), " + X".repeat(3000));
    Folder::with("long.pas", function(long)).ok("check long.pas");
}
