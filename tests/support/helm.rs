//! The chart, rendered or installed.

use std::fs;

use serde_json::Value;

use super::{cluster, operator::NAMESPACE};

#[derive(Clone)]
pub struct Helm {
    pub program: &'static str,
    pub chart: String,
    pub namespace: String,
}

impl Helm {
    pub fn of_checkout() -> Self {
        Self { program: "helm", chart: format!("{}/charts/baton", cluster::REPOSITORY), namespace: NAMESPACE.into() }
    }

    /// Runs a command, such as `test`, on the release.
    pub fn release(&self, command: &[&str], arguments: &[&str]) -> Result<String, String> {
        cluster::run(self.program, &[command, &["baton", "--namespace", &self.namespace], arguments].concat())
    }

    /// Runs a command, such as `install`, that takes the chart and values.
    pub fn with_values(&self, command: &[&str], values: &Value) -> Result<String, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, values.to_string()).unwrap();
        self.release(command, &[&self.chart, "--values", file.path().to_str().unwrap()])
    }
}
