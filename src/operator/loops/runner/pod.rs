//! A Runner's Pod. By default it passes the `restricted` Pod Security profile and holds no API credentials.

use k8s_openapi::{
    DeepMerge,
    api::core::v1::{
        Capabilities, Container, EmptyDirVolumeSource, EnvVar, EnvVarSource, ObjectFieldSelector,
        PersistentVolumeClaimVolumeSource, Pod, PodSecurityContext, PodSpec, ProjectedVolumeSource,
        ResourceRequirements, SeccompProfile, SecurityContext, ServiceAccountTokenProjection, Volume, VolumeMount,
        VolumeProjection,
    },
};
use kube::ResourceExt;

use super::eviction;
use super::git_token;
use crate::{
    api::{Marked, Model, Runner, marks},
    operator::{
        Settings, TOKEN_AUDIENCE,
        rules::{child, quantity::amount},
        world::WORKSPACE_VOLUME,
    },
    protocol::{RunnerConfig, paths},
};

pub const AGENT_CONTAINER: &str = "agent";
pub const INSTALL_CONTAINER: &str = "install-baton";
pub const BINARY_VOLUME: &str = "baton-binary";
const TOKEN_VOLUME: &str = "baton-token";
pub const TMP_VOLUME: &str = "baton-tmp";
const DEFAULT_CONTAINER: &str = "kubectl.kubernetes.io/default-container";
const NOBODY: i64 = 65532;

pub fn build(runner: &Runner, settings: &Settings) -> Pod {
    let template = runner.spec.process.pod_template.clone().unwrap_or_default();
    let mut spec = base(runner, settings);
    git_token::mount(&mut spec, &runner.spec.process);
    spec.merge_from(template.spec.unwrap_or_default());

    for container in spec.containers.iter_mut().chain(spec.init_containers.iter_mut().flatten()) {
        if container.name != INSTALL_CONTAINER {
            add_default_requests(container.resources.get_or_insert_default(), settings);
        }
    }
    let mut resources = None;
    for agent in spec.containers.iter_mut().filter(|container| container.name == AGENT_CONTAINER) {
        // Through the downward API, because the kubelet would expand `$` in a plain value.
        let field = ObjectFieldSelector {
            field_path: format!("metadata.annotations['{}']", marks::RUNNER_CONFIG),
            api_version: None,
        };
        let value_from = Some(EnvVarSource { field_ref: Some(field), ..EnvVarSource::default() });
        agent.env.get_or_insert_default().push(EnvVar { name: RunnerConfig::VARIABLE.into(), value: None, value_from });
        resources.clone_from(&agent.resources);
    }
    // The same as the agent's, which satisfies any quota and adds nothing to what the Pod asks for.
    for install in spec.init_containers.iter_mut().flatten().filter(|container| container.name == INSTALL_CONTAINER) {
        install.resources = install.resources.take().or(resources.clone());
    }

    let mut metadata = template.metadata.unwrap_or_default();
    // So that kubectl finds the agent among injected sidecars.
    metadata.annotations.get_or_insert_default().entry(DEFAULT_CONTAINER.into()).or_insert(AGENT_CONTAINER.into());
    let home = [marks::TASK, marks::POOL].into_iter().find_map(|label| Some((label, &**runner.labels().get(label)?)));
    metadata.merge_from(child::meta(runner.name_any(), runner, home.unwrap_or((marks::TASK, ""))));
    eviction::mark_new(&mut metadata, runner);
    let config = serde_json::to_string(&config(runner, settings)).unwrap_or_default();
    let metadata = child::noted(child::watched(child::protected(metadata)), marks::RUNNER_CONFIG, config);
    Pod { metadata, spec: Some(spec), status: None }
}

fn config(runner: &Runner, settings: &Settings) -> RunnerConfig {
    let spec = &runner.spec;
    RunnerConfig {
        namespace: runner.ns().into(),
        runner: runner.identity(),
        operator: settings.link_address.clone(),
        authority: settings.authority.clone(),
        profile: spec.process.profile,
        instructions: spec.process.instructions.clone(),
        mcp_servers: spec.process.mcp_servers.clone(),
        repositories: git_token::repositories(&spec.process),
        driver: spec.process.protocol,
        command: spec.process.command.clone(),
        mode: if spec.process.approval_policy.needs_requests() { &spec.process.ask_mode } else { &spec.process.mode }
            .clone(),
        approval_policy: spec.process.approval_policy,
        model: spec.process.model.as_ref().map(Model::config),
        permit: spec.permit.duration(),
        start_timeout: spec.start_timeout.duration(),
        prestart: spec.session.is_none(),
    }
}

fn base(runner: &Runner, settings: &Settings) -> PodSpec {
    let process = &runner.spec.process;
    let install = Container {
        name: INSTALL_CONTAINER.into(),
        image: Some(settings.image.clone()),
        command: program(paths::IMAGE_DIR),
        args: Some(vec!["install".into(), paths::BINARY_DIR.into()]),
        volume_mounts: Some(vec![mount(BINARY_VOLUME, paths::BINARY_DIR, false)]),
        termination_message_policy: Some("FallbackToLogsOnError".into()),
        ..restricted()
    };
    let agent = Container {
        name: AGENT_CONTAINER.into(),
        image: Some(process.image.clone()),
        command: program(paths::BINARY_DIR),
        args: Some(vec!["run".into()]),
        env: Some(process.env.clone()),
        env_from: Some(process.env_from.clone()),
        volume_mounts: Some(vec![
            mount(WORKSPACE_VOLUME, paths::VOLUME, false),
            mount(BINARY_VOLUME, paths::BINARY_DIR, true),
            mount(TOKEN_VOLUME, paths::TOKEN_DIR, true),
            mount(TMP_VOLUME, "/tmp", false),
        ]),
        ..restricted()
    };
    let user = Some(NOBODY).filter(|_| !settings.config.runner_defaults.platform_assigns_user);
    PodSpec {
        init_containers: Some(vec![install]),
        containers: vec![agent],
        volumes: Some(volumes(&runner.spec.workspace_claim)),
        restart_policy: Some("Never".into()),
        automount_service_account_token: Some(false),
        enable_service_links: Some(false),
        termination_grace_period_seconds: Some(10),
        security_context: Some(PodSecurityContext {
            run_as_non_root: Some(true),
            run_as_user: user,
            run_as_group: user,
            fs_group: user,
            // Otherwise each start walks the whole workspace.
            fs_group_change_policy: Some("OnRootMismatch".into()),
            seccomp_profile: Some(SeccompProfile { type_: "RuntimeDefault".into(), localhost_profile: None }),
            ..PodSecurityContext::default()
        }),
        ..PodSpec::default()
    }
}

pub fn program(dir: &str) -> Option<Vec<String>> {
    Some(vec![format!("{dir}/{}", paths::BINARY)])
}

fn restricted() -> Container {
    let context = SecurityContext {
        allow_privilege_escalation: Some(false),
        read_only_root_filesystem: Some(true),
        capabilities: Some(Capabilities { add: None, drop: Some(vec!["ALL".into()]) }),
        ..SecurityContext::default()
    };
    Container { security_context: Some(context), ..Container::default() }
}

fn volumes(claim: &str) -> Vec<Volume> {
    let named = |name: &str| Volume { name: name.into(), ..Volume::default() };
    let scratch = |name| Volume { empty_dir: Some(EmptyDirVolumeSource::default()), ..named(name) };
    let claim = PersistentVolumeClaimVolumeSource { claim_name: claim.into(), read_only: None };
    let token = ServiceAccountTokenProjection {
        audience: Some(TOKEN_AUDIENCE.into()),
        path: paths::TOKEN_FILE.into(),
        expiration_seconds: None,
    };
    let sources = Some(vec![VolumeProjection { service_account_token: Some(token), ..VolumeProjection::default() }]);
    vec![
        Volume { persistent_volume_claim: Some(claim), ..named(WORKSPACE_VOLUME) },
        Volume { projected: Some(ProjectedVolumeSource { sources, default_mode: None }), ..named(TOKEN_VOLUME) },
        scratch(BINARY_VOLUME),
        scratch(TMP_VOLUME),
    ]
}

pub fn mount(name: &str, path: &str, read_only: bool) -> VolumeMount {
    VolumeMount { name: name.into(), mount_path: path.into(), read_only: Some(read_only), ..VolumeMount::default() }
}

/// A default yields to a lower limit, since Kubernetes refuses a request above its limit.
pub fn add_default_requests(resources: &mut ResourceRequirements, settings: &Settings) {
    for (resource, default) in &settings.config.runner_defaults.requests {
        let limit = resources.limits.as_ref().and_then(|limits| limits.get(resource));
        let request = limit.filter(|limit| amount(limit) < amount(default)).unwrap_or(default).clone();
        resources.requests.get_or_insert_default().entry(resource.clone()).or_insert(request);
    }
}
