//! One pass over a Session, as a fixed order of steps on a draft of its status.
//!
//! The steps' changes are saved in one conditional write, and nothing is sent or launched before it. A pass that
//! began from a stale Session therefore has no effect.

use super::{Seen, journal};
use crate::{
    api::{ActiveRun, ActiveTurn, Cause, Health, Marked, Owner, Run, Runner, Session, SessionStatus},
    operator::plan::{Edit, Now, Plan},
    protocol::{Report, Uid},
};

pub fn decide(seen: &Seen, now: Now) -> Plan {
    let mut draft = Draft::new(seen, now);
    draft.adopt_runner();
    draft.refresh_projection();
    draft.release_gone_owner();
    draft.judge_turn();
    draft.note_question();
    draft.judge_start();
    draft.release_finished_run();
    draft.requeue_blocked_run();
    draft.lift_hold();
    draft.admit_run();
    draft.judge_start();
    draft.note_idleness();
    draft.retire_owner();
    let health = draft.advance();
    draft.send_commands();
    draft.relay_question();
    draft.finish(health)
}

pub(super) struct Draft<'a> {
    pub seen: &'a Seen<'a>,
    pub now: Now,
    pub status: SessionStatus,
    /// The report that this pass accepted into the projection.
    pub heard: Option<Heard<'a>>,
    /// What must succeed before the status is saved.
    pub before: Plan,
    /// What may happen only once it is.
    pub after: Plan,
}

#[derive(Clone)]
pub(super) struct Heard<'a> {
    pub report: &'a Report,
    pub from: Uid,
    /// It came with a recorded farewell, so nothing can follow it.
    pub is_last: bool,
}

impl<'a> Draft<'a> {
    fn new(seen: &'a Seen<'a>, now: Now) -> Self {
        let blank = || SessionStatus { journal: journal::begin(seen.session, &[]), ..SessionStatus::default() };
        let status = seen.session.own_status().cloned().unwrap_or_else(blank);
        Self { seen, now, status, heard: None, before: Plan::default(), after: Plan::default() }
    }

    pub fn namespace(&self) -> &'a str {
        self.seen.session.ns()
    }

    /// The owner's Runner object and its report on the link.
    pub fn runner(&self) -> Option<(&'a Runner, Option<&'a Report>)> {
        self.seen.runner(&self.status.owner.as_ref()?.runner)
    }

    /// The active Run, until it has a verdict.
    pub fn undecided(&self) -> Option<&ActiveRun> {
        self.status.active_run.as_ref().filter(|active| active.verdict.is_none())
    }

    pub fn undecided_run(&self) -> Option<&'a Run> {
        Some(self.seen.turn(&self.undecided()?.run)?.run)
    }

    pub fn open_turn(&self) -> Option<&ActiveTurn> {
        self.undecided()?.turn.as_ref()
    }

    pub fn open_turn_mut(&mut self) -> Option<&mut ActiveTurn> {
        self.status.active_run.as_mut().filter(|active| active.verdict.is_none())?.turn.as_mut()
    }

    /// The report that this pass accepted, if it is that of the open turn and from the turn's own Runner.
    pub fn report_of_turn(&self) -> Option<&'a Report> {
        let (heard, turn) = (self.heard.as_ref()?, self.open_turn()?);
        (turn.logged_in(heard.report).is_some() && heard.from == turn.runner.uid).then_some(heard.report)
    }

    /// The owner, if the open turn is its own and not that of a predecessor whose log it is to read.
    pub fn busy_owner(&self) -> Option<&Owner> {
        let turn = self.open_turn()?;
        self.status.owner.as_ref().filter(|owner| owner.runner == turn.runner)
    }

    pub fn warn(&mut self, cause: Cause) {
        self.after.warn(self.seen.session, cause);
    }

    fn finish(mut self, health: Health) -> Plan {
        let session = self.seen.session;
        let health = self.after.refusal(self.seen.refusals).map_or(health, Health::Waiting);
        self.status.observed_generation = session.metadata.generation;
        self.status.conditions.show(&health, None, session.metadata.generation, self.now.wall);
        journal::trim(&mut self.status.journal, self.status.projection.position.seq);

        let changed = session.status.as_ref() != Some(&self.status);
        // Along with other changes, such as a suspicion, so that it is known should the Runner's log never be read.
        let used = self.used();
        self.open_turn_mut().into_iter().for_each(|turn| turn.usage = used);

        let mut plan = self.before;
        if changed {
            let (metadata, spec) = (session.metadata.clone(), session.spec.clone());
            plan.set_status(Session { metadata, spec, status: Some(self.status) });
        } else if session.is_deleting() && self.status.owner.is_none() && self.status.active_run.is_none() {
            plan.edit(Edit::of(session).release());
        } else if !session.is_deleting() && !session.is_protected() {
            plan.edit(Edit::of(session).protect());
        }
        plan.append(self.after);
        plan.untrack(session);
        plan
    }
}
