use crate::path::{Areas, Record};
use crate::window::Frame;
use crate::{Decision, Estimate, Reason, Window};

/// The half of [`Rule`] that only this crate sees, so that it can change.
pub trait Sealed {
    #[doc(hidden)]
    type Record: Record;

    #[doc(hidden)]
    fn choose(&mut self, frame: &Frame, record: &Self::Record) -> Decision;

    /// Tells a record that serves several rules which one it is for.
    #[doc(hidden)]
    #[inline]
    fn claim(&self, _record: &mut Self::Record) {}
}

/// A way of choosing the resilience. A program pays only for the rules that it names.
///
/// The trait is sealed. For a rule of your own, use [`Fixed`] and call `set_resilience`.
pub trait Rule: Sealed + Clone + core::fmt::Debug {
    /// Decides from a finished window. This is the slow step of an update, and needs no lock.
    fn decide(&mut self, window: &Window<Self>) -> Decision {
        self.choose(&window.0.frame, &window.0.record)
    }
}

/// Keeps the resilience that it is given, and still reports estimates.
///
/// Give it with [`Settings::with_start`](crate::Settings::with_start). Zero is plain
/// fetch-on-demand, the letter's "non-DPS".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Fixed;

impl Rule for Fixed {}

impl Sealed for Fixed {
    #[doc(hidden)]
    type Record = Areas;

    fn choose(&mut self, frame: &Frame, areas: &Areas) -> Decision {
        let estimate = Estimate::of::<f32>(&frame.tally, areas, frame.settings.goal());
        frame.hold(Reason::Given, estimate)
    }
}
