{ Math's routines on single numbers. }

function Sign(X: Integer): Integer; begin Result := Ord(X > 0) - Ord(X < 0) end;
function Sign(X: Int64): Integer; begin Result := Ord(X > 0) - Ord(X < 0) end;
function Sign(X: UInt64): Integer; begin Result := Ord(X > 0) - Ord(X < 0) end;
function Sign(X: Single): Integer; begin Result := Ord(X > 0) - Ord(X < 0) end;
function Sign(X: Double): Integer; begin Result := Ord(X > 0) - Ord(X < 0) end;

function InRange(X, Least, Most: Integer): Boolean; begin Result := (X >= Least) and (X <= Most) end;
function InRange(X, Least, Most: Int64): Boolean; begin Result := (X >= Least) and (X <= Most) end;
function InRange(X, Least, Most: UInt64): Boolean; begin Result := (X >= Least) and (X <= Most) end;
function InRange(X, Least, Most: Single): Boolean; begin Result := (X >= Least) and (X <= Most) end;
function InRange(X, Least, Most: Double): Boolean; begin Result := (X >= Least) and (X <= Most) end;

function EnsureRange(X, Least, Most: Integer): Integer; begin Result := Min(Max(X, Least), Most) end;
function EnsureRange(X, Least, Most: Int64): Int64; begin Result := Min(Max(X, Least), Most) end;
function EnsureRange(X, Least, Most: UInt64): UInt64; begin Result := Min(Max(X, Least), Most) end;

function EnsureRange(X, Least, Most: Single): Single;
begin
  Result := X;
  if Result < Least then Result := Least;
  if Result > Most then Result := Most;
end;

function EnsureRange(X, Least, Most: Double): Double;
begin
  Result := X;
  if Result < Least then Result := Least;
  if Result > Most then Result := Most;
end;

function IfThen(B: Boolean; Yes: Integer; No: Integer = 0): Integer; begin if B then Result := Yes else Result := No end;
function IfThen(B: Boolean; Yes: Int64; No: Int64 = 0): Int64; begin if B then Result := Yes else Result := No end;
function IfThen(B: Boolean; Yes: UInt64; No: UInt64 = 0): UInt64; begin if B then Result := Yes else Result := No end;
function IfThen(B: Boolean; Yes: Single; No: Single = 0): Single; begin if B then Result := Yes else Result := No end;
function IfThen(B: Boolean; Yes: Double; No: Double = 0): Double; begin if B then Result := Yes else Result := No end;

function CompareValue(A, B: Integer): Integer; begin Result := Ord(A > B) - Ord(A < B) end;
function CompareValue(A, B: Int64): Integer; begin Result := Ord(A > B) - Ord(A < B) end;
function CompareValue(A, B: UInt64): Integer; begin Result := Ord(A > B) - Ord(A < B) end;

function CompareValue(A, B: Single; Delta: Single = 0): Integer;
begin
  if (A = B) or (Abs(A - B) <= Delta) then Result := 0 else if A < B then Result := -1 else Result := 1;
end;

function CompareValue(A, B: Double; Delta: Double = 0): Integer;
begin
  if (A = B) or (Abs(A - B) <= Delta) then Result := 0 else if A < B then Result := -1 else Result := 1;
end;

function IsZero(X: Single; Epsilon: Single = 0): Boolean;
begin
  if Epsilon = 0 then Epsilon := 1E-4;
  Result := Abs(X) <= Epsilon;
end;

function SameValue(A, B: Single; Epsilon: Single = 0): Boolean;
begin
  if Epsilon = 0 then Epsilon := Max(Min(Abs(A), Abs(B)) * 1E-4, 1E-4);
  Result := Abs(A - B) <= Epsilon;
end;

function IsZero(X: Double; Epsilon: Double = 0): Boolean;
begin
  if Epsilon = 0 then Epsilon := 1E-12;
  Result := Abs(X) <= Epsilon;
end;

function SameValue(A, B: Double; Epsilon: Double = 0): Boolean;
begin
  if Epsilon = 0 then Epsilon := Max(Min(Abs(A), Abs(B)) * 1E-12, 1E-12);
  Result := Abs(A - B) <= Epsilon;
end;

function IsNan(X: Single): Boolean; begin Result := X <> X end;
function IsInfinite(X: Single): Boolean; begin Result := Abs(X) = Infinity end;
function Frac(X: Single): Single; begin Result := X - Int(X) end;
function FMod(A, B: Single): Single; begin Result := A - B * Int(A / B) end;
function LogN(Base, X: Single): Single; begin Result := Ln(X) / Ln(Base) end;

function IsNan(X: Double): Boolean; begin Result := X <> X end;
function IsInfinite(X: Double): Boolean; begin Result := Abs(X) = Infinity end;
function Frac(X: Double): Double; begin Result := X - Int(X) end;
function FMod(A, B: Double): Double; begin Result := A - B * Int(A / B) end;
function LogN(Base, X: Double): Double; begin Result := Ln(X) / Ln(Base) end;

procedure DivMod(A: Integer; B: Integer; out Quotient, Remainder: Integer);
begin
  Quotient := A div B;
  Remainder := A mod B;
end;

procedure DivMod(A: Cardinal; B: Cardinal; out Quotient, Remainder: Cardinal);
begin
  Quotient := A div B;
  Remainder := A mod B;
end;

procedure DivMod(A: Integer; B: Word; out Quotient, Remainder: Word);
begin
  Quotient := A div B;
  Remainder := A mod B;
end;

procedure DivMod(A: Integer; B: Word; out Quotient, Remainder: SmallInt);
begin
  Quotient := A div B;
  Remainder := A mod B;
end;

function IntPower(Base: Single; Exponent: Integer): Single;
var
  Rest: Cardinal;
begin
  if Exponent < 0 then Base := 1 / Base;
  Rest := Cardinal(Abs(Exponent));
  Result := 1;
  while Rest > 0 do
  begin
    if Odd(Rest) then Result := Result * Base;
    Rest := Rest shr 1;
    Base := Sqr(Base);
  end;
end;

function IntPower(Base: Double; Exponent: Integer): Double;
var
  Rest: Cardinal;
begin
  if Exponent < 0 then Base := 1 / Base;
  Rest := Cardinal(Abs(Exponent));
  Result := 1;
  while Rest > 0 do
  begin
    if Odd(Rest) then Result := Result * Base;
    Rest := Rest shr 1;
    Base := Sqr(Base);
  end;
end;

{ What ** does to integers. }
function WholePower(Base, Exponent: Int64): Int64;
begin
  Result := Ord((Exponent >= 0) or (Abs(Base) = 1));
  Exponent := Abs(Exponent);
  while Exponent > 0 do
  begin
    if Odd(Exponent) then Result := Result * Base;
    Exponent := Exponent shr 1;
    Base := Sqr(Base);
  end;
end;

function RoundTo(X: Single; Digits: Integer): Single;
var
  Step: Single;
begin
  Step := IntPower(10, Digits);
  Result := Round(X / Step) * Step;
end;

function RoundTo(X: Double; Digits: Integer): Double;
var
  Step: Double;
begin
  Step := IntPower(10, Digits);
  Result := Round(X / Step) * Step;
end;

function SimpleRoundTo(X: Single; Digits: Integer = -2): Single;
var
  Scale: Single;
begin
  Scale := IntPower(10, -Digits);
  if X < 0 then Result := Int(X * Scale - 0.5) / Scale else Result := Int(X * Scale + 0.5) / Scale;
end;

function SimpleRoundTo(X: Double; Digits: Integer = -2): Double;
var
  Scale: Double;
begin
  Scale := IntPower(10, -Digits);
  if X < 0 then Result := Int(X * Scale - 0.5) / Scale else Result := Int(X * Scale + 0.5) / Scale;
end;

procedure Frexp(X: Single; out Mantissa: Single; out Exponent: Integer);
begin
  Exponent := 0;
  if (X <> 0) and not IsNan(X) and not IsInfinite(X) then Exponent := ilogb(X) + 1;
  Mantissa := Ldexp(X, -Exponent);
end;

procedure Frexp(X: Double; out Mantissa: Double; out Exponent: Integer);
begin
  Exponent := 0;
  if (X <> 0) and not IsNan(X) and not IsInfinite(X) then Exponent := ilogb(X) + 1;
  Mantissa := Ldexp(X, -Exponent);
end;
