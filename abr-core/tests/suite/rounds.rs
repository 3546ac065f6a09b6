//! When a window ends where demands block or are lost, and what shows between two decisions.

use abr_core::Kind::{self, Delivered, Demand, Errored, Finished, Returned, Started};
use abr_core::{
    Adaptive, Controller, Event, Goal, Reason, Settings, SourceMemory, Tick, Tuner, Unmet,
};

fn settings(unmet: Unmet) -> Settings {
    let settings = Settings::new(Goal::HitRate(0.9), 64).unwrap();
    settings.with_unmet(unmet).unwrap().with_start(8).unwrap()
}

/// Observes events of (time, kind, count). A fetch that reports its end took 10 ticks.
fn play(controller: &mut Controller, events: &[(u64, Kind, u32)]) {
    for &(at, kind, count) in events {
        let event = match kind {
            Finished => Event::finished(Tick(at), count, 10),
            _ => Event::new(Tick(at), kind, count),
        };
        controller.observe(event).unwrap();
    }
}

fn after(settings: Settings, events: &[(u64, Kind, u32)]) -> Controller {
    let mut controller = Controller::new(settings, Adaptive::new());
    play(&mut controller, events);
    controller
}

/// How many times the events must happen for an update to be due.
fn repeats_until_due(controller: &mut Controller, events: &[(u64, Kind, u32)]) -> Option<u32> {
    (1..100).find(|_| {
        play(controller, events);
        controller.update_due()
    })
}

#[test]
fn a_round_ends_when_as_much_has_ended_as_ran_at_once() {
    let mut controller = after(settings(Unmet::Blocks), &[(0, Started, 5)]);
    assert_eq!(repeats_until_due(&mut controller, &[(10, Finished, 1), (10, Started, 1)]), Some(5));
}

#[test]
fn a_window_ends_early_after_32_demands_and_four_for_each_fetch_and_the_round_goes_on() {
    for (ended, demands) in [(0, 32), (2, 40)] {
        let mut controller = after(settings(Unmet::Lost), &[(0, Started, 5)]);
        (0..ended).for_each(|_| play(&mut controller, &[(10, Finished, 1)]));
        assert_eq!(repeats_until_due(&mut controller, &[(10, Demand, 1)]), Some(demands));
        controller.update();
        assert_eq!(repeats_until_due(&mut controller, &[(20, Finished, 1)]), Some(5 - ended));
    }
}

#[test]
fn a_window_lasts_at_most_a_quarter_of_the_longest_age() {
    let leased = settings(Unmet::Blocks).with_longest_age(402).unwrap();
    let due = [99, 100].map(|at| after(leased, &[(0, Started, 5), (at, Demand, 1)]).update_due());
    assert_eq!(due, [false, true]);
}

#[test]
fn a_round_waits_for_some_time_to_pass_and_a_demand_for_nothing_is_none() {
    let mut controller = after(settings(Unmet::Lost), &[(0, Started, 1), (0, Finished, 1)]);
    assert!(!controller.update_due());
    play(&mut controller, &[(1, Kind::Tick, 0)]);
    assert!(controller.update_due());

    let mut controller = after(settings(Unmet::Lost), &[(0, Started, 1)]);
    assert_eq!(repeats_until_due(&mut controller, &[(10, Demand, 0)]), None);
}

#[test]
fn a_tuner_takes_all_that_the_resilience_lacks_to_be_running() {
    let mut tuner = Tuner::new(settings(Unmet::Blocks), Adaptive::new());
    tuner.observe(Event::demand(Tick(0), 1)).unwrap();
    let due = (1..20).find(|_| {
        tuner.observe(Event::delivered(Tick(10), 1)).unwrap();
        tuner.update_due()
    });
    assert_eq!(due, Some(8 + 1));
}

#[test]
fn an_error_leaves_its_place_empty_until_the_next_decision_but_not_the_last_place() {
    let mut memory = SourceMemory::default();
    memory.concurrency = 4;
    let mut controller = after(settings(Unmet::Blocks), &[]);
    controller.recall(memory);
    play(&mut controller, &[(0, Started, 5)]);
    let limits = [(Finished, 1), (Errored, 2), (Errored, 1), (Errored, 1)].map(|(kind, count)| {
        play(&mut controller, &[(10, kind, count)]);
        controller.concurrency()
    });
    assert_eq!(limits, [4, 2, 1, 1].map(Some));
}

/// One demand has waited for a round trip of 10 ticks, and then another was served from stock.
fn after_a_round_trip() -> Controller {
    let events =
        [(0, Demand, 1), (0, Started, 9), (10, Finished, 9), (10, Delivered, 9), (20, Demand, 1)];
    let mut controller = after(settings(Unmet::Blocks), &events);
    controller.update();
    controller
}

#[test]
fn a_later_report_shows_a_hung_source() {
    let mut controller = after_a_round_trip();
    play(&mut controller, &[(20, Demand, 8), (20, Started, 1)]);
    let last = controller.report();
    assert_eq!(controller.report_at(Tick(20 + 159)), last, "16 latencies have not passed");
    assert_eq!(controller.report_at(Tick(20 + 161)).reason, Reason::Unresponsive);
}

#[test]
fn a_later_report_shows_the_surplus_of_an_idle_consumer_and_no_other_decision() {
    let mut controller = after_a_round_trip();
    let last = controller.report();
    assert_eq!(controller.report_at(Tick(200)), last);
    let idle = controller.report_at(Tick(1_000_000));
    assert_eq!((idle.resilience, idle.surplus), (0, 7));

    // Once that is in force, the first demand brings the depth back.
    play(&mut controller, &[(1_000_000, Kind::Tick, 0), (1_000_001, Kind::Tick, 0)]);
    assert_eq!(controller.update().resilience, 0);
    play(&mut controller, &[(1_000_002, Returned, 1)]);
    assert_eq!(repeats_until_due(&mut controller, &[(1_000_003, Demand, 1)]), Some(1));
    assert!((last.resilience - 1..=last.resilience).contains(&controller.update().resilience));
}

#[test]
fn a_report_for_a_time_in_the_past_is_the_latest() {
    let mut controller = after_a_round_trip();
    play(&mut controller, &[(20, Demand, 8), (20, Started, 1), (1000, Kind::Tick, 0)]);
    assert_eq!(controller.report_at(Tick(990)), controller.report());
}

#[test]
fn the_other_half_of_the_rule_starts_a_window_of_its_own_and_the_same_half_goes_on() {
    for (from, to, demands) in [
        (Unmet::Waits, Unmet::Waits, 8 - 3),
        (Unmet::Waits, Unmet::Lost, 32),
        (Unmet::Lost, Unmet::Blocks, 32 - 3),
        (Unmet::Lost, Unmet::Waits, 8),
    ] {
        let mut controller = after(settings(from), &[(0, Demand, 1); 3]);
        controller.set_settings(settings(to));
        assert_eq!(repeats_until_due(&mut controller, &[(10, Demand, 1)]), Some(demands));
    }
}
