//! Real agents, in waits that are too long for the cluster tests.

use std::time::Duration;

use crate::support::{prelude::*, scripted::for_each_agent, wait::within};

pub fn tests() -> Vec<Trial> {
    for_each_agent("keeps_its_call_through_the_longest_hold", waits_for_a_reset)
}

fn waits_for_a_reset(s: &Sandbox, agent: &str) {
    s.start_with(agent, "work", "[[limited: 235]] [[run: echo done]]");
    s.waits_because("work", Reason::UsageLimit, "resets at");

    within(Duration::from_secs(360), "the Run to end", || s.find::<Run>("work").filter(Run::is_final));

    let result = s.ends("work", Succeeded).result;
    assert!(result.contains("The command printed: done"), "{result}");
}
