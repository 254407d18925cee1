use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;

use crate::{
    api::{Agent, Approval, Cause, Marked, Run, Runner, Session, Task, WakeReason},
    operator::{
        rules::{blueprint::Blueprint, briefing, budget::Budget, queue, repository},
        world::{Claim, Index, Refusals, World},
    },
    protocol::{Checkout, Identity, Report},
};

#[derive(Debug)]
pub struct Seen<'a> {
    pub session: &'a Session,
    /// Whatever has the Task's name, which may be a later Task.
    pub namesake: Option<&'a Task>,
    pub task: Option<&'a Task>,
    pub blueprint: Option<Blueprint<'a>>,
    pub budget: Option<Budget<'a>>,
    /// That of the active Run's Agent, which differs once the Task is reassigned.
    pub payer: Option<Budget<'a>>,
    pub claim: Option<&'a Claim>,
    /// Every Runner of the volume, with its latest report on this replica's link.
    pub runners: Vec<(&'a Runner, Option<&'a Report>)>,
    /// The uptime at which the active turn's own Runner first reported it.
    pub turn_heard_at: Option<Duration>,
    /// A Pod that mounts the volume and whose Runner object is missing.
    pub orphan: Option<&'a Pod>,
    /// Whatever has the active Run's name.
    pub active: Option<Turn<'a>>,
    pub next: Option<Turn<'a>>,
    /// A person's Retry that awaits its turn.
    pub retry: Option<&'a Run>,
    /// A Run that a Retry could still name.
    pub retriable: Option<&'a Run>,
    /// Whatever has the name of the Approval that the turn waits on.
    pub approval: Option<&'a Approval>,
    pub refusals: &'a Refusals,
}

/// A Run, with what it takes to brief it.
#[derive(Clone, Copy, Debug)]
pub struct Turn<'a> {
    pub run: &'a Run,
    pub previous: Option<&'a Run>,
    pub request: briefing::Request<'a>,
}

pub fn observe<'a>(world: &'a World, namespace: &str, name: &str) -> Option<Seen<'a>> {
    let session = world.get::<Session>(namespace, name)?;
    let namesake = world.get::<Task>(namespace, name);
    let task = namesake.filter(|task| task.has_uid(&session.spec.task.uid));
    let agent = task.and_then(|task| world.get::<Agent>(namespace, &task.spec.agent));
    let claim = &session.spec.workspace_claim;

    let turn =
        |run: &'a Run| Turn { run, previous: briefing::previous(world, run), request: briefing::request(world, run) };
    let active = session.active_run().and_then(|active| world.get::<Run>(namespace, &active.run.name));
    let payer = session.active_run().and_then(|active| world.get::<Agent>(namespace, &active.agent));
    let members = || task.into_iter().flat_map(|task| queue::members(world, task));
    let is_active = |run: &Run| session.active_run().is_some_and(|active| run.has_uid(&active.run.uid));
    let next = task.and_then(|task| queue::head(task, members().filter(|run| !is_active(run))));
    let last = session.own_status().and_then(|status| world.get::<Run>(namespace, status.last_run.as_deref()?));

    let has_runner =
        |pod: &Pod| world.get::<Runner>(namespace, pod.name()).is_some_and(|runner| pod.is_owned_by(runner));
    Some(Seen {
        session,
        namesake,
        task,
        blueprint: agent.map(|agent| Blueprint::observe(world, agent)),
        budget: agent.map(|agent| Budget::observe(world, agent)),
        payer: payer.map(|agent| Budget::observe(world, agent)),
        claim: world.get(namespace, claim),
        runners: world
            .find::<Runner>(Index::RunnersOfClaim, namespace, claim)
            .map(|runner| (runner, world.link(runner).and_then(|link| link.report.as_deref())))
            .collect(),
        turn_heard_at: session.active_run().and_then(|active| {
            let turn = active.turn.as_ref()?;
            let link = world.link(world.get::<Runner>(namespace, &turn.runner.name)?)?;
            turn.logged_in(link.report.as_ref()?).map(|_| link.turn_heard_at)
        }),
        orphan: world.find::<Pod>(Index::PodsOfClaim, namespace, claim).find(|pod| !has_runner(pod)),
        active: active.map(turn),
        next: next.map(turn),
        retry: members().take_while(|_| session.is_held()).find(|run| run.spec.wake.reason == WakeReason::Retry),
        retriable: [active, next, last].into_iter().flatten().find(|run| run.successor().is_none()),
        approval: session.question().and_then(|question| world.get(namespace, &question.approval)),
        refusals: &world.refusals,
    })
}

impl<'a> Seen<'a> {
    /// What the workspace is cloned from, or why it may not be.
    pub fn checkout(&self) -> Result<Option<Checkout>, Cause> {
        let Some((task, blueprint)) = self.task.zip(self.blueprint.as_ref()) else { return Ok(None) };
        repository::checkout(blueprint.agent.spec.process.git.as_ref(), task)
    }

    pub fn runner(&self, identity: &Identity) -> Option<(&'a Runner, Option<&'a Report>)> {
        self.runners.iter().copied().find(|(runner, _)| runner.has_uid(&identity.uid))
    }

    pub fn turn(&self, run: &Identity) -> Option<Turn<'a>> {
        [self.active, self.next].into_iter().flatten().find(|turn| turn.run.has_uid(&run.uid))
    }
}
