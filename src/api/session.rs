use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cause, Conditions, Epoch, OpenQuestion, RunPhase, is_default};
use crate::protocol::{Command, GitStatus, Identity, JournalId, Position, Report, Seq, Turn, Uid, Usage};

/// The Task and volume that the Session serves.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "baton.dev", version = "v1alpha1", kind = "Session", namespaced, category = "baton")]
#[kube(shortname = "bsession", status = "SessionStatus", derive = "PartialEq")]
#[kube(doc = "A Session is a Task's execution: its Runner, its turn and its journal. Only the operator writes it.")]
#[kube(printcolumn(name = "Owner", type_ = "string", json_path = ".status.owner.name"))]
#[kube(printcolumn(name = "Run", type_ = "string", json_path = ".status.activeRun.name"))]
#[kube(printcolumn(name = "Conversation", type_ = "integer", json_path = ".status.conversation"))]
#[kube(printcolumn(name = "Processed", type_ = "integer", json_path = ".status.projection.seq", priority = 1))]
#[serde(rename_all = "camelCase")]
pub struct SessionSpec {
    /// The Task, whose name the Session shares.
    pub task: Identity,
    /// The name of the Task's PersistentVolumeClaim.
    pub workspace_claim: String,
}

/// The lock on the workspace, the turn and the journal.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionStatus {
    /// The one Runner that may write to the workspace. It changes only when that Runner is `Gone`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<Owner>,
    /// The epoch of the latest owner.
    #[serde(default, skip_serializing_if = "is_default")]
    pub epoch: Epoch,
    /// The Run whose turn it is. It clears once that Run is final.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub active_run: Option<ActiveRun>,
    /// The name of the Run that was active last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_run: Option<String>,
    /// The lost Run that got no continuation, until a person acts again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refused_run: Option<RefusedRun>,
    /// Counts the agent's conversations. A fresh one starts with no memory but the workspace.
    #[serde(default, skip_serializing_if = "is_default")]
    pub conversation: u32,
    /// The Agent that the conversation is with. Absent when the next turn needs a fresh conversation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation_with: Option<String>,
    /// The commands for the Session's Runners. Each is saved here before it is sent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub journal: Journal,
    /// The operator's copy of how far the Runners have processed the journal.
    #[serde(default, skip_serializing_if = "is_default")]
    pub projection: Projection,
    /// Set while the journal and the volume's logs disagree. No agent starts until a person's Retry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hold: Option<Hold>,
    /// What differs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hold_detail: String,
    /// Set while the latest unattended Runs have failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub breaker: Option<Breaker>,
    /// Since when it has had nothing to do. `idleTimeout` and `workspace.retention` count from here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub idle_since: Option<MicroTime>,
    /// The generation of the spec that this status describes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// `Ready`, with `Reconciling` while it waits and `Stalled` while it is held.
    #[serde(default, skip_serializing_if = "Conditions::is_empty")]
    pub conditions: Conditions,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Owner {
    #[serde(flatten)]
    pub runner: Identity,
    /// Whether any command has been saved for it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub commanded: bool,
    /// Set once it is to end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retirement: Option<Retirement>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Retirement {
    #[serde(flatten)]
    pub cause: Cause,
    /// When its Pod is deleted, if it hasn't said farewell by then.
    pub deadline: MicroTime,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ActiveRun {
    #[serde(flatten)]
    pub run: Identity,
    /// The Agent that it is with.
    pub agent: String,
    /// How many Runners have failed to start for it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub failed_starts: u32,
    /// The latest of those failures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_failure: Option<Loss>,
    /// Set in the write that saves its `turn.start`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<ActiveTurn>,
    /// How it ended. The Run's status copies this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
}

impl ActiveRun {
    /// A question dies with its turn.
    pub fn question(&self) -> Option<&OpenQuestion> {
        let goes_on = |turn: &&ActiveTurn| self.verdict.is_none() && turn.cancelled_at.is_none() && turn.loss.is_none();
        self.turn.as_ref().filter(goes_on)?.question.as_ref()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ActiveTurn {
    /// The number of its `turn.start`.
    pub seq: Seq,
    /// The Runner that it was saved for.
    pub runner: Identity,
    /// The conversation that it is in.
    pub conversation: u32,
    /// When the operator learned that it was dispatched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dispatched_at: Option<MicroTime>,
    /// When `turn.cancel` was saved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cancelled_at: Option<MicroTime>,
    /// What the agent last asked, until it has its answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<OpenQuestion>,
    /// The limit that it is being stopped for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped_for: Option<Cause>,
    /// What it had used when the status was last saved.
    #[serde(default, skip_serializing_if = "is_default")]
    pub usage: Usage,
    /// Set when its Runner is gone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loss: Option<Loss>,
}

impl ActiveTurn {
    pub fn logged_in<'a>(&self, report: &'a Report) -> Option<&'a Turn> {
        report.turn.as_ref().filter(|logged| logged.seq == self.seq)
    }

    /// What it has used, as far as the saved status or the report shows.
    pub fn used(&self, report: Option<&Report>) -> Usage {
        self.usage.at_least(report.and_then(|report| self.logged_in(report)).map(|it| it.usage).unwrap_or_default())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RefusedRun {
    /// Its name.
    pub name: String,
    /// When it ended. A Run that was queued before then doesn't unblock the Task.
    pub at: MicroTime,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Breaker {
    /// How many have failed in a row.
    pub failures: u32,
    /// When the last did.
    pub at: MicroTime,
    /// Why.
    pub message: String,
}

/// The end of a Runner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Loss {
    /// The cause, as exactly as it is known.
    pub message: String,
    /// When the Session learned of it.
    pub at: MicroTime,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    /// The Run's final phase.
    pub phase: RunPhase,
    #[serde(flatten)]
    pub cause: Cause,
    /// The workspace's repository, as the turn left it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub git: Option<GitStatus>,
    /// The end of the agent's answer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub result: String,
    /// What the turn used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
}

impl Verdict {
    pub fn new(phase: RunPhase, cause: Cause) -> Self {
        Self { phase, cause, git: None, result: String::new(), usage: None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Journal {
    /// Starts with the Session's UID. A Runner's log names the journal that it follows.
    pub id: JournalId,
    /// The end of the commands that are no longer kept.
    pub base: Position,
    /// The commands after `base`: every one that isn't processed, and a few that are.
    pub commands: Vec<Command>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Projection {
    #[serde(flatten)]
    pub position: Position,
    /// The UID of the Runner that it was last refreshed from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runner: Option<Uid>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Hold {
    JournalDiverged,
    JournalBehindRunner,
}

impl Session {
    /// A status that a backup tool copied from an earlier Session describes Runners and Runs that no longer exist.
    pub fn own_status(&self) -> Option<&SessionStatus> {
        let uid = self.metadata.uid.as_deref()?;
        self.status.as_ref().filter(|status| status.journal.id.0.starts_with(uid))
    }

    pub fn owner(&self) -> Option<&Owner> {
        self.own_status()?.owner.as_ref()
    }

    pub fn active_run(&self) -> Option<&ActiveRun> {
        self.own_status()?.active_run.as_ref()
    }

    pub fn question(&self) -> Option<&OpenQuestion> {
        self.active_run()?.question()
    }

    pub fn epoch(&self) -> Epoch {
        self.own_status().map(|status| status.epoch).unwrap_or_default()
    }

    pub fn is_held(&self) -> bool {
        self.own_status().is_some_and(|status| status.hold.is_some())
    }

    pub fn obstacle(&self) -> Option<Cause> {
        self.own_status()?.conditions.obstacle()
    }
}
