//! A `no_std` user of the core crates, which `.ci/package` builds outside the checkout.
#![no_std]

/// The fetches wanted once a demand has found the buffer empty.
pub fn wanted_after_a_miss() -> Option<u32> {
    use abr_core::{Adaptive, Controller, Event, Goal, Settings, Tick};

    let mut controller =
        Controller::new(Settings::new(Goal::Weight(0.9), 8).ok()?, Adaptive::new());
    controller.observe(Event::demand(Tick(0), 1)).ok()?;
    Some(controller.wanted())
}

/// The recovery time of one tuple that takes 30 ticks to reprocess.
pub fn recovery_ticks() -> Option<u64> {
    use asas_core::{Adaptive, Controller, Event, Load, Settings, Tick};

    let mut controller = Controller::new(Settings::new(1000, 100, 20_000).ok()?, Adaptive::new());
    controller.observe(Event::queued(Tick(0), Load::new(1, 50).with_cost(30))).ok()?;
    controller.update();
    Some(controller.report().recovery_ticks)
}

#[test]
fn both_controllers_answer() {
    assert_eq!((wanted_after_a_miss(), recovery_ticks()), (Some(2), Some(30)));
}
