//! Drops what the loops never read, so that memory grows with Baton's work and not with the cluster.

use std::sync::Arc;

use k8s_openapi::{
    ByteString,
    api::core::v1::{NodeStatus, PodSpec},
    apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry,
};

use crate::{
    api::{crds::UNOBSERVED, marks},
    operator::world::{Object, WORKSPACE_VOLUME},
    protocol::digest,
};

/// A second copy of the whole manifest.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The status that the API server makes up is for GitOps tools. To the loops there is none.
macro_rules! drop_default_status {
    ($object:expr, $($kind:ident),*) => {
        match $object {
            $(Object::$kind(it) => drop(Arc::make_mut(it).status.take_if(|it| it.observed_generation == Some(UNOBSERVED))),)*
            _ => {}
        }
    };
}

pub fn slim(mut object: Object) -> Object {
    drop_default_status!(&mut object, Agent, Routine, Channel, Task, Run, Message);
    let meta = object.meta_mut();
    // Only whether there are any counts, and whether server-side apply wrote one.
    meta.managed_fields = meta.managed_fields.take().map(|entries| {
        let operation = entries.into_iter().filter_map(|entry| entry.operation).find(|it| it == marks::APPLY);
        vec![ManagedFieldsEntry { operation, ..ManagedFieldsEntry::default() }]
    });
    meta.annotations.iter_mut().for_each(|annotations| drop(annotations.remove(LAST_APPLIED)));
    // A digest of a short secret could be guessed from, were it not for the UID.
    let salt = meta.uid.clone().unwrap_or_default();
    match &mut object {
        Object::Secret(secret) => {
            let values = Arc::make_mut(secret).data.iter_mut().flat_map(|data| data.values_mut());
            values.for_each(|value| *value = ByteString(digest([salt.as_bytes(), &value.0]).into_bytes()));
        }
        Object::ConfigMap(map) => {
            let map = Arc::make_mut(map);
            map.binary_data = None;
            map.data.iter_mut().flat_map(|data| data.values_mut()).for_each(|value| *value = digest([&value]));
        }
        Object::Node(node) => {
            let node = Arc::make_mut(node);
            (node.metadata.labels, node.metadata.annotations) = (None, None);
            node.status =
                node.status.take().map(|status| NodeStatus { conditions: status.conditions, ..NodeStatus::default() });
        }
        Object::Pod(pod) => {
            let pod = Arc::make_mut(pod);
            pod.spec = pod.spec.take().map(|spec| {
                let workspace = spec.volumes.into_iter().flatten().filter(|volume| volume.name == WORKSPACE_VOLUME);
                PodSpec { node_name: spec.node_name, volumes: Some(workspace.collect()), ..PodSpec::default() }
            });
        }
        _ => {}
    }
    object
}
