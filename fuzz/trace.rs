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
    for mark in [DecimalMark::Point, DecimalMark::Comma] {
        // The second reading has a header for certain, so that the rows are reached.
        for text in [bytes, &[b"t;b\n0;1\n", bytes].concat(), &[b"t,b\n", bytes].concat()] {
            if let Ok(rows) = trace::read(text, columns, mark) {
                assert!(rows.is_sorted_by_key(|row| row[0]));
                assert!(rows[0][0] == 0 && rows[rows.len() - 1][0] > 0);
            }
        }
    }
});
