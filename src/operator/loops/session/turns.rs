//! Admitting a Run and letting it go.

use super::decide::Draft;
use crate::{
    api::{ActiveRun, Cause, Marked, Reason, RefusedRun, Run, marks},
    operator::rules::{breaker, queue},
};

impl Draft<'_> {
    /// A final phase never changes, and a `Lost` Run's continuation is recorded in the same write.
    pub(super) fn release_finished_run(&mut self) {
        let Some(active) = self.status.active_run.as_ref().filter(|active| active.verdict.is_some()) else { return };
        let used = active.verdict.as_ref().and_then(|verdict| verdict.usage).unwrap_or_default();
        if self.seen.payer.is_some_and(|payer| payer.has_yet_to_count(&active.run.uid, used)) {
            return;
        }
        match self.seen.turn(&active.run).map(|turn| turn.run) {
            Some(run) if !run.is_final() => return,
            Some(run) => self.note_outcome(run),
            None => self.confirm_if_run_is_missing(),
        }
        self.status.last_run = self.status.active_run.take().map(|active| active.run.name);
    }

    fn note_outcome(&mut self, run: &Run) {
        let status = &mut self.status;
        status.breaker = breaker::after(status.breaker.take(), run, self.now.micro());
        let attended = !breaker::is_unattended(run);
        status.refused_run.take_if(|refused| attended && run.created().as_second() >= refused.at.0.as_second());
        if run.refusal().is_some() && (attended || status.refused_run.is_none()) {
            let at = run.status.as_ref().and_then(|status| status.finished_at.clone()).unwrap_or(self.now.micro());
            status.refused_run = Some(RefusedRun { name: run.name().into(), at });
        }
    }

    /// A Run that was admitted but now can't start goes back into the queue, and gives up its Agent's place.
    pub(super) fn requeue_blocked_run(&mut self) {
        let Some(active) = self.undecided().filter(|active| active.turn.is_none()) else { return };
        let task_changed =
            self.seen.task.is_some_and(|task| queue::closed_gate(task).is_some() || task.spec.agent != active.agent);
        if task_changed || self.status.hold.is_some() || self.seen.session.is_deleting() {
            self.status.active_run = None;
        }
    }

    /// The stamp is a conditional write on the Run, so it loses to a cancel and to any newer copy. A Run that has
    /// its stamp is read again, since a stale copy of a finished one looks just like it.
    pub(super) fn admit_run(&mut self) {
        let (Some(task), Some(next), None) = (self.seen.task, self.seen.next, &self.status.active_run) else { return };
        let (run, agent) = (next.run, self.seen.blueprint.as_ref().map(|blueprint| blueprint.agent));
        let may_start = self.status.hold.is_none()
            && self.seen.session.note(marks::FREED).is_none()
            && self.breaker_backoff().is_none()
            && self.budget_obstacle().is_none()
            && queue::closed_gate(task).is_none()
            && agent.is_some_and(|agent| queue::lacks_place(run, agent).is_none());
        // A stamped Run needs a verdict even to be cancelled.
        if task.is_deleting() || self.seen.session.is_deleting() || !(may_start || queue::withdrawal(run).is_some()) {
            return;
        }
        // The place may have been revoked since.
        if let Some(agent) = agent.filter(|agent| agent.spec.rations_runs()) {
            self.before.check_unchanged(agent);
        }
        if run.is_stamped() {
            self.before.check_unchanged(run);
        } else {
            self.before.edit(queue::stamp(run));
        }
        self.status.active_run =
            Some(ActiveRun { run: run.identity(), agent: task.spec.agent.clone(), ..ActiveRun::default() });
    }

    pub(super) fn note_idleness(&mut self) {
        let since = self.status.idle_since.take().unwrap_or(self.now.micro());
        self.status.idle_since = self.undecided().is_none().then_some(since);
    }

    /// Why the breaker holds the next Run back. Once it is open, unattended Runs leave the queue. One that has its
    /// stamp stays at the head, so it only backs off: held for good, it would keep a person's Run from closing the breaker.
    pub(super) fn breaker_backoff(&mut self) -> Option<Cause> {
        let next = self.seen.next.filter(|next| breaker::is_unattended(next.run))?;
        let breaker = self.status.breaker.as_ref()?;
        let (since, wait, cause) = breaker::backoff(breaker);
        let is_barred = breaker::is_open(breaker) && !next.run.is_stamped();
        (is_barred || !self.after.is_due(self.now, since, wait)).then_some(cause)
    }

    /// Why the active Run is no longer wanted.
    pub(super) fn withdrawal(&mut self) -> Option<Cause> {
        let dispatched = self.undecided()?.turn.is_some();
        let Some(run) = self.undecided_run().filter(|run| !run.is_final()) else {
            self.confirm_if_run_is_missing();
            return Some(Cause::new(Reason::RunDeleted, "The Run was deleted."));
        };
        // The cache may show the Session's deletion before the Task's, which caused it.
        if self.seen.task.is_none() || self.seen.session.is_deleting() {
            self.before.check(self.namespace(), self.seen.session.name(), self.seen.namesake);
        }
        if self.seen.task.is_none_or(Marked::is_deleting) {
            return Some(queue::task_deleted());
        }
        if dispatched { run.spec.cancel.then(queue::cancelled) } else { queue::withdrawal(run) }
    }

    fn confirm_if_run_is_missing(&mut self) {
        if let Some(active) = self.status.active_run.as_ref().filter(|active| self.seen.turn(&active.run).is_none()) {
            self.before.check(self.seen.session.ns(), &active.run.name, self.seen.active.map(|turn| turn.run));
        }
    }
}
