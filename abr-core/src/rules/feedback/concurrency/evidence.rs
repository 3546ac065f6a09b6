//! What a trial shows against the base latency, and when it has run for long enough.

use sample_path::Real;

use super::phases::GREATEST_STEP;
use super::{Concurrency, Phase};
use crate::rules::feedback::real;
use crate::rules::feedback::sample::Sample;

/// A rise of latency this small is not load, nor is one within so many standard errors.
const TOLERANCE: f32 = 0.15;
const SIGMAS: f32 = 1.5;

/// A change of this size, beyond twice the noise, means that the source is not what it was.
pub(super) const JUMP: f32 = 0.3;

/// The limit is held at this multiple of the knee, plus one fetch, so that the source never idles.
const HEADROOM: f32 = 1.25;

/// A trial lasts this many round trips and fetches at least. Shorter ones miss hidden retries.
const TRIAL_ROUNDS: f32 = 2.5;
const TRIAL_FETCHES: f32 = 12.0;

/// A probe is judged after this many round trips, since it costs throughput.
const PROBE_ROUNDS: f32 = 1.2;

/// A mean is good to an eighth after this many fetches of unit spread.
pub(super) const PRECISE_FETCHES: f32 = 64.0;

/// A trial, as it compares with the base.
pub(super) struct Evidence<F> {
    /// The units that ran at once, and in one fetch.
    pub(super) running: F,
    pub(super) size: F,
    /// The logarithm of the latency over the base latency, and its standard error.
    pub(super) rise: F,
    pub(super) error: F,
    /// The limit held nobody up.
    pub(super) slack: bool,
}

impl<F: Real> Evidence<F> {
    pub(super) fn is_flat(&self) -> bool {
        self.rise < real::<F>(TOLERANCE) + self.error * real(SIGMAS)
    }

    pub(super) fn jumped_over(&self, expected_rise: F) -> bool {
        self.rise > expected_rise + real(JUMP) + self.error * real(2.0)
    }

    pub(super) fn above(&self, knee: F) -> F {
        knee * real(HEADROOM) + self.size
    }
}

impl<F: Real> Concurrency<F> {
    /// The spread to reckon with. Latencies that look steady still wander from round to round, and
    /// a base of a few fetches may have been lucky, unless all fetches are much alike.
    #[inline(never)]
    pub(super) fn spread(&self) -> F {
        let seen = self.spread.mean().unwrap_or(F::ZERO);
        let luck = (self.base.fetches.recip() * real(0.8)).min(seen + seen);
        seen.max(luck + real(0.2))
    }

    pub(super) fn evidence(&self, sample: &Sample<F>) -> Evidence<F> {
        // A limit that the settings give is not worth a probe while the goal is met.
        let at_limit =
            self.limit < sample.most_running && sample.trial.concurrency() > self.limit * real(0.7);
        Evidence {
            running: self.trial.concurrency(),
            size: sample.size,
            rise: (self.trial.latency() / self.base.latency()).ln(),
            error: self.spread() * self.trial.error_against(&self.base),
            slack: self.trial.was_idle(F::one()) || !(sample.short || at_limit),
        }
    }

    /// Whether this trial really ran more at once than the base did, at the rule's bidding.
    pub(super) fn was_raised(&self, seen: &Evidence<F>) -> bool {
        self.trial.allowed >= self.base.allowed * real(1.2)
            && seen.running >= self.base.concurrency() * real(1.1)
    }

    pub(super) fn is_conclusive(&self, seen: &Evidence<F>) -> bool {
        let at_once = seen.running / seen.size;
        let precise = self.spread() * self.spread() * real(PRECISE_FETCHES);
        let enough = precise.min(at_once * real(4.0)).max(real(TRIAL_FETCHES));
        // Too little concurrency costs more than too much, so a fast climb goes on at a glance.
        let obvious = (seen.is_flat() && self.step >= real(GREATEST_STEP))
            || (seen.rise < real(TOLERANCE / 2.0) && self.trial.errored == F::ZERO)
            || !self.was_raised(seen)
            || seen.jumped_over(seen.error + real(TOLERANCE));
        let rounds = if self.phase == Phase::Probe { PROBE_ROUNDS } else { TRIAL_ROUNDS };
        (self.phase == Phase::Climb && obvious)
            || self.trial.fetches >= enough.max(at_once * real(rounds))
    }
}
