//! The figures of a round, from its events.

use sample_path::Tick;

use super::super::sample::Sample;
use super::{SIZE, play, settings, window, window_of};
use crate::decision::{Decision, Reason};
use crate::event::Event;
use crate::event::Kind::{self, Delivered, Demand, Errored, Failed, Finished, Started};
use crate::observe::observer::Observer;
use crate::plan::{Earlier, RoundPlan};
use crate::settings::{Goal, Settings};

const GOAL: Goal = Goal::HitRate(0.75);

/// A demand waits for 10 ticks. Three fetches end, and then the source idles for 10.
const EVENTS: [(u64, Kind, u32); 10] = [
    (0, Demand, 2),
    (0, Started, 6),
    (10, Finished, 2),
    (10, Delivered, 2),
    (20, Errored, 1),
    (20, Failed, 1),
    (40, Finished, 3),
    (40, Delivered, 3),
    (50, Demand, 1),
    (50, Demand, 1),
];

fn sample_of(settings: Settings) -> Sample<f32> {
    let (frame, round) = window_of(settings, &EVENTS);
    Sample::new(&frame, &round, SIZE)
}

#[test]
fn a_round_sums_what_ran_and_how_it_ended() {
    let Sample { trial, whole, reported, .. } = sample_of(settings(GOAL, 4));
    assert_eq!((trial.ticks, trial.idle_ticks, trial.area), (50.0, 10.0, 60.0 + 40.0 + 60.0));
    assert_eq!((trial.fetches, trial.ended, trial.errored), (3.0, 6.0, 1.0));
    assert_eq!(trial.running_at_ends, 6.0 + 4.0 + 3.0);
    assert_eq!((trial.reported, trial.jitter), (2.0 * 10.0 + 3.0 * 40.0, 2.0 * 10.0 + 3.0 * 30.0));
    assert!(whole && reported);
}

#[test]
fn a_round_is_short_if_more_went_unserved_than_the_goal_allows_by_its_own_measure() {
    for (goal, unserved, missed, short) in [
        (Goal::Weight(0.75), 10.0 / 50.0, 2.0, false),
        (Goal::HitRate(0.75), 2.0 / 4.0, 2.0, true),
        (Goal::HitRate(0.5), 2.0 / 4.0, 2.0, false),
        (Goal::WholeHitRate(0.75), 1.0 / 3.0, 4.0 / 3.0, true),
    ] {
        let sample = sample_of(settings(goal, 4));
        assert_eq!((sample.unserved_share, sample.missed, sample.short), (unserved, missed, short));
        assert_eq!((sample.demand_events, sample.demanded, sample.stalled_ticks), (3, 4.0, 10.0));
    }
}

#[test]
fn what_may_run_is_the_depth_and_a_fetch_within_the_limit_and_the_settings() {
    let settings = settings(GOAL, 4);
    let sample = sample_of(settings);
    assert_eq!([0.0, 12.0, 20.0].map(|limit| sample.allowed(limit)), [14.0, 12.0, 14.0]);
    let narrower =
        [settings.with_capacity(8), settings.with_maximum(8), settings.with_maximum_concurrency(7)];
    assert_eq!(narrower.map(|settings| sample_of(settings.unwrap()).most_running), [8.0, 9.0, 7.0]);
}

fn leave_out(observer: &mut Observer, earlier: Earlier) {
    let round = Some(RoundPlan { earlier, ..RoundPlan::FIRST });
    observer.apply(&Decision { round, ..window(observer).0.hold(Reason::Tuned, None) });
}

/// Four units have run for 10 ticks when the limit is cut, and two more start a tick later.
fn after_a_cut() -> Observer {
    let mut observer = Observer::new(settings(GOAL, 6));
    play(&mut observer, &[(0, Started, 4), (10, Kind::Tick, 0)]);
    leave_out(&mut observer, Earlier::AllRunning);
    play(&mut observer, &[(11, Started, 2)]);
    observer
}

fn sample_at(observer: &Observer) -> Sample<f32> {
    let (frame, round) = window(observer);
    Sample::new(&frame, &round, SIZE)
}

#[test]
fn fetches_from_before_a_cut_are_told_by_their_latency_and_left_out() {
    let mut observer = after_a_cut();
    play(&mut observer, &[(15, Finished, 1)]);
    observer.observe(Event::finished(Tick(20), 1, 9)).unwrap();
    let Sample { trial, whole, .. } = sample_at(&observer);
    assert_eq!((trial.fetches, trial.reported, whole), (1.0, 9.0, false));
    assert_eq!((trial.area, trial.idle_ticks), (4.0 * 10.0 + 2.0 * 9.0, 0.0));

    for (earlier, expected) in [(Earlier::Same, (true, 1.0)), (Earlier::None, (false, 4.0))] {
        leave_out(&mut observer, earlier);
        let sample = sample_at(&observer);
        assert_eq!((sample.has_earlier, sample.still_running), expected);
    }
}

#[test]
fn without_latencies_the_fetches_from_before_a_cut_are_taken_to_end_first() {
    let mut observer = after_a_cut();
    let ended = [3, 1, 2].map(|units| {
        play(&mut observer, &[(20, Delivered, units)]);
        sample_at(&observer).trial.ended
    });
    assert_eq!((ended, sample_at(&observer).reported), ([0.0, 0.0, 2.0], false));
}
