//! The counts of stock, waiting and fetches, and the provisioning rule.

use crate::{EventError, Kind, Outcome, Settings, Unmet};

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

    /// The units that take up capacity.
    #[inline]
    const fn held(&self) -> u32 {
        self.stock().wrapping_add(self.in_flight).wrapping_add(self.stale)
    }

    #[inline]
    const fn room(&self, capacity: u32) -> u32 {
        capacity.saturating_sub(self.held())
    }

    /// Fetch while stock + in flight < min(Z + waiting, capacity).
    #[inline]
    pub(crate) fn wanted(&self, resilience: u32, capacity: u32) -> u32 {
        let outstanding = resilience.saturating_add_signed(self.shortfall);
        outstanding.saturating_sub(self.in_flight).min(self.room(capacity))
    }

    /// A short cut to [`enter`](Self::enter) for a demand, a start or a delivery that meets no
    /// limit. These come in no order that a large processor can guess, so it looks the kind up
    /// rather than branch on it. Returns the units demanded too, or else changes nothing.
    #[inline(always)]
    pub(crate) fn enter_ordinary(
        &mut self,
        kind: Kind,
        count: u32,
        settings: &Settings,
    ) -> Option<(u32, Outcome)> {
        /// What one unit adds to the demands, the shortfall and the fetches in flight.
        const MOVES: &[[i32; 4]; 3] = &[[1, 1, 0, 0], [0, 0, 1, 0], [0, -1, -1, 0]];
        /// Counts, and shortfalls either way, of under half of this cannot overflow below.
        const SAFE: u32 = 1 << 30;
        // `max` would do, but in a loop the compiler may turn it into a branch.
        let positive_part = |number: i32| number & (number.wrapping_neg() >> 31);

        if (self.shortfall as u32).wrapping_add(SAFE / 2) | count >= SAFE {
            return None;
        }
        let [demanded, shortfall, in_flight, _] =
            MOVES.get(kind as usize)?.map(|unit| unit.wrapping_mul(count as i32));
        let shortfall = self.shortfall.wrapping_add(shortfall);
        let in_flight = self.in_flight.wrapping_add_signed(in_flight);
        let waiting = positive_part(shortfall);
        let stock = waiting.wrapping_sub(shortfall) as u32;
        let lost = -i32::from(settings.unmet() == Unmet::Lost) & waiting.wrapping_neg();
        if in_flight as i32 | lost < 0
            || stock.wrapping_add(in_flight).wrapping_add(self.stale) > settings.capacity()
        {
            return None;
        }
        let newly_waiting = waiting.wrapping_sub(self.shortfall.max(0));
        (self.shortfall, self.in_flight) = (shortfall, in_flight);
        let served = demanded.wrapping_sub(newly_waiting) as u32;
        Some((demanded as u32, Outcome { served, missed: positive_part(newly_waiting) as u32 }))
    }

    /// Enters an event of a buffer whose fetches are reported.
    #[inline(always)]
    pub(crate) fn enter(
        &mut self,
        kind: Kind,
        count: u32,
        settings: &Settings,
    ) -> Result<Outcome, EventError> {
        self.enter_within(kind, count, settings.capacity(), settings.unmet())
    }

    #[inline(always)]
    fn enter_within(
        &mut self,
        kind: Kind,
        count: u32,
        capacity: u32,
        unmet: Unmet,
    ) -> Result<Outcome, EventError> {
        let less = |held: u32, error: EventError| held.checked_sub(count).ok_or(error);
        match kind {
            Kind::Demand => return self.demand(count, unmet),
            Kind::Started => {
                less(self.room(capacity), EventError::NoRoom)?;
                self.in_flight = self.in_flight.wrapping_add(count);
            }
            Kind::Delivered => {
                self.in_flight = less(self.in_flight, EventError::NotInFlight)?;
                return Ok(self.supply(count));
            }
            Kind::Tick => {}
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
                return Ok(self.supply(count));
            }
        }
        Ok(Outcome::default())
    }

    /// Enters an event of someone else's buffer, where only stock and waiting are known.
    pub(crate) fn enter_watched(
        &mut self,
        kind: Kind,
        count: u32,
        settings: &Settings,
    ) -> Result<Outcome, EventError> {
        let kind = match kind {
            Kind::Demand | Kind::Returned | Kind::Cancelled | Kind::Discarded => kind,
            Kind::Delivered => Kind::Returned,
            _ => Kind::Tick,
        };
        self.enter_within(kind, count, Settings::MAX_CAPACITY, settings.unmet())
    }

    #[inline(always)]
    fn demand(&mut self, count: u32, unmet: Unmet) -> Result<Outcome, EventError> {
        let served = count.min(self.stock());
        let owed = if unmet == Unmet::Lost { served } else { count };
        if owed > i32::MAX.wrapping_sub(self.shortfall) as u32 {
            return Err(EventError::TooManyWaiting);
        }
        self.shortfall = self.shortfall.wrapping_add_unsigned(owed);
        Ok(Outcome { served, missed: count.wrapping_sub(served) })
    }

    #[inline(always)]
    fn supply(&mut self, count: u32) -> Outcome {
        let served = count.min(self.waiting());
        self.shortfall = self.shortfall.wrapping_sub_unsigned(count);
        Outcome { served, missed: 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Goal;

    #[test]
    fn the_short_cut_agrees_with_the_general_path_at_every_edge() {
        let counts =
            [0, 1, 2, 3, (1 << 29) - 1, 1 << 29, (1 << 30) - 1, 1 << 30, 1 << 31, u32::MAX];
        let shortfalls = counts.into_iter().flat_map(|n| [n as i32, (n as i32).wrapping_neg()]);
        let mut taken = 0;
        for shortfall in shortfalls.chain([i32::MAX]) {
            for (in_flight, stale) in [(0, 0), (2, 0), (1, 1), (1 << 30, 0), (1 << 31, 0)] {
                let ledger = Ledger { shortfall, in_flight, stale };
                if u64::from(ledger.stock()) + u64::from(in_flight + stale) <= 1 << 31 {
                    taken += counts.iter().map(|count| compare(ledger, *count)).sum::<usize>();
                }
            }
        }
        assert!((1000..5000).contains(&taken), "the short cut was taken {taken} times");
    }

    /// Returns how many of the events took the short cut.
    fn compare(ledger: Ledger, count: u32) -> usize {
        let mut taken = 0;
        for capacity in [3, Settings::MAX_CAPACITY] {
            for unmet in [Unmet::Waits, Unmet::Lost] {
                let settings = Settings::new(Goal::HitRate(0.9), capacity).unwrap();
                let settings = settings.with_unmet(unmet).unwrap();
                for kind in [Kind::Demand, Kind::Started, Kind::Delivered, Kind::Failed] {
                    let (mut short, mut general) = (ledger, ledger);
                    if let Some((_, outcome)) = short.enter_ordinary(kind, count, &settings) {
                        assert_eq!(general.enter(kind, count, &settings), Ok(outcome));
                        taken += 1;
                    }
                    assert_eq!(short, general);
                }
            }
        }
        taken
    }
}
