//! Single passes over hand-made worlds, for moments that a cluster shows only by chance.

use std::time::Duration;

use k8s_openapi::{api::core::v1::Pod, jiff::Timestamp};
use serde_json::{Value, json};

use super::{
    runner::handshake,
    scene::{JOURNAL, Scene, position, saved},
};
use crate::{
    api::{Agent, Hold, Marked, Run, RunPhase, Runner, RunnerPhase, Session, SessionStatus, marks},
    operator::{
        plan::Action,
        world::{Claim, Key, Kind, Object, Stored, Version},
    },
    protocol::{CommandKind, Hello, Identity, Position, Seq, ToRunner, Uid},
};

fn last_command(status: &SessionStatus) -> (u64, CommandKind) {
    status.journal.commands.last().map(|command| (command.seq.0, command.kind)).unwrap()
}

#[test]
fn a_successor_gets_no_command_before_the_projection_is_refreshed() {
    let mut scene = Scene::new();
    assert_eq!(last_command(&scene.session_after_a_pass()), (4, CommandKind::RunnerSuspend));

    scene.hear("work-2", "second", position(4));

    let status = scene.session_after_a_pass();
    assert_eq!((&status.projection.position, last_command(&status)), (&position(4), (5, CommandKind::SessionOpen)));
}

#[test]
fn a_projection_that_changed_underneath_is_judged_again() {
    let mut scene = Scene::new();
    scene.hear("work-2", "second", position(3));
    let first = saved::<Session>(&scene.pass(Kind::Session, "work")).unwrap();
    assert_eq!(first.status.as_ref().unwrap().projection.position, position(3));

    scene.session(json!({"projection": {"seq": 4, "hash": position(4).hash, "runner": "second"}}));

    // The first write names the version that it read, so the API server refuses it. The next pass keeps what is there.
    assert_ne!(Some(Version::of(&first.metadata)), scene.world.version(&first.key()));
    let status = scene.session_after_a_pass();
    assert_eq!((status.projection.position, status.hold), (position(4), None));
}

#[test]
fn a_refresh_from_another_than_the_owner_is_ignored() {
    let mut scene = Scene::new();
    scene.runner("work-1", "first", 1, json!({"phase": "Ready"}));

    scene.hear("work-1", "first", Position { seq: Seq(9), hash: "other".into() });

    let status = scene.session_after_a_pass();
    assert_eq!((status.projection.position, status.hold), (position(2), None));
}

#[test]
fn a_log_that_the_journal_does_not_bear_out_holds_the_session() {
    let other = |seq| Position { seq: Seq(seq), hash: "other".into() };
    for (logged, hold) in
        [(other(5), Hold::JournalBehindRunner), (other(3), Hold::JournalDiverged), (position(1), Hold::JournalDiverged)]
    {
        let mut scene = Scene::new();
        scene.hear("work-2", "second", logged);
        let status = scene.session_after_a_pass();
        assert_eq!((status.hold, last_command(&status).0, status.active_run), (Some(hold), 4, None));
    }
}

#[test]
fn a_runner_that_dies_at_the_probe_is_a_failed_start_unless_a_turn_is_outstanding() {
    let outstanding = json!({"seq": 2, "runner": {"name": "work-1", "uid": "first"}, "conversation": 1,
        "loss": {"message": "It died.", "at": "1970-01-01T00:00:00.000000Z"}});
    for (turn, phase) in [(Value::Null, RunPhase::Failed), (outstanding, RunPhase::Lost)] {
        let verdict_after = |failed_starts: u32| {
            let mut scene = Scene::new();
            scene.session(json!({"activeRun": {"name": "next", "uid": "run", "agent": "shell", "failedStarts": failed_starts, "turn": turn}}));
            scene.runner("work-2", "second", 2, json!({"phase": "Gone", "proof": "ContainerExited"}));
            let active = scene.session_after_a_pass().active_run.unwrap();
            assert_eq!(active.failed_starts, failed_starts + 1);
            active.verdict.map(|verdict| verdict.phase)
        };
        assert_eq!((verdict_after(1), verdict_after(2)), (None, Some(phase)));
    }
}

#[test]
fn a_stamped_run_is_read_again_before_it_is_admitted() {
    let mut scene = Scene::new();
    let stamped = json!({"annotations": {"baton.dev/stamp": "next/run"}});
    scene.put::<Run>("next", "run", json!({"metadata": stamped, "spec": {"task": "work", "prompt": "go"}}));

    let plan = scene.pass(Kind::Session, "work");

    assert_eq!(plan.actions[0], Action::Check(Key::new(Kind::Run, "test", "next"), Some(Version(scene.version))));
}

#[test]
fn a_pod_that_exists_already_is_adopted_only_if_its_owner_matches() {
    for (owner, adopted) in [("second", true), ("restored", false)] {
        let mut scene = Scene::new();
        scene.runner("work-2", "second", 2, Value::Null);
        let owner = json!([{"apiVersion": "baton.dev/v1alpha1", "kind": "Runner", "name": "work-2", "uid": owner}]);
        let metadata = json!({"ownerReferences": owner, "annotations": {"baton.dev/runner-config": "{}"}});
        scene.put::<Pod>("work-2", "pod", json!({"metadata": metadata}));

        let plan = scene.pass(Kind::Runner, "work-2");

        let recorded = saved::<Runner>(&plan).and_then(|runner| runner.status?.pod_uid);
        assert_eq!(recorded, adopted.then(|| Uid("pod".into())));
        assert_eq!(plan.actions.iter().any(|action| matches!(action, Action::Delete(_))), !adopted);
        assert!(!plan.actions.iter().any(|action| matches!(action, Action::Create(Object::Pod(_)))));
    }
}

#[test]
fn a_new_leader_does_not_count_its_own_downtime_as_silence() {
    let mut scene = Scene::new();
    scene.world.leading_since = Duration::from_secs(150);
    for (uptime, phase) in [(159, RunnerPhase::Ready), (160, RunnerPhase::Suspected)] {
        scene.uptime = Duration::from_secs(uptime);
        assert_eq!(saved::<Runner>(&scene.pass(Kind::Runner, "work-2")).unwrap().phase(), phase);
    }
}

#[test]
fn a_token_is_worth_nothing_once_a_key_is_registered_or_from_another_pod() {
    let scene = Scene::new();
    let ready = scene.world.get::<Runner>("test", "work-2").unwrap();
    let starting = Runner { status: None, ..ready.clone() };
    let hello = Hello {
        version: 7,
        namespace: "test".into(),
        runner: ready.identity(),
        key: "new".into(),
        token: String::new(),
    };
    let answer = |runner, pod: &str| {
        let bearer =
            handshake::Bearer { namespace: "test".into(), pod: Identity { name: pod.into(), uid: Uid("pod".into()) } };
        handshake::greet(Some(runner), &hello, Some(&bearer)).frame
    };
    assert_eq!(answer(&starting, "work-2"), ToRunner::Welcome { version: crate::protocol::LINK_VERSION });
    assert!(matches!(answer(&starting, "other"), ToRunner::Refused { .. }));
    assert!(matches!(answer(ready, "work-2"), ToRunner::Refused { .. }));
}

#[test]
fn a_session_whose_retention_has_ended_admits_no_run_and_keeps_no_runner() {
    let mut scene = Scene::new();
    assert!(scene.session_after_a_pass().active_run.is_some());

    let mut session = json!(scene.world.get::<Session>("test", "work"));
    session["metadata"]["annotations"] = json!({marks::FREED: "then"});
    scene.put::<Session>("work", "session", session);

    let status = scene.session_after_a_pass();
    assert!(status.active_run.is_none() && status.owner.unwrap().retirement.is_some());
}

#[test]
fn a_pod_keeps_its_busy_mark_between_turns_that_follow_closely() {
    let mut scene = Scene::new();
    let owner = json!({"apiVersion": "baton.dev/v1alpha1", "kind": "Runner", "name": "work-2", "uid": "second"});
    let metadata = json!({"labels": {marks::BUSY: "true"}, "annotations": {marks::RUNNER_CONFIG: "{}"}, "ownerReferences": [owner]});
    scene.put::<Pod>("work-2", "pod", json!({"metadata": metadata}));
    let settled = saved::<Runner>(&scene.pass(Kind::Runner, "work-2")).unwrap();
    scene.put::<Runner>("work-2", "second", json!(settled));

    scene.session(json!({"idleSince": "1969-12-31T23:59:59.400000Z"}));
    let plan = scene.pass(Kind::Runner, "work-2");
    assert_eq!((plan.actions, plan.again_in), (Vec::new(), Some(Duration::from_millis(400))));

    scene.session(json!({"idleSince": "1969-12-31T23:59:59.000000Z"}));
    let plan = scene.pass(Kind::Runner, "work-2");
    assert!(matches!(&plan.actions[..], [Action::Edit(edit)] if edit.labels[marks::BUSY].as_deref() == Some("false")));
}

#[test]
fn a_turn_is_saved_as_running_after_a_moment_and_with_the_time_of_its_report() {
    let mut scene = Scene::new();
    let turn = json!({"seq": 2, "runner": {"name": "work-2", "uid": "second"}, "conversation": 1});
    scene.session(json!({"activeRun": {"name": "next", "uid": "run", "agent": "shell", "turn": turn}}));
    let report = json!({"journal": JOURNAL, "position": position(2), "agent": "Working", "turn": {"seq": 2}});
    let (runner, report) = (Key::new(Kind::Runner, "test", "work-2"), serde_json::from_value(report).unwrap());
    scene.world.heard(&runner, &Uid("second".into()), Some(report), scene.uptime);
    let dispatched_at = |scene: &Scene| scene.session_after_a_pass().active_run?.turn?.dispatched_at.map(|at| at.0);

    let moment = scene.pass(Kind::Session, "work").again_in.unwrap();
    assert_eq!((dispatched_at(&scene), moment), (None, Duration::from_millis(100)));

    (scene.uptime, scene.wall) = (moment, scene.wall + moment);
    assert_eq!(dispatched_at(&scene), Some(Timestamp::UNIX_EPOCH));
}

#[test]
fn a_pools_runner_is_ended_although_its_task_has_a_session_on_a_later_volume() {
    let mut scene = Scene::new();
    let metadata = json!({"annotations": {marks::WORKSPACE_OF: "work/task"}, "deletionTimestamp": scene.wall});
    scene.put::<Claim>("freed", "earlier", json!({"metadata": metadata}));
    let mut spec = json!(scene.world.get::<Runner>("test", "work-2").unwrap().spec);
    (spec["session"], spec["workspaceClaim"]) = (Value::Null, json!("freed"));
    scene.put::<Runner>("freed", "member", json!({"spec": spec}));

    let plan = scene.pass(Kind::Runner, "freed");

    let passes = |check: &Action| matches!(check, Action::Check(key, version) if *version == scene.world.version(key));
    assert!(matches!(&plan.actions[..], [checks @ .., Action::Delete(_)] if checks.iter().all(passes)), "{plan:?}");
}

#[test]
fn a_run_that_was_stamped_before_the_breaker_opened_does_not_block_the_queue() {
    let mut scene = Scene::new();
    let spec = json!({"task": "work", "prompt": "look", "wake": {"reason": "Monitor"}});
    let annotations = json!({marks::STAMP: "look/monitor", marks::SOURCE: marks::CONFIRMED});
    scene.put::<Run>("look", "monitor", json!({"metadata": {"annotations": annotations}, "spec": spec}));
    scene.session(json!({"breaker": {"failures": 3, "at": "1970-01-01T00:00:00.000000Z", "message": ""}}));
    assert_eq!(scene.session_after_a_pass().active_run, None);

    scene.wall += Duration::from_secs(20);

    assert_eq!(scene.session_after_a_pass().active_run.unwrap().run.name, "look");
}

#[test]
fn an_edit_that_moves_a_run_in_the_queue_wakes_the_agent_that_rations_places() {
    let mut scene = Scene::new();
    scene.put::<Agent>("shell", "agent", json!({"spec": {"image": "image", "maxConcurrentRuns": 1}}));
    scene.world.take_wakeups();

    let labelled = json!({"metadata": {"labels": {"team": "a"}}, "spec": {"task": "work", "prompt": "go"}});
    scene.put::<Run>("next", "run", labelled);

    assert!(scene.world.take_wakeups().iter().any(|wakeup| wakeup.key.kind == Kind::Agent));
}

#[test]
fn a_stamp_wakes_the_agent_that_rations_places() {
    let mut scene = Scene::new();
    scene.put::<Agent>("shell", "agent", json!({"spec": {"image": "image", "maxConcurrentRuns": 1}}));
    let mut run = json!({"spec": {"task": "work", "prompt": "go"}, "status": {"arrival": 1}});
    scene.put::<Run>("next", "run", run.clone());
    scene.world.take_wakeups();

    run["metadata"] = json!({"annotations": {marks::STAMP: "next/run"}});
    scene.put::<Run>("next", "run", run);

    assert!(scene.world.take_wakeups().iter().any(|wakeup| wakeup.key.kind == Kind::Agent));
}

#[test]
fn a_new_leader_deletes_a_session_whose_task_is_missing() {
    let mut scene = Scene::new();
    let task = Key::new(Kind::Task, "test", "work");
    scene.world.watched_deletion(&task, Version(u64::MAX));

    scene.world.wake_all();

    assert!(scene.world.take_wakeups().iter().any(|wakeup| wakeup.key == task));
    let plan = scene.pass(Kind::Task, "work");
    assert!(matches!(plan.actions.last(), Some(Action::Delete(it)) if it.key.kind == Kind::Session), "{plan:?}");
}

#[test]
fn a_retry_is_sent_without_its_request_only_once_a_read_shows_that_run_deleted() {
    let mut scene = Scene::new();
    let retry = json!({"task": "work", "previousRun": "earlier", "wake": {"reason": "Retry"}});
    scene.put::<Run>("next", "run", json!({"spec": retry}));
    let turn = json!({"seq": 3, "runner": {"name": "work-2", "uid": "second"}, "conversation": 1});
    let mut journal = json!(scene.world.get::<Session>("test", "work").unwrap().own_status().unwrap().journal);
    let start = json!({"seq": 3, "runner": "second", "kind": "turn.start", "conversation": 1, "run": {"name": "next", "uid": "run"}});
    journal["commands"] = json!([journal["commands"][0], journal["commands"][1], start]);
    scene.session(json!({
        "owner": {"name": "work-2", "uid": "second", "commanded": true},
        "activeRun": {"name": "next", "uid": "run", "agent": "shell", "turn": turn},
        "journal": journal,
    }));

    let actions = scene.pass(Kind::Session, "work").actions;

    let check = actions.iter().position(|it| *it == Action::Check(Key::new(Kind::Run, "test", "earlier"), None));
    let send = actions.iter().position(|it| matches!(it, Action::Send(_, ToRunner::Command(_))));
    assert!(check.is_some() && check < send, "{actions:?}");
}

#[test]
fn a_pod_whose_sandbox_is_lost_after_its_init_container_is_replaced() {
    for (has_sandbox, is_gone) in [("True", false), ("False", true)] {
        let mut scene = Scene::new();
        scene.runner("work-2", "second", 2, json!({"phase": "Starting"}));
        let owner = json!({"apiVersion": "baton.dev/v1alpha1", "kind": "Runner", "name": "work-2", "uid": "second"});
        let status = json!({
            "phase": "Pending",
            "conditions": [{"type": "PodReadyToStartContainers", "status": has_sandbox}],
            "initContainerStatuses": [{"name": "install-baton", "state": {"terminated": {"exitCode": 0}}}],
            "containerStatuses": [{"name": "agent", "state": {"waiting": {"reason": "PodInitializing"}}}],
        });
        let metadata = json!({"annotations": {marks::RUNNER_CONFIG: "{}"}, "ownerReferences": [owner]});
        scene.put::<Pod>("work-2", "pod", json!({"metadata": metadata, "status": status}));

        let runner = saved::<Runner>(&scene.pass(Kind::Runner, "work-2")).unwrap();

        assert_eq!((runner.is_gone(), runner.status.unwrap().preempted), (is_gone, is_gone));
    }
}
