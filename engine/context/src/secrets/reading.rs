//! Reads text through its quoting, so that a secret is recognised however often it was escaped.
//!
//! Quotes, backslashes and white space are left out, since quoting adds them and folding moves them.
//! A secret and the text that may hold it are read in the same way, so no list of formats is needed.

use std::ops::Range;

const BACKSLASH: u32 = b'\\' as u32;
const LONGEST_ESCAPE: usize = r"\U0010ffff".len();

/// What is left of a text, and where each character of that was.
#[derive(Default)]
pub struct Reading {
    pub codes: Vec<u32>,
    pub places: Vec<Range<usize>>,
}

impl Reading {
    /// Both are needed: the `\n` in `DOMAIN\name` is no line break.
    pub fn all_of(text: &str) -> impl Iterator<Item = Self> {
        let may_have_escapes = text.bytes().any(|byte| matches!(byte, b'\\' | b'%' | b'&' | 0x80..));
        [Some(false), may_have_escapes.then_some(true)].into_iter().flatten().map(|decodes| Self::new(text, decodes))
    }

    fn new(text: &str, decodes: bool) -> Self {
        let mut whole = Self::default();
        for (at, character) in text.char_indices() {
            whole.codes.push(character.into());
            whole.places.push(at..at + character.len_utf8());
            // What an escape stands for may end another, as in `%255C`.
            while decodes && let Some((length, code)) = escape_at_end(&whole.codes) {
                let first = whole.codes.len() - length;
                whole.codes.truncate(first + 1);
                whole.places.truncate(first + 1);
                (whole.codes[first], whole.places[first].end) = (code, at + character.len_utf8());
            }
        }
        let kept = whole.codes.into_iter().zip(whole.places);
        let (codes, places) = kept.filter(|(code, _)| !char::from_u32(*code).is_some_and(is_quoting)).unzip();
        Self { codes, places }
    }

    /// Whether something was left out just before this character.
    pub fn follows_gap(&self, index: usize) -> bool {
        index.checked_sub(1).is_some_and(|previous| self.places[previous].end < self.places[index].start)
    }

    /// A bit for each gap inside a stretch of at most 32 characters.
    pub fn gaps(&self, stretch: Range<usize>) -> u32 {
        stretch.skip(1).fold(0, |bits, index| bits << 1 | u32::from(self.follows_gap(index)))
    }
}

/// A form writes a space as `+`, and shells and Compose files add `$`.
pub fn is_quoting(character: char) -> bool {
    matches!(character, '\\' | '\'' | '"' | '+' | '$') || character.is_whitespace() || character.is_control()
}

/// The length of the escape that `codes` ends with, and what it stands for.
/// A byte stands for the Latin-1 character of its number, as `\xe9` may be either.
fn escape_at_end(codes: &[u32]) -> Option<(usize, u32)> {
    match *codes {
        [.., high @ 0xD800..0xDC00, low @ 0xDC00..0xE000] => Some((2, 0x1_0000 + ((high & 0x3FF) << 10 | low & 0x3FF))),
        // Python's spelling of a byte that is not UTF-8.
        [.., byte @ 0xDC80..0xDD00] => Some((1, byte & 0xFF)),
        [.., 0x80..0xC0] => (2..=4).find_map(|length| {
            let bytes = codes[codes.len().checked_sub(length)?..].iter().map(|code| u8::try_from(*code).ok());
            let text = String::from_utf8(bytes.collect::<Option<_>>()?).ok()?;
            Some((length, text.parse::<char>().ok()?.into()))
        }),
        [.., last @ 0xC0..=u32::MAX] => Some((1, playbox_spelling::unescape(char::from_u32(last)?)?.into())),
        [.., BACKSLASH, BACKSLASH] => Some((2, BACKSLASH)),
        _ => {
            let is_opening = |code: &u32| matches!(u8::try_from(*code), Ok(b'\\' | b'%' | b'&'));
            let length = codes.iter().rev().take(LONGEST_ESCAPE).position(is_opening)? + 1;
            let escape: String =
                codes[codes.len() - length..].iter().filter_map(|code| char::from_u32(*code)).collect();
            Some((length, decode(&escape)?))
        }
    }
}

/// The escapes of Python, JSON, YAML, shells, URLs and XML.
fn decode(escape: &str) -> Option<u32> {
    let number = |prefix: &str, radix: u32, lengths: Range<usize>, suffix: &str| {
        let digits = escape.strip_prefix(prefix)?.strip_suffix(suffix)?;
        let is_number = lengths.contains(&digits.len()) && digits.chars().all(|digit| digit.is_digit(radix));
        u32::from_str_radix(digits, radix).ok().filter(|_| is_number)
    };
    let named = match escape {
        r"\a" | r"\b" | r"\e" | r"\E" | r"\f" | r"\n" | r"\r" | r"\t" | r"\v" => ' ',
        r"\_" | r"\L" | r"\N" | r"\P" => ' ',
        "&amp;" => '&',
        "&lt;" => '<',
        "&gt;" => '>',
        "&quot;" | "&apos;" => '"',
        _ => {
            return (number("%", 16, 2..3, ""))
                .or_else(|| number(r"\x", 16, 2..3, ""))
                .or_else(|| number(r"\u", 16, 4..5, ""))
                .or_else(|| number(r"\U", 16, 8..9, ""))
                .or_else(|| number(r"\", 8, 3..4, ""))
                .or_else(|| number("&#", 10, 1..8, ";"))
                .or_else(|| number("&#x", 16, 1..7, ";"));
        }
    };
    Some(named.into())
}
