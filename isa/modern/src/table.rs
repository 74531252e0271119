//! Finds the forms of an instruction in the table, whose notation `table/README.md` describes.
//!
//! Nothing is read until an instruction is asked for, and then only the rows with its operation code.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use gpuc_base::Arch;

use crate::Opcode;
use crate::form::Form;
use crate::row::{self, Row};

const FILES: [&str; 9] = [
    include_str!("../table/fields.txt"),
    include_str!("../table/integer.txt"),
    include_str!("../table/float.txt"),
    include_str!("../table/convert.txt"),
    include_str!("../table/memory.txt"),
    include_str!("../table/control.txt"),
    include_str!("../table/asynchronous.txt"),
    include_str!("../table/matrix.txt"),
    include_str!("../table/texture.txt"),
];

/// The architectures that the table describes, each with its `a` and `f` forms.
pub const ARCHITECTURES: [u32; 7] = [75, 80, 86, 89, 90, 100, 120];
/// Bits 0 to 8 of a word are its operation code.
const CODES: usize = 512;

struct Table {
    definitions: HashMap<&'static str, &'static str>,
    rows: Vec<Row>,
    /// For each opcode, the operation codes that its rows have.
    codes: Vec<Vec<usize>>,
    /// By architecture and operation code.
    forms: Vec<OnceLock<Vec<Form>>>,
}

static TABLE: LazyLock<Table> = LazyLock::new(Table::new);

pub fn supports(arch: Arch) -> bool {
    ARCHITECTURES.contains(&arch.number)
}

/// The forms that a word may have, in the table's order.
pub fn forms_of_word(word: u128, arch: Arch) -> &'static [Form] {
    TABLE.forms(word as usize % CODES, arch)
}

pub fn forms_of_opcode(opcode: Opcode, arch: Arch) -> impl Iterator<Item = &'static Form> {
    let forms = TABLE.codes[opcode as usize].iter().flat_map(move |&code| TABLE.forms(code, arch));
    forms.filter(move |form| form.opcode == opcode)
}

pub fn rows() -> &'static [Row] {
    &TABLE.rows
}

impl Opcode {
    pub fn exists_on(self, arch: Arch) -> bool {
        forms_of_opcode(self, arch).next().is_some()
    }
}

impl Table {
    fn new() -> Table {
        let mut table = Table {
            definitions: HashMap::new(),
            rows: Vec::new(),
            codes: vec![Vec::new(); Opcode::ALL.len()],
            forms: (0..ARCHITECTURES.len() * CODES).map(|_| OnceLock::new()).collect(),
        };
        for entry in FILES.into_iter().flat_map(entries) {
            let (name, text) = first_word(entry);
            if name.starts_with('$') {
                assert!(table.definitions.insert(name, text).is_none(), "the table defines {name} twice");
                continue;
            }
            let opcode = Opcode::named(name).unwrap_or_else(|| panic!("{name} is not in `opcodes!`"));
            let (code, text) = first_word(text);
            let code = u16::from_str_radix(code, 16).expect("a row's second word is its operation code");
            let codes = &mut table.codes[opcode as usize];
            if !codes.contains(&(usize::from(code) % CODES)) {
                codes.push(usize::from(code) % CODES);
            }
            table.rows.push(Row { opcode, code, number: table.rows.len(), text });
        }
        table
    }

    fn forms(&self, code: usize, arch: Arch) -> &[Form] {
        let Some(index) = ARCHITECTURES.iter().position(|&number| number == arch.number) else { return &[] };
        self.forms[index * CODES + code].get_or_init(|| {
            let mut forms = Vec::new();
            for row in self.rows.iter().filter(|row| usize::from(row.code) % CODES == code) {
                let variants = self.alternatives(&mut tokens(row.text), &[], arch.number);
                forms.extend(variants.iter().map(|tokens| row::form(row, tokens, arch.number)));
            }
            forms
        })
    }

    /// Every list of plain tokens that the text up to the next unmatched `)` stands for on this architecture.
    fn alternatives(
        &self,
        rest: &mut dyn Iterator<Item = &'static str>,
        arguments: &[&'static str],
        arch: u32,
    ) -> Vec<Vec<&'static str>> {
        let mut finished = Vec::new();
        let mut current = vec![Vec::new()];
        while let Some(token) = rest.next().map(|token| substitute(token, arguments)) {
            let endings = match token {
                ")" => break,
                "|" => {
                    finished.append(&mut current);
                    current.push(Vec::new());
                    continue;
                }
                "(" => self.alternatives(rest, arguments, arch),
                _ if token.starts_with('$') => {
                    let (name, list) = token.trim_end_matches('>').split_once('<').unwrap_or((token, ""));
                    let text = self.definitions.get(name).unwrap_or_else(|| panic!("the table lacks {name}"));
                    self.alternatives(&mut tokens(text), &list.split(',').collect::<Vec<_>>(), arch)
                }
                _ => {
                    match token.strip_prefix("sm_") {
                        Some(range) if !includes(range, arch) => current.clear(),
                        Some(_) => {}
                        None => current.iter_mut().for_each(|start| start.push(token)),
                    }
                    continue;
                }
            };
            current =
                current.iter().flat_map(|start| endings.iter().map(move |end| [&start[..], end].concat())).collect();
        }
        finished.append(&mut current);
        finished
    }
}

/// The rows and definitions of a file. Each runs on over the indented lines that follow it.
fn entries(mut rest: &'static str) -> impl Iterator<Item = &'static str> {
    let all = std::iter::from_fn(move || {
        let mut line_ends = rest.match_indices('\n').map(|(at, _)| at + 1);
        let entry;
        (entry, rest) = rest.split_at(line_ends.find(|&end| !rest[end..].starts_with(' '))?);
        Some(entry.trim())
    });
    all.filter(|entry| !entry.is_empty() && !entry.starts_with('#'))
}

fn first_word(text: &'static str) -> (&'static str, &'static str) {
    let text = text.trim_start();
    text.split_once(char::is_whitespace).unwrap_or((text, ""))
}

/// Spaces and commas part tokens, except within braces and angle brackets. A parenthesis is a token by itself.
fn tokens(mut rest: &'static str) -> impl Iterator<Item = &'static str> {
    let is_separator = |c: char| c.is_ascii_whitespace() || c == ',';
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(is_separator);
        let mut depth = 0;
        let end = rest.find(|c| {
            depth += i32::from(matches!(c, '{' | '<')) - i32::from(matches!(c, '}' | '>'));
            depth == 0 && (is_separator(c) || c == '(' || c == ')')
        });
        let token;
        (token, rest) = rest.split_at_checked(end.unwrap_or(rest.len()).max(1))?;
        Some(token)
    })
}

/// Puts a definition's arguments in place of `%1`, `%2` and so on. Forms are made once and kept, and so is this text.
fn substitute(token: &'static str, arguments: &[&'static str]) -> &'static str {
    if !token.contains('%') {
        return token;
    }
    let replace = |text: String, (number, argument): (usize, &&str)| text.replace(&format!("%{number}"), argument);
    (1..).zip(arguments).fold(token.to_owned(), replace).leak()
}

/// Whether a range such as `90`, `75-89` or `100+` has the architecture.
fn includes(range: &str, arch: u32) -> bool {
    let number = |text: &str| text.parse::<u32>().expect("an architecture is a number");
    match (range.strip_suffix('+'), range.split_once('-')) {
        (Some(first), _) => number(first) <= arch,
        (_, Some((first, last))) => (number(first)..=number(last)).contains(&arch),
        _ => number(range) == arch,
    }
}
