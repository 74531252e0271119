//! The settings of a compile.

use std::path::PathBuf;

use gpuc_base::{Arch, Code, Options};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Warnings {
    #[default]
    Show,
    Hide,
    AreErrors,
}

/// Whether a device is given gpuc's machine code, or PTX for its driver to assemble.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Native {
    Never,
    /// A module that the back end cannot compile stays PTX.
    WherePossible,
    /// Such a module is an error.
    Always,
}

/// Start from the default, and change it with nvcc's flags through [`Settings::take_flag`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// If this is `None`, the kind of output decides the architecture.
    pub arch: Option<Arch>,
    /// If this is `None`, the architecture decides: see [`Settings::native_for`].
    pub native: Option<Native>,
    pub defines: Vec<String>,
    pub undefines: Vec<String>,
    pub include_folders: Vec<PathBuf>,
    pub pre_includes: Vec<String>,
    /// Headers held in memory, each with the name that includes it. They are searched before the files on disk.
    pub headers: Vec<(String, Vec<u8>)>,
    /// If set, only plain files under these canonical paths can be included.
    pub readable: Option<Vec<PathBuf>>,
    /// If this is set, every file that the compile looks for is recorded in it.
    pub file_log: Option<std::sync::Arc<crate::FileLog>>,
    /// The kernels to keep or to instantiate. If the list is empty, all are kept.
    pub entries: Vec<String>,
    /// Further kernels and variables to instantiate and to report the symbols of.
    pub name_expressions: Vec<String>,
    pub warnings: Warnings,
    /// The treatments that `-Wno-CODE` and `-Werror=CODE` chose. The last one for a code wins.
    pub(crate) warnings_by_code: Vec<(Code, Warnings)>,
    pub preprocess_only: bool,
    /// Report each kernel's resources.
    pub verbose: bool,
    /// The stages of the optimiser after which `--emit ir` also prints the IR.
    pub print_after: Vec<&'static str>,
    /// Read and write machine code without a cubin around it, and listings without directives.
    pub raw: bool,
    /// Show each instruction's encoding in a listing.
    pub show_encoding: bool,
    pub show_live: bool,
    pub device_by_default: bool,
    /// Keep every function and variable that another module might be linked to.
    pub relocatable: bool,
    /// Compile for the checker: do not optimise, and record where variables are declared.
    pub check: bool,
    /// The module's name in host code. If this is `None`, the first input's name is used.
    pub module_name: Option<String>,
    /// The C++ standard, as the last two digits of its year. If this is `None`, the front end's default applies.
    pub standard: Option<u8>,
    /// The compile is for the NVRTC library, and has NVRTC's predefined macros in place of nvcc's.
    pub is_nvrtc: bool,
    /// The first name of each flag that was given.
    pub(crate) given: Vec<&'static str>,
    /// The options for the compiler's stages. Their `arch` is not used: a compile replaces it with [`Settings::arch`].
    pub options: Options,
}

impl Settings {
    /// The first name of each flag that was given, without a dash. `-Wno-CODE` and `-Werror=CODE` count as `W`.
    pub fn given_flags(&self) -> &[&'static str] {
        &self.given
    }

    pub(crate) fn treatment_of(&self, code: Code) -> Warnings {
        match (self.warnings, self.warnings_by_code.iter().rfind(|named| named.0 == code)) {
            (Warnings::Hide, _) => Warnings::Hide,
            (_, Some(&(_, named))) => named,
            _ if code.is_advice() => Warnings::Show,
            (all, None) => all,
        }
    }

    /// Unless the user has chosen, code that no card has confirmed is not sent to one. Fermi's is, since naming such an
    /// old architecture is asking for it.
    pub fn native_for(&self, arch: Arch) -> Native {
        match self.native {
            Some(Native::WherePossible) if arch.instruction_set().is_none() => Native::Never,
            Some(chosen) => chosen,
            None if arch.is_fermi() => Native::Always,
            None if arch.instruction_set().is_some() && arch.target().is_confirmed => Native::WherePossible,
            None => Native::Never,
        }
    }

    /// Whether runs, graphs and host code use machine code in place of PTX.
    pub fn targets_machine_code(&self) -> bool {
        self.native_for(self.arch.unwrap_or(Arch::DEFAULT_FOR_PTX)) != Native::Never
    }

    /// Compiles for the card that will run the code, unless an architecture is named.
    pub fn default_to_card(&mut self, card: Option<Arch>) {
        if self.arch.is_none() && card.is_some_and(|card| card.is_fermi() && !card.target().is_confirmed) {
            self.native.get_or_insert(Native::Never);
        }
        self.arch = self.arch.or(card);
    }
}
