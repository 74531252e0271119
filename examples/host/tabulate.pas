// Launches the kernel of polynomial.pas, from Free Pascal or Delphi:
// gpuc driver-unit && fpc tabulate.pas && gpuc exec -- ./tabulate
program Tabulate;

{$IFDEF FPC}{$MODE DELPHI}{$ELSE}{$APPTYPE CONSOLE}{$ENDIF}

uses CudaDriver, Kernels;

const
  Cubic: TPolynomial = (Degree: 3; padding: (0, 0, 0, 0, 0, 0, 0); Coefficients: (1, 0, -2, 1));

var
  Context: CUcontext;
  Buffer: CUdeviceptr;
  Values: array[0..255] of Double;
  Name: array[0..99] of AnsiChar;

begin
  Context := OpenDevice;
  try
    CudaCheck(cuDeviceGetName(Name, SizeOf(Name), 0));
    CudaCheck(cuMemAlloc(Buffer, SizeOf(Values)));
    LaunchEvaluate(LoadModule, Blocks(2, 128), Cubic, 0.5, Buffer);
    CudaCheck(cuMemcpyDtoH(@Values, Buffer, SizeOf(Values)));
    WriteLn(PAnsiChar(@Name), ': at 1.5 it is ', Values[3]:0:3, ', and at 100 it is ', Values[200]:0:3);
  finally
    cuCtxDestroy(Context);
  end;
end.
