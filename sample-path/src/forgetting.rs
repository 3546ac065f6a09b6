use crate::real::Real;

/// An amount per unit, such as ticks per job, in which older samples count for less.
///
/// A sample is a total over any number of units. Such a total strays from units × mean with that
/// many times one unit's variance, so the totals alone give the spread too, and whoever counts
/// them squares nothing. The first sample is the mean: there is no bias towards a starting value.
///
/// ```
/// use sample_path::ForgettingMean;
///
/// let mut ticks_per_job = ForgettingMean::<f32>::new();
/// assert_eq!(ticks_per_job.mean(), None);
/// ticks_per_job.add(400.0, 4.0);
/// assert_eq!(ticks_per_job.mean(), Some(100.0));
///
/// // The four old jobs now count as two.
/// ticks_per_job.forget(0.5);
/// ticks_per_job.add(400.0, 2.0);
/// assert_eq!(ticks_per_job.mean(), Some(150.0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ForgettingMean<F = f32> {
    amount: F,
    units: F,
    /// The squares of how far each sample lay from what the mean before it foretold.
    squares: F,
}

impl<F: Real> ForgettingMean<F> {
    /// A mean of no samples.
    pub const fn new() -> Self {
        Self { amount: F::ZERO, units: F::ZERO, squares: F::ZERO }
    }

    /// Adds a total `amount` over `units` units. It is ignored unless both are finite and there
    /// are some units.
    pub fn add(&mut self, amount: F, units: F) {
        if units > F::ZERO && (amount + units).is_finite() {
            let surprise = self.mean().map_or(F::ZERO, |mean| amount - mean * units);
            self.amount = self.amount + amount;
            self.units = self.units + units;
            // Kept finite, so that an absurd sample is forgotten like any other.
            self.squares = (self.squares + surprise * surprise).min(F::max_value());
        }
    }

    /// Multiplies the weight of all samples so far by `keep`, from 0 to 1. Keeping 1 − 1/n before
    /// each sample gives a memory of about n samples.
    #[inline(never)]
    pub fn forget(&mut self, keep: F) {
        self.amount = self.amount * keep;
        self.units = self.units * keep;
        self.squares = self.squares * keep;
    }

    /// The amount per unit, if any sample is remembered.
    pub fn mean(&self) -> Option<F> {
        (self.units > F::ZERO).then(|| self.amount / self.units)
    }

    /// The variance of a total over `units` more units about units × mean. It includes the mean's
    /// own error, and is zero before the second sample.
    pub fn variance_over(&self, units: F) -> F {
        if self.units > F::ZERO && units > F::ZERO {
            let share = units / self.units;
            self.squares * share * (F::one() + share)
        } else {
            F::ZERO
        }
    }
}

impl<F: Real> Default for ForgettingMean<F> {
    fn default() -> Self {
        Self::new()
    }
}
