//! Finds the header under any title, and with it the separator and the wanted columns.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};

use super::Column;
use super::text::{Lines, Splitter, excerpt};

const SEPARATORS: [u8; 4] = *b",;\t ";
/// The header is among this many lines at the top.
const SEARCHED_LINES: usize = 100;
const LISTED_NAMES: usize = 40;

pub(super) struct Header {
    pub(super) separator: u8,
    /// Where each wanted column stands.
    pub(super) places: Vec<usize>,
    width: usize,
}

/// One line, split one way.
struct Candidate {
    line: usize,
    separator: u8,
    names: Vec<String>,
    /// The wanted columns that it names; then whether numbers follow; then whether as many cells do.
    merit: (usize, bool, bool),
}

impl Header {
    /// Takes the lines up to and including the header.
    pub(super) fn find(lines: &mut Lines<impl Read>, columns: &[Column]) -> Result<Self> {
        let top = lines.peek(SEARCHED_LINES + 1)?;
        let best = best_candidate(top, columns).context("no header found: the trace is empty")?;
        let places = columns.iter().map(|column| best.place(column)).collect::<Result<_>>()?;
        for _ in 0..best.line {
            lines.take()?;
        }
        Ok(Self { separator: best.separator, places, width: best.names.len() })
    }

    /// Refuses a row whose cells may have slipped under the wrong names.
    pub(super) fn check_width(&self, row: &Splitter) -> Result<()> {
        let (cells, width) = (row.filled(), self.width);
        // Only between spaces does a missing cell leave no mark.
        ensure!(
            cells == width || (cells < width && self.separator != b' '),
            "the header has {width} cells and this row has {cells}; \
             quote any cell that holds the separator, {:?}, with no space before the quote",
            char::from(self.separator)
        );
        Ok(())
    }
}

fn best_candidate(top: &[Vec<u8>], columns: &[Column]) -> Option<Candidate> {
    let mut best: Option<Candidate> = None;
    for separator in SEPARATORS {
        let mut splitter = Splitter::new(separator);
        // NumPy and gnuplot write the header as a comment.
        let mut rows = (1..)
            .zip(top)
            .map(|(line, text)| (line, splitter.split(text.strip_prefix(b"#").unwrap_or(text))))
            .filter(|(_, cells)| !cells.is_empty())
            .peekable();
        while let Some((line, names)) = rows.next_if(|(line, _)| *line <= SEARCHED_LINES) {
            let below = rows.peek().map_or(&[][..], |(_, cells)| cells);
            let is_table = names.len() > 1;
            let merit = (
                columns.iter().filter(|c| names.iter().any(|name| is_named(c, name))).count(),
                is_table && below.iter().any(|c| c.starts_with(|c: char| c.is_ascii_digit())),
                is_table && below.len() == names.len(),
            );
            if best.as_ref().is_none_or(|best| (merit, best.line) > (best.merit, line)) {
                best = Some(Candidate { line, separator, names, merit });
            }
        }
    }
    best
}

fn is_named(column: &Column, name: &str) -> bool {
    name.trim().to_lowercase() == column.name.trim().to_lowercase()
}

impl Candidate {
    fn place(&self, column: &Column) -> Result<usize> {
        let mut places: Vec<usize> =
            (0..self.names.len()).filter(|&k| is_named(column, &self.names[k])).collect();
        if places.iter().any(|&k| self.names[k] == column.name) {
            places.retain(|&k| self.names[k] == column.name);
        }
        let (line, name) = (self.line, excerpt(column.name));
        match places[..] {
            [place] => Ok(place),
            [] => bail!(
                "no column is named {name}; line {line} has {}. Choose one with --{}-column",
                self.listing(),
                column.role
            ),
            [a, b, ..] => {
                bail!("line {line}: columns {} and {} are both named {name}", a + 1, b + 1)
            }
        }
    }

    fn listing(&self) -> String {
        let mut names: Vec<_> = self.names.iter().take(LISTED_NAMES).map(|n| excerpt(n)).collect();
        if self.names.len() > LISTED_NAMES {
            names.push(format!("and {} more", self.names.len() - LISTED_NAMES));
        }
        names.join(", ")
    }
}
