use sample_path::*;

pub fn keep_recording() {
    keep!(Clock: advance, is_in_doubt);
    keep!(Timeline<u32>: advance as fn(_, _, _, fn(&u32, u64)));
    keep!(Timeline<u32>: skip as fn(_, _, fn(&u32, u64)));
    keep!(Bins: index);
    keep!(Integral: add);
    keep!(Occupancy<3>: add);
    keep!(Periods<3>: add);
    counter::<2>();
    counter::<16>();
    counter::<24>();
    counter::<32>();
}

pub fn keep_all() {
    keep_recording();
    keep!(Tick: checked_since, saturating_add);
    keep!(Clock: new, default, now, steps_back);
    keep!(Timeline<u32>: new, default, clock, forget_leap);
    keep!(Claim: new, with_weight, with_priority, share);
    keep!(free: divide as fn(u64, &mut [Claim], fn(&mut Claim) -> &mut Claim) -> u64);
    keep!(free: checksum);
    keep!(Integral: new, sum, is_saturated);
    keep!(Occupancy<3>: new, default, ticks_in, total_ticks, is_saturated);
    keep!(Periods<3>: new, default, count_in);
    keep!(Bins: widening, even, start);
    keep!(WindowedRate: new, default, add, at_most);
    keep!(WindowedMean: new, record);
    keep!(History<u64, 5>: filled, push, iter);
    let read: fn(&History<u64, 5>) -> _ = |history| history.iter().copied().max();
    core::hint::black_box(read);
    precision::<f32>();
    precision::<f64>();
}

fn counter<const BITS: u32>() {
    keep!(Widener<BITS>: new, default, widen);
}

fn precision<Real: sample_path::Real>() {
    keep!(Real: from_u32, from_u64, from_f32, narrow, saturating_u32, saturating_u64, sqrt, ln);
    keep!(Cusum<Real>: new, default, add, sum);
    keep!(ForgettingMean<Real>: new, default, add, forget, mean, variance_over);
    keep!(Histogram<Real>: new, add, merge, scale, rebin, rebinned, bins, weight_in, total);
    keep!(Histogram<Real>: quantile, share_from, mean_above);
    keep!(Histogram<Real>: counted as fn(Bins, &[u64; Bins::COUNT]) -> _);
    keep!(WindowedRate: per_span as fn(&WindowedRate, u64) -> Real);
    keep!(WindowedMean: mean as fn(&WindowedMean) -> Option<Real>);
}
