//! The calls that only a runtime library makes: two that gpuc's makes, and one that NVIDIA's does.

use std::sync::Once;

use gpuc_api_compile::Arch;

use crate::boundary::report;
use crate::devices::Capability;
use crate::pointer::Text;
use crate::status::Status;

calls! {
    /// Gives the oldest architecture on which all of the program's device code runs. `GPUC_ARCH` wins over it.
    fn cuEmulatorPreferArch(driver, number: u32) {
        driver.serves_runtime = true;
        if !driver.is_initialised && number > driver.arch().number {
            driver.capability = Capability(Arch::parse(&format!("sm_{number}")).ok_or(Status::InvalidValue)?);
        }
        Ok(())
    }

    /// Tells the checker of a copy past a variable's end, which the runtime refuses by itself.
    fn cuEmulatorNoteOverrun(driver, name: Text, size: usize, offset: usize, bytes: usize) {
        let name = name.text()?;
        let name = gpuc_base::source_name(&name).unwrap_or(name);
        let copy = format!("a copy of {bytes} bytes at offset {offset} of `{name}`, which has {size} bytes");
        driver.report_overrun(&copy, None);
        Ok(())
    }

    /// These tables are undocumented.
    fn cuGetExportTable(_) {
        static ONCE: Once = Once::new();
        ONCE.call_once(|| {
            report(format_args!(
                "error: this program has NVIDIA's CUDA runtime, which needs NVIDIA's driver; to run it on the \
                 emulator, rebuild it with `gpuc nvcc`"
            ));
        });
        Err(Status::NotSupported)
    }
}
