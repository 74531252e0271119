//! PTX's instructions on barriers that live in shared memory.

use super::Decoded;
use super::instruction::Current;
use super::kernel::Decoder;
use crate::engine::Kind;
use crate::program::Reg;

impl<'a> Decoder<'a> {
    pub fn memory_barrier(&mut self, it: &Current<'a>) -> Decoded {
        if it.opcode.choice(&["layout::v1", "check_layout", "phase_type::primary", "phase_type::conditional"]).is_some()
        {
            return self.refuse(it);
        }
        if it.has("inval") {
            return Ok(());
        }
        if it.has("pending_count") {
            let to = self.destination(it)?;
            let state = self.source(it, 1)?;
            self.builder.pending_arrivals(to[0], state);
            return Ok(());
        }
        let is_copy = it.name() == "cp";
        let drops = it.has("arrive_drop");
        let arrives = drops || it.has("arrive");
        let at = usize::from(!is_copy && (arrives || it.has("test_wait") || it.has("try_wait")));
        let address = self.accessed(it, at)?;
        let one = self.builder.constant(1);
        let given = if it.count() > at + 1 { self.source(it, at + 1)? } else { [one, Reg::ZERO] };
        let to = if at == 1 { self.destination(it)? } else { [Reg::SINK; 2] };
        let builder = &mut self.builder;
        if is_copy {
            builder.track_copies(address);
            // A copy is complete at once, so without `.noinc` its arrival only undoes its own increment.
            if it.has("noinc") {
                builder.change_mbarrier(to, address, one, false, Reg::ZERO);
            }
        } else if it.has("init") {
            builder.start_mbarrier(address, given[0]);
        } else if it.has("complete_tx") {
            builder.complete_transaction(address, given[0]);
        } else if it.has("expect_tx") {
            builder.change_mbarrier(to, address, if arrives { one } else { Reg::ZERO }, drops, given[0]);
        } else if arrives {
            builder.change_mbarrier(to, address, given[0], drops, Reg::ZERO);
        } else {
            let phase = if it.has("parity") { builder.compute_with(Kind::ShiftLeft, given[0], 31) } else { given[1] };
            builder.test_mbarrier(to[0], address, phase);
        }
        Ok(())
    }
}
