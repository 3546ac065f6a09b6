//! One round, in real numbers.

use sample_path::{Integral, Real};

use super::real;
use super::trial::Trial;
use crate::observe::record::STARVED;
use crate::observe::round::Round;
use crate::observe::window::Frame;
use crate::settings::{Goal, Settings};

#[derive(Debug)]
pub(super) struct Sample<F> {
    pub(super) trial: Trial<F>,
    /// Whether a round trip's worth of fetches ended.
    pub(super) whole: bool,
    /// Whether the caller reports the ends of fetches.
    pub(super) reported: bool,
    /// Whether fetches from before a cut are still running, and the units that are besides.
    pub(super) has_earlier: bool,
    pub(super) still_running: F,
    /// The usual units in a fetch.
    pub(super) size: F,
    /// The units that the depth lets run while a demand waits.
    pub(super) depth_allows: F,
    /// The most that the settings ever let run.
    pub(super) most_running: F,
    pub(super) demand_events: u32,
    pub(super) demanded: F,
    pub(super) missed: F,
    pub(super) stalled_ticks: F,
    /// The share of the time, or under a hit rate of the demands, that went unserved.
    pub(super) unserved_share: F,
    /// The share that the goal allows, and whether that was passed.
    pub(super) allowed_share: F,
    pub(super) short: bool,
}

impl<F: Real> Sample<F> {
    /// Some time must have passed.
    pub(super) fn new(frame: &Frame, round: &Round, size: F) -> Self {
        let (tally, lasting, goal) = (&frame.tally, &round.lasting, frame.settings.goal());
        let sum = |integral: Integral| F::from_u64(integral.sum());
        let trial = Trial {
            allowed: F::ZERO,
            ticks: F::from_u64(tally.time.total_ticks()),
            idle_ticks: F::from_u64(round.idle_ticks),
            area: F::from_u64(round.area()),
            fetches: F::from_u32(round.fetches),
            ended: F::from_u64(round.ended),
            errored: F::from_u64(round.errored),
            running_at_ends: F::from_u64(round.running_at_ends),
            reported: sum(round.latency),
            jitter: sum(round.jitter),
        };
        let (demanded, missed_share) = (F::from_u64(tally.demands), tally.missed_share(goal));
        let stalled_ticks = F::from_u64(tally.time.ticks_in(STARVED));
        let unserved_share = match goal {
            Goal::Weight(_) => stalled_ticks / trial.ticks,
            Goal::HitRate(_) | Goal::WholeHitRate(_) => missed_share,
        };
        let allowed_share = F::one() - real(goal.share());
        Self {
            trial,
            whole: round.is_whole(),
            reported: lasting.reported,
            has_earlier: lasting.earlier > 0,
            still_running: F::from_u32(lasting.running.saturating_sub(lasting.earlier)),
            size,
            depth_allows: F::from_u32(frame.resilience) + size,
            most_running: F::from_u32(most_running(&frame.settings)),
            demand_events: tally.events,
            demanded,
            missed: missed_share * demanded,
            stalled_ticks,
            unserved_share,
            allowed_share,
            short: unserved_share > allowed_share,
        }
    }

    /// The most that could run under `limit`, where zero is none.
    pub(super) fn allowed(&self, limit: F) -> F {
        if limit > F::ZERO { limit.min(self.depth_allows) } else { self.depth_allows }
    }
}

/// A demand that waits adds one fetch to the depth.
fn most_running(settings: &Settings) -> u32 {
    let by_depth = settings.maximum().saturating_add(1).min(settings.capacity());
    by_depth.min(settings.maximum_concurrency().unwrap_or(u32::MAX))
}
