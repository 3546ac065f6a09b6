//! Words for how an adapting rule stands against the best constant, where less is better.

use std::fmt;

/// Figures within this share of each other count as level.
const LEVEL: f64 = 0.05;

/// The adapting rule's figure over the constant's.
#[derive(Clone, Copy)]
pub(crate) struct Standing(f64);

impl Standing {
    pub(crate) fn of(adapting: f64, constant: f64) -> Self {
        Self(if adapting == constant { 1.0 } else { adapting / constant })
    }

    pub(crate) fn verdict(self) -> &'static str {
        match self.0 {
            ratio if ratio < 1.0 - LEVEL => "Adapting pays",
            ratio if ratio <= 1.0 + LEVEL => "Adapting saves only the tuning",
            _ => "A well-chosen constant does better here",
        }
    }
}

/// Reads between a verb and its object: "costs 12% less than Z = 6".
impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (100.0 * (self.0 - 1.0)).round() {
            0.0 => write!(f, "as much as"),
            change if change < 0.0 => write!(f, "{}% less than", -change),
            change if change < 100.0 => write!(f, "{change}% more than"),
            change if change.is_finite() => write!(f, "{:.1} times as much as", self.0),
            _ => write!(f, "more than"),
        }
    }
}
