//! What the operator and a Runner say to each other.
//!
//! An upgraded operator serves the Runners that are already running, so these types only grow: a new field has a
//! default, and a frame of an unknown kind is ignored.

mod codec;
mod command;
mod config;
mod frame;
mod git;
mod ids;
mod model;
mod profile;
mod question;
mod report;
pub mod text;
pub mod tls;
mod usage;

pub use codec::{Codec, CodecError, MAX_FRAME_BYTES};
pub use command::{Command, CommandKind, Delivery, Position, TurnInput};
pub use config::{Driver, RunnerConfig, paths};
pub use frame::{HEARTBEAT, Hello, LINK_VERSION, OLDEST_LINK_VERSION, SILENCE_LIMIT, ToOperator, ToRunner};
pub use git::{Checkout, GitAuthor, GitStatus, allows_repository};
pub use ids::{Identity, JournalId, Seq, Uid, digest};
pub use model::{Calls, Clearance, ModelApi, ModelConfig, ModelKey};
pub use profile::{McpServer, Profile};
pub use question::{Answer, ApprovalPolicy, Decision, MAX_STEP_BYTES, Question, Step};
pub use report::{
    AgentState, Ending, Farewell, FarewellCause, MAX_MESSAGE_BYTES, MAX_RESULT_BYTES, Outcome, Report, Turn,
};
pub use usage::{Money, Usage};
