//! `gpuc run`: launch a kernel and show what it changed.

mod report;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use gpuc_api::launch::{self, Argument, Device, Error, Launch};

use crate::context::{Context, Failure};
use crate::output;

const WORDS: &str = "\
The kernel's name, if there is more than one, and then its arguments:
  42, -3, 2.5       a scalar, converted to the parameter's type
  u16:7, f32:2.5    a scalar of that type: i8 to i64, u8 to u64, f16, f32, f64
  f32x1024          a buffer of zeros; add =iota, =random or =1,2,3 to fill it
  data.npy          a buffer, from numpy's format
  raw:HEX           the bytes of a record passed by value";

pub fn command() -> Command {
    let option = |name: &'static str, value: &'static str, help: &'static str| {
        Arg::new(name).long(name).value_name(value).help(help)
    };
    let path = || value_parser!(PathBuf);
    Command::new("run")
        .about("Run a kernel on a GPU or on the emulator")
        .override_usage("gpuc run FILE [KERNEL] [OPTIONS] [ARG]...")
        .arg(Arg::new("FILE").required(true).value_parser(path()).help("A source, a listing, a cubin or a fatbin"))
        .arg(Arg::new("ARG").action(ArgAction::Append).allow_negative_numbers(true).help(WORDS))
        .arg(option("grid", "X[,Y[,Z]]", "Blocks in the grid [default: 1]").value_parser(shape))
        .arg(option("block", "X[,Y[,Z]]", "Threads in a block [default: 1]").value_parser(shape))
        .arg(option("shared", "BYTES", "Dynamic shared memory for each block").value_parser(value_parser!(u32)))
        .arg(option("device", "DEVICE", "Where to run [default: auto]").value_parser(["auto", "cpu", "gpu"]))
        .arg(
            option("threads", "N", "The emulator's host threads [default: one for each core]")
                .value_parser(value_parser!(u32).range(1..)),
        )
        .arg(
            option("timeout", "SECONDS", "Stop the emulator after this long, and say where it was")
                .value_parser(seconds),
        )
        .arg(option("out", "DIR", "Write every buffer there, as argN.npy").value_parser(path()))
        .arg(option("stats", "FILE", "Write the time and the counts of instructions, as JSON").value_parser(path()))
}

fn shape(text: &str) -> Result<[u32; 3], &'static str> {
    let extents: Option<Vec<u32>> =
        text.split(',').map(|part| part.trim().parse().ok().filter(|&extent| extent > 0)).collect();
    let extents =
        extents.filter(|extents| extents.len() <= 3).ok_or("expected one to three positive numbers, such as 16,16")?;
    Ok([0, 1, 2].map(|axis| extents.get(axis).copied().unwrap_or(1)))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("expected a number of seconds")
}

static STOP: AtomicBool = AtomicBool::new(false);

fn launch_of(matches: &ArgMatches) -> Launch<'static> {
    let mut launch = Launch::default();
    launch.grid = matches.get_one("grid").copied().unwrap_or(launch.grid);
    launch.block = matches.get_one("block").copied().unwrap_or(launch.block);
    launch.shared_bytes = matches.get_one("shared").copied().unwrap_or(0);
    launch.threads = matches.get_one::<u32>("threads").map_or(0, |&threads| threads as usize);
    launch.device = match matches.get_one::<String>("device").map(String::as_str) {
        Some("cpu") => Device::Cpu,
        Some("gpu") => Device::Gpu,
        _ => Device::Auto,
    };
    launch.stop = Some(&STOP);
    launch
}

pub fn run(context: &Context, matches: &ArgMatches) -> Result<(), Failure> {
    let failure = |error: Error| match error {
        Error::Usage(message) => Failure::Usage(message),
        error => context.fail(error.to_string()),
    };
    let source = context.read(matches.get_one::<PathBuf>("FILE").expect("FILE is required"), None)?;
    let mut words = matches.get_many::<String>("ARG").into_iter().flatten().map(|word| word.trim_start()).peekable();
    let kernel = words.next_if(|word| Argument::is_name(word)).or(context.settings.entries.first().map(String::as_str));
    let (runnable, messages) = gpuc_api::compile_to_run(&source, kernel, &context.settings);
    context.report(&messages)?;
    let runnable = runnable.ok_or(Failure::Reported)?;
    output::to_stderr(&runnable.report);
    let arguments = words.enumerate().map(|(position, word)| Argument::parse(word, position));
    let arguments = arguments.collect::<Result<_, _>>().map_err(failure)?;
    if let Some(&timeout) = matches.get_one::<Duration>("timeout") {
        std::thread::spawn(move || {
            std::thread::sleep(timeout);
            STOP.store(true, Ordering::Relaxed);
        });
    }
    let launch = launch_of(matches);
    let outcome =
        launch::run(&runnable, &source.name, kernel, arguments, &launch, &context.settings).map_err(failure)?;
    if launch.device == Device::Auto {
        output::to_stderr(&format!("gpuc: ran on {}\n", outcome.gpu.as_deref().unwrap_or("the emulator")));
    }
    report::report(context, matches, &outcome)
}
