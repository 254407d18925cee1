//! Putting the agent's question to a person, and carrying the answer back.
//!
//! The question is saved in the status before its Approval is made. A new leader therefore knows of it before the
//! Runner reconnects, and can tell that Approval from any other of the same name.

use std::time::Duration;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use super::{commands::RESEND_EVERY, decide::Draft};
use crate::{
    api::{Approval, ApprovalPhase, ApprovalSpec, Cause, Marked, OpenQuestion, Run, default_approval_timeout, marks},
    operator::{
        plan::Action,
        rules::{child, hints},
    },
    protocol::{Answer, Decision, Question, ToRunner},
};

impl<'a> Draft<'a> {
    pub(super) fn note_question(&mut self) {
        let (Some(report), Some(run)) = (self.report_of_turn(), self.undecided_run()) else { return };
        let noted = self.open_turn().and_then(|turn| turn.question.clone());
        let open = report.question.as_ref().map(|question| {
            let name = child::name(run.name(), "approval", &[&run.identity().uid.0, &question.id]);
            noted.filter(|noted| noted.approval == name).unwrap_or_else(|| {
                let agent = self.seen.blueprint.as_ref().map(|blueprint| blueprint.agent);
                let timeout = agent.map_or_else(default_approval_timeout, |agent| agent.spec.approval_timeout.clone());
                let expires_at = Time(self.now.later(timeout.duration()).0);
                OpenQuestion { approval: name, digest: spec(run, question, &expires_at).digest(), expires_at }
            })
        });
        self.open_turn_mut().into_iter().for_each(|turn| turn.question = open.clone());
    }

    pub(super) fn awaited_approval(&self) -> Option<Cause> {
        self.approval().filter(|approval| approval.phase() == ApprovalPhase::Pending).map(hints::approval_needed)
    }

    /// Makes the Approval, also if it was deleted, and sends its answer until the Runner's report drops the question.
    pub(super) fn relay_question(&mut self) {
        let question = self.report_of_turn().and_then(|report| report.question.as_ref());
        let (Some(question), Some(open), Some(run), Some(owner)) =
            (question, self.open_question().cloned(), self.undecided_run(), self.busy_owner().cloned())
        else {
            return;
        };
        let decision = match self.approval().map(|approval| (approval.phase(), approval.spec.decision)) {
            Some((ApprovalPhase::Pending, _)) => return,
            Some((ApprovalPhase::Allowed, Some(Decision::Allow))) => Decision::Allow,
            Some(_) => Decision::Deny,
            // A question expires even if a quota or policy refuses its Approval.
            None if self.after.is_due(self.now, open.expires_at.0, Duration::ZERO) => Decision::Deny,
            None => {
                if self.seen.approval.is_none_or(|namesake| namesake.name() != open.approval) {
                    let metadata = child::meta(open.approval, run, (marks::TASK, run.task_name()));
                    self.after.create(Approval { metadata, spec: spec(run, question, &open.expires_at), status: None });
                }
                return;
            }
        };
        let answer = Answer { question: question.id.clone(), decision };
        self.after.actions.push(Action::Send(owner.runner.uid, ToRunner::Answer(answer)));
        self.after.again_in(RESEND_EVERY);
    }

    fn open_question(&self) -> Option<&OpenQuestion> {
        self.status.active_run.as_ref()?.question()
    }

    fn approval(&self) -> Option<&'a Approval> {
        let question = self.open_question()?;
        self.seen.approval.filter(|approval| approval.puts(question))
    }
}

fn spec(run: &Run, question: &Question, expires_at: &Time) -> ApprovalSpec {
    let (task, step) = (run.task_name().into(), question.step.clone());
    ApprovalSpec { run: run.name().into(), task, step, expires_at: expires_at.clone(), decision: None }
}
