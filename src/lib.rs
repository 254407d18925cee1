//! Baton runs AI coding agents on Kubernetes so that their work survives operator upgrades, lost Pods and lost nodes.
//!
//! [`operator`] and [`runner`] are two programs of one image. They never import each other: what they share is
//! in [`protocol`]. [`cli`] is the kubectl plugin, and [`reader`] reads a volume for it.

pub mod api;
pub mod cli;
pub mod client;
pub mod operator;
pub mod protocol;
pub mod reader;
pub mod runner;
