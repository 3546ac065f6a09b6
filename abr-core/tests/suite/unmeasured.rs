//! Events that are counted, but kept from the rule.

use abr_core::{Controller, Event, EventError, Fixed, Goal, Settings, Tick};

#[test]
fn an_unmeasured_wait_is_served_but_leaves_no_trace_in_the_estimate() {
    let settings = Settings::new(Goal::Weight(0.9), 8).unwrap().with_window(1).unwrap();
    let mut controller = Controller::new(settings, Fixed);
    controller.observe(Event::started(Tick(0), 2)).unwrap();

    assert_eq!(controller.observe_unmeasured(Event::demand(Tick(0), 1)).unwrap().missed, 1);
    assert!(!controller.update_due());
    let too_many = controller.observe_unmeasured(Event::delivered(Tick(5_000), 3));
    assert_eq!(too_many, Err(EventError::NotInFlight));
    assert_eq!(controller.observe_unmeasured(Event::delivered(Tick(1_000), 2)).unwrap().served, 1);

    controller.observe(Event::demand(Tick(1_010), 1)).unwrap();
    let estimate = controller.update().estimate.unwrap();
    assert_eq!((estimate.stock, estimate.waiting, estimate.hit_rate), (1.0, 0.0, 1.0));
}
