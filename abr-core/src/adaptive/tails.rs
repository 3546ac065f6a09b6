//! A histogram, kept as the mass at or above each edge of a grid.
//!
//! Whole level n fills the offsets from n to n + 1, and mass is even within a bin.

use sample_path::Real;

use super::grid::{BINS, Grid};
use super::{Bounded, real, rough};

/// Added to every bin, so that forgetting never reaches subnormal numbers, which are slow.
const TRACE: f32 = 1e-20;

/// No level is taken to be steadier than this share of itself.
const LEAST_DEVIATION: f32 = 0.003;

#[derive(Clone, Copy, Debug)]
pub(super) struct Tails<F>([F; BINS]);

impl<F: Real> Tails<F> {
    pub(super) const EMPTY: Self = Self([F::ZERO; BINS]);

    #[inline]
    pub(super) fn set(&mut self, edge: usize, mass: F) {
        if let Some(tail) = self.0.get_mut(edge) {
            *tail = if mass == F::ZERO { real(TRACE) } else { mass };
        }
    }

    #[inline]
    fn at(&self, edge: usize) -> F {
        self.0.get(edge).copied().unwrap_or(F::ZERO)
    }

    pub(super) fn total(&self) -> F {
        self.at(0)
    }

    /// The share at level zero, where every demand is replaced and the source has nothing to do.
    pub(super) fn idle_share(&self, grid: Grid) -> F {
        if grid.base > 0 { F::ZERO } else { F::one() - self.at(1) / self.total() }
    }

    /// Becomes `keep` × itself + `gain` × `other`.
    #[inline(never)]
    pub(super) fn blend(&mut self, keep: F, other: &Self, gain: F) {
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            *own = *own * keep + *other * gain;
        }
    }

    #[inline]
    fn within(&self, (bin, through): (usize, F)) -> F {
        self.at(bin) + (self.at(bin.wrapping_add(1)) - self.at(bin)) * through
    }

    /// The share of the mass at or above a level.
    pub(super) fn share_from(&self, grid: Grid, level: u32) -> F {
        self.within(grid.locate(level)) / self.total()
    }

    /// The offset that has this share of the mass above it.
    pub(super) fn offset_with(&self, grid: Grid, share: F) -> F {
        let mass = share * self.total();
        let bin = self.0[1..].iter().position(|tail| *tail <= mass).unwrap_or(BINS - 1);
        let through = (self.at(bin) - mass) / (self.at(bin) - self.at(bin.wrapping_add(1)));
        F::from_u32(grid.edge(bin)) + F::from_u32(grid.width(bin)) * through.at_least(F::ZERO)
    }

    /// The mean of how far the mass lies above a level.
    pub(super) fn excess_over(&self, grid: Grid, level: u32) -> F {
        let mut edge = level.saturating_sub(grid.base).saturating_add(1);
        let place = grid.locate(grid.base.saturating_add(edge));
        let mut tail = self.within(place);
        let mut doubled = tail;
        for next in place.0.wrapping_add(1)..BINS + 1 {
            let width = grid.edge(next).saturating_sub(edge);
            doubled = doubled + F::from_u32(width) * (tail + self.at(next));
            (edge, tail) = (grid.edge(next), self.at(next));
        }
        doubled / (self.total() + self.total()) + F::from_u32(grid.base.saturating_sub(level))
    }

    /// How far this mass lies above the `usual`, in the latter's standard deviations.
    ///
    /// Levels are compared as 1 / (1 + level in demands of `size`). A queue's long climbs hardly
    /// move that, while its idle time does; around a high level it is as good as the level itself.
    pub(super) fn deviation_from(&self, usual: &Self, grid: Grid, size: F) -> F {
        let knee = size + F::from_u32(grid.base);
        let (mut own, mut sum, mut squares) = (F::ZERO, F::ZERO, F::ZERO);
        for bin in 1..BINS {
            let (next, offset) = (bin.wrapping_add(1), F::from_u32(grid.edge(bin)));
            let value = offset / (offset + knee);
            let weighed = (usual.at(bin) - usual.at(next)) * value;
            own = own + (self.at(bin) - self.at(next)) * value;
            (sum, squares) = (sum + weighed, squares + weighed * value);
        }
        let mean = sum / usual.total();
        // One demand more or less is never a large deviation.
        let least = (F::one() - mean) * (F::one() - mean) * size / knee + real(LEAST_DEVIATION);
        let variance = (squares / usual.total() - mean * mean).at_least(least * least);
        (own / self.total() - mean) / rough::sqrt(variance)
    }

    /// Moves to another grid, given where its edges lie in this one.
    pub(super) fn regrid(&mut self, places: &[(usize, F); BINS]) {
        let old = *self;
        self.0.iter_mut().zip(places).for_each(|(tail, place)| *tail = old.within(*place));
    }
}
