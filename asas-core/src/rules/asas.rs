//! The optimizer of A-SAS ("Decide the Batch Size").

use core::marker::PhantomData;

use sample_path::Real;

use super::cost_models::CostModels;
use super::{Decide, Rule};
use crate::decision::{Decision, Reason};
use crate::observe::window::Seen;
use crate::plan::Trigger;
use crate::settings::Priority;

/// Adaptive Semi-Active Standby as Shiokawa, Kitagawa and Kawashima's slides give it: whole
/// batches of B, and one step of B per update while a limit is passed.
#[derive(Clone, Debug)]
pub struct Asas<F = f32> {
    models: CostModels,
    /// Zero until the first decision.
    batch: u32,
    real: PhantomData<F>,
}

impl Asas {
    /// The rule in `f32`.
    pub const fn new() -> Self {
        Self::DEFAULT
    }
}

impl<F: Real> Asas<F> {
    /// The rule in either precision.
    pub const DEFAULT: Self = Self { models: CostModels::new(), batch: 0, real: PhantomData };
}

impl Default for Asas {
    fn default() -> Self {
        Self::new()
    }
}

impl<F: Real> Rule for Asas<F> {}

impl<F: Real> Decide for Asas<F> {
    #[inline(always)]
    fn decide_from(&mut self, seen: &Seen) -> Decision {
        let settings = &seen.settings;
        let estimates = self.models.estimate::<F>(seen);
        let before = seen.allowed(if self.batch > 0 { self.batch } else { settings.initial_batch });
        let over_bandwidth = estimates.bandwidth > F::from_u64(settings.bandwidth_limit);
        let over_recovery = estimates.passes(before, settings.recovery_limit_ticks);
        let raised = before.saturating_add(settings.batch_step);
        let lowered = before.saturating_sub(settings.batch_step);
        let (reason, batch) = match (over_bandwidth, over_recovery, settings.priority) {
            (true, false, _) => (Reason::OverBandwidth, raised),
            (false, true, _) => (Reason::OverRecovery, lowered),
            (true, true, Priority::Bandwidth) => (Reason::Conflict, raised),
            (true, true, Priority::Recovery) => (Reason::Conflict, lowered),
            (false, false, _) => (Reason::WithinLimits, before),
        };
        self.batch = seen.allowed(batch);
        // A B that bandwidth holds up against recovery will fall once the last second has passed.
        let idle = self.batch == before && !(over_recovery && batch == raised);
        let recovery_ticks = estimates.recovery_ticks(self.batch);
        Decision { reason, idle, ..estimates.decision(Trigger::Batch(self.batch), recovery_ticks) }
    }
}
