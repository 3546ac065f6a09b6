//! Turns the records of any reader into rows, and counts those that it leaves out.

use std::borrow::Cow;
use std::fmt;

use anyhow::{Context, Result, ensure};

use super::cell::{CellReader, Scale, may_be_serial_date};
use super::layout::{Cause, Layout, Stamp};
use super::layouts::SECONDS;
use super::text::{excerpt, listing};
use super::{Column, Grid, Notes, Options, Trace};

/// The field that gives the day, where the time is only a time of day.
pub(super) const DATE: &str = "date";

/// A line or an entry, with fields that go by name.
pub(super) trait Record {
    /// The field's text, unless the record has no such field.
    fn get(&self, name: &str) -> Option<Cow<'_, str>>;

    /// How an error points to the field.
    fn label(&self, name: &str) -> String {
        format!("field {}", excerpt(name))
    }

    /// The fields to choose from, for an error.
    fn listing(&self) -> Option<String> {
        None
    }
}

#[derive(Clone, Copy)]
pub(super) enum Position {
    Line(usize),
    Entry(usize),
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(number) => write!(f, "line {number}"),
            Self::Entry(number) => write!(f, "entry {number}"),
        }
    }
}

/// One of the values in a row.
struct Field<'a> {
    role: &'static str,
    /// The names that it may have, the best first.
    names: Vec<&'a str>,
    reader: CellReader<'a>,
}

pub(super) struct Rows<'a, const N: usize> {
    layout: &'static Layout,
    options: Options<'a>,
    fields: [Field<'a>; N],
    rows: Vec<[u64; N]>,
    pub(super) notes: Notes,
    /// The owner and label of the latest record, and why it was left out if it was.
    latest: Option<(String, Option<Cause>)>,
    has_verdicts: bool,
    has_time_unit: bool,
    /// The fields of `--where` that no record has had so far.
    unseen: Vec<&'a str>,
    first_unreadable: Option<String>,
    first_grouped: Option<String>,
}

impl<'a, const N: usize> Rows<'a, N> {
    pub(super) fn new(
        layout: &'static Layout,
        columns: [Column<'a>; N],
        options: Options<'a>,
    ) -> Self {
        let fields = std::array::from_fn(|k| {
            let Column { role, name, unit } = columns[k];
            let (names, scale) = match layout.columns.get(k) {
                Some(&(names, scale)) => (names.to_vec(), scale),
                None => (vec![role], SECONDS),
            };
            let scale = unit.map_or(scale, Scale::Of);
            let reader = CellReader::new(role, scale, options.mark, options.time_format);
            Field { role, names: name.map_or(names, |name| vec![name]), reader }
        });
        Self {
            layout,
            options,
            fields,
            rows: Vec::new(),
            notes: Notes { tool: layout.tool(), ..Notes::default() },
            latest: None,
            has_verdicts: false,
            has_time_unit: columns[0].unit.is_some() || layout.tool().is_some(),
            unseen: options.conditions.iter().map(|c| c.field.as_str()).collect(),
            first_unreadable: None,
            first_grouped: None,
        }
    }

    pub(super) fn is_tool(&self) -> bool {
        self.notes.tool.is_some()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rows.is_empty() && !self.notes.left_out.contains_key(&Cause::Filtered)
    }

    /// The columns that a table must have, the values first, each with the flag that names it.
    pub(super) fn required(&self) -> Vec<(&'a str, String)> {
        let values = self.fields.iter().map(|f| (f.names[0], format!("--{}-column", f.role)));
        let tested = self.options.conditions.iter().map(|c| (c.field.as_str(), "--where".into()));
        values.chain(tested).collect()
    }

    /// The columns that matter if a table has them.
    pub(super) fn deciding_fields(&self) -> impl Iterator<Item = &'a str> {
        self.layout.deciding_fields().map(|name| name as &str)
    }

    pub(super) fn add(&mut self, position: Position, record: &impl Record) -> Result<()> {
        let cause = self.cause(record);
        self.drop_sum_of(record, cause);
        match cause {
            None => return self.add_row(position, record),
            Some(Cause::Unreadable) => self.pass_over(position, || "it is cut short".into())?,
            Some(cause) => self.leave_out(cause),
        }
        Ok(())
    }

    pub(super) fn leave_out(&mut self, cause: Cause) {
        *self.notes.left_out.entry(cause).or_default() += 1;
    }

    /// A tool's log may be cut off or change its fields, but in other files a gap is a mistake.
    pub(super) fn pass_over(
        &mut self,
        position: Position,
        why: impl FnOnce() -> String,
    ) -> Result<()> {
        ensure!(self.is_tool(), "{position}: {}", why());
        self.first_unreadable.get_or_insert_with(|| format!("{position}: {}", why()));
        self.leave_out(Cause::Unreadable);
        self.latest = None;
        Ok(())
    }

    /// Why the record gives no row, if it gives none.
    fn cause(&mut self, record: &impl Record) -> Option<Cause> {
        for (name, test, cause) in self.layout.no_fetch {
            if record.get(name).is_some_and(|text| test.passes(&text)) {
                return Some(*cause);
            }
        }
        self.unseen.retain(|name| record.get(name).is_none());
        let mut conditions = self.options.conditions.iter();
        if !conditions.all(|c| c.holds(&record.get(&c.field).unwrap_or_default())) {
            return Some(Cause::Filtered);
        }
        let mut cause = None;
        for (name, test) in self.layout.failed {
            match record.get(name) {
                Some(text) if text.is_empty() => cause = Some(Cause::Unreadable),
                Some(text) => {
                    self.has_verdicts = true;
                    return test.passes(&text).then_some(Cause::Failed);
                }
                None => {}
            }
        }
        cause
    }

    /// Takes back the latest record if this one is its first part.
    fn drop_sum_of(&mut self, record: &impl Record, cause: Option<Cause>) {
        let Some(parts) = self.layout.parts else { return };
        let [owner, label] = [parts.owner, parts.label].map(|name| record.get(name));
        let own = format!("{}\n{}", owner.unwrap_or_default(), label.unwrap_or_default());
        let whole = own.strip_suffix(parts.first_suffix);
        if let Some((_, fate)) = self.latest.take().filter(|(latest, _)| Some(&**latest) == whole) {
            match fate {
                None => _ = self.rows.pop(),
                Some(cause) => *self.notes.left_out.entry(cause).or_default() -= 1,
            }
            self.leave_out(Cause::Sums);
        }
        self.latest = Some((own, cause));
    }

    fn add_row(&mut self, position: Position, record: &impl Record) -> Result<()> {
        let (mut row, is_tool) = ([0; N], self.is_tool());
        // Tools write `-` or `-1` for what they could not measure.
        let is_gap = |text: &str| is_tool && (text.is_empty() || text.starts_with('-'));
        let value = |name| Some((name, record.get(name).filter(|text| !is_gap(text))?));
        for k in 0..N {
            let Field { role, names, .. } = &self.fields[k];
            let Some((name, text)) = names.iter().copied().find_map(value) else {
                let there = names.iter().copied().find(|name| record.get(name).is_some());
                let (role, name) = (*role, excerpt(there.unwrap_or(names[0])));
                return self.pass_over(position, || match record.listing() {
                    _ if there.is_some() => format!("its {name} is empty or negative"),
                    Some(names) => {
                        format!("it has no {name}, only {names}. Choose one with --{role}-column")
                    }
                    None => format!("it has no {name}"),
                });
            };
            let place = || format!("{position}, {}", record.label(name));
            row[k] = match self.fields[k].reader.scale {
                _ if k == 0 => self.fields[0].reader.time(&with_date(&text, record)),
                Scale::End => self.fields[0].reader.since(row[0], &text),
                _ => self.fields[k].reader.amount(&text),
            }
            .with_context(place)?;
            if self.first_grouped.is_none() && self.fields[k].reader.may_group_thousands(&text) {
                self.first_grouped = Some(format!("{}: {}", place(), excerpt(&text)));
            }
        }
        self.rows.push(row);
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<Trace<N>> {
        self.notes.left_out.retain(|_, count| *count > 0);
        ensure!(self.rows.len() >= 2, "{}", self.too_few());
        self.warn();
        self.notes.grid = grid(&self.rows, self.layout)?;
        let Self { mut rows, notes, options, layout, .. } = self;
        if options.stamp.unwrap_or(layout.stamp) == Stamp::End {
            rows.iter_mut().for_each(|row| row[0] -= row[1]);
        }
        if !rows.is_sorted_by_key(|row| row[0]) {
            rows.sort_by_key(|row| row[0]);
        }
        let first = rows[0][0];
        ensure!(first < rows[rows.len() - 1][0], "every row starts at the same time");
        rows.iter_mut().for_each(|row| row[0] -= first);
        Ok(Trace { rows, notes })
    }

    fn too_few(&self) -> String {
        let mut text = format!("a trace needs at least 2 rows, and this has {}", self.rows.len());
        let left_out = &self.notes.left_out;
        let counts: Vec<_> = left_out.iter().map(|(cause, n)| format!("{n} {cause}")).collect();
        text.extend((!counts.is_empty()).then(|| format!(", besides {}", counts.join(", "))));
        text.extend(self.first_unreadable.iter().map(|first| format!("; {first}")));
        // Requests that were read, and failed, show that the format is right.
        let is_readable = left_out.contains_key(&Cause::Failed) && self.first_unreadable.is_none();
        if left_out.contains_key(&Cause::Filtered) {
            text.extend(self.unseen_fields().map(|unseen| format!("; {unseen}")));
        } else if self.is_tool() && !is_readable {
            text += &format!(". {}", self.layout.advice);
        }
        text
    }

    fn unseen_fields(&self) -> Option<String> {
        let names = listing(self.unseen.iter().copied());
        (!names.is_empty()).then(|| format!("no record has the {names} that --where names"))
    }

    fn warn(&mut self) {
        self.notes.warnings.extend(self.unseen_fields());
        let Notes { warnings, left_out, .. } = &mut self.notes;
        if let Some((first, count)) =
            self.first_unreadable.as_ref().zip(left_out.get(&Cause::Unreadable))
        {
            warnings
                .push(format!("{count} of the records could not be read; the first is {first}"));
        }
        if let Some(first) = &self.first_grouped {
            warnings.push(format!(
                "{first} is rounded to whole bytes; if its mark is a thousands separator, \
                 save the trace without those"
            ));
        }
        if !self.has_time_unit && self.rows.iter().all(|row| may_be_serial_date(row[0])) {
            let text = "the times are read as seconds, but look like a spreadsheet's serial dates";
            warnings.push(format!("{text}; pass --time-unit 1d, or 1s if they are seconds"));
        }
        if let (false, Some((name, _))) = (self.has_verdicts, self.layout.failed.last()) {
            warnings.push(format!("the log has no {name:?}, so failed requests count as fetches"));
        }
    }
}

/// A time of day with the record's date before it, and any other time as it is.
fn with_date<'a>(time: &'a str, record: &impl Record) -> Cow<'a, str> {
    let is_time_of_day = matches!(time.as_bytes(), [_, b':', ..] | [_, _, b':', ..]);
    match is_time_of_day.then(|| record.get(DATE)).flatten() {
        Some(date) if date != time => format!("{date} {time}").into(),
        _ => time.into(),
    }
}

/// The coarsest grid that holds every stamp, unless that is the microsecond.
fn grid<const N: usize>(rows: &[[u64; N]], layout: &Layout) -> Result<Option<Grid>> {
    let mut step = 0;
    for row in rows {
        let mut distance = row[0].abs_diff(rows[0][0]);
        while distance > 0 {
            (step, distance) = (distance, step % distance);
        }
        if step == 1 {
            return Ok(None);
        }
    }
    let check = "Check --time-column and --time-unit";
    let remedy = layout.finer_stamps;
    ensure!(step > 0, "every row has the same time. {}", layout.tool().map_or(check, |_| remedy));
    let mut stamps: Vec<_> = rows.iter().map(|row| row[0]).collect();
    stamps.sort_unstable();
    stamps.dedup();
    Ok(Some(Grid { step_micros: step, distinct_stamps: stamps.len(), remedy }))
}
