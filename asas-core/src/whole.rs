//! Real numbers to ticks, without the long library routine that `as u64` would link.

use sample_path::Real;

/// The whole part of `value`, limited to the range of `u64`; NaN gives zero.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline)]
pub(crate) fn whole<F: Real>(value: F) -> u64 {
    const SOFT_FLOAT: bool = cfg!(all(target_arch = "arm", target_abi = "eabi"));
    if SOFT_FLOAT { by_shifting(value) } else { by_halves(value) }
}

/// Several times faster where there is no floating-point unit.
#[inline(always)]
fn by_shifting<F: Real>(value: F) -> u64 {
    let (mantissa, exponent, _) = value.integer_decode();
    let (places, positive) = (exponent.unsigned_abs().into(), value > F::ZERO);
    if !positive {
        0
    } else if exponent < 0 {
        mantissa.unbounded_shr(places)
    } else if places <= mantissa.leading_zeros() {
        mantissa.wrapping_shl(places)
    } else {
        u64::MAX
    }
}

#[inline(always)]
fn by_halves<F: Real>(value: F) -> u64 {
    /// A short cut that is not worth its flash on a microcontroller.
    const SHORT_CUT: bool = !cfg!(target_os = "none");
    let word = F::from_f32(4_294_967_296.0);
    if SHORT_CUT && value < word {
        return value.saturating_u32().into();
    } else if value >= word * word {
        return u64::MAX;
    }
    let high = (value / word).saturating_u32();
    let low = (value - F::from_u32(high) * word).saturating_u32();
    u64::from(high) << 32 | u64::from(low)
}

#[cfg(test)]
mod tests {
    extern crate std;

    use super::*;

    #[test]
    fn both_ways_agree_with_a_cast_at_every_magnitude() {
        let powers = (-3..70).map(|exponent| 2f64.powi(exponent));
        let values = powers.flat_map(|power| [power, power * 1.234_567_891, -power]);
        for value in values.chain([0.0, f64::NAN, f64::INFINITY]) {
            assert_eq!([by_shifting(value), by_halves(value)], [value as u64; 2], "{value}");
            let value = value as f32;
            assert_eq!([by_shifting(value), by_halves(value)], [value as u64; 2], "{value}");
        }
    }
}
