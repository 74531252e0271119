//! Finds Thrust, CUB and libcu++ where pip has put them. The host's compiler finds Debian's by itself.

use std::env;
use std::path::{Path, PathBuf};

/// Where the releases of NVIDIA's wheels keep the headers, newest first.
const FOLDERS: [&str; 3] = ["nvidia/cu13/include/cccl", "cuda/cccl/headers/include", "nvidia/cuda_cccl/include"];

/// The folders of Python's packages under a prefix such as `/usr/local` or a virtual environment.
fn package_folders(prefix: &Path) -> Vec<PathBuf> {
    let entries = prefix.join("lib").read_dir().into_iter().flatten().flatten();
    let mut pythons: Vec<PathBuf> =
        entries.filter(|it| it.file_name().as_encoded_bytes().starts_with(b"python3")).map(|it| it.path()).collect();
    pythons.sort();
    pythons.iter().rev().flat_map(|python| ["site-packages", "dist-packages"].map(|name| python.join(name))).collect()
}

/// Searches the environment that `command` is installed in, the active one, those on `PATH`, and the user's own.
pub fn find(command: &Path) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let programs = command.parent().map(Path::to_owned).into_iter().chain(env::split_paths(&path));
    let around = programs.filter_map(|folder| Some(folder.parent()?.to_owned())).flat_map(|prefix| {
        // pyenv's folder on `PATH` has only stand-ins for the real versions' programs.
        let versions = prefix.join("versions").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        [prefix].into_iter().chain(versions)
    });
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let prefixes = active.chain(around).chain(env::home_dir().map(|home| home.join(".local")));
    let folders = prefixes
        .flat_map(|prefix| package_folders(&prefix))
        .flat_map(|packages| FOLDERS.map(|name| packages.join(name)));
    folders.into_iter().find(|folder| folder.join("thrust/version.h").is_file())
}
