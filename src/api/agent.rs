use std::time::Duration;

use k8s_openapi::api::core::v1::{EnvFromSource, EnvVar, PodTemplateSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    AgentGit, Conditions, Limits, Model, OBJECT_NAME, PermitLength, Prices, Span, Spending, default_approval_timeout,
    is_default,
};
use crate::protocol::{ApprovalPolicy, Driver, Identity, McpServer, Profile};

/// How to run an agent.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "baton.dev", version = "v1alpha1", kind = "Agent", namespaced, category = "baton")]
#[kube(shortname = "bagent", status = "AgentStatus", derive = "PartialEq")]
#[kube(doc = "An Agent says how to run an agent: its image, command, credentials, limits and warm pool.")]
#[kube(validation = Rule::new("size(self.metadata.name) <= 63")
    .message("metadata.name must have at most 63 characters, because it becomes a label value"))]
#[kube(validation = Rule::new("has(self.spec.model) || !has(self.spec.limits) || !(has(self.spec.limits.perChain) \
    || has(self.spec.limits.perDay) || has(self.spec.limits.perMonth))")
    .message("limits in tokens or cost can't be enforced without spec.model, whose gateway counts them"))]
#[kube(validation = Rule::new("has(self.spec.prices) || !(self.spec.?limits.?perChain.?cost.hasValue() \
    || self.spec.?limits.?perDay.?cost.hasValue() || self.spec.?limits.?perMonth.?cost.hasValue())")
    .message("a limit on cost can't be enforced without spec.prices; set the model's prices, or limit tokens"))]
#[kube(scale(spec_replicas_path = ".spec.warmRunners", status_replicas_path = ".status.readyRunners"))]
#[kube(printcolumn(name = "Protocol", type_ = "string", json_path = ".spec.protocol"))]
#[kube(printcolumn(name = "Image", type_ = "string", json_path = ".spec.image"))]
#[kube(printcolumn(name = "Warm", type_ = "integer", json_path = ".spec.warmRunners"))]
#[kube(printcolumn(name = "Ready", type_ = "integer", json_path = ".status.readyRunners"))]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "self.approvalPolicy == 'Allow' || self.protocol == 'ACP'",
        "fieldPath": ".approvalPolicy", "message": "must be Allow with protocol Command, which has no way to ask",
    },
    {
        "rule": "self.approvalPolicy == 'Allow' || self.protocol != 'ACP' || has(self.askMode) || has(self.profile)",
        "fieldPath": ".askMode", "reason": "FieldValueRequired",
        "message": "name the ACP mode in which this agent asks before it acts, or use a profile; otherwise it would act unasked",
    },
    {
        "rule": "has(self.command) || has(self.profile)",
        "fieldPath": ".command", "reason": "FieldValueRequired", "message": "name the program to run, or a profile",
    },
    {
        "rule": "self.protocol == 'ACP' || !has(self.profile) && !has(self.mcpServers)",
        "fieldPath": ".protocol", "message": "must be ACP for a profile or mcpServers",
    },
    {
        "rule": "!has(self.profile) || has(self.model) && (self.profile == 'OpenCode' ? has(self.model.name) : \
            self.model.api == {'Codex': 'OpenAI', 'Claude': 'Anthropic', 'Gemini': 'Gemini'}[self.profile])",
        "fieldPath": ".model",
        "message": "a profile needs a model: with api OpenAI for Codex, Anthropic for Claude and Gemini for Gemini, and with a name for OpenCode",
    },
    {"rule": "self.approvalTimeout.matches('[1-9]')", "fieldPath": ".approvalTimeout", "message": "must be more than zero"},
    {"rule": "self.silenceTimeout.matches('[1-9]')", "fieldPath": ".silenceTimeout", "message": "must be more than zero"},
]))]
#[serde(rename_all = "camelCase")]
pub struct AgentSpec {
    #[serde(flatten)]
    pub process: Process,
    /// The volume that each new Task gets.
    #[serde(default)]
    pub workspace: Workspace,
    /// How long an idle Runner stays for a follow-up. After that only the volume is left.
    #[serde(default = "five_minutes")]
    pub idle_timeout: Span,
    /// How long the agent may give no sign of life during a turn before the turn is stopped.
    #[serde(default = "longer_than_a_build")]
    pub silence_timeout: Span,
    /// How long an Approval waits for a person before it counts as denied.
    #[serde(default = "default_approval_timeout")]
    pub approval_timeout: Span,
    /// How many Runners to keep started, each with an empty volume, for new Tasks.
    #[serde(default)]
    #[schemars(range(max = 1000))]
    pub warm_runners: u32,
    /// How many Runs may work at once. Others wait, first come first served. The default is no limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 1000))]
    pub max_concurrent_runs: Option<u32>,
    /// How much the Agent's Runs may use. The default is no limit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub limits: Limits,
    /// What the model's tokens cost, in any one currency. They apply to every call of the agent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prices: Option<Prices>,
    /// What happens when a Runner is lost or won't start, or the provider fails.
    #[serde(default)]
    pub recovery: Recovery,
}

impl AgentSpec {
    /// Whether each Run needs a place in the status's `admission`.
    pub fn rations_runs(&self) -> bool {
        self.max_concurrent_runs.is_some() || self.limits.runs_per_hour.is_some()
    }
}

/// The part of an Agent that shapes its Pods.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Process {
    /// The container image. It needs nothing of Baton's in it.
    #[schemars(length(max = 1024), extend("x-kubernetes-validations" = [{
        "rule": r"self.matches('^\\S+$')", "message": "must name an image, with no spaces",
    }]))]
    pub image: String,
    /// `ACP` keeps the command running and speaks the Agent Client Protocol with it. `Command` starts it for each
    /// turn, with the prompt on standard input.
    #[serde(default)]
    pub protocol: Driver,
    /// Sets a known agent up to use `model`: its command, settings and mode.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    /// What the agent is told in every conversation, in at most 32 KiB.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(extend("x-kubernetes-validations" = [{
        "rule": "size(bytes(self)) <= 32768", "message": "must have at most 32768 bytes; put more in the repository",
    }]))]
    pub instructions: String,
    /// The MCP servers whose tools the agent gets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub mcp_servers: Vec<McpServer>,
    /// The repository to clone into each new workspace, and the token for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub git: Option<AgentGit>,
    /// The program and its arguments. No shell is involved, and the image's entrypoint is not used. The default is
    /// the profile's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 256), extend("x-kubernetes-validations" = [{
        "rule": "size(self) > 0 && self[0] != ''", "message": "must start with the program to run, such as [sh]",
    }]))]
    pub command: Vec<String>,
    /// The ACP session mode to set in each conversation, such as `agent-full-access` for Codex.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    /// `Allow` lets the agent act freely. `Ask` makes an Approval of each request for permission, and `Deny` refuses
    /// them all.
    #[serde(default)]
    pub approval_policy: ApprovalPolicy,
    /// The ACP session mode in which the agent asks before it acts. It takes the place of `mode` unless
    /// `approvalPolicy` is `Allow`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1))]
    pub ask_mode: Option<String>,
    /// The model's provider. The agent reaches it through a gateway in its Runner, which keeps the key and counts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<Model>,
    /// The agent's environment variables, as in a Pod.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub env: Vec<EnvVar>,
    /// Secrets and ConfigMaps to take environment variables from, as in a Pod.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub env_from: Vec<EnvFromSource>,
    /// Laid over the generated Pod, whose container is `agent`. Lists merge by name, as in a strategic merge patch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pod_template: Option<PodTemplateSpec>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Workspace {
    /// The size of the volume.
    #[schemars(length(max = 24), extend("x-kubernetes-validations" = [{
        "rule": "isQuantity(self) && quantity(self).compareTo(quantity('1Mi')) >= 0",
        "message": "must be a quantity of at least 1Mi, such as 10Gi",
    }]))]
    pub size: String,
    /// Its StorageClass. The default is the cluster's.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), pattern(OBJECT_NAME))]
    pub storage_class_name: Option<String>,
    /// Its access mode.
    pub access_mode: AccessMode,
    /// How long an idle Task keeps its volume. Then its files and transcripts are deleted, and the Task and its Runs
    /// stay. It also applies to Tasks that exist. The default is for as long as the Task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retention: Option<Span>,
}

impl Default for Workspace {
    fn default() -> Self {
        Self { size: "10Gi".into(), storage_class_name: None, access_mode: AccessMode::ReadWriteOnce, retention: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum AccessMode {
    ReadWriteOnce,
    ReadWriteOncePod,
    ReadWriteMany,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Recovery {
    /// How many continuations a chain of Runs gets before it needs a person's Retry.
    #[schemars(range(max = 100))]
    pub max_continuations: u32,
    /// How often a chain is retried after a passing error of the model's provider.
    #[schemars(range(max = 100))]
    pub max_automatic_retries: u32,
    /// How many Runners may fail to start for one Run before the Run fails.
    #[schemars(range(min = 1, max = 100))]
    pub max_start_attempts: u32,
    /// How long the agent has to start and open its conversation.
    pub start_timeout: Span,
    /// How long the agent may work on without word from the operator before it is paused. `Never` pauses nothing,
    /// and a lost node then needs another proof.
    pub permit: PermitLength,
}

impl Default for Recovery {
    fn default() -> Self {
        Self {
            max_continuations: 1,
            max_automatic_retries: 3,
            max_start_attempts: 3,
            start_timeout: Duration::from_secs(60).into(),
            permit: PermitLength::Lasts(Duration::from_secs(30).into()),
        }
    }
}

/// A hung agent costs a Pod, and a build that is stopped costs the work, so this errs on the long side.
fn longer_than_a_build() -> Span {
    Span::hours(6)
}

fn five_minutes() -> Span {
    Duration::from_secs(300).into()
}

/// The state of the Agent's warm pool, queue and limits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentStatus {
    /// How many members of the warm pool have their agent started.
    #[serde(default)]
    pub ready_runners: u32,
    /// The members of the warm pool. A name is recorded here before its Runner and claim are made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pool: Vec<String>,
    /// Who holds and who awaits a place under `maxConcurrentRuns` and `limits.runsPerHour`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub admission: Admission,
    /// What its Runs have used through the gateway.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spending: Option<Spending>,
    /// The generation of the spec that this status describes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// `Ready`, with `Reconciling` while the pool isn't full.
    #[serde(default, skip_serializing_if = "Conditions::is_empty")]
    pub conditions: Conditions,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Admission {
    /// The Runs that hold a place.
    pub admitted: Vec<Identity>,
    /// The Runs that are giving a place back. It counts as taken until their Session can no longer start them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub revoked: Vec<Identity>,
    /// The names of the first Runs that wait for one, in order.
    pub queue: Vec<String>,
    /// When each place of the last hour was given.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub starts: Vec<Time>,
}
