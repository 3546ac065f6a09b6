//! The two kinds of source.

use sample_path::Real;

use super::real;

/// A source that is idle for less of the time than this is taken for a parallel one.
const LEAST_IDLE_SHARE: f32 = 0.003;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    /// Fetches queue. Extra ones are served only when the source would have been idle, and the
    /// level wanders far and slowly on its own.
    Serial,
    /// Fetches overlap. Extra ones land within a transfer time, and the level stays near its mean.
    Parallel,
}

impl Source {
    /// A queue that keeps up must empty now and then.
    pub(super) fn with_idle_share<F: Real>(share: F) -> Self {
        if share > real(LEAST_IDLE_SHARE) { Self::Serial } else { Self::Parallel }
    }

    /// How many demands it takes to tell a new regime from chance, given the mean level in
    /// demands. Both kinds forget their past more slowly the higher that is.
    pub(super) fn patience<F: Real>(self, mean_level: F) -> F {
        match self {
            Self::Serial => (real::<F>(50.0) + real::<F>(100.0) * mean_level).min(real(4096.0)),
            Self::Parallel => real::<F>(100.0) + real::<F>(3.0) * mean_level,
        }
    }

    /// The shift, in standard deviations, that is too small to be worth a fresh start.
    pub(super) fn slack<F: Real>(self) -> F {
        real(if self == Self::Serial { 0.25 } else { 0.5 })
    }

    /// The memory's horizon as a multiple of its age. A queue needs all the data that it can get.
    pub(super) fn reach<F: Real>(self) -> F {
        real(if self == Self::Serial { 4.0 } else { 1.0 })
    }
}
