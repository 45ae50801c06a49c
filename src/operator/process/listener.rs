//! The two listeners: the HTTPS webhook, and plain HTTP for metrics and probes.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::time::Duration;

use axum_server::Server;

/// For a connection's first request to arrive.
pub const FIRST_REQUEST: Duration = Duration::from_secs(10);
/// For the next request's head. The API server keeps an idle connection for 90 s, and a pod would be refused if we
/// closed one just as it was used.
const NEXT_REQUEST: Duration = Duration::from_secs(120);

/// A connection keeps its buffer once a large request has grown it, and the API server can open hundreds.
const LARGEST_BUFFER: usize = 16 << 10;

/// With no address, on all of them.
pub fn listen(address: Option<IpAddr>, port: u16) -> io::Result<TcpListener> {
    match address {
        Some(address) => TcpListener::bind((address, port)),
        // The first takes IPv4 too, but a node may have IPv6 switched off.
        None => TcpListener::bind((Ipv6Addr::UNSPECIFIED, port))
            .or_else(|_| TcpListener::bind((Ipv4Addr::UNSPECIFIED, port))),
    }
}

/// A server that cuts off clients which are slow or gone.
pub fn impatient(listener: TcpListener) -> io::Result<Server<SocketAddr>> {
    let mut server = axum_server::from_tcp(listener)?.first_request_timeout(FIRST_REQUEST);
    server.http_builder().http1().header_read_timeout(NEXT_REQUEST).max_buf_size(LARGEST_BUFFER);
    server.http_builder().http2().keep_alive_interval(NEXT_REQUEST);
    Ok(server)
}
