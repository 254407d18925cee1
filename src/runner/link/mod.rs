//! The Runner's end of the link: a connection to every operator replica, each in a task of its own.

mod connection;
mod inbox;

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    io,
    net::SocketAddr,
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    net::lookup_host,
    sync::{Notify, mpsc, watch},
    task::JoinHandle,
    time::{Instant, sleep, timeout},
};
use tokio_rustls::TlsConnector;
use tokio_util::sync::CancellationToken;

pub use self::inbox::Inbox;
use self::inbox::Slot;
use super::{console::Console, desk::Desk, gateway::Gateway, guard::Guard};
use crate::protocol::{Report, RunnerConfig, ToOperator};

/// Under the silence at which a new leader would suspect a Runner that has yet to find it.
const RESOLVE_AT_LEAST_EVERY: Duration = Duration::from_secs(8);
const ASK_FOR_KEY_EVERY: Duration = Duration::from_secs(2);
const FIRST_RETRY: Duration = Duration::from_millis(25);
const LONGEST_RETRY: Duration = Duration::from_millis(500);
/// How long a farewell waits for `Gone`, and how long for any replica at all.
const AWAIT_GONE: Duration = Duration::from_secs(5);
const AWAIT_REPLICA: Duration = Duration::from_secs(1);

pub struct Link {
    config: Arc<RunnerConfig>,
    token_file: PathBuf,
    key: String,
    tls: TlsConnector,
    guard: Arc<Guard>,
    desk: Desk,
    gateway: Option<Gateway>,
    console: Console,
    slot: Slot,
    report: watch::Sender<Report>,
    /// What the operator's name last resolved to.
    addresses: Mutex<HashSet<SocketAddr>>,
    resolve_now: Notify,
    /// The queue of each connection that has been welcomed.
    replicas: watch::Sender<BTreeMap<SocketAddr, mpsc::Sender<ToOperator>>>,
    gone: CancellationToken,
}

impl Link {
    pub fn start(
        config: Arc<RunnerConfig>,
        token_file: PathBuf,
        guard: Arc<Guard>,
        desk: Desk,
        gateway: Option<Gateway>,
        console: Console,
    ) -> io::Result<(Arc<Self>, Inbox)> {
        let mut key = [0; 32];
        getrandom::fill(&mut key)?;
        let (slot, inbox) = inbox::new();
        let link = Arc::new(Self {
            tls: connection::connector(&config.authority)?,
            config,
            token_file,
            key: hex::encode(key),
            guard,
            desk,
            gateway,
            console,
            slot,
            report: watch::Sender::default(),
            addresses: Mutex::default(),
            resolve_now: Notify::new(),
            replicas: watch::Sender::default(),
            gone: CancellationToken::new(),
        });
        tokio::spawn(link.clone().discover());
        tokio::spawn(link.clone().ask_for_permits());
        tokio::spawn(link.clone().ask_for_model_key());
        Ok((link, inbox))
    }

    /// Sends the report to every replica, now and whenever one connects.
    pub fn publish(&self, report: Report) {
        self.report.send_replace(report);
    }

    /// A replica that has stopped reading misses the frame.
    pub fn broadcast(&self, frame: &ToOperator) {
        for replica in self.replicas.borrow().values() {
            let _ = replica.try_send(frame.clone());
        }
    }

    /// Returns once a replica has said `Gone`. The permit is revoked by then.
    pub async fn gone(&self) {
        self.gone.cancelled().await;
    }

    /// Gives the last report time to be heard.
    pub async fn linger(&self) {
        let mut replicas = self.replicas.subscribe();
        let unreachable = async {
            while timeout(AWAIT_REPLICA, replicas.wait_for(|all| !all.is_empty())).await.is_ok() {
                let _ = replicas.wait_for(BTreeMap::is_empty).await;
            }
        };
        let _ = timeout(AWAIT_GONE, self.gone.run_until_cancelled(unreachable)).await;
    }

    async fn discover(self: Arc<Self>) {
        let mut tasks = HashMap::<SocketAddr, JoinHandle<()>>::new();
        let (mut complaint, mut calm_since) = (String::new(), Instant::now());
        loop {
            match lookup_host(&self.config.operator).await {
                Ok(found) => *self.addresses.lock() = found.collect(),
                Err(error) => {
                    self.complain(&mut complaint, format!("cannot resolve {}: {error}", self.config.operator))
                }
            }
            tasks.retain(|_, task| !task.is_finished());
            for &address in self.addresses.lock().iter() {
                tasks.entry(address).or_insert_with(|| tokio::spawn(self.clone().stay_connected(address)));
            }
            // Replicas come when others go, so the cluster's DNS is asked less and less while none does.
            if self.replicas.borrow().is_empty() {
                calm_since = Instant::now();
            }
            let pause = (calm_since.elapsed() / 4).clamp(LONGEST_RETRY, RESOLVE_AT_LEAST_EVERY);
            if timeout(pause, self.resolve_now.notified()).await.is_ok() {
                calm_since = Instant::now();
            }
        }
    }

    /// An address that leaves DNS is given up only once its connection fails.
    async fn stay_connected(self: Arc<Self>, address: SocketAddr) {
        let (mut pause, mut complaint) = (FIRST_RETRY, String::new());
        while self.addresses.lock().contains(&address) {
            let Err(error) = connection::serve(&self, address).await;
            if self.gone.is_cancelled() {
                return;
            }
            if self.replicas.send_if_modified(|replicas| replicas.remove(&address).is_some()) {
                pause = FIRST_RETRY;
                self.resolve_now.notify_one();
            }
            self.complain(&mut complaint, format!("no link to the operator at {address}: {error}"));
            sleep(pause).await;
            pause = LONGEST_RETRY.min(pause * 2);
        }
    }

    /// Replicas take turns, so a silent one costs a single question.
    async fn ask_for_permits(self: Arc<Self>) {
        let (mut replicas, mut last) = (self.replicas.subscribe(), None);
        loop {
            self.guard.question_due().await;
            let Ok(all) = replicas.wait_for(|all| !all.is_empty()).await else { return };
            if let Some((address, replica)) =
                all.iter().find(|(address, _)| Some(**address) > last).or(all.iter().next())
            {
                last = Some(*address);
                let _ = replica.try_send(ToOperator::AskPermit { question: self.guard.ask() });
            }
        }
    }

    async fn ask_for_model_key(self: Arc<Self>) {
        let mut replicas = self.replicas.subscribe();
        while self.gateway.as_ref().is_some_and(|gateway| !gateway.has_key()) {
            let _ = replicas.wait_for(|all| !all.is_empty()).await;
            self.broadcast(&ToOperator::AskModelKey);
            sleep(ASK_FOR_KEY_EVERY).await;
        }
    }

    /// An outage fails every retry in the same way, and is worth one line.
    fn complain(&self, previous: &mut String, complaint: String) {
        if *previous != complaint {
            self.console.note(&complaint);
            *previous = complaint;
        }
    }
}
