//! Checks, profiles and traces the launches of a program that uses the driver library, as the `GPUC_*` variables ask.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use gpuc_api_compile::environment::{is_on, variable};
use gpuc_api_compile::output::{
    Comment, Destination, append_checksum, check_destinations, file_starts_with, is_unedited_output,
};
use gpuc_api_compile::{ErrorFormat, write_whole};
use gpuc_emulator::{self as emulator, Kernel, Memory, Outcome, Place};

use crate::show::{self, SourceLines};
use crate::{Profile, Selection, TRACE_FILE, Trace, TraceKinds, with_timeout};

/// The default inspector only launches kernels, and reports nothing.
#[derive(Default)]
pub struct Inspector {
    check: bool,
    prints_profile: bool,
    profile_folder: Option<PathBuf>,
    traces: bool,
    /// A launch holds this while it runs, so traced launches run one at a time.
    trace: Mutex<Option<Trace<File>>>,
    timeout: Option<Duration>,
    launches: AtomicU64,
    texts: Mutex<SourceLines>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn parsed<T: FromStr<Err: Display>>(name: &str) -> Result<Option<T>, String> {
    variable(name)
        .map(|value| value.to_string_lossy().parse().map_err(|problem| format!("{name}: {problem}")))
        .transpose()
}

fn timeout() -> Result<Option<Duration>, String> {
    let duration = |seconds| Duration::try_from_secs_f64(seconds).map_err(|problem| format!("GPUC_TIMEOUT: {problem}"));
    parsed("GPUC_TIMEOUT")?.map(duration).transpose()
}

fn print_to_stderr(text: &str) {
    // There is nowhere left to report a failure.
    _ = std::io::stderr().write_all(text.as_bytes());
}

fn trace_from_environment() -> Result<Option<Trace<File>>, String> {
    let Some(kinds) = parsed("GPUC_TRACE")? else { return Ok(None) };
    let blocks = parsed::<Selection>("GPUC_TRACE_BLOCKS")?;
    let threads = parsed::<Selection>("GPUC_TRACE_THREADS")?;
    let path = PathBuf::from(variable("GPUC_TRACE_FILE").unwrap_or_else(|| TRACE_FILE.into()));
    // Which files the program will read is not known yet, so nothing but an earlier trace is replaced.
    let destination = Destination {
        path: &path,
        what: "the trace",
        option: "GPUC_TRACE_FILE",
        replaces_only_earlier_output: true,
        extensions: &[],
        is_earlier_output: Trace::is_in_file,
    };
    check_destinations(&[destination], &[])?;
    let file = File::create(&path).map_err(|error| format!("cannot write `{}`: {error}", path.display()))?;
    Ok(Some(Trace::new(file, kinds, blocks.unwrap_or_default(), &threads.unwrap_or_default())))
}

impl Inspector {
    /// Returns the names of the variables that are in use. A wrong value is an error, and so is a `GPUC_TRACE_*`
    /// variable without `GPUC_TRACE`.
    pub fn variables_in_use() -> Result<Vec<&'static str>, String> {
        let traces = parsed::<TraceKinds>("GPUC_TRACE")?.is_some();
        let variables = [
            ("GPUC_CHECK", is_on("GPUC_CHECK")?),
            ("GPUC_PROFILE", is_on("GPUC_PROFILE")?),
            ("GPUC_PROFILE_DIR", variable("GPUC_PROFILE_DIR").is_some()),
            ("GPUC_TIMEOUT", timeout()?.is_some()),
            ("GPUC_TRACE", traces),
            ("GPUC_TRACE_FILE", variable("GPUC_TRACE_FILE").is_some()),
            ("GPUC_TRACE_BLOCKS", parsed::<Selection>("GPUC_TRACE_BLOCKS")?.is_some()),
            ("GPUC_TRACE_THREADS", parsed::<Selection>("GPUC_TRACE_THREADS")?.is_some()),
        ];
        let in_use: Vec<&str> = variables.into_iter().filter(|&(_, is_used)| is_used).map(|(name, _)| name).collect();
        match in_use.iter().find(|name| !traces && name.starts_with("GPUC_TRACE_")) {
            Some(name) => Err(format!("{name} goes with GPUC_TRACE")),
            None => Ok(in_use),
        }
    }

    pub fn from_environment() -> Result<Inspector, String> {
        let in_use = Inspector::variables_in_use()?;
        Ok(Inspector {
            check: in_use.contains(&"GPUC_CHECK"),
            prints_profile: in_use.contains(&"GPUC_PROFILE"),
            profile_folder: variable("GPUC_PROFILE_DIR").map(PathBuf::from),
            timeout: timeout()?,
            traces: in_use.contains(&"GPUC_TRACE"),
            trace: Mutex::new(trace_from_environment()?),
            ..Inspector::default()
        })
    }

    pub fn checks(&self) -> bool {
        self.check
    }

    /// Whether every launch leaves a profile or a trace.
    pub fn observes(&self) -> bool {
        self.profiles() || self.traces
    }

    fn profiles(&self) -> bool {
        self.prints_profile || self.profile_folder.is_some()
    }

    /// The settings with which modules must be loaded.
    pub fn settings(&self) -> emulator::Settings {
        emulator::Settings {
            watch: crate::watch(self.check, self.observes()),
            ..emulator::Settings::from_environment()
        }
    }

    /// Marks new device memory as uninitialised, so that the checker reports a kernel that reads it before it is
    /// written.
    pub fn allocated(&self, memory: &mut Memory, address: u64) {
        if self.check {
            memory.forget_contents(address);
        }
    }

    /// Launches a kernel, and prints the reports on standard error. If the checker finds anything, its first finding
    /// becomes the outcome's fault.
    pub fn launch(
        &self,
        kernel: &Kernel,
        memory: &Memory,
        launch: &emulator::Launch<'_>,
    ) -> Result<Outcome, emulator::Error> {
        let own_stop = AtomicBool::new(false);
        let stop = launch.stop.unwrap_or(&own_stop);
        let is_late = AtomicBool::new(false);
        let launch = emulator::Launch { profile: self.profiles(), stop: Some(stop), ..*launch };
        let mut trace = self.traces.then(|| lock(&self.trace));
        let mut outcome = with_timeout(
            self.timeout,
            || {
                is_late.store(true, Ordering::Relaxed);
                stop.store(true, Ordering::Relaxed);
            },
            || match trace.as_deref_mut() {
                Some(Some(trace)) => kernel.launch_with(memory, &launch, trace),
                _ => kernel.launch(memory, &launch),
            },
        )?;
        if let Some(trace) = &mut trace
            && let Some(Err(error)) = trace.as_mut().map(Trace::end_launch)
        {
            print_to_stderr(&format!("gpuc: error: cannot write the trace, which ends here: {error}\n"));
            **trace = None;
        }
        if stop.load(Ordering::Relaxed) && !is_late.into_inner() {
            // The caller stopped the kernel, which is no fault of the kernel's.
            outcome.findings.retain(|finding| finding.fault.kind != emulator::FaultKind::Stopped);
            outcome.fault.take_if(|fault| fault.kind == emulator::FaultKind::Stopped);
            outcome.warps.clear();
        }
        let texts = &mut lock(&self.texts);
        print_to_stderr(&show::findings(&outcome.findings, ErrorFormat::Human, texts));
        print_to_stderr(&show::whereabouts(&outcome.warps, ErrorFormat::Human, texts));
        let number = self.launches.fetch_add(1, Ordering::Relaxed);
        if let Some(profile) = &outcome.profile {
            self.report(profile, number, texts);
        }
        outcome.fault = outcome.findings.first().map(|finding| finding.fault.clone()).or(outcome.fault);
        Ok(outcome)
    }

    /// Prints a finding about the host's calls. Each of its messages has a place, where that is known.
    pub fn print_finding(&self, messages: &[(Option<Place>, String)], help: &str) {
        print_to_stderr(&show::host_finding(messages, help, &mut lock(&self.texts)));
    }

    fn report(&self, profile: &Profile, number: u64, texts: &mut SourceLines) {
        if self.prints_profile {
            print_to_stderr(&show::profile_table(profile, texts));
        }
        let Some(folder) = &self.profile_folder else { return };
        let name: String = profile
            .kernel
            .chars()
            .filter(|&letter| letter.is_ascii_alphanumeric() || letter == '_')
            .take(100)
            .collect();
        let mut page = show::profile_page(profile, texts).into_bytes();
        append_checksum(&mut page, Comment::Html);
        let json = format!("{}\n", show::profile_json(profile));
        let path = |extension| folder.join(format!("{number}-{name}.{extension}"));
        let written = [
            write_profile(folder, &path("json"), json.as_bytes(), |path| file_starts_with(path, "{\"block\":[")),
            write_profile(folder, &path("html"), &page, is_unedited_output),
        ];
        for problem in written.into_iter().filter_map(Result::err) {
            print_to_stderr(&format!("gpuc: error: {problem}\n"));
        }
    }
}

fn write_profile(folder: &Path, path: &Path, bytes: &[u8], is_earlier_output: fn(&Path) -> bool) -> Result<(), String> {
    let what = "the profile";
    let option = "GPUC_PROFILE_DIR";
    let destination =
        Destination { path, what, option, replaces_only_earlier_output: true, extensions: &[], is_earlier_output };
    check_destinations(&[destination], &[])?;
    let written = std::fs::create_dir_all(folder).and_then(|()| write_whole(path, bytes));
    written.map_err(|error| format!("cannot write `{}`: {error}", path.display()))
}
