use crate::sum::Sum;

/// The integral of a level over time, in level × ticks: exact below `u64::MAX`, then saturated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Integral(Sum);

impl Integral {
    /// An empty integral.
    pub const fn new() -> Self {
        Self(Sum::ZERO)
    }

    /// Records that the level stood at `level` for `ticks`.
    #[inline(always)]
    pub const fn add(&mut self, level: u32, ticks: u64) {
        self.add_with::<SHORT_MULTIPLIER>(level, ticks);
    }

    #[inline(always)]
    const fn add_with<const SHORT: bool>(&mut self, level: u32, ticks: u64) {
        if ticks >> 32 != 0 {
            self.add_long::<SHORT>(level, ticks);
        } else if SHORT && (level | ticks as u32) >> 16 == 0 {
            self.0.add(level.wrapping_mul(ticks as u32) as u64);
        } else {
            self.0.add(wide_product::<SHORT>(level, ticks as u32));
        }
    }

    #[cold]
    const fn add_long<const SHORT: bool>(&mut self, level: u32, ticks: u64) {
        let low = wide_product::<SHORT>(level, ticks as u32);
        let high = wide_product::<SHORT>(level, (ticks >> 32) as u32).wrapping_add(low >> 32);
        self.0.add_in_full(if high >> 32 == 0 { high << 32 | low as u32 as u64 } else { u64::MAX });
    }

    /// The integral so far; divide by the time covered for the mean level.
    #[inline]
    pub const fn sum(&self) -> u64 {
        self.0.get()
    }

    /// Whether the sum has reached its limit and is no longer exact.
    #[inline]
    pub const fn is_saturated(&self) -> bool {
        self.0.get() == u64::MAX
    }
}

/// The Arm cores without atomics, such as the Cortex-M0, have no long multiplication either.
const SHORT_MULTIPLIER: bool = cfg!(all(target_arch = "arm", not(target_has_atomic = "32")));

#[inline(always)]
const fn wide_product<const SHORT: bool>(a: u32, b: u32) -> u64 {
    if SHORT { product_by_halves(a, b) } else { (a as u64).wrapping_mul(b as u64) }
}

/// Half the instructions of the compiler's routine, which multiplies 64 bits by 64.
#[inline(never)]
const fn product_by_halves(a: u32, b: u32) -> u64 {
    let (a_low, a_high, b_low, b_high) = (a & 0xffff, a >> 16, b & 0xffff, b >> 16);
    let low = a_low.wrapping_mul(b_low);
    let first = a_high.wrapping_mul(b_low).wrapping_add(low >> 16);
    let second = a_low.wrapping_mul(b_high).wrapping_add(first & 0xffff);
    let high = a_high.wrapping_mul(b_high).wrapping_add(first >> 16).wrapping_add(second >> 16);
    (high as u64) << 32 | (second << 16 | low & 0xffff) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_form_for_a_short_multiplier_gives_the_exact_product() {
        let edges = [0, 3, 0xffff, 0x1_0000, 0x1_0001, 0x89ab_cdef, 0xffff_0000, u32::MAX];
        for (level, low) in edges.into_iter().flat_map(|level| edges.map(|low| (level, low))) {
            for ticks in [u64::from(low), u64::from(low) + (5 << 32)] {
                let mut integral = Integral::new();
                integral.add_with::<true>(level, ticks);
                assert_eq!(integral.sum(), ticks.saturating_mul(level.into()), "{level} × {ticks}");
            }
        }
    }
}
