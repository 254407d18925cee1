//! kubectl and the plugin. Each time includes the start of kubectl, which finds the plugin.

use std::{
    fs, io,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use crate::{
    SLOW_ROUNDS,
    bell::RING,
    inputs::{LARGE_PROMPT, comments},
    memory,
    process::Process,
    runs::{pool_bell, wait_until_idle, warm_task},
    samples::{Samples, time, time_until},
    scale::HISTORY,
    support::{plugin::Person, prelude::*},
    table::{Baseline, baseline, compare},
};

const LARGE_ROUNDS: usize = 3;

/// Manifests, and the verbs that start or stop a turn.
pub fn turns(s: &Sandbox, job: &Baseline) {
    let (mut bell, admin) = (warm_task(s, "work"), s.person("baton-admin"));
    let get = baseline("kubectl get of one Run", exits(SLOW_ROUNDS, || s.kubectl(&["get", "brun", "work"]).unwrap()));
    let row = |name: &str, samples| compare(name, &samples, &[&get, job]);
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_str().unwrap();
    let at_rest = || {
        until("every Run to end", || s.list::<Run>().iter().all(Run::is_final));
        wait_until_idle(s, "work", "work");
    };

    for (size, padding) in [("", 0), (", 200 KiB", LARGE_PROMPT)] {
        let prompt = format!("{}{RING}", comments(padding));
        let apply = Samples::take(SLOW_ROUNDS, |round| {
            let (metadata, spec) =
                (json!({"name": format!("{round}-{padding}")}), json!({"task": "work", "prompt": prompt}));
            let run = json!({"apiVersion": "baton.dev/v1alpha1", "kind": "Run", "metadata": metadata, "spec": spec});
            fs::write(path, run.to_string()).unwrap();
            at_rest();
            bell.time_beside(|| s.kubectl(&["apply", "--server-side", "--filename", path]).unwrap())
        });
        row(&format!("kubectl apply until the prompt{size}"), apply);
        fs::write(path, prompt).unwrap();
        let say = Samples::take(SLOW_ROUNDS, |_| {
            at_rest();
            bell.time_beside(|| finish(admin.command(&["say", "work", "--file", path])))
        });
        row(&format!("say until the prompt{size}"), say);
    }
    row(
        "say until it has printed the answer",
        exits(SLOW_ROUNDS, || finish(admin.command(&["say", "work", "echo hi"]))),
    );

    let mut chat = admin.start(&["chat", "work"]);
    let lines = Samples::take(SLOW_ROUNDS, |_| {
        at_rest();
        bell.time(|| chat.types(&format!("{RING}\n")))
    });
    row("A line in chat until the prompt", lines);
    chat.exits(0);

    let (mut cancels, mut retries) = (Vec::new(), Vec::new());
    for run in (0..SLOW_ROUNDS).map(|round| format!("endless-{round}")) {
        s.follow_up("work", &run, "sleep 1000");
        s.wait(&run, "run", |run: &Run| run.phase() == Running);
        let is_cancelled = |it: &Run| it.name() == run && it.phase() == Cancelled;
        cancels.push(time_until(s, || admin.start(&["cancel", &run]), is_cancelled));
        at_rest();
        retries.push(bell.time_beside(|| finish(admin.command(&["retry", &run, RING]))));
    }
    row("cancel until the Run is Cancelled", cancels.into_iter().collect());
    row("retry until the prompt", retries.into_iter().collect());

    for verb in [&["pause", "work"][..], &["resume", "work"], &["status"], &["explain", "work"], &["doctor"]] {
        compare(verb[0], &exits(SLOW_ROUNDS, || finish(admin.command(verb))), &[&get]);
    }

    s.change_agent(json!({"warmRunners": 1}));
    s.routine("nightly", RING, json!({"concurrencyPolicy": "Enqueue"}));
    for verb in [&["run", "--agent", AGENT, RING][..], &["trigger", "nightly"]] {
        let starts = Samples::take(SLOW_ROUNDS / 2, |_| {
            s.routine_says("nightly", Reason::Idle, "");
            let time = pool_bell(s).time_beside(|| finish(admin.command(verb)));
            at_rest();
            time
        });
        row(&format!("{} until the prompt, from the pool", verb[0]), starts);
    }

    let asker = s.asking_agent();
    s.create::<Task>("asking", json!({"agent": asker}));
    let approvals = Samples::take(SLOW_ROUNDS, |run| {
        s.follow_up("asking", run, "asks");
        s.decide(&s.asked(run, "touch first").0, "Allow");
        s.asked(run, "touch second");
        time_until(s, || admin.start(&["approve", run]), |it: &Run| it.name() == run && it.phase() == Succeeded)
    });
    compare("approve until the turn has ended", &approvals, &[&get]);
}

/// Over the Runs that [`crate::scale::growth`] has left.
pub fn listing(s: &Sandbox, viewer: &Person) {
    let lists =
        |command: &dyn Fn() -> String| exits(LARGE_ROUNDS, || assert_eq!(command().matches("run-").count(), HISTORY));
    let get = baseline("kubectl get, 10,000 Runs", lists(&|| s.kubectl(&["get", "runs.baton.dev"]).unwrap()));
    compare("status --all, 10,000 Runs", &lists(&|| finish(viewer.command(&["status", "--all"]))), &[&get]);
    for verb in ["status", "explain"] {
        let samples = exits(LARGE_ROUNDS, || finish(viewer.command(&[verb, "work"])));
        compare(&format!("{verb} of a Task with 1,000 of them"), &samples, &[&get]);
    }
}

/// The verbs that read the volume, with the plugin's peak memory. Each takes a Pod, as a Job that read it would.
pub fn reading(s: &Sandbox, job: &Baseline) {
    warm_task(s, "work");
    let (witness, viewer) = (s.witness("work"), s.person("baton-viewer"));
    let row = |name: String, rounds, arguments: &[&str], at_least: u64| {
        let mut peak = 0.0;
        let samples = exits(rounds, || assert!(printed_bytes(viewer.command(arguments), &mut peak) >= at_least));
        compare(&format!("{name}, in {peak:.1} MiB"), &samples, &[job]);
    };
    for (megabytes, rounds) in [(1, SLOW_ROUNDS / 2), (100, 1)] {
        memory::print(s, "work", megabytes);
        row(
            format!("logs of {megabytes} MB"),
            rounds,
            &["logs", &format!("prints-{megabytes}")],
            megabytes * 1_000_000,
        );
    }
    for files in [1, 2000] {
        let texts = (0..files).map(|number| (witness.file(format!("file-{number}")), comments(5000)));
        let bytes = texts.map(|(file, text)| fs::write(file, text).map(|()| text.len() as u64).unwrap()).sum();
        row(format!("diff of {files} new files of 5 kB"), LARGE_ROUNDS, &["diff", "work"], bytes);
    }
}

fn exits<T>(rounds: usize, mut command: impl FnMut() -> T) -> Samples {
    Samples::take(rounds, |_| time(&mut command))
}

/// Returns standard output.
fn finish(mut command: Command) -> String {
    cluster::output(&mut command).unwrap()
}

fn printed_bytes(mut command: Command, peak_mib: &mut f64) -> u64 {
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut stdout = child.stdout.take().unwrap();
    let counter = thread::spawn(move || io::copy(&mut stdout, &mut io::sink()).unwrap());
    while !counter.is_finished() {
        // The kernel keeps the peak, and starts it afresh when kubectl replaces itself with the plugin.
        *peak_mib = Process(child.id()).mebibytes("VmHWM").unwrap_or(*peak_mib);
        thread::sleep(Duration::from_millis(5));
    }
    assert!(child.wait().unwrap().success());
    counter.join().unwrap()
}
