//! Decodes one kernel's machine code into a program.

use std::sync::Arc;

use gpuc_isa_cubin::{Cubin, Space};
use gpuc_isa_hazards::Timing;
use gpuc_isa_modern::{File, Instruction, Opcode, PT, RZ};
use rustc_hash::{FxHashMap, FxHashSet};

use super::classes::only_computes;
use super::code::Code;
use super::current::Current;
use super::image::recorded;
use super::memory::Sum;
use super::textures::Reference;
use crate::program::{BlockId, Builder, Cond, Exit, Policy, Program, Reg};
use crate::{Error, FaultKind, Place, Settings};

/// The attribute of the record that lists the instructions on barriers in shared memory, in four words each.
const BARRIER_INSTRUCTIONS: u8 = 0x39;
const CONVERGENCE_BARRIERS: usize = 16;

/// What all the kernels of a cubin share.
pub struct Linked<'a> {
    pub cubin: &'a Cubin,
    pub library: &'a [Code<'a>],
    /// The address that stands for each function that the cubin does not define.
    pub routines: &'a [(String, u32)],
    pub settings: &'a Settings,
}

/// What a launch must provide only if the code uses it.
#[derive(Default)]
pub struct Uses {
    pub cluster_barrier: bool,
    pub workspace: bool,
    pub reserved_shared: bool,
}

pub struct Decoded {
    pub program: Program,
    pub uses: Uses,
}

pub struct Decoder<'a> {
    pub builder: Builder,
    pub linked: &'a Linked<'a>,
    pub registers: Vec<Reg>,
    pub predicates: Vec<Reg>,
    pub uniforms: Vec<Reg>,
    pub barriers: Vec<Reg>,
    /// The two words that `RPCMOV` reaches, which compilers use as spare registers.
    pub return_counter: [Reg; 2],
    /// The count and the truth value that the last `BAR.RED` gave.
    pub barrier_result: [Reg; 2],
    /// The uniform registers that the present instruction sets, each with the temporary that has its value.
    pub uniform_results: Vec<(u32, Reg)>,
    /// Between `WARPSYNC.COLLECTIVE` and `ENDCOLLECTIVE`, the lanes that take part.
    pub collective: Option<Reg>,
    pub references: Vec<Reference>,
    /// The addresses that the present block has computed, and that are still valid.
    pub sums: Vec<Sum>,
    pub labels: FxHashMap<u32, BlockId>,
    pub branch_targets: FxHashMap<u32, Vec<u32>>,
    /// The addresses of the instructions on barriers in shared memory. Before sm_90, a plain load tests one.
    pub barrier_instructions: FxHashSet<u32>,
    pub flag_accesses: FxHashSet<u32>,
    /// The instructions that stand for a warp's barriers, shuffles and votes, each with the register of its mask.
    pub group_masks: FxHashMap<u32, Option<u8>>,
    /// Lanes that are not the running group's have been woken, so the block must not end.
    pub has_filled_quads: bool,
    /// A bit for each scoreboard that counts groups of asynchronous copies.
    pub copy_scoreboards: u8,
    /// The function has paths for lanes that come to a barrier apart.
    pub has_loose_barriers: bool,
    pub uses: Uses,
    /// The address of the present instruction.
    pub here: u32,
    /// Why the present instruction cannot run, if its decoder has said.
    reason: Option<&'static str>,
}

pub fn decode<'a>(linked: &'a Linked<'a>, kernel: &Code, references: Vec<Reference>) -> Result<Decoded, Error> {
    let leaves =
        kernel.has(|it| matches!(it.opcode, Opcode::JMP | Opcode::JMX) || (it.opcode == Opcode::CALL && it.has("ABS")));
    let codes: Vec<&Code> = std::iter::once(kernel).chain(linked.library.iter().filter(|_| leaves)).collect();
    let mut builder = Builder::new(Policy::Explicit, Some(linked.cubin.arch), linked.settings.watch);
    builder.facts.register_count = Some(kernel.function.registers);
    builder.facts.shows_warp_barriers = linked.cubin.has_foreign_layout();
    let entry = builder.label();
    builder.begin_function(entry, Place::Code { function: kernel.function.name.as_str().into(), address: 0 });
    let local_bytes = builder.constant(kernel.function.bytes_of(Space::Local) as u32);
    builder.copy(Reg::LOCAL_END, local_bytes);
    let landings: FxHashSet<u32> = codes.iter().flat_map(|code| code.landings()).collect();
    let mut labels = FxHashMap::default();
    for address in codes.iter().flat_map(|code| code.addresses()).filter(|address| landings.contains(address)) {
        let label = builder.label();
        labels.insert(address, label);
        builder.target(address, label);
    }
    let mut decoder = Decoder {
        registers: (0..RZ).map(|_| builder.variable()).collect(),
        predicates: (0..PT).map(|_| builder.predicate()).collect(),
        uniforms: builder.make_uniforms(),
        barriers: (0..CONVERGENCE_BARRIERS).map(|_| builder.global()).collect(),
        return_counter: [builder.variable(), builder.variable()],
        barrier_result: [builder.variable(), builder.predicate()],
        builder,
        linked,
        uniform_results: Vec::new(),
        collective: None,
        sums: Vec::new(),
        labels,
        branch_targets: FxHashMap::default(),
        barrier_instructions: FxHashSet::default(),
        flag_accesses: FxHashSet::default(),
        group_masks: FxHashMap::default(),
        has_filled_quads: false,
        copy_scoreboards: 0,
        has_loose_barriers: false,
        uses: Uses::default(),
        references,
        here: 0,
        reason: None,
    };
    decoder.name_registers();
    let files: Vec<Arc<str>> = linked.cubin.files.iter().map(|file| file.as_str().into()).collect();
    let requests = kernel.valid().filter(|(_, it)| it.opcode == Opcode::USETMAXREG);
    let requested = requests.filter_map(|(_, it)| it.operands.last()?.value.bits()).max().unwrap_or(0) as u32;
    for code in codes {
        decoder.function(code, kernel.function.registers.max(code.function.registers).max(requested), &files);
    }
    let Decoder { builder, uses, .. } = decoder;
    Ok(Decoded { program: builder.finish(linked.settings.level())?, uses })
}

impl Decoder<'_> {
    fn function(&mut self, code: &Code, registers: u32, files: &[Arc<str>]) {
        let name: Arc<str> = code.function.name.as_str().into();
        let arch = self.linked.cubin.arch;
        self.branch_targets = code.branch_targets();
        let listed = recorded(code.function, BARRIER_INSTRUCTIONS).unwrap_or_default();
        self.barrier_instructions = listed.iter().step_by(4).map(|&offset| code.start.wrapping_add(offset)).collect();
        self.flag_accesses = code.flag_accesses();
        self.group_masks = code.group_masks();
        self.has_loose_barriers = code.has(|it| it.opcode == Opcode::BRA && (it.has("DIV") || it.has("CONV")));
        let commits = code.valid().filter(|(_, it)| it.opcode == Opcode::LDGDEPBAR);
        self.copy_scoreboards =
            commits.filter_map(|(_, it)| it.control.write_scoreboard).fold(0, |all, one| all | 1 << one);
        for (address, instruction) in code.addresses().zip(&code.instructions) {
            self.here = address;
            if self.has_filled_quads
                && (self.labels.contains_key(&address) || !instruction.as_ref().is_ok_and(only_computes))
            {
                self.has_filled_quads = false;
                let message =
                    "the emulator can only compute and fetch textures while `BMOV.PQUAD` has filled the quads";
                self.builder.trap(FaultKind::Unsupported, message.to_owned());
            }
            if let Some(&label) = self.labels.get(&address) {
                self.builder.bind(label);
            }
            let offset = address - code.start;
            let line = code.function.line_at(offset).filter(|line| line.line != 0);
            let line = line
                .and_then(|line| Some(Place::Line { file: files.get(line.file as usize)?.clone(), line: line.line }));
            let place = line.unwrap_or_else(|| Place::Code { function: name.clone(), address: offset });
            self.builder.begin_instruction(place, Cond::ALWAYS);
            match instruction {
                Ok(it) => {
                    self.builder.time(Timing::of(it, arch));
                    self.instruction(it, offset, registers);
                }
                Err(word) => {
                    self.builder.trap(
                        FaultKind::Unsupported,
                        format!("{word:#034x} is no instruction that gpuc knows for {arch}"),
                    );
                    self.builder.exit(Exit::Finish);
                }
            }
            self.builder.end_instruction();
        }
        self.builder.trap(FaultKind::BadTarget, format!("the thread ran past the end of `{name}`"));
        self.builder.exit(Exit::Finish);
    }

    fn instruction(&mut self, instruction: &Instruction, offset: u32, registers: u32) {
        let it = Current::new(instruction);
        let old_stack_pointer = self.describe(&it, offset);
        self.await_copies(instruction);
        if instruction.guard.is_never() {
            return;
        }
        let guard = self
            .predicate(instruction.guard.predicate, instruction.guard.is_uniform)
            .negated_if(instruction.guard.invert);
        self.builder.guard = guard;
        let position = self.builder.position();
        let accesses = instruction.accesses();
        let plain = accesses.iter().filter(|access| access.file == File::Register);
        let needed = plain.map(|access| u32::from(access.first) + u32::from(access.count)).max().unwrap_or(0);
        if needed > registers {
            let message = format!("R{} is used, but the kernel has {registers} registers", needed - 1);
            return self.builder.trap(FaultKind::OutOfBounds, message);
        }
        let problem = match (self.dispatch(&it), self.reason.take()) {
            (None, reason) => Some(reason.map_or(String::new(), |reason| format!(": {reason}"))),
            (Some(()), _) => it.unknown_modifier().map(|modifier| format!(": it does not model `.{modifier}`")),
        };
        for (number, value) in std::mem::take(&mut self.uniform_results) {
            self.builder.set_uniform(number, value);
        }
        self.sums.retain(|sum| !accesses.iter().any(|access| sum.is_changed_by(access)));
        if let Some(problem) = problem {
            let text = instruction.text(offset.into());
            let message =
                format!("the emulator cannot run `{}`{problem}", text.split(';').next().unwrap_or_default().trim_end());
            self.builder.trap_at(position, guard, FaultKind::Unsupported, message);
        }
        if let Some(old) = old_stack_pointer {
            self.builder.mark_release(old, self.stack_pointer());
        }
    }

    /// Gives up on the present instruction, for a reason that its fault will state.
    pub fn refuse<T>(&mut self, reason: &'static str) -> Option<T> {
        self.reason = Some(reason);
        None
    }

    /// Decodes one instruction, or returns `None` if its meaning is not known.
    fn dispatch(&mut self, it: &Current) -> Option<()> {
        use Opcode::*;
        match it.opcode {
            MOV | SEL | RPCMOV | BMOV => self.movement(it),
            S2R | CS2R => self.special(it),
            P2R => self.gather_predicates(it),
            R2P => self.scatter_predicates(it),
            PLOP3 => self.predicate_logic(it),
            IADD | IADD3 => self.addition(it),
            LEA => self.shifted_addition(it),
            IMAD => self.multiplication(it),
            ISETP => self.integer_comparison(it),
            IMNMX | VIMNMX | VIMNMX3 | VIADDMNMX => self.integer_extreme(it),
            VIADD | VABSDIFF | VABSDIFF4 | IDP => self.packed_integers(it),
            LOP3 => self.logic(it),
            SHF => self.shift(it),
            PRMT | SGXT | BMSK | BREV | POPC | FLO | IABS => self.bit_field(it),
            FADD | FMUL | FFMA | FHADD | FHFMA | FADD2 | FMUL2 | FFMA2 => self.single_arithmetic(it),
            FMNMX | FMNMX3 => self.single_extreme(it),
            FSEL | FSET | FSETP | FCHK => self.single_test(it),
            MUFU => self.special_function(it),
            DADD | DMUL | DFMA | DSETP => self.double_precision(it),
            HADD2 | HMUL2 | HFMA2 | HMNMX2 | VHMNMX => self.half_arithmetic(it),
            HSET2 | HSETP2 => self.half_comparison(it),
            F2F | FRND | F2I | I2F | I2FP | I2I => self.conversion(it),
            F2FP => self.pack_floats(it),
            I2IP | F2IP => self.pack_integers(it),
            LD | LDG | LDL | LDS | LDC => self.load(it),
            ST | STG | STL | STS => self.store(it),
            ATOM | ATOMG | ATOMS | RED | REDG => self.atomic(it),
            QSPC => self.query_space(it),
            MEMBAR | FENCE | CCTL | ERRBAR | CGAERRBAR => self.fence(it),
            LDGSTS => self.copy_async(it),
            SYNCS | ARRIVES => self.memory_barrier(it),
            STAS | REDAS => self.store_async(it),
            UBLKCP | UBLKRED | UMEMSETS => self.bulk_copy(it),
            UTMALDG | UTMASTG | UTMAREDG => self.tensor_copy(it),
            BRA => self.branch(it),
            BRX | BRXU | JMP | JMX | CALL | RET => self.jump(it),
            BSSY | BSYNC | BREAK | WARPSYNC | ENDCOLLECTIVE | YIELD | NANOSLEEP => self.convergence(it),
            BAR | B2R | UCGABAR_ARV | UCGABAR_WAIT => self.barrier(it),
            SHFL | VOTE | MATCH | REDUX | CREDUX | ELECT => self.across_lanes(it),
            R2UR => self.make_uniform(it),
            HMMA | IMMA | BMMA | DMMA | QMMA | OMMA => self.matrix_product(it),
            HGMMA | IGMMA | BGMMA | QGMMA => self.group_product(it),
            MOVM if it.has("U4TO8") => self.widen_nibbles(it),
            LDSM | STSM | MOVM => self.move_matrices(it),
            TEX | TLD | TLD4 | TXD => self.texture(it),
            TXQ => self.texture_query(it),
            FSWZADD => self.quad_addition(it),
            SULD | SUST | SURED => self.surface(it),
            _ => self.plain_control(it),
        }
    }
}
