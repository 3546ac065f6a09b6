//! What is kept of the sample path: a [`Tally`] for every rule, and each rule's own [`Record`].
#![allow(unreachable_pub, reason = "the sealed `Rule` names these, which Rust 1.88 does not see")]

use sample_path::{Integral, Occupancy, Real};

use crate::decision::Decision;
use crate::event::{Event, Outcome};
use crate::settings::{Goal, Settings};

/// The state with stock; its periods are the letter's η.
pub(crate) const STOCKED: usize = 0;
/// The state with waiting demands; its periods are the letter's ξ.
pub(crate) const STARVED: usize = 2;

/// How a buffer stands between two events.
#[derive(Clone, Copy, Debug)]
pub struct Standing {
    /// Waiting less stock.
    pub(crate) shortfall: i32,
    pub(crate) running: u32,
    /// The units in flight less the resilience.
    pub(crate) over_depth: i32,
}

impl Standing {
    /// Whether the resilience allows no further fetch.
    pub(crate) const fn is_depth_bound(&self) -> bool {
        self.over_depth >= self.shortfall
    }

    pub(crate) const fn stock(&self) -> u32 {
        if self.shortfall < 0 { self.shortfall.unsigned_abs() } else { 0 }
    }

    /// [`STOCKED`], [`STARVED`], or the state between them with neither stock nor waiting.
    pub(crate) const fn state(&self) -> usize {
        self.shortfall.signum().wrapping_add(1) as usize
    }
}

/// An event, with what it found and what it did.
#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    pub(crate) before: &'a Standing,
    pub(crate) running_after: u32,
    pub(crate) event: &'a Event,
    pub(crate) outcome: Outcome,
}

/// Time in each state, and how the demands fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tally {
    pub(crate) time: Occupancy<3>,
    /// Units demanded. It would take 2³² events in one window to wrap.
    pub(crate) demands: u64,
    /// Those of them that found no stock.
    pub(crate) misses: u64,
    /// Demand events, and those of them that missed any unit.
    pub(crate) events: u32,
    short_events: u32,
}

impl Tally {
    pub(crate) const EMPTY: Self =
        Self { time: Occupancy::new(), demands: 0, misses: 0, events: 0, short_events: 0 };

    #[inline(always)]
    pub(crate) fn pass(&mut self, standing: &Standing, ticks: u64) {
        self.time.add(standing.state(), ticks);
    }

    #[inline(always)]
    pub(crate) fn note(&mut self, step: &Step) {
        if step.event.is_demand() {
            self.demands = self.demands.wrapping_add(step.event.count.into());
            self.misses = self.misses.wrapping_add(step.outcome.missed.into());
            self.events = self.events.saturating_add(1);
            self.short_events = self.short_events.wrapping_add((step.outcome.missed > 0).into());
        }
    }

    /// Cheaper than the total, for the check after every event.
    pub(crate) fn has_time(&self) -> bool {
        (0..3).any(|state| self.time.ticks_in(state) > 0)
    }

    /// The share of the units, or of the events if the goal counts those, that was missed.
    pub(crate) fn missed_share<F: Real>(&self, goal: Goal) -> F {
        let (missed, all) = if goal.is_whole() {
            (self.short_events.into(), self.events.into())
        } else {
            (self.misses, self.demands)
        };
        F::from_u64(missed) / F::from_u64(all.max(1))
    }
}

/// What a rule keeps of a window besides the [`Tally`].
pub trait Record: Copy + core::fmt::Debug + Send + Sync + Unpin {
    /// The record of a window in which nothing has happened.
    const EMPTY: Self;

    /// The same where workers block or demands are lost, if that takes another kind of record.
    const EMPTY_ROUND: Option<Self> = None;

    /// Records that the buffer stood so for some ticks, or for none. This and [`note`](Self::note) take
    /// constant time, with no division and no floating point. They are always inlined: a build for size
    /// would pass their arguments through the stack, and take nearly twice as long.
    fn pass(&mut self, standing: &Standing, ticks: u64);

    /// Records an event that `tally` has counted. [`pass`](Self::pass) has just been given the time
    /// that led up to it.
    #[inline(always)]
    fn note(&mut self, _step: &Step, _tally: &Tally) {}

    /// Whether the window has all the demands that it needs.
    #[inline]
    fn is_full(&self, tally: &Tally, settings: &Settings) -> bool {
        tally.demands >= settings.window().into()
    }

    /// Begins the next record.
    fn restart(&mut self) {
        *self = Self::EMPTY;
    }

    /// Takes up what a decision asks of the window that `tally` describes.
    fn follow(&mut self, _decision: &Decision, _tally: &Tally) {}
}

/// The record of the rules that need only the means: the time integrals of stock and of waiting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Areas {
    pub(crate) stock: Integral,
    pub(crate) waiting: Integral,
}

impl Record for Areas {
    const EMPTY: Self = Self { stock: Integral::new(), waiting: Integral::new() };

    #[inline(always)]
    fn pass(&mut self, &Standing { shortfall, .. }: &Standing, ticks: u64) {
        let area = if shortfall < 0 { &mut self.stock } else { &mut self.waiting };
        area.add(shortfall.unsigned_abs(), ticks);
    }
}
