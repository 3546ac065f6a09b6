//! A histogram, kept as the mass at or above each edge of a grid.
//!
//! Whole level n fills the offsets from n to n + 1, and mass is even within a bin.

use core::array::from_fn;

use sample_path::Real;

use super::grid::{BINS, Grid};

/// Added to every bin, so that forgetting never reaches subnormal numbers, which are slow.
const TRACE: f32 = 1e-20;

#[derive(Clone, Copy, Debug)]
pub(super) struct Tails<F>([F; BINS]);

impl<F: Real> Tails<F> {
    pub(super) const EMPTY: Self = Self([F::ZERO; BINS]);

    pub(super) fn new(mass_from: impl Fn(usize) -> F) -> Self {
        Self(from_fn(|bin| mass_from(bin) + F::from_f32(TRACE)))
    }

    #[inline]
    pub(super) fn at(&self, edge: usize) -> F {
        self.0.get(edge).copied().unwrap_or(F::ZERO)
    }

    pub(super) fn total(&self) -> F {
        self.at(0)
    }

    /// Becomes `keep` × itself + `gain` × `other`.
    pub(super) fn blend(&mut self, keep: F, other: &Self, gain: F) {
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            *own = *own * keep + *other * gain;
        }
    }

    #[inline]
    fn within(&self, (bin, through): (usize, F)) -> F {
        self.at(bin) + (self.at(bin.wrapping_add(1)) - self.at(bin)) * through
    }

    /// The share of the mass at or above an offset.
    pub(super) fn share_from(&self, grid: Grid, offset: F) -> F {
        self.within(grid.locate(offset)) / self.total()
    }

    /// The offset that has this share of the mass above it.
    pub(super) fn offset_with(&self, grid: Grid, share: F) -> F {
        let mass = share * self.total();
        let next = self.0.iter().fold(0u32, |n, tail| n.wrapping_add((*tail > mass).into()));
        let next = next.max(1) as usize;
        let bin = next.wrapping_sub(1);
        let through = (self.at(bin) - mass) / (self.at(bin) - self.at(next));
        grid.edge::<F>(bin) + (grid.edge::<F>(next) - grid.edge(bin)) * through.max(F::ZERO)
    }

    /// The mean of max(level − `offset`, 0).
    pub(super) fn excess_over(&self, grid: Grid, offset: F) -> F {
        let from = offset + F::one();
        let place = grid.locate(from);
        let (mut edge, mut tail) = (from.max(F::ZERO), self.within(place));
        let mut doubled = tail + (edge - from) * (tail + tail);
        for next in place.0.wrapping_add(1)..BINS + 1 {
            let width = (grid.edge::<F>(next) - edge).max(F::ZERO);
            doubled = doubled + width * (tail + self.at(next));
            (edge, tail) = (grid.edge(next), self.at(next));
        }
        doubled / (self.total() + self.total())
    }

    /// The mean and the variance of a function of the level's offset.
    #[inline]
    pub(super) fn moments(&self, grid: Grid, of: impl Fn(F) -> F) -> (F, F) {
        let (mut sum, mut squares) = (F::ZERO, F::ZERO);
        for bin in 0..BINS {
            let next = bin.wrapping_add(1);
            let mass = self.at(bin) - self.at(next);
            let middle = (grid.edge::<F>(bin) + grid.edge(next) - F::one()) * F::from_f32(0.5);
            let value = of(middle);
            sum = sum + mass * value;
            squares = squares + mass * value * value;
        }
        let mean = sum / self.total();
        (mean, (squares / self.total() - mean * mean).max(F::ZERO))
    }

    /// Moves histograms from one grid to another.
    pub(super) fn regrid(histograms: &mut [&mut Self], from: Grid, to: Grid) {
        let moved = from.offset::<F>(to.base);
        let mut places: [_; BINS] = from_fn(|bin| from.locate(moved + to.edge(bin)));
        places[0] = (0, F::ZERO);
        for histogram in histograms {
            **histogram = Self(places.map(|place| histogram.within(place)));
        }
    }
}
