//! Flow control: how much may be on its way to one replica.
//!
//! A replica is given up when it is silent for the detection time, so nothing may keep it, or the
//! link to it, busy for that long. Messages are counted into *portions*, of which three may be
//! unanswered. A portion should take an eighth of the detection time. Its size starts from what
//! upstream was told of costs, and then follows the time that answers really take.
//!
//! A replica drops everything after a lost message. So after a loss each message is a portion of
//! its own, and more may share one only as the link proves sound again.

use crate::settings::Settings;

const PORTIONS: usize = 3;
const PORTIONS_IN_DETECTION: u64 = 8;
/// An answer is late after this many portions' time, beyond that of an idle round trip.
const LATE_PORTIONS: u64 = 4;
/// An answer that is neither prompt nor late lets a portion grow by this share. Its delay may not be
/// the portions' doing, and they would otherwise stay as small as the last bad spell left them.
const PROBE_SHARE: u64 = 8;
/// The first portions on a link of unknown speed: 8 ms each at 1 Mbit/s.
const FIRST_BYTES: u64 = 1024;
/// A portion takes one more message for each run of this many without a loss, which keeps
/// repeats to about a tenth of the messages where losses are rare.
const CLEAN_RUN: u32 = 32;

/// What a message asks of the link and of the replica.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Size {
    pub(super) bytes: u64,
    pub(super) work_ticks: u64,
}

impl Size {
    pub(super) const NONE: Self = Self { bytes: 0, work_ticks: 0 };
    const UNLIMITED: Self = Self { bytes: u64::MAX, work_ticks: u64::MAX };

    pub(super) const fn fits(self, limit: Self) -> bool {
        self.bytes <= limit.bytes && self.work_ticks <= limit.work_ticks
    }

    fn with(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        let work_ticks = combine(self.work_ticks, other.work_ticks);
        Self { bytes: combine(self.bytes, other.bytes), work_ticks }
    }
}

/// Consecutive messages that are not all answered.
#[derive(Clone, Copy, Debug)]
struct Portion {
    size: Size,
    messages: u32,
    /// The last message's serial, its departure, and the position at which it ends.
    serial: u64,
    sent_at: u64,
    end: u64,
    state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Open,
    /// It has as many messages as the link's losses allow.
    Counted,
    Full,
    /// It is over the limit because one tuple is.
    Oversized,
}

#[derive(Clone, Debug)]
pub(super) struct Pacer {
    portions: [Option<Portion>; PORTIONS],
    /// The size of a portion, once answers have corrected it.
    learnt: Option<Size>,
    /// The shortest round trip seen.
    base_ticks: u64,
    /// Messages since the last loss, if there has been one.
    since_loss: Option<u32>,
}

impl Pacer {
    pub(super) const fn new() -> Self {
        Self { portions: [None; PORTIONS], learnt: None, base_ticks: u64::MAX, since_loss: None }
    }

    /// Whether it may ever hold a message back.
    pub(super) const fn is_active(&self, settings: &Settings) -> bool {
        settings.detection_ticks() > 0 || self.since_loss.is_some()
    }

    /// Whether another message may go. A heartbeat goes regardless, but empty.
    pub(super) fn has_room(&self) -> bool {
        self.portions.iter().any(|portion| portion.is_none_or(|it| it.state == State::Open))
    }

    /// The most for one message.
    pub(super) fn limit(&self, settings: &Settings) -> Size {
        if settings.detection_ticks() == 0 {
            return Size::UNLIMITED;
        }
        self.learnt.unwrap_or(Size {
            // With a time to resend, the work already covers the link.
            bytes: if settings.resend_ticks() > 0 { u64::MAX } else { FIRST_BYTES },
            work_ticks: settings.detection_ticks() / PORTIONS_IN_DETECTION,
        })
    }

    /// Counts a message that ends at position `end`. An empty heartbeat has no size.
    pub(super) fn sent(&mut self, now: u64, serial: u64, end: u64, size: Size, limit: Size) {
        let open = self.portions.iter().position(|it| it.is_some_and(|it| it.state == State::Open));
        let place = open.or_else(|| self.portions.iter().position(Option::is_none));
        let Some(portion) = place.and_then(|place| self.portions.get_mut(place)) else { return };

        let counts = u32::from(size != Size::NONE);
        self.since_loss = self.since_loss.map(|run| run.saturating_add(counts));
        let (before, messages) = portion.map_or((Size::NONE, 0), |it| (it.size, it.messages));
        let (total, messages) =
            (before.with(size, u64::saturating_add), messages.saturating_add(counts));
        let state = if !size.fits(limit) {
            State::Oversized
        } else if !total.with(size, u64::saturating_add).fits(limit) {
            State::Full
        } else if self.since_loss.is_some_and(|run| messages > run / CLEAN_RUN) {
            State::Counted
        } else {
            State::Open
        };
        *portion = Some(Portion { size: total, messages, serial, sent_at: now, end, state });
    }

    /// Every message up to `serial` has arrived or is lost. Returns the position at which that one
    /// ended, if it is known.
    pub(super) fn answered(&mut self, now: u64, serial: u64, settings: &Settings) -> Option<u64> {
        let timed = self.portions.into_iter().flatten().find(|it| it.serial == serial);
        if let Some(portion) = &timed {
            self.resize(portion, now.saturating_sub(portion.sent_at), settings);
        }
        for portion in &mut self.portions {
            portion.take_if(|it| it.serial <= serial);
        }
        timed.map(|portion| portion.end)
    }

    pub(super) const fn lost(&mut self) {
        self.since_loss = Some(0);
    }

    fn resize(&mut self, portion: &Portion, round_trip_ticks: u64, settings: &Settings) {
        let excess_ticks = round_trip_ticks.checked_sub(self.base_ticks);
        self.base_ticks = self.base_ticks.min(round_trip_ticks);
        let (Some(excess_ticks), State::Full | State::Oversized) = (excess_ticks, portion.state)
        else {
            return;
        };
        // Between them the portions also cover an idle round trip, or a long link would idle.
        let target_ticks = (settings.detection_ticks() / PORTIONS_IN_DETECTION)
            .saturating_add(self.base_ticks / PORTIONS as u64)
            .max(1);
        let limit = self.limit(settings);
        if excess_ticks > target_ticks.saturating_mul(LATE_PORTIONS) {
            self.learnt = Some(limit.with(portion.size, |limit, sent| limit.min(sent / 2)));
            if portion.state == State::Oversized {
                // Nothing smaller can be sent, so the path itself has become longer.
                self.base_ticks = round_trip_ticks;
            }
        } else if excess_ticks < target_ticks.saturating_mul(PORTIONS as u64) && !self.has_room() {
            let grown = |limit: u64, sent: u64| {
                let at_target = sent.saturating_mul(target_ticks).checked_div(excess_ticks);
                let probe = limit.saturating_add(limit.div_ceil(PROBE_SHARE));
                at_target.unwrap_or(u64::MAX).max(probe).min(sent.saturating_mul(2)).max(limit)
            };
            self.learnt = Some(limit.with(portion.size, grown));
        }
    }
}

#[cfg(test)]
mod tests;
