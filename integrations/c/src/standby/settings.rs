//! Standby settings as C writes them.

use asas_core::{Priority, Settings, SettingsError, Slack};

use crate::Result;
use crate::status::*;

/// In a conflict, keep the recovery limit.
pub const PATHTUNE_PRIORITY_RECOVERY: u32 = 0;
/// In a conflict, keep the bandwidth limit.
pub const PATHTUNE_PRIORITY_BANDWIDTH: u32 = 1;

/// Ship only what the recovery limit needs.
pub const PATHTUNE_SLACK_LEAST_BANDWIDTH: u32 = 0;
/// Spend the bandwidth limit on a shorter recovery.
pub const PATHTUNE_SLACK_FASTEST_RECOVERY: u32 = 1;

/// Fill it with `pathtune_standby_defaults`, then change what you need.
#[repr(C)]
pub struct StandbySettings {
    /// The clock rate.
    ticks_per_second: u64,
    /// The longest recovery allowed.
    recovery_limit_ticks: u64,
    /// The backup bytes allowed per second.
    bandwidth_limit: u64,
    /// The time between updates. Default: 10 ms.
    interval_ticks: u64,
    /// The time to notice a failure. Default: 0.
    detection_ticks: u64,
    /// The time to resend a tuple, until one is measured. Default: 0.
    resend_ticks: u64,
    /// The time to reprocess an unpriced tuple, until one is measured. Default: the recovery limit.
    reprocess_ticks: u64,
    /// The bytes that a shipment costs on top of its tuples. Default: 0.
    overhead_bytes: u32,
    /// The fewest tuples that the adaptive rule ships at once. Default: 1.
    chunk: u32,
    /// The first batch size of the A-SAS rule. Default: 1.
    initial_batch: u32,
    /// How far that rule moves it at a time. Default: 5.
    batch_step: u32,
    /// The largest batch size; set it to what your queue holds. Default: `UINT32_MAX`.
    max_batch: u32,
    /// The share of each limit that the adaptive rule leaves unused. Default: 0.05.
    margin: f32,
    /// A `PATHTUNE_PRIORITY_` constant. Default: recovery.
    priority: u32,
    /// A `PATHTUNE_SLACK_` constant, for the adaptive rule. Default: least bandwidth.
    slack: u32,
    /// Zero.
    reserved: [u32; 10],
}

const _: () = assert!(size_of::<StandbySettings>() == 128);

impl StandbySettings {
    pub fn new(
        ticks_per_second: u64,
        recovery_limit_ticks: u64,
        bandwidth_limit: u64,
    ) -> Result<Self> {
        let defaults = Settings::new(ticks_per_second, recovery_limit_ticks, bandwidth_limit)
            .map_err(status)?;
        Ok(Self {
            ticks_per_second,
            recovery_limit_ticks,
            bandwidth_limit,
            interval_ticks: defaults.interval_ticks(),
            detection_ticks: defaults.detection_ticks(),
            resend_ticks: defaults.resend_ticks(),
            reprocess_ticks: defaults.reprocess_ticks(),
            overhead_bytes: defaults.overhead_bytes(),
            chunk: defaults.chunk(),
            initial_batch: defaults.initial_batch(),
            batch_step: defaults.batch_step(),
            max_batch: defaults.max_batch(),
            margin: defaults.margin(),
            priority: PATHTUNE_PRIORITY_RECOVERY,
            slack: PATHTUNE_SLACK_LEAST_BANDWIDTH,
            reserved: [0; 10],
        })
    }

    pub fn checked(&self) -> Result<Settings> {
        if self.reserved.iter().any(|&word| word != 0) {
            return Err(PATHTUNE_UNKNOWN_VALUE);
        }
        let priority = match self.priority {
            PATHTUNE_PRIORITY_RECOVERY => Priority::Recovery,
            PATHTUNE_PRIORITY_BANDWIDTH => Priority::Bandwidth,
            _ => return Err(PATHTUNE_UNKNOWN_VALUE),
        };
        let slack = match self.slack {
            PATHTUNE_SLACK_LEAST_BANDWIDTH => Slack::LeastBandwidth,
            PATHTUNE_SLACK_FASTEST_RECOVERY => Slack::FastestRecovery,
            _ => return Err(PATHTUNE_UNKNOWN_VALUE),
        };
        Ok(self.numbers().map_err(status)?.with_priority(priority).with_slack(slack))
    }

    fn numbers(&self) -> core::result::Result<Settings, SettingsError> {
        Settings::new(self.ticks_per_second, self.recovery_limit_ticks, self.bandwidth_limit)?
            .with_resend(self.resend_ticks)
            .with_reprocess(self.reprocess_ticks)
            .with_overhead(self.overhead_bytes)
            .with_interval(self.interval_ticks)?
            .with_detection(self.detection_ticks)?
            .with_chunk(self.chunk)?
            .with_batch(self.initial_batch, self.batch_step)?
            .with_max_batch(self.max_batch)?
            .with_margin(self.margin)
    }
}

pub fn status(error: SettingsError) -> Status {
    match error {
        SettingsError::ClockTooSlow => PATHTUNE_BAD_CLOCK,
        SettingsError::RecoveryLimitTooShort => PATHTUNE_BAD_RECOVERY_LIMIT,
        SettingsError::ZeroInterval => PATHTUNE_BAD_INTERVAL,
        SettingsError::MarginOutOfRange => PATHTUNE_BAD_MARGIN,
        SettingsError::ZeroChunk => PATHTUNE_BAD_CHUNK,
        SettingsError::ZeroBatch => PATHTUNE_BAD_BATCH,
        SettingsError::ZeroBatchStep => PATHTUNE_BAD_BATCH_STEP,
        _ => PATHTUNE_REFUSED,
    }
}
