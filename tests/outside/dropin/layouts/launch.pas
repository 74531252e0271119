uses CudaDriver, K;

var
  Nested: TNested;
  Tight: TPacked;
  Overlaid: TOverlaid;
  Module: CUmodule;
  Sum: CUdeviceptr;

begin
  Nested.inners[1].weight := 20;
  Nested.grid[1, 2] := 300;
  Nested.vector.w := 4000;
  Tight.wide := 50000;
  Overlaid.high := -6;
  OpenDevice;
  Module := LoadModule;
  CudaCheck(cuMemAllocManaged(Sum, 8, CU_MEM_ATTACH_GLOBAL));
  LaunchSum(Module, Blocks([1, 1], [1]), #7, Nested, Tight, Overlaid, Sum);
  LaunchSum_2(Module, Blocks(1, 1), Sum);
  CudaCheck(cuCtxSynchronize);
  WriteLn(PDouble(Sum)^:0:1);
end.
