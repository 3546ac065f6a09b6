//! From the expected levels to a resilience.

use super::*;

/// Levels are even up to 1,024, in bins of 64. So the median is 512.
fn target(goal: Goal, age: u32, peak: u32) -> u32 {
    let mut rule = knowing(0..1024, age);
    rule.regime.peak = peak;
    rule.target(&rule.regime.seen.time, goal)
}

#[test]
fn a_weight_takes_its_quantile_and_a_margin_that_fades_with_the_square_of_the_age() {
    // At 96 demands, 24 have fallen beyond the quantile: four times the 6 that end most doubt.
    for (age, margin) in [(8, 256 / 2), (96, 256 / 16), (192, 256 / 64), (10_000, 0)] {
        assert_eq!(target(Goal::Weight(0.75), age, 2000), 768 + margin);
    }
}

#[test]
fn a_hit_rate_aims_for_85_percent_of_its_misses_with_room_for_the_demand_itself() {
    let beyond = 0.25 * 0.85;
    let level = 1024.0 * (1.0 - beyond);
    for (age, doubt) in [(8, 0.5), (120, 6.0 / (120.0 * beyond)), (1_000_000, 0.0)] {
        let expected = level + SIZE + (level - 512.0) * doubt;
        assert_eq!(target(Goal::HitRate(0.75), age, 2000), expected as u32);
    }
}

#[test]
fn whole_demands_get_a_unit_over_their_level_and_at_least_the_top_of_its_bin() {
    // That level is 806.4.
    assert_eq!(target(Goal::WholeHitRate(0.75), 8, 2000), (806.4 + 1.0 + 294.4 / 2.0) as u32);
    assert_eq!(target(Goal::WholeHitRate(0.75), 1_000_000, 2000), 832);
}

#[test]
fn a_hit_rate_passes_the_highest_level_seen_only_as_far_as_the_tail_thins_out() {
    // The 0.95 quantile is 972.8, and a demand takes 3 more.
    assert_eq!([970, 1000].map(|peak| target(Goal::HitRate(0.99), 8, peak)), [970, 1000 + 24]);
}

#[test]
fn the_candidate_weighs_a_quarter_of_the_square_of_its_evidence() {
    let (buffer, mut rule) = (empty(), knowing([6], 200));
    rule.change.add(&window(&buffer, [0], 8), &rule.regime);
    rule.candidate = regime([20], 8, 0.0);
    let weight = rule.change.evidence().powi(2) / 4.0;
    assert!((0.05..0.25).contains(&weight));
    assert_near(rule.expected(GOAL).share_from(20), weight / (1.0 + weight));
}

#[test]
fn a_weight_is_judged_by_time_and_a_hit_rate_by_demands() {
    let mut rule = knowing([6], 200);
    rule.regime.seen.demands = spread([20], 200.0);
    let means = [GOAL, Goal::HitRate(0.75)].map(|goal| rule.expected(goal).mean_above(0));
    assert_eq!(means, [6.0, 20.0]);
}
