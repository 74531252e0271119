//! The device link, which joins the relocatable PTX of objects into one module, and the host's link.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gpuc_api_compile::{Arch, Kind, Source, foreign, program};
use object::read::archive::ArchiveFile;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSymbol};

use crate::assembly::{self, LINKED_PREFIX, RELOCATABLE_SECTION};
use crate::options::Runtime;
use crate::{Build, Failure};

/// Starts each object's part of the section. The number is the version of its format.
const MAGIC: &str = "gpuc relocatable 1";

/// The device code of one source.
struct Relocatable {
    id: String,
    name: String,
    /// The PTX for each architecture.
    texts: Vec<String>,
}

/// What an object holds for the device link: the magic, the id, the source's name, and each PTX. Each ends in a NUL.
pub fn pack(id: &str, name: &str, texts: &[&str]) -> Vec<u8> {
    [MAGIC, id, name].iter().chain(texts).flat_map(|part| part.bytes().chain([0])).collect()
}

/// The host's linker may have joined the sections of several objects.
fn unpack(section: &[u8]) -> Option<Vec<Relocatable>> {
    let parts: Vec<&str> = str::from_utf8(section).ok()?.split_terminator('\0').collect();
    let unit = |parts: &[&str]| {
        let [id, name, texts @ ..] = parts else { return None };
        let texts = texts.iter().map(|&text| text.to_owned()).collect();
        id.bytes().all(|byte| byte.is_ascii_hexdigit()).then(|| Relocatable {
            id: (*id).to_owned(),
            name: (*name).to_owned(),
            texts,
        })
    };
    parts.strip_prefix(&[MAGIC])?.split(|part| *part == MAGIC).map(unit).collect()
}

#[derive(Default)]
struct Inputs {
    units: Vec<Relocatable>,
    /// The ids that an earlier device link has served.
    linked: BTreeSet<String>,
}

impl Inputs {
    fn add_file(&mut self, path: &Path) -> Result<(), Failure> {
        let bytes = std::fs::read(path).map_err(|error| Failure::unreadable(path, &error))?;
        let Ok(archive) = ArchiveFile::parse(&*bytes) else { return self.add_object(path, &bytes) };
        for member in archive.members().flatten() {
            if archive.is_thin() {
                self.add_file(&path.with_file_name(&*String::from_utf8_lossy(member.name())))?;
            } else if let Ok(data) = member.data(&*bytes) {
                self.add_object(path, data)?;
            }
        }
        Ok(())
    }

    /// What is no object is left for the host's linker to judge.
    fn add_object(&mut self, path: &Path, bytes: &[u8]) -> Result<(), Failure> {
        let Ok(file) = ElfFile64::<Endianness>::parse(bytes) else { return Ok(()) };
        if file.kind() != object::ObjectKind::Relocatable {
            return Ok(());
        }
        let refuse = |why: &str| Failure::Other(format!("the relocatable device code in `{}` {why}", path.display()));
        if file.section_by_name("__nv_relfatbin").is_some() {
            return Err(refuse("is nvcc's: compile its source with `gpuc nvcc`"));
        }
        if let Some(section) = file.section_by_name(RELOCATABLE_SECTION) {
            self.units.extend(
                section.data().ok().and_then(unpack).ok_or_else(|| refuse("is damaged, or from a later gpuc"))?,
            );
        }
        let defined = file.symbols().filter(|symbol| !symbol.is_undefined()).filter_map(|symbol| symbol.name().ok());
        self.linked.extend(defined.filter_map(|name| name.strip_prefix(LINKED_PREFIX)).map(str::to_owned));
        Ok(())
    }
}

impl Relocatable {
    /// The newest of its PTX that runs on this architecture.
    fn text_for(&self, arch: Arch) -> Option<&String> {
        self.texts.iter().rfind(|text| foreign::target_of(text).is_some_and(|target| target.ptx_runs_on(arch)))
    }
}

impl Build<'_> {
    /// The archives that `-l` names in the folders of `-L`.
    fn named_archives(&self) -> Vec<PathBuf> {
        let with = |start: &'static str| self.options.linker.iter().filter_map(move |word| word.strip_prefix(start));
        let archive = |name: &str| {
            let file = name.strip_prefix(':').map_or_else(|| format!("lib{name}.a"), str::to_owned);
            with("-L").map(|folder| Path::new(folder).join(&file)).find(|path| path.is_file())
        };
        with("-l").filter(|name| !matches!(*name, "cudadevrt" | "cudart_static")).filter_map(archive).collect()
    }

    fn relocatable_units(&self, objects: &[PathBuf]) -> Result<Vec<Relocatable>, Failure> {
        let mut inputs = Inputs::default();
        for path in objects.iter().chain(&self.named_archives()).filter(|_| !self.host.is_dry) {
            inputs.add_file(path)?;
        }
        let Inputs { mut units, mut linked } = inputs;
        units.retain(|unit| linked.insert(unit.id.clone()));
        Ok(units)
    }

    /// The linked PTX for each architecture that every unit has code for.
    fn linked_ptx(&self, units: &[Relocatable]) -> Result<Vec<String>, Failure> {
        let mut architectures: Vec<Arch> =
            units.iter().flat_map(|unit| &unit.texts).filter_map(|text| foreign::target_of(text)).collect();
        architectures.sort_by_key(|arch| (arch.number, arch.suffix));
        architectures.dedup();
        architectures.retain(|&arch| units.iter().all(|unit| unit.text_for(arch).is_some()));
        if architectures.is_empty() {
            return Err(Failure::Other("the objects' device code has no architecture in common".to_owned()));
        }
        let link = |settings: &gpuc_api_compile::Settings| {
            let source = |unit: &Relocatable| {
                Some(Source::new(format!("{}.ptx", unit.name), Kind::Ptx, unit.text_for(settings.arch?)?.as_bytes()))
            };
            program::link(&units.iter().filter_map(source).collect::<Vec<_>>(), settings)
        };
        let halves =
            self.for_each_architecture("gpuc -dlink", &architectures, &self.options.device_settings()?, link)?;
        Ok(halves.into_iter().filter_map(|half| half.ptx).collect())
    }

    pub fn link_image(&self, objects: &[PathBuf]) -> Result<Vec<String>, Failure> {
        self.linked_ptx(&self.relocatable_units(objects)?)
    }

    /// Writes the object that holds the linked device code. Unless it `is_wanted`, none is written where there is no
    /// relocatable code, and then the result is false.
    pub fn link_device_code(&self, objects: &[PathBuf], output: &Path, is_wanted: bool) -> Result<bool, Failure> {
        let units = self.relocatable_units(objects)?;
        if units.is_empty() && !is_wanted {
            return Ok(false);
        }
        let stem = self.scratch_stem("a_dlink".as_ref());
        let (fatbin, code) = (stem.with_added_extension("fatbin"), stem.with_added_extension("s"));
        if !units.is_empty() {
            self.write(&fatbin, &self.fatbin(&self.linked_ptx(&units)?, output)?)?;
        }
        let ids: Vec<String> = units.into_iter().map(|unit| unit.id).collect();
        self.write(&code, assembly::linked(&ids, (!ids.is_empty()).then_some(&fatbin)).as_bytes())?;
        self.assemble(&code, output).map(|()| true)
    }

    /// The flags that find the toolkit's libraries.
    pub fn library_flags(&self) -> [String; 2] {
        [self.toolkit.libraries().join("stubs"), self.toolkit.libraries()]
            .map(|folder| format!("-L{}", folder.display()))
    }

    pub fn link(&self, objects: &[PathBuf], output: &Path) -> Result<(), Failure> {
        let options = self.options;
        let linked = self.scratch_stem("a_dlink".as_ref()).with_added_extension("o");
        let has_linked = !options.skips_device_link && self.link_device_code(objects, &linked, false)?;
        let mut command = self.host.command();
        command.args(&options.host).arg("-Wl,--start-group").args(has_linked.then_some(&linked)).args(objects);
        // Ours come first, since NVIDIA's static runtime does not run on the emulator.
        command.args(self.library_flags()).args(&options.linker);
        match options.runtime {
            Runtime::Static => command.args(["-lcudart_static", "-lrt", "-lpthread", "-ldl"]),
            Runtime::Shared => command.arg("-lcudart"),
            Runtime::None => &mut command,
        };
        command.arg("-Wl,--end-group");
        if options.runtime == Runtime::Shared || options.linker.iter().any(|word| word == "-lcudart") {
            command.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(self.toolkit.libraries());
        }
        // `-ccbin gcc` names a driver that does not add C++'s libraries by itself.
        let is_cpp = self.host.compiler.file_name().is_some_and(|name| name.to_string_lossy().contains("++"));
        command.args(if is_cpp { &[][..] } else { &["-lstdc++", "-lm"] });
        self.host.run(command.arg("-o").arg(output))
    }

    /// Makes the archive anew among the intermediate files, so that no older member stays in it, and a failure leaves the old one.
    pub fn archive(&self, objects: &[PathBuf], output: &Path) -> Result<(), Failure> {
        let fresh = self.scratch_stem(output).with_added_extension("a");
        let _ = std::fs::remove_file(&fresh);
        let mut command = std::process::Command::new(self.options.archiver.as_deref().unwrap_or("ar".as_ref()));
        self.host.run(command.arg("qcs").args(&self.options.archive).arg(&fresh).args(objects))?;
        if self.host.is_dry {
            return Ok(());
        }
        self.write(output, &std::fs::read(&fresh).map_err(|error| Failure::unreadable(&fresh, &error))?)
    }
}
