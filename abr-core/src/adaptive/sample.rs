//! One window, in real numbers.

use sample_path::Real;

use super::grid::{BINS, Grid};
use super::levels::{Levels, TICK_BITS};
use super::tails::Tails;
use super::{Bounded, difference};
use crate::path::{STARVED, STOCKED};
use crate::window::Frame;
use crate::{Estimate, Goal};

const TICK_MASK: u64 = (1 << TICK_BITS) - 1;

/// The levels of a stretch of the sample path, weighed in two ways.
#[derive(Clone, Copy, Debug)]
pub(super) struct Histograms<F> {
    /// By the time spent there.
    pub(super) time: Tails<F>,
    /// By the demands that found the buffer there.
    pub(super) demands: Tails<F>,
}

impl<F: Real> Histograms<F> {
    pub(super) const EMPTY: Self = Self { time: Tails::EMPTY, demands: Tails::EMPTY };

    /// The one whose quantile meets the goal.
    pub(super) fn judged_by(&self, goal: Goal) -> &Tails<F> {
        match goal {
            Goal::Weight(_) => &self.time,
            Goal::HitRate(_) => &self.demands,
        }
    }
}

#[derive(Debug)]
pub(super) struct Sample<'a, F> {
    pub(super) frame: &'a Frame,
    pub(super) levels: &'a Levels,
    pub(super) seen: &'a Histograms<F>,
    pub(super) ticks: F,
    /// Demand events.
    pub(super) events: F,
    /// Demanded units.
    pub(super) units: F,
    /// The mean level, as an offset on the grid.
    pub(super) mean: F,
    /// The share of time in which the source had nothing to do.
    pub(super) idle_share: F,
    /// The shares of time with stock, and with waiting.
    stocked_share: F,
    pub(super) starved_share: F,
    /// The share of the units that found no stock.
    pub(super) missed_share: F,
}

impl<'a, F: Real> Sample<'a, F> {
    /// `None` if no time passed, or more than the bins can hold. The histograms go in `seen`.
    pub(super) fn new(
        frame: &'a Frame,
        levels: &'a Levels,
        seen: &'a mut Histograms<F>,
    ) -> Option<Self> {
        let total_ticks = frame.tally.total_ticks();
        if total_ticks == 0 || total_ticks > TICK_MASK {
            return None;
        }
        let (tally, ticks) = (&frame.tally, F::from_u64(total_ticks));
        let units = F::from_u64(tally.demands());
        let mut sum = 0u64;
        for bin in (0..BINS).rev() {
            sum = sum.wrapping_add(levels.bins[bin]);
            seen.time.set(bin, sum & TICK_MASK);
            seen.demands.set(bin, sum >> TICK_BITS);
        }
        Some(Self {
            frame,
            levels,
            ticks,
            units,
            events: F::from_u32(levels.demand_events),
            mean: seen.time.excess_over(levels.grid, levels.grid.base),
            idle_share: seen.time.idle_share(levels.grid),
            stocked_share: F::from_u64(tally.time.ticks_in(STOCKED)) / ticks,
            starved_share: F::from_u64(tally.time.ticks_in(STARVED)) / ticks,
            missed_share: F::from_u64(tally.misses()) / units.at_least(F::one()),
            seen,
        })
    }

    pub(super) const fn grid(&self) -> Grid {
        self.levels.grid
    }

    pub(super) const fn goal(&self) -> Goal {
        self.frame.settings.goal()
    }

    /// Whether demand only drained a surplus. Nothing was ordered, so the levels say nothing.
    pub(super) fn is_blind(&self) -> bool {
        self.levels.demand_events > 0 && self.has_stock_over(self.frame.resilience)
    }

    pub(super) fn has_stock_over(&self, resilience: u32) -> bool {
        self.levels.shortfall < (resilience as i32).wrapping_neg()
    }

    /// The window's averages. How long there was stock or waiting is exact; how much, is binned.
    pub(super) fn estimate(&self) -> Estimate {
        let (grid, settled) = (self.grid(), self.levels.plan.settled);
        let above = self.seen.time.excess_over(grid, settled);
        let below = above + difference(settled, grid.base) - self.mean;
        let most_waiting = F::from_u32(self.levels.peak.saturating_sub(settled));
        let (stocked, starved) = (self.stocked_share, self.starved_share);
        let waiting = above.at_most(starved * most_waiting).at_least(starved);
        let stock = below.at_most(stocked * F::from_u32(settled)).at_least(stocked);
        let (one, weight) = (F::one(), F::from_f32(self.goal().share()));
        let slope = (one - weight) * stocked - weight * starved;
        Estimate::new(weight, stock, waiting, slope, one - self.missed_share)
    }
}
