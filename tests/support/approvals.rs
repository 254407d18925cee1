//! An agent that asks, and the answers.

use super::prelude::*;

impl Sandbox {
    /// Prompted with `asks`, it requests `touch first` and then `touch second`, and tells what it was answered.
    pub fn asking_agent(&self) -> &'static str {
        let command = json!(["sh", "-c", include_str!("../runner/agent.sh"), "agent", "{}"]);
        self.named_agent(
            "asker",
            json!({"protocol": "ACP", "command": command, "approvalPolicy": "Ask", "askMode": "careful"}),
        );
        "asker"
    }

    /// Waits for the Run to wait on an Approval of `command`. Returns its name, and the Run's command that allows it.
    #[track_caller]
    pub fn asked(&self, run: &str, command: &str) -> (String, String) {
        let is_it = |it: &Approval| it.spec.run == run && it.spec.step.command == command && it.status.is_some();
        let approval = eventually(&format!("an Approval of {command:?}"), || self.list().into_iter().find(is_it));
        let message = self.waits_because(run, Reason::ApprovalNeeded, approval.name());
        assert_eq!(self.get::<Run>(run).phase(), Waiting);
        (approval.name().into(), message[message.find("kubectl patch").unwrap()..].into())
    }

    pub fn decide(&self, approval: &str, decision: &str) {
        self.patch::<Approval>(approval, json!({"spec": {"decision": decision}}));
    }
}
