//! What the rules decide exactly at a limit, and just past it.

use asas_core::*;

/// Ticks are milliseconds, and recovery may take all of 100.
fn limits(bandwidth: u64) -> Settings {
    Settings::new(1000, 100, bandwidth).unwrap().with_margin(0.0).unwrap()
}

/// The first decision, after one tuple of 50 bytes has been queued.
fn after_one_tuple(settings: Settings, rule: impl Rule, cost_ticks: u64) -> Decision {
    let mut controller = Controller::new(settings, rule);
    controller.observe(Event::queued(Tick(0), Load::new(1, 50).with_cost(cost_ticks))).unwrap();
    controller.update()
}

#[test]
fn a_queue_that_just_fits_the_recovery_limit_needs_no_bandwidth() {
    let settings = limits(0).with_priority(Priority::Bandwidth);
    let decisions = [100, 101].map(|cost| after_one_tuple(settings, Adaptive::new(), cost));
    assert_eq!(decisions.map(|it| it.reason), [Reason::WithinLimits, Reason::Conflict]);
}

#[test]
fn a_link_that_takes_the_whole_recovery_limit_is_not_too_slow() {
    let [fits, passes] = [1, 2].map(|delay_ticks| {
        let settings = limits(u64::MAX).with_detection(99).unwrap();
        let mut controller = Controller::new(settings, Adaptive::new());
        controller.update();
        // One tick of work arrives in each tick, so the work in flight is the delay.
        let decisions = (1..=100).map(|step| {
            let at = Tick(10 * step);
            controller.observe(Event::queued(at, Load::new(1, 50).with_cost(10))).unwrap();
            controller.observe(Event::confirmation_delay(at, delay_ticks)).unwrap();
            controller.update()
        });
        decisions.collect::<Vec<_>>()[99]
    });
    assert_eq!((fits.recovery_ticks, fits.reason), (100, Reason::WithinLimits));
    assert_eq!(passes.reason, Reason::LinkTooSlow);
}

#[test]
fn waiting_for_bandwidth_is_idle_only_if_none_will_ever_come() {
    let idle = [0, 1].map(|bandwidth| {
        let settings = limits(bandwidth).with_priority(Priority::Bandwidth);
        after_one_tuple(settings, Adaptive::new(), 101).idle
    });
    assert_eq!(idle, [true, false]);
}

#[test]
fn a_new_bandwidth_limit_moves_the_threshold_before_the_next_trim() {
    let fastest = |bandwidth| limits(bandwidth).with_slack(Slack::FastestRecovery);
    let mut controller = Controller::new(fastest(2000), Adaptive::new());
    let load = Load::new(10, 500).with_cost(100);
    for at in (1..=20).map(|step| Tick(100 * step)) {
        controller.observe(Event::queued(at, load)).unwrap();
        controller.observe(Event::trimmed(at, load)).unwrap();
        controller.update();
    }
    let [tight, loose] = [2000, 4000].map(|bandwidth| {
        controller.set_settings(fastest(bandwidth));
        controller.update().threshold_ticks().unwrap()
    });
    // 5,000 B/s lie evenly over 100 ticks of work, and a little of each limit is kept back.
    assert!((60..=65).contains(&tight) && (20..=30).contains(&loose), "{tight}, {loose}");
}

#[test]
fn a_batch_that_just_fits_the_recovery_limit_stays() {
    let decided = [20, 21].map(|batch| {
        let decision = after_one_tuple(limits(0).with_batch(batch, 5).unwrap(), Asas::new(), 5);
        (decision.reason, decision.batch())
    });
    assert_eq!(decided, [(Reason::WithinLimits, Some(20)), (Reason::OverRecovery, Some(16))]);
}

#[test]
fn a_batch_that_can_fall_no_further_is_idle() {
    let decision = after_one_tuple(limits(0), Asas::new(), 101);
    assert_eq!(
        (decision.reason, decision.batch(), decision.idle),
        (Reason::OverRecovery, Some(1), true)
    );
}

/// The first decision after 50 bytes have been shipped, with a tuple of this cost waiting.
fn after_a_shipment(settings: Settings, rule: impl Rule, waiting_ticks: Option<u64>) -> Decision {
    let mut controller = Controller::new(settings, rule);
    let tuple = |cost_ticks| Load::new(1, 50).with_cost(cost_ticks);
    controller.observe(Event::queued(Tick(0), tuple(30))).unwrap();
    controller.observe(Event::shipped(Tick(0), tuple(30))).unwrap();
    if let Some(cost_ticks) = waiting_ticks {
        controller.observe(Event::queued(Tick(0), tuple(cost_ticks))).unwrap();
    }
    controller.update()
}

#[test]
fn the_adaptive_rule_is_idle_unless_a_tuple_waits_over_the_threshold_or_with_no_bytes_to_spare() {
    for (bandwidth, waiting_ticks, idle) in
        [(51, Some(100), true), (51, Some(101), false), (50, Some(1), false), (50, None, true)]
    {
        let settings = limits(bandwidth).with_priority(Priority::Bandwidth);
        let decision = after_a_shipment(settings, Adaptive::new(), waiting_ticks);
        assert_eq!(decision.idle, idle, "{bandwidth}, {waiting_ticks:?}");
    }
}

#[test]
fn work_that_no_bytes_are_left_for_counts_in_the_expected_recovery() {
    let expected = [50, 51].map(|bandwidth| {
        let settings = limits(bandwidth).with_priority(Priority::Bandwidth);
        after_a_shipment(settings, Adaptive::new(), Some(150)).recovery_ticks
    });
    assert_eq!(expected, [150, 100]);
}

#[test]
fn with_recovery_first_only_bytes_that_have_been_shipped_make_a_conflict() {
    assert_eq!(after_one_tuple(limits(0), Adaptive::new(), 101).reason, Reason::WithinLimits);
    assert_eq!(after_a_shipment(limits(0), Adaptive::new(), None).reason, Reason::Conflict);
}

#[test]
fn a_batch_is_not_idle_while_it_moves_or_bandwidth_holds_it_up_against_recovery() {
    // Bandwidth is passed throughout, and recovery by a batch of four or more.
    for (batch, most, idle) in [(3, 9, false), (3, 3, true), (4, 4, false)] {
        let settings = limits(0).with_priority(Priority::Bandwidth).with_batch(batch, 5).unwrap();
        let decision = after_a_shipment(settings.with_max_batch(most).unwrap(), Asas::new(), None);
        assert_eq!(decision.idle, idle, "{batch} of {most}");
    }
}

#[test]
fn with_no_bytes_to_spare_only_work_over_the_recovery_limit_is_due() {
    let is_due = [100, 101].map(|cost_ticks| {
        let settings = limits(0).with_slack(Slack::FastestRecovery);
        let mut controller = Controller::new(settings, Adaptive::new());
        controller.update();
        let tuple = Load::new(1, 50).with_cost(cost_ticks);
        controller.observe(Event::queued(Tick(0), tuple)).unwrap();
        controller.due([tuple]).is_some()
    });
    assert_eq!(is_due, [false, true]);
}

#[test]
fn a_large_cost_multiplies_exactly_until_it_saturates() {
    // Each cost fits an `f32`. The third product is the largest of its form under 2⁶⁴.
    let large = ((1 << 24) - 1) << 16;
    for (cost_ticks, tuples) in
        [(65_535, 3), (200_005, 3), (large, (1 << 24) + 1), (large, (1 << 24) + 2)]
    {
        let mut controller = Controller::new(limits(0).with_reprocess(cost_ticks), Adaptive::new());
        controller.update();
        controller.observe(Event::queued(Tick(0), Load::new(tuples, 0))).unwrap();
        assert_eq!(controller.report().recovery_ticks, cost_ticks.saturating_mul(tuples.into()));
    }
}
