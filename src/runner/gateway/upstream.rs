//! The way to the provider, and the key. Proxies come from the usual variables, by way of `reqwest`.

use std::{env, io, time::Duration};

use bytes::Bytes;
use hyper::{
    HeaderMap,
    header::{self, HeaderValue},
    http::request::Parts,
};
use reqwest::{Client, Response, redirect};
use rustls::{
    ClientConfig,
    pki_types::{CertificateDer, pem::PemObject},
};
use tokio::{sync::SetOnce, time::timeout};

use super::refusal::Trouble;
use crate::protocol::{ModelApi, ModelConfig, ModelKey, tls};

/// Names a file of certificates to trust beside the built-in ones.
const CA_VARIABLE: &str = "SSL_CERT_FILE";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// A model may reason for minutes without a word.
const READ_TIMEOUT: Duration = Duration::from_secs(900);
const AWAIT_KEY: Duration = Duration::from_secs(30);

pub const KEY_HEADERS: [&str; 3] = ["authorization", "x-api-key", "x-goog-api-key"];
/// These describe one connection, not the message.
const HOP_HEADERS: [&str; 9] = [
    "connection",
    "content-length",
    "expect",
    "host",
    "keep-alive",
    "proxy-authorization",
    "te",
    "transfer-encoding",
    "upgrade",
];

pub struct Upstream {
    client: Client,
    model: ModelConfig,
    key: SetOnce<ModelKey>,
}

impl Upstream {
    pub fn new(model: &ModelConfig) -> io::Result<Self> {
        let client = Client::builder()
            .tls_backend_preconfigured(tls()?)
            // A redirect would take the key elsewhere.
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(READ_TIMEOUT)
            .build();
        Ok(Self { client: client.map_err(io::Error::other)?, model: model.clone(), key: SetOnce::new() })
    }

    pub fn has_key(&self) -> bool {
        self.key.initialized()
    }

    pub fn set_key(&self, key: ModelKey) {
        // Two replicas may both answer.
        let _ = self.key.set(key);
    }

    pub async fn send(&self, request: &Parts, body: Bytes) -> Result<Response, Trouble> {
        let no_key = |_| Trouble::Passing("the operator could not read the key's Secret".into());
        let ModelKey(key) = timeout(AWAIT_KEY, self.key.wait()).await.map_err(no_key)?;
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Trouble::KeyRefused("it is empty, or holds spaces or characters that no key has".into()));
        }
        let (name, value) = match self.model.api {
            ModelApi::OpenAi => (KEY_HEADERS[0], format!("Bearer {key}")),
            ModelApi::Anthropic => (KEY_HEADERS[1], key.clone()),
            ModelApi::Gemini => (KEY_HEADERS[2], key.clone()),
        };
        let mut headers = end_to_end(&request.headers);
        KEY_HEADERS.iter().for_each(|name| drop(headers.remove(*name)));
        // The reply is read for its count.
        headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));

        let query = request.uri.query().into_iter().flat_map(|query| query.split('&'));
        let query = query.filter(|pair| !pair.starts_with("key=")).collect::<Vec<_>>().join("&");
        let url = format!("{}{}?{query}", self.model.url, request.uri.path());
        let sent = self.client.request(request.method.clone(), url.trim_end_matches('?')).headers(headers);
        sent.header(name, value).body(body).send().await.map_err(|error| unreachable(&error))
    }

    /// An error may quote the key that it refuses.
    pub fn redact(&self, text: &str) -> String {
        self.key.get().map_or_else(|| text.into(), |ModelKey(key)| text.replace(key, "[the key]"))
    }
}

pub fn end_to_end(headers: &HeaderMap) -> HeaderMap {
    let mut headers = headers.clone();
    HOP_HEADERS.iter().for_each(|name| drop(headers.remove(*name)));
    headers
}

/// The cause lies at the end of the chain.
pub fn unreachable(error: &reqwest::Error) -> Trouble {
    let chain = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    Trouble::Passing(chain.map(ToString::to_string).collect::<Vec<_>>().join(": "))
}

fn tls() -> io::Result<ClientConfig> {
    let mut roots = tls::public_roots();
    if let Some(file) = env::var_os(CA_VARIABLE).filter(|file| !file.is_empty()) {
        let unreadable = |error| io::Error::other(format!("cannot read {CA_VARIABLE}, {}: {error}", file.display()));
        roots.add_parsable_certificates(CertificateDer::pem_file_iter(&file).map_err(unreadable)?.flatten());
    }
    tls::client(roots).map_err(io::Error::other)
}
