use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use kube::{ResourceExt, core::ObjectMeta};

use super::{Seen, pod};
use crate::{
    api::{Cause, Epoch, Health, Marked, Reader, Reason, Runner, RunnerPhase},
    operator::{
        loops::runner::pod_state,
        plan::{Deletion, Now, Plan},
        rules::{blueprint::Place, node, queue},
        world::Claim,
    },
};

/// Viewers may make Readers, so this bounds the Pods that they can cause in a namespace.
const AT_ONCE: usize = 16;
const LOOK_AGAIN: Duration = Duration::from_secs(1);
/// What a Reader names may be a moment newer than the cache.
const CACHE_LAG: Duration = Duration::from_secs(3);

pub fn decide(seen: &Seen, now: Now) -> Plan {
    let mut plan = Plan::default();
    let pod = seen.pods.iter().copied().find(|pod| seen.reader.is_some_and(|reader| pod.is_owned_by(reader)));
    let must_end = seen.reader.is_some_and(|reader| {
        plan.is_due(now, reader.created(), Reader::LIFETIME) || pod.is_some_and(|pod| is_in_the_way(seen, pod))
    });
    let reader = seen.reader.filter(|reader| !must_end && !reader.is_deleting());
    // The Pod can't write, so it needs no grace.
    for unwanted in seen.pods.iter().filter(|each| reader.is_none_or(|reader| !each.is_owned_by(reader))) {
        plan.check(unwanted.ns(), &unwanted.owner_references()[0].name, seen.reader);
        plan.delete(Deletion { at_once: true, ..Deletion::of(*unwanted) });
    }
    let Some(reader) = reader else {
        seen.reader.filter(|it| !it.is_deleting()).into_iter().for_each(|it| plan.delete(Deletion::of(it)));
        return plan;
    };

    let mut launch = Plan::default();
    let mut status = reader.status.clone().unwrap_or_default();
    let health = match pod {
        Some(pod) => describe(pod),
        None if status.pod.is_some() => {
            plan.delete(Deletion::of(reader));
            return plan;
        }
        None => match provide(&mut launch, seen, reader) {
            Health::Stalled(_) if !plan.is_due(now, reader.created(), CACHE_LAG) => return plan,
            health => launch.refusal(seen.refusals).map_or(health, Health::Stalled),
        },
    };
    status.pod = pod.filter(|_| matches!(health, Health::Ready(_))).map(Pod::name_any);
    status.observed_generation = reader.metadata.generation;
    status.conditions.show(&health, None, reader.metadata.generation, now.wall);
    if reader.status.as_ref() != Some(&status) {
        plan.set_status(Reader { status: Some(status), ..reader.clone() });
    }
    plan.append(launch);
    plan
}

/// A volume may attach to one node only, or serve one Pod; and a claim isn't deleted while a Pod names it.
fn is_in_the_way(seen: &Seen, pod: &Pod) -> bool {
    let Some(claim) = seen.claim.filter(|claim| !claim.is_deleting()) else { return true };
    let hinders =
        |runner: &&Runner| serves_one_pod(claim) || node_of(runner).is_none_or(|it| Some(it) != node::of(pod));
    seen.task.is_none_or(Marked::is_deleting)
        || seen.runners.iter().copied().filter(|runner| runner.phase() == RunnerPhase::Starting).any(|it| hinders(&it))
}

fn provide(plan: &mut Plan, seen: &Seen, reader: &Reader) -> Health {
    let (namespace, task) = (reader.ns(), &reader.spec.task);
    let stalled = |reason, message: String| Health::Stalled(Cause::new(reason, message));
    if seen.task.is_none_or(Marked::is_deleting) {
        return stalled(Reason::TaskNotFound, format!("Task {task} is deleted, and its volume with it."));
    }
    let Some(claim) = seen.claim.filter(|claim| !claim.is_deleting()) else {
        return stalled(Reason::WorkspaceNotFound, format!("Task {task} has no volume: not yet, or no longer."));
    };
    if let Some(run) = reader.spec.run.as_ref().filter(|_| seen.run.is_none_or(|run| run.task_name() != task)) {
        return stalled(Reason::WrongTask, format!("Task {task} has no Run {run}."));
    }
    let live = seen.runners.iter().copied().find(|runner| !runner.is_gone());
    if let Some(runner) = live.filter(|_| serves_one_pod(claim)).map(Marked::name) {
        let message = format!(
            "The volume is ReadWriteOncePod, so it can be read only once Runner {runner} has ended. Until then: \
             kubectl logs -n {namespace} {runner}"
        );
        return stalled(Reason::WorkspaceInUse, message);
    }
    if let Some(runner) = live.filter(|runner| runner.phase() != RunnerPhase::Ready || node_of(runner).is_none()) {
        let starting = || Cause::new(Reason::RunnerStarting, format!("Runner {} is starting.", runner.name()));
        return Health::Waiting(runner.obstacle().unwrap_or_else(starting));
    }
    if seen.ahead >= AT_ONCE {
        plan.again_in(LOOK_AGAIN);
        return Health::Waiting(Cause::new(Reason::Queued, format!("A namespace has {AT_ONCE} Readers at a time.")));
    }
    let latest = seen.runners.iter().copied().max_by_key(|runner| runner.spec.epoch).cloned();
    let next = || {
        let place = Place { session: None, epoch: Epoch::FIRST, claim: claim.name_any() };
        Some(seen.blueprint.as_ref()?.runner(ObjectMeta::default(), place))
    };
    let Some(model) = latest.or_else(next) else {
        return Health::Stalled(queue::agent_not_found(seen.task.map_or("", |task| &task.spec.agent)));
    };
    plan.create(pod::build(reader, seen.run, &model, live.and_then(node_of), seen.settings));
    Health::Waiting(starting())
}

fn describe(pod: &Pod) -> Health {
    if pod_state::has_log(pod, Reader::CONTAINER) {
        return Health::Ready(Cause::new(Reason::Ready, "The Pod's log has the answer."));
    }
    match pod_state::failure(pod).or_else(|| pod_state::lost_sandbox(pod, Reader::CONTAINER).map(String::from)) {
        Some(failure) => Health::Stalled(Cause::new(Reason::StartFailed, failure)),
        None => Health::Waiting(pod_state::obstacle(pod, None).unwrap_or_else(starting)),
    }
}

fn starting() -> Cause {
    Cause::new(Reason::Preparing, "A Pod that reads the volume is starting.")
}

fn node_of(runner: &Runner) -> Option<&str> {
    runner.status.as_ref()?.node.as_deref()
}

fn serves_one_pod(claim: &Claim) -> bool {
    claim.spec.iter().flat_map(|spec| spec.access_modes.iter().flatten()).any(|mode| mode == "ReadWriteOncePod")
}
