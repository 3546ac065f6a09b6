//! The cost and its slope from one sample path (the letter's equations 5 to 9).

use sample_path::{Integral, Real};

use crate::Goal;
use crate::path::{Areas, STARVED, STOCKED, Tally};

/// Averages over a stretch of the sample path.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Estimate {
    /// The time average of the stock.
    pub stock: f32,
    /// The time average of the waiting demands.
    pub waiting: f32,
    /// v·waiting + (1 − v)·stock. Under a hit-rate goal, that rate stands in for v.
    pub cost: f32,
    /// The slope of the cost in Z: positive when there is too much stock.
    pub slope: f32,
    /// The share of demands that were served at once; 1 if there were none.
    pub hit_rate: f32,
    /// A sum reached `u64::MAX`, so these figures are not exact.
    pub overflowed: bool,
}

impl Estimate {
    pub(crate) fn new<F: Real>(weight: F, stock: F, waiting: F, slope: F, hit_rate: F) -> Self {
        Self {
            stock: stock.narrow(),
            waiting: waiting.narrow(),
            cost: (weight * waiting + (F::one() - weight) * stock).narrow(),
            slope: slope.narrow(),
            hit_rate: hit_rate.narrow(),
            overflowed: false,
        }
    }

    /// The estimate for a stretch, unless no time passed in it.
    pub(crate) fn of<F: Real>(tally: &Tally, areas: &Areas, goal: Goal) -> Option<Self> {
        Self::with_gradient::<F>(tally, areas, goal).map(|(estimate, _)| estimate)
    }

    /// The same, and in full precision the slope, or else the hit rate less its goal.
    #[inline]
    pub(crate) fn with_gradient<F: Real>(
        tally: &Tally,
        Areas([stock, waiting]): &Areas,
        goal: Goal,
    ) -> Option<(Self, F)> {
        let total_ticks = tally.total_ticks();
        if total_ticks == 0 {
            return None;
        }
        let (total, share) = (F::from_u64(total_ticks), F::from_f32(goal.share()));
        let mean = |area: &Integral| F::from_u64(area.sum()) / total;
        let (slope, hit_rate) = (slope(tally, share, total), hit_rate(tally));
        let estimate = Self {
            overflowed: total_ticks == u64::MAX
                || tally.demands() == u64::MAX
                || stock.is_saturated()
                || waiting.is_saturated(),
            ..Self::new(share, mean(stock), mean(waiting), slope, hit_rate)
        };
        Some((estimate, if matches!(goal, Goal::Weight(_)) { slope } else { hit_rate - share }))
    }
}

/// Equations 7 and 8 put into 5. The letter prints this as equation 9, with the sign reversed.
pub(crate) fn slope<F: Real>(tally: &Tally, weight: F, total: F) -> F {
    let time_in = |state| F::from_u64(tally.time.ticks_in(state));
    ((F::one() - weight) * time_in(STOCKED) - weight * time_in(STARVED)) / total
}

pub(crate) fn hit_rate<F: Real>(tally: &Tally) -> F {
    F::one() - F::from_u64(tally.misses()) / F::from_u64(tally.demands().max(1))
}
