//! Measured times.

use std::time::{Duration, Instant};

use futures::{TryStreamExt, future::ready};
use kube::api::{ListParams, WatchEvent, WatchParams};

use crate::support::{Object, Sandbox, cluster::call};

pub struct Samples(Vec<Duration>);

impl Samples {
    /// `measure` gets a name for the objects of its round.
    pub fn take(rounds: usize, mut measure: impl FnMut(&str) -> Duration) -> Self {
        (0..rounds).map(|round| measure(&format!("round-{round}"))).collect()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// In milliseconds, by nearest rank: of fewer than 100 samples, the 99th is the slowest.
    pub fn percentile(&self, percent: usize) -> f64 {
        self.0[(self.0.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1000.0
    }
}

impl FromIterator<Duration> for Samples {
    fn from_iter<I: IntoIterator<Item = Duration>>(times: I) -> Self {
        let mut times = Vec::from_iter(times);
        times.sort();
        Self(times)
    }
}

pub fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

/// The time from just before `cause` until a watch shows an object that `holds`. Polling would be too coarse.
pub fn time_until<K: Object, T>(s: &Sandbox, cause: impl FnOnce() -> T, mut holds: impl FnMut(&K) -> bool) -> Duration {
    let api = s.api::<K>();
    let version = call(api.list_metadata(&ListParams::default().limit(1))).unwrap().metadata.resource_version.unwrap();
    let events = call(api.watch(&WatchParams::default(), &version)).unwrap();
    let mut awaited = Box::pin(events.try_filter(|event| {
        ready(matches!(event, WatchEvent::Added(object) | WatchEvent::Modified(object) if holds(object)))
    }));
    let started = Instant::now();
    let _cause = cause();
    call(awaited.try_next()).unwrap().unwrap();
    started.elapsed()
}
