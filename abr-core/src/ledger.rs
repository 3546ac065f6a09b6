//! The counts of stock, waiting and fetches, and the provisioning rule.

use core::hint::select_unpredictable;

use crate::{EventError, Kind, Outcome, SMALL_CORE, Settings, Unmet};

/// Stock + in flight + stale never passes [`Settings::MAX_CAPACITY`], so those sums cannot wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ledger {
    /// Waiting less stock, which are never both positive (the letter's equations 2 and 3).
    pub(crate) shortfall: i32,
    pub(crate) in_flight: u32,
    pub(crate) stale: u32,
}

impl Ledger {
    pub(crate) const EMPTY: Self = Self { shortfall: 0, in_flight: 0, stale: 0 };

    #[inline]
    pub(crate) const fn stock(&self) -> u32 {
        self.waiting().wrapping_sub(self.shortfall as u32)
    }

    #[inline]
    pub(crate) const fn waiting(&self) -> u32 {
        if self.shortfall > 0 { self.shortfall as u32 } else { 0 }
    }

    #[inline]
    const fn room(&self, capacity: u32) -> u32 {
        capacity.saturating_sub(self.stock().wrapping_add(self.in_flight).wrapping_add(self.stale))
    }

    /// Fetch while stock + in flight < min(Z + waiting, capacity).
    #[inline]
    pub(crate) fn wanted(&self, resilience: u32, capacity: u32) -> u32 {
        let outstanding = resilience.saturating_add_signed(self.shortfall);
        outstanding.saturating_sub(self.in_flight).min(self.room(capacity))
    }

    /// Enters an event of a buffer whose fetches are reported.
    #[inline(always)]
    pub(crate) fn enter(
        &mut self,
        kind: Kind,
        count: u32,
        settings: &Settings,
    ) -> Result<Outcome, EventError> {
        if SMALL_CORE
            || !matches!(kind, Kind::Demand | Kind::Started | Kind::Delivered | Kind::Tick)
        {
            return match kind {
                Kind::Demand => self.exchange(count, 0, settings.unmet()),
                Kind::Started => self.enter_frequent(0, count, 0, settings),
                Kind::Delivered => self.enter_frequent(0, 0, count, settings),
                _ => self.enter_rare(kind, count, settings.capacity()),
            };
        }
        // The frequent kinds come in no order that a processor can guess, so they share one path.
        let only = |wanted| select_unpredictable(kind == wanted, count, 0);
        self.enter_frequent(
            only(Kind::Demand),
            only(Kind::Started),
            only(Kind::Delivered),
            settings,
        )
    }

    /// At most one count is not zero.
    #[inline(always)]
    fn enter_frequent(
        &mut self,
        demanded: u32,
        started: u32,
        delivered: u32,
        settings: &Settings,
    ) -> Result<Outcome, EventError> {
        if started > self.room(settings.capacity()) {
            return Err(EventError::NoRoom);
        }
        let remaining = self.in_flight.checked_sub(delivered).ok_or(EventError::NotInFlight)?;
        let outcome = self.exchange(demanded, delivered, settings.unmet())?;
        self.in_flight = remaining.wrapping_add(started);
        Ok(outcome)
    }

    /// Enters an event of someone else's buffer, where only stock and waiting are known.
    pub(crate) fn enter_watched(
        &mut self,
        kind: Kind,
        count: u32,
        settings: &Settings,
    ) -> Result<Outcome, EventError> {
        match kind {
            Kind::Demand => self.exchange(count, 0, settings.unmet()),
            Kind::Delivered | Kind::Returned => {
                self.enter_rare(Kind::Returned, count, Settings::MAX_CAPACITY)
            }
            Kind::Cancelled | Kind::Discarded => self.enter_rare(kind, count, 0),
            _ => Ok(Outcome::default()),
        }
    }

    /// Matches new demands with stock, or new items with waiting demands. One count is zero.
    #[inline(always)]
    fn exchange(
        &mut self,
        demanded: u32,
        supplied: u32,
        unmet: Unmet,
    ) -> Result<Outcome, EventError> {
        let hits = demanded.min(self.stock());
        let served = hits | supplied.min(self.waiting());
        let owed = if unmet == Unmet::Lost { hits } else { demanded };
        if owed > i32::MAX.wrapping_sub(self.shortfall) as u32 {
            return Err(EventError::TooManyWaiting);
        }
        self.shortfall = self.shortfall.wrapping_add_unsigned(owed).wrapping_sub_unsigned(supplied);
        Ok(Outcome { served, missed: demanded.wrapping_sub(hits) })
    }

    #[cfg_attr(target_os = "none", inline(always))]
    #[cfg_attr(not(target_os = "none"), cold)]
    pub(crate) fn enter_rare(
        &mut self,
        kind: Kind,
        count: u32,
        capacity: u32,
    ) -> Result<Outcome, EventError> {
        let less = |held: u32, error: EventError| held.checked_sub(count).ok_or(error);
        match kind {
            Kind::Failed => self.in_flight = less(self.in_flight, EventError::NotInFlight)?,
            Kind::Abandoned => {
                self.in_flight = less(self.in_flight, EventError::NotInFlight)?;
                self.stale = self.stale.wrapping_add(count);
            }
            Kind::StaleLanded => self.stale = less(self.stale, EventError::NotStale)?,
            Kind::Cancelled => {
                less(self.waiting(), EventError::NotWaiting)?;
                self.shortfall = self.shortfall.wrapping_sub_unsigned(count);
            }
            Kind::Discarded => {
                less(self.stock(), EventError::NotInStock)?;
                self.shortfall = self.shortfall.wrapping_add_unsigned(count);
            }
            Kind::Returned => {
                // Items that go straight to waiting demands need no room.
                less(self.room(capacity).saturating_add(self.waiting()), EventError::NoRoom)?;
                return self.exchange(0, count, Unmet::Waits);
            }
            Kind::Demand | Kind::Started | Kind::Delivered | Kind::Tick => {}
        }
        Ok(Outcome::default())
    }
}
