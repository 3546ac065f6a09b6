//! How much of a change of resilience has taken effect.
//!
//! Raising Z orders extra fetches. Counted as demands not yet replaced, they would raise the
//! level, and with it Z again. So the level is measured from the *settled* resilience, which
//! follows Z only as the extra fetches land.

use sample_path::Real;

use super::memory::kept;
use super::sample::Sample;
use super::source::Source;
use super::{difference, real};

/// The longest backlog is forgotten over this many demands.
const BACKLOG_HORIZON: f32 = 16_384.0;

/// When a parallel source slows, about half of the rise in its level is seen as a backlog.
const TRUST_PER_BACKLOG: f32 = 2.0;

#[derive(Clone, Debug)]
pub(super) struct Settling<F> {
    /// Waiting less stock at the end of the last window.
    shortfall: F,
    /// The part of a unit that the settled resilience is owed.
    fraction: F,
    longest_backlog: F,
    /// The units that may still be taken to have landed without any sign of it.
    trust: F,
}

impl<F: Real> Settling<F> {
    pub(super) const NONE: Self =
        Self { shortfall: F::ZERO, fraction: F::ZERO, longest_backlog: F::ZERO, trust: F::ZERO };

    /// The settled resilience after a window. `median` is the usual level's offset.
    pub(super) fn advance(&mut self, sample: &Sample<F>, source: Source, median: F) -> u32 {
        let (levels, resilience) = (sample.levels, sample.frame.resilience);
        let (settled, half) = (levels.plan.settled, real::<F>(0.5));
        let shortfall = difference::<F>(levels.last(), settled);
        let delivered = (sample.units + self.shortfall - shortfall).max(F::ZERO);
        self.shortfall = shortfall;

        let longest = self.longest_backlog * kept(sample.events, real(BACKLOG_HORIZON));
        self.longest_backlog = longest.max(shortfall);
        self.trust = self.trust + (self.longest_backlog - longest) * real(TRUST_PER_BACKLOG);
        if source == Source::Serial {
            // Extra fetches land only in idle time, which `observe` sees for itself.
            self.trust = F::ZERO;
            return settled.min(resilience);
        }

        // By Little's law, about this share of what was in flight has landed.
        let gap = difference::<F>(resilience, settled);
        let in_flight = (F::from_u32(sample.grid().base) + sample.mean + gap).max(F::ZERO) + half;
        let transfers = if gap > F::ZERO { delivered } else { sample.units } / in_flight;
        let mut step = gap * (transfers / (F::one() + transfers * half)).min(F::one());
        // A queue that only looks parallel lands none of it, and its level would climb for ever.
        // So the level is lifted past its median only as far as a real backlog accounts for.
        let seen = (median - sample.mean).max(F::ZERO);
        step = step.min(seen + self.trust);
        self.trust = self.trust - (step - seen).max(F::ZERO);

        let owed = self.fraction + step;
        let whole = (owed.abs() + half).saturating_u32();
        self.fraction = owed - F::from_u32(whole) * owed.signum();
        if owed < F::ZERO { settled.saturating_sub(whole) } else { settled.saturating_add(whole) }
    }
}
