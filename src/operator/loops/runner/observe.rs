use std::time::Duration;

use k8s_openapi::api::core::v1::{Node, Pod};

use crate::{
    api::{Marked, Runner, Session, marks},
    operator::{
        Settings,
        rules::node,
        world::{Claim, Index, Refusals, World},
    },
    protocol::Report,
};

#[derive(Debug)]
pub struct Seen<'a> {
    pub runner: Option<&'a Runner>,
    pub pod: Option<&'a Pod>,
    /// A Pod that has the Runner's name but isn't this Runner's, as after a restore.
    pub orphan: Option<&'a Pod>,
    pub node_name: Option<&'a str>,
    pub node: Option<&'a Node>,
    pub claim: Option<&'a Claim>,
    /// Whatever has the name of its Session, or for a pool's Runner the Session of its volume.
    pub session: Option<&'a Session>,
    /// Whatever Session has the name of the Task that took its volume. It may serve a later volume.
    pub takers_session: Option<&'a Session>,
    pub report: Option<&'a Report>,
    /// The uptime since which this replica has seen the Runner in its present phase and suspicion.
    pub in_phase_since: Duration,
    /// The uptime since which this replica, as leader, has heard nothing from it.
    pub silent_since: Duration,
    pub settings: &'a Settings,
    pub refusals: &'a Refusals,
}

pub fn observe<'a>(world: &'a World, namespace: &str, name: &str) -> Seen<'a> {
    let runner = world.get::<Runner>(namespace, name);
    let namesake = world.get::<Pod>(namespace, name).filter(|pod| pod.note(marks::RUNNER_CONFIG).is_some());
    let pod = namesake.filter(|pod| runner.is_some_and(|runner| pod.is_owned_by(runner)));
    let node_name = pod.and_then(node::of).or(runner.and_then(|runner| runner.status.as_ref()?.node.as_deref()));
    let link = runner.and_then(|runner| world.link(runner));
    let in_phase_since = runner.map(|runner| world.since(runner)).unwrap_or_default();
    let claim = runner.and_then(|runner| world.get::<Claim>(namespace, &runner.spec.workspace_claim));
    Seen {
        runner,
        pod,
        orphan: namesake.filter(|_| pod.is_none()),
        node_name,
        node: node_name.and_then(|node| world.get("", node)),
        claim,
        session: runner.and_then(|runner| match &runner.spec.session {
            Some(session) => world.get(namespace, &session.name),
            None => world.find(Index::SessionsOfClaim, namespace, &runner.spec.workspace_claim).next(),
        }),
        takers_session: claim.and_then(|claim| world.get(namespace, &claim.named_in(marks::WORKSPACE_OF)?.name)),
        report: link.and_then(|link| link.report.as_deref()),
        in_phase_since,
        silent_since: in_phase_since.max(world.leading_since).max(link.map(|link| link.heard_at).unwrap_or_default()),
        settings: &world.settings,
        refusals: &world.refusals,
    }
}
