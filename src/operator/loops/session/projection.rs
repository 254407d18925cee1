//! Refreshing the projection, and the holds that follow when it can't be.

use std::time::Duration;

use super::{
    decide::{Draft, Heard},
    journal::{self, Comparison},
};
use crate::{
    api::{Cause, Hold, Marked, Projection, Reason},
    operator::rules::hints,
    protocol::{AgentState, Report},
};

/// A turn that ends sooner has its start and its end saved in one write, on the Session and on the Run.
const SHOW_TURN_AFTER: Duration = Duration::from_millis(100);

impl Draft<'_> {
    /// Only the recorded owner is listened to: on the link while it lives, and through its farewell once it is gone.
    pub(super) fn refresh_projection(&mut self) {
        let Some((runner, on_link)) = self.runner().filter(|_| self.status.hold.is_none()) else { return };
        let farewell = runner.status.as_ref().and_then(|status| status.last_report.as_ref());
        let report = if runner.is_gone() { farewell } else { on_link };
        let Some(report) = report.filter(|report| !self.can_wait(report)) else { return };

        let from = runner.identity().uid;
        let commanded = self.status.owner.as_ref().is_some_and(|owner| owner.commanded);
        let comparison = match &report.journal {
            Some(id) if *id == self.status.journal.id => {
                journal::compare(&self.status.journal, &self.status.projection, &from, &report.position)
            }
            Some(id) if commanded => {
                Comparison::Holds(Hold::JournalDiverged, format!("The Runner follows journal {}.", id.0))
            }
            // A pool's Runner starts its agent only on a volume without logs, which spares it the probe.
            None if report.agent == AgentState::Prestarted && self.status.journal.commands.is_empty() => {
                Comparison::Extends
            }
            _ => return,
        };
        match comparison {
            Comparison::Extends => {
                // Another report follows an opening at once, so saving this one would only delay the turn.
                if report.agent != AgentState::Opening {
                    self.status.projection =
                        Projection { position: report.position.clone(), runner: Some(from.clone()) };
                }
                // An agent that had forgotten its conversation began the next one.
                self.status.conversation = self.status.conversation.max(report.conversation);
                self.heard = Some(Heard { report, from, is_last: runner.is_gone() });
            }
            Comparison::Outdated => {}
            Comparison::Holds(hold, detail) => {
                self.warn(Cause::new(reason(hold), &detail));
                (self.status.hold, self.status.hold_detail) = (Some(hold), detail);
            }
        }
    }

    /// Whether the report tells only that a turn has just begun.
    fn can_wait(&mut self, report: &Report) -> bool {
        let needs_nothing = report.question.is_none() && report.calls.waiting_since.is_none();
        let runs = report.farewell.is_none() && report.turn.as_ref().is_some_and(|turn| turn.outcome.is_none());
        needs_nothing && runs && self.turn_age().is_some_and(|age| !self.after.has_waited(age, SHOW_TURN_AFTER))
    }

    pub(super) fn turn_age(&self) -> Option<Duration> {
        self.seen.turn_heard_at.map(|heard_at| self.now.uptime.saturating_sub(heard_at))
    }

    /// A person's Retry starts a new journal and conversation, once nothing of the old ones is outstanding.
    pub(super) fn lift_hold(&mut self) {
        let settled = self.status.owner.is_none() && self.status.active_run.is_none();
        if let Some(retry) = self.seen.retry.filter(|_| self.status.hold.is_some() && settled) {
            self.before.check_unchanged(retry);
            (self.status.hold, self.status.hold_detail) = (None, String::new());
            self.restart_journal(&retry.identity().uid.0);
        }
    }

    pub(super) fn restart_journal(&mut self, seed: &str) {
        self.status.journal = journal::begin(self.seen.session, &[&self.status.journal.id.0, seed]);
        self.status.projection = Projection::default();
        self.status.conversation_with = None;
    }

    pub(super) fn explain_hold(&self) -> Option<Cause> {
        let way_out = match self.seen.retriable {
            Some(run) => format!(": {}", hints::retry(self.namespace(), self.seen.session.name(), run.name())),
            None => ". Apply a Run to the Task first, for the Retry to name.".into(),
        };
        let detail = &self.status.hold_detail;
        let message = format!("{detail} A Retry starts a new journal and conversation on the same files{way_out}");
        Some(Cause::new(reason(self.status.hold?), message))
    }
}

fn reason(hold: Hold) -> Reason {
    match hold {
        Hold::JournalDiverged => Reason::JournalDiverged,
        Hold::JournalBehindRunner => Reason::JournalBehindRunner,
    }
}
