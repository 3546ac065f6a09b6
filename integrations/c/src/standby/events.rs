//! Standby events as C reports them.

use asas_core::{Event, EventError, Load, Tick};

use crate::status::*;
use crate::{Result, required};

/// Event: the load went to the primary and joined the output queue.
pub const PATHTUNE_STANDBY_QUEUED: u32 = 0;
/// Event: the oldest unshipped tuples left for the standby, in one message.
pub const PATHTUNE_STANDBY_SHIPPED: u32 = 1;
/// Event: the standby has the oldest unconfirmed tuples. Leave out those already trimmed. If the
/// link gives no confirmations, report this after each shipment.
pub const PATHTUNE_STANDBY_CONFIRMED: u32 = 2;
/// Event: the oldest tuples left the queue, shipped or not.
pub const PATHTUNE_STANDBY_TRIMMED: u32 = 3;
/// Measurement: sending the load's `tuples` took its `cost_ticks`.
pub const PATHTUNE_STANDBY_RESEND_TIME: u32 = 4;
/// Measurement: the operator took the load's `cost_ticks` over its `tuples`.
pub const PATHTUNE_STANDBY_REPROCESS_TIME: u32 = 5;
/// Measurement: a shipment was confirmed the load's `cost_ticks` after it left.
pub const PATHTUNE_STANDBY_CONFIRMATION_DELAY: u32 = 6;
/// Event without a load: time passed.
pub const PATHTUNE_STANDBY_TICK: u32 = 7;
/// Event without a load: every unconfirmed shipment is given up, and is unshipped again.
pub const PATHTUNE_STANDBY_LOST: u32 = 8;
/// Event without a load: an empty standby took over, so the whole queue is unshipped again.
pub const PATHTUNE_STANDBY_REPLACED: u32 = 9;

/// Some tuples. Loads add up field by field; report tuples with what they were queued with.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct StandbyLoad {
    /// How many.
    tuples: u32,
    /// How many of them carry an estimate. The others are charged the measured mean.
    priced: u32,
    /// Their size.
    bytes: u64,
    /// The sum of those estimates of the time to reprocess.
    cost_ticks: u64,
    /// Zero.
    reserved: [u32; 2],
}

const _: () = assert!(size_of::<StandbyLoad>() == 32);

impl StandbyLoad {
    fn understood(&self) -> Result<&Self> {
        if matches!(self.reserved, [0, 0]) { Ok(self) } else { Err(PATHTUNE_UNKNOWN_VALUE) }
    }

    pub fn checked(&self) -> Result<Load> {
        self.understood()?;
        let unpriced = self.tuples.checked_sub(self.priced).ok_or(PATHTUNE_BAD_LOAD)?;
        if self.priced == 0 && self.cost_ticks > 0 {
            return Err(PATHTUNE_BAD_LOAD);
        }
        let priced = Load::new(self.priced, self.bytes).with_cost(self.cost_ticks);
        Ok(priced.saturating_add(Load::new(unpriced, 0)))
    }

    /// `sum`, which is that of the first few `parts`. Only they tell how many tuples are priced.
    pub fn of_first(sum: Load, mut parts: impl Iterator<Item = Self>) -> Self {
        let (mut tuples, mut priced) = (0u32, 0u32);
        while tuples < sum.tuples()
            && let Some(part) = parts.next()
        {
            tuples = tuples.saturating_add(part.tuples);
            priced = priced.saturating_add(part.priced);
        }
        Self {
            tuples: sum.tuples(),
            priced,
            bytes: sum.bytes(),
            cost_ticks: sum.cost_ticks(),
            reserved: [0; 2],
        }
    }
}

pub fn event(at: u64, kind: u32, load: Option<&StandbyLoad>) -> Result<Event> {
    let (at, load) = (Tick(at), required(load).and_then(StandbyLoad::understood));
    Ok(match kind {
        PATHTUNE_STANDBY_QUEUED => Event::queued(at, load?.checked()?),
        PATHTUNE_STANDBY_SHIPPED => Event::shipped(at, load?.checked()?),
        PATHTUNE_STANDBY_CONFIRMED => Event::confirmed(at, load?.checked()?),
        PATHTUNE_STANDBY_TRIMMED => Event::trimmed(at, load?.checked()?),
        PATHTUNE_STANDBY_RESEND_TIME => Event::resend_time(at, load?.tuples, load?.cost_ticks),
        PATHTUNE_STANDBY_REPROCESS_TIME => {
            Event::reprocess_time(at, load?.tuples, load?.cost_ticks)
        }
        PATHTUNE_STANDBY_CONFIRMATION_DELAY => Event::confirmation_delay(at, load?.cost_ticks),
        PATHTUNE_STANDBY_TICK => Event::tick(at),
        PATHTUNE_STANDBY_LOST => Event::lost(at),
        PATHTUNE_STANDBY_REPLACED => Event::standby_replaced(at),
        _ => return Err(PATHTUNE_UNKNOWN_VALUE),
    })
}

pub fn status(error: EventError) -> Status {
    match error {
        EventError::ShippedTooMuch => PATHTUNE_SHIPPED_TOO_MUCH,
        EventError::ConfirmedTooMuch => PATHTUNE_CONFIRMED_TOO_MUCH,
        EventError::TrimmedTooMuch => PATHTUNE_TRIMMED_TOO_MUCH,
        EventError::Overflow => PATHTUNE_OVERFLOW,
        _ => PATHTUNE_REFUSED,
    }
}
