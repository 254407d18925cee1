//! A Runner trusts the authority of the day on which its Pod was made. So each authority signs its successor, and a
//! replica presents that chain: no Runner has to learn of a rotation, and no old key is kept.
//!
//! Nothing expires, so neither a wrong clock nor a forgotten renewal can cut a Runner off.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::{ByteString, api::core::v1::Secret};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use rustls::{
    ServerConfig,
    pki_types::{CertificateDer, PrivatePkcs8KeyDer, pem::PemObject},
};
use tokio_rustls::TlsAcceptor;

use super::Error;
use crate::protocol::tls::{self, LINK_SERVER_NAME};

const CERTIFICATE: &str = "ca.crt";
const KEY: &str = "ca.key";
const ROTATIONS: &str = "rotations";
const CHAIN: &str = "chain.crt";
const PEM_END: &str = "-----END CERTIFICATE-----\n";
/// rustls follows no longer a chain, so a Runner outlives this many rotations.
const LONGEST_CHAIN: usize = 6;

pub struct Authority {
    /// In PEM.
    pub certificate: String,
    pub rotations: u32,
    key: KeyPair,
    /// This authority and its predecessors, each as the one before signed it. In PEM, the newest first.
    chain: String,
}

impl Authority {
    pub fn first() -> Result<Self, Error> {
        Self::generate(0)
    }

    pub fn successor(&self) -> Result<Self, Error> {
        let next = Self::generate(self.rotations.wrapping_add(1))?;
        let mut chain = params(next.rotations).signed_by(&next.key, &self.issuer())?.pem();
        chain.extend(self.chain.split_inclusive(PEM_END).take(LONGEST_CHAIN - 1));
        Ok(Self { chain, ..next })
    }

    pub fn read(secret: &Secret) -> Result<Self, Error> {
        let entry = |name| String::from_utf8(secret.data.as_ref()?.get(name)?.0.clone()).ok();
        let is_pem = |text: &String| CertificateDer::from_pem_slice(text.as_bytes()).is_ok();
        Ok(Self {
            certificate: entry(CERTIFICATE).filter(is_pem).ok_or(Error::Incomplete(CERTIFICATE))?,
            key: entry(KEY).and_then(|pem| KeyPair::from_pem(&pem).ok()).ok_or(Error::Incomplete(KEY))?,
            rotations: entry(ROTATIONS)
                .map_or(Ok(0), |count| count.parse())
                .map_err(|_| Error::Incomplete(ROTATIONS))?,
            chain: entry(CHAIN).unwrap_or_default(),
        })
    }

    pub fn entries(self) -> BTreeMap<String, ByteString> {
        let (key, rotations) = (self.key.serialize_pem(), self.rotations.to_string());
        let entries = [(CERTIFICATE, self.certificate), (KEY, key), (ROTATIONS, rotations), (CHAIN, self.chain)];
        entries.map(|(name, text)| (name.into(), ByteString(text.into_bytes()))).into()
    }

    /// With a new certificate, whose key never leaves memory.
    pub fn acceptor(&self) -> Result<TlsAcceptor, Error> {
        let key = KeyPair::generate()?;
        let mut chain =
            vec![CertificateParams::new([LINK_SERVER_NAME.into()])?.signed_by(&key, &self.issuer())?.into()];
        chain.extend(CertificateDer::pem_slice_iter(self.chain.as_bytes()).flatten());
        let config = ServerConfig::builder_with_provider(tls::provider())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
        Ok(Arc::new(config).into())
    }

    fn generate(rotations: u32) -> Result<Self, Error> {
        let key = KeyPair::generate()?;
        Ok(Self { certificate: params(rotations).self_signed(&key)?.pem(), rotations, key, chain: String::new() })
    }

    fn issuer(&self) -> Issuer<'static, &KeyPair> {
        Issuer::new(params(self.rotations), &self.key)
    }
}

/// Stored certificates carry these names, so they must not change.
fn params(rotations: u32) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, "Baton link authority");
    if rotations > 0 {
        params.distinguished_name.push(DnType::OrganizationalUnitName, format!("Rotation {rotations}"));
    }
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params
}

#[cfg(test)]
mod tests {
    use rustls::RootCertStore;
    use tokio_rustls::TlsConnector;

    use super::*;

    async fn connects(trusted: &str, replica: &Authority) -> bool {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(trusted.as_bytes()).unwrap()).unwrap();
        let connector = TlsConnector::from(Arc::new(tls::client(roots).unwrap()));
        let (near, far) = tokio::io::duplex(64 * 1024);
        let connecting = connector.connect(LINK_SERVER_NAME.try_into().unwrap(), near);
        tokio::join!(connecting, replica.acceptor().unwrap().accept(far)).0.is_ok()
    }

    fn stored(authority: Authority) -> Secret {
        Secret { data: Some(authority.entries()), ..Secret::default() }
    }

    #[tokio::test]
    async fn a_runner_outlives_six_rotations_and_trusts_no_stranger() {
        let (mut authority, mut trusted) = (Authority::first().unwrap(), Vec::new());
        for _ in 0..8 {
            trusted.push(authority.certificate.clone());
            authority = Authority::read(&stored(authority.successor().unwrap())).unwrap();
        }
        trusted.push(authority.certificate.clone());

        for (age, trusted) in trusted.iter().rev().enumerate() {
            assert_eq!(connects(trusted, &authority).await, age <= 6, "a Runner from {age} rotations ago");
        }
        assert!(!connects(&trusted[0], &Authority::first().unwrap()).await);
    }

    #[test]
    fn a_damaged_entry_is_named() {
        for entry in [CERTIFICATE, KEY, ROTATIONS] {
            let mut secret = stored(Authority::first().unwrap());
            secret.data.as_mut().unwrap().insert(entry.into(), ByteString(b"damaged".into()));
            assert!(matches!(Authority::read(&secret), Err(Error::Incomplete(named)) if named == entry));
        }
    }
}
