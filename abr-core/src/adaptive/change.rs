//! Tells a change of load from chance, with Crosier's two-sided cumulative sum.

use sample_path::Real;

use super::rough::kept;
use super::{Bounded, real};

/// An excursion must be this many times the largest that came to nothing.
const OVER_RECORD: f32 = 2.0;

/// That record is forgotten over this many demands.
const RECORD_HORIZON: f32 = 65_536.0;

/// The sum of recent deviations from the memory, in standard deviations × demands.
#[derive(Clone, Copy, Debug)]
pub(super) struct Change<F> {
    sum: F,
    peak: F,
    record: F,
}

impl<F: Real> Change<F> {
    pub(super) const NONE: Self = Self { sum: F::ZERO, peak: F::ZERO, record: F::ZERO };

    /// Adds a window's deviation, less the slack. False if that ends the excursion under way.
    pub(super) fn add(&mut self, deviation: F, events: F, slack: F) -> bool {
        let sum = self.sum + events * deviation;
        let sum = sum - sum.at_most(events * slack).at_least(-events * slack);
        let goes_on = sum * self.sum > F::ZERO;
        if !goes_on {
            self.record = self.record.at_least(self.peak);
            self.peak = F::ZERO;
        }
        self.sum = sum;
        self.peak = self.peak.max(sum.abs());
        self.record = self.record * kept(events, real(RECORD_HORIZON));
        goes_on
    }

    /// How far the evidence has come: the load has changed when this passes 1.
    pub(super) fn evidence(&self, patience: F) -> F {
        self.sum.abs() / patience.at_least(self.record * real(OVER_RECORD))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excursion_that_came_to_nothing_raises_the_bar_for_a_while() {
        let evidence_after = |calm_events: f32| {
            let mut change = Change::<f32>::NONE;
            for (deviation, events) in [(10.0, 1.0), (-10.0, 1.0), (0.0, calm_events), (5.0, 1.0)] {
                change.add(deviation, events, 0.0);
            }
            change.evidence(1.0)
        };
        assert!((0.249..0.251).contains(&evidence_after(1.0)));
        assert!((0.45..0.7).contains(&evidence_after(RECORD_HORIZON)));
    }
}
