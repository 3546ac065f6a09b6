//! A comparison as a plot.

use anyhow::Result;
use sample_path_fixtures::prefetch::Run;

use super::Comparison;
use crate::plot::{self, BLUE, DARK, GREEN, ORANGE, PINK, Panel, RED, Series, TimeAxis};
use crate::progress;

/// The curve is drawn through about this many values of Z.
const CURVE_POINTS: u32 = 16;
const RULE_COLOURS: [plot::Colour; 3] = [BLUE, ORANGE, PINK];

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
        let mut series: Vec<_> = (self.replays.iter().zip(RULE_COLOURS))
            .map(|(replay, colour)| {
                let changes = replay.decisions.iter().map(|&(at, z)| (at, z.into()));
                axis.steps(replay.rule, colour, changes, replay.run.ticks())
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
        let (setup, share) = (&self.setup, self.setup.share());
        let score = |run| {
            if setup.aims_for_cost() { Run::cost(&run, share) } else { 100.0 * setup.reached(&run) }
        };
        let low = setup.settings.minimum().unwrap_or(0);
        let high = self.best_z.saturating_mul(2).max(low + 8).min(setup.settings.maximum());
        let stride = (high - low).div_ceil(CURVE_POINTS).max(1);
        let mut depths: Vec<_> =
            (low..high).step_by(stride as usize).chain([self.best_z, high]).collect();
        depths.sort_unstable();
        depths.dedup();

        let (simulation, bar) =
            (setup.simulation(self.rows), progress::bar("plotting", depths.len() as u64));
        let curve = bar.wrap_iter(depths.into_iter());
        let curve = curve.map(|z| (z.into(), score(simulation.run_fixed(setup.settings, z))));
        let mut series: Vec<_> = (self.replays.iter().zip(RULE_COLOURS))
            .map(|(r, colour)| {
                Series::line(r.rule, colour, [(r.run.resilience(), score(r.run))]).dots()
            })
            .collect();
        series.push(Series::line("what if Z were fixed", DARK, curve));
        let y_label = if setup.aims_for_cost() {
            "cost".into()
        } else {
            format!("{} (%)", self.share_name())
        };
        Panel::new("mean resilience Z", &y_label, series)
    }
}
