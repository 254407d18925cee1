use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use baton::protocol::{Ending, FarewellCause, RunnerConfig};
use rustix::process::Signal;

use crate::harness::{BUSY, Setup, assert_mentions, prompt, state};

#[tokio::test]
async fn sigterm_ends_a_stubborn_detached_child_before_the_farewell_whatever_the_agent_answers() {
    let mut runner = Setup::shell().open().await;
    let stubborn = r#"(setsid sh -c 'trap "" TERM HUP; echo $$ > stubborn; exec sleep 120' &)"#;
    let turn = runner.begin("run", prompt(&format!("trap 'exit 0' TERM; {stubborn}; {BUSY}")));
    let pids = [runner.pid("stubborn").await, runner.pid("pid").await];
    runner.signal(Signal::TERM);

    assert_eq!(runner.farewell().await.cause, FarewellCause::Terminated);
    assert_eq!(pids.map(state), [None, None]);
    assert_eq!(runner.outcome(&turn).await.ending, Ending::Interrupted);
    runner.dismiss().await;
    assert_mentions(&runner.read("last-words"), &["SIGTERM"]);
}

#[tokio::test]
async fn a_process_that_keeps_forking_and_exiting_is_caught() {
    let mut runner = Setup::shell().open().await;
    let hopper = "hop() { [ $1 -lt 900 ] && { echo $1 >> hops; hop $(($1 + 1)) & }; }; hop 0";
    runner.turn("run", &format!("{hopper}; until [ $(wc -l < hops) -gt 20 ]; do :; done")).await;

    let hops = runner.read("volume/workspace/hops");
    assert_eq!(runner.turn("next", "sleep 0.1; cat hops").await.result, hops);
}

#[tokio::test]
async fn a_command_killed_by_a_signal_is_a_loss() {
    let mut runner = Setup::shell().open().await;
    assert_eq!(runner.turn("run", "echo dying >&2; kill -KILL $$").await.ending, Ending::Interrupted);

    let farewell = runner.farewell().await;
    assert_eq!(farewell.cause, FarewellCause::AgentDied);
    assert_mentions(&farewell.message, &["SIGKILL", "dying"]);
    runner.dismiss().await;
}

#[tokio::test]
async fn sigterm_leaves_a_finished_turn_its_outcome() {
    let mut runner = Setup::shell().open().await;
    let outcome = runner.turn("run", "echo done").await;
    runner.signal(Signal::TERM);

    let report = runner.operator.report(|report| report.farewell.is_some()).await;
    assert_eq!(report.turn.unwrap().outcome, Some(outcome));
    runner.dismiss().await;
}

#[test]
fn an_installed_copy_runs_and_says_what_configuration_it_lacks() {
    let dir = tempfile::tempdir().unwrap();
    assert!(
        Command::new(env!("CARGO_BIN_EXE_baton-runner")).arg("install").arg(dir.path()).status().unwrap().success()
    );
    let copy = dir.path().join("baton-runner");
    assert_eq!(fs::metadata(&copy).unwrap().permissions().mode() & 0o777, 0o755);

    let output = Command::new(copy).args(["run", "--termination-log=words"]).current_dir(&dir).output().unwrap();
    assert!(!output.status.success());
    assert_mentions(&fs::read_to_string(dir.path().join("words")).unwrap(), &[RunnerConfig::VARIABLE]);
}
