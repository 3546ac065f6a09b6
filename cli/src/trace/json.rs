//! Reads JSON objects, one on each line or all in one array. A field inside another is `a.b`.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, BufReader, Read};

use anyhow::{Context, Result, ensure};
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::layout::Cause;
use super::rows::{Position, Record, Rows};
use super::text::{Lines, MAX_LINES, excerpt, listing};

/// More than a line may have, since an entry of a HAR file can hold a response's whole body.
pub(super) const MAX_ENTRY_BYTES: usize = 64 << 20;

/// Values stay text, so that numbers keep every digit.
type Members<'a> = BTreeMap<String, &'a RawValue>;

struct Object<'a> {
    members: Members<'a>,
    /// The named cells before it on its line.
    prefix: Vec<(&'a str, &'a str)>,
}

pub(super) fn read_lines<const N: usize>(
    mut lines: Lines,
    prefix: &[&str],
    rows: &mut Rows<N>,
) -> Result<()> {
    while let Some((number, line)) = lines.take()? {
        let (position, line) = (Position::Line(number), String::from_utf8_lossy(line));
        if line.trim().is_empty() {
            continue;
        }
        // A journal or a container's log puts its own words first.
        let Some(start) = line.find('{') else {
            ensure!(rows.is_tool(), "{position}: {} is not a JSON object", excerpt(&line));
            rows.leave_out(Cause::Other);
            continue;
        };
        let (before, object) = line.split_at(start);
        let cells = before.rsplit_once('\t').into_iter().flat_map(|(cells, _)| cells.split('\t'));
        let prefix = prefix.iter().copied().zip(cells).collect();
        match serde_json::from_str(object) {
            Ok(members) => rows.add(position, &Object { members, prefix })?,
            Err(error) => rows.pass_over(position, || {
                let column = start + error.column();
                format!(
                    "it is not one whole JSON object (see column {column}), as jq -c would write"
                )
            })?,
        }
    }
    Ok(())
}

pub(super) fn read_array<const N: usize>(
    input: &mut dyn Read,
    path: &[&str],
    rows: &mut Rows<N>,
) -> Result<()> {
    let (allowance, mut count) = (Cell::new(MAX_ENTRY_BYTES), 0);
    let mut add = |entry: &RawValue| {
        allowance.set(MAX_ENTRY_BYTES);
        count += 1;
        ensure!(count <= MAX_LINES, "over the limit of {MAX_LINES} entries; split the trace");
        let position = Position::Entry(count);
        let members = members(entry).with_context(|| format!("{position} is not an object"))?;
        rows.add(position, &Object { members, prefix: Vec::new() })
    };
    let input = BufReader::new(Rationed { input, allowance: &allowance });
    let mut document = serde_json::Deserializer::from_reader(input);
    match (Descent { path, add: &mut add }).deserialize(&mut document).and_then(|()| document.end())
    {
        Err(error) if error.is_syntax() || error.is_eof() => {
            Err(error).context("it is not valid JSON")
        }
        outcome => Ok(outcome?),
    }
}

impl Record for Object<'_> {
    fn get(&self, name: &str) -> Option<Cow<'_, str>> {
        if let Some((_, cell)) = self.prefix.iter().find(|(own, _)| *own == name) {
            return Some(Cow::Borrowed(cell));
        }
        match member(&self.members, name)?.get() {
            "null" => None,
            text if text.starts_with('"') => serde_json::from_str(text).ok(),
            text => Some(Cow::Borrowed(text)),
        }
    }

    fn listing(&self) -> Option<String> {
        Some(listing(self.members.keys().map(String::as_str)))
    }
}

fn members(value: &RawValue) -> Option<Members<'_>> {
    serde_json::from_str(value.get()).ok()
}

/// A key may have dots of its own, as in `http.status`.
fn member<'a>(object: &Members<'a>, path: &str) -> Option<&'a RawValue> {
    let own = |name: &str| {
        let in_any_case = || object.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        object.get_key_value(name).or_else(in_any_case).map(|(_, value)| *value)
    };
    own(path).or_else(|| {
        let mut dots = path.match_indices('.');
        dots.find_map(|(dot, _)| member(&members(own(&path[..dot])?)?, &path[dot + 1..]))
    })
}

/// Follows `path` to an array and hands over its entries, holding only one at a time.
struct Descent<'a> {
    path: &'a [&'a str],
    add: &'a mut dyn FnMut(&RawValue) -> Result<()>,
}

impl<'de> DeserializeSeed<'de> for Descent<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, value: D) -> Result<(), D::Error> {
        if self.path.is_empty() { value.deserialize_seq(self) } else { value.deserialize_map(self) }
    }
}

impl<'de> Visitor<'de> for Descent<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.first() {
            Some(key) => write!(f, "an object with the key {key:?}"),
            None => f.write_str("an array of objects"),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if key == self.path[0] {
                map.next_value_seed(Descent { path: &self.path[1..], add: self.add })?;
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(entry) = entries.next_element::<Box<RawValue>>()? {
            (self.add)(&entry).map_err(|error| A::Error::custom(format!("{error:#},")))?;
        }
        Ok(())
    }
}

/// A reader that fails once it has used up its allowance.
struct Rationed<'a> {
    input: &'a mut dyn Read,
    allowance: &'a Cell<usize>,
}

impl Read for Rationed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.allowance.get() == 0 {
            let message = format!("an entry is over the limit of {MAX_ENTRY_BYTES} bytes");
            return Err(io::Error::other(message));
        }
        let count = self.input.read(buffer)?;
        self.allowance.set(self.allowance.get().saturating_sub(count));
        Ok(count)
    }
}
