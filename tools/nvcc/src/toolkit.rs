//! Writes the folder that build systems take for a CUDA toolkit. `gpuc nvcc` keeps one in the user's cache.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::host::quoted;
use crate::{Failure, VERSION, cccl, host_headers};

/// Marks a folder as one of ours, and says which build of gpuc wrote it. It is written last.
const STAMP: &str = "gpuc-toolkit.txt";
const EMPTY_ARCHIVE: &[u8] = b"!<arch>\n";

/// The command that is running, and what it can lend.
pub struct Installation {
    pub command: PathBuf,
    /// The user's folder for gpuc's cached files.
    pub cache: Option<PathBuf>,
    /// Makes the driver's library and NVRTC's in that folder, and gives their paths.
    pub libraries: fn() -> io::Result<[PathBuf; 2]>,
}

pub struct Toolkit {
    pub root: PathBuf,
}

impl Installation {
    /// This changes whenever the command is replaced or moved.
    fn stamp(&self) -> String {
        let data = self.command.metadata().ok();
        let file = data.map(|data| (data.len(), data.modified().ok()));
        format!("gpuc {} at {} {file:?}\n", env!("CARGO_PKG_VERSION"), self.command.display())
    }
}

#[cfg(unix)]
fn link(target: &Path, path: &Path) -> io::Result<()> {
    if fs::read_link(path).is_ok_and(|known| known == target) {
        return Ok(());
    }
    let folder = path.parent().unwrap_or(Path::new("."));
    let made = tempfile::Builder::new().make_in(folder, |fresh| std::os::unix::fs::symlink(target, fresh))?;
    made.persist(path).map_err(|failure| failure.error)
}

#[cfg(unix)]
fn make_runnable(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
}

#[cfg(not(unix))]
fn link(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(not(unix))]
fn make_runnable(_: &Path) -> io::Result<()> {
    Ok(())
}

impl Toolkit {
    pub fn programs(&self) -> PathBuf {
        self.root.join("bin")
    }

    pub fn include(&self) -> PathBuf {
        self.root.join("include")
    }

    /// The headers that serve where CCCL is absent. This folder is searched after CCCL's.
    pub fn fallback(&self) -> PathBuf {
        self.include().join(host_headers::FALLBACK)
    }

    pub fn libraries(&self) -> PathBuf {
        self.root.join("lib64")
    }

    /// The shared runtime, in a folder that has no other library. So lending it hides neither a driver nor NVRTC.
    pub fn lent_runtime(&self) -> PathBuf {
        self.libraries().join(format!("runtime/libcudart.so.{}", VERSION.0))
    }

    /// The toolkit in the cache. Its place stays when gpuc is upgraded, since programs and builds may refer to it.
    pub fn cached(installation: &Installation) -> Result<Toolkit, Failure> {
        let no_home =
            || Failure::Other("there is no home folder for the toolkit's files: set HOME or XDG_CACHE_HOME".to_owned());
        let name = format!("toolkit-{:08x}", crc32fast::hash(installation.command.as_os_str().as_encoded_bytes()));
        let toolkit = Toolkit { root: installation.cache.as_ref().ok_or_else(no_home)?.join(name) };
        if fs::read_to_string(toolkit.root.join(STAMP)).is_ok_and(|stamp| stamp == installation.stamp()) {
            return Ok(toolkit);
        }
        toolkit.fill(installation, false).map(|()| toolkit)
    }

    /// Writes a toolkit where the user asks. The folder must be new, empty, or one that gpuc has written before.
    pub fn write(root: &Path, installation: &Installation) -> Result<Toolkit, Failure> {
        let root = std::path::absolute(root).map_err(|error| Failure::unwritable(root, &error))?;
        if !root.join(STAMP).exists() && root.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Failure::Other(format!(
                "`{}` holds other files: name a new or an empty folder",
                root.display()
            )));
        }
        let toolkit = Toolkit { root };
        toolkit.put(STAMP, b"").map_err(|error| Failure::unwritable(&toolkit.root, &error))?;
        toolkit.fill(installation, true).map(|()| toolkit)
    }

    /// Each file is replaced whole, so several commands may do this at once. One that is right already keeps its date,
    /// so that what depends on it is not built again.
    fn put(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let path = self.root.join(name);
        if fs::read(&path).is_ok_and(|found| found == bytes) {
            return Ok(());
        }
        fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
        gpuc_api_compile::write_whole(&path, bytes)
    }

    fn fill(&self, installation: &Installation, is_standalone: bool) -> Result<(), Failure> {
        if gpuc_cudart::STATIC_LIBRARY.is_empty() {
            return Err(Failure::Other("whole programs can be built only on Linux".to_owned()));
        }
        self.put_files(installation, is_standalone).map_err(|error| Failure::unwritable(&self.root, &error))
    }

    fn put_files(&self, installation: &Installation, is_standalone: bool) -> io::Result<()> {
        let (major, minor) = VERSION;
        for (name, text) in gpuc_cudart::HEADERS {
            self.put(&format!("include/{name}"), text.as_bytes())?;
        }
        for (name, text) in host_headers::all(&installation.command) {
            self.put(&format!("include/{name}"), text.as_bytes())?;
        }
        let (command, root) = (quoted(installation.command.as_os_str()), quoted(self.root.as_os_str()));
        self.put("bin/nvcc", format!("#!/bin/sh\nexec {command} nvcc --gpuc-toolkit {root} \"$@\"\n").as_bytes())?;
        make_runnable(&self.programs().join("nvcc"))?;
        self.put("bin/ptxas", format!("#!/bin/sh\nexec {command} ptxas \"$@\"\n").as_bytes())?;
        make_runnable(&self.programs().join("ptxas"))?;
        self.put(
            "version.json",
            format!("{{\"cuda\": {{\"name\": \"gpuc\", \"version\": \"{major}.{minor}.0\"}}}}\n").as_bytes(),
        )?;
        self.put("version.txt", format!("CUDA Version {major}.{minor}.0\n").as_bytes())?;
        fs::create_dir_all(self.root.join("nvvm/libdevice"))?;

        let runtime = format!("libcudart.so.{major}");
        self.put(&format!("lib64/{runtime}"), gpuc_cudart::SHARED_LIBRARY)?;
        self.put("lib64/libcudart_static.a", gpuc_cudart::STATIC_LIBRARY)?;
        // Build systems name these two in every link.
        self.put("lib64/libcudadevrt.a", EMPTY_ARCHIVE)?;
        self.put("lib64/libculibos.a", EMPTY_ARCHIVE)?;
        fs::create_dir_all(self.libraries().join("stubs"))?;
        link(runtime.as_ref(), &self.libraries().join("libcudart.so"))?;
        fs::create_dir_all(self.libraries().join("runtime"))?;
        for name in [&runtime, "libcudart.so", "libcudart_static.a"] {
            link(&Path::new("..").join(name), &self.libraries().join("runtime").join(name))?;
        }
        link("lib64".as_ref(), &self.root.join("lib"))?;
        // The driver's library is only for the linker, so that it never hides a real one from a program.
        for (library, name) in (installation.libraries)()?.iter().zip(["lib64/stubs/libcuda.so", "lib64/libnvrtc.so"]) {
            if is_standalone { self.put(name, &fs::read(library)?) } else { link(library, &self.root.join(name)) }?;
        }
        link("libnvrtc.so".as_ref(), &self.libraries().join("libnvrtc.so.12"))?;
        if let Some(folder) = cccl::find(&installation.command).filter(|_| is_standalone) {
            link(&folder, &self.include().join("cccl"))?;
        }
        self.put(STAMP, installation.stamp().as_bytes())
    }
}
