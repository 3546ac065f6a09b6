//! The controller alone, under generated events.

use std::collections::VecDeque;

use asas_core::*;
use proptest::prelude::*;
use sample_path_fixtures::standby::{any_events, valid_events};

const RESEND_TICKS: u64 = 7;
const REPROCESS_TICKS: u64 = 300;

fn settings() -> Settings {
    let settings = Settings::new(100_000, 3000, 2000).and_then(|limits| limits.with_detection(11));
    settings.unwrap().with_resend(RESEND_TICKS).with_reprocess(REPROCESS_TICKS).with_overhead(20)
}

fn any_rule() -> impl Strategy<Value = (AnyRule, Settings)> {
    let rules: Vec<AnyRule> = vec![
        Adaptive::new().into(),
        Adaptive::new().into(),
        Asas::new().into(),
        FixedBatch::new(3).unwrap().into(),
        ActiveStandby::new().into(),
        UpstreamBackup::new().into(),
    ];
    let priority = prop_oneof![Just(Priority::Recovery), Just(Priority::Bandwidth)];
    let slack = prop_oneof![Just(Slack::LeastBandwidth), Just(Slack::FastestRecovery)];
    (prop::sample::select(rules), priority, slack).prop_map(|(rule, priority, slack)| {
        (rule, settings().with_priority(priority).with_slack(slack))
    })
}

/// The queue as three plain lists of each tuple's recovery work.
#[derive(Default)]
struct Model {
    confirmed: VecDeque<u64>,
    unconfirmed: VecDeque<u64>,
    unshipped: VecDeque<u64>,
    bytes: u64,
    shipments: u64,
}

impl Model {
    fn enter(&mut self, Event { kind, load, .. }: Event) {
        let count = load.tuples() as usize;
        match kind {
            Kind::Queued if load == Load::new(1, load.bytes()) => {
                self.unshipped.push_back(RESEND_TICKS + REPROCESS_TICKS);
            }
            Kind::Queued => self.unshipped.push_back(RESEND_TICKS + load.cost_ticks()),
            Kind::Shipped => {
                self.unconfirmed.extend(self.unshipped.drain(..count));
                self.bytes += load.bytes() + 20;
                self.shipments += 1;
            }
            Kind::Confirmed => self.confirmed.extend(self.unconfirmed.drain(..count)),
            Kind::Trimmed => (0..count).for_each(|_| {
                let lists = [&mut self.confirmed, &mut self.unconfirmed, &mut self.unshipped];
                lists.into_iter().find_map(VecDeque::pop_front).unwrap();
            }),
            Kind::Lost | Kind::StandbyReplaced => {
                self.unconfirmed.drain(..).rev().for_each(|work| self.unshipped.push_front(work));
                if kind == Kind::StandbyReplaced {
                    self.confirmed.drain(..).rev().for_each(|work| self.unshipped.push_front(work));
                }
            }
            _ => {}
        }
    }
}

proptest! {
    #[test]
    fn the_report_matches_a_plain_model_after_every_event(
        (rule, settings) in any_rule(),
        events in valid_events(),
    ) {
        let (mut controller, mut model) = (Controller::new(settings, rule), Model::default());
        controller.update();
        // Without measurements the settings' costs stay in force, and the sums are exact.
        let measures = |event: &Event| matches!(event.kind, Kind::ResendTime | Kind::ReprocessTime);
        for (step, event) in events.into_iter().filter(|event| !measures(event)).enumerate() {
            prop_assert_eq!(controller.observe(event), Ok(()));
            model.enter(event);
            if step % 7 == 0 {
                controller.update();
            }
            let report = controller.report();
            let (unconfirmed, unshipped) = (model.unconfirmed.len(), model.unshipped.len());
            prop_assert_eq!(report.unshipped as usize, unshipped);
            prop_assert_eq!(report.unconfirmed as usize, unconfirmed);
            prop_assert_eq!(report.held as usize, model.confirmed.len() + unconfirmed + unshipped);
            let recovery = 11 + model.unconfirmed.iter().chain(&model.unshipped).sum::<u64>();
            prop_assert_eq!((report.recovery_ticks, report.at_risk), (recovery, recovery > 3000));
            prop_assert_eq!((report.shipped_bytes, report.shipments), (model.bytes, model.shipments));
        }
    }

    #[test]
    fn an_impossible_event_changes_nothing_and_no_estimate_is_ever_nan(
        (rule, settings) in any_rule(),
        events in any_events(),
    ) {
        let mut offered_all = Controller::new(settings, rule.clone());
        let mut offered_possible = Controller::new(settings, rule);
        for event in events {
            if offered_all.observe(event).is_ok() {
                prop_assert_eq!(offered_possible.observe(event), Ok(()));
            }
            let decision = offered_all.update();
            prop_assert_eq!(decision, offered_possible.update());
            prop_assert_eq!(offered_all.report(), offered_possible.report());
            prop_assert!(decision.bandwidth.is_finite() && decision.bandwidth >= 0.0);
            prop_assert!(decision.conflict.is_none_or(|nearest| nearest.bandwidth.is_finite()));
            let due = offered_all.due([event.load; 3]).map_or(0, |load| load.tuples());
            prop_assert!(due == 0 || offered_all.report().unshipped > 0);
        }
    }

    #[test]
    fn three_steps_decide_as_one_update_does((rule, settings) in any_rule(), events in valid_events()) {
        let mut controller = Controller::new(settings, rule.clone());
        let (mut observer, mut rule) = (Observer::new(settings), rule);
        for event in events {
            let (window, whole) = (observer.hand_over(), controller.update());
            // The event comes while the rule is deciding.
            prop_assert_eq!(observer.observe(event), controller.observe(event));
            prop_assert_eq!(window.is_none(), whole.reason == Reason::NotDue);
            if let Some(window) = window {
                observer.apply(&rule.decide(&window));
            }
            prop_assert_eq!(observer.report(), controller.report());
        }
    }
}

#[test]
fn each_impossible_event_has_its_own_error() {
    let mut controller = Controller::new(settings(), Adaptive::new());
    let (at, one) = (Tick(0), Load::new(1, 50).with_cost(10));
    controller.observe(Event::queued(at, one)).unwrap();
    for (event, error) in [
        (Event::shipped(at, one.saturating_add(one)), EventError::ShippedTooMuch),
        (Event::shipped(at, one.with_cost(11)), EventError::ShippedTooMuch),
        (Event::shipped(at, Load::new(1, 50)), EventError::ShippedTooMuch),
        (Event::confirmed(at, one), EventError::ConfirmedTooMuch),
        (Event::trimmed(at, one.saturating_add(one)), EventError::TrimmedTooMuch),
        (Event::queued(at, Load::new(u32::MAX, 0)), EventError::Overflow),
        (Event::queued(at, one.with_cost(u64::MAX)), EventError::Overflow),
    ] {
        assert_eq!(controller.observe(event), Err(error), "{event:?}");
    }
}

#[test]
fn updates_keep_their_beat_and_an_early_one_changes_nothing() {
    let mut controller = Controller::new(settings(), Asas::new());
    let decided = [0, 0, 999, 1030, 1999, 2000, 9500, 10_499, 10_500].map(|at| {
        controller.observe(Event::tick(Tick(at))).unwrap();
        let (due, before) = (controller.update_due(), controller.report());
        assert_eq!(controller.update().reason != Reason::NotDue, due);
        assert!(due || controller.report() == before);
        due
    });
    assert_eq!(decided, [true, false, false, true, false, true, true, false, true]);
}

#[test]
fn an_event_from_the_past_counts_and_takes_no_time() {
    let mut controller = Controller::new(settings(), Adaptive::new());
    controller.update();
    for at in [10_000, 9000, 10_999] {
        controller.observe(Event::queued(Tick(at), Load::new(1, 1))).unwrap();
    }
    let report = controller.report();
    assert_eq!((report.held, report.steps_back, controller.update_due()), (3, 1, false));
}

#[test]
fn a_byte_total_that_saturates_says_so() {
    let mut controller = Controller::new(settings(), ActiveStandby::new());
    let huge = Load::new(1, u64::MAX / 2 + 1);
    for saturated in [false, true] {
        controller.observe(Event::queued(Tick(0), huge)).unwrap();
        controller.observe(Event::shipped(Tick(0), huge)).unwrap();
        controller.update();
        assert_eq!(controller.report().overflowed, saturated);
    }
}

#[test]
fn a_cost_far_below_one_tick_still_adds_up() {
    let mut controller = Controller::new(Settings::new(1000, 100, 0).unwrap(), Adaptive::new());
    controller.observe(Event::reprocess_time(Tick(0), 1000, 50)).unwrap();
    controller.observe(Event::resend_time(Tick(0), 1000, 25)).unwrap();
    controller.observe(Event::queued(Tick(0), Load::new(400, 0))).unwrap();
    controller.update();
    assert_eq!(controller.report().recovery_ticks, 30);
}

#[test]
fn a_bad_setting_is_named() {
    let good = settings();
    for (result, error) in [
        (Settings::new(99, 1, 1), SettingsError::ClockTooSlow),
        (Settings::new(100, 0, 1), SettingsError::RecoveryLimitTooShort),
        (good.with_detection(3000), SettingsError::RecoveryLimitTooShort),
        (good.with_limits(11, 1), SettingsError::RecoveryLimitTooShort),
        (good.with_interval(0), SettingsError::ZeroInterval),
        (good.with_margin(1.0), SettingsError::MarginOutOfRange),
        (good.with_margin(-0.1), SettingsError::MarginOutOfRange),
        (good.with_margin(f32::NAN), SettingsError::MarginOutOfRange),
        (good.with_chunk(0), SettingsError::ZeroChunk),
        (good.with_batch(0, 5), SettingsError::ZeroBatch),
        (good.with_max_batch(0), SettingsError::ZeroBatch),
        (good.with_batch(1, 0), SettingsError::ZeroBatchStep),
    ] {
        assert_eq!(result, Err(error));
    }
    assert!(good.with_margin(0.0).and(good.with_margin(0.99)).is_ok());
    assert_eq!(FixedBatch::new(0).err(), Some(SettingsError::ZeroBatch));
}

#[test]
fn each_setting_reads_back() {
    let set = settings().with_reprocess(7).with_margin(0.25).unwrap().with_chunk(3).unwrap();
    let set = set.with_batch(4, 6).unwrap().with_max_batch(9).unwrap();
    assert_eq!((set.reprocess_ticks(), set.margin(), set.chunk()), (7, 0.25, 3));
    assert_eq!((set.initial_batch(), set.batch_step(), set.max_batch()), (4, 6, 9));
    assert_eq!((set.recovery_limit_ticks(), set.bandwidth_limit()), (3000, 2000));
}

#[test]
fn bytes_that_overflow_within_one_window_saturate() {
    let mut controller = Controller::new(settings(), Adaptive::new());
    let huge = Load::new(1, u64::MAX - 5);
    for event in [Event::queued, Event::queued, Event::shipped, Event::shipped] {
        controller.observe(event(Tick(0), huge)).unwrap();
    }
    let report = controller.report();
    assert_eq!((report.shipped_bytes, report.overflowed), (u64::MAX, true));
}

#[test]
fn confirming_cost_or_tuples_that_never_left_is_an_error() {
    let mut controller = Controller::new(settings(), Adaptive::new());
    for load in [Load::new(1, 0), Load::NONE.with_cost(1)] {
        let refused = controller.observe(Event::confirmed(Tick(0), load));
        assert_eq!(refused, Err(EventError::ConfirmedTooMuch));
    }
}

#[test]
fn cost_that_was_trimmed_short_leaves_with_the_last_tuple() {
    let mut controller = Controller::new(Settings::new(1000, 100, 1000).unwrap(), Adaptive::new());
    let tuple = |cost| Load::new(1, 10).with_cost(cost);
    controller.observe(Event::queued(Tick(0), tuple(30))).unwrap();
    controller.observe(Event::trimmed(Tick(0), tuple(20))).unwrap();
    controller.update();
    controller.observe(Event::queued(Tick(0), tuple(7))).unwrap();
    assert_eq!(controller.report().recovery_ticks, 7);
}

#[test]
fn cost_that_was_confirmed_short_leaves_when_its_tuple_is_trimmed() {
    let mut controller = Controller::new(Settings::new(1000, 100, 1000).unwrap(), Adaptive::new());
    let (at, tuple) = (Tick(0), |cost| Load::new(1, 10).with_cost(cost));
    let mut recovery_after = |events: &[Event]| {
        events.iter().for_each(|&event| controller.observe(event).unwrap());
        controller.report().recovery_ticks
    };
    let sent = |cost| [Event::shipped(at, tuple(cost)), Event::confirmed(at, tuple(cost))];
    assert_eq!(recovery_after(&[30, 7, 5].map(|cost| Event::queued(at, tuple(cost)))), 42);
    assert_eq!(recovery_after(&sent(20)), 22);
    assert_eq!(recovery_after(&[Event::trimmed(at, tuple(30))]), 12);
    assert_eq!(recovery_after(&sent(7)), 5);
}

#[test]
fn an_update_that_is_a_whole_interval_late_starts_a_new_beat() {
    let mut controller = Controller::new(settings(), Adaptive::new());
    let interval = settings().interval_ticks();
    for at in [0, 2 * interval] {
        controller.observe(Event::tick(Tick(at))).unwrap();
        controller.update();
        assert!(!controller.update_due());
    }
}
