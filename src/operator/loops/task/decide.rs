use super::{Seen, assignment, deletion, existing_claim, inbox, monitor, retention, workspace};
use crate::{
    api::{Cause, Health, Marked, Reason, Run, Session, SessionSpec, Task, TaskPhase, marks},
    operator::{
        loops::FIRST_STATUS_AFTER,
        plan::{Action, Deletion, Edit, Now, Plan},
        rules::{breaker, child, hints, queue},
        world::{Claim, Stored},
    },
};

pub fn decide(seen: &Seen, now: Now) -> Plan {
    let mut plan = Plan::default();
    let Some(task) = seen.task else {
        if let Some(session) = seen.session.filter(|session| !session.is_deleting()) {
            plan.check::<Task>(session.ns(), session.name(), None);
            plan.delete(Deletion::of(session));
        }
        return plan;
    };
    let obstacle = if task.is_deleting() {
        deletion::finalize(&mut plan, seen, task)
    } else if deletion::is_abandoned(seen, task) {
        plan.check(task.ns(), task.name(), seen.namesake_run);
        plan.actions.push(Action::CheckNoFollowUps(task.key()));
        plan.delete(Deletion::of(task));
        None
    } else if task.is_unconfirmed() {
        Some(Cause::new(Reason::Queued, "Its Routine starts one Task at a time, and has yet to let this one start."))
    } else {
        provide(&mut plan, seen, task, now)
    };

    // A write is followed by another pass, so the status waits for that unless the write is being refused.
    let refusal = plan.refusal(seen.refusals);
    let only_reads = plan.actions.iter().all(|action| matches!(action, Action::Check(..)));
    if !only_reads && refusal.is_none() {
        return plan;
    }
    if task.status.is_none() && !plan.has_waited(now.uptime.saturating_sub(seen.since), FIRST_STATUS_AFTER) {
        return plan;
    }
    let described = describe(seen, task, refusal.or(obstacle), now);
    if described.status != task.status {
        plan.actions.retain(|_| only_reads);
        let newly_blocked = blocked_by(&described).filter(|_| blocked_by(task).is_none());
        plan.set_status(described);
        newly_blocked.into_iter().for_each(|cause| plan.warn(task, cause));
    }
    plan
}

fn provide(plan: &mut Plan, seen: &Seen, task: &Task, now: Now) -> Option<Cause> {
    let claim = match (&task.spec.existing_claim, retention::ended_at(seen, task)) {
        (Some(name), _) => existing_claim::provide(plan, seen, task, name),
        (None, Some(at)) => retention::free(plan, seen, task, at).map(|()| None),
        (None, None) => workspace::provide(plan, seen, task),
    };
    if let Ok(Some(claim)) = claim {
        keep_session(plan, seen.session, task, claim);
    }
    if plan.actions.is_empty() {
        assignment::deliver(plan, seen, task);
    }
    if plan.actions.is_empty() {
        monitor::fire(plan, seen, task, now);
    }
    if plan.actions.is_empty() {
        inbox::deliver(plan, seen, task);
    }
    if plan.actions.is_empty() {
        let runs = seen.unowned_runs.iter().map(|run| Edit::of(*run));
        let messages = seen.unowned_messages.iter().map(|message| Edit::of(*message));
        for edit in runs.chain(messages) {
            plan.check_unchanged(task);
            plan.edit(edit.owned_by(child::reference(task)));
        }
    }
    if plan.actions.is_empty() && matches!(claim, Ok(Some(_))) {
        retention::expire(plan, seen, task, blocker(seen).is_some(), now);
    }
    claim.err().or_else(|| seen.blueprint.is_none().then(|| queue::agent_not_found(&task.spec.agent)))
}

/// A Session that was restored, or that serves another volume, makes way for a new one with a new journal.
fn keep_session(plan: &mut Plan, session: Option<&Session>, task: &Task, claim: &Claim) {
    let spec = SessionSpec { task: task.identity(), workspace_claim: claim.name().into() };
    match session {
        None => {
            let metadata = child::protected(child::meta(task.name().into(), task, (marks::TASK, task.name())));
            plan.create(Session { metadata, spec, status: None });
        }
        Some(session) if session.spec != spec && !session.is_deleting() => {
            plan.check_unchanged(task);
            plan.delete(Deletion::of(session));
        }
        Some(_) => {}
    }
}

fn blocker(seen: &Seen) -> Option<Cause> {
    let hold = seen.session.filter(|session| session.is_held()).and_then(Session::obstacle);
    let needs_person = || breaker::open(seen.session).or_else(|| needs_retry(seen.refused_run?));
    hold.or_else(|| needs_person().filter(|_| seen.queue.is_empty()))
}

fn blocked_by(task: &Task) -> Option<Cause> {
    task.status.as_ref().filter(|status| status.phase == Some(TaskPhase::Blocked))?.conditions.cause()
}

fn describe(seen: &Seen, task: &Task, obstacle: Option<Cause>, now: Now) -> Task {
    let freed = retention::ended_at(seen, task).map(retention::freed);
    let ready = |reason, message| Health::Ready(Cause::new(reason, message));
    let (phase, health) = match blocker(seen) {
        _ if task.spec.state.is_closed() => {
            (TaskPhase::Closed, ready(Reason::TaskClosed, "No turn starts until it is opened."))
        }
        Some(blocker) => (TaskPhase::Blocked, Health::Stalled(blocker)),
        None if queue::closed_gate(task).is_some() => {
            let working = seen.session.and_then(Session::active_run).is_some_and(|active| active.turn.is_some());
            (
                if working { TaskPhase::Working } else { TaskPhase::Idle },
                ready(Reason::TaskPaused, "No turn starts until it is opened."),
            )
        }
        None if !seen.queue.is_empty() => (TaskPhase::Working, ready(Reason::Working, "A Run has or awaits its turn.")),
        None => {
            let idle = || ready(Reason::Idle, "No Run has or awaits its turn.");
            (TaskPhase::Idle, freed.clone().map_or_else(idle, Health::Ready))
        }
    };
    let health = obstacle.filter(|_| phase != TaskPhase::Blocked || task.is_deleting()).map_or(health, Health::Waiting);

    let mut described = task.clone();
    let status = described.status.get_or_insert_default();
    (status.phase, status.observed_generation) = (Some(phase), task.metadata.generation);
    status.requested |= seen.has_users_run && task.note(marks::MADE_FOR).is_some();
    status.consumed.extend(marks::OF_WAKES.into_iter().filter_map(|mark| Some((mark.into(), task.note(mark)?.into()))));
    if freed.is_some() {
        status.workspace_claim = None;
    } else if let Some(claim) = seen.owned_claim.or(existing_claim::held(seen, task)) {
        status.workspace_claim = Some(claim.name().into());
    }
    status.conditions.show(&health, None, task.metadata.generation, now.wall);
    described
}

fn needs_retry(run: &Run) -> Option<Cause> {
    let refusal = run.refusal().filter(|_| run.successor().is_none())?;
    let why = hints::why_refused(refusal);
    let retry = hints::retry(run.ns(), run.task_name(), run.name());
    let message =
        format!("Run {} is lost and has no continuation ({refusal:?}), because {why}. To go on: {retry}", run.name());
    Some(Cause::new(Reason::RetryNeeded, message))
}
