//! From bytes to numbered lines, and from lines to cells, in bounded memory.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fmt;
use std::io::{BufRead, BufReader, Read};

use anyhow::{Result, bail, ensure};
use csv_core::{ReadRecordResult, ReaderBuilder};
use regex::bytes::{Regex, RegexBuilder};

pub(super) const MAX_LINES: usize = 20_000_000;
pub(super) const MAX_LINE_BYTES: usize = 1 << 20;
const LISTED_NAMES: usize = 40;

/// A user's text, cut short and escaped, for an error message.
pub(super) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Compiles one of our own patterns. They match bytes, since a log need not be valid UTF-8.
pub(super) fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).build().expect("the pattern is well formed")
}

/// The first of a file's `names`, for an error message.
pub(super) fn listing<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    let more = names.len().saturating_sub(LISTED_NAMES);
    let mut listed: Vec<_> = names.take(LISTED_NAMES).map(excerpt).collect();
    listed.extend((more > 0).then(|| format!("and {more} more")));
    listed.join(", ")
}

/// The lines of a text, whether they end in LF, CRLF or CR.
pub(super) struct Lines<'a> {
    input: BufReader<&'a mut dyn Read>,
    /// Lines that were looked at but not yet taken.
    ahead: VecDeque<Vec<u8>>,
    line: Vec<u8>,
    taken: usize,
    after_cr: bool,
}

impl<'a> Lines<'a> {
    pub(super) fn new(input: &'a mut dyn Read) -> Self {
        Self {
            input: BufReader::with_capacity(1 << 16, input),
            ahead: VecDeque::new(),
            line: Vec::new(),
            taken: 0,
            after_cr: false,
        }
    }

    /// Up to `count` of the coming lines, which stay to be taken.
    pub(super) fn peek(&mut self, count: usize) -> Result<&[Vec<u8>]> {
        while self.ahead.len() < count && self.read()? {
            self.ahead.push_back(self.line.clone());
        }
        Ok(self.ahead.make_contiguous())
    }

    /// The next line and its number, counted from 1.
    pub(super) fn take(&mut self) -> Result<Option<(usize, &[u8])>> {
        if let Some(line) = self.ahead.pop_front() {
            self.line = line;
        } else if !self.read()? {
            return Ok(None);
        }
        self.taken += 1;
        ensure!(self.taken <= MAX_LINES, "over the limit of {MAX_LINES} lines; split the trace");
        Ok(Some((self.taken, &self.line)))
    }

    /// Reads the input's next line into `self.line`; false at the end.
    fn read(&mut self) -> Result<bool> {
        self.line.clear();
        loop {
            let buffer = self.input.fill_buf()?;
            let Some(&first) = buffer.first() else { return Ok(!self.line.is_empty()) };
            if std::mem::take(&mut self.after_cr) && first == b'\n' {
                self.input.consume(1);
                continue;
            }
            let end = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let length = end.unwrap_or(buffer.len());
            self.line.extend_from_slice(&buffer[..length]);
            ensure!(
                self.line.len() <= MAX_LINE_BYTES,
                "line {} is over the limit of {MAX_LINE_BYTES} bytes",
                self.taken + self.ahead.len() + 1
            );
            if end.is_some() {
                self.after_cr = buffer[length] == b'\r';
                self.input.consume(length + 1);
                return Ok(true);
            }
            self.input.consume(length);
        }
    }
}

/// The file ends inside quotes that were opened on its last line, which has this number.
#[derive(Debug)]
pub(super) struct CutShort(pub(super) usize);

impl fmt::Display for CutShort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {} ends inside quotes", self.0)
    }
}

/// Whether a line is only drawn, as under the header of psql's or Markdown's tables.
pub(super) fn is_rule(line: &[u8]) -> bool {
    line.iter().all(|byte| b"-=+|: ".contains(byte)) && line.windows(2).any(|pair| pair == b"--")
}

/// Splits lines into cells, and holds the cells of the latest row.
pub(super) struct Splitter {
    parser: csv_core::Reader,
    separator: u8,
    text: Vec<u8>,
    ends: Vec<usize>,
    text_used: usize,
    ends_used: usize,
    cells: Vec<std::ops::Range<usize>>,
}

impl Splitter {
    pub(super) fn new(separator: u8) -> Self {
        Self {
            parser: ReaderBuilder::new().delimiter(separator).build(),
            separator,
            text: vec![0; 256],
            ends: vec![0; 16],
            text_used: 0,
            ends_used: 0,
            cells: Vec::new(),
        }
    }

    /// Moves to the next row that is not empty, and returns the line on which it starts.
    pub(super) fn next_row(&mut self, lines: &mut Lines) -> Result<Option<usize>> {
        let mut opened_at = None;
        while let Some((number, line)) = lines.take()? {
            if (line.is_empty() || is_rule(line)) && opened_at.is_none() {
                continue;
            }
            if let Some(start) = opened_at.filter(|_| self.closes_mid_cell(line)) {
                bail!("line {start}: a quote is not closed before the next one, on line {number}");
            }
            let start = opened_at.take().unwrap_or(number);
            if !self.push_line(line) {
                opened_at = Some(start);
                if self.text_used + self.ends_used > MAX_LINE_BYTES {
                    break;
                }
            } else if self.filled() > 0 {
                return Ok(Some(start));
            }
        }
        match opened_at {
            Some(line) if line == lines.taken && lines.take()?.is_none() => bail!(CutShort(line)),
            Some(line) => bail!("line {line}: a quote is not closed within {MAX_LINE_BYTES} bytes"),
            None => Ok(None),
        }
    }

    /// Whether a line that starts inside quotes leaves them in the middle of a cell. The parser
    /// allows that, but it means that a stray quote has swallowed the rows in between.
    fn closes_mid_cell(&self, line: &[u8]) -> bool {
        let mut bytes = line.trim_ascii_end().iter();
        while bytes.any(|byte| *byte == b'"') {
            match bytes.next() {
                Some(b'"') => {}
                next => return next.is_some_and(|byte| *byte != self.separator),
            }
        }
        false
    }

    /// The cells of one line taken alone, with no empty ones at the end.
    pub(super) fn split(&mut self, line: &[u8]) -> Vec<String> {
        self.parser.reset();
        (self.text_used, self.ends_used) = (0, 0);
        if self.push_line(line) { self.cells().map(Cow::into_owned).collect() } else { Vec::new() }
    }

    /// The cells of the latest row, with no empty ones at the end.
    pub(super) fn cells(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.filled()).map(|place| self.cell(place))
    }

    pub(super) fn width(&self) -> usize {
        self.cells.len()
    }

    /// The number of cells up to the last that is not empty.
    pub(super) fn filled(&self) -> usize {
        let is_filled = |cell: &std::ops::Range<usize>| !self.trimmed(cell).is_empty();
        self.cells.iter().rposition(is_filled).map_or(0, |last| last + 1)
    }

    /// The trimmed text of a cell; empty if the row is too short.
    pub(super) fn cell(&self, place: usize) -> Cow<'_, str> {
        String::from_utf8_lossy(self.cells.get(place).map_or(&[], |cell| self.trimmed(cell)))
    }

    fn trimmed(&self, cell: &std::ops::Range<usize>) -> &[u8] {
        match self.text[cell.clone()].trim_ascii() {
            // The parser keeps the quotes of a cell that was typed after a space.
            [b'"', quoted @ .., b'"'] => quoted,
            plain => plain,
        }
    }

    /// Adds a line to the row; false if it ends inside quotes, so that the row goes on.
    fn push_line(&mut self, line: &[u8]) -> bool {
        if !(self.feed(line) || self.feed(b"\n")) {
            return false;
        }
        self.cells.clear();
        let mut start = 0;
        for &end in &self.ends[..self.ends_used] {
            // A run of spaces is one separator.
            if end > start || self.separator != b' ' {
                self.cells.push(start..end);
            }
            start = end;
        }
        (self.text_used, self.ends_used) = (0, 0);
        true
    }

    fn feed(&mut self, mut input: &[u8]) -> bool {
        while !input.is_empty() {
            let (text, ends) = (&mut self.text[self.text_used..], &mut self.ends[self.ends_used..]);
            let (result, read, written, ended) = self.parser.read_record(input, text, ends);
            input = &input[read..];
            self.text_used += written;
            self.ends_used += ended;
            match result {
                ReadRecordResult::Record => return true,
                ReadRecordResult::OutputFull => self.text.resize(2 * self.text.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::InputEmpty | ReadRecordResult::End => {}
            }
        }
        false
    }
}
