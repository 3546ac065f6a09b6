//! What the source did under one concurrency limit.

use sample_path::Real;

use super::real;

/// A source that is idle for this share of the time is not what limits the throughput.
const IDLE_SHARE: f32 = 0.02;

/// Sums over one or more rounds. Amounts of work are in units.
#[derive(Clone, Copy, Debug)]
pub(super) struct Trial<F> {
    /// The most that was allowed to run: the lesser of the limit and what the depth permits.
    pub(super) allowed: F,
    pub(super) ticks: F,
    pub(super) idle_ticks: F,
    /// The time integral of what was running.
    pub(super) area: F,
    pub(super) fetches: F,
    pub(super) ended: F,
    pub(super) errored: F,
    pub(super) running_at_ends: F,
    /// Reported latencies, and the distances between one and the next.
    pub(super) reported: F,
    pub(super) jitter: F,
}

impl<F: Real> Trial<F> {
    pub(super) const EMPTY: Self = Self {
        allowed: F::ZERO,
        ticks: F::ZERO,
        idle_ticks: F::ZERO,
        area: F::ZERO,
        fetches: F::ZERO,
        ended: F::ZERO,
        errored: F::ZERO,
        running_at_ends: F::ZERO,
        reported: F::ZERO,
        jitter: F::ZERO,
    };

    /// Adds the sums of `other`.
    pub(super) fn add(&mut self, other: &Self) {
        self.ticks = self.ticks + other.ticks;
        self.idle_ticks = self.idle_ticks + other.idle_ticks;
        self.area = self.area + other.area;
        self.fetches = self.fetches + other.fetches;
        self.ended = self.ended + other.ended;
        self.errored = self.errored + other.errored;
        self.running_at_ends = self.running_at_ends + other.running_at_ends;
        self.reported = self.reported + other.reported;
        self.jitter = self.jitter + other.jitter;
    }

    /// The units that ended well; a little, if none did.
    fn finished(&self) -> F {
        (self.ended - self.errored).max(self.ended / (self.fetches + self.fetches))
    }

    /// The mean latency by Little's law, in which a fetch counts even before it has ended. That
    /// would charge the time of errors to the rest, so beside errors only what was reported counts.
    #[inline(never)]
    pub(super) fn latency(&self) -> F {
        let is_mixed = self.errored > F::ZERO && self.reported > F::ZERO;
        (if is_mixed { self.reported } else { self.area }) / self.finished()
    }

    /// The same round, if it is the first under a new limit. Little's law would then charge the
    /// age of what is `still_running` to the fetches that ended, so those count as half done.
    pub(super) fn as_first(&self, still_running: F) -> Self {
        let finished = self.finished();
        let area = self.area * finished / (finished + still_running * real(0.5));
        Self { area: area.max(self.reported), ..*self }
    }

    /// Whether the source had time to spare, `times` over.
    pub(super) fn was_idle(&self, times: F) -> bool {
        self.idle_ticks > self.ticks * times * real(IDLE_SHARE)
    }

    /// The units that ran at once. The mean over time is too low if the source idled, and the mean
    /// as each fetch ended is too low if many ended together.
    #[inline(never)]
    pub(super) fn concurrency(&self) -> F {
        (self.running_at_ends / self.fetches).max((self.area / self.ticks).min(self.allowed))
    }

    /// How much one latency differs from the next, as a share of it.
    pub(super) fn spread(&self) -> F {
        if self.reported > F::ZERO { self.jitter / self.reported } else { F::ZERO }
    }

    /// The standard error of a comparison with `other`, for fetches of unit spread.
    pub(super) fn error_against(&self, other: &Self) -> F {
        (self.fetches.recip() + other.fetches.recip()).sqrt()
    }

    /// Whether more fetches failed than the `usual` share, by more than `sigmas` standard errors.
    pub(super) fn fails_more_than(&self, usual: F, sigmas: F) -> bool {
        let (failed, expected) = (self.fetches * self.errored / self.ended, self.fetches * usual);
        // One error alone is no evidence, even where none has been seen.
        failed > expected + sigmas * (expected + real(0.25)).sqrt()
    }
}
