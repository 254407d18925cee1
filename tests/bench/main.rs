//! Times Baton beside what Kubernetes alone does, on the same cluster and in the same run.
//!
//! A start is timed from just before the API call until the process itself reports, through a FIFO on its volume.
//! Arguments select among the [`GROUPS`].

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../support/mod.rs"]
mod support;

#[path = "../runner/caller.rs"]
mod caller;
#[allow(dead_code)]
#[path = "../runner/harness.rs"]
mod harness;
#[allow(dead_code)]
#[path = "../runner/operator.rs"]
mod operator;
#[path = "../scripted-model/provider.rs"]
mod provider;

mod baselines;
mod bell;
mod chart;
mod dashboard;
mod fleet;
mod gateway;
mod inputs;
mod memory;
mod plugin;
mod process;
mod profile;
mod runs;
mod samples;
mod scale;
mod table;
mod webhooks;

use std::{path::Path, sync::LazyLock, time::Duration};

use runs::Exit;
use support::{Sandbox, suite};
use table::{
    Baseline,
    Target::{TimesAsLong, TimesSooner},
    aim, baseline, compare,
};

const SLOW_ROUNDS: usize = 10;
const FAST_ROUNDS: usize = 200;

const GROUPS: [(&str, fn()); 12] = [
    ("warm", warm),
    ("requests", requests),
    ("pool", pool),
    ("cold", cold),
    ("recovery", recovery),
    ("throughput", throughput),
    ("gateway", gateway),
    ("memory", memory),
    ("plugin", plugin),
    ("webhooks", webhooks),
    ("dashboard", dashboard),
    ("growth", growth),
];

static JOB: LazyLock<Baseline> = LazyLock::new(|| baseline("Job start", alone(baselines::job_start)));

fn main() {
    let chosen: Vec<String> = std::env::args().skip(1).collect();
    let names = GROUPS.map(|(name, _)| name);
    assert!(chosen.iter().all(|name| names.contains(&&**name)), "the groups are {}", names.join(", "));
    suite::require_installation();
    suite::repair();

    table::print_header();
    for (_, measure) in GROUPS.iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|it| it == name)) {
        measure();
    }
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("performance.svg");
    chart::draw(&table::GOALS.lock(), &file);
    println!("\nThe chart is {}", file.display());
}

fn warm() {
    let (job, write) = (&*JOB, baseline("API write until its watch event", alone(baselines::api_write)));
    let follow_up = alone(|s| runs::warm_follow_up(s, 0));
    aim("Warm follow-up", &follow_up, 50, job, TimesSooner(30.0));
    aim("Warm follow-up, 99th percentile", &follow_up, 99, job, TimesSooner(10.0));
    compare("Warm follow-up", &follow_up, &[&write]);
    compare("Warm follow-up, 200 KiB prompt", &alone(|s| runs::warm_follow_up(s, inputs::LARGE_PROMPT)), &[job]);
    compare("Warm follow-up by a Message", &alone(runs::warm_comment), &[job]);
    compare("Warm follow-up by a monitor", &alone(runs::monitor), &[job]);
}

fn requests() {
    alone(|s| runs::long_turns(s, "back to back", Duration::ZERO));
    alone(|s| runs::long_turns(s, "2 s apart", Duration::from_secs(2)));
    alone(runs::quiet_spells);
}

fn pool() {
    aim("New Task from the pool", &alone(runs::start_from_pool), 50, &JOB, TimesSooner(15.0));
}

fn cold() {
    let job = baseline("Job start, new volume", alone(|s| baselines::job_start_on_a_new_volume(s, 0)));
    let with_init = baseline("The same with an init container", alone(|s| baselines::job_start_on_a_new_volume(s, 1)));
    let task = alone(runs::cold_start);
    aim("Cold Task", &task, 50, &job, TimesAsLong(1.5));
    compare("Cold Task", &task, &[&with_init]);
    compare("Follow-up that retires its Runner", &alone(runs::retirement), &[&JOB]);
    compare("Task deleted until nothing is left", &alone(runs::deletion), &[]);
}

fn recovery() {
    let rerun = baseline("Job Pod deleted until its rerun", alone(baselines::job_rerun));
    aim("Busy Pod deleted, until its continuation", &alone(runs::continuation), 50, &rerun, TimesSooner(3.0));
    compare("17 results after the leader's exit", &alone(|s| runs::reattachment(s, Exit::Graceful)), &[]);
    compare("17 results after the leader's crash", &alone(|s| runs::reattachment(s, Exit::Crash)), &[]);
}

fn throughput() {
    let jobs = baseline("Each of 50 Jobs at once", alone(baselines::job_throughput));
    let writes = baseline("Each of many API writes at once", alone(baselines::write_throughput));
    let turns = alone(scale::throughput);
    aim("Each warm turn, over 50 Tasks", &turns, 50, &jobs, TimesSooner(17.0));
    compare("Each warm turn, over 50 Tasks", &turns, &[&writes]);
}

fn gateway() {
    let (direct, through) = gateway::chunk_delays();
    compare("Streamed chunk through the gateway", &through, &[&baseline("Streamed chunk, direct", direct)]);
}

fn memory() {
    memory::idle_operator();
    alone(memory::runner);
}

fn plugin() {
    let job = &*JOB;
    alone(|s| plugin::turns(s, job));
    alone(|s| plugin::reading(s, job));
}

fn webhooks() {
    let job = &*JOB;
    alone(|s| webhooks::routine(s, job));
    alone(|s| webhooks::channel(s, job));
}

fn dashboard() {
    alone(|s| dashboard::measure(s, &s.person("baton-admin"), &mut runs::warm_task(s, "work"), "one Task"));
}

fn growth() {
    alone(|s| {
        let (mut bell, admin) = (runs::warm_task(s, "work"), s.person("baton-admin"));
        let early = scale::growth(s, &mut bell);
        plugin::listing(s, &admin);
        dashboard::measure(s, &admin, &mut bell, "10,000 Runs");
        scale::restart(s, &mut bell);
        fleet::with_fleet(s, || scale::many_runners(s, &mut bell, &early));
    });
}

/// Measures in a namespace that is gone before the next measurement begins.
fn alone<T>(measure: impl FnOnce(&Sandbox) -> T) -> T {
    let measured = measure(&Sandbox::new());
    Sandbox::remove_all();
    measured
}
