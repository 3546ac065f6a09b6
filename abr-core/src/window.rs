use crate::path::Tally;
use crate::{Decision, Estimate, Reason, Rule, Settings};

/// A finished stretch of the sample path, on its way from an [`Observer`](crate::Observer) to
/// [`Rule::decide`].
#[derive(Clone, Debug)]
pub struct Window<R: Rule> {
    // The parts of a frame, which a small core copies faster apart.
    pub(crate) settings: Settings,
    pub(crate) resilience: u32,
    pub(crate) tally: Tally,
    pub(crate) record: R::Record,
}

/// The part of a window that is the same for every rule.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub(crate) settings: Settings,
    pub(crate) resilience: u32,
    pub(crate) tally: Tally,
}

impl Frame {
    /// Leaves the resilience as it is.
    pub(crate) const fn hold(&self, reason: Reason, estimate: Option<Estimate>) -> Decision {
        Decision { resilience: self.resilience, reason, estimate, plan: None }
    }
}
