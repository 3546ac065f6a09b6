//! The outputs that are ready, and the controller that counts them.

use std::collections::VecDeque;

use abr_core::{Controller, Decision, Event, Report, Rule, Settings, Tick, Unmet};

use crate::fetches::Progress;

/// Whether a wait now would say anything about the resilience.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Input {
    /// It has no future to give, so no resilience would help.
    Dry,
    /// It has futures again, but none has delivered yet.
    Resuming,
    Flowing,
}

pub(crate) struct Stock<T, R: Rule> {
    pub(crate) ready: VecDeque<T>,
    controller: Controller<R>,
    decision: Option<Decision>,
    input: Input,
    /// The controller knows of the consumer's current demand.
    asked: bool,
}

impl<T, R: Rule> Stock<T, R> {
    pub(crate) fn new(settings: Settings, rule: R) -> Self {
        Self {
            ready: VecDeque::new(),
            controller: Controller::new(blocking(settings), rule),
            decision: None,
            input: Input::Resuming,
            asked: false,
        }
    }

    /// Notes that the consumer wants an item, and says whether that is news.
    pub(crate) fn ask(&mut self, now: Tick) -> bool {
        if std::mem::replace(&mut self.asked, true) {
            return false;
        }
        self.observe(Event::demand(now, 1));
        if self.controller.update_due() {
            self.decision = Some(self.controller.update());
        }
        true
    }

    pub(crate) fn take(&mut self) -> Option<T> {
        let item = self.ready.pop_front()?;
        self.asked = false;
        Some(item)
    }

    pub(crate) fn wanted(&self) -> u32 {
        self.controller.wanted()
    }

    /// Unlike the controller, this counts an item that was served but is not yet taken.
    pub(crate) fn room(&self) -> u32 {
        let held = self.report().in_flight + self.ready.len() as u32;
        self.controller.settings().capacity().saturating_sub(held)
    }

    pub(crate) fn record(&mut self, now: Tick, progress: Progress) {
        if progress.started > 0 {
            self.observe(Event::started(now, progress.started));
        }
        if progress.delivered > 0 {
            self.observe(Event::delivered(now, progress.delivered));
        }
        self.input = match self.input {
            _ if progress.input_dry => Input::Dry,
            Input::Dry if progress.started > 0 => Input::Resuming,
            Input::Resuming if progress.delivered > 0 => Input::Flowing,
            unchanged => unchanged,
        };
    }

    fn observe(&mut self, event: Event) {
        let outcome = match self.input {
            Input::Flowing => self.controller.observe(event),
            Input::Dry | Input::Resuming => self.controller.observe_unmeasured(event),
        };
        debug_assert!(outcome.is_ok(), "only wanted fetches start, and only those deliver");
    }

    pub(crate) fn report(&self) -> Report {
        self.controller.report()
    }

    pub(crate) fn decision(&self) -> Option<Decision> {
        self.decision
    }

    pub(crate) fn set_settings(&mut self, settings: Settings) {
        self.controller.set_settings(blocking(settings));
    }
}

/// A stream has one consumer, which asks for nothing more while it waits.
fn blocking(settings: Settings) -> Settings {
    settings.with_unmet(Unmet::Blocks).expect("every goal allows a blocking consumer")
}
