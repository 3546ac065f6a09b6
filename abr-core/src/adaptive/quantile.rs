//! The rule for demand that does not depend on Z: go to the quantile of the level.

use sample_path::Real;

use super::change::Change;
use super::grid::Grid;
use super::levels::{Plan, SHORTEST_WINDOW};
use super::memory::{Memory, Signs};
use super::real;
use super::sample::Sample;
use super::settling::Settling;
use super::tails::Tails;
use crate::{Estimate, Goal, Settings};

/// A window holds this part of the memory's age, up to this many demand events.
const WINDOW_SHARE: f32 = 1.0 / 16.0;
const LONGEST_WINDOW: u32 = 256;

/// A memory of fewer demands knows too little to see a change, or to lower a given start.
const INFANCY: f32 = 128.0;

/// The excursion's horizon as a multiple of its age: short, as it begins with a transient.
const EXCURSION_REACH: f32 = 0.5;

/// The weight of the excursion against the regime's, when the evidence is all but complete.
const EXCURSION_WEIGHT: f32 = 0.35;

/// When the level stays this many times lower than the regime's highest for this many demands, an
/// outage is over. The grid is then too coarse to show that in any other way.
const FAR_LOWER: u32 = 64;
const RECOVERY_DEMANDS: u32 = 2048;

/// An exponential tail is fitted to this share of the mass.
const FITTED_SHARE: f32 = 0.2;

/// The margin for a young memory is this many demands over those expected in the tail.
const MARGIN_DEMANDS: f32 = 5.0;
const WIDEST_MARGIN: f32 = 0.5;

/// A hit rate is aimed at with about this share of extra stock, so that noise does not break it.
const HEADROOM: f32 = 0.05;

#[derive(Clone, Debug)]
pub(super) struct Quantile<F> {
    grid: Grid,
    regime: Memory<F>,
    /// The stretch since the level last agreed with the regime.
    excursion: Memory<F>,
    change: Change<F>,
    /// The windows since the last demand.
    pause: Tails<F>,
    /// The mean units in a demand.
    size: F,
    patience: F,
    settling: Settling<F>,
    /// Demand events since the start.
    events: u32,
    /// The latest of them in which the level stayed far lower than the regime's.
    far_lower: u32,
}

impl<F: Real> Quantile<F> {
    pub(super) const EMPTY: Self = Self {
        grid: Grid::FINEST,
        regime: Memory::EMPTY,
        excursion: Memory::EMPTY,
        change: Change::NONE,
        pause: Tails::EMPTY,
        size: F::ZERO,
        patience: F::ZERO,
        settling: Settling::NONE,
        events: 0,
        far_lower: 0,
    };

    /// The resilience, before any bounds, and the plan for the next window.
    pub(super) fn choose(&mut self, sample: &Sample<F>) -> (u32, Plan) {
        let (grid, levels, goal) = (sample.grid(), sample.levels, sample.goal());
        self.move_to(grid);
        let median = self.regime.seen.time.offset_with(grid, real(0.5));
        let settled = self.settling.advance(sample, self.regime.source(), median);
        let evidence = self.learn(sample);
        if self.regime.age == F::ZERO {
            return (sample.frame.resilience, Plan { settled, ..levels.plan });
        }

        // Lean towards an excursion as the evidence for it grows.
        let mut expected = *self.regime.seen.judged_by(goal);
        let excursion = self.excursion.seen.judged_by(goal);
        let lean = evidence * evidence * real(EXCURSION_WEIGHT) * expected.total();
        expected.blend(F::one(), excursion, lean / excursion.total());
        if levels.demand_events == 0 && matches!(goal, Goal::Weight(_)) {
            expected.blend(F::one(), &self.pause, F::one());
        }

        let mut resilience = grid.level(self.quantile(&expected, goal));
        if F::from_u32(self.events) < real(INFANCY) {
            resilience = resilience.max(sample.frame.settings.start());
        }
        let low = grid.level(expected.offset_with(grid, real(0.9))).min(levels.last());
        let high = grid.level(expected.offset_with(grid, real(0.002))).max(resilience);
        let high = high.max(levels.peak);
        let lower = self.far_lower.saturating_add(levels.demand_events);
        self.far_lower = if levels.peak < high / FAR_LOWER { lower } else { 0 };
        if self.far_lower >= RECOVERY_DEMANDS {
            *self = Self { events: self.events, ..Self::EMPTY };
            let settled = settled.min(levels.peak);
            return (
                levels.peak,
                Plan { grid: Grid::spanning(0, levels.peak), settled, ..Plan::FIRST },
            );
        }
        let age = if levels.demand_events == 0 { F::ZERO } else { self.regime.age };
        let length = (age * real(WINDOW_SHARE)).saturating_u32().min(LONGEST_WINDOW);
        let plan = Plan {
            grid: grid.fitted(low, high),
            settled,
            length: length.max(SHORTEST_WINDOW),
            alarm: high.saturating_add(high.saturating_sub(low) / 4),
        };
        (resilience, plan)
    }

    fn move_to(&mut self, grid: Grid) {
        if grid != self.grid {
            let (regime, excursion) = (&mut self.regime.seen, &mut self.excursion.seen);
            let histograms = &mut [
                &mut regime.time,
                &mut regime.demands,
                &mut excursion.time,
                &mut excursion.demands,
                &mut self.pause,
            ];
            Tails::regrid(histograms, self.grid, grid);
            self.grid = grid;
        }
    }

    /// Remembers a window, and starts afresh if the load has changed. Returns the evidence for a
    /// change that is still in doubt, from 0 to 1.
    fn learn(&mut self, sample: &Sample<F>) -> F {
        if sample.levels.demand_events == 0 {
            self.pause.blend(F::one(), &sample.seen.time, F::one());
            return F::ZERO;
        }
        self.events = self.events.saturating_add(sample.levels.demand_events);
        let share = sample.events / (self.regime.weight + sample.events);
        self.size = self.size + (sample.units / sample.events - self.size) * share;

        let (source, signs) = (self.regime.source(), Signs::of(sample, self.size));
        let (figure, usual) = (signs.telling(source).mean, self.regime.signs.telling(source));
        let mean =
            F::from_u32(self.grid.base) + self.regime.seen.time.excess_over(self.grid, F::ZERO);
        self.patience = source.patience((mean / self.size).max(F::ZERO));
        let young = self.regime.age < real(INFANCY);
        if young || !self.change.add(figure, usual, sample.events, source.slack()) {
            self.excursion = Memory::EMPTY;
        }
        self.regime.add(sample, &self.pause, &signs, source.reach());
        self.excursion.add(sample, &self.pause, &signs, real(EXCURSION_REACH));
        self.pause = Tails::EMPTY;
        if self.events <= 2 * SHORTEST_WINDOW {
            self.regime.forget_idleness();
        }

        let evidence = self.change.evidence(self.patience);
        if evidence <= F::one() {
            return evidence;
        }
        self.regime = self.excursion;
        self.regime.age = self.regime.age * real(EXCURSION_REACH);
        self.change = Change::NONE;
        F::ZERO
    }

    /// The offset that meets the goal, allowing for how little of the tail has been seen.
    fn quantile(&self, expected: &Tails<F>, goal: Goal) -> F {
        let (grid, one) = (self.grid, F::one());
        let beyond = one - F::from_f32(goal.share());
        match goal {
            // Too little costs far more than too much, so a young memory adds a margin.
            Goal::Weight(_) => {
                let offset = self.offset_with(expected, beyond);
                let margin = real::<F>(MARGIN_DEMANDS) / (self.regime.age * beyond);
                let above_median = offset - expected.offset_with(grid, real(0.5));
                offset + above_median * margin.min(real(WIDEST_MARGIN))
            }
            // The least stock is wanted, so Z keeps near the levels seen. A demand is served if
            // the level that it finds leaves room for its own units.
            Goal::HitRate(_) => {
                let beyond = beyond / (one - beyond.ln() * real(HEADROOM));
                let needed = self.offset_with(expected, beyond) + self.size;
                let peak = grid.offset::<F>(self.regime.peak);
                let thinning = peak - self.size - expected.offset_with(grid, real(0.05));
                needed.min(peak + thinning.max(F::ZERO))
            }
        }
    }

    /// A quantile, taken from an exponential tail until there are enough demands beyond it.
    fn offset_with(&self, expected: &Tails<F>, beyond: F) -> F {
        let (seen, fitted_share) = (expected.offset_with(self.grid, beyond), real(FITTED_SHARE));
        if beyond >= fitted_share {
            return seen;
        }
        let from = expected.offset_with(self.grid, fitted_share) - real(0.5);
        let scale = expected.excess_over(self.grid, from) / fitted_share;
        let fitted = from + scale * (fitted_share / beyond).ln();
        seen + (fitted - seen) * self.patience
            / (self.patience + self.regime.age * beyond * real(1.0))
    }

    /// The regime's averages under another resilience, unless the capacity has shaped them.
    pub(super) fn what_if(&self, resilience: u32, settings: &Settings) -> Option<Estimate> {
        /// The capacity binds if the level is above it for more than this share of the time.
        const NEGLIGIBLE: f32 = 0.001;

        let (grid, seen, one) = (self.grid, &self.regime.seen, F::one());
        let over_capacity = seen.time.share_from(grid, grid.offset::<F>(settings.capacity()) + one);
        let binds = self.regime.peak > settings.capacity() && over_capacity > real(NEGLIGIBLE);
        if self.regime.age == F::ZERO || binds || resilience > settings.capacity() {
            return None;
        }
        let (at, weight) = (grid.offset::<F>(resilience), F::from_f32(settings.goal().share()));
        let waiting = seen.time.excess_over(grid, at);
        let stock = (waiting + at - seen.time.excess_over(grid, F::ZERO)).max(F::ZERO);
        let stocked = one - seen.time.share_from(grid, at);
        let slope = (one - weight) * stocked - weight * seen.time.share_from(grid, at + one);
        let hit_rate = one - seen.demands.share_from(grid, at + one - self.size);
        Some(Estimate::new(weight, stock, waiting, slope, hit_rate))
    }
}
