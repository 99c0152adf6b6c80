//! The parts of a certificate that webpki passes over. It reads no certificate of version 1, and of an authority
//! only the name and the key.

const BOOLEAN: u8 = 0x01;
const INTEGER: u8 = 0x02;
const BITS: u8 = 0x03;
const OCTETS: u8 = 0x04;
const IDENTIFIER: u8 = 0x06;
const UTC_TIME: u8 = 0x17;
const SEQUENCE: u8 = 0x30;
const VERSION: u8 = 0xa0;
const EXTENSIONS: u8 = 0xa3;
const DNS_NAME: u8 = 0x82;

/// The last number of an extension's identifier, after 2.5.29.
pub(super) mod extension {
    pub const SUBJECT_KEY: u8 = 14;
    pub const KEY_USAGE: u8 = 15;
    pub const OTHER_NAMES: u8 = 17;
    pub const CONSTRAINTS: u8 = 19;
    pub const NAME_CONSTRAINTS: u8 = 30;
    pub const POLICIES: u8 = 32;
    pub const AUTHORITY_KEY: u8 = 35;
    pub const PURPOSES: u8 = 37;
}

/// DER values, one after another.
struct Values<'a>(&'a [u8]);

impl<'a> Iterator for Values<'a> {
    type Item = (u8, &'a [u8]);

    fn next(&mut self) -> Option<Self::Item> {
        let ([tag, first], rest) = self.0.split_first_chunk()?;
        let (length, rest) = match first {
            0..=0x7f => (usize::from(*first), rest),
            0x81..=0x83 => {
                let (digits, rest) = rest.split_at_checked(usize::from(first & 3))?;
                (number(digits), rest)
            }
            _ => return None,
        };
        let (value, rest) = rest.split_at_checked(length)?;
        self.0 = rest;
        Some((*tag, value))
    }
}

impl<'a> Values<'a> {
    /// The next value, if it has that tag.
    fn read(&mut self, wanted: u8) -> Option<&'a [u8]> {
        (self.0.first() == Some(&wanted)).then(|| self.next()).flatten().map(|(_, value)| value)
    }

    /// The next sequence, with its head and without.
    fn read_whole(&mut self) -> Option<(&'a [u8], &'a [u8])> {
        let before = self.0;
        let value = self.read(SEQUENCE)?;
        Some((&before[..before.len() - self.0.len()], value))
    }
}

fn number(digits: &[u8]) -> usize {
    digits.iter().fold(0, |number, &digit| number.saturating_mul(256).saturating_add(digit.into()))
}

pub(super) struct Extension<'a> {
    identifier: &'a [u8],
    pub is_critical: bool,
    value: &'a [u8],
}

pub(super) struct Certificate<'a> {
    /// What the issuer signed.
    pub signed: &'a [u8],
    pub signature_algorithm: &'a [u8],
    pub signature: &'a [u8],
    pub is_version_1: bool,
    pub issuer: &'a [u8],
    pub subject: &'a [u8],
    /// The first and last second at which it holds, since 1970.
    pub validity: (i64, i64),
    pub key_info: &'a [u8],
    pub key_algorithm: &'a [u8],
    pub key: &'a [u8],
    extensions: Vec<Extension<'a>>,
}

impl<'a> Certificate<'a> {
    pub fn read(der: &'a [u8]) -> Option<Self> {
        let mut outer = Values(Values(der).read(SEQUENCE)?);
        let (signed, fields) = outer.read_whole()?;
        let mut fields = Values(fields);
        let is_version_1 = fields.read(VERSION).is_none();
        fields.read(INTEGER)?;
        let signature_algorithm = fields.read(SEQUENCE).filter(|inner| outer.read(SEQUENCE) == Some(*inner))?;
        let issuer = fields.read(SEQUENCE)?;
        let mut times = Values(fields.read(SEQUENCE)?);
        let subject = fields.read(SEQUENCE)?;
        let (key_info, key) = fields.read_whole()?;
        let mut key = Values(key);
        let mut extensions = Vec::new();
        if let Some((_, list)) = fields.find(|(tag, _)| *tag == EXTENSIONS) {
            let mut list = Values(Values(list).read(SEQUENCE).filter(|_| !is_version_1)?);
            while !list.0.is_empty() {
                let mut parts = Values(list.read(SEQUENCE)?);
                let identifier = parts.read(IDENTIFIER)?;
                let is_critical = parts.read(BOOLEAN).is_some_and(|flag| flag != [0]);
                extensions.push(Extension { identifier, is_critical, value: parts.read(OCTETS)? });
            }
        }
        Some(Self {
            signed,
            signature_algorithm,
            signature: outer.read(BITS)?.strip_prefix(&[0])?,
            is_version_1,
            issuer,
            subject,
            validity: (time(times.next()?)?, time(times.next()?)?),
            key_info,
            key_algorithm: key.read(SEQUENCE)?,
            key: key.read(BITS)?.strip_prefix(&[0])?,
            extensions,
        })
    }

    pub fn extension(&self, number: u8) -> Option<&Extension<'a>> {
        self.extensions.iter().find(|extension| extension.identifier == [0x55, 0x1d, number])
    }

    /// The items of an extension that is a sequence. One that cannot be read has none.
    fn items(&self, number: u8) -> Option<Values<'a>> {
        Some(Values(Values(self.extension(number)?.value).read(SEQUENCE).unwrap_or_default()))
    }

    pub fn has_unknown_critical_extension(&self) -> bool {
        use extension::{CONSTRAINTS, KEY_USAGE, NAME_CONSTRAINTS, OTHER_NAMES, POLICIES, PURPOSES};
        let is_known = |extension: &Extension| {
            matches!(
                extension.identifier,
                [0x55, 0x1d, KEY_USAGE | OTHER_NAMES | CONSTRAINTS | NAME_CONSTRAINTS | POLICIES | PURPOSES]
            )
        };
        self.extensions.iter().any(|extension| extension.is_critical && !is_known(extension))
    }

    /// Its own issuer, by name, and by key where it names its issuer's.
    pub fn is_root(&self) -> bool {
        let own = self.extension(extension::SUBJECT_KEY).and_then(|own| Values(own.value).read(OCTETS));
        let issuers = self.items(extension::AUTHORITY_KEY).and_then(|mut parts| parts.read(0x80));
        self.issuer == self.subject && own.zip(issuers).is_none_or(|(own, issuers)| own == issuers)
    }

    /// If it says that it is an authority's, how many more authorities may be below it.
    pub fn depth_below(&self) -> Option<usize> {
        let mut parts = self.items(extension::CONSTRAINTS)?;
        parts.read(BOOLEAN).filter(|flag| *flag != [0])?;
        Some(parts.read(INTEGER).map_or(usize::MAX, number))
    }

    /// Whether its key may be used in one of those ways, which are bits of the extension's first byte.
    pub fn allows_usage(&self, ways: u8) -> bool {
        let first = |usage: &Extension| Values(usage.value).read(BITS)?.get(1).copied();
        self.extension(extension::KEY_USAGE).is_none_or(|usage| first(usage).is_some_and(|bits| bits & ways != 0))
    }

    pub fn is_for_servers(&self) -> bool {
        const SERVERS: &[u8] = &[0x2b, 6, 1, 5, 5, 7, 3, 1];
        self.items(extension::PURPOSES).is_none_or(|mut purposes| purposes.any(|(_, purpose)| purpose == SERVERS))
    }

    pub fn lists_dns_names(&self) -> bool {
        self.items(extension::OTHER_NAMES).is_some_and(|mut names| names.any(|(tag, _)| tag == DNS_NAME))
    }

    pub fn common_names(&self) -> impl Iterator<Item = &'a [u8]> {
        Values(self.subject).flat_map(|(_, set)| Values(set)).filter_map(|(_, pair)| {
            let mut pair = Values(pair);
            pair.read(IDENTIFIER).filter(|identifier| *identifier == [0x55, 4, 3])?;
            pair.next().map(|(_, name)| name)
        })
    }
}

fn time((tag, text): (u8, &[u8])) -> Option<i64> {
    let digits = text.strip_suffix(b"Z").filter(|digits| digits.iter().all(u8::is_ascii_digit))?;
    let pairs: Vec<_> = digits.chunks_exact(2).map(|pair| i64::from((pair[0] - b'0') * 10 + pair[1] - b'0')).collect();
    let (year, rest) = match pairs.as_slice() {
        [year, rest @ ..] if tag == UTC_TIME => (year + if *year < 50 { 2000 } else { 1900 }, rest),
        [century, year, rest @ ..] => (century * 100 + year, rest),
        _ => return None,
    };
    let &[month, day, hour, minute, second] = rest else { return None };
    // In years that begin with March, the leap day comes last.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719_469;
    Some(((days * 24 + hour) * 60 + minute) * 60 + second)
}
