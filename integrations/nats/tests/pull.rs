//! The pull consumer against a real server.

mod server;

use server::Server;

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_restarted_server_keeps_its_address() {
    let mut server = Server::start();
    server.kill();
    assert!(async_nats::connect(server.url()).await.is_err());
    server.restart();
    async_nats::connect(server.url()).await.unwrap();
}
