//! Tells errors that come from load from those that come at any limit.

use sample_path::{ForgettingMean, Real};

use super::phases::GREATEST_STEP;
use super::{Concurrency, Phase};
use crate::rules::feedback::real;
use crate::rules::feedback::trial::Trial;

/// The usual share of errors is taken over this many fetches, and a trial may pass it by this many
/// standard errors. With fewer, missing files would be taken for overload.
const ERROR_HORIZON: f32 = 256.0;
const ERROR_SIGMAS: f32 = 3.0;

/// Errors that outlast a cut to this share of the held limit are not from load.
const DEEP_CUT: f32 = 0.7;

/// So many errors in a row are an outage. Fewer would be met by chance where half of all files
/// are missing.
const OUTAGE_FETCHES: f32 = 12.0;

impl<F: Real> Concurrency<F> {
    /// Runs one fetch at a time while all fail, since each uses up an item, and says whether they do.
    pub(super) fn judge_outage(&mut self, round: &Trial<F>, size: F) -> bool {
        let all_failed = round.errored >= round.ended;
        self.failed_in_a_row =
            if all_failed { self.failed_in_a_row + round.fetches } else { F::ZERO };
        let is_outage = self.failed_in_a_row >= real(OUTAGE_FETCHES);
        if is_outage {
            (self.usual_errors, self.step) = (ForgettingMean::new(), real(GREATEST_STEP));
            self.enter(Phase::Climb, size);
        }
        is_outage
    }

    /// Cuts the limit if the trial has more errors than usual, and says whether it did.
    pub(super) fn judge_errors(&mut self, round: &Trial<F>, size: F) -> bool {
        let deep_cut = (self.hold.limit * real(DEEP_CUT)).max(size * real(1.5));
        if self.phase != Phase::Climb && self.trial.allowed <= deep_cut {
            self.take_errors_for_usual(round);
            if round.errored > F::ZERO {
                self.hold.left = F::ZERO;
            }
            return false;
        }
        let usual = self.usual_errors.mean().unwrap_or(F::ZERO);
        if !self.trial.fails_more_than(usual, real(ERROR_SIGMAS)) {
            return false;
        }
        // What was not refused is what the source takes.
        let accepted = (self.trial.allowed - round.errored).max(size);
        if self.phase == Phase::Hold {
            self.hold_without_headroom(accepted);
        } else {
            self.start_hold(accepted, accepted);
        }
        true
    }

    pub(super) fn take_errors_for_usual(&mut self, trial: &Trial<F>) {
        let horizon = real::<F>(ERROR_HORIZON);
        self.usual_errors.forget(horizon / (horizon + trial.fetches));
        self.usual_errors.add(trial.fetches * trial.errored / trial.ended, trial.fetches);
    }
}
