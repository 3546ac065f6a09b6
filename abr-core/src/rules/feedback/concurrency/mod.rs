//! How many fetches run at once.
//!
//! Up to its *knee*, a source serves each fetch in its *base latency*. Past the knee, latency grows
//! in step with concurrency. Latency also changes by itself, so it is blamed on load only when it
//! follows a change that this rule made:
//!
//! ```text
//!           latency followed the raise            time is up, or latency jumped
//!   Climb ──────────────────────────────▶ Hold ──────────────────────────────────▶ Probe
//!     ▲ ▲       latency is back at base     │                                        │
//!     │ └───────────────────────────────────┘                                        │
//!     └────────────────── latency has stopped falling: that is the base ─────────────┘
//! ```
//!
//! Latencies are compared as logarithms of their ratio, so 0.15 is about 15%.

mod errors;
mod evidence;
mod phases;
#[cfg(test)]
mod tests;

use core::num::NonZeroU32;

use sample_path::{ForgettingMean, Real};

use self::evidence::PRECISE_FETCHES;
use super::sample::Sample;
use super::trial::Trial;
use super::{real, rounded};
use crate::memory::SourceMemory;
use crate::plan::{Earlier, RoundPlan};

/// After a cut, the earlier fetches get this many rounds to end.
const SETTLING_ROUNDS: u8 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Climb,
    Hold,
    Probe,
    /// The limit is a share of one that a [`Source`](crate::Source) finds.
    Borrowed,
}

#[derive(Clone, Debug)]
pub(super) struct Concurrency<F> {
    phase: Phase,
    /// In units; zero before the first round.
    pub(super) limit: F,
    /// Whether more fetches have been seen to bring no more throughput.
    pub(super) saturated: bool,
    step: F,
    round: Trial<F>,
    /// The trial under way, the one before it, and the one that gave the base latency.
    trial: Trial<F>,
    previous: Trial<F>,
    base: Trial<F>,
    /// The base latency according to a memory or a shared source; otherwise zero.
    told_latency: F,
    /// The rounds for which a new limit may still be taking effect.
    settling: u8,
    spread: ForgettingMean<F>,
    /// The share of fetches that fail whatever the limit.
    usual_errors: ForgettingMean<F>,
    /// The fetches since the latest round with a success.
    failed_in_a_row: F,
    hold: Hold<F>,
}

/// The latest hold.
#[derive(Clone, Copy, Debug)]
struct Hold<F> {
    limit: F,
    knee: F,
    base_latency: F,
    /// The rise over the base latency that the headroom explains.
    expected_rise: F,
    /// Its length, and what is left of it, in trials.
    length: F,
    left: F,
}

impl<F: Real> Concurrency<F> {
    pub(super) const NONE: Self = Self {
        phase: Phase::Climb,
        limit: F::ZERO,
        saturated: false,
        step: F::ZERO,
        round: Trial::EMPTY,
        trial: Trial::EMPTY,
        previous: Trial::EMPTY,
        base: Trial::EMPTY,
        told_latency: F::ZERO,
        settling: 0,
        spread: ForgettingMean::new(),
        usual_errors: ForgettingMean::new(),
        failed_in_a_row: F::ZERO,
        hold: Hold {
            limit: F::ZERO,
            knee: F::ZERO,
            base_latency: F::ZERO,
            expected_rise: F::ZERO,
            length: F::ZERO,
            left: F::ZERO,
        },
    };

    const fn is_settling(&self) -> bool {
        self.settling > 0
    }

    fn has_base(&self) -> bool {
        self.base.fetches > F::ZERO
    }

    /// The base latency in ticks, once it is known.
    pub(super) fn base_latency(&self) -> Option<F> {
        let told = (self.told_latency > F::ZERO).then_some(self.told_latency);
        self.has_base().then(|| self.base.latency()).or(told)
    }

    /// How to record the next round, where the limit was `limit_before` in the last.
    pub(super) fn plan(&self, limit_before: F) -> RoundPlan {
        let earlier = if self.limit < limit_before {
            Earlier::AllRunning
        } else if self.is_settling() {
            Earlier::Same
        } else {
            Earlier::None
        };
        RoundPlan { concurrency: NonZeroU32::new(rounded(self.limit)), earlier, ..RoundPlan::FIRST }
    }

    pub(super) fn memory(&self) -> SourceMemory {
        // A base that was measured at a remembered limit may include load. Handed on from reader to
        // reader, it would creep up, so a memory that has held keeps its latency.
        let told = if self.told_latency > F::ZERO { self.told_latency } else { F::infinity() };
        let latency = self.base_latency().map_or(F::ZERO, |latency| latency.min(told));
        let is_held = self.saturated && self.phase != Phase::Borrowed;
        SourceMemory {
            depth: 0,
            concurrency: rounded(if is_held { self.hold.knee } else { self.limit }),
            base_latency_ticks: (latency + real(0.5)).saturating_u64(),
        }
    }

    pub(super) fn recall(&mut self, memory: SourceMemory) {
        let told_latency = F::from_u64(memory.base_latency_ticks);
        *self = Self { limit: F::from_u32(memory.concurrency), told_latency, ..Self::NONE };
    }

    pub(super) fn borrow(&mut self, source: &Concurrency<f32>, share: u32) {
        (self.phase, self.limit) = (Phase::Borrowed, F::from_u32(share));
        (self.saturated, self.base, self.settling) = (source.saturated, Trial::EMPTY, 0);
        self.told_latency = real(source.base_latency().unwrap_or(0.0));
    }

    /// Bounds the limit, and gives it if there is one yet.
    pub(super) fn keep_within(&mut self, least: F, most: F) -> Option<F> {
        (self.limit > F::ZERO).then(|| {
            self.limit = self.limit.max(least).min(most);
            self.limit
        })
    }

    /// Learns from a round, and may move the limit.
    pub(super) fn update(&mut self, sample: &Sample<F>) {
        if self.phase == Phase::Borrowed {
            return;
        }
        let (settling, first) = (self.is_settling(), !self.has_base());
        self.round.add(&sample.trial);
        if !sample.whole {
            return;
        }
        let mut round = core::mem::replace(&mut self.round, Trial::EMPTY);
        if settling || first {
            round = round.as_first(sample.still_running);
        }
        self.trial.add(&round);
        self.trial.allowed = sample.allowed(self.limit);
        self.settling = if sample.has_earlier { self.settling.saturating_sub(1) } else { 0 };
        self.spread.forget(real::<F>(PRECISE_FETCHES) / (round.fetches + real(PRECISE_FETCHES)));
        self.spread.add(round.spread() * round.fetches, round.fetches);
        if first {
            return self.judge_first(sample.size);
        }
        if self.judge_outage(&round, sample.size) || self.judge_errors(&round, sample.size) {
            return;
        }

        let seen = self.evidence(sample);
        if !self.is_conclusive(&seen) {
            if settling {
                self.trial = Trial::EMPTY;
            }
            return;
        }
        match self.phase {
            Phase::Climb => self.judge_climb(&seen, sample),
            Phase::Hold => self.judge_hold(&seen, sample, round),
            Phase::Probe => self.judge_probe(&seen),
            Phase::Borrowed => {}
        }
    }

    #[inline(never)]
    fn enter(&mut self, phase: Phase, limit: F) {
        (self.phase, self.limit) = (phase, limit.max(F::one()));
        self.previous = core::mem::replace(&mut self.trial, Trial::EMPTY);
        self.settling = SETTLING_ROUNDS;
    }
}
