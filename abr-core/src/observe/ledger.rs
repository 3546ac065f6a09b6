//! The counts of stock, waiting and fetches, and the provisioning rule.

use crate::event::{Event, EventError, Kind, Outcome};
use crate::settings::{Settings, Unmet};

/// Stock + in flight + stale never passes [`Settings::MAX_CAPACITY`], so those sums cannot wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ledger {
    /// Waiting less stock, which are never both positive (the letter's equations 2 and 3).
    pub(crate) shortfall: i32,
    pub(crate) in_flight: u32,
    pub(crate) stale: u32,
    /// The part of those two that has not ended.
    running: u32,
}

impl Ledger {
    pub(crate) const EMPTY: Self = Self { shortfall: 0, in_flight: 0, stale: 0, running: 0 };

    pub(crate) const fn stock(&self) -> u32 {
        if self.shortfall < 0 { self.shortfall.unsigned_abs() } else { 0 }
    }

    pub(crate) const fn waiting(&self) -> u32 {
        if self.shortfall > 0 { self.shortfall.unsigned_abs() } else { 0 }
    }

    pub(crate) const fn running(&self) -> u32 {
        self.running
    }

    /// The capacity that neither stock nor any fetch takes up.
    const fn room(&self, capacity: u32) -> u32 {
        capacity.saturating_sub(self.stock().wrapping_add(self.in_flight).wrapping_add(self.stale))
    }

    /// How far stock + in flight is under Z + waiting.
    pub(crate) const fn lacking(&self, resilience: u32) -> u32 {
        resilience.saturating_add_signed(self.shortfall).saturating_sub(self.in_flight)
    }

    /// Fetch while stock + in flight < min(Z + waiting, capacity), and running < concurrency.
    #[inline]
    pub(crate) fn wanted(&self, resilience: u32, capacity: u32, concurrency: Option<u32>) -> u32 {
        let free = concurrency.unwrap_or(u32::MAX).saturating_sub(self.running());
        self.lacking(resilience).min(self.room(capacity)).min(free)
    }

    /// Enters an event, or changes nothing if it cannot have happened.
    #[inline(always)]
    pub(crate) fn enter(
        &mut self,
        &Event { kind, count, .. }: &Event,
        capacity: u32,
        unmet: Unmet,
    ) -> Result<Outcome, EventError> {
        use EventError::{NoRoom, NotInFlight, NotInStock, NotRunning, NotStale, NotWaiting};
        let taken_from = |units: u32, error: EventError| units.checked_sub(count).ok_or(error);
        let mut outcome = Outcome::default();
        match kind {
            Kind::Demand => {
                outcome.served = count.min(self.stock());
                outcome.missed = count.wrapping_sub(outcome.served);
                let owed = if unmet == Unmet::Lost { outcome.served } else { count };
                if owed > i32::MAX.wrapping_sub(self.shortfall) as u32 {
                    return Err(EventError::TooManyWaiting);
                }
                self.shortfall = self.shortfall.wrapping_add_unsigned(owed);
            }
            Kind::Started => {
                taken_from(self.room(capacity), NoRoom)?;
                self.in_flight = self.in_flight.wrapping_add(count);
                self.running = self.running.wrapping_add(count);
            }
            Kind::Delivered => {
                self.land(taken_from(self.in_flight, NotInFlight)?, self.stale);
                outcome.served = self.supply(count);
            }
            Kind::Tick => {}
            Kind::Failed => self.land(taken_from(self.in_flight, NotInFlight)?, self.stale),
            Kind::Cancelled => {
                taken_from(self.waiting(), NotWaiting)?;
                self.shortfall = self.shortfall.wrapping_sub_unsigned(count);
            }
            Kind::Returned => {
                // Items that go straight to waiting demands need no room.
                taken_from(self.room(capacity).saturating_add(self.waiting()), NoRoom)?;
                outcome.served = self.supply(count);
            }
            Kind::Discarded => {
                taken_from(self.stock(), NotInStock)?;
                self.shortfall = self.shortfall.wrapping_add_unsigned(count);
            }
            Kind::Abandoned => {
                self.in_flight = taken_from(self.in_flight, NotInFlight)?;
                self.stale = self.stale.wrapping_add(count);
            }
            Kind::StaleLanded => self.land(self.in_flight, taken_from(self.stale, NotStale)?),
            Kind::Finished | Kind::Errored | Kind::WaitedForWork => {
                self.running = taken_from(self.running, NotRunning)?;
            }
        }
        Ok(outcome)
    }

    /// Leaves these fetches. Any that has landed, and was not reported to have ended, ends now.
    #[inline]
    fn land(&mut self, in_flight: u32, stale: u32) {
        (self.in_flight, self.stale) = (in_flight, stale);
        self.running = self.running.min(in_flight.wrapping_add(stale));
    }

    /// Takes in items, and returns how many go to waiting demands.
    #[inline]
    fn supply(&mut self, count: u32) -> u32 {
        let served = count.min(self.waiting());
        self.shortfall = self.shortfall.wrapping_sub_unsigned(count);
        served
    }

    /// Enters an event of someone else's buffer, where only stock and waiting are known.
    pub(crate) fn enter_watched(
        &mut self,
        event: Event,
        unmet: Unmet,
    ) -> Result<Outcome, EventError> {
        let kind = match event.kind {
            Kind::Demand | Kind::Returned | Kind::Cancelled | Kind::Discarded => event.kind,
            Kind::Delivered => Kind::Returned,
            _ => Kind::Tick,
        };
        self.enter(&Event { kind, ..event }, Settings::MAX_CAPACITY, unmet)
    }
}
