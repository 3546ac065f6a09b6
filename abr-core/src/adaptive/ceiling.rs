//! Keeps feedback from winding up against a source that is simply too slow.
//!
//! Z stays under a ceiling, which doubles when the goal is missed there. If the source has idle
//! time, more stock can use it. If it has none, it is either saturated or short of concurrency,
//! and only a test tells which: double Z, and go back unless that helps.

use sample_path::Real;

use super::real;

/// A trial lasts this many demands, and twice the depth for the change to take effect.
const SHORTEST_TRIAL: f32 = 128.0;

/// A test that has not helped within this many further demands has failed.
const LONGEST_TEST: f32 = 1024.0;

/// A saturated source is tested again after this many demands, and then twice as many each time.
const FIRST_RETEST: f32 = 16_384.0;

/// Idle time is worth using when its share is above this part of the share of misses.
const IDLE_PER_MISS: f32 = 0.125;

/// Throughput has changed when it moves by this factor, plus three standard errors.
const CHANGED: f32 = 1.2;

/// Totals at one depth.
#[derive(Clone, Copy, Debug)]
pub(super) struct Trial<F> {
    pub(super) events: F,
    pub(super) ticks: F,
    pub(super) idle_ticks: F,
    pub(super) served: F,
    pub(super) missed: F,
    pub(super) chances: F,
}

impl<F: Real> Trial<F> {
    const EMPTY: Self = Self {
        events: F::ZERO,
        ticks: F::ZERO,
        idle_ticks: F::ZERO,
        served: F::ZERO,
        missed: F::ZERO,
        chances: F::ZERO,
    };

    fn add(&mut self, other: &Self) {
        self.events = self.events + other.events;
        self.ticks = self.ticks + other.ticks;
        self.idle_ticks = self.idle_ticks + other.idle_ticks;
        self.served = self.served + other.served;
        self.missed = self.missed + other.missed;
        self.chances = self.chances + other.chances;
    }

    fn miss_share(&self) -> F {
        self.missed / self.chances
    }

    fn left_the_source_idle(&self) -> bool {
        let noise = real::<F>(SHORTEST_TRIAL / 2.0) / self.events;
        self.idle_ticks / self.ticks > self.miss_share() * (noise + real(IDLE_PER_MISS))
    }

    /// Whether misses have all but gone, or throughput has moved. If it fell, then the source
    /// changed during the test, which proves nothing.
    fn differs_from(&self, before: &Self) -> bool {
        let factor = real::<F>(CHANGED) + real::<F>(3.0) / self.events.min(before.events).sqrt();
        let (now, then) = (self.served / self.ticks, before.served / before.ticks);
        let fewer_misses = self.miss_share() * real(4.0) < before.miss_share();
        now > then * factor || then > now * factor || fewer_misses
    }
}

#[derive(Clone, Debug)]
pub(super) struct Ceiling<F> {
    depth: F,
    trial: Trial<F>,
    /// During a test, the trial at half the depth.
    before: Option<Trial<F>>,
    /// While the source is saturated, the demands until it is tested again.
    retest: Option<F>,
}

impl<F: Real> Ceiling<F> {
    pub(super) const NONE: Self =
        Self { depth: F::ZERO, trial: Trial::EMPTY, before: None, retest: None };

    pub(super) const fn is_saturated(&self) -> bool {
        self.retest.is_some()
    }

    pub(super) const fn is_testing(&self) -> bool {
        self.before.is_some()
    }

    /// Learns from a window, and returns the depth to use in place of `wish`.
    pub(super) fn limit(&mut self, wish: F, window: &Trial<F>, aim: F, size: F, maximum: F) -> F {
        let two = real::<F>(2.0);
        if !self.is_testing() && (self.depth == F::ZERO || (wish + size) * two < self.depth) {
            *self = Self { depth: (wish + size) * two, ..Self::NONE };
        }
        if !self.is_testing() && !self.is_saturated() && wish < self.depth * real(0.9) {
            self.trial = Trial::EMPTY;
            return wish;
        }
        self.trial.add(window);
        let shortest = real::<F>(SHORTEST_TRIAL) + two * self.depth / size;
        if self.trial.events >= shortest {
            self.judge(aim, shortest, maximum);
        }
        if self.is_testing() { self.depth } else { wish.min(self.depth) }
    }

    fn judge(&mut self, aim: F, shortest: F, maximum: F) {
        let (trial, two) = (self.trial, real::<F>(2.0));
        let idle = trial.left_the_source_idle();
        if let Some(before) = self.before {
            if idle || trial.differs_from(&before) {
                (self.before, self.retest) = (None, None);
            } else {
                if trial.events >= shortest + real(LONGEST_TEST) {
                    let retest = Some(self.retest.map_or(real(FIRST_RETEST), |last| last * two));
                    *self = Self { depth: self.depth / two, retest, ..Self::NONE };
                }
                return;
            }
        }
        if !idle && self.retest.is_some_and(|retest| trial.events < retest) {
            return;
        }
        self.trial = Trial::EMPTY;
        if trial.miss_share() <= aim {
            self.retest = None;
            return;
        }
        self.depth = self.depth * two;
        // Where the bounds leave no room for a test, they stop the climb themselves.
        if idle || self.depth > maximum {
            self.retest = None;
        } else {
            self.before = Some(trial);
        }
    }
}
