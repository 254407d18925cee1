//! Long fault campaigns against the real local cluster. A name selects one: `cargo test --test chaos -- random`.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../support/mod.rs"]
mod support;

mod agents;
mod limits;
mod load;
mod nodes;
mod outages;
mod random;
mod release;
mod warm;

fn main() -> std::process::ExitCode {
    let campaigns =
        [outages::tests(), nodes::tests(), warm::tests(), limits::tests(), release::tests(), random::tests()];
    support::suite::run(agents::tests(), campaigns.into_iter().flatten().collect())
}

fn setting(variable: &str) -> Option<u64> {
    let value = std::env::var(variable).ok()?;
    Some(value.parse().unwrap_or_else(|_| panic!("{variable} must be a whole number, not {value:?}")))
}

/// A seed repeats the choices of a campaign, but not the cluster's timing.
fn seeded() -> fastrand::Rng {
    let seed = setting("BATON_SEED").unwrap_or_else(|| fastrand::u64(..));
    println!("BATON_SEED={seed}");
    fastrand::Rng::with_seed(seed)
}
