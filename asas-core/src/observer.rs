use core::marker::PhantomData;

use sample_path::Clock;

use crate::ledger::Ledger;
use crate::plan::Backlog;
use crate::{Adaptive, Decision, Event, EventError, Kind, Load, Reason, Report, Settings};

/// The half of a [`Controller`](crate::Controller) that goes behind a lock.
///
/// An update is three steps: [`hand_over`](Self::hand_over) under the lock,
/// [`Rule::decide`](crate::Rule::decide) outside it while events go on, and [`apply`](Self::apply)
/// under it again. Give the rule every window, once and in order.
///
/// ```
/// use asas_core::{Asas, Event, Load, Observer, Rule, Settings, Tick};
///
/// let mut observer = Observer::new(Settings::new(1_000_000, 80_000, 30_000)?);
/// let mut rule = Asas::new();
///
/// let tuple = Load::new(1, 40_000).with_cost(500);
/// observer.observe(Event::queued(Tick(0), tuple))?;
/// observer.observe(Event::shipped(Tick(0), tuple))?;
/// if let Some(window) = observer.hand_over() {
///     let decision = rule.decide(&window);
///     observer.apply(&decision);
/// }
/// assert_eq!(observer.report().decision.batch(), Some(6));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Observer<R = Adaptive> {
    clock: Clock,
    pub(crate) window: Window<R>,
    /// The window's length when the next update falls due.
    due_at_ticks: u64,
    /// Whether the rule has yet to see these settings.
    pub(crate) new_settings: bool,
    earlier_shipments: u64,
    saturated: bool,
    decision: Decision,
}

/// What an [`Observer`] saw between two updates, on its way to the rule.
#[derive(Clone, Debug)]
pub struct Window<R = Adaptive> {
    pub(crate) seen: Seen,
    rule: PhantomData<fn() -> R>,
}

/// A window's contents, which are the same for every rule.
#[derive(Clone, Copy, Debug)]
pub struct Seen {
    pub(crate) ledger: Ledger,
    pub(crate) ticks: u64,
    pub(crate) earlier_bytes: u64,
    pub(crate) capacity: u32,
    pub(crate) settings: Settings,
}

impl Seen {
    /// The backup bytes of this window.
    pub(crate) fn shipped_bytes(&self) -> u64 {
        self.ledger.shipped_bytes(self.settings.overhead_bytes)
    }

    /// The backup bytes of this window and all before it.
    pub(crate) fn total_bytes(&self) -> u64 {
        self.earlier_bytes.saturating_add(self.shipped_bytes())
    }

    /// `batch`, brought within what the settings and the queue allow.
    pub(crate) fn allowed(&self, batch: u32) -> u32 {
        batch.min(self.settings.max_batch).min(self.capacity).max(1)
    }
}

impl<R> Observer<R> {
    /// An observer of an empty queue. Its first update is due at once, and until that is applied
    /// every tuple is due for shipping.
    pub const fn new(settings: Settings) -> Self {
        let ledger = Ledger::new();
        let seen = Seen { ledger, ticks: 0, earlier_bytes: 0, capacity: u32::MAX, settings };
        Self {
            clock: Clock::new(),
            window: Window { seen, rule: PhantomData },
            due_at_ticks: settings.interval_ticks,
            new_settings: true,
            earlier_shipments: 0,
            saturated: false,
            decision: Decision::INITIAL,
        }
    }

    /// Records one event, in constant time and with integer additions only.
    #[inline]
    pub fn observe(&mut self, event: Event) -> Result<(), EventError> {
        let seen = &mut self.window.seen;
        seen.ledger.record(event.kind, &event.load)?;
        seen.ticks = seen.ticks.saturating_add(self.clock.advance(event.at));
        Ok(())
    }

    /// What to ship now in one message, given the unshipped tuples, oldest first. Send it, report
    /// it with [`Event::shipped`], and ask again until the answer is `None`.
    pub fn due(&self, unshipped: impl IntoIterator<Item = Load>) -> Option<Load> {
        self.due_after_loss(0, unshipped.into_iter())
    }

    pub(crate) fn due_after_loss(
        &self,
        lost: u32,
        oldest_first: impl Iterator<Item = Load>,
    ) -> Option<Load> {
        let seen = &self.window.seen;
        let unshipped = seen.ledger.not_yet(Kind::Shipped);
        let backlog = Backlog { unshipped, lost, shipped_bytes: seen.total_bytes() };
        let load = self.decision.plan.due(&backlog, &seen.settings, oldest_first);
        (load.tuples > 0).then_some(load)
    }

    /// Whether an interval has passed, as of the latest event, or the settings are new.
    #[inline]
    pub const fn update_due(&self) -> bool {
        self.new_settings || self.window.seen.ticks >= self.due_at_ticks
    }

    /// Ends the window and starts the next, if an update is due.
    pub fn hand_over(&mut self) -> Option<Window<R>> {
        self.update_due().then(|| {
            let window = Window { seen: self.window.seen, rule: PhantomData };
            self.start_window();
            window
        })
    }

    pub(crate) fn start_window(&mut self) {
        let seen = &mut self.window.seen;
        // Keep the beat after a slightly late update; start a new one after a missed interval.
        let interval = seen.settings.interval_ticks;
        self.due_at_ticks = match seen.ticks.checked_sub(self.due_at_ticks) {
            None => self.due_at_ticks.wrapping_sub(seen.ticks).min(interval),
            Some(late) if late < interval => interval.wrapping_sub(late),
            Some(_) => interval,
        };
        let shipments = seen.ledger.events(Kind::Shipped);
        self.saturated |= shipments == u32::MAX;
        self.earlier_shipments = self.earlier_shipments.saturating_add(shipments.into());
        self.new_settings = false;
        seen.earlier_bytes = seen.total_bytes();
        seen.ticks = 0;
        seen.ledger.start_window();
    }

    /// Puts a decision in force.
    #[inline]
    pub fn apply(&mut self, decision: &Decision) {
        self.decision = *decision;
    }

    pub(crate) const fn not_due(&self) -> Decision {
        Decision { reason: Reason::NotDue, ..self.decision }
    }

    /// The backlog, the recovery time that it implies, and the totals.
    pub fn report(&self) -> Report {
        let seen = &self.window.seen;
        let exposed = seen.ledger.not_yet(Kind::Confirmed);
        let unshipped = seen.ledger.not_yet(Kind::Shipped).tuples;
        let work_ticks = self.decision.plan.prices.work_ticks(&exposed);
        let recovery_ticks = seen.settings.detection_ticks.saturating_add(work_ticks);
        let (shipped_bytes, shipments) = (seen.total_bytes(), seen.ledger.events(Kind::Shipped));
        Report {
            held: seen.ledger.not_yet(Kind::Trimmed).tuples,
            unshipped,
            unconfirmed: exposed.tuples.saturating_sub(unshipped),
            recovery_ticks,
            at_risk: recovery_ticks > seen.settings.recovery_limit_ticks,
            shipped_bytes,
            shipments: self.earlier_shipments.saturating_add(shipments.into()),
            steps_back: self.clock.steps_back(),
            saturated: self.saturated || shipments == u32::MAX || shipped_bytes == u64::MAX,
            decision: self.decision,
        }
    }

    /// The settings in force.
    pub const fn settings(&self) -> &Settings {
        &self.window.seen.settings
    }

    /// Changes the settings, keeping what has been learnt. An update falls due at once.
    pub const fn set_settings(&mut self, settings: Settings) {
        self.window.seen.settings = settings;
        self.new_settings = true;
    }
}
