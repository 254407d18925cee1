//! What the operator tells a Runner through its Pod.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ApprovalPolicy, Identity, McpServer, ModelConfig, Profile};

/// Places in a Runner's Pod.
pub mod paths {
    use crate::protocol::{Identity, text};

    pub const VOLUME: &str = "/baton";
    pub const GIT_SECRET_DIR: &str = "/run/baton/git";
    /// The first that exists counts.
    pub const GIT_TOKEN_FILES: [&str; 2] = ["token", "password"];
    pub const GIT_USERNAME_FILE: &str = "username";
    /// Where a Reader's Pod has the volume.
    pub const READ_ONLY_VOLUME: &str = "/run/baton/volume";
    /// Folders of the volume.
    pub const WORKSPACE: &str = "workspace";
    pub const TRANSCRIPTS: &str = "transcripts";
    /// The Runner's program: where the operator's image has it, and where the init container puts a copy.
    pub const BINARY: &str = "baton-runner";
    pub const IMAGE_DIR: &str = "/usr/local/bin";
    pub const BINARY_DIR: &str = "/run/baton/bin";
    /// A second name of the binary, in the same folder.
    pub const CODEX_SHIM: &str = "codex-shim";
    pub const TOKEN_DIR: &str = "/run/baton/link";
    pub const TOKEN_FILE: &str = "token";
    pub const TERMINATION_LOG: &str = "/dev/termination-log";

    /// The name of a Run's transcript, which with the UID fits in 255 bytes.
    pub fn transcript(run: &Identity) -> String {
        format!("{}.{}.jsonl", text::line(&run.name, 200), run.uid).replace('/', "_")
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Driver {
    #[default]
    #[serde(rename = "ACP")]
    Acp,
    Command,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunnerConfig {
    pub namespace: String,
    pub runner: Identity,
    /// `host:port`, where the host resolves to every operator replica.
    pub operator: String,
    /// The certificates, in PEM, that the operator's may be signed by.
    pub authority: String,
    pub profile: Option<Profile>,
    pub instructions: String,
    pub mcp_servers: Vec<McpServer>,
    /// The repositories that the mounted git token is for.
    pub repositories: Vec<String>,
    pub driver: Driver,
    /// Empty for the profile's own.
    pub command: Vec<String>,
    /// The ACP mode to set in each conversation.
    pub mode: Option<String>,
    pub approval_policy: ApprovalPolicy,
    /// With one, the Runner runs a model gateway.
    pub model: Option<ModelConfig>,
    /// How long a permit lasts. With none, the first lasts for ever.
    pub permit: Option<Duration>,
    /// How long the agent has to start and open a conversation, less pauses.
    pub start_timeout: Duration,
    /// A member of a warm pool starts its agent before any command, provided that the volume has no logs.
    pub prestart: bool,
}

impl RunnerConfig {
    /// The environment variable that holds it, as JSON.
    pub const VARIABLE: &str = "BATON_RUNNER_CONFIG";
}
