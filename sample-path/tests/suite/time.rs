//! Timestamps become elapsed time that is never negative and never huge.

use proptest::prelude::*;
use sample_path::{Clock, Tick, Widener};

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
