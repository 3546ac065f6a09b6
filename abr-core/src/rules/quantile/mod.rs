//! The rule for demand that does not depend on Z: go to the goal's quantile of the level.
//!
//! Each window is added to the [`Regime`] in force, unless the [`ChangeTest`] finds that the load
//! has changed. The [`Source`] says how to keep the rule's own fetches out of the level.

mod change;
mod regime;
pub(super) mod sample;
mod source;
#[cfg(test)]
mod tests;
mod what_if;

use sample_path::{Bins, Histogram, Real};

use self::change::ChangeTest;
use self::regime::Regime;
use self::sample::Sample;
use self::source::Source;
use crate::plan::{Plan, SHORTEST_WINDOW};
use crate::settings::Goal;

/// A given start is not lowered for this many demands: trust in the caller against stock held.
const START_KEPT_FOR: u32 = 128;

/// A window is this part of the regime's age, up to this many demands. Longer ones take fewer
/// updates, and notice a change later.
const WINDOWS_PER_AGE: u32 = 24;
const LONGEST_WINDOW: u32 = 256;

/// A pause counts for at most this many times all the time that is remembered. With more, a
/// night would bury what is known of busy times; with less, gaps between bursts would not count.
const HEAVIEST_PAUSE: f32 = 2.0;

/// The candidate's horizon as a multiple of its age. It is short, to shed the change itself.
const CANDIDATE_REACH: f32 = 0.5;

/// The candidate's weight against the regime's when the evidence for it is all but complete. More
/// answers a real change sooner, and a false alarm more wildly.
const CANDIDATE_WEIGHT: f32 = 0.25;

/// Until about this many demands have fallen beyond the quantile, Z is up to this share further
/// from the median. That trades stock for fewer misses while the tail is unknown.
const TAIL_DEMANDS: f32 = 6.0;
const WIDEST_MARGIN: f32 = 0.5;

/// The share of the misses that a hit rate allows which is aimed for. The rest is room for noise.
const MISSES_AIMED_FOR: f32 = 0.85;

/// When the level stays this many times below its remembered top for this many demands, an outage
/// is over, which bins that wide cannot show. Fewer would also forget rare bursts.
const FAR_LOWER: u32 = 64;
const RECOVERY_DEMANDS: u32 = 1024;

/// A backlog that outlasts this many demands, though Z was free to rise, shows a saturated source.
/// Fewer would give that name to a busy queue's long climbs.
const SATURATED_AFTER: u32 = 2048;

#[derive(Clone, Debug)]
pub(super) struct Quantile<F> {
    regime: Regime<F>,
    /// The stretch since the level last agreed with the regime, which may come to replace it.
    candidate: Regime<F>,
    change: ChangeTest<F>,
    /// The time in windows without a demand. It is learnt with the next one that has some.
    pause: Histogram<F>,
    /// Demand events: all so far, the latest with the level far below the regime's top, and the
    /// latest with a backlog that never cleared.
    events: u32,
    far_lower: u32,
    backlogged: u32,
    /// Demands wait, and for a long pause nothing has landed.
    hung: bool,
    /// Whether the goal counts whole demands.
    whole: bool,
}

impl<F: Real> Quantile<F> {
    pub(super) const EMPTY: Self = Self {
        regime: Regime::EMPTY,
        candidate: Regime::EMPTY,
        change: ChangeTest::NEW,
        pause: Histogram::new(Plan::FIRST.bins),
        events: 0,
        far_lower: 0,
        backlogged: 0,
        hung: false,
        whole: false,
    };

    pub(super) const fn is_saturated(&self) -> bool {
        self.backlogged >= SATURATED_AFTER
    }

    pub(super) const fn is_hung(&self) -> bool {
        self.hung
    }

    /// The resilience, before any bounds, and the plan for the next window.
    pub(super) fn choose(&mut self, sample: &Sample<F>) -> (u32, Plan) {
        let (frame, events) = (sample.frame, sample.demand_events);
        let whole = sample.goal().is_whole();
        if core::mem::replace(&mut self.whole, whole) != whole {
            // The demands so far were counted at other levels.
            (self.regime, self.change) = (Regime::EMPTY, ChangeTest::NEW);
        }
        let source = self.regime.source();
        let mut settled = source.settled(sample, &self.regime.seen.time);
        if events == 0 {
            self.pause.rebin(sample.seen.time.bins());
            self.pause.merge(&sample.seen.time);
        } else if frame.ledger.stock() <= frame.resilience {
            // Demand that only drains a surplus orders nothing, so its levels would say nothing.
            self.learn(sample);
        }
        if self.regime.age == 0 {
            return (frame.resilience, Plan { settled: 0, whole, ..sample.plan });
        }
        if sample.starved_share < F::one() {
            self.backlogged = 0;
        } else if frame.resilience < frame.settings.maximum() {
            self.backlogged = self.backlogged.saturating_add(events);
        }

        let expected = self.expected(sample.goal());
        let mut resilience = self.target(&expected, sample.goal());
        if self.events < START_KEPT_FOR {
            resilience = resilience.max(frame.settings.start());
        }
        // After so long a pause the buffer is out of use, or else its source has hung.
        let overdue = self.regime.is_overdue(self.pause.total());
        let waiting = frame.ledger.waiting() > 0;
        self.hung = events == 0 && overdue && waiting && sample.last == sample.peak;
        if events == 0 && !waiting {
            // An idle buffer never needs more, and at last needs nothing.
            resilience = if overdue { 0 } else { resilience.min(frame.resilience) };
        }

        // The next bins must hold all but the rarest levels, and those that have just been seen.
        let level_at = |share| expected.quantile(F::from_f32(share)).saturating_u32();
        let mut low = level_at(0.1).min(sample.last);
        let mut high = level_at(0.998).max(resilience).max(sample.peak);
        let far_lower = sample.peak < high / FAR_LOWER;
        self.far_lower = if far_lower { self.far_lower.saturating_add(events) } else { 0 };
        if self.far_lower >= RECOVERY_DEMANDS {
            (self.regime, self.change) = (Regime::EMPTY, ChangeTest::NEW);
            (low, high, resilience) = (0, sample.peak, sample.peak);
        }
        let room = high.saturating_sub(low) / 2;
        let bins = match low.saturating_sub(room) {
            0 => Bins::widening(high.saturating_mul(2)),
            low => Bins::even(low, high.saturating_add(room)),
        };

        if source == Source::Parallel && high < SHORTEST_WINDOW {
            // Transfers are shorter than any window, so a fall takes effect within the next.
            settled = settled.min(resilience);
        }
        // While a fall of Z takes effect the levels are skewed, and that may end at any moment.
        let falling = frame.ledger.stock().max(settled - settled / 8) > resilience;
        let length = if falling { 0 } else { self.regime.age / WINDOWS_PER_AGE };
        let length = length.clamp(SHORTEST_WINDOW, LONGEST_WINDOW) as u16;
        (resilience, Plan { bins, settled, length, alarm: high.saturating_add(room / 2), whole })
    }

    /// Remembers a window with demands, and starts afresh if the load has changed.
    fn learn(&mut self, sample: &Sample<F>) {
        let mut time = sample.seen.time;
        time.merge(&self.pause);
        self.pause = Histogram::new(time.bins());
        self.events = self.events.saturating_add(sample.demand_events);
        // Any source is idle before its first fetches, which says nothing of its kind.
        let idle_share =
            if self.events > 2 * SHORTEST_WINDOW { sample.idle_share } else { F::ZERO };
        let reach = self.regime.source().reach();

        if self.regime.age > 0 && self.regime.is_overdue(time.total()) {
            // A pause is no sign that the load after it differs from that before.
            let heaviest = self.regime.seen.time.total() * F::from_f32(HEAVIEST_PAUSE);
            time.scale((heaviest / time.total()).min(F::one()));
            return self.regime.add(sample, &time, idle_share, reach);
        }
        self.regime.seen.move_to(time.bins());
        if !self.change.add(sample, &self.regime) {
            self.candidate = Regime::EMPTY;
        }
        self.regime.add(sample, &time, idle_share, reach);
        self.candidate.add(sample, &time, idle_share, CANDIDATE_REACH);
        if self.change.evidence() > F::one() {
            (self.regime, self.change) = (self.candidate, ChangeTest::NEW);
        }
    }

    /// The levels to expect: the regime's, leaning towards the candidate as its evidence grows.
    fn expected(&self, goal: Goal) -> Histogram<F> {
        let (usual, evidence) = (self.regime.seen.judged_by(goal), self.change.evidence());
        let mut expected = self.candidate.seen.judged_by(goal).rebinned(usual.bins());
        let weight = evidence * evidence * F::from_f32(CANDIDATE_WEIGHT) * usual.total();
        expected.scale(weight / expected.total());
        expected.merge(usual);
        expected
    }

    /// The level that meets the goal, allowing for how little of the tail has been seen.
    fn target(&self, expected: &Histogram<F>, goal: Goal) -> u32 {
        let (one, real) = (F::one(), F::from_f32);
        // A demand is served if the level that it finds leaves room for its own units.
        let missed = one - real(goal.share());
        let (beyond, own_units) = match goal {
            Goal::Weight(_) => (missed, F::ZERO),
            Goal::HitRate(_) => (missed * real(MISSES_AIMED_FOR), self.regime.size_by_unit()),
            Goal::WholeHitRate(_) => (missed * real(MISSES_AIMED_FOR), one),
        };
        let (level, median) = (expected.quantile(one - beyond), expected.quantile(real(0.5)));
        let doubt = real(TAIL_DEMANDS) / (F::from_u32(self.regime.age) * beyond);
        let margin = |doubt: F| (level - median) * doubt.min(real(WIDEST_MARGIN));
        if let Goal::Weight(_) = goal {
            // The cost is flat around its least, so this margin can fade faster.
            return (level + margin(doubt * doubt)).saturating_u32();
        }
        let mut target = (level + own_units + margin(doubt)).saturating_u32();
        if goal.is_whole() {
            // Demands of one size all lie at one point in a bin, and a unit short of it serves none.
            let bins = expected.bins();
            target = target.max(bins.start(bins.index(level.saturating_u32()).wrapping_add(1)));
        }
        // The least stock is wanted, so Z passes the highest level seen only if the tail thins
        // out towards that. Bursts of one size do not.
        let peak = self.regime.peak;
        let thinning = F::from_u32(peak) - own_units - expected.quantile(real(0.95));
        target.min(peak.saturating_add(thinning.saturating_u32()))
    }
}
