//! What a loop decides: actions as plain data, for the cluster or the simulation to apply.

use std::{collections::BTreeMap, fmt, time::Duration};

use k8s_openapi::{
    api::core::v1::ObjectReference,
    apimachinery::pkg::apis::meta::v1::{ManagedFieldsEntry, MicroTime, OwnerReference},
    jiff::Timestamp,
};
use kube::ResourceExt;
use serde::Serialize;

use super::world::{Key, Kind, Object, Refusals, Stored, Version};
use crate::{
    api::{Cause, ChatAction, Endpoint, Marked, marks},
    protocol::{ToRunner, Uid},
};

#[derive(Clone, Copy, Debug)]
pub struct Now {
    /// For deadlines that are stored. No promise rests on it.
    pub wall: Timestamp,
    /// Monotonic, and this replica's own.
    pub uptime: Duration,
}

impl Now {
    pub fn micro(self) -> MicroTime {
        MicroTime(self.wall)
    }

    pub fn earlier(self, by: Duration) -> MicroTime {
        MicroTime(self.wall.checked_sub(by).unwrap_or(Timestamp::MIN))
    }

    pub fn later(self, by: Duration) -> MicroTime {
        MicroTime(self.wall.checked_add(by).unwrap_or(Timestamp::MAX))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Guards the actions after it: a consistent read must find this version, or no object if there is none.
    Check(Key, Option<Version>),
    /// Guards likewise: a consistent list must find no Run that a user applied as a follow-up to this Task.
    CheckNoFollowUps(Key),
    /// Guards likewise: a consistent list must find that every Run that names this Task is final.
    CheckNoOpenRuns(Key),
    /// Asks whether a Run's responsible user may create Runs. The answer goes into the world.
    Review(Review),
    Create(Object),
    /// Conditional on the object's version.
    SetStatus(Object),
    Edit(Edit),
    /// An edit of a Message that also replaces its text.
    Reword(Edit, String),
    Delete(Deletion),
    /// Only begins the post. Its outcome goes into the world.
    Post(Box<Post>),
    /// Dropped if the Runner isn't connected.
    Send(Uid, ToRunner),
    /// A Kubernetes Event, for what is unusual.
    Warn(Box<ObjectReference>, Cause),
}

impl fmt::Display for Action {
    /// Leaves out the contents, which may hold a prompt.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Check(key, _) | Self::CheckNoFollowUps(key) | Self::CheckNoOpenRuns(key) => write!(f, "check {key}"),
            Self::Review(review) => write!(f, "review the access behind {}", review.run),
            Self::Create(object) => write!(f, "create {}", object.key()),
            Self::SetStatus(object) => write!(f, "set the status of {}", object.key()),
            Self::Edit(edit) | Self::Reword(edit, _) => write!(f, "edit {}", edit.key),
            Self::Post(post) => write!(f, "post {} through {}", post.message, post.channel),
            Self::Delete(deletion) => write!(f, "delete {}", deletion.key),
            Self::Send(runner, _) => write!(f, "send to {runner}"),
            Self::Warn(_, cause) => write!(f, "warn of {}", cause.reason),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Review {
    pub run: Key,
    pub uid: Uid,
    pub user: String,
    pub groups: Vec<String>,
}

impl Review {
    /// Long enough for the few writes that make a continuation.
    pub const VALID_FOR: Duration = Duration::from_secs(15);
}

/// An answer on its way to a chat.
#[derive(Clone, Debug, PartialEq)]
pub struct Post {
    pub channel: Key,
    /// That of the Channel.
    pub generation: Option<i64>,
    pub endpoint: Endpoint,
    /// The Message's name, which a restore keeps.
    pub message: String,
    pub uid: Uid,
    pub chat: ChatAction,
    pub text: String,
}

/// A change of metadata, conditional on the object's version. It serialises as a merge patch of `metadata`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Edit {
    #[serde(skip)]
    pub key: Key,
    pub resource_version: Option<String>,
    pub labels: BTreeMap<&'static str, Option<String>>,
    pub annotations: BTreeMap<&'static str, Option<String>>,
    pub finalizers: Vec<String>,
    pub owner_references: Vec<OwnerReference>,
    /// One empty entry clears them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub managed_fields: Vec<ManagedFieldsEntry>,
}

impl Edit {
    /// It also clears the unused `managedFields` of the kinds that are read and written most, and whose spec never
    /// changes. The API server spends much of each request on them, and once cleared they stay away.
    pub fn of<K: Stored>(object: &K) -> Self {
        let untracks = matches!(K::KIND, Kind::Run | Kind::Session | Kind::Runner) && object.is_tracked_in_vain();
        Self {
            key: object.key(),
            resource_version: object.resource_version(),
            labels: BTreeMap::new(),
            annotations: BTreeMap::new(),
            finalizers: object.finalizers().to_vec(),
            owner_references: object.owner_references().to_vec(),
            managed_fields: Vec::from_iter(untracks.then(ManagedFieldsEntry::default)),
        }
    }

    /// `None` removes it.
    pub fn label(mut self, key: &'static str, value: impl Into<Option<String>>) -> Self {
        self.labels.insert(key, value.into());
        self
    }

    /// `None` removes it.
    pub fn note(mut self, key: &'static str, value: impl Into<Option<String>>) -> Self {
        self.annotations.insert(key, value.into());
        self
    }

    pub fn owned_by(self, owner: OwnerReference) -> Self {
        Self { owner_references: vec![owner], ..self }
    }

    pub fn protect(self) -> Self {
        let mut edit = self.release();
        edit.finalizers.push(marks::FINALIZER.into());
        edit
    }

    pub fn release(mut self) -> Self {
        self.finalizers.retain(|finalizer| finalizer != marks::FINALIZER);
        self
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Deletion {
    pub key: Key,
    pub uid: Uid,
    /// Only if the object is unchanged since it was read.
    pub version: Option<Version>,
    /// Without a Pod's grace period.
    pub at_once: bool,
}

impl Deletion {
    pub fn of(object: &impl Stored) -> Self {
        Self { key: object.key(), uid: object.identity().uid, version: None, at_once: false }
    }

    pub fn if_unchanged(object: &impl Stored) -> Self {
        Self { version: Some(Version::of(object.meta())), ..Self::of(object) }
    }
}

/// Actions are applied in order, and the first that fails ends the plan. The loop then decides again.
///
/// Checks are reads, so they may run alongside the action just before them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    pub actions: Vec<Action>,
    /// When to decide again if nothing changes before.
    pub again_in: Option<Duration>,
}

impl Plan {
    /// Requires that what the cache holds under this name, or its absence, is the truth.
    pub fn check<K: Stored>(&mut self, namespace: &str, name: &str, cached: Option<&K>) {
        let check = Action::Check(Key::new(K::KIND, namespace, name), cached.map(|object| Version::of(object.meta())));
        if !self.actions.contains(&check) {
            self.actions.push(check);
        }
    }

    pub fn check_unchanged<K: Stored>(&mut self, object: &K) {
        self.check(object.ns(), object.name(), Some(object));
    }

    pub fn create(&mut self, object: impl Stored) {
        self.actions.push(Action::Create(object.into_object()));
    }

    pub fn edit(&mut self, edit: Edit) {
        self.actions.push(Action::Edit(edit));
    }

    /// An [`Edit`] for its side effect, in a pass that has nothing else to do.
    pub fn untrack(&mut self, object: &impl Stored) {
        if self.actions.is_empty() && object.is_tracked_in_vain() {
            self.edit(Edit::of(object));
        }
    }

    pub fn delete(&mut self, deletion: Deletion) {
        self.actions.push(Action::Delete(deletion));
    }

    pub fn set_status(&mut self, object: impl Stored) {
        self.actions.push(Action::SetStatus(object.into_object()));
    }

    pub fn warn(&mut self, object: &impl Stored, cause: Cause) {
        self.actions.push(Action::Warn(Box::new(object.object_ref(&())), cause));
    }

    pub fn append(&mut self, later: Self) {
        self.actions.extend(later.actions);
        later.again_in.into_iter().for_each(|delay| self.again_in(delay));
    }

    pub fn again_in(&mut self, delay: Duration) {
        self.again_in = Some(self.again_in.map_or(delay, |planned| planned.min(delay)));
    }

    /// Whether `wait` has passed since a stored time. If not, the loop runs again when it has.
    pub fn is_due(&mut self, now: Now, since: Timestamp, wait: Duration) -> bool {
        let due = since.checked_add(wait).unwrap_or(Timestamp::MAX);
        self.has_waited(Duration::ZERO, due.duration_since(now.wall).try_into().unwrap_or_default())
    }

    /// Whether `waited` has reached `wait`. If not, the loop runs again when it has.
    pub fn has_waited(&mut self, waited: Duration, wait: Duration) -> bool {
        if waited < wait {
            self.again_in(wait - waited);
        }
        waited >= wait
    }

    /// Why the API server refused one of these writes when it was last tried.
    pub fn refusal(&self, refusals: &Refusals) -> Option<Cause> {
        self.actions.iter().find_map(|action| match action {
            Action::Create(object) => refusals.of(&object.key()),
            Action::Edit(edit) => refusals.of(&edit.key),
            _ => None,
        })
    }
}
