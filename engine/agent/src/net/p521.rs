//! ECDSA on the curve P-521, which ring lacks and some clusters' authorities use.

use std::sync::Arc;

use p521::ecdsa::signature::Signer as _;
use p521::ecdsa::signature::hazmat::PrehashVerifier;
use p521::ecdsa::{Signature, VerifyingKey};
use p521::pkcs8::DecodePrivateKey;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{AlgorithmIdentifier, InvalidSignature, PrivateKeyDer, SignatureVerificationAlgorithm, alg_id};
use rustls::sign::{Signer, SigningKey};
use rustls::{SignatureAlgorithm, SignatureScheme};
use sha2::{Digest, Sha256, Sha384, Sha512};

const SCHEME: SignatureScheme = SignatureScheme::ECDSA_NISTP521_SHA512;

/// `None` if the key is of another kind.
pub(super) fn signing_key(key: &PrivateKeyDer) -> Option<Arc<dyn SigningKey>> {
    let secret = match key {
        PrivateKeyDer::Sec1(key) => p521::SecretKey::from_sec1_der(key.secret_sec1_der()).ok()?,
        key => p521::SecretKey::from_pkcs8_der(key.secret_der()).ok()?,
    };
    Some(Arc::new(Key(secret.into())))
}

/// It leaks its lists, so it is for one call.
pub(super) fn added_to(known: WebPkiSupportedAlgorithms) -> WebPkiSupportedAlgorithms {
    const ALL: &[&dyn SignatureVerificationAlgorithm] = &[&With::Sha512, &With::Sha384, &With::Sha256];
    const IN_HANDSHAKES: &[&dyn SignatureVerificationAlgorithm] = &[&With::Sha512];
    WebPkiSupportedAlgorithms {
        all: [known.all, ALL].concat().leak(),
        mapping: [known.mapping, &[(SCHEME, IN_HANDSHAKES)]].concat().leak(),
    }
}

#[derive(Debug, Clone)]
struct Key(p521::ecdsa::SigningKey);

impl SigningKey for Key {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        offered.contains(&SCHEME).then(|| Box::new(self.clone()) as _)
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::ECDSA
    }
}

impl Signer for Key {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rustls::Error> {
        let signature: Signature =
            self.0.try_sign(message).map_err(|error| rustls::Error::General(error.to_string()))?;
        Ok(signature.to_der().as_bytes().to_vec())
    }

    fn scheme(&self) -> SignatureScheme {
        SCHEME
    }
}

#[derive(Debug)]
enum With {
    Sha256,
    Sha384,
    Sha512,
}

impl SignatureVerificationAlgorithm for With {
    fn verify_signature(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        let digest = match self {
            // The library refuses so short a digest. Zeros before it leave the number as it is.
            Self::Sha256 => [&[0; 32], &Sha256::digest(message)[..]].concat(),
            Self::Sha384 => Sha384::digest(message).to_vec(),
            Self::Sha512 => Sha512::digest(message).to_vec(),
        };
        let verify = |key: VerifyingKey| key.verify_prehash(&digest, &Signature::from_der(signature)?);
        VerifyingKey::from_sec1_bytes(key).and_then(verify).map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        alg_id::ECDSA_P521
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        match self {
            Self::Sha256 => alg_id::ECDSA_SHA256,
            Self::Sha384 => alg_id::ECDSA_SHA384,
            Self::Sha512 => alg_id::ECDSA_SHA512,
        }
    }
}
