//! Finds buffers that are never freed, and copies that leave their buffers.

use std::collections::BTreeMap;

use super::{Message, Site};
use crate::driver::{Driver, Handle};

/// Looking a site up is slow, so only this many leaked buffers are.
const MOST_LEAKS: usize = 256;

impl Driver {
    pub fn note_allocated(&mut self, address: u64) {
        if let Some(checker) = &mut self.checker {
            checker.buffers.insert(address, Site::here());
        }
    }

    pub fn note_freed(&mut self, address: u64) {
        if let Some(checker) = &mut self.checker {
            checker.buffers.remove(&address);
        }
    }

    /// A note that says where a buffer was allocated, unless it is a variable.
    pub(super) fn allocation_note(&self, start: u64) -> Option<Message> {
        Some(self.checker.as_ref()?.buffers.get(&start)?.at_call("the buffer is allocated here", None))
    }

    /// `buffer` is the address of the buffer in which the copy starts, if there is one.
    pub fn report_overrun(&mut self, copy: &str, buffer: Option<u64>) {
        self.report_finding(
            copy.to_owned(),
            "a size is a count of bytes, and all of them must lie in one buffer",
            |driver| {
                let error = Site::here().at_call(&format!("out of bounds: {copy}"), None);
                [error].into_iter().chain(buffer.and_then(|start| driver.allocation_note(start))).collect()
            },
        );
    }

    /// Reports what a context still holds at its end. After another finding, a program may not have got to free it.
    pub fn report_leaks(&mut self, context: Handle) {
        let Some(checker) = self.checker.as_ref().filter(|checker| !checker.has_findings) else { return };
        // The driver's other clients are mostly interpreters, which leave their memory to the end of the process.
        if !checker.finds_leaks.unwrap_or(self.serves_runtime) {
            return;
        }
        let arrays =
            self.arrays.handles_of(context).filter_map(|array| Some(self.arrays.get(array).ok()?.texture.address));
        let buffers = self.allocations.handles_of(context).map(|buffer| buffer.0 as u64).chain(arrays);
        let mut leaks = BTreeMap::<Message, (u64, u64)>::new();
        for start in buffers.filter(|&start| !self.graph_memory.is_released(start)).take(MOST_LEAKS) {
            if let (Some(site), Some((_, len))) = (checker.buffers.get(&start), self.memory.extent(start)) {
                let (count, bytes) = leaks.entry(site.at_call("", None)).or_default();
                *count += 1;
                *bytes += len;
            }
        }
        for ((place, function), (count, bytes)) in leaks {
            let text = match count {
                1 => format!("{function}leak: a buffer of {bytes} bytes is allocated here and never freed"),
                _ => format!(
                    "{function}leak: {count} buffers of {bytes} bytes in all are allocated here and never freed"
                ),
            };
            let help = "free every buffer before the program ends or resets the device, or set GPUC_CHECK_LEAKS=0";
            self.report_finding(format!("{place:?} {text}"), help, |_| vec![(place, text)]);
        }
    }
}
