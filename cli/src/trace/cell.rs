//! One cell as whole microseconds or bytes. The arithmetic is decimal, since an `f64` cannot hold
//! a Unix time to a fraction of a microsecond.

use std::borrow::Cow;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use jiff::SignedDuration;
use jiff::civil;
use rust_decimal::prelude::ToPrimitive;
use rust_decimal::{Decimal, RoundingStrategy};

use super::date::{self, Moment};
use super::text::excerpt;

/// Microseconds. Past any Unix time in its own unit, and short of one in a unit 1,000 times too long.
const MAX_TIME: u64 = 10u64.pow(17);
/// Microseconds. A whole column of these still adds up within a `u64`.
const MAX_DURATION: u64 = 7 * 24 * 3600 * 1_000_000;
const MAX_BYTES: u64 = u32::MAX as u64;
/// Times count from this many microseconds before 1970, so that no date or start is negative.
const ORIGIN: u64 = 10u64.pow(18);
/// A whole duration this large is 0.1 ms in nanoseconds, and past any request in other units.
const LEAST_NANOS: u64 = 100_000;

pub(super) const SECOND: Unit = Unit::Time(Duration::from_secs(1));
pub(super) const MILLISECOND: Unit = Unit::Time(Duration::from_millis(1));
pub(super) const NANOSECOND: Unit = Unit::Time(Duration::from_nanos(1));
const ZONED: &str = "a time with a zone";

/// What a 1 in a column stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Time(Duration),
    Bytes(u64),
}

/// How the numbers in a column get their unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scale {
    Of(Unit),
    /// A Unix time, whose size tells its unit.
    Unix,
    /// Seconds with a fraction, or whole nanoseconds.
    SecondsOrNanos,
    /// Seconds with a fraction, or whole milliseconds.
    SecondsOrMillis,
    /// No duration, but the time of the end, written like that of the start.
    End,
}

/// The character before a number's fraction. It is never guessed: 1,234 has two readings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum DecimalMark {
    #[default]
    Point,
    Comma,
}

/// Reads the cells of one column, and holds them to what its earlier cells have shown.
pub(super) struct CellReader<'a> {
    role: &'static str,
    pub(super) scale: Scale,
    mark: DecimalMark,
    time_format: Option<&'a str>,
    /// Times must all count from the same origin.
    time_form: Option<&'static str>,
    latest_unit: Option<Unit>,
}

impl<'a> CellReader<'a> {
    pub(super) fn new(
        role: &'static str,
        scale: Scale,
        mark: DecimalMark,
        time_format: Option<&'a str>,
    ) -> Self {
        Self { role, scale, mark, time_format, time_form: None, latest_unit: None }
    }

    pub(super) fn time(&mut self, text: &str) -> Result<u64> {
        let (form, micros) = if let Some(format) = self.time_format {
            let unfit = || format!("{} does not fit --time-format", excerpt(text));
            since_origin(date::read_as(text.trim(), format).with_context(unfit)?)
        } else if let Some(number) = number(text, self.mark) {
            let unit = self.unit(number, text)?;
            let micros = self.scaled(number, unit, text, (MAX_TIME, "3,000 years"))?;
            (if self.scale == Scale::Unix { ZONED } else { "a number" }, ORIGIN + micros)
        } else {
            since_origin(date::read(text.trim()).with_context(|| self.no_time(text))?)
        };
        let first = *self.time_form.get_or_insert(form);
        ensure!(form == first, "{} is {form}, but the first row has {first}", excerpt(text));
        Ok(micros)
    }

    /// A duration or a size.
    pub(super) fn amount(&mut self, text: &str) -> Result<u64> {
        let (number, unit) = match number(text, self.mark) {
            Some(number) => (number, self.unit(number, text)?),
            None => self.with_own_unit(text).with_context(|| self.unreadable(text, "a number"))?,
        };
        match unit {
            Unit::Time(_) => self.scaled(number, unit, text, (MAX_DURATION, "7 days")),
            Unit::Bytes(_) => self.scaled(number, unit, text, (MAX_BYTES, "4 GiB")),
        }
    }

    /// The duration from `start` to the time in `text`.
    pub(super) fn since(&mut self, start: u64, text: &str) -> Result<u64> {
        let duration = self.time(text)?.checked_sub(start).filter(|&span| span <= MAX_DURATION);
        duration.with_context(|| format!("{} is not within 7 days after the start", excerpt(text)))
    }

    /// Whether `text` counts single bytes like `2.341`, where the mark is unlikely to be a fraction's.
    pub(super) fn may_group_thousands(&self, text: &str) -> bool {
        self.scale == Scale::Of(Unit::Bytes(1))
            && text.trim().split_once(['.', ',']).is_some_and(|(thousands, rest)| {
                thousands.parse().is_ok_and(|count: u16| (1..1000).contains(&count))
                    && rest.len() == 3
                    && rest.bytes().all(|byte| byte.is_ascii_digit())
            })
    }

    fn unit(&mut self, number: Decimal, text: &str) -> Result<Unit> {
        Ok(match self.scale {
            Scale::Of(unit) => unit,
            Scale::Unix | Scale::End => {
                // The longest unit in which the time is within the limit.
                let fits = |micros: &u64| number < (MAX_TIME / micros).into();
                let micros = [1_000_000, 1000, 1].into_iter().find(fits);
                micros.map_or(NANOSECOND, |micros| Unit::Time(Duration::from_micros(micros)))
            }
            Scale::SecondsOrMillis if number.scale() > 0 => SECOND,
            Scale::SecondsOrMillis => MILLISECOND,
            Scale::SecondsOrNanos if number.is_zero() => SECOND,
            Scale::SecondsOrNanos => {
                let unit = match self.latest_unit {
                    _ if number.scale() > 0 => SECOND,
                    _ if number >= LEAST_NANOS.into() => NANOSECOND,
                    Some(unit) => unit,
                    None => bail!(
                        "{} is whole, so its unit is unclear; pass --{}-unit 1ms, 1ns or 1s",
                        excerpt(text),
                        self.role
                    ),
                };
                *self.latest_unit.insert(unit)
            }
        })
    }

    /// A duration like `12.5ms` or `1m3s`.
    fn with_own_unit(&self, text: &str) -> Option<(Decimal, Unit)> {
        let other_mark = if self.mark == DecimalMark::Point { ',' } else { '.' };
        if matches!(self.scale, Scale::Of(Unit::Bytes(_))) || text.contains(other_mark) {
            return None;
        }
        let nanos = text.trim().parse::<SignedDuration>().ok()?.as_nanos();
        Some((Decimal::try_from_i128_with_scale(nanos, 0).ok()?, NANOSECOND))
    }

    fn scaled(&self, number: Decimal, unit: Unit, text: &str, limit: (u64, &str)) -> Result<u64> {
        ensure!(number >= Decimal::ZERO, "{} is negative", excerpt(text));
        let unit = match unit {
            Unit::Time(unit) => Decimal::try_from_i128_with_scale(unit.as_nanos() as i128, 3)?,
            Unit::Bytes(unit) => Decimal::from(unit),
        };
        let (role, (most, limit)) = (self.role, limit);
        number
            .checked_mul(unit)
            .and_then(|exact| {
                exact.round_dp_with_strategy(0, RoundingStrategy::MidpointAwayFromZero).to_u64()
            })
            .filter(|&whole| whole <= most)
            .with_context(|| {
                format!("{} is over the limit of {limit}; check --{role}-unit", excerpt(text))
            })
    }

    fn no_time(&self, text: &str) -> String {
        if date::is_ambiguous(text.trim()) {
            return format!(
                "{} could start with the day or the month; pass a format like \
                 --time-format '%d/%m/%Y %H:%M:%S%.f'",
                excerpt(text)
            );
        }
        self.unreadable(text, "a number or a time like 2024-03-01 12:00:00.5 (see --time-format)")
    }

    fn unreadable(&self, text: &str, expected: &str) -> String {
        if text.is_empty() {
            return format!("the cell is empty; it needs {expected}");
        }
        let hint = match self.mark {
            DecimalMark::Point if number(text, DecimalMark::Comma).is_some() => {
                "; if that comma marks the fraction, pass --decimal-comma"
            }
            DecimalMark::Comma if text.contains('.') => " under --decimal-comma",
            _ => "",
        };
        format!("{} is not {expected}{hint}", excerpt(text))
    }
}

/// Whether a time, read as seconds, has the size of a spreadsheet's date from 2009 to 2036.
pub(super) fn may_be_serial_date(micros: u64) -> bool {
    (40_000..50_000).contains(&(micros.saturating_sub(ORIGIN) / 1_000_000))
}

pub(super) fn number(text: &str, mark: DecimalMark) -> Option<Decimal> {
    let text = match mark {
        DecimalMark::Point => Cow::Borrowed(text.trim()),
        DecimalMark::Comma if text.contains('.') => return None,
        DecimalMark::Comma => Cow::Owned(text.trim().replace(',', ".")),
    };
    text.parse().ok()
}

/// The form of a date, and its microseconds from the origin.
fn since_origin((local, zone): Moment) -> (&'static str, u64) {
    let offset = SignedDuration::from_secs(zone.map_or(0, |zone| zone.seconds().into()));
    let nanos = (local.duration_since(civil::date(1970, 1, 1).into()) - offset).as_nanos();
    let micros = ORIGIN.saturating_add_signed((nanos + 500).div_euclid(1000) as i64);
    (if zone.is_some() { ZONED } else { "a date without a zone" }, micros)
}
