//! How the depth rises, falls, and is given up.

use super::super::depth::Depth;
use super::super::sample::Sample;
use super::super::trial::Trial;
use super::{SIZE, assert_near, sample, settings, trial, window_of};
use crate::event::Kind::{Demand, Returned, Started, Tick, WaitedForWork};
use crate::observe::round::Round;
use crate::observe::window::Frame;
use crate::settings::Goal;

/// A goal of 0.75 allows 32 misses in 128, and keeps 0.75 / 8 of those in hand.
const GOAL: Goal = Goal::HitRate(0.75);
const AIM: f32 = 29.0 / 128.0;

const NO_LIMIT: f32 = 1e6;

/// A demand left `stock` of the `resilience`, and the depth held nothing back.
fn leaving(stock: u32, resilience: u32) -> (Frame, Round) {
    window_of(settings(GOAL, resilience), &[(0, Returned, stock + 1), (0, Demand, 1)])
}

/// For 10 ticks, the depth let only 30 units run.
fn held_back(goal: Goal) -> (Frame, Round) {
    window_of(settings(goal, 30), &[(0, Started, 30), (10, Tick, 0)])
}

/// The same, and then a fetch turned out to have waited for work.
fn polled() -> (Frame, Round) {
    window_of(settings(GOAL, 30), &[(0, Started, 30), (10, WaitedForWork, 1)])
}

/// 128 units were demanded, the consumer worked for 2 ticks on each, and 100 units were fetched.
fn missing(missed: f32) -> Sample<f32> {
    let trial = Trial { ticks: 256.0, ..trial(30.0, 100.0, 10.0) };
    Sample { demanded: 128.0, missed, ..sample(trial) }
}

fn stalling(stalled_ticks: f32, busy_ticks: f32) -> Sample<f32> {
    let usual = missing(29.0);
    Sample {
        stalled_ticks,
        trial: Trial { ticks: busy_ticks + stalled_ticks, ..usual.trial },
        ..usual
    }
}

fn set_to(units: u32) -> Depth<f32> {
    let mut depth = Depth::NONE;
    depth.set(units);
    depth
}

/// How far a round moves the depth.
fn change(depth: &mut Depth<f32>, seen: &(Frame, Round), sample: &Sample<f32>, limit: f32) -> f32 {
    let before = depth.units;
    depth.update(&seen.0, &seen.1, sample, limit);
    depth.units - before
}

#[test]
fn under_a_hit_rate_it_moves_by_the_misses_beyond_those_aimed_for() {
    for missed in [0.0, 29.0, 50.0] {
        assert_eq!(
            change(&mut set_to(90), &held_back(GOAL), &missing(missed), NO_LIMIT),
            missed - 29.0
        );
    }
}

#[test]
fn it_does_not_fall_below_zero() {
    let nothing_ended =
        Sample { trial: Trial { ended: 0.0, ..missing(0.0).trial }, ..missing(0.0) };
    assert_eq!(change(&mut set_to(20), &held_back(GOAL), &nothing_ended, NO_LIMIT), -20.0);
}

#[test]
fn taking_the_last_unit_counts_as_a_missed_fetch() {
    let changes =
        [1, 0].map(|left| change(&mut set_to(90), &leaving(left, 90), &missing(0.0), 0.0));
    assert_eq!(changes, [-29.0, SIZE - 29.0]);
}

#[test]
fn under_a_weight_a_stall_counts_as_the_units_that_the_consumer_would_have_taken() {
    for stalled_ticks in [0.0, 64.0, 256.0] {
        let (seen, sample) = (held_back(Goal::Weight(0.75)), stalling(stalled_ticks, 256.0));
        let lost = stalled_ticks / 2.0;
        assert_near(change(&mut set_to(90), &seen, &sample, NO_LIMIT), lost - AIM * (lost + 128.0));
    }
}

#[test]
fn a_round_of_several_turnovers_moves_it_as_far_as_one() {
    let long = Sample { trial: trial(30.0, 100.0, 40.0), ..missing(69.0) };
    assert_eq!(change(&mut set_to(90), &held_back(GOAL), &long, NO_LIMIT), 40.0 / 4.0);
}

#[test]
fn a_round_at_most_quadruples_it_and_past_64_fetches_doubles_it() {
    for (units, rise) in [(90, 300.0), (290, 640.0), (990, 1000.0)] {
        assert_eq!(change(&mut set_to(units), &held_back(GOAL), &missing(1e5), NO_LIMIT), rise);
    }
}

#[test]
fn without_credit_it_rises_only_into_concurrency_that_it_kept_unused() {
    for (seen, limit, rise) in [
        (held_back(GOAL), 130.0, 30.0),
        (held_back(GOAL), 80.0, 0.0),
        (leaving(5, 90), 130.0, 0.0),
        (polled(), 130.0, 0.0),
    ] {
        assert_eq!(change(&mut set_to(90), &seen, &missing(128.0), limit), rise);
    }
}

#[test]
fn credit_is_what_spare_concurrency_could_have_fetched_less_two_percent_of_the_work() {
    for (limit, latency, credit) in [
        (50.0, 4.0, 20.0 * 10.0 / 4.0 - 2.0),
        (49.6, 4.0, 20.0 * 10.0 / 4.0 - 2.0),
        (35.0, 0.5, 5.0 * 10.0 - 2.0),
        (20.0, 4.0, 0.0),
    ] {
        let mut depth = set_to(90);
        (0..2).for_each(|_| depth.earn(&held_back(GOAL).1, &missing(0.0), limit, latency));
        assert_near(change(&mut depth, &leaving(5, 90), &missing(1e5), 0.0), 2.0 * credit);
    }
}

#[test]
fn a_rise_spends_credit_and_a_fall_earns_none() {
    let mut depth = set_to(190);
    depth.earn(&held_back(GOAL).1, &missing(0.0), 50.0, 4.0);
    let changes = [50.0, 0.0, 50.0, 50.0, 50.0]
        .map(|missed| change(&mut depth, &leaving(5, 190), &missing(missed), 0.0));
    assert_eq!(changes, [21.0, -29.0, 21.0, 48.0 - 42.0, 0.0]);
}

#[test]
fn no_more_credit_is_kept_than_one_leap_takes() {
    let mut depth = set_to(90);
    depth.earn(&held_back(GOAL).1, &missing(0.0), NO_LIMIT, 4.0);
    let changes = [(); 2].map(|()| change(&mut depth, &leaving(5, 90), &missing(1e5), 0.0));
    assert_eq!(changes, [300.0, 0.0]);
}

/// The rule's memory at a depth of 90: 8 depths and 256 fetches.
const MEMORY: f32 = 8.0 * 90.0 + 256.0 * SIZE;

fn paced_by(samples: &[Sample<f32>]) -> Depth<f32> {
    let mut depth = set_to(90);
    for sample in samples {
        assert_eq!(change(&mut depth, &leaving(5, 90), sample, 0.0), 0.0);
    }
    depth
}

#[test]
fn a_rest_outlasts_the_memory_once_the_consumer_would_have_taken_that_much() {
    assert!(!paced_by(&[]).has_forgotten_after(1e9, SIZE));
    let depth = paced_by(&[stalling(500.0, 256.0)]);
    let forgotten = [0.0, 1.0].map(|more| depth.has_forgotten_after(2.0 * MEMORY + more, SIZE));
    assert_eq!(forgotten, [false, true]);
}

#[test]
fn the_pace_fades_over_the_memory_and_counts_a_pause_for_at_most_twice_that() {
    let working = |ticks| stalling(0.0, ticks);
    let pausing = |ticks| Sample { demanded: 0.0, missed: 0.0, ..working(ticks) };
    let kept = MEMORY / (MEMORY + 128.0);
    for (first, pause, counted) in
        [(256.0, 1000.0, 1256.0), (256.0, 1e6, 2.0 * 2.0 * MEMORY), (0.0, 1000.0, 1256.0)]
    {
        let depth = paced_by(&[working(first), pausing(pause), working(256.0)]);
        let ticks = MEMORY * (first * kept + counted) / (128.0 * kept + 128.0);
        let forgotten = [0.999, 1.001].map(|part| depth.has_forgotten_after(ticks * part, SIZE));
        assert_eq!(forgotten, [false, true], "after a pause of {pause}");
    }
}

/// In rounds of 32 units that just meet the aim, of which the nth uses `used(n)` of the stock: the
/// round that moves the depth, and where to.
fn given_up(
    mut depth: Depth<f32>,
    resilience: u32,
    used: impl Fn(u32) -> u32,
) -> Option<(u32, f32)> {
    let sample = Sample { demanded: 32.0, ..missing(32.0 * AIM) };
    (1..200).find_map(|round| {
        let seen = leaving(resilience - used(round), resilience);
        (change(&mut depth, &seen, &sample, 0.0) != 0.0).then_some((round, depth.units))
    })
}

#[test]
fn untouched_stock_is_given_up_after_36_allowed_misses_and_at_least_8_turnovers() {
    // 36 fetches are missed in 1,589 units, and 8 turnovers of 320 take 2,560.
    assert_eq!(given_up(set_to(90), 90, |_| 20), Some((50, 20.0 + SIZE)));
    assert_eq!(given_up(set_to(310), 310, |_| 20), Some((81, 20.0 + SIZE)));
}

#[test]
fn stock_that_is_used_to_within_a_fetch_or_runs_out_is_not_untouched() {
    assert_eq!(given_up(set_to(90), 90, |_| 79), Some((50, 89.0)));
    assert_eq!(given_up(set_to(90), 90, |_| 85), None);
    assert_eq!(given_up(set_to(90), 20, |_| 20), None);
}

#[test]
fn an_early_need_is_doubted_after_four_times_as_long_unless_the_caller_set_the_depth() {
    for (start, kept_for) in [(1, 4 * 8), (2, 49)] {
        let mut depth = set_to(start);
        depth.units = 90.0;
        let used = |round| if round <= 8 { 90 } else { 20 };
        assert_eq!(given_up(depth, 90, used), Some((8 + kept_for + 1, 30.0)));
    }
}

#[test]
fn what_was_used_in_the_first_eighth_of_the_wait_is_not_a_need() {
    for (last_busy, depth) in [(8, 30.0), (9, 110.0)] {
        let used = |round| if round <= last_busy { 100 } else { 20 };
        assert_eq!(given_up(set_to(310), 310, used), Some((81, depth)));
    }
}

#[test]
fn an_age_allows_what_runs_and_what_was_taken_in_half_of_it_up_to_two_turnovers() {
    let trial = Trial { ticks: 300.0, area: 300.0 * 30.0, ..Trial::EMPTY };
    let sample = Sample { demanded: 100.0, stalled_ticks: 50.0, ..sample(trial) };
    let (mut depth, (_, round)) = (set_to(90), leaving(5, 90));
    // Each round of 250 busy ticks keeps 1,000 / 1,250 of the sum.
    for taken in [80.0, 144.0, 195.2, 200.0] {
        assert_near(depth.most_for_age(2000, &round, &sample), taken + 30.0);
    }
    // Empty polls take nothing, and all their time counts.
    assert_near(depth.most_for_age(2000, &polled().1, &sample), 200.0 / 1.3 + 30.0);
}
