use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;

use super::{Seen, eviction, pod, pod_state, proof};
use crate::{
    api::{Cause, Health, Marked, Reason, Retirement, Runner, RunnerPhase, RunnerStatus, marks},
    operator::{
        plan::{Action, Deletion, Edit, Now, Plan},
        rules::{hints, node},
        world::Stored,
    },
    protocol::{AgentState, RunnerConfig, SILENCE_LIMIT, ToRunner},
};

/// How many of a Task's Runners stay as its history.
const HISTORY: u32 = 10;
const SLOW_START: Duration = Duration::from_secs(30);

/// Whether anything has, or may yet have, a use for the Runner.
enum Standing<'a> {
    /// It is in a pool, or its Session has yet to adopt it.
    Awaited,
    Owner(Option<&'a Retirement>),
    /// Its Session has moved on by this many epochs, and never goes back.
    Past(u32),
    Stray,
}

pub fn decide(seen: &Seen, now: Now) -> Plan {
    let mut plan = Plan::default();
    if let Some(orphan) = seen.orphan {
        remove_orphan(&mut plan, orphan, seen.runner, now);
    }
    let Some(runner) = seen.runner else { return plan };
    let standing = standing(seen, runner, &mut plan);
    if runner.is_gone() {
        clean_up(&mut plan, seen, runner, &standing);
    } else if matches!(standing, Standing::Past(_) | Standing::Stray) && !runner.is_deleting() {
        plan.delete(Deletion::of(runner));
    } else if !hand_to_task(&mut plan, seen, runner) {
        tend(&mut plan, seen, runner, &standing, now);
        // Last and alone, so that a refusal of the mark holds up nothing else.
        if plan.actions.is_empty() && matches!(standing, Standing::Owner(_)) {
            eviction::keep_marked(&mut plan, seen, now);
        }
        if runner.phase() == RunnerPhase::Ready {
            plan.untrack(runner);
        }
    }
    plan
}

fn standing<'a>(seen: &Seen<'a>, runner: &Runner, plan: &mut Plan) -> Standing<'a> {
    let launcher = runner.spec.session.as_ref();
    if let Some(session) = seen.session.filter(|session| launcher.is_none_or(|its| session.has_uid(&its.uid))) {
        return match session.owner().filter(|owner| runner.has_uid(&owner.runner.uid)) {
            Some(owner) => Standing::Owner(owner.retirement.as_ref()),
            None => session.epoch().0.checked_sub(runner.spec.epoch.0).map_or(Standing::Awaited, Standing::Past),
        };
    }
    if let Some(launcher) = launcher {
        plan.check(runner.ns(), &launcher.name, seen.session);
        return Standing::Stray;
    }
    let claim = seen.claim.filter(|claim| !claim.is_deleting());
    let in_pool =
        claim.is_some_and(|claim| claim.owner_references().iter().any(|it| it.uid == runner.spec.agent.uid.0));
    let taken =
        claim.is_some_and(|claim| claim.note(marks::WORKSPACE_OF).is_some() && !claim.owner_references().is_empty());
    if in_pool || (taken && !runner.is_deleting()) {
        return Standing::Awaited;
    }
    plan.check(runner.ns(), &runner.spec.workspace_claim, seen.claim);
    if let Some(task) = seen.claim.and_then(|claim| claim.named_in(marks::WORKSPACE_OF)) {
        plan.check(runner.ns(), &task.name, seen.takers_session);
    }
    Standing::Stray
}

/// The result is recorded, so the Pod may go. The Runner's own finalizer stays until its Session has read the proof.
fn clean_up(plan: &mut Plan, seen: &Seen, runner: &Runner, standing: &Standing) {
    if let Some(pod) = seen.pod {
        plan.actions.push(Action::Send(runner.identity().uid, ToRunner::Gone));
        free(plan, pod);
        return;
    }
    match standing {
        Standing::Awaited | Standing::Owner(_) => {}
        Standing::Past(_) | Standing::Stray if runner.is_protected() => plan.edit(Edit::of(runner).release()),
        Standing::Past(..HISTORY) => {}
        Standing::Past(_) | Standing::Stray if runner.is_deleting() => {}
        Standing::Past(_) | Standing::Stray => plan.delete(Deletion::of(runner)),
    }
}

fn free(plan: &mut Plan, pod: &Pod) {
    if pod.is_protected() {
        plan.edit(Edit::of(pod).release());
    }
    if pod.metadata.deletion_grace_period_seconds != Some(0) {
        plan.delete(Deletion { at_once: true, ..Deletion::of(pod) });
    }
}

/// A Pod without a Runner gets no permit. It is held until it has ended, or its last permit must have run out.
fn remove_orphan(plan: &mut Plan, pod: &Pod, namesake: Option<&Runner>, now: Now) {
    plan.check(pod.ns(), pod.name(), namesake);
    let Some(deleted) = &pod.metadata.deletion_timestamp else { return plan.delete(Deletion::of(pod)) };
    let config = pod.note(marks::RUNNER_CONFIG).and_then(|json| serde_json::from_str::<RunnerConfig>(json).ok());
    let ended = node::of(pod).is_none() || pod_state::exit(pod).is_some() || pod_state::ended_unstarted(pod);
    let permit = config.and_then(|config| config.permit);
    if ended || permit.is_some_and(|permit| plan.is_due(now, deleted.0, permit + proof::permit_margin(permit))) {
        free(plan, pod);
    }
}

/// Moves a pool's Runner and Pod to the Task that took their volume. Returns whether there was anything to move.
fn hand_to_task(plan: &mut Plan, seen: &Seen, runner: &Runner) -> bool {
    let claim = seen.claim.filter(|claim| claim.note(marks::WORKSPACE_OF).is_some());
    let task = claim.and_then(|claim| claim.owner_references().first());
    let Some(task) = task.filter(|_| runner.labels().contains_key(marks::POOL)) else { return false };
    fn relabel(object: &impl Stored, task: &str) -> Edit {
        Edit::of(object).label(marks::POOL, None).label(marks::TASK, task.to_owned())
    }
    if let Some(pod) = seen.pod.filter(|pod| pod.labels().contains_key(marks::POOL)) {
        plan.edit(relabel(pod, &task.name));
    }
    plan.edit(relabel(runner, &task.name).owned_by(task.clone()));
    true
}

fn tend(plan: &mut Plan, seen: &Seen, runner: &Runner, standing: &Standing, now: Now) {
    let mut status = runner.status.clone().unwrap_or_default();
    if let Some(pod) = seen.pod {
        status.pod = Some(pod.name_any());
        status.pod_uid.get_or_insert(pod.identity().uid);
        status.node = node::of(pod).map(String::from);
    }
    let retirement = if let Standing::Owner(retirement) = standing { *retirement } else { None };
    let dismissal = match retirement {
        Some(retirement) if plan.is_due(now, retirement.deadline.0, Duration::ZERO) => Some(&*retirement.cause.message),
        _ => runner.is_deleting().then_some("Its Runner object was deleted."),
    };

    let mut after = Plan::default();
    let health = if let Some(end) = proof::find(plan, seen, runner, dismissal, now) {
        let cause = Cause::new(Reason::RunnerGone, format!("{} Proof: {:?}.", end.story, end.proof));
        (status.phase, status.proof, status.gone_at) = (RunnerPhase::Gone, Some(end.proof), Some(now.micro()));
        (status.preempted, status.last_report) = (end.preempted, end.last_report);
        if retirement.is_none() && !runner.is_deleting() {
            after.warn(runner, cause.clone());
        }
        Health::Ready(cause)
    } else {
        match seen.pod {
            Some(pod) if dismissal.is_some() && !pod.is_deleting() => after.delete(Deletion::of(pod)),
            None if status.pod_uid.is_none() && seen.orphan.is_none() => {
                after.create(pod::build(runner, seen.settings))
            }
            _ => {}
        }
        watch_link(&mut after, seen, &mut status, now);
        if status.phase == RunnerPhase::Suspected && runner.phase() != RunnerPhase::Suspected {
            after.warn(runner, describe(seen, runner, &status, false).cause().clone());
        }
        let slow = status.phase == RunnerPhase::Starting && after.is_due(now, runner.created(), SLOW_START);
        after.refusal(seen.refusals).map_or_else(|| describe(seen, runner, &status, slow), Health::Waiting)
    };

    status.observed_generation = runner.metadata.generation;
    status.conditions.show(&health, None, runner.metadata.generation, now.wall);
    // A new Runner's Pod goes first, and its status follows with the Pod's name.
    let launching = runner.status.is_none() && !after.actions.is_empty() && after.refusal(seen.refusals).is_none();
    if runner.status.as_ref() != Some(&status) && (!launching || status.proof.is_some()) {
        plan.set_status(Runner { status: Some(status), ..runner.clone() });
    }
    plan.append(after);
}

/// A suspicion is withdrawn by whichever replica is next asked for a permit.
fn watch_link(plan: &mut Plan, seen: &Seen, status: &mut RunnerStatus, now: Now) {
    status.warm |= seen.report.is_some_and(|report| report.agent == AgentState::Prestarted);
    if status.phase == RunnerPhase::Ready
        && plan.has_waited(now.uptime.saturating_sub(seen.silent_since), SILENCE_LIMIT)
    {
        (status.phase, status.suspicions) = (RunnerPhase::Suspected, status.suspicions + 1);
    }
}

fn describe(seen: &Seen, runner: &Runner, status: &RunnerStatus, slow: bool) -> Health {
    let (namespace, name) = (runner.ns(), runner.name());
    let in_doubt = |what: &str| {
        let attest = hints::attest(namespace, "runners", name, &runner.identity().uid);
        let message =
            format!("Runner {name} {what}, but is not proven gone. If you know that it has stopped: {attest}");
        Health::Waiting(Cause::new(Reason::RunnerNotProvenGone, message))
    };
    match status.phase {
        RunnerPhase::Starting => Health::Waiting(pod_state::why_not_running(runner, seen.pod, seen.claim, slow)),
        RunnerPhase::Suspected => in_doubt(&format!("on node {} is silent", seen.node_name.unwrap_or_default())),
        _ if seen.pod.is_some_and(Marked::is_deleting) => in_doubt("had its Pod deleted"),
        RunnerPhase::Ready | RunnerPhase::Gone => {
            Health::Ready(Cause::new(Reason::Ready, "It has reached the operator."))
        }
    }
}
