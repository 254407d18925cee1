//! A thousand connected Runners on a machine that can't run a thousand Pods.
//!
//! The operator makes each Runner's Pod as usual, on a Node that has no kubelet. One real Pod then runs all the
//! Runners' processes, each with its own Pod's configuration and token, so DNS, TLS and the handshake are real.

use std::{
    fs,
    path::Path,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use baton::protocol::{RunnerConfig, paths};
use k8s_openapi::api::{
    authentication::v1::TokenRequest,
    core::v1::{Namespace, Node, ServiceAccount},
};
use k8s_openapi::jiff::Timestamp;
use kube::{Api, Resource, api::Patch};

use crate::{
    scale::{in_parallel, slowly},
    support::{
        cluster::{call, client},
        prelude::*,
    },
};

pub const RUNNERS: usize = 1000;
const HEARTBEAT: Duration = Duration::from_secs(10);
const LABEL: &str = "fleet";

/// Calls `measure` once each Runner has finished a turn.
pub fn with_fleet(s: &Sandbox, measure: impl FnOnce()) {
    make_node(s);
    let (alive, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
                report_ready(&s.namespace);
            }
        });
        let _alive = alive;
        connect(s);
        measure();
    });
    // The quickest proof that they are gone.
    s.cancel("hosting");
    s.ends("hosting", Cancelled);
    cluster::declare_not_ready(&s.namespace);
    let taint = json!({"key": "node.kubernetes.io/out-of-service", "effect": "NoExecute"});
    cluster::patch_node(&s.namespace, json!({"taints": [taint]}));
}

fn connect(s: &Sandbox) {
    let pod = json!({"nodeName": s.namespace, "tolerations": [{"operator": "Exists"}]});
    let template = json!({"metadata": {"labels": {LABEL: "true"}}, "spec": pod});
    s.named_agent("fleet", json!({"podTemplate": template, "idleTimeout": "1h"}));
    in_parallel(0..RUNNERS, |number| s.start_with("fleet", &format!("fleet-{number}"), "echo hello"));
    let pods = slowly("every Pod", || Some(s.labelled::<Pod>(LABEL)).filter(|pods| pods.len() == RUNNERS));

    s.start("host", "true");
    s.ends("host", Succeeded);
    let witness = s.witness("host");
    in_parallel(0..RUNNERS, |number| write_identity(s, &pods[number], &witness.file(number.to_string())));
    let (variable, program) = (RunnerConfig::VARIABLE, format!("{}/{}", paths::BINARY_DIR, paths::BINARY));
    // The pause stands for the Pods' starts, which would not all fall into one moment.
    let launch = format!(
        "for n in $(seq 0 {last}); do mkdir $n.volume; sleep 0.05
           {variable}=$(cat $n.json) {program} run --volume=$n.volume --token-file=$n.token >$n.log 2>&1 &
         done; while sleep 60; do echo alive; done",
        last = RUNNERS - 1,
    );
    s.follow_up("host", "hosting", &launch);
    (0..RUNNERS).rev().for_each(|number| drop(s.ends(&format!("fleet-{number}"), Succeeded)));
    assert_ready(s);
}

/// Returns how often the fleet's Runners have been suspected.
pub fn assert_ready(s: &Sandbox) -> u32 {
    let runners: Vec<_> = s.list::<Runner>().into_iter().filter(|runner| runner.spec.agent.name == "fleet").collect();
    assert_eq!(runners.iter().filter(|runner| runner.phase() == RunnerPhase::Ready).count(), RUNNERS);
    runners.into_iter().map(|runner| runner.status.unwrap().suspicions).sum()
}

/// It has the namespace's name, and goes with it.
fn make_node(s: &Sandbox) {
    let owner = call(Api::<Namespace>::all(client()).get(&s.namespace)).unwrap().owner_ref(&());
    let metadata = json!({"name": s.namespace, "ownerReferences": [owner]});
    let node: Node = serde_json::from_value(json!({"metadata": metadata, "spec": {"unschedulable": true}})).unwrap();
    call(Api::all(client()).create(&Default::default(), &node)).unwrap();
    report_ready(&s.namespace);
}

fn report_ready(node: &str) {
    let ready = json!({"type": "Ready", "status": "True", "lastHeartbeatTime": Timestamp::now()});
    let patch = Patch::Strategic(json!({"status": {"conditions": [ready]}}));
    call(Api::<Node>::all(client()).patch_status(node, &Default::default(), &patch)).unwrap();
}

/// What the kubelet would give the Pod.
fn write_identity(s: &Sandbox, pod: &Pod, stem: &Path) {
    let bound_to = json!({"apiVersion": "v1", "kind": "Pod", "name": pod.name(), "uid": pod.metadata.uid});
    let volumes = json!(pod.spec.as_ref().unwrap().volumes);
    let mut volumes = volumes.as_array().unwrap().iter();
    let audience = volumes.find_map(|it| it.pointer("/projected/sources/0/serviceAccountToken/audience")).unwrap();
    let request = json!({"spec": {"audiences": [audience], "boundObjectRef": bound_to}});
    let request: TokenRequest = serde_json::from_value(request).unwrap();
    let granted = call(s.api::<ServiceAccount>().create_token_request("default", &Default::default(), &request));
    fs::write(stem.with_extension("token"), json!(granted.unwrap().status)["token"].as_str().unwrap()).unwrap();
    fs::write(stem.with_extension("json"), pod.note(marks::RUNNER_CONFIG).unwrap()).unwrap();
}
