//! One cell as whole microseconds or bytes. The arithmetic is decimal, since an `f64` cannot hold
//! a Unix time to a fraction of a microsecond.

use std::borrow::Cow;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use jiff::civil::{DateTime, Time};
use jiff::fmt::temporal::Pieces;
use rust_decimal::prelude::ToPrimitive;
use rust_decimal::{Decimal, RoundingStrategy};

use super::Column;
use super::text::excerpt;

/// Microseconds. Past any Unix time in its own unit, and short of one in a unit 1,000 times too long.
const MAX_TIME: u64 = 10u64.pow(17);
/// Microseconds. A whole column of these still adds up within a `u64`.
const MAX_DURATION: u64 = 7 * 24 * 3600 * 1_000_000;
const MAX_BYTES: u64 = u32::MAX as u64;

/// What a 1 in a column stands for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Unit {
    Time(Duration),
    Bytes(u64),
}

/// The character before a number's fraction. It is never guessed: 1,234 has two readings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DecimalMark {
    Point,
    Comma,
}

/// A duration or a size.
pub(super) fn amount(text: &str, column: &Column, mark: DecimalMark) -> Result<u64> {
    let number = number(text, mark).with_context(|| unreadable(text, "a number", mark))?;
    match column.unit {
        Unit::Time(_) => scale(number, text, column, (MAX_DURATION, "7 days")),
        Unit::Bytes(_) => scale(number, text, column, (MAX_BYTES, "4 GiB")),
    }
}

/// Reads a column of times, which must all count from the same origin.
#[derive(Default)]
pub(super) struct TimeReader {
    form: Option<&'static str>,
}

impl TimeReader {
    pub(super) fn read(&mut self, text: &str, column: &Column, mark: DecimalMark) -> Result<u64> {
        let (form, micros) = match number(text, mark) {
            Some(number) => ("a number", scale(number, text, column, (MAX_TIME, "3,000 years"))?),
            None => date(text).with_context(|| {
                unreadable(text, "a number or an ISO 8601 time like 2024-03-01T12:00:00.5", mark)
            })?,
        };
        let first = *self.form.get_or_insert(form);
        ensure!(form == first, "{} is {form}, but the first row has {first}", excerpt(text));
        Ok(micros)
    }
}

fn number(text: &str, mark: DecimalMark) -> Option<Decimal> {
    let text = match mark {
        DecimalMark::Point => Cow::Borrowed(text.trim()),
        DecimalMark::Comma if text.contains('.') => return None,
        DecimalMark::Comma => Cow::Owned(text.trim().replace(',', ".")),
    };
    text.parse().ok()
}

fn scale(number: Decimal, text: &str, column: &Column, (most, limit): (u64, &str)) -> Result<u64> {
    if number < Decimal::ZERO {
        bail!("{} is negative", excerpt(text));
    }
    let unit = match column.unit {
        Unit::Time(unit) => Decimal::try_from_i128_with_scale(unit.as_nanos() as i128, 3)?,
        Unit::Bytes(unit) => Decimal::from(unit),
    };
    number
        .checked_mul(unit)
        .and_then(|exact| {
            exact.round_dp_with_strategy(0, RoundingStrategy::MidpointAwayFromZero).to_u64()
        })
        .filter(|&whole| whole <= most)
        .with_context(|| {
            format!("{} is over the limit of {limit}; check --{}-unit", excerpt(text), column.role)
        })
}

/// The form of an ISO 8601 time, and its distance from the earliest date.
fn date(text: &str) -> Option<(&'static str, u64)> {
    let pieces = Pieces::parse(text.trim()).ok()?;
    let civil = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
    let (form, offset) = match pieces.to_numeric_offset() {
        Some(offset) => ("a date with a zone", offset.seconds()),
        None => ("a date without a zone", 0),
    };
    let nanos = civil.duration_since(DateTime::MIN).as_nanos() - i128::from(offset) * 1_000_000_000;
    Some((form, u64::try_from((nanos + 500) / 1000).ok()?))
}

fn unreadable(text: &str, expected: &str, mark: DecimalMark) -> String {
    if text.is_empty() {
        return format!("the cell is empty; it needs {expected}");
    }
    let hint = match mark {
        DecimalMark::Point if number(text, DecimalMark::Comma).is_some() => {
            "; if that comma marks the fraction, pass --decimal-comma"
        }
        DecimalMark::Comma if text.contains('.') => " under --decimal-comma",
        _ => "",
    };
    format!("{} is not {expected}{hint}", excerpt(text))
}
