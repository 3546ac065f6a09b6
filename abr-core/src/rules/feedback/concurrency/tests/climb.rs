//! From the first round to the knee.

use super::Phase::{Climb, Hold, Probe};
use super::*;
use crate::memory::SourceMemory;

#[test]
fn the_first_round_is_the_base_and_a_step_adds_at_most_24_fetches_or_doubles() {
    for (allowed, limit) in [(20.0, 80.0), (100.0, 340.0), (300.0, 600.0)] {
        let first = Sample { depth_allows: allowed, ..sample(trial(20.0, 70.0, 2.0)) };
        let rule = after(Rule::NONE, first);
        assert_at(&rule, Climb, limit);
        assert_eq!(rule.base_latency(), Some(70.0));
    }
}

#[test]
fn a_memory_is_stale_after_an_error_or_a_jump_beyond_twice_the_noise() {
    // 16 fetches of spread 0.4 are good to 0.1.
    for (rise, errored, is_stale) in [(0.49, 0.0, false), (0.51, 0.0, true), (0.0, 10.0, true)] {
        let mut rule = Rule::NONE;
        rule.recall(SourceMemory { depth: 0, concurrency: 60, base_latency_ticks: 100 });
        let first = uneven(0.4, trial(60.0, 100.0 * f32::exp(rise), 16.0));
        let rule = after(rule, sample(Trial { errored, ..first }));
        assert_at(&rule, Climb, if is_stale { 20.0 } else { 240.0 });
        assert_eq!(rule.base_latency().is_none(), is_stale);
    }
}

#[test]
fn the_step_is_squared_after_each_success_up_to_four() {
    let mut rule = Rule { step: 1.4, ..climbing(50.0) };
    for step in [1.4, 1.96, 3.8416, 4.0, 4.0] {
        rule = after(Rule { limit: 50.0, ..rule }, sample(risen(50.0, 0.0)));
        assert_at(&rule, Climb, 50.0 * step);
    }
}

#[test]
fn a_step_shrinks_with_the_rise_so_far_but_adds_a_fetch_and_never_lowers_the_limit() {
    for (limit, step, running, latency, expected) in [
        (55.0, 4.0, 55.0, 110.0, 55.0 * 4.0 / 1.1),
        (55.0, 1.4, 55.0, 110.0, 55.0 * 1.4),
        (20.0, 1.4, 20.0, 100.0, 30.0),
        (200.0, 1.4, 55.0, 100.0, 200.0),
    ] {
        let rule = after(Rule { step, ..climbing(limit) }, sample(trial(running, latency, MANY)));
        assert_at(&rule, Climb, expected);
    }
}

#[test]
fn a_trial_is_the_new_base_if_it_ran_no_more_or_was_clearly_faster() {
    for (running, rise, base_rise) in [(40.0, 0.7, 0.7), (60.0, -0.02, -0.02), (60.0, -0.01, 0.0)] {
        let rule = after(climbing(running), sample(risen(running, rise)));
        assert_at(&rule, Climb, 4.0 * running);
        assert_near(rule.base.latency(), 100.0 * f32::exp(base_rise));
    }
}

#[test]
fn flat_trials_join_the_base_until_its_mean_is_good_to_an_eighth() {
    for (fetches, pooled) in [(15.0, 15.0 + MANY), (16.0, 16.0)] {
        let rule = Rule { base: trial(40.0, 100.0, fetches), ..climbing(60.0) };
        assert_eq!(after(rule, sample(uneven(0.5, risen(60.0, 0.0)))).base.fetches, pooled);
    }
}

#[test]
fn once_latency_follows_a_raise_the_limit_holds_a_quarter_and_a_fetch_over_the_knee() {
    // It stays between the limit before, which was no load, and the one that was.
    for (before, latency, limit) in
        [(40.0, 200.0, 110.0), (120.0, 200.0, 120.0), (40.0, 125.0, 160.0)]
    {
        let rule = Rule { previous: risen(before, 0.0), ..climbing(160.0) };
        let rule = after(rule, sample(trial(160.0, latency, MANY)));
        assert_at(&rule, Hold, limit);
        assert_near(rule.hold.knee, 160.0 * 100.0 / latency);
        assert!(rule.saturated);
    }
}

#[test]
fn a_base_of_under_eight_fetches_is_probed_before_it_is_believed() {
    for (fetches, latency, phase, limit) in
        [(8.0, 200.0, Hold, 110.0), (7.0, 200.0, Probe, 80.0), (7.0, 400.0, Probe, 60.0)]
    {
        let rule = Rule { base: trial(40.0, 100.0, fetches), ..climbing(160.0) };
        assert_at(&after(rule, sample(trial(160.0, latency, MANY))), phase, limit);
    }
}

#[test]
fn past_four_fifths_of_what_the_settings_allow_it_holds_there_unless_load_has_shown() {
    for (base, running, latency, phase, limit, saturated) in [
        (40.0, 80.0, 100.0, Climb, 320.0, false),
        (40.0, 81.0, 100.0, Hold, 100.0, false),
        (90.0, 96.0, 200.0, Hold, 100.0, false),
        (40.0, 96.0, 200.0, Hold, 70.0, true),
    ] {
        let rule = Rule { base: risen(base, 0.0), ..climbing(100.0) };
        let round = Sample { most_running: 100.0, ..sample(trial(running, latency, MANY)) };
        let rule = after(rule, round);
        assert_at(&rule, phase, limit);
        assert_eq!(rule.saturated, saturated);
        assert_near(rule.base.latency(), if saturated { 100.0 } else { latency });
    }
}

#[test]
fn a_limit_that_holds_nobody_up_takes_any_latency_for_the_base_and_keeps_out_of_the_way() {
    for (limit, depth_allows, expected) in
        [(90.0, 500.0, 500.0), (200.0, 90.0, 200.0), (90.0, 90.0, 110.0)]
    {
        let rule = Rule { saturated: true, step: 1.4, ..climbing(limit) };
        let rule = after(rule, Sample { depth_allows, ..idle(trial(80.0, 300.0, MANY)) });
        assert_at(&rule, Climb, expected);
        assert_eq!((rule.base_latency(), rule.saturated, rule.step), (Some(300.0), false, 4.0));
    }
}
