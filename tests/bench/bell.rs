//! A FIFO by which a process in a Pod tells the moment that it runs. File times are too coarse for that.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use rustix::fs::{CWD, FileType, Mode, mknodat};
use tokio::{io::AsyncReadExt, net::unix::pipe};

use crate::support::{cluster::RUNTIME, prelude::*};

const DEADLINE: Duration = Duration::from_secs(120);

/// A shell command. On a volume that is made during the measurement, the bell is hung while the Pod starts; should
/// the process still come first, it spins until then.
pub const RING: &str = "until [ -p /baton/bell ]; do :; done; echo >/baton/bell";

pub struct Bell(pipe::Receiver);

impl Bell {
    /// Waits for the claim's volume to exist.
    pub fn hang(claim: &PersistentVolumeClaim) -> Self {
        let volume = Witness::of_claim(claim).volume;
        until("the volume to be made", || volume.exists());
        let draft = volume.join("bell.new");
        make_fifo(&draft);
        let _runtime = RUNTIME.enter();
        // Open for writing too, so that it doesn't end between rings.
        let receiver = pipe::OpenOptions::new().read_write(true).open_receiver(&draft).unwrap();
        fs::rename(draft, volume.join("bell")).unwrap();
        Self(receiver)
    }

    pub fn wait(&mut self) {
        RUNTIME.block_on(async { tokio::time::timeout(DEADLINE, self.0.read_u8()).await }).expect("no ring").unwrap();
    }

    /// The time from just before `cause` until the next ring.
    pub fn time<T>(&mut self, cause: impl FnOnce() -> T) -> Duration {
        let started = Instant::now();
        cause();
        self.wait();
        started.elapsed()
    }

    /// The same for a `cause` that may go on after the ring.
    pub fn time_beside<T: Send>(&mut self, cause: impl FnOnce() -> T + Send) -> Duration {
        thread::scope(|scope| self.time(|| scope.spawn(cause)))
    }

    /// The same for a `cause` that leads to a new claim, the only one in the namespace that has no bell.
    pub fn time_on_new_volume<T>(s: &Sandbox, cause: impl FnOnce() -> T) -> Duration {
        let is_new = |claim: &PersistentVolumeClaim| !Witness::of_claim(claim).volume.join("bell").exists();
        // The kubelet looks at its containers once a second, and rounds would otherwise fall into step with that.
        thread::sleep(Duration::from_millis(fastrand::u64(..1000)));
        let started = Instant::now();
        cause();
        Self::hang(&eventually("a new claim", || s.list().into_iter().find(is_new))).wait();
        started.elapsed()
    }
}

pub fn make_fifo(path: &Path) {
    mknodat(CWD, path, FileType::Fifo, Mode::empty(), 0).unwrap();
    fs::set_permissions(path, Permissions::from_mode(0o666)).unwrap();
}
