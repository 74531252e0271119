//! Checking, profiling and tracing for a program that launches kernels itself, as the environment asks.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use gpuc_emulator::{self as emulator, Kernel, Memory, Outcome, Watch};

use super::show::{self, Texts};
use super::{Profile, Selection, TRACE_FILE, Trace, with_timeout};
use crate::{ErrorFormat, Settings, write_whole};

/// By default it does nothing.
#[derive(Default)]
pub struct Inspector {
    check: bool,
    prints_profile: bool,
    profile_folder: Option<PathBuf>,
    trace: Option<Trace<File>>,
    timeout: Option<Duration>,
    launches: u64,
    texts: Texts,
}

fn variable(name: &str) -> Option<std::ffi::OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

fn parsed<T: FromStr<Err: Display>>(name: &str) -> Result<Option<T>, String> {
    variable(name)
        .map(|value| value.to_string_lossy().parse().map_err(|problem| format!("{name}: {problem}")))
        .transpose()
}

fn is_on(name: &str) -> bool {
    variable(name).is_some_and(|value| value != "0")
}

fn say(text: &str) {
    // There is nowhere left to report a failure.
    _ = std::io::stderr().write_all(text.as_bytes());
}

fn trace_from_environment() -> Result<Option<Trace<File>>, String> {
    let Some(kinds) = parsed("GPUC_TRACE")? else { return Ok(None) };
    let (blocks, threads) = (parsed::<Selection>("GPUC_TRACE_BLOCKS")?, parsed::<Selection>("GPUC_TRACE_THREADS")?);
    let path = PathBuf::from(variable("GPUC_TRACE_FILE").unwrap_or_else(|| TRACE_FILE.into()));
    let file = File::create(&path).map_err(|error| format!("cannot write `{}`: {error}", path.display()))?;
    Ok(Some(Trace::new(file, kinds, blocks.unwrap_or_default(), &threads.unwrap_or_default())))
}

impl Inspector {
    /// What a compiler in the same program should start from, so that reports can name lines and variables.
    pub fn compile_settings() -> Settings {
        let mut settings = Settings { check: is_on("GPUC_CHECK"), ..Settings::default() };
        settings.options.line_info =
            ["GPUC_PROFILE", "GPUC_PROFILE_DIR", "GPUC_TRACE", "GPUC_TIMEOUT"].into_iter().any(is_on);
        settings
    }

    pub fn from_environment() -> Result<Inspector, String> {
        let duration =
            |seconds| Duration::try_from_secs_f64(seconds).map_err(|problem| format!("GPUC_TIMEOUT: {problem}"));
        Ok(Inspector {
            check: is_on("GPUC_CHECK"),
            prints_profile: is_on("GPUC_PROFILE"),
            profile_folder: variable("GPUC_PROFILE_DIR").map(PathBuf::from),
            timeout: parsed("GPUC_TIMEOUT")?.map(duration).transpose()?,
            trace: trace_from_environment()?,
            ..Inspector::default()
        })
    }

    fn profiles(&self) -> bool {
        self.prints_profile || self.profile_folder.is_some()
    }

    /// What modules must be loaded with.
    pub fn settings(&self) -> emulator::Settings {
        emulator::Settings {
            watch: super::watch(self.check, self.profiles() || self.trace.is_some()),
            ..emulator::Settings::from_environment()
        }
    }

    /// The program has allocated device memory, which it should write before a kernel reads it.
    pub fn allocated(&self, memory: &mut Memory, address: u64) {
        if self.settings().watch == Watch::Check {
            memory.forget_contents(address);
        }
    }

    /// Reports on standard error. If the checker finds anything, the first finding is the outcome's fault.
    pub fn launch(
        &mut self,
        kernel: &Kernel,
        memory: &Memory,
        launch: &emulator::Launch<'_>,
    ) -> Result<Outcome, emulator::Error> {
        let stop = AtomicBool::new(false);
        let launch = emulator::Launch { profile: self.profiles(), stop: launch.stop.or(Some(&stop)), ..*launch };
        let mut outcome = with_timeout(self.timeout, &stop, || match &mut self.trace {
            Some(trace) => kernel.launch_with(memory, &launch, trace),
            None => kernel.launch(memory, &launch),
        })?;
        if let Some(Err(error)) = self.trace.as_mut().map(Trace::end_launch) {
            say(&format!("gpuc: error: cannot write the trace, which ends here: {error}\n"));
            self.trace = None;
        }
        say(&show::findings(&outcome.findings, ErrorFormat::Human, &mut self.texts));
        say(&show::whereabouts(&outcome.warps, ErrorFormat::Human, &mut self.texts));
        outcome.profile.iter().for_each(|profile| self.report(profile));
        outcome.fault = outcome.findings.first().map(|finding| finding.fault.clone()).or(outcome.fault);
        self.launches += 1;
        Ok(outcome)
    }

    fn report(&mut self, profile: &Profile) {
        if self.prints_profile {
            say(&show::profile_table(profile, &mut self.texts));
        }
        let Some(folder) = &self.profile_folder else { return };
        let name: String = profile
            .kernel
            .chars()
            .filter(|&letter| letter.is_ascii_alphanumeric() || letter == '_')
            .take(100)
            .collect();
        let files = [
            ("json", format!("{}\n", show::profile_json(profile))),
            ("html", show::profile_page(profile, &mut self.texts)),
        ];
        for (extension, text) in files {
            let path = folder.join(format!("{}-{name}.{extension}", self.launches));
            if let Err(error) = std::fs::create_dir_all(folder).and_then(|()| write_whole(&path, text.as_bytes())) {
                say(&format!("gpuc: error: cannot write `{}`: {error}\n", path.display()));
            }
        }
    }
}
