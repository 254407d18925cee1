//! How the active Run ends: the table "After a loss" in docs/promises.md.

use std::time::Duration;

use super::decide::Draft;
use crate::{
    api::{ActiveTurn, Cause, Loss, Marked, Reason, RunPhase, Verdict},
    operator::rules::queue,
    protocol::{Ending, Outcome},
};

/// Long enough for a cloud volume to leave a dead node, which takes six minutes.
const READ_LOG_WITHIN: Duration = Duration::from_secs(600);

/// What the logs show of the open turn.
enum Evidence<'a> {
    Nothing,
    Running,
    Ended(&'a Outcome, RunPhase, Cause),
    NeverDispatched(&'a str),
    OutcomeUnknown(&'a str),
}

impl<'a> Draft<'a> {
    pub(super) fn judge_turn(&mut self) {
        let Some(turn) = self.open_turn().cloned() else { return };
        let loss = turn.loss.as_ref().map(|loss| loss.message.as_str());
        let (now, began) = (self.now.micro(), self.now.earlier(self.turn_age().unwrap_or_default()));
        match self.evidence(&turn) {
            Evidence::Running => drop(self.open_turn_mut().map(|turn| turn.dispatched_at.get_or_insert(began))),
            Evidence::Ended(outcome, phase, cause) => {
                let (phase, cause) = match (phase, self.withdrawal(), turn.stopped_for.clone()) {
                    (RunPhase::Cancelled, Some(withdrawal), _) => (phase, withdrawal),
                    // An agent may give up by itself while its call is denied.
                    (RunPhase::Cancelled | RunPhase::Failed, None, Some(limit)) => (RunPhase::Failed, limit),
                    _ => (phase, cause),
                };
                self.open_turn_mut().map(|turn| turn.dispatched_at.get_or_insert(began));
                self.pass(Verdict {
                    phase,
                    cause,
                    git: outcome.git.clone(),
                    result: outcome.result.clone(),
                    usage: None,
                });
            }
            Evidence::NeverDispatched(why) => {
                self.status.active_run.iter_mut().for_each(|active| active.turn = None);
                self.count_failed_start(Loss { message: loss.unwrap_or(why).into(), at: now });
            }
            Evidence::OutcomeUnknown(why) => self.lose(Reason::RunnerLost, loss.unwrap_or(why)),
            Evidence::Nothing => turn.loss.iter().for_each(|loss| self.judge_without_log(loss)),
        }
    }

    fn evidence(&self, turn: &ActiveTurn) -> Evidence<'a> {
        let Some(heard) = &self.heard else { return Evidence::Nothing };
        // Only with proof that the turn's Runner is gone can silence in a log mean anything.
        let complete = turn.loss.is_some() && (heard.is_last || heard.from != turn.runner.uid);
        let undispatched = |why| {
            let doubtful = turn.dispatched_at.is_some() || heard.report.damaged;
            if doubtful { Evidence::OutcomeUnknown(why) } else { Evidence::NeverDispatched(why) }
        };
        let outcome = match turn.logged_in(heard.report) {
            Some(logged) => logged.outcome.as_ref(),
            None if complete => return undispatched(""),
            None => return Evidence::Nothing,
        };
        let Some(outcome) = outcome else {
            return if complete { Evidence::OutcomeUnknown("") } else { Evidence::Running };
        };
        let ended = |phase, reason, message: &str| Evidence::Ended(outcome, phase, Cause::new(reason, message));
        match outcome.ending {
            Ending::Completed => ended(RunPhase::Succeeded, Reason::Completed, "The turn ended with success."),
            Ending::Failed => ended(RunPhase::Failed, Reason::AgentFailed, &outcome.message),
            Ending::KeyRefused => ended(RunPhase::Failed, Reason::KeyRefused, &outcome.message),
            Ending::ProviderFailed => ended(RunPhase::Failed, Reason::ProviderFailed, &outcome.message),
            Ending::TimedOut => ended(RunPhase::Failed, Reason::Timeout, "The turn was stopped at its timeout."),
            Ending::Silent => {
                let why = format!("The turn was stopped at its Agent's silenceTimeout: {}.", outcome.message);
                ended(RunPhase::Failed, Reason::Silent, &why)
            }
            Ending::Cancelled => Evidence::Ended(outcome, RunPhase::Cancelled, queue::cancelled()),
            Ending::Declined => undispatched(&outcome.message),
            Ending::Repeated => Evidence::OutcomeUnknown(&outcome.message),
            Ending::Interrupted if complete => Evidence::OutcomeUnknown(&outcome.message),
            Ending::Interrupted => Evidence::Running,
        }
    }

    /// The turn's Runner is gone, and no successor has read its log yet.
    fn judge_without_log(&mut self, loss: &Loss) {
        let gone = &loss.message;
        if self.status.hold.is_some() {
            self.lose(Reason::SessionHeld, &format!("{gone} {}", self.status.hold_detail));
        } else if self.withdrawal().is_some() || self.seen.session.is_deleting() {
            self.lose(Reason::RunnerLost, gone);
        } else if self.exhausted_starts().is_some() || self.after.is_due(self.now, loss.at.0, READ_LOG_WITHIN) {
            self.lose(Reason::RunnerLost, &format!("{gone} No successor could read its log."));
        }
    }

    /// Ends a Run that has no turn saved, if it is withdrawn or its Runners won't start.
    pub(super) fn judge_start(&mut self) {
        if self.undecided().is_none_or(|active| active.turn.is_some()) {
            return;
        }
        if let Some(cause) = self.withdrawal() {
            self.pass(Verdict::new(RunPhase::Cancelled, cause));
        } else if let Some(cause) = self.exhausted_starts() {
            self.pass(Verdict::new(RunPhase::Failed, cause));
        } else if let (Err(cause), Some(blueprint)) = (self.seen.checkout(), &self.seen.blueprint) {
            blueprint.check(&mut self.before);
            self.pass(Verdict::new(RunPhase::Failed, cause));
        }
    }

    pub(super) fn count_failed_start(&mut self, failure: Loss) {
        let Some(active) = self.status.active_run.as_mut().filter(|active| active.verdict.is_none()) else { return };
        let cause = Cause::new(Reason::StartFailed, &failure.message);
        (active.failed_starts, active.last_failure) = (active.failed_starts + 1, Some(failure));
        self.warn(cause);
    }

    fn exhausted_starts(&self) -> Option<Cause> {
        let allowed = self.seen.blueprint.as_ref()?.agent.spec.recovery.max_start_attempts;
        let active = self.undecided().filter(|active| active.failed_starts >= allowed)?;
        let last = &active.last_failure.as_ref()?.message;
        Some(Cause::new(Reason::StartFailed, format!("No Runner started in {} attempts. {last}", active.failed_starts)))
    }

    /// The conversation may hold half a turn, so the next turn gets a fresh one.
    fn lose(&mut self, reason: Reason, message: &str) {
        self.status.conversation_with = None;
        let cancelled = self.withdrawal().map(|cause| Verdict::new(RunPhase::Cancelled, cause));
        self.pass(cancelled.unwrap_or(Verdict::new(RunPhase::Lost, Cause::new(reason, message))));
    }

    fn pass(&mut self, verdict: Verdict) {
        let used = Some(self.used()).filter(|used| used.tokens() > 0);
        let usage = used.map(|used| self.seen.payer.map_or(used, |payer| payer.priced(used)));
        if let Some(active) = &mut self.status.active_run {
            active.verdict = Some(Verdict { usage, ..verdict });
        }
    }
}
