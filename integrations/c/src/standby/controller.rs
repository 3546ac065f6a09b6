//! A standby controller with any rule, behind one type.

use core::marker::PhantomData;

use asas_core::{Decision, Event, Load, Observer, Reason, Rule, Settings, Window};

use super::events::status;
use super::results::{StandbyDecision, StandbyReport};
use super::settings::StandbySettings;
use crate::raw::{Storage, Word};
use crate::steps::{Halves, Split, Steps};
use crate::{Result, required};

/// One word of a standby controller's storage.
#[repr(C)]
pub struct Standby {
    opaque: u64,
}

impl Word for Standby {
    const TAG: u64 = u64::from_be_bytes(*b"standby1");
    type Api = dyn Api;
}

impl Storage<Standby> {
    pub fn start<const WORDS: usize>(
        self,
        size: usize,
        settings: Option<&StandbySettings>,
        rule: impl Rule + 'static,
    ) -> Result {
        let observer = Observer::new(required(settings)?.checked()?);
        self.init::<WORDS, _>(size, Split::<With<_>>::new(observer, rule), |split| split)
    }
}

pub trait Api: Steps<StandbyDecision> {
    fn observe(&self, event: Event) -> Result;
    fn due(&self, next_unshipped: &mut dyn FnMut() -> Option<Load>) -> Result<Option<Load>>;
    fn update_due(&self) -> Result<bool>;
    fn report(&self) -> Result<StandbyReport>;
    fn set_settings(&self, settings: Settings) -> Result;
}

impl<R: Rule> Api for Split<With<R>> {
    fn observe(&self, event: Event) -> Result {
        self.observer()?.observe(event).map_err(status)
    }

    fn due(&self, next_unshipped: &mut dyn FnMut() -> Option<Load>) -> Result<Option<Load>> {
        Ok(self.observer()?.due(core::iter::from_fn(next_unshipped)))
    }

    fn update_due(&self) -> Result<bool> {
        Ok(self.observer()?.update_due())
    }

    fn report(&self) -> Result<StandbyReport> {
        Ok(self.observer()?.report().into())
    }

    fn set_settings(&self, settings: Settings) -> Result {
        self.observer().map(|mut observer| observer.set_settings(settings))
    }
}

struct With<R>(PhantomData<R>);

impl<R: Rule> Halves for With<R> {
    type Observer = Observer<R>;
    type Rule = R;
    type Window = Window<R>;
    type Decision = Decision;
    type Shown = StandbyDecision;

    fn hand_over(observer: &mut Observer<R>) -> Option<Window<R>> {
        observer.hand_over()
    }

    fn decide(rule: &mut R, window: &Window<R>) -> Decision {
        rule.decide(window)
    }

    fn apply(observer: &mut Observer<R>, decision: &Decision) {
        observer.apply(decision);
    }

    fn held(observer: &Observer<R>) -> StandbyDecision {
        let mut decision = observer.report().decision;
        decision.reason = Reason::NotDue;
        (&decision).into()
    }
}
