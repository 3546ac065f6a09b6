//! A decision in integers, so that it can be checked after every tuple.

use sample_path::Real;

use crate::load::Load;
use crate::settings::Settings;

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
    /// The ticks to resend a tuple, and to reprocess one that carries no estimate.
    pub(crate) fn new<F: Real>(resend: F, reprocess: F) -> Self {
        let price = |ticks: F| (ticks * F::from_u32(ONE_TICK as u32)).saturating_u64();
        Self { resend: price(resend), reprocess: price(reprocess) }
    }

    /// The time to resend and reprocess `load`.
    pub(crate) fn work_ticks(&self, load: &Load) -> u64 {
        let resend = times(self.resend, load.tuples);
        load.cost_ticks.saturating_add(resend).saturating_add(times(self.reprocess, load.unpriced))
    }
}

/// `count` times a price, to the nearest tick.
fn times(price: u64, count: u32) -> u64 {
    if count == 0 {
        return 0;
    }
    let low = u64::from(price as u32).wrapping_mul(count.into()).wrapping_add(ONE_TICK / 2);
    if price >> 32 == 0 {
        return low >> FRACTION_BITS;
    }
    let high = (price >> 32).wrapping_mul(count.into());
    let whole = if high > u64::MAX >> FRACTION_BITS { u64::MAX } else { high << FRACTION_BITS };
    whole.saturating_add(low >> FRACTION_BITS)
}

/// What makes a shipment due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) enum Trigger {
    /// This many unshipped tuples, B, which is at least 1: all of them go.
    Batch(u32),
    Never,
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
    /// Ships everything.
    pub(crate) const INITIAL: Self =
        Self { trigger: Trigger::Batch(1), prices: Prices { resend: 0, reprocess: 0 } };

    pub(crate) const fn batch(&self) -> Option<u32> {
        if let Trigger::Batch(batch) = self.trigger { Some(batch) } else { None }
    }

    pub(crate) const fn threshold_ticks(&self) -> Option<u64> {
        if let Trigger::Work(work) = self.trigger { Some(work.soft_ticks) } else { None }
    }

    /// The sum of those of `oldest_first` that should leave now in one message. `weighs_work` is
    /// a constant of the rule, which leaves the code for thresholds out of firmware without them.
    #[inline]
    pub(crate) fn due(
        &self,
        backlog: &Backlog,
        settings: &Settings,
        weighs_work: bool,
        oldest_first: impl Iterator<Item = Load>,
    ) -> Load {
        let mut taken = Load::NONE;
        for next in oldest_first {
            if taken.tuples >= backlog.unshipped.tuples {
                break;
            }
            let with_next = taken.saturating_add(next);
            let wanted = match &self.trigger {
                Trigger::Never => false,
                Trigger::Batch(batch) => taken.tuples < batch_size(*batch, backlog),
                Trigger::Work(_) if !weighs_work => true,
                Trigger::Work(_) if 0 < taken.tuples && taken.tuples < settings.chunk => true,
                Trigger::Work(limits) => {
                    // Only a message's first chunk may overdraw the bandwidth.
                    let spare = limits.spare_until_bytes.saturating_sub(backlog.shipped_bytes);
                    let payload = spare.checked_sub(settings.overhead_bytes.into());
                    let fits = payload.is_some_and(|most| with_next.bytes <= most);
                    let affordable = if taken.tuples == 0 { spare > 0 } else { fits };
                    let left_ticks = self.prices.work_ticks(&backlog.unshipped.without(&taken));
                    limits.wants(left_ticks, taken.tuples < backlog.lost, affordable)
                }
            };
            if !wanted {
                break;
            }
            taken = with_next;
        }
        taken
    }
}

impl Thresholds {
    /// Whether the oldest tuple of a backlog of `work_ticks` should go.
    fn wants(&self, work_ticks: u64, was_lost: bool, affordable: bool) -> bool {
        if was_lost {
            affordable || self.hard_ticks < u64::MAX
        } else {
            work_ticks > self.soft_ticks && (affordable || work_ticks > self.hard_ticks)
        }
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
