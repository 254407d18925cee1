//! Requests to the API server for any [`Kind`](crate::operator::world::Kind). Each has a timeout.

use std::time::Duration;

use axum::http::Method;
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec};
use kube::{
    Api, Client, Resource,
    api::{DeleteParams, DynamicObject, GetParams, ListParams, Patch, PatchParams, PostParams, Preconditions},
    core::{NamespaceResourceScope, Request, request},
};
use serde_json::{Value, json};

use super::slim::slim;
use crate::{
    api::Run,
    operator::{
        plan::{Deletion, Edit, Review},
        world::{Key, Object},
    },
};

pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
/// An admission webhook may take 30 s, and then let the write through.
const ADMISSION_TIMEOUT: Duration = Duration::from_secs(35);
/// The API server may go through all of a namespace's Runs to find a Task's.
const LIST_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Kube(#[from] kube::Error),
    #[error(transparent)]
    Request(#[from] request::Error),
    #[error("the access review has no answer: {0}")]
    Undecided(String),
    #[error("the API server did not answer in time")]
    Timeout(#[from] tokio::time::error::Elapsed),
    #[error("the object can't be read, perhaps because a later version of Baton wrote it: {0}")]
    Json(#[from] serde_json::Error),
}

impl Error {
    /// The object isn't what it was read as: it changed, exists already, or is gone.
    pub fn is_stale(&self) -> bool {
        matches!(self.status(), Some((404 | 409, _)))
    }

    pub fn is_forbidden(&self) -> bool {
        matches!(self.status(), Some((403, _)))
    }

    /// The words of a quota, a policy or a validation that forbids the write, or of an admission webhook that is down.
    pub fn refusal(&self) -> Option<&str> {
        let is_refusal =
            |(code, message): &(u16, &str)| matches!(code, 400 | 403 | 413 | 422) || message.contains("webhook");
        self.status().filter(is_refusal).map(|(_, message)| message)
    }

    fn status(&self) -> Option<(u16, &str)> {
        if let Self::Kube(kube::Error::Api(status)) = self { Some((status.code, &status.message)) } else { None }
    }
}

pub async fn in_time<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T, Error> {
    Ok(tokio::time::timeout(REQUEST_TIMEOUT, request).await??)
}

/// One namespace, or with `None` all.
pub fn scoped<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(
    client: &Client,
    scope: Option<&str>,
) -> Api<K> {
    scope.map_or_else(|| Api::all(client.clone()), |namespace| Api::namespaced(client.clone(), namespace))
}

/// A consistent read.
pub async fn get(client: &Client, key: &Key) -> Result<Option<Object>, Error> {
    match send(client, key, collection(key).get(&key.name, &GetParams::default())?).await {
        Err(error) if error.is_stale() => Ok(None),
        result => result.map(Some),
    }
}

/// A consistent list of the Runs that name a Task.
pub async fn follow_ups(client: &Client, task: &Key) -> Result<Vec<Run>, Error> {
    let selection = ListParams::default().fields(&format!("spec.task={}", task.name));
    let runs = Api::<Run>::namespaced(client.clone(), &task.namespace);
    Ok(tokio::time::timeout(LIST_TIMEOUT, runs.list(&selection)).await??.items)
}

/// An authorizer that could not decide gives an error, not a no.
pub async fn may_create_runs(client: &Client, review: &Review) -> Result<bool, Error> {
    let attributes = ResourceAttributes {
        namespace: Some(review.run.namespace.clone()),
        verb: Some("create".into()),
        group: Some(Run::group(&()).into()),
        resource: Some(Run::plural(&()).into()),
        ..ResourceAttributes::default()
    };
    let spec = SubjectAccessReviewSpec {
        user: Some(review.user.clone()),
        groups: Some([&review.groups[..], &["system:authenticated".into()]].concat()),
        resource_attributes: Some(attributes),
        ..SubjectAccessReviewSpec::default()
    };
    let request = SubjectAccessReview { spec, ..SubjectAccessReview::default() };
    let status =
        in_time(Api::all(client.clone()).create(&PostParams::default(), &request)).await?.status.unwrap_or_default();
    match status.evaluation_error.filter(|_| !status.allowed && status.denied != Some(true)) {
        Some(error) => Err(Error::Undecided(error)),
        None => Ok(status.allowed),
    }
}

pub async fn create(client: &Client, object: &Object) -> Result<Object, Error> {
    let key = object.key();
    send(client, &key, collection(&key).create(&PostParams::default(), serde_json::to_vec(object)?)?).await
}

/// The spec is left out: the API server ignores it here, and a prompt may be long.
pub async fn set_status(client: &Client, object: &Object) -> Result<Object, Error> {
    let (key, meta, mut whole) = (object.key(), object.meta(), serde_json::to_value(object)?);
    let metadata = json!({"name": meta.name, "namespace": meta.namespace, "resourceVersion": meta.resource_version});
    let body = json!({"apiVersion": whole["apiVersion"], "kind": whole["kind"], "metadata": metadata, "status": whole["status"].take()});
    let request =
        collection(&key).replace_subresource("status", &key.name, &PostParams::default(), serde_json::to_vec(&body)?);
    send(client, &key, request?).await
}

pub async fn edit(client: &Client, edit: &Edit) -> Result<Object, Error> {
    merge(client, &edit.key, json!({"metadata": edit})).await
}

pub async fn reword(client: &Client, edit: &Edit, text: &str) -> Result<Object, Error> {
    merge(client, &edit.key, json!({"metadata": edit, "spec": {"text": text}})).await
}

pub async fn delete(client: &Client, Deletion { key, uid, version, at_once }: &Deletion) -> Result<(), Error> {
    let preconditions =
        Preconditions { uid: Some(uid.to_string()), resource_version: version.map(|it| it.0.to_string()) };
    let options = DeleteParams { grace_period_seconds: at_once.then_some(0), ..DeleteParams::background() };
    let request = collection(key).delete(&key.name, &options.preconditions(preconditions))?;
    in_time(client.request_text(request)).await.map(drop)
}

async fn merge(client: &Client, key: &Key, patch: Value) -> Result<Object, Error> {
    send(client, key, collection(key).patch(&key.name, &PatchParams::default(), &Patch::Merge(patch))?).await
}

fn collection(key: &Key) -> Request {
    Request::new(DynamicObject::url_path(&key.kind.resource(), Some(&*key.namespace).filter(|it| !it.is_empty())))
}

async fn send(client: &Client, key: &Key, request: axum::http::Request<Vec<u8>>) -> Result<Object, Error> {
    let limit =
        if matches!(*request.method(), Method::POST | Method::PATCH) { ADMISSION_TIMEOUT } else { REQUEST_TIMEOUT };
    Ok(slim(key.kind.decode(&tokio::time::timeout(limit, client.request_text(request)).await??)?))
}
