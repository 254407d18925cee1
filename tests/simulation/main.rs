//! A seeded, deterministic simulation of the operator's own `decide` functions and the Runner's own state machine.
//!
//! Only their surroundings are modelled: API server, kubelets, network, volumes, agents and people. `BATON_SEEDS` sets
//! how many seeds run and `BATON_FIRST_SEED` where they begin. `BATON_SEED` replays one with a trace.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod api_server;
mod faults;
mod judge;
mod kubelet;
mod people;
mod replica;
mod runner;
mod sabotage;
mod sim;

use std::{env, ops::Range, sync::atomic::AtomicU64, sync::atomic::Ordering, thread};

use judge::{Coverage, Violation};
use sabotage::Guard;
use sim::Sim;

/// With the system's, a third of the time goes to allocation.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// From a seed, the guard to remove, and whether to trace.
type Scenario = fn(u64, Option<Guard>, bool) -> Sim;

fn setting(name: &str) -> Option<u64> {
    env::var(name).ok().map(|value| value.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// Stops at the first violation that `counts`.
fn explore(
    seeds: Range<u64>,
    sim: impl Fn(u64) -> Sim + Sync,
    counts: impl Fn(&Violation) -> bool + Sync,
) -> Result<Coverage, (u64, Violation)> {
    let next = AtomicU64::new(seeds.start);
    let work = || {
        let mut coverage = Coverage::default();
        for seed in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|seed| *seed < seeds.end)
        {
            match sim(seed).run() {
                Ok(reached) => coverage.add(reached),
                Err(violation) if counts(&violation) => {
                    next.store(seeds.end, Ordering::Relaxed);
                    return Err((seed, violation));
                }
                Err(_) => {}
            }
        }
        Ok(coverage)
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..thread::available_parallelism().unwrap().get()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_fold(Coverage::default(), |mut all, worker| {
            all.add(worker.join().unwrap()?);
            Ok(all)
        })
    })
}

/// Gives no coverage if `BATON_SEED` asks for a replay instead.
fn assert_promises_hold(scenario: Scenario, seeds: Range<u64>) -> Option<Coverage> {
    if let Some(seed) = setting("BATON_SEED") {
        scenario(seed, None, true).run().unwrap();
        return None;
    }
    let explored = explore(seeds, |seed| scenario(seed, None, false), |_| true);
    Some(explored.unwrap_or_else(|(seed, violation)| panic!("BATON_SEED={seed} breaks {violation:?}")))
}

#[test]
fn the_promises_hold_under_every_fault_and_everything_settles() {
    let first = setting("BATON_FIRST_SEED").unwrap_or(0);
    if let Some(coverage) = assert_promises_hold(Sim::new, first..first + setting("BATON_SEEDS").unwrap_or(3000)) {
        println!("{coverage:#?}");
        assert_eq!(coverage.unreached(), Vec::<&str>::new());
    }
}

#[test]
fn a_contested_place_is_never_used_twice() {
    assert_promises_hold(Sim::contested, 0..2000);
}

#[test]
fn a_seed_gives_the_same_history_each_time() {
    for seed in 0..20 {
        assert_eq!(Sim::new(seed, None, false).run().unwrap(), Sim::new(seed, None, false).run().unwrap());
    }
}

/// A missing guard breaks other promises too, but must be caught by the one that it is there for.
fn assert_caught(scenario: Scenario, removed: Guard, by: &str) {
    let (seed, violation) =
        explore(0..20_000, |seed| scenario(seed, Some(removed), false), |violation| violation.rule == by)
            .expect_err("no seed noticed that the guard is missing");
    println!("without {removed:?}, seed {seed} breaks {violation:?}");
    scenario(seed, None, false).run().expect("the same seed passes with the guard");
}

#[test]
fn removing_the_stamp_is_caught() {
    assert_caught(Sim::new, Guard::Stamp, judge::ONE_DISPATCH);
}

#[test]
fn removing_the_owner_lock_is_caught() {
    assert_caught(Sim::new, Guard::OwnerLock, judge::ONE_WRITER);
}

#[test]
fn removing_the_permits_margin_is_caught() {
    assert_caught(Sim::new, Guard::PermitMargin, judge::ONE_WRITER);
}

#[test]
fn removing_the_refresh_after_retirement_is_caught() {
    assert_caught(Sim::new, Guard::RefreshAfterRetirement, judge::WORK_CONTINUES);
}

#[test]
fn removing_the_chains_allowance_is_caught() {
    assert_caught(Sim::new, Guard::Allowance, judge::WORK_CONTINUES);
}

#[test]
fn removing_the_fence_of_a_revoked_place_is_caught() {
    assert_caught(Sim::contested, Guard::Fence, judge::LIMITS);
}
