type
  TColour = (Red, Green = 5, Blue);
  TDay = (Mon, Tue, Wed);

var
  Calls: Integer;

function Next: Integer;
begin
  Inc(Calls);
  Next := Calls;
end;

function Kind(N: Int64): Integer;
begin
  case N of
    -5..-1, 1: Exit(1);
    2: if N > 5 then Result := 9 else Result := 2;
    3: ;
    5000000000: Result := 4
  else
    Result := 5;
    Inc(Result);
  end;
  if N = 3 then Result := 3;
end;

procedure Run;
label Again, 10;
var
  I, Sum: Integer; B: Byte; Flag: Boolean; Day: TDay; Letter: Char; Row: array[-1..1] of Integer;
begin
  Check(Kind(-3), 1); Check(Kind(2), 2); Check(Kind(3), 3); Check(Kind(5000000000), 4); Check(Kind(0), 6);
  Sum := 0; for B := 250 to 255 do Inc(Sum); Check(Sum, 6);
  Sum := 0; for B := 0 to Byte(Sum + 255) do Inc(Sum); Check(Sum, 256);
  Sum := 0; for B := 3 downto 0 do Inc(Sum, B); Check(Sum, 6);
  Sum := 0; for I := MaxInt - 1 to MaxInt do Inc(Sum); Check(Sum, 2);
  Sum := 0; for I := 1 to Sum do Inc(Sum); Check(Sum, 0);
  Sum := 3; for I := 1 to Sum do Inc(Sum); Check(Sum, 6);
  Sum := 0; for Flag := True downto False do Sum := Sum * 2 + Ord(Flag); Check(Sum, 2);
  Sum := 0; for Day in TDay do Inc(Sum, Ord(Day)); Check(Sum, 3);
  Sum := 0; for Letter in 'abc' do Inc(Sum, Ord(Letter)); Check(Sum, 294);
  for I := Low(Row) to High(Row) do Row[I] := I + 2;
  Sum := 0; for I in Row do Sum := Sum * 10 + I; Check(Sum, 123);
  Sum := 0;
  for I := 1 to 10 do
  begin
    if Odd(I) then Continue;
    if I = 8 then Break;
    Inc(Sum, I);
  end;
  Check(Sum, 12); Check(I, 8);
  I := 0; repeat Inc(I); if I < 9 then Continue until I >= 3; Check(I, 3);
  while I < 100 do I := I * 2; Check(I, 192);
Again:
  Dec(I, 50);
  if I > 0 then goto again;
  goto 10;
  I := 0;
10: Check(I, -8);
  if I < 0 then if I > 0 then I := 1 else I := 2;
  Check(I, 2);
  Check((Next = 1) or (Next = 0)); Check(Calls, 1);
  Inc(Row[Next - 2], 5); Check(Calls, 2); Check(Row[0], 7);
  Check(Ord(Blue), 6); Check(Ord(High(TColour)), 6); Check(TColour.Green = Green);
end;
