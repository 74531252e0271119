const
  Big = 1 shl 40;
  Mask = not 5;

procedure Run;
var
  I: Integer; C: Cardinal; B: Byte; S: ShortInt; W: Word; L: Int64; U: UInt64; Small: 0..100; Letter: Char;
  Wide: LongBool;
  Narrow: ByteBool;
begin
  I := -7; C := 4000000000; B := 200; S := -8; W := $1234; L := -1; U := High(UInt64); Small := 5;
  Check(I div 2, -3); Check(I mod 2, -1); Check(I shr 1, 2147483644); Check(S shr 1, 2147483644);
  Check(C + I, 3999999993); Check(C > I); Check(C div 3, 1333333333); Check(-C, -4000000000);
  Check(B + B, 400); Check(not B, 55); Check(not (B and 200), 55); Check(B shl 24, 3355443200);
  Check(not Small, 250); Check(L shr 60, 15); Check(U div 10, 1844674407370955161); Check(U > 5);
  Check(Big, 1099511627776); Check(Mask, -6); Check($FFFFFFFF, 4294967295); Check($FFFFFFFFFFFFFFFF, -1);
  Check($F + &17, 30); Check(Int64(1) shl (B - 160), Big); Check(1 shl (B - 167), 2);
  Check(Byte(I), 249); Check(ShortInt(B), -56); Check(Hi(W), $12); Check(Lo(W), $34); Check(Hi(B), 12);
  Check(Abs(I), 7); Check(Sqr(B), 40000); Check(Odd(I)); Check(Min(I, B), -7); Check(Max(L, I), -1);
  Inc(B, 100); Check(B, 44); Dec(S, 121); Check(S, 127); Check(Succ(I), -6); Check(Pred(W), $1233);
  I += 10; I *= 4; Check(I, 12);
  Cardinal(I) := C; Check(I, -294967296);
  Letter := #200; Check(Ord(Letter), 200); Check(Letter > 'z'); Check(Succ('a') = Chr(98)); Check(Ord(''''), 39);
  Check((I < 0) xor (B = 0)); Check(False < True); Wide := True; Check(Wide); Check(Integer(Wide), -1);
  Narrow := Wide; Check(Narrow); Check(Byte(Narrow), 255);
  Check(Low(SmallInt), -32768); Check(High(Small), 100); Check(SizeOf(Small), 1); Check(MaxInt, 2147483647);
end;
