/// Up to `SLOTS` items, first in, first out.
///
/// `heapless::Deque` would do, but the compiler cannot see that its indices never overflow, so
/// with overflow checks on it links a panic.
#[derive(Clone, Debug)]
pub(crate) struct Fifo<T, const SLOTS: usize> {
    slots: [Option<T>; SLOTS],
    front: usize,
    back: usize,
}

impl<T, const SLOTS: usize> Fifo<T, SLOTS> {
    pub(crate) const fn new() -> Self {
        Self { slots: [const { None }; SLOTS], front: 0, back: 0 }
    }

    /// Hands the item back if every slot is taken.
    pub(crate) fn push_back(&mut self, item: T) -> Result<(), T> {
        let Some(slot @ None) = self.slots.get_mut(self.back) else { return Err(item) };
        *slot = Some(item);
        self.back = Self::after(self.back);
        Ok(())
    }

    pub(crate) fn pop_front(&mut self) -> Option<T> {
        let item = self.slots.get_mut(self.front)?.take()?;
        self.front = Self::after(self.front);
        Some(item)
    }

    fn after(index: usize) -> usize {
        index.checked_add(1).filter(|next| *next < SLOTS).unwrap_or(0)
    }
}
