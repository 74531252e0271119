type
  PNode = ^TNode;
  PRow = ^TRow;
  TNode = record
    Value: Integer;
    Next: PNode;
  end;
  TRow = array[0..2] of TNode;

  TVector = record
  private
    function GetItem(I: Integer): Integer;
    procedure SetItem(I, Value: Integer);
  public
    X, Y: Integer;
    const Sides = 2;
    constructor Create(AX, AY: Integer);
    constructor Level(AY: Integer);
    function Dot(const Other: TVector): Integer;
    procedure Scale(By: Integer);
    class function Zero: TVector; static;
    class operator Add(const A, B: TVector): TVector;
    class operator Multiply(const A: TVector; By: Integer): TVector;
    class operator Negative(const A: TVector): TVector;
    class operator Equal(const A, B: TVector): Boolean;
    class operator Implicit(Both: Integer): TVector;
    class operator Explicit(const A: TVector): Integer;
    property Items[I: Integer]: Integer read GetItem write SetItem; default;
    property Across: Integer read X write X;
  end;

  TTight = packed record
    Tag: Byte;
    Count: Integer;
    Where: TVector
  end;

  TCell = record
    Tag: Byte;
    case Kind: (Whole, Parts) of
      Whole: (All: Int64);
      Parts: (Bytes: array[0..3] of Byte; High: Word)
  end;

function TVector.GetItem(I: Integer): Integer; begin if I = 0 then Result := X else Result := Self.Y end;
procedure TVector.SetItem(I, Value: Integer); begin if I = 0 then X := Value else Y := Value end;
constructor TVector.Create(AX, AY: Integer); begin X := AX; Y := AY end;
constructor TVector.Level(AY: Integer); begin Y := AY end;
function TVector.Dot(const Other: TVector): Integer; begin Result := X * Other.X + GetItem(1) * Other.Y end;

procedure TVector.Scale(By: Integer);
  procedure One(I: Integer); begin Items[I] := Items[I] * By end;
begin
  One(0); One(Sides - 1);
end;

class function TVector.Zero: TVector; begin Result := Default(TVector) end;
class operator TVector.Add(const A, B: TVector): TVector; begin Result.Create(A.X + B.X, A.Y + B.Y) end;
class operator TVector.Multiply(const A: TVector; By: Integer): TVector; begin Result := A; Result.Scale(By) end;
class operator TVector.Negative(const A: TVector): TVector; begin Result := A * -1 end;
class operator TVector.Equal(const A, B: TVector): Boolean; begin Result := (A.X = B.X) and (A.Y = B.Y) end;
class operator TVector.Implicit(Both: Integer): TVector; begin Result := TVector.Create(Both, Both) end;
class operator TVector.Explicit(const A: TVector): Integer; begin Result := A.X * 100 + A.Y end;

procedure Bump(var N: Integer); begin Inc(N) end;

const
  Corners: array[Boolean] of TVector = ((X: 1; Y: 2), (X: 3; Y: 4));
  Name: array[0..3] of Char = 'gpu';

procedure Run;
var
  V: TVector; Tight: array[0..1] of TTight; Cell: TCell; Row: TRow; Node: PNode; Rows: PRow; I: Integer;
  Bits: Cardinal absolute I;
begin
  V := TVector.Create(2, 3); Check(V.Dot(Corners[True]), 18);
  V := -(V + Corners[False]) * 2; Check(Integer(V), -610);
  V.Level(5); Check(Integer(V), -595);
  V := 7; Check(V = TVector.Zero + 7); Check(V <> Corners[True]);
  V[1] := 9; V.Across := 8; Check(V[0] * 10 + V.Items[1], 89);
  with V do begin Scale(2); Check(X, 16) end;
  with Tight[1], Where do begin Count := 41; X := 5; Y := 6 end;
  Bump(Tight[1].Count); Tight[1].Where.Scale(2);
  Check(Tight[1].Count, 42); Check(Integer(Tight[1].Where), 1012); Check(SizeOf(Tight), 26);
  Cell.All := $0000050604030201; Cell.Kind := Parts;
  Check(Cell.Bytes[2], 3); Check(Cell.High, $0506); Check(SizeOf(Cell), 16);
  for I := 0 to 2 do begin Row[I].Value := I + 1; Row[I].Next := @Row[(I + 1) mod 3] end;
  Node := @Row[0]; Check(Node^.Next.Next^.Value, 3); Inc(Node, 2); Check(Node.Next = @Row[0]);
  I := 0; with Row[I] do begin I := 2; Check(Value, 1) end;
  Rows := @Row; Check(Rows^[1].Value, 2);
  I := -1; Check(Bits, $FFFFFFFF); Check(Name[2] = 'u'); Check(Name[3] = #0);
  FillChar(Row, SizeOf(Row), 1); Check(Row[2].Value, $01010101);
  Move(Corners[True], V, SizeOf(V)); Check(V.Y, 4);
  New(Node); Node.Value := 77; Check(Node.Value, 77); Dispose(Node);
end;
