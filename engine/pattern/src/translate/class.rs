//! Character classes and the escapes that stand for characters.

use super::Translator;
use crate::Result;
use crate::subject::stand_in;

pub(crate) enum Member {
    Character(char),
    /// A class, written for `fancy-regex`.
    Class(&'static str),
}

/// Writes a character so that it means itself, inside a class or out of one.
pub(crate) fn literal(character: char) -> String {
    if character.is_ascii_alphanumeric() { character.into() } else { format!(r"\x{{{:x}}}", u32::from(character)) }
}

impl Translator {
    /// Reads a class after its `[`. Python has no nested classes and no set operators.
    pub fn class(&mut self) -> Result<String> {
        let start = self.position - 1;
        let mut output = String::from(if self.eat('^') { "[^" } else { "[" });
        let first = self.position;
        while self.position == first || !self.eat(']') {
            let low = self.member(start)?;
            if self.peek(0) != Some('-') || self.peek(1) == Some(']') {
                match low {
                    Member::Character(character) => output += &literal(character),
                    Member::Class(class) => output += class,
                }
                continue;
            }
            self.position += 1;
            match (low, self.member(start)?) {
                (Member::Character(low), Member::Character(high)) if low <= high => {
                    output += &format!("{}-{}", literal(low), literal(high));
                }
                _ => return self.fail("bad character range"),
            }
        }
        Ok(output + "]")
    }

    fn member(&mut self, class_start: usize) -> Result<Member> {
        match self.next() {
            None => self.fail_at("'[' is not closed", class_start),
            Some('\\') => self.escaped_member(),
            Some(character) => Ok(Member::Character(character)),
        }
    }

    /// Reads what follows a backslash, where that is neither an assertion nor a reference to a group.
    pub fn escaped_member(&mut self) -> Result<Member> {
        let Some(letter) = self.next() else { return self.fail("a backslash ends the pattern") };
        if let Some(class) = category(letter, self.flags.ascii) {
            return Ok(Member::Class(class));
        }
        let code = match letter {
            'x' => self.hexadecimal(2)?,
            'u' if !self.flags.bytes => self.hexadecimal(4)?,
            'U' if !self.flags.bytes => self.hexadecimal(8)?,
            'N' => return self.fail(r"\N{name} is not supported; write \uXXXX"),
            '0'..='7' => {
                self.position -= 1;
                match self.digits(8, 3) {
                    Some(code @ ..=0o377) => code,
                    _ => return self.fail(r"an octal escape is above \377"),
                }
            }
            _ if let Some(control) = control_character(letter) => control.into(),
            _ if letter.is_ascii_alphanumeric() => return self.fail(&format!(r"unknown escape \{letter}")),
            _ => return Ok(Member::Character(letter)),
        };
        match (u8::try_from(code), char::from_u32(code)) {
            (Ok(byte @ 0x80..), _) if self.flags.bytes => Ok(Member::Character(stand_in(byte))),
            (_, Some(character)) => Ok(Member::Character(character)),
            // Python's own way to name a byte that is not text.
            _ if (0xDC80..=0xDCFF).contains(&code) => Ok(Member::Character(stand_in(code as u8))),
            (_, None) => self.fail("the escape is not a character"),
        }
    }

    fn hexadecimal(&mut self, length: usize) -> Result<u32> {
        let start = self.position;
        match self.digits(16, length) {
            Some(code) if self.position == start + length => Ok(code),
            _ => self.fail("incomplete escape"),
        }
    }
}

/// Python's `\w` leaves out combining marks, and its `\s` takes in the four information separators.
fn category(letter: char, ascii: bool) -> Option<&'static str> {
    let (narrow, wide) = match letter {
        'd' => ("[0-9]", r"\d"),
        'D' => ("[^0-9]", r"\D"),
        's' => (r"[\x09-\x0d\x20]", r"[\s\x1c-\x1f]"),
        'S' => (r"[^\x09-\x0d\x20]", r"[^\s\x1c-\x1f]"),
        'w' => ("[0-9A-Za-z_]", r"[\p{L}\p{N}_]"),
        'W' => ("[^0-9A-Za-z_]", r"[^\p{L}\p{N}_]"),
        _ => return None,
    };
    Some(if ascii { narrow } else { wide })
}

/// What a backslash and this letter stand for, in a replacement or a character class.
pub(crate) fn control_character(letter: char) -> Option<u8> {
    Some(match letter {
        'a' => 7,
        'b' => 8,
        't' => b'\t',
        'n' => b'\n',
        'v' => 11,
        'f' => 12,
        'r' => b'\r',
        '\\' => b'\\',
        _ => return None,
    })
}
