//! What a trial shows, and when it has shown enough.

use super::super::evidence::Evidence;
use super::Phase::{Climb, Hold, Probe};
use super::*;

fn seen(running: f32, rise: f32, error: f32) -> Evidence<f32> {
    Evidence { running, size: 10.0, rise, error, slack: false }
}

fn with_spread(spread: f32, mut rule: Rule) -> Rule {
    rule.spread.add(spread, 1.0);
    rule
}

#[test]
fn latency_is_flat_under_15_percent_and_one_and_a_half_standard_errors() {
    for (flat, risen, error) in [(0.14, 0.15, 0.0), (0.29, 0.31, 0.1)] {
        assert_eq!([flat, risen].map(|rise| seen(80.0, rise, error).is_flat()), [true, false]);
    }
}

#[test]
fn latency_has_jumped_past_30_percent_and_two_standard_errors_over_what_was_expected() {
    for (usual, jumped, error, expected) in [(0.3, 0.31, 0.0, 0.0), (0.74, 0.76, 0.1, 0.25)] {
        let jumps = [usual, jumped].map(|rise| seen(80.0, rise, error).jumped_over(expected));
        assert_eq!(jumps, [false, true]);
    }
}

#[test]
fn the_spread_is_at_least_a_fifth_and_more_over_a_short_base_of_unlike_fetches() {
    for (measured, fetches, spread) in [
        (0.0, 2.0, 0.2),
        (0.1, 2.0, 0.2 + 2.0 * 0.1),
        (0.1, 16.0, 0.2 + 0.8 / 16.0),
        (0.9, 16.0, 0.9),
    ] {
        let rule = Rule { base: trial(40.0, 100.0, fetches), ..Rule::NONE };
        assert_near(with_spread(measured, rule).spread(), spread);
    }
}

#[test]
fn the_rise_is_the_logarithm_over_the_base_and_its_error_grows_with_the_spread() {
    let (base, trial) = (trial(40.0, 100.0, 20.0), trial(80.0, 250.0, 5.0));
    let seen = with_spread(0.6, Rule { base, trial, ..Rule::NONE }).evidence(&sample(trial));
    assert_near(seen.rise, f32::ln(2.5));
    assert_near(seen.error, 0.6 * f32::sqrt(1.0 / 20.0 + 1.0 / 5.0));
}

#[test]
fn a_limit_is_slack_if_the_source_idles_or_the_goal_is_met_without_pressing_on_it() {
    for (idle_ticks, short, running, most_running, slack) in [
        (0.0, true, 50.0, 500.0, false),
        (1e4, true, 100.0, 500.0, true),
        (0.0, false, 70.0, 500.0, true),
        (0.0, false, 71.0, 500.0, false),
        // This limit is the settings', and not the rule's.
        (0.0, false, 100.0, 100.0, true),
    ] {
        let trial = Trial { idle_ticks, ..risen(running, 0.0) };
        let round = Sample { short, most_running, ..sample(trial) };
        assert_eq!(Rule { trial, ..climbing(100.0) }.evidence(&round).slack, slack, "{round:?}");
    }
}

#[test]
fn a_raise_allows_a_fifth_more_than_the_base_and_runs_a_tenth_more() {
    for (allowed, running, raised) in [(48.1, 44.1, true), (47.9, 44.1, false), (48.1, 43.9, false)]
    {
        let rule = Rule { trial: risen(allowed, 0.0), ..climbing(allowed) };
        assert_eq!(rule.was_raised(&seen(running, 0.0, 0.0)), raised);
    }
}

#[test]
fn a_trial_takes_12_fetches_and_its_round_trips_and_up_to_four_if_latency_is_uneven() {
    for (phase, at_once, spread, fetches) in [
        (Hold, 2.0, 0.0, 12.0),
        (Hold, 8.0, 0.0, 2.5 * 8.0),
        (Probe, 16.0, 0.0, 20.0),
        (Hold, 8.0, 0.625, 64.0 * 0.625 * 0.625),
        (Hold, 8.0, 1.0, 4.0 * 8.0),
    ] {
        let is_conclusive = |fetches| {
            let rule = Rule { phase, trial: trial(80.0, 100.0, fetches), ..climbing(80.0) };
            with_spread(spread, rule).is_conclusive(&seen(10.0 * at_once, 0.0, 0.0))
        };
        assert_eq!([fetches - 1.0, fetches].map(is_conclusive), [false, true], "{fetches}");
    }
}

#[test]
fn a_climb_is_judged_at_a_glance_where_the_answer_is_obvious() {
    for (step, running, rise, errored, obvious) in [
        // Flat, at the greatest step.
        (4.0, 80.0, 0.2, 0.0, true),
        (3.9, 80.0, 0.2, 0.0, false),
        // Within half of the tolerance, with no error.
        (1.4, 80.0, 0.07, 0.0, true),
        (1.4, 80.0, 0.075, 0.0, false),
        (1.4, 80.0, 0.07, 10.0, false),
        // No more ran than at the base.
        (1.4, 40.0, 0.2, 0.0, true),
        // A jump beyond the tolerance and three standard errors.
        (4.0, 80.0, 0.74, 0.0, false),
        (4.0, 80.0, 0.76, 0.0, true),
    ] {
        let trial = Trial { errored, ..trial(80.0, 100.0, 8.0) };
        let rule = Rule { phase: Climb, step, trial, ..climbing(80.0) };
        assert_eq!(rule.is_conclusive(&seen(running, rise, 0.1)), obvious, "{step}, {rise}");
    }
}
