//! `prefetch` against `buffered(n)`, fetching from an HTTP server whose latency shifts tenfold
//! and back. Each rival gets its own server and the same time, and all run side by side, so that
//! they meet the same load on the machine.

use std::convert::Infallible;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{self, BoxStream, StreamExt};
use futures_util::{FutureExt, future};
use http_body_util::{BodyExt, Empty, Full};
use hyper::body::Bytes;
use hyper::server::conn::http1;
use hyper::{Response, Uri, service::service_fn};
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioIo};
use pathtune_stream::{Goal, PrefetchExt};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use tokio::net::TcpSocket;
use tokio::time::{Instant, interval, sleep, sleep_until};

const PHASE: Duration = Duration::from_secs(30);
const MEAN_LATENCIES: [Duration; 3] =
    [Duration::from_millis(20), Duration::from_millis(200), Duration::from_millis(20)];
/// The consumer's time for each item.
const WORK: Duration = Duration::from_millis(4);

#[derive(Clone, Copy, Debug)]
enum Rival {
    Buffered(usize),
    Prefetch,
    PrefetchSplit,
}

const RIVALS: [Rival; 6] = [
    Rival::Buffered(1),
    Rival::Buffered(8),
    Rival::Buffered(64),
    Rival::Buffered(512),
    Rival::Prefetch,
    Rival::PrefetchSplit,
];

struct Score {
    items_per_second: f64,
    /// The time average of the items requested and not yet consumed.
    held: f64,
}

/// Answers each request after the mean latency of its phase, give or take a quarter.
fn serve(start: Instant) -> std::io::Result<Uri> {
    let socket = TcpSocket::new_v4()?;
    socket.bind(([127, 0, 0, 1], 0).into())?;
    let listener = socket.listen(1024)?;
    let root = format!("http://{}/", listener.local_addr()?);
    let random = Arc::new(std::sync::Mutex::new(Pcg64::seed_from_u64(1)));
    let respond = service_fn(move |_| {
        let phase = start.elapsed().div_duration_f64(PHASE) as usize % MEAN_LATENCIES.len();
        let spread = random.lock().unwrap().random_range(0.75..1.25);
        let page = Response::new(Full::new(Bytes::from_static(&[0; 1024])));
        sleep(MEAN_LATENCIES[phase].mul_f64(spread)).map(|()| Ok::<_, Infallible>(page))
    });
    tokio::spawn(async move {
        loop {
            let (connection, _) = listener.accept().await.expect("raise `ulimit -n` to 4096");
            let connection = TokioIo::new(connection);
            tokio::spawn(http1::Builder::new().serve_connection(connection, respond.clone()));
        }
    });
    Ok(root.parse().expect("a valid address"))
}

/// Every page in order. Each holds a clone of `token` from its request until it is consumed.
fn pages(rival: Rival, uri: Uri, token: &Arc<()>) -> BoxStream<'static, Arc<()>> {
    let client = Client::builder(TokioExecutor::new()).build_http::<Empty<Bytes>>();
    let token = Arc::downgrade(token);
    let requests = stream::repeat_with(move || {
        let (response, token) = (client.get(uri.clone()), token.upgrade().expect("a live run"));
        async move {
            let body = response.await.expect("a response").into_body();
            assert_eq!(body.collect().await.expect("a body").to_bytes().len(), 1024);
            token
        }
    });
    // As tasks, the requests advance while the consumer works, which is `buffered` at its best.
    let tasks = requests.clone().map(|request| tokio::spawn(request).map(Result::unwrap));
    match rival {
        Rival::Buffered(n) => tasks.buffered(n).boxed(),
        Rival::Prefetch => tasks.prefetch(Goal::Weight(0.99), 512).unwrap().boxed(),
        Rival::PrefetchSplit => {
            let (pages, fetching) = requests.prefetch(Goal::Weight(0.99), 512).unwrap().split();
            tokio::spawn(fetching);
            pages.boxed()
        }
    }
}

async fn run(rival: Rival, start: Instant) -> Score {
    let length = PHASE * MEAN_LATENCIES.len() as u32;
    let token = Arc::new(());
    let mut pages = pages(rival, serve(start).expect("a server on loopback"), &token);
    let (mut consumed, mut samples, mut held) = (0, 0, 0);
    let consume = async {
        while pages.next().await.is_some() {
            sleep(WORK).await;
            consumed += 1;
        }
    };
    let sample = async {
        let mut timer = interval(Duration::from_millis(13));
        loop {
            timer.tick().await;
            (samples, held) = (samples + 1, held + Arc::strong_count(&token) - 1);
        }
    };
    tokio::select! {
        _ = future::join(consume, sample) => unreachable!("the pages never end"),
        () = sleep_until(start + length) => {}
    }
    Score {
        items_per_second: f64::from(consumed) / length.as_secs_f64(),
        held: held as f64 / f64::from(samples),
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let start = Instant::now();
    let runs = future::try_join_all(RIVALS.map(|rival| tokio::spawn(run(rival, start))));
    let scores = runs.await.expect("no run panics");
    let (buffered, ours) = scores.split_at(4);
    // The least n within 1% of the fastest, so that a huge n cannot win by chance and flatter us.
    let fastest = buffered.iter().map(|score| score.items_per_second).fold(0.0, f64::max);
    let best = buffered.iter().find(|score| score.items_per_second >= 0.99 * fastest);
    let best = best.expect("one of them is the fastest");
    let ratios = |of: &Score| (of.items_per_second / fastest, of.held / best.held);

    println!("| Stream | Items/s | Ratio to best n | Items held | Ratio to best n |");
    println!("|---|---|---|---|---|");
    for (rival, score @ Score { items_per_second, held }) in RIVALS.iter().zip(&scores) {
        let (speed, hoard) = ratios(score);
        println!("| {rival:?} | {items_per_second:.1} | {speed:.3} | {held:.1} | {hoard:.2} |");
    }
    if ours.iter().map(ratios).all(|(speed, hoard)| speed >= 0.95 && hoard <= 0.5) {
        return ExitCode::SUCCESS;
    }
    eprintln!("missed: at least 0.95 of the best n's throughput, with at most half its items");
    ExitCode::FAILURE
}
