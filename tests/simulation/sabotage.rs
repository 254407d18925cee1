//! Removes one of the product's guards, by changing what a loop sees or what it plans. The product has no switch.

use std::sync::Arc;

use baton::{
    api::{Run, Runner, RunnerPhase, marks},
    operator::{
        loops::{self, runner, session},
        plan::{Action, Now, Plan},
        world::{Key, Kind, Object, World},
    },
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Guard {
    /// Runs are dispatched unstamped.
    Stamp,
    /// A Session lets go of an owner that is only suspected.
    OwnerLock,
    /// `PermitLapsed` is recorded after the permit's bare length.
    PermitMargin,
    /// A successor starts from the journal as it was projected before its predecessor's close.
    RefreshAfterRetirement,
    /// A continuation forgets how many went before it.
    Allowance,
    /// A Session trusts its cached Agent, and a revoked place is freed without a write to the Session.
    Fence,
}

pub fn reconcile(removed: Option<Guard>, world: &World, key: &Key, now: Now) -> Plan {
    let Key { kind, namespace, name } = key;
    let sabotaged = match (removed, kind) {
        (Some(Guard::Stamp), Kind::Session) => {
            let mut plan = loops::reconcile(world, key, now);
            plan.actions
                .retain(|action| !matches!(action, Action::Edit(edit) if edit.annotations.contains_key(marks::STAMP)));
            Some(plan)
        }
        (Some(Guard::OwnerLock), Kind::Session) => with_runners(world, key, now, |runner| {
            runner
                .status
                .iter_mut()
                .filter(|status| status.phase == RunnerPhase::Suspected)
                .for_each(|status| status.phase = RunnerPhase::Gone);
        }),
        (Some(Guard::RefreshAfterRetirement), Kind::Session) => without_refresh(world, key, now),
        (Some(Guard::PermitMargin), Kind::Runner) => {
            let mut seen = runner::observe(world, namespace, name);
            let margin = seen.runner.and_then(|runner| runner.spec.permit.duration()).map(runner::permit_margin);
            seen.in_phase_since = seen.in_phase_since.saturating_sub(margin.unwrap_or_default());
            Some(runner::decide(&seen, now))
        }
        (Some(Guard::Allowance), Kind::Run) => Some(loops::reconcile(world, key, now)).map(|mut plan| {
            for action in &mut plan.actions {
                if let Action::Create(Object::Run(continuation)) = action {
                    Arc::<Run>::make_mut(continuation).spec.wake.continuations_used = 0;
                }
            }
            plan
        }),
        (Some(Guard::Fence), Kind::Session | Kind::Agent) => Some(loops::reconcile(world, key, now)).map(|mut plan| {
            plan.actions.retain(|action| match action {
                Action::Check(checked, _) => checked.kind != Kind::Agent || *kind == Kind::Agent,
                Action::Edit(edit) => !edit.annotations.contains_key(marks::PLACE_REVOKED),
                _ => true,
            });
            plan
        }),
        _ => None,
    };
    sabotaged.unwrap_or_else(|| loops::reconcile(world, key, now))
}

fn with_runners(world: &World, key: &Key, now: Now, doctor: impl Fn(&mut Runner)) -> Option<Plan> {
    let seen = session::observe(world, &key.namespace, &key.name)?;
    let mut runners: Vec<_> = seen.runners.iter().map(|(runner, report)| ((*runner).clone(), *report)).collect();
    runners.iter_mut().for_each(|(runner, _)| doctor(runner));
    let runners = runners.iter().map(|(runner, report)| (runner, *report)).collect();
    Some(session::decide(&session::Seen { runners, ..seen }, now))
}

fn without_refresh(world: &World, key: &Key, now: Now) -> Option<Plan> {
    let before = session::observe(world, &key.namespace, &key.name)?.session;
    before.owner()?.retirement.as_ref()?;
    let mut plan =
        with_runners(world, key, now, |runner| runner.status.iter_mut().for_each(|status| status.last_report = None))?;
    for action in &mut plan.actions {
        if let Action::SetStatus(Object::Session(session)) = action {
            let status = Arc::make_mut(session).status.as_mut()?;
            status.projection = before.own_status()?.projection.clone();
            status.journal = before.own_status()?.journal.clone();
            if status.owner.is_none() {
                status.journal.commands.retain(|command| command.seq <= status.projection.position.seq);
            }
        }
    }
    Some(plan)
}
