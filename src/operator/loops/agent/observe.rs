use k8s_openapi::api::core::v1::Node;

use crate::{
    api::{Agent, Counted, Marked, Run, Runner, Session, Task, marks},
    operator::{
        rules::{blueprint::Blueprint, budget::Budget, queue},
        world::{Claim, Index, Refusals, World},
    },
    protocol::{Identity, Usage},
};

#[derive(Debug)]
pub struct Seen<'a> {
    pub blueprint: Option<Blueprint<'a>>,
    pub budget: Option<Budget<'a>>,
    /// The counted turns that their Sessions have released, each with its Session.
    pub released: Vec<(&'a Counted, Option<&'a Session>)>,
    pub members: Vec<Member<'a>>,
    /// Claims with the pool's label that aren't in its record, and that no Task is after.
    pub unlisted: Vec<&'a Claim>,
    /// The first Run of each Task that could work now, and its Session if it is active there already.
    pub contenders: Vec<(&'a Run, Option<&'a Session>)>,
    pub holders: Vec<Holder<'a>>,
    pub refusals: &'a Refusals,
}

/// A Run whose place counts as taken.
#[derive(Debug)]
pub struct Holder<'a> {
    pub run: &'a Identity,
    pub is_revoked: bool,
    /// Whatever has the Run's name, and the Session of that.
    pub namesake: Option<&'a Run>,
    pub session: Option<&'a Session>,
}

/// A Runner of the pool and its claim, which share a name.
#[derive(Debug)]
pub struct Member<'a> {
    pub name: &'a str,
    pub claim: Option<&'a Claim>,
    pub runner: Option<&'a Runner>,
    pub node: Option<&'a Node>,
    /// A Task has named the claim, and is about to take it.
    pub wanted: bool,
}

pub fn observe<'a>(world: &'a World, namespace: &str, name: &str) -> Seen<'a> {
    let agent = world.get::<Agent>(namespace, name);
    let status = agent.and_then(|agent| agent.status.as_ref());
    let listed = status.map_or(&[][..], |status| &status.pool);
    let wanted = |claim: &str| world.find::<Task>(Index::TasksOfClaim, namespace, claim).next().is_some();
    let member = |name: &'a String| {
        let runner = world.get::<Runner>(namespace, name);
        let node = runner.and_then(|runner| world.get("", runner.status.as_ref()?.node.as_deref()?));
        Member { name, claim: world.get(namespace, name), runner, node, wanted: wanted(name) }
    };
    let is_unlisted = |claim: &&Claim| {
        let free = claim.note(marks::WORKSPACE_SETTINGS).is_some() && claim.note(marks::WORKSPACE_OF).is_none();
        free && !claim.is_deleting() && !listed.iter().any(|name| name == claim.name()) && !wanted(claim.name())
    };
    let limited = agent.is_some_and(|agent| agent.spec.rations_runs());
    let tasks = world.find::<Task>(Index::TasksOfAgent, namespace, name).take_while(|_| limited);
    let holder = |run: &'a Identity, is_revoked| {
        let namesake = world.get::<Run>(namespace, &run.name);
        Holder { run, is_revoked, namesake, session: namesake.and_then(|run| world.get(namespace, run.task_name())) }
    };
    let admitted = status.iter().flat_map(|status| &status.admission.admitted).map(|run| holder(run, false));
    let revoked = status.iter().flat_map(|status| &status.admission.revoked).map(|run| holder(run, true));
    let budget = agent.map(|agent| Budget::observe(world, agent));
    let counted = budget.and_then(|budget| budget.spending()).into_iter().flat_map(|spending| &spending.counted);
    let released = |entry: &'a Counted| {
        let session = world.get::<Session>(namespace, &entry.task);
        session
            .and_then(Session::active_run)
            .is_none_or(|active| active.run.uid != entry.run)
            .then_some((entry, session))
    };
    // A chain that has spent its limit would keep a place from all the others.
    let can_work = |(run, active_in): &(&Run, Option<&Session>)| {
        active_in.is_some() || budget.is_none_or(|budget| budget.chain_is_spent(run, Usage::default()).is_none())
    };
    Seen {
        budget,
        released: counted.filter_map(released).collect(),
        blueprint: agent.map(|agent| Blueprint::observe(world, agent)),
        members: listed.iter().map(member).collect(),
        unlisted: world.find(Index::ClaimsOfPool, namespace, name).filter(is_unlisted).collect(),
        contenders: tasks.filter_map(|task| contender(world, task)).filter(can_work).collect(),
        holders: admitted.chain(revoked).collect(),
        refusals: &world.refusals,
    }
}

fn contender<'a>(world: &'a World, task: &'a Task) -> Option<(&'a Run, Option<&'a Session>)> {
    let session = world.get::<Session>(task.ns(), task.name());
    let active = session.and_then(Session::active_run).and_then(|active| {
        world.get::<Run>(task.ns(), &active.run.name).filter(|run| run.has_uid(&active.run.uid) && !run.is_final())
    });
    // A Task keeps its place in the order while its Session is being made, but not if something is missing for that.
    let lacks_workspace = task.status.as_ref().is_some_and(|status| status.conditions.obstacle().is_some());
    let stuck = session.map_or(lacks_workspace, Session::is_held);
    let may_start = queue::closed_gate(task).is_none() && !task.is_deleting() && !stuck;
    let next = || queue::head(task, queue::members(world, task)).filter(|_| may_start);
    active.map(|run| (run, session)).or_else(|| Some((next()?, None)))
}
