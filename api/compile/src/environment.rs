//! The `GPUC_*` variables, as far as they concern a compile.

use std::ffi::OsString;

use crate::{Native, Settings};

/// Returns the variable's value. An empty variable counts as unset.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// Reads a variable as a switch. A value that is neither a yes nor a no is an error.
pub fn is_on(name: &str) -> Result<bool, String> {
    let Some(value) = variable(name) else { return Ok(false) };
    match value.to_string_lossy().to_ascii_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Ok(true),
        "0" | "false" | "no" | "off" => Ok(false),
        _ => Err(format!("{name} is `{}`: expected 1 or 0", value.display())),
    }
}

/// What `GPUC_NATIVE` asks for, if it is set.
pub fn native() -> Result<Option<Native>, String> {
    let Some(value) = variable("GPUC_NATIVE") else { return Ok(None) };
    Ok(Some(match is_on("GPUC_NATIVE") {
        Ok(true) => Native::Always,
        Ok(false) => Native::Never,
        Err(_) if value.eq_ignore_ascii_case("try") => Native::WherePossible,
        Err(_) => return Err(format!("GPUC_NATIVE is `{}`: expected 1, 0 or `try`", value.display())),
    }))
}

/// The settings that a command starts from.
pub fn settings() -> Result<Settings, String> {
    Ok(Settings { native: native()?, ..Settings::default() })
}

/// The settings that NVRTC starts from. If the environment asks the driver to watch the kernels, these make the
/// compile record what its reports need.
pub fn compile_settings() -> Result<Settings, String> {
    let mut settings = Settings { check: is_on("GPUC_CHECK")?, ..settings()? };
    // The driver reports a wrong value in any of these.
    let has_reports = ["GPUC_PROFILE_DIR", "GPUC_TIMEOUT", "GPUC_TRACE"].iter().any(|name| variable(name).is_some());
    settings.options.line_info = settings.check || has_reports || is_on("GPUC_PROFILE") == Ok(true);
    Ok(settings)
}
