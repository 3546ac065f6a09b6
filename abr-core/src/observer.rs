use sample_path::{Clock, Tick};

use crate::ledger::Ledger;
use crate::path::{Record, Step, Tally};
use crate::window::{Frame, Stretch};
use crate::{
    Adaptive, Decision, Event, EventError, Kind, Outcome, Reason, Report, Rule, SMALL_CORE,
    Settings, Window,
};

/// When ticks arrive, a window ends early once it has lasted this many times as long as the last
/// one with demands. So an idle buffer is still tuned, whatever the unit of time.
const PATIENCE: u64 = 4;

/// The half of a [`Controller`](crate::Controller) that goes behind a lock.
///
/// The other half is the rule, which the updating task keeps. An update is then three steps, and
/// events can go on arriving during the slow one:
///
/// ```
/// use abr_core::{Event, Goal, Ipa, Observer, Rule, Settings, Tick};
/// use std::sync::Mutex;
///
/// const SETTINGS: Settings = match Settings::new(Goal::Weight(0.8), 64) {
///     Ok(settings) => settings,
///     Err(_) => panic!("checked while compiling"),
/// };
/// static OBSERVER: Mutex<Observer<Ipa>> = Mutex::new(Observer::new(SETTINGS));
///
/// // In the interrupt handler:
/// OBSERVER.lock().unwrap().observe(Event::demand(Tick(0), 500))?;
/// OBSERVER.lock().unwrap().observe(Event::tick(Tick(10)))?;
///
/// // In the main loop:
/// let mut rule = Ipa::new();
/// let window = OBSERVER.lock().unwrap().hand_over();
/// if let Some(window) = window {
///     let decision = rule.decide(&window);
///     OBSERVER.lock().unwrap().apply(&decision);
/// }
/// assert_eq!(OBSERVER.lock().unwrap().resilience(), 5);
/// # Ok::<(), Box<dyn core::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Observer<R: Rule = Adaptive> {
    clock: Clock,
    ledger: Ledger,
    reason: Reason,
    ticked: bool,
    patience_ticks: u64,
    /// The window under way, with the settings and the resilience in force.
    pub(crate) open: Stretch<R::Record>,
}

impl<R: Rule> Observer<R> {
    /// An empty buffer at the starting resilience. Time starts at the first event.
    pub const fn new(settings: Settings) -> Self {
        let frame = Frame { settings, resilience: settings.start(), tally: Tally::EMPTY };
        Self {
            clock: Clock::new(),
            ledger: Ledger::EMPTY,
            reason: Reason::Given,
            ticked: false,
            patience_ticks: u64::MAX,
            open: Stretch { frame, record: R::Record::EMPTY },
        }
    }

    /// Records an event in constant time, and says what to serve.
    #[cfg_attr(target_os = "none", inline)]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn observe(&mut self, event: Event) -> Result<Outcome, EventError> {
        self.enter(event)
    }

    /// The body of every `observe`, so that none of them is a call to another.
    #[inline(always)]
    pub(crate) fn enter(&mut self, event: Event) -> Result<Outcome, EventError> {
        let (Event { at, kind, count }, shortfall) = (event, self.ledger.shortfall);
        if SMALL_CORE {
            // With a copy of their own, the rare kinds cost the frequent ones nothing.
            return match kind {
                Kind::Demand | Kind::Started | Kind::Delivered => self.enter_any(event),
                _ => self.enter_rare(at, kind, count),
            };
        }
        match self.ledger.enter_ordinary(kind, count, &self.open.frame.settings) {
            Some((demanded, outcome)) => {
                self.extend_path(at, shortfall, demanded, outcome);
                Ok(outcome)
            }
            None => self.enter_rare(at, kind, count),
        }
    }

    #[cold]
    #[inline(never)]
    fn enter_rare(&mut self, at: Tick, kind: Kind, count: u32) -> Result<Outcome, EventError> {
        self.enter_any(Event::new(at, kind, count))
    }

    #[inline(always)]
    fn enter_any(&mut self, event: Event) -> Result<Outcome, EventError> {
        let shortfall = self.ledger.shortfall;
        let outcome = self.ledger.enter(event.kind, event.count, &self.open.frame.settings)?;
        self.measure(event, shortfall, outcome);
        Ok(outcome)
    }

    /// Counts an event, but keeps it, and the time since the last one, from the rule.
    ///
    /// Use it while the source is empty or unreachable. No resilience would shorten that wait.
    pub fn observe_unmeasured(&mut self, event: Event) -> Result<Outcome, EventError> {
        let outcome = self.ledger.enter(event.kind, event.count, &self.open.frame.settings)?;
        self.clock.advance(event.at);
        Ok(outcome)
    }

    /// Records an event of a buffer whose fetches are not reported.
    pub(crate) fn watch(&mut self, event: Event) -> Result<(), EventError> {
        let shortfall = self.ledger.shortfall;
        let outcome =
            self.ledger.enter_watched(event.kind, event.count, &self.open.frame.settings)?;
        self.measure(event, shortfall, outcome);
        Ok(())
    }

    /// Measures any event, which found the buffer at `shortfall`.
    #[inline(always)]
    fn measure(&mut self, event: Event, shortfall: i32, outcome: Outcome) {
        self.extend_path(event.at, shortfall, event.demanded(), outcome);
        match event.kind {
            Kind::Tick => self.ticked = true,
            Kind::Discarded => self.open.record.discard(event.count),
            _ => {}
        }
    }

    #[inline(always)]
    fn extend_path(&mut self, at: Tick, shortfall: i32, demanded: u32, outcome: Outcome) {
        self.open.frame.tally.count(demanded, outcome.missed);
        let step = Step { ticks: self.clock.advance(at), shortfall, demanded };
        self.open.frame.tally.time.add(step.state(), step.ticks);
        self.open.record.add(&step);
    }

    /// How many fetches to start now. Report those that do start, which may be fewer.
    #[inline]
    pub fn wanted(&self) -> u32 {
        self.ledger.wanted(self.open.frame.resilience, self.open.frame.settings.capacity())
    }

    /// Whether a window has finished: it is full, or ticks show that demand has dried up.
    #[inline]
    pub fn update_due(&self) -> bool {
        self.open.record.is_full(&self.open.frame.tally, &self.open.frame.settings)
            || (self.ticked && self.open.frame.tally.total_ticks() >= self.patience_ticks)
    }

    /// Takes the finished window, if an update is due, and starts the next.
    pub fn hand_over(&mut self) -> Option<Window<R>> {
        if !self.update_due() {
            return None;
        }
        self.open.record.close(&self.ledger);
        let window = self.copy_window();
        self.restart();
        window
    }

    /// Out of line and in its `Option`, the copy goes straight to the caller.
    #[inline(never)]
    fn copy_window(&self) -> Option<Window<R>> {
        Some(Window(self.open))
    }

    /// Decides from the window where it lies, which needs no copy, and starts the next.
    #[inline(always)]
    pub(crate) fn decide_with(&mut self, rule: &mut R) -> Decision {
        self.open.record.close(&self.ledger);
        let decision = rule.choose(&self.open.frame, &self.open.record);
        self.restart();
        decision
    }

    #[inline(always)]
    fn restart(&mut self) {
        let elapsed_ticks = self.open.frame.tally.total_ticks();
        if self.open.frame.tally.demands() > 0 && elapsed_ticks > 0 {
            self.patience_ticks = elapsed_ticks.saturating_mul(PATIENCE);
        }
        (self.ticked, self.open.frame.tally) = (false, Tally::EMPTY);
        self.open.record.restart();
    }

    /// Puts a decision in force, within the bounds that hold now.
    pub fn apply(&mut self, decision: &Decision) {
        self.open.record.follow(decision, &self.open.frame.tally);
        // A decision to change nothing must not undo what the caller has set meanwhile.
        if !matches!(decision.reason, Reason::Given | Reason::NotDue | Reason::NoTimePassed) {
            self.open.frame.resilience = self.open.frame.settings.bound(decision.resilience);
            self.reason = decision.reason;
        }
    }

    /// The decision for an update that is not due.
    pub(crate) const fn held(&self) -> Decision {
        Decision {
            resilience: self.open.frame.resilience,
            reason: Reason::NotDue,
            estimate: None,
            plan: None,
        }
    }

    /// The resilience Z in force.
    pub const fn resilience(&self) -> u32 {
        self.open.frame.resilience
    }

    /// Sets the resilience, within its bounds. A rule that adapts goes on from there.
    pub const fn set_resilience(&mut self, resilience: u32) {
        self.open.frame.resilience = self.open.frame.settings.bound(resilience);
        self.reason = Reason::Given;
    }

    /// The settings in force.
    pub const fn settings(&self) -> Settings {
        self.open.frame.settings
    }

    /// Changes the goal, capacity or bounds, and loses nothing.
    ///
    /// If more is held than a new capacity allows, no fetch is wanted until there is room.
    pub const fn set_settings(&mut self, settings: Settings) {
        let bounded = settings.bound(self.open.frame.resilience);
        if bounded < self.open.frame.resilience {
            self.reason = settings.ceiling();
        } else if bounded > self.open.frame.resilience {
            self.reason = Reason::AtMinimum;
        }
        (self.open.frame.settings, self.open.frame.resilience) = (settings, bounded);
    }

    /// The resilience, its reason and the current counts.
    pub const fn report(&self) -> Report {
        Report {
            resilience: self.open.frame.resilience,
            reason: self.reason,
            stock: self.ledger.stock(),
            surplus: self.ledger.stock().saturating_sub(self.open.frame.resilience),
            waiting: self.ledger.waiting(),
            in_flight: self.ledger.in_flight,
            stale: self.ledger.stale,
            steps_back: self.clock.steps_back(),
        }
    }
}
