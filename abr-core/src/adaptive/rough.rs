//! Functions to within a few percent, which is all that the rule needs. The exact ones would take
//! a tenth of its flash.

use sample_path::Real;

use super::real;

/// A float's bits, less those of 1, are close to its logarithm in fixed point.
const ONE: u32 = 1f32.to_bits();
const LN_PER_BIT: f32 = core::f32::consts::LN_2 / (1 << (f32::MANTISSA_DIGITS - 1)) as f32;

/// The natural logarithm of a number of at least 1, up to 0.06 too low.
#[inline(never)]
pub(super) fn ln<F: Real>(x: F) -> F {
    F::from_u32(x.narrow().to_bits().saturating_sub(ONE)) * real(LN_PER_BIT)
}

/// The square root, up to 7% too high.
pub(super) fn sqrt<F: Real>(x: F) -> F {
    real(f32::from_bits((x.narrow().to_bits() / 2).wrapping_add(ONE / 2)))
}

/// `x` / 2^`times`, as precise as an `f32`, with no division.
pub(super) fn halved<F: Real>(x: u32, times: u32) -> F {
    let exponent = times.wrapping_shl(f32::MANTISSA_DIGITS - 1);
    real(f32::from_bits((x as f32).to_bits().saturating_sub(exponent)))
}

/// Close to e^(−`events` / `horizon`).
#[inline(never)]
pub(super) fn kept<F: Real>(events: F, horizon: F) -> F {
    let x = events / horizon;
    F::one() / (F::one() + x + x * x * real(0.5))
}
