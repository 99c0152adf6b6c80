//! Tells a secret from the ordinary text that happens to hold the same characters.

/// From this many characters on, nothing is part of a longer word by chance.
const UNMISTAKABLE: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// Three letters, such as `app`. Masked only between quotes.
    Brief,
    /// `prod` or `5432`. Masked where it stands alone, and so not in `product` or in a checksum.
    Word,
    /// `eu-west-1` or `10.0.0.1`. Masked unless its first or last word or number goes on.
    Phrase,
    /// `hunter2`. Masked unless its first or last number goes on.
    Code,
    /// Masked wherever it is, and also where it is broken over lines.
    Distinctive,
}

impl Shape {
    /// `length` leaves out quotes and spaces.
    pub fn of(secret: &str, length: usize) -> Self {
        let parts: Vec<_> = secret.split([' ', '.', ',', '/', ':', '@', '_', '-']).collect();
        let is_ordinary = parts.iter().all(|part| is_number(part) || is_word(part));
        let is_numeric = parts.iter().all(|part| is_number(part));
        match length {
            UNMISTAKABLE.. => Self::Distinctive,
            ..4 if is_ordinary => Self::Brief,
            ..4 => Self::Word,
            ..8 if !is_ordinary => Self::Code,
            _ if !is_ordinary => Self::Distinctive,
            8.. if is_numeric => Self::Phrase,
            _ if parts.len() == 1 => Self::Word,
            10.. if !secret.starts_with('/') => Self::Distinctive,
            _ => Self::Phrase,
        }
    }

    pub fn is_ordinary(self) -> bool {
        !matches!(self, Self::Code | Self::Distinctive)
    }

    /// Whether `found` is the secret, given the text that touches it on each side.
    pub fn fits(self, before: &str, found: &str, after: &str) -> bool {
        let before = if ends_with_flag(before) || ends_with_colour(before) { "" } else { before };
        !self.goes_on(found.chars().next(), before.chars().rev()) && !self.goes_on(found.chars().last(), after.chars())
    }

    fn goes_on(self, edge: Option<char>, mut outside: impl Iterator<Item = char>) -> bool {
        let (Some(edge), Some(next)) = (edge, outside.next()) else { return false };
        let is_decimal = next == '.' && outside.next().is_some_and(|further| further.is_ascii_digit());
        let is_longer_number = edge.is_ascii_digit() && (next.is_ascii_digit() || is_decimal);
        match self {
            Self::Brief | Self::Word => is_longer_number || is_letter(next) || next.is_ascii_digit() || next == '_',
            Self::Phrase => is_longer_number || is_letter(edge) && is_letter(next),
            Self::Code => is_longer_number,
            Self::Distinctive => false,
        }
    }
}

/// Scripts without case mostly put no spaces between their words.
fn is_letter(character: char) -> bool {
    character.is_lowercase() || character.is_uppercase()
}

fn is_number(text: &str) -> bool {
    text.chars().all(|digit| digit.is_ascii_digit())
}

fn is_word(text: &str) -> bool {
    text.chars().all(is_letter)
        && (text.chars().skip(1).all(char::is_lowercase) || text.chars().all(char::is_uppercase))
}

/// As in `mysql -psesame`.
fn ends_with_flag(text: &str) -> bool {
    let rest = text.strip_suffix(|letter: char| letter.is_ascii_alphabetic()).and_then(|rest| rest.strip_suffix('-'));
    rest.is_some_and(|rest| rest.is_empty() || rest.ends_with([' ', '\n', '\t', '\'', '"']))
}

fn ends_with_colour(text: &str) -> bool {
    let numbers = text.strip_suffix('m').map(|rest| rest.trim_end_matches(|c: char| c.is_ascii_digit() || c == ';'));
    numbers.is_some_and(|rest| rest.ends_with('['))
}
