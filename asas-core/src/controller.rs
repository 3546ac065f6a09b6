use crate::decision::{Decision, Reason, Report};
use crate::event::{Event, EventError};
use crate::load::Load;
use crate::observe::observer::Observer;
use crate::rules::{Adaptive, Rule};
use crate::settings::Settings;

/// The optimizer, for a queue of your own. [`Queue`](crate::Queue) drives one for you.
///
/// | When | Call |
/// |---|---|
/// | Something happens to the queue | [`observe`](Self::observe) |
/// | At the start, then every interval | [`update`](Self::update) |
/// | After a tuple or an update | [`due`](Self::due), until it returns `None` |
/// | Any time | [`report`](Self::report), [`set_settings`](Self::set_settings) |
///
/// ```
/// use asas_core::{Adaptive, Controller, Event, Load, Settings, Tick};
///
/// // Ticks are milliseconds: recover within 100 ms, and ship at most 20 kB a second.
/// let mut controller = Controller::new(Settings::new(1000, 100, 20_000)?, Adaptive::new());
/// controller.update();
///
/// let unshipped = [Load::new(1, 50).with_cost(30); 4];
/// for load in unshipped {
///     controller.observe(Event::queued(Tick(0), load))?;
/// }
/// // 120 ms of work is one tuple too many.
/// let shipment = controller.due(unshipped).ok_or("nothing is due")?;
/// assert_eq!(shipment.tuples(), 1);
/// controller.observe(Event::shipped(Tick(0), shipment))?;
/// controller.observe(Event::confirmed(Tick(2), shipment))?;
/// assert_eq!(controller.report().recovery_ticks, 90);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Controller<R: Rule = Adaptive> {
    pub(crate) observer: Observer<R>,
    rule: R,
}

impl<R: Rule> Controller<R> {
    /// A controller for an empty queue. Its first update is due at once, and until then every
    /// tuple is due for shipping.
    pub const fn new(settings: Settings, rule: R) -> Self {
        Self { observer: Observer::new(settings), rule }
    }

    /// Records one event, in constant time and with integer additions only.
    #[inline]
    pub fn observe(&mut self, event: Event) -> Result<(), EventError> {
        self.observer.observe(event)
    }

    /// What to ship now in one message, given the unshipped tuples, oldest first. Send it, report
    /// it with [`Event::shipped`], and ask again until the answer is `None`.
    pub fn due(&self, unshipped: impl IntoIterator<Item = Load>) -> Option<Load> {
        self.observer.due(unshipped)
    }

    /// Whether an interval has passed, as of the latest event, or the settings are new.
    #[inline]
    pub const fn update_due(&self) -> bool {
        self.observer.update_due()
    }

    /// Decides, if an update is due. Otherwise changes nothing, and returns the decision in force
    /// with [`Reason::NotDue`].
    pub fn update(&mut self) -> Decision {
        if !self.update_due() {
            return Decision { reason: Reason::NotDue, ..self.observer.decision };
        }
        let decision = self.rule.decide_from(&self.observer.close_window());
        self.observer.apply(&decision);
        decision
    }

    /// The backlog, the recovery time that it implies, and the totals.
    pub fn report(&self) -> Report {
        self.observer.report()
    }

    /// The settings in force.
    pub const fn settings(&self) -> Settings {
        self.observer.settings()
    }

    /// Changes the settings, keeping what has been learnt. An update falls due at once.
    pub const fn set_settings(&mut self, settings: Settings) {
        self.observer.set_settings(settings);
    }

    /// The rule, with what it has learnt.
    pub const fn rule(&self) -> &R {
        &self.rule
    }
}
