use std::io;
use std::time::Duration;

use super::text::{MAX_LINE_BYTES, MAX_LINES};
use super::*;

const ROWS: [[u64; 2]; 2] = [[0, 250_000], [1_500_000, 2_000_000]];

fn read_as(input: impl Read, unit: Duration, mark: DecimalMark) -> Result<Vec<[u64; 2]>, String> {
    let column = |name| Column { role: name, name, unit: Unit::Time(unit) };
    read(input, ["time", "transfer"].map(column), mark).map_err(|error| format!("{error:#}"))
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
        "time,transfer\n2024-02-29 23:59:59,0.25\n2024-03-01T00:00:00.5000000,2\n",
        "time,transfer\n2024-03-01T01:00:00+01:00,0.25\n2024-03-01T00:00:01.5Z,2\n",
    ] {
        assert_eq!(seconds(text.as_bytes()), Ok(ROWS.to_vec()), "{text:?}");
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
    for cell in ["-1", "NaN", "inf", "", "12 ms", "1e400", "604801", "1.2.3", "1e-2x"] {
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
}
