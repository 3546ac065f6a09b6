//! What the sums of a trial say of the source.

use super::super::trial::Trial;
use super::{assert_near, trial};

#[test]
fn adding_a_round_adds_every_sum_and_keeps_the_limit() {
    let sums = |t: Trial<f32>| {
        let Trial { ticks, idle_ticks, area, fetches, ended, errored, reported, jitter, .. } = t;
        [ticks, idle_ticks, area, fetches, ended, errored, t.running_at_ends, reported, jitter]
    };
    let round = Trial { idle_ticks: 7.0, errored: 30.0, jitter: 90.0, ..trial(40.0, 100.0, 6.0) };
    let mut both = Trial { allowed: 55.0, ..round };
    both.add(&round);
    both.add(&round);
    assert_eq!((sums(both), both.allowed), (sums(round).map(|sum| 3.0 * sum), 55.0));
}

#[test]
fn latency_is_by_littles_law_unless_there_are_both_errors_and_reports() {
    for (errored, reported, latency) in [
        (0.0, 6000.0, 9000.0 / 60.0),
        (20.0, 0.0, 9000.0 / 40.0),
        (20.0, 4000.0, 4000.0 / 40.0),
        // Where all failed, half of a fetch is taken to have finished.
        (60.0, 0.0, 9000.0 / 5.0),
    ] {
        let round = Trial { area: 9000.0, errored, reported, ..trial(40.0, 100.0, 6.0) };
        assert_near(round.latency(), latency);
    }
}

#[test]
fn in_a_first_round_running_fetches_count_as_half_done_but_reports_still_stand() {
    let round = Trial { area: 9000.0, ..trial(40.0, 100.0, 6.0) };
    assert_near(round.as_first(0.0).latency(), 9000.0 / 60.0);
    assert_near(round.as_first(30.0).latency(), 9000.0 / 75.0);
    assert_near(round.as_first(300.0).latency(), 100.0);
}

#[test]
fn a_source_has_time_to_spare_past_so_many_times_two_percent() {
    let idle = |idle_ticks| Trial { ticks: 1000.0, idle_ticks, ..Trial::<f32>::EMPTY };
    assert_eq!([20.0, 21.0].map(|ticks| idle(ticks).was_idle(1.0)), [false, true]);
    assert_eq!([60.0, 61.0].map(|ticks| idle(ticks).was_idle(3.0)), [false, true]);
}

#[test]
fn concurrency_is_the_greater_of_the_means_at_ends_and_over_time_within_the_limit() {
    // Over time, 40 units ran.
    for (at_ends, allowed, expected) in [(50.0, 45.0, 50.0), (25.0, 45.0, 40.0), (25.0, 30.0, 30.0)]
    {
        let round = Trial { running_at_ends: 6.0 * at_ends, allowed, ..trial(40.0, 100.0, 6.0) };
        assert_near(round.concurrency(), expected);
    }
}

#[test]
fn spread_is_the_step_between_latencies_as_a_share_and_zero_without_reports() {
    let round = Trial { jitter: 1500.0, ..trial(40.0, 100.0, 6.0) };
    assert_eq!((round.spread(), Trial { reported: 0.0, ..round }.spread()), (0.25, 0.0));
}

#[test]
fn the_variances_of_two_means_add() {
    let error = trial(40.0, 100.0, 5.0).error_against(&trial(40.0, 100.0, 20.0));
    assert_near(error * error, 1.0 / 5.0 + 1.0 / 20.0);
}

#[test]
fn failures_are_unusual_past_so_many_standard_errors_and_one_alone_is_not() {
    let failing = |fetches: f32| Trial { errored: fetches * 10.0, ..trial(40.0, 100.0, 48.0) };
    // Of 48 fetches 6 usually fail, give or take 2.5.
    assert_eq!([11.0, 12.0].map(|count| failing(count).fails_more_than(0.125, 2.0)), [false, true]);
    assert_eq!([1.0, 2.0].map(|count| failing(count).fails_more_than(0.0, 3.0)), [false, true]);
}
