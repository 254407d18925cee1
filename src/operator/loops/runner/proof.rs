//! The proofs that a Runner is gone. Nothing else is one: not a deleted Pod, a Pod's phase or a missing Node.

use std::time::Duration;

use k8s_openapi::api::core::v1::Node;

use super::{Seen, pod::AGENT_CONTAINER, pod_state};
use crate::{
    api::{Marked, Proof, Runner, RunnerPhase, marks},
    operator::{
        plan::{Now, Plan},
        rules::node,
    },
    protocol::{FarewellCause, Report},
};

/// A template may put each new Pod on the same dead node, which must not become a busy loop.
const DEAD_NODE_PATIENCE: Duration = Duration::from_secs(20);

pub struct End {
    pub proof: Proof,
    /// The cause, as exactly as it is known.
    pub story: String,
    pub preempted: bool,
    pub last_report: Option<Report>,
}

impl End {
    fn new(proof: Proof, story: impl Into<String>) -> Self {
        Self { proof, story: story.into().trim().into(), preempted: false, last_report: None }
    }
}

/// Covers clocks that run at different rates, and the time that it takes to stop every process.
pub fn permit_margin(permit: Duration) -> Duration {
    (permit / 10).max(Duration::from_secs(3))
}

/// `dismissal` says why the Runner must end, if it must. A proof that rests on a cached object adds a check to `plan`.
pub fn find(plan: &mut Plan, seen: &Seen, runner: &Runner, dismissal: Option<&str>, now: Now) -> Option<End> {
    if runner.phase() == RunnerPhase::Starting {
        return never_started(plan, seen, runner, dismissal, now);
    }
    let disruption = dismissal.map(String::from).or(seen.pod.and_then(pod_state::disruption)).unwrap_or_default();
    farewell(seen, &disruption)
        .or_else(|| container_exited(seen, runner, &disruption))
        .or_else(|| node_out_of_service(plan, seen))
        .or_else(|| attested(runner))
        .or_else(|| permit_lapsed(plan, seen, runner, now))
}

/// The write that records this conflicts with any handshake, and bars a later one.
fn never_started(plan: &mut Plan, seen: &Seen, runner: &Runner, dismissal: Option<&str>, now: Now) -> Option<End> {
    let preempted = |story: &str| Some(End { preempted: true, ..End::new(Proof::NeverStarted, story) });
    if let Some(story) = dismissal {
        return preempted(story);
    }
    let Some(pod) = seen.pod else {
        runner.status.as_ref()?.pod_uid.as_ref()?;
        plan.check(runner.ns(), runner.name(), seen.orphan);
        return preempted("Its Pod was removed before it started.");
    };
    if let Some(failure) = pod_state::failure(pod).filter(|_| !pod.is_deleting()) {
        return Some(End::new(Proof::NeverStarted, failure));
    }
    if let Some(disruption) = pod_state::disruption(pod) {
        return preempted(&disruption);
    }
    if let Some(story) = pod_state::lost_sandbox(pod, AGENT_CONTAINER) {
        return preempted(story);
    }
    let age = now.uptime.saturating_sub(seen.in_phase_since);
    if seen.node.is_some_and(|node| !node::is_ready(node)) && plan.has_waited(age, DEAD_NODE_PATIENCE) {
        return preempted("Its node stopped being Ready before it started.");
    }
    let timeout = runner.spec.start_timeout.duration();
    let overdue = plan.is_due(now, pod_state::running_since(pod)?, timeout)
        && plan.has_waited(now.uptime.saturating_sub(seen.silent_since), timeout);
    let (timeout, link) = (humantime::format_duration(timeout), &seen.settings.link_address);
    let story = format!("It did not reach the operator at {link} within {timeout}. Check DNS and NetworkPolicies.");
    overdue.then(|| End::new(Proof::NeverStarted, story))
}

fn farewell(seen: &Seen, disruption: &str) -> Option<End> {
    let farewell = seen.report?.farewell.as_ref()?;
    let context = if farewell.cause == FarewellCause::Terminated { disruption } else { "" };
    let story = format!("{context} {}", pod_state::sentence(&farewell.message));
    Some(End { last_report: seen.report.cloned(), ..End::new(Proof::Farewell, story) })
}

fn container_exited(seen: &Seen, runner: &Runner, disruption: &str) -> Option<End> {
    let pod_uid = runner.status.as_ref()?.pod_uid.as_ref()?;
    let exit = pod_state::exit(seen.pod.filter(|pod| pod.has_uid(pod_uid))?)?;
    Some(End::new(Proof::ContainerExited, format!("{disruption} {exit}")))
}

fn node_out_of_service(plan: &mut Plan, seen: &Seen) -> Option<End> {
    let node = seen.node.filter(|node| node::is_out_of_service(node))?;
    plan.check_unchanged(node);
    Some(End::new(Proof::NodeOutOfService, format!("Node {} is out of service.", node.name())))
}

fn attested(runner: &Runner) -> Option<End> {
    (runner.note(marks::ATTESTED_GONE) == runner.metadata.uid.as_deref())
        .then(|| End::new(Proof::Attested, "An admin vouched that it has stopped."))
}

/// Every permit was asked for before this suspicion was recorded, which was before this replica first saw it. The
/// write that records the proof fails if the suspicion has been withdrawn since.
fn permit_lapsed(plan: &mut Plan, seen: &Seen, runner: &Runner, now: Now) -> Option<End> {
    let permit = runner.spec.permit.duration().filter(|_| runner.phase() == RunnerPhase::Suspected)?;
    if !plan.has_waited(now.uptime.saturating_sub(seen.in_phase_since), permit + permit_margin(permit)) {
        return None;
    }
    let agreement = match (seen.pod, seen.node_name, seen.node) {
        (_, Some(name), Some(node)) if !node::is_ready(node) => format!("Node {name} is not Ready."),
        (_, Some(name), None) => {
            plan.check::<Node>("", name, None);
            format!("Node {name} was deleted.")
        }
        (None, ..) => {
            plan.check(runner.ns(), runner.name(), seen.orphan);
            "Its Pod was removed.".into()
        }
        (Some(pod), ..) => pod_state::disruption(pod).or(pod_state::failure(pod))?,
    };
    Some(End::new(Proof::PermitLapsed, format!("{agreement} It was silent until its permit ran out.")))
}
