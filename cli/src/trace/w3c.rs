//! Reads the W3C's extended log, in which a `#Fields:` line names the cells of the rows below it.

use std::borrow::Cow;

use anyhow::Result;

use super::rows::{DATE, Position, Record, Rows};
use super::text::Lines;

struct Row<'a> {
    names: &'a [String],
    cells: Vec<&'a str>,
    /// From the latest `#Date:` line, for rows that have no date of their own.
    date: &'a str,
}

pub(super) fn read<const N: usize>(
    mut lines: Lines,
    unnamed: &str,
    rows: &mut Rows<N>,
) -> Result<()> {
    let mut names: Vec<_> = unnamed.split_whitespace().map(String::from).collect();
    let mut date = String::new();
    while let Some((number, line)) = lines.take()? {
        let (position, line) = (Position::Line(number), String::from_utf8_lossy(line));
        let cells: Vec<_> = line.split_ascii_whitespace().collect();
        match cells[..] {
            [] => {}
            [word, ref fields @ ..] if word.eq_ignore_ascii_case("#Fields:") => {
                names = fields.iter().map(|name| name.to_string()).collect();
            }
            [word, day, ..] if word.eq_ignore_ascii_case("#Date:") => day.clone_into(&mut date),
            [word, ..] if word.starts_with('#') => {}
            _ if cells.len() != names.len() => rows.pass_over(position, || {
                format!("it has {} cells for {} fields", cells.len(), names.len())
            })?,
            _ => rows.add(position, &Row { names: &names, cells, date: &date })?,
        }
    }
    Ok(())
}

impl Record for Row<'_> {
    fn get(&self, name: &str) -> Option<Cow<'_, str>> {
        let place = self.names.iter().position(|own| own.eq_ignore_ascii_case(name));
        let cell = place.map(|place| self.cells[place]);
        cell.or((name == DATE).then_some(self.date)).map(Cow::from)
    }
}
