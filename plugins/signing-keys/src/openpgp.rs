//! Splits OpenPGP data into public keys and names them, by RFC 9580. The package manager checks their signatures.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use playbox_sdk::hashing;
use playbox_sdk::types::Algorithm;

const BEGIN: &str = "-----BEGIN PGP PUBLIC KEY BLOCK-----";
const END: &str = "-----END PGP PUBLIC KEY BLOCK-----";

const SECRET_KEY: u8 = 5;
const PUBLIC_KEY: u8 = 6;
const PUBLIC_SUBKEY: u8 = 14;

#[derive(Clone)]
pub struct Key {
    /// Its own, and then those of its subkeys, in capitals.
    pub fingerprints: Vec<String>,
    /// Its packets, with those of its names, subkeys and signatures.
    pub bytes: Vec<u8>,
}

impl Key {
    pub fn fingerprint(&self) -> &str {
        &self.fingerprints[0]
    }

    /// Whether it or a subkey has this fingerprint or ID.
    pub fn is_named(&self, identifier: &str) -> bool {
        let is_named = |whole: &String| whole == identifier || long_id(whole).ends_with(identifier);
        self.fingerprints.iter().any(is_named)
    }
}

/// The end of a version 4 fingerprint, and the start of a later one.
pub fn long_id(fingerprint: &str) -> &str {
    if fingerprint.len() > 40 { &fingerprint[..16] } else { &fingerprint[fingerprint.len().saturating_sub(16)..] }
}

/// Reads keys, armored or not. It is `None` if the data is anything else.
pub fn parse(bytes: &[u8]) -> Option<Vec<Key>> {
    let text = String::from_utf8_lossy(bytes);
    if !text.contains(BEGIN) {
        return parse_packets(bytes);
    }
    let mut keys = Vec::new();
    for block in text.split(BEGIN).skip(1) {
        let lines = block.split_once(END)?.0.lines().map(str::trim);
        // A header has a colon, and the checksum begins with `=`.
        let encoded: String = lines.filter(|line| !line.contains(':') && !line.starts_with('=')).collect();
        let unpadded = base64::engine::general_purpose::STANDARD_NO_PAD.decode(encoded.trim_end_matches('='));
        keys.extend(parse_packets(&unpadded.ok()?)?);
    }
    Some(keys)
}

fn parse_packets(mut rest: &[u8]) -> Option<Vec<Key>> {
    let mut keys: Vec<Key> = Vec::new();
    while !rest.is_empty() {
        let (tag, start, length) = header(rest)?;
        let packet;
        (packet, rest) = rest.split_at_checked(start.checked_add(length)?)?;
        match tag {
            SECRET_KEY => return None,
            PUBLIC_KEY => keys.push(Key { fingerprints: Vec::new(), bytes: Vec::new() }),
            _ => {}
        }
        let key = keys.last_mut()?;
        key.bytes.extend(packet);
        if matches!(tag, PUBLIC_KEY | PUBLIC_SUBKEY) {
            key.fingerprints.push(fingerprint(&packet[start..])?);
        }
    }
    Some(keys)
}

/// A packet's tag, the length of its header, and that of its body.
fn header(packet: &[u8]) -> Option<(u8, usize, usize)> {
    let number = |start: usize, width: usize| {
        Some(packet.get(start..start + width)?.iter().fold(0, |number, byte| number << 8 | usize::from(*byte)))
    };
    let first = *packet.first()?;
    match (first >> 6, number(1, 1)?) {
        (0b10, _) if first & 3 != 3 => {
            let width = 1 << (first & 3);
            Some((first >> 2 & 0xf, 1 + width, number(1, width)?))
        }
        (0b11, length @ ..192) => Some((first & 0x3f, 2, length)),
        (0b11, 192..224) => Some((first & 0x3f, 3, number(1, 2)? - (192 << 8) + 192)),
        (0b11, 255) => Some((first & 0x3f, 6, number(2, 4)?)),
        _ => None,
    }
}

fn fingerprint(body: &[u8]) -> Option<String> {
    let length = u32::try_from(body.len()).ok()?.to_be_bytes();
    let (algorithm, marker, length) = match body.first()? {
        4 => (Algorithm::Sha1, 0x99, &length[2..]),
        5 => (Algorithm::Sha256, 0x9a, &length[..]),
        6 => (Algorithm::Sha256, 0x9b, &length[..]),
        _ => return None,
    };
    Some(hashing::digest(algorithm, &[&[marker], length, body].concat()).to_ascii_uppercase())
}

pub fn armor(bytes: &[u8]) -> Vec<u8> {
    let step = |sum: u32, _| if sum & 0x80_0000 == 0 { sum << 1 } else { sum << 1 ^ 0x186_4cfb };
    let sum = bytes.iter().fold(0xb7_04ce, |sum, byte| (0..8).fold(sum ^ u32::from(*byte) << 16, step));
    let lines: String = bytes.chunks(48).map(|line| STANDARD.encode(line) + "\n").collect();
    format!("{BEGIN}\n\n{lines}={}\n{END}\n", STANDARD.encode(&sum.to_be_bytes()[1..])).into_bytes()
}
