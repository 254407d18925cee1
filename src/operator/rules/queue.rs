//! Which of a Task's Runs goes next, and what keeps one from going.

use super::breaker;
use crate::{
    api::{Admission, Agent, Cause, Marked, Reason, Run, Task, TaskState, WakeReason, marks},
    operator::{
        plan::Edit,
        world::{Index, Version, World},
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Successor,
    Stamped,
    /// The assignment, or the Run that the Task was made for.
    Opening,
    FollowUp,
}

/// A Run that names an Agent belongs only to the Task that was made for it, never to another of the same name.
pub fn belongs(run: &Run, task: &Task) -> bool {
    run.spec.task.is_some() || task.points_to(marks::MADE_FOR, run)
}

/// Whether the Task's assignment has yet to reach its present Agent.
pub fn owes_assignment(task: &Task) -> bool {
    let assigned = task.is_stamped() && task.note(marks::ASSIGNEE) == Some(&task.spec.agent);
    task.spec.prompt.is_some() && !assigned && !task.spec.state.is_closed()
}

/// The creation time, then the version that the Run had before the operator first wrote to it.
pub fn arrival(run: &Run) -> (k8s_openapi::jiff::Timestamp, u64) {
    (run.created(), run.status.as_ref().and_then(|status| status.arrival).unwrap_or(Version::of(&run.metadata).0))
}

/// The Runs that await or have their turn, in no order.
pub fn members<'a>(world: &'a World, task: &'a Task) -> impl Iterator<Item = &'a Run> {
    let breaker_is_open = breaker::open(world.get(task.ns(), task.name())).is_some();
    world.find::<Run>(Index::OpenRunsOfTask, task.ns(), task.name()).filter(move |run| {
        let is_sole_successor = || match run.spec.previous_run.as_deref().filter(|_| !run.is_made_by_operator()) {
            Some(name) => {
                world.get::<Run>(run.ns(), name).is_some_and(|previous| previous.points_to(marks::SUCCESSOR, *run))
            }
            None => true,
        };
        let awaits_admission =
            || withdrawal(run).is_none() && is_sole_successor() && !(breaker_is_open && breaker::is_unattended(run));
        belongs(run, task) && !run.is_restored() && (run.is_stamped() || awaits_admission())
    })
}

/// There is none while the Run that should go first is still being made or confirmed.
pub fn head<'a>(task: &Task, members: impl Iterator<Item = &'a Run>) -> Option<&'a Run> {
    let first = members.min_by_key(|run| (rank(run), arrival(run)))?;
    let overtaken = rank(first) == Rank::FollowUp && owes_assignment(task);
    (!first.is_unconfirmed() && !overtaken).then_some(first)
}

fn rank(run: &Run) -> Rank {
    match &run.spec {
        spec if spec.previous_run.is_some() => Rank::Successor,
        _ if run.is_stamped() => Rank::Stamped,
        spec if spec.agent.is_some() || spec.wake.reason == WakeReason::Assignment => Rank::Opening,
        _ => Rank::FollowUp,
    }
}

/// A successor's mark on an unstamped Run that isn't withdrawn was copied from another manifest.
pub fn stamp(run: &Run) -> Edit {
    Edit::of(run)
        .note(marks::STAMP, marks::encode(&run.identity()))
        .note(marks::SUCCESSOR, None)
        .label(marks::TASK, run.task_name().to_owned())
}

/// Why a Run that hasn't been dispatched never will be.
pub fn withdrawal(run: &Run) -> Option<Cause> {
    if run.spec.cancel {
        return Some(cancelled());
    }
    run.successor().map(|retry| Cause::new(Reason::Superseded, format!("Run {retry} takes its place.")))
}

pub fn cancelled() -> Cause {
    Cause::new(Reason::Cancelled, "A person cancelled the Run.")
}

pub fn task_deleted() -> Cause {
    Cause::new(Reason::TaskDeleted, "Its Task was deleted.")
}

pub fn task_not_found(name: &str) -> Cause {
    Cause::new(Reason::TaskNotFound, format!("Task {name} does not exist. The work goes on once it is applied."))
}

pub fn agent_not_found(name: &str) -> Cause {
    Cause::new(Reason::AgentNotFound, format!("Agent {name} does not exist. The work goes on once it is applied."))
}

/// Why no turn of this Task may start.
pub fn closed_gate(task: &Task) -> Option<Cause> {
    let reason = match task.spec.state {
        TaskState::Open => return None,
        TaskState::Paused => Reason::TaskPaused,
        TaskState::Done | TaskState::Cancelled => Reason::TaskClosed,
    };
    let (namespace, name, state) = (task.ns(), task.name(), task.spec.state);
    let open = format!(
        r#"kubectl patch -n {namespace} tasks.baton.dev/{name} --type merge -p '{{"spec":{{"state":"Open"}}}}'"#
    );
    Some(Cause::new(reason, format!("Task {name} is {state:?}. To go on: {open}")))
}

/// Why the Agent's `maxConcurrentRuns` or `limits.runsPerHour` holds this Run back.
pub fn lacks_place(run: &Run, agent: &Agent) -> Option<Cause> {
    let none = Admission::default();
    let spec = Some(&agent.spec).filter(|spec| spec.rations_runs())?;
    let Admission { admitted, queue, starts, .. } = agent.status.as_ref().map_or(&none, |status| &status.admission);
    if admitted.iter().any(|holder| run.has_uid(&holder.uid)) {
        return None;
    }
    let place = match queue.iter().position(|name| name == run.name()) {
        Some(ahead) => format!("number {} in the queue", ahead + 1),
        None => format!("in the queue behind at least {} others", queue.len()),
    };
    let hourly = spec.limits.runs_per_hour.filter(|limit| starts.len() >= *limit as usize);
    let (reason, setting, limit) = match spec.max_concurrent_runs.filter(|_| hourly.is_none()) {
        Some(limit) => (Reason::ConcurrencyLimit, "maxConcurrentRuns", limit),
        None => (Reason::RunsPerHour, "limits.runsPerHour", spec.limits.runs_per_hour?),
    };
    Some(Cause::new(reason, format!("Agent {} has {setting}: {limit}. This Run is {place}.", agent.name())))
}
