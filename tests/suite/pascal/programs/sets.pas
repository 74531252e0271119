type
  TDay = (Mon, Tue, Wed, Thu, Fri);
  TDays = set of TDay;
  TChars = set of Char;
  TOdd = set of 40..110;

const
  Early = [Mon, Tue];
  Vowels: TChars = ['a', 'e', 'i', 'o', 'u'];
  Letters = ['a'..'z'] + ['A'..'Z'];

function Count(const Chars: TChars): Integer;
var
  C: Char;
begin
  Result := 0;
  for C in Chars do Inc(Result);
end;

function Late: TDays; begin Result := [Low(TDay)..High(TDay)] - Early end;

procedure Run;
var
  Days: TDays; Day: TDay; Far: TOdd; Close: set of 8..71; Chars: TChars; I, Sum: Integer;
begin
  Days := Late; Check(Wed in Days); Check(not (Tue in Days)); Check(Byte(Days), 28);
  Day := Tue; Days := Days >< [Day..Wed]; Check(Days = [Tue, Thu, Fri]); Check(Days * Early <> []);
  Check([Thu] <= Days); Check(not (Early <= Days)); Check(Days >= []);
  Exclude(Days, Fri); Include(Days, Mon); Check(Days - Early = [Thu]);
  Check(Count(Vowels), 5); Check(Count(Letters - Vowels), 47); Check('Q' in Letters); Check(not (#200 in Letters));
  Chars := []; Include(Chars, #255); Check(Count(Chars + ['x']), 2);
  I := 60; Far := [40, I..I + 10, 110]; Close := [8, 63, 64, 71]; Close := Close * Far;
  Sum := 0; for I in Close do Inc(Sum, I); Check(Sum, 127);
  I := 300; Check(not (I in Far)); I := -1; Check(not (I in Far)); Check(not (I in [0, 1, 31, 63]));
  Check(SizeOf(Days), 1); Check(SizeOf(Far), 9); Check(SizeOf(Close), 8); Check(SizeOf(Chars), 32);
end;
