//! What every rule knows of the sample path, in exact integers.

use sample_path::{Integral, Occupancy};

use crate::ledger::Ledger;
use crate::{Decision, SMALL_CORE, Settings};

/// The state with stock; its periods are the letter's η.
pub(crate) const STOCKED: usize = 0;
/// The state with waiting demands; its periods are the letter's ξ.
pub(crate) const STARVED: usize = 2;

/// The stretch of the sample path that an event ends.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub(crate) ticks: u64,
    /// Waiting less stock during those ticks.
    pub(crate) shortfall: i32,
    /// The units that the event asks for.
    pub(crate) demanded: u32,
}

impl Step {
    /// [`STOCKED`], [`STARVED`], or the state between them with neither stock nor waiting.
    #[inline]
    pub(crate) const fn state(&self) -> usize {
        ((self.shortfall >= 0) as usize).wrapping_add((self.shortfall > 0) as usize)
    }
}

/// Time in each state, and how the demands fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tally {
    pub(crate) time: Occupancy<3>,
    /// Units demanded, then those of them that missed.
    units: Occupancy<2>,
}

impl Tally {
    pub(crate) const EMPTY: Self = Self { time: Occupancy::new(), units: Occupancy::new() };

    #[inline]
    pub(crate) fn demands(&self) -> u64 {
        self.units.ticks_in(0)
    }

    #[inline]
    pub(crate) fn misses(&self) -> u64 {
        self.units.ticks_in(1)
    }

    /// As `Occupancy::total_ticks`, without a loop.
    #[inline(always)]
    pub(crate) fn total_ticks(&self) -> u64 {
        let time = |state| self.time.ticks_in(state);
        time(0).checked_add(time(1)).and_then(|sum| sum.checked_add(time(2))).unwrap_or(u64::MAX)
    }

    /// Records how a demand fared.
    #[inline(always)]
    pub(crate) fn count(&mut self, demanded: u32, missed: u32) {
        if demanded > 0 || !SMALL_CORE {
            self.units.add(0, demanded.into());
            self.units.add(1, missed.into());
        }
    }
}

/// The time integrals of stock and of waiting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Areas(pub(crate) [Integral; 2]);

/// What a rule keeps of a window besides the [`Tally`].
pub trait Record: Copy + core::fmt::Debug + Send + Sync + Unpin {
    /// The record of a window in which nothing has happened.
    const EMPTY: Self;

    /// Takes constant time, with no division and no floating point.
    fn add(&mut self, step: &Step);

    /// Stock was thrown away.
    #[inline]
    fn discard(&mut self, _count: u32) {}

    /// Whether the window has all the demands that it needs.
    #[inline]
    fn is_full(&self, tally: &Tally, settings: &Settings) -> bool {
        tally.demands() >= settings.window().into()
    }

    /// Finishes the record, for the rule to read.
    #[inline]
    fn close(&mut self, _ledger: &Ledger) {}

    /// Begins the next record.
    #[inline]
    fn restart(&mut self) {
        *self = Self::EMPTY;
    }

    /// Takes up what a decision asks of the window that `tally` describes.
    #[inline]
    fn follow(&mut self, _decision: &Decision, _tally: &Tally) {}
}

impl Record for Areas {
    const EMPTY: Self = Self([Integral::new(); 2]);

    #[inline(always)]
    fn add(&mut self, step: &Step) {
        self.0[usize::from(step.shortfall >= 0)].add(step.shortfall.unsigned_abs(), step.ticks);
    }
}
