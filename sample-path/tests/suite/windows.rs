//! The windowed accumulators against naive models.

use proptest::{collection::vec, prelude::*};
use sample_path::{History, WindowedMean, WindowedRate};

proptest! {
    #[test]
    fn a_history_is_the_tail_of_the_series(series in vec(any::<u8>(), 0..20)) {
        let (mut history, mut all) = (History::<u8, 5>::filled(7), vec![7; 5]);
        for value in series {
            prop_assert_eq!(history.push(value), all[all.len() - 5]);
            all.push(value);
            prop_assert!(history.iter().eq(&all[all.len() - 5..]));
        }
    }

    #[test]
    fn a_rate_covers_its_span_and_at_most_one_bucket_more(
        span in 1..400u64,
        steps in vec((prop_oneof![9 => 0..40u64, 1 => 0..1000u64], 0..100u64), 0..200),
    ) {
        let (mut rate, mut log, mut now) = (WindowedRate::default(), Vec::new(), 0);
        for (ticks, amount) in steps {
            rate.add(ticks, amount, span);
            now += ticks;
            log.push((now, amount));
            let younger_than = |age| log.iter().filter(|(at, _)| now - at < age).map(|e| e.1).sum();
            prop_assert!(rate.at_most() >= younger_than(span + 1));
            prop_assert!(rate.at_most() <= younger_than(17 * span.div_ceil(16)));
        }
    }

    #[test]
    fn a_mean_is_that_of_the_last_window_with_samples(windows in vec(vec(0..1000u32, 0..3), 0..20)) {
        let (mut mean, mut expected) = (WindowedMean::new(), None);
        for samples in windows {
            let sum: u32 = samples.iter().sum();
            mean.record(samples.len() as u32, sum.into());
            if !samples.is_empty() {
                expected = Some(f64::from(sum) / samples.len() as f64);
            }
            prop_assert_eq!(mean.mean::<f64>(), expected);
        }
    }
}

#[test]
fn a_steady_rate_reads_true_at_every_point_of_a_bucket() {
    for span in [100, 160, 1000] {
        let mut rate = WindowedRate::new();
        for tick in 0..3 * span {
            rate.add(1, 10, span);
            let error = rate.per_span::<f64>(span) - 10.0 * span as f64;
            assert!(tick < 2 * span || error.abs() <= 10.0, "{error} at {tick} of {span}");
        }
    }
}

#[test]
fn a_saturated_rate_recovers_once_its_span_has_passed() {
    let mut rate = WindowedRate::new();
    rate.add(0, u64::MAX, 160);
    rate.add(50, u64::MAX, 160);
    assert_eq!(rate.at_most(), u64::MAX);
    rate.add(u64::MAX, 3, 160);
    assert_eq!(rate.at_most(), 3);
}

#[test]
fn only_the_bucket_that_is_leaving_the_span_is_discounted() {
    // Buckets are 10 ticks wide. The second stays empty, in a slot that has held a total before.
    let mut rate = WindowedRate::new();
    (0..40).for_each(|_| rate.add(10, 1, 160));
    rate.add(1000, 8, 160);
    rate.add(20, 100, 160);
    let readings = [145, 10, 10].map(|ticks| {
        rate.add(ticks, 0, 160);
        rate.per_span::<f32>(160)
    });
    assert_eq!(readings, [104.0, 100.0, 50.0]);
}
