use crate::path::Tally;
use crate::{Decision, Estimate, Reason, Rule, Settings};

/// A finished stretch of the sample path, on its way from an [`Observer`](crate::Observer) to
/// [`Rule::decide`].
#[derive(Clone, Debug)]
pub struct Window<R: Rule>(pub(crate) Stretch<R::Record>);

/// A window's contents, in one piece so that a small core copies them once. The order
/// puts the tally beside the record's sums, so that it also clears them at once.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Stretch<Record> {
    pub(crate) frame: Frame,
    pub(crate) record: Record,
}

/// The part of a window that is the same for every rule.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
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
