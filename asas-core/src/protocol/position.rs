//! Who speaks, under which epoch, and how far a stream has come.

/// The caller's name for a replica. Messages carry it, so that the caller can route them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ReplicaId(pub u32);

/// What upstream has asked a replica to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Role {
    /// Processes every tuple at once and sends its output downstream.
    Primary,
    /// Processes what is shipped to it and holds its output back.
    Standby,
}

/// One primary's time in office. Epochs are ordered by stream, then by term, and a role that has
/// seen one refuses all earlier ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Epoch {
    /// Sequence numbers mean something within one stream only. Each start of upstream needs a
    /// higher number than the last: a boot counter, or the time of day.
    pub stream: u64,
    /// Rises by one at each failover.
    pub term: u32,
}

impl Epoch {
    /// The first epoch of `stream`.
    pub const fn first_of(stream: u64) -> Self {
        Self { stream, term: 0 }
    }
}

/// Names an output by its cause, so that replicas which saw different parts of the stream agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct OutputId {
    /// The sequence number of the input that caused it.
    pub input: u64,
    /// Its place among that input's outputs, from 0.
    pub index: u64,
}

/// All that a fresh replica needs, besides the untrimmed input, to take a stream over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Checkpoint {
    /// The trim point: a reset operator that is fed from this input on has the right state by
    /// input `settled`.
    pub trim: u64,
    /// Every output of the inputs before this one is delivered. Whatever a rebuilding operator
    /// makes of those inputs comes from part of a window, and is dropped.
    pub settled: u64,
    /// The last output that downstream has acknowledged.
    pub delivered: Option<OutputId>,
}

impl Checkpoint {
    /// A checkpoint from its parts.
    pub const fn new(trim: u64, settled: u64, delivered: Option<OutputId>) -> Self {
        Self { trim, settled, delivered }
    }

    /// The start of a stream whose first input is numbered `first`.
    pub const fn start(first: u64) -> Self {
        Self::new(first, first, None)
    }

    /// What two checkpoints of one stream prove together. State that is right at one input stays
    /// right, so the later trim point also serves the later `settled`.
    pub(super) fn join(self, other: Self) -> Self {
        Self {
            trim: self.trim.max(other.trim),
            settled: self.settled.max(other.settled),
            delivered: self.delivered.max(other.delivered),
        }
    }

    /// Whether output `id` must never be sent again.
    pub(super) fn covers(&self, id: OutputId) -> bool {
        id.input < self.settled || Some(id) <= self.delivered
    }

    /// Whether it speaks only of inputs before `head`.
    pub(super) fn is_within(&self, head: u64) -> bool {
        self.trim <= self.settled
            && self.settled <= head
            && self.delivered.is_none_or(|id| id.input < head)
    }
}
