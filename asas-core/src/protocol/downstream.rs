//! The receiving end: each output once, in order.

use super::{Ack, Epoch, Output, OutputId, Refusal, ReplicaId};

/// Turns the outputs of successive primaries into one stream, with no duplicate and no gap.
///
/// Pass each output to [`receive`](Self::receive) and use the values that it returns. Send
/// [`poll_ack`](Self::poll_ack) once their effects are safe: after each output, or on a timer.
#[derive(Clone, Debug, Default)]
pub struct Downstream {
    epoch: Epoch,
    delivered: Option<OutputId>,
    gap: bool,
    ack_due_to: Option<ReplicaId>,
}

impl Downstream {
    /// Expects a stream from its start, in any epoch.
    pub const fn new() -> Self {
        Self::starting_at(Epoch::first_of(0), None)
    }

    /// Carries on from a saved [`epoch`](Self::epoch) and [`delivered`](Self::delivered). Save
    /// them with the outputs' effects, before acknowledging.
    pub const fn starting_at(epoch: Epoch, delivered: Option<OutputId>) -> Self {
        Self { epoch, delivered, gap: false, ack_due_to: None }
    }

    /// Returns the output's value if it is the next of the stream.
    ///
    /// # Errors
    ///
    /// [`Refusal::OldEpoch`], [`Refusal::Duplicate`] or [`Refusal::Gap`]. Drop the output.
    pub fn receive<T>(&mut self, output: Output<T>) -> Result<T, Refusal> {
        if output.epoch < self.epoch {
            return Err(Refusal::OldEpoch);
        }
        if output.epoch.stream != self.epoch.stream {
            self.delivered = None;
        }
        self.epoch = output.epoch;
        // A duplicate is acknowledged too: its sender has missed an acknowledgement.
        self.ack_due_to = Some(output.from);
        if Some(output.id) <= self.delivered {
            return Err(Refusal::Duplicate);
        }
        self.gap = output.previous != self.delivered;
        if self.gap {
            return Err(Refusal::Gap);
        }
        self.delivered = Some(output.id);
        Ok(output.value)
    }

    /// The acknowledgement to send, if an output has come since the last one.
    pub fn poll_ack(&mut self) -> Option<Ack> {
        let to = self.ack_due_to.take()?;
        Some(Ack::new(to, self.epoch, self.delivered, core::mem::take(&mut self.gap)))
    }

    /// The latest epoch seen. A change of its `stream` means that upstream has restarted.
    pub const fn epoch(&self) -> Epoch {
        self.epoch
    }

    /// The last output delivered in this stream.
    pub const fn delivered(&self) -> Option<OutputId> {
        self.delivered
    }
}
