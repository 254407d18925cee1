//! What runs in an agent's Pod. Each Pod holds a copy of it, so it is linked without the operator.

use std::{path::PathBuf, process::ExitCode};

use baton::{reader, runner};
use clap::Parser;

/// The part of Baton that runs beside an agent.
#[derive(Parser)]
#[command(name = "baton-runner", version)]
enum Cli {
    /// Run an agent, as the first process of its Pod.
    Run(runner::Options),
    /// Give git the Agent's token. Git calls this itself in a Runner's Pod.
    GitCredential(runner::git_credential::Options),
    /// Print a transcript or the workspace's changes, in a Reader's Pod.
    Read(reader::Options),
    /// Copy this program into DIR.
    Install { dir: PathBuf },
}

fn main() -> ExitCode {
    if runner::codex_shim::is_called() {
        return runner::codex_shim::run();
    }
    match Cli::parse() {
        Cli::Run(options) => runner::run(options),
        Cli::GitCredential(options) => runner::git_credential::run(&options),
        Cli::Read(options) => reader::run(options),
        Cli::Install { dir } => runner::install(&dir)
            .inspect_err(|error| eprintln!("cannot write into {}: {error}", dir.display()))
            .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS),
    }
}
