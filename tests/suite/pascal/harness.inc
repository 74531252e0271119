{ What each program is built with, for gpuc and for Free Pascal alike. }
var
  Checks, FirstFailure: Integer;

procedure Check(Holds: Boolean); overload;
begin
  Inc(Checks);
  if not Holds and (FirstFailure = 0) then FirstFailure := Checks;
end;

procedure Check(Actual, Expected: Int64); overload;
begin
  Check(Actual = Expected);
end;

procedure Near(Actual, Expected: Double);
begin
  Check(Abs(Actual - Expected) <= 1E-5 * Abs(Expected));
end;
