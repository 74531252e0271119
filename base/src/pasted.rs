//! Characters that come with text from web pages and word processors. Every lexer treats them alike.

use crate::{Code, Diagnostic, Span};

/// The length of a space outside ASCII, visible or not, with which `text` starts.
pub fn foreign_space(text: &str) -> Option<usize> {
    let is_space = |&first: &char| first.is_whitespace() || matches!(first, '\u{200b}' | '\u{2060}' | '\u{feff}');
    text.chars().next().filter(|first| !first.is_ascii()).filter(is_space).map(char::len_utf8)
}

/// The error for a character that only looks like punctuation.
pub fn look_alike(letter: char, span: Span) -> Option<Diagnostic> {
    let plain = match letter {
        '\u{201c}'..='\u{201f}' | '\u{2033}' => "\"",
        '\u{2018}'..='\u{201b}' | '\u{2032}' | '\u{b4}' => "'",
        '\u{2010}'..='\u{2015}' | '\u{2212}' => "-",
        '\u{d7}' | '\u{2217}' => "*",
        '\u{2026}' => "...",
        '\u{37e}' | '\u{ff1b}' => ";",
        _ => return None,
    };
    let error = Diagnostic::error(Code::Syntax, span, format!("`{letter}` is not `{plain}`"));
    Some(error.help("it may come from a web page or a word processor").fix(span, plain))
}
