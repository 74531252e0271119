//! Compiles and links kernels. This crate holds the settings and the flags, reads the sources, runs the stages in
//! order, and writes the outputs. It knows neither the emulator nor a driver.
//!
//! Its interface is not yet part of gpuc's public surface, and may change in any release.

mod compile;
mod emit;
mod entries;
pub mod environment;
mod file_log;
mod flag_use;
mod flags;
pub mod foreign;
mod graphs;
mod host;
mod image;
mod includes;
mod inspect;
mod job;
mod machine;
pub mod manifest;
mod messages;
pub mod output;
pub mod program;
mod runnable;
mod settings;
mod source;
mod translate;

pub use gpuc_base::bytes;
pub use gpuc_base::{AddressSize, Arch, Code, ErrorFormat, OUR_FAULT};

pub use compile::{Compilation, LatePtx, check, compile, compile_for_device};
pub use emit::Emit;
pub use file_log::FileLog;
pub use flag_use::Purpose;
pub use flags::{FlagError, flag_help, flag_list};
pub use gpuc_base::{DRIVER_ROUTINES, source_name};
pub use host::DRIVER_UNIT;
pub use image::Image;
pub use inspect::{Entry, Inspection, Listing, inspect};
pub use machine::Resources;
pub use messages::Messages;
pub use output::{write_whole, write_whole_by};
pub use runnable::{KernelSource, Runnable, compile_to_run};
pub use settings::{Native, Settings, Warnings};
pub use source::{Kind, Source};
