{ Math's routines on angles. }

function Cot(X: Single): Single; begin Result := 1 / Tan(X) end;
function Cot(X: Double): Double; begin Result := 1 / Tan(X) end;

function Cotan(X: Single): Single; begin Result := 1 / Tan(X) end;
function Cotan(X: Double): Double; begin Result := 1 / Tan(X) end;

function Sec(X: Single): Single; begin Result := 1 / Cos(X) end;
function Sec(X: Double): Double; begin Result := 1 / Cos(X) end;

function Secant(X: Single): Single; begin Result := 1 / Cos(X) end;
function Secant(X: Double): Double; begin Result := 1 / Cos(X) end;

function Csc(X: Single): Single; begin Result := 1 / Sin(X) end;
function Csc(X: Double): Double; begin Result := 1 / Sin(X) end;

function Cosecant(X: Single): Single; begin Result := 1 / Sin(X) end;
function Cosecant(X: Double): Double; begin Result := 1 / Sin(X) end;

function DegToRad(X: Single): Single; begin Result := X * (Pi / 180) end;
function DegToRad(X: Double): Double; begin Result := X * (Pi / 180) end;

function RadToDeg(X: Single): Single; begin Result := X * (180 / Pi) end;
function RadToDeg(X: Double): Double; begin Result := X * (180 / Pi) end;

function GradToRad(X: Single): Single; begin Result := X * (Pi / 200) end;
function GradToRad(X: Double): Double; begin Result := X * (Pi / 200) end;

function RadToGrad(X: Single): Single; begin Result := X * (200 / Pi) end;
function RadToGrad(X: Double): Double; begin Result := X * (200 / Pi) end;

function DegToGrad(X: Single): Single; begin Result := X * (200.0 / 180) end;
function DegToGrad(X: Double): Double; begin Result := X * (200.0 / 180) end;

function GradToDeg(X: Single): Single; begin Result := X * (180.0 / 200) end;
function GradToDeg(X: Double): Double; begin Result := X * (180.0 / 200) end;

function CycleToRad(X: Single): Single; begin Result := X * (2 * Pi) end;
function CycleToRad(X: Double): Double; begin Result := X * (2 * Pi) end;

function RadToCycle(X: Single): Single; begin Result := X * (0.5 / Pi) end;
function RadToCycle(X: Double): Double; begin Result := X * (0.5 / Pi) end;

procedure SinCos(X: Single; out Sine, Cosine: Single);
begin
  Sine := Sin(X);
  Cosine := Cos(X);
end;

procedure SinCos(X: Double; out Sine, Cosine: Double);
begin
  Sine := Sin(X);
  Cosine := Cos(X);
end;
