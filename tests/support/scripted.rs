//! The scripted model and the git server, from tests/scripted-model.

use libtest_mimic::Trial;
use serde::Deserialize;

use super::{Sandbox, cluster, suite, wait::eventually};

pub const SERVER: &str = "scripted-model";

/// A call that the model served.
#[derive(Debug, Deserialize)]
pub struct Call {
    pub usage: Tokens,
    /// The end of the conversation, as pairs of role and text.
    pub said: Vec<(String, String)>,
    /// The words in the request that start with `canary`.
    pub canaries: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tokens {
    pub input_tokens: u64,
    pub output_tokens: u64,
}

impl Call {
    pub fn holds(&self, role: &str, words: &str) -> bool {
        self.said.iter().any(|(speaker, text)| speaker == role && text.contains(words))
    }
}

pub fn repository(name: &str) -> String {
    format!("http://{SERVER}:8080/git/{name}.git")
}

impl Sandbox {
    #[track_caller]
    pub fn start_scripted_server(&self) {
        cluster::require_image("local/scripted-model:1", "agent-images");
        self.apply_scripted("server");
        self.kubectl(&["wait", "--for=condition=Ready", "--timeout=120s", "pod", SERVER]).unwrap();
    }

    /// Starts the server, and makes the Agent `codex`, `claude`, `gemini` or `opencode`.
    #[track_caller]
    pub fn real_agent(&self, name: &str) {
        cluster::require_image(&format!("local/{name}:1"), &format!("agent-images AGENT={name}"));
        self.start_scripted_server();
        self.apply_scripted(name);
    }

    #[track_caller]
    fn apply_scripted(&self, name: &str) {
        let file = format!("{}/tests/scripted-model/{name}.yaml", cluster::REPOSITORY);
        self.kubectl(&["apply", "--filename", &file]).unwrap();
    }

    #[track_caller]
    pub fn model_calls(&self) -> Vec<Call> {
        self.log(SERVER).lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// The first call that brought `prompt` to the model.
    #[track_caller]
    pub fn model_call(&self, prompt: &str) -> Call {
        let found = || self.model_calls().into_iter().find(|call| call.holds("user", prompt));
        eventually(&format!("the model to record {prompt:?}"), found)
    }

    /// Runs git on the server's side of a repository.
    #[track_caller]
    pub fn on_git_server(&self, repository: &str, arguments: &[&str]) -> String {
        let dir = format!("/srv/git/{repository}.git");
        self.kubectl(&[&["exec", SERVER, "--", "git", "-C", &dir], arguments].concat()).unwrap().trim().into()
    }
}

/// A test named `agents::AGENT_NAME` for each real agent in `BATON_AGENTS`.
pub fn for_each_agent(name: &str, test: fn(&Sandbox, &str)) -> Vec<Trial> {
    let trial = |agent: &str| {
        let agent = agent.to_owned();
        suite::named_trial(format!("agents::{agent}_{name}"), move |s| {
            s.real_agent(&agent);
            test(s, &agent);
        })
    };
    std::env::var("BATON_AGENTS").unwrap_or("codex".into()).split_whitespace().map(trial).collect()
}
