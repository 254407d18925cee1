use std::{error::Error, fs, path::Path, path::PathBuf, process::ExitCode};

use baton::{api::crds, operator};
use clap::Parser;

/// Runs AI coding agents on Kubernetes so that their work survives.
#[derive(Parser)]
#[command(version)]
enum Cli {
    /// Run one replica of the operator.
    Operator(operator::Options),
    /// Run one of the chart's hooks.
    #[command(subcommand)]
    Hook(operator::Hook),
    /// Write the CustomResourceDefinitions into DIR.
    Crds { dir: PathBuf },
}

fn main() -> ExitCode {
    match Cli::parse() {
        Cli::Operator(options) => operator::run(options),
        Cli::Hook(hook) => hook.run(),
        Cli::Crds { dir } => write_crds(&dir)
            .inspect_err(|error| eprintln!("cannot write into {}: {error}", dir.display()))
            .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS),
    }
}

fn write_crds(dir: &Path) -> Result<(), Box<dyn Error>> {
    for (file, definition) in crds::all()? {
        let yaml = serde_saphyr::to_string(&definition)?;
        fs::write(dir.join(file), format!("# Generated from src/api by `make crds`.\n{yaml}"))?;
    }
    Ok(())
}
