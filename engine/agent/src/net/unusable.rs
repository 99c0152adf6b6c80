//! Why no client can be made for a request.

/// It is shown to the user, so it quotes no URL and no key.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unusable {
    #[error("the proxy's URL is not valid")]
    ProxyUrl,
    #[error("SOCKS proxies are not supported")]
    Socks,
    #[error("the given authorities hold no PEM certificate")]
    NoAuthorityGiven,
    #[error("the machine has no certificate authorities: install its ca-certificates package")]
    NoAuthorityInstalled,
    #[error("the client key is not an unencrypted PEM private key")]
    KeyForm,
    #[error("the client key is not RSA, Ed25519, P-256, P-384 or P-521")]
    KeyKind,
    #[error("the client certificate is not a PEM certificate")]
    CertificateForm,
    #[error("the client key does not belong to the client certificate")]
    KeyMismatch,
    #[error("{0}")]
    Tls(rustls::Error),
}
