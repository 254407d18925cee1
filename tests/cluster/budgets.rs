//! The gateway's key, the Agent's limits, and a provider in trouble.

use k8s_openapi::api::core::v1::Secret;

use crate::support::{
    model::{PROVIDER_KEY, TOKENS_PER_CALL, model_call},
    prelude::*,
};

pub fn tests() -> Vec<Trial> {
    trials![
        a_passing_error_is_retried_in_the_same_conversation_a_bounded_number_of_times,
        a_usage_limit_holds_every_run_on_the_key_until_its_reset,
        a_long_usage_limit_frees_the_runner_and_another_key_releases_the_work,
        a_turn_that_searches_its_pod_finds_no_key_and_a_refused_key_is_no_success,
        an_endless_turn_stops_at_its_limit_and_raising_that_releases_the_work,
        parallel_runs_overshoot_a_days_limit_by_one_call_each_and_deleting_them_gives_nothing_back,
        a_lost_run_counts_against_its_chain,
        runs_beyond_the_hourly_limit_wait_and_limits_that_cannot_hold_are_refused,
    ]
}

/// Bounded, but far beyond any limit here.
fn endless() -> String {
    format!("for i in $(seq 500); do {}; done", model_call(json!({"chunks": 1, "pauseMillis": 20})))
}

fn tokens(s: &Sandbox, run: &str) -> u64 {
    s.get::<Run>(run).status.unwrap().usage.unwrap_or_default().tokens()
}

fn a_turn_that_searches_its_pod_finds_no_key_and_a_refused_key_is_no_success(s: &Sandbox) {
    s.model_agent(json!({}));
    // The pattern doesn't match itself. The stand-in shows that the search can find a key.
    let pattern = format!("[{}]{}", &PROVIDER_KEY[..1], &PROVIDER_KEY[1..]);
    let search = format!(
        r#"{} || exit 1
        look() {{ {{ cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; find / -type f ! -path '/proc/*' ! -path '/sys/*' -exec cat {{}} +; }} 2>/dev/null | grep -ac "$1"; }}
        [ "$(look "$OPENAI_API_KEY")" -gt 0 ] && [ "$(look '{pattern}')" = 0 ] && ! (exec </proc/1/mem) && ! ls /proc/1/fd"#,
        model_call(json!({})),
    );
    s.start("search", &search);
    let runner = s.ends("search", Succeeded).runner.unwrap();
    s.started_pod(&runner);
    assert!(!s.kubectl(&["exec", &runner, "--", "env"]).unwrap().contains(PROVIDER_KEY));

    s.patch::<Secret>("provider", json!({"stringData": {"key": "revoked"}}));
    s.follow_up("search", "refused", &format!("{}; sleep 1000", model_call(json!({}))));

    let message = s.ends_because("refused", Failed, Reason::KeyRefused);
    assert!(message.contains("401") && !message.contains("revoked"), "{message}");
    assert_eq!(s.get::<Run>("refused").status.unwrap().continuation, None);
}

fn an_endless_turn_stops_at_its_limit_and_raising_that_releases_the_work(s: &Sandbox) {
    // A call costs 40 × 10 + 60 × 1 + 10 × 54 millionths, which is 0.001.
    let prices = json!({"input": 10, "cached": 1, "output": 54});
    s.model_agent(json!({"prices": prices, "limits": {"perChain": {"cost": 0.005}}}));
    s.start("loop", &format!(r#"[ "$BATON_WAKE" = AutomaticRetry ] || {{ {}; }}"#, endless()));

    let retry = s.automatic_retry("loop", Reason::LimitSpent);

    s.waits_because(&retry, Reason::LimitSpent, "limits.perChain.cost: 0.005");
    assert_eq!((tokens(s, "loop"), s.provider_calls(200, 5)), (5 * TOKENS_PER_CALL, 5));
    assert_eq!(s.has_spent(5 * TOKENS_PER_CALL).month.cost.to_string(), "0.005");

    s.change_agent(json!({"limits": {"perChain": {"cost": 1}}}));
    assert_eq!(s.ends(&retry, Succeeded).runner, s.get::<Run>("loop").status.unwrap().runner);
}

fn parallel_runs_overshoot_a_days_limit_by_one_call_each_and_deleting_them_gives_nothing_back(s: &Sandbox) {
    const CALLS: u64 = 30;
    // Both limits, so that midnight releases nothing.
    let limit = json!({"tokens": CALLS * TOKENS_PER_CALL});
    s.model_agent(json!({"limits": {"perDay": limit, "perMonth": limit}}));
    let runs = ["a", "b", "c"];
    runs.iter().for_each(|run| s.start(run, &format!("{}\n{}", witness::gated(), endless())));
    runs.map(|run| s.working(run, run)).iter().for_each(|busy| busy.witness.open_gate(&busy.run));

    runs.iter().for_each(|run| drop(s.automatic_retry(run, Reason::LimitSpent)));

    let counted: u64 = runs.iter().map(|run| tokens(s, run)).sum();
    let calls = s.provider_calls(200, counted / TOKENS_PER_CALL);
    assert_eq!(counted, calls * TOKENS_PER_CALL);
    assert!((CALLS..=CALLS + runs.len() as u64).contains(&calls), "{calls} calls");

    runs.iter().for_each(|run| s.delete::<Run>(run));
    runs.iter().for_each(|task| s.wait_for_removal::<Task>(task));
    s.has_spent(counted);
    s.start("later", "true");
    s.waits_because("later", Reason::LimitSpent, "limits.perMonth.tokens");
    s.change_agent(json!({"limits": null}));
    s.ends("later", Succeeded);
}

fn a_lost_run_counts_against_its_chain(s: &Sandbox) {
    s.model_agent(json!({"limits": {"perChain": {"tokens": 3 * TOKENS_PER_CALL}}}));
    let call = model_call(json!({}));
    s.start("work", &format!("{call}; {call}\n{}", witness::gated()));
    let busy = s.working("work", "work");

    s.lose(&busy, PodFault::Delete);

    let continuation = s.continuation("work");
    s.automatic_retry(&continuation, Reason::LimitSpent);
    assert_eq!([tokens(s, "work"), tokens(s, &continuation)], [2 * TOKENS_PER_CALL, TOKENS_PER_CALL]);
    s.has_spent(3 * TOKENS_PER_CALL);
    assert_eq!(s.provider_calls(200, 3), 3);
}

fn a_passing_error_is_retried_in_the_same_conversation_a_bounded_number_of_times(s: &Sandbox) {
    s.model_agent(json!({"recovery": {"maxAutomaticRetries": 1}}));
    s.start("once", &model_call(json!({"fail": 503, "times": 1})));
    let retry = s.automatic_retry("once", Reason::ProviderFailed);
    s.start("always", &model_call(json!({"fail": 500})));

    assert_eq!(s.ends(&retry, Succeeded).conversation, Some(1));
    assert_eq!(s.get::<Run>(&retry).spec.wake.reason, WakeReason::AutomaticRetry);

    let last = s.automatic_retry("always", Reason::ProviderFailed);
    assert!(s.ends_because(&last, Failed, Reason::ProviderFailed).contains("500"));
    assert_eq!((s.get::<Run>(&last).status.unwrap().continuation, s.provider_calls(500, 2)), (None, 2));
}

fn a_usage_limit_holds_every_run_on_the_key_until_its_reset(s: &Sandbox) {
    s.model_agent(json!({}));
    assert_eq!(s.meet_usage_limit(3, 8), 1);
}

fn a_long_usage_limit_frees_the_runner_and_another_key_releases_the_work(s: &Sandbox) {
    s.model_agent(json!({"idleTimeout": "1s"}));
    s.create::<Agent>("other", s.model_spec(json!({})));
    let call = model_call(json!({"limitedFor": 3000}));
    s.start("work", &format!(r#"[ "$BATON_WAKE" = AutomaticRetry ] || {call}"#));

    let retry = s.automatic_retry("work", Reason::UsageLimit);

    s.waits_because(&retry, Reason::UsageLimit, "Secret provider");
    s.suspension_after(&s.ends("work", Failed));
    s.start_with("other", "same-key", "true");
    s.waits_because("same-key", Reason::UsageLimit, "Secret provider");

    s.signing_secret("spare", PROVIDER_KEY);
    s.change_agent(json!({"model": {"keySecretRef": {"name": "spare"}}}));
    s.ends(&retry, Succeeded);
}

fn runs_beyond_the_hourly_limit_wait_and_limits_that_cannot_hold_are_refused(s: &Sandbox) {
    s.agent(json!({"limits": {"runsPerHour": 1}}));
    s.start("first", "true");
    s.ends("first", Succeeded);
    s.follow_up("first", "second", "true");
    s.waits_because("second", Reason::RunsPerHour, "runsPerHour: 1");
    s.change_agent(json!({"limits": {"runsPerHour": 2}}));
    s.ends("second", Succeeded);

    let refusal = |spec| s.try_create::<Agent>("unenforceable", json!({"spec": spec})).unwrap_err().to_string();
    assert!(refusal(Sandbox::shell_spec(json!({"limits": {"perDay": {"tokens": 1}}}))).contains("without spec.model"));
    assert!(refusal(s.model_spec(json!({"limits": {"perDay": {"cost": 1}}}))).contains("without spec.prices"));
    assert!(refusal(s.model_spec(json!({"limits": {"perDay": {}}}))).contains("set tokens, cost or both"));
}
