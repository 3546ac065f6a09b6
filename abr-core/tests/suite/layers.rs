//! What each layer says of itself, beyond the counts that `books` checks.

use std::fmt::Display;

use abr_core::{Adaptive, AnyRule, Buffer, Controller, Estimator, Event, EventError, Fixed, Goal};
use abr_core::{Ipa, Observer, Reason, Rule, Settings, SettingsError, Tick, Tuner};

fn settings() -> Settings {
    Settings::new(Goal::Weight(0.5), 64).unwrap()
}

#[test]
fn a_message_names_its_subject() {
    let refused = Buffer::<u8, 1, _>::new(settings(), Fixed).deliver(Tick(0), 7).unwrap_err();
    let cases: [(&dyn Display, &str); 4] = [
        (&Reason::Saturated, "saturated"),
        (&EventError::NotInStock, "in stock"),
        (&SettingsError::ZeroWindow, "window"),
        (&refused, "in flight"),
    ];
    for (message, subject) in cases {
        assert!(message.to_string().contains(subject), "{message}");
    }
}

#[test]
fn an_estimator_counts_periods_and_a_restart_keeps_the_time() {
    let mut estimator = Estimator::new(settings());
    for start in [0, 20, 40] {
        estimator.observe(Event::delivered(Tick(start), 2)).unwrap();
        estimator.observe(Event::demand(Tick(start + 10), 3 - u32::from(start > 0))).unwrap();
    }
    assert_eq!((estimator.stocked_periods(), estimator.starved_periods()), (3, 2));
    estimator.restart();
    estimator.observe(Event::tick(Tick(60))).unwrap();
    assert_eq!(estimator.estimate().map(|estimate| estimate.waiting), Some(1.0));
}

#[test]
fn a_tuner_follows_what_its_owner_sets() {
    let mut tuner = Tuner::new(settings().with_window(2).unwrap(), Fixed);
    tuner.set_resilience(9);
    assert_eq!((tuner.resilience(), tuner.update_due()), (9, false));
    tuner.set_settings(tuner.settings().with_capacity(4).unwrap());
    tuner.observe(Event::demand(Tick(0), 2)).unwrap();
    assert_eq!((tuner.resilience(), tuner.update_due(), tuner.report().waiting), (4, true, 2));
}

#[test]
fn a_rule_converts_to_its_own_variant() {
    let rules: [AnyRule; 3] = [Adaptive::new().into(), Ipa::new().into(), Fixed.into()];
    assert!(matches!(rules, [AnyRule::Adaptive(_), AnyRule::Ipa(_), AnyRule::Fixed]));
}

#[test]
fn a_bare_observer_learns_its_rule_from_the_first_decision() {
    let (mut observer, mut rule) = (Observer::new(settings()), AnyRule::default());
    let mut updates = Vec::new();
    for now in 1..=600 {
        observer.observe(Event::demand(Tick(now), 1)).unwrap();
        if let Some(window) = observer.hand_over() {
            observer.apply(&rule.decide(&window));
            updates.push(now);
        }
    }
    assert_eq!(updates[0], 500);
    assert!((508..=564).contains(&updates[1]), "{updates:?}");
}

#[test]
fn the_letters_rule_is_tuned_when_it_lands_exactly_on_a_bound() {
    // A window wholly with stock, or wholly with waiting, moves Z by half the step.
    for (start, waiting, expected) in [(3, 0, 1), (62, 1, 64)] {
        let settings = settings().with_start(start).unwrap().with_window(2).unwrap();
        let mut controller = Controller::new(settings, Ipa::new().with_step(4.0).unwrap());
        controller.observe(Event::returned(Tick(0), 5 * (1 - waiting))).unwrap();
        controller.observe(Event::demand(Tick(0), 1)).unwrap();
        controller.observe(Event::demand(Tick(10), 1)).unwrap();
        let decision = controller.update();
        assert_eq!((decision.resilience, decision.reason), (expected, Reason::Tuned));
    }
}

#[test]
fn a_window_with_no_time_does_not_make_every_tick_an_update() {
    let mut controller = Controller::new(settings().with_window(1).unwrap(), Fixed);
    controller.observe(Event::demand(Tick(0), 1)).unwrap();
    controller.update();
    controller.observe(Event::tick(Tick(1))).unwrap();
    assert!(!controller.update_due());
}

#[test]
fn an_update_thousands_of_demands_late_still_sees_the_level() {
    let settings = Settings::new(Goal::HitRate(0.9), 64).unwrap().with_start(0).unwrap();
    for demands in [4095, 4096, 10_000] {
        let mut controller = Controller::new(settings, Adaptive::new());
        controller.observe_unmeasured(Event::demand(Tick(0), 4)).unwrap();
        for now in (1..=demands).map(Tick) {
            controller.observe(Event::demand(now, 1)).unwrap();
            controller.observe(Event::returned(now, 1)).unwrap();
        }
        assert!((5..=6).contains(&controller.update().resilience), "{demands}");
    }
}

#[test]
fn a_buffers_slots_bound_its_minimum_and_are_named_as_the_capacity() {
    let wide = settings().with_minimum(9).unwrap();
    assert_eq!(Buffer::<u8, 4, _>::new(wide, Fixed).report().resilience, 4);
    let mut controller = Controller::new(wide, Fixed);
    controller.set_settings(settings().with_capacity(4).unwrap().with_maximum(4).unwrap());
    assert_eq!(controller.report().reason, Reason::AtCapacity);
}

#[test]
fn the_adaptive_rule_names_the_minimum_that_holds_it_up() {
    let mut controller = Controller::new(settings().with_minimum(9).unwrap(), Adaptive::new());
    for now in (0..100_000).step_by(100).map(Tick) {
        controller.observe(Event::demand(now, 1)).unwrap();
        let fetches = controller.wanted();
        controller.observe(Event::started(now, fetches)).unwrap();
        controller.observe(Event::delivered(now.saturating_add(1), fetches)).unwrap();
        controller.update();
    }
    assert_eq!((controller.resilience(), controller.report().reason), (9, Reason::AtMinimum));
}
