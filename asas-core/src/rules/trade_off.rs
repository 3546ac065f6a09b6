//! The bandwidth that *any* threshold would have taken, from the one run that happened.
//!
//! Call a tuple's depth the work of that tuple and all later ones at the moment it is trimmed.
//! Oldest-first shipping sends it exactly when its depth passes the threshold, and depths do not
//! depend on what was shipped. The depths of recent trims therefore give the whole curve.

use sample_path::{History, Real};

use crate::Kind;
use crate::observer::Seen;
use crate::plan::Prices;

/// Trims less than a sixteenth of a second apart are merged, so these cover at least a second.
const TRIMS: usize = 16;
/// Finds a threshold to one part in 4,096 of the greatest depth.
const BISECTIONS: usize = 12;

/// Trimmed bytes, spread evenly over a range of depths.
#[derive(Clone, Copy, Debug)]
struct Trim<F> {
    bytes: F,
    deepest: F,
    width: F,
    /// The time since the trim before.
    ticks: u64,
}

impl<F: Real> Trim<F> {
    const NONE: Self = Self { bytes: F::ZERO, deepest: F::ZERO, width: F::ZERO, ticks: 0 };

    fn bytes_deeper_than(&self, threshold: F) -> F {
        let excess = self.deepest - threshold;
        if excess <= F::ZERO {
            F::ZERO
        } else if excess >= self.width {
            self.bytes
        } else {
            self.bytes * excess / self.width
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct TradeOff<F> {
    trims: History<Trim<F>, TRIMS>,
    /// The time that `trims` cover.
    ticks: u64,
    open: Trim<F>,
}

impl<F: Real> TradeOff<F> {
    pub(super) const EMPTY: Self =
        Self { trims: History::filled(Trim::NONE), ticks: 0, open: Trim::NONE };

    pub(super) fn record(&mut self, seen: &Seen, prices: &Prices) {
        let Seen { ledger, settings, .. } = seen;
        let (open, trimmed) = (&mut self.open, ledger.of(Kind::Trimmed));
        open.ticks = open.ticks.saturating_add(seen.ticks);
        if trimmed.tuples == 0 {
            return;
        }
        let work = |load| F::from_u64(prices.work_ticks(load));
        let (held, arrivals) = (ledger.not_yet(Kind::Trimmed), ledger.arrivals());
        let later = F::from_u32(ledger.queued_since_trim()) / F::from_u32(arrivals.tuples.max(1));
        let width = work(trimmed) / F::from_u32(ledger.events(Kind::Trimmed));
        let deepest = work(&held) - later * work(&arrivals) + width;
        let bytes = wire_bytes::<F>(trimmed.tuples, trimmed.bytes, seen);
        if bytes > F::ZERO {
            open.bytes = open.bytes + bytes;
            let share = bytes / open.bytes;
            open.deepest = open.deepest + (deepest - open.deepest) * share;
            open.width = open.width + (width - open.width) * share;
        }
        if open.ticks >= settings.ticks_per_second / TRIMS as u64 {
            let dropped = self.trims.push(*open);
            self.ticks = self.ticks.saturating_sub(dropped.ticks).saturating_add(open.ticks);
            *open = Trim::NONE;
        }
    }

    /// Whether every recent second had a trim. If not, a mean over trims says little about the
    /// bytes of any one second.
    pub(super) fn is_brisk(&self, ticks_per_second: u64) -> bool {
        let brisk = |trim: &Trim<F>| trim.ticks <= ticks_per_second;
        self.ticks > 0 && brisk(&self.open) && self.trims.iter().all(brisk)
    }

    /// The bytes per tick that `threshold` takes.
    pub(super) fn rate_at(&self, threshold: F) -> F {
        let bytes = self.trims.iter().map(|trim| trim.bytes_deeper_than(threshold));
        bytes.fold(F::ZERO, F::add) / F::from_u64(self.ticks.max(1))
    }

    /// The lowest threshold that takes at most `rate` bytes per tick.
    pub(super) fn threshold_for(&self, rate: F) -> F {
        if self.rate_at(F::ZERO) <= rate {
            return F::ZERO;
        }
        let mut low = F::ZERO;
        let mut high = self.trims.iter().map(|trim| trim.deepest).fold(F::ZERO, F::max);
        for _ in 0..BISECTIONS {
            let middle = (low + high) * F::from_f32(0.5);
            *(if self.rate_at(middle) > rate { &mut low } else { &mut high }) = middle;
        }
        high
    }
}

/// What shipping these tuples a chunk at a time puts on the link.
pub(super) fn wire_bytes<F: Real>(tuples: u32, bytes: u64, seen: &Seen) -> F {
    let messages = F::from_u32(tuples) / F::from_u32(seen.settings.chunk);
    F::from_u64(bytes) + messages * F::from_u32(seen.settings.overhead_bytes)
}
