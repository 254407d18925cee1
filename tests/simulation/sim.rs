//! The clock and the queue of events.

use std::{collections::BTreeMap, time::Duration};

use baton::protocol::Uid;
use k8s_openapi::jiff::Timestamp;

use crate::{
    api_server::ApiServer,
    faults::Weather,
    judge::{Coverage, Judge, Violation},
    kubelet::Machine,
    people::People,
    replica::Replica,
    runner::{Disk, Process},
    sabotage::Guard,
};

pub const NAMESPACE: &str = "sim";
/// People act and faults strike for this long.
pub const STORM: Duration = Duration::from_secs(60);
/// Several times the longest delay and the longest permit with its margin.
const CALM: Duration = Duration::from_secs(200);
const MOST_EVENTS: u64 = 200_000;

type Event = Box<dyn FnOnce(&mut Sim)>;

pub struct Sim {
    pub rng: fastrand::Rng,
    pub now: Duration,
    pub api: ApiServer,
    pub replicas: [Replica; 2],
    pub machines: [Machine; 2],
    /// The Runners that are alive, by the UID of their Runner object.
    pub processes: BTreeMap<Uid, Process>,
    /// By the name of their claim.
    pub disks: BTreeMap<String, Disk>,
    pub weather: Weather,
    pub people: People,
    pub judge: Judge,
    pub removed: Option<Guard>,
    pub tracing: bool,
    events: BTreeMap<(Duration, u64), Event>,
    scheduled: u64,
}

/// Prints a line when a seed is replayed.
#[macro_export]
macro_rules! trace {
    ($sim:expr, $($words:tt)*) => {
        if $sim.tracing {
            println!("{:9.3} {}", $sim.now.as_secs_f64(), format_args!($($words)*));
        }
    };
}

impl Sim {
    pub fn new(seed: u64, removed: Option<Guard>, tracing: bool) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        Self {
            weather: Weather::draw(&mut rng),
            people: People::draw(&mut rng),
            rng,
            now: Duration::ZERO,
            api: ApiServer::default(),
            replicas: [Replica::new(0, Duration::ZERO), Replica::new(0, Duration::ZERO)],
            machines: Default::default(),
            processes: BTreeMap::new(),
            disks: BTreeMap::new(),
            judge: Judge::default(),
            removed,
            tracing,
            events: BTreeMap::new(),
            scheduled: 0,
        }
    }

    /// The race for a place is too rare among the seeds as they are drawn.
    pub fn contested(seed: u64, removed: Option<Guard>, tracing: bool) -> Self {
        let mut sim = Self { weather: Weather::lagging(), ..Self::new(seed, removed, tracing) };
        sim.people.contend();
        sim
    }

    pub fn run(mut self) -> Result<Coverage, Violation> {
        self.register_nodes();
        self.start_replica(0);
        self.start_replica(1);
        self.elect(0);
        self.plan_work();
        self.plan_faults();
        self.run_for(STORM)?;
        self.clear_weather();
        self.settle()?;
        self.judge_waits();
        // Each round follows the ways out that the conditions give. A Retry of a held Session may need two.
        for _ in 0..6 {
            if !self.follow_ways_out() {
                break;
            }
            self.settle()?;
        }
        self.judge_outcomes();
        self.delete_everything();
        self.settle()?;
        self.judge_leftovers();
        self.judge.verdict()
    }

    pub fn wall(&self) -> Timestamp {
        Timestamp::constant(1_800_000_000, 0) + self.now
    }

    pub fn after(&mut self, delay: Duration, event: impl FnOnce(&mut Self) + 'static) {
        self.scheduled += 1;
        self.events.insert((self.now + delay, self.scheduled), Box::new(event));
    }

    pub fn up_to(&mut self, longest: Duration) -> Duration {
        longest.mul_f64(self.rng.f64())
    }

    pub fn seconds_up_to(&mut self, longest: u64) -> Duration {
        self.up_to(Duration::from_secs(longest))
    }

    pub fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    /// Milliseconds as a rule. While `slow`, now and then many seconds.
    pub fn latency(&mut self, slow: bool) -> Duration {
        if slow && self.one_in(12) { self.seconds_up_to(12) } else { self.up_to(Duration::from_millis(8)) }
    }

    /// Runs until the work is done and nothing has been written for a while, or nothing has for a long while.
    fn settle(&mut self) -> Result<(), Violation> {
        let began = self.now;
        loop {
            self.run_for(Duration::from_secs(5))?;
            let quiet = self.now - self.api.last_write.max(began);
            if quiet > CALM || (quiet > Duration::from_secs(14) && self.is_at_rest()) {
                return Ok(());
            }
            if self.now - began > 20 * CALM {
                self.judge.never_settles();
            }
        }
    }

    fn run_for(&mut self, length: Duration) -> Result<(), Violation> {
        let end = self.now + length;
        while let Some(next) = self.events.first_entry().filter(|next| next.key().0 <= end) {
            let ((at, _), event) = next.remove_entry();
            self.now = at;
            event(self);
            if self.scheduled > MOST_EVENTS {
                self.judge.never_settles();
            }
            self.judge.so_far()?;
        }
        self.now = end;
        self.judge.so_far()
    }
}
