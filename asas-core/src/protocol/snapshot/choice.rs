//! Inputs or a snapshot: which brings the standby forward in fewer bytes.
//!
//! The recovery limit and the queue leave *room* for so many inputs that the standby lacks. While a
//! snapshot travels, *lag* more arrive. One that is started as late as may be therefore stands in
//! for room − lag inputs, and is the better way if it is smaller than they are.

use core::num::NonZeroU64;

use crate::load::Load;
use crate::protocol::upstream::Upstream;
use crate::ring::Slot;
use crate::rules::Rule;

/// The mean size and cost of an input are those of about this many of the latest.
const REMEMBERED_INPUTS: u32 = 256;
/// Where state reaches back less than this many rooms, inputs are shipped as late as the rule
/// allows, since a good share of them may be trimmed first.
const LONG_ROOMS: u64 = 4;
/// This share of the queue is kept free, so that an uneven transfer does not hold up the input.
const QUEUE_SLACK: u64 = 16;
/// With no room left, inputs are shipped by this share of it, which the rule's margin covers.
const LEAST_SHIPMENT: u64 = 20;
/// An early start may waste this share of the bytes that arrive during a lag.
const HEADSTART_SHARE: u64 = 8;
/// The lag falls by this share of the way to each shorter one that is measured.
const LAG_FALL: u64 = 8;
/// While inputs are shipped, it falls by this share each time, so that snapshots are tried again.
const LAG_FADE: u64 = 64;

/// How a standby is kept up to date. One that has fallen behind the queue always gets a snapshot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum SnapshotPolicy {
    /// By inputs or by snapshots, whichever holds the recovery limit in fewer bytes at the time.
    #[default]
    FewestBytes,
    /// By inputs.
    InputsOnly,
    /// By a snapshot every so many ticks, and whatever inputs the rule ships in between.
    Every(NonZeroU64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Wait,
    /// So many of the oldest.
    ShipInputs(u64),
    TakeSnapshot,
}

#[derive(Clone, Debug)]
pub(super) struct Choice {
    /// The latest inputs, in two halves, and the sequence number after them.
    recent: [Load; 2],
    seen: u64,
    lag: u64,
    /// As of the last [`observe`](Self::observe).
    room: u64,
    /// How many inputs the state reaches back.
    reach: u64,
    pub(super) is_long: bool,
    /// How many more inputs the recovery limit, and the queue, have room for.
    left_in_limit: u64,
    left_in_queue: u64,
}

impl Choice {
    pub(super) const fn new() -> Self {
        let recent = [Load::NONE; 2];
        Self {
            recent,
            seen: 0,
            lag: 0,
            room: 0,
            reach: 0,
            is_long: false,
            left_in_limit: 0,
            left_in_queue: 0,
        }
    }

    pub(super) fn observe<T, S, R: Rule>(&mut self, upstream: &Upstream<T, S, R>)
    where
        S: AsRef<[Slot<T>]> + AsMut<[Slot<T>]>,
    {
        let (queue, checkpoint) = (upstream.queue(), upstream.checkpoint());
        let (report, held) = (queue.report(), queue.held());
        let [older, newer] = self.recent;
        let newer = newer.saturating_add(queue.load(self.seen..held.end));
        let is_half = newer.tuples() >= REMEMBERED_INPUTS / 2;
        self.recent = if is_half { [newer, Load::NONE] } else { [older, newer] };
        self.seen = held.end;

        let recent = self.recent();
        let recent_ticks = report.decision.plan.prices.work_ticks(&recent);
        let inputs_in = |ticks: u64| {
            ticks
                .saturating_mul(recent.tuples().into())
                .checked_div(recent_ticks)
                .unwrap_or(u64::MAX)
        };
        let capacity = queue.capacity() as u64;
        let queue_room = capacity.saturating_sub(capacity / QUEUE_SLACK);
        let threshold_ticks = report.decision.threshold_ticks();
        self.room = threshold_ticks.map_or(u64::MAX, inputs_in).min(queue_room);

        let work_ticks = report.recovery_ticks.saturating_sub(queue.settings().detection_ticks());
        self.left_in_limit =
            threshold_ticks.map_or(u64::MAX, |it| inputs_in(it.saturating_sub(work_ticks)));
        self.left_in_queue = queue_room.saturating_sub(report.held.into());
        self.reach = checkpoint.settled.saturating_sub(checkpoint.trim);
        self.is_long = checkpoint.trim < held.start
            || u64::from(report.held) >= capacity / 2
            || self.reach >= self.room.saturating_mul(LONG_ROOMS);
    }

    fn recent(&self) -> Load {
        self.recent.into_iter().sum()
    }

    /// The bytes of so many inputs.
    fn bytes_of(&self, inputs: u64) -> u64 {
        let recent = self.recent();
        inputs.saturating_mul(recent.bytes()).checked_div(recent.tuples().into()).unwrap_or(0)
    }

    /// The most that any snapshot can save.
    pub(super) fn room_bytes(&self) -> u64 {
        self.bytes_of(self.room)
    }

    /// What to do about `unshipped` inputs, of which the primary has been sent `covered`, if a
    /// snapshot would take `snapshot_bytes` on the link.
    pub(super) fn step(&mut self, unshipped: u64, covered: u64, snapshot_bytes: u64) -> Step {
        let period = self.room.saturating_sub(self.lag);
        // A window may end at any moment, and its inputs be trimmed. So they are shipped until they
        // have cost what a snapshot would, which at worst wastes as much as one.
        let has_paid = snapshot_bytes <= self.bytes_of(self.reach.saturating_sub(self.room));
        if unshipped == 0 {
            Step::Wait
        } else if snapshot_bytes < self.bytes_of(period) && (self.is_long || has_paid) {
            let is_ripe =
                covered >= unshipped.min(period) && snapshot_bytes < self.bytes_of(covered);
            let is_pressed = self.left_in_queue <= self.lag
                || self.left_in_limit
                    <= self.lag.saturating_add(self.headstart(period, snapshot_bytes));
            if is_pressed && is_ripe { Step::TakeSnapshot } else { Step::Wait }
        } else if self.is_long && unshipped >= self.room / 2 {
            // Each has to go in the end, and many in one feed share its overhead.
            self.lag = self.lag.saturating_sub(self.lag.div_ceil(LAG_FADE));
            // But a feed is confirmed only at its end, and what arrives meanwhile must find room.
            let free = self.room.saturating_sub(unshipped);
            Step::ShipInputs(unshipped.min(free.max(self.room / LEAST_SHIPMENT).max(1)))
        } else {
            Step::Wait
        }
    }

    /// If a snapshot is late, the rule ships inputs meanwhile. So a small one starts up to a lag
    /// early, by as many inputs as waste only a share of the lag's bytes.
    fn headstart(&self, period: u64, snapshot_bytes: u64) -> u64 {
        let to_waste = self.bytes_of(self.lag) / HEADSTART_SHARE;
        to_waste
            .saturating_mul(period)
            .checked_div(snapshot_bytes)
            .unwrap_or(u64::MAX)
            .min(self.lag)
    }

    /// So many inputs arrived while a snapshot travelled.
    pub(super) fn measure_lag(&mut self, inputs: u64) {
        let fall = self.lag.saturating_sub(inputs).div_ceil(LAG_FALL);
        self.lag = self.lag.saturating_sub(fall).max(inputs);
    }
}

#[cfg(test)]
mod tests;
