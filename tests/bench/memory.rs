//! What Baton's processes hold while they have little to keep.

use std::fs;

use crate::{inputs::comments, process::Process, runs::warm_task, support::prelude::*};

pub fn idle_operator() {
    operator::roll_out();
    Process::of(&operator::leader()).print_memory("Operator, idle");
}

pub fn runner(s: &Sandbox) {
    warm_task(s, "work");
    for megabytes in [1, 100] {
        let pod = s.started_pod(&print(s, "work", megabytes).runner.unwrap());
        Process::of(&pod).print_memory(&format!("Runner, after {megabytes} MB of output"));
    }
}

/// Has the Run `prints-MEGABYTES` print that much.
pub fn print(s: &Sandbox, task: &str, megabytes: u64) -> RunStatus {
    fs::write(s.witness(task).volume.join("text"), comments(500_000)).unwrap();
    let run = format!("prints-{megabytes}");
    s.follow_up(task, &run, &format!("while cat /baton/text; do :; done | head -c {megabytes}000000"));
    s.ends(&run, Succeeded)
}
