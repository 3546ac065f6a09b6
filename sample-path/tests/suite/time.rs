//! Timestamps become elapsed time that is never negative, whatever one stray reading says.

use proptest::prelude::*;
use sample_path::{Clock, Tick, Timeline, Widener};

fn elapsed(clock: &mut Clock, readings: &[u64]) -> Vec<u64> {
    readings.iter().map(|&at| clock.advance(Tick(at))).collect()
}

#[test]
fn the_first_reading_starts_the_clock() {
    for start in [0, 7, u64::MAX - 5] {
        let mut clock = Clock::default();
        assert_eq!(clock.now(), None);
        assert_eq!(elapsed(&mut clock, &[start, start, start + 4]), [0, 0, 4]);
        assert_eq!((clock.now(), clock.steps_back()), (Some(Tick(start + 4)), 0));
    }
}

#[test]
fn a_small_step_back_keeps_the_latest_time() {
    let mut clock = Clock::new();
    assert_eq!(elapsed(&mut clock, &[100, 90, 50, 110]), [0, 0, 0, 10]);
    assert_eq!(clock.steps_back(), 2);
}

#[test]
fn a_step_more_than_halfway_to_zero_starts_from_the_new_time() {
    let mut clock = Clock::new();
    assert_eq!(elapsed(&mut clock, &[100, 49, 60]), [0, 0, 11]);
    assert_eq!(clock.steps_back(), 1);
}

#[test]
fn a_clock_that_stays_behind_is_followed() {
    let mut clock = Clock::new();
    clock.advance(Tick(1_000_000));
    let readings: Vec<u64> = (900_001..=900_100).collect();
    assert_eq!(elapsed(&mut clock, &readings).iter().sum::<u64>(), 36);
    assert_eq!(clock.steps_back(), 64);
}

#[test]
fn races_that_recur_never_add_up_to_a_reset() {
    let mut clock = Clock::new();
    let readings: Vec<u64> = (100..300).flat_map(|k| [10 * k, 10 * k - 1]).collect();
    assert_eq!(elapsed(&mut clock, &readings).iter().sum::<u64>(), 1990);
    assert_eq!(clock.steps_back(), 200);
}

#[test]
fn a_timer_gets_a_leap_at_once_and_runs_on_after_a_stray_one() {
    let (mut clock, start) = (Clock::new(), 1 << 40);
    let readings = [0, 10, 1_000_000].map(|at| start + at);
    assert_eq!(elapsed(&mut clock, &readings), [0, 10, 999_990]);
    assert!(clock.is_in_doubt());
    assert_eq!(elapsed(&mut clock, &[start + 20, start + 30]), [10, 10]);
    assert_eq!((clock.is_in_doubt(), clock.steps_back()), (false, 1));
}

#[test]
fn gaps_that_recur_are_no_leaps_until_they_are_forgotten() {
    let (mut clock, mut now) = (Clock::new(), 0);
    let doubted = [100, 100, 100, 5000].map(|steps| {
        for _ in 0..steps {
            now += 10;
            clock.advance(Tick(now));
        }
        now += 1_000_000;
        clock.advance(Tick(now));
        clock.is_in_doubt()
    });
    assert_eq!(doubted, [true, true, false, true]);
}

/// Whether the clock is in doubt after these readings.
fn doubts(readings: impl IntoIterator<Item = u64>) -> bool {
    let mut clock = Clock::new();
    readings.into_iter().for_each(|at| _ = clock.advance(Tick(at)));
    clock.is_in_doubt()
}

#[test]
fn a_step_of_exactly_halfway_to_zero_is_no_reset() {
    assert_eq!([50, 49].map(|at| doubts([100, at])), [false, true]);
}

#[test]
fn a_leap_is_longer_than_256_steps_however_often_the_clock_is_read_between_them() {
    for (repeats, stray) in [(1, None), (500, None), (1, Some(1 << 40))] {
        let steady = || [0, 10].into_iter().flat_map(|at| vec![at; repeats]).chain(stray);
        let doubted = [2560, 2561].map(|step| doubts(steady().chain([10 + step])));
        assert_eq!(doubted, [false, true], "{repeats}, {stray:?}");
    }
}

#[test]
fn a_jump_is_undone_only_by_a_reading_that_is_nearer_to_where_the_clock_stood() {
    // From 1,000: the jump, the next reading, the time that it gives, and where the clock ends.
    for (jump, next, ticks, now) in [
        (3000, 1999, 999, 1999),
        (3000, 2000, 0, 3000),
        (3000, 3005, 5, 3005),
        (200, 601, 0, 1000),
        (200, 600, 400, 600),
        (200, 150, 0, 200),
    ] {
        let mut clock = Clock::new();
        let last = elapsed(&mut clock, &[999, 1000, jump, next])[3];
        assert_eq!((last, clock.now()), (ticks, Some(Tick(now))), "{jump}, {next}");
    }
}

/// The time in each of two states, where each reading names the state that it ends.
fn time_in_states(readings: impl IntoIterator<Item = (u64, bool)>) -> [u64; 2] {
    let (mut timeline, mut time) = (Timeline::<bool>::default(), [0; 2]);
    for (at, state) in readings {
        timeline.advance(Tick(at), &state, |state, ticks| time[usize::from(*state)] += ticks);
    }
    time
}

#[test]
fn a_real_reset_loses_only_the_step_that_it_falls_in() {
    let readings = [9000, 9010, 5, 5, 15, 25].map(|at| (at, false));
    assert_eq!(time_in_states(readings), [30, 0]);
}

#[test]
fn a_skipped_leap_is_never_given() {
    let (mut timeline, mut spans) = (Timeline::new(), Vec::new());
    let mut spent = |state: &char, ticks| spans.push((*state, ticks));
    for (at, state) in [(0, 'a'), (1, 'b'), (1000, 'c')] {
        timeline.advance(Tick(at), &state, &mut spent);
    }
    // This bears out the first leap, and is the second.
    timeline.skip(Tick(1_000_000), &mut spent);
    timeline.advance(Tick(1_000_001), &'d', &mut spent);
    assert_eq!(spans, [('a', 0), ('b', 1), ('c', 0), ('c', 999), ('d', 1)]);
}

/// All the time that one reading gives.
fn given(timeline: &mut Timeline<()>, at: u64) -> u64 {
    let mut total = 0;
    timeline.advance(Tick(at), &(), |_, ticks| total += ticks);
    total
}

#[test]
fn skipped_time_is_left_out_of_the_next_step() {
    let mut timeline = Timeline::new();
    given(&mut timeline, 0);
    timeline.skip(Tick(10), |_, ticks| panic!("{ticks} ticks were given"));
    assert_eq!(given(&mut timeline, 13), 3);
}

#[test]
fn a_leap_in_doubt_outlasts_a_skip_of_no_time_but_can_be_forgotten() {
    let mut timeline = Timeline::new();
    for at in [0, 1, 1000] {
        given(&mut timeline, at);
    }
    timeline.skip(Tick(1000), |_, ticks| panic!("{ticks} ticks were given"));
    let mut forgetful = timeline;
    forgetful.forget_leap();
    assert_eq!([timeline, forgetful].map(|mut it| given(&mut it, 1001)), [999 + 1, 1]);
}

proptest! {
    #[test]
    fn real_gaps_of_any_length_count_in_full_and_in_their_own_state(
        steps in prop::collection::vec((0..40u32, any::<bool>()), 0..50),
    ) {
        let (mut now, mut expected, mut readings) = (0, [0; 2], vec![(0, false)]);
        for (bits, state) in steps {
            now += (1 << bits) - 1;
            expected[usize::from(state)] += (1 << bits) - 1;
            readings.push((now, state));
        }
        expected[0] += 1;
        readings.push((now + 1, false));
        prop_assert_eq!(time_in_states(readings), expected);
    }

    #[test]
    fn one_stray_reading_adds_no_time_in_any_unit(
        unit in 1..1000u64,
        place in 2..99usize,
        stamps in 1..4usize,
        stray in prop_oneof![Just(0), Just(u64::MAX), 0..1u64 << 30, 1_000_001_000..1u64 << 50],
    ) {
        let good = |step: usize| ((1_000_000_000 + step as u64) * unit, false);
        let stray = (stray.saturating_mul(unit), true);
        prop_assume!(!(good(0).0..good(1000).0).contains(&stray.0));
        let readings = (0..place).map(good).chain(vec![stray; stamps]).chain((place..100).map(good));
        prop_assert_eq!(time_in_states(readings), [99 * unit, 0]);
    }
}

#[test]
fn a_stale_counter_reading_is_a_step_back_and_not_a_wrap() {
    let (mut timer, mut clock) = (Widener::<16>::default(), Clock::new());
    let spans = [0, 65_535, 9].map(|reading| clock.advance(timer.widen(reading)));
    assert_eq!((spans, clock.steps_back()), ([0, 0, 9], 1));
}

#[test]
fn half_a_period_is_the_longest_step_forward() {
    let step = |reading| {
        let mut timer = Widener::<24>::new();
        let start = timer.widen(0);
        timer.widen(reading).0 as i64 - start.0 as i64
    };
    assert_eq!(step(1 << 23), 1 << 23);
    assert_eq!(step((1 << 23) + 1), 1 - (1 << 23));
}

fn follows_true_time<const BITS: u32>(start: u64, steps: &[u32]) {
    let (mut timer, mut now) = (Widener::<BITS>::new(), start);
    let origin = timer.widen(now as u32);
    for step in steps {
        now += u64::from(step >> (33 - BITS));
        assert_eq!(timer.widen(now as u32).checked_since(origin), Some(now - start));
    }
}

proptest! {
    #[test]
    fn a_widened_counter_follows_true_time(start in 0..1u64 << 40, steps: Vec<u32>) {
        follows_true_time::<16>(start, &steps);
        follows_true_time::<24>(start, &steps);
        follows_true_time::<32>(start, &steps);
    }
}
