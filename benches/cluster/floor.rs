//! The least that any webhook can cost: podtailor's own server and configuration, answering with a ready-made patch.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::routing::post;
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use podtailor::operator::process::listener;
use podtailor::operator::webhook::certificates::{Pem, Serving};
use podtailor::operator::webhook::server;
use serde::Deserialize;
use time::OffsetDateTime;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio_rustls::client::TlsStream;

use crate::harness::*;
use crate::replica::{self, HOST, Replica, SECRET};
use crate::subject;

pub struct Floor {
    /// Where pods get the ready-made patch.
    pub namespace: Sandbox,
    /// What the API server would send to podtailor for a pod under the policy.
    pub review: Value,
    pub path: String,
    address: String,
    port: u16,
    authority: String,
    drain: server::Drain,
}

#[derive(Default)]
struct Exchange {
    first_request: Option<Bytes>,
    /// The answer's fields after `allowed`.
    patch: String,
}

impl Floor {
    /// Copies the configuration of a Ready policy in `t`'s namespace, and the patch that podtailor makes for it.
    pub async fn imitate(t: &Sandbox, policy: &str) -> Result<Self> {
        let namespace = t.another_namespace("floor", json!({})).await?;
        let (host, now) = (format!("floor.{}.svc", namespace.namespace), OffsetDateTime::now_utc());
        let pem = Pem::issue(vec![host, HOST.to_owned()], now, Duration::from_secs(3600))?;
        let address = t.get("Node", NODE).await?["status"]["addresses"][0]["address"].text().to_owned();
        let (exchange, drain) = (Arc::new(Mutex::new(Exchange::default())), server::Drain::default());
        let port =
            serve(&address, Serving { key: Some(pem.check(HOST, now)?.key), is_trusted: true }, &exchange, &drain)?;

        // Through a Service, as podtailor is: for a URL on loopback, the API server would use HTTP/2.
        namespace
            .create(json!([
                {"kind": "Service", "metadata": {"name": "floor"}, "spec": {"ports": [{"port": 443}]}},
                {
                    "kind": "EndpointSlice",
                    "metadata": {"name": "floor", "labels": {"kubernetes.io/service-name": "floor"}},
                    "addressType": "IPv4",
                    "endpoints": [{"addresses": [address]}],
                    "ports": [{"name": "", "port": port}],
                },
            ]))
            .await?;
        let ours = t.get("MutatingWebhookConfiguration", &configuration_of(policy)).await?["webhooks"].take();
        let path = ours[0]["clientConfig"]["service"]["path"].text().to_owned();
        let scope = ours[0]["namespaceSelector"]
            .to_string()
            .replace(&format!("\"{}\"", t.namespace), &format!("\"{}\"", namespace.namespace));
        let entry = ours[0].with(json!({
            "namespaceSelector": serde_json::from_str::<Value>(&scope)?,
            "clientConfig": {
                "service": {"namespace": namespace.namespace, "name": "floor"},
                "caBundle": BASE64_STANDARD.encode(&pem.authority),
            },
        }));
        let name = configuration_of(&t.name("floor"));
        t.create(json!({"kind": "MutatingWebhookConfiguration", "metadata": {"name": name}, "webhooks": [entry]}))
            .await?;

        let request = eventually("the API server to call the floor", async || {
            namespace.dry_run(subject::web_pod("web")).await?;
            exchange.lock().first_request.clone().context("it has not")
        })
        .await?;
        let review =
            serde_json::from_str(&String::from_utf8_lossy(&request).replace(&namespace.namespace, &t.namespace))?;
        let floor = Self { namespace, review, path, address, port, authority: pem.authority, drain };
        let answer: Value = serde_json::from_slice(floor.call_podtailor(t).await?.post().await?)?;
        exchange.lock().patch = format!(r#","patchType":"JSONPatch","patch":{}"#, answer["response"]["patch"]);
        Ok(floor)
    }

    pub async fn call(&self) -> Result<Caller> {
        Ok(self.caller(replica::connect((&self.address, self.port), &self.authority, "http/1.1").await?))
    }

    pub async fn call_podtailor(&self, t: &Sandbox) -> Result<Caller> {
        let authority = replica::secret(t, SECRET).await?.authority;
        Ok(self.caller(Replica::leader(t).await?.connect(&authority, "http/1.1").await?))
    }

    fn caller(&self, connection: TlsStream<TcpStream>) -> Caller {
        let (path, body) = (&self.path, self.review.to_string());
        let head = format!("Host: {HOST}\r\nContent-Type: application/json\r\nContent-Length: {}", body.len());
        let request = format!("POST {path} HTTP/1.1\r\n{head}\r\n\r\n{body}");
        Caller { connection: BufReader::new(connection), request, answer: Vec::new() }
    }
}

impl Drop for Floor {
    fn drop(&mut self) {
        self.drain.finish();
    }
}

/// On threads of its own, as many as podtailor has. Gives the port.
fn serve(address: &str, serving: Serving, exchange: &Arc<Mutex<Exchange>>, drain: &server::Drain) -> Result<u16> {
    #[derive(Deserialize)]
    struct Review {
        request: Request,
    }
    #[derive(Deserialize)]
    struct Request {
        uid: String,
    }
    let answer = async |State(exchange): State<Arc<Mutex<Exchange>>>, body: Bytes| {
        let uid = serde_json::from_slice::<Review>(&body).map(|review| review.request.uid).unwrap_or_default();
        let mut exchange = exchange.lock();
        exchange.first_request.get_or_insert(body);
        let response = format!(r#"{{"uid":"{uid}","allowed":true{}}}"#, exchange.patch);
        let review =
            format!(r#"{{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{response}}}"#);
        ([("content-type", "application/json")], review)
    };
    let router = Router::new().route("/{*path}", post(answer)).with_state(exchange.clone());
    let listener = listener::listen(Some(address.parse()?), 0)?;
    let port = listener.local_addr()?.port();
    let runtime = podtailor::operator::process::runtime()?;
    let certificate = tokio::sync::watch::channel(serving).1;
    let server = server::serve(listener, certificate, router, drain.clone());
    std::thread::spawn(move || runtime.block_on(runtime.spawn(server)));
    Ok(port)
}

/// Sends one review again and again on one connection, at the least cost that a client can have.
pub struct Caller {
    connection: BufReader<TlsStream<TcpStream>>,
    request: String,
    answer: Vec<u8>,
}

impl Caller {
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
