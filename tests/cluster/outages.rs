//! The operator or the API server goes away under busy Runners.

use baton::runner::record::Record;

use crate::support::{faults::signal, prelude::*};

pub fn tests() -> Vec<Trial> {
    trials![
        a_rollout_and_a_killed_leader_lose_no_turn_and_no_question,
        a_leader_that_wakes_after_its_replacement_does_no_harm,
        what_happens_without_an_operator_is_settled_on_its_return,
        an_api_outage_pauses_a_turn_and_then_resumes_it,
    ]
}

fn a_rollout_and_a_killed_leader_lose_no_turn_and_no_question(s: &Sandbox) {
    // With no allowance, a reattachment that used an attempt or a continuation would show.
    s.agent(json!({"recovery": {"maxStartAttempts": 1, "maxContinuations": 0}}));
    s.start_with(s.asking_agent(), "asking", "asks");
    let busy = s.many_busy(3);
    let (question, _) = s.asked("asking", "touch first");

    operator::roll_out();
    s.finish(&busy[0]);
    s.start("starting", &witness::quick());
    eventually("a Pod for the dying leader to leave behind", || s.list::<Pod>().get(busy.len() + 1).map(drop));
    operator::kill_leader();
    s.decide(&question, "Allow");

    s.decide(&s.asked("asking", "touch second").0, "Deny");
    assert_eq!(s.ends("asking", Succeeded).result, "first: once. second: no. ");
    busy.iter().for_each(|busy| s.finish(busy));
    s.ends("starting", Succeeded);
    s.follow_up(&busy[0].run, "later", &witness::quick());
    assert_eq!(s.ends("later", Succeeded).runner.as_ref(), Some(&busy[0].pod));
    assert_eq!(s.list::<Runner>().len(), busy.len() + 2);
}

/// A replica that is stopped until this is dropped.
struct Frozen(Pod);

impl Drop for Frozen {
    fn drop(&mut self) {
        // This fails only if the kubelet has replaced the container meanwhile.
        signal(&self.0, "SIGCONT").ok();
    }
}

fn a_leader_that_wakes_after_its_replacement_does_no_harm(s: &Sandbox) {
    s.agent(json!({}));
    let first = s.busy("work");
    s.follow_up("work", "queued", &witness::quick());
    let old = Frozen(operator::leader());
    signal(&old.0, "SIGSTOP").unwrap();

    s.lose(&first, PodFault::Delete);
    let second = s.continued(&first);
    drop(old);

    second.witness.wait_for_ticks(&second.run, 10);
    s.finish(&second);
    s.ends("queued", Succeeded);
    first.witness.assert_turns(&["work", &second.run, "queued"]);
    assert_eq!((s.list::<Run>().len(), s.list::<Runner>().len()), (3, 2));
}

fn what_happens_without_an_operator_is_settled_on_its_return(s: &Sandbox) {
    s.agent(json!({"recovery": {"permit": "10m"}}));
    s.named_agent("brief", json!({"recovery": {"permit": "4s"}}));
    let [finished, finished_then_killed, deleted, clock] = s.many_busy(4).try_into().ok().unwrap();
    let paused = s.busy_with("brief", "paused");
    operator::scale(0);

    for busy in [&finished, &finished_then_killed] {
        busy.witness.open_gate(&busy.run);
    }
    until("the result to reach the Runner's log", || logs_an_end(&finished_then_killed.witness));
    s.lose(&finished_then_killed, PodFault::KillRunner);
    s.lose(&deleted, PodFault::ForceDelete);
    wait_for_pause(&paused, &clock);
    operator::scale(operator::REPLICAS);

    for busy in [&finished, &finished_then_killed, &paused, &clock] {
        s.finish(busy);
        assert_eq!(s.ends(&busy.run, Succeeded).result.trim(), "Request");
        busy.witness.assert_turns(&[&busy.run]);
    }
    s.finish(&s.continued(&deleted));
    assert_eq!(
        s.get::<Runner>(&paused.pod).status.unwrap().suspicions,
        0,
        "the operator's downtime counted as silence"
    );
}

fn an_api_outage_pauses_a_turn_and_then_resumes_it(s: &Sandbox) {
    s.agent(json!({"warmRunners": 1, "recovery": {"permit": "4s"}}));
    s.warm_pool(1, |_| true);
    s.named_agent("tireless", json!({"recovery": {"permit": "Never"}}));
    let (paused, clock) = (s.busy("paused"), s.busy_with("tireless", "clock"));

    cluster::script(&["stop-api"]);
    wait_for_pause(&paused, &clock);
    cluster::script(&["start-api"]);

    paused.witness.wait_for_ticks(&paused.run, 1);
    s.finish(&paused);
    s.finish(&clock);
    assert_eq!(s.get::<Session>("paused").owner().unwrap().runner.name, paused.pod);
    assert_eq!(s.list::<Run>().len(), 2);
}

/// Silence is measured against a turn that works on, so that a slow machine can't pass for a pause.
fn wait_for_pause(paused: &Busy, clock: &Busy) {
    until("the turn to pause", || {
        let before = paused.witness.ticks(&paused.run);
        clock.witness.wait_for_ticks(&clock.run, 10);
        paused.witness.ticks(&paused.run) == before
    });
}

fn logs_an_end(witness: &Witness) -> bool {
    let is_end = |line| matches!(Record::decode(line), Some(Ok(Record::Ended(_))));
    let logs = std::fs::read_dir(witness.volume.join("logs")).unwrap();
    let logs: Vec<u8> = logs.flat_map(|log| std::fs::read(log.unwrap().path()).unwrap()).collect();
    logs.split_inclusive(|byte| *byte == b'\n').any(is_end)
}
