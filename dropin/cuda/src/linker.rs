//! Linking PTX modules into one, with gpuc's compiler.

use gpuc_api::{Arch, Emit, ErrorFormat, Kind, Settings, Source};

use crate::boundary::{In, Out, Text, report};
use crate::driver::{Driver, Handle};
use crate::status::{Outcome, Status};

/// Where the caller's `CUjit_option`s want errors: the buffer, and the value that holds its size.
#[derive(Clone, Copy, Default)]
pub struct Log(Option<(Text, Out<usize>)>);

impl Log {
    pub fn among(count: u32, options: In<i32>, values: In<Text>) -> Outcome<Log> {
        let options = options.list(count as usize)?;
        let buffer = |option: i32| {
            let [text, size] = [option, option + 1].map(|wanted| options.iter().position(|&option| option == wanted));
            Some((values.at(text?).get().ok()?, values.at(size?).cast::<usize>()))
        };
        let (information, errors) = (buffer(3), buffer(5));
        for (text, size) in information.into_iter().chain(errors) {
            _ = text.write(size.get()? as u32 as usize, "");
        }
        Ok(Log(errors))
    }

    /// Whether the caller has a place for the message.
    pub fn write(self, message: &str) -> bool {
        self.0.is_some_and(|(text, size)| {
            size.get().and_then(|room| size.set(text.write(room as u32 as usize, message)?)).is_ok()
        })
    }
}

pub struct Link {
    inputs: Vec<Source>,
    log: Log,
    /// Kept for as long as the link, since the caller gets its address.
    image: Vec<u8>,
}

impl Driver {
    fn add_to_link(&mut self, link: Handle, kind: i32, name: String, bytes: &[u8]) -> Outcome {
        const PTX: i32 = 1;
        let link = self.links.get_mut(link)?;
        if kind != PTX {
            return Err(Status::NotSupported);
        }
        link.inputs.push(Source::new(name, Kind::Ptx, bytes.split(|&byte| byte == 0).next().unwrap_or_default()));
        Ok(())
    }
}

/// The newest architecture that an input names.
fn target(inputs: &[Source]) -> Option<Arch> {
    let named = |source: &Source| {
        let text = String::from_utf8_lossy(&source.bytes);
        text.split(".target")
            .skip(1)
            .find_map(|rest| Arch::parse(rest.split([',', ' ', '\t', '\r', '\n']).find(|word| !word.is_empty())?))
    };
    inputs.iter().filter_map(named).max()
}

calls! {
    fn cuLinkCreate | cuLinkCreate_v2(driver, count: u32, options: In<i32>, values: In<Text>, link: Out<Handle>) {
        let new = Link { inputs: Vec::new(), log: Log::among(count, options, values)?, image: Vec::new() };
        link.set(driver.links.add(driver.context()?, new))
    }

    fn cuLinkAddData | cuLinkAddData_v2(driver, link: Handle, kind: i32, data: In<u8>, bytes: usize, name: Text) {
        driver.add_to_link(link, kind, name.text().unwrap_or_else(|_| "<data>".to_owned()), data.bytes(bytes)?)
    }

    fn cuLinkAddFile | cuLinkAddFile_v2(driver, link: Handle, kind: i32, path: Text) {
        driver.add_to_link(link, kind, path.text()?, &std::fs::read(path.text()?).map_err(|_| Status::FileNotFound)?)
    }

    /// The image is PTX, which is all that our own loader needs.
    fn cuLinkComplete(driver, link: Handle, image: Out<*const u8>, bytes: Out<usize>) {
        let link = driver.links.get_mut(link)?;
        crate::status::require(!link.inputs.is_empty())?;
        let mut settings = Settings::default();
        settings.arch = target(&link.inputs);
        let compilation = gpuc_api::compile(&link.inputs, Emit::Ptx, &settings);
        let Some(ptx) = compilation.output else {
            let errors = compilation.messages.render(ErrorFormat::Short, false);
            if !link.log.write(&errors) {
                report(format_args!("{}", errors.trim_end()));
            }
            return Err(Status::InvalidPtx);
        };
        link.image = [&ptx[..], &[0]].concat();
        bytes.offer(link.image.len());
        image.set(link.image.as_ptr())
    }

    fn cuLinkDestroy(driver, link: Handle) {
        driver.links.remove(link).map(drop)
    }
}
