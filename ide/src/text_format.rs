//! The page edits Unicode with `\n`. A save gives a file back the encoding and the line endings that it has.

use gpuc_api::{Kind, Source};

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    Utf16(fn(u16) -> [u8; 2]),
    OneByte,
}

const MARK: &str = "\u{feff}";
const ENCODINGS: [Encoding; 4] =
    [Encoding::Utf8, Encoding::Utf16(u16::to_le_bytes), Encoding::Utf16(u16::to_be_bytes), Encoding::OneByte];

/// The text as the compiler reads it.
fn decode(bytes: &[u8]) -> String {
    Source::new("", Kind::C, bytes).text().into_owned()
}

impl Encoding {
    /// Fails with the first character that the encoding lacks.
    fn encode(self, text: &str) -> Result<Vec<u8>, char> {
        match self {
            Encoding::Utf8 => Ok(text.into()),
            Encoding::Utf16(bytes) => Ok(text.encode_utf16().flat_map(bytes).collect()),
            Encoding::OneByte => {
                let upper: Vec<char> = decode(&(128..=255).collect::<Vec<u8>>()).chars().collect();
                let byte = |c: char| upper.iter().position(|&known| known == c).map(|at| 128 + at as u8);
                text.chars().map(|c| if c.is_ascii() { Ok(c as u8) } else { byte(c).ok_or(c) }).collect()
            }
        }
    }
}

/// Each line, and its ending. The last has none.
fn lines(text: &str) -> Vec<(&str, &str)> {
    let (mut lines, mut rest) = (Vec::new(), text);
    while let Some(end) = rest.find(['\r', '\n']) {
        let next = end + if rest[end..].starts_with("\r\n") { 2 } else { 1 };
        lines.push((&rest[..end], &rest[end..next]));
        rest = &rest[next..];
    }
    lines.push((rest, ""));
    lines
}

pub fn for_editing(bytes: &[u8]) -> String {
    decode(bytes).replace("\r\n", "\n").replace('\r', "\n")
}

/// `text` in the manner of the file that holds `old`. Fails with a character that its encoding lacks.
pub fn for_saving(text: &str, old: &[u8]) -> Result<Vec<u8>, char> {
    let old_text = decode(old);
    let text = with_endings_of(text, &old_text);
    // The compiler tells the encodings apart. The file's is the one that gives its bytes back, but for a NUL or a
    // Ctrl-Z at the end.
    for (mark, encoding) in [MARK, ""].into_iter().flat_map(|mark| ENCODINGS.map(|encoding| (mark, encoding))) {
        let tail = encoding.encode(&format!("{mark}{old_text}")).ok().and_then(|bytes| old.strip_prefix(&bytes[..]));
        if let Some(tail) = tail.filter(|tail| tail.iter().all(|byte| matches!(byte, 0 | 0x1a))) {
            return Ok([&encoding.encode(&format!("{mark}{text}"))?, tail].concat());
        }
    }
    // No encoding fits a damaged file.
    Ok(text.into_bytes())
}

/// The lines before and after the edit keep their own endings, and the others get the commonest.
fn with_endings_of(text: &str, old_text: &str) -> String {
    let (new, old) = (lines(text), lines(old_text));
    let count = |ending: &&str| old.iter().filter(|line| line.1 == *ending).count();
    let usual = ["\r", "\r\n", "\n"].into_iter().max_by_key(count).unwrap_or("\n");
    let before = new.iter().zip(&old).take_while(|(new, old)| new.0 == old.0).count();
    let after = new.iter().rev().zip(old.iter().rev()).take_while(|(new, old)| new.0 == old.0).count();
    let pieces = new.iter().enumerate().flat_map(|(at, &(line, ending))| {
        let kept = match new.len() - at {
            _ if at < before => old[at].1,
            from_end if from_end <= after => old[old.len() - from_end].1,
            _ => "",
        };
        [
            line,
            if ending.is_empty() {
                ""
            } else if kept.is_empty() {
                usual
            } else {
                kept
            },
        ]
    });
    pieces.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_changes_no_other_byte() {
        let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
        let files = |middle: &str| -> [Vec<u8>; 8] {
            [
                format!("// é\n{middle}\nend").into(),
                format!("\u{feff}// é\r\n{middle}\r\nend\r\n\x1a").into(),
                format!("// é\r{middle}\rend\r").into(),
                format!("a\nb\r\n{middle}\r\nc\r\nend\n").into(),
                utf16(&format!("\u{feff}// é\r\n{middle}\r\n"), u16::to_le_bytes),
                utf16(&format!("\u{feff}// é\n{middle}\n"), u16::to_be_bytes),
                utf16(&format!("// é\n{middle}\n"), u16::to_le_bytes),
                [b"// \xe9 \x93\r\n", middle.as_bytes(), b"\r\n"].concat(),
            ]
        };
        for (old, new) in files("old").iter().zip(files("longer")) {
            let text = for_editing(old);
            assert!(!text.contains(['\r', '\0', '\u{feff}']));
            assert_eq!(for_saving(&text.replace("old", "longer"), old), Ok(new));
        }
    }

    #[test]
    fn new_lines_get_the_usual_ending() {
        assert_eq!(for_saving("a\nnew\nb\nc\n", b"a\r\nb\r\nc").unwrap(), b"a\r\nnew\r\nb\r\nc\r\n");
        assert_eq!(for_saving("é\n", b"").unwrap(), "é\n".as_bytes());
    }

    #[test]
    fn a_character_that_the_encoding_lacks_is_refused() {
        assert_eq!(for_saving("// é π\n", b"// \xe9\n"), Err('π'));
    }
}
