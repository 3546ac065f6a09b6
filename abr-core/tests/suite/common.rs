//! Workloads that the adaptive rule's tests share.

use abr_core::{Adaptive, Controller, Goal, Settings};
use sample_path_fixtures::Distribution::Exponential;
use sample_path_fixtures::prefetch::{Row, Run, Simulation, Workload};

/// The mean ticks between demands.
pub(crate) const GAP: f64 = 1000.0;

pub(crate) fn settings(goal: Goal) -> Settings {
    Settings::new(goal, 1024).unwrap()
}

pub(crate) fn adaptive(settings: Settings) -> Controller {
    Controller::new(settings, Adaptive::new())
}

/// Poisson demand in phases of (demands, load), where the load is the mean transfer time in gaps.
pub(crate) fn poisson(seed: u64, phases: &[(usize, f64)]) -> Vec<Row> {
    let add = |workload: Workload, &(demands, load): &(usize, f64)| {
        workload.phase(demands, Exponential(GAP), Exponential(GAP * load))
    };
    phases.iter().fold(Workload::new(seed), add).rows()
}

/// The best fixed Z and its run. Searching from the mean Z of `near` saves most of the replays.
pub(crate) fn best_fixed(simulation: Simulation, settings: Settings, near: &Run) -> (u32, Run) {
    simulation.best_fixed(settings.with_start(near.resilience() as u32).unwrap())
}
