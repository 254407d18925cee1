//! The life of a Helm release, from outside the checkout and in a `restricted` namespace.

use k8s_openapi::{
    DeepMerge,
    api::{core::v1::ConfigMap, networking::v1::NetworkPolicy, rbac::v1::RoleBinding},
};
use kube::ResourceExt;

use crate::support::{helm::Helm, prelude::*};

pub fn tests() -> Vec<Trial> {
    trials![
        helm_3_and_the_packaged_chart_lose_nothing,
        helm_3_and_a_clone_lose_nothing,
        helm_4_and_the_packaged_chart_lose_nothing,
        helm_4_and_a_clone_lose_nothing,
        runner_defaults_reach_the_next_turn,
        a_confined_operator_outlasts_a_deleted_namespace_and_uninstalls,
        two_releases_serve_their_own_namespaces_and_never_the_same,
    ]
}

/// Puts the checkout's release back on drop.
struct Installation {
    values: Value,
}

impl Installation {
    fn remove() -> Self {
        let helm = Helm::of_checkout();
        let values = serde_json::from_str(&helm.release(&["get", "values"], &["--output=json"]).unwrap()).unwrap();
        let installation = Self { values };
        kubectl(&[
            "label",
            "--overwrite",
            "namespace",
            operator::NAMESPACE,
            "pod-security.kubernetes.io/enforce=restricted",
        ]);
        helm.release(&["uninstall", "--wait"], &[]).unwrap();
        installation
    }

    #[track_caller]
    fn apply(&self, helm: &Helm, command: &str, changes: Value) {
        let mut values = self.values.clone();
        values.merge_from(changes);
        helm.with_values(&[command, "--wait"], &values).unwrap();
        operator::settle(operator::REPLICAS);
    }
}

impl Drop for Installation {
    fn drop(&mut self) {
        let helm = Helm::of_checkout();
        helm.release(&["uninstall", "--wait", "--no-hooks", "--ignore-not-found"], &[]).unwrap();
        self.apply(&helm, "install", json!({}));
    }
}

#[track_caller]
fn kubectl(arguments: &[&str]) -> String {
    cluster::run("kubectl", arguments).unwrap()
}

fn packaged(program: &'static str, into: &str) -> Helm {
    cluster::run(program, &["package", &Helm::of_checkout().chart, "--destination", into]).unwrap();
    Helm { program, chart: format!("{into}/baton-{}.tgz", env!("CARGO_PKG_VERSION")), ..Helm::of_checkout() }
}

/// Without symbolic links, as on Windows.
fn cloned(program: &'static str, into: &str) -> Helm {
    let url = format!("file://{}", cluster::REPOSITORY);
    cluster::run("git", &["clone", "--depth=1", "--config=core.symlinks=false", &url, into]).unwrap();
    Helm { program, chart: format!("{into}/charts/baton"), ..Helm::of_checkout() }
}

fn helm_3_and_the_packaged_chart_lose_nothing(s: &Sandbox) {
    lose_nothing(s, |into| packaged("helm3", into));
}

fn helm_3_and_a_clone_lose_nothing(s: &Sandbox) {
    lose_nothing(s, |into| cloned("helm3", into));
}

fn helm_4_and_the_packaged_chart_lose_nothing(s: &Sandbox) {
    lose_nothing(s, |into| packaged("helm", into));
}

fn helm_4_and_a_clone_lose_nothing(s: &Sandbox) {
    lose_nothing(s, |into| cloned("helm", into));
}

fn lose_nothing(s: &Sandbox, fetch: fn(&str) -> Helm) {
    let outside = tempfile::tempdir().unwrap();
    let helm = fetch(outside.path().to_str().unwrap());
    let installation = Installation::remove();
    kubectl(&["delete", "--filename", &format!("{}/crds", cluster::REPOSITORY)]);
    installation.apply(&helm, "install", json!({}));
    helm.release(&["test"], &[]).unwrap();
    // With no allowance, a lost turn would show.
    s.agent(json!({"recovery": {"maxStartAttempts": 1, "maxContinuations": 0}}));
    let busy = s.busy("work");

    installation.apply(&helm, "upgrade", json!({"commonLabels": {"revision": "second"}}));
    assert_eq!(second_revisions(), (true, operator::REPLICAS));
    helm.release(&["rollback", "--wait"], &["1"]).unwrap();
    operator::settle(operator::REPLICAS);
    assert_eq!(second_revisions(), (false, 0));
    installation.apply(&helm, "upgrade", json!({"crds": {"enabled": false}}));
    installation.apply(&helm, "upgrade", json!({}));
    let refusal = helm.release(&["uninstall"], &[]).unwrap_err();
    assert!(refusal.contains("Wait for Run work, or cancel it"), "{refusal}");
    s.finish(&busy);

    let before = identities(s);
    uninstall(s, &helm);
    s.follow_up("work", "later", &witness::quick());
    installation.apply(&helm, "install", json!({}));

    s.ends("later", Succeeded);
    s.ends("work", Succeeded);
    busy.witness.assert_turns(&["work", "later"]);
    assert_eq!(identities(s), before);
    assert!(s.get::<Task>("work").is_protected() && s.get::<Session>("work").is_protected());
}

/// Whether the definitions are of the upgrade, and how many replicas are.
fn second_revisions() -> (bool, usize) {
    let definitions = kubectl(&["get", "customresourcedefinitions", "--selector=revision=second", "--output=name"]);
    let replicas = operator::replicas().unwrap();
    (definitions.contains("runs.baton.dev"), replicas.iter().filter(|it| it.labels().contains_key("revision")).count())
}

fn identities(s: &Sandbox) -> String {
    let kinds = "agents.baton.dev,tasks.baton.dev,sessions.baton.dev,persistentvolumeclaims";
    s.kubectl(&["get", kinds, "--output=jsonpath={.items[*].metadata.uid}"]).unwrap()
}

fn uninstall(s: &Sandbox, helm: &Helm) {
    helm.release(&["uninstall", "--wait"], &[]).unwrap();
    let finalizers = "--output=jsonpath={.items[*].metadata.finalizers}";
    let left = kubectl(&["get", "baton,pods,rolebindings", "--all-namespaces", finalizers]);
    assert!(!left.contains(marks::FINALIZER), "{left}");
    assert!(s.list::<Pod>().is_empty() && s.list::<NetworkPolicy>().is_empty());
    until("the release's Pods to go", || kubectl(&["get", "pods", "--namespace", operator::NAMESPACE]).is_empty());
}

fn runner_defaults_reach_the_next_turn(s: &Sandbox) {
    let (installation, helm) = (Installation::remove(), Helm::of_checkout());
    installation.apply(&helm, "install", json!({}));
    s.agent(json!({"env": [{"name": "TEAM", "value": "own"}]}));
    let busy = s.busy("work");
    let env = ["TEAM", "SITE"].map(|name| json!({"name": name, "value": "default"}));
    let defaults = json!({
        "proxy": {"https": "http://user:pa$$@127.0.0.1:9", "noProxy": [".svc"]},
        "caBundle": {"configMap": "trust"},
        "imagePullSecrets": [{"name": "pull"}],
        "platformAssignsUser": true,
        // The part of the platform.
        "podTemplate": {"spec": {
            "securityContext": {"runAsUser": 65532, "fsGroup": 1_000_680_000},
            "containers": [{"name": "agent", "env": env}],
        }},
    });

    installation.apply(&helm, "upgrade", json!({"runnerDefaults": defaults, "networkPolicy": {"enabled": false}}));

    s.wait_for_none::<NetworkPolicy>();
    s.finish(&busy);
    s.follow_up("work", "next", "echo $TEAM $SITE $https_proxy $NO_PROXY $(cat $SSL_CERT_FILE)");
    s.waits_because("next", Reason::ConfigMapNotFound, "trust");
    s.try_create::<ConfigMap>("trust", json!({"data": {"ca-bundle.crt": "roots"}})).unwrap();
    let status = s.ends("next", Succeeded);
    assert_eq!(status.result.trim(), "own default http://user:pa$$@127.0.0.1:9 .svc,localhost,127.0.0.1,::1 roots");
    let spec = json!(s.get::<Pod>(&status.runner.unwrap()).spec);
    assert_eq!(spec["imagePullSecrets"], defaults["imagePullSecrets"]);
    assert_eq!(spec["securityContext"]["runAsGroup"], Value::Null);
}

fn a_confined_operator_outlasts_a_deleted_namespace_and_uninstalls(s: &Sandbox) {
    let (doomed, unwatched) = (Sandbox::new(), Sandbox::new());
    let (installation, helm) = (Installation::remove(), Helm::of_checkout());
    installation.apply(&helm, "install", json!({"watchNamespaces": [s.namespace, doomed.namespace]}));
    let example = format!("{}/deploy/examples/shell.yaml", cluster::REPOSITORY);
    let warning = unwatched.kubectl(&["apply", "--warnings-as-errors", "--filename", &example]).unwrap_err();
    assert!(warning.contains("watchNamespaces"), "{warning}");
    doomed.agent(json!({}));
    // Without a Pod, which Kubernetes would wait for before it deletes anything else.
    doomed.create::<Task>("work", json!({"agent": AGENT}));
    doomed.wait("work", "be protected", Session::is_protected);
    doomed.wait("baton-operator", "be protected", RoleBinding::is_protected);

    operator::scale(0);
    kubectl(&["delete", "namespace", &doomed.namespace, "--wait=false"]);
    doomed.wait("baton-operator", "be deleted", RoleBinding::is_deleting);
    operator::scale(operator::REPLICAS);

    kubectl(&["wait", "--for=delete", "--timeout=120s", "namespace", &doomed.namespace]);
    operator::roll_out();
    s.agent(json!({"warmRunners": 1}));
    s.start("work", &witness::quick());
    s.ends("work", Succeeded);
    assert!(unwatched.list::<Task>().is_empty());
    s.follow_up("work", "busy", &witness::gated());
    s.working("work", "busy");

    helm.release(&["uninstall"], &[]).unwrap_err();
    let steps = kubectl(&["logs", "--namespace", operator::NAMESPACE, "job/baton-uninstall"]);
    steps.lines().skip(1).for_each(|step| s.paste_command(step));
    s.ends("busy", Cancelled);
    s.wait("work", "have no active Run", |session: &Session| session.active_run().is_none());

    uninstall(s, &helm);
    assert!(s.list::<RoleBinding>().is_empty());
}

fn two_releases_serve_their_own_namespaces_and_never_the_same(s: &Sandbox) {
    let (other, home) = (Sandbox::new(), Sandbox::new());
    let (installation, first) = (Installation::remove(), Helm::of_checkout());
    let second = Helm { namespace: home.namespace.clone(), ..first.clone() };
    let add = |served: &Sandbox| {
        let mut values = installation.values.clone();
        values.merge_from(json!({"watchNamespaces": [served.namespace], "split": {"secondary": true}}));
        second.with_values(&["install", "--wait"], &values)
    };
    installation.apply(&first, "install", json!({}));
    assert!(add(&other).unwrap_err().contains("serves every namespace"));
    let split = json!({"watchNamespaces": [s.namespace], "split": {"servedByOthers": [other.namespace]}});
    installation.apply(&first, "upgrade", split);
    assert!(add(s).unwrap_err().contains("baton-operator"));

    add(&other).unwrap();

    assert!(first.with_values(&["upgrade"], &installation.values).unwrap_err().contains(&home.namespace));
    let example = format!("{}/deploy/examples/shell.yaml", cluster::REPOSITORY);
    let apply = |served: &Sandbox| {
        served.kubectl(&["apply", "--warnings-as-errors", "--filename", &example]).unwrap();
        served.ends("hello", Succeeded);
    };
    apply(s);
    operator::scale(0);
    apply(&other);
    let busy = other.busy("work");
    other.lose(&busy, PodFault::Delete);
    other.finish(&other.continued(&busy));
    other.wait("work", "have no active Run", |session: &Session| session.active_run().is_none());
    operator::scale(operator::REPLICAS);

    second.release(&["uninstall", "--wait"], &[]).unwrap();
    assert!(other.list::<Pod>().is_empty());
    s.follow_up("hello", "after", "cat note.txt");
    assert_eq!(s.ends("after", Succeeded).runner, s.get::<Run>("hello").status.unwrap().runner);
    s.wait("hello", "have no active Run", |session: &Session| session.active_run().is_none());
    uninstall(s, &first);
}
