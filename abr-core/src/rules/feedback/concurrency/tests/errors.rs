//! Errors from load, errors that come at any limit, and outages.

use super::Phase::{Climb, Hold, Probe};
use super::*;

/// A round at the base latency in which some of the `fetches` failed.
fn failing(running: f32, failed: f32, fetches: f32) -> Trial<f32> {
    let round = trial(running, 100.0, fetches);
    Trial { errored: failed * 10.0, reported: (fetches - failed) * 1000.0, ..round }
}

#[test]
fn twelve_errors_in_a_row_are_an_outage_and_a_success_starts_the_count_again() {
    let mut rule = holding();
    rule.take_errors_for_usual(&failing(110.0, 8.0, 16.0));
    let outages = [(11.0, 11.0), (4.0, 5.0), (5.0, 5.0), (6.0, 6.0), (1.0, 1.0)]
        .map(|(failed, fetches)| rule.judge_outage(&failing(110.0, failed, fetches), 10.0));
    assert_eq!(outages, [false, false, false, false, true]);
    assert_eq!((rule.usual_errors.mean(), rule.step), (None, 4.0));
}

#[test]
fn an_outage_runs_one_fetch_at_a_time() {
    assert_at(&after(holding(), sample(failing(110.0, 12.0, 12.0))), Climb, 10.0);
}

#[test]
fn more_errors_than_usual_hold_the_limit_at_what_the_source_accepted() {
    for (failed, phase, limit) in [(1.0, Climb, 160.0), (4.0, Hold, 120.0), (18.0, Hold, 10.0)] {
        let rule = Rule { step: 1.4, ..climbing(160.0) };
        assert_at(&after(rule, sample(failing(160.0, failed, 20.0))), phase, limit);
    }
}

#[test]
fn errors_in_a_hold_take_its_headroom_and_leave_its_length() {
    let rule = after(holding(), sample(failing(110.0, 2.0, MANY)));
    assert_at(&rule, Hold, 90.0);
    assert_eq!((rule.hold.knee, rule.hold.expected_rise, rule.hold.left), (90.0, 0.0, 4.0));
}

#[test]
fn errors_that_outlast_a_deep_cut_or_one_to_about_a_fetch_are_the_usual_ones() {
    for (phase, held, limit, are_usual) in [
        (Hold, 100.0, 70.0, true),
        (Hold, 100.0, 71.0, false),
        (Probe, 10.0, 15.0, true),
        (Probe, 10.0, 16.0, false),
        (Climb, 100.0, 70.0, false),
    ] {
        let mut rule = Rule { phase, limit, ..holding() };
        rule.hold.limit = held;
        let rule = after(rule, sample(failing(limit, 2.0, 8.0)));
        assert_eq!(rule.usual_errors.mean(), are_usual.then_some(0.25), "{phase:?} at {limit}");
        assert_eq!(rule.limit == limit, are_usual);
    }
}

#[test]
fn a_hold_that_was_cut_for_usual_errors_is_over() {
    for (failed, left) in [(0.0, 4.0), (1.0, 0.0)] {
        let rule = after(Rule { limit: 70.0, ..holding() }, sample(failing(70.0, failed, 8.0)));
        assert_eq!(rule.hold.left, left);
    }
}

#[test]
fn the_usual_share_of_errors_does_not_stop_a_climb_and_fades_over_256_fetches() {
    let mut rule = climbing(60.0);
    rule.take_errors_for_usual(&failing(40.0, 128.0, 256.0));
    let rule = after(rule, sample(failing(60.0, 64.0, 256.0)));
    assert_at(&rule, Climb, 240.0);
    assert_near(rule.usual_errors.mean().unwrap(), (64.0 + 64.0) / (128.0 + 256.0));
}
