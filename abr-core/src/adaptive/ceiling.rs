//! Keeps feedback from winding up against a source that is simply too slow.
//!
//! Z stays under a ceiling, which rises when the goal is missed there. If the source has idle
//! time, more stock can use it. If it has none, it is either saturated or short of concurrency,
//! and only a test tells which: double Z, and go back unless that helps.

use sample_path::Real;

use super::real;

/// No trial is judged on fewer demands.
const SHORTEST_TRIAL: f32 = 128.0;

/// A test lasts this many demands, or a quarter as many as the trial before it, if need be.
const FULL_TEST: f32 = 1024.0;

/// A saturated source is tested again after this many demands, and then twice as many each time.
const FIRST_RETEST: f32 = 16_384.0;

/// Idle time is worth using above this share, or above an eighth of the share of misses.
const USEFUL_IDLE_SHARE: f32 = 0.02;

/// The ceiling rises by this factor to use it.
const IDLE_RISE: f32 = 1.25;

/// Throughput has changed when it moves by this many standard errors.
const SIGNIFICANT: f32 = 4.0;

/// Totals at one depth.
#[derive(Clone, Copy, Debug)]
pub(super) struct Trial<F> {
    pub(super) events: F,
    pub(super) ticks: F,
    pub(super) idle_ticks: F,
    pub(super) served: F,
    pub(super) missed: F,
    pub(super) chances: F,
    pub(super) peak: u32,
}

impl<F: Real> Trial<F> {
    const EMPTY: Self = Self {
        events: F::ZERO,
        ticks: F::ZERO,
        idle_ticks: F::ZERO,
        served: F::ZERO,
        missed: F::ZERO,
        chances: F::ZERO,
        peak: 0,
    };

    fn add(&mut self, other: &Self) {
        self.events = self.events + other.events;
        self.ticks = self.ticks + other.ticks;
        self.idle_ticks = self.idle_ticks + other.idle_ticks;
        self.served = self.served + other.served;
        self.missed = self.missed + other.missed;
        self.chances = self.chances + other.chances;
        self.peak = self.peak.max(other.peak);
    }

    fn miss_share(&self) -> F {
        self.missed / self.chances
    }

    fn idle_share(&self) -> F {
        self.idle_ticks / self.ticks
    }

    fn left_the_source_idle(&self) -> bool {
        let useful = (self.miss_share() * real(0.125)).min(real(USEFUL_IDLE_SHARE));
        // A short trial must show more.
        self.idle_share() > useful * (F::one() + real::<F>(FULL_TEST / 2.0) / self.events)
    }

    /// A fall counts too: then the source changed during the test, which proves nothing.
    fn throughput_differs_from(&self, before: &Self) -> bool {
        let (now, then) = (self.served / self.ticks, before.served / before.ticks);
        let variance = now * then * (self.events.recip() + before.events.recip());
        (now - then) * (now - then) > variance * real(SIGNIFICANT * SIGNIFICANT)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Ceiling<F> {
    depth: F,
    /// The units to let pass before the trial, while a new depth takes effect.
    settling: F,
    trial: Trial<F>,
    /// During a test, the trial at half the depth.
    before: Option<Trial<F>>,
    /// While the source is saturated, how many demands lie between tests.
    retest: Option<F>,
}

impl<F: Real> Ceiling<F> {
    pub(super) const NONE: Self =
        Self { depth: F::ZERO, settling: F::ZERO, trial: Trial::EMPTY, before: None, retest: None };

    pub(super) const fn is_saturated(&self) -> bool {
        self.retest.is_some()
    }

    /// Learns from a window, and returns the depth to use in place of `wish`.
    pub(super) fn limit(&mut self, wish: F, window: &Trial<F>, aim: F, size: F, maximum: F) -> F {
        let (two, testing) = (real::<F>(2.0), self.before.is_some());
        if !testing && (self.depth == F::ZERO || (wish + size) * two < self.depth) {
            *self = Self { depth: (wish + size) * two, ..Self::NONE };
        }
        if !testing && !self.is_saturated() && wish < self.depth * real(0.9) {
            self.trial = Trial::EMPTY;
        } else if self.settling > F::ZERO {
            self.settling = self.settling - window.events * size;
        } else {
            self.trial.add(window);
        }
        let needed = F::from_u32(self.trial.peak) + size;
        if self.trial.events >= real(SHORTEST_TRIAL) {
            self.end_test();
            if self.before.is_none() {
                self.judge(aim, maximum);
            }
        }
        match (testing, self.before) {
            (_, Some(_)) => self.depth,
            (true, None) => needed.min(self.depth),
            (false, None) => wish.min(self.depth),
        }
    }

    /// Keeps the doubled depth as soon as it has helped, or goes back when the test is over.
    fn end_test(&mut self) {
        let (Some(before), trial, two) = (self.before, self.trial, real::<F>(2.0)) else { return };
        let over = trial.events >= (before.events * real(0.25)).max(real(FULL_TEST));
        let cured = trial.miss_share() * real(4.0) < before.miss_share();
        if over && (cured || trial.left_the_source_idle()) || trial.throughput_differs_from(&before)
        {
            (self.before, self.retest) = (None, None);
        } else if over {
            let retest = Some(self.retest.map_or(real(FIRST_RETEST), |last| last * two));
            *self = Self { depth: self.depth / two, retest, ..Self::NONE };
        }
    }

    /// Raises the ceiling, or starts a test, if the trial missed the goal.
    fn judge(&mut self, aim: F, maximum: F) {
        let (trial, doubled) = (self.trial, self.depth * real(2.0));
        let idle = trial.left_the_source_idle();
        let early = |wait: F| trial.events < if idle { real(FULL_TEST) } else { wait };
        if self.retest.is_some_and(early) {
            return;
        }
        self.trial = Trial::EMPTY;
        if trial.miss_share() <= aim {
            self.retest = None;
        } else if idle || doubled > maximum {
            // Where the bounds leave no room for a test, they stop the climb themselves.
            self.depth = self.depth * real(IDLE_RISE);
            self.retest = self.retest.filter(|_| trial.idle_share() < trial.miss_share() - aim);
        } else {
            (self.depth, self.settling, self.before) = (doubled, doubled, Some(trial));
        }
    }
}
