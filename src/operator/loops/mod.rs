//! The reconcile loops. Each gathers what it needs from the [`World`] in `observe`, and turns that and the time into
//! a [`Plan`] in `decide`. Neither has a client: `io::apply` carries plans out.
//!
//! Each status has one owning loop. Safety rests on conditional writes, so two leaders at once are harmless.

pub mod agent;
pub mod approval;
pub mod channel;
pub mod message;
pub mod reader;
pub mod routine;
pub mod run;
pub mod runner;
#[cfg(test)]
mod scene;
pub mod session;
pub mod task;
#[cfg(test)]
mod tests;

use std::time::Duration;

use kube::ResourceExt;

use super::{
    plan::{Edit, Now, Plan},
    world::{Key, Kind, Stored, World},
};
use crate::api::marks;

/// A new Run, Task or Message gets its first status only after this long, by when a warm turn has been shown as running.
/// That saves the write, and a conflict with the stamp.
const FIRST_STATUS_AFTER: Duration = Duration::from_millis(250);

/// Gives a Run or Message its Task's label, if it waits for long. Otherwise the label comes with its stamp.
fn label_late(plan: &mut Plan, object: &impl Stored, task: &str, age: Duration) {
    if !object.labels().contains_key(marks::TASK) && plan.has_waited(age, Duration::from_secs(1)) {
        plan.edit(Edit::of(object).label(marks::TASK, task.to_owned()));
    }
}

pub fn reconcile(world: &World, key: &Key, now: Now) -> Plan {
    let Key { kind, namespace, name } = key;
    match kind {
        Kind::Agent => agent::decide(&agent::observe(world, namespace, name), now),
        Kind::Routine => {
            routine::observe(world, namespace, name).map(|seen| routine::decide(&seen, now)).unwrap_or_default()
        }
        Kind::Channel => {
            channel::observe(world, namespace, name).map(|seen| channel::decide(&seen, now)).unwrap_or_default()
        }
        Kind::Task => task::decide(&task::observe(world, namespace, name), now),
        Kind::Runner => runner::decide(&runner::observe(world, namespace, name), now),
        Kind::Reader => reader::decide(&reader::observe(world, namespace, name), now),
        Kind::Message => {
            message::observe(world, namespace, name).map(|seen| message::decide(&seen, now)).unwrap_or_default()
        }
        Kind::Approval => {
            approval::observe(world, namespace, name).map(|seen| approval::decide(&seen, now)).unwrap_or_default()
        }
        Kind::Run => match run::observe(world, namespace, name) {
            Some(seen) => run::decide(&seen, now),
            None => world.get(namespace, name).map(run::acknowledge).unwrap_or_default(),
        },
        Kind::Session => {
            session::observe(world, namespace, name).map(|seen| session::decide(&seen, now)).unwrap_or_default()
        }
        Kind::Pod | Kind::Claim | Kind::Node | Kind::StorageClass | Kind::Secret | Kind::ConfigMap => Plan::default(),
    }
}
