//! What Baton takes.

use std::{collections::HashSet, fs, thread, time::Duration};

use k8s_openapi::jiff::Timestamp;

use crate::{
    FAST_ROUNDS, SLOW_ROUNDS,
    bell::{Bell, RING, make_fifo},
    inputs::comments,
    profile::Profile,
    samples::{Samples, time, time_until},
    support::prelude::*,
};

const BUSY_RUNNERS: usize = 17;
const SETTLE: Duration = Duration::from_secs(3);
const SPELL: Duration = Duration::from_secs(10);

pub fn cold_start(s: &Sandbox) -> Samples {
    s.agent(json!({}));
    Samples::take(2 * SLOW_ROUNDS, |name| {
        let time = Bell::time_on_new_volume(s, || s.start(name, RING));
        s.ends(name, Succeeded);
        time
    })
}

/// The padding comes first, so the bell rings once the whole prompt has arrived.
pub fn warm_follow_up(s: &Sandbox, padding: usize) -> Samples {
    let mut bell = warm_task(s, "work");
    let profile = Profile::begin();
    let samples = Samples::take(FAST_ROUNDS, |name| {
        let prompt = format!("{}{RING}", comments(padding));
        let time = bell.time(|| s.follow_up("work", name, &prompt));
        wait_until_idle(s, "work", name);
        time
    });
    profile.print(&format!("a turn, with {} KiB of prompt", padding / 1024), FAST_ROUNDS as f64);
    samples
}

/// What a turn costs that lasts long enough to be shown as running.
pub fn long_turns(s: &Sandbox, manner: &str, pause: Duration) {
    warm_task(s, "work");
    thread::sleep(SETTLE);
    let profile = Profile::begin();
    for run in (0..SLOW_ROUNDS).map(|round| format!("round-{round}")) {
        s.follow_up("work", &run, "sleep 0.5");
        wait_until_idle(s, "work", &run);
        thread::sleep(pause);
    }
    profile.print(&format!("a turn of 0.5 s, {manner}"), SLOW_ROUNDS as f64);
}

/// What a Task costs while nothing happens, and while its turn prints.
pub fn quiet_spells(s: &Sandbox) {
    let watch = |state: &str| {
        thread::sleep(SETTLE);
        let profile = Profile::begin();
        thread::sleep(SPELL);
        profile.print(&format!("a second, {state}"), SPELL.as_secs_f64());
    };
    warm_task(s, "work");
    watch("one idle Runner");
    s.follow_up("work", "streaming", "while sleep 0.02; do date; done");
    watch("one streaming turn");
}

pub fn warm_comment(s: &Sandbox) -> Samples {
    let mut bell = warm_task(s, "work");
    Samples::take(FAST_ROUNDS / 4, |name| {
        let spec = json!({"task": "work", "text": RING, "author": {"user": "admin"}});
        let time = bell.time(|| drop(s.create::<Message>(name, spec)));
        let carrier = eventually("the Message's Run", || s.get::<Message>(name).status?.run);
        wait_until_idle(s, "work", &carrier);
        time
    })
}

pub fn start_from_pool(s: &Sandbox) -> Samples {
    s.agent(json!({"warmRunners": 1}));
    Samples::take(2 * SLOW_ROUNDS, |name| {
        let time = pool_bell(s).time(|| s.start(name, RING));
        assert!(s.get::<Runner>(&s.ends(name, Succeeded).runner.unwrap()).spec.session.is_none(), "it started cold");
        time
    })
}

/// From the time that a monitor names, which is a whole second, until its prompt.
pub fn monitor(s: &Sandbox) -> Samples {
    let mut bell = warm_task(s, "work");
    Samples::take(SLOW_ROUNDS / 2, |_| {
        let at = Timestamp::from_second(Timestamp::now().as_second() + 2).unwrap();
        s.patch::<Task>("work", json!({"spec": {"monitor": {"at": at.to_string(), "prompt": RING}}}));
        bell.wait();
        Timestamp::now().duration_since(at).try_into().unwrap()
    })
}

/// A follow-up after a change of the Agent, which retires the warm Runner.
pub fn retirement(s: &Sandbox) -> Samples {
    let mut bell = warm_task(s, "work");
    Samples::take(SLOW_ROUNDS, |name| {
        let time = bell.time(|| (s.set_version(name), s.follow_up("work", name, RING)));
        wait_until_idle(s, "work", name);
        time
    })
}

pub fn deletion(s: &Sandbox) -> Samples {
    s.agent(json!({}));
    Samples::take(SLOW_ROUNDS / 2, |name| {
        s.start(name, "true");
        s.started_pod(&s.ends(name, Succeeded).runner.unwrap());
        time(|| (s.delete::<Run>(name), s.wait_for_no_leftovers()))
    })
}

pub fn continuation(s: &Sandbox) -> Samples {
    let mut bell = warm_task(s, "work");
    let prompt = format!(r#"{RING}; [ "$BATON_WAKE" = Continuation ] || sleep 1000"#);
    Samples::take(SLOW_ROUNDS, |name| {
        s.follow_up("work", name, &prompt);
        bell.wait();
        let running = s.wait(name, "run", |run: &Run| run.phase() == Running);
        let pod = s.started_pod(&running.status.unwrap().runner.unwrap());
        let time = bell.time(|| s.delete::<Pod>(pod.name()));
        wait_until_idle(s, "work", &s.continuation(name));
        time
    })
}

#[derive(Clone, Copy)]
pub enum Exit {
    Graceful,
    Crash,
}

/// The turns end as the leader goes, and the clock stops when the last result is recorded. It starts before the call
/// that ends the leader, so the time includes the signal's way there.
pub fn reattachment(s: &Sandbox, exit: Exit) -> Samples {
    s.agent(json!({}));
    let tasks = s.many_busy(BUSY_RUNNERS);
    for task in &tasks {
        s.finish(task);
        make_fifo(&task.witness.file("gate"));
    }
    Samples::take(3, |round| {
        operator::repair();
        let gates: Vec<_> = tasks.iter().map(|task| wait_at_gate(s, task, round)).collect();
        let leader = operator::leader();
        let end_leader_and_turns = || {
            match exit {
                Exit::Crash => operator::kill(&leader).unwrap(),
                Exit::Graceful => {
                    operator::stop(&leader);
                    // Or the old leader would record the results on its way out.
                    until("the Lease to be released", || operator::holder().as_deref() != Some(leader.name()));
                }
            }
            drop(gates);
        };
        time_until(s, end_leader_and_turns, all_succeed(round, BUSY_RUNNERS))
    })
}

/// Starts a turn that ends the moment that the returned file is closed.
fn wait_at_gate(s: &Sandbox, task: &Busy, round: &str) -> fs::File {
    let run = format!("{round}-{}", task.run);
    let gate = fs::File::options().read(true).write(true).open(task.witness.file("gate")).unwrap();
    s.follow_up(&task.run, &run, r#"{ touch "$BATON_RUN"; cat; } <gate"#);
    until("the turn to reach its gate", || task.witness.file(&run).exists());
    gate
}

pub fn warm_task(s: &Sandbox, task: &str) -> Bell {
    s.agent(json!({"idleTimeout": "1h"}));
    s.start(task, "true");
    wait_until_idle(s, task, task);
    Bell::hang(&s.list()[0])
}

/// For [`time_until`]: true once so many of the Runs whose names start with `round` have succeeded.
pub fn all_succeed(round: &str, count: usize) -> impl FnMut(&Run) -> bool {
    let mut succeeded = HashSet::new();
    move |run| {
        succeeded.extend((run.phase() == Succeeded && run.name().starts_with(round)).then(|| run.name().to_owned()));
        succeeded.len() == count
    }
}

/// Waits for a pool of one, and hangs a bell on its volume.
pub fn pool_bell(s: &Sandbox) -> Bell {
    let member = s.warm_pool(1, |_| true).remove(0);
    Bell::hang(&s.get(&s.get::<Runner>(&member).spec.workspace_claim))
}

pub fn wait_until_idle(s: &Sandbox, task: &str, run: &str) {
    s.ends(run, Succeeded);
    s.wait(task, "be idle", |session: &Session| session.active_run().is_none());
}
