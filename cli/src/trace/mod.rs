//! Reads a trace: one column of times and some of amounts, from a table, JSON or a tool's log.
//!
//! `detect` picks one of the `layouts`. Its syntax names a reader (`table`, `json`, `w3c` or
//! `pattern`), which hands each record to `rows`, where it is left out or becomes a row.
//!
//! This module uses nothing else in the crate, so that a fuzz target can include it by path.

mod cell;
mod condition;
mod date;
mod detect;
mod header;
mod json;
mod layout;
mod layouts;
mod pattern;
mod rows;
mod table;
mod text;
mod w3c;

use std::collections::BTreeMap;
use std::io::Read;

use anyhow::{Context, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

pub(crate) use cell::{DecimalMark, Unit};
pub(crate) use condition::Condition;
use layout::Syntax;
pub(crate) use layout::{Cause, Format, Stamp};
use rows::Rows;
use text::Lines;

/// A file's format is told from this many bytes at its top.
const HEAD_BYTES: u64 = 1 << 16;

/// A column to read. What the user leaves open, the format decides.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Column<'a> {
    /// The word in the column's flags, and its name in a plain table: `time` for `--time-column`.
    pub(crate) role: &'static str,
    /// Its name in any case, or its number from 1.
    pub(crate) name: Option<&'a str>,
    pub(crate) unit: Option<Unit>,
}

/// What the user has said about the file as a whole.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options<'a> {
    pub(crate) file_name: &'a str,
    pub(crate) format: Option<Format>,
    pub(crate) stamp: Option<Stamp>,
    pub(crate) mark: DecimalMark,
    pub(crate) time_format: Option<&'a str>,
    pub(crate) conditions: &'a [Condition],
}

/// Rows of whole microseconds or bytes, in order of their starts, with ties as in the file. The
/// first is at time zero, and the last is later.
#[derive(Debug)]
pub(crate) struct Trace<const N: usize> {
    pub(crate) rows: Vec<[u64; N]>,
    pub(crate) notes: Notes,
}

/// What there is to say about a trace besides its rows.
#[derive(Debug, Default)]
pub(crate) struct Notes {
    /// The tool whose layout was read.
    pub(crate) tool: Option<Format>,
    pub(crate) left_out: BTreeMap<Cause, usize>,
    pub(crate) warnings: Vec<String>,
    /// Present if the stamps are coarser than a microsecond.
    pub(crate) grid: Option<Grid>,
}

/// The grid on which all stamps lie.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    pub(crate) step_micros: u64,
    pub(crate) distinct_stamps: usize,
    /// How to get finer stamps.
    pub(crate) remedy: &'static str,
}

/// Reads `columns`, of which the first holds times.
pub(crate) fn read<const N: usize>(
    input: impl Read,
    columns: [Column; N],
    options: Options,
) -> Result<Trace<N>> {
    let is_compressed = options.file_name.to_ascii_lowercase().ends_with(".gz");
    let input: Box<dyn Read + '_> =
        if is_compressed { Box::new(MultiGzDecoder::new(input)) } else { Box::new(input) };
    let mut input = DecodeReaderBytesBuilder::new().strip_bom(true).build(input);
    let mut head = Vec::new();
    let reading = if is_compressed { "cannot decompress it" } else { "cannot read it" };
    input.by_ref().take(HEAD_BYTES).read_to_end(&mut head).context(reading)?;

    let (layout, warning) = detect::choose(&head, &columns, &options)?;
    let mut rows = Rows::new(layout, columns, options);
    rows.notes.warnings.extend(warning);
    let mut input = head.chain(input);
    let input: &mut dyn Read = &mut input;
    let outcome = match layout.syntax {
        Syntax::Table { unnamed } => table::read(Lines::new(input), unnamed, &mut rows),
        Syntax::JsonLines { .. } if detect::is_array(&head) => {
            json::read_array(input, &[], &mut rows)
        }
        Syntax::JsonLines { prefix } => json::read_lines(Lines::new(input), prefix, &mut rows),
        Syntax::JsonArray { path } => json::read_array(input, path, &mut rows),
        Syntax::W3c { unnamed } => w3c::read(Lines::new(input), unnamed, &mut rows),
        Syntax::Pattern { line, anywhere, largest } => {
            pattern::read(Lines::new(input), line, anywhere, largest, &mut rows)
        }
    };
    let has_read_nothing = rows.is_empty();
    outcome.and_then(|()| rows.finish()).map_err(|error| {
        if has_read_nothing { detect::explain(error, &head, layout, &columns) } else { error }
    })
}

#[cfg(test)]
mod tests;
