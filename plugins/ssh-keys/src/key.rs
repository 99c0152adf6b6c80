//! A public key on a line of text.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use playbox_sdk::types::Algorithm;
use playbox_sdk::{Map, hashing, spelling};

#[derive(Clone, Default)]
pub struct Key {
    /// What comes before the key: its options, or a marker and the servers' names.
    pub prefix: String,
    pub kind: String,
    pub data: String,
    pub comment: String,
}

impl Key {
    pub fn parse(line: &[u8]) -> Option<Self> {
        let line = spelling::text(line);
        let words = split(line.trim(), char::is_whitespace);
        // A server may be called `ssh-gateway`, so the type is told by the key data that follows it.
        let is_kind =
            |word: &str| ["ssh-", "ecdsa-", "sk-", "rsa-", "webauthn-"].iter().any(|start| word.starts_with(start));
        let is_data = |word: &str| !word.contains(['-', '@', '"']);
        let place = words
            .windows(2)
            .position(|pair| is_kind(pair[0]) && is_data(pair[1]))
            .filter(|_| !words[0].starts_with('#'))?;
        Some(Self {
            prefix: words[..place].join(" "),
            kind: words[place].to_owned(),
            data: words[place + 1].to_owned(),
            comment: words[place + 2..].join(" "),
        })
    }

    /// The keys that a task gives. A line that is neither a key nor a comment is the error.
    pub fn parse_all(text: &str) -> Result<Vec<Self>, &str> {
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        lines
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .map(|line| Self::parse(&spelling::bytes(line)).ok_or(line))
            .collect()
    }

    /// With no comment, it ends in a space.
    pub fn line(&self) -> String {
        format!("{} {} {} {}", self.prefix, self.kind, self.data, self.comment).trim_start().to_owned()
    }

    pub fn sorted_options(&self) -> Vec<&str> {
        let mut options = split(&self.prefix, |character| character == ',');
        options.sort_unstable();
        options
    }

    fn bytes(&self) -> Vec<u8> {
        BASE64_STANDARD.decode(&self.data).unwrap_or_default()
    }

    pub fn fingerprint(&self) -> String {
        format!("SHA256:{}", BASE64_STANDARD_NO_PAD.encode(digest(Algorithm::Sha256, &self.bytes())))
    }

    /// What a diff shows.
    pub fn summary(&self) -> Map {
        let (kind, size) = self.shape();
        let texts = [
            ("type", kind),
            ("fingerprint", &self.fingerprint()),
            ("comment", &self.comment),
            ("public_key", &self.data),
        ]
        .map(|(key, text)| (key.to_owned(), text.into()));
        [("size".to_owned(), size.into())].into_iter().chain(texts).collect()
    }

    /// The type as `ssh-keygen -t` takes it, and the size in bits.
    pub fn shape(&self) -> (&str, i64) {
        let bits = |field| self.number_bits(field).unwrap_or_default();
        match self.kind.as_str() {
            "ssh-rsa" => ("rsa", bits(2)),
            "ssh-dss" => ("dsa", bits(1)),
            "ssh-ed25519" => ("ed25519", 256),
            kind => kind
                .strip_prefix("ecdsa-sha2-nistp")
                .map_or((kind, 0), |size| ("ecdsa", size.parse().unwrap_or_default())),
        }
    }

    /// The key data is a row of fields, each after its length.
    fn number_bits(&self, field: usize) -> Option<i64> {
        let bytes = self.bytes();
        let (mut number, mut rest) = (&bytes[..0], &bytes[..]);
        for _ in 0..=field {
            let (length, after) = rest.split_first_chunk()?;
            (number, rest) = after.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        }
        Some(number.len() as i64 * 8 - i64::from(number.first()?.leading_zeros()))
    }
}

pub fn digest(algorithm: Algorithm, data: &[u8]) -> Vec<u8> {
    let digits = hashing::digest(algorithm, data);
    (0..digits.len()).step_by(2).filter_map(|start| u8::from_str_radix(&digits[start..start + 2], 16).ok()).collect()
}

/// Splits outside double quotes.
fn split(text: &str, is_separator: fn(char) -> bool) -> Vec<&str> {
    let (mut quoted, mut escaped) = (false, false);
    let pieces = text.split(|character| {
        quoted ^= character == '"' && !escaped;
        escaped = character == '\\';
        !quoted && is_separator(character)
    });
    pieces.filter(|piece| !piece.is_empty()).collect()
}
