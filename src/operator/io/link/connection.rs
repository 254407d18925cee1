//! One Runner's connection to this replica.

use std::{pin::pin, time::Duration};

use bytes::BytesMut;
use futures::{
    FutureExt, SinkExt, StreamExt,
    future::{Fuse, FusedFuture},
};
use tokio::{
    net::TcpStream,
    sync::{OwnedSemaphorePermit, mpsc},
    time::{Instant, sleep_until, timeout},
};
use tokio_rustls::{TlsAcceptor, server::TlsStream};
use tokio_util::codec::Framed;

use super::answers;
use crate::{
    operator::{
        io::{api, replica::Replica},
        world::{Key, Kind},
    },
    protocol::{Codec, CodecError, MAX_FRAME_BYTES, SILENCE_LIMIT, Seq, ToOperator, ToRunner, Uid},
};

const MAX_HELLO_BYTES: usize = 16 * 1024;
/// The Session loop sends what is unprocessed in every pass. A connection loses nothing, so once in this time is enough.
const REPEAT_AFTER: Duration = Duration::from_millis(500);

type Frames = Framed<TlsStream<TcpStream>, Codec<ToOperator>>;

#[derive(Debug, thiserror::Error)]
pub enum Closed {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Codec(#[from] CodecError),
    #[error(transparent)]
    Api(#[from] api::Error),
    #[error("the peer was silent")]
    Silent,
    #[error("the peer hung up, or connected again")]
    HungUp,
    #[error("the peer was not welcome")]
    Unwelcome,
}

pub async fn serve(
    replica: &Replica,
    acceptor: TlsAcceptor,
    socket: TcpStream,
    slot: OwnedSemaphorePermit,
) -> Result<(), Closed> {
    // This and the questions are boxed, or every idle connection would keep room for them.
    let (mut frames, key, uid) =
        timeout(SILENCE_LIMIT, admit(replica, acceptor, socket).boxed()).await.map_err(|_| Closed::Silent)??;
    drop(slot);
    let mut outbox = replica.outboxes.open(uid.clone());
    let result = converse(replica, &mut frames, &mut outbox, &key, &uid).await;
    replica.outboxes.close(&uid, outbox);
    replica.learn(|world, _| world.hung_up(&key, &uid));
    result
}

async fn admit(replica: &Replica, acceptor: TlsAcceptor, socket: TcpStream) -> Result<(Frames, Key, Uid), Closed> {
    socket.set_nodelay(true)?;
    let mut frames = Framed::new(acceptor.accept(socket).await?, Codec::default());
    frames.codec_mut().set_limit(MAX_HELLO_BYTES);
    let ToOperator::Hello(hello) = frames.next().await.ok_or(Closed::HungUp)?? else { return Err(Closed::Unwelcome) };
    // These come from a stranger and go into a URL.
    let is_name =
        |name: &String| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    if ![&hello.namespace, &hello.runner.name].into_iter().all(is_name) {
        return Err(Closed::Unwelcome);
    }
    let key = Key::new(Kind::Runner, &hello.namespace, &hello.runner.name);
    let answer = answers::greet(replica, &key, &hello).await?;
    let welcome = matches!(answer, ToRunner::Welcome { .. });
    frames.send(answer).await?;
    frames.codec_mut().set_limit(MAX_FRAME_BYTES);
    if welcome { Ok((frames, key, hello.runner.uid)) } else { Err(Closed::Unwelcome) }
}

async fn converse(
    replica: &Replica,
    frames: &mut Frames,
    outbox: &mut mpsc::Receiver<ToRunner>,
    key: &Key,
    uid: &Uid,
) -> Result<(), Closed> {
    // One question at a time, beside the frames, so that a slow API server doesn't look like a dead link.
    let (mut asking, mut fetching) = (pin!(Fuse::terminated()), pin!(Fuse::terminated()));
    let (mut heard_at, mut repeats) = (Instant::now(), Repeats::default());
    loop {
        let reply = tokio::select! {
            frame = frames.next() => {
                heard_at = Instant::now();
                let (mut report, mut reply) = (None, None);
                match frame.ok_or(Closed::HungUp)?? {
                    ToOperator::Report(new) => report = Some(new),
                    ToOperator::Heartbeat => reply = Some(ToRunner::Heartbeat),
                    ToOperator::AskPermit { question } if asking.is_terminated() => {
                        asking.set(answers::permit(replica, key, uid, question).boxed().fuse());
                    }
                    ToOperator::AskModelKey if fetching.is_terminated() => {
                        fetching.set(answers::model_key(replica, key, uid).boxed().fuse());
                    }
                    ToOperator::Rejected { seq, expected } => tracing::warn!(%key, %seq, %expected, "a command was rejected"),
                    ToOperator::AskPermit { .. } | ToOperator::AskModelKey | ToOperator::Hello(_) | ToOperator::Unknown => {}
                }
                replica.learn(|world, uptime| world.heard(key, uid, report, uptime));
                reply
            }
            frame = outbox.recv() => Some(frame.ok_or(Closed::HungUp)?).filter(|frame| repeats.allows(frame)),
            answer = &mut asking => answer.inspect_err(|error| tracing::debug!(%key, %error, "no permit was given")).ok(),
            answer = &mut fetching => answer.inspect_err(|error| tracing::debug!(%key, %error, "no key was given")).ok().flatten(),
            () = sleep_until(heard_at + SILENCE_LIMIT) => return Err(Closed::Silent),
        };
        if let Some(reply) = reply {
            timeout(SILENCE_LIMIT, frames.send(reply)).await.map_err(|_| Closed::Silent)??;
        }
        release_buffers(frames);
    }
}

/// Each would otherwise keep the size of its longest prompt or report for as long as the Runner lives.
fn release_buffers(frames: &mut Frames) {
    let release = |buffer: &mut BytesMut| {
        if buffer.is_empty() {
            *buffer = BytesMut::new();
        }
    };
    release(frames.read_buffer_mut());
    release(frames.write_buffer_mut());
}

/// The furthest command that was sent lately, and when. The probe counts as number 0.
#[derive(Default)]
struct Repeats(Option<(Seq, Instant)>);

impl Repeats {
    fn allows(&mut self, frame: &ToRunner) -> bool {
        let seq = match frame {
            ToRunner::Snapshot { .. } => Seq(0),
            ToRunner::Command(delivery) => delivery.command.seq,
            _ => return true,
        };
        let repeat = self.0.is_some_and(|(furthest, at)| seq <= furthest && at.elapsed() < REPEAT_AFTER);
        if !repeat {
            self.0 = Some((seq, Instant::now()));
        }
        !repeat
    }
}
