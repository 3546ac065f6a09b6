//! Reads delimited cells, whose columns go by name or by number.

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};

use super::header::{self, Line, SEARCHED_LINES};
use super::layout::Place;
use super::rows::{DATE, Position, Record, Rows};
use super::text::{CutShort, Lines, Splitter, excerpt, listing};

type Unnamed = &'static [(&'static str, Place)];

/// Where the fields that matter stand.
struct Columns<'a> {
    separator: u8,
    places: Vec<(&'a str, Place)>,
    /// The header's cells, if there is a header.
    width: Option<usize>,
    /// A row with fewer cells may have lost a field that has no fixed place.
    usual_width: usize,
}

struct Row<'a> {
    columns: &'a Columns<'a>,
    cells: &'a Splitter,
}

pub(super) fn read<const N: usize>(
    mut lines: Lines,
    unnamed: Unnamed,
    rows: &mut Rows<N>,
) -> Result<()> {
    let (mut columns, lines_above) = find(lines.peek(SEARCHED_LINES + 1)?, unnamed, rows)?;
    for _ in 0..lines_above {
        lines.take()?;
    }
    let (mut cells, time) = (Splitter::new(columns.separator), rows.required()[0].0);
    loop {
        let number = match cells.next_row(&mut lines) {
            Ok(Some(number)) => number,
            Ok(None) => return Ok(()),
            Err(error) => {
                let CutShort(number) = error.downcast()?;
                return rows.pass_over(Position::Line(number), || "it ends inside quotes".into());
            }
        };
        let row = Row { columns: &columns, cells: &cells };
        // A tool's runs may be joined, each under its own header.
        if rows.is_tool()
            && row.get(time).is_none_or(|time| !header::starts_with_digit(&time))
            && cells.cells().any(|cell| header::is_same(&cell, time))
        {
            let (separator, cells) = (columns.separator, cells.cells().map(Cow::into_owned));
            columns = named(&Line { number, separator, cells: cells.collect() }, rows)?;
            continue;
        }
        columns.check_width(cells.filled()).with_context(|| format!("line {number}"))?;
        rows.add(Position::Line(number), &row)?;
    }
}

/// The columns, and how many lines lie above the first row.
fn find<'a, const N: usize>(
    top: &[Vec<u8>],
    unnamed: Unnamed,
    rows: &mut Rows<'a, N>,
) -> Result<(Columns<'a>, usize)> {
    let required: Vec<_> = rows.required().into_iter().map(|(name, _)| name).collect();
    let words: Vec<_> = required.iter().copied().filter(|name| numbered(name).is_none()).collect();
    let sought = if words.is_empty() { &required } else { &words };
    let limit = format!("The header must be among the first {SEARCHED_LINES} lines");
    let goes_on = top.len() > SEARCHED_LINES;
    let Some(header) = header::likeliest(top, sought) else {
        ensure!(goes_on, "no header found: the trace is empty");
        bail!("no header found. {limit}");
    };
    let has_header = words.iter().any(|name| header.names(name));

    if let Some((first, columns)) = by_position(top, unnamed, rows).filter(|_| !has_header) {
        // A column may be named "1", but not below the first row.
        if header.number > first.number || !required.iter().all(|name| header.names(name)) {
            return Ok((columns, first.number - 1));
        }
        rows.notes.warnings.push(format!(
            "line {} is taken for the header, since its cells include {}; \
             if it is a row, put a header above it and choose the columns by name",
            header.number,
            listing(required.iter().copied())
        ));
    }
    let is_placed = |name: &str| unnamed.iter().any(|(known, _)| header::is_same(known, name));
    let is_row = !has_header && header.cells.iter().any(|cell| header::starts_with_digit(cell));
    if let Some(name) = words.iter().find(|name| rows.is_tool() && is_row && !is_placed(name)) {
        bail!("the log has no header, so give the column {} by its number", excerpt(name));
    }
    match named(&header, rows) {
        Err(error) if !has_header && goes_on => bail!("{error}. {limit}"),
        columns => Ok((columns?, header.number)),
    }
}

/// The first row and the columns, if every required one has a place without a header.
fn by_position<'a, const N: usize>(
    top: &[Vec<u8>],
    unnamed: Unnamed,
    rows: &Rows<'a, N>,
) -> Option<(Line, Columns<'a>)> {
    let place = |name: &'a str| {
        let known = unnamed.iter().find(|(known, _)| header::is_same(known, name));
        Some((name, known.map(|known| known.1).or(numbered(name).map(Place::At))?))
    };
    let required = rows.required().into_iter().map(|(name, _)| place(name));
    let mut places = required.collect::<Option<Vec<_>>>()?;
    let values = places[..N].iter().map(|(_, place)| place.number()).collect::<Option<Vec<_>>>()?;
    let first = header::first_row(top, &values)?;
    places.extend(rows.deciding_fields().filter_map(place));
    let columns =
        Columns { separator: first.separator, places, width: None, usual_width: first.cells.len() };
    Some((first, columns))
}

fn named<'a, const N: usize>(header: &Line, rows: &Rows<'a, N>) -> Result<Columns<'a>> {
    let mut places = Vec::new();
    for (name, flag) in rows.required() {
        let place = locate(header, name)?.with_context(|| {
            let (line, names) = (header.number, listing(header.cells.iter().map(String::as_str)));
            let name = excerpt(name);
            format!("no column is named {name}; line {line} has {names}. Choose one with {flag}, by name or number")
        })?;
        places.push((name, Place::At(place)));
    }
    for name in rows.deciding_fields() {
        places.extend(locate(header, name)?.map(|place| (name, Place::At(place))));
    }
    let date = header.cells.iter().position(|cell| header::is_same(cell, DATE));
    places.extend(date.map(|place| (DATE, Place::At(place))));
    let usual_width = header.cells.len();
    Ok(Columns { separator: header.separator, places, width: Some(usual_width), usual_width })
}

/// A name in the same letter case goes before one in another, and both before a number.
fn locate(header: &Line, name: &str) -> Result<Option<usize>> {
    let cells = &header.cells;
    let mut places: Vec<_> =
        (0..cells.len()).filter(|&k| header::is_same(&cells[k], name)).collect();
    if places.iter().any(|&k| cells[k] == name) {
        places.retain(|&k| cells[k] == name);
    }
    if let [a, b, ..] = places[..] {
        let (line, name) = (header.number, excerpt(name));
        bail!("line {line}: columns {} and {} are both named {name}", a + 1, b + 1);
    }
    Ok(places.pop().or(numbered(name).filter(|&place| place < cells.len())))
}

/// The place of a column that is given by its number.
fn numbered(name: &str) -> Option<usize> {
    name.trim().parse::<usize>().ok()?.checked_sub(1)
}

impl Place {
    fn number(self) -> Option<usize> {
        if let Self::At(place) = self { Some(place) } else { None }
    }
}

impl Columns<'_> {
    fn place(&self, name: &str) -> Option<Place> {
        self.places.iter().find(|(own, _)| *own == name).map(|(_, place)| *place)
    }

    /// Refuses a row whose cells may have slipped under the wrong names.
    fn check_width(&self, cells: usize) -> Result<()> {
        let Some(width) = self.width else { return Ok(()) };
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

impl Record for Row<'_> {
    fn get(&self, name: &str) -> Option<Cow<'_, str>> {
        match self.columns.place(name)? {
            Place::At(place) => Some(self.cells.cell(place)),
            Place::Passing(test) => {
                let is_short = self.cells.width() < self.columns.usual_width;
                self.cells.cells().find(|cell| test.passes(cell)).or(is_short.then(Cow::default))
            }
        }
    }

    fn label(&self, name: &str) -> String {
        match self.columns.place(name).and_then(Place::number) {
            Some(place) => format!("column {} ({})", place + 1, excerpt(name)),
            None => excerpt(name),
        }
    }
}
