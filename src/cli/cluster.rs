//! Requests to the API server, as the caller. They carry JSON, so that the client is compiled once and not for each
//! kind.

use std::{collections::BTreeSet, path::PathBuf, sync::Arc, time::Duration};

use axum::http::{Method, Request, header::CONTENT_TYPE};
use futures::{AsyncBufRead, future::join_all};
use kube::{
    Client, Config, Resource,
    config::{KubeConfigOptions, Kubeconfig},
};
use parking_lot::Mutex;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{Error, Result, target};
use crate::{api::Responsible, client};

const PAGE_SIZE: usize = 2000;
/// The most that a Run may name.
const MAX_GROUPS: usize = 64;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Options {
    /// The namespace, if not the context's
    #[arg(short, long, global = true, value_parser = target::name)]
    namespace: Option<String>,
    /// The kubeconfig's context, if not the current one
    #[arg(long, global = true)]
    context: Option<String>,
    /// The kubeconfig file, if not $KUBECONFIG or ~/.kube/config
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// A user to impersonate
    #[arg(long = "as", global = true, value_name = "USER")]
    user: Option<String>,
    /// A group to impersonate; it can be repeated
    #[arg(long = "as-group", global = true, value_name = "GROUP", requires = "user")]
    groups: Vec<String>,
    /// How long one request may take; 0 is no limit
    #[arg(long, global = true, default_value = "30s", value_name = "TIME", value_parser = humantime::parse_duration)]
    request_timeout: Duration,
}

pub trait Kind: Resource<DynamicType = ()> + DeserializeOwned {}
impl<K: Resource<DynamicType = ()> + DeserializeOwned> Kind for K {}

#[derive(Clone)]
pub struct Cluster {
    pub client: Client,
    /// Empty for all namespaces.
    pub namespace: String,
    pub patience: Duration,
    /// The paths of objects that must not outlast this process.
    temporaries: Arc<Mutex<BTreeSet<String>>>,
}

#[derive(Deserialize)]
struct List<T> {
    metadata: kube::core::ListMeta,
    items: Vec<T>,
}

impl Cluster {
    pub async fn connect(options: &Options) -> Result<Self> {
        let unusable = |error: &dyn std::error::Error| {
            Error::new(format!("the kubeconfig can't be used: {error}. Check --kubeconfig, --context and $KUBECONFIG"))
        };
        let choice = KubeConfigOptions { context: options.context.clone(), cluster: None, user: None };
        let config = match options.kubeconfig.as_ref().map_or_else(Kubeconfig::read, Kubeconfig::read_from) {
            Ok(file) => Config::from_custom_kubeconfig(file, &choice).await,
            Err(error) if options.kubeconfig.is_none() && choice.context.is_none() => {
                Config::incluster().or(Err(error))
            }
            Err(error) => Err(error),
        };
        let mut config = config.map_err(|error| unusable(&error))?;
        if options.user.is_some() {
            config.auth_info.impersonate.clone_from(&options.user);
            config.auth_info.impersonate_groups = Some(options.groups.clone());
        }
        Ok(Self {
            namespace: options.namespace.clone().unwrap_or(config.default_namespace.clone()),
            client: client::connect(config).map_err(|error| unusable(&error))?,
            patience: if options.request_timeout.is_zero() { Duration::MAX } else { options.request_timeout },
            temporaries: Arc::default(),
        })
    }

    pub fn within(&self, namespace: &str) -> Self {
        Self { namespace: namespace.into(), ..self.clone() }
    }

    pub fn collection<K: Kind>(&self) -> String {
        K::url_path(&(), Some(&*self.namespace).filter(|namespace| !namespace.is_empty()))
    }

    pub fn path<K: Kind>(&self, name: &str) -> String {
        format!("{}/{name}", self.collection::<K>())
    }

    pub async fn get<K: Kind>(&self, name: &str) -> Result<K> {
        self.fetch(&self.path::<K>(name)).await
    }

    pub async fn find<K: Kind>(&self, name: &str) -> Result<Option<K>> {
        match self.get(name).await {
            Err(Error::NotFound(_)) => Ok(None),
            found => found.map(Some),
        }
    }

    pub async fn fetch<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        Ok(serde_json::from_str(&self.send(Method::GET, path, None).await?)?)
    }

    /// `selector` is a part of a query, or empty.
    pub async fn list<T: DeserializeOwned>(&self, collection: &str, selector: &str) -> Result<Vec<T>> {
        let (mut items, mut token) = (Vec::new(), String::new());
        loop {
            let page: List<T> =
                self.fetch(&format!("{collection}?limit={PAGE_SIZE}&continue={token}&{selector}")).await?;
            items.extend(page.items);
            token = page.metadata.continue_.unwrap_or_default();
            if token.is_empty() {
                return Ok(items);
            }
        }
    }

    pub async fn create<K: Kind>(&self, metadata: Value, spec: Value) -> Result<K> {
        let body = json!({"apiVersion": K::api_version(&()), "kind": K::kind(&()), "metadata": metadata, "spec": spec});
        Ok(serde_json::from_str(&self.send(Method::POST, &self.collection::<K>(), Some(body)).await?)?)
    }

    pub async fn patch<K: Kind>(&self, name: &str, patch: Value) -> Result<Value> {
        Ok(serde_json::from_str(&self.send(Method::PATCH, &self.path::<K>(name), Some(patch)).await?)?)
    }

    /// Creates one of the reviews that the API server answers and doesn't store. Returns its status.
    pub async fn review(&self, collection: &str, body: Value) -> Result<Value> {
        let answer = self.send(Method::POST, collection, Some(body)).await?;
        Ok(serde_json::from_str::<Value>(&answer)?["status"].take())
    }

    /// The caller, as `kubectl auth whoami` shows them.
    pub async fn caller(&self) -> Result<Responsible> {
        let who = &self.review("/apis/authentication.k8s.io/v1/selfsubjectreviews", json!({})).await?["userInfo"];
        let groups = who["groups"].as_array().into_iter().flatten().filter_map(Value::as_str);
        Ok(Responsible {
            user: who["username"].as_str().map(String::from),
            groups: groups.filter(|group| *group != "system:authenticated").take(MAX_GROUPS).map(Into::into).collect(),
        })
    }

    pub async fn stream(&self, path: &str) -> Result<impl AsyncBufRead + use<>> {
        self.in_time(self.client.request_stream(request(Method::GET, path, None)?)).await
    }

    /// Deletes the object when the guard is dropped.
    pub fn temporary(&self, path: String) -> Temporary {
        self.temporaries.lock().insert(path.clone());
        Temporary { cluster: self.clone(), path }
    }

    pub async fn remove_temporaries(&self) {
        let paths = self.temporaries.lock().clone();
        join_all(paths.into_iter().map(|path| self.clone().remove(path))).await;
    }

    /// If this fails, the operator deletes the object later.
    async fn remove(self, path: String) {
        drop(self.send(Method::DELETE, &path, None).await);
        self.temporaries.lock().remove(&path);
    }

    async fn send(&self, method: Method, path: &str, body: Option<Value>) -> Result<String> {
        self.in_time(self.client.request_text(request(method, path, body)?)).await
    }

    async fn in_time<T>(&self, request: impl Future<Output = kube::Result<T>>) -> Result<T> {
        Ok(timeout(self.patience, request).await.map_err(|_| self.silence("the API server"))??)
    }

    pub fn silence(&self, who: &str) -> Error {
        let patience = humantime::format_duration(self.patience);
        Error::new(format!("{who} did not answer in {patience}. Raise --request-timeout, or run: kubectl baton doctor"))
    }
}

fn request(method: Method, path: &str, body: Option<Value>) -> Result<Request<Vec<u8>>> {
    let media = if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
    let body = body.map(|body| body.to_string().into_bytes()).unwrap_or_default();
    let request = Request::builder().method(method).uri(path).header(CONTENT_TYPE, media).body(body);
    request.map_err(|error| Error::new(format!("{path} can't be requested: {error}")))
}

pub struct Temporary {
    cluster: Cluster,
    path: String,
}

impl Drop for Temporary {
    fn drop(&mut self) {
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(self.cluster.clone().remove(std::mem::take(&mut self.path)));
        }
    }
}
