//! One connection to one replica, from its handshake to its failure.

use std::{convert::Infallible, io, net::SocketAddr, sync::Arc, time::Duration};

use futures::{Sink, SinkExt, Stream, StreamExt};
use rustls::{
    RootCertStore,
    pki_types::{CertificateDer, ServerName, pem::PemObject},
};
use tokio::{
    net::TcpStream,
    sync::mpsc,
    time::{Instant, MissedTickBehavior, interval_at, timeout},
};
use tokio_rustls::{TlsConnector, client::TlsStream};
use tokio_util::codec::Framed;

use super::Link;
use crate::{
    protocol::{
        Codec, CodecError, HEARTBEAT, Hello, LINK_VERSION, SILENCE_LIMIT, ToOperator, ToRunner,
        tls::{self, LINK_SERVER_NAME},
    },
    runner::machine::Input,
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const TLS_TIMEOUT: Duration = Duration::from_secs(5);
const QUEUE: usize = 16;

#[derive(Debug, thiserror::Error)]
pub enum Disconnect {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Codec(#[from] CodecError),
    #[error("timed out waiting for {0}")]
    TimedOut(&'static str),
    #[error("it closed the connection")]
    Closed,
    #[error("it refused this Runner: {0}")]
    Refused(String),
    #[error("it has recorded this Runner as gone")]
    Gone,
}

/// Trusts the certificates in `authority`, and no others.
pub fn connector(authority: &str) -> io::Result<TlsConnector> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(authority.as_bytes()).flatten());
    if roots.is_empty() {
        return Err(io::Error::other("its configuration holds no certificate of the operator's authority"));
    }
    Ok(Arc::new(tls::client(roots).map_err(io::Error::other)?).into())
}

pub async fn serve(link: &Link, address: SocketAddr) -> Result<Infallible, Disconnect> {
    let mut frames = Framed::new(connect(link, address).await?, Codec::<ToRunner>::default());
    frames.send(ToOperator::Hello(hello(link).await)).await?;
    while !matches!(receive(link, &mut frames).await?, ToRunner::Welcome { .. }) {}

    let (replica, queue) = mpsc::channel(QUEUE);
    link.replicas.send_modify(|replicas| drop(replicas.insert(address, replica)));
    let (sink, stream) = frames.split();
    tokio::select! {
        failure = listen(link, stream) => failure,
        failure = speak(link, sink, queue) => failure,
    }
}

async fn connect(link: &Link, address: SocketAddr) -> Result<TlsStream<TcpStream>, Disconnect> {
    let tcp = within(CONNECT_TIMEOUT, "a connection", TcpStream::connect(address)).await??;
    tcp.set_nodelay(true)?;
    let name = ServerName::try_from(LINK_SERVER_NAME).map_err(io::Error::other)?;
    Ok(within(TLS_TIMEOUT, "the TLS handshake", link.tls.connect(name, tcp)).await??)
}

async fn hello(link: &Link) -> Hello {
    // The kubelet rotates the token. Once the key is registered, the Runner can do without.
    let token = tokio::fs::read_to_string(&link.token_file).await.unwrap_or_default();
    Hello {
        version: LINK_VERSION,
        namespace: link.config.namespace.clone(),
        runner: link.config.runner.clone(),
        key: link.key.clone(),
        token: token.trim().to_owned(),
    }
}

async fn listen(
    link: &Link,
    mut frames: impl Stream<Item = Result<ToRunner, CodecError>> + Unpin,
) -> Result<Infallible, Disconnect> {
    loop {
        match receive(link, &mut frames).await? {
            ToRunner::Permit { question } => link.guard.grant(question),
            ToRunner::Snapshot { journal } => link.slot.offer(Input::Snapshot(journal)),
            ToRunner::Command(delivery) => link.slot.offer(Input::Command(delivery)),
            ToRunner::Answer(answer) => link.desk.answer(&answer),
            ToRunner::ModelKey { key } => link.gateway.iter().for_each(|gateway| gateway.set_key(key.clone())),
            ToRunner::Clearance(word) => link.gateway.iter().for_each(|gateway| gateway.meter().hear(word)),
            _ => {}
        }
    }
}

/// The next frame, unless it is one that ends the connection.
async fn receive(
    link: &Link,
    frames: &mut (impl Stream<Item = Result<ToRunner, CodecError>> + Unpin),
) -> Result<ToRunner, Disconnect> {
    match within(SILENCE_LIMIT, "a frame", frames.next()).await?.ok_or(Disconnect::Closed)?? {
        ToRunner::Refused { reason } => Err(Disconnect::Refused(reason)),
        ToRunner::Gone => {
            link.guard.revoke();
            link.gone.cancel();
            Err(Disconnect::Gone)
        }
        frame => Ok(frame),
    }
}

async fn speak(
    link: &Link,
    mut sink: impl Sink<ToOperator, Error = CodecError> + Unpin,
    mut queue: mpsc::Receiver<ToOperator>,
) -> Result<Infallible, Disconnect> {
    let mut report = link.report.subscribe();
    report.mark_changed();
    let mut heartbeat = interval_at(Instant::now() + HEARTBEAT, HEARTBEAT);
    heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let frame = tokio::select! {
            Some(frame) = queue.recv() => frame,
            Ok(()) = report.changed() => ToOperator::Report(report.borrow_and_update().clone()),
            _ = heartbeat.tick() => ToOperator::Heartbeat,
        };
        within(SILENCE_LIMIT, "room to send", sink.send(frame)).await??;
    }
}

async fn within<T>(limit: Duration, what: &'static str, future: impl Future<Output = T>) -> Result<T, Disconnect> {
    timeout(limit, future).await.map_err(|_| Disconnect::TimedOut(what))
}
