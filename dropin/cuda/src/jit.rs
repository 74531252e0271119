//! The options of a load or a link. Those that steer NVIDIA's assembler mean nothing here; the rest are outputs.

use std::time::Instant;

use crate::boundary::{In, Out, Text, report};
use crate::status::{Outcome, require};

/// By the numbers of `CUjit_option`. A log's size has the number after its buffer's.
const WALL_TIME: u32 = 2;
const INFORMATION_LOG: u32 = 3;
const ERROR_LOG: u32 = 5;
const OPTIONS: u32 = 36;

#[derive(Clone, Copy)]
struct Log {
    buffer: Text,
    room: usize,
    /// The value that held the room, and gets what was used of it.
    size: Out<usize>,
}

impl Log {
    fn write(self, message: &str) -> Outcome {
        self.size.set(self.buffer.write(self.room, message)?)
    }
}

/// Where the caller wants to hear of the work.
#[derive(Clone, Copy)]
pub struct Outputs {
    errors: Option<Log>,
    milliseconds: Out<f32>,
}

impl Outputs {
    pub const NONE: Outputs = Outputs { errors: None, milliseconds: Out::NULL };

    /// Empties the logs.
    pub fn among(count: u32, options: In<u32>, values: In<Text>) -> Outcome<Outputs> {
        let options = options.list(count as usize)?;
        require(options.iter().all(|&option| option < OPTIONS) && (count == 0 || !values.is_null()))?;
        let value = |wanted: u32| options.iter().position(|&option| option == wanted).map(|at| values.at(at));
        let [_, errors] = [INFORMATION_LOG, ERROR_LOG].map(|option| {
            let size = value(option + 1)?.cast::<usize>();
            let log = Log { buffer: value(option)?.get().ok()?, room: size.get().ok()? as u32 as usize, size };
            log.write("").ok().map(|()| log)
        });
        Ok(Outputs { errors, milliseconds: value(WALL_TIME).map_or(Out::NULL, In::cast) })
    }

    /// To standard error, unless the caller has a place for it.
    pub fn tell_error(self, message: &str) {
        if self.errors.is_none_or(|log| log.write(message).is_err()) {
            report(format_args!("{}", message.trim_end()));
        }
    }

    pub fn tell_time_since(self, start: Instant) {
        self.milliseconds.offer(1000.0 * start.elapsed().as_secs_f32());
    }
}
