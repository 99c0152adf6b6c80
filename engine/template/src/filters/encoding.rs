//! Base64, digests, UUIDs and vaults.

use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE, Engine as _};
use playbox_value::vault::{Keyring, Secret, is_encrypted};
use playbox_value::{Args, Error, Result, Value, Vaulted, bail};
use sha2::Digest;

use crate::jinja::support::{bytes, flag, given, required, simple, spelled, string, string_method, string_or};
use crate::jinja::{Library, Scope, Takes};

pub fn register(library: &mut Library) {
    library.filter("b64encode", |scope, input, args| {
        let [charset, url_safe] = args.bind(["encoding", "urlsafe"])?;
        let alphabet = if flag(url_safe, false) { BASE64_URL_SAFE } else { BASE64_STANDARD };
        Ok(alphabet.encode(encode_text(scope, input, charset)?).into())
    });
    library.filter("b64decode", |scope, input, args| {
        let [charset, url_safe] = args.bind(["encoding", "urlsafe"])?;
        decode_text(scope, decode_base64(&super::regex::subject(input), flag(url_safe, false))?, charset)
    });
    library.filter("hash", |_, input, args| digest(string_or(args.bind(["hashtype"])?[0], "sha1")?, input));
    for (name, algorithm) in [("md5", "md5"), ("sha1", "sha1"), ("checksum", "sha1")] {
        simple(library, name, move |input| digest(algorithm, input));
    }
    library.filter("to_uuid", to_uuid);
    library.filter("vault", vault).volatile();
    library.filter("unvault", unvault).takes(Takes::Anything);
}

/// As Python does, this skips what is not in the alphabet, and insists on padding.
fn decode_base64(text: &str, url_safe: bool) -> Result<Vec<u8>> {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    let standard = |byte: u8| match byte {
        b'-' if url_safe => Some(b'+'),
        b'_' if url_safe => Some(b'/'),
        _ => (byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)).then_some(byte),
    };
    let mut digits: Vec<u8> = text.bytes().filter_map(standard).collect();
    let needed = digits.iter().rposition(|&digit| digit != b'=').map_or(0, |last| (last + 1).next_multiple_of(4));
    digits.truncate(needed);
    LENIENT.decode(digits).map_err(|_| Error::new("the text is not valid base64: its length or padding is wrong"))
}

fn encode_text(scope: &Scope, value: &Value, encoding: Option<&Value>) -> Result<Vec<u8>> {
    match given(encoding) {
        Some(_) if !matches!(value, Value::Bytes(_)) => Ok(bytes(&string_method(scope, value, "encode", &[encoding])?)),
        _ => Ok(bytes(value)),
    }
}

/// Bytes that the encoding lacks are kept.
pub fn decode_text(scope: &Scope, data: Vec<u8>, encoding: Option<&Value>) -> Result<Value> {
    match given(encoding).filter(|name| !matches!(&*name.to_str().to_lowercase(), "utf-8" | "utf8")) {
        Some(encoding) => scope.call_method(
            &Value::Bytes(data.into()),
            "decode",
            &Args::new([encoding.clone(), "surrogateescape".into()]),
        ),
        None => Ok(spelled(data)),
    }
}

fn digest(algorithm: &str, input: &Value) -> Result<Value> {
    fn hexadecimal<D: Digest>(data: &[u8]) -> String {
        hex::encode(D::digest(data))
    }
    let function = match algorithm.to_lowercase().replace(['-', '_', '/'], "").as_str() {
        "md5" => hexadecimal::<md5::Md5>,
        "sha1" => hexadecimal::<sha1::Sha1>,
        "sha224" => hexadecimal::<sha2::Sha224>,
        "sha256" => hexadecimal::<sha2::Sha256>,
        "sha384" => hexadecimal::<sha2::Sha384>,
        "sha512" => hexadecimal::<sha2::Sha512>,
        "sha512224" => hexadecimal::<sha2::Sha512_224>,
        "sha512256" => hexadecimal::<sha2::Sha512_256>,
        "sha3224" => hexadecimal::<sha3::Sha3_224>,
        "sha3256" => hexadecimal::<sha3::Sha3_256>,
        "sha3384" => hexadecimal::<sha3::Sha3_384>,
        "sha3512" => hexadecimal::<sha3::Sha3_512>,
        "blake2b" => hexadecimal::<blake2::Blake2b512>,
        "blake2s" => hexadecimal::<blake2::Blake2s256>,
        _ => bail!("unsupported hash type '{algorithm}'"),
    };
    Ok(function(&bytes(input)).into())
}

fn to_uuid(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let namespace = given(args.bind(["namespace"])?[0]);
    let namespace = namespace.map_or("361E6D51-FAEC-444A-9079-341386DA8E2E".into(), Value::to_str);
    let digits = namespace.trim_start_matches("urn:uuid:").replace(['-', '{', '}'], "");
    let Some(prefix) = hex::decode(digits).ok().filter(|prefix| prefix.len() == 16) else {
        bail!("Invalid value '{namespace}' for the namespace: it is not a UUID");
    };
    let mut id = sha1::Sha1::digest([prefix, bytes(input)].concat());
    // Version 5, of the standard variant.
    id[6] = id[6] & 0x0f | 0x50;
    id[8] = id[8] & 0x3f | 0x80;
    Ok([0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex::encode(&id[part])).join("-").into())
}

fn secret(password: Option<&Value>, id: Option<&Value>) -> Result<Secret> {
    Ok(Secret::new(string_or(id, "filter_default")?, &*playbox_spelling::bytes(string(required(password, "secret")?)?)))
}

fn vault(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [password, salt, id, wrap] = args.bind(["secret", "salt", "vault_id", "wrap_object"])?;
    let (secret, plain) = (secret(password, id)?, &*playbox_spelling::bytes(string(input)?));
    let sealed = match given(salt).map(bytes) {
        Some(salt) if salt.is_empty() => bail!("the salt is empty"),
        Some(salt) => secret.encrypt_with_salt(plain, &salt),
        None => secret.encrypt(plain),
    }?;
    Ok(if flag(wrap, false) { Vaulted::new(&sealed, None).open(|_| Ok(plain.to_vec()))?.into() } else { sealed.into() })
}

fn unvault(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [password, id] = args.bind(["secret", "vault_id"])?;
    let (keyring, text) =
        (Keyring::new(vec![secret(password, id)?]), input.ciphertext().map_or_else(|| string(input), Ok)?);
    if !is_encrypted(text) {
        return Ok(text.into());
    }
    Ok(spelled(keyring.decrypt(text)?))
}
