//! A namespace of one test's own.

use std::{fmt::Debug, process, thread, time::Duration};

use k8s_openapi::{
    NamespaceResourceScope,
    api::core::v1::{Namespace, Pod, ServiceAccount},
};
use kube::{
    Api, Resource,
    api::{DeleteParams, ListParams, Patch, PatchParams},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    cluster::{self, call, client},
    confined,
    wait::{eventually, until, within},
};

/// Its value is the id of the process that made the namespace.
const LABEL: &str = "test.baton.dev/process";

pub trait Object:
    Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + Serialize + DeserializeOwned
{
}

impl<K> Object for K where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + Serialize + DeserializeOwned
{
}

/// Enforces the `restricted` Pod Security profile. On drop it is deleted, and first printed if the test has failed.
pub struct Sandbox {
    pub namespace: String,
}

impl Sandbox {
    pub fn new() -> Self {
        let make = |name: Option<&str>| {
            let labels = json!({LABEL: process::id().to_string(), "pod-security.kubernetes.io/enforce": "restricted"});
            let namespace = json!({"metadata": {"generateName": "test-", "name": name, "labels": labels}});
            call(namespaces().create(&Default::default(), &serde_json::from_value(namespace).unwrap()))
        };
        let made = confined::take_namespace(|name| make(Some(name)).ok()).unwrap_or_else(|| make(None).unwrap());
        let sandbox = Self { namespace: made.metadata.name.unwrap() };
        sandbox.wait::<ServiceAccount>("default", "exist", |_| true);
        sandbox
    }

    pub fn api<K: Object>(&self) -> Api<K> {
        Api::namespaced(client(), &self.namespace)
    }

    /// `body` is the manifest without its kind and name.
    pub fn try_create<K: Object>(&self, name: &str, mut body: Value) -> kube::Result<K> {
        body["apiVersion"] = K::api_version(&()).into();
        body["kind"] = K::kind(&()).into();
        body["metadata"]["name"] = name.into();
        // Sent as written, so that the server's defaults and validation apply and not those of the types.
        let path = K::url_path(&(), Some(&self.namespace));
        let request = kube::core::Request::new(path).create(&Default::default(), body.to_string().into()).unwrap();
        call(client().request(request))
    }

    #[track_caller]
    pub fn create<K: Object>(&self, name: &str, spec: Value) -> K {
        self.try_create(name, json!({"spec": spec})).unwrap()
    }

    #[track_caller]
    pub fn find<K: Object>(&self, name: &str) -> Option<K> {
        call(self.api().get_opt(name)).unwrap()
    }

    #[track_caller]
    pub fn get<K: Object>(&self, name: &str) -> K {
        call(self.api().get(name)).unwrap()
    }

    #[track_caller]
    pub fn list<K: Object>(&self) -> Vec<K> {
        self.labelled("")
    }

    #[track_caller]
    pub fn labelled<K: Object>(&self, selector: &str) -> Vec<K> {
        call(self.api().list(&ListParams::default().labels(selector))).unwrap().items
    }

    pub fn try_patch<K: Object>(&self, name: &str, patch: Value) -> kube::Result<K> {
        call(self.api().patch(name, &PatchParams::default(), &Patch::Merge(patch)))
    }

    #[track_caller]
    pub fn patch<K: Object>(&self, name: &str, patch: Value) -> K {
        self.try_patch(name, patch).unwrap()
    }

    #[track_caller]
    pub fn delete<K: Object>(&self, name: &str) {
        call(self.api::<K>().delete(name, &DeleteParams::background())).unwrap();
    }

    /// Waits for the object to exist and to do `what`. A failed read counts as not yet.
    #[track_caller]
    pub fn wait<K: Object>(&self, name: &str, what: &str, holds: impl Fn(&K) -> bool) -> K {
        eventually(&format!("{} {name} to {what}", K::kind(&())), || call(self.api().get(name)).ok().filter(&holds))
    }

    #[track_caller]
    pub fn wait_for_removal<K: Object>(&self, name: &str) {
        until(&format!("{} {name} to go", K::kind(&())), || self.find::<K>(name).is_none());
    }

    #[track_caller]
    pub fn wait_for_none<K: Object>(&self) {
        until(&format!("every {} to go", K::kind(&())), || self.list::<K>().is_empty());
    }

    pub fn kubectl(&self, arguments: &[&str]) -> Result<String, String> {
        cluster::run("kubectl", &[&["--request-timeout=20s", "--namespace", &self.namespace], arguments].concat())
    }

    #[track_caller]
    pub fn log(&self, pod: &str) -> String {
        self.started_pod(pod);
        call(self.api::<Pod>().logs(pod, &Default::default())).unwrap()
    }

    /// Waits until every namespace that this process made is gone, which a leaked finalizer would prevent.
    #[track_caller]
    pub fn remove_all() {
        within(Duration::from_secs(300), "the tests' namespaces to go", || (Self::delete_all() == 0).then_some(()));
    }

    /// Catches up on those that were dropped while the API server was down. Returns how many are left.
    pub fn delete_all() -> usize {
        let ours = ListParams::default().labels(&format!("{LABEL}={}", process::id()));
        let left = call(namespaces().list(&ours)).unwrap().items;
        for namespace in left.iter().filter(|namespace| namespace.metadata.deletion_timestamp.is_none()) {
            call(namespaces().delete(namespace.metadata.name.as_ref().unwrap(), &Default::default())).ok();
        }
        left.len()
    }

    fn describe(&self) -> String {
        let statuses = r#"jsonpath={range .items[*]}{.kind}/{.metadata.name} {.status}{"\n"}{end}"#;
        let views: [&[&str]; 4] = [
            &["get", "baton,pods,persistentvolumeclaims", "--output=wide"],
            &["get", "baton", "--output", statuses],
            &["get", "events", "--sort-by=.metadata.creationTimestamp"],
            &["logs", "--selector", baton::api::marks::MANAGED, "--prefix", "--tail=20", "--ignore-errors"],
        ];
        views.map(|view| self.kubectl(view).unwrap_or_else(|error| error)).join("\n")
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if thread::panicking() {
            let test = thread::current().name().unwrap_or_default().to_owned();
            eprintln!("---- namespace {} of {test} ----\n{}", self.namespace, self.describe());
        }
        call(namespaces().delete(&self.namespace, &Default::default())).ok();
    }
}

fn namespaces() -> Api<Namespace> {
    Api::all(client())
}
