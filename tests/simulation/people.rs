//! What people do: apply, follow up, cancel, retry, change and delete, at any moment.

use std::time::Duration;

use baton::{
    api::{self, Agent, Marked, Message, Reason, Run, RunPhase, Task, TaskPhase, TaskState},
    operator::world::{Claim, Kind, Stored},
};
use k8s_openapi::{
    ByteString,
    api::core::v1::{Pod, Secret},
    apimachinery::pkg::apis::meta::v1::Time,
};
use serde_json::{Value, json};

use crate::{
    sim::{NAMESPACE, STORM, Sim},
    trace,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Deed {
    Start,
    Assign,
    FollowUp,
    Cancel,
    Retry,
    DeleteRun,
    DeleteTask,
    Pause,
    Close,
    Reassign,
    ChangeAgent,
    RotateSecret,
    Scale,
    Comment,
    Chat,
    DeleteMessage,
    Monitor,
    Dismiss,
    LimitRetention,
    Lend,
}

use Deed::*;

const OPTIONAL: [Deed; 15] = [
    Cancel,
    Retry,
    DeleteRun,
    DeleteTask,
    Pause,
    Close,
    Reassign,
    ChangeAgent,
    RotateSecret,
    Scale,
    DeleteMessage,
    Monitor,
    Dismiss,
    LimitRetention,
    Lend,
];
const USERS: [&str; 2] = ["first-user", "second-user"];
pub const LARGEST_POOL: u32 = 2;
pub const SHORTEST_RETENTION: Duration = Duration::from_secs(2);
/// The `existingClaim` of every Task that has one.
pub const LENT_CLAIM: &str = "lent";

pub struct People {
    deeds: Vec<Deed>,
    pub max_continuations: u32,
    pub max_concurrent_runs: Option<u32>,
    /// One turn in so many fails.
    pub failure_odds: u32,
    /// The users who may no longer create Runs.
    pub dismissed: Vec<String>,
    named: u32,
}

impl People {
    pub fn draw(rng: &mut fastrand::Rng) -> Self {
        let mut deeds = vec![[Start, Assign][rng.usize(..2)]; rng.usize(1..3)];
        deeds.extend(vec![FollowUp; rng.usize(..5)]);
        deeds.extend([Comment, Chat].into_iter().flat_map(|deed| vec![deed; [0, 0, 2, 4][rng.usize(..4)]]));
        deeds.extend(OPTIONAL.into_iter().filter(|_| rng.u8(..5) == 0).flat_map(|deed| [deed, deed]));
        Self {
            deeds,
            max_continuations: [0, 1, 1, 1, 2][rng.usize(..5)],
            max_concurrent_runs: (rng.u8(..5) == 0).then_some(1),
            failure_odds: [1, 8, 8, 8][rng.usize(..4)],
            dismissed: Vec::new(),
            named: 0,
        }
    }

    /// Tasks are paused and opened again while they compete for one place.
    pub fn contend(&mut self) {
        self.deeds = [vec![Start; 3], vec![FollowUp; 3], vec![Pause; 60]].concat();
        self.max_concurrent_runs = Some(1);
    }

    pub fn did(&self, deeds: &[Deed]) -> bool {
        self.deeds.iter().any(|deed| deeds.contains(deed))
    }
}

impl Sim {
    pub fn plan_work(&mut self) {
        trace!(self, "deeds: {:?}", self.people.deeds);
        let mut spec = json!({
            "image": "first", "command": ["agent"], "envFrom": [{"secretRef": {"name": "key"}}],
            "idleTimeout": self.rng.choice(["0s", "3s", "12s"]),
            "warmRunners": self.rng.choice([0, 0, 0, 1, LARGEST_POOL]),
            "maxConcurrentRuns": self.people.max_concurrent_runs,
            "recovery": {"maxContinuations": self.people.max_continuations, "permit": self.rng.choice(["8s", "30s", "30s", "Never"])},
        });
        self.apply::<Secret>("key", json!({"apiVersion": "v1", "kind": "Secret", "data": {"KEY": ""}}));
        self.apply::<Agent>("first", json!({"spec": spec}));
        spec["warmRunners"] = json!(0);
        if self.people.did(&[Reassign]) {
            self.apply::<Agent>("second", json!({"spec": spec}));
        }
        for deed in self.people.deeds.clone() {
            let at = self.up_to(if matches!(deed, Start | Assign) { STORM / 4 } else { STORM });
            self.after(at, move |sim| sim.act(deed));
        }
    }

    fn apply<K: Stored>(&mut self, name: &str, mut manifest: Value) {
        manifest["metadata"] = json!({"name": name, "namespace": NAMESPACE});
        self.create(serde_json::from_value::<K>(manifest).unwrap().into_object()).ok();
    }

    fn apply_new<K: Stored>(&mut self, spec: Value) {
        self.people.named += 1;
        self.apply::<K>(&format!("{:?}{}", K::KIND, self.people.named).to_lowercase(), json!({"spec": spec}));
    }

    fn change<K: Stored>(&mut self, name: &str, change: impl FnOnce(&mut K)) {
        self.update::<K>(name, |object| {
            change(object);
            *object.meta_mut().generation.get_or_insert_default() += 1;
        });
    }

    fn act(&mut self, deed: Deed) {
        trace!(self, "deed: {deed:?}");
        let (task, run, number) = (self.any::<Task>(), self.any::<Run>(), self.rng.u32(..=LARGEST_POOL));
        match deed {
            Start => self.apply_new::<Run>(json!({"agent": "first", "prompt": "work"})),
            Assign => self.apply_new::<Task>(json!({"agent": "first", "prompt": "work"})),
            FollowUp | Comment | Chat if task.is_empty() => {}
            Comment | Chat => {
                let author = match deed {
                    Comment => json!({"user": USERS[number as usize % 2]}),
                    _ => json!({"external": format!("sender{number}")}),
                };
                let text = format!("message{}: work", self.people.named + 1);
                self.apply_new::<Message>(json!({"task": task, "text": text, "author": author}));
            }
            DeleteMessage if number == LARGEST_POOL && !self.weather.spares_pods() => self.delete_message_and_pod(),
            DeleteMessage => {
                let carried =
                    self.api.all::<Run>().filter(|run| !run.is_final()).find_map(|run| run.spec.wake.messages.first());
                let message = carried.map(|message| message.name.clone()).filter(|_| number > 0);
                let message = message.unwrap_or_else(|| self.any::<Message>());
                self.remove::<Message>(&message, false);
            }
            Monitor => {
                let at = self.wall() + Duration::from_secs(number.into());
                self.change::<Task>(&task, |task| {
                    task.spec.monitor = Some(api::Monitor { at: Time(at), prompt: "work".into() })
                });
            }
            LimitRetention => self.change::<Agent>("first", |agent| {
                agent.spec.workspace.retention = Some((SHORTEST_RETENTION * (1 + 3 * number)).into())
            }),
            Lend => {
                self.apply_new::<Task>(json!({"agent": "first", "prompt": "work", "existingClaim": LENT_CLAIM}));
                self.apply::<Claim>(LENT_CLAIM, json!({}));
            }
            Dismiss => self.people.dismissed.push(USERS[0].into()),
            FollowUp => self.apply_new::<Run>(
                json!({"task": task, "prompt": "work", "responsibleUser": USERS[number as usize % 2]}),
            ),
            Cancel => self.change::<Run>(&run, |run| run.spec.cancel = true),
            Retry => (0..number).for_each(|_| self.retry(&run)),
            DeleteRun => self.remove::<Run>(&run, false),
            DeleteTask => self.remove::<Task>(&task, false),
            Pause => self.change::<Task>(&task, |task| {
                task.spec.state = [TaskState::Paused, TaskState::Open][number as usize % 2]
            }),
            Close => self.change::<Task>(&task, |task| task.spec.state = TaskState::Done),
            Reassign => self.change::<Task>(&task, |task| task.spec.agent = "second".into()),
            ChangeAgent => self.change::<Agent>("first", |agent| agent.spec.process.image.push('+')),
            RotateSecret => self.update::<Secret>("key", |secret| {
                secret.data.iter_mut().flatten().for_each(|(_, ByteString(key))| key.push(1))
            }),
            Scale => self.change::<Agent>("first", |agent| agent.spec.warm_runners = number),
        }
        if matches!(deed, ChangeAgent | RotateSecret) {
            self.after(Duration::ZERO, |sim| sim.act(FollowUp));
        }
    }

    /// Waits for a turn that carries a Message. By chance the two would meet once in a thousand seeds.
    fn delete_message_and_pod(&mut self) {
        let mut running = self.api.all::<Run>().filter(|run| run.phase() == RunPhase::Running);
        let found = running
            .find_map(|run| Some((run.spec.wake.messages.first()?.name.clone(), run.status.as_ref()?.runner.clone()?)));
        drop(running);
        if let Some((message, pod)) = found {
            self.remove::<Message>(&message, false);
            self.remove::<Pod>(&pod, false);
        } else if self.weather.is_stormy() {
            self.after(Duration::from_millis(500), Self::delete_message_and_pod);
        }
    }

    fn retry(&mut self, name: &str) {
        if let Some(run) = self.api.get::<Run>(name) {
            let mut spec = json!({"task": run.task_name(), "previousRun": name, "wake": {"reason": "Retry"}});
            // No loop makes one of these, but whoever holds `act-as` can.
            if self.one_in(4) {
                (spec["wake"], spec["prompt"]) =
                    (json!({"reason": "AutomaticRetry", "firstReason": "Request"}), json!("work"));
            }
            self.apply_new::<Run>(spec);
        }
    }

    /// Does what the conditions say, and nothing else. Returns whether any said anything.
    pub fn follow_ways_out(&mut self) -> bool {
        let before = self.api.version;
        for task in self.api.all::<Task>().cloned().collect::<Vec<_>>() {
            let status = task.status.clone().unwrap_or_default();
            let cause = status.conditions.cause().unwrap_or_default();
            if cause.is(Reason::TaskPaused) || cause.is(Reason::TaskClosed) {
                self.change::<Task>(task.name(), |task| task.spec.state = TaskState::Open);
            } else if cause.is(Reason::WorkspaceInUse) {
                let holder = self.api.get::<Claim>(LENT_CLAIM).unwrap().named_in(baton::api::marks::WORKSPACE_OF);
                self.people.deeds.push(DeleteTask);
                self.remove::<Task>(&holder.unwrap().name, false);
            } else if cause.is(Reason::WorkspaceNotFound) {
                self.update::<Task>(task.name(), |task| {
                    drop(task.metadata.annotations.as_mut().unwrap().remove(baton::api::marks::WORKSPACE))
                });
            } else if status.phase == Some(TaskPhase::Blocked) {
                match cause.message.split_once("echo '").and_then(|(_, rest)| rest.split_once('\'')) {
                    Some((manifest, _)) => {
                        self.apply_new::<Run>(serde_json::from_str::<Value>(manifest).unwrap()["spec"].take())
                    }
                    None => self.apply_new::<Run>(json!({"task": task.name(), "prompt": "work"})),
                }
            }
        }
        let dangles = |run: &&Run| {
            let reason =
                run.status.as_ref().filter(|status| status.phase == RunPhase::Pending).map(|status| &status.reason);
            [Reason::TaskNotFound, Reason::PreviousRunNotFound, Reason::TaskNameTaken]
                .iter()
                .any(|it| Some(&it.to_string()) == reason)
        };
        for name in self.api.all::<Run>().filter(dangles).map(|run| run.name().to_owned()).collect::<Vec<_>>() {
            self.change::<Run>(&name, |run| run.spec.cancel = true);
        }
        self.api.version != before
    }

    /// A Task that was made for a Run must go by itself.
    pub fn delete_everything(&mut self) {
        trace!(self, "everything is deleted");
        let is_users = |object: &&baton::operator::world::Object| match object.kind() {
            Kind::Agent | Kind::Secret => true,
            Kind::Message => Message::from_object(object).unwrap().spec.author.run.is_none(),
            Kind::Task => Task::from_object(object).unwrap().spec.prompt.is_some(),
            Kind::Run => !Run::from_object(object).unwrap().is_made_by_operator(),
            _ => false,
        };
        for object in self.api.objects.values().filter(is_users).cloned().collect::<Vec<_>>() {
            let uid = baton::protocol::Uid(object.meta().uid.clone().unwrap());
            self.delete(&baton::operator::plan::Deletion { key: object.key(), uid, version: None, at_once: false })
                .ok();
        }
    }
}
