//! The rule for demand that depends on Z: blocking workers, and demands that are lost.
//!
//! It sets two numbers once a round trip. The [concurrency](concurrency) is the least that keeps
//! the source busy, and the [depth](depth) is the least that keeps the consumer busy.

mod ceiling;
mod concurrency;
mod depth;
mod sample;
pub(crate) mod shared;
#[cfg(test)]
mod tests;
mod trial;

use core::num::NonZeroU32;

use sample_path::{ForgettingMean, Real};

use self::ceiling::Ceiling;
use self::concurrency::Concurrency;
use self::depth::Depth;
use self::sample::Sample;
use self::shared::Shared;
use super::ipa;
use crate::decision::{Decision, Reason};
use crate::memory::SourceMemory;
use crate::observe::round::Round;
use crate::observe::window::Frame;
use crate::plan::RoundPlan;

/// While the goal is met, a round takes at least this many fetches, which makes updates cheap.
const QUIET_ROUND: u32 = 32;

/// The usual size of a fetch is taken over this many of them.
const SIZE_HORIZON: f32 = 256.0;

/// A shortfall is reported when it is twice what the goal allows, and this share more.
const PLAIN_SHORTFALL: f32 = 0.05;

/// A silence of the source, or of the consumer, lasts at least this many times the usual latency.
const SILENT_LATENCIES: f32 = 16.0;

#[derive(Clone, Debug)]
pub(crate) struct Feedback<F> {
    concurrency: Concurrency<F>,
    ceiling: Ceiling<F>,
    depth: Depth<F>,
    /// The last Z that the rule gave. Any other in force was set by the caller.
    advised: Option<u32>,
    /// The units in a fetch, and the ticks that one takes.
    size: ForgettingMean<F>,
    latency: ForgettingMean<F>,
    unserved_share: ForgettingMean<F>,
}

impl<F: Real> Feedback<F> {
    pub(super) const EMPTY: Self = Self {
        concurrency: Concurrency::NONE,
        ceiling: Ceiling::NONE,
        depth: Depth::NONE,
        advised: None,
        size: ForgettingMean::new(),
        latency: ForgettingMean::new(),
        unserved_share: ForgettingMean::new(),
    };

    pub(super) fn choose(&mut self, frame: &Frame, round: &Round) -> Decision {
        let settings = &frame.settings;
        let Some((estimate, _)) = ipa::estimate::<F>(&frame.tally, &round.areas, settings.goal())
        else {
            return frame.hold(Reason::NoTimePassed, None);
        };
        if self.advised != Some(frame.resilience) {
            self.depth.set(frame.resilience);
            self.ceiling = Ceiling::NONE;
        }
        let sample = Sample::new(frame, round, self.size_after(frame, round));
        let limit_before = self.concurrency.limit;
        let (depth, reason) = self.learn(frame, round, &sample);

        let resilience = settings.bound(rounded(depth));
        self.advised = Some(resilience);
        let (limit, plan) = (self.concurrency.limit, self.concurrency.plan(limit_before));
        let quiet = !sample.short && limit == limit_before || reason == Reason::CoarseClock;
        let fetches = if quiet { QUIET_ROUND } else { 1 };
        let until_demand = depth < self.depth.units;
        Decision {
            resilience,
            concurrency: settings.bound_concurrency(plan.concurrency),
            reason,
            estimate: Some(estimate),
            plan: None,
            round: Some(RoundPlan { fetches, until_demand, ..plan }),
        }
    }

    /// What has been learnt, where the resilience in force is `resilience`.
    pub(crate) fn memory(&self, resilience: u32) -> SourceMemory {
        // An idle buffer has a resilience of zero, but remembers its depth.
        let is_advised = self.advised == Some(resilience);
        let depth = if is_advised { rounded(self.depth.units) } else { resilience };
        SourceMemory { depth, ..self.concurrency.memory() }
    }

    /// Starts afresh from `memory`. Its depth is doubted sooner than one that the caller set.
    pub(crate) fn recall(&mut self, memory: SourceMemory) {
        *self = Self { advised: Some(memory.depth), ..Self::EMPTY };
        self.depth.units = F::from_u32(memory.depth);
        self.concurrency.recall(memory);
    }

    /// Takes `share` for the limit from now on, in place of finding one.
    pub(crate) fn borrow_concurrency(&mut self, source: &Shared, share: Option<NonZeroU32>) {
        self.concurrency.borrow(&source.concurrency, share.map_or(0, NonZeroU32::get));
    }

    /// The usual units in a fetch, or until one has ended, in a demand.
    fn size_after(&mut self, frame: &Frame, round: &Round) -> F {
        let (horizon, fetches) = (real::<F>(SIZE_HORIZON), F::from_u32(round.fetches));
        self.size.forget(horizon / (horizon + fetches));
        self.size.add(F::from_u64(round.ended), fetches);
        self.latency.forget(horizon / (horizon + fetches));
        // The time for which a source has been silent is no part of what is usual.
        let silent = round.ticks_unanswered().saturating_mul(round.lasting.running.into());
        self.latency
            .add(F::from_u64(round.area().saturating_sub(silent)), F::from_u64(round.ended));
        let demand = F::from_u64(frame.tally.demands) / F::from_u32(frame.tally.events.max(1));
        self.size.mean().unwrap_or(demand).max(F::one())
    }

    /// The depth to use now, and why.
    fn learn(&mut self, frame: &Frame, round: &Round, sample: &Sample<F>) -> (F, Reason) {
        let (settings, trial) = (&frame.settings, &sample.trial);
        let resting_ticks = F::from_u64(round.ticks_at_rest());
        let at_rest = frame.ledger.waiting() == 0 && self.is_silence(resting_ticks);
        if at_rest && self.depth.has_forgotten_after(resting_ticks, sample.size) {
            // All stock is surplus. The depth is remembered for when demand comes back.
            return (F::ZERO, Reason::Tuned);
        }
        if trial.ticks < trial.fetches && trial.area < trial.ended {
            return (self.depth.units, Reason::CoarseClock);
        }

        let floor = F::from_u32(settings.minimum().unwrap_or(0));
        let wish = if sample.reported {
            self.steer_both(frame, round, sample, floor)
        } else {
            let ceiling =
                self.ceiling.update(sample, self.depth.units, F::from_u32(settings.maximum()));
            self.depth.update(frame, round, sample, ceiling + sample.size);
            self.depth.units.min(ceiling)
        };
        let for_age = settings.longest_age().map(|age| self.depth.most_for_age(age, round, sample));
        let depth = wish.min(for_age.unwrap_or(wish));
        self.depth.units = depth.min(F::from_u32(settings.maximum())).max(floor);

        let memory = self.depth.memory(sample.size);
        self.unserved_share.forget(memory / (memory + sample.demanded));
        self.unserved_share.add(sample.unserved_share * sample.demanded, sample.demanded);
        (self.depth.units, self.reason(frame, round, sample, wish))
    }

    /// Moves the concurrency, and returns the depth that goes with it.
    fn steer_both(&mut self, frame: &Frame, round: &Round, sample: &Sample<F>, floor: F) -> F {
        let (limit_before, base_latency) =
            (self.concurrency.limit, self.concurrency.base_latency());
        if !round.waited {
            self.concurrency.update(sample);
        }
        if let Some(latency) = base_latency {
            // Room under a limit that has just been cut was not really there.
            self.depth.earn(round, sample, limit_before.min(self.concurrency.limit), latency);
        }
        let most = frame.settings.maximum_concurrency().unwrap_or(frame.settings.capacity());
        let limit = self.concurrency.keep_within(floor.max(sample.size), F::from_u32(most));
        self.depth.update(frame, round, sample, limit.unwrap_or(sample.depth_allows));
        self.depth.units
    }

    fn is_silence(&self, ticks: F) -> bool {
        self.latency.mean().is_some_and(|usual| ticks > usual * real(SILENT_LATENCIES))
    }

    /// Why the depth is what it is, where the rule asked for `wish`.
    fn reason(&self, frame: &Frame, round: &Round, sample: &Sample<F>, wish: F) -> Reason {
        let (settings, depth) = (&frame.settings, self.depth.units);
        let unserved = self.unserved_share.mean().unwrap_or(F::ZERO);
        let allowed = sample.allowed_share;
        let is_short = unserved > allowed;
        let at_most_running = settings.maximum_concurrency().map(F::from_u32);

        if sample.short && self.is_silence(F::from_u64(round.ticks_unanswered())) {
            Reason::Unresponsive
        } else if (is_short && self.concurrency.saturated) || self.ceiling.is_saturated() {
            Reason::Saturated
        } else if rounded(depth) >= settings.maximum() && (wish > depth || is_short) {
            settings.ceiling()
        } else if wish > depth {
            Reason::AtLongestAge
        } else if is_short && at_most_running.is_some_and(|most| self.concurrency.limit >= most) {
            Reason::AtMaximum
        } else if wish < depth {
            Reason::AtMinimum
        } else if unserved > allowed + allowed + real(PLAIN_SHORTFALL) {
            Reason::Adapting
        } else {
            Reason::Tuned
        }
    }
}

fn rounded<F: Real>(units: F) -> u32 {
    (units + real(0.5)).saturating_u32()
}

/// A constant in the rule's precision.
fn real<F: Real>(constant: f32) -> F {
    F::from_f32(constant)
}
