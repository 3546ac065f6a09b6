//! A stream of numbered messages on a private server, read through a slow link.
#![allow(dead_code, reason = "each program uses only some of this")]

use std::net::SocketAddr;
use std::ops::Range;
use std::time::Duration;

use async_nats::jetstream::consumer::{Info, PullConsumer, pull};
use async_nats::jetstream::{self, Context, Message, stream};
use futures_util::future::try_join_all;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use crate::server::Server;

const STREAM: &str = "numbers";

pub(crate) struct Numbers {
    pub(crate) server: Server,
    /// A direct connection, for publishing and for asking the server what it sees.
    pub(crate) admin: Context,
    proxy: SocketAddr,
}

impl Numbers {
    /// Starts a server whose stream holds `0..count`, and a proxy with this round trip to it.
    pub(crate) async fn start(count: u32, round_trip: Duration) -> Self {
        let server = Server::start();
        let mut admin = jetstream::new(async_nats::connect(server.url()).await.unwrap());
        admin.set_timeout(Duration::from_secs(30));
        admin.create_stream(stream::Config::from(STREAM)).await.unwrap();
        let proxy = proxy(server.address(), round_trip / 2).await;
        let numbers = Self { server, admin, proxy };
        numbers.publish(0..count).await;
        numbers
    }

    pub(crate) async fn publish(&self, numbers: Range<u32>) {
        for chunk in numbers.collect::<Vec<_>>().chunks(500) {
            let mut acks = Vec::new();
            for number in chunk {
                let sent = self.admin.publish(STREAM, number.to_string().into());
                acks.push(sent.await.unwrap().into_future());
            }
            try_join_all(acks).await.unwrap();
        }
    }

    /// Creates or updates the durable consumer `name`.
    pub(crate) async fn configure(&self, name: &str, config: pull::Config) {
        let config = pull::Config { durable_name: Some(name.into()), ..config };
        self.admin.create_consumer_on_stream(config, STREAM).await.unwrap();
    }

    /// Opens the consumer `name` on a new connection through the proxy.
    pub(crate) async fn open(&self, name: &str) -> (Context, PullConsumer) {
        let context = jetstream::new(async_nats::connect(self.proxy.to_string()).await.unwrap());
        let consumer = context.get_consumer_from_stream(name, STREAM).await.unwrap();
        (context, consumer)
    }

    pub(crate) async fn info(&self, name: &str) -> Info {
        let consumer: PullConsumer =
            self.admin.get_consumer_from_stream(name, STREAM).await.unwrap();
        consumer.cached_info().clone()
    }

    pub(crate) async fn delete(&self, name: &str) {
        self.admin.delete_consumer_from_stream(name, STREAM).await.unwrap();
    }
}

pub(crate) fn number(message: &Message) -> u32 {
    str::from_utf8(&message.payload).unwrap().parse().unwrap()
}

async fn proxy(server: SocketAddr, one_way: Duration) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((near, _)) = listener.accept().await {
            let Ok(far) = TcpStream::connect(server).await else { continue };
            let [(near_in, near_out), (far_in, far_out)] = [near, far].map(|socket| {
                socket.set_nodelay(true).unwrap();
                socket.into_split()
            });
            forward(near_in, far_out, one_way);
            forward(far_in, near_out, one_way);
        }
    });
    address
}

/// Delays every byte alike, and does not limit how many are under way.
fn forward(mut from: OwnedReadHalf, mut to: OwnedWriteHalf, delay: Duration) {
    let (sender, mut under_way) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer).await
            && sender.send((Instant::now() + delay, buffer[..length].to_vec())).is_ok()
        {}
    });
    tokio::spawn(async move {
        while let Some((due, bytes)) = under_way.recv().await {
            sleep_until(due).await;
            if to.write_all(&bytes).await.is_err() {
                break;
            }
        }
    });
}
