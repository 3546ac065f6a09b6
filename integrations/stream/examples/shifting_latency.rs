//! Shows the resilience following a source whose latency shifts tenfold and back.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use pathtune_stream::{Goal, PrefetchExt, SettingsError};
use tokio::time::sleep;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), SettingsError> {
    let fetches = stream::iter(0..6_000).map(|page| async move {
        let latency = Duration::from_millis(if (2_000..4_000).contains(&page) { 100 } else { 10 });
        sleep(latency).await;
        (page, latency)
    });
    let (mut pages, fetching) = fetches.prefetch(Goal::Weight(0.99), 512)?.split();
    tokio::spawn(fetching);

    while let Some((page, latency)) = pages.next().await {
        sleep(Duration::from_millis(1)).await;
        if page % 250 == 0 {
            let report = pages.report();
            let (resilience, reason) = (report.resilience, report.reason);
            println!("page {page:4}, latency {latency:5?}: {resilience:3} ahead, {reason}");
        }
    }
    Ok(())
}
