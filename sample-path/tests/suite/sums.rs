//! The accumulators against naive models.

use proptest::{collection::vec, prelude::*};
use sample_path::{Integral, Occupancy, Periods, Real};

/// Spans of every magnitude, so that some sums saturate and most do not.
fn span() -> impl Strategy<Value = u64> {
    (any::<u64>(), 0..=64u32).prop_map(|(bits, shift)| bits.checked_shr(shift).unwrap_or(0))
}

proptest! {
    #[test]
    fn an_integral_is_exact_until_it_says_otherwise(path in vec((span(), span()), 0..6)) {
        let (mut integral, mut exact) = (Integral::new(), 0u128);
        for (level, ticks) in path {
            let level = (level >> 32) as u32;
            integral.add(level, ticks);
            exact += u128::from(level) * u128::from(ticks);
            prop_assert_eq!(u128::from(integral.sum()), exact.min(u64::MAX.into()));
            prop_assert_eq!(integral.is_saturated(), exact >= u64::MAX.into());
        }
    }

    #[test]
    fn occupancy_is_exact_until_it_says_otherwise(path in vec((0..4usize, span()), 0..100)) {
        let (mut occupancy, mut exact) = (Occupancy::<3>::default(), [0u128; 4]);
        for (state, ticks) in path {
            occupancy.add(state, ticks);
            exact[state] += if state < 3 { ticks.into() } else { 0 };
            let total: u128 = exact.iter().sum();
            prop_assert_eq!(u128::from(occupancy.ticks_in(state)), exact[state].min(u64::MAX.into()));
            prop_assert_eq!(u128::from(occupancy.total_ticks()), total.min(u64::MAX.into()));
            prop_assert_eq!(occupancy.is_saturated(), total >= u64::MAX.into());
        }
    }

    #[test]
    fn periods_are_the_runs_of_the_path_tick_by_tick(path in vec((0..3usize, 0..3usize), 0..50)) {
        let (mut periods, mut runs) = (Periods::<3>::default(), Vec::new());
        for (state, ticks) in path {
            periods.add(state, ticks as u64);
            runs.extend(std::iter::repeat_n(state, ticks));
        }
        runs.dedup();
        for state in 0..4 {
            let expected = runs.iter().filter(|&&run| run == state).count();
            prop_assert_eq!(periods.count_in(state) as usize, expected);
        }
    }

    #[test]
    fn a_sum_converts_to_within_one_place(sum in span()) {
        prop_assert_eq!(<f64 as Real>::from_u64(sum), sum as f64);
        let (ours, nearest) = (<f32 as Real>::from_u64(sum), sum as f32);
        prop_assert!(ours.to_bits().abs_diff(nearest.to_bits()) <= 1);
    }
}

#[test]
fn an_integral_near_its_limit_saturates_on_a_small_step() {
    for start in [u64::MAX - 5, u64::MAX << 32] {
        let mut integral = Integral::new();
        integral.add(1, start);
        integral.add(1 << 16, 1 << 16);
        assert_eq!(integral.sum(), u64::MAX);
    }
}
