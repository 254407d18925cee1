//! Taking the active Run one step further, and sending what the journal holds.

use std::time::Duration;

use super::{decide::Draft, journal, observe::Turn};
use crate::{
    api::{ActiveTurn, Agent, Cause, Health, Reason, RunnerPhase, Span, Task, WakeReason},
    operator::{
        plan::{Action, Plan},
        rules::{blueprint::Blueprint, briefing, queue},
    },
    protocol::{AgentState, Command, CommandKind, Delivery, Identity, Seq, ToRunner, TurnInput},
};

pub(super) const RESEND_EVERY: Duration = Duration::from_secs(1);

impl Draft<'_> {
    /// Does the next thing that the active Run needs, and says where that leaves the Session.
    pub(super) fn advance(&mut self) -> Health {
        let obstacle = self.status.owner.as_ref().and_then(|owner| self.owner_obstacle(owner));
        let doubt = obstacle.clone().filter(|cause| cause.is(Reason::RunnerNotProvenGone));
        if let Some(hold) = self.explain_hold().filter(|_| doubt.is_none()) {
            return Health::Stalled(hold);
        }
        if self.undecided().is_none() {
            return doubt
                .or_else(|| self.breaker_backoff())
                .or_else(|| self.budget_obstacle())
                .map_or(Health::Ready(Cause::new(Reason::Idle, "No turn is running.")), Health::Waiting);
        }
        let held_call = self.clear_calls();
        let stopping = self.cancel_if_withdrawn();
        match obstacle.or(stopping).or_else(|| self.awaited_approval()).or(held_call).map_or_else(|| self.work(), Err) {
            Ok(()) => Health::Ready(Cause::new(Reason::Working, "The agent is working.")),
            Err(cause) => Health::Waiting(cause),
        }
    }

    fn cancel_if_withdrawn(&mut self) -> Option<Cause> {
        self.busy_owner()?;
        let cause = self.withdrawal().or_else(|| self.open_turn()?.stopped_for.clone())?;
        if self.open_turn()?.cancelled_at.is_none() && self.status.hold.is_none() {
            self.journal(CommandKind::TurnCancel, self.undecided().map(|active| active.run.clone()));
            self.open_turn_mut()?.cancelled_at = Some(self.now.micro());
        }
        Some(Cause::new(Reason::Stopping, format!("{} The turn is being stopped.", cause.message)))
    }

    /// `Ok` once the turn is with the owner.
    fn work(&mut self) -> Result<(), Cause> {
        if self.busy_owner().is_some() {
            return Ok(());
        }
        let task = self.seen.task.ok_or_else(queue::task_deleted)?;
        let blueprint = self.seen.blueprint.as_ref().ok_or_else(|| queue::agent_not_found(&task.spec.agent))?;
        let loss = self.open_turn().and_then(|turn| turn.loss.as_ref());
        let reading =
            loss.map(|loss| Cause::new(Reason::ReadingLog, format!("{} A successor reads its log.", loss.message)));
        if self.status.owner.is_none() {
            self.launch(blueprint)?;
            return Err(reading.unwrap_or(Cause::new(Reason::RunnerStarting, "A Runner is being launched.")));
        }
        reading.map_or_else(|| self.open_and_start(task, blueprint), Err)
    }

    /// A Runner gets its first command only in a pass that has refreshed the projection from its logs.
    fn open_and_start(&mut self, task: &Task, blueprint: &Blueprint) -> Result<(), Cause> {
        let agent = &task.spec.agent;
        let checkout = self.seen.checkout()?;
        let cloned = checkout.as_ref().map(|it| format!(", once {} is cloned", it.url)).unwrap_or_default();
        let opening = Cause::new(Reason::RunnerStarting, format!("Agent {agent} is opening its conversation{cloned}."));
        let (Some(heard), Some(owner)) = (&self.heard, &self.status.owner) else {
            return Err(Cause::new(Reason::RunnerStarting, "The Runner has yet to answer the probe session.snapshot."));
        };
        let report = heard.report;
        if !owner.commanded {
            self.require_sole_use()?;
        } else if report.position.seq < journal::head(&self.status.journal) {
            return Err(opening);
        }
        let continues = self.status.conversation_with.as_ref() == Some(agent);
        match report.agent {
            AgentState::Opening | AgentState::Working => return Err(opening),
            AgentState::Open if continues && report.conversation == self.status.conversation => {}
            AgentState::Open | AgentState::Stopped | AgentState::Prestarted => {
                self.status.conversation += u32::from(!continues);
                self.status.conversation_with = Some(agent.clone());
                self.journal(CommandKind::SessionOpen, None);
                // An agent that has yet to start may fail to, and with no turn saved that needs no reading of its log.
                // So may a clone, which is also too long for a cancel to wait behind.
                if report.agent != AgentState::Prestarted || checkout.is_some() {
                    return Err(opening);
                }
            }
        }
        self.before.check_unchanged(task);
        blueprint.check(&mut self.before);
        self.start_turn();
        Ok(())
    }

    fn start_turn(&mut self) {
        let seq = self.journal(CommandKind::TurnStart, self.undecided().map(|active| active.run.clone()));
        if let (Some(active), Some(owner)) = (&mut self.status.active_run, &self.status.owner) {
            let (runner, conversation) = (owner.runner.clone(), self.status.conversation);
            active.turn = Some(ActiveTurn { seq, runner, conversation, ..ActiveTurn::default() });
        }
    }

    /// Adds a command for the owner.
    pub(super) fn journal(&mut self, kind: CommandKind, run: Option<Identity>) -> Seq {
        let seq = journal::head(&self.status.journal).next();
        if let Some(owner) = &mut self.status.owner {
            owner.commanded = true;
            let (runner, conversation) = (owner.runner.uid.clone(), self.status.conversation);
            self.status.journal.commands.push(Command { seq, runner, kind, conversation, run });
        }
        seq
    }

    /// Sends the probe, and every command that the owner's log lacks, until its report shows them.
    pub(super) fn send_commands(&mut self) {
        let (Some((runner, report)), Some(owner), None) = (self.runner(), self.status.owner.clone(), self.status.hold)
        else {
            return;
        };
        let id = self.status.journal.id.clone();
        let mut frames = Vec::new();
        if runner.phase() != RunnerPhase::Starting && report.is_none_or(|report| report.journal.as_ref() != Some(&id)) {
            frames.push(ToRunner::Snapshot { journal: id.clone() });
        }
        let unprocessed = journal::after(&self.status.journal, self.status.projection.position.seq);
        for command in unprocessed.filter(|_| owner.commanded).cloned().collect::<Vec<_>>() {
            let opens = command.kind == CommandKind::SessionOpen;
            let checkout = opens.then(|| self.seen.checkout().ok()?).flatten().map(Box::new);
            frames.push(ToRunner::Command(Delivery {
                journal: id.clone(),
                input: self.input_for(&command),
                checkout,
                command,
            }));
        }
        for frame in frames {
            self.after.actions.push(Action::Send(owner.runner.uid.clone(), frame));
            self.after.again_in(RESEND_EVERY);
        }
    }

    fn input_for(&mut self, command: &Command) -> Option<TurnInput> {
        self.open_turn().filter(|turn| turn.seq == command.seq)?;
        let turn = self.seen.turn(command.run.as_ref()?)?;
        let agent = self.seen.blueprint.as_ref().map(|blueprint| blueprint.agent);
        self.withdrawal().is_none().then(|| input(&mut self.after, turn, agent))
    }
}

fn input(plan: &mut Plan, Turn { run, previous, request }: Turn, agent: Option<&Agent>) -> TurnInput {
    let spec = &run.spec;
    let brief_retry = || {
        let ending = previous.and_then(|previous| previous.status.as_ref()).map(|status| status.message.as_str());
        briefing::compose(plan, spec.previous_run.as_deref().unwrap_or_default(), ending.unwrap_or_default(), request)
    };
    TurnInput {
        prompt: spec.prompt.clone().unwrap_or_else(brief_retry),
        task: run.task_name().into(),
        wake: format!("{:?}", spec.wake.reason),
        timeout: spec.timeout.as_ref().map(Span::duration),
        silence_timeout: agent.map(|agent| agent.spec.silence_timeout.duration()),
        limited: agent.is_some_and(|agent| agent.spec.limits.bound_usage()),
        briefing: spec.prompt.is_none() || spec.wake.reason == WakeReason::Continuation,
    }
}
