//! A replica's outputs, from the operator until downstream has them.

use core::marker::PhantomData;

use super::{Checkpoint, OutputId};
use crate::ring::{Ring, Slot};

/// An output that is not yet known to be delivered: what a [`Replica`](super::Replica) keeps in
/// each of its [`Slot`]s.
#[derive(Clone, Debug)]
pub struct Held<T> {
    pub(super) id: OutputId,
    /// The oldest input that the operator needed just before this output's input. What it needs
    /// *now* is no trim point: a window that has closed is still needed until its result is safe.
    pub(super) trim: u64,
    pub(super) value: T,
}

/// Outputs in order, and how many of them have been sent.
#[derive(Clone, Debug)]
pub(super) struct Hold<T, S> {
    ring: Ring,
    sent: u64,
    storage: S,
    output: PhantomData<T>,
}

impl<T, S: AsRef<[Slot<Held<T>>]> + AsMut<[Slot<Held<T>>]>> Hold<T, S> {
    pub(super) const fn new(storage: S) -> Self {
        Self { ring: Ring::starting_at(0), sent: 0, storage, output: PhantomData }
    }

    pub(super) const fn len(&self) -> usize {
        self.ring.len()
    }

    pub(super) fn is_full(&self) -> bool {
        self.len() >= self.storage.as_ref().len()
    }

    /// The hold must not be full.
    pub(super) fn push(&mut self, held: Held<T>) {
        let slots = self.storage.as_mut();
        if let Some(slot) = slots.get_mut(self.ring.index(self.ring.next, slots.len())) {
            slot.tuple = Some(held);
            self.ring.next = self.ring.next.wrapping_add(1);
        }
    }

    fn get(&self, place: u64) -> Option<&Held<T>> {
        self.ring.get(self.storage.as_ref(), place)
    }

    pub(super) fn oldest(&self) -> Option<&Held<T>> {
        self.get(self.ring.first)
    }

    pub(super) fn newest(&self) -> Option<&Held<T>> {
        self.get(self.ring.next.checked_sub(1)?)
    }

    /// Drops what `checkpoint` shows to be delivered.
    pub(super) fn release(&mut self, checkpoint: &Checkpoint) {
        while self.oldest().is_some_and(|held| checkpoint.covers(held.id)) {
            self.drop_before(self.ring.first.wrapping_add(1));
        }
    }

    pub(super) fn clear(&mut self) {
        self.drop_before(self.ring.next);
    }

    fn drop_before(&mut self, end: u64) {
        self.ring.drop_before(self.storage.as_mut(), end);
        self.sent = self.sent.max(end);
    }

    /// Counts the next output as sent, and returns it with the id of the one held before it.
    pub(super) fn send(&mut self) -> Option<(&Held<T>, Option<OutputId>)> {
        let place = self.sent;
        self.sent = place.saturating_add(1).min(self.ring.next);
        let before = place.checked_sub(1).and_then(|before| self.get(before));
        Some((self.get(place)?, before.map(|held| held.id)))
    }

    pub(super) const fn resend_all(&mut self) {
        self.sent = self.ring.first;
    }

    /// Makes sure that the newest output goes out. Downstream answers it with an acknowledgement
    /// or a gap, so one message finds any loss, and a stalled downstream is not flooded.
    pub(super) fn resend_newest(&mut self) {
        self.sent = self.sent.min(self.ring.next.saturating_sub(1)).max(self.ring.first);
    }
}
