//! A progress bar on standard error, which shows only on a terminal and only once a step is slow.

use std::fmt::Write;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

const QUIET_FOR: Duration = Duration::from_millis(400);
const WIDTH: usize = 30;

/// A bar that clears itself when dropped. For an unknown `length`, pass 0: it shows the time spent.
pub(crate) fn bar(label: impl ToString, length: u64) -> ProgressBar {
    let label = label.to_string();
    let draw = move |state: &ProgressState, line: &mut dyn Write| {
        let done = "=".repeat((state.fraction() * WIDTH as f32) as usize);
        let _ = match state.elapsed() {
            elapsed if elapsed < QUIET_FOR => Ok(()),
            elapsed if length == 0 => write!(line, "{label}: {} s", elapsed.as_secs()),
            _ => write!(line, "{label} [{done:WIDTH$}] {:3.0}%", 100.0 * state.fraction()),
        };
    };
    let style = ProgressStyle::with_template("{late}").expect("the template is well formed");
    let bar = ProgressBar::new(length)
        .with_style(style.with_key("late", draw))
        .with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}

/// Moves `bar` to `position` once in a while, so that a replay can call this at every event.
pub(crate) fn advance(bar: &ProgressBar, position: usize) {
    if position.is_multiple_of(4096) {
        bar.set_position(position as u64);
    }
}
