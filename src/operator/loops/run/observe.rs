use std::time::Duration;

use super::{answer, continuation};
use crate::{
    api::{Agent, Channel, Message, Run, Session, Task, Wake},
    operator::{
        rules::{briefing, queue},
        world::{Refusals, World},
    },
};

#[derive(Debug)]
pub struct Seen<'a> {
    pub run: &'a Run,
    /// The uptime at which this replica first saw the Run.
    pub since: Duration,
    /// Whatever has the Task's name, which may not be this Run's.
    pub namesake: Option<&'a Task>,
    pub task: Option<&'a Task>,
    pub agent: Option<&'a Agent>,
    pub session: Option<&'a Session>,
    pub previous: Option<&'a Run>,
    /// Whatever has the name that its continuation would have.
    pub continuation: Option<&'a Run>,
    /// Whatever has the name of each Message in its wake.
    pub messages: Vec<Option<&'a Message>>,
    /// Whatever has the name of the Channel in its wake.
    pub channel: Option<&'a Channel>,
    /// The wake of the latest Run in its lineage that a Message woke, which a Retry answers too.
    pub conversation_wake: Option<&'a Wake>,
    pub missing_ancestor: Option<&'a str>,
    pub answer: Option<&'a Message>,
    /// Whether its responsible user may create Runs, and the uptime at which that was learned.
    pub review: Option<(bool, Duration)>,
    pub request: briefing::Request<'a>,
    pub refusals: &'a Refusals,
}

/// A final Run needs nothing more.
pub fn observe<'a>(world: &'a World, namespace: &str, name: &str) -> Option<Seen<'a>> {
    let run = world.get::<Run>(namespace, name).filter(|run| !run.is_final())?;
    let namesake = world.get::<Task>(namespace, run.task_name());
    let task = namesake.filter(|task| queue::belongs(run, task));
    Some(Seen {
        run,
        since: world.since(run),
        namesake,
        task,
        agent: task.and_then(|task| world.get(namespace, &task.spec.agent)),
        session: world.get(namespace, run.task_name()),
        previous: briefing::previous(world, run),
        continuation: world.get(namespace, &continuation::name(run)),
        messages: run.spec.wake.messages.iter().map(|message| world.get(namespace, &message.name)).collect(),
        channel: run.spec.wake.chat.as_ref().and_then(|chat| world.get(namespace, &chat.channel)),
        conversation_wake: briefing::lineage(world, run)
            .map(|run| &run.spec.wake)
            .find(|wake| !wake.messages.is_empty()),
        missing_ancestor: briefing::missing_ancestor(world, run),
        answer: world.get(namespace, &answer::name(run)),
        review: world.review(run),
        request: briefing::request(world, run),
        refusals: &world.refusals,
    })
}
