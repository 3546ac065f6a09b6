//! How much evidence of a change a window brings.

use super::super::change::ChangeTest;
use super::*;

/// Levels count as 1 / (1 + level in demands): here 1 and 0.1, with a mean of 0.28 and a standard
/// deviation of 0.36. So level 0 lies 2 deviations to one side, and 27 half of one to the other.
const USUAL: [u32; 5] = [0, 27, 27, 27, 27];

/// Their 0.9 quantile, in demands, and the thresholds that follow from it.
const HIGH: f32 = 27.875 / SIZE;
const PARALLEL: f32 = 64.0 + 3.0 * HIGH;
const QUEUE: f32 = 64.0 + 100.0 * HIGH;

/// Adds a window at one level, and says whether a run goes on.
fn add(test: &mut ChangeTest<f32>, regime: &Regime<f32>, level: u32, demands: u32) -> bool {
    test.add(&window(&empty(), [level], demands), regime)
}

fn evidence_of(regime: &Regime<f32>, windows: &[(u32, u32)]) -> f32 {
    let mut test = ChangeTest::NEW;
    for &(level, demands) in windows {
        add(&mut test, regime, level, demands);
    }
    test.evidence()
}

#[test]
fn each_demand_adds_its_deviation_less_a_slack_and_a_queue_needs_more_of_them() {
    for (idle_share, level, evidence) in [
        (0.0, 0, 8.0 * (2.0 - 0.5) / PARALLEL),
        (0.0, 27, 0.0),
        (0.2, 0, 8.0 * (2.0 - 0.25) / QUEUE),
        (0.2, 27, 8.0 * (0.5 - 0.25) / QUEUE),
    ] {
        assert_near(evidence_of(&regime(USUAL, 200, idle_share), &[(level, 8)]), evidence);
    }
}

#[test]
fn a_regime_of_under_128_demands_is_not_tested() {
    assert_eq!(evidence_of(&regime(USUAL, 127, 0.0), &[(0, 8)]), 0.0);
    assert_near(evidence_of(&regime(USUAL, 128, 0.0), &[(0, 8)]), 12.0 / PARALLEL);
}

#[test]
fn a_level_that_never_varied_is_taken_to_vary_by_about_a_demand() {
    // Level 6 counts as 1/3, and its deviation as the square of that.
    let evidence = 8.0 * ((1.0 - 1.0 / 3.0) * 9.0 - 0.5) / (64.0 + 3.0 * 6.9 / SIZE);
    assert_near(evidence_of(&regime([6], 200, 0.0), &[(0, 8)]), evidence);
}

#[test]
fn a_run_goes_on_from_its_second_window_until_the_sum_is_back_at_zero() {
    let (mut test, regime) = (ChangeTest::NEW, regime(USUAL, 200, 0.0));
    let goes_on =
        [(0, 8), (0, 8), (27, 20), (27, 8)].map(|(level, n)| add(&mut test, &regime, level, n));
    assert_eq!(goes_on, [false, true, true, false]);
}

#[test]
fn a_run_that_came_to_nothing_sets_the_threshold_at_twice_its_peak_until_it_is_forgotten() {
    let regime = regime(USUAL, 200, 0.0);
    for calm in [400, 65_536] {
        let record = 1.5 * 160.0 * 65_536.0 / (65_536.0 + calm as f32);
        let mut test = ChangeTest::NEW;
        for (level, demands) in [(0, 80), (0, 80), (27, 100)] {
            add(&mut test, &regime, level, demands);
        }
        assert!(!test.add(&window(&empty(), USUAL, calm), &regime));
        add(&mut test, &regime, 0, 8);
        assert_near(test.evidence(), 12.0 / (2.0 * record));
    }
}

#[test]
fn a_run_with_a_quarter_of_its_evidence_keeps_its_threshold() {
    for (demands, threshold) in [(15, QUEUE), (16, PARALLEL)] {
        let mut test = ChangeTest::NEW;
        add(&mut test, &regime(USUAL, 200, 0.0), 0, demands);
        add(&mut test, &regime(USUAL, 200, 0.2), 0, 8);
        assert_near(test.evidence(), (1.5 * demands as f32 + 1.75 * 8.0) / threshold);
    }
}
