//! The estimator against queueing theory, and against finite differences on one sample path.

use abr_core::{Controller, Estimate, Estimator, Event, Fixed, Goal, Settings};
use proptest::prelude::*;
use sample_path_fixtures::Distribution::{Constant, Exponential};
use sample_path_fixtures::prefetch::{Prefetcher, Row, Run, Simulation, Theory, Workload};

const GAP: f64 = 10_000.0;
const REPLICATIONS: u64 = 24;
/// Student's t with 23 degrees of freedom passes this about once in 200,000 draws.
const STANDARD_ERRORS: f64 = 6.0;

/// A controller at a fixed resilience, watched by an estimator once the first fill is over.
struct Watched {
    controller: Controller<Fixed>,
    estimator: Estimator,
    demands: usize,
}

impl Prefetcher for Watched {
    fn observe(&mut self, event: Event) {
        self.controller.observe(event).unwrap();
        self.estimator.observe(event).unwrap();
        if event.kind == abr_core::Kind::Demand {
            self.demands += 1;
            if self.demands == 2 {
                self.estimator.restart();
            }
        }
    }

    fn wanted(&self) -> u32 {
        self.controller.wanted()
    }

    fn resilience(&self) -> u32 {
        self.controller.resilience()
    }
}

/// One demand, quiet in which any buffer fills, and then M/M/1.
fn mm1(seed: u64, load: f64, demands: usize) -> Vec<Row> {
    let filled = Workload::new(seed).phase(1, Constant(1e4 * GAP), Constant(1.0));
    filled.phase(demands, Exponential(GAP), Exponential(load * GAP)).rows()
}

fn watch(rows: &[Row], resilience: u32, weight: f32) -> (Estimate, Run) {
    let settings = Settings::new(Goal::Weight(weight), 1 << 20).unwrap();
    let controller = Controller::new(settings.with_start(resilience).unwrap(), Fixed);
    let mut watched = Watched { controller, estimator: Estimator::new(settings), demands: 0 };
    let run = Simulation::new(rows).servers(1).warm_up(2).run(&mut watched);
    (watched.estimator.estimate().unwrap(), run)
}

fn replicate(seed: u64, load: f64, resilience: u32, weight: f32) -> Vec<Estimate> {
    let one = |k| watch(&mm1(seed.wrapping_add(k), load, 8_000), resilience, weight).0;
    (0..REPLICATIONS).map(one).collect()
}

/// Whether the replications' mean is within its sampling error of `expected`.
fn agrees(estimates: &[Estimate], figure: fn(&Estimate) -> f32, expected: f64) -> bool {
    let values: Vec<f64> = estimates.iter().map(|estimate| figure(estimate).into()).collect();
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
    (mean - expected).abs() <= STANDARD_ERRORS * (variance / count).sqrt()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(16))]

    #[test]
    fn means_and_slope_match_mm1(load in 0.5..0.85, weight in 0.1..0.95f32, z in 1..5u32, seed: u64) {
        let (estimates, theory) = (replicate(seed, load, z, weight), Theory::mm1(load));
        prop_assert!(agrees(&estimates, |e| e.stock, theory.stock(z)));
        prop_assert!(agrees(&estimates, |e| e.waiting, theory.waiting(z)));
        prop_assert!(agrees(&estimates, |e| e.cost, theory.cost(z, weight.into())));
        prop_assert!(agrees(&estimates, |e| e.slope, theory.slope(z, weight.into())));
        prop_assert!(agrees(&estimates, |e| e.hit_rate, theory.stocked_share(z)));
        // The tolerance is tight enough to tell one resilience from the next.
        prop_assert!(!agrees(&estimates, |e| e.stock, theory.stock(z + 1)));
    }

    #[test]
    fn the_printed_sign_of_equation_9_fails(load in 0.7..0.85, weight in 0.8..0.95f32, seed: u64) {
        let estimates = replicate(seed, load, 1, weight);
        let slope = Theory::mm1(load).slope(1, weight.into());
        prop_assert!(agrees(&estimates, |e| e.slope, slope));
        prop_assert!(!agrees(&estimates, |e| -e.slope, slope));
    }
}

proptest! {
    #[test]
    fn the_slope_lies_between_the_finite_differences(
        load in 0.3..0.98, weight in 0.05..0.99f32, z in 1..20u32, seed: u64,
    ) {
        let rows = mm1(seed, load, 1_000);
        let [below, at, above] = [z - 1, z, z + 1].map(|z| watch(&rows, z, weight));
        let cost = |run: Run| run.cost(weight.into());
        let (slope, rounding) = (f64::from(at.0.slope), 1e-6);
        prop_assert!(cost(at.1) - cost(below.1) <= slope + rounding);
        prop_assert!(slope - rounding <= cost(above.1) - cost(at.1));
    }

    #[test]
    fn equation_1_holds_once_filled(load in 0.3..0.98, z in 0..20u32, seed: u64) {
        let rows = mm1(seed, load, 300);
        let settings = Settings::new(Goal::Weight(0.5), 1024).unwrap().with_start(z).unwrap();
        let mut states = Vec::new();
        let simulation = Simulation::new(&rows).servers(1);
        simulation.run_with(&mut Controller::new(settings, Fixed), |state| states.push(*state));
        // N(t) from Lindley's recursion, which knows nothing of Z.
        let mut free = 0;
        let departures: Vec<u64> = rows[1..].iter().map(|row| {
            free = row.at.0.max(free) + row.transfer_ticks;
            free
        }).collect();
        for state in states.iter().filter(|state| state.demands > 1) {
            let outstanding = state.demands - 1 - departures.partition_point(|&at| at <= state.at.0);
            let net = i64::from(state.stock) - i64::from(state.waiting);
            prop_assert_eq!(net, i64::from(z) - outstanding as i64);
        }
    }
}
