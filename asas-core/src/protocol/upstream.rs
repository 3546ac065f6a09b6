//! The node that keeps the input, feeds both replicas and issues epochs.

use core::fmt;
use core::num::NonZeroU64;
use core::ops::Range;

use sample_path::{Clock, Tick};

use super::{Checkpoint, Epoch, Feed, Refusal, ReplicaId, Role, Status, Tuples};
use crate::{Adaptive, Queue, QueueError, Refused, Report, Rule, Settings, Slot};

/// Feeds a primary and a standby [`Replica`](super::Replica) from a [`Queue`], and fails over.
///
/// [`Downstream`](super::Downstream) gets the output of a failure-free run, exactly once and in
/// order, however messages are lost, repeated, delayed or reordered, and even if a primary that
/// was given up comes back. The conditions: the [`Operator`](super::Operator) is deterministic and
/// can be rebuilt from untrimmed input, upstream survives, and messages are not corrupted. The
/// recovery limit covers one failure at a time. Transport and failure detection are the caller's.
///
/// | When | Call |
/// |---|---|
/// | A tuple arrives | [`push`](Self::push) |
/// | A status arrives | [`receive`](Self::receive) |
/// | The [`primary`](Self::primary) misses too many heartbeats | [`fail_over`](Self::fail_over) |
/// | A standby is ready | [`attach_standby`](Self::attach_standby) |
/// | After any of these, or [`idle_ticks`](Self::idle_ticks) | [`poll_feed`](Self::poll_feed), until `None` |
///
/// # Example
///
/// Four threads on channels. The primary dies halfway.
///
/// ```
#[doc = include_str!("../../examples/channels.rs")]
/// ```
#[derive(Clone, Debug)]
pub struct Upstream<T, S, R: Rule = Adaptive> {
    queue: Queue<T, S, R>,
    epoch: Epoch,
    checkpoint: Checkpoint,
    primary: Member,
    standby: Option<Member>,
    /// That of the last feed.
    serial: u64,
    clock: Clock,
    heartbeat_ticks: Option<NonZeroU64>,
    feed_bytes: u64,
}

/// A replica as upstream sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Member {
    /// Its name.
    pub id: ReplicaId,
    /// The input that it last said it needs next.
    pub next: u64,
    /// Heartbeats sent since it was last heard. A count, unlike a span of silence, does not blame
    /// the replica when upstream itself has stalled.
    pub missed_heartbeats: u32,
    /// Where its next feed starts.
    sent: u64,
    /// A status that answers a feed before this serial is out of date.
    fresh_from: u64,
    since_heartbeat_ticks: u64,
}

impl Member {
    const fn new(id: ReplicaId, next: u64, last_serial: u64) -> Self {
        let (fresh_from, since_heartbeat_ticks) = (last_serial.saturating_add(1), u64::MAX);
        Self { id, next, missed_heartbeats: 0, sent: next, fresh_from, since_heartbeat_ticks }
    }
}

impl<T, S: AsRef<[Slot<T>]> + AsMut<[Slot<T>]>, R: Rule> Upstream<T, S, R> {
    /// Starts a stream at the queue's first sequence number, with no standby yet.
    pub const fn new(queue: Queue<T, S, R>, epoch: Epoch, primary: ReplicaId) -> Self {
        let first = queue.held().start;
        Self {
            queue,
            epoch,
            checkpoint: Checkpoint::start(first),
            primary: Member::new(primary, first, 0),
            standby: None,
            serial: 0,
            clock: Clock::new(),
            heartbeat_ticks: None,
            feed_bytes: u64::MAX,
        }
    }

    /// The time between heartbeats, which is also how soon the loss of a last message is noticed.
    /// Default: the settings' update interval.
    #[must_use]
    pub const fn with_heartbeat(mut self, heartbeat_ticks: NonZeroU64) -> Self {
        self.heartbeat_ticks = Some(heartbeat_ticks);
        self
    }

    /// Splits feeds so that the sizes of their tuples add up to at most this. A larger tuple
    /// travels alone. Default: no limit.
    #[must_use]
    pub const fn with_feed_bytes(mut self, feed_bytes: u64) -> Self {
        self.feed_bytes = feed_bytes;
        self
    }

    /// Keeps a tuple until its effects are safe, and returns its sequence number. The arguments
    /// are those of [`Queue::push`].
    ///
    /// # Errors
    ///
    /// Hands the tuple back. After [`QueueError::Full`], try again when a status has come. After
    /// [`QueueError::WindowTooLarge`], only a larger queue helps.
    pub fn push(
        &mut self,
        at: Tick,
        tuple: T,
        bytes: u32,
        reprocess_ticks: Option<u64>,
    ) -> Result<u64, Refused<T>> {
        self.queue.push(at, tuple, bytes, reprocess_ticks).map_err(|mut refused| {
            if refused.error == QueueError::Full && self.is_settled() {
                refused.error = QueueError::WindowTooLarge;
            }
            refused
        })
    }

    /// Takes a replica's status. An old or repeated one is harmless.
    ///
    /// # Errors
    ///
    /// [`Refusal::OldEpoch`], [`Refusal::Stranger`] or [`Refusal::Ahead`]. Nothing changed.
    pub fn receive(&mut self, at: Tick, status: Status) -> Result<(), Refusal> {
        let head = self.queue.held().end;
        let (role, member) = match &mut self.standby {
            _ if status.epoch < self.epoch => return Err(Refusal::OldEpoch),
            _ if status.from == self.primary.id => (Role::Primary, &mut self.primary),
            Some(standby) if status.from == standby.id => (Role::Standby, standby),
            _ => return Err(Refusal::Stranger),
        };
        let issued = status.epoch == self.epoch && status.serial <= self.serial;
        if !issued || status.next > head || !status.checkpoint.is_within(head) {
            return Err(Refusal::Ahead);
        }
        if role == Role::Primary {
            self.queue.trim(at, status.checkpoint.trim).map_err(|_| Refusal::Ahead)?;
            self.checkpoint = self.checkpoint.join(status.checkpoint);
        }
        member.missed_heartbeats = 0;
        if status.serial < member.fresh_from {
            return Ok(());
        }
        (member.next, member.fresh_from) = (status.next, status.serial);
        if role == Role::Standby {
            confirm(&mut self.queue, at, &status);
        }
        if status.gap {
            // Feeds already on their way will show the same gap.
            (member.sent, member.fresh_from) = (0, self.serial.saturating_add(1));
        }
        Ok(())
    }

    /// Lets time pass and the rule decide, and returns the next feed to send.
    ///
    /// If the settings give a detection time, no feed of several tuples takes more than half of it
    /// to process. A replica then answers during a long replay, and is not taken for dead in turn.
    pub fn poll_feed(&mut self, at: Tick) -> Option<Feed<Tuples<'_, T>>> {
        let prices = self.queue.update(at).plan.prices;
        self.advance(at);
        let (held, heartbeat_ticks) = (self.queue.held(), self.heartbeat_ticks());
        let is_due = |member: &Member, unsent: &Range<u64>| {
            member.since_heartbeat_ticks >= heartbeat_ticks || !unsent.is_empty()
        };
        let unsent = self.primary.sent.max(self.primary.next).max(held.start)..held.end;
        let (role, member, sequences) = if is_due(&self.primary, &unsent) {
            (Role::Primary, &mut self.primary, unsent)
        } else {
            let standby = self.standby.as_mut()?;
            let mut unsent = self.queue.unconfirmed();
            unsent.start = unsent.start.max(standby.sent).min(unsent.end);
            if unsent.is_empty()
                && let Some(shipment) = self.queue.ship(at)
            {
                unsent = shipment.sequences;
            }
            is_due(standby, &unsent).then_some((Role::Standby, standby, unsent))?
        };

        let first = sequences.start;
        let detection_ticks = self.queue.settings().detection_ticks();
        let tuples = Tuples::within(self.queue.slots(), sequences, |load| {
            load.bytes() <= self.feed_bytes
                && (detection_ticks == 0 || prices.work_ticks(load) <= detection_ticks / 2)
        });
        member.sent = tuples.end();
        let late_ticks = member.since_heartbeat_ticks.checked_sub(heartbeat_ticks);
        if let Some(late_ticks) = late_ticks {
            // Keep the beat after a late poll, so that detection takes as long as was planned.
            member.since_heartbeat_ticks =
                if late_ticks < heartbeat_ticks { late_ticks } else { 0 };
            member.missed_heartbeats = member.missed_heartbeats.saturating_add(1);
        }
        let heartbeat = late_ticks.is_some();
        self.serial = self.serial.saturating_add(1);
        let feed = Feed::new(member.id, role, self.epoch, held.end, first, tuples);
        Some(Feed { serial: self.serial, heartbeat, checkpoint: self.checkpoint, ..feed })
    }

    fn advance(&mut self, at: Tick) {
        let elapsed_ticks = self.clock.advance(at);
        for member in [Some(&mut self.primary), self.standby.as_mut()].into_iter().flatten() {
            member.since_heartbeat_ticks =
                member.since_heartbeat_ticks.saturating_add(elapsed_ticks);
        }
    }

    fn heartbeat_ticks(&self) -> u64 {
        self.heartbeat_ticks.map_or(self.queue.settings().interval_ticks(), u64::from)
    }

    /// How long the caller may sleep after [`poll_feed`](Self::poll_feed) returns `None`, if no
    /// tuple or status comes.
    pub fn idle_ticks(&self) -> u64 {
        let standby_ticks = self.standby.map_or(0, |standby| standby.since_heartbeat_ticks);
        let since_ticks = self.primary.since_heartbeat_ticks.max(standby_ticks);
        self.heartbeat_ticks()
            .saturating_sub(since_ticks)
            .min(self.queue.settings().interval_ticks())
    }

    /// Makes `id` the standby, in place of any other. It may be new, or a former primary.
    ///
    /// # Errors
    ///
    /// [`MembershipError::AlreadyPrimary`].
    pub fn attach_standby(&mut self, at: Tick, id: ReplicaId) -> Result<(), MembershipError> {
        if id == self.primary.id {
            return Err(MembershipError::AlreadyPrimary);
        }
        self.detach_standby(at);
        self.standby = Some(Member::new(id, self.checkpoint.trim, self.serial));
        Ok(())
    }

    /// Stops shipping to the standby, if there is one.
    pub fn detach_standby(&mut self, at: Tick) {
        self.standby = None;
        self.queue.mark_standby_replaced(at);
    }

    /// Promotes the standby under a new epoch, and returns the tuples that will be replayed to
    /// it. It is safe to be wrong about the old primary's death.
    ///
    /// # Errors
    ///
    /// [`MembershipError::NoStandby`] or [`MembershipError::TermsExhausted`]. Nothing changed.
    pub fn fail_over(&mut self, at: Tick) -> Result<Range<u64>, MembershipError> {
        let standby = self.standby.ok_or(MembershipError::NoStandby)?;
        self.epoch.term = self.epoch.term.checked_add(1).ok_or(MembershipError::TermsExhausted)?;
        let replay = self.queue.to_replay();
        self.primary = Member::new(standby.id, replay.start, self.serial);
        self.detach_standby(at);
        Ok(replay)
    }

    /// The primary.
    pub const fn primary(&self) -> Member {
        self.primary
    }

    /// The standby, if one is attached.
    pub const fn standby(&self) -> Option<Member> {
        self.standby
    }

    /// The epoch in force.
    pub const fn epoch(&self) -> Epoch {
        self.epoch
    }

    /// Whether every output of every tuple so far is delivered, so that it is safe to stop.
    pub const fn is_settled(&self) -> bool {
        self.checkpoint.settled == self.queue.held().end
    }

    /// The queue's report, in which recovery is also at risk while there is no standby.
    pub fn report(&self) -> Report {
        let report = self.queue.report();
        Report { at_risk: report.at_risk || self.standby.is_none(), ..report }
    }

    /// The queue, to look at.
    pub const fn queue(&self) -> &Queue<T, S, R> {
        &self.queue
    }

    /// See [`Queue::set_settings`].
    pub const fn set_settings(&mut self, settings: Settings) {
        self.queue.set_settings(settings);
    }

    /// See [`Queue::measure_reprocess`].
    pub fn measure_reprocess(&mut self, at: Tick, tuples: u32, total_ticks: u64) {
        self.queue.measure_reprocess(at, tuples, total_ticks);
    }

    /// See [`Queue::measure_resend`].
    pub fn measure_resend(&mut self, at: Tick, tuples: u32, total_ticks: u64) {
        self.queue.measure_resend(at, tuples, total_ticks);
    }
}

/// Tells the queue what the standby has and lacks.
fn confirm<T, S, R>(queue: &mut Queue<T, S, R>, at: Tick, status: &Status)
where
    S: AsRef<[Slot<T>]> + AsMut<[Slot<T>]>,
    R: Rule,
{
    // It lacks what it once confirmed, so it has restarted.
    if status.gap && status.next.max(queue.held().start) < queue.to_replay().start {
        queue.mark_standby_replaced(at);
    }
    // A former primary has tuples that were never shipped.
    if queue.confirm(at, status.next).is_err() {
        let _ = queue.confirm(at, queue.unshipped().start);
    }
    if status.gap {
        queue.mark_lost(at);
    }
}

/// A change of roles that upstream refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum MembershipError {
    /// There is no standby to promote. Attach one, even an empty one, and try again.
    NoStandby,
    /// The primary cannot be its own standby.
    AlreadyPrimary,
    /// The term is `u32::MAX`. Epochs never wrap.
    TermsExhausted,
}

impl fmt::Display for MembershipError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoStandby => "there is no standby to promote",
            Self::AlreadyPrimary => "the primary cannot be its own standby",
            Self::TermsExhausted => "the terms are used up; start a new stream",
        })
    }
}

impl core::error::Error for MembershipError {}
