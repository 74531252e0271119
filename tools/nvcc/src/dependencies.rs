//! `-M` and its kin. The host's preprocessor writes the rule, and the files that only device code includes are added.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gpuc_api_compile::Settings;

use crate::{Build, Failure};

fn escaped(path: &Path) -> String {
    path.to_string_lossy().replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#")
}

impl Build<'_> {
    fn dependency_file(&self, target: &Path) -> PathBuf {
        self.options.dependencies.file.clone().unwrap_or_else(|| target.with_extension("d"))
    }

    /// The flags under which the host's compiler writes the dependencies of `target`.
    pub fn dependency_flags(&self, target: &Path) -> Vec<OsString> {
        let wanted = &self.options.dependencies;
        let Some(kind) = wanted.kind else { return Vec::new() };
        let mut flags: Vec<OsString> = vec![kind.into()];
        flags.extend(wanted.target.as_ref().map_or(["-MQ".into(), target.into()], |name| ["-MT".into(), name.into()]));
        flags.extend(wanted.has_phony_targets.then(|| "-MP".into()));
        if kind.ends_with('D') || wanted.file.is_some() {
            flags.extend(["-MF".into(), self.dependency_file(target).into()]);
        }
        flags
    }

    pub fn add_dependencies(&self, target: &Path, settings: &Settings) -> Result<(), Failure> {
        let Some(log) = settings.file_log.as_ref().filter(|_| !self.host.is_dry) else { return Ok(()) };
        let file = self.dependency_file(target);
        let rules = std::fs::read(&file).map_err(|error| Failure::unreadable(&file, &error))?;
        let text = String::from_utf8_lossy(&rules);
        let listed: rustc_hash::FxHashSet<PathBuf> =
            text.split_whitespace().filter_map(|word| Path::new(word).canonicalize().ok()).collect();
        let folders = self.system_folders(settings);
        let is_system = |path: &Path| folders.iter().any(|folder| path.starts_with(folder));
        let is_new = |path: &PathBuf| !is_system(path) && path.canonicalize().is_ok_and(|real| !listed.contains(&real));
        let added: Vec<String> = log.found().iter().filter(|path| is_new(path)).map(|path| escaped(path)).collect();
        // The first rule ends at the first line that does not go on.
        let is_end = |&at: &usize| rules[at] == b'\n' && !rules[..at].ends_with(b"\\");
        let Some(end) = (0..rules.len()).find(is_end).filter(|_| !added.is_empty()) else { return Ok(()) };
        let more: String = added.iter().map(|path| format!(" \\\n {path}")).collect();
        let phony: String = added
            .iter()
            .filter(|_| self.options.dependencies.has_phony_targets)
            .map(|path| format!("{path}:\n"))
            .collect();
        self.write(&file, &[&rules[..end], more.as_bytes(), &rules[end..], phony.as_bytes()].concat())
    }
}
