//! The averages under any other resilience, from the one path that was seen.

use sample_path::Real;

use super::grid::Grid;
use super::history::History;
use super::real;
use super::tails::Tails;
use crate::Estimate;

/// The capacity binds if the level is above it for more than this share of the time.
const NEGLIGIBLE: f32 = 0.001;

/// The regime's averages under `resilience`, unless the capacity has shaped them.
pub(super) fn estimate<F: Real>(
    history: &History<F>,
    resilience: u32,
    capacity: u32,
    weight: F,
) -> Option<Estimate> {
    let (grid, regime, one) = (history.grid, &history.regime, F::one());
    let (time, demands) = (&regime.seen.time, &regime.seen.demands);
    let over = |level: u32| time.share_from(grid, level.saturating_add(1));
    let binds = regime.peak > capacity && over(capacity) > real(NEGLIGIBLE);
    if regime.age == 0 || binds || resilience > capacity {
        return None;
    }
    let waiting = excess_over(time, grid, resilience);
    let stock = (waiting + F::from_u32(resilience) - time.excess_over(grid, 0)).max(F::ZERO);
    let stocked = one - time.share_from(grid, resilience);
    let slope = (one - weight) * stocked - weight * over(resilience);
    let size = (history.size + real(0.5)).saturating_u32();
    let missed = demands.share_from(grid, resilience.saturating_add(1).saturating_sub(size));
    Some(Estimate::new(weight, stock, waiting, slope, one - missed))
}

/// With Sheppard's correction, since the mass in a wide bin is not really even.
fn excess_over<F: Real>(time: &Tails<F>, grid: Grid, level: u32) -> F {
    let width = grid.width(grid.bin(level));
    let near = time.share_from(grid, level.saturating_sub(width / 2))
        - time.share_from(grid, level.saturating_add(width / 2));
    (time.excess_over(grid, level) - near * F::from_u32(width) / real(12.0)).max(F::ZERO)
}
