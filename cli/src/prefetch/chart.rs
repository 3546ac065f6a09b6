//! A comparison as a plot.

use std::collections::BTreeSet;

use anyhow::Result;
use sample_path_fixtures::prefetch::Run;

use super::{Comparison, Replay, RuleName};
use crate::plot::{self, BLUE, Colour, DARK, GREEN, ORANGE, PINK, Panel, RED, Series, TimeAxis};
use crate::progress;

/// The curve is drawn through about this many values of Z.
const CURVE_POINTS: u32 = 24;

impl Comparison<'_> {
    pub(crate) fn svg(&self) -> Result<String> {
        let panels = [self.resilience_panel(), self.levels_panel(), self.what_if_panel()];
        plot::svg(&format!("Prefetch: {}", self.name), &panels)
    }

    /// Blocking workers finish sooner under some rules than others.
    fn axis(&self) -> TimeAxis {
        TimeAxis::until(self.replays.iter().map(|replay| replay.run.ticks()).max().unwrap_or(0))
    }

    pub(crate) fn resilience_panel(&self) -> Panel {
        let axis = self.axis();
        let mut series: Vec<_> = self
            .replays
            .iter()
            .map(|replay| {
                let changes = replay.decisions.iter().map(|&(at, z)| (at, z.into()));
                axis.steps(replay.rule, colour(replay.rule), changes, replay.run.ticks())
            })
            .collect();
        series.push(axis.level(format!("best fixed, {}", self.best_z), self.best_z.into()));
        axis.panel("resilience Z", series)
    }

    fn levels_panel(&self) -> Panel {
        let (axis, chosen) = (self.axis(), self.chosen());
        let level = |name: &str, colour, which| {
            let name = format!("{name} under {}", chosen.rule);
            axis.steps(name, colour, chosen.levels.means(which), chosen.run.ticks())
        };
        axis.panel("mean count", vec![level("stock", GREEN, 0), level("waiting", RED, 1)])
    }

    /// The goal's figure at each fixed Z, and each rule at its mean Z.
    fn what_if_panel(&self) -> Panel {
        let setup = &self.setup;
        let score = |run: &Run| {
            if setup.aims_for_cost() { run.cost(setup.share()) } else { 100.0 * setup.reached(run) }
        };
        let dot = |Replay { rule, run, .. }: &Replay| {
            Series::line(rule, colour(*rule), [(run.resilience(), score(run))]).dots()
        };
        let mut series: Vec<_> = self.replays.iter().map(dot).collect();

        let (depths, simulation) = (self.curve_depths(), setup.simulation(self.rows));
        let replayed = progress::bar("plotting", depths.len() as u64)
            .wrap_iter(depths.iter())
            .map(|&z| (z.into(), score(&simulation.run_fixed(setup.settings, z))));
        series.push(Series::line("fixed Z, whole trace", DARK, replayed));

        let what_if = |&z: &u32| {
            let estimate = self.replays.iter().find_map(|r| r.controller.rule().what_if(z))?;
            let score =
                if setup.aims_for_cost() { estimate.cost } else { 100.0 * estimate.hit_rate };
            Some((f64::from(z), f64::from(score)))
        };
        if let Some(curve) = depths.iter().map(what_if).collect::<Option<Vec<_>>>() {
            series.push(Series::line("adaptive's what-if, latest load", BLUE, curve).dashed());
        }
        let share_label = format!("{} (%)", self.share_name());
        Panel::new(
            "mean resilience Z",
            if setup.aims_for_cost() { "cost" } else { &share_label },
            series,
        )
    }

    /// Evenly spaced values up to twice the best Z, with that Z among them.
    fn curve_depths(&self) -> Vec<u32> {
        let settings = &self.setup.settings;
        let low = settings.minimum().unwrap_or(0);
        let high = (2 * self.best_z).max(low + 8).min(settings.maximum());
        let stride = (high - low).div_ceil(CURVE_POINTS).max(1) as usize;
        let depths: BTreeSet<_> = (low..high).step_by(stride).chain([self.best_z, high]).collect();
        depths.into_iter().collect()
    }
}

fn colour(rule: RuleName) -> Colour {
    match rule {
        RuleName::Adaptive => BLUE,
        RuleName::Ipa => ORANGE,
        RuleName::Fixed(_) => PINK,
    }
}
