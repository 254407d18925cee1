//! Text as agents read and write it. Repeated characters would flatter whatever compresses or scans them.

use std::sync::LazyLock;

use crate::support::cluster::{self, REPOSITORY};

pub const LARGE_PROMPT: usize = 200 * 1024;

/// This project's source and manual, as shell comments.
static TEXT: LazyLock<String> = LazyLock::new(|| {
    let lines = cluster::run("git", &["-C", REPOSITORY, "grep", "-h", "-I", ".", "--", "src", "docs/*.md"]).unwrap();
    lines.lines().filter(|line| line.is_ascii()).map(|line| format!("#{line}\n")).collect()
});

/// Whole lines from a random place, of at most this length together.
pub fn comments(bytes: usize) -> &'static str {
    let start = fastrand::usize(..TEXT.len() - bytes);
    let part = &TEXT[start..start + bytes];
    part.find('\n').zip(part.rfind('\n')).map_or("", |(first, last)| &part[first + 1..=last])
}
