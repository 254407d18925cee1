//! An Agent's `limits` and its provider's: whether a turn, or a model call within one, may start.
//!
//! What has been used is the Agent's saved totals, plus what its running turns have reported beyond them.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;

use crate::{
    api::{ActiveRun, Agent, Cause, Limit, Marked, Reason, Run, Runner, Session, Spending, WakeReason},
    operator::{
        plan::{Now, Plan},
        world::{Index, World},
    },
    protocol::{Calls, SILENCE_LIMIT, Uid, Usage},
};

const FIRST_BACKOFF: Duration = Duration::from_secs(5);
const LONGEST_BACKOFF: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, Debug)]
pub struct Budget<'a> {
    pub agent: &'a Agent,
    world: &'a World,
}

/// A turn that its Session has yet to release.
#[derive(Debug)]
pub struct LiveTurn<'a> {
    pub session: &'a Session,
    pub active: &'a ActiveRun,
    /// What it has used beyond the part that the Agent's totals hold.
    pub uncounted: Usage,
    /// From its Runner's report, if this replica has one.
    pub calls: Option<&'a Calls>,
}

impl<'a> Budget<'a> {
    pub fn observe(world: &'a World, agent: &'a Agent) -> Self {
        Self { agent, world }
    }

    pub fn spending(&self) -> Option<&'a Spending> {
        self.agent.status.as_ref()?.spending.as_ref()
    }

    pub fn priced(&self, usage: Usage) -> Usage {
        Usage { cost: self.agent.spec.prices.map(|prices| prices.cost(&usage)).unwrap_or_default(), ..usage }
    }

    pub fn counted(&self, run: &Uid) -> Usage {
        let mut entries = self.spending().into_iter().flat_map(|spending| &spending.counted);
        entries.find(|entry| entry.run == *run).map(|entry| entry.usage).unwrap_or_default()
    }

    /// A Session keeps a finished turn until this is false, so that no usage is lost between the two.
    pub fn has_yet_to_count(&self, run: &Uid, usage: Usage) -> bool {
        self.agent.spec.process.model.is_some() && !self.agent.is_deleting() && (usage - self.counted(run)).tokens() > 0
    }

    pub fn live_turns(self) -> impl Iterator<Item = LiveTurn<'a>> {
        let (world, agent) = (self.world, self.agent);
        world.find::<Session>(Index::ActiveSessionsOfAgent, agent.ns(), agent.name()).filter_map(move |session| {
            let active = session.active_run()?;
            let turn = active.turn.as_ref()?;
            let report = world.get::<Runner>(agent.ns(), &turn.runner.name).and_then(|runner| world.link(runner));
            let report = report.and_then(|link| link.report.as_deref());
            let usage = match &active.verdict {
                Some(verdict) => verdict.usage.unwrap_or_default(),
                None => turn.used(report),
            };
            let uncounted = self.priced(usage - self.counted(&active.run.uid));
            Some(LiveTurn { session, active, uncounted, calls: report.map(|report| &report.calls) })
        })
    }

    /// A new leader must hear from the running turns before it can add them up.
    pub fn is_in_the_dark(&self, plan: &mut Plan, now: Now) -> bool {
        let unheard = |turn: LiveTurn| turn.calls.is_none() && turn.active.verdict.is_none();
        let has_led_for = now.uptime.saturating_sub(self.world.leading_since);
        let dark =
            self.agent.spec.limits.bound_periods() && has_led_for < SILENCE_LIMIT && self.live_turns().any(unheard);
        if dark {
            plan.again_in(Duration::from_millis(100));
        }
        dark
    }

    /// Why the chain of this Run may use no more, if its own turn has used so much.
    pub fn chain_is_spent(&self, run: &Run, usage: Usage) -> Option<Cause> {
        let limit = self.agent.spec.limits.per_chain?;
        let used = run.spec.wake.chain().used + self.priced(usage);
        let way_out = "Raise it to go on, or cancel the Run that waits.";
        Some(self.explain("perChain", &reached(limit, used)?, way_out))
    }

    /// Why the Agent may use no more for now. A change of the Agent's totals wakes those who wait.
    pub fn period_is_spent(&self) -> Option<Cause> {
        let limits = Some(&self.agent.spec.limits).filter(|limits| limits.bound_periods())?;
        let live = self.live_turns().fold(Usage::default(), |sum, turn| sum + turn.uncounted);
        let (day, month) = self.spending().map(|saved| (saved.day, saved.month)).unwrap_or_default();
        let periods = [("perMonth", "month", limits.per_month, month), ("perDay", "day", limits.per_day, day)];
        periods.into_iter().find_map(|(field, period, limit, saved)| {
            let way_out = format!("The work goes on when it is raised, or when the {period} ends in UTC.");
            Some(self.explain(field, &reached(limit?, saved + live)?, &way_out))
        })
    }

    /// The reset of the provider's limit on the Agent's key, if it lies ahead. `own` is one that isn't saved yet.
    pub fn key_is_limited(&self, plan: &mut Plan, now: Now, own: Option<Timestamp>) -> Option<(Timestamp, Cause)> {
        let key = &self.agent.spec.process.model.as_ref()?.key_secret_ref;
        let saved = self.world.in_namespace::<Agent>(self.agent.ns()).filter_map(|agent| {
            let limit = agent.status.as_ref()?.spending.as_ref()?.key_limit.as_ref()?;
            (limit.key == *key).then_some(limit.until.0)
        });
        let until = saved.chain(own).max().filter(|until| !plan.is_due(now, *until, Duration::ZERO))?;
        let message = format!(
            "The provider's usage limit on the key in Secret {} resets at {until:.0}. The work goes on then.",
            key.name
        );
        Some((until, Cause::new(Reason::UsageLimit, message)))
    }

    /// Why this Run's turn doesn't start.
    pub fn holds_back(&self, plan: &mut Plan, run: &Run, now: Now) -> Option<Cause> {
        let spent = self.chain_is_spent(run, Usage::default()).or_else(|| self.period_is_spent());
        spent.or_else(|| Some(self.key_is_limited(plan, now, None)?.1)).or_else(|| backoff(plan, run, now))
    }

    /// The figure is the limit and not the use, which would cost a write whenever it changed.
    fn explain(&self, field: &str, figure: &str, way_out: &str) -> Cause {
        let (namespace, name) = (self.agent.ns(), self.agent.name());
        let edit = format!("kubectl edit -n {namespace} agents.baton.dev/{name}");
        Cause::new(Reason::LimitSpent, format!("Agent {name} has spent limits.{field}.{figure}. {way_out} {edit}"))
    }
}

fn reached(limit: Limit, used: Usage) -> Option<String> {
    let tokens = limit.tokens.filter(|limit| used.tokens() >= *limit).map(|limit| format!("tokens: {limit}"));
    tokens.or(limit.cost.filter(|limit| used.cost >= *limit).map(|limit| format!("cost: {limit}")))
}

fn backoff(plan: &mut Plan, run: &Run, now: Now) -> Option<Cause> {
    let wake = Some(&run.spec.wake).filter(|wake| wake.reason == WakeReason::AutomaticRetry)?;
    let wait =
        FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(wake.retries_used.checked_sub(1)?)).min(LONGEST_BACKOFF);
    let message = format!("The model's provider failed, so retry {} waits {wait:?}.", wake.retries_used);
    (!plan.is_due(now, run.created(), wait)).then(|| Cause::new(Reason::ProviderBackoff, message))
}
