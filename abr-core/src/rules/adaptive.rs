//! The adaptive rule. `docs/prefetch.md` explains it on one page.

use sample_path::Real;

use super::feedback::Feedback;
use super::quantile::Quantile;
use super::quantile::sample::Sample;
use crate::decision::{Decision, Reason};
use crate::estimate::Estimate;
use crate::memory::SourceMemory;
use crate::observe::either::Either;
use crate::observe::levels::Levels;
use crate::observe::window::Frame;
use crate::rule::{Rule, Sealed};
use crate::settings::Unmet;

/// The default rule. It needs a goal and a capacity, and nothing else.
///
/// Where unmet demands wait, it keeps a histogram of the demands not yet replaced and goes
/// straight to the quantile that meets the goal. The histogram remembers more while the load is
/// steady, and starts afresh when the load has changed. Where workers block or demands are lost,
/// it steers by the misses instead, and stops at a source that is [saturated](Reason::Saturated).
///
/// It chooses its own windows, counted in demand events, so neither the unit of time nor that of
/// the counts matters.
///
/// ```
/// use abr_core::{Adaptive, Controller, Event, Goal, Settings, Tick};
///
/// let mut controller = Controller::new(Settings::new(Goal::Weight(0.9), 64)?, Adaptive::new());
/// // Five demands every 100 ticks, and every fetch takes 20.
/// for start in (0..100_000).step_by(100) {
///     controller.observe(Event::demand(Tick(start), 5))?;
///     let fetches = controller.wanted();
///     controller.observe(Event::started(Tick(start), fetches))?;
///     controller.observe(Event::delivered(Tick(start + 20), fetches))?;
///     controller.update();
/// }
/// assert_eq!(controller.resilience(), 5);
///
/// // With 3, two demands would wait for a fifth of the time.
/// let leaner = controller.rule().what_if(3).unwrap();
/// assert!((leaner.waiting - 0.4).abs() < 0.01);
/// # Ok::<(), Box<dyn core::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Adaptive<F = f32> {
    half: Half<F>,
    /// The capacity and the weight in the latest window that the quantile rule decided from.
    terms: (u32, f32),
}

/// Only one half is at work, so they share their room. One that takes over starts afresh.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "there is no heap to box the large one in")]
enum Half<F> {
    Neither,
    Quantile(Quantile<F>),
    Feedback(Feedback<F>),
}

impl<F: Real> Half<F> {
    fn quantile(&mut self) -> &mut Quantile<F> {
        loop {
            match self {
                Self::Quantile(quantile) => return quantile,
                _ => *self = Self::Quantile(Quantile::EMPTY),
            }
        }
    }

    fn feedback(&mut self) -> &mut Feedback<F> {
        loop {
            match self {
                Self::Feedback(feedback) => return feedback,
                _ => *self = Self::Feedback(Feedback::EMPTY),
            }
        }
    }
}

impl Adaptive {
    /// A rule that has seen nothing yet, in `f32`.
    pub const fn new() -> Self {
        Self::DEFAULT
    }
}

impl<F: Real> Adaptive<F> {
    /// A rule that has seen nothing yet, in either precision, as in `Adaptive::<f64>::DEFAULT`.
    pub const DEFAULT: Self = Self { half: Half::Neither, terms: (0, 0.0) };

    /// The averages that a fixed `resilience` would have given since the load last changed.
    ///
    /// There is no answer before the first decision, nor where the path depends on the
    /// resilience: workers block, demands are lost, or the capacity binds.
    pub fn what_if(&self, resilience: u32) -> Option<Estimate> {
        let (Half::Quantile(quantile), (capacity, weight)) = (&self.half, self.terms) else {
            return None;
        };
        quantile.what_if(resilience, capacity, weight)
    }

    /// What has been learnt of the source, where the resilience in force is `resilience`.
    pub(crate) fn memory(&self, resilience: u32) -> SourceMemory {
        match &self.half {
            Half::Feedback(feedback) => feedback.memory(resilience),
            _ => SourceMemory { depth: resilience, ..SourceMemory::default() },
        }
    }

    /// The half for demands that block or are lost, unless the other is at work.
    pub(crate) fn feedback(&mut self, unmet: Unmet) -> Option<&mut Feedback<F>> {
        (unmet != Unmet::Waits).then(|| self.half.feedback())
    }
}

impl Default for Adaptive {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl<F: Real> Rule for Adaptive<F> {}

impl<F: Real> Sealed for Adaptive<F> {
    type Record = Either;

    fn choose(&mut self, frame: &Frame, record: &Either) -> Decision {
        match record {
            Either::Levels(levels) => self.choose_quantile(frame, levels),
            Either::Round(round) => self.half.feedback().choose(frame, round),
        }
    }
}

impl<F: Real> Adaptive<F> {
    fn choose_quantile(&mut self, frame: &Frame, levels: &Levels) -> Decision {
        if !frame.tally.has_time() {
            return frame.hold(Reason::NoTimePassed, None);
        }
        let (sample, settings) = (Sample::<F>::new(frame, levels), &frame.settings);
        self.terms = (settings.capacity(), settings.goal().share());
        let quantile = self.half.quantile();
        let (wish, plan) = quantile.choose(&sample);
        let resilience = settings.bound(wish);
        let reason = if quantile.is_hung() {
            Reason::Unresponsive
        } else if quantile.is_saturated() {
            Reason::Saturated
        } else if wish > resilience {
            settings.ceiling()
        } else if wish < resilience {
            Reason::AtMinimum
        } else if sample.coarse_clock {
            Reason::CoarseClock
        } else {
            Reason::Tuned
        };
        Decision { resilience, plan: Some(plan), ..frame.hold(reason, Some(sample.estimate())) }
    }
}
