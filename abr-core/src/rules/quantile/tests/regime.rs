//! What a regime remembers, and for how long.

use super::super::source::Source;
use super::*;

#[test]
fn the_past_fades_over_so_many_times_the_age_up_to_65536_demands() {
    for (age, reach, horizon) in [(100, 1.0, 200.0), (100, 4.0, 800.0), (40_000, 4.0, 65_536.0)] {
        let (buffer, mut regime) = (empty(), regime([20], age, 0.0));
        let sample = window(&buffer, [5], age);
        regime.add(&sample, &sample.seen.time, 0.0, reach);
        let kept = horizon / (horizon + age as f32);
        assert_near(regime.seen.time.share_from(20), kept / (kept + 1.0));
        assert_near(regime.seen.demands.share_from(20), kept / (kept + 1.0));
        assert_eq!((regime.age, regime.peak), (2 * age, 20));
    }
}

#[test]
fn a_demand_is_overdue_after_twice_the_longest_window_which_fades_too() {
    let (buffer, mut regime) = (empty(), regime([5], 90, 0.0));
    assert_eq!([1800.0, 1801.0].map(|ticks| regime.is_overdue(ticks)), [false, true]);
    let sample = window(&buffer, [5], 10);
    regime.add(&sample, &sample.seen.time, 0.0, 0.9);
    assert_eq!([1619.0, 1621.0].map(|ticks| regime.is_overdue(ticks)), [false, true]);
}

#[test]
fn a_unit_belongs_to_a_larger_demand_than_the_mean_the_more_sizes_vary() {
    let (buffer, mut regime) = (empty(), regime([5], 1, 0.0));
    assert_eq!((regime.size(), regime.size_by_unit()), (3.0, 3.0));
    for units in [9.0, 3.0].into_iter().cycle().take(999) {
        let mut sample = window(&buffer, [5], 1);
        sample.units = units;
        regime.add(&sample, &sample.seen.time, 0.0, 1000.0);
    }
    assert!((regime.size() - 6.0).abs() < 0.01, "{}", regime.size());
    let by_unit = (3.0 * 3.0 + 9.0 * 9.0) / (3.0 + 9.0);
    assert!((regime.size_by_unit() - by_unit).abs() < 0.05, "{}", regime.size_by_unit());
}

#[test]
fn idleness_fades_over_an_eighth_of_the_horizon() {
    // A fifth of the first window is kept, so it makes a sixth of the whole.
    for (idle_share, source) in [(0.0059, Source::Parallel), (0.0061, Source::Queue)] {
        let (buffer, mut regime) = (empty(), regime([5], 100, idle_share));
        let sample = window(&buffer, [5], 100);
        regime.add(&sample, &sample.seen.time, 0.0, 1.0);
        assert_eq!(regime.source(), source);
    }
}
