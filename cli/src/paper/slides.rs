//! The two evaluations of the A-SAS slides (Shiokawa, Kitagawa and Kawashima).

use sample_path_fixtures::standby::{Scenario, Snapshot};

use super::{Claim, Section};
use crate::standby::{self, NAMED_RULES, Setup};
use crate::table::table;
use crate::units::{TICKS_PER_SECOND, percent, rate, span};

/// The step comes at 10 s, and the slides allow their rule 2 s to follow it.
const SETTLED_AT: u64 = 12 * TICKS_PER_SECOND;
/// A limit counts as met if it is for this share of the time.
const MET: f64 = 0.99;

/// One run of 20 s is too short to judge a claim by, so the figures are means over this many seeds.
const RUNS: u64 = 20;

/// Time averages from [`SETTLED_AT`] on.
#[derive(Default)]
struct Settled {
    bandwidth: f64,
    within_bandwidth: f64,
    recovery_ticks: f64,
    within_recovery: f64,
}

impl Settled {
    /// Adds one run's part of the mean over [`RUNS`].
    fn add(&mut self, path: &[Snapshot], scenario: &Scenario) {
        let mean = |value: &dyn Fn(&Snapshot) -> u64| {
            let since = |state: &Snapshot| state.at.0.saturating_sub(SETTLED_AT);
            let areas =
                path.windows(2).map(|pair| value(&pair[0]) * (since(&pair[1]) - since(&pair[0])));
            areas.sum::<u64>() as f64 / (RUNS * path.last().map_or(1, since)) as f64
        };
        let limits = scenario.settings();
        self.bandwidth += mean(&|now| now.bandwidth);
        self.within_bandwidth += mean(&|now| (now.bandwidth <= limits.bandwidth_limit()).into());
        self.recovery_ticks += mean(&|now| now.recovery_ticks);
        self.within_recovery +=
            mean(&|now| (now.recovery_ticks <= limits.recovery_limit_ticks()).into());
    }
}

/// `claims` is given the results in the order of [`NAMED_RULES`].
fn evaluate(
    (title, file, setting): (&'static str, &'static str, &str),
    scenario: fn(u64) -> Scenario,
    seed: u64,
    claims: fn(&[Settled; 4]) -> Vec<Claim>,
) -> Section {
    let (mut results, mut panels) = (<[Settled; 4]>::default(), None);
    for scenario in (0..RUNS).map(|run| scenario(seed.wrapping_add(run))) {
        let (setup, mut replays) = (Setup::of(&scenario), Vec::new());
        for (rule, result) in NAMED_RULES.into_iter().zip(&mut results) {
            let mut path = Vec::new();
            replays.push(setup.replay(scenario.rows(), rule, |now| path.push(*now)));
            result.add(&path, &scenario);
        }
        panels.get_or_insert_with(|| standby::panels(&setup, &replays));
    }
    let rows = NAMED_RULES.iter().zip(&results).map(|(rule, result)| {
        vec![
            rule.to_string(),
            rate(result.bandwidth),
            percent(result.within_bandwidth),
            span(result.recovery_ticks),
            percent(result.within_recovery),
        ]
    });
    Section {
        title,
        file,
        setting: format!(
            "{setting}\nThe figures are means from 12 s on, over {RUNS} runs. The plot shows the first."
        ),
        table: table(&["rule", "bandwidth", "in limit", "recovery", "in limit"], rows),
        claims: claims(&results),
        panels: panels.into_iter().flatten().collect(),
    }
}

fn meets(text: &'static str, share: f64) -> Claim {
    Claim::new(text, share >= MET, format!("It is within the limit {} of the time", percent(share)))
}

fn balances([_, asas, active, upstream]: &[Settled; 4]) -> Claim {
    Claim::new(
        "A-SAS beats active standby on bandwidth and upstream backup on recovery, by 5%",
        asas.bandwidth < 0.95 * active.bandwidth
            && asas.recovery_ticks < 0.95 * upstream.recovery_ticks,
        format!(
            "{} against {}, and {} against {}",
            rate(asas.bandwidth),
            rate(active.bandwidth),
            span(asas.recovery_ticks),
            span(upstream.recovery_ticks)
        ),
    )
}

pub(super) fn evaluation_1(seed: u64) -> Section {
    let text = (
        "A-SAS, evaluation 1: the rate steps up",
        "asas-evaluation-1.svg",
        "100 tuples/s, then 1,000 from about 10 s. Limits: 30 kB/s and 80 ms.",
    );
    evaluate(text, Scenario::evaluation_1, seed, |results @ [_, asas, ..]| {
        vec![
            meets("A-SAS meets the bandwidth limit after 12 s", asas.within_bandwidth),
            meets("A-SAS meets the recovery limit too", asas.within_recovery),
            balances(results),
        ]
    })
}

pub(super) fn evaluation_2(seed: u64) -> Section {
    let text = (
        "A-SAS, evaluation 2: reprocessing slows down",
        "asas-evaluation-2.svg",
        "0.05 ms to reprocess a tuple, then 1 ms from about 10 s. Limits: 20 kB/s and 100 ms.",
    );
    evaluate(text, Scenario::evaluation_2, seed, |results @ [adaptive, asas, ..]| {
        let below = asas.within_bandwidth;
        vec![
            meets("A-SAS gives priority to the recovery limit", asas.within_recovery),
            Claim::new(
                "A-SAS cannot meet both limits",
                below.min(asas.within_recovery) < MET,
                format!(
                    "It ships {}, where adaptive ships {}",
                    rate(asas.bandwidth),
                    rate(adaptive.bandwidth)
                ),
            ),
            Claim::new(
                "its bandwidth swings to both sides of the limit, for a tenth of the time or more",
                (0.1..=0.9).contains(&below),
                format!("It is under the limit {} of the time", percent(below)),
            ),
            balances(results),
        ]
    })
}
