//! Deliveries to a Routine and to a Channel. They go through the API server's proxy, which is in each time.

use crate::{
    SLOW_ROUNDS,
    bell::{Bell, RING},
    inputs::comments,
    runs::{pool_bell, wait_until_idle},
    samples::{Samples, time},
    support::{
        chat::{CHANNEL, SIGNING_KEY, envelope, slack_headers},
        prelude::*,
        webhook::signed,
    },
    table::{Baseline, compare},
};

/// Each starts a Task from the pool.
pub fn routine(s: &Sandbox, job: &Baseline) {
    s.agent(json!({"warmRunners": 1}));
    let webhook = json!({"signingSecretRef": s.signing_secret("signing", SIGNING_KEY)});
    s.routine("hook", RING, json!({"schedule": null, "webhook": webhook, "concurrencyPolicy": "Enqueue"}));
    for kibibytes in [1, 150] {
        let mut answers = Vec::new();
        let starts = Samples::take(SLOW_ROUNDS, |round| {
            s.routine_says("hook", Reason::Idle, "");
            let body = comments(kibibytes * 1024);
            let headers = signed(SIGNING_KEY, &format!("{round}-{kibibytes}"), 0, body);
            let deliver = || assert_eq!(s.post::<Routine>("hook", &headers, body).status, 202);
            let start = pool_bell(s).time_beside(|| answers.push(time(deliver)));
            until("every Run to end", || s.list::<Run>().iter().all(Run::is_final));
            start
        });
        compare(&format!("Routine's webhook answered, {kibibytes} KiB"), &answers.into_iter().collect(), &[]);
        compare(&format!("Routine's webhook until the prompt, {kibibytes} KiB"), &starts, &[job]);
    }
}

/// Replies in a thread whose Runner is warm.
pub fn channel(s: &Sandbox, job: &Baseline) {
    const ROOT: &str = "1700000000.000000";
    let message = |ts: &str, text: &str| json!({"type": "message", "channel": "C1", "user": "U1", "ts": ts, "thread_ts": ROOT, "text": text});
    s.channel(&format!("cat >prompt; [ ! -p /baton/bell ] || {{ {RING}; }}; echo done"), json!({}));
    s.slack_event(&message(ROOT, "first"));
    let (task, run) = s.woken_by("first");
    wait_until_idle(s, &task, &run);
    let (mut bell, mut posts) = (Bell::hang(&s.list()[0]), 1);
    for kibibytes in [1, 60] {
        let mut answers = Vec::new();
        let starts = Samples::take(SLOW_ROUNDS, |_| {
            s.thread("C1", ROOT, posts);
            posts += 1;
            let body = envelope(&message(&format!("1700000001.{posts:06}"), comments(kibibytes * 1024)));
            let headers = slack_headers(SIGNING_KEY, 0, &body);
            let deliver = || assert_eq!(s.post::<Channel>(CHANNEL, &headers, &body).status, 200);
            bell.time_beside(|| answers.push(time(deliver)))
        });
        compare(&format!("Slack event answered, {kibibytes} KiB"), &answers.into_iter().collect(), &[]);
        compare(&format!("Slack event until the prompt, {kibibytes} KiB"), &starts, &[job]);
    }
}
