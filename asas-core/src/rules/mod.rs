//! The rules that turn a window of observations into a decision.

mod adaptive;
mod asas;
mod cost_models;
mod fixed;
mod forgetting;
mod trade_off;

pub use adaptive::Adaptive;
pub use asas::Asas;
pub use fixed::{ActiveStandby, FixedBatch, UpstreamBackup};

use crate::observer::Seen;
use crate::{Decision, Window};

mod sealed {
    pub trait Decide {
        /// Whether its plans weigh the backlog's work. If not, the code for that is left out.
        #[doc(hidden)]
        const WEIGHS_WORK: bool = false;

        #[doc(hidden)]
        fn decide_from(&mut self, seen: &super::Seen) -> super::Decision;
    }
}
use sealed::Decide;

/// A way to decide when to ship. Only this crate's rules implement it.
pub trait Rule: Decide + Clone + core::fmt::Debug {
    /// Learns from a window and decides, in bounded time.
    #[inline]
    fn decide(&mut self, window: &Window<Self>) -> Decision {
        self.decide_from(&window.seen)
    }
}

/// Any of the rules, for a choice at run time. It links them all.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "there is no heap to box the large one in")]
pub enum AnyRule {
    /// The fewest bytes that hold the recovery limit.
    Adaptive(Adaptive),
    /// The slides' hill climbing.
    Asas(Asas),
    /// A constant B.
    FixedBatch(FixedBatch),
    /// Ship everything.
    ActiveStandby(ActiveStandby),
    /// Ship nothing.
    UpstreamBackup(UpstreamBackup),
}

impl Default for AnyRule {
    fn default() -> Self {
        Self::Adaptive(Adaptive::new())
    }
}

impl Rule for AnyRule {}

impl Decide for AnyRule {
    const WEIGHS_WORK: bool = true;

    fn decide_from(&mut self, seen: &Seen) -> Decision {
        match self {
            Self::Adaptive(rule) => rule.decide_from(seen),
            Self::Asas(rule) => rule.decide_from(seen),
            Self::FixedBatch(rule) => rule.decide_from(seen),
            Self::ActiveStandby(rule) => rule.decide_from(seen),
            Self::UpstreamBackup(rule) => rule.decide_from(seen),
        }
    }
}

macro_rules! conversions {
    ($($variant:ident($rule:ty)),*) => {$(
        impl From<$rule> for AnyRule {
            fn from(rule: $rule) -> Self {
                Self::$variant(rule)
            }
        }
    )*};
}

conversions!(
    Adaptive(Adaptive),
    Asas(Asas),
    FixedBatch(FixedBatch),
    ActiveStandby(ActiveStandby),
    UpstreamBackup(UpstreamBackup)
);
