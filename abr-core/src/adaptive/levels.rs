//! What `observe` records for the adaptive rule.

use super::grid::{BINS, Grid};
use crate::ledger::Ledger;
use crate::path::{Record, Step, Tally};
use crate::{Decision, SMALL_CORE, Settings};

/// A bin holds its ticks in this many low bits and its demands above them, so one add does both.
pub(super) const TICK_BITS: u32 = 52;

/// When an update comes very late, demands past this many are left out of the bins.
const MOST_BINNED: u32 = (1 << (u64::BITS - TICK_BITS)) - 1;

/// The fewest demand events in a window.
pub(super) const SHORTEST_WINDOW: u32 = 8;

/// How to record the next window. A [`Decision`] carries it to the observer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct Plan {
    pub(super) grid: Grid,
    /// The part of the resilience that has taken effect.
    pub(super) settled: u32,
    /// How many demand events fill the window.
    pub(super) length: u32,
    /// A level above this ends the window early, as does one below the grid.
    pub(super) alarm: u32,
}

impl Plan {
    pub(super) const FIRST: Self =
        Self { grid: Grid::FINEST, settled: 0, length: SHORTEST_WINDOW, alarm: u32::MAX };
}

/// The time spent, and the demands that arrived, at each level.
///
/// The level is settled resilience − stock + waiting: the demands not yet replaced, without the
/// extra fetches that a change of resilience causes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Levels {
    pub(super) bins: [u64; BINS],
    /// The grid of `bins`. A plan that comes after they have begun to fill waits for the next.
    pub(super) grid: Grid,
    pub(super) plan: Plan,
    pub(super) demand_events: u32,
    pub(super) peak: u32,
    /// Waiting less stock when the window was handed over.
    pub(super) shortfall: i32,
    /// How many levels from the grid's base up lie in it and are no new peak.
    known: u32,
}

impl Levels {
    /// Takes in a level of any height, and returns its bin.
    #[cfg_attr(not(target_os = "none"), cold)]
    #[inline(always)]
    fn visit(&mut self, shortfall: i32) -> usize {
        let mut level = self.plan.settled.wrapping_add_signed(shortfall);
        if level > i32::MAX as u32 {
            level = self.settle(level, shortfall);
        }
        self.peak = self.peak.max(level);
        if !SMALL_CORE {
            // A level that is really negative wraps past `i32::MAX`, and must come here.
            self.known = self.grid.levels_up_to(self.peak.min(i32::MAX as u32));
        }
        self.grid.bin(level)
    }

    /// Whatever is in stock has taken effect, so a level that would be negative is zero.
    #[cold]
    #[inline(always)]
    const fn settle(&mut self, level: u32, shortfall: i32) -> u32 {
        if shortfall >= 0 {
            return level;
        }
        self.plan.settled = shortfall.wrapping_neg() as u32;
        0
    }

    #[cold]
    #[inline(always)]
    const fn count_unbinned(&mut self, demands: u32) {
        self.demand_events = self.demand_events.saturating_add(demands);
    }

    /// The level when the window was handed over.
    pub(super) const fn last(&self) -> u32 {
        self.plan.settled.saturating_add_signed(self.shortfall)
    }
}

impl Record for Levels {
    const EMPTY: Self = Self {
        bins: [0; BINS],
        grid: Grid::FINEST,
        plan: Plan::FIRST,
        demand_events: 0,
        peak: 0,
        shortfall: 0,
        known: 0,
    };

    #[inline(always)]
    fn add(&mut self, step: &Step) {
        let level = self.plan.settled.wrapping_add_signed(step.shortfall);
        let height = level.wrapping_sub(self.grid.base);
        let bin = if !SMALL_CORE && height < self.known {
            self.grid.bin_at(height)
        } else {
            self.visit(step.shortfall)
        };
        let mut amount = step.ticks;
        if step.demanded > 0 || !SMALL_CORE {
            let demand = u32::from(step.demanded > 0);
            if self.demand_events < MOST_BINNED {
                self.demand_events = self.demand_events.wrapping_add(demand);
                amount = amount.wrapping_add(u64::from(demand) << TICK_BITS);
            } else {
                self.count_unbinned(demand);
            }
        }
        let bin = &mut self.bins[bin % BINS];
        *bin = bin.wrapping_add(amount);
    }

    /// Stock that was thrown away is not demand. Refilling it is like raising Z again.
    #[inline]
    fn discard(&mut self, count: u32) {
        self.plan.settled = self.plan.settled.saturating_sub(count);
    }

    #[inline]
    fn is_full(&self, tally: &Tally, _: &Settings) -> bool {
        let fell_off = (self.grid.base > 0) & (self.bins[0] > 0);
        let length = if fell_off | (self.peak > self.plan.alarm) {
            SHORTEST_WINDOW
        } else {
            self.plan.length
        };
        // Demands that share one timestamp are kept until there is time to weigh them by.
        self.demand_events >= length && tally.total_ticks() > 0
    }

    #[inline]
    fn close(&mut self, ledger: &Ledger) {
        self.visit(ledger.shortfall);
        self.shortfall = ledger.shortfall;
    }

    #[inline]
    fn restart(&mut self) {
        self.bins.fill(0);
        (self.grid, self.demand_events, self.peak, self.shortfall) = (self.plan.grid, 0, 0, 0);
        self.known = 0;
    }

    #[inline]
    fn follow(&mut self, decision: &Decision, tally: &Tally) {
        if let Some(plan) = decision.plan {
            self.plan = plan;
            if tally.demands() == 0 && tally.total_ticks() == 0 {
                (self.grid, self.known) = (plan.grid, 0);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Reason;

    #[test]
    fn demands_past_what_a_bin_holds_are_counted_but_not_binned() {
        let mut levels = Levels::EMPTY;
        (0..5000).for_each(|_| levels.add(&Step { ticks: 1, shortfall: 3, demanded: 1 }));
        assert_eq!((levels.demand_events, levels.bins[3]), (5000, (4095 << TICK_BITS) + 5000));
    }

    #[test]
    fn the_highest_level_is_not_taken_for_a_negative_one() {
        let mut levels = Levels { plan: Plan { settled: 1 << 31, ..Plan::FIRST }, ..Levels::EMPTY };
        levels.add(&Step { ticks: 1, shortfall: -1, demanded: 0 });
        assert_eq!(levels.peak, (1 << 31) - 1);
    }

    #[test]
    fn a_new_grid_waits_once_time_or_a_demand_has_been_counted() {
        let plan = Some(Plan { grid: Grid::spanning(100, 200), ..Plan::FIRST });
        let decision = Decision { resilience: 1, reason: Reason::Tuned, estimate: None, plan };
        for (ticks, demanded, base) in [(0, 0, 100), (1, 0, 0), (0, 1, 0)] {
            let (mut levels, mut tally) = (Levels::EMPTY, Tally::EMPTY);
            tally.time.add(0, ticks);
            tally.count(demanded, 0);
            levels.follow(&decision, &tally);
            assert_eq!(levels.grid.base, base);
        }
    }
}
