//! The labels, annotations and finalizer that Baton sets. Unlike a status, they outlast a restore from backup.

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry, jiff::Timestamp};
use kube::{Resource, ResourceExt};

use crate::protocol::{Identity, Uid};

pub const FINALIZER: &str = "baton.dev/protection";
/// The operation of server-side apply, in `managedFields`.
pub const APPLY: &str = "Apply";

/// Label: the Task that an object belongs to. It is for people; the operator trusts UIDs.
pub const TASK: &str = "baton.dev/task";
/// Label: the Agent whose warm pool a Runner, Pod or claim is in.
pub const POOL: &str = "baton.dev/pool";
/// Label: the Routine that made a Task. It is for people.
pub const ROUTINE: &str = "baton.dev/routine";
/// Label: selects the Pods and claims that the operator watches.
pub const MANAGED: &str = "baton.dev/managed";
/// Label: `true` on a Pod whose Runner has a Run, for disruption budgets to select.
pub const BUSY: &str = "baton.dev/busy";

/// On a Run, Task, Message or Routine: its own `name/uid`. A Run is stamped before it is dispatched.
pub const STAMP: &str = "baton.dev/stamp";
/// On a Run: the `name/uid` of its one Retry or continuation.
pub const SUCCESSOR: &str = "baton.dev/successor";
/// On a Run that the operator made: [`UNCONFIRMED`] until what woke it is marked consumed, then [`CONFIRMED`];
/// or [`ABANDONED`], if that went to another. A Routine's Task has it too.
pub const SOURCE: &str = "baton.dev/source";
pub const UNCONFIRMED: &str = "unconfirmed";
pub const CONFIRMED: &str = "confirmed";
pub const ABANDONED: &str = "abandoned";
/// On a Message: the `name/uid` of the Run that carries it, or [`CLOSED`].
pub const CONSUMED: &str = "baton.dev/consumed";
pub const CLOSED: &str = "closed";
/// On a Message: the UID of the last abandoned Run that was to carry it.
pub const RETURNED_BY: &str = "baton.dev/returned-by";
/// On a chat message that its Channel has yet to take in: the microsecond at which this copy was stored.
pub const RECEIPT: &str = "baton.dev/receipt";
/// On a chat message: the number of the edit that its text is from.
pub const REVISION: &str = "baton.dev/revision";
/// On an answer for a chat: [`SENT`], or [`WITHHELD`] from a thread that is no longer admitted.
pub const POSTED: &str = "baton.dev/posted";
pub const SENT: &str = "sent";
pub const WITHHELD: &str = "withheld";
/// On a thread's Task: the name of the Channel. It is for people.
pub const CHANNEL: &str = "baton.dev/channel";
/// On a Task: the `name/uid` of the Run that its monitor woke.
pub const MONITOR: &str = "baton.dev/monitor";
/// On a Task: the time that its monitor last fired for.
pub const MONITORED: &str = "baton.dev/monitored";
/// On a Task: the `name/uid` of the Run that carries its assignment.
pub const ASSIGNMENT: &str = "baton.dev/assignment";
/// On a Task: the Agent that the assignment went to.
pub const ASSIGNEE: &str = "baton.dev/assignee";
/// On a Task that the operator made for a Run: that Run's `name/uid`.
pub const MADE_FOR: &str = "baton.dev/made-for";
/// On a Task: the name of its claim.
pub const WORKSPACE: &str = "baton.dev/workspace";
/// On a claim: the stamp of the Task whose workspace it is. Only an `existingClaim` ever passes to another.
pub const WORKSPACE_OF: &str = "baton.dev/workspace-of";
/// On a Session, and then on its Task: when the retention of the workspace ended. That Session admits no more Runs.
pub const FREED: &str = "baton.dev/workspace-freed";
/// On a Session: the version of the Agent that last took a place back from one of its Runs.
pub const PLACE_REVOKED: &str = "baton.dev/place-revoked";
/// On a pool's claim: a digest of the workspace settings that it was made with.
pub const WORKSPACE_SETTINGS: &str = "baton.dev/workspace-settings";
/// On a Runner, or on its Session if the Runner object is missing: the UID of a Runner that an admin says is gone.
pub const ATTESTED_GONE: &str = "baton.dev/attested-gone";
/// On a restored Task: the UID that it had when it named another claim, which therefore no backup holds.
pub const STARTED_OVER: &str = "baton.dev/started-over";
/// On a Routine, set by a person: each new value is a trigger.
pub const RUN_NOW: &str = "baton.dev/run-now";
/// On a Routine: the triggers that it has consumed, and those that wait. On a Channel: its latest chat messages.
pub const LEDGER: &str = "baton.dev/ledger";
/// On a Routine's Task: the name of the Routine.
pub const MADE_BY: &str = "baton.dev/made-by";
/// On a Routine's Task: the tick, run-now request or delivery that it is for.
pub const TRIGGER: &str = "baton.dev/trigger";
/// On a Routine's Task: its place in the order of starts.
pub const NUMBER: &str = "baton.dev/number";
/// On a Pod: its Runner's configuration.
pub const RUNNER_CONFIG: &str = "baton.dev/runner-config";

/// What a Task records of its own wakes.
pub const OF_WAKES: [&str; 4] = [ASSIGNMENT, ASSIGNEE, MONITOR, MONITORED];

/// The value of an annotation that names one life of an object.
pub fn encode(identity: &Identity) -> String {
    format!("{}/{}", identity.name, identity.uid)
}

/// Reads Baton's marks, and the metadata that goes with them, from any object.
pub trait Marked: Resource + Sized {
    fn name(&self) -> &str {
        self.meta().name.as_deref().unwrap_or_default()
    }

    fn ns(&self) -> &str {
        self.meta().namespace.as_deref().unwrap_or_default()
    }

    fn identity(&self) -> Identity {
        Identity { name: self.name().into(), uid: Uid(self.uid().unwrap_or_default()) }
    }

    fn has_uid(&self, uid: &Uid) -> bool {
        self.meta().uid.as_ref() == Some(&uid.0)
    }

    fn created(&self) -> Timestamp {
        self.meta().creation_timestamp.as_ref().map(|time| time.0).unwrap_or_default()
    }

    fn is_deleting(&self) -> bool {
        self.meta().deletion_timestamp.is_some()
    }

    fn is_protected(&self) -> bool {
        self.finalizers().iter().any(|finalizer| finalizer == FINALIZER)
    }

    /// Whether it has `managedFields` that no server-side apply relies on.
    fn is_tracked_in_vain(&self) -> bool {
        let is_applied = |entry: &ManagedFieldsEntry| entry.operation.as_deref() == Some(APPLY);
        self.meta().managed_fields.as_ref().is_some_and(|entries| !entries.iter().any(is_applied))
    }

    fn is_owned_by(&self, owner: &impl Resource) -> bool {
        self.owner_references().iter().any(|reference| Some(&reference.uid) == owner.meta().uid.as_ref())
    }

    fn note(&self, annotation: &str) -> Option<&str> {
        self.annotations().get(annotation).map(String::as_str)
    }

    fn named_in(&self, annotation: &str) -> Option<Identity> {
        let (name, uid) = self.note(annotation)?.split_once('/')?;
        Some(Identity { name: name.into(), uid: Uid(uid.into()) })
    }

    /// A stamp with another name was copied along with a manifest, and doesn't count.
    fn stamp(&self) -> Option<Identity> {
        self.named_in(STAMP).filter(|stamp| stamp.name == self.name())
    }

    fn is_stamped(&self) -> bool {
        self.stamp().is_some()
    }

    /// Backup tools keep annotations and change UIDs.
    fn is_restored(&self) -> bool {
        self.stamp().is_some_and(|stamp| !self.has_uid(&stamp.uid))
    }

    /// Whether an annotation of this object names `other`. After a restore, only the name is left to go by.
    fn points_to(&self, annotation: &str, other: &impl Marked) -> bool {
        let named = self.named_in(annotation).filter(|named| named.name == other.name());
        named.is_some_and(|named| other.has_uid(&named.uid) || self.is_restored())
    }
}

impl<K: Resource> Marked for K {}
