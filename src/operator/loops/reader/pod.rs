//! A Reader's Pod. It runs where and as whom the Task's Runners do, with none of their credentials.

use k8s_openapi::api::core::v1::{
    Affinity, Container, NodeAffinity, NodeSelector, NodeSelectorRequirement, NodeSelectorTerm, Pod, PodSpec,
    ResourceRequirements, Volume, VolumeMount,
};

use crate::{
    api::{Marked, Reader, Run, Runner, marks},
    operator::{
        Settings,
        loops::runner::pod::{self, AGENT_CONTAINER, BINARY_VOLUME, INSTALL_CONTAINER, TMP_VOLUME},
        rules::child,
        world::WORKSPACE_VOLUME,
    },
    protocol::paths,
};

/// Not the name that a Runner's Pod gives it, by which the other loops know a writer.
const READ_ONLY_VOLUME: &str = "baton-read-only";

pub fn build(reader: &Reader, run: Option<&Run>, model: &Runner, node: Option<&str>, settings: &Settings) -> Pod {
    let like = pod::build(model, settings).spec.unwrap_or_default();
    let agent = like.containers.into_iter().find(|it| it.name == AGENT_CONTAINER).unwrap_or_default();
    let resources = Some(modest(agent.resources.unwrap_or_default(), settings));
    let mut container = Container {
        name: Reader::CONTAINER.into(),
        image: Some(settings.image.clone()),
        command: pod::program(paths::IMAGE_DIR),
        args: Some(arguments(reader, run)),
        resources: resources.clone(),
        security_context: agent.security_context,
        termination_message_policy: Some("FallbackToLogsOnError".into()),
        ..Container::default()
    };
    let mut mounts: Vec<VolumeMount> = vec![pod::mount(READ_ONLY_VOLUME, paths::READ_ONLY_VOLUME, true)];
    let mut install = None;
    // A diff takes git, which only the agent's image has.
    if run.is_none() {
        (container.image, container.image_pull_policy) = (agent.image, agent.image_pull_policy);
        container.command = pod::program(paths::BINARY_DIR);
        mounts.extend([pod::mount(BINARY_VOLUME, paths::BINARY_DIR, true), pod::mount(TMP_VOLUME, "/tmp", false)]);
        install = like.init_containers.into_iter().flatten().find(|it| it.name == INSTALL_CONTAINER);
    }
    // The mount is read-only and the claim is not, since a disk that is attached read-only would shut a Runner out.
    let rename =
        |it: Volume| if it.name == WORKSPACE_VOLUME { Volume { name: READ_ONLY_VOLUME.into(), ..it } } else { it };
    let is_mounted = |volume: &Volume| mounts.iter().any(|mount| mount.name == volume.name);
    let spec = PodSpec {
        volumes: Some(like.volumes.into_iter().flatten().map(rename).filter(is_mounted).collect()),
        init_containers: install.map(|install| vec![Container { resources, ..install }]),
        containers: vec![Container { volume_mounts: Some(mounts), ..container }],
        affinity: Some(Affinity {
            node_affinity: node.map(only_on).or(like.affinity.and_then(|affinity| affinity.node_affinity)),
            ..Affinity::default()
        }),
        node_selector: like.node_selector,
        tolerations: like.tolerations,
        runtime_class_name: like.runtime_class_name,
        image_pull_secrets: like.image_pull_secrets,
        security_context: like.security_context,
        host_users: like.host_users,
        restart_policy: Some("Never".into()),
        automount_service_account_token: Some(false),
        enable_service_links: Some(false),
        termination_grace_period_seconds: Some(1),
        active_deadline_seconds: Reader::LIFETIME.as_secs().try_into().ok(),
        ..PodSpec::default()
    };
    // Not the Reader's own name, which a viewer chooses and could make that of a Runner.
    let name = child::name(&reader.spec.task, "reader", &[&reader.identity().uid.0]);
    let metadata = child::watched(child::meta(name, reader, (marks::TASK, &reader.spec.task)));
    Pod { metadata, spec: Some(spec), status: None }
}

fn arguments(reader: &Reader, run: Option<&Run>) -> Vec<String> {
    // A restored Run's transcript has the UID that it was stamped with.
    let transcript = run.map(|run| paths::transcript(&run.stamp().unwrap_or(run.identity())));
    let arguments = [
        Some("read".into()),
        Some(format!("--offset={}", reader.spec.offset)),
        transcript.map(|file| format!("--transcript={file}")),
        reader.spec.base.as_ref().map(|base| format!("--base={base}")),
        reader.spec.follow.then(|| "--follow".into()),
    ];
    arguments.into_iter().flatten().collect()
}

/// The agent's limits, which a quota may insist on, but no GPU and only the default requests: it must fit beside a
/// Runner.
fn modest(agent: ResourceRequirements, settings: &Settings) -> ResourceRequirements {
    let mut resources = ResourceRequirements { limits: agent.limits, ..ResourceRequirements::default() };
    resources.limits.iter_mut().for_each(|limits| limits.retain(|name, _| name == "cpu" || name == "memory"));
    pod::add_default_requests(&mut resources, settings);
    resources
}

fn only_on(node: &str) -> NodeAffinity {
    let name =
        NodeSelectorRequirement { key: "metadata.name".into(), operator: "In".into(), values: Some(vec![node.into()]) };
    let node_selector_terms = vec![NodeSelectorTerm { match_fields: Some(vec![name]), match_expressions: None }];
    NodeAffinity {
        required_during_scheduling_ignored_during_execution: Some(NodeSelector { node_selector_terms }),
        preferred_during_scheduling_ignored_during_execution: None,
    }
}
