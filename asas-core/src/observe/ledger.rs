//! The counts, and which events are possible.

use crate::event::{EventError, Kind};
use crate::load::Load;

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

impl Measured {
    const NONE: Self = Self { count: 0, ticks: 0 };

    #[inline]
    fn add(&mut self, load: &Load) -> Result<(), EventError> {
        let count = self.count.checked_add(load.tuples).ok_or(EventError::Overflow)?;
        let ticks = self.ticks.checked_add(load.cost_ticks).ok_or(EventError::Overflow)?;
        *self = Self { count, ticks };
        Ok(())
    }
}

/// Tuples move in order, so the queue is four positions along the stream, and an event moves one.
/// Each is the load from where the trim point stood when the window began:
///
/// ```text
/// trimmed ≤ confirmed ≤ shipped ≤ queued
/// ```
#[derive(Clone, Debug)]
pub(crate) struct Ledger {
    queued: Load,
    shipped: Load,
    confirmed: Load,
    trimmed: Load,
    queued_at_start: Load,
    tuples_queued_at_trim: u32,
    trims: u32,
    resend: Measured,
    reprocess: Measured,
    delay: Measured,
}

impl Ledger {
    pub(crate) const EMPTY: Self = Self {
        queued: Load::NONE,
        shipped: Load::NONE,
        confirmed: Load::NONE,
        trimmed: Load::NONE,
        queued_at_start: Load::NONE,
        tuples_queued_at_trim: 0,
        trims: 0,
        resend: Measured::NONE,
        reprocess: Measured::NONE,
        delay: Measured::NONE,
    };

    /// Enters an event, or changes nothing if it is impossible.
    #[inline]
    pub(crate) fn record(&mut self, kind: Kind, load: &Load) -> Result<(), EventError> {
        use EventError::{ConfirmedTooMuch, Overflow, ShippedTooMuch, TrimmedTooMuch};
        match kind {
            Kind::Queued => self.queued = self.queued.checked_add(load).ok_or(Overflow)?,
            Kind::Shipped => {
                self.shipped = moved(&self.shipped, load, &self.queued).ok_or(ShippedTooMuch)?;
            }
            Kind::Confirmed => {
                self.confirmed =
                    moved(&self.confirmed, load, &self.shipped).ok_or(ConfirmedTooMuch)?;
            }
            Kind::Trimmed => {
                self.trimmed = moved(&self.trimmed, load, &self.queued).ok_or(TrimmedTooMuch)?;
                self.trims = self.trims.saturating_add(1);
                self.tuples_queued_at_trim = self.queued.tuples;
                // What is trimmed needs no shipment and no confirmation.
                if self.confirmed.tuples <= self.trimmed.tuples {
                    self.confirmed = self.trimmed;
                }
                if self.shipped.tuples <= self.trimmed.tuples {
                    self.shipped = self.trimmed;
                }
            }
            Kind::ResendTime => self.resend.add(load)?,
            Kind::ReprocessTime => self.reprocess.add(load)?,
            Kind::ConfirmationDelay => self.delay.add(load)?,
            Kind::Tick => {}
            Kind::Lost => self.shipped = self.confirmed,
            Kind::StandbyReplaced => (self.shipped, self.confirmed) = (self.trimmed, self.trimmed),
        }
        Ok(())
    }

    /// Counts `load` as shipped without a message: it was given up for lost, but had arrived.
    pub(crate) fn found(&mut self, load: Load) {
        self.shipped = self.shipped.saturating_add(load);
    }

    /// Returns the window's sums, and starts the next from the trim point.
    pub(crate) fn close_window(&mut self) -> Sums {
        let sums = Sums {
            arrivals: Load {
                bytes: self.queued.bytes,
                ..self.queued.without(&self.queued_at_start)
            },
            held: self.held(),
            unshipped: self.unshipped(),
            trimmed: self.trimmed,
            trims: self.trims,
            queued_since_trim: self.queued.tuples.saturating_sub(self.tuples_queued_at_trim),
            resend: self.resend,
            reprocess: self.reprocess,
            delay: self.delay,
        };
        let queued = self.past_trim(&self.queued);
        let (shipped, confirmed) = (self.past_trim(&self.shipped), self.past_trim(&self.confirmed));
        *self = Self { queued, shipped, confirmed, queued_at_start: queued, ..Self::EMPTY };
        sums
    }

    /// With no tuple left there is no cost left, even if the caller's sums were off.
    fn past_trim(&self, position: &Load) -> Load {
        let any = position.tuples > self.trimmed.tuples;
        if any { position.without(&self.trimmed) } else { Load::NONE }
    }

    /// The tuples that are not trimmed.
    pub(crate) const fn held(&self) -> Load {
        self.queued.without(&self.trimmed)
    }

    /// Those of them that the standby may lack.
    pub(crate) const fn exposed(&self) -> Load {
        self.queued.without(&self.confirmed)
    }

    /// Those of them that have not left for it.
    pub(crate) const fn unshipped(&self) -> Load {
        self.queued.without(&self.shipped)
    }
}

/// `position` after `load` more, unless that passes `limit`.
#[inline]
fn moved(position: &Load, load: &Load, limit: &Load) -> Option<Load> {
    position.checked_add(load).filter(|to| {
        to.tuples <= limit.tuples
            && to.unpriced <= limit.unpriced
            && to.cost_ticks <= limit.cost_ticks
    })
}
