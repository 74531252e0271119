//! Looks up an instruction, and dispatches it to the module that decodes its family.

use std::ops::Deref;
use std::rc::Rc;

use gpuc_isa_ptx::syntax::{Instruction, Operand};
use gpuc_isa_ptx::{Form, Opcode, Ty, modernise};

use super::kernel::Decoder;
use super::scopes::Symbol;
use super::{Decoded, wrong};
use crate::FaultKind;
use crate::emit::float::Mode;
use crate::numeric::float::Rounding;
use crate::program::{Cond, Exit};

/// The facts that are the same for every use of an opcode with this number of operands.
pub struct Meaning<'a> {
    pub opcode: Opcode<'a>,
    form: Form,
}

/// The instruction being decoded. The table has accepted its modifiers and its number of operands.
pub struct Current<'a> {
    pub syntax: &'a Instruction<'a>,
    meaning: Rc<Meaning<'a>>,
}

impl<'a> Deref for Current<'a> {
    type Target = Meaning<'a>;

    fn deref(&self) -> &Meaning<'a> {
        &self.meaning
    }
}

impl<'a> Current<'a> {
    pub fn name(&self) -> &'a str {
        self.opcode.mnemonic
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.opcode.has(modifier)
    }

    pub fn ty(&self) -> Ty {
        self.opcode.types.first().copied().unwrap_or(Ty::B32)
    }

    pub fn last_type(&self) -> Ty {
        self.opcode.types.last().copied().unwrap_or(Ty::B32)
    }

    pub fn count(&self) -> usize {
        self.syntax.operands.len()
    }

    pub fn operand(&self, position: usize) -> &'a Operand<'a> {
        &self.syntax.operands[position]
    }

    pub fn operand_type(&self, position: usize) -> Ty {
        self.form.operands[position].ty.unwrap_or(Ty::B32)
    }

    pub fn immediate(&self, position: usize) -> Decoded<u64> {
        let operand = self.operand(position);
        operand.int().map_or_else(|| wrong(operand.span, "a whole number is needed here"), Ok)
    }

    pub fn mode(&self) -> Mode {
        let modes = [Rounding::Nearest, Rounding::Zero, Rounding::Down, Rounding::Up];
        let named = self.opcode.choice(&["rn", "rz", "rm", "rp", "rni", "rzi", "rmi", "rpi"]);
        let rounding = if self.has("rna") { Rounding::Away } else { modes[named.unwrap_or(0) % 4] };
        Mode { rounding, flush: self.has("ftz"), saturate: self.has("sat") }
    }
}

impl<'a> Decoder<'a> {
    fn meaning(&mut self, syntax: &'a Instruction<'a>) -> Decoded<Rc<Meaning<'a>>> {
        let key = (syntax.opcode.text, syntax.operands.len());
        if let Some(meaning) = self.meanings.get(&key) {
            return Ok(meaning.clone());
        }
        let mut opcode = Opcode::new(key.0);
        if let Some(modern) = modernise(&opcode, self.unit.version, self.unit.target) {
            opcode = Opcode::new(self.unit.bump.alloc_str(&modern));
        }
        let meaning = Rc::new(Meaning { form: Form::of(&opcode, key.1, syntax.opcode.span)?, opcode });
        self.meanings.insert(key, meaning.clone());
        Ok(meaning)
    }

    pub fn instruction(&mut self, syntax: &'a Instruction<'a>) -> Decoded {
        let it = Current { syntax, meaning: self.meaning(syntax)? };
        let guard = match syntax.guard {
            None => Cond::ALWAYS,
            Some(guard) => match self.lookup(guard.predicate.text, guard.predicate.span)? {
                Symbol::Register(register) if register.ty == Ty::Pred => {
                    Cond::of(register.words[0]).negated_if(guard.negated)
                }
                _ => return wrong(guard.predicate.span, "a guard must be a predicate"),
            },
        };
        self.builder.begin_instruction(self.unit.place(syntax.span, self.location), guard);
        if self.builder.is_watched() {
            self.describe(&it);
        }
        self.dispatch(&it)?;
        self.builder.end_instruction();
        Ok(())
    }

    fn dispatch(&mut self, it: &Current<'a>) -> Decoded {
        match it.name() {
            "mov" => self.mov(it),
            "ld" | "ldu" => self.load(it),
            "st" => self.store(it),
            "atom" | "red" => self.atomic(it),
            "cvta" | "isspacep" => self.window(it),
            "mapa" | "getctarank" => self.cluster_address(it),
            "alloca" | "stacksave" | "stackrestore" => self.stack(it),
            "mbarrier" => self.memory_barrier(it),
            "cp" if it.has("bulk") => self.bulk_copy(it),
            "tensormap" => self.change_tensor_map(it),
            "wgmma" => self.group_multiply(it),
            "cp" if it.has("mbarrier") => self.memory_barrier(it),
            "tex" | "tld4" => self.texture(it),
            "txq" | "suq" => self.texture_query(it),
            "suld" | "sust" | "sured" => self.surface(it),
            "mma" | "wmma" | "ldmatrix" | "stmatrix" | "movmatrix" => self.matrix(it),
            "cp" => self.copy_async(it),
            "cvt" => self.conversion(it),
            "setp" | "set" => self.comparison(it),
            "selp" | "slct" => self.selection(it),
            "and" | "or" | "xor" | "not" | "cnot" | "lop3" => self.logic(it),
            "shl" | "shr" | "shf" => self.shift(it),
            "popc" | "clz" | "bfind" | "fns" | "brev" | "bfe" | "bfi" | "bmsk" | "szext" | "prmt" => self.bit_field(it),
            "add" | "sub" | "mul" | "mad" | "fma" | "div" | "rem" | "abs" | "neg" | "min" | "max" | "addc" | "subc"
            | "madc" | "mul24" | "mad24" | "sad" | "dp4a" | "dp2a" | "rcp" | "sqrt" | "rsqrt" | "sin" | "cos"
            | "lg2" | "ex2" | "tanh" | "testp" | "copysign" => match it.ty() {
                Ty::F32 | Ty::F64 if it.opcode.types.len() == 1 => self.float(it),
                Ty::F16 | Ty::F16x2 | Ty::Bf16 | Ty::Bf16x2 => self.half(it),
                Ty::F32 | Ty::F32x2 => self.mixed_float(it),
                _ => self.integer(it),
            },
            "call" => self.call(it),
            "bra" | "brx" | "ret" | "exit" => self.branch(it),
            "bar" | "barrier" => self.barrier(it),
            "vote" | "shfl" | "match" | "redux" | "elect" | "activemask" => self.across_lanes(it),
            name if name.starts_with('v') => self.video(it),
            _ => self.other(it),
        }
    }

    fn other(&mut self, it: &Current<'a>) -> Decoded {
        match it.name() {
            "trap" => self.builder.trap(FaultKind::Trap, "the kernel executed `trap`".to_owned()),
            "membar" | "fence" => self.builder.fence(),
            "nanosleep" => {
                self.builder.custom(&[], &[], |_, _, _| Ok(()));
                self.builder.mark_polling();
            }
            "createpolicy" => {
                let policy = self.destination(it)?;
                self.builder.copy_pair(policy, [crate::program::Reg::ZERO; 2]);
            }
            // These are hints, which change no value.
            "brkpt" | "pmevent" | "prefetch" | "prefetchu" | "applypriority" | "discard" | "griddepcontrol"
            | "setmaxnreg" => {}
            _ => return self.refuse(it),
        }
        Ok(())
    }

    /// Emits a trap for an instruction that is not emulated. The module still loads, since this kernel or this path may
    /// never run.
    pub fn refuse(&mut self, it: &Current<'a>) -> Decoded {
        self.builder.trap(FaultKind::Unsupported, format!("the emulator cannot run `{}`", it.syntax.opcode.text));
        Ok(())
    }

    fn branch(&mut self, it: &Current<'a>) -> Decoded {
        let exit = match (it.name(), self.epilogue) {
            ("bra", _) => Exit::Jump(self.label(it.operand(0).name().unwrap_or_default(), it.operand(0).span)?),
            ("brx", _) => {
                let list = it.operand(1);
                let Symbol::Targets(names) = self.lookup(list.name().unwrap_or_default(), list.span)? else {
                    return wrong(list.span, "a list of `.branchtargets` is needed here");
                };
                let cases = names.iter().map(|name| self.label(name.text, name.span)).collect::<Decoded<_>>()?;
                let index = self.word(it, 0)?;
                self.builder.switch(index, cases);
                return Ok(());
            }
            ("ret", Some(epilogue)) => Exit::Jump(epilogue),
            _ => Exit::Finish,
        };
        self.builder.exit(exit);
        Ok(())
    }
}
