//! Many turns at once, and many objects.

use std::{ops::Range, thread, time::Duration};

use rustix::time::{ClockId, clock_gettime};

use crate::{
    bell::{Bell, RING},
    fleet,
    inputs::comments,
    process::Process,
    profile::Profile,
    runs::{all_succeed, wait_until_idle},
    samples::{Samples, time, time_until},
    support::{prelude::*, wait::within},
    table::{Baseline, Target::TimesAsLong, aim, baseline, compare, note},
};

pub const TASKS: usize = 50;
pub const HISTORY: usize = 9000;
const TURNS: usize = 10;
const ROUNDS: usize = 3;
const WRITERS: usize = 4;
const IDLE: Duration = Duration::from_secs(20);

/// The time for each turn, with all of them applied at once, so that every Task has a queue.
pub fn throughput(s: &Sandbox) -> Samples {
    s.agent(json!({}));
    let tasks: Vec<String> = (0..TASKS).map(|number| format!("task-{number}")).collect();
    tasks.iter().for_each(|task| s.start(task, "true"));
    tasks.iter().for_each(|task| wait_until_idle(s, task, task));
    let profile = Profile::begin();
    let samples = Samples::take(ROUNDS, |round| {
        let apply = |number: usize| s.follow_up(&tasks[number % TASKS], &format!("{round}-{number}"), "true");
        let is_last = all_succeed(round, TASKS * TURNS);
        let all = thread::scope(|scope| time_until(s, || scope.spawn(|| (0..TASKS * TURNS).for_each(apply)), is_last));
        all / (TASKS * TURNS) as u32
    });
    profile.print("for each of those turns", (ROUNDS * TASKS * TURNS) as f64);
    samples
}

/// Leaves a history of 10,000 Runs, of which the Task `work` has had 1,000. Returns the time of its first turns.
pub fn growth(s: &Sandbox, bell: &mut Bell) -> Baseline {
    let early = baseline("Follow-up, turns 1 to 100", follow_ups(s, bell, "early", 100));
    follow_ups(s, bell, "between", 800);
    aim("Follow-up, turns 901 to 1,000", &follow_ups(s, bell, "late", 100), 50, &early, TimesAsLong(1.5));
    Process::of(&operator::leader()).print_memory("Operator, 1,000 Runs");

    add_history(s);
    aim("Follow-up among 10,000 Runs", &follow_ups(s, bell, "crowded", 100), 50, &early, TimesAsLong(1.5));
    Process::of(&operator::leader()).print_memory("Operator, 10,000 Runs");
    early
}

pub fn restart(s: &Sandbox, bell: &mut Bell) {
    let path = format!("/apis/baton.dev/v1alpha1/namespaces/{}/runs", s.namespace);
    let list = Samples::take(ROUNDS, |_| time(|| s.kubectl(&["get", "--raw", &path]).unwrap()));
    let list = baseline("Plain list of 10,000 Runs", list);
    let start = Samples::take(ROUNDS, |round| {
        operator::scale(0);
        s.follow_up("work", round, RING);
        let rung = thread::scope(|scope| {
            scope.spawn(|| operator::scale(1));
            bell.wait();
            Duration::try_from(clock_gettime(ClockId::Boottime)).unwrap()
        });
        rung - Process::of(&operator::leader()).started()
    });
    aim("Operator start with 10,000 Runs", &start, 50, &list, TimesAsLong(2.0));
    operator::repair();
}

/// Beside the [`fleet`].
pub fn many_runners(s: &Sandbox, bell: &mut Bell, early: &Baseline) {
    thread::sleep(IDLE / 2);
    let profile = Profile::begin();
    thread::sleep(IDLE);
    profile.print("a second, 1,000 idle Runners", IDLE.as_secs_f64());
    aim("Follow-up among 1,000 Runners", &follow_ups(s, bell, "among", 100), 50, early, TimesAsLong(1.5));
    Process::of(&operator::leader()).print_memory("Operator, 1,000 Runners");

    let rollout = Samples::take(1, |round| {
        time(|| {
            operator::roll_out();
            in_parallel(0..fleet::RUNNERS, |it| s.follow_up(&format!("fleet-{it}"), &format!("{round}-{it}"), "true"));
            (0..fleet::RUNNERS).for_each(|number| drop(s.ends(&format!("{round}-{number}"), Succeeded)));
        })
    });
    compare("Operator replaced, then a turn on each Runner", &rollout, &[]);
    note("Suspicions of those 1,000 Runners", &fleet::assert_ready(s).to_string());
    Process::of(&operator::leader()).print_memory("Operator, after that");
}

pub fn in_parallel(numbers: Range<usize>, work: impl Fn(usize) + Sync) {
    thread::scope(|scope| {
        for writer in 0..WRITERS {
            let share = numbers.clone().skip(writer).step_by(WRITERS);
            scope.spawn(|| share.for_each(&work));
        }
    });
}

/// For a wait in which each look is a long list.
pub fn slowly<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    within(Duration::from_secs(900), what, || {
        thread::sleep(Duration::from_secs(5));
        probe()
    })
}

fn follow_ups(s: &Sandbox, bell: &mut Bell, prefix: &str, count: usize) -> Samples {
    Samples::take(count, |round| {
        let name = format!("{prefix}-{round}");
        let time = bell.time(|| s.follow_up("work", &name, RING));
        wait_until_idle(s, "work", &name);
        time
    })
}

/// These Runs are cancelled from the start, so that each has a status and none a Pod. Each Task gets a hundred.
fn add_history(s: &Sandbox) {
    let task = |number: usize| format!("task-{}", number / 100);
    (0..HISTORY).step_by(100).for_each(|number| drop(s.create::<Task>(&task(number), json!({"agent": "absent"}))));
    in_parallel(0..HISTORY, |number| {
        let prompt = format!("{}Review the change.", comments(fastrand::usize(..4096)));
        s.create::<Run>(&format!("run-{number}"), json!({"task": task(number), "prompt": prompt, "cancel": true}));
    });
    slowly("every Run to end", || s.list::<Run>().iter().all(Run::is_final).then_some(()));
}
