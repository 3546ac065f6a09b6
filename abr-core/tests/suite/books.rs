//! Conservation and capacity after every event, against a plain model.

use std::collections::VecDeque;

use abr_core::{
    Buffer, Controller, Estimator, Event, EventError, Fixed, Goal, Ipa, Kind, Settings, Tick,
    Tuner, Unmet,
};
use proptest::prelude::*;
use sample_path_fixtures::prefetch::{Model, any_events, valid_events};

fn settings() -> impl Strategy<Value = Settings> {
    let capacity = prop_oneof![4 => 1..12u32, 1 => Just(Settings::MAX_CAPACITY)];
    let unmet = prop_oneof![Just(Unmet::Waits), Just(Unmet::Blocks), Just(Unmet::Lost)];
    (capacity, unmet, 1..20u32).prop_map(|(capacity, unmet, window)| {
        let settings = Settings::new(Goal::HitRate(0.9), capacity).unwrap();
        settings.with_unmet(unmet).unwrap().with_window(window).unwrap()
    })
}

fn valid_case() -> impl Strategy<Value = (Settings, Vec<Event>)> {
    settings().prop_flat_map(|settings| (Just(settings), valid_events(settings)))
}

fn fixed(capacity: u32, resilience: u32) -> Settings {
    Settings::new(Goal::Weight(0.9), capacity).unwrap().with_start(resilience).unwrap()
}

proptest! {
    #[test]
    fn items_and_demands_are_conserved((settings, events) in valid_case()) {
        let mut controller = Controller::new(settings, Ipa::new());
        let (mut items, mut demands, mut fetches) = (0i64, 0i64, 0i64);
        for event in events {
            let outcome = controller.observe(event).unwrap();
            controller.update();
            let count = i64::from(event.count);
            match event.kind {
                Kind::Demand => demands += count,
                Kind::Cancelled => demands -= count,
                Kind::Returned => items += count,
                Kind::Discarded => items -= count,
                Kind::Started => fetches += count,
                Kind::Failed | Kind::StaleLanded => fetches -= count,
                Kind::Delivered => (fetches, items) = (fetches - count, items + count),
                _ => {}
            }
            let lost = if settings.unmet() == Unmet::Lost { outcome.missed } else { 0 };
            items -= i64::from(outcome.served);
            demands -= i64::from(outcome.served + lost);
            let report = controller.report();
            prop_assert_eq!((items, demands), (report.stock.into(), report.waiting.into()));
            prop_assert_eq!(fetches, i64::from(report.in_flight + report.stale));
            prop_assert!(report.stock == 0 || report.waiting == 0);
            prop_assert!(items + fetches + i64::from(controller.wanted()) <= settings.capacity().into());
        }
    }

    #[test]
    fn any_event_matches_the_model_or_changes_nothing(settings in settings(), events in any_events()) {
        let (mut controller, mut model) = (Controller::new(settings, Ipa::new()), Model::default());
        for event in events {
            let before = format!("{controller:?}");
            let served = controller.observe(event).ok().map(|outcome| u64::from(outcome.served));
            prop_assert_eq!(served, model.enter(event, &settings));
            if served.is_none() {
                prop_assert_eq!(before, format!("{controller:?}"));
            }
            let decision = controller.update();
            prop_assert!((1..=settings.capacity()).contains(&decision.resilience));
            prop_assert!(decision.estimate.is_none_or(|e| e.cost.is_finite() && e.slope.abs() <= 1.0));

            let report = controller.report();
            prop_assert_eq!(
                [report.stock, report.waiting, report.in_flight, report.stale].map(u64::from),
                [model.stock, model.waiting, model.in_flight, model.stale]
            );
            let short = (u64::from(report.resilience) + model.waiting).saturating_sub(model.stock + model.in_flight);
            prop_assert_eq!(u64::from(controller.wanted()), short.min(model.most(Kind::Started, &settings)));
        }
    }

    #[test]
    fn a_tuner_that_sees_no_fetches_decides_as_the_controller_does((settings, events) in valid_case()) {
        let mut controller = Controller::new(settings, Ipa::new());
        let mut tuner = Tuner::new(settings, Ipa::new());
        for event in events {
            controller.observe(event).unwrap();
            tuner.observe(event).unwrap();
            prop_assert_eq!(tuner.update_due(), controller.update_due());
            prop_assert_eq!(tuner.update(), controller.update());
            prop_assert_eq!(tuner.resilience(), controller.resilience());
            prop_assert_eq!((tuner.report().stock, tuner.report().in_flight), (controller.report().stock, 0));
        }
    }

    #[test]
    fn a_buffer_hands_out_each_item_once_and_in_order(events in any_events()) {
        let mut buffer = Buffer::<usize, 4, _>::new(fixed(100, 50), Fixed);
        let (settings, mut model, mut held) = (fixed(4, 4), Model::default(), VecDeque::new());
        for (item, event) in events.into_iter().enumerate() {
            let possible = model.enter(Event::new(event.at, event.kind, 1), &settings);
            let handed_out = match event.kind {
                Kind::Demand => buffer.demand(event.at).unwrap(),
                Kind::Discarded => buffer.discard(event.at),
                Kind::Delivered | Kind::Returned => {
                    let accept = if event.kind == Kind::Delivered { Buffer::deliver } else { Buffer::give_back };
                    let result = accept(&mut buffer, event.at, item).map_err(|refused| refused.item);
                    prop_assert_eq!(result.err(), possible.is_none().then_some(item));
                    held.extend(possible.map(|_| item));
                    result.unwrap_or(None)
                }
                kind => {
                    prop_assert_eq!(buffer.observe(Event::new(event.at, kind, 1)).is_ok(), possible.is_some());
                    None
                }
            };
            let leaves = possible == Some(1) || (event.kind == Kind::Discarded && possible.is_some());
            prop_assert_eq!(handed_out, if leaves { held.pop_front() } else { None });
            prop_assert_eq!(buffer.report().stock as usize, held.len());
        }
    }
}

#[test]
fn each_impossible_event_names_its_cause() {
    let mut controller = Controller::new(fixed(2, 1), Fixed);
    for (kind, count, error) in [
        (Kind::Started, 3, EventError::NoRoom),
        (Kind::Returned, 3, EventError::NoRoom),
        (Kind::Delivered, 1, EventError::NotInFlight),
        (Kind::Failed, 1, EventError::NotInFlight),
        (Kind::Abandoned, 1, EventError::NotInFlight),
        (Kind::StaleLanded, 1, EventError::NotStale),
        (Kind::Cancelled, 1, EventError::NotWaiting),
        (Kind::Discarded, 1, EventError::NotInStock),
        (Kind::Demand, 1 << 31, EventError::TooManyWaiting),
    ] {
        assert_eq!(controller.observe(Event::new(Tick(0), kind, count)), Err(error));
    }
}

#[test]
fn the_largest_capacity_can_be_filled() {
    let most = Settings::MAX_CAPACITY;
    let mut controller = Controller::new(fixed(most, most), Fixed);
    controller.observe(Event::started(Tick(0), controller.wanted())).unwrap();
    controller.observe(Event::delivered(Tick(1), most)).unwrap();
    assert_eq!((controller.report().stock, controller.wanted()), (most, 0));
    let outcome = controller.observe(Event::demand(Tick(2), u32::MAX)).unwrap();
    assert_eq!((outcome.served, outcome.missed, controller.wanted()), (most, most - 1, most));
}

#[test]
fn a_stale_fetch_holds_capacity_and_is_ordered_again() {
    let mut controller = Controller::new(fixed(4, 3), Fixed);
    controller.observe(Event::started(Tick(0), 3)).unwrap();
    controller.observe(Event::abandoned(Tick(1), 3)).unwrap();
    assert_eq!(controller.wanted(), 1);
    controller.observe(Event::stale_landed(Tick(2), 3)).unwrap();
    assert_eq!((controller.wanted(), controller.report().stock), (3, 0));
}

#[test]
fn a_buffer_refuses_events_that_would_bypass_its_items() {
    let mut buffer = Buffer::<u8, 4, _>::new(fixed(4, 2), Fixed);
    for kind in [Kind::Demand, Kind::Delivered, Kind::Returned, Kind::Discarded] {
        assert_eq!(buffer.observe(Event::new(Tick(0), kind, 1)), Err(EventError::MovesItems));
    }
}

#[test]
fn a_buffers_slots_bound_its_settings_at_run_time() {
    let mut buffer = Buffer::<u8, 4, _>::new(fixed(2, 2), Fixed);
    buffer.set_settings(fixed(100, 1));
    buffer.set_resilience(100);
    assert_eq!((buffer.wanted(), buffer.controller().settings().capacity()), (4, 4));
}

#[test]
fn a_sum_past_its_range_says_so() {
    for (stock, ticks, overflowed) in
        [(2, u64::MAX / 2, false), (3, u64::MAX / 2, true), (0, u64::MAX, true)]
    {
        let mut estimator = Estimator::new(fixed(4, 1));
        estimator.observe(Event::delivered(Tick(0), stock)).unwrap();
        estimator.observe(Event::tick(Tick(ticks))).unwrap();
        assert_eq!(estimator.estimate().unwrap().overflowed, overflowed);
    }
}
