//! The local cluster: its API, its nodes and its script.

use std::{path::PathBuf, process::Command, sync::LazyLock, time::Duration};

use baton::api::Marked;
use k8s_openapi::api::core::v1::Node;
use kube::{
    Api, Client, Config,
    api::{Patch, PatchParams},
};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

pub static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap());

pub static DIRECTORY: LazyLock<PathBuf> = LazyLock::new(|| script(&["dir"]).trim().into());

/// Always the local cluster's, whatever `KUBECONFIG` says: these tests do damage.
static KUBECONFIG: LazyLock<PathBuf> = LazyLock::new(|| DIRECTORY.join("admin.conf"));

static CLIENT: LazyLock<Client> = LazyLock::new(|| connect(true));

/// Without `retries`, a 429 or 503 reaches the caller.
pub fn connect(retries: bool) -> Client {
    let file = kube::config::Kubeconfig::read_from(&*KUBECONFIG).expect("missing the kubeconfig: run `make up`");
    RUNTIME.block_on(async {
        let mut config = Config::from_custom_kubeconfig(file, &Default::default()).await.unwrap();
        config.proxy_url = None;
        if retries { Client::try_from(config) } else { baton::client::connect(config) }.unwrap()
    })
}

pub fn client() -> Client {
    CLIENT.clone()
}

/// Sends one request to the API server.
pub fn call<T>(request: impl Future<Output = kube::Result<T>>) -> kube::Result<T> {
    let answer = RUNTIME.block_on(async { tokio::time::timeout(REQUEST_TIMEOUT, request).await });
    answer.unwrap_or_else(|elapsed| Err(kube::Error::Service(elapsed.into())))
}

/// Standard output, or on failure standard error.
pub fn output(command: &mut Command) -> Result<String, String> {
    let described = format!("{command:?}");
    let output = command.output().map_err(|error| format!("cannot start {described}: {error}"))?;
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into())
    } else {
        Err(format!("{described} failed: {}", String::from_utf8_lossy(&output.stderr)))
    }
}

/// Runs a program, such as kubectl, that is pointed at the cluster.
pub fn run(program: &str, arguments: &[&str]) -> Result<String, String> {
    output(Command::new(program).args(arguments).env("KUBECONFIG", &*KUBECONFIG))
}

pub fn try_script(arguments: &[&str]) -> Result<String, String> {
    output(Command::new(format!("{REPOSITORY}/deploy/local/cluster")).args(arguments))
}

/// Runs `deploy/local/cluster`.
#[track_caller]
pub fn script(arguments: &[&str]) -> String {
    try_script(arguments).unwrap()
}

/// Runs one of the script's commands that take a node's number, such as `cut-node`.
#[track_caller]
pub fn on_node(command: &str, node: &str) {
    script(&[command, node.trim_start_matches("node")]);
}

/// Asks a node's container runtime, which needs neither the node's network nor the API server.
pub fn containerd(node: &str, arguments: &[&str]) -> Result<String, String> {
    try_script(&[&["exec", node, "ctr", "--namespace", "k8s.io"], arguments].concat())
}

#[track_caller]
pub fn require_image(image: &str, target: &str) {
    for node in nodes() {
        let images = containerd(&node, &["images", "list", "--quiet"]).unwrap();
        assert!(images.contains(image), "missing image {image} on {node}: run `make {target}`");
    }
}

pub fn nodes() -> Vec<String> {
    let nodes = call(Api::<Node>::all(client()).list(&Default::default())).unwrap();
    nodes.iter().map(|node| node.name().into()).collect()
}

pub fn patch_node(node: &str, spec: Value) {
    let patch = Patch::Merge(json!({"spec": spec}));
    call(Api::<Node>::all(client()).patch(node, &PatchParams::default(), &patch)).unwrap();
}

pub fn cordon(node: &str, cordoned: bool) {
    patch_node(node, json!({"unschedulable": cordoned}));
}

/// Pods that are scheduled during `start` land on `node`, and later ones elsewhere.
pub fn placing_on<T>(node: &str, start: impl FnOnce() -> T) -> T {
    nodes().iter().for_each(|each| cordon(each, each != node));
    let started = start();
    nodes().iter().for_each(|each| cordon(each, each == node));
    started
}

/// Writes what Kubernetes would after 50 s of silence.
pub fn declare_not_ready(node: &str) {
    let patch = Patch::Strategic(json!({"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}));
    call(Api::<Node>::all(client()).patch_status(node, &PatchParams::default(), &patch)).unwrap();
}

/// Undoes every fault of the API server and the nodes.
pub fn repair() {
    script(&["up"]);
    for node in nodes() {
        patch_node(&node, json!({"unschedulable": null, "taints": null}));
    }
}
