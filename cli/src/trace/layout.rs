//! The terms in which `layouts` describes a file.

use std::fmt;

use clap::ValueEnum;

use super::cell::Scale;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Jmeter,
    K6,
    Ab,
    Gatling,
    Fio,
    Iis,
    Har,
    Nginx,
    Caddy,
    Table,
    Json,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

/// The moment of a request that its time marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Stamp {
    Start,
    End,
}

/// Why a record gave no row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cause {
    Failed,
    /// It repeats other records, as a transaction or an average does.
    Sums,
    Cached,
    Writes,
    /// Another metric, message or kind of record.
    Other,
    /// It fails a `--where`.
    Filtered,
    Unreadable,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Failed => "failed",
            Self::Sums => "sums",
            Self::Cached => "cached",
            Self::Writes => "writes",
            Self::Other => "other",
            Self::Filtered => "filtered",
            Self::Unreadable => "unreadable",
        })
    }
}

/// One way in which a format is written.
pub(super) struct Layout {
    pub(super) format: Format,
    pub(super) syntax: Syntax,
    /// A pattern that, at the top of a file, leaves no doubt of the layout.
    pub(super) signature: Option<&'static str>,
    /// A pattern that fits other files too, and so only suggests it.
    pub(super) likeness: Option<&'static str>,
    /// A pattern for the names of files that look the same and hold no latencies.
    pub(super) foreign_names: Option<&'static str>,
    /// The names that the time may have, the best first, and then those of the transfer.
    pub(super) columns: &'static [(&'static [&'static str], Scale)],
    pub(super) stamp: Stamp,
    /// Records that are no fetch from the source. A rule about an absent field does not apply.
    pub(super) no_fetch: &'static [(&'static str, Test, Cause)],
    /// Marks of a failure. The first of these fields that is filled decides.
    pub(super) failed: &'static [(&'static str, Test)],
    pub(super) parts: Option<Parts>,
    /// How to make the tool write a log that can be read.
    pub(super) advice: &'static str,
    /// How to get finer stamps.
    pub(super) finer_stamps: &'static str,
}

impl Layout {
    pub(super) fn tool(&self) -> Option<Format> {
        Some(self.format).filter(|format| !matches!(format, Format::Table | Format::Json))
    }

    /// Every field that decides whether a record is left out.
    pub(super) fn deciding_fields(&self) -> impl Iterator<Item = &'static str> {
        let no_fetch = self.no_fetch.iter().map(|rule| rule.0);
        let parts = self.parts.iter().flat_map(|parts| [parts.owner, parts.label]);
        no_fetch.chain(self.failed.iter().map(|rule| rule.0)).chain(parts)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Syntax {
    /// Delimited cells. `unnamed` places the columns in a file without a header.
    Table { unnamed: &'static [(&'static str, Place)] },
    /// An object on each line, or all in one array. `prefix` names the cells that may stand before
    /// an object on its line, between tabs.
    JsonLines { prefix: &'static [&'static str] },
    /// One document, with an array of objects under these keys.
    JsonArray { path: &'static [&'static str] },
    /// The W3C's extended log. `unnamed` stands in for a missing `#Fields:` line.
    W3c { unnamed: &'static str },
    /// A record fits `line`. Its fields are the named groups of that, or else of the first pattern
    /// in `anywhere` that fits, starting outside quotes, or else the `largest` number among the
    /// words that fit that pattern.
    Pattern { line: &'static str, anywhere: &'static [&'static str], largest: Option<&'static str> },
}

/// Where a row of a table holds a field.
#[derive(Clone, Copy)]
pub(super) enum Place {
    /// Counted from zero.
    At(usize),
    /// The first cell that passes, for a column that moves as others are switched off.
    Passing(Test),
}

/// A test of a field's text. Letter case never matters.
#[derive(Clone, Copy)]
pub(super) enum Test {
    Is(&'static [&'static str]),
    IsNot(&'static [&'static str]),
    StartsWith(&'static str),
    StartsWithout(&'static str),
    /// An HTTP status outside 200 to 399.
    BadStatus,
}

impl Test {
    pub(super) fn passes(self, text: &str) -> bool {
        match self {
            Self::Is(words) => words.iter().any(|word| word.eq_ignore_ascii_case(text)),
            Self::IsNot(words) => !Self::Is(words).passes(text),
            Self::StartsWith(start) => {
                text.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
            }
            Self::StartsWithout(start) => !Self::StartsWith(start).passes(text),
            Self::BadStatus => !text.parse().is_ok_and(|code: f32| (200.0..400.0).contains(&code)),
        }
    }
}

/// A record is a sum if the next has the same `owner`, and its `label` with `first_suffix` added.
#[derive(Clone, Copy)]
pub(super) struct Parts {
    pub(super) owner: &'static str,
    pub(super) label: &'static str,
    pub(super) first_suffix: &'static str,
}
