//! The adaptive rule, judged by a replay that measures recovery and bytes for itself.

use asas_core::*;
use proptest::{collection::vec, prelude::*};
use sample_path_fixtures::Distribution::{Constant, Exponential};
use sample_path_fixtures::standby::{Row, Run, Scenario, Simulation, Workload};

const SECOND: u64 = 1_000_000;

fn run(scenario: &Scenario, settings: Settings) -> Run {
    scenario.simulation().run(settings, Adaptive::new())
}

/// The decisions in force from the third second on, one for each instant.
fn later_decisions(simulation: Simulation, settings: Settings) -> Vec<Decision> {
    let mut decisions = Vec::new();
    simulation.run_with(settings, Adaptive::new(), |now| {
        decisions.extend((now.at.0 > 2 * SECOND).then_some(now.decision));
    });
    decisions
}

fn share_in_conflict(simulation: Simulation, settings: Settings) -> f64 {
    let decisions = later_decisions(simulation, settings);
    let conflicts = decisions.iter().filter(|decision| decision.conflict.is_some());
    conflicts.count() as f64 / decisions.len() as f64
}

/// The fewest bytes of all in-order schedules that hold `limit`, trying every one. Shipping between
/// two tuples gains nothing on shipping at the second, so a schedule is a position after each.
fn brute_force(rows: &[Row], trimmed: &[usize], limit: u64, queued: usize, safe: usize) -> u64 {
    let Some(&now_trimmed) = trimmed.get(queued) else { return 0 };
    let (queued, safe) = (queued + 1, safe.max(now_trimmed));
    let work = |from: usize| rows[from..queued].iter().map(|row| row.reprocess_ticks).sum::<u64>();
    let cost = |to: usize| {
        let bytes: u64 = rows[safe..to].iter().map(|row| u64::from(row.bytes)).sum();
        bytes + brute_force(rows, trimmed, limit, queued, to)
    };
    (safe..=queued).filter(|&to| work(to) <= limit).map(cost).min().unwrap()
}

proptest! {
    #[test]
    fn no_in_order_schedule_that_holds_the_limit_sends_fewer_bytes(
        tuples in vec((0..6u64, 0..100u32, 0..40u64), 1..10),
        limit in 1..100u64,
        interval in 1..15u64,
        lag in 0..6u64,
    ) {
        let mut now = 0;
        let rows: Vec<Row> = tuples.iter().map(|&(gap, bytes, cost)| {
            now += gap;
            Row::new(Tick(now - gap), bytes, cost)
        }).collect();
        let trimmed_at = |at: Tick| {
            rows.iter().filter(|row| row.at.0 + lag < at.0 / interval * interval).count()
        };
        let trimmed: Vec<usize> = rows.iter().map(|row| trimmed_at(row.at)).collect();
        let settings = Settings::new(1000, limit, 0).unwrap().with_margin(0.0).unwrap();
        let simulation = Simulation::new(&rows, interval).ack_lag(lag);
        let run = simulation.run(settings, Adaptive::new());
        prop_assert!(run.peak_recovery_ticks() <= limit);
        prop_assert_eq!(run.bytes(), brute_force(&rows, &trimmed, limit, 0, 0));
        prop_assert_eq!(run.bandwidth(), simulation.least_bandwidth(settings));
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn with_bandwidth_first_no_second_passes_the_limit_by_more_than_a_chunk(
        seed: u64,
        chunk in 1..20u32,
        overhead in 0..60u32,
        limit in 0..40_000u64,
        ack_interval in 10_000..3 * SECOND,
        update_interval in 1000..2 * SECOND,
        slack in prop_oneof![Just(Slack::LeastBandwidth), Just(Slack::FastestRecovery)],
    ) {
        let burst = |workload: Workload, gap| {
            workload.phase(2000, Exponential(gap), Constant(50.0), Exponential(1000.0)).pause(Constant(700_000.0))
        };
        let rows = [1000.0, 20.0, 300.0].into_iter().fold(Workload::new(seed), burst).rows();
        let settings = Settings::new(SECOND, 20_000, limit)?.with_chunk(chunk)?;
        let settings = settings.with_interval(update_interval)?.with_overhead(overhead);
        let settings = settings.with_slack(slack).with_priority(Priority::Bandwidth);
        let run = Simulation::new(&rows, ack_interval).run(settings, Adaptive::new());
        prop_assert!(run.peak_bandwidth() <= limit + u64::from(50 * chunk + overhead));
        prop_assert!(run.peak_bandwidth() >= limit / 2);
    }
}

#[test]
fn the_limit_always_holds_with_no_more_than_the_minimum_for_nine_tenths_of_it() {
    for scenario in (1..=2).flat_map(Scenario::all) {
        let (settings, simulation) = (scenario.settings(), scenario.simulation());
        let tighter = settings.with_limits(settings.recovery_limit_ticks() * 9 / 10, 0).unwrap();
        let bounds = simulation.least_bandwidth(settings)..=simulation.least_bandwidth(tighter);
        for run in [run(&scenario, settings), simulation.run(settings, Adaptive::<f64>::DEFAULT)] {
            assert_eq!(run.share_within_recovery_limit(), 1.0, "{}", scenario.name());
            assert!(bounds.contains(&run.bandwidth()), "{}: {run:?}", scenario.name());
        }
    }
}

#[test]
fn mean_costs_or_late_confirmations_hold_the_limit_99_percent_of_the_time() {
    for seed in 1..=3 {
        let (steady, mixed) = (Scenario::steady(seed), Scenario::mixed_tuples(seed));
        // The lag keeps the backlog at the threshold all the time.
        for (scenario, lag_ticks) in [(&steady, 0), (&mixed, 0), (&mixed, 300_000)] {
            let exact = scenario.simulation().ack_lag(lag_ticks);
            let late = exact.confirmation_delay(20_000);
            for simulation in [exact.mean_costs_only(), late, late.mean_costs_only()] {
                let run = simulation.run(scenario.settings(), Adaptive::new());
                assert!(run.share_within_recovery_limit() >= 0.99, "seed {seed}: {run:?}");
                // Shipping everything would hold it too.
                assert!(run.recovery_ticks() > 35_000.0, "seed {seed}: {run:?}");
            }
        }
    }
}

#[test]
fn the_assumed_cost_leaves_no_trace_once_costs_are_measured() {
    let [after_a_wait, at_once] = [100, 0].map(|unmeasured| {
        let mut controller = Controller::new(Settings::new(1000, 100, 0).unwrap(), Adaptive::new());
        for step in 0..unmeasured + 20 {
            let at = Tick(10 * step);
            controller.observe(Event::queued(at, Load::new(1, 50))).unwrap();
            if step >= unmeasured {
                controller.observe(Event::reprocess_time(at, 1, 1 + step % 2 * 4)).unwrap();
            }
            controller.update();
        }
        controller.report().decision.threshold_ticks().unwrap()
    });
    assert!(after_a_wait == at_once && (30..70).contains(&at_once), "{after_a_wait}, {at_once}");
}

#[test]
fn detection_time_comes_out_of_the_limit() {
    let scenario = Scenario::steady(1);
    let run = run(&scenario, scenario.settings().with_detection(40_000).unwrap());
    assert!((93_000..=95_000).contains(&run.peak_recovery_ticks()), "{run:?}");
}

#[test]
fn a_chunk_cuts_the_messages_and_overhead_counts_for_each() {
    let scenario = Scenario::nothing_to_save(1);
    let run = run(&scenario, scenario.settings().with_overhead(30).with_chunk(10).unwrap());
    assert_eq!(run.bytes(), run.shipments() * (10 * 50 + 30));
    assert!((1990..=2000).contains(&run.shipments()), "{run:?}");
    assert_eq!(run.share_within_recovery_limit(), 1.0);
}

#[test]
fn fastest_recovery_spends_the_bandwidth_limit_overhead_included() {
    let scenario = Scenario::steady(1);
    let least = run(&scenario, scenario.settings());
    for overhead in [0, 25] {
        let settings =
            scenario.settings().with_slack(Slack::FastestRecovery).with_overhead(overhead);
        let fastest = run(&scenario, settings);
        assert!((16_000.0..20_000.0).contains(&fastest.bandwidth()), "{fastest:?}");
        assert!(fastest.recovery_ticks() < least.recovery_ticks() - 1000.0);
        assert_eq!(fastest.share_within_recovery_limit(), 1.0);
    }
}

#[test]
fn fastest_recovery_returns_to_active_standby_when_load_falls_and_the_slides_rule_does_not() {
    let rows = Workload::new(1)
        .phase(5000, Exponential(1000.0), Constant(50.0), Constant(500.0))
        .phase(1000, Exponential(10_000.0), Constant(50.0), Constant(500.0))
        .rows();
    let settings = Scenario::evaluation_1(1).settings().with_slack(Slack::FastestRecovery);
    let simulation = Simulation::new(&rows, 100_000);
    simulation.run_with(settings, Adaptive::new(), |now| {
        let threshold = now.decision.threshold_ticks().unwrap();
        assert!(!(2000..5000).contains(&now.tuples) || (20_000..40_000).contains(&threshold));
        assert!(now.tuples < 5300 || (threshold, now.recovery_ticks) == (0, 0), "{now:?}");
    });
    simulation.run_with(settings, Asas::new(), |now| {
        assert!(now.tuples < 5000 || now.decision.batch() > Some(50), "{now:?}");
    });
}

#[test]
fn a_conflict_follows_the_priority_and_names_limits_that_do_hold() {
    let scenario = Scenario::nothing_to_save(1);
    let simulation = scenario.simulation();
    for priority in [Priority::Recovery, Priority::Bandwidth] {
        let settings = scenario.settings().with_priority(priority);
        let run = run(&scenario, settings);
        assert_eq!(run.share_within_recovery_limit() == 1.0, priority == Priority::Recovery);
        assert_eq!(run.peak_bandwidth() <= 20_050, priority == Priority::Bandwidth);

        let decisions = later_decisions(simulation, settings);
        assert!(decisions.iter().all(|decision| decision.reason == Reason::Conflict));
        type Relaxation = fn(Conflict) -> (f64, f64);
        let longer: Relaxation = |nearest| (nearest.recovery_ticks as f64, 20_000.0);
        let wider: Relaxation = |nearest| (100_000.0, nearest.bandwidth.into());
        for relax in [longer, wider] {
            // Each decision speaks for the last second or two, so the figures vary.
            let mut named: Vec<_> = decisions.iter().map(|d| relax(d.conflict.unwrap())).collect();
            named.sort_by(|a, b| a.partial_cmp(b).unwrap());
            let under = |(recovery, bandwidth): (f64, f64), scale: f64| {
                settings.with_limits((scale * recovery) as u64, (scale * bandwidth) as u64).unwrap()
            };
            let (median, highest) = (named[named.len() / 2], named[named.len() - 1]);
            let holding_recovery = under(median, 1.0).with_priority(Priority::Recovery);
            let needed = simulation.run(holding_recovery, Adaptive::new()).bandwidth();
            assert!((0.7 * median.1..median.1).contains(&needed), "{needed} for {median:?}");
            assert!(share_in_conflict(simulation, under(highest, 1.0)) < 0.05, "{highest:?}");
            assert!(share_in_conflict(simulation, under(median, 0.8)) > 0.9, "{median:?}");
        }
    }
}

#[test]
fn limits_that_can_both_hold_are_no_conflict() {
    let scenario = Scenario::steady(1);
    for priority in [Priority::Recovery, Priority::Bandwidth] {
        for slack in [Slack::LeastBandwidth, Slack::FastestRecovery] {
            let settings = scenario.settings().with_priority(priority).with_slack(slack);
            assert!(share_in_conflict(scenario.simulation(), settings) < 0.01, "{settings:?}");
        }
    }
}

#[test]
fn a_stream_that_is_never_trimmed_is_a_conflict_under_either_priority() {
    let scenario = Scenario::steady(1);
    for priority in [Priority::Recovery, Priority::Bandwidth] {
        let simulation = Simulation::new(&scenario.rows()[..5000], u64::MAX);
        for decision in later_decisions(simulation, scenario.settings().with_priority(priority)) {
            let nearest = decision.conflict.unwrap();
            assert!((48_000.0..64_000.0).contains(&nearest.bandwidth), "{decision:?}");
            assert!(nearest.recovery_ticks > 2 * SECOND, "{decision:?}");
        }
    }
}

#[test]
fn a_link_slower_than_the_limit_is_reported() {
    let scenario = Scenario::steady(1);
    let simulation = Simulation::new(&scenario.rows()[..5000], SECOND).confirmation_delay(150_000);
    for decision in later_decisions(simulation, scenario.settings()) {
        assert_eq!((decision.reason, decision.threshold_ticks()), (Reason::LinkTooSlow, Some(0)));
        assert!(decision.conflict.unwrap().recovery_ticks > 165_000);
    }
}

#[test]
fn new_limits_govern_the_very_next_shipment() {
    let settings = Settings::new(1000, 100, 1000).unwrap().with_margin(0.0).unwrap();
    let mut queue = InlineQueue::<(), 16>::inline(settings, Adaptive::new(), 0);
    for _ in 0..10 {
        queue.push(Tick(0), (), 50, Some(10)).unwrap();
    }
    let mut ship_under = |settings: Settings, recovery_ticks, bandwidth| {
        queue.set_settings(settings.with_limits(recovery_ticks, bandwidth).unwrap());
        queue.ship(Tick(1)).map(|shipment| shipment.sequences)
    };
    let bandwidth_first = settings.with_priority(Priority::Bandwidth);
    assert_eq!(ship_under(settings, 100, 1000), None);
    assert_eq!(ship_under(settings, 70, 1000), Some(0..3));
    assert_eq!(ship_under(bandwidth_first, 10, 150), None);
    assert_eq!(ship_under(bandwidth_first, 10, 250), Some(3..5));
}
