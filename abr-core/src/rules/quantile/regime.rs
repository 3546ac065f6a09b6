//! What is remembered of a *regime*: a stretch in which the load did not change.

use sample_path::{ForgettingMean, Histogram, Real};

use super::sample::{Histograms, Sample};
use super::source::Source;

/// No memory reaches back further than this many demands. More would sharpen a steady quantile,
/// and follow more slowly a drift that is too gentle for the change test.
const LONGEST_HORIZON: f32 = 65_536.0;

/// Idleness is judged over this part of the horizon. More mistakes a parallel source that was
/// once idle for a queue; less, a queue on a long climb for a parallel source.
const IDLE_REACH: f32 = 0.125;

/// A demand is overdue after this many times the longest recent window. Less calls a buffer idle
/// sooner, and more often in a mere gap between bursts.
const OVERDUE_AFTER: f32 = 2.0;

/// Its horizon grows with its age, so that it sharpens while it lasts and still sheds its start.
#[derive(Clone, Copy, Debug)]
pub(super) struct Regime<F> {
    pub(super) seen: Histograms<F>,
    /// The highest level seen.
    pub(super) peak: u32,
    /// Demand events since it began.
    pub(super) age: u32,
    /// The most ticks in a recent window, with any pause before it.
    longest_ticks: F,
    /// Units per demand event.
    size: ForgettingMean<F>,
    /// The share of time in which the source had nothing to do.
    idle_share: ForgettingMean<F>,
}

impl<F: Real> Regime<F> {
    pub(super) const EMPTY: Self = Self {
        seen: Histograms::EMPTY,
        peak: 0,
        age: 0,
        longest_ticks: F::ZERO,
        size: ForgettingMean::new(),
        idle_share: ForgettingMean::new(),
    };

    /// Adds a window, with these in place of its own times and idle share, and forgets over
    /// `reach` times the age.
    pub(super) fn add(&mut self, sample: &Sample<F>, time: &Histogram<F>, idle: F, reach: f32) {
        self.age = self.age.saturating_add(sample.demand_events);
        self.peak = self.peak.max(sample.peak);
        let horizon =
            (F::from_u32(self.age) * F::from_f32(reach)).min(F::from_f32(LONGEST_HORIZON));
        let keep = sample.kept_over(horizon);

        self.longest_ticks = (self.longest_ticks * keep).max(time.total());
        self.seen.move_to(time.bins());
        self.seen.time.scale(keep);
        self.seen.time.merge(time);
        self.seen.demands.scale(keep);
        self.seen.demands.merge(&sample.seen.demands);
        self.size.forget(keep);
        self.size.add(sample.units, sample.events);
        self.idle_share.forget(sample.kept_over(horizon * F::from_f32(IDLE_REACH)));
        self.idle_share.add(idle * sample.events, sample.events);
    }

    /// Whether a window or a pause of this length is far beyond the usual.
    pub(super) fn is_overdue(&self, ticks: F) -> bool {
        ticks > self.longest_ticks * F::from_f32(OVERDUE_AFTER)
    }

    /// The mean units in a demand.
    pub(super) fn size(&self) -> F {
        self.size.mean().unwrap_or(F::one())
    }

    /// The mean units in the demand that any one unit belongs to: more, the more sizes vary.
    pub(super) fn size_by_unit(&self) -> F {
        self.size() + self.size.variance_over(F::one()) / self.size()
    }

    pub(super) fn source(&self) -> Source {
        Source::with_idle_share(self.idle_share.mean().unwrap_or(F::ZERO))
    }
}
