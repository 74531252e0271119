//! The mnemonics, spelled as nvdisasm spells them.

use std::fmt;

macro_rules! opcodes {
    ($($name:ident)*) => {
        /// The part of an instruction's name before the first dot.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Opcode {
            $($name),*
        }

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Opcode::$name),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Opcode::$name => stringify!($name)),*
                }
            }

            pub fn named(name: &str) -> Option<Opcode> {
                match name {
                    $(stringify!($name) => Some(Opcode::$name),)*
                    _ => None,
                }
            }
        }
    };
}

opcodes! {
    // Integers and predicates.
    BMSK BREV CLMAD FLO IABS IADD IADD3 IDP IMAD IMNMX ISETP LEA LOP3 MOV P2R PLOP3 POPC PRMT R2P SEL SGXT SHF
    VABSDIFF VABSDIFF4 VIADD VIADDMNMX VIMNMX VIMNMX3
    // Floating point.
    DADD DFMA DMUL DSETP FADD FADD2 FCHK FFMA FFMA2 FHADD FHFMA FMNMX FMNMX3 FMUL FMUL2 FSEL FSET FSETP FSWZADD MUFU
    HADD2 HFMA2 HMNMX2 HMUL2 HSET2 HSETP2 VHMNMX
    // Conversions.
    F2F F2FP F2I F2IP FRND I2F I2FP I2I I2IP
    // The uniform datapath.
    CS2UR LDCU R2UR S2UR UBMSK UBREV UF2F UF2I UF2IP UFADD UFFMA UFHADD UFHFMA
    UFLO UFMNMX UFMUL UFRND UFSEL UFSET UFSETP UI2F UI2FP
    UIABS UIADD3 UIMAD UIMNMX UISETP ULDC ULEA ULOP3 UMOV UP2UR UPLOP3 UPOPC UPRMT UR2UP USEL USGXT USHF UVIADD UVIMNMX
    VOTEU
    // Memory.
    ATOM ATOMG ATOMS CCTL CGAERRBAR ERRBAR FENCE LD LDC LDG LDGMC LDL LDS MEMBAR QSPC RED REDG ST STG STL STS
    UREDGR USTGR
    // Asynchronous copies and transaction barriers.
    ARRIVES LDGDEPBAR LDGSTS REDAS STAS SYNCS UBLKCP UBLKPF UBLKRED UGETNEXTWORKID UMEMSETS
    UTMACCTL UTMACMDFLUSH UTMALDG UTMAPF UTMAREDG UTMASTG
    // Control flow.
    BMOV BPT BRA BREAK BRX BRXU BSSY BSYNC CALL ENDCOLLECTIVE EXIT JMP JMX KILL LEPC NANOSLEEP NOP RET RPCMOV WARPSYNC YIELD
    // Warps, blocks and clusters.
    ACQBULK B2R BAR CREDUX CS2R DEPBAR ELECT MATCH PMTRIG PREEXIT REDUX S2R SHFL UCGABAR_ARV UCGABAR_WAIT USETMAXREG VOTE
    // Tensor cores.
    BGMMA BMMA DMMA HGMMA HMMA IGMMA IMMA LDSM MOVM OMMA QGMMA QMMA STSM WARPGROUP
    LDTM STTM UTCATOMSWS UTCBAR UTCCP UTCHMMA UTCIMMA UTCOMMA UTCQMMA UTCSHIFT UVIRTCOUNT
    // Textures and surfaces.
    SULD SURED SUST TEX TLD TLD4 TXD TXQ
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
