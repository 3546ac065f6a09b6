//! How the depth and the concurrency make one decision.

use super::super::Feedback;
use super::super::sample::Sample;
use super::super::trial::Trial;
use super::{SIZE, assert_near, sample, settings, trial, window_of};
use crate::decision::{Decision, Reason};
use crate::event::Kind::{self, Demand, Finished, Started, Tick, WaitedForWork};
use crate::memory::SourceMemory;
use crate::settings::{Goal, Settings};

/// It aims for 29 misses in 128.
const GOAL: Goal = Goal::HitRate(0.75);

/// For 100 ticks, the depth of 90 was all that held fetches back.
const HELD_BACK: [(u64, Kind, u32); 2] = [(0, Started, 90), (100, Tick, 0)];

fn recalling(depth: u32, concurrency: u32, base_latency_ticks: u64) -> Feedback<f32> {
    let mut rule = Feedback::EMPTY;
    rule.recall(SourceMemory { depth, concurrency, base_latency_ticks });
    rule.size.add(SIZE, 1.0);
    rule
}

fn decide(rule: &mut Feedback<f32>, settings: Settings, events: &[(u64, Kind, u32)]) -> Decision {
    let (frame, round) = window_of(settings, events);
    rule.choose(&frame, &round)
}

/// A part of a round, of 256 ticks, in which so many of 128 units were missed.
fn missing(missed: f32) -> Sample<f32> {
    let trial = Trial { ticks: 256.0, ..Trial::EMPTY };
    Sample { whole: false, demanded: 128.0, missed, ..sample(trial) }
}

fn learn(rule: &mut Feedback<f32>, settings: Settings, sample: &Sample<f32>) -> (f32, Reason) {
    let (frame, round) = window_of(settings, &HELD_BACK);
    rule.learn(&frame, &round, sample)
}

#[test]
fn until_a_fetch_has_ended_its_size_is_taken_to_be_that_of_a_demand() {
    for (events, size) in [(&[(0, Demand, 4), (9, Demand, 8)][..], 6.0), (&[], 1.0)] {
        let (frame, round) = window_of(settings(GOAL, 1), events);
        assert_eq!(Feedback::<f32>::EMPTY.clone().size_after(&frame, &round), size);
    }
}

#[test]
fn the_usual_size_and_latency_fade_over_256_fetches_and_leave_a_silence_out() {
    let mut rule = Feedback::<f32>::EMPTY;
    rule.size.add(100.0 * 10.0, 100.0);
    rule.latency.add(100.0 * 30.0, 100.0);
    // 64 fetches of 2 units take 50 ticks, and 5 more units never end.
    let mut events = [(50, Finished, 2); 66];
    (events[0], events[65]) = ((0, Started, 133), (500, Tick, 0));
    let (frame, round) = window_of(settings(GOAL, 1), &events);
    assert_near(rule.size_after(&frame, &round), (80.0 * 10.0 + 128.0) / (80.0 + 64.0));
    assert_near(rule.latency.mean().unwrap(), (80.0 * 30.0 + 133.0 * 50.0) / (80.0 + 128.0));
}

#[test]
fn the_unserved_share_fades_over_the_depths_memory() {
    let mut rule = recalling(90, 0, 0);
    for unserved_share in [0.5, 0.1] {
        learn(&mut rule, settings(GOAL, 90), &Sample { unserved_share, ..missing(29.0) });
    }
    let kept = 3280.0 / (3280.0 + 128.0);
    assert_near(rule.unserved_share.mean().unwrap(), (0.5 * kept + 0.1) / (kept + 1.0));
}

#[test]
fn a_rest_longer_than_the_memory_and_16_latencies_empties_the_buffer_but_keeps_its_depth() {
    // The memory spans 3,280 units of 2 ticks.
    for (latency, ticks, resilience) in
        [(10.0, 6560, 90), (10.0, 6561, 0), (500.0, 8000, 90), (500.0, 8001, 0)]
    {
        let mut rule = recalling(90, 0, 0);
        learn(&mut rule, settings(GOAL, 90), &missing(29.0));
        rule.latency.add(latency, 1.0);
        let decision = decide(&mut rule, settings(GOAL, 90), &[(0, Tick, 0), (ticks, Tick, 0)]);
        assert_eq!(decision.resilience, resilience);
        assert_eq!(decision.round.unwrap().until_demand, resilience == 0);
        assert_eq!(rule.memory(resilience).depth, 90);
    }
}

#[test]
fn a_depth_that_the_caller_has_set_replaces_the_rules_own_which_keeps_its_fraction() {
    for (in_force, depth) in [(90, 90.25), (40, 40.0)] {
        let mut rule = recalling(90, 0, 0);
        rule.depth.units = 90.25;
        assert_eq!(rule.memory(in_force).depth, in_force);
        let decision = decide(&mut rule, settings(GOAL, in_force), &HELD_BACK);
        assert_eq!((decision.resilience, rule.depth.units), (in_force, depth));
    }
}

#[test]
fn a_clock_is_coarse_if_fetches_outnumber_the_ticks_and_last_under_one() {
    for (ticks, area, is_coarse) in [(7.0, 79.0, true), (8.0, 79.0, false), (7.0, 80.0, false)] {
        let sample =
            Sample { trial: Trial { ticks, area, ..trial(10.0, 1.0, 8.0) }, ..missing(0.0) };
        let (depth, reason) = learn(&mut recalling(90, 0, 0), settings(GOAL, 90), &sample);
        assert_eq!((depth == 90.0, reason == Reason::CoarseClock), (is_coarse, is_coarse));
    }
}

#[test]
fn without_reports_the_depth_rises_as_far_as_the_ceiling() {
    let sample = Sample { reported: false, ..missing(128.0) };
    assert_eq!(learn(&mut recalling(90, 0, 0), settings(GOAL, 90), &sample).0, 90.0 + 3.0 * SIZE);
}

#[test]
fn with_reports_the_depth_rises_by_what_the_spare_concurrency_could_have_fetched() {
    // 20 units were spare for 100 ticks. With no latency known, only the limit itself is filled.
    for (latency, depth) in [(50, 90.0 + 40.0), (0, 110.0 - SIZE)] {
        let mut rule = recalling(90, 110, latency);
        assert_eq!(learn(&mut rule, settings(GOAL, 90), &missing(128.0)).0, depth);
    }
}

#[test]
fn the_settings_bound_the_depth_and_the_concurrency() {
    let plain = settings(GOAL, 90);
    for (settings, missed, depth, limit) in [
        (plain.with_minimum(80), 0.0, 80.0, 110.0),
        (plain.with_minimum(120), 29.0, 120.0, 120.0),
        (plain.with_capacity(95), 128.0, 95.0, 95.0),
        (plain.with_maximum_concurrency(60), 29.0, 90.0, 60.0),
        // Half of the age is as long as the round, so half of what was taken counts.
        (plain.with_longest_age(512), 29.0, 64.0, 110.0),
    ] {
        let mut rule = recalling(90, 110, 50);
        let learnt = learn(&mut rule, settings.unwrap(), &missing(missed)).0;
        assert_eq!((learnt, rule.concurrency.limit), (depth, limit));
    }
}

#[test]
fn a_round_in_which_a_fetch_waited_for_work_does_not_move_the_concurrency() {
    for (end, limit) in [(Finished, 80), (WaitedForWork, 20)] {
        let events = [(0, Started, 20), (100, Finished, 10), (100, end, 10)];
        let decision = decide(&mut recalling(90, 20, 0), settings(GOAL, 90), &events);
        assert_eq!(decision.concurrency, Some(limit));
    }
}

#[test]
fn a_round_takes_32_fetches_while_the_goal_is_met_and_the_limit_stays_or_the_clock_is_coarse() {
    let mut coarse = [(0, Finished, 1); 6];
    coarse[..2].copy_from_slice(&[(0, Demand, 1), (0, Started, 3)]);
    coarse[5] = (1, Tick, 0);
    for (events, fetches) in [
        (&HELD_BACK[..], 32),
        (&[(0, Demand, 1), (100, Tick, 0)], 1),
        (&[(0, Started, 10), (100, Finished, 10)], 1),
        (&coarse, 32),
    ] {
        let decision = decide(&mut recalling(90, 20, 0), settings(GOAL, 90), events);
        assert_eq!(decision.round.unwrap().fetches, fetches, "{events:?}");
    }
}
