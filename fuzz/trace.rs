//! Any bytes in any format: an error, or rows in time order that start at zero.
#![no_main]

#[allow(dead_code)] // Only the command reads the notes.
#[path = "../cli/src/trace/mod.rs"]
mod trace;

use trace::{Column, DecimalMark, Format, Options, Stamp, Unit};

/// Most inputs are given a start, so that the rows are reached.
const STARTS: [(Option<Format>, &str); 18] = [
    (None, ""),
    (None, "time;transfer\n0;1\n"),
    (None, "time,transfer\n2024-03-01,1\n"),
    (None, "date,time,transfer\n2024-03-01,0:00,1\n"),
    (Some(Format::Json), "{\"time\":0,\"transfer\":1}\n"),
    (Some(Format::Json), "[{\"time\":0,\"transfer\":1},"),
    (Some(Format::Jmeter), ""),
    (Some(Format::Jmeter), "timeStamp,elapsed,label,success\n0,1,a,true\n"),
    (Some(Format::K6), "http_req_duration,0,1,true\n"),
    (Some(Format::K6), r#"{"metric":"http_req_duration","type":"Point","data":{"#),
    (Some(Format::Ab), "a\t0\t0\t0\t1\n"),
    (Some(Format::Gatling), "REQUEST\t\ta\t0\t1\tOK\nREQUEST\t"),
    (Some(Format::Fio), "0, 1, 0, 1\n"),
    (Some(Format::Iis), "#Fields: date time time-taken\n2024-03-01 00:00 1\n"),
    (Some(Format::Har), r#"{"log":{"entries":[{"startedDateTime":0,"time":1},{"#),
    (Some(Format::Nginx), "[01/Mar/2024:00:00:00 +0000] \"\" 200 0.001\n[01/Mar/2024:00:00:0"),
    (Some(Format::Nginx), "{\"msec\":0,\"request_time\":1}\n"),
    (Some(Format::Caddy), "{\"ts\":0,\"duration\":0.1}\n{\"ts\":1,\"duration\":"),
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [start, flags, rest @ ..] = bytes else { return };
    let (format, start) = STARTS[usize::from(*start) % STARTS.len()];
    let flag = |bit: u8| flags >> bit & 1 == 1;
    let columns = [
        Column { role: "time", name: flag(0).then_some("1"), unit: None },
        Column {
            role: "transfer",
            name: flag(0).then_some("2"),
            unit: flag(1).then_some(Unit::Bytes(1)),
        },
    ];
    let conditions = Vec::from_iter(flag(2).then(|| "2!=7".parse().unwrap()));
    let options = Options {
        file_name: if flag(3) && start.is_empty() { "a.gz" } else { "a" },
        format,
        stamp: flag(4).then_some(Stamp::End),
        mark: if flag(5) { DecimalMark::Comma } else { DecimalMark::Point },
        time_format: (flag(6) && flag(7)).then_some("%d/%m %H:%M"),
        conditions: &conditions,
    };
    if let Ok(trace) = trace::read(&[start.as_bytes(), rest].concat()[..], columns, options) {
        let rows = trace.rows;
        assert!(rows.is_sorted_by_key(|row| row[0]));
        assert!(rows[0][0] == 0 && rows[rows.len() - 1][0] > 0);
        assert!(trace.notes.left_out.values().all(|&count| count > 0));
    }
});
