//! The slides' cost models and tuning rules, and the schemes that they compare with.

use asas_core::*;
use proptest::prelude::*;
use sample_path_fixtures::Distribution::{Constant, Exponential};
use sample_path_fixtures::standby::{Scenario, Simulation, Workload};

/// One step from B = 21 under limits of 100 ms and 1,000 B/s, after shipping one tuple.
fn step<F: sample_path::Real>(bytes: u64, cost_ms: u64, priority: Priority) -> (Reason, u32) {
    let settings = Settings::new(16_000, 1600, 1000).unwrap().with_batch(21, 5).unwrap();
    let mut controller = Controller::new(settings.with_priority(priority), Asas::<F>::DEFAULT);
    let tuple = Load::new(1, bytes).with_cost(16 * cost_ms);
    controller.observe(Event::queued(Tick(0), tuple)).unwrap();
    controller.observe(Event::shipped(Tick(0), tuple)).unwrap();
    let decision = controller.update();
    (decision.reason, decision.batch().unwrap())
}

#[test]
fn rules_a_to_d_move_the_batch_as_stated_in_both_precisions() {
    for step in [step::<f32>, step::<f64>] {
        for (priority, in_conflict) in [(Priority::Recovery, 16), (Priority::Bandwidth, 26)] {
            assert_eq!(step(1001, 4, priority), (Reason::OverBandwidth, 26));
            assert_eq!(step(1000, 5, priority), (Reason::OverRecovery, 16));
            assert_eq!(step(1001, 5, priority), (Reason::Conflict, in_conflict));
            assert_eq!(step(1000, 4, priority), (Reason::WithinLimits, 21));
        }
    }
}

#[test]
fn recovery_is_the_batch_times_the_last_measured_costs() {
    let settings = Settings::new(1_000_000, 80_000, 30_000).unwrap().with_detection(1000).unwrap();
    let mut controller = Controller::new(settings, FixedBatch::new(10).unwrap());
    for (at, resend, reprocess) in [(0, 100, 500), (20_000, 300, 50)] {
        controller.observe(Event::queued(Tick(at), Load::new(4, 200))).unwrap();
        controller.observe(Event::resend_time(Tick(at), 4, 4 * resend)).unwrap();
        controller.observe(Event::reprocess_time(Tick(at), 2, 2 * reprocess)).unwrap();
        let expected = 1000 + 10 * (resend + reprocess);
        assert_eq!(controller.update().recovery_ticks, expected);
        // An interval without tuples keeps the means.
        controller.observe(Event::tick(Tick(at + 10_000))).unwrap();
        assert_eq!(controller.update().recovery_ticks, expected);
    }
}

#[test]
fn bandwidth_is_batches_a_second_times_their_size_with_overhead() {
    let rows = Workload::new(0).phase(3000, Constant(1000.0), Constant(50.0), Constant(1.0)).rows();
    let settings = Settings::new(1_000_000, 80_000, 30_000).unwrap().with_overhead(100);
    let rule = FixedBatch::new(10).unwrap();
    Simulation::new(&rows, u64::MAX).run_with(settings, rule, |now| {
        let error = now.decision.bandwidth / (100.0 * (10.0 * 50.0 + 100.0)) - 1.0;
        assert!(now.tuples < 1100 || error.abs() < 0.02, "{now:?}");
    });
}

#[test]
fn after_the_rate_step_the_batch_grows_until_both_limits_hold() {
    let scenario = Scenario::evaluation_1(1);
    let run = scenario.simulation().run_with(scenario.settings(), Asas::new(), |now| {
        let batch = now.decision.batch().unwrap();
        assert!(now.tuples > 1000 || batch == 1, "{now:?}");
        assert!(now.tuples < 4000 || (now.bandwidth <= 30_000 && batch > 50), "{now:?}");
    });
    assert_eq!(run.share_within_recovery_limit(), 1.0);
}

#[test]
fn after_the_cost_step_recovery_wins_and_bandwidth_gives_way() {
    let (scenario, mut over_bandwidth) = (Scenario::evaluation_2(1), Vec::new());
    scenario.simulation().run_with(scenario.settings(), Asas::new(), |now| {
        if now.tuples > 12_000 {
            // Within one step of the limit.
            assert!((94_500..=105_500).contains(&now.decision.recovery_ticks), "{now:?}");
            over_bandwidth.push(now.bandwidth > 20_000);
        }
    });
    // The slides, too, show bandwidth on both sides of its limit.
    assert!(over_bandwidth.contains(&true) && over_bandwidth.contains(&false));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn a_batch_of_one_is_active_standby_and_an_unreached_one_is_upstream_backup(
        seed: u64,
        gap in 100.0..50_000.0,
        lag in 0..200_000u64,
    ) {
        let rows = Workload::new(seed).phase(300, Exponential(gap), Exponential(50.0), Exponential(500.0)).rows();
        let simulation = Simulation::new(&rows, 100_000).ack_lag(lag);
        let settings = Settings::new(1_000_000, 80_000, 30_000).unwrap();

        let active = simulation.run(settings, ActiveStandby::new());
        prop_assert_eq!(active, simulation.run_fixed(settings, 1));
        prop_assert_eq!(active.bytes(), rows.iter().map(|row| u64::from(row.bytes)).sum::<u64>());
        prop_assert_eq!((active.shipments(), active.peak_recovery_ticks()), (300, 0));

        let upstream = simulation.run(settings, UpstreamBackup::new());
        prop_assert_eq!(upstream, simulation.run_fixed(settings, 301));
        prop_assert_eq!(upstream.shipments(), 0);
    }

    #[test]
    fn without_trimming_every_batch_size_ships_the_same_bytes(batch in prop::sample::select(&[2, 5, 12, 60][..])) {
        let rows = Workload::new(0).phase(600, Constant(1000.0), Constant(50.0), Constant(500.0)).rows();
        let settings = Settings::new(1_000_000, 80_000, 30_000).unwrap();
        let run = Simulation::new(&rows, u64::MAX).run_fixed(settings, batch);
        prop_assert_eq!((run.bytes(), run.shipments()), (600 * 50, 600 / u64::from(batch)));
        prop_assert_eq!(run.peak_recovery_ticks(), 500 * u64::from(batch - 1));
    }
}
