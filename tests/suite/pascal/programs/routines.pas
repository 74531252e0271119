type
  TRow = array[1..3] of Integer;
  TOperation = function(A, B: Integer): Integer;
  TPair<T> = record
    First, Second: T;
    function Larger: T;
  end;

function TPair<T>.Larger: T;
begin
  if First > Second then Result := First else Result := Second;
end;

function IsOdd(N: Integer): Boolean; forward;
function IsEven(N: Integer): Boolean; begin Result := (N = 0) or IsOdd(N - 1) end;
function IsOdd; begin Result := (N <> 0) and IsEven(N - 1) end;

function Which(X: Integer): Integer; overload; begin Result := 1 end;
function Which(X: Int64): Integer; overload; begin Result := 2 end;
function Which(X: Double): Integer; overload; begin Result := 3 end;
function Which(X: Char): Integer; overload; begin Result := 4 end;
function Which(const X: array of Integer): Integer; overload; begin Result := 5 end;
function Width(X: Byte): Integer; overload; begin Result := 1 end;
function Width(X: SmallInt): Integer; overload; begin Result := 2 end;
function Width(X: LongInt): Integer; overload; begin Result := 4 end;
function Width(X: Single): Integer; overload; begin Result := -4 end;
function Width(X: Double): Integer; overload; begin Result := -8 end;
function Both(A: Byte; B: Int64): Integer; overload; begin Result := 1 end;
function Both(A: Word; B: Single): Integer; overload; begin Result := 2 end;

function Scaled(X: Integer; By: Integer = 10; Plus: Integer = 1): Integer; begin Result := X * By + Plus end;
function Add(A, B: Integer): Integer; begin Result := A + B end;
function Apply(F: TOperation): Integer; begin Result := F(3, 4) end;

function Total(const Values: array of Integer): Integer;
var
  I: Integer;
begin
  Result := 0;
  for I := 0 to High(Values) do Result := Result * 10 + Values[I];
end;

procedure Grow(var Values: array of Integer);
var
  I: Integer;

  procedure One; begin Values[I] := 2 * Values[I] + Length(Values) end;

begin
  I := 0;
  while I <= High(Values) do begin One; Inc(I) end;
end;

function Scratch(Values: array of Integer): Integer;
var
  I: Integer;
begin
  for I := 0 to High(Values) do
  begin
    Inc(Values[I]);
    if Values[I] = 8 then Exit(Total(Values));
  end;
  Result := 0;
end;

function Spoil(Row: TRow): TRow; begin Row[1] := 9; Spoil := Row; Spoil[2] := 8 end;
procedure Exchange<T>(var A, B: T); var Kept: T; begin Kept := A; A := B; B := Kept end;
procedure Clear(out X); begin Integer(X) := 0 end;

function Depth(N: Integer): Integer;
  procedure Down(K: Integer);
    procedure Count; begin Result := Result + N + K end;
  begin
    Count;
    if K > 0 then Down(K - 1);
  end;
begin
  Result := 0;
  Down(3);
end;

function Joined: Integer;
  function Width(X: Boolean): Integer; overload; begin Result := 0 end;
  function Width(X: Double): Integer; overload; begin Result := 9 end;
begin Result := Width(LongInt(1)) * 10 + Width(0.1) end;

procedure Run;
const
  Digits: TRow = (1, 2, 3);
var
  Row: TRow; I, J: Integer; B: Byte; C: Cardinal; S: Single; F: TOperation; Pair: TPair<Single>;
begin
  Check(IsEven(10)); Check(Depth(10), 46);
  B := 1; C := 1; S := 1;
  Check(Which(B), 1); Check(Which(C), 2); Check(Which(S), 3); Check(Which('x'), 4); Check(Which([1]), 5);
  Check(Width(1), 2); Check(Width(200), 1); Check(Width(2 + 300), 2); Check(Width(LongInt(1)), 4);
  Check(Width(1.5), -4); Check(Width(0.1), -8); Check(Both(Word(1), 0), 2); Check(Joined, 49);
  Check(Scaled(2), 21); Check(Scaled(2, 3), 7); Check(Scaled(2, 3, 4), 10);
  F := Add; Check(F(1, 2), 3); Check(Apply(Add), 7); Check(Assigned(F)); F := nil; Check(not Assigned(F));
  Check(Total(Digits), 123); Check(Total([4, B, 6]), 416); Check(Total([]), 0); Check(Total(Digits[2..3]), 23);
  Row := Digits; Grow(Row); Check(Total(Row), 579);
  Check(Scratch(Row), 689); Check(Total(Spoil(Row)), 989); Check(Row[1], 5);
  I := 1; J := 2; Exchange<Integer>(I, J); Check(I, 2);
  Clear(J); Check(J, 0);
  Pair.First := 1.5; Pair.Second := 2.5; Check(Pair.Larger = 2.5);
end;
