use crate::tick::Tick;

/// A clock that stays behind for this many readings has been reset, however short its step.
const STALE_READINGS: u8 = 64;

/// A step forward is a leap if it is longer than about this many recent steps together.
const RECENT_STEPS: u64 = 256;

/// Turns timestamps into elapsed time that is never negative.
///
/// | A reading that is | Gives |
/// |---|---|
/// | the first | no time |
/// | later than the last | the difference |
/// | a little earlier, as when an interrupt races a task | no time; the later one is kept |
/// | a *reset*: over halfway back to zero, or the 64th in a row to stay behind | no time; the clock runs on from it |
/// | a *leap*: further ahead than the last 256 steps together | the difference |
///
/// A reset or a leap may be real, or one stray reading. Only the next different reading can tell,
/// so until then the clock is [in doubt](Self::is_in_doubt). If that reading is nearer to where
/// the clock stood before, the clock goes back there. No test depends on the length of a tick.
///
/// ```
/// use sample_path::{Clock, Tick};
///
/// let mut clock = Clock::new();
/// let elapsed = [9000, 9010, 0, 9020].map(|at| clock.advance(Tick(at)));
/// assert_eq!(elapsed, [0, 10, 0, 10]);
/// ```
///
/// A leap is given at once, which suits a timer: one that fires after a real sleep matters more
/// than one that fires early. For an estimate use a [`Timeline`], which waits for the verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Clock {
    state: State,
    stale_run: u8,
    steps_back: u32,
    latest: Tick,
    /// The sum of the steps so far, each fading over `RECENT_STEPS` later ones.
    recent_ticks: u64,
    /// Where the clock stood before the reset or leap that is in doubt.
    before_jump: Tick,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
enum State {
    Unstarted,
    Running,
    InDoubt,
}

impl Clock {
    /// A clock that starts at its first reading.
    pub const fn new() -> Self {
        let (latest, before_jump, state) = (Tick(0), Tick(0), State::Unstarted);
        Self { latest, before_jump, recent_ticks: 0, steps_back: 0, stale_run: 0, state }
    }

    /// Takes a reading and returns the ticks that have passed since the latest one.
    #[inline(always)]
    pub const fn advance(&mut self, now: Tick) -> u64 {
        match self.step(now) {
            Some(ticks) => ticks,
            None => self.judge(now),
        }
    }

    /// Takes an ordinary reading: the clock is running, and `now` is neither behind it nor a leap.
    #[inline(always)]
    const fn step(&mut self, now: Tick) -> Option<u64> {
        let (ticks, is_behind) = now.0.overflowing_sub(self.latest.0);
        if !matches!(self.state, State::Running) || is_behind || ticks > self.recent_ticks {
            return None;
        }
        (self.latest, self.stale_run) = (now, 0);
        if ticks > 0 {
            let kept = self.recent_ticks.wrapping_sub(self.recent_ticks / RECENT_STEPS);
            self.recent_ticks = kept.wrapping_add(ticks);
        }
        Some(ticks)
    }

    /// Takes any other reading.
    #[cold]
    #[inline(never)]
    const fn judge(&mut self, now: Tick) -> u64 {
        if !matches!(self.state, State::Running) {
            self.settle(now);
        }
        let Some(ticks) = now.checked_since(self.latest) else {
            self.step_back(now);
            return 0;
        };
        if ticks > self.recent_ticks {
            self.leap(ticks);
        }
        (self.latest, self.stale_run) = (now, 0);
        ticks
    }

    /// Starts the clock, or judges a jump by the reading after it. Gives the length of a real leap.
    #[cold]
    const fn settle(&mut self, now: Tick) -> u64 {
        let mut leap_ticks = 0;
        if matches!(self.state, State::Unstarted) {
            self.latest = now;
        } else if now.0 == self.latest.0 {
            // One stray reading often stamps several events.
            return 0;
        } else if self.jumped_astray(now) {
            if now.0 < self.latest.0 {
                self.steps_back = self.steps_back.saturating_add(1);
            }
            self.latest = self.before_jump;
        } else {
            leap_ticks = self.latest.0.saturating_sub(self.before_jump.0);
            self.recent_ticks = self.recent_ticks.saturating_add(leap_ticks);
        }
        self.state = State::Running;
        leap_ticks
    }

    /// Whether `now` is nearer to where the clock stood before the jump.
    const fn jumped_astray(&self, Tick(now): Tick) -> bool {
        let (before, after) = (self.before_jump.0, self.latest.0);
        if now < after {
            before < after && now.saturating_sub(before) < after.wrapping_sub(now)
        } else {
            before > after && before.saturating_sub(now) < now.wrapping_sub(after)
        }
    }

    const fn leap(&mut self, ticks: u64) {
        if self.recent_ticks == 0 {
            // The first step has nothing to be judged by, and stands for those before it.
            self.recent_ticks = ticks.saturating_mul(RECENT_STEPS);
        } else {
            (self.before_jump, self.state) = (self.latest, State::InDoubt);
        }
    }

    const fn step_back(&mut self, now: Tick) {
        self.steps_back = self.steps_back.saturating_add(1);
        self.stale_run = self.stale_run.saturating_add(1);
        if now.0 < self.latest.0 / 2 || self.stale_run >= STALE_READINGS {
            (self.before_jump, self.state) = (self.latest, State::InDoubt);
            (self.latest, self.stale_run) = (now, 0);
        }
    }

    /// The time that the clock stands at, or `None` before the first reading.
    #[inline]
    pub const fn now(&self) -> Option<Tick> {
        if matches!(self.state, State::Unstarted) { None } else { Some(self.latest) }
    }

    /// Whether it stands at a reset or a leap that no later reading has borne out yet. A span
    /// that starts or ends at such a time should not be measured.
    #[inline]
    pub const fn is_in_doubt(&self) -> bool {
        matches!(self.state, State::InDoubt)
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

/// A [`Clock`] for estimates: it says how long each state `S` lasted, and a stray reading adds
/// nothing. A leap is held back until the next reading bears it out, and is then given with the
/// state that it was spent in, so a real idle gap counts in full.
///
/// ```
/// use sample_path::{Integral, Tick, Timeline};
///
/// let (mut timeline, mut area, mut level) = (Timeline::new(), Integral::new(), 0);
/// // The third reading is stray. The gap before the fifth is real.
/// for (at, new_level) in [(0, 3), (10, 3), (1 << 40, 3), (20, 1), (9020, 5), (9030, 0)] {
///     timeline.advance(Tick(at), &level, |level, ticks| area.add(*level, ticks));
///     level = new_level;
/// }
/// assert_eq!(area.sum(), 3 * 20 + 9000 + 5 * 10);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Timeline<S> {
    clock: Clock,
    /// The state during the latest jump.
    held: Option<S>,
}

impl<S: Copy> Timeline<S> {
    /// A timeline that starts at its first reading.
    pub const fn new() -> Self {
        Self { clock: Clock::new(), held: None }
    }

    /// Takes a reading that ends a span in `state`, and gives that state and its ticks to `spent`.
    ///
    /// A leap is given as no time at first. The reading that bears it out gives it before its own.
    #[inline(always)]
    pub fn advance(&mut self, now: Tick, state: &S, mut spent: impl FnMut(&S, u64)) {
        let ticks = self.clock.step(now).unwrap_or_else(|| self.judge(now, state, &mut spent));
        spent(state, ticks);
    }

    #[inline(always)]
    fn judge(&mut self, now: Tick, state: &S, spent: impl FnOnce(&S, u64)) -> u64 {
        self.settle(now, spent);
        let ticks = self.clock.judge(now);
        if self.clock.is_in_doubt() && ticks > 0 {
            self.held = Some(*state);
            return 0;
        }
        ticks
    }

    #[inline(always)]
    fn settle(&mut self, now: Tick, spent: impl FnOnce(&S, u64)) {
        if self.clock.is_in_doubt()
            && let (ticks @ 1.., Some(state)) = (self.clock.settle(now), &self.held)
        {
            spent(state, ticks);
        }
    }

    /// Takes a reading, and leaves the time since the latest one out, even if it is a leap. Only an
    /// earlier leap that it bears out is given to `spent`.
    pub fn skip(&mut self, now: Tick, spent: impl FnOnce(&S, u64)) {
        self.settle(now, spent);
        if self.clock.advance(now) > 0 {
            self.held = None;
        }
    }

    /// Leaves out the leap that is in doubt, if any, as sums that start afresh must.
    pub const fn forget_leap(&mut self) {
        self.held = None;
    }

    /// The clock that it runs on.
    #[inline]
    pub const fn clock(&self) -> &Clock {
        &self.clock
    }
}

impl<S: Copy> Default for Timeline<S> {
    fn default() -> Self {
        Self::new()
    }
}
