//! One window, in real numbers.

use sample_path::Real;

use super::grid::{BINS, Grid};
use super::levels::{Levels, TICK_BITS};
use super::tails::Tails;
use crate::estimate::{hit_rate, slope};
use crate::path::{STARVED, STOCKED};
use crate::window::Frame;
use crate::{Estimate, Goal};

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
    pub(super) seen: Histograms<F>,
    pub(super) ticks: F,
    /// Demand events.
    pub(super) events: F,
    /// Demanded units.
    pub(super) units: F,
    /// The mean level, as an offset on the grid.
    pub(super) mean: F,
}

impl<'a, F: Real> Sample<'a, F> {
    /// `None` if no time passed, or more than the bins can hold.
    pub(super) fn new(frame: &'a Frame, levels: &'a Levels) -> Option<Self> {
        const TICK_MASK: u64 = (1 << TICK_BITS) - 1;
        if !(1..=TICK_MASK).contains(&frame.tally.time.total_ticks()) {
            return None;
        }
        let (mut tails, mut sum) = ([0; BINS], 0u64);
        for (tail, bin) in tails.iter_mut().zip(&levels.bins).rev() {
            sum = sum.wrapping_add(*bin);
            *tail = sum;
        }
        let tail = |bin: usize| tails.get(bin).copied().unwrap_or(0);
        let time = Tails::new(|bin| F::from_u64(tail(bin) & TICK_MASK));
        let demands = Tails::new(|bin| F::from_u32((tail(bin) >> TICK_BITS) as u32));
        Some(Self {
            frame,
            levels,
            ticks: time.total(),
            events: F::from_u32(levels.demand_events),
            units: F::from_u64(frame.tally.demands()),
            mean: time.excess_over(levels.grid, F::ZERO),
            seen: Histograms { time, demands },
        })
    }

    pub(super) const fn grid(&self) -> Grid {
        self.levels.grid
    }

    pub(super) const fn goal(&self) -> Goal {
        self.frame.settings.goal()
    }

    /// The share of time with every demand replaced, in which the source has nothing to do.
    pub(super) fn idle_share(&self) -> F {
        if self.grid().base > 0 { F::ZERO } else { F::one() - self.seen.time.at(1) / self.ticks }
    }

    pub(super) fn share_of(&self, state: usize) -> F {
        F::from_u64(self.frame.tally.time.ticks_in(state)) / self.ticks
    }

    /// The window's averages. How long there was stock or waiting is exact; how much, is binned.
    pub(super) fn estimate(&self) -> Estimate {
        let (grid, time, one) = (self.grid(), &self.seen.time, F::one());
        let settled = grid.offset::<F>(self.levels.plan.settled);
        let above = time.excess_over(grid, settled);
        let depth = |mean: F, share: F, most: u32| (mean / share).min(F::from_u32(most)).max(one);
        let most_waiting = self.levels.peak.saturating_sub(self.levels.plan.settled);
        let waiting = self.share_of(STARVED)
            * depth(above, time.share_from(grid, settled + one), most_waiting);
        let stock = self.share_of(STOCKED)
            * depth(
                above + settled - self.mean,
                (one - time.share_from(grid, settled)).max(F::epsilon()),
                self.levels.plan.settled,
            );
        let (tally, weight) = (&self.frame.tally, F::from_f32(self.goal().share()));
        Estimate::new(weight, stock, waiting, slope(tally, weight, self.ticks), hit_rate(tally))
    }
}
