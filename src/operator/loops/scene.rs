//! A hand-made world for the loops' tests.

use std::{sync::Arc, time::Duration};

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::reconcile;
use crate::{
    api::{Agent, Run, Runner, Session, SessionStatus, Task, marks},
    operator::{
        plan::{Action, Now, Plan},
        world::{Claim, Key, Kind, Stored, World},
    },
    protocol::{AgentState, Command, CommandKind, JournalId, Position, Report, Seq, Uid},
};

pub const JOURNAL: &str = "session/first";
/// What the first Runner was sent: a turn, then its close.
const HISTORY: [CommandKind; 4] =
    [CommandKind::SessionOpen, CommandKind::TurnStart, CommandKind::RunnerDrain, CommandKind::RunnerSuspend];

/// A Task `work` whose Session has launched a Runner `work-2`, which owns it and has had no command. The projection
/// is as it was before the first Runner's close.
pub struct Scene {
    pub world: World,
    pub version: u64,
    pub uptime: Duration,
    pub wall: Timestamp,
}

impl Scene {
    pub fn new() -> Self {
        let mut scene =
            Self { world: World::new(Arc::default()), version: 0, uptime: Duration::ZERO, wall: Timestamp::UNIX_EPOCH };
        scene.put::<Agent>("shell", "agent", json!({"spec": {"image": "image", "command": ["sh"]}}));
        scene.put::<Task>("work", "task", json!({"spec": {"agent": "shell"}}));
        scene.put::<Claim>("volume", "claim", json!({}));
        scene.put::<Run>("next", "run", json!({"spec": {"task": "work", "prompt": "go"}}));
        scene.session(json!({"epoch": 1}));
        let launched = scene.pass(Kind::Session, "work").actions.into_iter().find_map(|action| match action {
            Action::Create(runner) => Some(serde_json::to_value(runner).unwrap()),
            _ => None,
        });
        let status = json!({"phase": "Ready", "keyDigest": "registered"});
        scene.put::<Runner>("work-2", "second", json!({"spec": launched.unwrap()["spec"], "status": status}));
        scene.session(json!({}));
        scene
    }

    pub fn put<K: Stored>(&mut self, name: &str, uid: &str, mut body: Value) {
        self.version += 1;
        let identity =
            json!({"name": name, "namespace": "test", "uid": uid, "resourceVersion": self.version.to_string()});
        identity.as_object().unwrap().iter().for_each(|(field, value)| body["metadata"][field] = value.clone());
        body["metadata"]["finalizers"] = json!([marks::FINALIZER]);
        self.world.watched(serde_json::from_value::<K>(body).unwrap().into_object(), self.uptime);
    }

    /// `changes` replace fields of the status. An epoch leaves the Session without an owner.
    pub fn session(&mut self, changes: Value) {
        let mut status = json!({
            "journal": {"id": JOURNAL, "commands": commands()},
            "projection": {"seq": 2, "hash": position(2).hash, "runner": "first"},
        });
        if changes.get("epoch").is_none() {
            (status["epoch"], status["owner"]) = (json!(2), json!({"name": "work-2", "uid": "second"}));
        }
        changes.as_object().unwrap().iter().for_each(|(field, value)| status[field] = value.clone());
        let spec = json!({"task": {"name": "work", "uid": "task"}, "workspaceClaim": "volume"});
        self.put::<Session>("work", "session", json!({"spec": spec, "status": status}));
    }

    pub fn runner(&mut self, name: &str, uid: &str, epoch: u32, status: Value) {
        let mut spec = serde_json::to_value(&self.world.get::<Runner>("test", "work-2").unwrap().spec).unwrap();
        spec["epoch"] = json!(epoch);
        self.put::<Runner>(name, uid, json!({"spec": spec, "status": status}));
    }

    pub fn hear(&mut self, name: &str, uid: &str, position: Position) {
        let report = Report {
            journal: Some(JournalId(JOURNAL.into())),
            position,
            agent: AgentState::Stopped,
            ..Report::default()
        };
        self.world.heard(&Key::new(Kind::Runner, "test", name), &Uid(uid.into()), Some(report), self.uptime);
    }

    pub fn pass(&self, kind: Kind, name: &str) -> Plan {
        reconcile(&self.world, &Key::new(kind, "test", name), Now { wall: self.wall, uptime: self.uptime })
    }

    pub fn session_after_a_pass(&self) -> SessionStatus {
        saved::<Session>(&self.pass(Kind::Session, "work")).unwrap().status.unwrap()
    }
}

pub fn commands() -> Vec<Command> {
    let command =
        |(seq, kind)| Command { seq: Seq(seq), runner: Uid("first".into()), kind, conversation: 1, run: None };
    (1..).zip(HISTORY).map(command).collect()
}

pub fn position(seq: usize) -> Position {
    commands()[..seq].iter().fold(Position::default(), |position, command| position.after(command))
}

pub fn saved<K: Stored>(plan: &Plan) -> Option<K> {
    plan.actions
        .iter()
        .find_map(|action| if let Action::SetStatus(object) = action { K::from_object(object).cloned() } else { None })
}
