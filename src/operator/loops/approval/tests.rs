//! The passes of the Approval, Session and Run loops over one open question.

use serde_json::{Value, json};

use crate::{
    api::{Agent, Approval, ApprovalPhase, Marked, Reason, Run, RunPhase, Runner, Session},
    operator::{
        loops::scene::{JOURNAL, Scene, position, saved},
        plan::{Action, Plan},
        world::{Key, Kind, Object, Stored, Version},
    },
    protocol::{AgentState, Decision, JournalId, Question, Report, Seq, Step, ToRunner, Turn, Uid},
};

const EPOCH: &str = "1970-01-01T00:00:00.000000Z";

/// The owner has asked, and the Session has saved the question. `approval` is what it would create.
struct Asking {
    scene: Scene,
    active: Value,
    approval: Value,
}

impl Asking {
    fn new() -> Self {
        let mut scene = Scene::new();
        let spec = json!({"image": "image", "command": ["sh"], "approvalTimeout": "1h"});
        scene.put::<Agent>("shell", "agent", json!({"spec": spec}));
        let turn = json!({"seq": 2, "runner": {"name": "work-2", "uid": "second"}, "conversation": 1});
        scene.session(json!({"activeRun": {"name": "next", "uid": "run", "agent": "shell", "turn": turn}}));
        let report = Report {
            journal: Some(JournalId(JOURNAL.into())),
            position: position(4),
            agent: AgentState::Working,
            turn: Some(Turn { seq: Seq(2), outcome: None, usage: Default::default() }),
            question: Some(Question { id: "q".into(), step: Step { command: "make".into(), ..Step::default() } }),
            ..Report::default()
        };
        scene.world.heard(&Key::new(Kind::Runner, "test", "work-2"), &Uid("second".into()), Some(report), scene.uptime);

        let plan = scene.pass(Kind::Session, "work");
        let active = json!(saved::<Session>(&plan).unwrap().active_run());
        let approval = plan.actions.iter().find_map(created).unwrap_or_default();
        scene.session(json!({"activeRun": active}));
        Self { scene, active, approval }
    }

    /// Stores the Approval, with these values at these paths.
    fn with(mut self, changes: &[(&str, Value)]) -> Self {
        let mut approval = self.approval.clone();
        approval["metadata"]["generation"] = json!(1);
        for (path, value) in changes {
            *path.split('/').fold(&mut approval, |parent, field| &mut parent[field]) = value.clone();
        }
        self.scene.put::<Approval>(self.approval["metadata"]["name"].as_str().unwrap(), "approval", approval);
        self
    }

    fn with_turn(mut self, field: &str, value: Value) -> Self {
        self.active["turn"][field] = value;
        self.scene.session(json!({"activeRun": self.active}));
        self
    }

    fn approval_pass(&self) -> Plan {
        self.scene.pass(Kind::Approval, self.approval["metadata"]["name"].as_str().unwrap())
    }

    fn phase(&self) -> Option<ApprovalPhase> {
        saved::<Approval>(&self.approval_pass()).map(|approval| approval.phase())
    }

    fn answer(&self) -> Option<Decision> {
        self.scene.pass(Kind::Session, "work").actions.into_iter().find_map(|action| match action {
            Action::Send(_, ToRunner::Answer(answer)) => Some(answer.decision),
            _ => None,
        })
    }
}

fn created(action: &Action) -> Option<Value> {
    if let Action::Create(Object::Approval(approval)) = action { Some(json!(approval)) } else { None }
}

fn decided(decision: &str, phase: &str) -> Vec<(&'static str, Value)> {
    vec![("metadata/generation", json!(2)), ("spec/decision", json!(decision)), ("status/phase", json!(phase))]
}

#[test]
fn only_a_decision_that_the_status_has_recorded_reaches_the_runner() {
    let cases = [
        (vec![], Some(ApprovalPhase::Pending), None),
        (decided("Allow", "Pending"), Some(ApprovalPhase::Allowed), None),
        (decided("Deny", "Pending"), Some(ApprovalPhase::Denied), None),
        (decided("Allow", "Allowed"), None, Some(Decision::Allow)),
        (decided("Deny", "Denied"), None, Some(Decision::Deny)),
        (decided("Allow", "Expired"), None, Some(Decision::Deny)),
        (vec![("status/phase", json!("Allowed"))], None, Some(Decision::Deny)),
    ];
    for (changes, phase, answer) in cases {
        let asking = Asking::new().with(&changes);
        assert_eq!((asking.phase(), asking.answer()), (phase, answer), "{changes:?}");
    }
}

#[test]
fn a_forged_or_restored_approval_allows_nothing_and_is_deleted() {
    let alterations = [
        ("metadata/generation", json!(1)),
        ("metadata/ownerReferences", Value::Null),
        ("spec/command", json!("true")),
        ("spec/details", json!("harmless")),
        ("spec/expiresAt", json!("2999-01-01T00:00:00Z")),
    ];
    for alteration in alterations {
        let asking = Asking::new().with(&[decided("Allow", "Allowed"), vec![alteration.clone()]].concat());
        assert_eq!(asking.answer(), None, "{alteration:?}");
        assert!(matches!(asking.approval_pass().actions[0], Action::Delete(_)), "{alteration:?}");
    }
}

#[test]
fn a_question_expires_with_or_without_its_approval() {
    let mut asking = Asking::new().with(&[]);
    assert_eq!(asking.approval_pass().again_in, Some(std::time::Duration::from_hours(1)));
    let mut refused = Asking::new();
    assert_eq!(refused.answer(), None);

    (asking.scene.wall, refused.scene.wall) = ["1970-01-01T01:00:00Z"; 2].map(|time| time.parse().unwrap()).into();

    assert_eq!((asking.phase(), refused.answer()), (Some(ApprovalPhase::Expired), Some(Decision::Deny)));
}

#[test]
fn an_approval_dies_with_its_turn_once_a_read_has_confirmed_that() {
    for (field, value) in [("cancelledAt", json!(EPOCH)), ("loss", json!({"message": "It died.", "at": EPOCH}))] {
        let asking = Asking::new().with(&decided("Allow", "Pending")).with_turn(field, value);
        assert_eq!((asking.phase(), asking.answer()), (Some(ApprovalPhase::Withdrawn), None));
        assert!(matches!(&asking.approval_pass().actions[0], Action::Check(key, _) if key.kind == Kind::Session));
    }
}

#[test]
fn a_new_leader_keeps_the_run_waiting_before_it_hears_the_runner() {
    let Asking { mut scene, .. } = Asking::new().with(&[]);
    let runner = scene.world.get::<Runner>("test", "work-2").unwrap().clone();
    scene.world.watched_deletion(&runner.key(), Version(u64::MAX));
    scene.put::<Runner>("work-2", "second", json!(runner));
    assert!(scene.world.link(&runner).is_none());

    let session = scene.session_after_a_pass();
    scene.session(json!({"activeRun": session.active_run, "conditions": session.conditions}));

    let status = saved::<Run>(&scene.pass(Kind::Run, "next")).unwrap().status.unwrap();
    assert_eq!((status.phase, status.reason), (RunPhase::Waiting, Reason::ApprovalNeeded.to_string()));
    assert!(status.message.contains(scene.world.all::<Approval>().next().unwrap().name()));
}
