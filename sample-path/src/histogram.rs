use crate::bins::{Bins, Place};
use crate::real::Real;

/// The distribution of a level, such as a queue's length, in a fixed space.
///
/// A weight is whatever a level is to be judged by: the time spent there, or the arrivals that
/// found it. Whole level n fills the range from n to n + 1, and weight is taken to be even within
/// a bin. Every method takes bounded time.
///
/// ```
/// use sample_path::{Bins, Histogram};
///
/// // A queue is empty for 80 ticks, and holds five jobs for 20.
/// let mut lengths = Histogram::<f32>::new(Bins::widening(100));
/// lengths.add(0, 80.0);
/// lengths.add(5, 20.0);
/// assert_eq!(lengths.quantile(0.9) as u32, 5);
/// assert_eq!((lengths.share_from(1), lengths.mean_above(0)), (0.2, 1.0));
///
/// // Older weight counts for less.
/// lengths.scale(0.25);
/// lengths.add(2, 75.0);
/// assert_eq!(lengths.quantile(0.9) as u32, 2);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Histogram<F = f32> {
    bins: Bins,
    /// The weight in each bin and all above it, so that a quantile is a binary search.
    tails: [F; Bins::COUNT],
}

impl<F: Real> Histogram<F> {
    /// An empty histogram.
    pub const fn new(bins: Bins) -> Self {
        Self { bins, tails: [F::ZERO; Bins::COUNT] }
    }

    /// A histogram of weights that were counted as integers, by [`Bins::index`].
    pub fn counted<W: Copy + Into<u64>>(bins: Bins, weights: &[W; Bins::COUNT]) -> Self {
        let (mut histogram, mut sum) = (Self::new(bins), F::ZERO);
        for (tail, weight) in histogram.tails.iter_mut().zip(weights).rev() {
            if let weight @ 1.. = (*weight).into() {
                sum = sum + F::from_u64(weight);
            }
            *tail = sum;
        }
        histogram
    }

    /// Adds weight at a level. A weight that is not positive and finite is ignored.
    pub fn add(&mut self, level: u32, weight: F) {
        if weight > F::ZERO && weight.is_finite() {
            let tails = self.tails.iter_mut().take(self.bins.index(level).wrapping_add(1));
            tails.for_each(|tail| *tail = *tail + weight);
        }
    }

    /// Adds all the weight of `other`, whatever its bins.
    pub fn merge(&mut self, other: &Self) {
        if other.total() == F::ZERO {
            return;
        }
        let other = if other.bins == self.bins { other } else { &other.rebinned(self.bins) };
        self.tails.iter_mut().zip(&other.tails).for_each(|(tail, more)| *tail = *tail + *more);
    }

    /// Multiplies every weight by `factor`, which must not be negative. Under 1, this forgets.
    #[inline(never)]
    pub fn scale(&mut self, factor: F) {
        let factor = if factor.is_finite() { factor } else { F::ZERO };
        // Subnormal numbers are slow on many processors, and would never fade to zero.
        let normal = self.tails.partition_point(|tail| *tail * factor >= F::min_positive_value());
        let (kept, faded) = self.tails.split_at_mut_checked(normal).unwrap_or_default();
        kept.iter_mut().for_each(|tail| *tail = *tail * factor);
        faded.fill(F::ZERO);
    }

    /// The same weight in other bins. What falls outside them goes to the first or the last.
    #[must_use]
    pub fn rebinned(&self, bins: Bins) -> Self {
        let mut moved = *self;
        moved.rebin(bins);
        moved
    }

    /// [`rebinned`](Self::rebinned), in place.
    pub fn rebin(&mut self, bins: Bins) {
        if bins != self.bins && self.total() > F::ZERO {
            let old = *self;
            for index in 1..Bins::COUNT {
                self.tails[index] = old.weight_from(bins.start(index));
            }
        }
        self.bins = bins;
    }

    /// Its bins.
    pub const fn bins(&self) -> Bins {
        self.bins
    }

    /// The weight in one bin.
    pub fn weight_in(&self, index: usize) -> F {
        self.tail(index) - self.tail(index.saturating_add(1))
    }

    /// The weight in all bins.
    pub const fn total(&self) -> F {
        self.tails[0]
    }

    /// The point with this share of the weight below it. Its whole part is the least level that
    /// has more than that share at or below it. Without any weight, it is where the bins start.
    pub fn quantile(&self, share: F) -> F {
        let above = (F::one() - share).max(F::ZERO) * self.total();
        let index = self.tails.partition_point(|tail| *tail > above).saturating_sub(1);
        let (start, end) = (self.bins.start(index), self.bins.start(index.saturating_add(1)));
        let through = ((self.tail(index) - above) / self.weight_in(index)).max(F::ZERO);
        F::from_u32(start) + F::from_u32(end.saturating_sub(start)) * through
    }

    /// The share of the weight at or above a level; zero without any weight.
    pub fn share_from(&self, level: u32) -> F {
        (self.weight_from(level) / self.total()).max(F::ZERO)
    }

    /// The mean of max(level − `floor`, 0). With a floor of zero, that is the mean level.
    pub fn mean_above(&self, floor: u32) -> F {
        // The sum of the tails at all whole levels above the floor, by the trapezoid rule.
        let mut from = floor.max(self.bins.start(0));
        let below_bins = F::from_u32(from.saturating_sub(floor));
        let mut tail = self.weight_from(from);
        let mut doubled = -tail;
        for next in self.bins.index(from).wrapping_add(1)..Bins::COUNT + 1 {
            let (to, next_tail) = (self.bins.start(next), self.tail(next));
            doubled = doubled + F::from_u32(to.saturating_sub(from)) * (tail + next_tail);
            (from, tail) = (to, next_tail);
        }
        (doubled / (self.total() + self.total()) + below_bins).max(F::ZERO)
    }

    fn tail(&self, index: usize) -> F {
        self.tails.get(index).copied().unwrap_or(F::ZERO)
    }

    #[inline(always)]
    fn weight_from(&self, level: u32) -> F {
        let Place { index, past_start, width } = self.bins.place(level);
        if past_start == 0 {
            return self.tail(index);
        }
        self.tail(index) - self.weight_in(index) * (F::from_u32(past_start) / F::from_u32(width))
    }
}
