//! The record of the adaptive rule: that of whichever half the settings call for.

use super::levels::Levels;
use super::record::{Record, Standing, Step, Tally};
use super::round::Round;
use crate::decision::Decision;
use crate::settings::Settings;

#[derive(Clone, Copy, Debug)]
#[allow(clippy::large_enum_variant, reason = "there is no heap to box the large one in")]
pub enum Either {
    Levels(Levels),
    Round(Round),
}

impl Record for Either {
    const EMPTY: Self = Self::Levels(Levels::EMPTY);
    const EMPTY_ROUND: Option<Self> = Some(Self::Round(Round::EMPTY));

    #[inline(always)]
    fn pass(&mut self, standing: &Standing, ticks: u64) {
        match self {
            Self::Levels(levels) => levels.pass(standing, ticks),
            Self::Round(round) => round.pass(standing, ticks),
        }
    }

    #[inline(always)]
    fn note(&mut self, step: &Step, tally: &Tally) {
        match self {
            Self::Levels(levels) => levels.note(step, tally),
            Self::Round(round) => round.note(step, tally),
        }
    }

    #[inline]
    fn is_full(&self, tally: &Tally, settings: &Settings) -> bool {
        match self {
            Self::Levels(levels) => levels.is_full(tally, settings),
            Self::Round(round) => round.is_full(tally, settings),
        }
    }

    fn restart(&mut self) {
        match self {
            Self::Levels(levels) => levels.restart(),
            Self::Round(round) => round.restart(),
        }
    }

    fn follow(&mut self, decision: &Decision, tally: &Tally) {
        match self {
            Self::Levels(levels) => levels.follow(decision, tally),
            Self::Round(round) => round.follow(decision, tally),
        }
    }
}
