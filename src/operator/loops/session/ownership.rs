//! The owner is the lock on the workspace. These steps launch, adopt, retire and release it.

use std::time::Duration;

use super::decide::Draft;
use crate::{
    api::{Agent, Cause, Loss, Marked, Owner, Reason, Retirement, Runner, RunnerPhase, marks},
    operator::plan::Plan,
    operator::rules::{
        blueprint::{Blueprint, Place},
        child, hints,
    },
    protocol::CommandKind,
};

/// How long a Runner has to close, or to stop a cancelled turn, before its Pod is deleted.
const PATIENCE: Duration = Duration::from_secs(15);
const LONGEST_BACKOFF: Duration = Duration::from_secs(60);
/// Runners that die before they log anything leave commands unprocessed. Past this many, a new journal is begun.
const LONGEST_BACKLOG: usize = 48;

impl<'a> Draft<'a> {
    /// Takes the Runner of the next epoch: the one this Session launched, or the pool's that came with the volume.
    pub(super) fn adopt_runner(&mut self) {
        let session = self.seen.session;
        let ours = |runner: &&Runner| runner.spec.session.as_ref().is_none_or(|its| session.has_uid(&its.uid));
        let runners = self.seen.runners.iter().map(|(runner, _)| *runner).filter(ours);
        let next =
            runners.filter(|runner| runner.spec.epoch > self.status.epoch).min_by_key(|runner| runner.spec.epoch);
        if let Some(runner) = next.filter(|_| self.status.owner.is_none()) {
            self.status.epoch = runner.spec.epoch;
            self.status.owner = Some(Owner { runner: runner.identity(), commanded: false, retirement: None });
        }
    }

    /// The only place where the lock is given up. A missing Runner object is no proof.
    pub(super) fn release_gone_owner(&mut self) {
        let Some(owner) = self.status.owner.clone() else { return };
        let name = &owner.runner.name;
        let (message, preempted) = match self.runner() {
            Some((runner, _)) if runner.is_gone() => {
                let status = runner.status.as_ref();
                let cause = status.and_then(|status| status.conditions.cause()).unwrap_or_default();
                (format!("Runner {name} is gone: {}", cause.message), status.is_some_and(|status| status.preempted))
            }
            Some(_) => return,
            None => {
                let namesake = self.seen.runners.iter().map(|(runner, _)| *runner).find(|runner| runner.name() == name);
                self.before.check(self.namespace(), name, namesake);
                // One that never got a command has started no turn, and from now on gets no permit.
                if owner.commanded && self.seen.session.note(marks::ATTESTED_GONE) != Some(&owner.runner.uid.0) {
                    return;
                }
                (format!("The object of Runner {name} was removed."), true)
            }
        };
        let loss = Loss { message, at: self.now.micro() };
        if self.busy_owner().is_some() {
            self.open_turn_mut().into_iter().for_each(|turn| turn.loss = Some(loss.clone()));
        } else if owner.retirement.is_none() && !preempted {
            self.count_failed_start(loss);
        }
        self.status.owner = None;
    }

    pub(super) fn retire_owner(&mut self) {
        let Some((runner, _)) = self.runner() else { return };
        if self.status.owner.as_ref().is_some_and(|owner| owner.retirement.is_some()) {
            return;
        }
        if let Some(cause) = self.reason_to_stop() {
            self.retire(cause, Duration::ZERO);
        } else if let Some(cause) = self.reason_to_close(runner) {
            // One that has opened nothing has nothing to close.
            let opened = self.status.owner.as_ref().is_some_and(|owner| owner.commanded);
            if opened {
                self.journal(CommandKind::RunnerDrain, None);
                self.journal(CommandKind::RunnerSuspend, None);
            }
            self.retire(cause, if opened { PATIENCE } else { Duration::ZERO });
        }
    }

    fn retire(&mut self, cause: Cause, patience: Duration) {
        let retirement = Retirement { cause, deadline: self.now.later(patience) };
        self.status.owner.iter_mut().for_each(|owner| owner.retirement = Some(retirement.clone()));
    }

    /// What can't wait for the turn's end.
    fn reason_to_stop(&mut self) -> Option<Cause> {
        let cancelled_at = self.busy_owner().and(self.open_turn()).and_then(|turn| turn.cancelled_at.clone());
        if self.seen.session.is_deleting() {
            Some(Cause::new(Reason::SessionDeleted, "Its Session was deleted."))
        } else if self.status.hold.is_some() {
            Some(Cause::new(Reason::SessionHeld, "Its Session is held."))
        } else if self.seen.session.note(marks::FREED).is_some() {
            // A restore brings a pool's Runner back without its status, and it would wait for the claim for ever.
            Some(Cause::new(Reason::WorkspaceFreed, "Its volume was deleted after workspace.retention."))
        } else if cancelled_at.is_some_and(|at| self.after.is_due(self.now, at.0, PATIENCE)) {
            Some(Cause::new(Reason::Unresponsive, "It did not stop a cancelled turn in time."))
        } else {
            None
        }
    }

    /// What waits for the turn's end.
    fn reason_to_close(&mut self, runner: &Runner) -> Option<Cause> {
        let task = self.seen.task.filter(|_| self.busy_owner().is_none())?;
        let Some(blueprint) = self.seen.blueprint.as_ref().filter(|blueprint| blueprint.fits(runner)) else {
            self.before.check_unchanged(task);
            match &self.seen.blueprint {
                Some(blueprint) => blueprint.check(&mut self.before),
                None => self.before.check::<Agent>(self.namespace(), &task.spec.agent, None),
            }
            return Some(Cause::new(Reason::AgentChanged, "Its Agent's configuration or credentials changed."));
        };
        let since = self.status.idle_since.as_ref()?.0;
        // Until the Run is released, it isn't known whether another follows at once.
        let may_close = self.status.active_run.is_none();
        let idle_timeout = blueprint.agent.spec.idle_timeout.duration();
        let idle_timeout = task.retention(blueprint.agent).map_or(idle_timeout, |kept| kept.min(idle_timeout));
        // A pool's Runner comes with the volume, a moment before the Task's first Run may be ready for it.
        let unused = self.status.last_run.is_none();
        let timeout = if unused { idle_timeout.max(PATIENCE) } else { idle_timeout };
        (may_close && self.after.is_due(self.now, since, timeout))
            .then(|| Cause::new(Reason::IdleTimeout, "It was idle for its Agent's idleTimeout or retention."))
    }

    /// The Runner's name follows from its epoch, so that a pass after a crash adopts it.
    pub(super) fn launch(&mut self, blueprint: &Blueprint) -> Result<(), Cause> {
        let (session, claim) = (self.seen.session, &self.seen.session.spec.workspace_claim);
        if self.seen.claim.is_none_or(Marked::is_deleting) {
            return Err(Cause::new(
                Reason::WorkspaceNotFound,
                format!("Claim {claim} is deleted. See the Task's condition."),
            ));
        }
        self.require_sole_use()?;
        self.back_off(blueprint)?;
        if self.open_turn().is_none() && self.status.journal.commands.len() > LONGEST_BACKLOG {
            self.restart_journal("backlog");
        }
        let epoch = self.status.epoch.next();
        let name = child::name(session.name(), &epoch.0.to_string(), &[&session.identity().uid.0]);
        let meta = child::meta(name, session, (marks::TASK, session.name()));
        let mut launch = Plan::default();
        let result = blueprint.launch(
            &mut launch,
            meta,
            Place { session: Some(session.identity()), epoch, claim: claim.clone() },
        );
        // A missing Secret is shown only once a read has confirmed it.
        if result.is_ok() { &mut self.after } else { &mut self.before }.append(launch);
        result
    }

    fn back_off(&mut self, blueprint: &Blueprint) -> Result<(), Cause> {
        let Some((failures, failure)) =
            self.undecided().and_then(|it| Some((it.failed_starts, it.last_failure.clone()?)))
        else {
            return Ok(());
        };
        let backoff = Duration::from_secs(2_u64.saturating_pow(failures.saturating_sub(1))).min(LONGEST_BACKOFF);
        if self.after.is_due(self.now, failure.at.0, backoff) {
            return Ok(());
        }
        let attempts = blueprint.agent.spec.recovery.max_start_attempts;
        Err(Cause::new(Reason::StartBackoff, format!("Start {failures} of {attempts} failed. {}", failure.message)))
    }

    /// After a restore, Runners and Pods of an earlier Session may still be on the volume.
    pub(super) fn require_sole_use(&self) -> Result<(), Cause> {
        let owner = self.status.owner.as_ref().map(|owner| &owner.runner.uid);
        let mut others = self.seen.runners.iter().filter(|(runner, _)| owner.is_none_or(|uid| !runner.has_uid(uid)));
        if let Some((runner, _)) = others.find(|(runner, _)| !runner.is_gone()) {
            let doubt = runner.obstacle().filter(|cause| cause.is(Reason::RunnerNotProvenGone));
            return Err(
                doubt.unwrap_or(Cause::new(Reason::WorkspaceInUse, format!("Runner {} is ending.", runner.name())))
            );
        }
        self.seen.orphan.map_or(Ok(()), |pod| {
            let message = format!(
                "Pod {} has no Runner object and may still write to the volume. It is being deleted; if its node is \
                 dead, remove its finalizer and delete it with --force --grace-period=0.",
                pod.name()
            );
            Err(Cause::new(Reason::WorkspaceInUse, message))
        })
    }

    /// Why the owner can't be given a command.
    pub(super) fn owner_obstacle(&self, owner: &Owner) -> Option<Cause> {
        let (name, uid) = (&owner.runner.name, &owner.runner.uid);
        let Some((runner, report)) = self.runner() else {
            let attest = hints::attest(self.namespace(), "sessions", self.seen.session.name(), uid);
            let message = format!(
                "The object of Runner {name} was removed, which proves nothing. If its Pod has ended: {attest}"
            );
            return Some(Cause::new(Reason::RunnerNotProvenGone, message));
        };
        let obstacle = runner.obstacle();
        if let Some(retirement) = &owner.retirement {
            let retiring =
                Cause::new(Reason::RunnerRetiring, format!("Runner {name} is ending. {}", retirement.cause.message));
            return Some(obstacle.filter(|_| runner.phase() == RunnerPhase::Suspected).unwrap_or(retiring));
        }
        if report.is_some_and(|report| report.farewell.is_some()) {
            return Some(Cause::new(Reason::RunnerRetiring, format!("Runner {name} is ending.")));
        }
        let starting = || Cause::new(Reason::RunnerStarting, format!("Runner {name} is starting."));
        obstacle.or_else(|| (runner.phase() != RunnerPhase::Ready).then(starting))
    }
}
