//! The figures of a window, from its events.

use super::*;
use crate::decision::{Decision, Reason};
use crate::event::Kind::{self, Demand, Discarded, Returned};
use crate::plan::Plan;
use crate::rules::testing::play;

fn follow(observer: &mut Observer, plan: Plan) {
    let hold = observer.open.frame.hold(Reason::Tuned, None);
    observer.apply(&Decision { plan: Some(plan), ..hold });
}

fn recorded(plan: Plan, events: &[(u64, Kind, u32)]) -> Observer {
    let mut observer = Observer::new(settings(GOAL));
    follow(&mut observer, plan);
    play(&mut observer, events);
    observer
}

fn weights(histogram: &Histogram<f32>) -> [f32; 8] {
    core::array::from_fn(|bin| histogram.weight_in(bin))
}

/// From a stock of 4, the level is 0 for 10 ticks, 3 for 20, 6 for 30 and 4 for 40.
const PATH: [(u64, Kind, u32); 5] =
    [(0, Returned, 4), (10, Demand, 3), (30, Demand, 3), (60, Returned, 2), (100, Kind::Tick, 0)];

#[test]
fn a_window_has_the_time_at_each_level_and_the_demands_by_their_first_or_last_unit() {
    for (whole, demands) in [
        (false, [1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0]),
        (true, [0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 0.0]),
    ] {
        let observer = recorded(Plan { whole, ..Plan::FIRST }, &PATH);
        let sample = sample_at(&observer);
        assert_eq!(weights(&sample.seen.time), [10.0, 0.0, 0.0, 20.0, 40.0, 0.0, 30.0, 0.0]);
        assert_eq!(weights(&sample.seen.demands), demands);
        assert_eq!((sample.plan.settled, sample.last, sample.peak), (4, 4, 6));
        assert_eq!((sample.mean, sample.idle_share, sample.starved_share), (4.0, 0.1, 0.3));
    }
}

#[test]
fn stock_that_has_just_landed_has_settled_and_stock_thrown_away_is_no_demand() {
    for (kind, settled, last) in [(Returned, 7, 0), (Discarded, 1, 0), (Demand, 4, 3)] {
        let observer = recorded(Plan::FIRST, &[(0, Returned, 4), (10, kind, 3)]);
        let sample = sample_at(&observer);
        assert_eq!((sample.plan.settled, sample.last, sample.peak), (settled, last, last));
    }
}

#[test]
fn bins_that_start_above_zero_show_no_idle_time() {
    let observer = recorded(Plan { bins: Bins::even(2, 20), ..Plan::FIRST }, &PATH);
    assert_eq!(sample_at(&observer).idle_share, 0.0);
}

#[test]
fn new_bins_wait_for_the_next_window_once_time_has_passed_or_a_demand_has_come() {
    let bins = Bins::even(2, 20);
    for (events, expected) in [
        (&[(0, Returned, 1)][..], bins),
        (&[(0, Demand, 1)], Plan::FIRST.bins),
        (&[(0, Returned, 1), (5, Returned, 1)], Plan::FIRST.bins),
    ] {
        let mut observer = recorded(Plan::FIRST, events);
        follow(&mut observer, Plan { bins, ..Plan::FIRST });
        play(&mut observer, &[(10, Kind::Tick, 0)]);
        assert_eq!(sample_at(&observer).seen.time.bins(), expected);
    }
}

#[test]
fn a_level_past_the_alarm_ends_a_window_at_eight_demands() {
    for (alarm, demands) in [(5, 20), (4, 8)] {
        let mut observer = recorded(Plan { length: 20, alarm, ..Plan::FIRST }, &[]);
        let due = (1..100).find(|&now| {
            play(&mut observer, &[(now, Demand, 5), (now, Returned, 5)]);
            observer.update_due()
        });
        assert_eq!(due, Some(demands));
    }
}

#[test]
fn demands_stand_in_for_a_clock_if_they_outnumber_its_ticks_and_wait_under_half_of_one() {
    // Four demands of 3 find levels 0, 3, 6 and 9. What is not back at once is out all the time.
    for (ticks, out, mean) in [(3, 1, None), (4, 1, Some(1.0)), (3, 2, Some(2.0))] {
        let mut observer =
            recorded(Plan { bins: Bins::even(0, 30), ..Plan::FIRST }, &[(0, Demand, 3); 4]);
        play(&mut observer, &[(0, Returned, 12 - out), (ticks, Kind::Tick, 0)]);
        let sample = sample_at(&observer);
        assert_eq!((sample.coarse_clock, sample.mean), (mean.is_none(), mean.unwrap_or(4.5)));
        assert_near(sample.seen.time.total(), ticks as f32);
    }
}

#[test]
fn the_estimate_is_exact_in_bins_of_one_level() {
    let estimate = sample_at(&recorded(Plan::FIRST, &PATH)).estimate();
    assert_near(estimate.stock, 0.1 * 4.0 + 0.2 * 1.0);
    assert_near(estimate.waiting, 0.3 * 2.0);
    assert_near(estimate.slope, 0.25 * 0.3 - 0.75 * 0.3);
    assert_near(estimate.hit_rate, 4.0 / 6.0);
}

#[test]
fn in_wide_bins_the_estimate_stays_within_what_the_times_with_stock_and_waiting_allow() {
    // One bin holds every level, and spreads them far above the settled 4.
    let wide = Plan { bins: Bins::widening(50_000), ..Plan::FIRST };
    let estimate = sample_at(&recorded(wide, &PATH)).estimate();
    assert_near(estimate.waiting, 0.3 * 2.0);
    assert_near(estimate.stock, 0.3);

    // Here they are spread over 0 to 7, and so lie below 4 for half of the time.
    let path = [(0, Returned, 4), (1, Demand, 4), (100, Kind::Tick, 0)];
    let estimate =
        sample_at(&recorded(Plan { bins: Bins::widening(4000), ..wide }, &path)).estimate();
    assert_near(estimate.stock, 0.01 * 4.0);
    assert_near(estimate.waiting, 0.0);
}
