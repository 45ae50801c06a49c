use super::*;

#[test]
fn absent_fields_and_nulls_read_alike() {
    let nulls = json!({
        "metadata": {"name": null, "labels": null, "annotations": null, "creationTimestamp": null},
        "spec": {"replicas": null, "template": null, "containers": null, "affinity": null},
        "status": {"conditions": null, "phase": null, "containerStatuses": null},
    });
    let empty = json!({});
    assert_eq!(SlimPod::deserialize(&nulls).unwrap(), SlimPod::deserialize(&empty).unwrap());
    assert_eq!(Event::deserialize(&nulls).unwrap(), Event::deserialize(&empty).unwrap());
    for kind in Kind::WORKLOADS {
        assert_eq!(Workload::read(kind, &nulls).unwrap(), Workload::read(kind, &empty).unwrap());
    }
}

#[test]
fn update_that_no_rule_reads_leaves_the_record_equal() {
    let before = pod("web-a", &replica_set(2), 2);
    let noise =
        json!({"metadata": {"resourceVersion": "9", "annotations": {"a": "b"}}, "status": {"podIP": "10.0.0.1"}});
    assert_eq!(SlimPod::deserialize(&before).unwrap(), SlimPod::deserialize(before.with(noise)).unwrap());
}

#[test]
fn labels_keep_empty_values() {
    let pod = SlimPod::deserialize(json!({"metadata": {"labels": {"a": "", "b": "2", "c": ""}}})).unwrap();
    assert_eq!(pod.labels.iter().collect::<Vec<_>>(), [("a", ""), ("b", "2"), ("c", "")]);
}

#[test]
fn pod_knows_whether_it_excludes_its_peers() {
    let repelling = |term: Value| {
        let terms = json!([json!({"labelSelector": {"matchLabels": {"app": "web"}}}).with(term)]);
        json!({"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}})
    };
    let with_port = |port| json!({"containers": [{"ports": [port]}]});
    for (spec, excludes) in [
        (repelling(json!({})), true),
        (repelling(json!({"namespaces": ["other"]})), false),
        (repelling(json!({"labelSelector": {"matchLabels": {"app": "db"}}})), false),
        (with_port(json!({"containerPort": 80})), false),
        (with_port(json!({"containerPort": 80, "hostPort": 80})), true),
        (with_port(json!({"containerPort": 80})).with(json!({"hostNetwork": true})), true),
    ] {
        let object = pod("web-a", &replica_set(2), 2).with(json!({"spec": spec}));
        assert_eq!(SlimPod::deserialize(&object).unwrap().excludes_peers(), excludes, "{object}");
    }
}

#[test]
fn event_of_the_newer_api_group_is_read_too() {
    let event = Event::deserialize(json!({
        "regarding": {"kind": "Pod", "name": "web-a", "fieldPath": "spec.containers{app}"},
        "type": "Warning",
        "reason": "Unhealthy",
        "note": "é".repeat(2000),
        "eventTime": "1970-01-01T00:01:40.000000Z",
        "series": {"lastObservedTime": "1970-01-01T00:03:20.000000Z"},
    }))
    .unwrap();
    assert!(event.is_evidence() && event.message.len() < 1100);
    assert_eq!((event.container.as_deref(), event.last_seen), (Some("app"), Some(time(200))));
}

#[test]
fn last_words_of_a_container_stay_out_of_the_record() {
    let object = container(json!({"state": exit(1, 1, 2).with(json!({"terminated": {"message": "hunter2"}}))}));
    assert!(!format!("{:?}", SlimPod::deserialize(object).unwrap()).contains("hunter2"));
}
