//! The averages under another resilience, against sums over the levels themselves.

use super::*;

const LEVELS: [u32; 8] = [0, 2, 3, 3, 5, 8, 9, 14];

fn mean(of: impl Fn(u32) -> u32) -> f32 {
    LEVELS.map(of).iter().sum::<u32>() as f32 / LEVELS.len() as f32
}

#[test]
fn answers_are_exact_in_bins_of_one_level() {
    for (whole, own_units) in [(false, 3), (true, 1)] {
        let rule = Quantile { whole, ..knowing(LEVELS, 200) };
        for z in 0..=16 {
            let answer = rule.what_if(z, 16, 0.75).unwrap();
            assert_near(answer.stock, mean(|level| z.saturating_sub(level)));
            assert_near(answer.waiting, mean(|level| level.saturating_sub(z)));
            let (stocked, starved) = (mean(|n| (n < z).into()), mean(|n| (n > z).into()));
            assert_near(answer.slope, 0.25 * stocked - 0.75 * starved);
            assert_near(answer.hit_rate, mean(|level| (level + own_units <= z).into()));
        }
    }
}

#[test]
fn in_wide_bins_the_waiting_is_less_by_the_density_times_a_twelfth_of_the_width_squared() {
    let binned = (0..512).sum::<u32>() as f32 / 1024.0;
    let answer = knowing(0..1024, 200).what_if(512, 2000, 0.75).unwrap();
    assert_near(answer.waiting, binned - 64.0 * 64.0 / 12.0 / 1024.0);
}

#[test]
fn there_is_no_answer_once_the_level_was_above_the_capacity_for_a_thousandth_of_the_time() {
    for (ticks_above, peak, is_answered) in [(0.9, 11, true), (1.1, 11, false), (1.1, 10, true)] {
        let mut rule = knowing([6], 100);
        rule.regime.seen.time.add(11, ticks_above);
        rule.regime.peak = peak;
        assert_eq!(rule.what_if(5, 10, 0.75).is_some(), is_answered);
    }
}
