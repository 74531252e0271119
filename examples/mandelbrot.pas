// gpuc run mandelbrot.pas --grid 15,10 --block 16,16 240 160 48 i32x160x240
procedure Mandelbrot(Width, Height, Limit: Integer; Steps: PInteger); kernel;
begin
  var Column: Integer := BlockIdx.X * BlockDim.X + ThreadIdx.X;
  var Row: Integer := BlockIdx.Y * BlockDim.Y + ThreadIdx.Y;
  if (Column >= Width) or (Row >= Height) then
    Exit;
  var Span: Single := 3.3;
  var Pixel := Span / Width;
  var CX := Pixel * Column - 2.3;
  var CY := Pixel * (Row - Height div 2);
  var X: Single := 0;
  var Y: Single := 0;
  var Count := 0;
  while (Count < Limit) and (X * X + Y * Y < 4) do
  begin
    var NextX := X * X - Y * Y + CX;
    Y := 2 * X * Y + CY;
    X := NextX;
    Inc(Count);
  end;
  Steps[Row * Width + Column] := Count;
end;
