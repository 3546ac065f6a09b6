use super::adaptive::Adaptive;
use super::fixed::Fixed;
use super::ipa::Ipa;
use crate::decision::{Decision, Reason};
use crate::estimate::Estimate;
use crate::observe::either::Either;
use crate::observe::record::{Areas, Record, Standing, Step, Tally};
use crate::observe::round::Round;
use crate::observe::window::Frame;
use crate::rule::{Rule, Sealed};
use crate::settings::Settings;

/// A rule chosen at run time. It carries the code and the state of all of them.
///
/// It decides as the rule inside it does. Only a bare [`Observer`](crate::Observer), which cannot
/// see the rule, differs: its first window is always as long as that of [`Ipa`]. As with
/// [`Adaptive`], a change to or from [`Unmet::Waits`](crate::Unmet::Waits) starts a new window.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "there is no heap to box the large one in")]
pub enum AnyRule {
    /// The default rule.
    Adaptive(Adaptive),
    /// A step down the slope of the cost after each window.
    Ipa(Ipa),
    /// A given resilience.
    Fixed,
}

impl AnyRule {
    /// [`Adaptive::what_if`]; the other rules have no answer.
    pub fn what_if(&self, resilience: u32) -> Option<Estimate> {
        match self {
            Self::Adaptive(rule) => rule.what_if(resilience),
            Self::Ipa(_) | Self::Fixed => None,
        }
    }
}

impl Default for AnyRule {
    fn default() -> Self {
        Self::Adaptive(Adaptive::new())
    }
}

impl From<Adaptive> for AnyRule {
    fn from(rule: Adaptive) -> Self {
        Self::Adaptive(rule)
    }
}

impl From<Ipa> for AnyRule {
    fn from(rule: Ipa) -> Self {
        Self::Ipa(rule)
    }
}

impl From<Fixed> for AnyRule {
    fn from(_: Fixed) -> Self {
        Self::Fixed
    }
}

impl Rule for AnyRule {}

impl Sealed for AnyRule {
    type Record = AnyRecord;

    fn choose(&mut self, frame: &Frame, record: &AnyRecord) -> Decision {
        match self {
            Self::Adaptive(rule) => rule.choose(frame, &record.either),
            Self::Ipa(rule) => rule.choose(frame, &record.areas),
            Self::Fixed => Fixed.choose(frame, &record.areas),
        }
    }

    #[inline]
    fn claim(&self, record: &mut AnyRecord) {
        if record.adaptive.is_none() {
            record.adaptive = Some(matches!(self, Self::Adaptive(_)));
        }
    }
}

/// Every rule's record. All are filled until it is known which is needed.
#[derive(Clone, Copy, Debug)]
pub struct AnyRecord {
    adaptive: Option<bool>,
    areas: Areas,
    either: Either,
}

impl Record for AnyRecord {
    const EMPTY: Self = Self { adaptive: None, areas: Areas::EMPTY, either: Either::EMPTY };
    const EMPTY_ROUND: Option<Self> =
        Some(Self { either: Either::Round(Round::EMPTY), ..Self::EMPTY });

    #[inline(always)]
    fn pass(&mut self, standing: &Standing, ticks: u64) {
        if self.adaptive != Some(true) {
            self.areas.pass(standing, ticks);
        }
        if self.adaptive != Some(false) {
            self.either.pass(standing, ticks);
        }
    }

    #[inline(always)]
    fn note(&mut self, step: &Step, tally: &Tally) {
        if self.adaptive != Some(false) {
            self.either.note(step, tally);
        }
    }

    #[inline]
    fn is_full(&self, tally: &Tally, settings: &Settings) -> bool {
        if self.adaptive == Some(true) {
            self.either.is_full(tally, settings)
        } else {
            self.areas.is_full(tally, settings)
        }
    }

    fn restart(&mut self) {
        self.areas.restart();
        self.either.restart();
    }

    fn follow(&mut self, decision: &Decision, tally: &Tally) {
        if !matches!(decision.reason, Reason::NotDue | Reason::NoTimePassed) {
            self.adaptive = Some(decision.plan.is_some() || decision.round.is_some());
        }
        self.either.follow(decision, tally);
    }
}
