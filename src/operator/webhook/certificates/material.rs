//! Makes a CA and a serving certificate, and checks those that a Secret holds.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use rustls::RootCertStore;
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::CertifiedKey;
use serde_json::{Value, json};
use time::OffsetDateTime;
use x509_parser::extensions::GeneralName;
use x509_parser::parse_x509_certificate;

/// A certificate is valid from this long before it is made, for API servers whose clock is behind.
const BACKDATING: Duration = Duration::from_secs(3600);

/// A Secret's three entries, in cert-manager's layout.
#[derive(Clone, PartialEq, Eq, derive_more::Debug)]
pub struct Pem {
    pub certificate: String,
    #[debug(skip)]
    pub key: String,
    #[debug(skip)]
    pub authority: String,
}

/// No variant quotes the Secret, so that a key cannot reach a log.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Unusable {
    #[error("it does not exist")]
    Missing,
    #[error("its {0} is missing or is not valid PEM")]
    Malformed(&'static str),
    #[error("its tls.key is not the key of its tls.crt, or is of an unsupported type")]
    WrongKey,
    #[error("its tls.crt has expired")]
    Expired,
    #[error("its tls.crt is not for {0}")]
    WrongHost(String),
    #[error("its ca.crt does not vouch for its tls.crt ({0})")]
    Untrusted(rustls::Error),
}

/// A certificate that the API server will accept, given `authorities`.
pub struct Material {
    pub key: Arc<CertifiedKey>,
    /// Each in PEM, written the same way whatever its source.
    pub authorities: Vec<String>,
    issued: OffsetDateTime,
    pub expires: OffsetDateTime,
}

impl Pem {
    /// Each certificate has a CA of its own, whose key is thrown away: nothing else can ever be signed with it.
    pub fn issue(hosts: Vec<String>, now: OffsetDateTime, lifetime: Duration) -> Result<Self, rcgen::Error> {
        let params = |hosts, name: String| {
            let mut params = CertificateParams::new(hosts)?;
            params.distinguished_name.push(DnType::CommonName, name);
            (params.not_before, params.not_after) = (now - BACKDATING, now + lifetime);
            Ok::<_, rcgen::Error>(params)
        };
        let mut authority = params(Vec::new(), format!("podtailor CA {}", now.unix_timestamp_nanos()))?;
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let mut serving = params(hosts, "podtailor webhook".to_owned())?;
        serving.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        serving.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        serving.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        Ok(Self {
            certificate: serving.signed_by(&key, &authority)?.pem(),
            key: key.serialize_pem(),
            authority: authority.pem(),
        })
    }

    /// From a Secret's `data`. An entry that cannot be decoded is empty.
    pub fn from_data(data: &Value) -> Self {
        let entry = |name: &str| decode(data[name].as_str().unwrap_or_default());
        Self { certificate: entry("tls.crt"), key: entry("tls.key"), authority: entry("ca.crt") }
    }

    pub fn to_data(&self) -> Value {
        let entry = |text: &str| BASE64_STANDARD.encode(text);
        json!({"tls.crt": entry(&self.certificate), "tls.key": entry(&self.key), "ca.crt": entry(&self.authority)})
    }

    /// The names and addresses that the certificate is for.
    pub fn hosts(&self) -> Vec<String> {
        let Ok(der) = CertificateDer::from_pem_slice(self.certificate.as_bytes()) else { return Vec::new() };
        let Ok((_, certificate)) = parse_x509_certificate(&der) else { return Vec::new() };
        let names = certificate.subject_alternative_name().ok().flatten();
        let host = |name: &GeneralName| match *name {
            GeneralName::DNSName(name) => name.is_ascii().then(|| name.to_owned()),
            GeneralName::IPAddress(&[a, b, c, d]) => Some(std::net::Ipv4Addr::new(a, b, c, d).to_string()),
            GeneralName::IPAddress(bytes) => {
                Some(std::net::Ipv6Addr::from(<[u8; 16]>::try_from(bytes).ok()?).to_string())
            }
            _ => None,
        };
        names.iter().flat_map(|names| &names.value.general_names).filter_map(host).collect()
    }

    pub fn check(&self, host: &str, now: OffsetDateTime) -> Result<Material, Unusable> {
        let chain = certificates(&self.certificate).ok_or(Unusable::Malformed("tls.crt"))?;
        let authorities = certificates(&self.authority).ok_or(Unusable::Malformed("ca.crt"))?;
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes()).map_err(|_| Unusable::Malformed("tls.key"))?;
        let (leaf, intermediates) = chain.split_first().ok_or(Unusable::Malformed("tls.crt"))?;
        let validity = parse_x509_certificate(leaf).map_err(|_| Unusable::Malformed("tls.crt"))?.1.validity().clone();
        let issued = validity.not_before.to_datetime() + BACKDATING;
        let expires = validity.not_after.to_datetime();
        if expires <= now {
            return Err(Unusable::Expired);
        }

        let parsed = ParsedCertificate::try_from(leaf).map_err(|_| Unusable::Malformed("tls.crt"))?;
        if !ServerName::try_from(host).is_ok_and(|name| verify_server_name(&parsed, &name).is_ok()) {
            return Err(Unusable::WrongHost(host.to_owned()));
        }
        let provider = super::crypto();
        // The API server also accepts a certificate that is its own authority, which rustls would not.
        if !authorities.contains(leaf) {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(authorities.iter().cloned());
            let now = UnixTime::since_unix_epoch(Duration::from_secs(now.unix_timestamp().unsigned_abs()));
            let algorithms = provider.signature_verification_algorithms.all;
            verify_server_cert_signed_by_trust_anchor(&parsed, &roots, intermediates, now, algorithms)
                .map_err(Unusable::Untrusted)?;
        }
        let key = CertifiedKey::from_der(chain, key, &provider).map_err(|_| Unusable::WrongKey)?;
        Ok(Material { key: Arc::new(key), authorities: authorities.iter().map(to_pem).collect(), issued, expires })
    }
}

impl Material {
    /// After two thirds of its own life, or of `lifetime` if that has been shortened since.
    pub fn renewal(&self, lifetime: Duration) -> OffsetDateTime {
        self.issued + (self.expires - self.issued).unsigned_abs().min(lifetime) * 2 / 3
    }

    /// Whether a `caBundle`, in base64, holds all its authorities.
    pub fn is_trusted_by(&self, bundle: &str) -> bool {
        let bundle = decode(bundle);
        self.authorities.iter().all(|authority| bundle.contains(authority))
    }

    pub fn is(&self, other: &Material) -> bool {
        self.key.cert == other.key.cert && self.authorities == other.authorities
    }
}

fn decode(base64: &str) -> String {
    String::from_utf8_lossy(&BASE64_STANDARD.decode(base64).unwrap_or_default()).into_owned()
}

fn certificates(pem: &str) -> Option<Vec<CertificateDer<'static>>> {
    let certificates: Vec<_> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<_, _>>().ok()?;
    (!certificates.is_empty()).then_some(certificates)
}

/// Written afresh, so that nothing else in `ca.crt`, such as a key, is ever published.
fn to_pem(certificate: &CertificateDer) -> String {
    let lines: Vec<_> = certificate.chunks(48).map(|line| BASE64_STANDARD.encode(line)).collect();
    format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", lines.join("\n"))
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    const HOST: &str = "podtailor.system.svc";
    const DAY: Duration = Duration::from_secs(24 * 3600);

    pub fn start() -> OffsetDateTime {
        OffsetDateTime::from_unix_timestamp(1_800_000_000).unwrap()
    }

    fn pem() -> Pem {
        Pem::issue(vec![HOST.to_owned(), "::1".to_owned(), "127.0.0.1".to_owned()], start(), 3 * DAY).unwrap()
    }

    pub fn material() -> Material {
        pem().check(HOST, start()).unwrap()
    }

    #[test]
    fn certificate_survives_its_secret() {
        let stored = Pem::from_data(&pem().to_data());
        assert_eq!(stored.hosts(), [HOST, "::1", "127.0.0.1"]);
        for host in stored.hosts() {
            assert_eq!(stored.check(&host, start()).unwrap().expires, start() + 3 * DAY);
        }
    }

    #[test]
    fn renewal_comes_after_two_thirds_of_the_shorter_lifetime() {
        assert_eq!(material().renewal(30 * DAY), start() + 2 * DAY);
        assert_eq!(material().renewal(DAY * 3 / 2), start() + DAY);
    }

    #[test]
    fn each_fault_of_a_secret_is_named() {
        let fault = |pem: Pem, host, now| pem.check(host, now).err().unwrap();
        assert_eq!(fault(Pem { key: pem().key, ..pem() }, HOST, start()), Unusable::WrongKey);
        assert_eq!(fault(Pem { key: "x".into(), ..pem() }, HOST, start()), Unusable::Malformed("tls.key"));
        assert_eq!(fault(Pem { authority: String::new(), ..pem() }, HOST, start()), Unusable::Malformed("ca.crt"));
        assert_eq!(fault(Pem::from_data(&json!({"tls.crt": "?"})), HOST, start()), Unusable::Malformed("tls.crt"));
        assert_eq!(fault(pem(), "other.svc", start()), Unusable::WrongHost("other.svc".into()));
        assert_eq!(fault(pem(), HOST, start() + 3 * DAY), Unusable::Expired);
        assert!(matches!(fault(Pem { authority: pem().authority, ..pem() }, HOST, start()), Unusable::Untrusted(_)));
    }

    #[test]
    fn certificate_may_be_its_own_authority() {
        let mut pem = pem();
        pem.authority = pem.certificate.clone();
        assert!(pem.check(HOST, start()).is_ok());
    }

    #[test]
    fn key_reaches_neither_a_log_nor_a_bundle() {
        let mut pem = pem();
        pem.authority += &pem.key;
        assert!(!format!("{pem:?} {:?}", pem.check(HOST, start()).unwrap().authorities).contains("PRIVATE"));
    }
}
