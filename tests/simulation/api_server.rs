//! The API server: versions, preconditions, finalizers, claim protection and garbage collection.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use baton::{
    api::Marked,
    operator::{
        plan::{Deletion, Edit},
        world::{Key, Kind, Object, Stored, claim_of},
    },
};
use k8s_openapi::{api::core::v1::Pod, apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};

use crate::{
    sim::{NAMESPACE, Sim},
    trace,
};

const CLAIM_PROTECTION: &str = "kubernetes.io/pvc-protection";

#[derive(Default)]
pub struct ApiServer {
    pub objects: BTreeMap<Key, Object>,
    pub version: u64,
    pub last_write: Duration,
    pub down: bool,
}

/// The object exists already, is gone, or has changed.
pub struct Conflict;

impl ApiServer {
    pub fn get<K: Stored>(&self, name: &str) -> Option<&K> {
        let namespace = if K::KIND == Kind::Node { "" } else { NAMESPACE };
        K::from_object(self.objects.get(&Key::new(K::KIND, namespace, name))?)
    }

    pub fn all<K: Stored>(&self) -> impl Iterator<Item = &K> {
        self.objects.values().filter_map(K::from_object)
    }

    fn current(&self, key: &Key, version: &Option<String>) -> Result<Object, Conflict> {
        self.objects.get(key).filter(|object| object.meta().resource_version == *version).cloned().ok_or(Conflict)
    }
}

impl Sim {
    pub fn create(&mut self, mut object: Object) -> Result<Object, Conflict> {
        if self.api.objects.contains_key(&object.key()) {
            return Err(Conflict);
        }
        let is_claim = object.kind() == Kind::Claim;
        let meta = object.meta_mut();
        (meta.uid, meta.generation) = (Some(format!("uid-{}-", self.api.version)), Some(1));
        meta.creation_timestamp = Some(self.whole_second());
        meta.managed_fields = Some(vec![Default::default()]);
        if is_claim {
            meta.finalizers = Some(vec![CLAIM_PROTECTION.into()]);
        }
        Ok(self.store(object))
    }

    pub fn set_status(&mut self, object: &Object) -> Result<Object, Conflict> {
        self.api.current(&object.key(), &object.meta().resource_version)?;
        Ok(self.store(object.clone()))
    }

    pub fn edit(&mut self, edit: &Edit) -> Result<Object, Conflict> {
        let mut object = self.api.current(&edit.key, &edit.resource_version)?;
        let meta = object.meta_mut();
        for (map, changes) in [(&mut meta.labels, &edit.labels), (&mut meta.annotations, &edit.annotations)] {
            for (key, value) in changes {
                match value {
                    Some(value) => map.get_or_insert_default().insert(key.to_string(), value.clone()),
                    None => map.get_or_insert_default().remove(*key),
                };
            }
        }
        meta.managed_fields.take_if(|_| !edit.managed_fields.is_empty());
        (meta.finalizers, meta.owner_references) = (Some(edit.finalizers.clone()), Some(edit.owner_references.clone()));
        Ok(self.store(object))
    }

    pub fn delete(&mut self, deletion: &Deletion) -> Result<(), Conflict> {
        let mut object = self.api.objects.get(&deletion.key).cloned().ok_or(Conflict)?;
        if object.meta().uid.as_ref() != Some(&deletion.uid.0)
            || deletion.version.is_some_and(|it| it != object.version())
        {
            return Err(Conflict);
        }
        let scheduled = Pod::from_object(&object).is_some_and(|pod| pod.spec.as_ref().unwrap().node_name.is_some());
        let grace = if scheduled && !deletion.at_once { 10 } else { 0 };
        if object.meta().deletion_grace_period_seconds.is_none_or(|old| grace < old) {
            let meta = object.meta_mut();
            (meta.deletion_timestamp, meta.deletion_grace_period_seconds) = (Some(self.whole_second()), Some(grace));
            self.store(object);
        }
        Ok(())
    }

    /// A write by anyone but the operator, who reads and writes in one step. A change of spec needs `generation`.
    pub fn update<K: Stored>(&mut self, name: &str, change: impl FnOnce(&mut K)) {
        let Some(before) = self.api.get::<K>(name) else { return };
        let mut after = before.clone();
        change(&mut after);
        let after = after.into_object();
        if self.api.objects[&after.key()] != after {
            self.store(after);
        }
    }

    pub fn remove<K: Stored>(&mut self, name: &str, at_once: bool) {
        if let Some(object) = self.api.get::<K>(name) {
            self.delete(&Deletion { at_once, ..Deletion::of(object) }).ok();
        }
    }

    fn store(&mut self, mut object: Object) -> Object {
        (self.api.version, self.api.last_write) = (self.api.version + 1, self.now);
        object.meta_mut().resource_version = Some(self.api.version.to_string());
        let (key, meta) = (object.key(), object.meta());
        let gone = meta.deletion_grace_period_seconds == Some(0) && meta.finalizers.as_ref().is_none_or(Vec::is_empty);
        let old =
            if gone { self.api.objects.remove(&key) } else { self.api.objects.insert(key.clone(), object.clone()) };
        trace!(self, "   {key} {}", if gone { "is gone".into() } else { summary(&object) });

        self.judge_write(old.as_ref(), &object, gone);
        self.broadcast(&object, gone);
        if key.kind == Kind::Pod {
            self.notify_kubelets(key.name.clone());
        }
        if gone && key.kind == Kind::Claim {
            self.disks.remove(&key.name);
        }
        if gone || old.is_none() || object.meta().deletion_timestamp.is_some() {
            let delay = self.latency(self.weather.has(crate::faults::Fault::StaleCaches));
            self.after(delay, Self::collect_garbage);
        }
        object
    }

    fn collect_garbage(&mut self) {
        let exists = |uid: &String| self.api.objects.values().any(|object| object.meta().uid.as_ref() == Some(uid));
        let (mut orphans, mut unused) = (Vec::new(), Vec::new());
        for (key, object) in &self.api.objects {
            let meta = object.meta();
            if meta.deletion_timestamp.is_none()
                && meta.owner_references.iter().flatten().any(|owner| !exists(&owner.uid))
            {
                let uid = baton::protocol::Uid(meta.uid.clone().unwrap());
                orphans.push(Deletion { key: key.clone(), uid, version: None, at_once: false });
            }
            if let Object::Claim(claim) = object
                && claim.is_deleting()
                && self.api.all::<Pod>().all(|pod| claim_of(pod) != Some(claim.name()))
            {
                unused.push(Arc::clone(claim));
            }
        }
        for claim in unused {
            self.edit(&Edit { finalizers: Vec::new(), ..Edit::of(&*claim) }).ok();
        }
        for orphan in orphans {
            self.delete(&orphan).ok();
        }
    }

    fn whole_second(&self) -> Time {
        Time(Timestamp::from_second(self.wall().as_second()).unwrap())
    }
}

fn summary(object: &Object) -> String {
    let mut json = serde_json::to_value(object).unwrap();
    let ready = json["status"]["conditions"][0].clone();
    json["status"].as_object_mut().map(|status| status.shift_remove("conditions"));
    let (meta, notes) = (object.meta(), json["metadata"]["annotations"].take());
    let deleting = if meta.deletion_timestamp.is_some() { "deleting " } else { "" };
    let notes = if object.kind() == Kind::Pod { String::new() } else { notes.to_string() };
    format!(
        "{:?} {deleting}{} {} {notes} {}",
        meta.uid.as_ref().unwrap(),
        ready["reason"],
        ready["message"],
        json["status"]
    )
}
