//! What Argo CD and Flux read, and what they must not find.

use std::fs;

use kube::api::{Patch, PatchParams};

use crate::support::{Object, cluster::call, prelude::*};

const TRACKER: &str = "tracked-by-gitops";

pub fn tests() -> Vec<Trial> {
    trials![
        health_follows_the_conditions_from_creation_on,
        no_child_carries_a_tracking_label,
        managed_fields_stay_only_for_server_side_apply
    ]
}

fn lua(value: &Value) -> String {
    let table = |entries: Vec<String>| format!("{{{}}}", entries.join(", "));
    match value {
        Value::Null => "nil".into(),
        Value::String(text) => format!("[==[{text}]==]"),
        Value::Array(items) => table(items.iter().map(lua).collect()),
        Value::Object(fields) => {
            table(fields.iter().map(|(key, value)| format!("[{key:?}] = {}", lua(value))).collect())
        }
        other => other.to_string(),
    }
}

/// Runs the shipped check, in the version of Lua that Argo CD embeds.
fn argo_health(object: &impl Object) -> String {
    let yaml = |text: &str| serde_saphyr::from_str::<Value>(text).unwrap();
    let patch = yaml(&fs::read_to_string(format!("{}/deploy/argocd/health.yaml", cluster::REPOSITORY)).unwrap());
    let checks = yaml(patch["data"]["resource.customizations"].as_str().unwrap());
    let check = checks["baton.dev/*"]["health.lua"].as_str().unwrap();
    let script = format!("obj = {}\nio.write((function() {check} end)().status)", lua(&json!(object)));
    cluster::run("lua5.1", &["-e", &script]).unwrap()
}

/// kstatus takes an object for ready unless its generation is unobserved or a condition says otherwise.
fn assert_in_progress(created: &impl Object) {
    assert_eq!(json!(created)["status"]["observedGeneration"], -1, "{created:?}");
    assert_eq!(argo_health(created), "Progressing");
}

#[track_caller]
fn becomes<K: Object>(s: &Sandbox, name: &str, health: &str) {
    s.wait(name, &format!("be {health}"), |object: &K| argo_health(object) == health);
}

fn health_follows_the_conditions_from_creation_on(s: &Sandbox) {
    assert_in_progress(&s.create::<Run>("good", json!({"agent": AGENT, "prompt": "true"})));
    s.waits_because("good", Reason::AgentNotFound, AGENT);
    becomes::<Run>(s, "good", "Progressing");
    assert_in_progress(&s.create::<Agent>(AGENT, Sandbox::shell_spec(json!({}))));
    assert_in_progress(&s.create::<Task>("paused", json!({"agent": AGENT, "state": "Paused"})));
    let routine = json!({"schedule": "0 9 * * *", "suspend": true, "task": {"agent": AGENT, "prompt": "true"}});
    assert_in_progress(&s.create::<Routine>("nightly", routine));
    s.follow_up("good", "bad", "false");

    let runner = s.ends("bad", Failed).runner.unwrap();
    s.cancel("good");

    becomes::<Run>(s, "good", "Healthy");
    becomes::<Run>(s, "bad", "Degraded");
    becomes::<Agent>(s, AGENT, "Healthy");
    becomes::<Task>(s, "good", "Healthy");
    becomes::<Session>(s, "good", "Healthy");
    becomes::<Runner>(s, &runner, "Healthy");
    becomes::<Task>(s, "paused", "Suspended");
    becomes::<Routine>(s, "nightly", "Suspended");
}

/// Argo CD would prune such a child, since it isn't in git.
fn no_child_carries_a_tracking_label(s: &Sandbox) {
    let tracked = |spec: Value| {
        let labels = json!({"app.kubernetes.io/instance": TRACKER, "kustomize.toolkit.fluxcd.io/name": TRACKER});
        json!({"metadata": {"labels": labels, "annotations": {"argocd.argoproj.io/tracking-id": TRACKER}}, "spec": spec})
    };
    let work = json!({"agent": AGENT, "prompt": "true"});
    s.try_create::<Agent>(AGENT, tracked(Sandbox::shell_spec(json!({})))).unwrap();
    s.try_create::<Run>("work", tracked(work.clone())).unwrap();
    s.try_create::<Routine>("nightly", tracked(json!({"schedule": "0 9 1 1 *", "task": work}))).unwrap();
    s.run_now("nightly");
    until("both Runs to end", || s.list::<Run>().iter().filter(|run| run.is_final()).count() == 2);

    let all = s.kubectl(&["get", "baton,pods,persistentvolumeclaims,networkpolicies", "--output=json"]).unwrap();

    let all: Value = serde_json::from_str(&all).unwrap();
    let carriers = all["items"].as_array().unwrap().iter().filter(|object| object.to_string().contains(TRACKER));
    let mut kinds: Vec<_> = carriers.map(|object| object["kind"].as_str().unwrap()).collect();
    kinds.sort_unstable();
    assert_eq!(kinds, ["Agent", "Routine", "Run"]);
}

fn managed_fields_stay_only_for_server_side_apply(s: &Sandbox) {
    let apply = |cancel: bool| {
        let spec = json!({"task": "work", "prompt": "sleep 1000", "cancel": cancel});
        let run =
            json!({"apiVersion": "baton.dev/v1alpha1", "kind": "Run", "metadata": {"name": "applied"}, "spec": spec});
        call(s.api::<Run>().patch("applied", &PatchParams::apply("gitops"), &Patch::Apply(run))).unwrap();
    };
    s.agent(json!({}));
    s.start("work", "true");
    let runner = s.ends("work", Succeeded).runner.unwrap();
    apply(false);
    s.wait("applied", "run", |run: &Run| run.phase() == Running);

    // Had it lost its fields, this would be a conflict.
    apply(true);

    s.ends("applied", Cancelled);
    assert_eq!(s.get::<Run>("work").metadata.managed_fields, None);
    s.wait("work", "be untracked", |session: &Session| session.metadata.managed_fields.is_none());
    s.wait(&runner, "be untracked", |runner: &Runner| runner.metadata.managed_fields.is_none());
}
