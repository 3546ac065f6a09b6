//! Where the limit goes when a trial ends, in each phase.

use sample_path::Real;

use super::evidence::{Evidence, JUMP, PRECISE_FETCHES};
use super::{Concurrency, Hold, Phase};
use crate::rules::feedback::real;
use crate::rules::feedback::sample::Sample;
use crate::rules::feedback::trial::Trial;

/// A climb multiplies the limit by a step, which is squared after each success. A small step
/// overshoots less; a large one reaches 50 fetches in three round trips.
const LEAST_STEP: f32 = 1.4;
pub(super) const GREATEST_STEP: f32 = 4.0;

/// Past this many fetches a step at most doubles the limit, since all that it adds may be refused.
const WIDEST_LEAP: f32 = 24.0;

/// A routine probe divides the limit by this, which is just under the knee. Others halve it.
const PROBE_STEP: f32 = 1.5;

/// Latency has followed a cut if it fell by this share of it. Headroom alone explains less.
const FOLLOWED: f32 = 0.6;

/// A probe ends once it is this near to the known base. Going lower would only idle the source.
const NEAR_BASE: f32 = 0.25;

/// Latencies that are this many times as uneven as at the base show retries within the fetches.
const RETRY_SPREAD: f32 = 1.7;

/// A hold lasts this many trials, and three times as many whenever a probe confirms the base. A
/// probe costs throughput; without one, a wrong base would stay.
const SHORTEST_HOLD: f32 = 4.0;
const LONGEST_HOLD: f32 = 32.0;

impl<F: Real> Concurrency<F> {
    /// The first round gives the base, unless it shows that a memory has gone stale.
    pub(super) fn judge_first(&mut self, size: F) {
        let trial = self.trial;
        if self.told_latency > F::ZERO {
            let ratio = trial.latency() / self.told_latency;
            let error = trial.spread() / trial.fetches.sqrt();
            if trial.errored > F::ZERO || ratio.ln() > real::<F>(JUMP) + error * real(2.0) {
                // Starting as with no memory shows the base latency without load.
                self.told_latency = F::ZERO;
                return self.enter(Phase::Climb, trial.allowed.min(size + size));
            }
        }
        (self.base, self.step) = (trial, real(GREATEST_STEP));
        self.raise(trial.allowed, F::one(), size);
    }

    pub(super) fn judge_climb(&mut self, seen: &Evidence<F>, sample: &Sample<F>) {
        let trial = self.trial;
        self.take_errors_for_usual(&trial);
        if seen.slack {
            return self.relax(self.limit.max(sample.depth_allows), seen);
        }
        let at_most = trial.area > trial.ticks * sample.most_running * real(0.8);
        if at_most && (seen.is_flat() || !self.was_raised(seen)) {
            // The settings leave no room for a raise, so only a probe can show load.
            self.base = trial;
            self.start_hold(sample.most_running, sample.most_running);
            self.saturated = false;
            return;
        }
        if !self.was_raised(seen) || seen.rise < -seen.error {
            self.base = trial;
            return self.raise(seen.running, F::one(), seen.size);
        }
        let ratio = self.trial.latency() / self.base.latency();
        if seen.is_flat() {
            if self.base.fetches < self.spread() * self.spread() * real(PRECISE_FETCHES) {
                self.base.add(&self.trial);
            }
            return self.raise(seen.running, ratio, seen.size);
        }
        let knee = seen.running / ratio;
        let limit = seen.above(knee).max(self.previous.allowed).min(self.limit);
        if self.base.fetches < real(8.0) {
            // The first few fetches may just have been lucky.
            self.start_probe(limit.min(seen.running * real(0.5)));
        } else {
            self.start_hold(limit, knee);
        }
    }

    pub(super) fn judge_hold(&mut self, seen: &Evidence<F>, sample: &Sample<F>, round: Trial<F>) {
        let (trial, expected_rise) = (self.trial, self.hold.expected_rise);
        self.hold.left = self.hold.left - F::one();
        if seen.slack {
            // What was learnt fades, and the more slowly the more often it was confirmed.
            self.limit = self.limit + self.limit / self.hold.length;
            (self.trial, self.hold.left) = (Trial::EMPTY, self.hold.left + F::one());
            if self.limit > sample.depth_allows || !self.saturated {
                self.trial = trial;
                self.relax(self.limit, seen);
            }
        } else if expected_rise > F::ZERO
            && seen.rise > F::ZERO
            && trial.spread() > (self.base.spread() * real(RETRY_SPREAD)).max(real(0.3))
        {
            // The headroom does not slow all fetches a little, but a few of them a lot. That is a
            // source that refuses, and a fetch that tries again unseen.
            self.hold_without_headroom(self.hold.knee);
        } else if seen.rise + seen.error < expected_rise * real(0.4) - real(0.02)
            || (!self.saturated && self.limit < sample.most_running)
        {
            if seen.rise < F::ZERO {
                self.base = trial;
            }
            self.base.allowed = F::ZERO;
            self.raise(seen.running, F::one(), seen.size);
        } else if self.hold.left > F::ZERO && !seen.jumped_over(expected_rise) {
            self.trial = Trial::EMPTY;
        } else {
            let jumped = seen.jumped_over(expected_rise);
            if jumped {
                // The trial may have begun before the jump.
                self.trial = Trial { allowed: trial.allowed, ..round };
            }
            let step = if self.saturated && !jumped { PROBE_STEP } else { 2.0 };
            self.start_probe((seen.running / real(step)).min(seen.running - seen.size));
        }
    }

    pub(super) fn judge_probe(&mut self, seen: &Evidence<F>) {
        if seen.slack {
            return self.relax(self.hold.limit, seen);
        }
        let (high, low) = (self.previous, self.trial);
        let cut = (high.concurrency() / seen.running).ln();
        let ratio = high.latency() / low.latency();
        let (fall, error) = (ratio.ln(), self.spread() * low.error_against(&high));
        self.base = low;
        let at_base = (low.latency() / self.hold.base_latency).ln().abs() < real(NEAR_BASE);
        if fall > cut * real(FOLLOWED) && !at_base && seen.running > seen.size * real(1.4) {
            return self.enter(Phase::Probe, seen.running * real(0.5));
        }
        // A base that has doubled, with no sign of load, is a new source.
        let afresh = seen.rise > real(2.0 * JUMP) && fall < cut * real(0.5) + error;
        self.step = real(if afresh { GREATEST_STEP } else { LEAST_STEP });
        let knee = (high.concurrency() / ratio).max(seen.running).min(high.concurrency());
        self.enter(Phase::Climb, seen.above(knee) * real(1.1));
    }

    /// Goes a step up from `running`, and less far the more the latency has risen already.
    #[inline(never)]
    fn raise(&mut self, running: F, latency_ratio: F, size: F) {
        let step = (self.step / latency_ratio.max(F::one())).max(real(LEAST_STEP));
        let more = (running * step - running).min(running.max(size * real(WIDEST_LEAP)));
        self.step = (self.step * self.step).min(real(GREATEST_STEP));
        self.enter(Phase::Climb, self.limit.max(running + more.max(size)));
    }

    /// Nothing is wrong, so this latency is the base, and the limit keeps out of the way.
    fn relax(&mut self, limit: F, seen: &Evidence<F>) {
        (self.base, self.step, self.saturated) = (self.trial, real(GREATEST_STEP), false);
        self.enter(Phase::Climb, limit.max(self.limit).max(seen.above(seen.running)));
    }

    pub(super) fn start_hold(&mut self, limit: F, knee: F) {
        let base_latency = self.base.latency();
        let confirmed = (self.hold.base_latency / base_latency).ln().abs() < real(JUMP);
        let longer = (self.hold.length * real(3.0)).min(real(LONGEST_HOLD));
        let length = if confirmed { longer } else { real(SHORTEST_HOLD) };
        let expected_rise = (limit / knee).ln();
        self.hold = Hold { limit, knee, base_latency, expected_rise, length, left: length };
        (self.step, self.saturated) = (real(LEAST_STEP), true);
        self.enter(Phase::Hold, limit);
    }

    pub(super) fn hold_without_headroom(&mut self, knee: F) {
        (self.hold.knee, self.hold.expected_rise, self.saturated) = (knee, F::ZERO, true);
        self.enter(Phase::Hold, knee);
    }

    fn start_probe(&mut self, limit: F) {
        self.hold.limit = self.limit;
        self.enter(Phase::Probe, limit);
    }
}
