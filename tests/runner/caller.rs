//! Makes model calls as an agent would, with the URL and the stand-in key that its turn was given.

use std::net::SocketAddr;

use axum::serve::ListenerExt;
use baton::protocol::{Command, ModelApi, ModelConfig, TurnInput, tls};
use reqwest::{Client, Response, redirect};
use rustls::RootCertStore;
use serde_json::Value;
use tokio::net::TcpListener;

use crate::{
    harness::{BUSY, Runner, Setup, eventually},
    provider::Provider,
};

pub async fn serve(provider: &Provider) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let listener = listener.tap_io(|socket| socket.set_nodelay(true).unwrap());
    tokio::spawn(axum::serve(listener, provider.routes()).into_future());
    address
}

pub async fn with_gateway() -> (Provider, Runner) {
    let provider = Provider::default();
    let url = format!("http://{}/provider", serve(&provider).await);
    let model = ModelConfig { api: ModelApi::OpenAi, url, name: None };
    (provider, Setup::shell().with(|config| config.model = Some(model)).open().await)
}

#[derive(Clone)]
pub struct Caller {
    pub client: Client,
    pub url: String,
    pub stand_in: String,
}

impl Caller {
    /// Begins a turn that lasts until [`Runner::release`].
    pub async fn in_turn(runner: &mut Runner, input: TurnInput) -> (Self, Command) {
        let prompt = format!(r#"echo "$OPENAI_BASE_URL $OPENAI_API_KEY" > gateway; {BUSY}"#);
        let turn = runner.begin("calls", TurnInput { prompt, ..input });
        let noted = || Some(runner.read("volume/workspace/gateway").strip_suffix('\n')?.to_owned());
        let noted = eventually("the gateway's address", noted).await;
        let (url, stand_in) = noted.split_once(' ').unwrap();

        let tls = tls::client(RootCertStore::empty()).unwrap();
        let client = Client::builder().tls_backend_preconfigured(tls).no_proxy().redirect(redirect::Policy::none());
        (Self { client: client.build().unwrap(), url: url.into(), stand_in: stand_in.into() }, turn)
    }

    pub async fn call(&self, script: Value) -> Response {
        self.post("/chat/completions", script).await
    }

    pub async fn post(&self, path: &str, script: Value) -> Response {
        self.try_post(path, script).await.unwrap()
    }

    pub async fn try_post(&self, path: &str, mut script: Value) -> reqwest::Result<Response> {
        script["stream"] = true.into();
        self.client
            .post(format!("{}{path}", self.url))
            .bearer_auth(&self.stand_in)
            .body(script.to_string())
            .send()
            .await
    }
}
