// The kernel of tabulate.pas. Its unit comes from:
// gpuc polynomial.pas --emit pascal -o Kernels.pas
type
  TPolynomial = record
    Degree: Byte;
    Coefficients: array[0..3] of Double;
  end;

procedure Evaluate(P: TPolynomial; Step: Double; Values: PDouble); kernel;
var
  I, Power: Integer;
  Sum: Double;
begin
  I := BlockIdx.X * BlockDim.X + ThreadIdx.X;
  Sum := 0;
  for Power := P.Degree downto 0 do
    Sum := Sum * I * Step + P.Coefficients[Power];
  Values[I] := Sum;
end;
