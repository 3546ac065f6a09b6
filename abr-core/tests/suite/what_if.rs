//! What one path says of other resiliences, checked against replays with them.

use abr_core::{AnyRule, Goal, Unmet};

use crate::common::{adaptive, poisson, settings};
use sample_path_fixtures::Distribution::{Constant, Exponential};
use sample_path_fixtures::prefetch::{Simulation, Workload};

fn assert_matches_replays(simulation: Simulation, goal: Goal, resiliences: &[u32]) {
    let mut controller = adaptive(settings(goal));
    simulation.run(&mut controller);
    for &z in resiliences {
        let answer = controller.rule().what_if(z).unwrap();
        let replay = simulation.warm_up(1000).run_fixed(settings(goal), z);
        for (name, answer, replayed, slack) in [
            ("stock", answer.stock, replay.stock(), 0.1),
            ("waiting", answer.waiting, replay.waiting(), 0.1),
            ("cost", answer.cost, replay.cost(0.9), 0.0),
            ("miss rate", 1.0 - answer.hit_rate, 1.0 - replay.hit_rate(), 0.01),
        ] {
            let error = (f64::from(answer) - replayed).abs();
            assert!(error <= 0.08 * replayed + slack, "{name} at {z}: {answer}, not {replayed}");
        }
    }
}

#[test]
fn answers_match_replays_on_a_serial_source() {
    let rows = poisson(1, &[(100_000, 0.8)]);
    let simulation = Simulation::new(&rows).servers(1);
    assert_matches_replays(simulation, Goal::Weight(0.9), &[0, 1, 3, 6, 10, 15, 25, 100, 1024]);
}

#[test]
fn answers_match_replays_on_a_parallel_source() {
    let rows = poisson(2, &[(100_000, 50.0)]);
    assert_matches_replays(Simulation::new(&rows), Goal::Weight(0.9), &[0, 30, 45, 59, 70, 300]);
}

#[test]
fn answers_are_time_averages_under_a_hit_rate_too() {
    let burst = |workload: Workload, _| {
        workload.phase(10, Constant(1.0), Exponential(10.0)).pause(Exponential(400.0))
    };
    let rows = (0..8000).fold(Workload::new(3), burst).rows();
    assert_matches_replays(Simulation::new(&rows).servers(1), Goal::HitRate(0.9), &[0, 4, 8, 20]);
}

#[test]
fn there_is_no_answer_where_the_path_depends_on_the_resilience() {
    let rows = poisson(4, &[(5000, 10.0)]);
    let (open, settings) = (Simulation::new(&rows), settings(Goal::HitRate(0.9)));
    let answer = |simulation: Simulation, settings, resilience| {
        let mut controller = adaptive(settings);
        assert_eq!(controller.rule().what_if(resilience), None);
        simulation.run(&mut controller);
        controller.rule().what_if(resilience)
    };
    assert!(answer(open, settings, 5).is_some() && answer(open, settings, 1024).is_some());
    assert_eq!(answer(open, settings, 1025), None);
    assert_eq!(answer(open, settings.with_capacity(14).unwrap(), 5), None);
    assert_eq!(answer(open.workers(1), settings.with_unmet(Unmet::Blocks).unwrap(), 5), None);
    assert_eq!(answer(open.lose_unmet(), settings.with_unmet(Unmet::Lost).unwrap(), 5), None);
}

#[test]
fn a_rule_keeps_what_it_learnt_when_it_becomes_an_any_rule() {
    let mut controller = adaptive(settings(Goal::Weight(0.9)));
    Simulation::new(&poisson(5, &[(500, 10.0)])).run(&mut controller);
    let answer = controller.rule().what_if(5).unwrap();
    assert_eq!(AnyRule::from(controller.rule().clone()).what_if(5), Some(answer));
}
