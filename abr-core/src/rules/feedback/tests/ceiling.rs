//! The bound on the depth where the ends of fetches are not reported.

use super::super::ceiling::Ceiling;
use super::super::sample::Sample;
use super::super::trial::Trial;
use super::{assert_near, sample, trial};

const MAXIMUM: f32 = 10_000.0;

/// 1,000 ticks in which 200 fetches ended and the source never idled.
fn busy(demand_events: u32, unserved_share: f32) -> Sample<f32> {
    Sample { demand_events, unserved_share, ..sample(trial(200.0, 100.0, 200.0)) }
}

fn lasting(ticks: f32, sample: Sample<f32>) -> Sample<f32> {
    Sample { trial: Trial { ticks, ..sample.trial }, ..sample }
}

fn idling(idle_ticks: f32, sample: Sample<f32>) -> Sample<f32> {
    Sample { trial: Trial { idle_ticks, ..sample.trial }, ..sample }
}

/// The ceiling after a window at a depth of 130.
fn after(ceiling: &mut Ceiling<f32>, sample: Sample<f32>) -> f32 {
    ceiling.update(&sample, 130.0, MAXIMUM)
}

fn at_130() -> Ceiling<f32> {
    let mut ceiling = Ceiling::NONE;
    assert_eq!(ceiling.update(&busy(0, 0.0), 100.0, MAXIMUM), 130.0, "three fetches above");
    ceiling
}

/// Trying 520, since 130 left three quarters unserved.
fn testing() -> Ceiling<f32> {
    let mut ceiling = at_130();
    assert_eq!(after(&mut ceiling, busy(128, 0.75)), 520.0);
    ceiling
}

/// Back at 130 and 16 fetches to spare, since 520 was no better.
fn saturated() -> Ceiling<f32> {
    let mut ceiling = testing();
    assert_eq!((after(&mut ceiling, busy(1024, 0.75)), ceiling.is_saturated()), (290.0, true));
    ceiling
}

#[test]
fn it_follows_a_falling_depth_at_twice_the_depth_and_a_fetch_except_in_a_test() {
    for (mut ceiling, depth, expected) in [
        (at_130(), 56.0, (130.0, false)),
        (at_130(), 54.0, (128.0, false)),
        (testing(), 0.0, (520.0, false)),
        (saturated(), 55.0, (290.0, true)),
        (saturated(), 54.0, (288.0, false)),
    ] {
        let limit = ceiling.update(&busy(1, 0.75), depth, MAXIMUM);
        assert_eq!((limit, ceiling.is_saturated()), expected, "at {depth}");
    }
}

#[test]
fn only_a_depth_within_a_tenth_of_it_is_judged() {
    let limits = [116.0, 117.0].map(|depth| at_130().update(&busy(128, 0.75), depth, MAXIMUM));
    assert_eq!(limits, [130.0, 520.0]);
}

#[test]
fn a_depth_is_judged_on_128_demands_in_a_row_with_its_windows_weighed_by_time() {
    let mut ceiling = at_130();
    after(&mut ceiling, busy(127, 0.0));
    ceiling.update(&busy(1, 0.0), 100.0, MAXIMUM);
    assert_eq!(after(&mut ceiling, lasting(3000.0, busy(127, 0.9))), 130.0);
    assert_near(after(&mut ceiling, busy(1, 0.3)), 130.0 / (1.0 - 0.75));
}

#[test]
fn a_missed_goal_starts_a_test_at_what_littles_law_asks_from_two_to_eight_times() {
    for (unserved, leap) in [(0.125, 1.0), (0.13, 2.0), (0.8, 5.0), (0.95, 8.0)] {
        assert_near(after(&mut at_130(), busy(128, unserved)), 130.0 * leap);
    }
}

#[test]
fn a_test_stops_at_the_maximum_and_with_no_room_proves_nothing() {
    for (maximum, is_tested) in [(131.0, true), (130.0, false)] {
        let mut ceiling = at_130();
        assert_eq!(ceiling.update(&busy(128, 0.75), 130.0, maximum), maximum);
        ceiling.update(&busy(1024, 0.75), 130.0, maximum);
        assert_eq!(ceiling.is_saturated(), is_tested);
    }
}

#[test]
fn idle_time_raises_it_by_a_quarter_and_a_short_trial_must_show_more() {
    // Two percent, times one more than the trials of this length in 1,024 demands.
    for (demands, idle_ticks) in [(128, 180.0), (1024, 40.0)] {
        let limit = |ticks| after(&mut at_130(), idling(ticks, busy(demands, 0.0)));
        assert_eq!([idle_ticks - 1.0, idle_ticks + 1.0].map(limit), [130.0, 162.5]);
    }
}

#[test]
fn idle_time_calls_a_test_off_and_ends_saturation() {
    assert_eq!(after(&mut testing(), idling(500.0, busy(128, 0.75))), 130.0 * 1.25);
    let mut ceiling = saturated();
    assert_eq!(after(&mut ceiling, idling(500.0, busy(1023, 0.75))), 290.0);
    assert_eq!(after(&mut ceiling, idling(500.0, busy(1, 0.75))), 290.0 * 1.25);
    assert!(!ceiling.is_saturated());
}

#[test]
fn a_test_succeeds_if_throughput_gains_four_standard_errors_or_stalls_fall_to_under_a_quarter() {
    // Two trials of 200 fetches differ by 0.1 through chance.
    for (gain, unserved, limit) in
        [(0.39, 0.75, 290.0), (0.41, 0.75, 520.0), (0.0, 0.1875, 290.0), (0.0, 0.18, 520.0)]
    {
        let (mut ceiling, test) =
            (testing(), lasting(1000.0 / f32::exp(gain), busy(1024, unserved)));
        assert_eq!((after(&mut ceiling, test), ceiling.is_saturated()), (limit, limit < 520.0));
    }
}

#[test]
fn only_a_whole_test_can_fail_or_show_that_stalls_are_rare() {
    let mut ceiling = testing();
    assert_eq!(after(&mut ceiling, busy(1023, 0.0)), 520.0);
    assert_eq!(after(&mut ceiling, busy(1, 0.75)), 290.0);
}

#[test]
fn fewer_than_32_fetches_prove_nothing_against_the_source() {
    for (fetches, is_saturated) in [(31.0, false), (32.0, true)] {
        let few = |demands| Sample { trial: trial(130.0, 100.0, fetches), ..busy(demands, 0.75) };
        let mut ceiling = at_130();
        after(&mut ceiling, few(128));
        after(&mut ceiling, few(1024));
        assert_eq!(ceiling.is_saturated(), is_saturated);
    }
}

#[test]
fn a_saturated_source_is_tried_at_twice_the_depth_ever_more_rarely() {
    let mut ceiling = saturated();
    for rest in [14, 15, 16, 17, 18, 19, 20, 20].map(|power| 1 << power) {
        let limits = [rest - 1, 1, 1024].map(|demands| after(&mut ceiling, busy(demands, 0.75)));
        assert_eq!(limits, [290.0, 580.0, 290.0], "after {rest}");
    }
}
