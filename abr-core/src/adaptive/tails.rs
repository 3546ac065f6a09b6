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

/// The last edge has nothing above it. Keeping that zero spares the loops a test.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tails<F>([F; BINS + 1]);

impl<F: Real> Tails<F> {
    pub(super) const EMPTY: Self = Self([F::ZERO; BINS + 1]);

    #[inline]
    pub(super) fn set(&mut self, edge: usize, mass: u64) {
        if let Some(tail) = self.0.get_mut(edge) {
            *tail = if mass == 0 { real(TRACE) } else { F::from_u64(mass) };
        }
    }

    #[inline]
    fn at(&self, edge: usize) -> F {
        self.0.get(edge).copied().unwrap_or(F::ZERO)
    }

    /// The tails at both edges of a bin.
    #[inline]
    fn around(&self, bin: usize) -> (F, F) {
        (self.0[bin % BINS], self.0[bin % BINS + 1])
    }

    pub(super) fn total(&self) -> F {
        self.at(0)
    }

    /// The share at level zero, where every demand is replaced and the source has nothing to do.
    pub(super) fn idle_share(&self, grid: Grid) -> F {
        if grid.base > 0 { F::ZERO } else { F::one() - self.at(1) / self.total() }
    }

    pub(super) fn scale(&mut self, gain: F) {
        self.0[..BINS].iter_mut().for_each(|tail| *tail = *tail * gain);
    }

    /// Becomes `keep` × itself + `other`.
    #[inline(never)]
    pub(super) fn blend(&mut self, keep: F, other: &Self) {
        for (own, other) in self.0[..BINS].iter_mut().zip(&other.0) {
            *own = *own * keep + *other;
        }
    }

    #[inline]
    fn within(&self, (bin, through): (usize, F)) -> F {
        let (start, end) = self.around(bin);
        start + (end - start) * through
    }

    /// The share of the mass at or above a level.
    pub(super) fn share_from(&self, grid: Grid, level: u32) -> F {
        self.within(grid.locate(level)) / self.total()
    }

    /// The offset that has this share of the mass above it.
    pub(super) fn offset_with(&self, grid: Grid, share: F) -> F {
        let mass = share * self.total();
        let (mut bin, mut stride) = (0, BINS / 2);
        while stride > 0 {
            if self.0[(bin | stride) % BINS] > mass {
                bin |= stride;
            }
            stride /= 2;
        }
        let (bin, (start, end)) = (bin % BINS, self.around(bin));
        let through = (start - mass) / (start - end);
        F::from_u32(grid.edge(bin)) + F::from_u32(grid.width(bin)) * through.at_least(F::ZERO)
    }

    /// The mean of how far the mass lies above a level.
    pub(super) fn excess_over(&self, grid: Grid, level: u32) -> F {
        let mut before = level.saturating_sub(grid.base);
        let mut edge = before.saturating_add(1);
        let place = grid.locate(grid.base.saturating_add(edge));
        // The trapezoid rule, in which each tail counts for the widths on both sides of it.
        let (mut tail, mut doubled) = (self.within(place), F::ZERO);
        for next in place.0.wrapping_add(1)..BINS + 1 {
            doubled = doubled + F::from_u32(grid.edge(next).saturating_sub(before)) * tail;
            (before, edge, tail) = (edge, grid.edge(next), self.at(next));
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

    /// Moves to another grid, given where its inner edges lie in this one. The total stays.
    #[inline(never)]
    pub(super) fn regrid(&mut self, places: &[(usize, F); BINS - 1]) {
        let old = *self;
        self.0[1..].iter_mut().zip(places).for_each(|(tail, place)| *tail = old.within(*place));
    }
}
