//! Replays as a plot.

use super::{Replay, RuleName, Setup};
use crate::plot::{BLUE, Colour, GREEN, ORANGE, PINK, Panel, SKY, TimeAxis};
use crate::units::time_unit_for;

/// Bandwidth and recovery time, each against its limit.
pub(crate) fn panels(setup: &Setup, replays: &[Replay]) -> [Panel; 2] {
    let end = replays.first().map_or(0, |replay| replay.run.ticks());
    let axis = TimeAxis::until(end);
    let recovery_limit = setup.settings.recovery_limit_ticks() as f64;
    let (unit_ticks, unit) = time_unit_for(recovery_limit);
    let (mut bandwidth, mut recovery) = (Vec::new(), Vec::new());
    for Replay { rule, levels, .. } in replays {
        let kilobytes = levels.means(0).map(|(at, bytes)| (at, bytes / 1e3));
        bandwidth.push(axis.steps(rule, colour(*rule), kilobytes, end));
        let longest = levels.peaks(1).map(|(at, ticks)| (at, ticks / unit_ticks));
        recovery.push(axis.steps(rule, colour(*rule), longest, end));
    }
    bandwidth.extend(setup.bandwidth_limit().map(|limit| axis.level("limit", limit / 1e3)));
    recovery.push(axis.level("limit", recovery_limit / unit_ticks));
    [
        axis.panel("bandwidth (kB/s)", bandwidth),
        axis.panel(&format!("longest recovery ({unit})"), recovery),
    ]
}

fn colour(rule: RuleName) -> Colour {
    match rule {
        RuleName::Adaptive => BLUE,
        RuleName::Asas => ORANGE,
        RuleName::Fixed(_) => SKY,
        RuleName::Active => GREEN,
        RuleName::Upstream => PINK,
    }
}
