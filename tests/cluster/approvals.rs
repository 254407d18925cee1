//! Approvals with a scripted ACP agent and with Codex, and the silence limit.

use crate::{
    access::{ALICE, BOB, create_as},
    support::prelude::*,
};

pub fn tests() -> Vec<Trial> {
    trials![
        codex_asks_even_in_a_conversation_that_began_unasked_and_shows_its_edits,
        an_approver_answers_once_and_nobody_else_can,
        a_restored_approval_allows_nothing_and_the_question_is_put_again,
        an_approval_expires_to_a_denial_or_dies_with_its_turn,
        an_agent_that_cannot_ask_is_refused_a_policy_that_needs_it,
        an_agent_that_goes_silent_is_stopped_at_a_limit_whose_change_retires_no_runner,
    ]
}

fn becomes(s: &Sandbox, approval: &str, phase: ApprovalPhase) {
    s.wait(approval, &format!("be {phase:?}"), |approval: &Approval| approval.phase() == phase);
}

fn codex_asks_even_in_a_conversation_that_began_unasked_and_shows_its_edits(s: &Sandbox) {
    s.real_agent("codex");
    s.patch::<Agent>("codex", json!({"spec": {"mode": "agent-full-access"}}));
    s.start_with("codex", "work", "[[run: echo free >note]]");
    let free = s.ends("work", Succeeded);
    s.patch::<Agent>("codex", json!({"spec": {"approvalPolicy": "Ask"}}));

    s.follow_up("work", "read", "[[run: cat note]]");
    s.decide(&s.asked("read", "cat note").0, "Allow");
    let read = s.ends("read", Succeeded);
    assert!(read.result.contains("printed: free") && read.conversation == free.conversation, "{read:?}");

    let patch = "*** Begin Patch\n*** Add File: added\n+walrus\n*** End Patch";
    s.follow_up("work", "edit", &format!("[[run: apply_patch <<'END'\n{patch}\nEND]]"));
    let (edit, _) = s.asked("edit", "");
    let step = s.get::<Approval>(&edit).spec.step;
    assert!(step.tool == "edit" && step.details.contains("walrus") && step.details.contains("/added"), "{step:?}");
    s.decide(&edit, "Deny");
    s.ends("edit", Succeeded);
    assert!(!s.witness("work").file("added").exists());
}

fn an_approver_answers_once_and_nobody_else_can(s: &Sandbox) {
    for (user, verbs) in [("alice", "--verb=get,patch"), ("bob", "--verb=get,create")] {
        s.kubectl(&["create", "role", user, verbs, "--resource=approvals.baton.dev"]).unwrap();
        s.kubectl(&["create", "rolebinding", user, "--role", user, "--user", user]).unwrap();
    }
    let patch = |who: [&str; 2], name: &str, spec: Value| {
        let patch = json!({"spec": spec}).to_string();
        s.kubectl(&[&who[..], &["patch", "approvals.baton.dev", name, "--type=merge", "--patch", &patch]].concat())
    };
    let refused =
        |result: Result<String, String>, why| assert!(result.as_ref().unwrap_err().contains(why), "{result:?}");
    s.start_with(s.asking_agent(), "work", "asks");
    let (first, allow) = s.asked("work", "touch first");

    refused(patch(BOB, &first, json!({"decision": "Allow"})), "cannot patch");
    refused(create_as(s, BOB, "Approval", "own", json!(s.get::<Approval>(&first).spec)), "only the operator creates");
    refused(patch(ALICE, &first, json!({"command": "true"})), "is immutable");
    assert!(!s.witness("work").file("first").exists());
    s.paste_command(&allow.replace("kubectl", "kubectl --as=alice"));

    let (second, _) = s.asked("work", "touch second");
    patch(ALICE, &second, json!({"decision": "Deny"})).unwrap();
    refused(patch(ALICE, &second, json!({"decision": "Allow"})), "answered once");
    refused(patch(ALICE, &second, json!({"decision": null})), "answered once");

    assert_eq!(s.ends("work", Succeeded).result, "first: once. second: no. ");
    assert_eq!(
        [first, second].map(|name| s.get::<Approval>(&name).phase()),
        [ApprovalPhase::Allowed, ApprovalPhase::Denied]
    );
    assert!(std::fs::read_to_string(s.witness("work").volume.join("home/heard")).unwrap().contains("careful"));
    s.delete::<Run>("work");
    s.wait_for_none::<Approval>();
}

fn a_restored_approval_allows_nothing_and_the_question_is_put_again(s: &Sandbox) {
    s.start_with(s.asking_agent(), "work", "asks");
    let (name, _) = s.asked("work", "touch first");
    let original = s.get::<Approval>(&name);
    let mut copy = json!({"metadata": {"ownerReferences": original.metadata.owner_references}, "spec": original.spec});
    copy["spec"]["decision"] = json!("Allow");
    // The operator would otherwise be quicker to take the name again.
    let policy = format!("{}-no-undecided", s.namespace);
    let bar = BarUndecided::new(s, &policy, json!({"spec": original.spec}));
    s.delete::<Approval>(&name);
    s.waits_because("work", Reason::WriteRefused, &policy);

    let copy = s.try_create::<Approval>(&name, copy).unwrap();
    s.wait_for_removal::<Approval>(&name);
    drop(bar);

    assert_eq!(s.asked("work", "touch first").0, name);
    let again = s.get::<Approval>(&name);
    assert_ne!(again.identity(), copy.identity());
    assert_eq!(again.spec, original.spec);
    assert!(!s.witness("work").file("first").exists());
}

/// An admission policy that refuses, in one namespace, each new Approval without a decision.
struct BarUndecided<'a>(&'a Sandbox, tempfile::NamedTempFile);

impl<'a> BarUndecided<'a> {
    fn new(s: &'a Sandbox, name: &str, probe: Value) -> Self {
        let object = |kind, spec| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec});
        let rule = json!({"apiGroups": ["baton.dev"], "apiVersions": ["*"], "resources": ["approvals"], "operations": ["CREATE"]});
        let check = format!("request.namespace != '{}' || has(object.spec.decision)", s.namespace);
        let policy = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": check}]});
        let binding = json!({"policyName": name, "validationActions": ["Deny"]});
        let items = [object("ValidatingAdmissionPolicy", policy), object("ValidatingAdmissionPolicyBinding", binding)];
        let bar = Self(s, tempfile::NamedTempFile::new().unwrap());
        std::fs::write(&bar.1, json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()).unwrap();
        s.kubectl(&["create", "--filename", bar.1.path().to_str().unwrap()]).unwrap();
        until("the policy to hold", || {
            s.try_create::<Approval>("probe", probe.clone()).is_err_and(|error| error.to_string().contains(name))
        });
        bar
    }
}

impl Drop for BarUndecided<'_> {
    fn drop(&mut self) {
        self.0.kubectl(&["delete", "--filename", self.1.path().to_str().unwrap()]).ok();
    }
}

fn an_approval_expires_to_a_denial_or_dies_with_its_turn(s: &Sandbox) {
    let agent = s.asking_agent();
    let too_late = |name: &str| {
        let error = s.try_patch::<Approval>(name, json!({"spec": {"decision": "Allow"}})).unwrap_err().to_string();
        assert!(error.contains("too late"), "{error}");
    };
    s.patch::<Agent>(agent, json!({"spec": {"approvalTimeout": "2s"}}));
    s.start_with(agent, "work", "asks");
    assert_eq!(s.ends("work", Succeeded).result, "first: no. second: no. ");
    for approval in s.list::<Approval>() {
        becomes(s, approval.name(), ApprovalPhase::Expired);
        too_late(approval.name());
    }

    s.patch::<Agent>(agent, json!({"spec": {"approvalTimeout": "1h", "recovery": {"maxContinuations": 0}}}));
    s.follow_up("work", "cancelled", "asks");
    let (cancelled, _) = s.asked("cancelled", "touch first");
    s.cancel("cancelled");
    s.ends("cancelled", Cancelled);
    s.follow_up("work", "lost", "asks");
    let (lost, _) = s.asked("lost", "touch first");
    s.delete::<Pod>(&s.get::<Run>("lost").status.unwrap().runner.unwrap());
    s.ends("lost", Lost);

    for name in [cancelled, lost] {
        becomes(s, &name, ApprovalPhase::Withdrawn);
        too_late(&name);
    }
    assert!(!s.witness("work").file("first").exists());
}

fn an_agent_that_cannot_ask_is_refused_a_policy_that_needs_it(s: &Sandbox) {
    let refused = [
        (json!({"approvalPolicy": "Ask"}), "has no way to ask"),
        (json!({"approvalPolicy": "Deny", "askMode": "careful"}), "has no way to ask"),
        (json!({"approvalPolicy": "Ask", "protocol": "ACP", "mode": "yolo"}), "it would act unasked"),
        (json!({"silenceTimeout": "0s"}), "more than zero"),
        (json!({"approvalTimeout": "0h0m"}), "more than zero"),
    ];
    for (fields, why) in refused {
        let error = s.try_create::<Agent>(AGENT, json!({"spec": Sandbox::shell_spec(fields)})).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
}

fn an_agent_that_goes_silent_is_stopped_at_a_limit_whose_change_retires_no_runner(s: &Sandbox) {
    s.agent(json!({}));
    s.start("work", "true");
    let runner = s.ends("work", Succeeded).runner;
    s.change_agent(json!({"silenceTimeout": "1s"}));

    s.follow_up("work", "hung", "sleep 3600");

    assert!(s.ends_because("hung", Failed, Reason::Silent).contains("silent for 1s"));
    s.change_agent(json!({"silenceTimeout": "1h"}));
    s.follow_up("work", "after", "sleep 2; ! pidof sleep");
    assert_eq!(s.ends("after", Succeeded).runner, runner);
}
