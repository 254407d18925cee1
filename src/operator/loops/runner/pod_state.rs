//! Puts a Pod's status into words.

use k8s_openapi::{
    api::core::v1::{ContainerState, ContainerStateTerminated, ContainerStatus, Pod, PodCondition},
    jiff::Timestamp,
};

use super::pod::{AGENT_CONTAINER, INSTALL_CONTAINER};
use crate::{
    api::{Cause, Marked, Reason, Runner},
    operator::world::Claim,
};

/// How the kubelet saw container `agent` end. `ContainerStatusUnknown` says that it didn't.
pub fn exit(pod: &Pod) -> Option<String> {
    let end = state_of(pod, AGENT_CONTAINER)?
        .terminated
        .as_ref()
        .filter(|end| end.reason.as_deref() != Some("ContainerStatusUnknown"))?;
    Some(describe_exit(AGENT_CONTAINER, end))
}

pub fn running_since(pod: &Pod) -> Option<Timestamp> {
    Some(state_of(pod, AGENT_CONTAINER)?.running.as_ref()?.started_at.as_ref()?.0)
}

/// Whether the container runs or has succeeded. The Pod's phase tells of a success only once its sandbox is gone.
pub fn has_log(pod: &Pod, container: &str) -> bool {
    let succeeded = |state: &ContainerState| state.terminated.as_ref().is_some_and(|end| end.exit_code == 0);
    state_of(pod, container).is_some_and(|state| state.running.is_some() || succeeded(state))
}

pub fn ended_unstarted(pod: &Pod) -> bool {
    has_ended(pod)
        && containers(pod).all(|container| container.name != AGENT_CONTAINER || container.container_id.is_none())
}

/// The kubelet makes no second sandbox for a Pod that never restarts. If the first is lost, as in a reboot, between the
/// init containers and `container`, the Pod stays `Pending` for good.
pub fn lost_sandbox(pod: &Pod, container: &str) -> Option<&'static str> {
    let unstarted = state_of(pod, container).is_some_and(|state| state.waiting.is_some());
    let has_begun = state_of(pod, INSTALL_CONTAINER).is_some_and(|state| state.terminated.is_some());
    let has_none = condition(pod, "PodReadyToStartContainers").is_some_and(|it| it.status == "False");
    (unstarted && has_begun && has_none)
        .then_some("Its Pod lost its sandbox before it started, as when a node reboots.")
}

/// Why the Pod will never run, or run again.
pub fn failure(pod: &Pod) -> Option<String> {
    exit(pod).or_else(|| {
        let status = pod.status.as_ref().filter(|_| has_ended(pod))?;
        let failed = containers(pod).find_map(|container| {
            let end = container.state.as_ref()?.terminated.as_ref().filter(|end| end.exit_code != 0)?;
            Some(describe_exit(&container.name, end))
        });
        let verdict = status.message.as_deref().or(status.reason.as_deref()).map(sentence);
        Some(format!("Its Pod failed. {}", verdict.or(failed).unwrap_or_default()))
    })
}

/// Who is taking the Pod away.
pub fn disruption(pod: &Pod) -> Option<String> {
    match condition(pod, "DisruptionTarget").filter(|condition| condition.status == "True") {
        Some(PodCondition { reason, message, .. }) if pod.is_deleting() || has_ended(pod) => {
            let (reason, message) = (reason.as_deref().unwrap_or_default(), message.as_deref().unwrap_or_default());
            Some(format!("Its Pod was evicted ({reason}): {}", sentence(message)))
        }
        _ => pod.is_deleting().then(|| "Its Pod was deleted.".into()),
    }
}

/// Trouble with provisioning, attaching or mounting a volume shows only in Events, so a `slow` start points to those.
pub fn why_not_running(runner: &Runner, pod: Option<&Pod>, claim: Option<&Claim>, slow: bool) -> Cause {
    let (namespace, name) = (runner.ns(), runner.name());
    let unbound = claim.filter(|claim| claim.spec.as_ref().is_some_and(|spec| spec.volume_name.is_none()));
    let unexplained = || {
        let events = format!("kubectl events -n {namespace} --for");
        match unbound {
            _ if !slow => Cause::new(Reason::RunnerStarting, format!("Runner {name} is starting.")),
            Some(claim) => Cause::new(
                Reason::VolumeNotBound,
                format!("Claim {0} is not bound. To see why: {events} pvc/{0}", claim.name()),
            ),
            None => {
                Cause::new(Reason::SlowStart, format!("Pod {name} is slow to start. To see why: {events} pod/{name}"))
            }
        }
    };
    pod.and_then(|pod| obstacle(pod, claim)).unwrap_or_else(unexplained)
}

/// What the Pod's own status says that it waits for.
pub fn obstacle(pod: &Pod, claim: Option<&Claim>) -> Option<Cause> {
    unscheduled(pod, claim).or_else(|| containers(pod).find_map(stuck))
}

fn unscheduled(pod: &Pod, claim: Option<&Claim>) -> Option<Cause> {
    let message = condition(pod, "PodScheduled").filter(|condition| condition.status == "False")?.message.as_deref()?;
    let Some(claim) = claim.filter(|_| message.contains("unbound")) else {
        return Some(Cause::new(Reason::Unschedulable, format!("Pod {} can't be scheduled: {message}", pod.name())));
    };
    let class = match claim.spec.as_ref().and_then(|spec| spec.storage_class_name.as_deref()) {
        Some(class) => format!("StorageClass {class} has yet to provide its volume"),
        None => "the cluster has no default StorageClass: set one, or workspace.storageClassName for new Tasks".into(),
    };
    Some(Cause::new(Reason::VolumeNotBound, format!("Claim {} is not bound; {class}.", claim.name())))
}

fn stuck(container: &ContainerStatus) -> Option<Cause> {
    let waiting = container.state.as_ref()?.waiting.as_ref()?;
    let (name, image, detail) = (&container.name, &container.image, waiting.message.as_deref()?);
    Some(match waiting.reason.as_deref()? {
        "ErrImagePull" | "ImagePullBackOff" | "ErrImageNeverPull" | "InvalidImageName" => {
            Cause::new(Reason::ImageNotPulled, format!("Image {image} can't be pulled: {detail}"))
        }
        _ => Cause::new(Reason::ContainerNotCreated, format!("Container {name} can't be created: {detail}")),
    })
}

fn describe_exit(container: &str, end: &ContainerStateTerminated) -> String {
    let (code, reason) = (end.exit_code, end.reason.as_deref().unwrap_or("no reason given"));
    let last_words = end.message.as_deref().map(sentence).unwrap_or_default();
    format!("Container {container} exited with code {code} ({reason}). {last_words}").trim_end().into()
}

/// Makes another program's words fit between two sentences.
pub fn sentence(words: &str) -> String {
    let mut characters = words.trim().trim_end_matches('.').chars();
    characters.next().map(|first| format!("{}{}.", first.to_ascii_uppercase(), characters.as_str())).unwrap_or_default()
}

fn has_ended(pod: &Pod) -> bool {
    matches!(pod.status.as_ref().and_then(|status| status.phase.as_deref()), Some("Failed" | "Succeeded"))
}

fn state_of<'a>(pod: &'a Pod, name: &str) -> Option<&'a ContainerState> {
    containers(pod).find(|container| container.name == name)?.state.as_ref()
}

fn containers(pod: &Pod) -> impl Iterator<Item = &ContainerStatus> {
    pod.status
        .iter()
        .flat_map(|status| status.init_container_statuses.iter().chain(&status.container_statuses).flatten())
}

fn condition<'a>(pod: &'a Pod, kind: &str) -> Option<&'a PodCondition> {
    pod.status.as_ref()?.conditions.as_ref()?.iter().find(|condition| condition.type_ == kind)
}
