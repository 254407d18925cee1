//! Which loops a change concerns. There is no periodic resync, so the simulation would expose a missing line here.

use std::time::Duration;

use k8s_openapi::api::core::v1::{Node, Pod};
use kube::ResourceExt;

use super::{Claim, Index, Key, Kind, Object, Stored, World, claim_of, index::reader_of};
use crate::{
    api::{ActiveRun, Agent, Channel, Marked, Message, Reader, Run, RunPhase, Runner, Session, Task, marks},
    operator::rules::{breaker, node, queue},
    protocol::{AgentState, Report},
};

/// For what only keeps people informed. Back-to-back turns then share those writes, and never wait behind them.
const LAG: Duration = Duration::from_millis(400);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wakeup {
    pub key: Key,
    pub delay: Duration,
}

/// For a new leader, most urgent first.
pub fn by_everything(world: &World) -> Vec<Wakeup> {
    const KINDS: [Kind; 12] = [
        Kind::Session,
        Kind::Runner,
        Kind::Pod,
        Kind::Run,
        Kind::Task,
        Kind::Message,
        Kind::Approval,
        Kind::Agent,
        Kind::Claim,
        Kind::Routine,
        Kind::Channel,
        Kind::Reader,
    ];
    let existing = KINDS.into_iter().flat_map(|kind| world.of_kind(kind)).filter_map(loop_of);
    // A restore can bring back a Session without its Task, and it is the Task's loop that deletes it.
    let tasks = world.all::<Session>().map(|session| Key::new(Kind::Task, session.ns(), session.name()));
    let missing = tasks.filter(|task| world.object(task).is_none());
    existing.chain(missing).map(|key| Wakeup { key, delay: Duration::ZERO }).collect()
}

fn loop_of(object: &Object) -> Option<Key> {
    Some(match object {
        Object::Run(run) if run.is_final() && run.is_observed() => return None,
        Object::Pod(pod) => match reader_of(pod) {
            Some(reader) => Key::new(Kind::Reader, pod.ns(), reader),
            None => Key::new(Kind::Runner, pod.ns(), pod.name()),
        },
        Object::Claim(claim) => Key::new(Kind::Agent, claim.ns(), claim.labels().get(marks::POOL)?),
        other => other.key(),
    })
}

pub fn by_report(world: &World, runner: &Key, report: &Report) -> Vec<Wakeup> {
    let mut wakes = Wakes { world, namespace: &runner.namespace, list: Vec::new() };
    let Some(runner) = world.get::<Runner>(&runner.namespace, &runner.name) else { return Vec::new() };
    wakes.found::<Session>(Index::SessionsOfClaim, &runner.spec.workspace_claim);
    if report.calls.limited_until.is_some() {
        wakes.now(Kind::Agent, &runner.spec.agent.name);
    } else if report.calls.asked > 0 {
        wakes.after(Kind::Agent, &runner.spec.agent.name, LAG);
    }
    let known_warm = runner.status.as_ref().is_some_and(|status| status.warm);
    if report.farewell.is_some() || (report.agent == AgentState::Prestarted && !known_warm) {
        wakes.now(Kind::Runner, runner.name());
    }
    wakes.list
}

pub fn by_change(world: &World, old: Option<&Object>, new: Option<&Object>) -> Vec<Wakeup> {
    let Some(object) = new.or(old) else { return Vec::new() };
    let mut wakes =
        Wakes { world, namespace: object.meta().namespace.as_deref().unwrap_or_default(), list: Vec::new() };
    if let (Some(before), Some(after)) = (old, new)
        && before.meta().uid != after.meta().uid
    {
        return [by_change(world, old, None), by_change(world, None, new)].concat();
    }
    match object {
        Object::Agent(agent) => wakes.by_agent(agent, Change::new(old, new)),
        Object::Routine(routine) => wakes.now(Kind::Routine, routine.name()),
        Object::Channel(channel) => wakes.now(Kind::Channel, channel.name()),
        Object::Task(task) => wakes.by_task(task, Change::new(old, new)),
        Object::Run(run) => wakes.by_run(run, Change::new(old, new)),
        Object::Message(message) => wakes.by_message(message),
        Object::Approval(approval) => {
            wakes.now(Kind::Approval, approval.name());
            wakes.now(Kind::Session, &approval.spec.task);
        }
        Object::Session(session) => wakes.by_session(session, Change::new(old, new)),
        Object::Runner(runner) => wakes.by_runner(runner),
        Object::Reader(reader) => wakes.now(Kind::Reader, reader.name()),
        Object::Pod(pod) => wakes.by_pod(pod, new.is_none()),
        Object::Claim(claim) => wakes.by_claim(claim, Change::new(old, new)),
        Object::Node(_) => wakes.by_node(Change::new(old, new)),
        Object::StorageClass(_) => {
            wakes.keys(
                world.all::<Task>().filter(|task| task.status.as_ref().is_none_or(|s| s.workspace_claim.is_none())),
            );
            wakes.keys(world.all::<Agent>());
        }
        // Not watched: the loop that read one decides again by itself.
        Object::Secret(_) | Object::ConfigMap(_) => {}
    }
    wakes.list
}

struct Change<'a, K> {
    old: Option<&'a K>,
    new: Option<&'a K>,
}

impl<'a, K: Stored> Change<'a, K> {
    fn new(old: Option<&'a Object>, new: Option<&'a Object>) -> Self {
        Self { old: old.and_then(K::from_object), new: new.and_then(K::from_object) }
    }

    fn alters<T: PartialEq>(&self, aspect: impl Fn(&'a K) -> T) -> bool {
        self.old.map(&aspect) != self.new.map(&aspect)
    }

    fn adds_or_removes(&self) -> bool {
        self.old.is_some() != self.new.is_some()
    }

    fn sides(&self) -> impl Iterator<Item = &'a K> + use<'a, K> {
        self.old.into_iter().chain(self.new)
    }
}

struct Wakes<'a> {
    world: &'a World,
    namespace: &'a str,
    list: Vec<Wakeup>,
}

impl<'a> Wakes<'a> {
    fn by_agent(&mut self, agent: &Agent, change: Change<'a, Agent>) {
        self.now(Kind::Agent, agent.name());
        if change.adds_or_removes() {
            self.channels(|channel| channel.spec.agent == agent.name());
        }
        let spec_changed = change.alters(|agent| (agent.metadata.generation, agent.is_deleting()));
        let spending = |agent: &'a Agent| agent.status.as_ref()?.spending.as_ref();
        if spec_changed || change.alters(spending) {
            self.found::<Session>(Index::ActiveSessionsOfAgent, agent.name());
        }
        let new_day = change.alters(|agent| spending(agent).map(|spending| &spending.date));
        if spec_changed || new_day || change.alters(|agent| agent.status.as_ref().map(|status| &status.admission)) {
            for task in self.world.find::<Task>(Index::TasksOfAgent, self.namespace, agent.name()) {
                self.now(Kind::Session, task.name());
                self.found::<Run>(Index::OpenRunsOfTask, task.name());
                if spec_changed {
                    self.now(Kind::Task, task.name());
                }
            }
        }
    }

    fn by_task(&mut self, task: &Task, change: Change<Task>) {
        self.now(Kind::Task, task.name());
        self.found::<Reader>(Index::ReadersOfTask, task.name());
        change.sides().filter_map(|task| task.note(marks::MADE_BY)).for_each(|name| self.now(Kind::Routine, name));
        if change.adds_or_removes() {
            let (world, namespace) = (self.world, self.namespace);
            let arrivals =
                |channel: &Channel| world.find::<Message>(Index::ArrivalsOfChannel, namespace, channel.name());
            self.channels(|channel| arrivals(channel).any(|message| message.spec.task == task.name()));
        }
        let obstacle = |task: &Task| task.status.as_ref().and_then(|status| status.conditions.obstacle());
        if change.alters(|task| (task.metadata.generation, task.is_deleting(), task.annotations(), obstacle(task))) {
            self.now(Kind::Session, task.name());
            self.found::<Run>(Index::OpenRunsOfTask, task.name());
            self.found::<Message>(Index::WaitingMessagesOfTask, task.name());
            change.sides().for_each(|task| self.admission(task));
        }
        if change.alters(|task| task.note(marks::WORKSPACE)) {
            let claim =
                change.old.and_then(|task| self.world.get::<Claim>(self.namespace, task.note(marks::WORKSPACE)?));
            claim.into_iter().for_each(|claim| self.pool_of(claim, Duration::ZERO));
        }
    }

    fn by_run(&mut self, run: &Run, change: Change<Run>) {
        let task = run.task_name();
        self.now(Kind::Session, task);
        self.now(Kind::Run, run.name());
        self.routine_of(task);
        let deleted_or_lost = change.new.is_none_or(|run| run.phase() == RunPhase::Lost);
        let has_mail = self.world.find::<Message>(Index::WaitingMessagesOfTask, self.namespace, task).next().is_some();
        let urgent = deleted_or_lost || run.is_unconfirmed() || has_mail;
        self.after(Kind::Task, task, if urgent { Duration::ZERO } else { LAG });
        let standing = |run: &Run| (run.is_final(), run.is_unconfirmed(), run.spec.cancel, queue::arrival(run));
        let moved = change.alters(standing) || change.alters(Run::successor);
        if moved {
            let open = self.world.find::<Run>(Index::OpenRunsOfTask, self.namespace, task);
            self.keys(open.filter(|other| other.spec.previous_run.as_deref() == Some(run.name())));
            run.spec.previous_run.iter().for_each(|previous| self.now(Kind::Run, previous));
        }
        // A stamp that lands late puts its Run ahead of the one that has the place.
        if moved || change.alters(Run::is_stamped) {
            self.world.get::<Task>(self.namespace, task).into_iter().for_each(|task| self.admission(task));
        }
    }

    fn by_message(&mut self, message: &Message) {
        self.routine_of(&message.spec.task);
        self.now(Kind::Message, message.name());
        message.spec.chat.iter().for_each(|chat| self.now(Kind::Channel, &chat.channel));
        self.after(Kind::Task, &message.spec.task, if message.awaits_delivery() { Duration::ZERO } else { LAG });
        let open = self.world.find::<Run>(Index::OpenRunsOfTask, self.namespace, &message.spec.task);
        self.keys(open.filter(|run| run.is_unconfirmed() || message.spec.author.run.as_deref() == Some(run.name())));
    }

    fn by_session(&mut self, session: &Session, change: Change<Session>) {
        self.now(Kind::Session, session.name());
        self.routine_of(session.name());
        change.sides().filter_map(Session::active_run).for_each(|active| self.now(Kind::Run, &active.run.name));
        if change.alters(Session::question) {
            change.sides().filter_map(Session::question).for_each(|open| self.now(Kind::Approval, &open.approval));
        }
        let has_used = |active: &&ActiveRun| active.verdict.as_ref().is_some_and(|verdict| verdict.usage.is_some());
        session.active_run().filter(has_used).into_iter().for_each(|active| self.now(Kind::Agent, &active.agent));
        let upset = change.alters(|session| (session.is_held(), session.is_deleting(), breaker::open(Some(session))));
        let refused = change.alters(|session| session.own_status().and_then(|status| status.refused_run.as_ref()));
        self.after(Kind::Task, session.name(), if upset || refused { Duration::ZERO } else { LAG });
        if upset || change.alters(|session| session.active_run().map(|active| &active.run)) {
            self.world.get::<Task>(self.namespace, session.name()).into_iter().for_each(|task| self.admission(task));
            // The Task may have gone to another Agent.
            let agents = change.sides().filter_map(Session::active_run).map(|active| &active.agent);
            let agents = agents.filter_map(|name| self.world.get::<Agent>(self.namespace, name));
            self.keys(agents.filter(|agent| agent.spec.rations_runs()));
        }
        if upset {
            self.found::<Message>(Index::WaitingMessagesOfTask, session.name());
        }
        if upset || change.alters(Session::obstacle) {
            self.found::<Run>(Index::OpenRunsOfTask, session.name());
        }
        let owner = change.new.and_then(Session::owner);
        if let Some(owner) = owner.filter(|_| change.alters(|session| Some(&session.own_status()?.idle_since))) {
            self.after(Kind::Runner, &owner.runner.name, LAG);
        }
        let awaited_adoption =
            change.old.is_some_and(|old| old.owner().is_none() && old.epoch().next() == session.epoch())
                && owner.is_some_and(|owner| owner.retirement.is_none());
        if change.alters(|session| (session.epoch(), session.owner().map(|owner| &owner.retirement))) {
            let delay = if awaited_adoption || change.old.is_none() { LAG } else { Duration::ZERO };
            for runner in
                self.world.find::<Runner>(Index::RunnersOfClaim, self.namespace, &session.spec.workspace_claim)
            {
                self.after(Kind::Runner, runner.name(), delay);
            }
        }
    }

    fn by_runner(&mut self, runner: &Runner) {
        self.now(Kind::Runner, runner.name());
        self.found::<Session>(Index::SessionsOfClaim, &runner.spec.workspace_claim);
        self.readers_of(&runner.spec.workspace_claim);
        if runner.spec.session.is_none() {
            self.now(Kind::Agent, &runner.spec.agent.name);
        }
    }

    fn by_pod(&mut self, pod: &Pod, deleted: bool) {
        self.now(Kind::Runner, pod.name());
        reader_of(pod).into_iter().for_each(|reader| self.now(Kind::Reader, reader));
        if let Some(claim) = claim_of(pod).filter(|_| deleted) {
            self.found::<Session>(Index::SessionsOfClaim, claim);
        }
    }

    fn by_claim(&mut self, claim: &Claim, change: Change<Claim>) {
        self.found::<Task>(Index::TasksOfClaim, claim.name());
        self.found::<Session>(Index::SessionsOfClaim, claim.name());
        self.readers_of(claim.name());
        let just_taken =
            change.old.is_some() && change.new.is_some() && change.alters(|claim| claim.note(marks::WORKSPACE_OF));
        // The pool's bookkeeping and refill wait until the Task's first turn has started.
        let delay = if just_taken { LAG } else { Duration::ZERO };
        change.sides().for_each(|claim| self.pool_of(claim, delay));
        for runner in self.world.find::<Runner>(Index::RunnersOfClaim, self.namespace, claim.name()) {
            self.after(Kind::Runner, runner.name(), delay);
        }
    }

    fn by_node(&mut self, change: Change<Node>) {
        if change.alters(|node| (node::is_ready(node), node::is_out_of_service(node), node::is_draining(node))) {
            self.keys(self.world.all::<Runner>().filter(|runner| !runner.is_gone()));
            self.keys(self.world.all::<Agent>().filter(|agent| agent.spec.warm_runners > 0));
        }
    }

    fn admission(&mut self, task: &Task) {
        let agent = self.world.get::<Agent>(self.namespace, &task.spec.agent);
        if agent.is_some_and(|agent| agent.spec.rations_runs()) {
            self.now(Kind::Agent, &task.spec.agent);
            self.found::<Run>(Index::OpenRunsOfTask, task.name());
        }
    }

    fn readers_of(&mut self, claim: &str) {
        for task in self.world.find::<Task>(Index::TasksOfClaim, self.namespace, claim) {
            self.found::<Reader>(Index::ReadersOfTask, task.name());
        }
    }

    fn routine_of(&mut self, task: &str) {
        let routine = self.world.get::<Task>(self.namespace, task).and_then(|task| task.note(marks::MADE_BY));
        routine.into_iter().for_each(|routine| self.after(Kind::Routine, routine, LAG));
    }

    /// They are too few to need an index.
    fn channels(&mut self, concerned: impl Fn(&Channel) -> bool) {
        self.keys(self.world.in_namespace::<Channel>(self.namespace).filter(|channel| concerned(channel)));
    }

    fn pool_of(&mut self, claim: &Claim, delay: Duration) {
        claim.labels().get(marks::POOL).into_iter().for_each(|agent| self.after(Kind::Agent, agent, delay));
    }

    fn found<K: Stored>(&mut self, index: Index, value: &str) {
        self.keys(self.world.find::<K>(index, self.namespace, value));
    }

    fn keys<K: Stored>(&mut self, objects: impl Iterator<Item = &'a K>) {
        self.list.extend(objects.map(|object| Wakeup { key: object.key(), delay: Duration::ZERO }));
    }

    fn now(&mut self, kind: Kind, name: &str) {
        self.after(kind, name, Duration::ZERO);
    }

    fn after(&mut self, kind: Kind, name: &str, delay: Duration) {
        self.list.push(Wakeup { key: Key::new(kind, self.namespace, name), delay });
    }
}
