//! What may reach an agent.

use baton::{
    api::{Marked, Message, Runner, Task},
    protocol::{Identity, TurnInput, Uid},
};

use super::{FILES_LAST, LIMITS, ONE_DISPATCH, ONE_WRITER, Turn, WORK_CONTINUES};
use crate::{
    people::{Deed, LENT_CLAIM},
    sim::Sim,
    trace,
};

impl Sim {
    pub fn judge_delivery(&mut self, runner: &Uid, run: &Identity, input: &TurnInput) {
        let (process, name) = (&self.processes[runner], &run.name);
        trace!(self, "runner {} hands over {name}", process.pod.name);
        let judge = &mut self.judge;
        judge.coverage.count(&input.wake);
        if process.config.prestart {
            judge.coverage.count("turn from the pool");
        }
        judge.require(!judge.turns.contains_key(name), ONE_DISPATCH, || format!("{name} again"));
        let has_request = input.prompt.trim_end().ends_with("work")
            || self.people.did(&[Deed::DeleteRun, Deed::DeleteTask])
            || judge.restores > 0;
        judge.require(has_request, WORK_CONTINUES, || format!("{name} lacks its request: {}", input.prompt));

        let previous = judge.chains.get(name).map(|(previous, _)| previous);
        let twin = judge
            .turns
            .keys()
            .find(|other| previous.is_some() && judge.chains.get(*other).map(|it| &it.0) == previous)
            .cloned();
        judge.require(twin.is_none(), WORK_CONTINUES, || format!("{name} and {twin:?} succeed the same Run"));
        let used = judge.continuations_before(name);
        judge.require(used <= self.people.max_continuations, WORK_CONTINUES, || {
            format!("{name} is continuation {used}")
        });

        let agent = self.api.get::<Runner>(&process.pod.name).map(|runner| runner.spec.agent.name.clone());
        let assignment = agent.filter(|_| input.wake == "Assignment").map(|agent| (input.task.clone(), agent));
        let repeated = assignment.is_some() && judge.turns.values().any(|turn| turn.assignment == assignment);
        let excused = self.people.did(&[Deed::Reassign]) && (self.people.did(&[Deed::DeleteRun]) || judge.restores > 0);
        judge.require(!repeated || excused, ONE_DISPATCH, || format!("the assignment {assignment:?} again"));
        judge.turns.insert(name.clone(), Turn { ending: None, assignment });

        let task = self.disks.entry(process.disk.clone()).or_default().task.get_or_insert(input.task.clone());
        if *task != input.task && process.disk == LENT_CLAIM {
            judge.coverage.count("existingClaim passed on");
            if self.api.get::<Task>(task).is_none_or(Task::is_deleting) {
                task.clone_from(&input.task);
            }
        }
        if judge.freed.contains(task) {
            judge.coverage.count("turn after a freed volume");
        }
        judge.last_turns.insert(process.disk.clone(), self.now);
        judge.require(*task == input.task, FILES_LAST, || {
            format!("{} passed from {task} to {}", process.disk, input.task)
        });
        let working = self.processes.values().filter(|it| it.turn.is_some() && it.agent_may_write(self.now)).count();
        let unbounded = self.people.did(&[Deed::DeleteRun, Deed::DeleteTask, Deed::Reassign]) || judge.restores > 0;
        let limit = self.people.max_concurrent_runs.filter(|_| !unbounded).unwrap_or(u32::MAX);
        judge.require(working <= limit as usize, LIMITS, || format!("{working} turns at once"));
        self.judge_writers(runner);
        if ["Comment", "ChatMessage"].contains(&&*input.wake) {
            self.judge_messages_in(name, &input.prompt);
        }
    }

    fn judge_messages_in(&mut self, run: &str, prompt: &str) {
        let words = prompt.split([' ', '\n', ':']);
        let names: Vec<&str> =
            words.filter(|word| word.strip_prefix("message").is_some_and(|rest| !rest.is_empty())).collect();
        if names.len() > 1 {
            self.judge.coverage.count("batch of Messages");
        }
        let mut authors: Vec<_> =
            names.iter().filter_map(|name| Some(&self.api.get::<Message>(name)?.spec.author)).collect();
        authors.dedup();
        self.judge.require(authors.len() <= 1, WORK_CONTINUES, || format!("{run} mixes {authors:?}"));
        for name in names {
            let before = self.judge.heard.insert(name.into(), run.into());
            self.judge.require(before.is_none(), ONE_DISPATCH, || format!("{name} again, after {before:?}"));
        }
    }

    pub fn judge_writers(&mut self, runner: &Uid) {
        let disk = &self.processes[runner].disk;
        let writers = self.processes.values().filter(|it| it.disk == *disk && it.agent_may_write(self.now)).count();
        self.judge.require(writers <= 1, ONE_WRITER, || format!("{writers} agents on {disk}"));
    }
}
