//! Each verb of `kubectl baton`, under the chart's roles.

use std::process::Stdio;

use crate::support::{model::model_call, plugin::assert_has, prelude::*};

pub fn tests() -> Vec<Trial> {
    trials![
        run_follows_a_continuation_and_explain_leads_to_the_retry,
        a_viewer_reads_a_volume_whose_pod_is_gone_and_yields_to_a_runner,
        a_user_starts_follows_up_pauses_and_cancels,
        diff_shows_commits_and_untracked_files_beside_a_live_runner,
        run_follows_an_automatic_retry,
        questions_are_answered_by_an_approver_or_in_the_chat,
        trigger_doctor_and_completion_need_no_runner,
    ]
}

fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

fn wait_for_no_readers(s: &Sandbox) {
    s.wait_for_none::<Reader>();
    until("the Readers' Pods to go", || s.list::<Pod>().iter().all(|pod| !pod.name().contains("-reader-")));
}

fn run_follows_a_continuation_and_explain_leads_to_the_retry(s: &Sandbox) {
    let (user, viewer) = (s.person("baton-user"), s.person("baton-viewer"));
    s.agent(json!({}));
    let prompt = format!("echo \"begun by $BATON_WAKE\"\n{}", witness::gated());
    let mut run = user.start(&["run", "--agent", AGENT, "--name", "work", &prompt]);
    run.prints("begun by Request");
    let first = s.working("work", "work");
    s.lose(&first, PodFault::Delete);
    run.prints("begun by Continuation");
    let second = s.continued(&first);
    s.lose(&second, PodFault::Delete);

    let (out, err) = run.exits(4);
    assert_eq!(out, "begun by Request\nbegun by Continuation\n");
    assert_has(&err, &["Run work: Lost.", &format!("Run {} takes the work over", second.run), "kubectl baton explain"]);
    s.task_becomes("work", TaskPhase::Blocked);
    s.create::<Task>("newer", json!({"agent": AGENT}));
    s.task_becomes("newer", TaskPhase::Idle);
    let tree = ["task/work", "Blocked", "run/work", "went on as", "ContinuationUsed", "runner/", "task/newer"];
    assert_has(&viewer.does(&["status"]), &tree);
    let story = viewer.does(&["explain", "work"]);
    let unblock = format!("kubectl baton retry -n {} {}\n", s.namespace, second.run);
    let first_run = ["Run work is Lost", "user is baton-user", &first.pod, "Proof", "Pod was deleted", "The last row"];
    assert_has(&story, &first_run);
    assert_has(&story, &["Baton continues the lost Run work", "The row ContinuationUsed", "Projection", &unblock]);
    assert_eq!(viewer.does(&["explain", "task/work"]), story);

    user.is_told(&["retry", "work"], "already has its one successor");
    viewer.is_told(&["retry", &second.run], "Ask an admin for a role");
    assert_eq!(
        user.start(&["retry", "--follow", &second.run, "wc -l <witness >/dev/null && echo kept"]).exits(0).0,
        "kept\n"
    );
    wait_for_no_readers(s);
}

fn a_viewer_reads_a_volume_whose_pod_is_gone_and_yields_to_a_runner(s: &Sandbox) {
    let viewer = s.person("baton-viewer");
    s.agent(json!({"idleTimeout": "1s", "workspace": {"accessMode": "ReadWriteOncePod"}}));
    // Two pages of transcript, and then what would set a terminal's title, clear it, and begin a C1 sequence.
    let prompt = r"seq 900000; printf '\033]0;title\007\033[2J\302\233last\n' | tee note";
    s.start("work", prompt);
    s.suspension_after(&s.ends("work", Succeeded));
    assert!(s.kubectl(&["--as=baton-viewer", "auth", "can-i", "create", "pods", "--subresource=exec"]).is_err());

    let readable = viewer.start(&["logs", "work"]);
    let numbers: String = (1..=900_000).map(|number| format!("{number}\n")).collect();
    assert!(readable.exits(0).0 == format!("> {prompt}\n{numbers}]0;titlelast\n[turn ended: Completed]\n"));
    let diff = viewer.does(&["diff", "work"]);
    assert_eq!(diff, "--- /dev/null\n+++ b/note\n@@ -0,0 +1,1 @@\n+\\u001b]0;title\\u0007\\u001b[2J\\u009blast\n");
    s.stranger("nobody").is_told(&["logs", "work"], "Ask an admin for a role");

    let mut unread = viewer.command(&["logs", "work"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(unread.stdout.take());
    let unread = unread.wait_with_output().unwrap();
    assert!(unread.status.success() && unread.stderr.is_empty(), "{unread:?}");
    wait_for_no_readers(s);

    // Only one Pod may have this volume, so the Runner starts only if the Reader makes way.
    s.create::<Reader>("squatter", json!({"task": "work", "run": "work", "follow": true, "offset": 1 << 30}));
    let pod = eventually("the Reader's Pod", || s.get::<Reader>("squatter").status?.pod);
    let spec = s.get::<Pod>(&pod).spec.unwrap();
    assert!(spec.containers[0].volume_mounts.iter().flatten().all(|mount| mount.read_only == Some(true)));
    assert_eq!((spec.volumes.unwrap().len(), s.get::<Session>("work").owner()), (1, None));
    s.follow_up("work", "next", "true");
    wait_for_no_readers(s);
    s.ends("next", Succeeded);
}

fn a_user_starts_follows_up_pauses_and_cancels(s: &Sandbox) {
    let user = s.person("baton-user");
    user.is_told(&["run", "--agent", AGENT, " "], "there is no prompt");
    let mut run = user.start(&["run", "--agent", AGENT, "--name=work"]);
    run.types(r"printf 'one\033[2J\302\233\n' | tee note");
    drop(run.child.stdin.take());
    run.prints("AgentNotFound");
    s.agent(json!({}));
    assert_eq!(run.exits(0).0, "one\n");
    assert_eq!(s.get::<Run>("work").spec.responsible.user.unwrap(), "baton-user");

    let failed = parse(&user.start(&["say", "work", "-o", "json", "cat note; exit 3"]).exits(1).0);
    assert_eq!(failed["status"]["result"], "one\x1b[2J\u{9b}\n");
    user.is_told(&["say", "nothing", "true"], "not found");

    user.does(&["pause", "work"]);
    let held = user.does(&["say", "work", "--detach", r"printf 'two\302\233\n'; sleep 600"]);
    let held = held.trim();
    s.waits_because(held, Reason::TaskPaused, "");
    assert_has(&user.does(&["explain", held]), &["TaskPaused", "kubectl baton resume"]);
    user.is_told(&["logs", held], "has had no turn");
    let mut logs = user.start(&["logs", held, "--follow", "-o", "json"]);
    user.does(&["resume", "work"]);
    logs.prints(r#""text":"two\u009b\n""#);
    user.is_told(&["retry", held], "has not ended");
    user.does(&["cancel", held]);

    s.ends(held, Cancelled);
    let kinds: Vec<_> = logs.exits(0).0.lines().map(|line| parse(line)["type"].take()).collect();
    assert_eq!(kinds, ["prompt", "output", "end"]);
    user.is_told(&["cancel", "work"], "has already ended as Succeeded");
    let tree: Value = serde_saphyr::from_str(&user.does(&["status", "work", "-o", "yaml"])).unwrap();
    let phases = tree["tasks"][0]["runs"].as_array().unwrap().iter().map(|run| run["status"]["phase"].clone());
    assert_eq!(phases.collect::<Vec<_>>(), ["Succeeded", "Failed", "Cancelled"]);
    user.is_told(&["status", "-A"], "at the cluster scope");
    wait_for_no_readers(s);
}

fn diff_shows_commits_and_untracked_files_beside_a_live_runner(s: &Sandbox) {
    let viewer = s.person("baton-viewer");
    crate::git::install(s, "team/app", json!({}));
    s.start("work", r"echo more >>README; git commit -qam Extend; printf 'dos\r\n' >new");
    s.ends("work", Succeeded);

    let (readable, raw) = (viewer.start(&["diff", "work"]), viewer.command(&["diff", "work", "--raw"]).output());

    assert_has(&readable.exits(0).0, &["+++ b/README", " main\n+more\n", "+++ b/new", "+dos\\u000d\n"]);
    assert!(raw.unwrap().stdout.ends_with(b"+dos\r\n"));
    assert_has(&viewer.does(&["explain", "work"]), &["It left baton/work at", "not pushed"]);
}

fn run_follows_an_automatic_retry(s: &Sandbox) {
    let user = s.person("baton-user");
    s.model_agent(json!({}));

    let run = user.start(&["run", "--agent", AGENT, "--name=work", &model_call(json!({"fail": 503, "times": 1}))]);

    assert_has(&run.exits(0).1, &["Run work: Failed.", "takes the work over", "Succeeded."]);
    assert_has(
        &user.does(&["explain", "work"]),
        &["ProviderFailed", "is its AutomaticRetry", "Baton retries Run work"],
    );
}

fn questions_are_answered_by_an_approver_or_in_the_chat(s: &Sandbox) {
    let (user, approver, admin) = (s.person("baton-user"), s.person("baton-approver"), s.person("baton-admin"));
    s.start_with(s.asking_agent(), "work", "asks");
    let (first, _) = s.asked("work", "touch first");
    assert_has(&user.does(&["explain", "work"]), &["is Waiting", "command | touch first", "baton approve", &first]);
    user.is_told(&["approve", &first], "Ask an admin for a role");
    assert_has(&approver.start(&["approve", &first]).exits(0).1, &["touch first"]);
    approver.is_told(&["deny", &first], "already answered: Allow");
    s.asked("work", "touch second");
    approver.does(&["deny", "work"]);
    assert_eq!(s.ends("work", Succeeded).result, "first: once. second: no. ");

    let mut chat = admin.start(&["chat", "work"]);
    chat.types("asks\n");
    chat.prints("command | touch first");
    chat.types("maybe\nn\n");
    chat.prints("command | touch second");
    chat.types("y\nhello\n");
    assert_has(&chat.exits(0).0, &["first: no. second: once.", "in s"]);
    assert_has(&user.does(&["status"]), &["task/work", "30 tokens in, 6 out", "run/work", "10 tokens in, 2 out"]);

    let crashed = user.does(&["say", "work", "--detach", "crash"]);
    s.lost(crashed.trim());
    let [plain, verbose] =
        [&[][..], &["--verbose"]].map(|flag| user.start(&[&["logs", crashed.trim()], flag].concat()));
    let plain = plain.exits(0).0;
    assert!(plain.contains("[tool] git push") && plain.contains("own log is left out") && !plain.contains("! out of"));
    assert_has(&verbose.exits(0).0, &["! out of memory"]);
}

fn trigger_doctor_and_completion_need_no_runner(s: &Sandbox) {
    let (user, admin) = (s.person("baton-user"), s.person("baton-admin"));
    s.create::<Routine>("report", json!({"schedule": "0 0 29 2 *", "task": {"agent": "absent", "prompt": "true"}}));
    admin.does(&["pause", "routine/report"]);
    assert!(s.get::<Routine>("report").spec.suspend);
    user.is_told(&["trigger", "report"], "Ask an admin for a role");
    admin.does(&["trigger", "report"]);
    let task = eventually("the Routine's Task", || s.list::<Task>().pop());

    let complete = |words: &[&str]| user.does(&[&["completion", "words", "--"], words].concat());
    assert_eq!(complete(&["d"]), "diff\ndeny\ndashboard\ndoctor\n:4\n");
    assert_eq!(complete(&["logs", "--fo"]), "--follow\n:4\n");
    assert_eq!(complete(&["-n", &s.namespace, "say", "--as=baton-user", "rep"]), format!("{}\n:4\n", task.name()));
    assert_has(&user.does(&["completion", "bash"]), &["complete -F"]);

    let report = user.does(&["doctor"]);
    assert_has(&report, &["Ok       Resources", "Unknown  Operator", "start Runs; and may not answer Approvals"]);
    // The checks that reach beyond the namespace take a cluster admin.
    let root = || cluster::run(crate::support::plugin::BINARY, &["doctor", "-n", &s.namespace]);
    assert_has(&root().unwrap(), &["Ok       Operator", "Ok       Storage", "Ok       Pod Security"]);
    s.agent(json!({"workspace": {"storageClassName": "misspelt"}}));
    root().unwrap_err();
    assert_has(&s.stranger("nobody").start(&["doctor"]).exits(1).0, &["Failed   Rights"]);
}
