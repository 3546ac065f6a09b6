//! One window, in real numbers.

use sample_path::{Bins, Histogram, Real};

use crate::estimate::Estimate;
use crate::observe::levels::Levels;
use crate::observe::record::{STARVED, STOCKED};
use crate::observe::window::Frame;
use crate::plan::Plan;
use crate::settings::Goal;

/// The levels of a stretch of the sample path, weighed in two ways.
#[derive(Clone, Copy, Debug)]
pub(super) struct Histograms<F> {
    /// By the time spent there.
    pub(super) time: Histogram<F>,
    /// By the demands that found the buffer there.
    pub(super) demands: Histogram<F>,
}

impl<F: Real> Histograms<F> {
    pub(super) const EMPTY: Self =
        Self { time: Histogram::new(Plan::FIRST.bins), demands: Histogram::new(Plan::FIRST.bins) };

    /// The one whose quantile meets the goal.
    pub(super) fn judged_by(&self, goal: Goal) -> &Histogram<F> {
        match goal {
            Goal::Weight(_) => &self.time,
            Goal::HitRate(_) | Goal::WholeHitRate(_) => &self.demands,
        }
    }

    pub(super) fn move_to(&mut self, bins: Bins) {
        self.time.rebin(bins);
        self.demands.rebin(bins);
    }
}

#[derive(Debug)]
pub(crate) struct Sample<'a, F> {
    pub(crate) frame: &'a Frame,
    pub(super) seen: Histograms<F>,
    pub(super) plan: Plan,
    /// The level at the end, and the highest.
    pub(super) last: u32,
    pub(crate) peak: u32,
    pub(crate) demand_events: u32,
    /// Demand events.
    pub(crate) events: F,
    /// Demanded units.
    pub(crate) units: F,
    /// The mean level.
    pub(super) mean: F,
    /// The share of time in which the source had nothing to do.
    pub(crate) idle_share: F,
    /// The shares of time with stock, and with waiting.
    stocked_share: F,
    pub(crate) starved_share: F,
    /// The share of the demand that found no stock.
    pub(crate) missed_share: F,
    /// Many demands share a tick, and a fetch takes under half of one.
    pub(crate) coarse_clock: bool,
}

impl<'a, F: Real> Sample<'a, F> {
    /// Some time must have passed.
    pub(crate) fn new(frame: &'a Frame, levels: &Levels) -> Self {
        let (tally, bins) = (&frame.tally, levels.bins);
        let (ticks, units) = (F::from_u64(tally.time.total_ticks()), F::from_u64(tally.demands));
        let events = F::from_u32(tally.events);
        let demands = Histogram::counted(bins, &levels.demands);
        let mut time = Histogram::counted(bins, &levels.ticks);
        let mut mean = time.mean_above(0);
        let coarse_clock = ticks < events && (mean + mean) * ticks < units;
        if coarse_clock {
            // The clock sees one level in a tick. The demands see them all, and stand in for it.
            time = demands;
            time.scale(ticks / demands.total());
            mean = time.mean_above(0);
        }
        let settled = levels.plan.settled.max(frame.ledger.stock());
        let last = settled.saturating_add_signed(frame.ledger.shortfall);
        Self {
            frame,
            plan: Plan { settled, ..levels.plan },
            last,
            peak: levels.peak.max(last),
            demand_events: tally.events,
            units,
            events,
            coarse_clock,
            mean,
            idle_share: if bins.start(0) > 0 { F::ZERO } else { time.weight_in(0) / ticks },
            stocked_share: F::from_u64(tally.time.ticks_in(STOCKED)) / ticks,
            starved_share: F::from_u64(tally.time.ticks_in(STARVED)) / ticks,
            missed_share: tally.missed_share(frame.settings.goal()),
            seen: Histograms { time, demands },
        }
    }

    pub(crate) const fn goal(&self) -> Goal {
        self.frame.settings.goal()
    }

    /// The share of its weight that a memory of `horizon` demands keeps over this window.
    pub(super) fn kept_over(&self, horizon: F) -> F {
        horizon / (horizon + self.events)
    }

    /// The window's averages. How long there was stock or waiting is exact; how much, is binned.
    pub(crate) fn estimate(&self) -> Estimate {
        let settled = self.plan.settled;
        let above = self.seen.time.mean_above(settled);
        let below = above + F::from_u32(settled) - self.mean;
        let most_waiting = F::from_u32(self.peak.saturating_sub(settled));
        let (stocked, starved) = (self.stocked_share, self.starved_share);
        let waiting = above.min(starved * most_waiting).max(starved);
        let stock = below.min(stocked * F::from_u32(settled)).max(stocked);
        let (one, weight) = (F::one(), F::from_f32(self.goal().share()));
        let slope = (one - weight) * stocked - weight * starved;
        Estimate::new(weight, stock, waiting, slope, one - self.missed_share)
    }
}
