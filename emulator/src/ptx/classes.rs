//! What a watcher is told of each PTX instruction.

use gpuc_base::Arch;
use gpuc_isa_ptx::{StateSpace, Ty};

use super::instruction::Current;
use super::kernel::Decoder;
use crate::program::{Class, Mark, Scope};

fn is_parameter(it: &Current) -> bool {
    it.opcode.space() == Some(StateSpace::Param)
}

fn class(it: &Current) -> Class {
    match it.name() {
        "ld" | "st" if is_parameter(it) => Class::Move,
        "mov" | "cvta" | "selp" | "slct" | "prmt" => Class::Move,
        "ld" | "ldu" | "cp" | "ldmatrix" => Class::Load,
        "st" | "stmatrix" => Class::Store,
        "atom" | "red" => Class::Atomic,
        "setp" | "set" | "testp" | "isspacep" => Class::Compare,
        "cvt" => Class::Convert,
        "bra" | "brx" | "call" | "ret" | "exit" | "trap" => Class::Control,
        "bar" | "barrier" | "mbarrier" | "membar" | "fence" => Class::Barrier,
        "vote" | "shfl" | "match" | "redux" | "elect" | "activemask" => Class::Warp,
        "tex" | "tld4" | "txq" | "suq" | "suld" | "sust" | "sured" => Class::Texture,
        "mma" | "wmma" | "wgmma" | "movmatrix" => Class::Matrix,
        "rcp" | "sqrt" | "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh" => Class::Special,
        _ if it.opcode.types.is_empty() => Class::Other,
        _ => match it.ty() {
            Ty::F64 => Class::Double,
            Ty::F32 | Ty::F16 | Ty::F16x2 | Ty::Bf16 | Ty::Bf16x2 => Class::Float,
            _ => Class::Integer,
        },
    }
}

fn mark(it: &Current) -> Mark {
    match it.name() {
        "ld" | "st" if is_parameter(it) => Mark::Passing,
        "ld" | "st" if it.opcode.choice(&["relaxed", "acquire", "release"]).is_some() => Mark::Strong,
        "ld" | "st" if it.opcode.choice(&["volatile", "cv", "wt"]).is_some() => Mark::Volatile,
        "ld" if it.has("nc") => Mark::ReadOnly,
        "ldu" => Mark::ReadOnly,
        "mbarrier" => Mark::Strong,
        "st" | "mov" | "bfi" | "prmt" => Mark::Merging,
        "shfl" => Mark::Shuffle,
        _ => Mark::Plain,
    }
}

fn scope(it: &Current) -> Scope {
    match it.name() {
        _ if it.has("cluster") => Scope::Cluster,
        "mbarrier" | "cp" => Scope::Block,
        _ if it.has("cta") => Scope::Block,
        _ => Scope::Device,
    }
}

impl<'a> Decoder<'a> {
    pub fn describe(&mut self, it: &Current<'a>) {
        // Before sm_70, every barrier is an aligned one.
        let is_loose_barrier =
            it.name() == "barrier" && !it.has("aligned") && !Arch::sm(self.unit.target).target().warps_run_in_step;
        let described =
            self.builder.describe(class(it), it.syntax.opcode.text.to_owned(), self.unit.text(it.syntax.span));
        described.is_loose_barrier = is_loose_barrier;
        described.scope = scope(it);
        self.builder.mark = mark(it);
    }
}
