//! A program, as NVRTC's calls see it. Nothing here is unsafe.

use gpuc_api::{Emit, ErrorFormat, Kind, Settings, Source};

/// `nvrtcResult`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum Status {
    Success = 0,
    InvalidInput = 3,
    InvalidProgram = 4,
    InvalidOption = 5,
    Compilation = 6,
    Internal = 11,
}

pub struct Program {
    source: Source,
    headers: Vec<(String, String)>,
    pub ptx: Vec<u8>,
    pub log: String,
}

/// Options that change nothing here, by the part before any `=`.
const HARMLESS: &[&str] = &["minimal", "std", "dopt", "extra-device-vectorization", "restrict", "no-source-include"];

impl Program {
    pub fn new(name: String, text: Vec<u8>, headers: Vec<(String, String)>) -> Program {
        Program { source: Source::new(name, Kind::Cuda, text), headers, ptx: Vec::new(), log: String::new() }
    }

    pub fn compile(&mut self, options: Vec<String>) -> Status {
        self.ptx.clear();
        let mut settings = match settings(options) {
            Ok(settings) => settings,
            Err(fault) => {
                self.log = format!("nvrtc: error: {fault}\n");
                return Status::InvalidOption;
            }
        };
        settings.headers.clone_from(&self.headers);
        let compilation = gpuc_api::compile(std::slice::from_ref(&self.source), Emit::Ptx, &settings);
        self.log = compilation.messages.render(ErrorFormat::Human, false);
        compilation.output.map_or(Status::Compilation, |ptx| {
            self.ptx = ptx;
            Status::Success
        })
    }
}

fn settings(options: Vec<String>) -> Result<Settings, String> {
    let (mut settings, mut words) = (Settings::default(), options.into_iter());
    settings.defines.push("__CUDACC_RTC__".into());
    while let Some(word) = words.next() {
        match word.trim_start_matches('-').split('=').next().unwrap_or_default() {
            "device-as-default-execution-space" | "default-device" => settings.device_by_default = true,
            name if HARMLESS.contains(&name) => {}
            _ if settings.take_flag(word.trim(), || words.next()).map_err(|fault| fault.to_string())? => {}
            _ => return Err(format!("unrecognized option {word} found")),
        }
    }
    Ok(settings)
}
