//! What goes wrong. Each seed draws a few kinds of fault, so that rare combinations get their turn.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use baton::{
    api::{Marked, Runner, RunnerPhase, Session, marks},
    operator::world::{Kind, Object},
    protocol::FarewellCause,
};
use k8s_openapi::api::core::v1::{Node, Pod, Taint};

use crate::{
    kubelet::NODES,
    sim::{STORM, Sim},
    trace,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    StaleCaches,
    SlowWrites,
    LostAnswers,
    UnreliableLink,
    CrashAfterWrite,
    OperatorCrash,
    TwoLeaders,
    ApiOutage,
    PodDeleted,
    PodForceDeleted,
    AgentKilled,
    RunnerKilled,
    TornWrite,
    FailedStart,
    HungSuspend,
    NodeCut,
    /// The worst case for the permit: a follower grants it until the moment that the leader suspects the Runner.
    CutFromLeaderFirst,
    PowerOff,
    Drain,
    RunnerDeleted,
    SessionDeleted,
    LogsWiped,
    JournalRolledBack,
    Restore,
}

use Fault::*;

/// These touch no Pod, so they may cost no turn.
const OPERATORS_OWN: [Fault; 8] =
    [StaleCaches, SlowWrites, LostAnswers, UnreliableLink, CrashAfterWrite, OperatorCrash, TwoLeaders, ApiOutage];
const OTHERS: [Fault; 16] = [
    PodDeleted,
    PodForceDeleted,
    AgentKilled,
    RunnerKilled,
    TornWrite,
    FailedStart,
    HungSuspend,
    NodeCut,
    CutFromLeaderFirst,
    PowerOff,
    Drain,
    RunnerDeleted,
    SessionDeleted,
    LogsWiped,
    JournalRolledBack,
    Restore,
];

pub struct Weather {
    drawn: BTreeSet<Fault>,
    stormy: bool,
}

impl Weather {
    pub fn draw(rng: &mut fastrand::Rng) -> Self {
        let mut drawn: BTreeSet<Fault> = OPERATORS_OWN.into_iter().filter(|_| rng.u8(..3) == 0).collect();
        let others = rng.usize(..5);
        drawn.extend(rng.choose_multiple(OTHERS, others));
        Self { drawn, stormy: true }
    }

    /// Any read may be stale, and any write late.
    pub fn lagging() -> Self {
        Self { drawn: [StaleCaches, SlowWrites, TwoLeaders].into(), stormy: true }
    }

    pub fn has(&self, fault: Fault) -> bool {
        self.stormy && self.had(fault)
    }

    pub fn had(&self, fault: Fault) -> bool {
        self.drawn.contains(&fault)
    }

    pub fn is_stormy(&self) -> bool {
        self.stormy
    }

    pub fn spares_pods(&self) -> bool {
        self.drawn.iter().all(|fault| OPERATORS_OWN.contains(fault))
    }
}

impl Sim {
    pub fn plan_faults(&mut self) {
        trace!(self, "faults: {:?}", self.weather.drawn);
        for fault in self.weather.drawn.clone() {
            for _ in 0..self.rng.u8(1..4) {
                let at = self.up_to(STORM);
                self.after(at, move |sim| sim.strike(fault));
            }
        }
    }

    /// A node that is cut or off stays so until its own time comes, which may be long after.
    pub fn clear_weather(&mut self) {
        trace!(self, "the faults stop");
        self.weather.stormy = false;
        self.end_outage();
        self.start_replica(0);
        self.start_replica(1);
        if self.replicas[0].leads {
            self.replicas[1].leads = false;
        }
        self.fill_vacant_lease();
    }

    fn strike(&mut self, fault: Fault) {
        trace!(self, "fault: {fault:?}");
        let (either, length) = (self.rng.usize(..2), self.seconds_up_to(100));
        let process = self.rng.choice(self.processes.keys().cloned().collect::<Vec<_>>());
        let pod = self.any::<Pod>();
        match (fault, process) {
            (OperatorCrash, _) => self.crash_replica(either),
            (TwoLeaders, _) => (0..2).for_each(|id| self.elect(id)),
            (ApiOutage, _) => {
                self.api.down = true;
                self.after(length / 2, Self::end_outage);
            }
            (AgentKilled, Some(uid)) => self.end_runner(&uid, FarewellCause::AgentDied),
            (RunnerKilled, Some(uid)) => self.kill_runner(&uid),
            (NodeCut, _) => self.cut(either, length),
            (CutFromLeaderFirst, Some(uid)) => {
                let node = self.processes[&uid].node;
                self.machines[node].cut_from_replica = self.replicas.iter().position(|replica| replica.leads);
                self.cut_once_suspected(node, self.now + Duration::from_secs(20));
            }
            (PowerOff, _) => self.power_off(either, length),
            _ if self.api.down => {}
            (PodDeleted | PodForceDeleted, _) => self.remove::<Pod>(&pod, fault == PodForceDeleted),
            (Drain, _) => {
                self.cordon(either, true);
                self.after(length, move |sim| sim.cordon(either, false));
            }
            (RunnerDeleted, _) => self.remove::<Runner>(&pod, false),
            (SessionDeleted, _) => {
                let session = self.any::<Session>();
                self.remove::<Session>(&session, false);
            }
            (LogsWiped | JournalRolledBack, _) => self.split_journal_from_logs(fault),
            (Restore, _) => self.restore(),
            _ => {}
        }
    }

    /// The name of one of them, or of none.
    pub fn any<K: baton::operator::world::Stored>(&mut self) -> String {
        self.rng
            .choice(self.api.all::<K>().map(|object| object.name().to_owned()).collect::<Vec<_>>())
            .unwrap_or_default()
    }

    fn end_outage(&mut self) {
        self.api.down = false;
        self.resync_kubelets();
    }

    fn cordon(&mut self, node: usize, cordoned: bool) {
        self.update::<Node>(NODES[node], |node| node.spec.get_or_insert_default().unschedulable = Some(cordoned));
        self.resync_kubelets();
    }

    fn cut(&mut self, node: usize, length: Duration) {
        self.machines[node].cut = true;
        let noticed = self.seconds_up_to(50);
        self.after(noticed, move |sim| sim.report_node(node));
        self.after(length, move |sim| {
            sim.machines[node].cut = false;
            sim.report_node(node);
        });
    }

    fn cut_once_suspected(&mut self, node: usize, deadline: Duration) {
        if self.now > deadline || self.api.all::<Runner>().any(|runner| runner.phase() == RunnerPhase::Suspected) {
            self.machines[node].cut_from_replica = None;
            return self.cut(node, Duration::from_secs(80));
        }
        self.after(Duration::from_millis(200), move |sim| sim.cut_once_suspected(node, deadline));
    }

    /// An admin who knows that the node is off may say so, for as long as it is.
    fn power_off(&mut self, node: usize, length: Duration) {
        if std::mem::replace(&mut self.machines[node].off, true) {
            return;
        }
        let victims: Vec<_> =
            self.processes.values().filter(|it| it.node == node).map(|it| it.config.runner.clone()).collect();
        victims.iter().for_each(|runner| self.kill_runner(&runner.uid));
        let taint = move |sim: &mut Self, key: Option<&str>| {
            let taints = key.map(|key| vec![Taint { key: key.into(), ..Taint::default() }]);
            sim.update::<Node>(NODES[node], |node| node.spec.get_or_insert_default().taints = taints);
        };
        self.after(length / 3, move |sim| {
            sim.report_node(node);
            match sim.rng.u8(..3) {
                0 => taint(sim, Some("node.kubernetes.io/out-of-service")),
                1 => victims.into_iter().for_each(|runner| {
                    sim.update::<Runner>(&runner.name, |it| {
                        drop(
                            it.metadata
                                .annotations
                                .get_or_insert_default()
                                .insert(marks::ATTESTED_GONE.into(), runner.uid.0),
                        )
                    });
                }),
                _ => {}
            }
        });
        self.after(length, move |sim| {
            taint(sim, None);
            sim.machines[node].off = false;
            sim.report_node(node);
        });
    }

    /// As by a restore of the volume alone, or of etcd alone, while the Task rests.
    fn split_journal_from_logs(&mut self, fault: Fault) {
        let resting = |session: &&Session| {
            session.status.is_some() && session.owner().is_none() && session.active_run().is_none()
        };
        let Some(session) = self.api.all::<Session>().find(resting).cloned() else { return };
        if fault == LogsWiped {
            self.disks.entry(session.spec.workspace_claim).or_default().logs.iter_mut().for_each(Vec::clear);
        } else {
            self.update::<Session>(session.name(), |session| {
                let status = session.status.as_mut().unwrap();
                status.journal.commands.clear();
                status.projection.position = status.journal.base.clone();
            });
        }
    }

    /// Every object comes back with a new UID, and without status or owners. The old Pods run on.
    fn restore(&mut self) {
        (0..2).for_each(|id| self.crash_replica(id));
        self.judge.restored();
        let (backup, kept): (Vec<_>, Vec<_>) = std::mem::take(&mut self.api.objects)
            .into_iter()
            .partition(|(key, _)| !matches!(key.kind, Kind::Node | Kind::Pod));
        self.api.objects.extend(kept);
        let mut backup: Vec<_> = backup.into_iter().map(|(_, object)| object).collect();
        self.rng.shuffle(&mut backup);
        for mut object in backup.into_iter().filter(|object| object.meta().deletion_timestamp.is_none()) {
            match &mut object {
                Object::Agent(it) => Arc::make_mut(it).status = None,
                Object::Task(it) => Arc::make_mut(it).status = None,
                Object::Run(it) => Arc::make_mut(it).status = None,
                Object::Message(it) => Arc::make_mut(it).status = None,
                Object::Session(it) => Arc::make_mut(it).status = None,
                Object::Runner(it) => Arc::make_mut(it).status = None,
                _ => {}
            }
            object.meta_mut().owner_references = None;
            self.create(object).ok();
        }
    }
}
