use sample_path::Real;

use crate::path::Areas;
use crate::rule::Sealed;
use crate::window::Frame;
use crate::{Decision, Fixed, Ipa, Rule};

/// A rule chosen at run time. It carries the code and the state of all of them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum AnyRule<F = f32> {
    /// The letter's rule.
    Ipa(Ipa<F>),
    /// A given resilience.
    Fixed,
}

impl<F: Real> Rule for AnyRule<F> {}

impl<F: Real> Sealed for AnyRule<F> {
    type Record = Areas;

    fn choose(&mut self, frame: &Frame, areas: &Areas) -> Decision {
        match self {
            Self::Ipa(rule) => rule.choose(frame, areas),
            Self::Fixed => Fixed.choose(frame, areas),
        }
    }
}
