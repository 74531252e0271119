const
  Root = Sqrt(2);
  Data: array[0..3] of Double = (1, 2, 3, 6);

var
  Cell: Integer = 7;

procedure Run;
var
  S, Sine, Cosine: Single; D: Double; M: Extended; I, Q, R: Integer; C: Cardinal;
begin
  S := 2.5; D := -3.5; I := 7; C := $80000001;
  Check(Round(S), 2); Check(Round(D), -4); Check(Trunc(D), -3); Check(Floor(D), -4); Check(Ceil(S), 3);
  Check(I / 2 = 3.5); Check(Int(D) = -3); Check(Frac(D) = -0.5); Check(Abs(D) = 3.5); Check(Sqr(S) = 6.25);
  Check(Integer(S), $40200000); Near(Root * Root, 2); Near(Sqrt(I), 2.6457513);
  Near(Sin(S), 0.5984721); Near(Cos(D), -0.9364567); Near(ArcTan2(S, I), 0.3430239); Near(Exp(S), 12.182494);
  Near(Ln(I), 1.9459101); Near(Power(S, 3), 15.625); Near(Hypot(S, 6), 6.5); Near(LogN(2, I), 2.8073549);
  Near(IntPower(S, -2), 0.16); Near(Ldexp(S, 3), 20); Near(DegToRad(S), 0.04363323); Near(Cot(S), -1.3386481);
  SinCos(S, Sine, Cosine); Near(Sine / Cosine, Tan(S)); Check(I ** 3, 343); Near(FMod(D, 2), -1.5);
  Frexp(D, M, Q); Check(M = -0.875); Check(Q, 2); Near(RoundTo(D * 1.111, -2), -3.89); Near(SimpleRoundTo(S, 0), 3);
  Check(Sign(D), -1); Check(InRange(I, 1, 7)); Check(EnsureRange(I, 0, 5), 5); Check(IfThen(I > 9, 1, 2), 2);
  Check(CompareValue(I, 9), -1); Check(SameValue(S, 2.50001, 0.001)); Check(not IsZero(D)); Check(Max(S, 1) = 2.5);
  Check(IsNan(NaN)); Check(IsInfinite(Infinity)); DivMod(I, I - 4, Q, R); Check(Q * 10 + R, 21);
  Near(Sum(Data), 12); Near(Mean(Data), 3); Near(MaxValue(Data), 6); Near(Variance(Data), 4.6666667);
  Near(PopnStdDev(Data), 1.8708287); Near(Norm(Data), 7.0710678); Check(MinIntValue([I, 3, 5]), 3);
  Check(RolDWord(C, 4), $18); Check(RorByte(3), $81); Check(RolQWord(C, 33), $200000001); Check(PopCnt(C), 2);
  Check(BsfDWord(C - 1), 31); Check(BsrWord(0), 255); Check(BsrQWord(C), 31); Check(SarLongInt(-I, 1), -4);
  Check(SarShortInt(-I), -4); Check(SwapEndian(C), $01000080); Check(Swap(C), $00018000); Check(NtoBE(I), $07000000);
  Check(UpCase('q') = 'Q'); Check(CompareByte(I, I, 4), 0);
  Check(InterlockedIncrement(Cell), 8); Check(InterlockedCompareExchange(Cell, 1, 8), 8); Check(Cell, 1);
end;
