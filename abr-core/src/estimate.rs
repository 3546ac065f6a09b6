//! The cost and its slope from one sample path (the letter's equations 5 to 9).

use sample_path::Real;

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
        let total = elapsed::<F>(tally)?;
        let weight = F::from_f32(goal.share());
        let [stock, waiting] = areas.0.map(|area| F::from_u64(area.sum()) / total);
        Some(Self {
            overflowed: tally.time.is_saturated()
                || tally.demands == u64::MAX
                || areas.0.iter().any(|area| area.is_saturated()),
            ..Self::new(weight, stock, waiting, slope(tally, weight, total), hit_rate(tally))
        })
    }
}

/// The time that a stretch covers, unless that is none.
pub(crate) fn elapsed<F: Real>(tally: &Tally) -> Option<F> {
    let total = tally.time.total_ticks();
    (total > 0).then(|| F::from_u64(total))
}

/// Equations 7 and 8 put into 5. The letter prints this as equation 9, with the sign reversed.
pub(crate) fn slope<F: Real>(tally: &Tally, weight: F, total: F) -> F {
    let [stocked, starved] = [STOCKED, STARVED].map(|s| F::from_u64(tally.time.ticks_in(s)));
    ((F::one() - weight) * stocked - weight * starved) / total
}

pub(crate) fn hit_rate<F: Real>(tally: &Tally) -> F {
    F::one() - F::from_u64(tally.misses) / F::from_u64(tally.demands.max(1))
}
