// gpuc run collatz.pas --block 8 i32x8
function StepsToOne(N: Int64): Integer;
begin
  Result := 0;
  while N > 1 do
  begin
    if Odd(N) then N := 3 * N + 1 else N := N div 2;
    Inc(Result);
  end;
end;

procedure Collatz(Steps: PInteger); kernel;
begin
  var I: Integer := BlockIdx.X * BlockDim.X + ThreadIdx.X;
  Steps[I] := StepsToOne(I + 1);
end;
