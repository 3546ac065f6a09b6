//! Ship only the oldest tuples, and only once the backlog would take too long to recover.

use sample_path::{Real, WindowedRate};

use super::forgetting::Forgetting;
use super::trade_off::{TradeOff, wire_bytes};
use super::{Decide, Rule};
use crate::observer::Seen;
use crate::plan::{Plan, Prices, Thresholds, Trigger, whole};
use crate::{Conflict, Decision, Kind, Priority, Reason, Slack};

/// Standard deviations of room for work that is only known on average.
const DEVIATIONS: f32 = 3.0;

/// The default rule. It keeps unshipped work under a threshold by shipping the oldest tuples,
/// which takes the fewest bytes of any in-order schedule: a tuple that can wait may yet be trimmed.
///
/// ```text
/// threshold = (1 − margin) × recovery limit − detection time
///             − work that arrives during one confirmation delay − room for spread
/// ```
#[derive(Clone, Debug)]
pub struct Adaptive<F = f32> {
    shipped: WindowedRate,
    /// What active standby would have shipped.
    offered: WindowedRate,
    resend: Forgetting<F>,
    reprocess: Forgetting<F>,
    delay: Forgetting<F>,
    /// Recovery work queued per tick.
    inflow: Forgetting<F>,
    /// Tuples without an estimate of their own, per tick of recovery work.
    unpriced: Forgetting<F>,
    quiet_ticks: u64,
    trade_off: TradeOff<F>,
}

impl Adaptive {
    /// The rule in `f32`.
    pub const fn new() -> Self {
        Self::DEFAULT
    }
}

impl Default for Adaptive {
    fn default() -> Self {
        Self::new()
    }
}

impl<F: Real> Adaptive<F> {
    /// The rule in either precision.
    pub const DEFAULT: Self = Self {
        shipped: WindowedRate::new(),
        offered: WindowedRate::new(),
        resend: Forgetting::EMPTY,
        reprocess: Forgetting::EMPTY,
        delay: Forgetting::EMPTY,
        inflow: Forgetting::EMPTY,
        unpriced: Forgetting::EMPTY,
        quiet_ticks: 0,
        trade_off: TradeOff::EMPTY,
    };

    fn learn(&mut self, seen: &Seen) -> Prices {
        let Seen { ledger, settings, .. } = seen;
        for (estimate, kind) in [
            (&mut self.resend, Kind::ResendTime),
            (&mut self.reprocess, Kind::ReprocessTime),
            (&mut self.delay, Kind::ConfirmationDelay),
        ] {
            estimate.record(ledger.of(kind).cost_ticks, ledger.of(kind).tuples.into());
        }
        let prices = Prices::new(self.resend.mean(), self.reprocess.mean(), settings);
        let arrivals = ledger.arrivals();
        let mut offered_bytes = 0;
        if arrivals.tuples == 0 {
            self.quiet_ticks = self.quiet_ticks.saturating_add(seen.ticks);
        } else {
            // Nothing is in flight after one delay of silence. Counting more of it would only
            // hide how fast the bursts come.
            let quiet = self.quiet_ticks.min(whole(self.delay.mean().unwrap_or(F::ZERO)));
            let work = prices.work_ticks(&arrivals);
            self.inflow.record(work, seen.ticks.saturating_add(quiet));
            self.unpriced.record(arrivals.unpriced.into(), work);
            self.quiet_ticks = 0;
            offered_bytes = whole::<F>(wire_bytes(arrivals.tuples, arrivals.bytes, seen));
        }
        self.shipped.add(seen.ticks, seen.shipped_bytes(), settings.ticks_per_second);
        self.offered.add(seen.ticks, offered_bytes, settings.ticks_per_second);
        self.trade_off.record(seen, &prices);
        prices
    }

    /// The recovery time that unshipped work cannot have: that of shipments in flight, and room
    /// for their spread and for that of tuples charged the mean.
    fn reserve_ticks(&self, budget_ticks: u64) -> u64 {
        let mean = |estimate: &Forgetting<F>| estimate.mean().unwrap_or(F::ZERO);
        let (delay, inflow) = (mean(&self.delay), mean(&self.inflow));
        let unpriced = mean(&self.unpriced) * F::from_u64(budget_ticks);
        let variance = self.inflow.variance_over(delay)
            + self.delay.variance_over(F::one()) * inflow * inflow
            + self.reprocess.variance_over(unpriced);
        whole(inflow * delay + F::from_f32(DEVIATIONS) * variance.sqrt())
    }
}

impl<F: Real> Rule for Adaptive<F> {}

impl<F: Real> Decide for Adaptive<F> {
    fn decide_from(&mut self, seen: &Seen) -> Decision {
        let prices = self.learn(seen);
        let Seen { ledger, settings, .. } = seen;
        let second = F::from_u64(settings.ticks_per_second);
        let margin = F::from_f32(settings.margin);
        let bandwidth_limit = F::from_u64(settings.bandwidth_limit);
        let bandwidth = self.shipped.per_span::<F>(settings.ticks_per_second);

        // The most unshipped work that the recovery limit allows, in exact integers.
        let limit_ticks = settings.recovery_limit_ticks;
        let budget_ticks = limit_ticks.saturating_sub(whole(F::from_u64(limit_ticks) * margin));
        let fixed_ticks = settings.detection_ticks.saturating_add(self.reserve_ticks(budget_ticks));
        let allowed_ticks = budget_ticks.saturating_sub(fixed_ticks);

        // The least that the bandwidth limit allows.
        let affordable_rate = bandwidth_limit * (F::one() - margin) / second;
        let affordable = || whole(self.trade_off.threshold_for(affordable_rate));

        let metered =
            settings.priority == Priority::Bandwidth || settings.slack == Slack::FastestRecovery;
        let brisk = metered && self.trade_off.is_brisk(settings.ticks_per_second);
        let unshipped = ledger.not_yet(Kind::Shipped);
        let unshipped_ticks = prices.work_ticks(&unshipped);
        let needed = if !metered {
            bandwidth
        } else if brisk {
            self.trade_off.rate_at(F::from_u64(allowed_ticks)) * second
        } else if prices.work_ticks(&ledger.not_yet(Kind::Trimmed)) > allowed_ticks {
            // Until a trim comes, each new tuple pushes an old one out.
            self.offered.per_span(settings.ticks_per_second)
        } else {
            F::ZERO
        };

        // With trims over a second apart there is nothing to save up for: spend as it comes.
        let paced_ticks = if brisk { affordable() } else { 0 };
        let lowest_ticks = if settings.slack == Slack::LeastBandwidth { allowed_ticks } else { 0 };
        let hard_ticks =
            if settings.priority == Priority::Recovery { allowed_ticks } else { u64::MAX };
        let soft_ticks = paced_ticks.max(lowest_ticks).min(hard_ticks);
        let spare_bytes = settings.bandwidth_limit.saturating_sub(self.shipped.at_most());
        let spare_until_bytes = seen.total_bytes().saturating_add(spare_bytes);

        let held_back = spare_bytes == 0 && unshipped_ticks > soft_ticks;
        let worst_ticks = if held_back { unshipped_ticks.min(hard_ticks) } else { soft_ticks };
        let reason = if fixed_ticks > limit_ticks {
            Reason::LinkTooSlow
        } else if needed > bandwidth_limit || worst_ticks > allowed_ticks {
            Reason::Conflict
        } else {
            Reason::WithinLimits
        };
        let conflict = (reason != Reason::WithinLimits).then(|| {
            let work_ticks = if brisk { paced_ticks } else { affordable() }.max(worst_ticks);
            let recovery = F::from_u64(work_ticks.saturating_add(fixed_ticks));
            Conflict {
                bandwidth: (needed / (F::one() - margin)).max(bandwidth_limit).narrow(),
                recovery_ticks: whole(recovery / (F::one() - margin)).max(limit_ticks),
            }
        });
        let waiting = unshipped_ticks > lowest_ticks || (spare_bytes == 0 && unshipped.tuples > 0);
        let trigger = Trigger::Work(Thresholds { soft_ticks, hard_ticks, spare_until_bytes });
        Decision {
            reason,
            bandwidth: bandwidth.narrow(),
            recovery_ticks: worst_ticks.saturating_add(fixed_ticks),
            conflict,
            settled: !(metered && waiting && settings.bandwidth_limit > 0),
            plan: Plan { trigger, prices },
        }
    }
}
