//! What the webhook does for one pod, without the network: `cargo bench --bench engine`.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use podtailor::admission::{Candidate, Circumstances, Outcome, PodRequest, admit, patch};
use podtailor::inventory::Namespace;
use podtailor::merge::Detail;
use podtailor::policy::{AcceptedPolicy, Installation, PolicySet};
use serde_json::{Value, json};

/// A Deployment's pod as a webhook sees it.
fn pod() -> Value {
    let container = |name: &str| {
        json!({
            "name": name,
            "image": "shop/web:1.4",
            "env": Vec::from_iter((0..10).map(|index| json!({"name": format!("OWN_{index}"), "value": "own"}))),
            "ports": [{"name": name, "containerPort": 8080, "protocol": "TCP"}],
            "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"memory": "256Mi"}},
            "volumeMounts": [{"name": "kube-api-access-x", "mountPath": "/var/run/secrets", "readOnly": true}],
            "imagePullPolicy": "IfNotPresent",
            "terminationMessagePath": "/dev/termination-log",
            "terminationMessagePolicy": "File",
        })
    };
    json!({
        "metadata": {"generateName": "web-", "labels": {"app": "app-0"}},
        "spec": {
            "containers": [container("web"), container("metrics")],
            "volumes": [{"name": "kube-api-access-x", "projected": {"sources": []}}],
            "dnsPolicy": "ClusterFirst",
            "serviceAccountName": "default",
            "terminationGracePeriodSeconds": 30,
        },
    })
}

/// `count` policies, each of which selects the pods of the application that `app` numbers.
fn policies(count: usize, app: impl Fn(usize) -> usize) -> PolicySet {
    let policy = |index: usize| {
        let name = format!("p{index}");
        let every = json!({
            "name": "default",
            "env": [{"name": name.to_uppercase(), "value": "given"}],
            "volumeMounts": [{"name": name, "mountPath": format!("/{name}")}],
        });
        let template = json!({
            "containers": [every],
            "initContainers": [{"name": name, "image": "fetch:1"}],
            "volumes": [{"name": name, "emptyDir": {}}],
            "tolerations": [{"key": name, "operator": "Exists"}],
        });
        let selector = json!({"matchLabels": {"app": format!("app-{}", app(index))}});
        let spec = json!({"namespaces": ["shop"], "selector": selector, "template": {"spec": template}});
        let resource = serde_json::from_value(json!({"metadata": {"name": name}, "spec": spec})).expect("a policy");
        AcceptedPolicy::accept(&resource).expect("a valid policy")
    };
    PolicySet::new((0..count).map(policy), Installation::default())
}

fn matching(criterion: &mut Criterion) {
    let (pod, shop) = (pod(), Namespace::new("shop", &Value::Null));
    for count in [1, 1000] {
        let policies = policies(count, |index| index);
        assert_eq!(policies.matching(&shop, &Candidate::new_pod(&pod)).len(), 1);
        criterion.bench_function(&format!("matching one of {count}"), |bencher| {
            bencher.iter(|| policies.matching(&shop, &Candidate::new_pod(black_box(&pod))));
        });
    }
}

fn merging_and_patching(criterion: &mut Criterion) {
    let (pod, shop) = (pod(), Namespace::new("shop", &Value::Null));
    for count in [1, 10] {
        let policies = policies(count, |_| 0);
        let merge =
            || admit(&policies, PodRequest::new(black_box(&pod), Detail::Brief), &shop, Circumstances::default());
        let Outcome::Tailored(tailored) = merge().outcome else { panic!("the pod got no policy") };
        let tailored = tailored.pod;
        assert_eq!(tailored["spec"]["initContainers"].as_array().map(Vec::len), Some(count));
        criterion.bench_with_input(BenchmarkId::new("merging", count), &(), |bencher, ()| bencher.iter(merge));
        criterion.bench_with_input(BenchmarkId::new("patch", count), &tailored, |bencher, tailored| {
            bencher.iter(|| serde_json::to_vec(&patch(&pod, tailored)));
        });
    }
}

criterion_group!(benches, matching, merging_and_patching);
criterion_main!(benches);
