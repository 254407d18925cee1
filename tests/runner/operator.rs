//! A stand-in for one operator replica. It welcomes every Runner, and leaves the rest to the test.

use std::{net::SocketAddr, sync::Arc};

use baton::protocol::{
    Clearance, Codec, Hello, LINK_VERSION, ModelKey, Report, Seq, ToOperator, ToRunner,
    tls::{self, LINK_SERVER_NAME},
};
use futures::{SinkExt, StreamExt};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::{ServerConfig, pki_types::PrivatePkcs8KeyDer};
use tokio::{
    io::AsyncWriteExt,
    net::{TcpListener, TcpStream},
    sync::{mpsc, watch},
};
use tokio_rustls::{TlsAcceptor, server::TlsStream};
use tokio_util::codec::Framed;

use crate::{harness::patiently, provider::KEY};

#[derive(Clone, Default)]
pub struct Heard {
    pub hellos: Vec<Hello>,
    pub report: Report,
    pub rejections: Vec<(Seq, Seq)>,
    pub questions: usize,
    pub withholding: bool,
    pub clears_no_calls: bool,
}

pub struct Operator {
    pub address: SocketAddr,
    pub authority: String,
    heard: watch::Sender<Heard>,
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
}

impl Operator {
    pub async fn start() -> Self {
        let (authority, tls) = certificates(LINK_SERVER_NAME);
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (outgoing, mut queue) = mpsc::unbounded_channel();
        let operator = Self { address: listener.local_addr().unwrap(), authority, heard: Default::default(), outgoing };
        let heard = operator.heard.clone();
        tokio::spawn(async move {
            while let Ok((tcp, _)) = listener.accept().await {
                tcp.set_nodelay(true).unwrap();
                if let Ok(stream) = tls.accept(tcp).await {
                    serve(Framed::new(stream, Codec::default()), &heard, &mut queue).await;
                }
            }
        });
        operator
    }

    pub fn send(&self, frame: ToRunner) {
        self.send_raw(&serde_json::to_vec(&frame).unwrap());
    }

    pub fn send_raw(&self, body: &[u8]) {
        self.outgoing.send([&u32::try_from(body.len()).unwrap().to_be_bytes(), body].concat()).unwrap();
    }

    pub fn withhold_permits(&self, withholding: bool) {
        self.heard.send_modify(|heard| heard.withholding = withholding);
    }

    pub fn withhold_clearance(&self) {
        self.heard.send_modify(|heard| heard.clears_no_calls = true);
    }

    pub async fn hears(&self, wanted: impl Fn(&Heard) -> bool) -> Heard {
        let mut heard = self.heard.subscribe();
        let found = patiently(async { heard.wait_for(wanted).await.unwrap().clone() }).await;
        found.unwrap_or_else(|| panic!("not heard; the last report was {:?}", self.heard.borrow().report))
    }

    pub async fn report(&self, wanted: impl Fn(&Report) -> bool) -> Report {
        self.hears(|heard| wanted(&heard.report)).await.report
    }

    /// Lets time pass, as the Runner counts it.
    pub async fn hears_questions(&self, more: usize) {
        let before = self.heard.borrow().questions;
        self.hears(|heard| heard.questions >= before + more).await;
    }
}

async fn serve(
    mut frames: Framed<TlsStream<TcpStream>, Codec<ToOperator>>,
    heard: &watch::Sender<Heard>,
    queue: &mut mpsc::UnboundedReceiver<Vec<u8>>,
) -> Option<()> {
    let mut welcomed = false;
    loop {
        tokio::select! {
            frame = frames.next() => {
                let (frame, mut answer) = (frame?.ok()?, None);
                heard.send_modify(|heard| answer = hear(heard, frame));
                if let Some(answer) = answer {
                    frames.send(answer).await.ok()?;
                    welcomed = true;
                }
            }
            bytes = queue.recv(), if welcomed => {
                frames.get_mut().write_all(&bytes?).await.ok()?;
                frames.get_mut().flush().await.ok()?;
            }
        }
    }
}

fn hear(heard: &mut Heard, frame: ToOperator) -> Option<ToRunner> {
    match frame {
        ToOperator::Hello(hello) => {
            heard.hellos.push(hello);
            heard.report = Report::default();
            return Some(ToRunner::Welcome { version: LINK_VERSION });
        }
        ToOperator::AskPermit { question } => {
            heard.questions += 1;
            return (!heard.withholding).then_some(ToRunner::Permit { question });
        }
        ToOperator::AskModelKey => return Some(ToRunner::ModelKey { key: ModelKey(KEY.into()) }),
        ToOperator::Heartbeat => return Some(ToRunner::Heartbeat),
        ToOperator::Report(report) => {
            heard.report = report;
            let calls =
                Some(&heard.report.calls).filter(|calls| calls.waiting_since.is_some() && !heard.clears_no_calls);
            return calls.map(|calls| ToRunner::Clearance(Clearance { call: calls.asked, go: true }));
        }
        ToOperator::Rejected { seq, expected } => heard.rejections.push((seq, expected)),
        ToOperator::Unknown => panic!("the Runner sent an unknown frame"),
    }
    None
}

pub fn certificates(host: &str) -> (String, TlsAcceptor) {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let leaf = CertificateParams::new([host.to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
    let config = ServerConfig::builder_with_provider(tls::provider())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![leaf.der().clone()], PrivatePkcs8KeyDer::from(key.serialize_der()).into())
        .unwrap();
    (authority.pem(), Arc::new(config).into())
}
