//! The continuation rule, and the writes that carry it out.

use super::Seen;
use crate::{
    api::{
        ActiveRun, AuthorKind, Cause, Channel, Continuation, Marked, Message, Reason, Refusal, Run, RunSpec, Task,
        Verdict, Wake, WakeReason, marks,
    },
    operator::{
        plan::{Action, Edit, Now, Plan, Review},
        rules::{briefing, child, queue},
        world::Stored,
    },
    protocol::Identity,
};

/// What the rule looks at.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub cancelled: bool,
    pub held: bool,
    /// The Task is `Done`, `Cancelled`, reassigned or deleted.
    pub task_changed: bool,
    pub used: u32,
    pub allowed: u32,
    pub first_wake: WakeReason,
    /// Who wrote the Messages that woke the chain, if any did.
    pub author: Option<AuthorKind>,
    pub message_deleted: bool,
    /// The chain came from a chat whose Channel is deleted, or no longer admits the thread or links its sender.
    pub channel_refuses: bool,
    /// Whether the responsible user may still create Runs; `None` until the API server has said.
    pub has_access: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ruling {
    Cancelled,
    Refused(Refusal),
    NeedsReview,
    Continues,
}

/// The first row that matches decides.
pub fn rule(case: Case) -> Ruling {
    if case.cancelled {
        return Ruling::Cancelled;
    }
    if case.held {
        return Ruling::Refused(Refusal::SessionHeld);
    }
    if case.task_changed {
        return Ruling::Refused(Refusal::TaskChanged);
    }
    if case.used >= case.allowed {
        return Ruling::Refused(Refusal::ContinuationUsed);
    }
    let is_a_request = match case.first_wake {
        WakeReason::Request
        | WakeReason::Retry
        | WakeReason::Assignment
        | WakeReason::Comment
        | WakeReason::ChatMessage => true,
        WakeReason::Monitor => false,
        // These never begin a chain, so one that claims to has no request behind it.
        WakeReason::Continuation | WakeReason::AutomaticRetry => false,
    };
    if !is_a_request || case.author == Some(AuthorKind::Run) {
        return Ruling::Refused(Refusal::NotUserRequest);
    }
    if case.message_deleted {
        let was_a_persons = matches!(case.author, Some(AuthorKind::User | AuthorKind::LinkedPerson));
        return Ruling::Refused(if was_a_persons { Refusal::MessageUnavailable } else { Refusal::NotUserRequest });
    }
    if case.channel_refuses {
        return Ruling::Refused(Refusal::RetryRefused);
    }
    match case.has_access {
        None => Ruling::NeedsReview,
        Some(false) => Ruling::Refused(Refusal::RetryRefused),
        Some(true) => Ruling::Continues,
    }
}

pub(super) enum Next {
    Underway,
    Waits(Cause),
    Cancelled,
    Settled(Continuation),
}

pub fn name(lost: &Run) -> String {
    child::name(lost.task_name(), "continued", &[&lost.identity().uid.0])
}

/// Creates the continuation, marks the lost Run with it, and waits for it to be confirmed. Each is one pass, and the
/// lost Run becomes final only after the last.
pub(super) fn arrange(plan: &mut Plan, seen: &Seen, active: &ActiveRun, verdict: &Verdict, now: Now) -> Next {
    let run = seen.run;
    if let Some(next) = await_successor(seen) {
        return next;
    }
    let task = unchanged_task(seen, active);
    let allowed = match (task, seen.agent) {
        (Some(task), None) if !run.spec.cancel => return Next::Waits(queue::agent_not_found(&task.spec.agent)),
        (_, agent) => agent.map_or(0, |agent| agent.spec.recovery.max_continuations),
    };
    let wake = run.spec.wake.chain();
    let case = Case {
        cancelled: run.spec.cancel,
        held: verdict.cause.is(Reason::SessionHeld),
        task_changed: task.is_none(),
        used: wake.continuations_used,
        allowed,
        first_wake: wake.first_reason.unwrap_or(wake.reason),
        author: wake.author,
        message_deleted: !wake
            .messages
            .iter()
            .zip(&seen.messages)
            .all(|(named, message)| still_exists(named, *message)),
        channel_refuses: !is_still_admitted(&run.spec, seen.channel),
        has_access: match &run.spec.responsible.user {
            Some(_) => seen.review.filter(|(_, at)| now.uptime < *at + Review::VALID_FOR).map(|(allowed, _)| allowed),
            None => Some(true),
        },
    };
    plan.check(run.ns(), run.task_name(), seen.namesake);
    seen.agent.into_iter().for_each(|agent| plan.check_unchanged(agent));
    wake.messages.iter().zip(&seen.messages).for_each(|(named, message)| plan.check(run.ns(), &named.name, *message));
    wake.chat.iter().for_each(|chat| plan.check(run.ns(), &chat.channel, seen.channel));
    match (rule(case), task) {
        (Ruling::NeedsReview, _) => Next::Waits(review(plan, run)),
        (Ruling::Cancelled, _) => Next::Cancelled,
        (Ruling::Refused(refusal), _) => Next::Settled(Continuation { run: None, refusal: Some(refusal) }),
        (Ruling::Continues, None) => Next::Underway,
        (Ruling::Continues, Some(task)) => {
            let wake = Wake { reason: WakeReason::Continuation, continuations_used: case.used + 1, ..wake };
            make_successor(plan, seen, task, verdict, wake, &verdict.cause.message)
        }
    }
}

/// The Task, unless it is closed, deleted or reassigned.
pub(super) fn unchanged_task<'a>(seen: &Seen<'a>, active: &ActiveRun) -> Option<&'a Task> {
    seen.task.filter(|task| !task.is_deleting() && !task.spec.state.is_closed() && task.spec.agent == active.agent)
}

/// What is left to do once the Run is marked with a successor.
pub(super) fn await_successor(seen: &Seen) -> Option<Next> {
    let settled = Next::Settled(Continuation { run: Some(seen.run.successor()?), refusal: None });
    let unconfirmed = |made: &Run| made.is_unconfirmed() && seen.run.points_to(marks::SUCCESSOR, made);
    Some(if seen.continuation.is_some_and(unconfirmed) { Next::Underway } else { settled })
}

/// Creates it, or marks the Run with it. `why` tells the agent what cut its turn short.
pub(super) fn make_successor(
    plan: &mut Plan,
    seen: &Seen,
    task: &Task,
    verdict: &Verdict,
    wake: Wake,
    why: &str,
) -> Next {
    let run = seen.run;
    if let Some(made) = seen.continuation {
        plan.edit(Edit::of(run).note(marks::SUCCESSOR, marks::encode(&made.identity())));
        return Next::Underway;
    }
    let spec = RunSpec {
        task: Some(task.name().into()),
        prompt: Some(briefing::compose(plan, run.name(), &format!("It was cut short. {why}"), seen.request)),
        wake: Wake { used: wake.used + verdict.usage.unwrap_or_default(), ..wake },
        previous_run: Some(run.name().into()),
        responsible: run.spec.responsible.clone(),
        timeout: run.spec.timeout.clone(),
        ..RunSpec::default()
    };
    plan.create(child::unconfirmed_run(name(run), task, spec));
    Next::Underway
}

/// A restore changes a Message's UID, but not its stamp.
fn still_exists(named: &Identity, message: Option<&Message>) -> bool {
    message.is_some_and(|message| !message.is_deleting() && message.stamp().unwrap_or(message.identity()) == *named)
}

/// A linked person's work goes on only under a user and groups that the link still gives.
fn is_still_admitted(run: &RunSpec, channel: Option<&Channel>) -> bool {
    let Some(chat) = &run.wake.chat else { return true };
    let author = channel.filter(|channel| !channel.is_deleting()).and_then(|channel| channel.spec.admit(chat));
    author.is_some_and(|author| {
        let has_groups = run.responsible.groups.iter().all(|group| author.groups.contains(group));
        run.wake.linked_user.is_none() || (author.user == run.wake.linked_user && has_groups)
    })
}

fn review(plan: &mut Plan, run: &Run) -> Cause {
    let (user, groups) = (run.spec.responsible.user.clone().unwrap_or_default(), run.spec.responsible.groups.clone());
    let message = format!("The turn was cut short. It continues once the API server says that {user} may create Runs.");
    plan.actions.push(Action::Review(Review { run: run.key(), uid: run.identity().uid, user, groups }));
    Cause::new(Reason::ReviewingAccess, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    const OWED: Case = Case {
        cancelled: false,
        held: false,
        task_changed: false,
        used: 0,
        allowed: 1,
        first_wake: WakeReason::Request,
        author: None,
        message_deleted: false,
        channel_refuses: false,
        has_access: Some(true),
    };

    #[test]
    fn the_first_row_that_matches_decides() {
        let denied = Case { has_access: Some(false), ..OWED };
        let deleted = |author| Case { author: Some(author), message_deleted: true, channel_refuses: true, ..denied };
        let by_run = Case { author: Some(AuthorKind::Run), ..denied };
        let monitor = Case { first_wake: WakeReason::Monitor, ..deleted(AuthorKind::User) };
        let used = Case { used: 1, ..monitor };
        let changed = Case { task_changed: true, ..used };
        let held = Case { held: true, ..changed };
        assert_eq!(rule(Case { cancelled: true, ..held }), Ruling::Cancelled);
        assert_eq!(rule(held), Ruling::Refused(Refusal::SessionHeld));
        assert_eq!(rule(changed), Ruling::Refused(Refusal::TaskChanged));
        assert_eq!(rule(used), Ruling::Refused(Refusal::ContinuationUsed));
        assert_eq!(rule(monitor), Ruling::Refused(Refusal::NotUserRequest));
        assert_eq!(rule(by_run), Ruling::Refused(Refusal::NotUserRequest));
        assert_eq!(rule(deleted(AuthorKind::User)), Ruling::Refused(Refusal::MessageUnavailable));
        assert_eq!(rule(deleted(AuthorKind::LinkedPerson)), Ruling::Refused(Refusal::MessageUnavailable));
        assert_eq!(rule(deleted(AuthorKind::UnlinkedSender)), Ruling::Refused(Refusal::NotUserRequest));
        assert_eq!(rule(denied), Ruling::Refused(Refusal::RetryRefused));
        let shut_out = Case { channel_refuses: true, has_access: None, ..OWED };
        assert_eq!(rule(shut_out), Ruling::Refused(Refusal::RetryRefused));
        assert_eq!(rule(Case { has_access: None, ..OWED }), Ruling::NeedsReview);
    }

    #[test]
    fn work_that_a_person_asked_for_continues() {
        use WakeReason::{Assignment, ChatMessage, Comment, Request, Retry};
        for first_wake in [Request, Retry, Assignment, Comment, ChatMessage] {
            assert_eq!(rule(Case { first_wake, ..OWED }), Ruling::Continues);
        }
    }

    #[test]
    fn a_channel_must_still_admit_the_thread_and_link_its_sender() {
        use serde_json::{from_value, json};
        let chat = json!({"channel": "team", "conversation": "C1", "thread": "1.0", "sender": "U1"});
        let unlinked: RunSpec = from_value(json!({"wake": {"chat": chat}})).unwrap();
        let linked: RunSpec =
            from_value(json!({"wake": {"chat": chat, "linkedUser": "ada"}, "responsibleGroups": ["dev"]})).unwrap();
        for (conversation, sender, admitted) in [
            ("C1", json!({"id": "U1", "user": "ada", "groups": ["dev", "ops"]}), [true, true]),
            ("C1", json!({"id": "U1", "user": "ada"}), [true, false]),
            ("C1", json!({"id": "U1", "user": "bob", "groups": ["dev"]}), [true, false]),
            ("C1", json!({"id": "U1"}), [true, false]),
            ("C1", json!({"id": "U2", "user": "ada", "groups": ["dev"]}), [false, false]),
            ("C2", json!({"id": "U1", "user": "ada", "groups": ["dev"]}), [false, false]),
        ] {
            let spec = json!({"agent": "a", "conversations": [conversation], "senders": [sender]});
            let channel = Channel::new("team", from_value(spec).unwrap());
            assert_eq!([&unlinked, &linked].map(|run| is_still_admitted(run, Some(&channel))), admitted, "{sender}");
        }
        assert!(!is_still_admitted(&unlinked, None));
        assert!(is_still_admitted(&RunSpec::default(), None));
    }

    #[test]
    fn a_retry_begins_a_new_chain() {
        let copied = Wake {
            reason: WakeReason::Retry,
            first_reason: Some(WakeReason::Monitor),
            continuations_used: 1,
            ..Wake::default()
        };
        let reason = WakeReason::Retry;
        assert_eq!(copied.chain(), Wake { reason, first_reason: Some(reason), ..Wake::default() });
    }
}
