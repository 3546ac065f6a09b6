use sample_path::{Periods, Timeline};

use crate::estimate::Estimate;
use crate::event::{Event, EventError};
use crate::observe::ledger::Ledger;
use crate::observe::record::{Areas, Record, STARVED, STOCKED, Standing, Step, Tally};
use crate::rules::ipa;
use crate::settings::Settings;

/// Measures the cost of a buffer that someone else runs, and the slope of that cost in Z.
///
/// This is infinitesimal perturbation analysis: one more unit of resilience adds one
/// to the stock whenever there is stock, and takes one from the waiting whenever demands wait.
/// It needs only demands and deliveries; report any starting stock as a delivery.
///
/// ```
/// use abr_core::{Estimator, Event, Goal, Settings, Tick};
///
/// let mut estimator = Estimator::new(Settings::new(Goal::Weight(0.5), 8)?);
/// estimator.observe(Event::delivered(Tick(0), 2))?;
/// estimator.observe(Event::demand(Tick(30), 3))?;
/// estimator.observe(Event::delivered(Tick(40), 1))?;
/// let estimate = estimator.estimate().unwrap();
/// assert_eq!((estimate.stock, estimate.waiting, estimate.slope), (1.5, 0.25, 0.25));
/// assert_eq!((estimator.stocked_periods(), estimator.starved_periods()), (1, 1));
/// # Ok::<(), Box<dyn core::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Estimator {
    settings: Settings,
    timeline: Timeline<Standing>,
    ledger: Ledger,
    tally: Tally,
    areas: Areas,
    periods: Periods<3>,
}

impl Estimator {
    /// Watches a buffer that starts empty.
    pub const fn new(settings: Settings) -> Self {
        Self {
            settings,
            timeline: Timeline::new(),
            ledger: Ledger::EMPTY,
            tally: Tally::EMPTY,
            areas: Areas::EMPTY,
            periods: Periods::new(),
        }
    }

    /// Records an event. Those that concern only fetches in flight just let time pass.
    pub fn observe(&mut self, event: Event) -> Result<(), EventError> {
        let before =
            &Standing { shortfall: self.ledger.shortfall, running: 0, over_depth: i32::MAX };
        let outcome = self.ledger.enter_watched(event, self.settings.unmet())?;
        self.timeline.advance(event.at, before, |standing, ticks| {
            self.tally.pass(standing, ticks);
            self.areas.pass(standing, ticks);
            self.periods.add(standing.state(), ticks);
        });
        self.tally.note(&Step { before, running_after: 0, event: &event, outcome });
        Ok(())
    }

    /// The averages since the start or the last [`restart`](Self::restart), once time has passed.
    pub fn estimate(&self) -> Option<Estimate> {
        ipa::estimate::<f32>(&self.tally, &self.areas, self.settings.goal()).map(|(means, _)| means)
    }

    /// How many periods with stock the estimate rests on.
    pub fn stocked_periods(&self) -> u32 {
        self.periods.count_in(STOCKED)
    }

    /// How many periods with waiting demands the estimate rests on.
    pub fn starved_periods(&self) -> u32 {
        self.periods.count_in(STARVED)
    }

    /// Forgets the averages and keeps the current stock, waiting and time.
    pub fn restart(&mut self) {
        self.timeline.forget_leap();
        *self = Self { timeline: self.timeline, ledger: self.ledger, ..Self::new(self.settings) };
    }
}
