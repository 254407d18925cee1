//! Real agents, against the scripted model and its git server. Each test runs for every agent in `BATON_AGENTS`.

use std::fs;

use k8s_openapi::api::core::v1::Secret;

use crate::support::{
    prelude::*,
    scripted::{SERVER, for_each_agent},
};

const TICKING: &str = "while :; do echo first >>steps; sleep 0.2; done";
/// Prints how many files and process environments hold the model's key, and how many the stand-in, which shows that
/// the search works. The brackets keep it from finding its own text.
const SEARCH: &str = r#"look() { grep -rlsaD skip -e "$1" /baton /run /tmp /etc /home /dev/shm /proc/[0-9]*/environ /proc/[0-9]*/cmdline | wc -l; }; echo "key=$(look 'dummy-model-ke[y]') control=$(look 'BATON_MODEL_UR[L]=' | sed 's/^[1-9].*/found/')""#;
/// Lists one tool, whose name comes from its environment.
const MCP_SERVER: &str = r#"require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, params} = JSON.parse(line);
  const tools = [{name: process.env.TOOL, description: "Does nothing.", inputSchema: {type: "object", properties: {}}}];
  const hello = {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "notes", version: "1"}};
  const result = {"initialize": hello, "tools/list": {tools}}[method] ?? {};
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, result}));
})"#;

pub fn tests() -> Vec<Trial> {
    type Test = fn(&Sandbox, &str);
    let tests: [(&str, Test); _] = [
        ("remembers_after_suspension_and_starts_afresh_if_it_cannot", remembers),
        ("is_continued_when_killed_and_leaves_no_tool_when_cancelled", is_continued_and_cancelled),
        ("pushes_a_branch_with_its_tokens_counted_and_the_key_out_of_reach", pushes),
        ("runs_an_approved_command_and_not_a_denied_one", asks),
    ];
    tests.into_iter().flat_map(|(name, test)| for_each_agent(name, test)).collect()
}

fn turn(s: &Sandbox, run: &str, prompt: &str) -> RunStatus {
    s.follow_up("work", run, prompt);
    s.ends(run, Succeeded)
}

#[track_caller]
fn assert_printed(run: &RunStatus, line: &str) {
    assert!(run.result.trim_end().ends_with(&format!("The command printed: {line}")), "{}", run.result);
}

fn pushes(s: &Sandbox, agent: &str) {
    let servers = json!([
        {"name": "near", "command": ["node", "-e", MCP_SERVER], "env": {"TOOL": "$(WORD)Stdio"}},
        {"name": "far", "url": format!("http://{SERVER}:8080/mcp"), "headers": {"X-Tool": "$(WORD)Http"}},
    ]);
    let change = |spec| s.patch::<Agent>(agent, json!({"spec": spec}));
    let env = json!([{"name": "WORD", "value": "canary"}]);
    change(json!({"instructions": "Mind canaryRule.", "mcpServers": servers, "env": env, "warmRunners": 1}));
    let member = s.warm_member(agent);
    s.start_with(agent, "work", "[[run: echo more >>README && git commit -qam Extend && git push -q && echo done]]");

    let pushed = s.ends("work", Succeeded);
    change(json!({"warmRunners": 0}));
    assert_printed(&pushed, "done");
    assert_eq!(pushed.runner, Some(member));
    let git = pushed.git.clone().unwrap();
    let on_server = |arguments: &[&str]| s.on_git_server("team/app", arguments);
    assert_eq!((git.branch.as_deref(), git.pushed), (Some("baton/work"), true));
    assert_eq!(git.commit.unwrap(), on_server(&["rev-parse", "baton/work"]));
    assert_eq!(git.base.unwrap(), on_server(&["rev-parse", "main"]));
    assert_eq!(on_server(&["show", "baton/work:README"]), "main\nmore");

    let search = turn(s, "search", &format!("Search. [[run: {SEARCH}]]"));
    assert_printed(&search, "key=0 control=found");
    assert_eq!(s.model_call("Search.").canaries, ["canaryHttp", "canaryRule", "canaryStdio"]);

    let counted = [&pushed, &search].map(|run| run.usage.as_ref().unwrap());
    let counted = counted.iter().fold((0, 0), |sum, it| (sum.0 + it.input_tokens, sum.1 + it.output_tokens));
    let calls = || s.model_calls().into_iter().map(|call| call.usage);
    let served = || calls().fold((0, 0), |sum, it| (sum.0 + it.input_tokens, sum.1 + it.output_tokens));
    until(&format!("the log of {SERVER} to catch up"), || served() >= counted);
    assert_eq!(counted, served());
}

fn is_continued_and_cancelled(s: &Sandbox, agent: &str) {
    let then = "[[resume: for step in 1 2 3; do echo second >>steps; sleep 0.2; done; uniq steps | xargs]]";
    s.start_with(agent, "work", &format!("Take two steps. [[run: {TICKING}]] {then}"));
    let steps = s.witness("work").file("steps");
    until("the tool to work", || steps.exists());

    s.delete::<Pod>(s.get::<Session>("work").owner().map(|owner| &owner.runner.name).unwrap());

    let continued = s.ends(&s.continuation("work"), Succeeded);
    assert_printed(&continued, "first second");
    assert_eq!(s.list::<Run>().len(), 2);
    let pod = continued.runner.unwrap();
    until("the transcript to reach the Pod's log", || s.log(&pod).contains("The command printed: first second"));

    fs::remove_file(&steps).unwrap();
    s.follow_up("work", "endless", &format!("[[run: setsid nohup sh -c '{TICKING}' >/dev/null 2>&1 & {TICKING}]]"));
    until("the tool to work again", || steps.exists());
    s.cancel("endless");
    assert_eq!(s.ends("endless", Cancelled).runner.as_ref(), Some(&pod));
    let left = s.kubectl(&["exec", &pod, "--container=agent", "--", "sh", "-c", "cat /proc/[0-9]*/comm"]).unwrap();
    assert_eq!(left.lines().filter(|name| *name != "cat").collect::<Vec<_>>(), ["baton-runner", "sh"]);
}

fn remembers(s: &Sandbox, agent: &str) {
    let set_idle_timeout = |timeout| s.patch::<Agent>(agent, json!({"spec": {"idleTimeout": timeout}}));
    let remembering_turn = |run, prompt| {
        let status = turn(s, run, prompt);
        let call = s.model_call(prompt);
        assert!(call.holds("user", "walrus") && call.holds("assistant", "printed: tusks"), "{call:?}");
        status
    };
    set_idle_timeout("1s");
    s.start_with(agent, "work", "Remember the walrus. [[run: echo tusks | tee note]]");
    let first = s.ends("work", Succeeded);
    s.suspension_after(&first);

    set_idle_timeout("1h");
    let resumed = remembering_turn("resumed", "After suspension?");

    s.patch::<Secret>("model", json!({"stringData": {"key": "dummy-model-key-2"}}));
    let replaced = remembering_turn("replaced", "After retirement?");
    assert_ne!(replaced.runner, resumed.runner);
    assert_eq!(replaced.conversation, first.conversation);

    set_idle_timeout("1s");
    s.suspension_after(&replaced);
    fs::remove_dir_all(s.witness("work").volume.join("home")).unwrap();
    assert_printed(&turn(s, "afresh", "After amnesia? [[run: cat note]]"), "tusks");
    assert!(!s.model_call("After amnesia?").holds("assistant", "tusks"));
}

fn asks(s: &Sandbox, agent: &str) {
    s.patch::<Agent>(agent, json!({"spec": {"approvalPolicy": "Ask"}}));
    s.start_with(agent, "work", "[[run: touch approved]]");
    let witness = s.witness("work");
    let (approval, _) = s.asked("work", "touch approved");
    assert!(!witness.file("approved").exists());
    s.decide(&approval, "Allow");
    s.ends("work", Succeeded);
    assert!(witness.file("approved").exists());

    s.follow_up("work", "refused", "[[run: touch denied]]");
    s.decide(&s.asked("refused", "touch denied").0, "Deny");
    s.ends("refused", Succeeded);
    assert!(!witness.file("denied").exists());
}
