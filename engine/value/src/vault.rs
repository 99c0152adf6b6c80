//! The Ansible Vault format, versions 1.1 and 1.2, and the passwords that open it.
//!
//! A vault is a header line and then, in hexadecimal, three hexadecimal lines: salt, HMAC-SHA256 and
//! AES-256-CTR ciphertext. All keys come from the password by PBKDF2.

use std::collections::HashMap;
use std::fmt;
use std::num::NonZeroU32;
use std::sync::{Mutex, PoisonError};

use aes::cipher::{KeyIvInit, StreamCipher};
use ring::{hmac, pbkdf2};

/// The id of a password that was given without one.
pub const DEFAULT_ID: &str = "default";

const MARK: &str = "$ANSIBLE_VAULT";
const ITERATIONS: NonZeroU32 = NonZeroU32::new(10_000).unwrap();
const BLOCK_BYTES: usize = 16;
const LINE_WIDTH: usize = 80;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum VaultError {
    #[error("this is not vault-encrypted data")]
    NotEncrypted,
    #[error("the vault is damaged: {0}")]
    Damaged(&'static str),
    #[error("the vault cipher {0} is not supported")]
    UnsupportedCipher(String),
    #[error("no vault password was given; use --vault-password-file, --vault-id or --ask-vault-pass")]
    NoPassword,
    #[error("decryption failed: no given vault password opens it{}", .id.as_ref().map(|id| format!(" (its vault id is '{id}')")).unwrap_or_default())]
    WrongPassword { id: Option<String> },
    #[error("a vault id cannot contain ';' or a line break")]
    BadId,
    #[error("the system gave no random bytes for the salt")]
    NoRandomness,
}

impl From<VaultError> for crate::Error {
    fn from(error: VaultError) -> Self {
        let kind = if error == VaultError::NoPassword { crate::ErrorKind::NoPassword } else { crate::ErrorKind::Other };
        Self::new(error.to_string()).with_kind(kind)
    }
}

/// A vault password and its id.
#[derive(Clone, PartialEq)]
pub struct Secret {
    id: String,
    password: Vec<u8>,
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Secret").field("id", &self.id).finish_non_exhaustive()
    }
}

impl Secret {
    /// The password is used as given: whoever reads it from a file trims it.
    pub fn new(id: impl Into<String>, password: impl Into<Vec<u8>>) -> Self {
        Self { id: id.into(), password: password.into() }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// The text of a new vault, with a random salt. It is version 1.2 unless the id is the default.
    pub fn encrypt(&self, plain: &[u8]) -> Result<String, VaultError> {
        let salt = ring::rand::generate::<[u8; 32]>(&ring::rand::SystemRandom::new());
        self.encrypt_with_salt(plain, &salt.map_err(|_| VaultError::NoRandomness)?.expose())
    }

    pub fn encrypt_with_salt(&self, plain: &[u8], salt: &[u8]) -> Result<String, VaultError> {
        let mut text = match self.id.as_str() {
            "" | DEFAULT_ID => format!("{MARK};1.1;AES256\n"),
            id if id.contains([';', '\r', '\n']) => return Err(VaultError::BadId),
            id => format!("{MARK};1.2;AES256;{id}\n"),
        };
        let keys = Keys::derive(&self.password, salt);
        // Counter mode needs no padding, but the format has it.
        let padding = BLOCK_BYTES - plain.len() % BLOCK_BYTES;
        let mut data = [plain, &[padding as u8; BLOCK_BYTES][..padding]].concat();
        keys.apply(&mut data);
        let tag = hmac::sign(&keys.signing, &data);
        let body = hex::encode([salt, tag.as_ref(), &data].map(hex::encode).join("\n"));
        for start in (0..body.len()).step_by(LINE_WIDTH) {
            text += &body[start..body.len().min(start + LINE_WIDTH)];
            text.push('\n');
        }
        Ok(text)
    }
}

/// Whether `data` starts as a vault does.
pub fn is_encrypted(data: impl AsRef<[u8]>) -> bool {
    without_byte_order_mark(data.as_ref()).starts_with(MARK.as_bytes())
}

fn without_byte_order_mark(data: &[u8]) -> &[u8] {
    data.strip_prefix("\u{feff}".as_bytes()).unwrap_or(data)
}

/// The passwords of a run.
#[derive(Default)]
pub struct Keyring {
    secrets: Vec<Secret>,
    ids_must_match: bool,
    /// Deriving keys is slow by design, and every host reads the same values. By password index and salt.
    derived: Mutex<HashMap<(usize, Vec<u8>), Keys>>,
}

impl fmt::Debug for Keyring {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_list().entries(&self.secrets).finish()
    }
}

/// A decrypted vault.
pub struct Opened<'a> {
    pub plain: Vec<u8>,
    /// The password that opened it.
    pub secret: &'a Secret,
    /// The id in its header.
    pub id: Option<String>,
}

impl Opened<'_> {
    /// Its password under the id in its header, which may differ from the id that it was given with.
    pub fn secret_for_resealing(&self) -> Secret {
        Secret::new(self.id.as_deref().unwrap_or(DEFAULT_ID), self.secret.password.clone())
    }
}

impl Keyring {
    pub fn new(secrets: Vec<Secret>) -> Self {
        Self { secrets, ..Self::default() }
    }

    /// Ansible's `vault_id_match`: try only the passwords whose id is the vault's.
    pub fn with_matching_ids(self, ids_must_match: bool) -> Self {
        Self { ids_must_match, ..self }
    }

    pub fn secrets(&self) -> &[Secret] {
        &self.secrets
    }

    pub fn decrypt(&self, vault: impl AsRef<[u8]>) -> Result<Vec<u8>, VaultError> {
        Ok(self.open(vault.as_ref())?.plain)
    }

    /// Tries the passwords with the vault's id first, then the others.
    pub fn open(&self, vault: &[u8]) -> Result<Opened<'_>, VaultError> {
        let Envelope { id, salt, tag, mut data } = Envelope::parse(vault)?;
        if self.secrets.is_empty() {
            return Err(VaultError::NoPassword);
        }
        let wanted = id.as_deref().unwrap_or(DEFAULT_ID);
        let (matching, others): (Vec<_>, Vec<_>) =
            self.secrets.iter().enumerate().partition(|(_, secret)| secret.id == wanted);
        for (index, secret) in matching.into_iter().chain(others.into_iter().filter(|_| !self.ids_must_match)) {
            let keys = self.keys(index, &salt);
            if hmac::verify(&keys.signing, &data, &tag).is_ok() {
                keys.apply(&mut data);
                let padding =
                    data.last().map(|&last| usize::from(last)).filter(|last| (1..=BLOCK_BYTES).contains(last));
                let length = padding.and_then(|padding| data.len().checked_sub(padding));
                data.truncate(length.ok_or(VaultError::Damaged("its padding is wrong"))?);
                return Ok(Opened { plain: data, secret, id });
            }
        }
        Err(VaultError::WrongPassword { id })
    }

    fn keys(&self, index: usize, salt: &[u8]) -> Keys {
        let mut derived = self.derived.lock().unwrap_or_else(PoisonError::into_inner);
        derived
            .entry((index, salt.to_vec()))
            .or_insert_with(|| Keys::derive(&self.secrets[index].password, salt))
            .clone()
    }
}

#[derive(Clone)]
struct Keys {
    cipher: [u8; 32],
    signing: hmac::Key,
    counter: [u8; BLOCK_BYTES],
}

impl Keys {
    fn derive(password: &[u8], salt: &[u8]) -> Self {
        let mut bytes = [0; 80];
        pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, ITERATIONS, salt, password, &mut bytes);
        Self {
            cipher: std::array::from_fn(|index| bytes[index]),
            signing: hmac::Key::new(hmac::HMAC_SHA256, &bytes[32..64]),
            counter: std::array::from_fn(|index| bytes[64 + index]),
        }
    }

    fn apply(&self, data: &mut [u8]) {
        ctr::Ctr128BE::<aes::Aes256>::new(&self.cipher.into(), &self.counter.into()).apply_keystream(data);
    }
}

struct Envelope {
    id: Option<String>,
    salt: Vec<u8>,
    tag: Vec<u8>,
    data: Vec<u8>,
}

impl Envelope {
    fn parse(vault: &[u8]) -> Result<Self, VaultError> {
        let vault = without_byte_order_mark(vault).trim_ascii();
        let (header, body) = vault.split_at(vault.iter().position(|&byte| byte == b'\n').unwrap_or(vault.len()));
        let header = String::from_utf8_lossy(header);
        let id = match header.split(';').map(str::trim).collect::<Vec<_>>()[..] {
            [MARK, _, "AES256"] => None,
            [MARK, _, "AES256", id] => Some(id.to_owned()),
            [MARK, _, cipher, ..] if cipher.bytes().all(|byte| byte.is_ascii_alphanumeric()) && cipher != "AES256" => {
                return Err(VaultError::UnsupportedCipher(cipher.into()));
            }
            [MARK, ..] => return Err(VaultError::Damaged("its first line is not a header; in YAML, write `!vault |`")),
            _ => return Err(VaultError::NotEncrypted),
        };
        let decode = |digits: &[u8]| hex::decode(digits).map_err(|_| VaultError::Damaged("it is not hexadecimal"));
        let digits: Vec<u8> = body.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
        let body = decode(&digits)?;
        let mut fields = body.splitn(3, |&byte| byte == b'\n').map(decode);
        let mut field = || fields.next().unwrap_or(Err(VaultError::Damaged("it is cut short")));
        Ok(Self { id, salt: field()?, tag: field()?, data: field()? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Made by `ansible-vault` with the password `sesame`.
    const PLAIN_ID: &str = "$ANSIBLE_VAULT;1.1;AES256
32393235663136376433306332323164656430373665366337666266386364396433333732316364
3633303138306138386264633361343833313438373435370a363434656361363037326261393538
61383735393564336537366632373638613761633330376437396536353939323862366636373363
6239643632323132380a336538346530376639643537316261636235616236326336653335373032
6264
";
    const WITH_ID: &str = "$ANSIBLE_VAULT;1.2;AES256;prod
34656362643166373964663936383833373762383963666433363265646164326435386461653139
3537386532376561393766623663373564613365643330630a636632623833643662303438396166
31646265666635623935313737303436643337346638633236306530613430376165386235393130
3837626566356235640a383861613066326539633362343833623163386232336366393532643464
3464
";

    fn keyring(id: &str, password: &str) -> Keyring {
        Keyring::new(vec![Secret::new("other", "no"), Secret::new(id, password)])
    }

    #[test]
    fn reads_and_writes_what_ansible_wrote() {
        for (id, vault) in [(DEFAULT_ID, PLAIN_ID), ("prod", WITH_ID)] {
            assert_eq!(keyring("any", "sesame").decrypt(vault).unwrap(), "clé: 1\n".as_bytes());
            let salt = Envelope::parse(vault.as_bytes()).unwrap().salt;
            assert_eq!(Secret::new(id, "sesame").encrypt_with_salt("clé: 1\n".as_bytes(), &salt).unwrap(), vault);
        }
    }

    #[test]
    fn reads_a_vault_as_an_editor_saved_it() {
        let saved = format!("\u{feff}{}", WITH_ID.trim_end().replace('\n', "\r\n"));
        assert!(is_encrypted(&saved));
        assert_eq!(keyring("prod", "sesame").decrypt(saved).unwrap(), "clé: 1\n".as_bytes());
    }

    #[test]
    fn says_why_a_vault_stays_shut() {
        let wrong = Err(VaultError::WrongPassword { id: Some("prod".into()) });
        assert_eq!(keyring("prod", "barley").decrypt(WITH_ID), wrong);
        assert_eq!(keyring("test", "sesame").with_matching_ids(true).decrypt(WITH_ID), wrong);
        assert_eq!(Keyring::default().decrypt(WITH_ID), Err(VaultError::NoPassword));
        assert_eq!(Keyring::default().decrypt("text"), Err(VaultError::NotEncrypted));
    }

    #[test]
    fn any_content_comes_back_and_no_truncation_passes() {
        let keyring = Keyring::new(vec![Secret::new("prod", "sesame")]);
        let mut random = fastrand::Rng::with_seed(1);
        for length in [0, 1, 15, 16, 17, 1000] {
            let plain: Vec<u8> = (0..length).map(|_| random.u8(..)).collect();
            let vault = keyring.secrets()[0].encrypt(&plain).unwrap();
            assert_eq!(keyring.decrypt(&vault).unwrap(), plain);
            assert!((0..20).all(|_| keyring.decrypt(&vault[..random.usize(..vault.len() - 1)]).is_err()));
        }
    }
}
