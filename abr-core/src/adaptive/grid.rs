//! The bins that levels are counted in.

use sample_path::Real;

use super::rough;

pub(super) const BINS: usize = 32;

/// Where each bin starts, in steps: one step wide up to 8, then four bins to an octave.
const EDGES: [u16; BINS + 1] = [
    0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48, 56, 64, 80, 96, 112, 128,
    160, 192, 224, 256, 320, 384, 448, 512,
];

const COUNTS_ZEROS: bool = cfg!(all(target_arch = "arm", target_has_atomic = "32"));

const LAST_STEP: u32 = EDGES[BINS] as u32 - 1;

/// The octave of each run of 8 steps. A Cortex-M0 cannot count leading zeros.
const OCTAVES: [u8; 64] = {
    let mut octaves = [0; 64];
    let mut run = 1;
    while run < octaves.len() {
        octaves[run] = run.ilog2() as u8 + 1;
        run += 1;
    }
    octaves
};

/// A new grid puts its highest level within this many steps, which leaves room to grow.
const FITTED_STEPS: u32 = 256;

/// A grid is too coarse for levels that end below this bin, 64 steps up.
const COARSE_BELOW: usize = 20;

/// The grid that fits this ends at 2³¹, the largest capacity, so no edge overflows.
const WIDEST_FIT: u32 = (1 << 30) - 1;

/// Bins that start at `base` and widen upwards, in steps of 2^`shift` units.
///
/// Levels outside it count in the first or the last bin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Grid {
    pub(super) base: u32,
    shift: u32,
}

impl Grid {
    pub(super) const FINEST: Self = Self { base: 0, shift: 0 };

    /// The finest grid from `base` that holds `high`.
    #[inline(never)]
    pub(super) fn spanning(base: u32, high: u32) -> Self {
        let excess = high.saturating_sub(base).min(WIDEST_FIT) / FITTED_STEPS;
        Self { base, shift: u32::BITS.wrapping_sub(excess.leading_zeros()) }
    }

    /// A grid for levels from `low` to `high`. Moving blurs what was counted, so this one stays
    /// unless it loses those levels or is much too coarse for them.
    #[inline(never)]
    pub(super) fn fitted(self, low: u32, high: u32) -> Self {
        let spread = high.saturating_sub(low);
        let base = low.saturating_sub(spread / 2).saturating_sub(4);
        let fresh = Self::spanning(if base < spread / 4 { 0 } else { base }, high);
        let height = |level: u32| level.saturating_sub(self.base);
        let loses =
            (self.base > 0 && height(low) < self.edge(2)) || height(high) >= self.edge(BINS - 1);
        let coarse = height(fresh.base) > spread / 2
            || (self.shift > 0 && height(high) < self.edge(COARSE_BELOW));
        if loses || coarse { fresh } else { self }
    }

    #[inline]
    pub(super) fn bin(self, level: u32) -> usize {
        bin_of_steps(level.saturating_sub(self.base).wrapping_shr(self.shift).min(LAST_STEP))
    }

    /// The bin of a level that is known to lie in the grid, `height` above its base.
    #[inline(always)]
    pub(super) fn bin_at(self, height: u32) -> usize {
        bin_of_steps(height.wrapping_shr(self.shift))
    }

    /// How many levels of the grid are at most `level`, or fewer.
    #[inline]
    pub(super) fn levels_up_to(self, level: u32) -> u32 {
        let levels = level.saturating_add(1).saturating_sub(self.base);
        if levels.wrapping_shr(self.shift) > LAST_STEP { 0 } else { levels }
    }

    /// How far above the base a bin starts.
    #[inline]
    pub(super) fn edge(self, bin: usize) -> u32 {
        u32::from(EDGES[bin.min(BINS)]).wrapping_shl(self.shift)
    }

    /// A bin's width is 2 to this power.
    #[inline]
    const fn width_bits(self, bin: usize) -> u32 {
        (bin as u32 / 4).saturating_sub(1).wrapping_add(self.shift)
    }

    #[inline]
    pub(super) const fn width(self, bin: usize) -> u32 {
        1u32.wrapping_shl(self.width_bits(bin))
    }

    /// The whole level at an offset. Reals are kept as offsets from the base, for precision.
    #[inline(never)]
    pub(super) fn level<F: Real>(self, offset: F) -> u32 {
        self.base.saturating_add(offset.saturating_u32())
    }

    /// The bin that holds a level, and how far through it that lies, from 0 to 1.
    pub(super) fn locate<F: Real>(self, level: u32) -> (usize, F) {
        let bin = self.bin(level);
        let past = level.saturating_sub(self.base).wrapping_sub(self.edge(bin));
        (bin, rough::halved(past.min(self.width(bin)), self.width_bits(bin)))
    }
}

#[inline(always)]
fn bin_of_steps(steps: u32) -> usize {
    let octave = if COUNTS_ZEROS {
        (steps | 7).ilog2().wrapping_sub(2)
    } else {
        OCTAVES[steps as usize / 8 % OCTAVES.len()].into()
    };
    steps.wrapping_shr(octave).wrapping_add(octave.wrapping_mul(4)) as usize % BINS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_level_lies_between_the_edges_of_its_bin() {
        for grid in [Grid::FINEST, Grid::spanning(1000, 2000)] {
            for offset in 0..grid.edge(BINS) {
                let bin = grid.bin(grid.base + offset);
                assert!((grid.edge(bin)..grid.edge(bin + 1)).contains(&offset));
                let (width, past) = (grid.edge(bin + 1) - grid.edge(bin), offset - grid.edge(bin));
                assert_eq!(grid.width(bin), width);
                assert_eq!(grid.locate(grid.base + offset), (bin, past as f32 / width as f32));
            }
        }
    }

    #[test]
    fn a_fitted_grid_holds_any_range_and_then_stays() {
        for (low, high) in [(0, 0), (0, 448), (190, 240), (1 << 30, 1 << 31)] {
            let grid = Grid::FINEST.fitted(low, high);
            assert!(grid.base <= low && grid.bin(high) < BINS - 1, "{grid:?}");
            assert_eq!(grid.fitted(low, high), grid);
        }
        assert_eq!(Grid::FINEST.fitted(0, u32::MAX).edge(BINS), 1 << 31);
    }
}
