//! The histogram, the change test and the forgetting mean, against slow and obvious models.

use proptest::prelude::*;
use sample_path::{Bins, Cusum, ForgettingMean, Histogram};

fn histogram(bins: Bins, samples: &[(u32, u32)]) -> Histogram<f64> {
    let mut histogram = Histogram::new(bins);
    samples.iter().for_each(|&(level, weight)| histogram.add(level, weight.into()));
    histogram
}

fn samples(levels: std::ops::Range<u32>) -> impl Strategy<Value = Vec<(u32, u32)>> {
    prop::collection::vec((levels, 1..1000u32), 1..40)
}

/// The weighted mean of a function of the level.
fn mean(samples: &[(u32, u32)], of: impl Fn(u32) -> u32) -> f64 {
    let sum = |of: &dyn Fn(u32) -> u32| samples.iter().map(|&(n, w)| of(n) * w).sum::<u32>();
    f64::from(sum(&of)) / f64::from(sum(&|_| 1))
}

proptest! {
    #[test]
    fn a_level_in_the_span_lies_between_the_starts_of_its_bin_and_the_next(
        mut levels: [u32; 3], coarseness in 0..32u32,
    ) {
        levels.sort();
        let [low, level, high] = levels.map(|level| level >> coarseness);
        for (bins, least_steps) in [(Bins::even(low, high), 15), (Bins::widening(high), 256)] {
            let (start, end) = (bins.start(bins.index(level)), bins.start(bins.index(level) + 1));
            prop_assert!((start..end).contains(&level));
            prop_assert!(end == u32::MAX || start % (end - start) == 0, "{start}..{end}");
            let (step, reach) = (bins.start(1) - bins.start(0), high - bins.start(0));
            prop_assert!(step == 1 || reach / step >= least_steps, "steps of {step} are too wide");
        }
    }

    #[test]
    fn bins_of_one_level_give_exact_answers(samples in samples(50..60), at in 0..70u32, share in 0.0..1.0) {
        let histogram = histogram(Bins::even(50, 60), &samples);
        let from = |at| mean(&samples, |level| (level >= at).into());
        prop_assert!((histogram.share_from(at) - from(at)).abs() < 1e-9);
        let above = mean(&samples, |level| level.saturating_sub(at));
        prop_assert!((histogram.mean_above(at) - above).abs() < 1e-9);
        let least = (0..).find(|level| 1.0 - from(level + 1) > share);
        prop_assert_eq!(Some(histogram.quantile(share) as u32), least);
    }

    #[test]
    fn a_quantile_lies_in_the_bin_of_the_true_one(samples in samples(0..5000), share in 0.0..1.0) {
        let bins = Bins::widening(5000);
        let mut levels: Vec<_> = samples.iter().map(|sample| sample.0).collect();
        levels.sort();
        let least = levels.into_iter().find(|at| mean(&samples, |n| (n <= *at).into()) > share);
        let found = histogram(bins, &samples).quantile(share) as u32;
        prop_assert_eq!(bins.index(found), bins.index(least.unwrap()));
    }

    #[test]
    fn counting_or_merging_is_the_same_as_adding(first in samples(0..600), second in samples(20..28)) {
        let (bins, both) = (Bins::widening(500), [first.clone(), second.clone()].concat());
        let mut counts = [0u32; Bins::COUNT];
        both.iter().for_each(|&(level, weight)| counts[bins.index(level)] += weight);
        let mut merged = histogram(bins, &first);
        merged.merge(&histogram(Bins::even(20, 28), &second));
        prop_assert_eq!(merged, histogram(bins, &both));
        prop_assert_eq!(merged, Histogram::counted(bins, &counts));
    }
}

#[test]
fn weight_is_even_within_a_wide_bin() {
    let wide = histogram(Bins::widening(500), &[(33, 8)]);
    assert_eq!((wide.quantile(0.25), wide.share_from(38), wide.mean_above(0)), (34.0, 0.25, 35.5));
    let fine = wide.rebinned(Bins::even(34, 40));
    assert_eq!([0, 1, 5, 6].map(|index| fine.weight_in(index)), [3.0, 1.0, 1.0, 0.0]);
}

#[test]
fn the_last_bin_counts_and_moves_like_any_other() {
    // Its levels are 124 to 127.
    let last = histogram(Bins::even(0, 100), &[(124, 8)]);
    assert_eq!((last.mean_above(0), last.mean_above(125)), (125.5, 0.75));
    let fine = last.rebinned(Bins::even(123, 130));
    assert_eq!([0, 1, 4, 5].map(|index| fine.weight_in(index)), [0.0, 2.0, 2.0, 0.0]);
}

#[test]
fn scaling_multiplies_every_weight_and_drops_what_would_be_subnormal() {
    let scaled = |factor| {
        let mut histogram = histogram(Bins::even(0, 9), &[(0, 8), (1, 1)]);
        histogram.scale(factor);
        [0, 1].map(|index| histogram.weight_in(index))
    };
    assert_eq!([0.25, 3.0, f64::NAN].map(scaled), [[2.0, 0.25], [24.0, 3.0], [0.0, 0.0]]);
    let least = f64::MIN_POSITIVE;
    assert_eq!([least, least / 2.0].map(|factor| scaled(factor)[1]), [least, 0.0]);
}

#[test]
fn a_histogram_that_has_forgotten_everything_answers_like_an_empty_one() {
    let mut histogram = Histogram::<f32>::new(Bins::even(7, 20));
    [1e9, f32::NAN, -1.0, f32::INFINITY].into_iter().for_each(|weight| histogram.add(9, weight));
    assert_eq!(histogram.total(), 1e9);
    (0..2000).for_each(|_| histogram.scale(0.9));
    assert_eq!(histogram, Histogram::new(histogram.bins()));
    let answers = (histogram.quantile(0.5), histogram.share_from(0), histogram.mean_above(0));
    assert_eq!(answers, (7.0, 0.0, 0.0));
}

#[test]
fn a_cusum_grows_by_what_a_shift_has_over_the_slack_in_either_direction() {
    for (shift, sum) in [(0.4, 0.0), (-0.5, 0.0), (0.75, 25.0), (-1.5, -100.0)] {
        let mut cusum = Cusum::<f32>::new();
        (0..100).for_each(|_| _ = cusum.add(shift, 0.5));
        assert_eq!(cusum.sum(), sum);
    }
}

#[test]
fn a_run_of_a_cusum_ends_at_zero_at_a_change_of_sign_and_at_nonsense() {
    let mut cusum = Cusum::<f32>::default();
    let goes_on = [3.0, 1.0, -9.0, 1.0, 4.0, 3.0, f32::NAN].map(|step| cusum.add(step, 1.0));
    assert_eq!((goes_on, cusum.sum()), ([false, true, false, true, false, false, false], 0.0));
}

#[test]
fn totals_alone_give_the_mean_and_variance_of_one_unit() {
    // Totals over four units that stray by ±6 are those of units with a variance of 9.
    let mut cost = ForgettingMean::<f64>::default();
    for total in [34.0, 46.0].repeat(2000) {
        cost.forget(0.99);
        cost.add(total, 4.0);
        cost.add(f64::NAN, 1.0);
        cost.add(5.0, 0.0);
    }
    assert!((cost.mean().unwrap() - 10.0).abs() < 0.01);
    assert!((9.0..9.2).contains(&cost.variance_over(1.0)), "{}", cost.variance_over(1.0));
    // Over as many units as are remembered, the mean's own error is as large again.
    assert!((2.0..2.05).contains(&(cost.variance_over(400.0) / 3600.0)));
}

#[test]
fn there_is_no_variance_without_samples_or_without_units() {
    let mut cost = ForgettingMean::<f64>::new();
    assert_eq!(cost.variance_over(1.0), 0.0);
    cost.add(10.0, 1.0);
    cost.add(14.0, 1.0);
    // One surprise of 4 in two units, and as much again for the mean's own error.
    assert_eq!([2.0, 0.0, -1.0].map(|units| cost.variance_over(units)), [32.0, 0.0, 0.0]);
}

#[test]
fn a_sample_counts_however_large_it_is_while_it_is_finite() {
    let mut cost = ForgettingMean::<f32>::new();
    cost.add(f32::INFINITY, 1.0);
    cost.add(1.0, f32::INFINITY);
    cost.add(2e30, 1e30);
    assert_eq!(cost.mean(), Some(2.0));
}
