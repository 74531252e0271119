//! The driver's error codes.

use std::ffi::{CStr, c_char};

use gpuc_emulator::{Error, FaultKind};

use crate::boundary::Out;

pub type Outcome<T = ()> = Result<T, Status>;

macro_rules! statuses {
    ($($variant:ident $code:literal $name:literal $meaning:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Status {
            $($variant = $code,)*
        }

        const STATUSES: &[(Status, &CStr, &CStr)] = &[$((Status::$variant, $name, $meaning),)*];
    };
}

statuses! {
    Success 0 c"CUDA_SUCCESS" c"no error"
    InvalidValue 1 c"CUDA_ERROR_INVALID_VALUE" c"invalid argument"
    OutOfMemory 2 c"CUDA_ERROR_OUT_OF_MEMORY" c"out of memory"
    NotInitialized 3 c"CUDA_ERROR_NOT_INITIALIZED" c"initialization error"
    Deinitialized 4 c"CUDA_ERROR_DEINITIALIZED" c"driver shutting down"
    NoDevice 100 c"CUDA_ERROR_NO_DEVICE" c"no CUDA-capable device is detected"
    InvalidDevice 101 c"CUDA_ERROR_INVALID_DEVICE" c"invalid device ordinal"
    InvalidImage 200 c"CUDA_ERROR_INVALID_IMAGE" c"device kernel image is invalid"
    InvalidContext 201 c"CUDA_ERROR_INVALID_CONTEXT" c"invalid device context"
    NoBinaryForGpu 209 c"CUDA_ERROR_NO_BINARY_FOR_GPU" c"no kernel image is available for execution on the device"
    UnsupportedLimit 215 c"CUDA_ERROR_UNSUPPORTED_LIMIT" c"limit is not supported on this architecture"
    InvalidPtx 218 c"CUDA_ERROR_INVALID_PTX" c"a PTX JIT compilation failed"
    FileNotFound 301 c"CUDA_ERROR_FILE_NOT_FOUND" c"file not found"
    InvalidHandle 400 c"CUDA_ERROR_INVALID_HANDLE" c"invalid resource handle"
    IllegalState 401 c"CUDA_ERROR_ILLEGAL_STATE" c"the operation cannot be performed in the present state"
    NotFound 500 c"CUDA_ERROR_NOT_FOUND" c"named symbol not found"
    NotReady 600 c"CUDA_ERROR_NOT_READY" c"device not ready"
    IllegalAddress 700 c"CUDA_ERROR_ILLEGAL_ADDRESS" c"an illegal memory access was encountered"
    LaunchOutOfResources 701 c"CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES" c"too many resources requested for launch"
    LaunchTimeout 702 c"CUDA_ERROR_LAUNCH_TIMEOUT" c"the launch timed out and was terminated"
    ContextIsDestroyed 709 c"CUDA_ERROR_CONTEXT_IS_DESTROYED" c"context is destroyed"
    Assert 710 c"CUDA_ERROR_ASSERT" c"device-side assert triggered"
    HardwareStackError 714 c"CUDA_ERROR_HARDWARE_STACK_ERROR" c"hardware stack error"
    IllegalInstruction 715 c"CUDA_ERROR_ILLEGAL_INSTRUCTION" c"an illegal instruction was encountered"
    MisalignedAddress 716 c"CUDA_ERROR_MISALIGNED_ADDRESS" c"misaligned address"
    InvalidPc 718 c"CUDA_ERROR_INVALID_PC" c"invalid program counter"
    LaunchFailed 719 c"CUDA_ERROR_LAUNCH_FAILED" c"unspecified launch failure"
    CooperativeLaunchTooLarge 720 c"CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE" c"too many blocks in cooperative launch"
    NotSupported 801 c"CUDA_ERROR_NOT_SUPPORTED" c"operation not supported"
    StreamCaptureUnsupported 900 c"CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED" c"operation not permitted when stream is capturing"
    GraphExecUpdateFailure 910 c"CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE" c"the graph update was not performed"
    Unknown 999 c"CUDA_ERROR_UNKNOWN" c"unknown error"
}

impl Status {
    pub fn name(self) -> &'static CStr {
        row(self as i32).map_or(c"", |row| row.1)
    }

    pub fn of_fault(kind: FaultKind) -> Status {
        match kind {
            FaultKind::OutOfBounds => Status::IllegalAddress,
            FaultKind::Misaligned => Status::MisalignedAddress,
            FaultKind::StackOverflow => Status::HardwareStackError,
            FaultKind::BadTarget => Status::InvalidPc,
            FaultKind::Assertion => Status::Assert,
            FaultKind::Unsupported => Status::IllegalInstruction,
            _ => Status::LaunchFailed,
        }
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Status {
        crate::boundary::log(format_args!("{error}"));
        Status::InvalidValue
    }
}

pub fn require(condition: bool) -> Outcome {
    if condition { Ok(()) } else { Err(Status::InvalidValue) }
}

fn row(code: i32) -> Option<&'static (Status, &'static CStr, &'static CStr)> {
    STATUSES.iter().find(|row| row.0 as i32 == code)
}

calls! {
    fn cuGetErrorName(_, code: i32, name: Out<*const c_char>) {
        name.set(row(code).map_or(std::ptr::null(), |row| row.1.as_ptr()))?;
        require(row(code).is_some())
    }

    fn cuGetErrorString(_, code: i32, meaning: Out<*const c_char>) {
        meaning.set(row(code).map_or(std::ptr::null(), |row| row.2.as_ptr()))?;
        require(row(code).is_some())
    }
}
