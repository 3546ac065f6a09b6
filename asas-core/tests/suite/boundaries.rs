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
