//! The character sets that a file can be edited in. Each gives back the very bytes that it read.

use crate::{Failure, Result, fail};

/// What the bytes from 0x80 to 0x9f stand for in Windows-1252.
const WINDOWS: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    /// Bytes that are not valid pass through.
    Utf8,
    Latin1,
    Windows1252,
    /// With `marked`, a byte order mark decides the order, and a new file gets one.
    Utf16 {
        big_endian: bool,
        marked: bool,
    },
}

impl Encoding {
    /// By Python's name for it, from the parameter `encoding`.
    pub fn named(name: &str) -> Result<Self> {
        let key: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
        Ok(match key.to_ascii_lowercase().as_str() {
            "utf8" | "utf8sig" | "ascii" | "usascii" => Self::Utf8,
            "latin1" | "latin" | "l1" | "iso88591" => Self::Latin1,
            "cp1252" | "windows1252" => Self::Windows1252,
            "utf16" => Self::Utf16 { big_endian: false, marked: true },
            "utf16le" => Self::Utf16 { big_endian: false, marked: false },
            "utf16be" => Self::Utf16 { big_endian: true, marked: false },
            _ => fail!(parameter: "encoding", "playbox edits utf-8, ascii, latin-1, cp1252 and utf-16, but not {name}"),
        })
    }

    /// The text as UTF-8, and the encoding that writes it back as it was.
    pub fn decode(self, bytes: Vec<u8>) -> Result<(Self, Vec<u8>)> {
        let (encoding, text): (_, String) = match self {
            Self::Utf8 => return Ok((self, bytes)),
            Self::Latin1 | Self::Windows1252 => (self, bytes.into_iter().map(|byte| self.character(byte)).collect()),
            Self::Utf16 { big_endian, marked } => {
                let big_endian = big_endian || marked && bytes.starts_with(&[0xfe, 0xff]);
                let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
                let (pairs, odd) = bytes.as_chunks();
                match char::decode_utf16(pairs.iter().copied().map(unit)).collect() {
                    Ok(text) if odd.is_empty() => {
                        (Self::Utf16 { big_endian, marked: marked && bytes.is_empty() }, text)
                    }
                    _ => fail!(parameter: "encoding", "the file is not in UTF-16"),
                }
            }
        };
        Ok((encoding, text.into_bytes()))
    }

    pub fn encode(self, text: Vec<u8>) -> Result<Vec<u8>> {
        if self == Self::Utf8 {
            return Ok(text);
        }
        let text = String::from_utf8_lossy(&text);
        if let Self::Utf16 { big_endian, marked } = self {
            let units = marked.then_some(0xfeff).into_iter().chain(text.encode_utf16());
            return Ok(units.flat_map(if big_endian { u16::to_be_bytes } else { u16::to_le_bytes }).collect());
        }
        let byte = |character: char| {
            let mut candidates = u8::try_from(character).into_iter().chain(0x80..0xa0);
            let missing = || Failure::of("encoding", format!("the file's encoding has no `{character}`"));
            candidates.find(|&byte| self.character(byte) == character).ok_or_else(missing)
        };
        text.chars().map(byte).collect()
    }

    fn character(self, byte: u8) -> char {
        let special = byte.checked_sub(0x80).filter(|_| self == Self::Windows1252);
        special.and_then(|index| WINDOWS.chars().nth(index.into())).unwrap_or(byte.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_comes_back() {
        let all = Vec::from_iter(0..=255);
        for (name, bytes) in [("UTF-8", &all[..]), ("latin_1", &all), ("cp1252", &all), ("utf-16", b"\xfe\xff\0a")] {
            let (encoding, text) = Encoding::named(name).unwrap().decode(bytes.to_vec()).unwrap();
            assert_eq!(encoding.encode(text).unwrap(), bytes, "{name}");
        }
        assert_eq!(Encoding::Windows1252.encode("€Ÿé".into()).unwrap(), b"\x80\x9f\xe9");
        assert!(Encoding::Latin1.encode("€".into()).is_err());
    }
}
