//! Finds the line of host code that made a call, from the stack and the program's debugging information.

use std::backtrace::Backtrace;
use std::sync::Arc;

use gpuc_emulator::Place;

use super::Message;

/// A stack. Its symbols are looked up only if a finding needs them.
#[derive(Clone)]
pub struct Site(Arc<Backtrace>);

struct Frame {
    function: String,
    place: Option<Place>,
}

/// Reads the text of a backtrace, which is all that the standard library gives. A frame is `N: function`, and may have
/// `at file:line:column` on the next line.
fn frames(text: &str) -> Vec<Frame> {
    let mut frames: Vec<Frame> = Vec::new();
    for line in text.lines().map(str::trim) {
        let Some(place) = line.strip_prefix("at ") else {
            let function = line.split_once(": ").map_or(line, |parts| parts.1);
            let function = gpuc_base::source_name(function).unwrap_or_else(|| function.to_owned());
            frames.push(Frame { function, place: None });
            continue;
        };
        let without_number =
            |text: &str| text.rsplit_once(':').and_then(|(rest, last)| Some((rest.to_owned(), last.parse().ok()?)));
        let found = without_number(place).map(|last| without_number(&last.0).unwrap_or(last));
        if let (Some(frame), Some((file, line))) = (frames.last_mut(), found) {
            frame.place = Some(Place::Line { file: file.trim_start_matches("./").into(), line });
        }
    }
    frames
}

/// Whether a function is one of the driver's or the runtime's calls.
fn is_cuda_call(function: &str) -> bool {
    let name = function.trim_start_matches('_');
    let rest = name.strip_prefix("cuda").or(name.strip_prefix("cu"));
    rest.is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_uppercase()))
}

/// The most frames of the runtime's own between two of its calls.
const RUNTIME_FRAMES: usize = 4;

impl Site {
    pub fn here() -> Site {
        Site(Arc::new(Backtrace::force_capture()))
    }

    fn message(frame: Option<Frame>, text: &str) -> Message {
        match frame {
            Some(Frame { place: Some(place), .. }) => (Some(place), text.to_owned()),
            Some(Frame { function, .. }) if function != "<unknown>" => (None, format!("in `{function}`: {text}")),
            _ => (None, text.to_owned()),
        }
    }

    /// Places a message at the program's call of the driver or the runtime. A kernel's stub has the kernel's name.
    pub fn at_call(&self, text: &str, kernel: Option<&str>) -> Message {
        let mut frames = frames(&self.0.to_string());
        while let Some(call) = frames.iter().position(|frame| is_cuda_call(&frame.function)) {
            frames.drain(..=call);
            if !frames.iter().take(RUNTIME_FRAMES + 1).any(|frame| is_cuda_call(&frame.function)) {
                break;
            }
        }
        let is_stub = |name: &str| Some(name) == kernel || name.contains("__device_stub") || name.starts_with("__gpuc");
        Site::message(frames.into_iter().find(|frame| !is_stub(&frame.function)), text)
    }

    /// Places a message at the code that a signal interrupted. The system's trampoline lies between it and the handler.
    #[cfg(target_os = "linux")]
    pub fn at_interruption(&self, text: &str, handler: &str) -> Message {
        let frames = frames(&self.0.to_string());
        let handler = frames.iter().rposition(|frame| frame.function.contains(handler));
        // The access may be the C library's, as in `memcpy`.
        let is_programs = |frame: &Frame| frame.function != "<unknown>" && !frame.function.starts_with("__");
        Site::message(handler.and_then(|handler| frames.into_iter().skip(handler + 2).find(is_programs)), text)
    }
}
