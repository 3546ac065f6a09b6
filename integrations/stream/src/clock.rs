use std::time::Instant;

use abr_core::Tick;

/// A monotonic clock, in any unit. A closure that returns a [`Tick`] is one.
pub trait Clock {
    /// The time now.
    fn now(&self) -> Tick;
}

impl<F: Fn() -> Tick> Clock for F {
    fn now(&self) -> Tick {
        self()
    }
}

/// Nanoseconds of [`Instant`] since this value was made.
#[derive(Clone, Copy, Debug)]
pub struct SystemClock(Instant);

impl Default for SystemClock {
    fn default() -> Self {
        Self(Instant::now())
    }
}

impl Clock for SystemClock {
    #[inline]
    fn now(&self) -> Tick {
        Tick(self.0.elapsed().as_nanos().try_into().unwrap_or(u64::MAX))
    }
}
