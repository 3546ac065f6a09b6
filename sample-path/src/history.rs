/// The latest `N` values of a series. It is always full: it starts as `N` copies of one value.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct History<T, const N: usize> {
    values: [T; N],
    oldest: usize,
}

impl<T: Copy, const N: usize> History<T, N> {
    /// A history in which every value so far was `value`. A length of zero does not compile.
    pub const fn filled(value: T) -> Self {
        const { assert!(N > 0, "a history holds at least one value") };
        Self { values: [value; N], oldest: 0 }
    }

    /// Records `value` in place of the oldest one, which it returns.
    #[inline]
    pub fn push(&mut self, value: T) -> T {
        let slot = self.values.get_mut(self.oldest);
        let next = self.oldest.wrapping_add(1);
        self.oldest = if next < N { next } else { 0 };
        slot.map_or(value, |slot| core::mem::replace(slot, value))
    }

    /// The values, oldest first.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        let (newer, older) = self.values.split_at_checked(self.oldest).unwrap_or_default();
        older.iter().chain(newer)
    }
}
