//! The harness of the tests that need the local cluster. It blocks, so that a test reads as a list of steps and
//! cleans up on drop.

// Each of the three programs that include it uses a part.
#![allow(dead_code, unused_imports, unused_macros)]

mod approvals;
pub mod browser;
pub mod chat;
pub mod cluster;
mod confined;
pub mod faults;
pub mod helm;
pub mod model;
pub mod operator;
pub mod plugin;
pub mod pool;
mod routines;
mod runs;
mod sandbox;
pub mod scripted;
pub mod suite;
pub mod wait;
pub mod webhook;
pub mod witness;

pub use runs::AGENT;
pub use sandbox::{Object, Sandbox};

/// What nearly every test needs.
pub mod prelude {
    pub use baton::api::{RunPhase::*, *};
    pub use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
    pub use libtest_mimic::Trial;
    pub use serde_json::{Value, json};

    pub(crate) use super::suite::trials;
    pub use super::{
        AGENT, Sandbox, cluster,
        faults::PodFault,
        operator,
        wait::{eventually, until},
        witness::{self, Busy, Witness},
    };
}
