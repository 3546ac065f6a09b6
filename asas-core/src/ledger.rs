//! The running sums behind `observe`.
//!
//! Tuples move in order, so the queue is four positions along the stream: how far it has been
//! queued, shipped, confirmed and trimmed. An event moves one position, and a measurement adds to
//! a sum of the same shape. One table lookup therefore takes the place of a branch on the kind.

use core::hint::select_unpredictable;
use core::mem::take;

use crate::{EventError, Kind, Load};

#[derive(Clone, Copy, Debug)]
struct Tally {
    /// Count and cost are a position, measured from the trim point at the start of the window.
    /// Bytes are a plain sum over the window.
    load: Load,
    events: u32,
    /// Where the queued position stood at the latest event.
    queued_then: u32,
}

impl Tally {
    #[inline(always)]
    fn take_measured(&mut self) -> Measured {
        Measured { count: take(&mut self.load.tuples), ticks: take(&mut self.load.cost_ticks) }
    }
}

/// What the queue did during a window, and how it stood at the end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sums {
    pub(crate) arrivals: Load,
    pub(crate) held: Load,
    pub(crate) unshipped: Load,
    pub(crate) trimmed: Load,
    pub(crate) trims: u32,
    /// How many tuples were queued after the window's last trim.
    pub(crate) queued_since_trim: u32,
    pub(crate) resend: Measured,
    pub(crate) reprocess: Measured,
    pub(crate) delay: Measured,
}

/// A window's measurements of one kind.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Measured {
    pub(crate) count: u32,
    pub(crate) ticks: u64,
}

const EMPTY: Tally = Tally { load: Load::NONE, events: 0, queued_then: 0 };

/// One tally for each frequent kind, then the bound of those that nothing else bounds.
const TALLIES: usize = Kind::Tick as usize + 2;
const UNBOUNDED: u8 = TALLIES as u8 - 1;

/// For each frequent kind: the tally that drags it along, and the one that it cannot pass.
const BOUNDS: [(u8, u8); TALLIES - 1] = [
    (Kind::Queued as u8, UNBOUNDED),
    (Kind::Trimmed as u8, Kind::Queued as u8),
    (Kind::Trimmed as u8, Kind::Shipped as u8),
    (Kind::Trimmed as u8, Kind::Queued as u8),
    (Kind::ResendTime as u8, UNBOUNDED),
    (Kind::ReprocessTime as u8, UNBOUNDED),
    (Kind::ConfirmationDelay as u8, UNBOUNDED),
    (Kind::Tick as u8, UNBOUNDED),
];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ledger {
    tallies: [Tally; TALLIES],
    held_at_start: Load,
}

impl Ledger {
    pub(crate) const fn new() -> Self {
        let mut tallies = [EMPTY; TALLIES];
        tallies[UNBOUNDED as usize].load =
            Load { tuples: u32::MAX, unpriced: u32::MAX, cost_ticks: u64::MAX, bytes: 0 };
        Self { tallies, held_at_start: Load::NONE }
    }

    #[inline(always)]
    pub(crate) fn record(&mut self, kind: Kind, load: &Load) -> Result<(), EventError> {
        if kind as usize >= BOUNDS.len() {
            self.rewind(kind);
            return Ok(());
        }
        // On a microcontroller a branch is cheap, so there the other kinds get a shorter copy.
        let bounded = matches!(kind, Kind::Shipped | Kind::Confirmed | Kind::Trimmed);
        if bounded || !cfg!(target_os = "none") {
            self.add(kind, load, Some(BOUNDS[kind as usize]))
        } else {
            self.add(kind, load, None)
        }
    }

    #[inline(always)]
    fn add(&mut self, kind: Kind, load: &Load, bounds: Option<(u8, u8)>) -> Result<(), EventError> {
        let mut from = self.of(kind);
        if let Some((floor, _)) = bounds {
            from = select_unpredictable(from.tuples > self.at(floor).tuples, from, self.at(floor));
        }
        let Some(tuples) = from.tuples.checked_add(load.tuples) else { return refuse(kind, load) };
        let Some(cost_ticks) = from.cost_ticks.checked_add(load.cost_ticks) else {
            return refuse(kind, load);
        };
        let unpriced = from.unpriced.wrapping_add(load.unpriced);
        let passes = |ceiling: &Load| {
            tuples > ceiling.tuples
                || unpriced > ceiling.unpriced
                || cost_ticks > ceiling.cost_ticks
        };
        if bounds.is_some_and(|(_, ceiling)| passes(self.at(ceiling))) {
            return refuse(kind, load);
        }
        let queued_then = self.of(Kind::Queued).tuples;
        if let Some(tally) = self.tallies.get_mut(kind as usize) {
            let bytes = add_or_saturate(tally.load.bytes, load.bytes);
            tally.load = Load { tuples, unpriced, cost_ticks, bytes };
            if bounds.is_some() {
                tally.events = tally.events.checked_add(1).unwrap_or_else(|| saturated() as u32);
                tally.queued_then = queued_then;
            }
        }
        Ok(())
    }

    #[cold]
    fn rewind(&mut self, kind: Kind) {
        let safe = if kind == Kind::Lost { Kind::Confirmed } else { Kind::Trimmed };
        let position = *self.of(safe);
        self.set_position(Kind::Shipped, position);
        self.set_position(Kind::Confirmed, position);
    }

    /// Counts `load` as shipped without a message: it was given up for lost, but had arrived.
    pub(crate) fn found(&mut self, load: Load) {
        self.set_position(Kind::Shipped, self.position(Kind::Shipped).saturating_add(load));
    }

    fn set_position(&mut self, kind: Kind, position: Load) {
        if let Some(tally) = self.tallies.get_mut(kind as usize) {
            tally.load = Load { bytes: tally.load.bytes, ..position };
        }
    }

    /// Returns the window's sums and clears them, and measures the positions from the trim point.
    #[inline(always)]
    pub(crate) fn close_window(&mut self) -> Sums {
        let unshipped = self.not_yet(Kind::Shipped);
        let [positions @ .., resend, reprocess, delay, _tick, _bound] = &mut self.tallies;
        let trimmed = positions[Kind::Trimmed as usize];
        let queued = &positions[Kind::Queued as usize].load;
        let sums = Sums {
            arrivals: Load { bytes: queued.bytes, ..queued.without(&self.held_at_start) },
            held: queued.without(&trimmed.load),
            unshipped,
            trimmed: trimmed.load,
            trims: trimmed.events,
            queued_since_trim: queued.tuples.saturating_sub(trimmed.queued_then),
            resend: resend.take_measured(),
            reprocess: reprocess.take_measured(),
            delay: delay.take_measured(),
        };
        for tally in positions {
            // With no tuple left there is no cost left, even if the caller's sums were off.
            let ahead = tally.load.tuples > trimmed.load.tuples;
            let load = if ahead { tally.load.without(&trimmed.load) } else { Load::NONE };
            *tally = Tally { load, ..EMPTY };
        }
        self.held_at_start = *self.of(Kind::Queued);
        sums
    }

    #[inline]
    fn at(&self, index: u8) -> &Load {
        &self.tallies.get(usize::from(index)).unwrap_or(&self.tallies[0]).load
    }

    #[inline]
    fn of(&self, kind: Kind) -> &Load {
        self.at(kind as u8)
    }

    /// How many shipments, confirmations or trims the window had.
    #[inline]
    pub(crate) fn events(&self, kind: Kind) -> u32 {
        self.tallies.get(kind as usize).map_or(0, |tally| tally.events)
    }

    fn position(&self, kind: Kind) -> &Load {
        let (own, trimmed) = (self.of(kind), self.of(Kind::Trimmed));
        if own.tuples > trimmed.tuples { own } else { trimmed }
    }

    /// The tuples in the queue that have not yet been shipped, confirmed or trimmed.
    #[inline]
    pub(crate) fn not_yet(&self, kind: Kind) -> Load {
        self.of(Kind::Queued).without(self.position(kind))
    }

    /// The window's backup bytes.
    pub(crate) fn shipped_bytes(&self, overhead_bytes: u32) -> u64 {
        let overhead = u64::from(self.events(Kind::Shipped)).wrapping_mul(overhead_bytes.into());
        self.of(Kind::Shipped).bytes.saturating_add(overhead)
    }
}

/// `saturating_add`, with the rare case out of the way.
#[inline(always)]
pub(crate) fn add_or_saturate(sum: u64, amount: u64) -> u64 {
    sum.checked_add(amount).unwrap_or_else(saturated)
}

#[cold]
const fn saturated() -> u64 {
    u64::MAX
}

#[cold]
#[inline(never)]
fn refuse(kind: Kind, load: &Load) -> Result<(), EventError> {
    match kind {
        // Confirming nothing is harmless, even after a trim has overtaken the shipments.
        Kind::Confirmed if load.tuples == 0 && load.cost_ticks == 0 => Ok(()),
        Kind::Confirmed => Err(EventError::ConfirmedTooMuch),
        Kind::Shipped => Err(EventError::ShippedTooMuch),
        Kind::Trimmed => Err(EventError::TrimmedTooMuch),
        _ => Err(EventError::Overflow),
    }
}
