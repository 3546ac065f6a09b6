//! Any bytes as a trace: an error, or rows in time order that start at zero.
#![no_main]

#[path = "../cli/src/trace/mod.rs"]
mod trace;

use std::time::Duration;

use trace::{Column, DecimalMark, Unit};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let columns = [
        Column { role: "time", name: "t", unit: Unit::Time(Duration::from_secs(1)) },
        Column { role: "bytes", name: "b", unit: Unit::Bytes(1000) },
    ];
    let Some((choice, rest)) = bytes.split_first() else { return };
    let mark = [DecimalMark::Point, DecimalMark::Comma][usize::from(choice % 2)];
    // Most inputs are given a header, so that the rows are reached.
    let header = ["", "t;b\n0;1\n", "t,b\n"][usize::from(choice / 2 % 3)];
    if let Ok(rows) = trace::read(&[header.as_bytes(), rest].concat()[..], columns, mark) {
        assert!(rows.is_sorted_by_key(|row| row[0]));
        assert!(rows[0][0] == 0 && rows[rows.len() - 1][0] > 0);
    }
});
