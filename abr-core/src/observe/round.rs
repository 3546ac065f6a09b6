//! The record of the feedback rule.

use sample_path::Integral;

use super::record::{Areas, Record, Standing, Step, Tally};
use crate::decision::Decision;
use crate::event::{Event, Kind};
use crate::plan::{Earlier, RoundPlan};
use crate::settings::Settings;

/// A window ends early when this many demand events have come with few fetches ending.
const UNANSWERED_DEMANDS: u32 = 32;

/// One round trip, which lasts until as many fetches have ended as ran at once, or a part of one.
///
/// Fetches that began before the concurrency was cut are *earlier* ones. They say nothing of the
/// new limit, and are left out.
///
/// The plain 64-bit sums wrap, which takes a round of 2⁶⁴ ticks or 2³² events.
#[derive(Clone, Copy, Debug)]
pub struct Round {
    pub(crate) areas: Areas,
    /// The least stock that a demand left.
    pub(crate) least_stock: u32,

    /// The time for which only the depth kept another fetch from starting.
    pub(crate) depth_bound_ticks: u64,
    /// The time for which nothing was running.
    pub(crate) idle_ticks: u64,
    /// The integral of the running units while the depth bound, and otherwise.
    pub(crate) bound_running: Integral,
    other_running: Integral,

    /// How many fetches ended, their units, and the sum of the units that ran as each did.
    pub(crate) fetches: u32,
    pub(crate) ended: u64,
    pub(crate) running_at_ends: u64,
    /// The units of those that ended in an error.
    pub(crate) errored: u64,
    /// Over the units that finished: the latency, and its distance from the one before.
    pub(crate) latency: Integral,
    pub(crate) jitter: Integral,
    /// Some fetch waited for work to exist.
    pub(crate) waited: bool,

    pub(crate) lasting: Lasting,
}

/// What one round leaves to the next.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lasting {
    plan: RoundPlan,
    pub(crate) running: u32,
    /// The running units that are earlier ones.
    pub(crate) earlier: u32,
    /// The most units that have run at once in this round trip, and those that have ended.
    peak_running: u32,
    ended: u32,
    /// The ticks measured so far, and what they were at the latest cut, activity and answer.
    now: u64,
    cut_at: u64,
    active_at: u64,
    answered_at: u64,
    last_latency_ticks: u64,
    /// Whether the caller reports the ends of fetches.
    pub(crate) reported: bool,
}

impl Round {
    /// Whether enough fetches have ended to say something of the source.
    pub(crate) const fn is_whole(&self) -> bool {
        self.fetches > 0 && self.lasting.ended >= self.lasting.peak_running
    }

    /// The integral of the running units.
    pub(crate) const fn area(&self) -> u64 {
        self.bound_running.sum().saturating_add(self.other_running.sum())
    }

    /// For how long nothing has been asked for or waited for.
    pub(crate) const fn ticks_at_rest(&self) -> u64 {
        self.lasting.now.wrapping_sub(self.lasting.active_at)
    }

    /// For how long fetches have run with none of them ending.
    pub(crate) const fn ticks_unanswered(&self) -> u64 {
        self.lasting.now.wrapping_sub(self.lasting.answered_at)
    }

    /// Records that `units` of the `running` ones have ended.
    #[inline(never)]
    fn end(&mut self, &Event { kind, latency_ticks, .. }: &Event, running: u32, units: u32) {
        let lasting = &mut self.lasting;
        lasting.answered_at = lasting.now;
        lasting.reported |= kind.is_report();
        self.waited |= kind == Kind::WaitedForWork;
        // Without a latency, fetches are taken to end in the order in which they began.
        if lasting.earlier > 0
            && (!kind.is_report() || latency_ticks >= lasting.now.wrapping_sub(lasting.cut_at))
        {
            lasting.earlier = lasting.earlier.saturating_sub(units);
            return;
        }
        lasting.peak_running = lasting.peak_running.max(running.saturating_sub(lasting.earlier));
        lasting.ended = lasting.ended.saturating_add(units);
        self.fetches = self.fetches.saturating_add(1);
        self.ended = self.ended.wrapping_add(units.into());
        self.running_at_ends = self.running_at_ends.wrapping_add(running.into());
        if kind == Kind::Errored {
            self.errored = self.errored.wrapping_add(units.into());
        } else if kind == Kind::Finished {
            self.latency.add(units, latency_ticks);
            self.jitter.add(units, latency_ticks.abs_diff(lasting.last_latency_ticks));
            lasting.last_latency_ticks = latency_ticks;
        }
    }
}

impl Record for Round {
    const EMPTY: Self = Self {
        areas: Areas::EMPTY,
        least_stock: u32::MAX,
        depth_bound_ticks: 0,
        idle_ticks: 0,
        bound_running: Integral::new(),
        other_running: Integral::new(),
        fetches: 0,
        ended: 0,
        running_at_ends: 0,
        errored: 0,
        latency: Integral::new(),
        jitter: Integral::new(),
        waited: false,
        lasting: Lasting {
            plan: RoundPlan::FIRST,
            running: 0,
            earlier: 0,
            peak_running: 0,
            ended: 0,
            now: 0,
            cut_at: 0,
            active_at: 0,
            answered_at: 0,
            last_latency_ticks: 0,
            reported: false,
        },
    };

    #[inline(always)]
    fn pass(&mut self, standing: &Standing, ticks: u64) {
        if ticks == 0 {
            return;
        }
        self.areas.pass(standing, ticks);
        self.lasting.now = self.lasting.now.wrapping_add(ticks);
        if standing.shortfall > 0 {
            self.lasting.active_at = self.lasting.now;
        }
        let area = if standing.is_depth_bound() {
            self.depth_bound_ticks = self.depth_bound_ticks.wrapping_add(ticks);
            &mut self.bound_running
        } else {
            &mut self.other_running
        };
        if standing.running > self.lasting.earlier {
            area.add(standing.running.wrapping_sub(self.lasting.earlier), ticks);
        } else if standing.running == 0 {
            self.idle_ticks = self.idle_ticks.wrapping_add(ticks);
            self.lasting.answered_at = self.lasting.now;
        }
    }

    #[inline(always)]
    fn note(&mut self, step: &Step, _: &Tally) {
        let Step { before, running_after, event, outcome } = *step;
        self.lasting.running = running_after;
        if running_after < before.running {
            return self.end(event, before.running, before.running.wrapping_sub(running_after));
        }
        if event.is_demand() {
            self.lasting.active_at = self.lasting.now;
            let stock = before.stock().wrapping_sub(outcome.served);
            self.least_stock = self.least_stock.min(stock);
        }
    }

    #[inline]
    fn is_full(&self, tally: &Tally, settings: &Settings) -> bool {
        let (plan, ticks) = (self.lasting.plan, tally.time.total_ticks());
        let enough = (self.is_whole() && self.fetches >= plan.fetches)
            || tally.events >= UNANSWERED_DEMANDS.saturating_add(self.fetches.saturating_mul(4))
            || (plan.until_demand && tally.events > 0)
            // The consumer's pace must be followed faster than items age.
            || settings.longest_age().is_some_and(|age| ticks >= age / 4);
        enough && ticks > 0
    }

    fn restart(&mut self) {
        if self.is_whole() {
            (self.lasting.peak_running, self.lasting.ended) = (0, 0);
        }
        *self = Self { lasting: self.lasting, ..Self::EMPTY };
    }

    fn follow(&mut self, decision: &Decision, _: &Tally) {
        let (Some(plan), lasting) = (decision.round, &mut self.lasting) else { return };
        lasting.plan = plan;
        match plan.earlier {
            Earlier::AllRunning => {
                (lasting.earlier, lasting.cut_at) = (lasting.running, lasting.now);
            }
            Earlier::Same => {}
            Earlier::None => lasting.earlier = 0,
        }
    }
}
