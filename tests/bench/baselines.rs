//! What Kubernetes takes without Baton.

use std::time::Instant;

use futures::TryStreamExt;
use k8s_openapi::api::{batch::v1::Job, core::v1::ConfigMap};
use kube::api::WatchParams;

use crate::{
    FAST_ROUNDS, SLOW_ROUNDS,
    bell::{Bell, RING},
    samples::{Samples, time},
    scale::{TASKS, in_parallel},
    support::{cluster::call, prelude::*},
};

pub fn api_write(s: &Sandbox) -> Samples {
    let maps = s.api::<ConfigMap>();
    let mut events = Box::pin(call(maps.watch(&WatchParams::default().labels("timed"), "0")).unwrap());
    Samples::take(FAST_ROUNDS, |name| {
        let started = Instant::now();
        s.try_create::<ConfigMap>(name, json!({"metadata": {"labels": {"timed": "true"}}})).unwrap();
        call(events.try_next()).unwrap().unwrap();
        started.elapsed()
    })
}

/// The time for each write, while the API server has as many as it can take.
pub fn write_throughput(s: &Sandbox) -> Samples {
    const WRITES: usize = 1000;
    Samples::take(3, |round| {
        let write = |number| drop(s.try_create::<ConfigMap>(&format!("{round}-{number}"), json!({})).unwrap());
        time(|| in_parallel(0..WRITES, write)) / WRITES as u32
    })
}

pub fn job_start(s: &Sandbox) -> Samples {
    let mut bell = bound_volume(s);
    Samples::take(SLOW_ROUNDS, |name| {
        let time = bell.time(|| create_job(s, name, "volume", RING));
        wait_for_success(s, name);
        time
    })
}

pub fn job_start_on_a_new_volume(s: &Sandbox, init_containers: usize) -> Samples {
    Samples::take(2 * SLOW_ROUNDS, |name| {
        let mut spec = job(name, RING);
        let pod = &mut spec["template"]["spec"];
        let mut init = pod["containers"][0].clone();
        (init["name"], init["command"]) = (json!("init"), json!(["true"]));
        pod["initContainers"] = json!(vec![init; init_containers]);
        let time = Bell::time_on_new_volume(s, || (create_claim(s, name), s.create::<Job>(name, spec)));
        wait_for_success(s, name);
        time
    })
}

/// A Job for each round, since a Job's back-off grows with each lost Pod.
pub fn job_rerun(s: &Sandbox) -> Samples {
    let mut bell = bound_volume(s);
    Samples::take(SLOW_ROUNDS / 2, |name| {
        create_job(s, name, "volume", &format!("trap 'exit 143' TERM; {RING}; sleep 1000 & wait"));
        bell.wait();
        let pod = s.started_pod(s.list::<Pod>()[0].name());
        let time = bell.time(|| s.delete::<Pod>(pod.name()));
        s.delete::<Job>(name);
        s.wait_for_none::<Pod>();
        time
    })
}

/// The time for each Job, of many that are created at once.
pub fn job_throughput(s: &Sandbox) -> Samples {
    bound_volume(s);
    Samples::take(3, |round| {
        let (started, name) = (Instant::now(), |number| format!("{round}-{number}"));
        (0..TASKS).for_each(|number| create_job(s, &name(number), "volume", "true"));
        (0..TASKS).for_each(|number| wait_for_success(s, &name(number)));
        started.elapsed() / TASKS as u32
    })
}

fn bound_volume(s: &Sandbox) -> Bell {
    create_claim(s, "volume");
    let is_bound = |claim: &PersistentVolumeClaim| json!(claim.status)["phase"] == "Bound";
    Bell::hang(&s.wait("volume", "be bound", is_bound))
}

fn create_claim(s: &Sandbox, name: &str) {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "10Gi"}}});
    s.create::<PersistentVolumeClaim>(name, spec);
}

fn create_job(s: &Sandbox, name: &str, claim: &str, script: &str) {
    s.create::<Job>(name, job(claim, script));
}

fn job(claim: &str, script: &str) -> Value {
    let pod = json!({
        "restartPolicy": "Never",
        "automountServiceAccountToken": false,
        "securityContext": {
            "runAsNonRoot": true, "runAsUser": 65532, "fsGroup": 65532, "seccompProfile": {"type": "RuntimeDefault"},
        },
        "volumes": [{"name": "volume", "persistentVolumeClaim": {"claimName": claim}}],
        "containers": [{
            "name": "main",
            "image": "local/busybox:1",
            "command": ["sh", "-c", script],
            "volumeMounts": [{"name": "volume", "mountPath": "/baton"}],
            "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
        }],
    });
    json!({"template": {"spec": pod}})
}

fn wait_for_success(s: &Sandbox, job: &str) {
    s.wait(job, "succeed", |job: &Job| job.status.as_ref().is_some_and(|status| status.succeeded == Some(1)));
}
