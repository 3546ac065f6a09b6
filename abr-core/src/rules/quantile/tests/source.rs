//! How a change of resilience takes effect on each kind of source.

use super::super::source::Source::{self, Parallel, Queue};
use super::*;

/// After a window of 30 units at a mean level of 9, in which three quarters of a transfer pass.
fn settled(source: Source, from: u32, resilience: u32, waiting: i32, median: u32) -> u32 {
    let buffer = buffer(settings(GOAL), resilience, -waiting);
    let mut sample = window(&buffer, [9], 10);
    sample.plan.settled = from;
    source.settled(&sample, &spread([median - 1, median], 1.0))
}

#[test]
fn a_source_that_is_idle_for_over_a_thousandth_of_the_time_is_a_queue() {
    assert_eq!([0.001_f32, 0.0011].map(Source::with_idle_share), [Parallel, Queue]);
}

#[test]
fn on_a_queue_a_fall_settles_at_once_and_a_rise_is_left_to_idle_time() {
    assert_eq!([4, 50].map(|resilience| settled(Queue, 10, resilience, 5, 20)), [4, 10]);
}

#[test]
fn on_a_parallel_source_a_change_settles_by_the_part_of_a_transfer_that_has_passed() {
    for (resilience, expected) in
        [(10, 20), (47, 48), (45, 46), (50, 50), (53, 52), (55, 54), (70, 65)]
    {
        assert_eq!(settled(Parallel, 50, resilience, 0, 30), expected);
    }
}

#[test]
fn a_rise_lifts_the_level_past_its_median_only_by_four_landings_for_each_waiting_demand() {
    for (median, waiting, landed) in
        [(20, 0, 11), (20, 3, 11 + 9), (5, 0, 0), (5, 3, 9), (5, 20, 30)]
    {
        assert_eq!(settled(Parallel, 10, 50, waiting, median), 10 + landed);
    }
}
