//! The same three requests in each tool's layouts. They start at 10:00:00.75, :01 and :02 on
//! 1 March 2024 UTC and take 0.25, 1 and 2 s, and the second fails. Those with whole-second stamps
//! end on their seconds.

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::write::GzEncoder;

use super::super::Cause::{self, *};
use super::super::Format::{self, *};
use super::super::json::MAX_ENTRY_BYTES;
use super::super::{Options, Trace};
use super::named;

const ROWS: [[u64; 2]; 2] = [[0, 250_000], [1_250_000, 2_000_000]];

fn read_as(format: Option<Format>, file_name: &str, input: impl Read) -> Result<Trace<2>, String> {
    named(input, [None; 2], Options { format, file_name, ..Options::default() })
}

/// A log that names its tool is read with the flag or without.
#[track_caller]
fn signed(format: Format, text: &str, left_out: &[(Cause, usize)]) {
    check(Some(format), text, left_out);
    check(None, text, left_out);
}

/// For any other, the error suggests the flag.
#[track_caller]
fn unsigned(format: Format, text: &str, left_out: &[(Cause, usize)]) {
    check(Some(format), text, left_out);
    refused(None, "", text, &format!("If {format} wrote it, pass --format {format}"));
}

#[track_caller]
fn check(format: Option<Format>, text: &str, left_out: &[(Cause, usize)]) {
    let Trace { rows, notes } = read_as(format, "", text.as_bytes()).unwrap();
    assert_eq!(rows, ROWS);
    assert_eq!(notes.left_out, left_out.iter().copied().collect());
    assert_eq!(notes.warnings.len(), usize::from(notes.left_out.contains_key(&Unreadable)));
}

#[track_caller]
fn refused(format: Option<Format>, file_name: &str, text: &str, message: &str) {
    let error = read_as(format, file_name, text.as_bytes()).unwrap_err();
    assert!(error.contains(message), "{error:?} lacks {message:?}");
}

const JMETER_HEADER: &str =
    "timeStamp,elapsed,label,responseCode,responseMessage,threadName,success\n";
const JMETER: &str = "\
1709287200750,250,cover,200,OK,T 1-1,true
1709287201000,1000,page,200,\"Assertion:\nno title\",T 1-2,false
1709287200750,1250,open,,\"Number of samples in transaction : 2 (one failing)\",T 1-1,false
1709287202000,2000,page,304,Not Modified,T 1-1,true
";

#[test]
fn jmeter_is_read_with_any_delimiter_and_without_its_header() {
    let left_out = [(Failed, 1), (Sums, 1)];
    for delimiter in [",", ";", "\t", "|"] {
        signed(Jmeter, &format!("{JMETER_HEADER}{JMETER}").replace(',', delimiter), &left_out);
        unsigned(Jmeter, &JMETER.replace(',', delimiter), &left_out);
    }
    let fewer_columns = "2024/03/01 10:00:00.750,250,a,true,9\n2024/03/01 10:00:01.000,1000,a,false,9\n\
        2024/03/01 10:00:02.000,2000,a,true,9\n";
    unsigned(Jmeter, fewer_columns, &[(Failed, 1)]);
}

#[test]
fn a_jmeter_row_that_was_cut_off_is_left_out() {
    let left_out = [(Failed, 1), (Sums, 1), (Unreadable, 1)];
    for last in ["17092", "1709287209000,5", "1709287209000,50,open,200,\"Number of"] {
        signed(Jmeter, &[JMETER_HEADER, JMETER, last].concat(), &left_out);
        unsigned(Jmeter, &[JMETER, last].concat(), &left_out);
    }
}

#[test]
fn a_column_that_only_a_header_could_name_is_asked_for_by_number() {
    let read = |condition: &str| {
        let conditions = &[condition.parse().unwrap()];
        let options = Options { format: Some(Jmeter), conditions, ..Options::default() };
        named(JMETER.as_bytes(), [None; 2], options)
    };
    assert!(read("responseCode!=500").unwrap_err().contains(r#""responseCode" by its number"#));
    assert_eq!(read("4!=500").unwrap().rows, ROWS);
}

#[test]
fn jmeter_runs_may_be_joined_under_other_headers() {
    let text = "timeStamp,elapsed,label,success\n1709287200750,250,a,true\n\
        timeStamp,elapsed,responseCode\n1709287201000,1000,Non HTTP response code\n\
        1709287202000,2000,200\n1709287203000,12";
    signed(Jmeter, text, &[(Failed, 1), (Unreadable, 1)]);
}

#[test]
fn a_header_names_its_tool_in_any_order() {
    let rows = "true,T,250,1709287200750\ntrue,T,2000,1709287202000\n";
    signed(Jmeter, &format!("SUCCESS,THREADNAME,ELAPSED,TIMESTAMP\n{rows}"), &[]);
    let rows = "200,250,1709287201,http_req_duration\n200,2000,1709287204,http_req_duration\n";
    signed(K6, &format!("status,metric_value,timestamp,metric_name\n{rows}"), &[]);
    refused(None, "", r#"{"timeStamp":1,"elapsed":1,"threadName":"a"}"#, r#"it has no "time""#);
}

#[test]
fn a_jmeter_page_gives_way_to_its_parts() {
    let rows = "1709287200750,3250,home,200,OK,T 1-1,true\n\
        1709287200750,250,home-0,302,Found,T 1-1,true\n1709287202000,2000,home-1,200,OK,T 1-1,true\n\
        1709287203000,9,gone,404,No,T 1-1,false\n1709287203000,9,gone-0,404,No,T 1-1,false\n";
    signed(Jmeter, &format!("{JMETER_HEADER}{rows}"), &[(Failed, 1), (Sums, 2)]);
}

#[test]
fn named_columns_read_every_row_of_a_tools_table_with_a_warning() {
    let text = "timeStamp,elapsed,success\n1,1,true\n2,1,false\n";
    let trace = named(text.as_bytes(), [Some("timeStamp"), Some("elapsed")], Options::default());
    let Trace { rows, notes } = trace.unwrap();
    assert_eq!(rows, [[0, 1_000_000], [1_000_000; 2]]);
    assert!(notes.warnings[0].ends_with("pass --format jmeter"));
}

#[test]
fn a_log_without_verdicts_gets_a_warning() {
    let trace = read_as(None, "", &b"timeStamp,elapsed\n1709287200750,1\n1709287200751,1\n"[..]);
    assert!(trace.unwrap().notes.warnings[0].contains("failed requests count as fetches"));
}

#[test]
fn k6_is_read_in_every_time_format() {
    let stamps: [fn(u8) -> String; 5] = [
        |second| format!("170928720{second}"),
        |second| format!("170928720{second}000"),
        |second| format!("170928720{second}000000"),
        |second| format!("170928720{second}000000000"),
        |second| format!("2024-03-01T11:00:0{second}+01:00"),
    ];
    for stamp in stamps {
        let [a, b, c] = [1, 2, 4].map(stamp);
        let rows = format!(
            "http_req_duration,{a},250.000000,,true,404\nhttp_req_waiting,{a},200.0,,true,404\n\
             http_req_duration,{b},1000.0,1503,false,503\nhttp_req_duration,{c},2000.0,,true,200\n"
        );
        let header = "metric_name,timestamp,metric_value,error_code,expected_response,status";
        signed(K6, &format!("{header}\n{rows}"), &[(Failed, 1), (Other, 1)]);
        unsigned(K6, &rows, &[(Failed, 1), (Other, 1)]);
    }
}

#[test]
fn k6_json_is_read() {
    let point = |metric: &str, second: u8, value: u32, status: u32| {
        format!(
            r#"{{"metric":"{metric}","type":"Point","data":{{"time":"2024-03-01T10:00:0{second}Z","value":{value},"tags":{{"status":"{status}"}}}}}}"#
        )
    };
    let lines = [
        r#"{"type":"Metric","data":{"type":"trend"},"metric":"http_req_duration"}"#.into(),
        point("http_req_duration", 1, 250, 200),
        point("vus", 1, 5, 200),
        point("http_req_duration", 2, 1000, 0),
        point("http_req_duration", 4, 2000, 200),
    ];
    signed(K6, &lines.join("\n"), &[(Failed, 1), (Other, 2)]);
    signed(K6, &format!("[{}]", lines.join(",")), &[(Failed, 1), (Other, 2)]);
}

#[test]
fn ab_is_put_back_in_time_order() {
    let rows = "Fri Mar 01 10:00:02 2024\t1709287202\t1\t249\t250\t200\n\
        Fri Mar 01 10:00:00 2024\t1709287200\t1\t999\t1000\t900\n";
    let header = "starttime\tseconds\tctime\tdtime\tttime\twait\n";
    for (format, header) in [(None, header), (Some(Ab), "")] {
        let trace = read_as(format, "", format!("{header}{rows}").as_bytes()).unwrap();
        assert_eq!(trace.rows, [[0, 1_000_000], [2_000_000, 250_000]]);
    }
    refused(None, "", rows, "pass --format ab");
}

#[test]
fn gatling_is_read_in_every_text_version() {
    for before in ["Readers\t7\t\t", "7\tOpen\t", "\t"] {
        let records = format!(
            "USER\tReaders\tSTART\t1709287200700\n\
             REQUEST\t{before}cover\t1709287200750\t1709287201000\tOK\t \n\
             REQUEST\t{before}404\t1709287201000\t1709287202000\tKO\tfound\nnothing\n\
             REQUEST\t{before}page\t1709287202000\t1709287204000\tOK\n\
             GROUP\tOpen\t1709287200750\t1709287204000\t3250\tKO\nREQUEST\t{before}page\t17092"
        );
        let run = "RUN\tBooks\tbooks\t1709287200000\t \t3.9.5\n";
        let left_out = |other| [(Failed, 1), (Sums, 1), (Other, other), (Unreadable, 1)];
        signed(Gatling, &format!("{run}{records}"), &left_out(3));
        unsigned(Gatling, &records, &left_out(2));
    }
    refused(Some(Gatling), "", "\0\0\0\0\x063.13.1\0", "binary");
}

#[test]
fn fio_gives_its_reads_and_refuses_other_logs() {
    let text = "1000, 250000000, 0, 4096, 0\n2000, 1000000000, 1, 4096, 0\n\
        4000, 2000000000, 0, 4096, 8192, 0x0000\n";
    unsigned(Fio, text, &[(Writes, 1)]);
    refused(Some(Fio), "job_bw.1.log", text, "holds no latencies");
    refused(Some(Fio), "", "500, 91000, 0, 0, 0\n1000, 93000, 0, 0, 0\n", "log_avg_msec");
}

#[test]
fn iis_fields_may_change_midway() {
    let text = "#Software: Microsoft Internet Information Services 10.0\r\n\
        #Fields: date time cs-uri-stem sc-status time-taken\r\n\
        2024-03-01 10:00:01 /a\"b 200 250\r\n2024-03-01 10:00:02 /c 500 1000\r\n\
        #Fields: date time sc-status\r\n2024-03-01 10:00:03 200\r\n\
        #Date: 2024-03-01 10:00:04\r\n#Fields: time time-taken sc-status\r\n10:00:04 2000 304\r\n";
    signed(Iis, text, &[(Failed, 1), (Unreadable, 1)]);
}

#[test]
fn other_servers_write_the_w3c_format_in_seconds() {
    let text = "#Version: 1.0\n#Fields: date time x-edge-location sc-status time-taken\n\
        2024-03-01\t10:00:01\tLAX1\t200\t0.250\n2024-03-01\t10:00:04\tLAX1\t200\t2.000\n";
    unsigned(Iis, text, &[]);
}

#[test]
fn a_log_of_failures_gets_no_advice_on_its_format() {
    let text = format!("{JMETER_HEADER}{}", JMETER.replace("true", "false"));
    assert!(read_as(None, "", text.as_bytes()).unwrap_err().ends_with("3 failed, 1 sums"));
}

#[test]
fn har_leaves_out_the_cache_and_takes_bodies_longer_than_a_line() {
    let entry = |second: &str, time: u32, status: u32, more: &str| {
        format!(
            r#"{{"startedDateTime":"2024-03-01T10:00:{second}Z","time":{time},{more}"response":{{"status":{status},"_error":null}}}}"#
        )
    };
    let entries = [
        entry("02.000", 2000, 200, &format!(r#""body":"{}","#, "x".repeat(2 << 20))),
        entry("00.750", 250, 200, ""),
        entry("01.000", 1000, 0, ""),
        entry("01.500", 1, 200, r#""_fromCache":"disk","#),
        entry("01.600", 0, 200, r#""request":{"url":"data:,"},"#),
    ];
    let pages = r#""pages":[{"startedDateTime":"2024-03-01T09:00:00Z"}]"#;
    let text = format!(r#"{{"log":{{{pages},"entries":[{}]}}}}"#, entries.join(","));
    signed(Har, &text, &[(Failed, 1), (Cached, 1), (Other, 1)]);
}

#[test]
fn a_request_that_its_tool_did_not_measure_is_left_out() {
    let entries = [("0.75", 250), ("1", -1), ("2", 2000)].map(|(at, time)| {
        format!(r#"{{"startedDateTime":{at},"time":{time},"response":{{"status":200}}}}"#)
    });
    signed(Har, &format!(r#"{{"log":{{"entries":[{}]}}}}"#, entries.join(",")), &[(Unreadable, 1)]);
    let rows = "seconds\tdtime\tttime\n0.75\t249\t250\n2\t1999\t2000\n3\t29";
    signed(Ab, rows, &[(Unreadable, 1)]);
    refused(None, "", "seconds\tdtime\tttime\n3\t29", r#"line 2: its "ttime" is empty"#);
}

#[test]
fn an_endless_har_entry_is_refused() {
    let input = br#"{"log":{"entries":[{"time":""#.chain(io::repeat(b'x'));
    assert!(read_as(None, "", input).unwrap_err().contains(&format!("{MAX_ENTRY_BYTES} bytes")));
}

fn nginx(ending: &str) -> String {
    let line = |(second, status, took): (u8, u32, &str)| {
        format!(
            "::1 - al [01/Mar/2024:11:00:0{second} +0100] \"GET /a?rt=9.000 HTTP/1.1\" {status} 5 \
             \"-\" \"Bot 7.123 \\\"x\\\"\"{}\n",
            ending.replace('$', took)
        )
    };
    let lines = [(1, 200, "0.250"), (2, 499, "1.000"), (4, 206, "2.000")].map(line);
    lines.concat() + "2024/03/01 11:00:05 [error] 7#7: upstream timed out\n"
}

#[test]
fn nginx_request_time_is_found_in_the_usual_places() {
    for ending in [
        " $",
        " $ 0.001 .",
        " 0.001 $",
        " \"0.001, 0.002\" $",
        " \"-\" \"$\"",
        " uct=\"0.001\" rt=$",
        " rt=$ 9.000",
        " 312 $ [web-80] []",
    ] {
        unsigned(Nginx, &nginx(ending), &[(Failed, 1), (Other, 1)]);
    }
    for ending in ["", " urt=\"$\""] {
        refused(Some(Nginx), "", &nginx(ending), "Add $request_time");
    }
}

#[test]
fn a_tools_fields_go_by_name_in_any_case_and_may_hold_a_dash() {
    let iis = "#Fields: date time cs-username time-taken\n2024-03-01 10:00:01 - 250\n\
        2024-03-01 10:00:02 al 1000\n2024-03-01 10:00:04 - 2000\n";
    for (format, text, time, condition) in
        [(Iis, iis, "Time", "cs-username=-"), (Nginx, &nginx(" $"), "TIME_LOCAL", "Status!=499")]
    {
        let conditions = &[condition.parse().unwrap()];
        let options = Options { format: Some(format), conditions, ..Options::default() };
        let Trace { rows, notes } = named(text.as_bytes(), [Some(time), None], options).unwrap();
        assert_eq!((rows, notes.left_out[&Filtered]), (ROWS.to_vec(), 1));
    }
}

#[test]
fn nginx_fields_may_stand_in_any_order() {
    for format in [
        r#"[TIME] STATUS "REQUEST" 512 "-" "-" TOOK"#,
        r#"[TIME] 443 "REQUEST" STATUS 512 "-" "-" TOOK"#,
        r#"[TIME] "example.org" "REQUEST" "STATUS" 512 "-" "-" "via 2.345 x" TOOKs"#,
        r#"[TIME] TOOK "REQUEST" STATUS 512 0.001"#,
        r#"[TIME] "REQUEST" STATUS upstream_time 0.001 request_time TOOK"#,
        r#"::1|[TIME]|"REQUEST"|STATUS|512|TOOK"#,
        r#"::1 TIME "REQUEST" STATUS 512 TOOK"#,
    ] {
        let line = |(second, status, took): (u8, &str, &str)| {
            format
                .replace("TIME", &format!("2024-03-01T10:00:0{second}+00:00"))
                .replace("REQUEST", "GET /a?t=1709287200.123&rt=9.000 HTTP/1.1")
                .replace("STATUS", status)
                .replace("TOOK", took)
                + "\n"
        };
        let lines = [(1, "200", "0.250"), (2, "499", "1.000"), (4, "206", "2.000")].map(line);
        check(Some(Nginx), &lines.concat(), &[(Failed, 1)]);
    }
}

#[test]
fn nginx_msec_goes_before_the_whole_second() {
    let line = |msec: &str, took: &str| {
        format!("- - - [01/Mar/2024:10:00:00 +0000] \"GET /\" 200 5 \"-\" \"-\" {took} {msec}\n")
    };
    unsigned(Nginx, &(line("1709287200.300", "0.250") + &line("1709287203.300", "2.000")), &[]);
    let json = r#"{"time_local":"x","msec":"1709287201.000","status":"200","request_time":"0.250"}
        {"msec":1709287204,"status":200,"request_time":2}"#;
    unsigned(Nginx, json, &[]);
}

#[test]
fn caddy_is_read_in_every_time_format_among_other_loggers() {
    for [(a, first), (b, second)] in [
        [("1709287201.0000001", "0.25"), ("1709287204", "2")],
        [("1709287201000.0", "250000000"), ("1709287204000000000", "2000000000")],
        [("\"2024/03/01 10:00:01.000\"", "\"250ms\""), ("\"2024/03/01 10:00:04\"", "\"2s\"")],
    ] {
        let access = r#""logger":"http.log.access.log0","msg":"handled request""#;
        let text = format!(
            r#"{{"ts":{a},"msg":"using config from file"}}
            web-1 | {{"ts":{a},{access},"duration":{first},"status":200}}
            {{"ts":{a},"logger":"http.log.error","msg":"refused","duration":1,"status":502}}
            {{"ts":{a},{access},"duration":1,"status":502}}
            {{"ts":{b},{access},"duration":{second},"status":200}}
            {{"ts":{b},"logg"#
        );
        signed(Caddy, &text, &[(Failed, 1), (Other, 2), (Unreadable, 1)]);
    }
    let console = |second: u8, took: &str| {
        format!(
            "2024/03/01 10:00:0{second}.000\tINFO\thttp.log.access\thandled request\t\
             {{\"duration\": {took}, \"status\": 200}}\n"
        )
    };
    signed(Caddy, &(console(1, "0.25") + &console(4, "2.0")), &[]);
    refused(None, "", &console(1, "250"), "--transfer-unit 1ms");
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn gzip_is_read_whole_and_within_the_limits() {
    let joined = [gzip(JMETER_HEADER), gzip(JMETER)].concat();
    assert_eq!(read_as(None, "a.jtl.GZ", &joined[..]).unwrap().rows, ROWS);
    assert!(read_as(None, "a.gz", &joined[..joined.len() - 9]).unwrap_err().contains("decompress"));
    assert!(read_as(None, "a.jtl", &joined[..]).unwrap_err().contains("end its name in .gz"));
    let long_line = gzip(&"x".repeat(1 << 16)).repeat(1000);
    for format in [Jmeter, Gatling, Iis, Caddy] {
        let error = read_as(Some(format), "a.gz", &long_line[..]).unwrap_err();
        assert!(error.contains("line 1 is over the limit"), "{error}");
    }
}
