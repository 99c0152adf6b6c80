//! TLS on a module's own connection: the settings that it asks for, and the words for what goes wrong.

use std::net::Ipv4Addr;
use std::sync::Arc;

use rustls::client::Resumption;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::sign::SingleCertAndKey;
use rustls::version::{TLS12, TLS13};
use rustls::{AlertDescription, CertificateError, ClientConfig, ClientConnection, Error, SupportedCipherSuite};

use super::tls::{crypto_provider, identity, read_store, store_files};
use super::trust::Judge;
use crate::context::Context;
use crate::protocol::{Handshake, TlsFailure};

pub(super) fn failure(reason: &str, message: impl std::fmt::Display) -> TlsFailure {
    TlsFailure { reason: reason.to_owned(), message: message.to_string(), verify_code: None }
}

pub(super) fn client(context: Context, asked: Handshake) -> Result<ClientConnection, TlsFailure> {
    let mut provider = CryptoProvider::clone(&crypto_provider());
    provider.cipher_suites.retain(|suite| match suite {
        SupportedCipherSuite::Tls13(_) => asked.tls_1_3,
        SupportedCipherSuite::Tls12(_) => asked.suites.contains(&suite.suite().into()),
    });
    let versions = [(&TLS13, asked.tls_1_3), (&TLS12, !asked.suites.is_empty())];
    let versions: Vec<_> = versions.into_iter().filter_map(|(version, wanted)| wanted.then_some(version)).collect();
    let mut authorities = Vec::new();
    if let Some(trust) = &asked.trust {
        authorities.extend(CertificateDer::pem_slice_iter(trust.authorities.as_bytes()).flatten());
        if trust.machine {
            authorities.extend(read_store(&store_files(context)));
        }
    }
    // An address is never sent as a name, so this one stands for none.
    let name = match asked.server_name {
        Some(name) => ServerName::try_from(name).map_err(|error| failure("SSL3_EXT_INVALID_SERVERNAME", error))?,
        None => Ipv4Addr::UNSPECIFIED.into(),
    };
    let judge = Judge { trust: asked.trust, authorities, algorithms: provider.signature_verification_algorithms };
    let builder = ClientConfig::builder_with_provider(Arc::new(provider)).with_protocol_versions(&versions);
    let builder = builder.map_err(|_| failure("NO_PROTOCOLS_AVAILABLE", "only TLS 1.2 and 1.3 are supported"))?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(judge));
    let mut configuration = match &asked.identity {
        Some((certificate, key)) => {
            let identity = identity(certificate.as_bytes(), key.as_bytes()).map_err(|why| failure("PEM_LIB", why))?;
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))
        }
        None => builder.with_no_client_auth(),
    };
    configuration.resumption = Resumption::disabled();
    configuration.alpn_protocols = asked.protocols.into_iter().map(String::into_bytes).collect();
    ClientConnection::new(Arc::new(configuration), name).map_err(|error| explain(&error))
}

pub(super) fn explain(error: &Error) -> TlsFailure {
    if let Error::InvalidCertificate(CertificateError::Other(reason)) = error
        && let Some(ours) = reason.0.downcast_ref::<TlsFailure>()
    {
        return ours.clone();
    }
    let reason = match error {
        Error::InvalidMessage(_) => "WRONG_VERSION_NUMBER",
        Error::InvalidCertificate(_) => "BAD_SIGNATURE",
        Error::PeerIncompatible(_) => "UNSUPPORTED_PROTOCOL",
        Error::AlertReceived(AlertDescription::CertificateRequired) => "TLSV13_ALERT_CERTIFICATE_REQUIRED",
        Error::AlertReceived(AlertDescription::UnknownCA) => "TLSV1_ALERT_UNKNOWN_CA",
        Error::AlertReceived(AlertDescription::ProtocolVersion) => "TLSV1_ALERT_PROTOCOL_VERSION",
        Error::AlertReceived(AlertDescription::HandshakeFailure) => "SSLV3_ALERT_HANDSHAKE_FAILURE",
        _ => return failure("PROTOCOL_ERROR", error),
    };
    failure(reason, format_args!("{} ({error})", reason.to_ascii_lowercase().replace('_', " ")))
}
