//! Runs one rule through the simulator, and keeps what the reports need.

use std::fmt;
use std::num::NonZeroU32;
use std::str::FromStr;

use anyhow::{Context, bail};
use asas_core::{ActiveStandby, Adaptive, AnyRule, Asas, FixedBatch, Settings, UpstreamBackup};
use sample_path_fixtures::standby::{Row, Run, Scenario, Simulation, Snapshot};

use crate::progress;
use crate::timeline::Timeline;

/// The bandwidth limit that stands for none.
pub(super) const UNLIMITED: u64 = u64::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RuleName {
    Adaptive,
    Asas,
    Fixed(NonZeroU32),
    Active,
    Upstream,
}

impl RuleName {
    fn rule(self) -> AnyRule {
        match self {
            Self::Adaptive => Adaptive::new().into(),
            Self::Asas => Asas::new().into(),
            Self::Fixed(batch) => FixedBatch::new(batch.get()).expect("it is not zero").into(),
            Self::Active => ActiveStandby::new().into(),
            Self::Upstream => UpstreamBackup::new().into(),
        }
    }
}

impl FromStr for RuleName {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        Ok(match text.split_once(':').unwrap_or((text, "")) {
            ("adaptive", "") => Self::Adaptive,
            ("asas", "") => Self::Asas,
            ("fixed", b) => Self::Fixed(b.parse().context("write a B from 1, as in fixed:50")?),
            ("active", "") => Self::Active,
            ("upstream", "") => Self::Upstream,
            _ => bail!("the rules are adaptive, asas, fixed:B, active and upstream"),
        })
    }
}

impl fmt::Display for RuleName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Adaptive => f.write_str("adaptive"),
            Self::Asas => f.write_str("asas"),
            Self::Fixed(batch) => write!(f, "fixed:{batch}"),
            Self::Active => f.write_str("active"),
            Self::Upstream => f.write_str("upstream"),
        }
    }
}

/// Everything about a run but its rows and its rule.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Setup {
    pub(crate) settings: Settings,
    pub(super) ack_interval_ticks: u64,
    pub(super) ack_lag_ticks: u64,
    pub(super) delay_ticks: u64,
    /// Whether the goal is that of the best fixed B: least bandwidth within the recovery limit.
    pub(super) aims_for_fewest_bytes: bool,
}

pub(crate) struct Replay {
    pub(crate) rule: RuleName,
    pub(crate) run: Run,
    /// The last second's bytes, and the recovery time.
    pub(super) levels: Timeline<2>,
    /// Where the rule found the limits in conflict: the most that either would have to be raised to.
    pub(super) nearest_limits: Option<Limits>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Limits {
    pub(super) bandwidth: f32,
    pub(super) recovery_ticks: u64,
}

impl Setup {
    pub(crate) fn of(scenario: &Scenario) -> Self {
        Self {
            settings: scenario.settings(),
            ack_interval_ticks: scenario.ack_interval_ticks(),
            ack_lag_ticks: scenario.ack_lag_ticks(),
            delay_ticks: 0,
            aims_for_fewest_bytes: true,
        }
    }

    pub(super) fn bandwidth_limit(&self) -> Option<f64> {
        let limit = self.settings.bandwidth_limit();
        (limit != UNLIMITED).then_some(limit as f64)
    }

    pub(super) fn simulation<'a>(&self, rows: &'a [Row]) -> Simulation<'a> {
        Simulation::new(rows, self.ack_interval_ticks)
            .ack_lag(self.ack_lag_ticks)
            .confirmation_delay(self.delay_ticks)
    }

    pub(crate) fn replay(
        &self,
        rows: &[Row],
        rule: RuleName,
        mut watch: impl FnMut(&Snapshot),
    ) -> Replay {
        let bar = progress::bar(format!("replaying {rule}"), rows.len() as u64);
        let (mut levels, mut nearest_limits) = (Timeline::new(), None::<Limits>);
        let run = self.simulation(rows).run_with(self.settings, rule.rule(), |now| {
            levels.set(now.at.0, [now.bandwidth as f64, now.recovery_ticks as f64]);
            if let Some(conflict) = now.decision.conflict {
                let limits = nearest_limits.get_or_insert_default();
                limits.bandwidth = limits.bandwidth.max(conflict.bandwidth);
                limits.recovery_ticks = limits.recovery_ticks.max(conflict.recovery_ticks);
            }
            progress::advance(&bar, now.tuples);
            watch(now);
        });
        Replay { rule, run, levels, nearest_limits }
    }
}
