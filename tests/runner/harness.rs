//! A Runner process on a temporary volume, with the journal that an operator would keep for it.

use std::{
    fs::{self, File},
    path::PathBuf,
    process::{self, Child, ExitStatus, Stdio},
    sync::Arc,
    thread,
    time::Duration,
};

use baton::protocol::{
    AgentState, Checkout, Command, CommandKind, Delivery, Driver, Farewell, Identity, JournalId, Outcome, Report,
    RunnerConfig, Seq, ToRunner, TurnInput, Uid,
};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use tokio::time::{sleep, timeout};

use crate::operator::Operator;

/// Notes its id, then works until the test makes the file `go`. Like every loop here, it ends by itself at last.
pub const BUSY: &str = "echo $$ > pid; for i in $(seq 3000); do [ -e go ] && break; sleep 0.02; done; echo finished";

pub struct Setup {
    pub config: RunnerConfig,
    dir: Arc<TempDir>,
    pub stdout_is_stuck: bool,
    pub env: Vec<(&'static str, String)>,
}

impl Setup {
    pub fn shell() -> Self {
        let config = RunnerConfig {
            namespace: "tests".into(),
            runner: identity("first"),
            operator: String::new(),
            authority: String::new(),
            profile: None,
            instructions: String::new(),
            mcp_servers: Vec::new(),
            repositories: Vec::new(),
            driver: Driver::Command,
            command: vec!["sh".into()],
            mode: None,
            approval_policy: Default::default(),
            model: None,
            permit: None,
            start_timeout: Duration::from_secs(60),
            prestart: false,
        };
        Self { config, dir: Arc::new(TempDir::new().unwrap()), stdout_is_stuck: false, env: Vec::new() }
    }

    pub fn with(mut self, change: impl FnOnce(&mut RunnerConfig)) -> Self {
        change(&mut self.config);
        self
    }

    pub async fn start(mut self) -> Runner {
        let operator = Operator::start().await;
        (self.config.operator, self.config.authority) = (operator.address.to_string(), operator.authority.clone());
        let dir = self.dir.path();
        fs::create_dir_all(dir.join("volume")).unwrap();
        fs::write(dir.join("token"), "first token\n").unwrap();
        let stdout =
            if self.stdout_is_stuck { Stdio::piped() } else { File::create(dir.join("stdout")).unwrap().into() };
        let child = process::Command::new(env!("CARGO_BIN_EXE_baton-runner"))
            .args(["run", "--volume=volume", "--token-file=token", "--termination-log=last-words"])
            .current_dir(dir)
            // Without this machine's proxies and keys.
            .env_clear()
            .envs(std::env::var("PATH").map(|path| ("PATH", path)))
            .envs(self.env.clone())
            .env(RunnerConfig::VARIABLE, serde_json::to_string(&self.config).unwrap())
            .stdout(stdout)
            .spawn()
            .unwrap();
        Runner { operator, child, setup: self, seq: Seq(0), conversation: 1, checkout: None }
    }

    pub async fn open(self) -> Runner {
        let mut runner = self.start().await;
        runner.probe().await;
        runner.open().await;
        runner
    }
}

pub struct Runner {
    pub operator: Operator,
    pub child: Child,
    setup: Setup,
    pub seq: Seq,
    pub conversation: u32,
    pub checkout: Option<Checkout>,
}

impl Runner {
    /// Starts another Runner on the same volume, and returns what it found there. This one must have exited.
    pub async fn successor(&self) -> (Self, Report) {
        let config = RunnerConfig { runner: identity(&format!("after-{}", self.seq)), ..self.setup.config.clone() };
        let mut next =
            Setup { config, dir: self.setup.dir.clone(), stdout_is_stuck: false, env: Vec::new() }.start().await;
        let report = next.probe().await;
        (next.seq, next.conversation) = (report.position.seq, self.conversation);
        (next, report)
    }

    pub async fn probe(&self) -> Report {
        self.operator.send(ToRunner::Snapshot { journal: journal() });
        self.operator.report(|report| report.journal.is_some()).await
    }

    /// The next command of the journal.
    pub fn command(&mut self, kind: CommandKind, run: Option<&str>) -> Command {
        self.seq = self.seq.next();
        let runner = self.setup.config.runner.uid.clone();
        Command { seq: self.seq, runner, kind, conversation: self.conversation, run: run.map(identity) }
    }

    pub fn deliver(&self, command: Command, input: Option<TurnInput>) {
        let checkout = self.checkout.clone().map(Box::new);
        self.operator.send(ToRunner::Command(Delivery { journal: journal(), command, input, checkout }));
    }

    pub fn order(&mut self, kind: CommandKind) {
        let command = self.command(kind, None);
        self.deliver(command, None);
    }

    pub async fn open(&mut self) -> Report {
        self.order(CommandKind::SessionOpen);
        self.operator.report(|report| report.position.seq == self.seq && report.agent == AgentState::Open).await
    }

    pub fn begin(&mut self, run: &str, input: TurnInput) -> Command {
        let command = self.command(CommandKind::TurnStart, Some(run));
        self.deliver(command.clone(), Some(input));
        command
    }

    pub async fn outcome(&self, of: &Command) -> Outcome {
        let outcome = |report: &Report| report.turn.clone().filter(|turn| turn.seq == of.seq)?.outcome;
        outcome(&self.operator.report(|report| outcome(report).is_some()).await).unwrap()
    }

    pub async fn turn(&mut self, run: &str, text: &str) -> Outcome {
        let command = self.begin(run, prompt(text));
        self.outcome(&command).await
    }

    pub async fn farewell(&self) -> Farewell {
        self.operator.report(|report| report.farewell.is_some()).await.farewell.unwrap()
    }

    /// Says `Gone`, and waits for a clean exit.
    pub async fn dismiss(&mut self) {
        self.operator.send(ToRunner::Gone);
        assert!(self.exit().await.success());
    }

    pub async fn suspend(&mut self) -> Farewell {
        self.order(CommandKind::RunnerSuspend);
        let farewell = self.farewell().await;
        self.dismiss().await;
        farewell
    }

    pub async fn exit(&mut self) -> ExitStatus {
        eventually("the Runner's exit", || self.child.try_wait().unwrap()).await
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.setup.dir.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// The id that a process of the agent wrote to this file of the workspace.
    pub async fn pid(&self, name: &str) -> u32 {
        eventually(name, || self.read(&format!("volume/workspace/{name}")).strip_suffix('\n')?.parse().ok()).await
    }

    /// Lets [`BUSY`] finish.
    pub fn release(&self) {
        fs::write(self.path("volume/workspace/go"), "").unwrap();
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        // A test that failed may have left the agent at work, which SIGKILL would orphan.
        if thread::panicking() && matches!(self.child.try_wait(), Ok(None)) {
            self.signal(Signal::TERM);
            thread::sleep(Duration::from_secs(2));
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn journal() -> JournalId {
    JournalId("journal".into())
}

pub fn identity(name: &str) -> Identity {
    Identity { name: name.into(), uid: Uid(format!("{name}-uid")) }
}

pub fn prompt(text: &str) -> TurnInput {
    TurnInput { prompt: text.into(), task: "task".into(), wake: "Request".into(), ..TurnInput::default() }
}

/// The state of a process, as one letter, if it exists.
pub fn state(pid: u32) -> Option<char> {
    fs::read_to_string(format!("/proc/{pid}/stat")).ok()?.rsplit_once(") ")?.1.chars().next()
}

/// The limit only turns a hang into a failure.
pub async fn patiently<T>(future: impl Future<Output = T>) -> Option<T> {
    timeout(Duration::from_secs(40), future).await.ok()
}

pub async fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let found = patiently(async {
        loop {
            match look() {
                Some(found) => return found,
                None => sleep(Duration::from_millis(5)).await,
            }
        }
    });
    found.await.unwrap_or_else(|| panic!("waited in vain for {what}"))
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from {text:?}");
    }
}
