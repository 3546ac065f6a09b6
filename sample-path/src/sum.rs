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

    #[inline(always)]
    pub(crate) const fn get(self) -> u64 {
        (self.high as u64) << 32 | self.low as u64
    }

    #[inline(always)]
    pub(crate) const fn add(&mut self, amount: u64) {
        if cfg!(target_os = "none") {
            return self.add_low_word_first(amount);
        }
        let (sum, overflowed) = self.get().overflowing_add(amount);
        self.set(sum);
        if overflowed {
            self.saturate();
        }
    }

    #[inline(always)]
    const fn add_low_word_first(&mut self, amount: u64) {
        match self.low.checked_add(amount as u32) {
            Some(low) if amount >> 32 == 0 => self.low = low,
            _ => self.add_in_full(amount),
        }
    }

    #[cold]
    #[inline(always)]
    pub(crate) const fn add_in_full(&mut self, amount: u64) {
        self.set(self.get().saturating_add(amount));
    }

    #[cold]
    #[inline(always)]
    const fn saturate(&mut self) {
        self.set(u64::MAX);
    }

    #[inline(always)]
    const fn set(&mut self, sum: u64) {
        *self = Self { low: sum as u32, high: (sum >> 32) as u32 };
    }
}

impl fmt::Debug for Sum {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    extern crate std;

    use super::*;

    #[test]
    fn the_form_for_microcontrollers_is_a_saturating_sum_too() {
        let edges = [0, 1, u32::MAX.into(), 1 << 32, (1 << 32) + 1, u64::MAX];
        for (start, amount) in edges.into_iter().flat_map(|start| edges.map(|n| (start, n))) {
            let mut sum = Sum::ZERO;
            sum.set(start);
            sum.add_low_word_first(amount);
            assert_eq!(std::format!("{sum:?}"), std::format!("{}", start.saturating_add(amount)));
        }
    }
}
