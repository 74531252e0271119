//! Reads the directives that give the layout of the file.

use gpuc_base::Code;
use gpuc_isa_cubin::layout::{Body, Layout, SectionEntry, SymbolEntry};
use gpuc_isa_cubin::limits;

use super::{Assembler, parse_arch};
use crate::scan::{Arguments, Outcome, Piece};

fn key_and_value(argument: Piece) -> Outcome<(Piece, Piece)> {
    argument.split_once('=').ok_or_else(|| argument.expected("a key, `=` and a value"))
}

fn unknown_key<T>(key: Piece) -> Outcome<T> {
    Err(key.error(Code::UnknownName, format!("this directive has no key `{}`", key.text)))
}

impl<'a> Assembler<'a, '_> {
    pub(super) fn read_layout(&mut self, name: Piece<'a>, arguments: &mut Arguments<'a>) -> Outcome<()> {
        let Some(layout) = &mut self.cubin.layout else {
            if name.text != ".elf" {
                return Err(name.error(Code::Misplaced, "this belongs after `.elf`"));
            }
            return read_header(self.cubin.layout.insert(Layout::default()), name, arguments);
        };
        match name.text {
            ".elf" => return Err(name.error(Code::Redefinition, "`.elf` is given twice")),
            ".elf_symbol" => layout.symbols.push(read_symbol(arguments)?),
            ".elf_section" => {
                let section = read_section(arguments)?;
                if layout.sections.len() >= crate::limits::SECTIONS - 1 {
                    return Err(
                        name.error(Code::Limit, format!("a cubin has {} sections at most", crate::limits::SECTIONS))
                    );
                }
                self.stored_bytes += u64::from(section.align);
                if self.stored_bytes > limits::IMAGE_BYTES as u64 {
                    return Err(
                        name.error(Code::Limit, format!("a cubin holds {} bytes of data at most", limits::IMAGE_BYTES))
                    );
                }
                if !self.section_names.insert(section.name.clone()) {
                    return Err(
                        name.error(Code::Redefinition, format!("two sections have the name `{}`", section.name))
                    );
                }
                layout.sections.push(section);
            }
            _ => {
                let section = layout
                    .sections
                    .last_mut()
                    .ok_or_else(|| name.error(Code::Misplaced, "this belongs after `.elf_section`"))?;
                read_body(section, name, arguments)?;
            }
        }
        Ok(())
    }
}

fn read_header(layout: &mut Layout, directive: Piece, arguments: &mut Arguments) -> Outcome<()> {
    for argument in arguments {
        let (key, value) = key_and_value(argument)?;
        match key.text {
            "arch" => layout.arch = Some(parse_arch(value)?),
            "checksum" => layout.checksum = value.number()?,
            "os_abi" => layout.header.os_abi = value.number()?,
            "abi" => layout.header.abi_version = value.number()?,
            "type" => layout.header.kind = value.number()?,
            "version" => layout.header.version = value.number()?,
            "flags" => layout.header.flags = value.number()?,
            "align" => layout.header.table_align = value.number()?,
            "ascending" => layout.header.params_ascend = value.at_most(1)? == 1,
            "joined" => layout.header.joins_code = value.at_most(1)? == 1,
            _ => return unknown_key(key),
        }
    }
    layout.arch.map(|_| ()).ok_or_else(|| directive.error(Code::Arguments, "`.elf` needs the key `arch`"))
}

fn read_symbol(arguments: &mut Arguments) -> Outcome<SymbolEntry> {
    let mut symbol = SymbolEntry { name: arguments.require("the symbol's name")?.name()?, ..SymbolEntry::default() };
    for argument in arguments {
        let (key, value) = key_and_value(argument)?;
        match key.text {
            "info" => symbol.info = value.number()?,
            "other" => symbol.other = value.number()?,
            "value" => symbol.value = value.number()?,
            "size" => symbol.size = value.number()?,
            "section" => symbol.section = Some(value.name()?),
            _ => return unknown_key(key),
        }
    }
    Ok(symbol)
}

fn read_section(arguments: &mut Arguments) -> Outcome<SectionEntry> {
    let mut section =
        SectionEntry { name: arguments.require("the section's name")?.name()?, ..SectionEntry::default() };
    for argument in arguments {
        let (key, value) = key_and_value(argument)?;
        match key.text {
            "type" => section.kind = value.number()?,
            "flags" => section.flags = value.number()?,
            "align" => section.align = value.at_most(limits::ALIGNMENT.into())? as u32,
            "entry_size" => section.entry_size = value.number()?,
            "info" => section.info = value.number()?,
            "link" => section.link = Some(value.name()?),
            "target" => section.target = Some(value.name()?),
            "zeroed" => section.body = Body::Zeroed(value.number()?),
            "alias" => section.body = Body::Alias(value.name()?),
            _ => return unknown_key(key),
        }
    }
    Ok(section)
}

fn read_body(section: &mut SectionEntry, directive: Piece, arguments: &mut Arguments) -> Outcome<()> {
    if section.body == Body::Contents && directive.text != ".gap" {
        section.body = match directive.text {
            ".order" => Body::Records(Vec::new()),
            ".offsets" => Body::Relocations(Vec::new()),
            _ => Body::Bytes(Vec::new()),
        };
    }
    let hexadecimal =
        |digits: Piece| hex::decode(digits.text).map_err(|_| digits.expected("pairs of hexadecimal digits"));
    for argument in arguments {
        match (directive.text, &mut section.body) {
            (".gap", _) => section.gap.extend(hexadecimal(argument)?),
            (".bytes", Body::Bytes(bytes)) => bytes.extend(hexadecimal(argument)?),
            (".strings", Body::Bytes(bytes)) => bytes.extend(argument.string()?.into_iter().chain([0])),
            (".offsets", Body::Relocations(offsets)) => offsets.push(argument.number()?),
            (".order", Body::Records(order)) => {
                let (attribute, symbol) = argument.split_word();
                order.push((attribute.number()?, (!symbol.text.is_empty()).then(|| symbol.name()).transpose()?));
            }
            _ => return Err(directive.error(Code::Misplaced, "this section already has contents of another kind")),
        }
    }
    Ok(())
}
