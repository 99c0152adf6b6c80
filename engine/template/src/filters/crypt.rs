//! Password hashes in the format of `crypt(3)`.

use md5::{Digest, Md5};
use playbox_value::{Args, Error, Result, Value, bail};

use super::random::Random;
use crate::jinja::support::{bytes, count_or, given, integer, not_one_of, string, string_or};
use crate::jinja::{Library, Scope};

const ALPHABET: &str = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

pub fn register(library: &mut Library) {
    library.filter("password_hash", password_hash).volatile();
}

fn password_hash(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [scheme, salt, salt_size, rounds, ident] = args.bind(["hashtype", "salt", "salt_size", "rounds", "ident"])?;
    let scheme = Scheme::named(scheme.map_or(Ok("sha512"), string)?)?;
    let salt = match string_or(salt, "")? {
        "" => {
            let size = count_or(salt_size, usize::MAX).map_err(|_| Error::new("salt_size must be an integer"))?;
            scheme.random_salt(size)?
        }
        salt => salt.to_owned(),
    };
    let (rounds, ident) = (given(rounds).map(integer).transpose()?, given(ident).map(string).transpose()?);
    scheme.hash(&bytes(input), &salt, rounds, ident).map(Value::from)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scheme {
    Md5,
    Sha256,
    Sha512,
    Bcrypt,
}

impl Scheme {
    pub fn named(name: &str) -> Result<Scheme> {
        Ok(match name.strip_suffix("_crypt").unwrap_or(name) {
            "md5" => Scheme::Md5,
            "sha256" => Scheme::Sha256,
            "sha512" => Scheme::Sha512,
            "bcrypt" | "blowfish" => Scheme::Bcrypt,
            _ => bail!(
                "{name} is not in the list of supported passlib algorithms: md5_crypt, sha256_crypt, sha512_crypt, bcrypt"
            ),
        })
    }

    fn salt_length(self) -> usize {
        match self {
            Scheme::Md5 => 8,
            Scheme::Sha256 | Scheme::Sha512 => 16,
            Scheme::Bcrypt => 22,
        }
    }

    pub fn random_salt(self, longest: usize) -> Result<String> {
        Random::System.text(&ALPHABET.chars().collect::<Vec<_>>(), self.salt_length().min(longest))
    }

    /// Ansible does not use the salt as given: it hands it to libxcrypt as random bytes, from which
    /// that makes the salt that appears in the hash.
    pub fn hash(self, password: &[u8], salt: &str, rounds: Option<i128>, ident: Option<&str>) -> Result<String> {
        let (least, most) = (if self == Scheme::Bcrypt { 22 } else { 3 }, self.salt_length());
        if !salt.chars().all(|next| ALPHABET.contains(next)) {
            bail!("invalid characters in salt: it may have letters, digits, dots and slashes");
        }
        if !(least..=most).contains(&salt.len()) {
            let size = if least == most { most.to_string() } else { format!("at most {most} and at least {least}") };
            bail!("invalid salt size supplied ({}), expected {size}", salt.len());
        }
        if self == Scheme::Md5 && rounds.is_some_and(|rounds| rounds != 0) {
            bail!("md5_crypt has no rounds to set");
        }
        let rounds = |default| u32::try_from(rounds.filter(|&rounds| rounds != 0).unwrap_or(default)).unwrap_or(0);
        let mut encoded = encode(&salt.as_bytes()[..(salt.len() - 1) / 3 * 3]);
        encoded.truncate(most);
        match self {
            Scheme::Md5 => Ok(md5_crypt(password, &encoded)),
            Scheme::Sha256 => sha_crypt(self, password, &encoded, rounds(535_000)),
            Scheme::Sha512 => sha_crypt(self, password, &encoded, rounds(656_000)),
            Scheme::Bcrypt => bcrypt(password, salt.as_bytes(), rounds(12), ident.unwrap_or("2b")),
        }
    }
}

/// `crypt`'s base 64, which starts from the low bits.
fn encode(bytes: &[u8]) -> String {
    let digits = |group: &[u8]| {
        let number = group.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte));
        (0..=group.len()).map(move |place| char::from(ALPHABET.as_bytes()[number >> (6 * place) & 63]))
    };
    bytes.chunks(3).flat_map(digits).collect()
}

fn sha_crypt(scheme: Scheme, password: &[u8], salt: &str, rounds: u32) -> Result<String> {
    let parameters = sha_crypt::Params::new(rounds).map_err(|_| Error::new("rounds must be from 1000 to 999999999"))?;
    let (id, digest, turn) = match scheme {
        Scheme::Sha256 => (5, sha_crypt::sha256_crypt(password, salt.as_bytes(), parameters).to_vec(), 1),
        _ => (6, sha_crypt::sha512_crypt(password, salt.as_bytes(), parameters).to_vec(), 2),
    };
    // The format takes one byte from each third of the digest, starting from a different third each time.
    let third = digest.len() / 3;
    let group = |index: usize| (0..3).map(move |place| index + third * (2 - (place + turn * index) % 3));
    let shuffled: Vec<u8> = (0..third).flat_map(group).chain(third * 3..digest.len()).map(|at| digest[at]).collect();
    let rounds = if rounds == 5000 { String::new() } else { format!("rounds={rounds}$") };
    Ok(format!("${id}${rounds}{salt}${}", encode(&shuffled)))
}

fn md5_crypt(password: &[u8], salt: &str) -> String {
    let alternate = Md5::digest([password, salt.as_bytes(), password].concat());
    let mut start = [password, b"$1$", salt.as_bytes()].concat();
    start.extend(alternate.iter().cycle().take(password.len()));
    let bits = std::iter::successors(Some(password.len()), |length| Some(length >> 1)).take_while(|&length| length > 0);
    start.extend(bits.map(|length| if length & 1 == 1 { 0 } else { password[0] }));
    let digest = (0..1000).fold(Md5::digest(start), |digest, round| {
        let (first, last) = if round % 2 == 1 { (password, &digest[..]) } else { (&digest[..], password) };
        let salt = if round % 3 == 0 { b"" } else { salt.as_bytes() };
        Md5::digest([first, salt, if round % 7 == 0 { b"" } else { password }, last].concat())
    });
    format!("$1${salt}${}", encode(&[12, 6, 0, 13, 7, 1, 14, 8, 2, 15, 9, 3, 5, 10, 4, 11].map(|at| digest[at])))
}

fn bcrypt(password: &[u8], salt: &[u8], cost: u32, ident: &str) -> Result<String> {
    let version = match ident {
        "2a" => bcrypt::Version::TwoA,
        "2b" => bcrypt::Version::TwoB,
        "2y" => bcrypt::Version::TwoY,
        _ => return Err(not_one_of("ident", ident, &["2a", "2b", "2y"])),
    };
    let hash = bcrypt::hash_with_salt(password, cost, std::array::from_fn(|index| salt[index]));
    Ok(hash.map_err(|_| Error::new("rounds must be from 4 to 31"))?.format_for_version(version))
}
