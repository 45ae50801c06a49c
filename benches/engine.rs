//! What the webhook does for one pod, without the network: `cargo bench --bench engine`.

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use podtailor::admission::{Admitted, Candidate, NamespaceFacts, Purpose, admit};
use podtailor::inventory::Namespace;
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

fn admitting(criterion: &mut Criterion) {
    let (pod, shop) = (pod().to_string(), Namespace::new("shop", &Value::Null));
    let facts = NamespaceFacts { namespace: &shop, ..NamespaceFacts::default() };
    for count in [1, 10] {
        let policies = policies(count, |_| 0);
        let from_text_to_patch = || {
            let pod = serde_json::from_str(black_box(&pod)).expect("a pod");
            admit(&policies, &pod, facts, Purpose::Creation)
        };
        let Admitted::Tailored { tailored, .. } = from_text_to_patch().result else { panic!("the pod got no policy") };
        assert_eq!(tailored.pod["spec"]["initContainers"].as_array().map(Vec::len), Some(count));
        criterion.bench_function(&format!("admitting with {count}"), |bencher| bencher.iter(from_text_to_patch));
    }
}

criterion_group!(benches, matching, admitting);
criterion_main!(benches);
