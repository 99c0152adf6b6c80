//! Judges a server's certificate for Python's `ssl`, whose checks are OpenSSL's.
//!
//! webpki builds the chain. It takes an authority on trust, whatever its dates and purposes, so those are checked here.

use std::cell::Cell;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, ServerName, SignatureVerificationAlgorithm, UnixTime};
use rustls::{CertificateError, DigitallySignedStruct, OtherError, SignatureScheme};
use webpki::{EndEntityCert, KeyUsage, VerifiedPath};

use super::x509::{Certificate, extension};
use crate::protocol::{TlsFailure, Trust};

const SIGNS_CERTIFICATES: u8 = 0x04;
const SERVES: u8 = 0x80 | 0x20 | 0x08;

/// OpenSSL's number and words.
#[derive(Clone, Copy)]
struct Flaw(u32, &'static str);

const UNREADABLE: Flaw = Flaw(1, "the certificate cannot be read");
const NO_ROOT: Flaw = Flaw(2, "unable to get issuer certificate");
const BAD_SIGNATURE: Flaw = Flaw(7, "certificate signature failure");
const NOT_YET: Flaw = Flaw(9, "certificate is not yet valid");
const EXPIRED: Flaw = Flaw(10, "certificate has expired");
const SELF_SIGNED: Flaw = Flaw(18, "self-signed certificate");
const SELF_SIGNED_IN_CHAIN: Flaw = Flaw(19, "self-signed certificate in certificate chain");
const NO_ISSUER: Flaw = Flaw(20, "unable to get local issuer certificate");
const TOO_DEEP: Flaw = Flaw(25, "path length constraint exceeded");
const PURPOSE: Flaw = Flaw(26, "unsuitable certificate purpose");
const CRITICAL: Flaw = Flaw(34, "unhandled critical extension");
const OUTSIDE_CONSTRAINTS: Flaw = Flaw(47, "permitted subtree violation");
const NO_AUTHORITY: Flaw = Flaw(79, "invalid CA certificate");
const NO_AUTHORITY_KEY: Flaw = Flaw(85, "Missing Authority Key Identifier");
const NO_SUBJECT_KEY: Flaw = Flaw(86, "Missing Subject Key Identifier");
const LAX_CONSTRAINTS: Flaw = Flaw(89, "Basic Constraints of CA cert not marked critical");
const NO_KEY_USAGE: Flaw = Flaw(92, "CA cert does not include key usage extension");
const STRAY_SIGNING: Flaw = Flaw(82, "Key usage keyCertSign invalid for non-CA cert");

fn require(condition: bool, flaw: Flaw) -> Result<(), Flaw> {
    if condition { Ok(()) } else { Err(flaw) }
}

fn rejection(code: u32, message: String) -> rustls::Error {
    let failure = TlsFailure { reason: "CERTIFICATE_VERIFY_FAILED".into(), message, verify_code: Some(code) };
    CertificateError::Other(OtherError(Arc::new(failure))).into()
}

impl From<Flaw> for rustls::Error {
    fn from(Flaw(code, words): Flaw) -> Self {
        rejection(code, words.to_owned())
    }
}

#[derive(Debug)]
pub(super) struct Judge {
    pub trust: Option<Trust>,
    pub authorities: Vec<CertificateDer<'static>>,
    pub algorithms: WebPkiSupportedAlgorithms,
}

impl Judge {
    /// Gives whether an authority of the chain limits the names below it.
    fn check_chain(
        &self,
        trust: &Trust,
        der: &CertificateDer,
        leaf: &Certificate,
        sent: &[CertificateDer],
        now: UnixTime,
    ) -> Result<bool, rustls::Error> {
        let check = |above: &[&Certificate]| {
            check_path(trust, leaf, above, now)?;
            Ok(above.iter().any(|authority| authority.extension(extension::NAME_CONSTRAINTS).is_some()))
        };
        if self.authorities.iter().any(|known| known == der) && (leaf.is_root() || trust.partial_chain) {
            return check(&[]).map_err(|flaw: Flaw| flaw.into());
        }
        require(!leaf.is_root(), SELF_SIGNED)?;
        let known = self.authorities.iter().filter_map(|der| Some((der, Certificate::read(der)?)));
        let (ends, between): (Vec<_>, Vec<_>) = known.partition(|(_, known)| known.is_root() || trust.partial_chain);
        let missing = match sent.iter().filter_map(|der| Certificate::read(der)).any(|sent| sent.is_root()) {
            true => SELF_SIGNED_IN_CHAIN,
            false if between.iter().any(|(_, known)| known.subject == leaf.issuer) => NO_ROOT,
            false => NO_ISSUER,
        };
        // Authorities may share a name and a key, as when one is renewed. Any that passes will do.
        let verdict = Cell::new(Err(missing));
        let passes = |path: &[&Certificate]| {
            verdict.set(check(path));
            verdict.get().is_ok()
        };
        if leaf.is_version_1 {
            let signed = |issuer: &Certificate| is_signed(self.algorithms.all, issuer, leaf);
            let mut issuers = ends.iter().filter(|(_, end)| end.subject == leaf.issuer && signed(end));
            let is_constrained = issuers.any(|(_, issuer)| passes(&[issuer])) && verdict.get()?;
            // Nothing here would hold its subject to them.
            require(!is_constrained, OUTSIDE_CONSTRAINTS)?;
            return Ok(verdict.get()?);
        }
        let anchors: Vec<_> = ends.iter().filter_map(|(der, _)| webpki::anchor_from_trusted_cert(der).ok()).collect();
        let helpers = sent.iter().map(|der| CertificateDer::from(der.as_ref()));
        let helpers: Vec<_> =
            helpers.chain(between.iter().map(|(der, _)| CertificateDer::from(der.as_ref()))).collect();
        let check_whole = |path: &VerifiedPath| {
            let middle: Vec<_> = path.intermediate_certificates().map(|certificate| certificate.der()).collect();
            let middle: Option<Vec<_>> = middle.iter().map(|der| Certificate::read(der)).collect();
            let middle = middle.ok_or(webpki::Error::BadDer)?;
            let is_anchor = |der| webpki::anchor_from_trusted_cert(der).is_ok_and(|anchor| anchor == *path.anchor());
            let mut anchors = ends.iter().filter(|(der, _)| is_anchor(*der));
            let holds = anchors.any(|(_, end)| passes(&middle.iter().chain([end]).collect::<Vec<_>>()));
            if holds { Ok(()) } else { Err(webpki::Error::UnknownIssuer) }
        };
        let built = EndEntityCert::try_from(der).and_then(|leaf| {
            let usage = KeyUsage::server_auth();
            leaf.verify_for_usage(self.algorithms.all, &anchors, &helpers, now, usage, None, Some(&check_whole))
                .map(drop)
        });
        Err(match built {
            Ok(()) => return Ok(verdict.get()?),
            Err(webpki::Error::UnknownIssuer) => verdict.get().err().unwrap_or(missing),
            Err(webpki::Error::CertExpired { .. }) => EXPIRED,
            Err(webpki::Error::CertNotValidYet { .. }) => NOT_YET,
            Err(webpki::Error::InvalidSignatureForPublicKey) => BAD_SIGNATURE,
            Err(webpki::Error::EndEntityUsedAsCa) => NO_AUTHORITY,
            Err(webpki::Error::PathLenConstraintViolated) => TOO_DEEP,
            Err(webpki::Error::NameConstraintViolation) => OUTSIDE_CONSTRAINTS,
            Err(webpki::Error::RequiredEkuNotFoundContext(_)) => PURPOSE,
            Err(webpki::Error::UnsupportedCriticalExtension) => CRITICAL,
            Err(other) => return Err(rejection(1, format!("the certificate is not acceptable: {other}"))),
        }
        .into())
    }
}

/// `above` leads from the leaf's issuer to the trusted certificate. The signatures have been checked.
fn check_path(trust: &Trust, leaf: &Certificate, above: &[&Certificate], now: UnixTime) -> Result<(), Flaw> {
    let now = i64::try_from(now.as_secs()).unwrap_or(i64::MAX);
    require(leaf.allows_usage(SERVES), PURPOSE)?;
    for (index, authority) in above.iter().enumerate() {
        let is_old_root = authority.is_version_1 && authority.is_root() && !trust.strict;
        require(authority.depth_below().is_some() || is_old_root, NO_AUTHORITY)?;
        require(authority.allows_usage(SIGNS_CERTIFICATES), NO_AUTHORITY)?;
        let below = above[..index].iter().filter(|below| below.issuer != below.subject).count();
        require(authority.depth_below().is_none_or(|most| below <= most), TOO_DEEP)?;
    }
    for (index, certificate) in [leaf].into_iter().chain(above.iter().copied()).enumerate() {
        require(now >= certificate.validity.0, NOT_YET)?;
        require(now <= certificate.validity.1, EXPIRED)?;
        require(certificate.is_for_servers(), PURPOSE)?;
        require(!certificate.has_unknown_critical_extension(), CRITICAL)?;
        if trust.strict && !above.is_empty() && !certificate.is_version_1 {
            check_strictly(certificate, index == above.len())?;
        }
    }
    Ok(())
}

fn check_strictly(certificate: &Certificate, is_last: bool) -> Result<(), Flaw> {
    let has = |number| certificate.extension(number).is_some();
    require(is_last || has(extension::AUTHORITY_KEY), NO_AUTHORITY_KEY)?;
    if certificate.depth_below().is_none() {
        return require(!has(extension::KEY_USAGE) || !certificate.allows_usage(SIGNS_CERTIFICATES), STRAY_SIGNING);
    }
    require(certificate.extension(extension::CONSTRAINTS).is_some_and(|it| it.is_critical), LAX_CONSTRAINTS)?;
    require(has(extension::KEY_USAGE), NO_KEY_USAGE)?;
    require(has(extension::SUBJECT_KEY), NO_SUBJECT_KEY)
}

fn is_signed(algorithms: &[&dyn SignatureVerificationAlgorithm], issuer: &Certificate, leaf: &Certificate) -> bool {
    let mut named = algorithms.iter().filter(|it| it.signature_alg_id().as_ref() == leaf.signature_algorithm);
    named.any(|algorithm| verifies(*algorithm, issuer, leaf.signed, leaf.signature))
}

fn verifies(
    algorithm: &dyn SignatureVerificationAlgorithm,
    by: &Certificate,
    message: &[u8],
    signature: &[u8],
) -> bool {
    algorithm.public_key_alg_id().as_ref() == by.key_algorithm
        && algorithm.verify_signature(by.key, message, signature).is_ok()
}

/// A wildcard stands for one whole label, with two more after it.
fn name_matches(pattern: &[u8], name: &str) -> bool {
    match pattern.strip_prefix(b"*.") {
        Some(domain) => {
            domain.contains(&b'.')
                && name.split_once('.').is_some_and(|(_, rest)| domain.eq_ignore_ascii_case(rest.as_bytes()))
        }
        None => pattern.eq_ignore_ascii_case(name.as_bytes()),
    }
}

impl ServerCertVerifier for Judge {
    fn verify_server_cert(
        &self,
        der: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(trust) = &self.trust else { return Ok(ServerCertVerified::assertion()) };
        let leaf = Certificate::read(der).ok_or(UNREADABLE)?;
        let is_constrained = self.check_chain(trust, der, &leaf, intermediates, now)?;
        let (text, is_address) = (name.to_str(), matches!(name, ServerName::IpAddress(_)));
        let is_listed =
            || EndEntityCert::try_from(der).and_then(|it| it.verify_is_valid_for_subject_name(name)).is_ok();
        // OpenSSL holds a common name to an authority's constraints, if no name is listed. webpki does not.
        require(
            !is_constrained || leaf.lists_dns_names() || leaf.common_names().next().is_none(),
            OUTSIDE_CONSTRAINTS,
        )?;
        let falls_back = trust.common_name && !is_address && !leaf.lists_dns_names();
        if !trust.name || is_listed() || (falls_back && leaf.common_names().any(|it| name_matches(it, &text))) {
            return Ok(ServerCertVerified::assertion());
        }
        let (code, kind) = if is_address { (64, "IP address") } else { (62, "Hostname") };
        Err(rejection(code, format!("{kind} mismatch, certificate is not valid for '{text}'.")))
    }

    // Signatures are checked even where the chain is not, since a program may go on to check a fingerprint.
    fn verify_tls12_signature(
        &self,
        message: &[u8],
        der: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let leaf = Certificate::read(der).ok_or(UNREADABLE)?;
        let named = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        let holds = named.flat_map(|(_, all)| *all).any(|it| verifies(*it, &leaf, message, signed.signature()));
        holds.then(HandshakeSignatureValid::assertion).ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        der: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let leaf = Certificate::read(der).ok_or(UNREADABLE)?;
        verify_tls13_signature_with_raw_key(message, &leaf.key_info.into(), signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
