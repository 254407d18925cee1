//! The Agent's totals, at moments that a cluster test can't wait for.

use std::time::Duration;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use serde_json::{Value, json};

use crate::{
    api::{Agent, Session, Spending},
    operator::{
        loops::scene::{JOURNAL, Scene, position, saved},
        plan::Action,
        world::{Key, Kind, Version},
    },
    protocol::{AgentState, Calls, JournalId, Report, Seq, ToRunner, Turn, Uid, Usage},
};

fn tokens(input_tokens: u64) -> Usage {
    Usage { input_tokens, ..Usage::default() }
}

/// The Run `next` is at work on `date`, under a limit of 1000 tokens a day. 900 of them were used on 30 January.
fn working_on(date: &str) -> Scene {
    let mut scene = Scene::new();
    scene.wall = format!("{date}T00:00:01Z").parse().unwrap();
    scene.save(json!({"date": "2027-01-30", "day": tokens(900), "month": tokens(5000)}));
    scene.activate(Value::Null);
    scene
}

impl Scene {
    fn save(&mut self, spending: Value) {
        let model = json!({"api": "OpenAI", "keySecretRef": {"name": "key", "key": "key"}});
        let spec = json!({"image": "image", "command": ["sh"], "model": model, "limits": {"perDay": {"tokens": 1000}}});
        self.put::<Agent>("shell", "agent", json!({"spec": spec, "status": {"spending": spending}}));
    }

    fn activate(&mut self, verdict: Value) {
        let turn = json!({"seq": 2, "runner": {"name": "work-2", "uid": "second"}, "conversation": 1});
        let active = json!({"name": "next", "uid": "run", "agent": "shell", "turn": turn, "verdict": verdict});
        self.session(json!({"activeRun": active}));
    }

    /// The Runner has used this much, and asks for another call.
    fn ask(&mut self, used: u64) {
        let report = Report {
            journal: Some(JournalId(JOURNAL.into())),
            position: position(4),
            agent: AgentState::Working,
            turn: Some(Turn { seq: Seq(2), outcome: None, usage: tokens(used) }),
            calls: Calls { asked: 1, waiting_since: Some(MicroTime(self.wall)), limited_until: None },
            ..Report::default()
        };
        self.world.heard(&Key::new(Kind::Runner, "test", "work-2"), &Uid("second".into()), Some(report), self.uptime);
    }

    fn count(&mut self) -> Spending {
        let spending = saved::<Agent>(&self.pass(Kind::Agent, "shell")).unwrap().status.unwrap().spending.unwrap();
        self.save(json!(spending));
        spending
    }

    fn clears_the_call(&self) -> bool {
        let is_go = |action: &Action| matches!(action, Action::Send(_, ToRunner::Clearance(word)) if word.go);
        self.pass(Kind::Session, "work").actions.iter().any(is_go)
    }
}

#[test]
fn a_running_turn_counts_before_it_is_saved_and_only_once_afterwards() {
    let mut scene = working_on("2027-01-30");
    scene.ask(99);
    assert!(scene.clears_the_call());
    assert_eq!([scene.count().day, scene.count().day], [tokens(999); 2]);
    assert!(scene.clears_the_call());
    scene.ask(100);
    assert!(!scene.clears_the_call());
}

#[test]
fn midnight_leaves_a_running_turns_past_to_the_old_day_and_month() {
    for (date, month) in [("2027-01-31", 5400), ("2027-02-01", 0)] {
        let mut scene = working_on(date);
        scene.ask(400);
        let spending = scene.count();
        assert_eq!((&*spending.date, spending.day, spending.month), (date, tokens(0), tokens(month)));
        scene.ask(1399);
        assert!(scene.clears_the_call());
    }
    assert_eq!(working_on("2027-01-29").count().day, tokens(900), "a slow clock began a day");
}

#[test]
fn a_turn_whose_run_was_deleted_is_released_only_once_it_is_counted() {
    let mut scene = working_on("2027-01-30");
    scene.world.watched_deletion(&Key::new(Kind::Run, "test", "next"), Version(u64::MAX));
    scene.activate(json!({"phase": "Cancelled", "reason": "RunDeleted", "message": "", "usage": tokens(7)}));
    assert!(scene.session_after_a_pass().active_run.is_some());

    let plan = scene.pass(Kind::Agent, "shell");
    assert!(matches!(&plan.actions[0], Action::Check(key, _) if key.kind == Kind::Session), "{plan:?}");
    assert_eq!(scene.count().day, tokens(907));
    assert!(scene.session_after_a_pass().active_run.is_none());
}

#[test]
fn a_new_leader_clears_no_call_until_it_has_heard_the_other_turns_or_waited_for_them() {
    let mut scene = working_on("2027-01-30");
    let mut other = json!(scene.world.get::<Session>("test", "work").unwrap());
    other["status"]["activeRun"]["turn"]["runner"] = json!({"name": "unheard", "uid": "third"});
    other["spec"]["workspaceClaim"] = json!("another");
    scene.put::<Session>("other", "session", other);
    scene.ask(0);
    assert!(!scene.clears_the_call());
    scene.uptime = Duration::from_secs(10);
    assert!(scene.clears_the_call());
}
