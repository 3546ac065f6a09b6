use crate::Tick;

/// A clock that stays behind for this many readings has been reset, however short its step.
const STALE_READINGS: u8 = 64;

/// Turns timestamps into elapsed time that is never negative and never huge.
///
/// No time passes at the first reading, or at one stamped in the past. After a small step back
/// (an interrupt racing a task) the latest time is kept. After a reset, time runs from the new
/// reading. A step is a reset when it goes more than halfway back to zero, or when 64 readings
/// in a row stay behind; neither test depends on the unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Clock {
    /// `u64::MAX` before the first reading, which sends that reading down the rare path.
    latest: Tick,
    steps_back: u32,
    stale_run: u8,
    started: bool,
}

impl Clock {
    /// A clock that starts at its first reading.
    pub const fn new() -> Self {
        Self { latest: Tick(u64::MAX), steps_back: 0, stale_run: 0, started: false }
    }

    /// Takes a reading and returns the ticks that have passed since the latest one.
    #[inline(always)]
    pub const fn advance(&mut self, now: Tick) -> u64 {
        match now.checked_since(self.latest) {
            Some(elapsed) => {
                self.latest = now;
                self.stale_run = 0;
                elapsed
            }
            None => {
                self.step_back(now);
                0
            }
        }
    }

    #[cold]
    const fn step_back(&mut self, now: Tick) {
        if self.started {
            self.steps_back = self.steps_back.saturating_add(1);
        }
        self.started = true;
        self.stale_run = self.stale_run.wrapping_add(1);
        let first = self.steps_back == 0;
        if first || now.0 < self.latest.0 / 2 || self.stale_run >= STALE_READINGS {
            self.latest = now;
            self.stale_run = 0;
        }
    }

    /// The time that the clock stands at, or `None` before the first reading.
    #[inline]
    pub const fn now(&self) -> Option<Tick> {
        if self.started { Some(self.latest) } else { None }
    }

    /// How many readings were stamped in the past, up to `u32::MAX`.
    #[inline]
    pub const fn steps_back(&self) -> u32 {
        self.steps_back
    }
}

impl Default for Clock {
    fn default() -> Self {
        Self::new()
    }
}
