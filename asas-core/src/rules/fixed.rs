//! The schemes that do not adapt.

use super::cost_models::CostModels;
use super::{Decide, Rule};
use crate::decision::Decision;
use crate::observe::window::Seen;
use crate::plan::Trigger;
use crate::settings::SettingsError;

/// Semi-active standby: ship whenever B tuples are neither trimmed nor shipped.
#[derive(Clone, Debug)]
pub struct FixedBatch {
    models: CostModels,
    batch: u32,
}

impl FixedBatch {
    /// Batches of `batch` tuples, or of as many as the queue and the settings allow.
    pub const fn new(batch: u32) -> Result<Self, SettingsError> {
        if batch == 0 {
            return Err(SettingsError::ZeroBatch);
        }
        Ok(Self { models: CostModels::new(), batch })
    }
}

impl Rule for FixedBatch {}

impl Decide for FixedBatch {
    #[inline(always)]
    fn decide_from(&mut self, seen: &Seen) -> Decision {
        let (estimates, batch) = (self.models.estimate::<f32>(seen), seen.allowed(self.batch));
        estimates.decision(Trigger::Batch(batch), estimates.recovery_ticks(batch))
    }
}

/// Ship every tuple at once: the most bandwidth and the shortest recovery.
#[derive(Clone, Debug)]
pub struct ActiveStandby(FixedBatch);

impl ActiveStandby {
    /// The rule.
    pub const fn new() -> Self {
        Self(FixedBatch { models: CostModels::new(), batch: 1 })
    }
}

impl Default for ActiveStandby {
    fn default() -> Self {
        Self::new()
    }
}

impl Rule for ActiveStandby {}

impl Decide for ActiveStandby {
    #[inline(always)]
    fn decide_from(&mut self, seen: &Seen) -> Decision {
        self.0.decide_from(seen)
    }
}

/// Never ship, even from a full queue: no bandwidth and the longest recovery.
#[derive(Clone, Debug)]
pub struct UpstreamBackup(CostModels);

impl UpstreamBackup {
    /// The rule.
    pub const fn new() -> Self {
        Self(CostModels::new())
    }
}

impl Default for UpstreamBackup {
    fn default() -> Self {
        Self::new()
    }
}

impl Rule for UpstreamBackup {}

impl Decide for UpstreamBackup {
    #[inline(always)]
    fn decide_from(&mut self, seen: &Seen) -> Decision {
        let estimates = self.0.estimate::<f32>(seen);
        let held = seen.sums.held.tuples;
        estimates.decision(Trigger::Never, estimates.recovery_ticks(held))
    }
}
