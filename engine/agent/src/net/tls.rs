//! Whom to trust over TLS, and how to prove who we are.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use playbox_spelling::text_path;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{Resumption, WebPkiServerVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, InconsistentKeys, RootCertStore, SignatureScheme};

use super::p521;
use super::unusable::Unusable;
use crate::context::Context;
use crate::protocol::Tls;

/// Where Debian and Alpine, Red Hat, SUSE and macOS keep their authorities.
const BUNDLES: [&str; 5] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

/// The files of the machine's authorities. As for OpenSSL, two variables can name others.
pub(super) fn store_files(context: Context) -> Vec<PathBuf> {
    let named = |name| {
        context
            .variable(name)
            .filter(|path| !path.is_empty())
            .map(|path| context.host.directory.join(text_path(path).into_os_string()))
    };
    let bundle =
        named("SSL_CERT_FILE").or_else(|| BUNDLES.iter().map(Path::new).find(|path| path.exists()).map(Into::into));
    let folder = named("SSL_CERT_DIR").and_then(|folder| folder.read_dir().ok());
    bundle.into_iter().chain(folder.into_iter().flatten().flatten().map(|entry| entry.path())).collect()
}

pub(super) fn read_store(files: &[PathBuf]) -> Vec<CertificateDer<'static>> {
    files.iter().flat_map(CertificateDer::pem_file_iter).flat_map(|file| file.map_while(Result::ok)).collect()
}

#[allow(deprecated, reason = "the other provider is far larger, and slow to build")]
pub fn crypto_provider() -> Arc<rustls::crypto::CryptoProvider> {
    static PROVIDER: LazyLock<Arc<rustls::crypto::CryptoProvider>> = LazyLock::new(|| {
        let mut provider = ring::default_provider();
        provider.signature_verification_algorithms = p521::added_to(provider.signature_verification_algorithms);
        Arc::new(provider)
    });
    PROVIDER.clone()
}

pub(super) fn configure(tls: &Tls, store: &[PathBuf]) -> Result<Arc<ClientConfig>, Unusable> {
    let provider = crypto_provider();
    let mut verifier = Verifier { trusted: None, algorithms: provider.signature_verification_algorithms };
    if tls.verify {
        let certificates: Vec<_> = match &tls.authorities {
            Some(pem) => CertificateDer::pem_slice_iter(pem).flatten().collect(),
            None => read_store(store),
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().cloned());
        let chains =
            WebPkiServerVerifier::builder_with_provider(Arc::new(roots), provider.clone()).build().map_err(|_| {
                match tls.authorities {
                    Some(_) => Unusable::NoAuthorityGiven,
                    None => Unusable::NoAuthorityInstalled,
                }
            })?;
        verifier.trusted = Some((chains, certificates));
    }
    let builder =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions().map_err(Unusable::Tls)?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let mut configuration = match &tls.client_certificate {
        Some(certificate) => {
            // The key may be in the certificate's file.
            let identity = identity(certificate, tls.client_key.as_ref().unwrap_or(certificate))?;
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))
        }
        None => builder.with_no_client_auth(),
    };
    // A resumed session would pass over the certificate that the server has now.
    configuration.resumption = Resumption::disabled();
    Ok(Arc::new(configuration))
}

pub(super) fn identity(certificate: &[u8], key: &[u8]) -> Result<CertifiedKey, Unusable> {
    let chain: Vec<_> = CertificateDer::pem_slice_iter(certificate).flatten().collect();
    let key = PrivateKeyDer::from_pem_slice(key).map_err(|_| Unusable::KeyForm)?;
    let signer = ring::sign::any_supported_type(&key).ok().or_else(|| p521::signing_key(&key));
    let identity = CertifiedKey::new(chain, signer.ok_or(Unusable::KeyKind)?);
    match identity.keys_match() {
        _ if identity.cert.is_empty() => Err(Unusable::CertificateForm),
        Err(rustls::Error::InconsistentKeys(InconsistentKeys::KeyMismatch)) => Err(Unusable::KeyMismatch),
        // It is for the server to judge the certificate. webpki cannot even read one of version 1, as MicroK8s makes.
        _ => Ok(identity),
    }
}

#[derive(Debug)]
struct Verifier {
    /// The check of chains, and the certificates that it starts from. With `None`, any server is accepted.
    trusted: Option<(Arc<WebPkiServerVerifier>, Vec<CertificateDer<'static>>)>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some((chains, certificates)) = &self.trusted else { return Ok(ServerCertVerified::assertion()) };
        match chains.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            // `openssl req -x509` marks a self-signed certificate as an authority, which webpki will not
            // have as a server's. OpenSSL accepts it if it is itself trusted. Its dates are checked first.
            Err(rustls::Error::InvalidCertificate(CertificateError::Other(reason)))
                if format!("{reason:?}").contains("CaUsedAsEndEntity")
                    && certificates.iter().any(|known| known == certificate) =>
            {
                rustls::client::verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            result => result,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        match self.trusted {
            Some(_) => verify_tls12_signature(message, certificate, signature, &self.algorithms),
            None => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        match self.trusted {
            Some(_) => verify_tls13_signature(message, certificate, signature, &self.algorithms),
            None => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
