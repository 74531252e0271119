//! The core of NVRTC's C interface: create a program, compile it, and read its PTX and its log.
//!
//! Each call trusts its caller as NVRTC does: a pointer is null or is what NVIDIA's documentation says. No panic
//! crosses the boundary.

mod program;

use std::ffi::{CStr, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

use program::{Program, Status};

/// The system's allocator gives memory back after each compile, and the next one pays to fault it in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The release of NVRTC whose interface this follows.
const VERSION: (c_int, c_int) = (12, 9);

fn guarded(call: impl FnOnce() -> Result<(), Status>) -> Status {
    catch_unwind(AssertUnwindSafe(call)).map_or(Status::Internal, |result| result.err().unwrap_or(Status::Success))
}

/// # Safety
/// `text` is null or ends in a zero byte.
unsafe fn bytes(text: *const c_char) -> Result<Vec<u8>, Status> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes().to_vec()).ok_or(Status::InvalidInput)
}

/// # Safety
/// `list` is null or holds `count` pointers that [`bytes`] takes.
unsafe fn strings(list: *const *const c_char, count: c_int) -> Result<Vec<String>, Status> {
    let count =
        usize::try_from(count).ok().filter(|&count| count == 0 || !list.is_null()).ok_or(Status::InvalidInput)?;
    // SAFETY: the caller's promise.
    (0..count).map(|at| Ok(String::from_utf8_lossy(&unsafe { bytes(*list.add(at)) }?).into_owned())).collect()
}

#[unsafe(no_mangle)]
extern "C" fn nvrtcVersion(major: Option<&mut c_int>, minor: Option<&mut c_int>) -> Status {
    let (Some(major), Some(minor)) = (major, minor) else { return Status::InvalidInput };
    (*major, *minor) = VERSION;
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn nvrtcGetErrorString(status: c_int) -> *const c_char {
    let text = match status {
        0 => c"NVRTC_SUCCESS",
        3 => c"NVRTC_ERROR_INVALID_INPUT",
        4 => c"NVRTC_ERROR_INVALID_PROGRAM",
        5 => c"NVRTC_ERROR_INVALID_OPTION",
        6 => c"NVRTC_ERROR_COMPILATION",
        11 => c"NVRTC_ERROR_INTERNAL_ERROR",
        _ => c"NVRTC_ERROR unknown",
    };
    text.as_ptr()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvrtcCreateProgram(
    place: *mut *mut Program,
    text: *const c_char,
    name: *const c_char,
    header_count: c_int,
    headers: *const *const c_char,
    header_names: *const *const c_char,
) -> Status {
    if place.is_null() {
        return Status::InvalidProgram;
    }
    // SAFETY: the caller passes C strings, two lists of `header_count` of them, and a place for the program.
    guarded(|| unsafe {
        let name = bytes(name).ok().filter(|name| !name.is_empty()).unwrap_or_else(|| b"default_program".into());
        let headers = strings(header_names, header_count)?.into_iter().zip(strings(headers, header_count)?).collect();
        place.write(Box::into_raw(Box::new(Program::new(
            String::from_utf8_lossy(&name).into(),
            bytes(text)?,
            headers,
        ))));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvrtcDestroyProgram(place: Option<&mut Option<Box<Program>>>) -> Status {
    place.and_then(Option::take).map_or(Status::InvalidProgram, |_| Status::Success)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvrtcCompileProgram(
    program: Option<&mut Program>,
    count: c_int,
    options: *const *const c_char,
) -> Status {
    let Some(program) = program else { return Status::InvalidProgram };
    // SAFETY: the caller passes `count` C strings.
    guarded(|| Err(program.compile(unsafe { strings(options, count) }?)))
}

/// Defines the call that gives a text's size, with its final zero, and the call that copies it.
macro_rules! readers {
    ($size:ident, $read:ident, $field:ident) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $size(program: Option<&Program>, size: *mut usize) -> Status {
            let Some(program) = program else { return Status::InvalidProgram };
            if size.is_null() {
                return Status::InvalidInput;
            }
            // SAFETY: the caller passes a place for the size.
            unsafe { size.write(program.$field.len() + 1) };
            Status::Success
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $read(program: Option<&Program>, buffer: *mut u8) -> Status {
            let Some(program) = program else { return Status::InvalidProgram };
            if buffer.is_null() {
                return Status::InvalidInput;
            }
            // SAFETY: the caller passes a buffer of the size that the other call gave.
            unsafe {
                buffer.copy_from_nonoverlapping(program.$field.as_ptr(), program.$field.len());
                buffer.add(program.$field.len()).write(0);
            }
            Status::Success
        }
    };
}

readers!(nvrtcGetPTXSize, nvrtcGetPTX, ptx);
readers!(nvrtcGetProgramLogSize, nvrtcGetProgramLog, log);

#[cfg(test)]
mod tests {
    use super::*;

    /// The status, and the PTX or else the log.
    fn compile(text: &CStr, option: &CStr) -> (Status, String) {
        let (mut raw, mut size) = (std::ptr::null_mut(), 0);
        // SAFETY: each call gets what it documents.
        unsafe {
            let (header, name) = ([c"#define ANSWER 42".as_ptr()], [c"answer.h".as_ptr()]);
            let created =
                nvrtcCreateProgram(&mut raw, text.as_ptr(), std::ptr::null(), 1, header.as_ptr(), name.as_ptr());
            assert_eq!(created, Status::Success);
            let mut program = Some(Box::from_raw(raw));
            let status = nvrtcCompileProgram(program.as_deref_mut(), 1, [option.as_ptr()].as_ptr());
            let succeeded = status == Status::Success;
            (if succeeded { nvrtcGetPTXSize } else { nvrtcGetProgramLogSize })(program.as_deref(), &mut size);
            let mut buffer = vec![1; size];
            (if succeeded { nvrtcGetPTX } else { nvrtcGetProgramLog })(program.as_deref(), buffer.as_mut_ptr());
            assert_eq!(nvrtcDestroyProgram(Some(&mut program)), Status::Success);
            assert_eq!(nvrtcDestroyProgram(Some(&mut program)), Status::InvalidProgram);
            (status, CStr::from_bytes_with_nul(&buffer).unwrap().to_string_lossy().into())
        }
    }

    #[test]
    fn a_program_sees_its_headers_and_options() {
        let (status, ptx) =
            compile(c"#include <answer.h>\n__global__ void k(int *p) { *p = ANSWER; }", c"-arch=compute_80");
        assert_eq!(status, Status::Success, "{ptx}");
        assert!(ptx.contains(".target sm_80") && ptx.contains(".entry _Z1kPi") && ptx.contains(", 42;"), "{ptx}");
    }

    #[test]
    fn faults_have_nvidias_codes_and_a_log() {
        let (status, log) = compile(c"__global__ void k() { nobody(); }", c"--minimal");
        assert!(status == Status::Compilation && log.contains("default_program:1:"), "{log}");
        let (status, log) = compile(c"", c"--nonsense");
        assert!(status == Status::InvalidOption && log.contains("--nonsense"), "{log}");
    }
}
