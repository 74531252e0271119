//! The images that a device loads, and the choice of an entry from a fatbin.

use std::borrow::Cow;

use gpuc_base::Arch;
use gpuc_isa_cubin::fatbin;

use crate::{Native, environment};

#[derive(Clone, Debug)]
pub enum Image {
    Ptx(String),
    Cubin(Vec<u8>),
    Fatbin(Vec<u8>),
}

impl Image {
    /// Recognises the kind of image by its first bytes. PTX ends at the first zero byte.
    pub fn from_bytes(bytes: &[u8]) -> Image {
        if gpuc_isa_cubin::is_cubin(bytes) {
            Image::Cubin(bytes.to_vec())
        } else if fatbin::is_fatbin(bytes) {
            Image::Fatbin(bytes.to_vec())
        } else {
            Image::Ptx(String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned())
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Image::Ptx(text) => text.as_bytes(),
            Image::Cubin(bytes) | Image::Fatbin(bytes) => bytes,
        }
    }

    /// The bytes to give to a driver, with the zero that ends PTX.
    pub fn bytes_for_driver(&self) -> Vec<u8> {
        let bytes = if let Image::Fatbin(bytes) = self { fatbin::repaired(bytes) } else { Cow::from(self.bytes()) };
        [&bytes[..], &[0]].concat()
    }

    /// Returns the PTX or the cubin that a driver would load for this card. `name` is the image's name in error
    /// messages.
    pub fn code_for_card(&self, name: &str, card: Arch) -> Result<Cow<'_, Image>, String> {
        self.choose(name, &card.to_string(), |entries| fatbin::entry_for(entries, card))
    }

    /// Returns the PTX or the cubin that the emulator should load. With no `device`, it takes the newest PTX. If no PTX
    /// suits, it takes the device's cubin, or else any machine code that the emulator can run. `GPUC_NATIVE` puts
    /// machine code first.
    pub fn code_for_emulator(&self, name: &str, device: Option<Arch>) -> Result<Cow<'_, Image>, String> {
        let shown = device.map_or("the emulator".to_owned(), |device| format!("{device} that the emulator runs"));
        self.choose(name, &shown, |entries| {
            let is_asked = environment::native().is_ok_and(|native| native.is_some_and(|it| it != Native::Never));
            let exact = match device {
                Some(device) => fatbin::entry_for(entries, device).filter(|_| is_asked || device.is_fermi()),
                None => fatbin::readable_cubin(entries).filter(|_| is_asked),
            };
            let exact = exact.filter(|it| it.arch.instruction_set().is_some());
            let own_cubin = || fatbin::entry_for(entries, device?).filter(|it| it.arch.instruction_set().is_some());
            exact
                .or_else(|| fatbin::ptx_for(entries, device))
                .or_else(own_cubin)
                .or_else(|| fatbin::readable_cubin(entries))
        })
    }

    fn choose(
        &self,
        name: &str,
        device: &str,
        pick: impl FnOnce(&[fatbin::Entry]) -> Option<&fatbin::Entry>,
    ) -> Result<Cow<'_, Image>, String> {
        let Image::Fatbin(bytes) = self else { return Ok(Cow::Borrowed(self)) };
        let entries = fatbin::read(bytes).map_err(|error| format!("cannot load `{name}`: {error}"))?;
        let lack = || format!("`{name}` has no code for {device}: it holds {}", fatbin::describe(&entries));
        let entry = pick(&entries).ok_or_else(lack)?;
        Ok(Cow::Owned(match entry.ptx {
            Some(_) => Image::Ptx(String::from_utf8_lossy(&entry.bytes).into_owned()),
            None => Image::Cubin(entry.bytes.clone()),
        }))
    }
}
