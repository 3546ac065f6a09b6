//! Every layout that can be read, as data. `docs/logs.md` describes them.

use super::cell::{MILLISECOND, NANOSECOND, SECOND, Scale};
use super::layout::Place::{At, Passing};
use super::layout::Test::{self, BadStatus, Is, IsNot, StartsWith, StartsWithout};
use super::layout::{Cause, Format, Layout, Parts, Stamp, Syntax};

/// A format's first layout is the one to use when no pattern picks another.
pub(super) static LAYOUTS: [&Layout; 13] = [
    &JMETER,
    &K6_CSV,
    &K6_JSON,
    &AB,
    &GATLING,
    &FIO,
    &IIS,
    &HAR,
    &NGINX,
    &NGINX_JSON,
    &CADDY,
    &TABLE,
    &JSON_LINES,
];

pub(super) const SECONDS: Scale = Scale::Of(SECOND);
const MILLIS: Scale = Scale::Of(MILLISECOND);
const NANOS: Scale = Scale::Of(NANOSECOND);
const BOOLEAN: Test = Is(&["true", "false"]);
const NOT_TRUE: Test = IsNot(&["true"]);

pub(super) const TABLE: Layout = Layout {
    format: Format::Table,
    syntax: Syntax::Table { unnamed: &[] },
    signature: None,
    likeness: None,
    foreign_names: None,
    columns: &[],
    stamp: Stamp::Start,
    no_fetch: &[],
    failed: &[],
    parts: None,
    advice: "",
    finer_stamps: "Record finer times",
};

pub(super) const JSON_LINES: Layout = Layout {
    format: Format::Json,
    syntax: Syntax::JsonLines { prefix: &[] },
    signature: Some(r#"^\s*(\[\s*)?\{\s*""#),
    ..TABLE
};

const TRANSACTION: Test = StartsWith("Number of samples in transaction");

const JMETER: Layout = Layout {
    format: Format::Jmeter,
    syntax: Syntax::Table {
        unnamed: &[
            ("timeStamp", At(0)),
            ("elapsed", At(1)),
            ("label", At(2)),
            ("responseMessage", Passing(TRANSACTION)),
            ("success", Passing(BOOLEAN)),
        ],
    },
    signature: Some(
        r"(?m)^[^{:\n]*(timeStamp\W+elapsed|(?i)elapsed\b[^:\n]*\bthreadName|threadName\b[^:\n]*\belapsed)\b",
    ),
    likeness: Some(r#"(?m)^"?\d[\d/:. TZ+-]{11,}"?[,;|\t]"?\d+"?[,;|\t].*\b(?i:true|false)\b"#),
    columns: &[(&["timeStamp"], Scale::Unix), (&["elapsed"], MILLIS)],
    no_fetch: &[("responseMessage", TRANSACTION, Cause::Sums)],
    failed: &[("success", NOT_TRUE), ("responseCode", BadStatus)],
    // A page comes before its redirects and embedded resources, and its time covers theirs.
    parts: Some(Parts { owner: "threadName", label: "label", first_suffix: "-0" }),
    advice: "JMeter must save CSV, with timeStamp and elapsed, and with Generate parent sample off",
    finer_stamps: "Set jmeter.save.saveservice.timestamp_format=ms",
    ..TABLE
};

const K6_REQUEST: Test = IsNot(&["http_req_duration"]);

const K6_CSV: Layout = Layout {
    format: Format::K6,
    syntax: Syntax::Table {
        unnamed: &[
            ("metric_name", At(0)),
            ("timestamp", At(1)),
            ("metric_value", At(2)),
            ("expected_response", Passing(BOOLEAN)),
        ],
    },
    signature: Some(
        r"(?i)metric_value[^:](?s:.*)\bhttp_req_|metric_name\W+timestamp\W+metric_value",
    ),
    likeness: Some(r"(?m)^http_req_duration\W\d"),
    columns: &[(&["timestamp"], Scale::Unix), (&["metric_value"], MILLIS)],
    stamp: Stamp::End,
    no_fetch: &[("metric_name", K6_REQUEST, Cause::Other)],
    failed: &[
        ("expected_response", NOT_TRUE),
        ("error_code", IsNot(&["0"])),
        ("status", BadStatus),
    ],
    advice: "k6 must write the metric http_req_duration, with --out csv or --out json",
    finer_stamps: "Run k6 with K6_CSV_TIME_FORMAT=unix_micro, or with --out json",
    ..TABLE
};

const K6_JSON: Layout = Layout {
    syntax: Syntax::JsonLines { prefix: &[] },
    signature: Some(r#""type": ?"Point".*"metric":|"metric":.*"type": ?"Point""#),
    likeness: Some(r#""type": ?"Metric""#),
    columns: &[(&["data.time"], Scale::Unix), (&["data.value"], MILLIS)],
    no_fetch: &[("metric", K6_REQUEST, Cause::Other), ("type", IsNot(&["Point"]), Cause::Other)],
    failed: &[
        ("data.tags.expected_response", NOT_TRUE),
        ("data.tags.error_code", IsNot(&["0"])),
        ("data.tags.status", BadStatus),
    ],
    ..K6_CSV
};

const AB: Layout = Layout {
    format: Format::Ab,
    syntax: Syntax::Table { unnamed: &[("seconds", At(1)), ("ttime", At(4))] },
    signature: Some(r"(?i)\b(dtime\W+ttime|ttime\W+dtime)\b"),
    likeness: Some(r"(?m)^\w{3} \w{3} [ \d]\d [\d:]{8} \d{4}(\t\d+){5}"),
    columns: &[(&["seconds"], Scale::Unix), (&["ttime"], MILLIS)],
    advice: "ApacheBench writes each request with -g",
    finer_stamps: "ApacheBench has no finer ones; JMeter and k6 do",
    ..TABLE
};

const GATLING: Layout = Layout {
    format: Format::Gatling,
    // The cells before a request's name vary with the version.
    syntax: Syntax::Pattern {
        line: r"(?x) ^(?<record>[A-Z]+)\t
            (?: (?:[^\t]*\t)*? (?<name>[^\t]*)\t (?<start>\d+)\t (?<end>-?\d+)\t (?<status>OK|KO)\b )?",
        anywhere: &[],
        largest: None,
    },
    signature: Some(r"(?m)^RUN\t.*\t\d{13}\t"),
    likeness: Some(r"(?m)^REQUEST\t"),
    columns: &[(&["start"], MILLIS), (&["end"], Scale::End)],
    no_fetch: &[
        ("record", Is(&["GROUP"]), Cause::Sums),
        ("record", IsNot(&["REQUEST"]), Cause::Other),
    ],
    failed: &[("status", IsNot(&["OK"]))],
    advice: "Only the text log of Gatling 2.2 to 3.11 can be read",
    ..TABLE
};

const FIO: Layout = Layout {
    format: Format::Fio,
    syntax: Syntax::Table {
        unnamed: &[("time", At(0)), ("latency", At(1)), ("direction", At(2)), ("size", At(3))],
    },
    likeness: Some(r"^\s*\d+, ?\d+, ?[012], ?\d+"),
    foreign_names: Some(r"_(bw|iops|slat|clat_hist)(\.\d+)?\.log"),
    columns: &[(&["time"], MILLIS), (&["latency"], NANOS)],
    stamp: Stamp::End,
    no_fetch: &[
        ("direction", Is(&["1", "2"]), Cause::Writes),
        ("direction", IsNot(&["0"]), Cause::Other),
        ("size", Is(&["0"]), Cause::Sums),
    ],
    advice: "Use the _lat or _clat log of a job that reads, written without log_avg_msec",
    finer_stamps: "fio stamps to the millisecond, so lower the job's rate_iops",
    ..TABLE
};

const IIS: Layout = Layout {
    format: Format::Iis,
    syntax: Syntax::W3c {
        unnamed: "date time s-ip cs-method cs-uri-stem cs-uri-query s-port cs-username c-ip \
                  cs(User-Agent) cs(Referer) sc-status sc-substatus sc-win32-status time-taken",
    },
    signature: Some(r"(?im)^#Software:\sMicrosoft|^#Fields:.*\ssc-win32-status"),
    likeness: Some(r"(?im)^#Fields:|^[\d-]{10} [\d:]{8}( \S+){9}( \d+){4}\s*$"),
    columns: &[(&["time"], SECONDS), (&["time-taken"], Scale::SecondsOrMillis)],
    stamp: Stamp::End,
    failed: &[("sc-status", BadStatus)],
    advice: "IIS must log in the W3C format, with the fields date, time and time-taken",
    finer_stamps: "IIS has no finer ones; use a client's log",
    ..TABLE
};

const HAR: Layout = Layout {
    format: Format::Har,
    syntax: Syntax::JsonArray { path: &["log", "entries"] },
    signature: Some(
        r#"^\s*\{\s*"log"\s*:\s*\{\s*"(version|creator|browser|pages|entries|comment|_\w+)""#,
    ),
    likeness: Some(r#""startedDateTime""#),
    columns: &[(&["startedDateTime"], SECONDS), (&["time"], MILLIS)],
    no_fetch: &[
        ("_fromCache", IsNot(&["", "false"]), Cause::Cached),
        ("request.url", StartsWith("data:"), Cause::Other),
        ("request.url", StartsWith("blob:"), Cause::Other),
    ],
    failed: &[("response._error", IsNot(&[])), ("response.status", BadStatus)],
    advice: "Record with the browser's cache disabled",
    ..TABLE
};

const NGINX: Layout = Layout {
    format: Format::Nginx,
    // Each site orders the fields as it likes, but a status stands beside the quoted request.
    syntax: Syntax::Pattern {
        line: r#""[\s|]+"?\d{3}\b|\][\s|]+\d{3}[\s|]+""#,
        anywhere: &[
            r"\[(?<time_local>\d[^\]\[]{18,34})\]",
            r"\b(?<time_local>\d{4}-\d\d-\d\dT[\d:.]+[Z+-][\d:]*)",
            r#""?\b(?<msec>\d{10}\.\d{3})\b"#,
            r#""(?<request>[A-Z]+ (?:[^"\\]|\\.)*)""#,
            // A port or a size may have three digits too, so the usual order goes first.
            r#""[A-Z]+ (?:[^"\\]|\\.)*"[\s|]+"?(?<status>\d{3})"?[\s|]+(?:"?\d|-)"#,
            r#"\][\s|]+(?<status>\d{3})[\s|]+""#,
            r#""(?:[^"\\]|\\.)*"[\s|]+"?(?<status>\d{3})\b"#,
            r#"[\s|](?:\d+|-)[\s|]+"(?:[^"\\]|\\.)*"[\s|]+"(?<http_user_agent>(?:[^"\\]|\\.)*)""#,
            r#""?\b(?:rt|request_time)[=: ] ?"?(?<request_time>\d+\.\d+)"#,
        ],
        // The times of upstream servers look the same, and are parts of it.
        largest: Some(r#"^["\[]?(?<request_time>\d{1,6}\.\d{3})s?["\],]*$"#),
    },
    likeness: Some(r#"\[\d[^\]]{18,34}\][^"\n]*".*"[\s|]"?\d{3}\b"#),
    columns: &[
        (&["msec", "time_iso8601", "time_local", "time", "timestamp", "@timestamp"], Scale::Unix),
        (&["request_time"], SECONDS),
    ],
    stamp: Stamp::End,
    failed: &[("status", BadStatus)],
    advice: "Add $request_time and $msec to the end of nginx's log_format",
    finer_stamps: "Add $msec to the end of nginx's log_format",
    ..TABLE
};

const NGINX_JSON: Layout = Layout {
    syntax: Syntax::JsonLines { prefix: &[] },
    likeness: Some(r#"\{.*"request_time" ?:"#),
    ..NGINX
};

const CADDY: Layout = Layout {
    format: Format::Caddy,
    // The console encoder writes these before the object.
    syntax: Syntax::JsonLines { prefix: &["ts", "level", "logger", "msg"] },
    signature: Some(r#"("logger": ?"|\t)http\.log\.access"#),
    likeness: Some(r#""handled request"|"logger": ?"(admin|tls|http)\b"#),
    columns: &[(&["ts"], Scale::Unix), (&["duration"], Scale::SecondsOrNanos)],
    stamp: Stamp::End,
    // The error log and the proxy's debug log repeat a request with its duration.
    no_fetch: &[
        ("logger", StartsWithout("http.log.access"), Cause::Other),
        ("msg", IsNot(&["handled request"]), Cause::Other),
    ],
    failed: &[("status", BadStatus)],
    advice: "Caddy logs requests only for a site with the log directive",
    finer_stamps: "Leave Caddy's time_format at its default",
    ..TABLE
};
