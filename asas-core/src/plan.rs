//! A decision in integers, so that it can be checked after every tuple.

use sample_path::Real;

use crate::whole::whole;
use crate::{Load, Rule, Settings};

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
    #[inline]
    pub(crate) fn new<F: Real>(resend: F, reprocess: F) -> Self {
        let price = |ticks: F| whole(ticks * F::from_u32(ONE_TICK as u32));
        Self { resend: price(resend), reprocess: price(reprocess) }
    }

    /// The time to resend and reprocess `load`.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    pub(crate) fn work_ticks(&self, load: &Load) -> u64 {
        let resend = times(self.resend, load.tuples);
        load.cost_ticks.saturating_add(resend).saturating_add(times(self.reprocess, load.unpriced))
    }

    /// At most what is left of `work_ticks` without `load`, found by additions alone.
    #[inline]
    fn least_after(&self, work_ticks: u64, load: &Load) -> u64 {
        if load.tuples != 1 || load.unpriced > 1 {
            return 0;
        }
        let reprocess = if load.unpriced == 1 { self.reprocess >> FRACTION_BITS } else { 0 };
        // Each price is rounded up by a tick.
        let most = (self.resend >> FRACTION_BITS).wrapping_add(reprocess).wrapping_add(2);
        work_ticks.saturating_sub(most).saturating_sub(load.cost_ticks)
    }
}

/// `count` times a price, to the nearest tick.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline)]
fn times(price: u64, count: u32) -> u64 {
    let low = u64::from(price as u32).wrapping_mul(count.into()).wrapping_add(ONE_TICK / 2);
    let high = (price >> 32).wrapping_mul(count.into());
    high.saturating_mul(ONE_TICK).saturating_add(low >> FRACTION_BITS)
}

/// What makes a shipment due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) enum Trigger {
    /// More than this many unshipped tuples, which is B − 1: all of them go.
    Over(u32),
    Never,
    /// Too much unshipped work: the oldest tuples go.
    Work(Thresholds),
}

impl Trigger {
    /// Whole batches of at least one tuple.
    pub(crate) const fn batch(tuples: u32) -> Self {
        Self::Over(tuples.wrapping_sub(1))
    }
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
    /// Ships everything. It is all zeros, so that it takes no flash.
    pub(crate) const INITIAL: Self =
        Self { trigger: Trigger::batch(1), prices: Prices { resend: 0, reprocess: 0 } };

    pub(crate) const fn batch(&self) -> Option<u32> {
        if let Trigger::Over(most) = self.trigger { Some(most.wrapping_add(1)) } else { None }
    }

    pub(crate) const fn threshold_ticks(&self) -> Option<u64> {
        if let Trigger::Work(work) = self.trigger { Some(work.soft_ticks) } else { None }
    }

    /// The sum of those of `oldest_first` that should leave now in one message.
    pub(crate) fn due<R: Rule>(
        &self,
        backlog: &Backlog,
        settings: &Settings,
        oldest_first: impl Iterator<Item = Load>,
    ) -> Load {
        let mut taken = Load::NONE;
        // At most the work that is left. It spares a long message two products for each tuple.
        let mut least_ticks = 0;
        for next in oldest_first {
            let with_next = taken.saturating_add(next);
            let wanted = match &self.trigger {
                Trigger::Never => false,
                Trigger::Over(most) => taken.tuples < batch_size(most.wrapping_add(1), backlog),
                Trigger::Work(_) if !R::WEIGHS_WORK => true,
                Trigger::Work(work) => {
                    let enough = work.enough_ticks(backlog, settings, &taken, &with_next);
                    if enough.is_some_and(|ticks| least_ticks <= ticks) {
                        least_ticks = self.prices.work_ticks(&backlog.unshipped.without(&taken));
                    }
                    let wanted = enough.is_none_or(|ticks| least_ticks > ticks);
                    least_ticks = self.prices.least_after(least_ticks, &next);
                    wanted
                }
            };
            if !wanted || taken.tuples >= backlog.unshipped.tuples {
                break;
            }
            taken = with_next;
        }
        taken
    }
}

impl Thresholds {
    /// How much work may be left for a message that holds `taken` not to grow to `with_next`.
    /// `None` means that it grows whatever is left.
    #[inline]
    fn enough_ticks(
        &self,
        backlog: &Backlog,
        settings: &Settings,
        taken: &Load,
        with_next: &Load,
    ) -> Option<u64> {
        if 0 < taken.tuples && taken.tuples < settings.chunk {
            return None;
        }
        // Only a message's first chunk may overdraw the bandwidth.
        let bytes = with_next.bytes.saturating_add(settings.overhead_bytes.into());
        let needed = if taken.tuples == 0 { 1 } else { bytes };
        let affordable = needed <= self.spare_until_bytes.saturating_sub(backlog.shipped_bytes);
        if taken.tuples < backlog.lost {
            (!affordable && self.hard_ticks == u64::MAX).then_some(u64::MAX)
        } else if affordable {
            Some(self.soft_ticks)
        } else {
            Some(self.soft_ticks.max(self.hard_ticks))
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
