use core::num::NonZeroU32;

use sample_path::{Real, Timeline};

use super::ledger::Ledger;
use super::record::{Record, Standing, Step, Tally};
use super::window::{Frame, Stretch, Window};
use crate::decision::{Decision, Reason, Report};
use crate::event::{Event, EventError, Kind, Outcome};
use crate::memory::SourceMemory;
use crate::rule::Rule;
use crate::rules::adaptive::Adaptive;
use crate::settings::{Settings, Unmet};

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
    timeline: Timeline<Standing>,
    /// The window under way, with the settings, the resilience and the counts as they are now.
    pub(crate) open: Stretch<R::Record>,
    reason: Reason,
    ticked: bool,
    patience_ticks: u64,
}

impl<R: Rule> Observer<R> {
    /// An empty buffer at the starting resilience. Time starts at the first event.
    pub const fn new(settings: Settings) -> Self {
        let (resilience, ledger, tally) = (settings.start(), Ledger::EMPTY, Tally::EMPTY);
        let frame = Frame { settings, resilience, chosen_concurrency: None, ledger, tally };
        Self {
            timeline: Timeline::new(),
            reason: Reason::Given,
            ticked: false,
            patience_ticks: u64::MAX,
            open: Stretch { frame, record: Self::empty_record(settings.unmet()) },
        }
    }

    const fn empty_record(unmet: Unmet) -> R::Record {
        match R::Record::EMPTY_ROUND {
            Some(round) if !matches!(unmet, Unmet::Waits) => round,
            _ => R::Record::EMPTY,
        }
    }

    /// Records an event in constant time, and says what to serve.
    #[inline]
    pub fn observe(&mut self, event: Event) -> Result<Outcome, EventError> {
        let before = &self.open.frame.standing();
        let Frame { ledger, settings, chosen_concurrency, .. } = &mut self.open.frame;
        let outcome = ledger.enter(&event, settings.capacity(), settings.unmet())?;
        if let (Kind::Errored, Some(limit)) = (event.kind, chosen_concurrency) {
            // Until the next decision its place stays empty, or refusals would burn up the input.
            *limit = NonZeroU32::new(limit.get().saturating_sub(event.count)).unwrap_or(*limit);
        }
        let running_after = ledger.running();
        self.record(&Step { before, running_after, event: &event, outcome });
        Ok(outcome)
    }

    /// Counts an event, but keeps it, and the time since the last one, from the rule.
    ///
    /// Use it while the source is empty or unreachable. No resilience would shorten that wait.
    pub fn observe_unmeasured(&mut self, event: Event) -> Result<Outcome, EventError> {
        let Frame { ledger, settings, .. } = &mut self.open.frame;
        let outcome = ledger.enter(&event, settings.capacity(), settings.unmet())?;
        self.timeline.skip(event.at, |was, ticks| self.open.pass(was, ticks));
        Ok(outcome)
    }

    /// Records an event of a buffer whose fetches are not reported.
    pub(crate) fn watch(&mut self, event: Event) -> Result<(), EventError> {
        let Frame { ledger, settings, resilience, .. } = &mut self.open.frame;
        let before = *ledger;
        let outcome = ledger.enter_watched(event, settings.unmet())?;
        // The owner is taken to have started all that the resilience calls for.
        let running = before.lacking(*resilience);
        let running_after = match event.kind {
            Kind::Delivered => running.saturating_sub(event.count),
            _ => running.max(ledger.lacking(*resilience)),
        };
        let before = &Standing { shortfall: before.shortfall, running, over_depth: i32::MAX };
        self.record(&Step { before, running_after, event: &event, outcome });
        Ok(())
    }

    /// Adds the time since the last event to the window, and then the event.
    #[inline(always)]
    fn record(&mut self, step: &Step) {
        self.timeline.advance(step.event.at, step.before, |was, ticks| self.open.pass(was, ticks));
        self.open.note(step);
        if step.event.kind == Kind::Tick {
            self.ticked = true;
        }
    }

    /// How many fetches to start now. Report those that do start, which may be fewer.
    #[inline]
    pub fn wanted(&self) -> u32 {
        let Frame { ledger, resilience, settings, .. } = &self.open.frame;
        ledger.wanted(*resilience, settings.capacity(), self.concurrency())
    }

    /// Whether a window has finished: it is full, or ticks show that demand has dried up.
    #[inline]
    pub fn update_due(&self) -> bool {
        let Frame { tally, settings, .. } = &self.open.frame;
        self.open.record.is_full(tally, settings)
            || (self.ticked && tally.time.total_ticks() >= self.patience_ticks)
    }

    /// Takes the finished window, if an update is due, and starts the next.
    pub fn hand_over(&mut self) -> Option<Window<R>> {
        if !self.update_due() {
            return None;
        }
        let window = Some(Window(self.open));
        self.restart();
        window
    }

    /// Starts the next window.
    pub(crate) fn restart(&mut self) {
        let tally = &mut self.open.frame.tally;
        let ticks = tally.time.total_ticks();
        if tally.demands > 0 && ticks > 0 {
            self.patience_ticks = ticks.saturating_mul(PATIENCE);
        }
        (*tally, self.ticked) = (Tally::EMPTY, false);
        self.open.record.restart();
    }

    /// Puts a decision in force, within the bounds that hold now.
    pub fn apply(&mut self, decision: &Decision) {
        self.open.record.follow(decision, &self.open.frame.tally);
        // A decision to change nothing must not undo what the caller has set meanwhile.
        if !matches!(decision.reason, Reason::Given | Reason::NotDue | Reason::NoTimePassed) {
            self.open.frame.resilience = self.open.frame.settings.bound(decision.resilience);
            self.open.frame.chosen_concurrency = decision.round.and_then(|plan| plan.concurrency);
            self.reason = decision.reason;
        }
    }

    /// The resilience Z in force.
    pub const fn resilience(&self) -> u32 {
        self.open.frame.resilience
    }

    /// The most units that may run at once, if there is a limit.
    pub const fn concurrency(&self) -> Option<u32> {
        self.open.frame.concurrency()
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
        let (old, new) = (self.settings().unmet(), settings.unmet());
        if R::Record::EMPTY_ROUND.is_some()
            && matches!(old, Unmet::Waits) != matches!(new, Unmet::Waits)
        {
            // The other half of the rule takes over, with a window of its own.
            (self.open.record, self.open.frame.tally) = (Self::empty_record(new), Tally::EMPTY);
        }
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
        let Frame { resilience, ledger, .. } = self.open.frame;
        Report {
            resilience,
            concurrency: self.concurrency(),
            running: ledger.running(),
            reason: self.reason,
            stock: ledger.stock(),
            surplus: ledger.stock().saturating_sub(resilience),
            waiting: ledger.waiting(),
            in_flight: ledger.in_flight,
            stale: ledger.stale,
            steps_back: self.timeline.clock().steps_back(),
        }
    }
}

impl<F: Real> Observer<Adaptive<F>> {
    /// [`Controller::memory`](crate::Controller::memory), for an observer and its `rule`.
    pub fn memory(&self, rule: &Adaptive<F>) -> SourceMemory {
        rule.memory(self.resilience())
    }

    /// [`Controller::recall`](crate::Controller::recall), for an observer and its `rule`. Call it
    /// between updates, or a decision that is on its way will replace it.
    pub fn recall(&mut self, rule: &mut Adaptive<F>, memory: SourceMemory) {
        if memory.depth > 0 {
            self.set_resilience(memory.depth);
        }
        if let Some(feedback) = rule.feedback(self.settings().unmet()) {
            feedback.recall(SourceMemory { depth: self.resilience(), ..memory });
            self.open.frame.chosen_concurrency = NonZeroU32::new(memory.concurrency);
        }
    }
}
