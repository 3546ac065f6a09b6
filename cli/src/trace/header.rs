//! Finds a table's header under any title, or else its first row, and with that the separator.

use super::cell::{DecimalMark, number};
use super::text::{Splitter, is_rule};

const SEPARATORS: [u8; 5] = *b",;\t| ";
/// The header is among this many lines at the top.
pub(super) const SEARCHED_LINES: usize = 100;

/// One line, split one way.
pub(super) struct Line {
    /// Counted from 1.
    pub(super) number: usize,
    pub(super) separator: u8,
    pub(super) cells: Vec<String>,
}

impl Line {
    pub(super) fn names(&self, name: &str) -> bool {
        self.cells.iter().any(|cell| is_same(cell, name))
    }
}

pub(super) fn is_same(name: &str, other: &str) -> bool {
    name.trim().to_lowercase() == other.trim().to_lowercase()
}

/// Whether some line of `head` is a header with all of `names`.
pub(super) fn is_among(head: &[u8], names: &[&str]) -> bool {
    let lines = head.split(|byte| matches!(byte, b'\n' | b'\r')).filter(|line| !line.is_empty());
    let top: Vec<_> = lines.take(SEARCHED_LINES).map(<[u8]>::to_vec).collect();
    likeliest(&top, names).is_some_and(|line| names.iter().all(|name| line.names(name)))
}

/// The line with the most of `names`; among equals, one with numbers below it, and then one with as
/// many cells below it.
pub(super) fn likeliest(top: &[Vec<u8>], names: &[&str]) -> Option<Line> {
    let mut best: Option<(Line, _)> = None;
    for separator in SEPARATORS {
        // NumPy and gnuplot write the header as a comment.
        let uncommented = top.iter().map(|text| text.strip_prefix(b"#").unwrap_or(text));
        let mut lines = split(uncommented, separator).peekable();
        while let Some(line) = lines.next_if(|line| line.number <= SEARCHED_LINES) {
            let below = lines.peek().map_or(&[][..], |below| &below.cells);
            let is_table = line.cells.len() > 1;
            let named = names.iter().filter(|name| line.names(name)).count();
            // A word of `Time (s),Size (B)` is no name, since the rows have no spaces.
            let is_torn = separator == b' ' && below.len() == 1 && named < names.len();
            let merit = (
                if is_torn { 0 } else { named },
                is_table && below.iter().any(|cell| starts_with_digit(cell)),
                is_table && below.len() == line.cells.len(),
            );
            if best.as_ref().is_none_or(|(best, most)| (merit, best.number) > (*most, line.number))
            {
                best = Some((line, merit));
            }
        }
    }
    best.map(|(line, _)| line)
}

/// The first row of a table that has its time and then its amounts at `places`.
pub(super) fn first_row(top: &[Vec<u8>], places: &[usize]) -> Option<Line> {
    let lines = |separator| {
        let is_wide = |line: &Line| places.iter().all(|&place| place < line.cells.len());
        split(top.iter().map(Vec::as_slice), separator).filter(is_wide)
    };
    let is_number = |cell: &str| {
        [DecimalMark::Point, DecimalMark::Comma].iter().any(|&mark| number(cell, mark).is_some())
    };
    let sound_rows = |separator: &u8| {
        let is_sound = |line: &Line| places[1..].iter().all(|&k| is_number(&line.cells[k]));
        lines(*separator).filter(is_sound).count()
    };
    // The last of equals wins: spaces and commas also occur inside dates and numbers.
    let separator = b" ,|;\t".iter().copied().max_by_key(sound_rows)?;
    let is_value = |cell: &String| starts_with_digit(cell) || is_number(cell);
    let is_comment = |line: &Line| line.cells[0].starts_with('#');
    lines(separator)
        .find(|line| !is_comment(line) && places.iter().any(|&k| is_value(&line.cells[k])))
}

pub(super) fn starts_with_digit(cell: &str) -> bool {
    cell.starts_with(|c: char| c.is_ascii_digit())
}

/// The lines that hold something.
fn split<'a>(top: impl Iterator<Item = &'a [u8]>, separator: u8) -> impl Iterator<Item = Line> {
    let mut splitter = Splitter::new(separator);
    (1..)
        .zip(top)
        .filter(|(_, text)| !is_rule(text))
        .map(move |(number, text)| Line { number, separator, cells: splitter.split(text) })
        .filter(|line| !line.cells.is_empty())
}
