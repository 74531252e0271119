//! Writing results, so that a failure never leaves half a file and a closed pipe never panics.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

pub fn to_stderr(text: &str) {
    // There is nowhere left to report a failure.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// A reader that has stopped reading, such as `head`, is no fault.
pub fn to_stdout(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// Writes beside `path` and then renames, so that `path` holds either what it held or all of `bytes`.
pub fn to_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // A device or a pipe cannot be replaced.
        return fs::write(path, bytes);
    }
    let target = if old.is_some() && path.is_symlink() { &path.canonicalize()? } else { path };
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let create = |path: &Path| fs::File::create_new(path);
    let (mut file, temporary) = tempfile::Builder::new().prefix(".gpuc").make_in(folder, create)?.into_parts();
    file.write_all(bytes)?;
    if let Some(old) = old {
        file.set_permissions(old.permissions())?;
    }
    drop(file);
    temporary.persist(target).map_err(|failure| failure.error)
}
