//! The directives of gpuc's own listings.

use gpuc_base::{AddressSize, Arch, Code, Diagnostic, Span};
use gpuc_isa_cubin::{Binding, Handle, Line, Record, Relocation, Space, Symbol};

use super::assemble::{Assembler, Outcome};
use super::operand::{Literal, literal};
use super::syntax::{Core, Operation, Term};
use crate::limits;

pub const BINDINGS: [(&str, Binding); 3] =
    [("local", Binding::Local), ("global", Binding::Global), ("weak", Binding::Weak)];
pub const HANDLES: [(&str, u8); 3] =
    [(".texture", Handle::TEXTURE), (".surface", Handle::SURFACE), (".sampler", Handle::SAMPLER)];

struct Arguments<'t, 'a> {
    terms: &'t [Term<'a>],
    span: Span,
}

/// Inside quotes, `%` and two hexadecimal digits stand for one byte.
fn unescape(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        let byte = part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()).filter(|&byte| byte != 0);
        bytes.push(byte.unwrap_or(b'%'));
        bytes.extend(&part.as_bytes()[if byte.is_some() { 2 } else { 0 }..]);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

impl Arguments<'_, '_> {
    fn wrong<T>(&self, wanted: &str) -> Result<T, Diagnostic> {
        Err(Diagnostic::error(
            Code::Operand,
            self.terms.first().map_or(self.span, |term| term.span),
            format!("the directive needs {wanted} here"),
        ))
    }

    fn peek_number(&self) -> Option<Literal> {
        self.terms
            .first()
            .and_then(|term| if let Core::Word(word) = term.core { literal(word, term.minus) } else { None })
    }

    fn number_to(&mut self, most: u64) -> Result<u64, Diagnostic> {
        match self.peek_number().and_then(Literal::integer).and_then(|number| u64::try_from(number).ok()) {
            Some(number) if number <= most => Ok(self.skip(number)),
            _ => self.wrong(&format!("a number from 0 to {most}")),
        }
    }

    fn skip<T>(&mut self, value: T) -> T {
        self.terms = &self.terms[1..];
        value
    }

    fn small(&mut self, most: u32) -> Result<u32, Diagnostic> {
        Ok(self.number_to(most.into())? as u32)
    }

    fn optional(&mut self, most: u32) -> Result<Option<u32>, Diagnostic> {
        self.peek_number().map(|_| self.small(most)).transpose()
    }

    fn name(&mut self) -> Result<String, Diagnostic> {
        match self.terms.first().map(|term| &term.core) {
            Some(Core::Word(name)) => Ok(self.skip(name.to_string())),
            Some(Core::Name(name)) if !name.contains('\0') => Ok(self.skip(unescape(name))),
            _ => self.wrong("a name"),
        }
    }

    fn binding(&mut self, default: Binding) -> Result<Binding, Diagnostic> {
        let Some(term) = self.terms.first() else { return Ok(default) };
        match BINDINGS.iter().find(|(name, _)| matches!(term.core, Core::Word(word) if word == *name)) {
            Some(&(_, binding)) => Ok(self.skip(binding)),
            None => self.wrong("`local`, `global` or `weak`"),
        }
    }

    /// A word of data: an integer or a float.
    fn datum(&mut self) -> Result<[u8; 4], Diagnostic> {
        match self.peek_number().map(|number| (number, number.integer())) {
            Some((_, Some(number))) if (i128::from(i32::MIN)..1 << 32).contains(&number) => {
                Ok(self.skip((number as u32).to_le_bytes()))
            }
            Some((number, None)) => Ok(self.skip(number.float().to_le_bytes())),
            _ => self.wrong("a number of 32 bits"),
        }
    }
}

impl Assembler<'_, '_> {
    pub fn directive(&mut self, operation: &Operation) -> Outcome {
        let name = operation.name;
        let span = operation.span;
        let args = &mut Arguments { terms: &operation.terms, span };
        if !(self.module_directive(name, args)?
            || self.data_directive(name, args)?
            || self.function_directive(name, args)?)
        {
            return Err(Diagnostic::error(Code::UnknownInstruction, span, format!("there is no directive `{name}`")));
        }
        if args.terms.is_empty() { Ok(()) } else { args.wrong("nothing more") }
    }

    pub fn set_arch(&mut self, name: &str, span: Span) -> Outcome {
        let arch = Arch::parse(name).filter(|arch| arch.instruction_set() == Some(gpuc_base::InstructionSet::Fermi));
        self.cubin.arch = arch
            .ok_or_else(|| Diagnostic::error(Code::Architecture, span, "a listing for Fermi is for sm_20 or sm_21"))?;
        Ok(())
    }

    pub fn set_address_size(&mut self, bits: u32, span: Span) -> Outcome {
        self.address_size = Some(match bits {
            32 => AddressSize::Bits32,
            64 => AddressSize::Bits64,
            _ => return Err(Diagnostic::error(Code::Range, span, "an address has 32 or 64 bits")),
        });
        Ok(())
    }

    fn module_directive(&mut self, name: &str, args: &mut Arguments) -> Result<bool, Diagnostic> {
        match name {
            ".arch" => self.set_arch(&args.name()?, args.span)?,
            ".keep_calls" => self.cubin.keeps_calls = true,
            ".ptx_arch" => self.cubin.ptx_arch = args.small(255)? as u8,
            ".address_size" => self.set_address_size(args.small(64)?, args.span)?,
            ".file" if args.small(u32::MAX)? as usize == self.cubin.files.len() + 1 => {
                self.cubin.files.push(Some(args.name()?).filter(|name| !name.is_empty()).unwrap_or("?".into()))
            }
            ".file" => return Err(Diagnostic::error(Code::Range, args.span, "files are numbered in order, from 1")),
            ".kernel" | ".func" => {
                self.start_function(&args.name()?, name == ".kernel", args.span)?;
                self.function(args.span)?.function.binding = args.binding(Binding::Global)?;
            }
            ".end" => self.function(args.span).map(drop).map(|()| self.end_function())?,
            ".record" => self.record(args)?,
            _ => {
                let Some(&(_, kind)) = HANDLES.iter().find(|(known, _)| *known == name) else { return Ok(false) };
                let name = args.name()?;
                self.define(&name, args.span)?;
                self.cubin.handles.push(Handle { name, kind });
            }
        }
        Ok(true)
    }

    fn record(&mut self, args: &mut Arguments) -> Outcome {
        let format = args.small(255)? as u8;
        let attribute = args.small(255)? as u8;
        let symbol = (args.peek_number().is_none() && !args.terms.is_empty()).then(|| args.name()).transpose()?;
        let mut data = Vec::new();
        while let Some(byte) = args.optional(255)? {
            data.push(byte as u8);
        }
        if if format == 4 { data.len() > 0xfff0 } else { data.len() != 2 || symbol.is_some() } {
            return Err(Diagnostic::error(
                Code::Range,
                args.span,
                "a record has two bytes or, in format 4, less than 64 KiB",
            ));
        }
        self.open.as_mut().map_or(&mut self.cubin.records, |open| &mut open.function.records).push(Record {
            format,
            attribute,
            symbol,
            data,
        });
        Ok(())
    }

    fn data_directive(&mut self, name: &str, args: &mut Arguments) -> Result<bool, Diagnostic> {
        let span = args.span;
        let space = match name {
            ".constant" => Space::Constant(
                Some(args.small(31)? as u8)
                    .filter(|&bank| bank > 0)
                    .map_or_else(|| args.wrong("a bank other than 0"), Ok)?,
            ),
            ".global" => Space::Global,
            ".global_init" => Space::GlobalInit,
            ".shared" => Space::Shared,
            ".local" => Space::Local,
            ".symbol" | ".data" | ".address" => return self.fill_segment(name, args).map(|()| true),
            _ => return Ok(false),
        };
        let is_own = self.open.is_some() && !matches!(space, Space::Global | Space::GlobalInit);
        self.add_segment(space, is_own, args.number_to(u64::MAX)?, args.optional(1 << 16)?.unwrap_or(4), span)
            .map(|()| true)
    }

    fn fill_segment(&mut self, name: &str, args: &mut Arguments) -> Outcome {
        let offset = args.number_to(u64::MAX)?;
        let span = args.span;
        if name == ".symbol" {
            let symbol = Symbol {
                offset,
                size: args.number_to(u64::MAX)?,
                name: args.name()?,
                binding: args.binding(Binding::Global)?,
            };
            if symbol.binding != Binding::Local {
                self.define(&symbol.name, span)?;
            }
            self.segment(offset, symbol.size, span)?.variables.push(symbol);
            return Ok(());
        }
        if !self.segment(offset, 1, span)?.space.has_data() {
            return Err(Diagnostic::error(Code::Misplaced, span, "this memory has no initial values"));
        }
        if name == ".address" {
            let relocation = Relocation::new(offset, args.small(255)?, args.name()?);
            self.segment(offset, 4, span)?.relocations.push(relocation);
            return Ok(());
        }
        let words: Vec<[u8; 4]> = (0..args.terms.len()).map(|_| args.datum()).collect::<Result<_, _>>()?;
        // The last word may reach past the end of the segment.
        let segment = self.segment(offset, (4 * words.len() as u64).saturating_sub(3), span)?;
        segment.fill(offset, &words.as_flattened()[..(4 * words.len()).min((segment.size - offset) as usize)]);
        Ok(())
    }

    fn function_directive(&mut self, name: &str, args: &mut Arguments) -> Result<bool, Diagnostic> {
        let span = args.span;
        let files = self.cubin.files.len() as u32;
        if name == ".param" {
            let most = limits::PARAM_BYTES;
            return self.add_param(args.small(most)?, args.optional(most)?, args.optional(most)?, span).map(|()| true);
        }
        let open = self.function(span)?;
        let function = &mut open.function;
        let address = open.draft.size;
        let mut triple = || {
            Ok::<_, Diagnostic>(Some([
                args.small(u32::MAX)?,
                args.optional(u32::MAX)?.unwrap_or(1),
                args.optional(u32::MAX)?.unwrap_or(1),
            ]))
        };
        match name {
            ".maxntid" => function.max_threads = triple()?,
            ".reqntid" => function.required_threads = triple()?,
            ".param_size" => {
                (open.has_params, function.param_bytes) =
                    (true, function.param_bytes.max(args.small(limits::PARAM_BYTES)?))
            }
            ".registers" => function.registers = args.small(limits::REGISTERS + u32::from(open.is_unchecked))?,
            ".barriers" => {
                open.barriers = Some((args.small(if open.is_unchecked { 127 } else { limits::BARRIERS })?, span))
            }
            ".frame" => (open.has_frame, function.frame_bytes) = (true, args.small(u32::MAX)?),
            ".stack" => {
                (open.has_stack, function.stack_bytes) =
                    (true, Some(args.small(u32::MAX)?).filter(|&bytes| bytes != u32::MAX))
            }
            ".recursive" => (open.has_stack, function.stack_bytes) = (true, None),
            ".sync_stack" => function.sync_stack_bytes = Some(args.small(u32::MAX)?),
            ".no_stack" => function.lacks_stack_record = true,
            ".dynamic_shared" => open.has_dynamic_shared = true,
            ".unchecked" => open.is_unchecked = true,
            ".word" => open.draft.add_bits(args.number_to(u64::MAX)?, 8, span)?,
            ".half" => open.draft.add_bits(args.small(u32::MAX)?.into(), 4, span)?,
            ".relocate" => function.relocations.push(Relocation::new(address.into(), args.small(255)?, args.name()?)),
            ".routine" => {
                let name = args.name()?;
                let size = args.optional(u32::MAX)?.map_or(u64::MAX, u64::from);
                function.routines.push(Symbol {
                    name,
                    offset: address.into(),
                    size,
                    binding: args.binding(Binding::Local)?,
                });
            }
            ".loc" => match args.small(u32::MAX)? {
                file if (1..=files).contains(&file) => {
                    function.lines.push(Line { address, file: file - 1, line: args.small(u32::MAX)? })
                }
                _ => return Err(Diagnostic::error(Code::UnknownName, span, "no `.file` has this number")),
            },
            _ => return Ok(false),
        }
        Ok(true)
    }
}
