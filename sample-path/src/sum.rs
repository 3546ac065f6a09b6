use core::fmt;

/// A saturating 64-bit sum. It is kept in two words, since the high one seldom changes and a
/// microcontroller can then leave it alone.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C, align(8))]
pub(crate) struct Sum {
    low: u32,
    high: u32,
}

impl Sum {
    pub(crate) const ZERO: Self = Self { low: 0, high: 0 };
    pub(crate) const MAX: Self = Self { low: u32::MAX, high: u32::MAX };

    #[inline(always)]
    pub(crate) const fn get(self) -> u64 {
        (self.high as u64) << 32 | self.low as u64
    }

    #[inline(always)]
    pub(crate) const fn add(&mut self, amount: u64) {
        if cfg!(target_os = "none") {
            let (low, carry) = self.low.overflowing_add(amount as u32);
            self.low = low;
            if carry || amount >> 32 != 0 {
                self.add_high((amount >> 32) as u32, carry);
            }
        } else {
            let sum = self.get().saturating_add(amount);
            *self = Self { low: sum as u32, high: (sum >> 32) as u32 };
        }
    }

    #[cold]
    #[inline(never)]
    const fn add_high(&mut self, amount: u32, carry: bool) {
        match (self.high.checked_add(amount), carry) {
            (None, _) | (Some(u32::MAX), true) => *self = Self::MAX,
            (Some(high), _) => self.high = high.wrapping_add(carry as u32),
        }
    }
}

impl fmt::Debug for Sum {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(formatter)
    }
}
