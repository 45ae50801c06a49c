//! Which cluster a command reaches. Each is a listener on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::shell;

const NO_CONFIGURATIONS: &str = "no webhook configurations in this cluster";

/// The port of a server that takes one connection.
fn serve(handle: fn(TcpStream)) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || handle(listener.accept().unwrap().0));
    port
}

fn answer_with_an_empty_list(mut stream: TcpStream) {
    BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
    stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 12\r\n\r\n{\"items\":[]}").unwrap();
}

fn file(text: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

fn kubeconfig(cluster: Value) -> NamedTempFile {
    let contexts = json!([{"name": "a", "context": {"cluster": "a"}}]);
    file(
        &json!({"current-context": "a", "contexts": contexts, "clusters": [{"name": "a", "cluster": cluster}]})
            .to_string(),
    )
}

#[test]
fn a_missing_or_empty_file_in_the_list_is_skipped() {
    let good = kubeconfig(json!({"server": format!("http://127.0.0.1:{}", serve(answer_with_an_empty_list))}));
    let empty = file("current-context: ''");
    let list = format!("nowhere::{}:{}:gone", empty.path().display(), good.path().display());
    let outcome = shell::run(&format!("NO_PROXY=127.0.0.1 KUBECONFIG={list} podtailor cleanup"));
    assert!(outcome.code == Some(0) && outcome.stderr.contains(NO_CONFIGURATIONS), "{outcome}");
}

#[test]
fn a_broken_file_is_an_error_for_every_command_also_in_a_pod() {
    let in_pod = format!("KUBERNETES_SERVICE_HOST=127.0.0.1 KUBERNETES_SERVICE_PORT={}", serve(drop));
    let (broken, astray) = (file("clusters: [\n  token: secret"), file("current-context: gone"));
    let [broken, astray] = [&broken, &astray].map(|file| file.path().display().to_string());
    for command in ["cleanup", "run", "status", "wait", "explain pod/a", "render --live -f docs/examples/web.yaml"] {
        for (list, words) in [(&*broken, &*broken), (&astray, "context: gone"), ("nowhere", "no file of KUBECONFIG")] {
            let outcome = shell::run(&format!("{in_pod} KUBECONFIG=missing:{list} podtailor {command}"));
            outcome.assert_refused(words);
            assert!(!outcome.stderr.contains("secret"), "{outcome}");
        }
    }
}

#[test]
fn a_socks5_proxy_carries_the_requests() {
    let proxy = serve(|mut stream| {
        let (mut greeting, mut request) = ([0; 3], [0; 10]);
        stream.read_exact(&mut greeting).unwrap();
        stream.write_all(&[5, 0]).unwrap();
        stream.read_exact(&mut request).unwrap();
        assert_eq!(request[..8], [5, 1, 0, 1, 127, 0, 0, 1]);
        stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
        answer_with_an_empty_list(stream);
    });
    // Reached directly, the server hangs up.
    let server = format!("http://127.0.0.1:{}", serve(drop));
    let config = kubeconfig(json!({"server": server, "proxy-url": format!("socks5://127.0.0.1:{proxy}")}));
    let line = format!("env -u NO_PROXY -u no_proxy podtailor cleanup --kubeconfig {}", config.path().display());
    let outcome = shell::run(&line);
    assert!(outcome.code == Some(0) && outcome.stderr.contains(NO_CONFIGURATIONS), "{outcome}");
}
