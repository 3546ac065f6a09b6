//! The record of the quantile rule.

use sample_path::Bins;

use super::record::{Record, Standing, Step, Tally};
use crate::decision::Decision;
use crate::event::Kind;
use crate::plan::{Plan, SHORTEST_WINDOW};
use crate::settings::Settings;

/// The time spent, and the demands that arrived, at each level.
///
/// The *level* is settled resilience − stock + waiting: the demands not yet replaced, without the
/// extra fetches that a change of resilience causes.
#[derive(Clone, Copy, Debug)]
pub struct Levels {
    pub(crate) ticks: [u64; Bins::COUNT],
    /// When an update comes very late, only the first 65,535 demand events are in here.
    pub(crate) demands: [u16; Bins::COUNT],
    /// A plan that comes after these have begun to fill keeps its own for the next window.
    pub(crate) bins: Bins,
    pub(crate) plan: Plan,
    pub(crate) peak: u32,
    /// The bin of the level that the latest event found.
    bin: u8,
}

impl Record for Levels {
    const EMPTY: Self = Self {
        ticks: [0; Bins::COUNT],
        demands: [0; Bins::COUNT],
        bins: Plan::FIRST.bins,
        plan: Plan::FIRST,
        peak: 0,
        bin: 0,
    };

    #[inline(always)]
    fn pass(&mut self, standing: &Standing, ticks: u64) {
        if standing.stock() > self.plan.settled {
            // Whatever is in stock has taken effect, so no level is negative.
            self.plan.settled = standing.stock();
        }
        let level = self.plan.settled.wrapping_add_signed(standing.shortfall);
        self.peak = self.peak.max(level);
        let bin = self.bins.index(level) % Bins::COUNT;
        self.bin = bin as u8;
        self.ticks[bin] = self.ticks[bin].saturating_add(ticks);
    }

    #[inline(always)]
    fn note(&mut self, step: &Step, tally: &Tally) {
        if step.event.is_demand() {
            if tally.events <= u16::MAX.into() {
                let level = self.plan.settled.wrapping_add_signed(step.before.shortfall);
                let last = level.saturating_add(step.event.count.wrapping_sub(1));
                let bin = if self.plan.whole { self.bins.index(last) } else { self.bin.into() };
                let bin = bin % Bins::COUNT;
                self.demands[bin] = self.demands[bin].wrapping_add(1);
            }
        } else if step.event.kind == Kind::Discarded {
            // Stock that was thrown away is not demand. Refilling it is like raising Z again.
            self.plan.settled = self.plan.settled.saturating_sub(step.event.count);
        }
    }

    #[inline]
    fn is_full(&self, tally: &Tally, _: &Settings) -> bool {
        let length =
            if self.peak > self.plan.alarm { SHORTEST_WINDOW } else { self.plan.length.into() };
        // Demands that share one timestamp are kept until there is time to weigh them by.
        tally.events >= length && tally.has_time()
    }

    fn restart(&mut self) {
        (self.ticks, self.demands) = ([0; Bins::COUNT], [0; Bins::COUNT]);
        (self.bins, self.peak) = (self.plan.bins, 0);
    }

    fn follow(&mut self, decision: &Decision, tally: &Tally) {
        if let Some(plan) = decision.plan {
            self.plan = plan;
            if tally.demands == 0 && !tally.has_time() {
                self.bins = plan.bins;
            }
        }
    }
}
