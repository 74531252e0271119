//! Drives the `gpuc` command as a user would, for the tests in `suite/`.

use std::fmt::Debug;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use bytemuck::Pod;

/// The flags of each way from a source to a result. The later routes leave Fermi out.
pub const LATER_ROUTES: &[&str] = &["-O3", "-O0", "GPUC_NATIVE=1 -arch sm_86"];
pub const ALL_ROUTES: &[&str] = &[
    "-O3",
    "-O0",
    "-arch sm_20",
    "-arch sm_20 -O0",
    "-arch sm_20 -m32 -maxrregcount 16",
    "GPUC_NATIVE=1 -arch sm_90",
    "GPUC_NATIVE=1 -arch sm_75 -O0",
    "GPUC_NATIVE=1 -arch sm_120 -maxrregcount 24",
];

#[derive(Debug)]
pub struct Outcome {
    /// A signal gives none.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// A temporary folder in which commands run.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn with(name: &str, content: impl AsRef<[u8]>) -> Folder {
        Folder(tempfile::tempdir().unwrap()).and(name, content)
    }

    pub fn and(self, name: &str, content: impl AsRef<[u8]>) -> Folder {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), &content).unwrap();
        keep_as_seed(name, content.as_ref());
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// `gpuc` with these words, which spaces part. One such as `GPUC_NATIVE=1` sets a variable.
    pub fn command(&self, words: &str) -> Command {
        // Tests are built in target/PROFILE/deps.
        let mut command = Command::new(std::env::current_exe().unwrap().parent().unwrap().with_file_name("gpuc"));
        let (variables, words): (Vec<&str>, _) = words.split_whitespace().partition(|word| word.starts_with("GPUC_"));
        command.envs(variables.into_iter().filter_map(|word| word.split_once('=')));
        command.args(words).current_dir(self.0.path()).stdin(Stdio::null()).env("GPUC_VERIFY", "1");
        command
    }

    pub fn gpuc(&self, words: &str) -> Outcome {
        let output = self.command(words).output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Outcome { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, words: &str) -> String {
        let outcome = self.gpuc(words);
        assert_eq!(outcome.status, Some(0), "gpuc {words}\n{}", outcome.stderr);
        outcome.stdout
    }

    /// Runs on the emulator, and gives the buffer at `position` afterwards. `words` follow `gpuc run`.
    #[track_caller]
    pub fn buffer<T: Pod>(&self, words: &str, position: usize) -> Vec<T> {
        self.ok(&format!("run {words} --device cpu --out out"));
        let npy = self.bytes(&format!("out/arg{position}.npy"));
        let data = &npy[10 + usize::from(u16::from_le_bytes([npy[8], npy[9]]))..];
        data.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
    }
}

/// `tests/fuzz/run` starts from the files that the tests write, and names a folder for them.
fn keep_as_seed(name: &str, content: &[u8]) {
    if let Some((folder, (_, extension))) = std::env::var_os("GPUC_TEST_SEEDS").zip(name.rsplit_once('.')) {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(content);
        std::fs::write(PathBuf::from(folder).join(format!("{hash:x}.{extension}")), content).unwrap();
    }
}

/// Runs the file `name` along each route, with `launch` as the rest of the command, and checks the first argument.
#[track_caller]
pub fn assert_result<T: Pod + PartialEq + Debug>(
    routes: &[&str],
    name: &str,
    text: &str,
    launch: &str,
    expected: &[T],
) {
    let folder = Folder::with(name, text);
    for route in routes {
        assert_eq!(folder.buffer::<T>(&format!("{name} {launch} {route}"), 0), expected, "with {route}");
    }
}

/// What `gpuc check` says, in the short format, of a file that has an error.
#[track_caller]
pub fn errors(name: &str, text: &str) -> String {
    let outcome = Folder::with(name, text).gpuc(&format!("check {name} --error-format short"));
    assert_eq!(outcome.status, Some(1), "{}", outcome.stderr);
    outcome.stderr
}

/// The file's PTX.
#[track_caller]
pub fn ptx(name: &str, text: &str, flags: &str) -> String {
    Folder::with(name, text).ok(&format!("{name} -o - {flags}"))
}
