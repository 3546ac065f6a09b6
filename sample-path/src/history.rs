/// The latest `N` values of a series. It is always full: it starts as `N` copies of one value.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct History<T, const N: usize> {
    values: [T; N],
    /// From 0 to `N`, which stands for 0.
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
        let slot = if self.oldest < N { self.oldest } else { 0 };
        self.oldest = slot.wrapping_add(1);
        core::mem::replace(&mut self.values[slot], value)
    }

    /// The values, oldest first.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        let (newer, older) = self.values.split_at_checked(self.oldest).unwrap_or_default();
        older.iter().chain(newer)
    }
}
