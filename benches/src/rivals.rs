//! Other systems' ways to size a buffer, restated for our model of one.

use abr_core::{Controller, Event, Fixed, Kind, Report, Settings, Tick};
use sample_path_fixtures::prefetch::Prefetcher;

/// Chooses a resilience from what it sees of the buffer.
pub trait Policy {
    /// Learns that the buffer stayed in `state` for `ticks`.
    fn elapsed(&mut self, _ticks: u64, _state: &Report) {}

    /// The resilience from now on, given the state that a demand finds.
    fn on_demand(&mut self, state: &Report) -> u32;
}

/// A policy that orders its fetches just as our rules do, so that only the choice of Z differs.
#[derive(Debug)]
pub struct Rival<P> {
    books: Controller<Fixed>,
    latest: Option<Tick>,
    policy: P,
}

impl<P> Rival<P> {
    /// An empty buffer at the starting resilience.
    pub fn new(settings: Settings, policy: P) -> Self {
        Self { books: Controller::new(settings, Fixed), latest: None, policy }
    }
}

impl<P: Policy> Prefetcher for Rival<P> {
    fn observe(&mut self, event: Event) {
        let state = self.books.report();
        let latest = self.latest.replace(event.at).unwrap_or(event.at);
        self.policy.elapsed(event.at.0 - latest.0, &state);
        if event.kind == Kind::Demand {
            self.books.set_resilience(self.policy.on_demand(&state));
        }
        Prefetcher::observe(&mut self.books, event);
    }

    fn wanted(&self) -> u32 {
        self.books.wanted()
    }

    fn resilience(&self) -> u32 {
        self.books.resilience()
    }
}

/// tf.data's prefetch autotuner: double when the buffer has been full and then runs empty.
#[derive(Debug, Default)]
pub struct Doubling {
    has_been_full: bool,
}

impl Policy for Doubling {
    fn on_demand(&mut self, state: &Report) -> u32 {
        let doubles = self.has_been_full && state.stock == 0;
        self.has_been_full = !doubles && (self.has_been_full || state.stock >= state.resilience);
        if doubles { state.resilience.saturating_mul(2) } else { state.resilience }
    }
}

/// The method of WebRTC's NetEq jitter buffer: a quantile of one histogram that forgets steadily.
#[derive(Debug)]
pub struct Histogram {
    quantile: f64,
    /// The time spent at each number of demands not yet replaced, up to the capacity.
    ticks: Vec<f64>,
    demands: u64,
}

impl Histogram {
    const FORGETTING: f64 = 0.983;
    const DEMANDS_PER_STEP: u64 = 100;

    /// An empty histogram with a bin for every level.
    pub fn new(quantile: f64, capacity: u32) -> Self {
        Self { quantile, ticks: vec![0.0; capacity as usize + 1], demands: 0 }
    }
}

impl Policy for Histogram {
    fn elapsed(&mut self, ticks: u64, state: &Report) {
        let level = (state.resilience + state.waiting).saturating_sub(state.stock) as usize;
        let top = self.ticks.len() - 1;
        self.ticks[level.min(top)] += ticks as f64;
    }

    fn on_demand(&mut self, state: &Report) -> u32 {
        self.demands += 1;
        if !self.demands.is_multiple_of(Self::DEMANDS_PER_STEP) {
            return state.resilience;
        }
        let mut left = self.quantile * self.ticks.iter().sum::<f64>();
        let below = self.ticks.iter().take_while(|ticks| {
            left -= **ticks;
            left > 0.0
        });
        let level = below.count() as u32;
        self.ticks.iter_mut().for_each(|ticks| *ticks *= Self::FORGETTING);
        level
    }
}

#[cfg(test)]
mod tests {
    use abr_core::Goal;
    use sample_path_fixtures::Distribution::Exponential;
    use sample_path_fixtures::prefetch::{Simulation, Theory, Workload};

    use super::*;

    /// The resilience at each instant, with one server at load 0.7.
    fn course(policy: impl Policy) -> Vec<u32> {
        let rows = Workload::new(1).phase(20_000, Exponential(1000.0), Exponential(700.0)).rows();
        let mut rival = Rival::new(Settings::new(Goal::Weight(0.9), 64).unwrap(), policy);
        let mut course = Vec::new();
        Simulation::new(&rows).servers(1).run_with(&mut rival, |now| course.push(now.resilience));
        course
    }

    #[test]
    fn doubling_climbs_past_the_longest_queue_and_never_falls() {
        let mut course = course(Doubling::default());
        course.dedup();
        assert_eq!(course, [1, 2, 4, 8, 16, 32]);
    }

    #[test]
    fn the_histogram_finds_the_quantile() {
        let found = *course(Histogram::new(0.9, 64)).last().unwrap();
        assert!(found.abs_diff(Theory::mm1(0.7).best_resilience(0.9)) <= 1, "{found}");
    }
}
