//! The prompt of a Run that takes up another's work.
//!
//! The Runner puts what its transcripts show was done before it, so that none of a transcript reaches etcd.

use crate::{
    api::{Marked, Run},
    operator::{plan::Plan, world::World},
    protocol::text,
};

const REQUEST_FOLLOWS: &str = "\n# The request:\n";
const DELETED: &str = "# (deleted with its Run)\n";
/// Bounds the walk along a chain, which people could tie into a loop.
const LONGEST_CHAIN: usize = 100;

/// What was asked at the start of a Run's chain, without the briefings since.
#[derive(Clone, Copy, Debug)]
pub enum Request<'a> {
    Known(&'a str),
    /// The cache has nothing before this Run of the chain.
    BreaksOffAt(&'a Run),
}

/// `ending` says how the previous Run ended. Whatever uses the prompt must come later in `plan`.
pub fn compose(plan: &mut Plan, previous: &str, ending: &str, request: Request) -> String {
    let request = match request {
        Request::Known(request) => request,
        Request::BreaksOffAt(run) => {
            run.spec.previous_run.iter().for_each(|missing| plan.check::<Run>(run.ns(), missing, None));
            DELETED
        }
    };
    let preface = text::aside(&format!(
        "You are taking up the request below from Run {previous}, in the same workspace. {}\n\
         The step that was in flight has an unknown outcome: it may have done nothing, a part or all of its work.\n\
         Look first at the files, and at what was already pushed or posted. Repeat nothing that is done.\n",
        text::line(ending, 1024),
    ));
    format!("{}{REQUEST_FOLLOWS}{request}", preface.trim_end())
}

/// A Run, and those that it succeeds, latest first.
pub fn lineage<'a>(world: &'a World, run: &'a Run) -> impl Iterator<Item = &'a Run> {
    std::iter::successors(Some(run), |run| previous(world, run)).take(LONGEST_CHAIN)
}

/// The name of the first Run of a lineage that the cache lacks. It may be deleted, or only not seen yet.
pub fn missing_ancestor<'a>(world: &'a World, run: &'a Run) -> Option<&'a str> {
    lineage(world, run).find(|run| previous(world, run).is_none())?.spec.previous_run.as_deref()
}

pub fn request<'a>(world: &'a World, run: &'a Run) -> Request<'a> {
    let found = lineage(world, run).find_map(|run| {
        let Some(prompt) = run.spec.prompt.as_deref() else {
            return previous(world, run).is_none().then_some(Request::BreaksOffAt(run));
        };
        let briefed = prompt.split_once(REQUEST_FOLLOWS).filter(|_| run.spec.wake.carries_on());
        Some(Request::Known(briefed.map_or(prompt, |(_, request)| request)))
    });
    found.unwrap_or(Request::Known(DELETED))
}

pub fn previous<'a>(world: &'a World, run: &Run) -> Option<&'a Run> {
    world.get(run.ns(), run.spec.previous_run.as_deref()?)
}
