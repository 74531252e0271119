{ Math's routines on arrays. Sums of reals are kept in Double. }

function Sum<T>(const Data: array of T): Double;
begin
  Result := 0;
  for var X in Data do Result := Result + X;
end;

function SumInt<T>(const Data: array of T): Int64;
begin
  Result := 0;
  for var X in Data do Result := Result + X;
end;

function SumOfSquares<T>(const Data: array of T): Double;
begin
  Result := 0;
  for var X: Double in Data do Result := Result + Sqr(X);
end;

function MinValue<T>(const Data: array of T): T;
begin
  Result := Data[0];
  for var X in Data do
    if X < Result then Result := X;
end;

function MaxValue<T>(const Data: array of T): T;
begin
  Result := Data[0];
  for var X in Data do
    if X > Result then Result := X;
end;

function MinIntValue(const Data: array of Integer): Integer; begin Result := MinValue(Data) end;
function MaxIntValue(const Data: array of Integer): Integer; begin Result := MaxValue(Data) end;
function Mean<T>(const Data: array of T): Double; begin Result := Sum(Data) / Length(Data) end;
function Norm<T>(const Data: array of T): Double; begin Result := Sqrt(SumOfSquares(Data)) end;

function TotalVariance<T>(const Data: array of T): Double;
var
  Middle: Double;
begin
  Middle := Mean(Data);
  Result := 0;
  for var X in Data do Result := Result + Sqr(X - Middle);
end;

function Variance<T>(const Data: array of T): Double; begin Result := TotalVariance(Data) / Max(High(Data), 1) end;
function PopnVariance<T>(const Data: array of T): Double; begin Result := TotalVariance(Data) / Length(Data) end;
function StdDev<T>(const Data: array of T): Double; begin Result := Sqrt(Variance(Data)) end;
function PopnStdDev<T>(const Data: array of T): Double; begin Result := Sqrt(PopnVariance(Data)) end;
