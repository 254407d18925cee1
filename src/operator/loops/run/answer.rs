//! A Run that a Message woke answers with a Message, which a Channel posts if it names a chat thread.

use super::Seen;
use crate::{
    api::{Author, Continuation, MAX_MESSAGE_TEXT_BYTES, Marked, Message, MessageSpec, Run, RunPhase, Verdict, marks},
    operator::{
        plan::Plan,
        rules::{child, hints},
    },
    protocol::text,
};

pub fn name(run: &Run) -> String {
    child::name(run.task_name(), "answer", &[&run.identity().uid.0])
}

/// Returns whether a write is planned. The Run becomes final only after it, so no answer is lost.
pub fn post(plan: &mut Plan, seen: &Seen, verdict: &Verdict, continuation: Option<&Continuation>) -> bool {
    if let (None, Some(ancestor)) = (seen.conversation_wake, seen.missing_ancestor) {
        plan.check::<Run>(seen.run.ns(), ancestor, None);
    }
    let task = seen.task.filter(|task| !task.is_deleting());
    let (Some(task), Some(wake), None) = (task, seen.conversation_wake, seen.answer) else { return false };
    let words = match (verdict.phase, continuation.and_then(|continuation| continuation.refusal)) {
        (RunPhase::Succeeded, _) if verdict.result.trim().is_empty() => "Done.".into(),
        (RunPhase::Succeeded, _) => verdict.result.clone(),
        (RunPhase::Failed, _) if continuation.is_some() => "The work is delayed, and goes on by itself.".into(),
        // The cause may quote the agent's standard error, which is not for people outside the cluster.
        (RunPhase::Failed, _) => {
            format!("The work failed ({}). Run {} has the details.", verdict.cause.reason, seen.run.name())
        }
        (RunPhase::Lost, None) => "The work was interrupted, and is continuing.".into(),
        (RunPhase::Lost, Some(refusal)) => hints::not_continuing(refusal),
        _ => "The work was cancelled.".into(),
    };
    let spec = MessageSpec {
        task: task.name().into(),
        text: text::tail(&words, MAX_MESSAGE_TEXT_BYTES).into(),
        author: Author { run: Some(seen.run.name().into()), ..Author::default() },
        chat: wake.chat.clone(),
    };
    plan.check_unchanged(seen.run);
    plan.create(Message {
        metadata: child::meta(name(seen.run), task, (marks::TASK, task.name())),
        spec,
        status: None,
    });
    true
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{
        api::{Cause, Reason},
        operator::{
            loops::scene::{Scene, saved},
            plan::Action,
            world::{Key, Kind},
        },
    };

    #[test]
    fn a_retry_ends_without_an_answer_only_once_a_read_shows_the_run_before_it_deleted() {
        let mut scene = Scene::new();
        let retry = json!({"task": "work", "previousRun": "earlier", "wake": {"reason": "Retry"}});
        scene.put::<Run>("next", "run", json!({"spec": retry}));
        let verdict = Verdict::new(RunPhase::Succeeded, Cause::new(Reason::Ready, "Done."));
        scene.session(json!({"activeRun": {"name": "next", "uid": "run", "agent": "shell", "verdict": verdict}}));

        let plan = scene.pass(Kind::Run, "next");

        assert_eq!(plan.actions[0], Action::Check(Key::new(Kind::Run, "test", "earlier"), None));
        assert!(saved::<Run>(&plan).unwrap().is_final());
    }
}
