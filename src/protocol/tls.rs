//! The TLS settings that the link, the model gateway and chat posts share.

use std::sync::Arc;

use rustls::{ClientConfig, RootCertStore, crypto::CryptoProvider};

/// The name in the operator's certificate. A Runner trusts Baton's own CA alone, so the name needn't resolve.
pub const LINK_SERVER_NAME: &str = "link.baton.dev";

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is what kube's client uses")]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// They are compiled in, since an image may have no files.
pub fn public_roots() -> RootCertStore {
    RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.into() }
}

pub fn client(roots: RootCertStore) -> Result<ClientConfig, rustls::Error> {
    let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}
