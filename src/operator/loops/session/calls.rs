//! Clearing the model calls of the open turn. It costs no write unless a call must wait or the turn must stop.

use std::time::Duration;

use super::{commands::RESEND_EVERY, decide::Draft};
use crate::{
    api::Cause,
    operator::plan::Action,
    protocol::{Clearance, ToRunner, Usage},
};

/// Less than any profile waits for a reply. A turn that would wait longer is stopped, and retried later.
const LONGEST_HOLD: Duration = Duration::from_secs(240);

impl Draft<'_> {
    /// What the open turn has used, as far as any report has shown.
    pub(super) fn used(&self) -> Usage {
        let report = self.heard.as_ref().map(|heard| heard.report);
        self.open_turn().map(|turn| turn.used(report)).unwrap_or_default()
    }

    /// Returns why a call waits. If the turn must stop instead, it notes that on the turn.
    pub(super) fn clear_calls(&mut self) -> Option<Cause> {
        let runner = self.busy_owner()?.runner.uid.clone();
        self.open_turn().filter(|turn| turn.stopped_for.is_none())?;
        let report = self.report_of_turn()?;
        let (calls, since) = (&report.calls, report.calls.waiting_since.as_ref()?.0);
        let (budget, run) = (self.seen.payer?, self.undecided_run()?);

        let spent = budget.chain_is_spent(run, self.used()).or_else(|| budget.period_is_spent());
        let own_limit = calls.limited_until.as_ref().map(|until| until.0);
        let hold = budget.key_is_limited(&mut self.after, self.now, own_limit);
        let too_long =
            hold.clone().filter(|(until, _)| since.checked_add(LONGEST_HOLD).is_ok_and(|last| *until > last));
        let stop = spent.or(too_long.map(|(_, cause)| cause));

        let go = stop.is_none() && hold.is_none() && !budget.is_in_the_dark(&mut self.after, self.now);
        self.after.actions.push(Action::Send(runner, ToRunner::Clearance(Clearance { call: calls.asked, go })));
        self.after.again_in(RESEND_EVERY);
        self.open_turn_mut()?.stopped_for = stop;
        hold.map(|(_, cause)| cause)
    }

    /// Why the Agent's limits, or its provider, keep the next Run from starting.
    pub(super) fn budget_obstacle(&mut self) -> Option<Cause> {
        self.seen.budget?.holds_back(&mut self.after, self.seen.next?.run, self.now)
    }
}
