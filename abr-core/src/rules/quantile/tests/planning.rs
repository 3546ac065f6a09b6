//! How the next window is to be recorded.

use core::ops::Range;

use super::*;
use crate::plan::Plan;

/// After one more window like the regime's, at an age of 2,400 demands.
fn plan(levels: Range<u32>, idle_share: f32, buffer: &Observer, settled: u32) -> (u32, Plan) {
    let mut rule =
        Quantile { regime: regime(levels.clone(), 2392, idle_share), ..knowing([0], 2392) };
    let mut sample = window(buffer, levels, 8);
    sample.plan.settled = settled;
    rule.choose(&sample)
}

#[test]
fn the_bins_have_half_the_range_of_the_levels_to_spare_and_the_alarm_is_halfway_into_that() {
    // A tenth of the time is spent below 563, or 102.
    for (levels, bins, alarm) in [
        (512..1024, Bins::even(563 - 230, 1023 + 230), 1023 + 115),
        (0..1024, Bins::widening(2 * 1023), 1023 + 230),
    ] {
        let (_, plan) = plan(levels, 0.0, &empty(), 0);
        assert_eq!((plan.bins, plan.alarm), (bins, alarm));
    }
}

#[test]
fn the_bins_also_hold_the_levels_that_have_just_been_seen() {
    let buffer = empty();
    let mut sample = window(&buffer, 20..24, 8);
    (sample.last, sample.peak) = (18, 26);
    let (_, plan) = knowing(20..24, 2400).choose(&sample);
    assert_eq!((plan.bins, plan.alarm), (Bins::even(18 - 4, 26 + 4), 26 + 2));
}

#[test]
fn a_window_is_a_24th_of_the_regimes_age_from_8_to_256_demands() {
    for (age, length) in [(100, 8), (2399, 99), (2400, 100), (100_000, 256)] {
        assert_eq!(knowing([6], age - 8).choose(&window(&empty(), [6], 8)).1.length, length);
    }
}

#[test]
fn windows_are_shortest_while_stock_or_seven_eighths_of_the_settled_resilience_are_above_z() {
    for (stock, settled, length) in [(21, 0, 100), (22, 0, 8), (0, 24, 100), (0, 25, 8)] {
        let buffer = buffer(settings(GOAL), settled.max(stock), stock as i32);
        let (resilience, plan) = plan(21..22, 0.5, &buffer, settled);
        assert_eq!((resilience, plan.length), (21, length));
    }
}

#[test]
fn a_fall_settles_at_once_where_parallel_transfers_are_shorter_than_any_window() {
    for (level, idle_share, settled) in [(7, 0.0, 7), (8, 0.0, 20), (7, 0.5, 20)] {
        let buffer = buffer(settings(GOAL), 20, 0);
        assert_eq!(plan(level..level + 1, idle_share, &buffer, 20).1.settled, settled);
    }
}
