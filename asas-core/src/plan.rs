//! A decision in integers, so that it can be checked after every tuple.

use sample_path::Real;

use crate::{Load, Settings};

/// Mean costs keep 16 binary places, since a tuple may take far less than a tick.
const FRACTION_BITS: u32 = 16;
const ONE_TICK: u64 = 1 << FRACTION_BITS;

/// What one tuple adds to recovery, in fractions of a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct Prices {
    resend: u64,
    reprocess: u64,
}

impl Prices {
    /// The measured means, or the settings' figures where nothing is measured yet.
    pub(crate) fn new<F: Real>(resend: Option<F>, reprocess: Option<F>, of: &Settings) -> Self {
        Self {
            resend: price(resend, of.resend_ticks),
            reprocess: price(reprocess, of.reprocess_ticks),
        }
    }

    /// The time to resend and reprocess `load`.
    pub(crate) fn work_ticks(&self, load: &Load) -> u64 {
        let resend = times(self.resend, load.tuples);
        load.cost_ticks.saturating_add(resend).saturating_add(times(self.reprocess, load.unpriced))
    }
}

fn price<F: Real>(measured: Option<F>, assumed_ticks: u64) -> u64 {
    match measured {
        Some(mean) => whole(mean * F::from_u32(ONE_TICK as u32)),
        None => assumed_ticks.saturating_mul(ONE_TICK),
    }
}

/// `count` times a price, to the nearest tick.
fn times(price: u64, count: u32) -> u64 {
    let low = u64::from(price as u32).wrapping_mul(count.into()).wrapping_add(ONE_TICK / 2);
    let high = (price >> 32).wrapping_mul(count.into());
    high.saturating_mul(ONE_TICK).saturating_add(low >> FRACTION_BITS)
}

/// The whole part of `value`, limited to the range of `u64`; NaN gives zero.
pub(crate) fn whole<F: Real>(value: F) -> u64 {
    let word = F::from_f32(4_294_967_296.0);
    let high = (value / word).saturating_u32();
    let low = (value - F::from_u32(high) * word).saturating_u32();
    u64::from(high) << 32 | u64::from(low)
}

/// What makes a shipment due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) enum Trigger {
    Never,
    /// This many unshipped tuples: all of them go.
    Batch(u32),
    /// Too much unshipped work: the oldest tuples go.
    Work(Thresholds),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct Thresholds {
    /// Work above this is shipped while bandwidth is to spare.
    pub(crate) soft_ticks: u64,
    /// Work above this is shipped whatever it costs; `u64::MAX` when bandwidth comes first.
    pub(crate) hard_ticks: u64,
    /// Bandwidth is to spare until the bytes shipped since the start reach this.
    pub(crate) spare_until_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct Plan {
    pub(crate) trigger: Trigger,
    pub(crate) prices: Prices,
}

/// The queue as a plan needs to see it.
pub(crate) struct Backlog {
    pub(crate) unshipped: Load,
    /// How many of the oldest unshipped tuples were lost on the way, and are due for that reason.
    pub(crate) lost: u32,
    pub(crate) shipped_bytes: u64,
}

impl Plan {
    pub(crate) const INITIAL: Self =
        Self { trigger: Trigger::Batch(1), prices: Prices { resend: 0, reprocess: 0 } };

    pub(crate) const fn batch(&self) -> Option<u32> {
        if let Trigger::Batch(batch) = self.trigger { Some(batch) } else { None }
    }

    pub(crate) const fn threshold_ticks(&self) -> Option<u64> {
        if let Trigger::Work(work) = self.trigger { Some(work.soft_ticks) } else { None }
    }

    /// The sum of those of `oldest_first` that should leave now in one message.
    pub(crate) fn due(
        &self,
        backlog: &Backlog,
        settings: &Settings,
        oldest_first: impl Iterator<Item = Load>,
    ) -> Load {
        let mut taken = Load::NONE;
        for next in oldest_first {
            let with_next = taken.saturating_add(next);
            let wanted = match &self.trigger {
                Trigger::Never => false,
                Trigger::Batch(batch) => taken.tuples < batch_size(*batch, backlog),
                Trigger::Work(work) => self.wants(work, backlog, settings, &taken, &with_next),
            };
            if !wanted || taken.tuples >= backlog.unshipped.tuples {
                break;
            }
            taken = with_next;
        }
        taken
    }

    /// Whether a message that holds `taken` should grow to `with_next`.
    fn wants(
        &self,
        work: &Thresholds,
        backlog: &Backlog,
        settings: &Settings,
        taken: &Load,
        with_next: &Load,
    ) -> bool {
        if 0 < taken.tuples && taken.tuples < settings.chunk {
            return true;
        }
        let left_ticks = self.prices.work_ticks(&backlog.unshipped.without(taken));
        let lost = taken.tuples < backlog.lost;
        if left_ticks <= work.soft_ticks && !lost {
            return false;
        }
        // Only a message's first chunk may overdraw the bandwidth.
        let bytes = with_next.bytes.saturating_add(settings.overhead_bytes.into());
        let needed = if taken.tuples == 0 { 1 } else { bytes };
        needed <= work.spare_until_bytes.saturating_sub(backlog.shipped_bytes)
            || left_ticks > work.hard_ticks
            || (lost && work.hard_ticks < u64::MAX)
    }
}

/// A backlog of several batches leaves as several messages, and the last takes the remainder.
fn batch_size(batch: u32, backlog: &Backlog) -> u32 {
    match backlog.unshipped.tuples.checked_sub(batch) {
        None => backlog.lost,
        Some(rest) if rest < batch => backlog.unshipped.tuples,
        Some(_) => batch,
    }
}
