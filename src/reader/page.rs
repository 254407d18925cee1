//! How bytes travel through a Pod's log: as compressed lines that say where they belong, and no more of them than the
//! kubelet keeps in one file. Whoever misses a line asks again from that offset.

use std::{
    io::{self, Read, Write},
    time::{Duration, Instant},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, bufread::GzDecoder, write::GzEncoder};

use crate::protocol::{MAX_MESSAGE_BYTES, text};

/// The kubelet rotates a log at 10 MiB by default.
const PAGE_BYTES: usize = 8 << 20;
/// The container runtime's time stamp and tags, on each of a line's six parts at most.
const LINE_OVERHEAD: usize = 6 * 48;
/// Enough to compress well. The kubelet joins up a line that the runtime has split at 16 KiB.
pub(super) const FRAME_BYTES: usize = 64 << 10;
const IDLE_EVERY: Duration = Duration::from_millis(500);

#[derive(Debug, PartialEq, Eq)]
pub enum Frame {
    Data {
        offset: u64,
        bytes: Vec<u8>,
    },
    /// There is nothing new to follow.
    Idle,
    /// This page is over, and another goes on from it.
    More,
    End,
    Failed(String),
}

impl Frame {
    fn encode(&self) -> io::Result<String> {
        Ok(match self {
            Self::Data { offset, bytes } => format!("{offset} {}\n", BASE64_STANDARD.encode(compress(bytes)?)),
            Self::Idle => "idle\n".into(),
            Self::More => "more\n".into(),
            Self::End => "end\n".into(),
            Self::Failed(why) => format!("failed {}\n", text::line(why, MAX_MESSAGE_BYTES)),
        })
    }

    pub fn decode(line: &str) -> Option<Self> {
        Some(match line.split_once(' ').unwrap_or((line, "")) {
            ("idle", _) => Self::Idle,
            ("more", _) => Self::More,
            ("end", _) => Self::End,
            ("failed", why) => Self::Failed(why.into()),
            (offset, data) => {
                Self::Data { offset: offset.parse().ok()?, bytes: expand(&BASE64_STANDARD.decode(data).ok()?)? }
            }
        })
    }
}

fn compress(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(3));
    encoder.write_all(bytes).and_then(|()| encoder.finish())
}

/// The Pod runs the agent's image, so a frame may not grow without bound.
fn expand(compressed: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    GzDecoder::new(compressed).take(FRAME_BYTES as u64 + 1).read_to_end(&mut bytes).ok()?;
    Some(bytes).filter(|bytes| bytes.len() <= FRAME_BYTES)
}

/// Takes a whole stream, drops what lies before its start, and fails once it is full.
pub(super) struct Page<W> {
    log: W,
    start: u64,
    position: u64,
    logged: usize,
    last_frame: Instant,
}

impl<W: Write> Page<W> {
    pub fn new(log: W, start: u64) -> Self {
        Self { log, start, position: 0, logged: 0, last_frame: Instant::now() }
    }

    /// For a source that skips by itself.
    pub fn seek_to_start(&mut self) {
        self.position = self.start;
    }

    pub fn is_full(&self) -> bool {
        self.logged >= PAGE_BYTES
    }

    pub fn idle(&mut self) -> io::Result<()> {
        if self.last_frame.elapsed() < IDLE_EVERY { Ok(()) } else { self.frame(&Frame::Idle) }
    }

    pub fn frame(&mut self, frame: &Frame) -> io::Result<()> {
        let line = frame.encode()?;
        (self.logged, self.last_frame) = (self.logged + line.len() + LINE_OVERHEAD, Instant::now());
        self.log.write_all(line.as_bytes())
    }
}

impl<W: Write> Write for Page<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.is_full() {
            return Err(io::Error::other("the page is full"));
        }
        let skipped = self.start.saturating_sub(self.position).min(bytes.len() as u64) as usize;
        let taken = if skipped > 0 { skipped } else { bytes.len().min(FRAME_BYTES) };
        if skipped == 0 {
            self.frame(&Frame::Data { offset: self.position, bytes: bytes[..taken].into() })?;
        }
        self.position += taken as u64;
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.log.flush()
    }
}
