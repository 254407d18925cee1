//! The Message loop: says what became of each Message. The Task loop makes the Runs that carry them.

use std::time::Duration;

use super::{FIRST_STATUS_AFTER, label_late};
use crate::{
    api::{
        AuthorKind, Cause, ChatAction, Health, Marked, Message, MessagePhase, MessageStatus, Reason, Session, Task,
        marks,
    },
    operator::{
        plan::{Edit, Now, Plan},
        rules::{breaker, queue},
        world::{Version, World},
    },
};

#[derive(Debug)]
pub struct Seen<'a> {
    pub message: &'a Message,
    /// The uptime at which this replica first saw the Message.
    pub since: Duration,
    pub task: Option<&'a Task>,
    pub session: Option<&'a Session>,
}

pub fn observe<'a>(world: &'a World, namespace: &str, name: &str) -> Option<Seen<'a>> {
    let message = world.get::<Message>(namespace, name)?;
    let task = &message.spec.task;
    Some(Seen {
        message,
        since: world.since(message),
        task: world.get(namespace, task),
        session: world.get(namespace, task),
    })
}

pub fn decide(seen: &Seen, now: Now) -> Plan {
    let (message, mut plan) = (seen.message, Plan::default());
    if let Some(consumer) = message.dropped_consumer() {
        plan.edit(consume(message, consumer));
        return plan;
    }
    if let Some(task) = seen.task.filter(|task| task.spec.state.is_closed() && message.awaits_delivery()) {
        plan.check_unchanged(task);
        plan.edit(consume(message, marks::CLOSED.into()));
        return plan;
    }
    // A Channel takes a Message in only once it has a status.
    let unhurried = message.status.is_none() && message.receipt().is_none();
    if unhurried && !plan.has_waited(now.uptime.saturating_sub(seen.since), FIRST_STATUS_AFTER) {
        return plan;
    }
    let run = message.consumer().and(message.named_in(marks::CONSUMED)).map(|run| run.name);
    let closed = |reason, why| (MessagePhase::Closed, Health::Ready(Cause::new(reason, why)));
    let (phase, health) = match (&run, message.consumer()) {
        (Some(run), _) => {
            (MessagePhase::Delivered, Health::Ready(Cause::new(Reason::Delivered, format!("Run {run} carries it."))))
        }
        (None, Some(_)) => closed(Reason::TaskClosed, "Its Task was closed. Open the Task and write again."),
        _ if message.author_kind() == AuthorKind::Run => (MessagePhase::Closed, of_answer(message)),
        _ => (MessagePhase::Pending, Health::Waiting(obstacle(seen))),
    };
    let mut status = MessageStatus {
        phase,
        run,
        arrival: Some(arrival(message).1),
        observed_generation: message.metadata.generation,
        conditions: message.status.as_ref().map(|status| status.conditions.clone()).unwrap_or_default(),
    };
    status.conditions.show(&health, None, message.metadata.generation, now.wall);
    if message.status.as_ref() != Some(&status) {
        plan.set_status(Message { status: Some(status), ..message.clone() });
    } else {
        label_late(&mut plan, message, &message.spec.task, now.uptime.saturating_sub(seen.since));
    }
    plan
}

/// The creation time, then the version that the Message had before the operator first wrote to it.
pub fn arrival(message: &Message) -> (k8s_openapi::jiff::Timestamp, u64) {
    let recorded = message.status.as_ref().and_then(|status| status.arrival);
    (message.created(), recorded.unwrap_or(Version::of(&message.metadata).0))
}

/// The one conditional write that decides what becomes of a Message.
pub fn consume(message: &Message, consumer: String) -> Edit {
    Edit::of(message)
        .note(marks::STAMP, marks::encode(&message.identity()))
        .note(marks::CONSUMED, consumer)
        .label(marks::TASK, message.spec.task.clone())
}

fn of_answer(message: &Message) -> Health {
    let ready = |reason, why| Health::Ready(Cause::new(reason, why));
    match (&message.spec.chat, message.note(marks::POSTED)) {
        (None, _) => ready(Reason::WrittenByRun, "A Run wrote it, so it wakes nothing."),
        (Some(chat), None) => Health::Waiting(awaiting_channel(message, chat)),
        (Some(_), Some(marks::WITHHELD)) => {
            ready(Reason::Withheld, "It was not posted, because its Channel no longer admitted the thread.")
        }
        (Some(_), Some(_)) => ready(Reason::Posted, "It was posted in its thread."),
    }
}

fn awaiting_channel(message: &Message, chat: &ChatAction) -> Cause {
    let look = format!("kubectl get -n {} channels.baton.dev/{} -o wide", message.ns(), chat.channel);
    Cause::new(Reason::AwaitingChannel, format!("It waits for its Channel. If that lasts, see why: {look}"))
}

fn obstacle(seen: &Seen) -> Cause {
    if let (Some(chat), Some(_)) = (&seen.message.spec.chat, seen.message.receipt()) {
        return awaiting_channel(seen.message, chat);
    }
    let name = &seen.message.spec.task;
    let Some(task) = seen.task.filter(|task| !task.is_deleting()) else { return queue::task_not_found(name) };
    let unattended = seen.message.author_kind() == AuthorKind::UnlinkedSender;
    let behind = || Cause::new(Reason::Queued, format!("It waits for the Runs of Task {name} that came before it."));
    queue::closed_gate(task).or_else(|| breaker::open(seen.session).filter(|_| unattended)).unwrap_or_else(behind)
}
