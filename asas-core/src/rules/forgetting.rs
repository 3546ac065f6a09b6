//! A mean and a spread that follow the stream.

use sample_path::Real;

/// Each sample scales the weight of those before it by this: a memory of about 64 samples.
const KEEP: f32 = 63.0 / 64.0;

/// An amount per unit, such as ticks per tuple, learnt from one total per window.
///
/// A total over n units strays from n × mean with n times one unit's variance. The totals alone
/// therefore give the spread, and `observe` squares nothing.
#[derive(Clone, Debug)]
pub(super) struct Forgetting<F> {
    amount: F,
    units: F,
    squares: F,
}

impl<F: Real> Forgetting<F> {
    pub(super) const EMPTY: Self = Self { amount: F::ZERO, units: F::ZERO, squares: F::ZERO };

    pub(super) fn record(&mut self, amount: u64, units: u64) {
        if units == 0 {
            return;
        }
        let (amount, units, keep) = (F::from_u64(amount), F::from_u64(units), F::from_f32(KEEP));
        let surprise = self.mean().map_or(F::ZERO, |mean| amount - mean * units);
        self.amount = self.amount * keep + amount;
        self.units = self.units * keep + units;
        // Kept finite, so that an absurd sample is forgotten like any other.
        self.squares = (self.squares * keep + surprise * surprise).min(F::max_value());
    }

    pub(super) fn mean(&self) -> Option<F> {
        (self.units > F::ZERO).then(|| self.amount / self.units)
    }

    pub(super) fn mean_or_zero(&self) -> F {
        self.mean().unwrap_or(F::ZERO)
    }

    /// The variance of a total over `units` units about its estimate, whose own error is included.
    pub(super) fn variance_over(&self, units: F) -> F {
        if self.units > F::ZERO && units > F::ZERO {
            let share = units / self.units;
            self.squares * share * (F::one() + share)
        } else {
            F::ZERO
        }
    }
}
