//! Directives that concern a whole file, and those that are refused. The values are Free Pascal 3.2.2's.

use gpuc_tests::{Folder, LATER_ROUTES, assert_result, errors};

#[test]
fn the_mode_decides_what_casts_and_addresses_mean() {
    let source = |mode| {
        format!(
            "{{$MODE {mode}}} procedure K(R: PInteger; N: Integer); kernel; var P: procedure;
            begin P := nil; R[0] := Trunc(Single(N)); R[1] := Ord(Pointer(@P) <> nil); R[2] := SizeOf(Char) end;"
        )
    };
    for (mode, expected) in [("OBJFPC", [3, 1, 1]), ("DELPHI", [0, 0, 1]), ("DELPHIUNICODE", [0, 0, 2])] {
        assert_result(LATER_ROUTES, "k.pas", &source(mode), "i32x3 3", &expected);
    }
}

#[test]
fn a_symbol_stays_in_the_file_that_defines_it() {
    let unit = "unit Other; interface const Seen = {$IFDEF Mine} 1 {$ELSE} 2 {$ENDIF} + {$IFDEF Given} 10 {$ENDIF};
        implementation end.";
    let main = "{$DEFINE Mine}{$UNDEF Given} uses Other; procedure K(R: PInteger); kernel; begin R[0] := Seen end;";
    assert_eq!(Folder::with("k.pas", main).and("Other.pas", unit).buffer::<i32>("k.pas -DGiven i32x1", 0), [12]);
}

#[test]
fn what_cannot_be_honoured_is_an_error_at_its_line() {
    let refused = [
        "{$R+}",
        "{$D+,Q+}",
        "{$RANGECHECKS ON}",
        "{$B+}",
        "{$MODE TP}",
        "{$MODESWITCH ISOMOD}",
        "{$MODESWITCH OBJPAS-}",
        "{$FPUTYPE X87}",
        "{$CODEALIGN VARMIN=16}",
        "{$ZEROBASEDSTRINGS ON}",
        "{$INCLUDEPATH other}",
        "{$SCOPEDENUMS MAYBE}",
        "{$POP}",
        "{$MESSAGE FATAL 'no'}",
        "{$DEFINE Size := 4}",
        "{$IFOPT Range}{$ENDIF}",
        "{$IF 1 +}{$ENDIF}",
        "{$CODEPAGE CP850} const C = #128;",
        "const S = 'a'#300;",
        "const X = Double(3);",
        "const Symbol = 'f'; procedure P; external name Symbol;",
        "type T = record A: Integer; property P: Integer read A stored A; end;",
        "procedure P(X: Byte); overload; begin end; procedure P(X: Word); overload; begin end; \
         procedure Q(N: Integer); begin P(N) end;",
    ];
    for line in refused {
        let told = errors("e.pas", &format!("\n{line}\n"));
        assert!(told.starts_with("e.pas:2:") && told.contains("error"), "{line}: {told}");
    }
}

#[test]
fn only_an_unknown_directive_gets_a_warning() {
    let source = "{$WARN 5024 OFF}{$R *.res}{$MODESWITCH ADVANCEDRECORDS}{$H+}\n{$PACKRECORD 1}\nprocedure K; kernel; begin end;";
    let told = Folder::with("k.pas", source).gpuc("k.pas -o k.ptx --error-format short").stderr;
    assert_eq!(told, "k.pas:2:1: warning: the directive `PACKRECORD 1` is unknown, and is skipped\n");
}

#[test]
fn text_that_free_pascal_would_decode_can_only_be_printed() {
    for start in ["\u{feff}", "{$CODEPAGE UTF8}"] {
        let folder = Folder::with("k.pas", format!("{start}procedure K; kernel; begin Write('é') end;"));
        assert_eq!(folder.ok("run k.pas --device cpu"), "é");
        let told = errors("e.pas", &format!("{start}\nconst Size = Length('é');"));
        assert!(told.starts_with("e.pas:2:21: error"), "{told}");
    }
}
