//! The six promises, judged by what the agents did and not by what Baton says that they did.

mod rest;
mod turns;
mod writes;

use std::{collections::BTreeMap, time::Duration};

use baton::protocol::Ending;

pub const ONE_DISPATCH: &str = "1: a turn is handed over at most once";
pub const ONE_WRITER: &str = "2: at most one agent writes to a workspace";
pub const WORK_CONTINUES: &str = "3: owed work continues, once";
pub const OPERATOR_COSTS_NOTHING: &str = "4: the operator's troubles lose no turn";
pub const FILES_LAST: &str = "5: files last as long as their Task, and then nothing is left";
pub const WAITS_EXPLAIN: &str = "6: whatever waits says why and has a way out";
const TRUE_OUTCOME: &str = "a final phase is true and never changes";
pub const LIMITS: &str = "the pool and maxConcurrentRuns keep their limits";

/// What the default seeds must reach, lest the simulation pass by avoiding it.
const MUST_REACH: [&str; 37] = [
    "NeverStarted",
    "Farewell",
    "ContainerExited",
    "NodeOutOfService",
    "PermitLapsed",
    "Attested",
    "JournalDiverged",
    "JournalBehindRunner",
    "TaskChanged",
    "ContinuationUsed",
    "Restored",
    "Request",
    "Assignment",
    "Retry",
    "AutomaticRetry",
    "Continuation",
    "StartFailed",
    "AlreadyContinued",
    "Superseded",
    "TaskDeleted",
    "Cancelled",
    "Comment",
    "ChatMessage",
    "Monitor",
    "NotUserRequest",
    "MessageUnavailable",
    "RetryRefused",
    "batch of Messages",
    "abandoned Run",
    "open breaker",
    "AgentChanged",
    "IdleTimeout",
    "turn from the pool",
    "freed volume",
    "turn after a freed volume",
    "existingClaim passed on",
    "result read from a log",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    pub rule: &'static str,
    pub detail: String,
}

#[derive(Debug, Default, PartialEq)]
pub struct Coverage(BTreeMap<String, u64>);

impl Coverage {
    pub fn add(&mut self, other: Self) {
        other.0.into_iter().for_each(|(event, count)| *self.0.entry(event).or_default() += count);
    }

    pub fn unreached(&self) -> Vec<&'static str> {
        MUST_REACH.into_iter().filter(|event| !self.0.contains_key(*event)).collect()
    }

    fn count(&mut self, event: impl ToString) {
        *self.0.entry(event.to_string()).or_default() += 1;
    }
}

#[derive(Default)]
pub struct Judge {
    violation: Option<Violation>,
    coverage: Coverage,
    /// By the Run's name, which outlasts a restore.
    turns: BTreeMap<String, Turn>,
    /// When each Run that a person applied was created.
    applied: BTreeMap<String, Duration>,
    /// The previous Run of every Run that has been seen, and whether it is a continuation.
    chains: BTreeMap<String, (String, bool)>,
    /// The Run that each Message's words first reached an agent in.
    heard: BTreeMap<String, String>,
    /// When a turn was last handed over on each claim.
    last_turns: BTreeMap<String, Duration>,
    /// The Tasks whose volume was deleted after its retention.
    freed: Vec<String>,
    restores: u32,
}

struct Turn {
    /// `None` while it runs.
    ending: Option<Ending>,
    assignment: Option<(String, String)>,
}

impl Judge {
    fn require(&mut self, holds: bool, rule: &'static str, detail: impl FnOnce() -> String) {
        if !holds && self.violation.is_none() {
            self.violation = Some(Violation { rule, detail: detail() });
        }
    }

    pub fn so_far(&self) -> Result<(), Violation> {
        self.violation.clone().map_or(Ok(()), Err)
    }

    pub fn verdict(self) -> Result<Coverage, Violation> {
        self.so_far().map(|()| self.coverage)
    }

    pub fn never_settles(&mut self) {
        self.require(false, WAITS_EXPLAIN, || "the loops never come to rest".into());
    }

    pub fn restored(&mut self) {
        self.restores += 1;
    }

    pub fn turn_ends(&mut self, run: String, ending: Ending) {
        self.turns.get_mut(&run).unwrap().ending = Some(ending);
    }

    pub fn turn_is_cut_short(&mut self, run: Option<String>) {
        run.into_iter().for_each(|run| self.turn_ends(run, Ending::Interrupted));
    }

    fn continuations_before(&self, run: &str) -> u32 {
        self.chains
            .get(run)
            .filter(|(_, continues)| *continues)
            .map_or(0, |(previous, _)| 1 + self.continuations_before(previous))
    }
}
