use core::num::NonZeroU32;

use super::ledger::Ledger;
use super::record::{Record, Standing, Step, Tally};
use crate::decision::{Decision, Reason};
use crate::estimate::Estimate;
use crate::rule::Rule;
use crate::settings::Settings;

/// A finished stretch of the sample path, on its way from an [`Observer`](crate::Observer) to
/// [`Rule::decide`].
#[derive(Clone, Debug)]
pub struct Window<R: Rule>(pub(crate) Stretch<R::Record>);

/// A window's contents.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stretch<R> {
    pub(crate) frame: Frame,
    pub(crate) record: R,
}

impl<R: Record> Stretch<R> {
    #[inline(always)]
    pub(crate) fn pass(&mut self, standing: &Standing, ticks: u64) {
        self.frame.tally.pass(standing, ticks);
        self.record.pass(standing, ticks);
    }

    #[inline(always)]
    pub(crate) fn note(&mut self, step: &Step) {
        self.frame.tally.note(step);
        self.record.note(step, &self.frame.tally);
    }
}

/// The part of a window that is the same for every rule.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    /// The counts after the window's latest event.
    pub(crate) ledger: Ledger,
    pub(crate) resilience: u32,
    /// The rule's limit on the units that run at once, before the bounds in the settings.
    pub(crate) chosen_concurrency: Option<NonZeroU32>,
    pub(crate) tally: Tally,
    pub(crate) settings: Settings,
}

impl Frame {
    #[inline(always)]
    pub(crate) const fn standing(&self) -> Standing {
        let (shortfall, running) = (self.ledger.shortfall, self.ledger.running());
        // This wraps only with 2³¹ units in flight at a resilience of 0.
        let over_depth = self.ledger.in_flight.wrapping_sub(self.resilience) as i32;
        Standing { shortfall, running, over_depth }
    }

    #[inline]
    pub(crate) const fn concurrency(&self) -> Option<u32> {
        self.settings.bound_concurrency(self.chosen_concurrency)
    }

    /// Leaves the resilience as it is.
    pub(crate) const fn hold(&self, reason: Reason, estimate: Option<Estimate>) -> Decision {
        let (resilience, concurrency) = (self.resilience, self.concurrency());
        Decision { resilience, concurrency, reason, estimate, plan: None, round: None }
    }
}
