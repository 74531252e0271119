//! What Free Pascal cannot judge: kernels, CUDA's built-ins, units and the points where gpuc follows Delphi.

use gpuc_tests::{ALL_ROUTES, Folder, LATER_ROUTES, assert_result, ptx};

#[test]
fn threads_share_memory_and_meet_at_barriers() {
    let source = "
        var Weights: array[0..3] of Integer = (1, 10, 100, 1000); constant;
        procedure Mirror(R: PInteger; var Total: Integer); kernel;
        var Fixed: array[0..3] of Integer; shared;
            Sized: array of Integer; shared;
        begin
          var Me := ThreadIdx.X;
          var Count: Integer; shared;
          if Me = 0 then Count := 0;
          Fixed[Me] := Me; Sized[Me] := Weights[Me];
          SyncThreads;
          AtomicAdd(Count, 2); AtomicSub(Count, 1); AtomicMax(Total, Me);
          SyncThreads;
          R[Me] := Fixed[3 - Me] + Sized[3 - Me] * Count + Total;
        end;";
    assert_result(ALL_ROUTES, "k.pas", source, "--block 4 --shared 16 i32x4 i32x1", &[4006, 405, 44, 7]);
}

#[test]
fn a_kernel_takes_records_and_open_arrays() {
    let source = "
        type TStep = record By: Byte; Times: SmallInt end;
        procedure Move(var Row: array of Integer; const Step: TStep); kernel;
        begin for var I := 0 to High(Row) do Inc(Row[I], Step.By * Step.Times) end;";
    assert_result(ALL_ROUTES, "k.pas", source, "i32x3=iota 1 raw:0500feff", &[-10, -9, 2]);
}

#[test]
fn integers_are_computed_in_32_bits() {
    let source = "procedure K(R: PInt64; I: Integer; C: Cardinal); kernel;
        begin R[0] := I * I; R[1] := C - 5; R[2] := C - I; R[3] := Int64(I) * I end;";
    assert_result(LATER_ROUTES, "k.pas", source, "i64x4 65537 4", &[131073i64, 4294967295, -65533, 4295098369]);
}

#[test]
fn a_real_literal_takes_the_other_type() {
    let text = ptx(
        "k.pas",
        "const Half = 1 / 2.0; function F(X: Single): Single; begin Result := X * 0.1 + Half * Pi end;",
        "",
    );
    assert!(text.contains(".f32") && !text.contains("f64"), "{text}");
}

#[test]
fn c_built_ins_go_by_their_own_names() {
    let source = "procedure K(R: PInteger); kernel;
        var V: float2; Me: uint3;
        begin
          V := make_float2(1.5, 2);
          Me := ThreadIdx;
          R[Me.X] := __popc(7) + ShflXorSync($FFFFFFFF, LaneId, 1) * 10 + Round(FMaxF(V.X, V.Y)) * 100;
        end;";
    assert_result(LATER_ROUTES, "k.pas", source, "--block 2 i32x2", &[213, 203]);
}

#[test]
fn write_formats_each_kind_of_value() {
    let source = "type TSuit = (Clubs, Hearts);
        procedure K(N: Integer); kernel;
        begin
          Write('100% ', N:4, N * Int64(1000000000):N + 9, ' ', N > 2, Chr(N + 30));
          WriteLn(' ', TSuit(N - 2), ' ', N / 8:0:2, 'x':3, ' it''s'#33);
        end;";
    let printed = Folder::with("k.pas", source).ok("run k.pas 3 --device cpu");
    assert_eq!(printed, "100%    3  3000000000 TRUE! Hearts 0.38  x it's!\n");
}

#[test]
fn a_failed_assertion_names_its_line() {
    let outcome = Folder::with("k.pas", "procedure K(N: Integer); kernel;\nbegin Assert(N > 5) end;")
        .gpuc("run k.pas 3 --device cpu");
    assert!(
        outcome.status == Some(1) && outcome.stderr.contains("k.pas:2") && outcome.stderr.contains("N > 5"),
        "{outcome:?}"
    );
}

#[test]
fn units_show_only_their_interfaces() {
    let first = "unit First; interface const Size = 1; function Twice<T>(X: T): T; function Next: Integer;
        implementation uses Second; const Two = 2;
        function Twice<T>(X: T): T; begin Result := X * Two end;
        function Next: Integer; begin Result := Max(Second.Size, 0) end; end.";
    let second = "unit Second; interface uses First; const Size = First.Size + 1; implementation end.";
    let main = "unit Main; interface {$I sizes.inc}
        function Max(A, B: Integer): Integer; procedure K(R: PInteger); kernel;
        implementation uses System.Math, First, Second in 'second.pas';
        function Max; begin Result := 99 end;
        procedure K(R: PInteger);
        begin R[0] := Size; R[1] := Twice(Next); R[2] := {$IFDEF WIDE}Extra{$ELSE}0{$ENDIF}; R[3] := Math.Max(1, 2) end;
        end.";
    let folder = Folder::with("main.pas", main).and("lib/first.pas", first).and("second.pas", second);
    let folder = folder.and("lib/Second.pas", second).and("sizes.inc", "{$DEFINE WIDE} const Extra = 7;");
    assert_eq!(folder.buffer::<i32>("main.pas -I lib i32x4", 0), [2, 4, 7, 2]);
    let outcome = folder.and("bad.pas", "uses First; const X = Two;").gpuc("check bad.pas -I lib");
    assert!(outcome.stderr.contains("`Two` is not declared"), "{outcome:?}");
}

#[test]
fn overloads_join_across_units() {
    let unit = |name: &str, ty: &str| {
        let heading = format!("function Size(X: {ty}): Integer; overload;");
        format!("unit {name}; interface {heading} implementation {heading} begin Result := SizeOf(X) end; end.")
    };
    let main = "uses Whole, Reals; procedure K(R: PInteger); kernel; begin R[0] := Size(R[0]); R[1] := Size(0.1) end;";
    let folder = Folder::with("main.pas", main).and("whole.pas", unit("Whole", "Integer"));
    assert_eq!(folder.and("reals.pas", unit("Reals", "Double")).buffer::<i32>("main.pas i32x2", 0), [4, 8]);
}

#[test]
fn c_in_a_unit_sees_what_that_uses_before_the_main_file() {
    let inner = "unit Inner; interface const Size = 1; implementation end.";
    let outer = "unit Outer; interface uses Inner; function Get: Integer;
        implementation function Get: Integer; begin\n#C\nResult = Size;\n#PASCAL\nend; end.";
    let main = "unit Main; interface const Size = 2; procedure K(R: PInteger); kernel;
        implementation uses Outer; procedure K(R: PInteger); begin R[0] := Get end; end.";
    let folder = Folder::with("main.pas", main).and("inner.pas", inner).and("outer.pas", outer);
    assert_eq!(folder.buffer::<i32>("main.pas i32x1", 0), [1]);
}

#[test]
fn the_library_ignores_the_users_macros() {
    let source =
        "#define X 5\n#define Least 0\nprocedure K(R: PInteger); kernel; begin R[0] := EnsureRange(X, 7, 9) end;";
    assert_result(LATER_ROUTES, "k.pas", source, "i32x1", &[7]);
}

#[test]
fn mode_objfpc_has_its_own_layout_and_spellings() {
    let source = "{$mode objfpc} type TDay = (Mon, Tue := 1); TDays = set of TDay;
        function Five: Integer; begin Five := 2; Inc(Five); Five := Five + 2 end;
        generic function Size<T>: Integer; begin Result := SizeOf(T) end;
        operator + (A, B: TDay) Sum: Integer; begin Sum := Ord(A) + Ord(B) end;
        procedure K(R: PInteger); kernel;
        begin R[0] := specialize Size<TDay>(); R[1] := SizeOf(TDays); R[2] := Tue + Tue + Five end;";
    assert_result(LATER_ROUTES, "k.pas", source, "i32x3", &[4, 4, 7]);
}
