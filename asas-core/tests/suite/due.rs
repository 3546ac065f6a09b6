//! What is due from a queue of the caller's own.

use asas_core::{
    Adaptive, Asas, Controller, Event, Load, Observer, Priority, Queue, Settings, Slot, Tick,
};
use proptest::{collection::vec, option, prelude::*};

proptest! {
    #[test]
    fn the_oldest_loads_go_until_the_rest_fit_the_threshold(
        loads in vec((1..3u32, option::of(0..40u64)), 0..30),
        resend in 0..20u64,
        reprocess in 0..40u64,
    ) {
        let settings = Settings::new(1000, 200, u64::MAX).unwrap().with_margin(0.0).unwrap();
        let settings = settings.with_resend(resend).with_reprocess(reprocess);
        let mut controller = Controller::new(settings, Adaptive::new());
        controller.update();
        let work = |&(tuples, cost): &(u32, Option<u64>)| {
            u64::from(tuples) * resend + cost.unwrap_or(u64::from(tuples) * reprocess)
        };
        let going = (0..).find(|&going| loads[going..].iter().map(work).sum::<u64>() <= 200).unwrap();
        let loads = loads.iter().map(|&(tuples, cost)| {
            cost.map_or(Load::new(tuples, 7), |ticks| Load::new(tuples, 7).with_cost(ticks))
        });
        for load in loads.clone() {
            controller.observe(Event::queued(Tick(0), load)).unwrap();
        }
        let expected = (going > 0).then(|| loads.clone().take(going).sum());
        prop_assert_eq!(controller.due(loads), expected);
    }
}

#[test]
fn before_the_first_decision_each_tuple_is_due_alone() {
    let mut observer: Observer = Observer::new(Settings::new(1000, 200, 1000).unwrap());
    let tuple = Load::new(1, 50);
    assert_eq!(observer.due([tuple]), None);
    for _ in 0..3 {
        observer.observe(Event::queued(Tick(0), tuple)).unwrap();
    }
    assert_eq!(observer.due([tuple; 3]), Some(tuple));
}

#[test]
fn a_lost_shipment_waits_for_bandwidth_only_if_bandwidth_comes_first() {
    let cases = [
        (Priority::Recovery, 100, true),
        (Priority::Bandwidth, 100, false),
        (Priority::Bandwidth, 200, true),
    ];
    for (priority, bandwidth_limit, again) in cases {
        let settings = Settings::new(1000, 50, bandwidth_limit).unwrap().with_priority(priority);
        let mut queue = Queue::new(settings, Adaptive::new(), [Slot::EMPTY; 2], 0);
        queue.push(Tick(0), (), 100, Some(60)).unwrap();
        assert!(queue.ship(Tick(0)).is_some());
        queue.mark_lost(Tick(1));
        assert_eq!(queue.ship(Tick(1)).is_some(), again, "{priority:?}, {bandwidth_limit}");
    }
}

#[test]
fn a_threshold_applied_to_the_observer_of_a_batch_rule_ships_everything() {
    let settings = Settings::new(1000, 200, 1000).unwrap();
    let mut observer = Observer::<Asas>::new(settings);
    observer.apply(&Controller::new(settings, Adaptive::new()).update());
    let tuple = Load::new(1, 50).with_cost(1);
    observer.observe(Event::queued(Tick(0), tuple)).unwrap();
    assert_eq!(observer.due([tuple]), Some(tuple));
}
