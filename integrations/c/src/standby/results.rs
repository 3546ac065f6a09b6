//! Standby decisions and reports as C reads them.

use asas_core::{Decision, Report};

use crate::reason;

/// When to ship until the next update, why, and the estimates behind it.
#[repr(C)]
pub struct StandbyDecision {
    /// The recovery work that may stay unshipped, if `has_threshold`.
    threshold_ticks: u64,
    /// The longest recovery that the rule expects.
    recovery_ticks: u64,
    /// The recovery limit that the bandwidth limit allows, if `has_conflict`.
    conflict_recovery_ticks: u64,
    /// The bytes per second that the recovery limit takes, if `has_conflict`.
    conflict_bandwidth: f32,
    /// The backup bytes of the last second.
    bandwidth: f32,
    /// The batch size, or 0 for a rule that has none.
    batch: u32,
    /// A `PATHTUNE_REASON_` constant.
    reason: u32,
    /// Whether the rule ships by work, as the adaptive one does.
    has_threshold: bool,
    /// Whether the adaptive rule finds that the limits cannot both hold.
    has_conflict: bool,
    /// Whether updates can wait for the next event, so that the device can sleep.
    idle: bool,
    reserved: [u32; 5],
}

/// The state of the queue now, and totals since the start.
#[repr(C)]
pub struct StandbyReport {
    /// Recovery from a failure now.
    recovery_ticks: u64,
    /// Backup bytes so far, overhead included.
    shipped_bytes: u64,
    /// Shipments so far.
    shipments: u64,
    /// Tuples not yet trimmed.
    held: u32,
    /// Those of them that have not left for the standby.
    unshipped: u32,
    /// Those that have left but are not confirmed.
    unconfirmed: u32,
    /// Events that were stamped in the past.
    steps_back: u32,
    /// Whether recovery from a failure now would pass its limit.
    at_risk: bool,
    /// Whether a total has reached its limit and is no longer exact.
    overflowed: bool,
    reserved: [u32; 5],
    /// The decision in force.
    decision: StandbyDecision,
}

const _: () = assert!(size_of::<StandbyDecision>() == 64 && size_of::<StandbyReport>() == 128);

impl From<&Decision> for StandbyDecision {
    fn from(decision: &Decision) -> Self {
        Self {
            threshold_ticks: decision.threshold_ticks().unwrap_or(0),
            recovery_ticks: decision.recovery_ticks,
            conflict_recovery_ticks: decision.conflict.map_or(0, |nearest| nearest.recovery_ticks),
            conflict_bandwidth: decision.conflict.map_or(0.0, |nearest| nearest.bandwidth),
            bandwidth: decision.bandwidth,
            batch: decision.batch().unwrap_or(0),
            reason: reason::of_standby(decision.reason),
            has_threshold: decision.threshold_ticks().is_some(),
            has_conflict: decision.conflict.is_some(),
            idle: decision.idle,
            reserved: [0; 5],
        }
    }
}

impl From<Report> for StandbyReport {
    fn from(report: Report) -> Self {
        Self {
            recovery_ticks: report.recovery_ticks,
            shipped_bytes: report.shipped_bytes,
            shipments: report.shipments,
            held: report.held,
            unshipped: report.unshipped,
            unconfirmed: report.unconfirmed,
            steps_back: report.steps_back,
            at_risk: report.at_risk,
            overflowed: report.overflowed,
            reserved: [0; 5],
            decision: (&report.decision).into(),
        }
    }
}
