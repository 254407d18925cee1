//! What may be written to the API server.

use std::time::Duration;

use baton::{
    api::{
        Marked, Owner, Proof, Reason, Refusal, Run, RunPhase, Runner, RunnerPhase, Session, Task, WakeReason, marks,
    },
    operator::{
        plan::Deletion,
        world::{Kind, Object, Stored},
    },
    protocol::Ending,
};
use kube::ResourceExt;

use super::{FILES_LAST, LIMITS, ONE_WRITER, OPERATOR_COSTS_NOTHING, TRUE_OUTCOME, WORK_CONTINUES};
use crate::{
    faults::Fault,
    people::{Deed, LARGEST_POOL, LENT_CLAIM, SHORTEST_RETENTION},
    sim::Sim,
};

impl Sim {
    /// A person may apply a Run at the very moment at which the last one's deletion takes its Task.
    pub fn judge_deletion(&mut self, deletion: &Deletion) {
        let holds_task = |run: &&Run| {
            let settled = self.judge.applied.get(run.name()).is_some_and(|at| self.now > *at + Duration::from_secs(15));
            deletion.key.kind == Kind::Task && run.task_name() == deletion.key.name && settled
        };
        // A first Run that was applied anew, or restored before it had a stamp, waits for a Task of its own.
        let task = self.api.get::<Task>(&deletion.key.name).filter(|task| task.note(marks::MADE_FOR).is_some());
        let is_namesake = |run: &Run| {
            run.spec.agent.is_some()
                && !run.is_restored()
                && task.is_some_and(|task| !task.points_to(marks::MADE_FOR, run))
        };
        let holder = self.api.all::<Run>().filter(|run| !is_namesake(run)).find(holds_task).map(Run::name_any);
        // A Task has no files before its stamp. Restored like that it is made anew, by the Run that it was made for.
        let has_files = |task: &Task| task.has_uid(&deletion.uid) && task.is_stamped();
        let exists = self.api.get::<Task>(&deletion.key.name).is_some_and(has_files);
        self.judge.require(holder.is_none() || !exists, FILES_LAST, || {
            format!("{} is deleted under {holder:?}", deletion.key)
        });
    }

    pub fn judge_write(&mut self, old: Option<&Object>, new: &Object, gone: bool) {
        match new {
            Object::Run(run) if !gone => self.judge_run(old.and_then(Run::from_object), run),
            Object::Runner(runner) => self.judge_runner(old.and_then(Runner::from_object), runner),
            Object::Session(session) => self.judge_session(old.and_then(Session::from_object), session),
            Object::Claim(claim) if claim.is_deleting() => self.judge_claims_end(claim.name()),
            _ => {}
        }
    }

    fn judge_claims_end(&mut self, claim: &str) {
        let judge = &mut self.judge;
        judge.require(claim != LENT_CLAIM, FILES_LAST, || "an existingClaim is deleted".into());
        let task = self.disks.get(claim).and_then(|disk| self.api.get::<Task>(disk.task.as_ref()?));
        let Some(task) = task.filter(|task| !task.is_deleting() && task.note(marks::WORKSPACE) == Some(claim)) else {
            return;
        };
        let working =
            self.processes.values().any(|it| it.disk == claim && it.turn.is_some() && it.agent_may_write(self.now));
        let rested = (!working || judge.restores > 0) && self.now >= judge.last_turns[claim] + SHORTEST_RETENTION;
        judge.require(rested && self.people.did(&[Deed::LimitRetention]), FILES_LAST, || {
            format!("{claim} is deleted before its Task, and before its retention has ended")
        });
        judge.coverage.count("freed volume");
        judge.freed.push(task.name_any());
    }

    fn judge_run(&mut self, old: Option<&Run>, run: &Run) {
        let (name, judge) = (run.name(), &mut self.judge);
        if old.is_none() {
            let link = run
                .spec
                .previous_run
                .clone()
                .map(|previous| (previous, run.spec.wake.reason == WakeReason::Continuation));
            judge.chains.extend(link.map(|link| (name.into(), link)));
            judge.applied.extend((!run.is_made_by_operator()).then(|| (name.into(), self.now)));
        }
        if run.note(marks::SOURCE) == Some(marks::ABANDONED) {
            judge.coverage.count("abandoned Run");
        }
        if let Some(old) = old.filter(|old| old.is_final()) {
            let outcome = |run: &Run| {
                let mut status = run.status.clone()?;
                status.observed_generation = None;
                status.conditions.0.iter_mut().for_each(|condition| condition.observed_generation = None);
                Some(status)
            };
            return judge
                .require(outcome(old) == outcome(run), TRUE_OUTCOME, || format!("{name} changed after its end"));
        }
        let Some(status) = run.status.as_ref().filter(|_| run.is_final()) else { return };
        judge.coverage.count(&status.reason);
        let turn = judge.turns.get(name).map(|turn| turn.ending);
        let is_true = match status.phase {
            RunPhase::Succeeded => turn == Some(Some(Ending::Completed)) || self.weather.had(Fault::TornWrite),
            RunPhase::Failed if status.reason == "AgentFailed" => {
                turn == Some(Some(Ending::Failed)) || self.weather.had(Fault::TornWrite)
            }
            RunPhase::Failed => turn.is_none(),
            RunPhase::Cancelled => {
                run.spec.cancel || run.successor().is_some() || self.people.did(&[Deed::DeleteRun, Deed::DeleteTask])
            }
            _ => true,
        };
        judge.require(is_true, TRUE_OUTCOME, || {
            format!("{name} is {:?} ({}), but its turn is {turn:?}", status.phase, status.reason)
        });
        let harmed = status.phase == RunPhase::Lost || status.reason == Reason::StartFailed.to_string();
        judge.require(!harmed || !self.weather.spares_pods(), OPERATOR_COSTS_NOTHING, || {
            format!("{name}: {}", status.message)
        });
        if status.phase == RunPhase::Lost {
            self.judge_loss(run);
        }
    }

    fn judge_loss(&mut self, run: &Run) {
        let (name, status, judge) = (run.name(), run.status.as_ref().unwrap(), &mut self.judge);
        let justified = match run.refusal().inspect(|refusal| judge.coverage.count(format!("{refusal:?}"))) {
            None => status.continuation.as_ref().is_some_and(|continuation| continuation.run.is_some()),
            Some(Refusal::ContinuationUsed) => judge.continuations_before(name) >= self.people.max_continuations,
            Some(Refusal::TaskChanged) => {
                self.people.did(&[Deed::Close, Deed::Reassign, Deed::DeleteTask, Deed::DeleteRun])
            }
            Some(Refusal::Restored) => judge.restores > 0,
            Some(Refusal::SessionHeld) => {
                self.weather.had(Fault::LogsWiped) || self.weather.had(Fault::JournalRolledBack)
            }
            Some(Refusal::NotUserRequest) => {
                run.spec.wake.reason == WakeReason::Monitor || self.people.did(&[Deed::DeleteMessage])
            }
            Some(Refusal::MessageUnavailable) => self.people.did(&[Deed::DeleteMessage]),
            Some(Refusal::RetryRefused) => {
                self.people.dismissed.iter().any(|user| run.spec.responsible.user.as_ref() == Some(user))
            }
        };
        judge.require(justified, WORK_CONTINUES, || format!("{name} is lost with {:?}", status.continuation));

        let finished = judge.turns.get(name).is_some_and(|turn| turn.ending == Some(Ending::Completed));
        let unreadable = status.message.contains("No successor could read") || self.weather.had(Fault::SessionDeleted);
        let excused = unreadable || matches!(run.refusal(), Some(Refusal::Restored | Refusal::SessionHeld));
        judge.require(!finished || excused, TRUE_OUTCOME, || format!("{name} is lost though its log has the result"));
    }

    fn judge_runner(&mut self, old: Option<&Runner>, runner: &Runner) {
        let proof =
            runner.status.as_ref().and_then(|status| status.proof).filter(|_| old.is_some_and(|old| !old.is_gone()));
        if let Some(proof) = proof {
            self.judge.coverage.count(format!("{proof:?}"));
            let writes =
                self.processes.get(&runner.identity().uid).is_some_and(|process| process.agent_may_write(self.now));
            self.judge.require(!writes, ONE_WRITER, || format!("{} still writes after {proof:?}", runner.name()));
            let unprovoked = proof == Proof::PermitLapsed && self.weather.spares_pods() && !self.weather.is_stormy();
            // Its Pod may be deleted for a changed Agent, which happens only between turns, or with its Task.
            let is_unwanted = |owner: &Owner| {
                let cause = owner.retirement.as_ref().map(|it| &it.cause).filter(|_| runner.has_uid(&owner.runner.uid));
                cause.is_some_and(|cause| cause.is(Reason::AgentChanged) || cause.is(Reason::SessionDeleted))
            };
            let dismissed =
                runner.is_deleting() || self.api.all::<Session>().filter_map(Session::owner).any(is_unwanted);
            self.judge
                .require(!unprovoked || dismissed, OPERATOR_COSTS_NOTHING, || format!("{} lapsed", runner.name()));
        }
        let in_pool = |it: &&Runner| {
            it.labels().contains_key(marks::POOL) && it.phase() == RunnerPhase::Ready && !it.is_deleting()
        };
        let members = self.api.all::<Runner>().filter(in_pool).count();
        let stale = self.judge.restores > 0 || self.weather.had(Fault::TwoLeaders);
        self.judge.require(members <= LARGEST_POOL as usize || stale, LIMITS, || format!("{members} in the pool"));
    }

    fn judge_session(&mut self, old: Option<&Session>, session: &Session) {
        let (Some(before), Some(after)) = (old.and_then(Session::own_status), session.own_status()) else { return };
        if let Some(hold) = after.hold.filter(|_| before.hold.is_none()) {
            self.judge.coverage.count(format!("{hold:?}"));
            let provoked = self.weather.had(Fault::LogsWiped) || self.weather.had(Fault::JournalRolledBack);
            self.judge
                .require(provoked, WORK_CONTINUES, || format!("{} is held: {}", session.name(), after.hold_detail));
        }
        if baton::operator::rules::breaker::open(Some(session)).is_some() {
            self.judge.coverage.count("open breaker");
        }
        let retirement = |status: &baton::api::SessionStatus| status.owner.clone()?.retirement;
        if let (None, Some(retirement)) = (retirement(before), retirement(after)) {
            self.judge.coverage.count(retirement.cause.reason);
        }
        let awaited_log = before
            .active_run
            .as_ref()
            .is_some_and(|it| it.verdict.is_none() && it.turn.as_ref().is_some_and(|turn| turn.loss.is_some()));
        if awaited_log
            && after
                .active_run
                .as_ref()
                .and_then(|it| it.verdict.as_ref())
                .is_some_and(|it| it.phase == RunPhase::Succeeded)
        {
            self.judge.coverage.count("result read from a log");
        }
    }
}
