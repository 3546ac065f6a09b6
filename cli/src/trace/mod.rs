//! Reads a trace: a table with a header, one column of times and some of amounts.
//!
//! This module uses nothing else in the crate, so that a fuzz target can include it by path.

mod cell;
mod header;
mod text;

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};

use cell::TimeReader;
pub(crate) use cell::{DecimalMark, Unit};
use header::Header;
use text::{Lines, Splitter, excerpt};

/// A column to read, and what a 1 in it stands for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Column<'a> {
    /// The word in the column's flags: `time` for `--time-column` and `--time-unit`.
    pub(crate) role: &'static str,
    /// Its name in the header, in any case.
    pub(crate) name: &'a str,
    pub(crate) unit: Unit,
}

/// Reads `columns`, of which the first holds times, as whole microseconds or bytes.
///
/// The rows come in time order, with ties as in the file. The first is at time zero, and the last
/// is later.
pub(crate) fn read<const N: usize>(
    input: impl Read,
    columns: [Column; N],
    mark: DecimalMark,
) -> Result<Vec<[u64; N]>> {
    let mut lines = Lines::new(input);
    let header = Header::find(&mut lines, &columns)?;
    let mut splitter = Splitter::new(header.separator);
    let mut times = TimeReader::default();
    let mut rows = Vec::new();
    while let Some(line) = splitter.next_row(&mut lines)? {
        header.check_width(&splitter).with_context(|| format!("line {line}"))?;
        let mut row = [0; N];
        for (k, (column, &place)) in columns.iter().zip(&header.places).enumerate() {
            let text = splitter.cell(place);
            row[k] = match k {
                0 => times.read(&text, column, mark),
                _ => cell::amount(&text, column, mark),
            }
            .with_context(|| {
                format!("line {line}, column {} ({})", place + 1, excerpt(column.name))
            })?;
        }
        rows.push(row);
    }
    start_at_zero(rows)
}

fn start_at_zero<const N: usize>(mut rows: Vec<[u64; N]>) -> Result<Vec<[u64; N]>> {
    if !rows.is_sorted_by_key(|row| row[0]) {
        rows.sort_by_key(|row| row[0]);
    }
    let [first, .., last] = rows[..] else {
        bail!("a trace needs at least 2 rows under its header, and this has {}", rows.len());
    };
    ensure!(
        first[0] < last[0],
        "every row has the same time, to the microsecond; check --time-column and --time-unit"
    );
    for row in &mut rows {
        row[0] -= first[0];
    }
    Ok(rows)
}

#[cfg(test)]
mod tests;
