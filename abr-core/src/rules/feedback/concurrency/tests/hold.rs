//! What keeps a hold going, and what ends it.

use super::Phase::{Climb, Hold, Probe};
use super::*;

fn steady() -> Trial<f32> {
    trial(110.0, 137.5, MANY)
}

/// Runs a hold out, and gives the trials that it took.
fn trials_until_probe(rule: &mut Rule) -> Option<u32> {
    (1..100).find(|_| {
        rule.update(&sample(steady()));
        rule.phase != Hold
    })
}

#[test]
fn a_hold_lasts_four_trials_and_three_times_as_many_each_time_that_the_base_is_confirmed() {
    let mut rule = holding();
    for trials in [4, 12, 32, 32] {
        assert_eq!(trials_until_probe(&mut rule), Some(trials));
        assert_at(&rule, Probe, 110.0 / 1.5);
        rule.start_hold(110.0, 80.0);
    }
}

#[test]
fn a_base_that_has_jumped_either_way_is_not_confirmed() {
    for (rise, trials) in [(-0.31, 4.0), (-0.29, 12.0), (0.29, 12.0), (0.31, 4.0)] {
        let mut rule = Rule { base: risen(40.0, rise), ..holding() };
        rule.start_hold(110.0, 80.0);
        assert_eq!(rule.hold.left, trials, "at {rise}");
    }
}

#[test]
fn a_probe_cuts_at_least_a_fetch_and_halves_a_limit_that_only_the_settings_gave() {
    for (running, saturated, limit) in [(24.0, true, 14.0), (110.0, false, 55.0)] {
        let mut rule = Rule { limit: running, saturated, ..holding() };
        rule.hold.left = 1.0;
        let rule = after(rule, Sample { most_running: running, ..sample(risen(running, 0.3)) });
        assert_at(&rule, Probe, limit);
        assert_eq!(rule.hold.limit, running);
    }
}

#[test]
fn a_jump_over_what_the_headroom_explains_halves_the_limit_at_once() {
    // 0.318, a jump of 0.3, and twice the noise.
    assert_at(&after(holding(), sample(risen(110.0, 0.64))), Hold, 110.0);
    assert_at(&after(holding(), sample(risen(110.0, 0.65))), Probe, 55.0);
}

#[test]
fn the_probe_after_a_jump_is_compared_with_the_latest_round_alone() {
    let rule = after(holding(), sample(trial(110.0, 137.5, 20.0)));
    let before = after(rule, sample(trial(110.0, 400.0, 20.0))).previous;
    assert_eq!((before.latency(), before.allowed), (400.0, 110.0));
}

#[test]
fn the_climb_resumes_when_the_headroom_no_longer_shows_in_the_latency() {
    // Two fifths of 0.318, less 0.02 and the noise. Only a faster trial is the new base.
    assert_at(&after(holding(), sample(risen(110.0, 0.095))), Hold, 110.0);
    for (rise, base_running) in [(0.09, 40.0), (0.0, 40.0), (-0.01, 110.0)] {
        let rule = after(holding(), sample(risen(110.0, rise)));
        assert_at(&rule, Climb, 110.0 * 1.4);
        assert_near(rule.base.concurrency(), base_running);
    }
}

#[test]
fn a_hold_at_what_the_settings_allowed_ends_when_they_allow_more() {
    for (most_running, phase, limit) in [(110.0, Hold, 110.0), (111.0, Climb, 154.0)] {
        let rule = Rule { saturated: false, ..holding() };
        assert_at(&after(rule, Sample { most_running, ..sample(steady()) }), phase, limit);
    }
}

#[test]
fn uneven_latencies_in_the_headroom_are_taken_for_retries_and_it_is_given_up() {
    // Past 0.3, and 1.7 times the spread at the base.
    for (at_base, spread, limit) in
        [(0.0, 0.3, 110.0), (0.0, 0.31, 80.0), (0.25, 0.42, 110.0), (0.25, 0.43, 80.0)]
    {
        let rule = Rule { base: uneven(at_base, risen(40.0, 0.0)), ..holding() };
        assert_at(&after(rule, sample(uneven(spread, steady()))), Hold, limit);
    }
}

#[test]
fn uneven_latencies_are_no_retries_without_headroom_or_without_a_rise() {
    let mut rule = holding();
    rule.hold.expected_rise = 0.0;
    assert_at(&after(rule, sample(uneven(0.5, risen(110.0, 0.1)))), Hold, 110.0);
    assert_at(&after(holding(), sample(uneven(0.5, risen(110.0, 0.0)))), Climb, 154.0);
}

#[test]
fn a_slack_trial_lifts_the_limit_by_its_part_of_the_hold_and_does_not_use_that_up() {
    let mut rule = after(holding(), idle(steady()));
    assert_at(&rule, Hold, 110.0 + 110.0 / 4.0);
    assert_eq!(trials_until_probe(&mut rule), Some(4));
}

#[test]
fn a_slack_hold_ends_once_the_depth_binds_first_or_if_no_load_was_ever_seen() {
    for (depth_allows, saturated, phase, limit, base_latency) in [
        (137.5, true, Hold, 137.5, 100.0),
        (137.0, true, Climb, 110.0 * 1.25 + 10.0, 137.5),
        (500.0, false, Climb, 110.0 * 1.25 + 10.0, 137.5),
    ] {
        let rule =
            after(Rule { saturated, ..holding() }, Sample { depth_allows, ..idle(steady()) });
        assert_at(&rule, phase, limit);
        assert_near(rule.base.latency(), base_latency);
    }
}
