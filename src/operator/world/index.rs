//! The look-ups that keep a loop's work independent of how many objects there are.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;

use super::{ByName, Key, Object};
use crate::api::{Marked, Refusal, marks};

/// The volume of a Runner's Pod that holds the workspace.
pub const WORKSPACE_VOLUME: &str = "baton-workspace";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Index {
    OpenRunsOfTask,
    UsersRunsOfTask,
    /// Restored Runs that nobody has retried.
    RestoredRunsOfTask,
    /// Runs that the operator made, and whose owner reference a restore has dropped. Only once they have a status: the
    /// first fixes a place in the order, which a write before it would change.
    UnownedRunsOfTask,
    WaitingMessagesOfTask,
    /// Answers and chat messages that have no owner, as after a restore. Likewise only with a status.
    UnownedMessagesOfTask,
    /// Chat messages that are stored and not yet taken in.
    ArrivalsOfChannel,
    /// Those that are yet to be posted.
    AnswersOfChannel,
    TasksOfAgent,
    TasksOfClaim,
    TasksOfRoutine,
    SessionsOfClaim,
    /// Those whose active Run is with that Agent.
    ActiveSessionsOfAgent,
    RunnersOfClaim,
    ReadersOfTask,
    PodsOfClaim,
    PodsOfReader,
    ClaimsOfPool,
    ClaimsOfOwnerUid,
}

/// The names of objects, by index, namespace and value.
#[derive(Debug, Default)]
pub struct Indexes(BTreeMap<Index, ByName<ByName<BTreeSet<String>>>>);

impl Indexes {
    pub fn names(&self, index: Index, namespace: &str, value: &str) -> Option<&BTreeSet<String>> {
        self.0.get(&index)?.get(namespace)?.get(value)
    }

    pub fn update(&mut self, key: &Key, old: Option<&Object>, new: Option<&Object>) {
        let (before, after) = (old.map(entries).unwrap_or_default(), new.map(entries).unwrap_or_default());
        for (index, value) in after.iter().filter(|entry| !before.contains(entry)) {
            let values = self.0.entry(*index).or_default().entry(key.namespace.clone()).or_default();
            values.entry(value.to_string()).or_default().insert(key.name.clone());
        }
        for (index, value) in before.iter().filter(|entry| !after.contains(entry)) {
            let namespaces = self.0.entry(*index).or_default();
            let Some(values) = namespaces.get_mut(&key.namespace) else { continue };
            if values.get_mut(*value).is_some_and(|names| names.remove(&key.name) && names.is_empty()) {
                values.remove(*value);
            }
            if values.is_empty() {
                namespaces.remove(&key.namespace);
            }
        }
    }
}

fn entries(object: &Object) -> Vec<(Index, &str)> {
    let entries = match object {
        Object::Run(run) => {
            let task = Some(run.task_name());
            let unowned = run.is_made_by_operator() && run.owner_references().is_empty();
            let restored = run.refusal() == Some(Refusal::Restored) && run.successor().is_none();
            [
                (Index::OpenRunsOfTask, task.filter(|_| !run.is_final())),
                (Index::UsersRunsOfTask, task.filter(|_| !run.is_made_by_operator())),
                (Index::RestoredRunsOfTask, task.filter(|_| restored)),
                (Index::UnownedRunsOfTask, task.filter(|_| unowned && run.status.is_some())),
            ]
            .to_vec()
        }
        Object::Message(message) => {
            let task = Some(&*message.spec.task);
            let made_by_operator = message.spec.author.run.is_some() || message.spec.chat.is_some();
            let unowned = made_by_operator && message.owner_references().is_empty();
            let channel = message.spec.chat.as_ref().map(|chat| &*chat.channel);
            vec![
                (Index::ArrivalsOfChannel, channel.filter(|_| message.receipt().is_some() && !message.is_deleting())),
                (Index::AnswersOfChannel, channel.filter(|_| message.awaits_post())),
                (Index::WaitingMessagesOfTask, task.filter(|_| message.awaits_delivery())),
                (Index::UnownedMessagesOfTask, task.filter(|_| unowned && message.status.is_some())),
            ]
        }
        Object::Task(task) => {
            vec![
                (Index::TasksOfAgent, Some(&*task.spec.agent)),
                (Index::TasksOfClaim, task.note(marks::WORKSPACE)),
                (Index::TasksOfRoutine, task.note(marks::MADE_BY)),
            ]
        }
        Object::Session(session) => vec![
            (Index::SessionsOfClaim, Some(&*session.spec.workspace_claim)),
            (Index::ActiveSessionsOfAgent, session.active_run().map(|active| &*active.agent)),
        ],
        Object::Runner(runner) => vec![(Index::RunnersOfClaim, Some(&*runner.spec.workspace_claim))],
        Object::Pod(pod) => vec![(Index::PodsOfClaim, claim_of(pod)), (Index::PodsOfReader, reader_of(pod))],
        Object::Reader(reader) => vec![(Index::ReadersOfTask, Some(&*reader.spec.task))],
        Object::Claim(claim) => vec![
            (Index::ClaimsOfPool, claim.labels().get(marks::POOL).map(String::as_str)),
            (Index::ClaimsOfOwnerUid, claim.owner_references().first().map(|owner| &*owner.uid)),
        ],
        Object::Agent(_)
        | Object::Approval(_)
        | Object::Routine(_)
        | Object::Channel(_)
        | Object::Node(_)
        | Object::StorageClass(_)
        | Object::Secret(_)
        | Object::ConfigMap(_) => {
            vec![]
        }
    };
    entries.into_iter().filter_map(|(index, value)| Some((index, value?))).collect()
}

pub fn reader_of(pod: &Pod) -> Option<&str> {
    pod.owner_references().first().filter(|owner| owner.kind == "Reader").map(|owner| &*owner.name)
}

pub fn claim_of(pod: &Pod) -> Option<&str> {
    let volume = pod.spec.as_ref()?.volumes.as_ref()?.iter().find(|volume| volume.name == WORKSPACE_VOLUME)?;
    Some(&volume.persistent_volume_claim.as_ref()?.claim_name)
}
