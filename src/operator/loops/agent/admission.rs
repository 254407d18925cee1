//! `maxConcurrentRuns` and `limits.runsPerHour`.
//!
//! The places are kept in one status, so one conditional write hands each out once. Taking one back needs two, since a
//! Session may be about to use it: the first marks it as revoked, and the second frees it behind a [`fence`].

use std::time::Duration;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::ResourceExt;

use super::{Seen, observe::Holder};
use crate::{
    api::{Admission, Agent, Marked, Run, Session, marks},
    operator::{
        plan::{Edit, Now, Plan},
        rules::queue,
    },
};

/// Each Run that is shown its place costs a write whenever the queue moves.
const PLACES_SHOWN: usize = 50;
const HOUR: Duration = Duration::from_secs(3600);

pub fn decide(plan: &mut Plan, seen: &Seen, agent: &Agent, now: Now) -> Admission {
    if !agent.spec.rations_runs() {
        return Admission::default();
    }
    let hourly = agent.spec.limits.runs_per_hour;
    let below = |count: usize, limit: Option<u32>| limit.is_none_or(|limit| count < limit as usize);
    let earlier = agent.status.iter().flat_map(|status| &status.admission.starts).filter(|_| hourly.is_some());
    let mut starts: Vec<Time> = earlier.filter(|start| !plan.is_due(now, start.0, HOUR)).cloned().collect();
    let (mut admitted, mut revoked) = (Vec::new(), Vec::new());
    for holder in &seen.holders {
        match holder.namesake.filter(|run| run.has_uid(&holder.run.uid)) {
            None => plan.check(agent.ns(), &holder.run.name, holder.namesake),
            Some(run) if run.is_final() => {}
            Some(_) if needs_place(seen, holder, agent) => admitted.push(holder.run.clone()),
            Some(run) if holder.is_revoked => fence(plan, run, holder.session, agent),
            Some(_) => revoked.push(holder.run.clone()),
        }
    }

    let mut waiting = seen.contenders.clone();
    waiting.retain(|(run, _)| !admitted.iter().any(|holder| run.has_uid(&holder.uid)));
    // A continuation or Retry takes over the place of the work that it carries on.
    waiting.sort_by_key(|(run, active_in)| (active_in.is_none(), run.spec.previous_run.is_none(), queue::arrival(run)));
    let mut queue = Vec::new();
    for (run, active_in) in waiting {
        let taken = admitted.len() + revoked.len();
        // Runs that were at work before the limit was set hold places too. One that has given its place back looks
        // the same in a stale Session.
        if let Some(session) = active_in {
            plan.check_unchanged(session);
            admitted.push(run.identity());
        } else if below(taken, agent.spec.max_concurrent_runs) && below(starts.len(), hourly) {
            admitted.push(run.identity());
            starts.extend(hourly.map(|_| Time(now.wall)));
        } else if queue.len() < PLACES_SHOWN {
            queue.push(run.name().into());
        }
    }
    Admission { admitted, revoked, queue, starts }
}

/// A Run that is at work keeps its place even if its Task has gone to another Agent.
fn needs_place(seen: &Seen, holder: &Holder, agent: &Agent) -> bool {
    let active = holder.session.and_then(Session::active_run);
    active.is_some_and(|active| active.run == *holder.run && active.agent == agent.name())
        || seen.contenders.iter().any(|(run, _)| run.has_uid(&holder.run.uid))
}

/// A Session reads the Agent before it admits a Run. One that did so before the revocation now fails to save that.
fn fence(plan: &mut Plan, run: &Run, session: Option<&Session>, agent: &Agent) {
    let version = agent.resource_version();
    match session {
        Some(session) if session.note(marks::PLACE_REVOKED) == version.as_deref() => {}
        Some(session) => plan.edit(Edit::of(session).note(marks::PLACE_REVOKED, version)),
        None => plan.check::<Session>(run.ns(), run.task_name(), None),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{
        api::Task,
        operator::{
            loops::scene::{Scene, saved},
            plan::Action,
            world::Kind,
        },
    };

    /// The Run `next` has the only place, in the list `held_as`. The Run `waiting` of another Task wants it.
    fn one_place(held_as: &str, task: Value) -> Scene {
        let mut scene = Scene::new();
        let spec = json!({"image": "image", "command": ["sh"], "maxConcurrentRuns": 1});
        let admission = json!({held_as: [{"name": "next", "uid": "run"}]});
        scene.put::<Agent>("shell", "agent", json!({"spec": spec, "status": {"admission": admission}}));
        scene.put::<Task>("work", "task", json!({"spec": task}));
        scene.put::<Task>("other", "other", json!({"spec": {"agent": "shell"}}));
        scene.put::<Run>("waiting", "waiting", json!({"spec": {"task": "other", "prompt": "go"}}));
        scene
    }

    fn admitted_and_revoked(plan: &Plan) -> [String; 2] {
        let Admission { admitted, revoked, .. } = saved::<Agent>(plan).unwrap().status.unwrap().admission;
        [admitted, revoked].map(|runs| runs.into_iter().map(|run| run.name).collect())
    }

    #[test]
    fn a_place_passes_on_only_after_it_is_revoked_and_the_session_is_written_to() {
        let paused = json!({"agent": "shell", "state": "Paused"});
        assert_eq!(
            admitted_and_revoked(&one_place("admitted", paused.clone()).pass(Kind::Agent, "shell")),
            ["", "next"]
        );

        let plan = one_place("revoked", paused).pass(Kind::Agent, "shell");
        assert!(matches!(&plan.actions[0], Action::Edit(edit) if edit.key.kind == Kind::Session), "{plan:?}");
        assert_eq!(admitted_and_revoked(&plan), ["waiting", ""]);
    }

    #[test]
    fn a_run_that_is_next_again_or_at_work_keeps_its_place() {
        let resumed = one_place("revoked", json!({"agent": "shell"}));
        assert_eq!(admitted_and_revoked(&resumed.pass(Kind::Agent, "shell")), ["next", ""]);

        let mut reassigned = one_place("revoked", json!({"agent": "another"}));
        reassigned.session(json!({"activeRun": {"name": "next", "uid": "run", "agent": "shell"}}));
        assert_eq!(admitted_and_revoked(&reassigned.pass(Kind::Agent, "shell")), ["next", ""]);
    }

    #[test]
    fn a_session_reads_the_agent_before_it_uses_a_place_and_uses_no_revoked_one() {
        let plan = one_place("admitted", json!({"agent": "shell"})).pass(Kind::Session, "work");
        assert!(matches!(&plan.actions[0], Action::Check(key, _) if key.kind == Kind::Agent), "{plan:?}");
        assert!(saved::<Session>(&plan).unwrap().active_run().is_some());

        assert_eq!(one_place("revoked", json!({"agent": "shell"})).session_after_a_pass().active_run, None);
    }
}
