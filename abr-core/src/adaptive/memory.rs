//! What is remembered of one regime: a stretch in which the load did not change.

use sample_path::Real;

use super::real;
use super::sample::{Histograms, Sample};
use super::source::Source;
use super::tails::Tails;

/// No memory reaches back further than this many demands.
const LONGEST_HORIZON: f32 = 65_536.0;

/// One window counts for at most this many times all the time that is remembered, so that a long
/// pause, such as a night, does not bury what is known of busy times.
const HEAVIEST_WINDOW: f32 = 2.0;

/// Idleness is judged over this part of the memory's horizon, and at most this many demands.
const IDLE_REACH: f32 = 0.25;
const LONGEST_IDLE_HORIZON: f32 = 8192.0;

/// The mean and the variance of a figure.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spread<F> {
    pub(super) mean: F,
    pub(super) variance: F,
}

impl<F: Real> Spread<F> {
    const EMPTY: Self = Self { mean: F::ZERO, variance: F::ZERO };

    fn blend(&mut self, other: Self, share: F) {
        let shift = other.mean - self.mean;
        let between = (F::one() - share) * shift * shift;
        self.mean = self.mean + share * shift;
        self.variance = self.variance + share * (other.variance + between - self.variance);
    }
}

/// The figures in which a change of load shows, one for each kind of source.
#[derive(Clone, Copy, Debug)]
pub(super) struct Signs<F> {
    /// 1 / (1 + level in demands). A queue's long climbs hardly move it; its idle time does.
    emptiness: Spread<F>,
    level: Spread<F>,
}

impl<F: Real> Signs<F> {
    /// `size` is the units in a demand.
    pub(super) fn of(sample: &Sample<F>, size: F) -> Self {
        let (grid, seen) = (sample.grid(), sample.seen.judged_by(sample.goal()));
        let base = F::from_u32(grid.base);
        let (mean, variance) = seen.moments(grid, |offset| size / (size + base + offset));
        let emptiness = Spread { mean, variance };
        let (mean, variance) = seen.moments(grid, |offset| offset);
        Self { emptiness, level: Spread { mean: base + mean, variance } }
    }

    pub(super) fn telling(&self, source: Source) -> Spread<F> {
        match source {
            Source::Serial => self.emptiness,
            Source::Parallel => self.level,
        }
    }
}

/// Histograms whose horizon grows with their age, so that they sharpen while a regime lasts and
/// still shed the transient that began it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Memory<F> {
    pub(super) seen: Histograms<F>,
    pub(super) signs: Signs<F>,
    /// The highest level seen.
    pub(super) peak: u32,
    /// Demand events since it began.
    pub(super) age: F,
    /// Those of them that it has not forgotten.
    pub(super) weight: F,
    idle_share: F,
    idle_weight: F,
}

impl<F: Real> Memory<F> {
    pub(super) const EMPTY: Self = Self {
        seen: Histograms::EMPTY,
        signs: Signs { emptiness: Spread::EMPTY, level: Spread::EMPTY },
        peak: 0,
        age: F::ZERO,
        weight: F::ZERO,
        idle_share: F::ZERO,
        idle_weight: F::ZERO,
    };

    pub(super) fn source(&self) -> Source {
        Source::with_idle_share(self.idle_share)
    }

    /// Any source is idle before its first fetches, which says nothing of its kind.
    pub(super) fn forget_idleness(&mut self) {
        self.idle_share = F::ZERO;
    }

    /// Adds a window that has demands, with the pause before it, and forgets over `reach` times the age.
    pub(super) fn add(&mut self, sample: &Sample<F>, pause: &Tails<F>, signs: &Signs<F>, reach: F) {
        let events = sample.events;
        self.age = self.age + events;
        self.peak = self.peak.max(sample.levels.peak);

        let horizon = (self.age * reach).min(real(LONGEST_HORIZON));
        let keep = kept(events, horizon);
        self.weight = self.weight * keep + events;
        let known = self.seen.time.total() * real(HEAVIEST_WINDOW);
        let ticks = sample.ticks + pause.total();
        let gain = if known > F::ZERO { (known / ticks).min(F::one()) } else { F::one() };
        self.seen.time.blend(keep, &sample.seen.time, gain);
        self.seen.time.blend(F::one(), pause, gain);
        let binned = sample.seen.demands.total();
        self.seen.demands.blend(keep, &sample.seen.demands, events / binned);
        self.signs.emptiness.blend(signs.emptiness, events / self.weight);
        self.signs.level.blend(signs.level, events / self.weight);

        let horizon = (horizon * real(IDLE_REACH)).min(real(LONGEST_IDLE_HORIZON));
        self.idle_weight = self.idle_weight * kept(events, horizon) + events;
        self.idle_share =
            self.idle_share + (sample.idle_share() - self.idle_share) * events / self.idle_weight;
    }
}

/// Close to e^(−`events` / `horizon`).
pub(super) fn kept<F: Real>(events: F, horizon: F) -> F {
    let x = events / horizon;
    F::one() / (F::one() + x + x * x * real(0.5))
}
