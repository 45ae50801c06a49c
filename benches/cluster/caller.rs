//! A client that calls a webhook directly, without the API server.

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio_rustls::client::TlsStream;

use crate::harness::*;
use crate::replica::{self, HOST};

/// Sends one request again and again on one connection, at the least cost that a client can have.
pub struct Caller {
    connection: BufReader<TlsStream<TcpStream>>,
    request: String,
    answer: Vec<u8>,
}

impl Caller {
    pub fn new(connection: TlsStream<TcpStream>, path: &str, body: &Value) -> Self {
        let body = body.to_string();
        let head = format!("Host: {HOST}\r\nContent-Type: application/json\r\nContent-Length: {}", body.len());
        let request = format!("POST {path} HTTP/1.1\r\n{head}\r\n\r\n{body}");
        Self { connection: BufReader::new(connection), request, answer: Vec::new() }
    }

    pub async fn post(&mut self) -> Result<&[u8]> {
        self.connection.write_all(self.request.as_bytes()).await?;
        self.connection.flush().await?;
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            ensure!(self.connection.read_line(&mut head).await? > 0, "the server hung up");
        }
        ensure!(head.starts_with("HTTP/1.1 200"), "{head}");
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).context("no length")?;
        self.answer.resize(length.parse()?, 0);
        self.connection.read_exact(&mut self.answer).await?;
        Ok(&self.answer)
    }
}

/// Where a webhook's server listens, and the CA that vouches for it.
pub struct Endpoint {
    pub address: String,
    pub port: u16,
    pub authority: String,
}

impl Endpoint {
    pub async fn caller(&self, path: &str, body: &Value) -> Result<Caller> {
        let connection = replica::connect((&self.address, self.port), &self.authority, "http/1.1").await?;
        Ok(Caller::new(connection, path, body))
    }
}
