//! The info records that ptxas writes: their names, and which of their words are offsets of instructions.

use gpuc_isa_cubin::Record;

/// The formats of records: no value, a byte, 16 bits, and words that follow.
pub const NONE: u8 = 1;
pub const BYTE: u8 = 2;
pub const HALF: u8 = 3;
pub const WORDS: u8 = 4;

pub const EXITS: u8 = 0x1c;
pub const GROUP_OFFSETS: u8 = 0x28;
/// It has a word for each entry of `GROUP_OFFSETS`.
pub const GROUP_MASKS: u8 = 0x29;

/// Where a record's words are offsets of instructions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Offsets {
    None,
    /// It is a list of entries of `words` words, of which the one at `at` is an offset. Each becomes a tag.
    Entries {
        tag: &'static str,
        words: usize,
        at: usize,
    },
    /// All but this many at the start.
    After(usize),
}

pub struct Kind {
    pub attribute: u8,
    /// The name that cuobjdump gives it, after `EIATTR_`.
    pub name: &'static str,
    pub format: u8,
    pub offsets: Offsets,
}

const fn plain(attribute: u8, name: &'static str, format: u8) -> Kind {
    Kind { attribute, name, format, offsets: Offsets::None }
}

const fn list(attribute: u8, name: &'static str, tag: &'static str, words: usize, at: usize) -> Kind {
    Kind { attribute, name, format: WORDS, offsets: Offsets::Entries { tag, words, at } }
}

const fn offsets_after(attribute: u8, name: &'static str, words: usize) -> Kind {
    Kind { attribute, name, format: WORDS, offsets: Offsets::After(words) }
}

pub static KINDS: &[Kind] = &[
    plain(0x02, "IMAGE_SLOT", WORDS),
    plain(0x04, "CTAIDZ_USED", NONE),
    plain(0x11, "FRAME_SIZE", WORDS),
    plain(0x12, "MIN_STACK_SIZE", WORDS),
    plain(0x15, "BINDLESS_TEXTURE_BANK", BYTE),
    plain(0x16, "BINDLESS_SURFACE_BANK", BYTE),
    plain(0x1b, "MAXREG_COUNT", HALF),
    offsets_after(EXITS, "EXIT_INSTR_OFFSETS", 0),
    list(0x1d, "S2RCTAID_INSTR_OFFSETS", "reads_block_index", 1, 0),
    plain(0x22, "ISTYPEP_USED", NONE),
    plain(0x23, "MAX_STACK_SIZE", WORDS),
    list(0x25, "LD_CACHEMOD_INSTR_OFFSETS", "cache_operator", 1, 0),
    list(0x27, "ATOM_SYS_INSTR_OFFSETS", "system_atomic", 1, 0),
    list(GROUP_OFFSETS, "COOP_GROUP_INSTR_OFFSETS", "group", 1, 0),
    plain(GROUP_MASKS, "COOP_GROUP_MASK_REGIDS", WORDS),
    plain(0x2b, "WMMA_USED", NONE),
    list(0x2d, "ATOMF16_EMUL_INSTR_OFFSETS", "half_atomic", 1, 0),
    list(0x2e, "ATOM16_EMUL_INSTR_REG_MAP", "short_atomic", 2, 0),
    list(0x31, "INT_WARP_WIDE_INSTR_OFFSETS", "warp_wide", 1, 0),
    plain(0x35, "SW2861232_WAR", NONE),
    plain(0x36, "SW_WAR", WORDS),
    plain(0x37, "CUDA_API_VERSION", WORDS),
    plain(0x38, "NUM_MBARRIERS", HALF),
    list(0x39, "MBARRIER_INSTR_OFFSETS", "mbarrier", 4, 0),
    plain(0x3d, "CTA_PER_CLUSTER", WORDS),
    plain(0x3e, "EXPLICIT_CLUSTER", NONE),
    plain(0x3f, "MAX_CLUSTER_RANK", WORDS),
    list(0x40, "INSTR_REG_MAP", "register_map", 3, 0),
    plain(0x41, "RESERVED_SMEM_USED", NONE),
    list(0x44, "UNUSED_LOAD_BYTE_OFFSET", "unused_bytes", 2, 0),
    list(0x46, "SYSCALL_OFFSETS", "system_call", 1, 0),
    list(0x47, "SW_WAR_MEMBAR_SYS_INSTR_OFFSETS", "system_fence", 1, 0),
    plain(0x4a, "VRC_CTA_INIT_COUNT", BYTE),
    plain(0x4f, "AT_ENTRY_FRAGMENTS", WORDS),
    plain(0x50, "SPARSE_MMA_MASK", HALF),
    plain(0x51, "TCGEN05_1CTA_USED", NONE),
    plain(0x52, "TCGEN05_2CTA_USED", NONE),
    plain(0x53, "GEN_ERRBAR_AT_EXIT", NONE),
    plain(0x54, "REG_RECONFIG", NONE),
    list(0x55, "ANNOTATIONS", "annotation", 2, 1),
    list(0x57, "STACK_CANARY_TRAP_OFFSETS", "canary_trap", 1, 0),
    plain(0x62, "CLUSTER_LAUNCH_CONTROL_USED", NONE),
    list(0x65, "IGNOREOOB_CP_ASYNC_BULK_INSTR_OFFSETS", "ignores_bounds", 1, 0),
    plain(0x66, "LANGUAGE", WORDS),
    plain(0x68, "GRID_ATTRIBUTES", HALF),
    plain(0x6b, "NVSAL_SW_WAR", HALF),
    offsets_after(0x6c, "INSTR_OFFSETS", 1),
    plain(0x6d, "PREEXIT_USED", BYTE),
];

impl Kind {
    /// The kind of a record, if it has the usual format. An empty list has none, since `.info` could not spell it.
    pub fn of(record: &Record) -> Option<&'static Kind> {
        let fits = match record.format {
            NONE => record.data == [0, 0],
            BYTE => record.data.get(1) == Some(&0),
            _ => record.format == HALF || (record.data.len().is_multiple_of(4) && !record.data.is_empty()),
        };
        KINDS.iter().find(|kind| kind.attribute == record.attribute && kind.format == record.format && fits)
    }

    pub fn is_offset(&self, position: usize) -> bool {
        match self.offsets {
            Offsets::None => false,
            Offsets::Entries { words, at, .. } => position % words == at,
            Offsets::After(words) => position >= words,
        }
    }
}
