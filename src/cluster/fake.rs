//! An API server that a test plays by hand, one request at a time: for timing and faults that no cluster can arrange.

use std::convert::Infallible;

use bytes::Bytes;
use futures::StreamExt;
use futures::channel::{mpsc, oneshot};
use http_body_util::StreamBody;
use serde_json::{Value, json};

type Chunk = Result<http_body::Frame<Bytes>, Infallible>;

pub struct FakeServer(mpsc::UnboundedReceiver<Call>);

/// A request that waits for its answer.
pub struct Call {
    /// Such as `GET /api/v1/pods?limit=50`.
    pub line: String,
    pub body: Value,
    answer: oneshot::Sender<http::Response<StreamBody<mpsc::UnboundedReceiver<Chunk>>>>,
}

/// An answer that is under way. It ends when this is dropped.
pub struct Lines(mpsc::UnboundedSender<Chunk>);

impl FakeServer {
    pub fn start() -> (Self, kube::Client) {
        let (calls, received) = mpsc::unbounded();
        let service = tower::service_fn(move |request: http::Request<kube::client::Body>| {
            let calls = calls.clone();
            async move {
                let line = format!("{} {}", request.method(), request.uri());
                let body =
                    serde_json::from_slice(&request.into_body().collect_bytes().await.unwrap()).unwrap_or_default();
                let (answer, answered) = oneshot::channel();
                _ = calls.unbounded_send(Call { line, body, answer });
                answered.await
            }
        });
        (Self(received), kube::Client::new(service, "default"))
    }

    pub async fn next(&mut self) -> Call {
        self.0.next().await.unwrap()
    }

    /// The next request, which must have each of these words in its line.
    pub async fn expect(&mut self, words: &str) -> Call {
        let call = self.next().await;
        assert!(words.split(' ').all(|word| call.line.contains(word)), "expected {words}, but got {}", call.line);
        call
    }
}

impl Call {
    pub fn stream(self, code: u16) -> Lines {
        let (lines, body) = mpsc::unbounded();
        _ = self.answer.send(http::Response::builder().status(code).body(StreamBody::new(body)).unwrap());
        Lines(lines)
    }

    pub fn reply(self, body: &Value) {
        self.stream(200).send(body);
    }

    pub fn refuse(self, code: u16) {
        self.stream(code).send(&refusal(code));
    }
}

impl Lines {
    pub fn send(&self, line: &Value) {
        _ = self.0.unbounded_send(Ok(http_body::Frame::data(format!("{line}\n").into())));
    }
}

pub fn refusal(code: u16) -> Value {
    json!({"kind": "Status", "status": "Failure", "code": code, "message": format!("refused with {code}")})
}
