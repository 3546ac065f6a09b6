mod tools;

use std::io;
use std::time::Duration;

use super::text::{MAX_LINE_BYTES, MAX_LINES};
use super::*;

const ROWS: [[u64; 2]; 2] = [[0, 250_000], [1_500_000, 2_000_000]];

fn read_as(input: impl Read, unit: Duration, mark: DecimalMark) -> Result<Vec<[u64; 2]>, String> {
    let column = |role| Column { role, name: None, unit: Some(Unit::Time(unit)) };
    let trace =
        read(input, ["time", "transfer"].map(column), Options { mark, ..Options::default() });
    trace.map(|trace| trace.rows).map_err(|error| format!("{error:#}"))
}

fn named(input: impl Read, names: [Option<&str>; 2], options: Options) -> Result<Trace<2>, String> {
    let column = |k: usize| Column { role: ["time", "transfer"][k], name: names[k], unit: None };
    read(input, [column(0), column(1)], options).map_err(|error| format!("{error:#}"))
}

fn seconds(input: impl Read) -> Result<Vec<[u64; 2]>, String> {
    read_as(input, Duration::from_secs(1), DecimalMark::Point)
}

#[track_caller]
fn assert_refused(input: impl Read, message: &str) {
    let error = seconds(input).unwrap_err();
    assert!(error.contains(message), "{error:?} lacks {message:?}");
}

#[test]
fn every_spelling_of_a_table_gives_the_same_rows() {
    for text in [
        "time,transfer\n1,0.25\n2.5,2",
        "Transfer;TIME\r\n0.25;1\r\n2;2.5\r\n",
        "time\tnote\ttransfer\r1\t\t.25\r2.5\ta b\t2.\r",
        "  time   transfer \n  1   0.25 \n 2.5  2 \n",
        "\u{feff}\"time\",\"transfer\"\n\"1\",\"0.25\"\n2.5, 2 ,\n",
        "\"time\", \"transfer\"\n\"1\", \"0.25\"\n2.5, \"2\" \n",
        "\n\ntime,transfer\n\n,\n1,0.25\n  \n2.5,2\n\n",
        "time and transfer of run 3\nA \"title, too\n\ntime,transfer\n1,0.25\n2.5,2\n",
        "# time transfer\n1.000000000000000000e+00 2.5E-1\n+2.5 2e0\n",
        "time,transfer,note\n2.5,2,\"two\n\nlines, \"\"quoted\"\"\"\n1,0.25\n",
        "time|transfer\n1|250ms\n2.5|0m2s\n",
        " time | transfer\n------+---------\n    1 |     0.25\n  2.5 |        2\n",
        "| time | transfer |\n|:--|--:|\n| 1 | 0.25 |\n| 2.5 | 2 |\n",
        "Date,Time,Transfer\n2024-02-29,23:59:59,0.25\n2024-03-01,0:00:00.5,2\n",
        "date,time,transfer,date\n2024-02-29,1,0.25,\n2024-03-01,2.5,2,\n",
        "{\"time\":1,\"transfer\":0.25}\n\n{\"Transfer\":\"2s\",\"time\":\"2.5\"}\n",
        "[\n {\"time\": 1, \"transfer\": 25e-2},\n {\"time\": 2.5, \"transfer\": 2}\n]",
        "{\"run\": 3}\ntime,transfer\n1,0.25\n2.5,2\n",
        "time,transfer\n2024-02-29 23:59:59,0.25\n2024-03-01T00:00:00.5000000,2\n",
        "time,transfer\n2024-03-01T01:00:00+01:00,0.25\n2024-03-01T00:00:01.5Z,2\n",
    ] {
        assert_eq!(seconds(text.as_bytes()), Ok(ROWS.to_vec()), "{text:?}");
    }
}

#[test]
fn names_with_spaces_are_listed_whole() {
    let text = "Time (s),Transfer (ms)\n1,250\n2.5,2000\n";
    assert_refused(text.as_bytes(), r#"line 1 has "Time (s)", "Transfer (ms)""#);
}

#[test]
fn a_condition_takes_a_doubled_sign_and_refuses_an_order() {
    for (condition, holds) in [("a=1", true), ("a==1", true), ("a!==1", false), ("a===1", false)] {
        assert_eq!(condition.parse::<Condition>().unwrap().holds("1"), holds, "{condition}");
    }
    for condition in ["a>=1", "a<=1", "a>1"] {
        assert!(condition.parse::<Condition>().unwrap_err().to_string().contains("COLUMN~PATTERN"));
    }
}

#[test]
fn every_date_with_one_reading_is_the_same_time() {
    let local = [
        "2024/03/01 13:00:00",
        "2024.3.1 13:00:00,000",
        "1 Mar 2024 13:00",
        "01-MAR-2024 1:00:00 PM",
        "1 March 2024, 13:00",
        "March 1, 2024 1:00 pm",
        "01.03.2024 13:00",
        "Fri Mar  1 13:00:00 2024",
    ];
    let zoned = [
        "2024-03-01 13:00:00 UTC",
        "2024-03-01 14:00:00 +01:00",
        "2024-03-01 08:00:00.000 -0500 EST",
        "01/Mar/2024:18:30:00 +0530",
        "Fri, 01 Mar 2024 13:00:00 GMT",
        "Fri Mar  1 13:00:00 UTC 2024",
    ];
    for (dates, zone) in [(&local[..], ""), (&zoned[..], "Z")] {
        for date in dates {
            let text = format!("time;transfer\n{date};0.25\n2024-03-01T13:00:01.5{zone};2\n");
            assert_eq!(seconds(text.as_bytes()), Ok(ROWS.to_vec()), "{date}");
        }
    }
}

#[test]
fn a_date_with_two_readings_needs_its_format() {
    for date in ["01/03/2024 12:00", "1/3/24", "01-03-2024", "01.03.24", "2024-03-01 12:00 CST"] {
        assert_refused(format!("time,transfer\n{date},1\n").as_bytes(), "--time-format");
    }
    for (format, first, second) in [
        ("%d/%m/%Y %H:%M:%S%.f", "29/02/2024 23:59:59", "01/03/2024 00:00:00.5"),
        ("%b %d %H:%M:%S%.f", "Feb 29 23:59:59", "Mar 01 00:00:00.5"),
        ("%H%M%S%.f", "115959", "120000.5"),
    ] {
        let text = format!("time,transfer\n{first},0.25\n{second},2\n");
        let options = Options { time_format: Some(format), ..Options::default() };
        assert_eq!(named(text.as_bytes(), [None; 2], options).unwrap().rows, ROWS, "{format}");
    }
}

#[test]
fn columns_go_by_number_with_a_header_or_without() {
    for text in [
        "a,1,0.25\nb,2.5,2\n",
        "Run 7\n\nid;at;took\n5;1;0.25\n6;2.5;2\n",
        "# made in 2024 by hand\nx 1 0.25\ny 2.5 2 and more\n",
        "a b\t2024-03-01 12:00:00\t0.25\nc\t2024-03-01 12:00:01.5\t2\n",
    ] {
        let trace = named(text.as_bytes(), [Some("2"), Some("3")], Options::default()).unwrap();
        assert_eq!((trace.rows, trace.notes.warnings.len()), (ROWS.to_vec(), 0), "{text:?}");
    }
    let mixed =
        named(&b"took,at\n0.25,1\n2,2.5\n"[..], [Some("at"), Some("1")], Options::default());
    assert_eq!(mixed.unwrap().rows, ROWS);
}

#[test]
fn a_name_goes_before_a_number() {
    let text = &b"0,1,2\n9,1,0.25\n9,2.5,2\n"[..];
    let trace = named(text, [Some("1"), Some("2")], Options::default()).unwrap();
    assert_eq!(trace.rows, ROWS);
    assert!(trace.notes.warnings[0].starts_with("line 1 is taken for the header"));
}

#[test]
fn conditions_and_end_stamps_apply_to_tables_and_json_alike() {
    let table =
        "time,transfer,r.op,r.code\n1.25,0.25,GET,200\n2,-,PUT,200\n3,1,GET,503\n4.5,2,get,206\n";
    let json = r#"{"time":1.25,"transfer":0.25,"r":{"op":"GET","code":200}}
        {"msg":"started"}
        {"time":3,"transfer":1,"r":{"op":"GET","code":503}}
        {"time":4.5,"transfer":2,"r.op":"get","r.code":206}"#;
    for conditions in [["r.op=GET", "r.code!=503"], ["r.op~^[Gg]", r"r.code!~5\d\d"]] {
        let conditions = &conditions.map(|text| text.parse().unwrap());
        let options = Options { conditions, stamp: Some(Stamp::End), ..Options::default() };
        for text in [table, json] {
            let trace = named(text.as_bytes(), [None; 2], options).unwrap();
            assert_eq!(trace.rows, ROWS);
            assert_eq!(trace.notes.left_out, [(Cause::Filtered, 2)].into());
        }
    }
}

#[test]
fn a_condition_on_a_field_that_no_record_has_is_pointed_out() {
    let read = |condition: &str| {
        let json = b"{\"time\":1,\"transfer\":1,\"op\":\"GET\"}\n{\"time\":2,\"transfer\":1}";
        let conditions = &[condition.parse().unwrap()];
        named(&json[..], [None; 2], Options { conditions, ..Options::default() })
    };
    let message = r#"no record has the "po" that --where names"#;
    assert_eq!(read("po!=PUT").unwrap().notes.warnings, [message]);
    assert!(read("po=GET").unwrap_err().contains(message));
    assert!(read("op!=PUT").unwrap().notes.warnings.is_empty());
}

#[test]
fn a_gap_in_plain_json_is_refused() {
    assert_refused(&br#"{"at":1}"#[..], r#"line 1: it has no "time", only "at""#);
    assert_refused(
        &b"{\"time\":1,\"transfer\":1}\n{\"time\":2,"[..],
        "line 2: it is not one whole",
    );
    assert_refused(&br#"[{"time":1,"transfer":-1}]"#[..], r#"entry 1, field "transfer""#);
    assert_refused(&br#"[{"time":1,"transfer":1},"#[..], "it is not valid JSON");
}

#[test]
fn a_header_too_far_down_names_the_limit() {
    let under = |lines: usize| "title\n".repeat(lines) + "time,transfer\n1,0.25\n2.5,2\n";
    assert_eq!(seconds(under(99).as_bytes()), Ok(ROWS.to_vec()));
    assert_refused(under(100).as_bytes(), "among the first 100 lines");
    assert_refused(under(100).replace("title", "").as_bytes(), "among the first 100 lines");
}

#[test]
fn a_file_that_is_not_text_is_named_and_not_quoted() {
    for start in [&b"\x1f\x8b"[..], b"BZh9", b"\xfd7zXZ\0", b"\x28\xb5\x2f\xfd", b"PK\x03\x04"] {
        let error = seconds(start.chain(&b"a,b\n1,2\n"[..])).unwrap_err();
        assert!(error.starts_with("it is ") && !error.contains('"'), "{error}");
    }
}

#[test]
fn utf16_is_read_by_its_byte_order_mark() {
    let text = "\u{feff}time\ttransfer\r\n1\t0.25\r\n2.5\t2\r\n";
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(seconds(&bytes[..]), Ok(ROWS.to_vec()));
}

#[test]
fn a_decimal_comma_is_read_only_when_asked_for() {
    let text = &b"time;transfer\n1;0,25\n2,5;2\n"[..];
    assert_refused(text, "pass --decimal-comma");
    assert_eq!(read_as(text, Duration::from_secs(1), DecimalMark::Comma), Ok(ROWS.to_vec()));
    let grouped = &b"time;transfer\n1;1.234\n2;2\n"[..];
    assert!(read_as(grouped, Duration::from_secs(1), DecimalMark::Comma).is_err());
}

#[test]
fn unix_times_are_exact_to_the_microsecond() {
    let text =
        b"time,transfer\n9723189086.000001,0.0000005\n9723189086.000002,1.2345678901234567e-20";
    assert_eq!(seconds(&text[..]), Ok(vec![[0, 1], [1, 0]]));
    let text = b"time,transfer\n1723189086000001499,0\n1723189086000001500,3000\n";
    let nanos = read_as(&text[..], Duration::from_nanos(1), DecimalMark::Point);
    assert_eq!(nanos, Ok(vec![[0, 0], [1, 3]]));
}

#[test]
fn rows_with_one_time_keep_their_order() {
    let rows = seconds(&b"time,transfer\n2,9\n1,3\n2,1\n1,2\n"[..]).unwrap();
    assert_eq!(rows.iter().map(|row| row[1] / 1_000_000).collect::<Vec<_>>(), [3, 2, 9, 1]);
}

#[test]
fn a_bad_cell_is_named_by_line_and_column() {
    for cell in
        ["-1", "NaN", "inf", "", "12 m/s", "\"1,200 ms\"", "1e400", "604801", "1.2.3", "1e-2x"]
    {
        let text = format!("title\r\n\r\ntime,transfer\r\n1,1\r\n\r\n2,{cell}\r\n");
        assert_refused(text.as_bytes(), "line 6, column 2 (\"transfer\")");
    }
    assert_refused(&b"time,transfer\n1723189086537,1\n"[..], "check --time-unit");
}

#[test]
fn a_missing_column_lists_those_found() {
    let text = &b"A title of several words\nsent;delay\n1;2\n3;4\n"[..];
    assert_refused(text, r#"line 2 has "sent", "delay". Choose one with --time-column"#);
}

#[test]
fn a_table_with_two_readings_is_refused() {
    for (text, message) in [
        ("time,transfer,time\n1,2,3\n", "columns 1 and 3"),
        ("time,transfer\n1,1\n1,5,0,25\n", "line 3: the header has 2 cells and this row has 4"),
        ("time, note, transfer\n1, \"a, b\", 1\n", "no space before the quote"),
        ("time size transfer note\n1 2 3 4\n2 3 4\n", "line 3: the header has 4 cells"),
        ("time,transfer,note\n1,1,\n2,1,\"open\n3,1,\n", "line 3: a quote is not closed"),
        ("time,transfer,note\n1,1,\n2,1,\n3,1,\"open", "line 4: it ends inside quotes"),
        ("time,transfer,note\n1,1,\"open\n2,1,\n3,1,\"ok\"\n", "line 2: a quote is not closed"),
        ("time,transfer\n1,1\n2024-03-01,1\n", "the first row has a number"),
        ("time,transfer\n2024-03-01T00:00Z,1\n2024-03-01T01:00,1\n", "without a zone"),
    ] {
        assert_refused(text.as_bytes(), message);
    }
}

#[test]
fn a_trace_must_cover_some_time() {
    assert_refused(&b" \n"[..], "empty");
    assert_refused(&b"time,transfer\n1,1\n"[..], "at least 2 rows");
    assert_refused(&b"time,transfer\n1,1\n1,2\n"[..], "same time");
}

#[test]
fn endless_input_is_refused() {
    let head = &b"time,transfer\n"[..];
    assert_refused(
        head.chain(io::repeat(b'1')),
        &format!("line 2 is over the limit of {MAX_LINE_BYTES}"),
    );
    assert_refused(head.chain(&b"1,\""[..]).chain(io::repeat(b'\n')), "line 2: a quote");
    assert_refused(head.chain(io::repeat(b'\n')), &format!("{MAX_LINES} lines"));
    assert_refused(br#"{"time":""#.chain(io::repeat(b'1')), "line 1 is over the limit");
}
