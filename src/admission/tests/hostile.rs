//! Pods that are as large and as invalid as a tenant cares to make them. The benchmark uses this file too.

use serde_json::{Value, json};

pub struct Shape {
    pub name: &'static str,
    /// A pod's JSON, in which each `<>` stands for one of `lists`.
    frame: &'static str,
    /// An entry of each list, in which `#` stands for its number and `^` for the next.
    lists: &'static [&'static str],
}

const fn shape(name: &'static str, frame: &'static str, lists: &'static [&'static str]) -> Shape {
    Shape { name, frame, lists }
}

const MOST_CONTAINERS: usize = 500;

pub const SHAPES: [Shape; 9] = [
    shape(
        "variables",
        r#"{"spec":{"containers":[{"name":"app","env":[<>]}]}}"#,
        &[r#"{"name":"V#","value":"$(V^)$(URL)"},{"name":"STAGE","value":"stage-#"}"#],
    ),
    shape(
        "mounts",
        r#"{"spec":{"containers":[{"name":"app","volumeMounts":[<>],"volumeDevices":[<>]}]}}"#,
        &[r#"{"name":"disk","mountPath":"/cache/#"}"#, r#"{"name":"disk","devicePath":"/dev/#"}"#],
    ),
    shape(
        "tokens",
        r#"{"spec":{"volumes":[<>],"containers":[{"name":"app","volumeMounts":[<>]}]}}"#,
        &[
            r#"{"name":"kube-api-access-#","secret":{"secretName":"token-#"}}"#,
            r#"{"name":"kube-api-access-#","mountPath":"/var/run/secrets/kubernetes.io/serviceaccount"}"#,
        ],
    ),
    shape(
        "ports",
        r#"{"spec":{"hostNetwork":true,"containers":[{"name":"app","ports":[<>]}]}}"#,
        &[r#"{"name":"metrics","containerPort":#,"hostPort":9090}"#],
    ),
    shape(
        "node terms",
        r#"{"spec":{"containers":[{"name":"app"}],"affinity":{"nodeAffinity":
            {"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[<>]}}}}}"#,
        &[r#"{"matchExpressions":[{"key":"example.com/key-#","operator":"DoesNotExist"}]}"#],
    ),
    shape(
        "annotations",
        r#"{"metadata":{"annotations":{<>,"podtailor.dev/applied":"<>,<>"}},"spec":{"containers":[{"name":"app"}]}}"#,
        &[r#""example.com/key-#":"value""#, "other-#=0123456789", "strong=0123456789"],
    ),
    shape(
        "resources",
        r#"{"spec":{"resources":{"limits":{"cpu":"1",<>}},"containers":[{"name":"app","resources":{"limits":{<>}}},
            <CONTAINERS>]}}"#,
        &[r#""example.com/part-#":"1""#, r#""hugepages-#Mi":"1Mi""#],
    ),
    shape("containers", r#"{"spec":{"resources":{"limits":{"cpu":"1"}},"containers":[<CONTAINERS>]}}"#, &[]),
    shape(
        "capabilities",
        r#"{"spec":{"containers":[{"name":"app","securityContext":{"capabilities":{"add":[<>]}}}],"tolerations":[<>]}}"#,
        &[r#""CAP_SYS_ADMIN","CAP_#""#, r#"{"key":"example.com/key-#","operator":"Exists"}"#],
    ),
];

impl Shape {
    /// The text of a pod of about that size, with `containers` in the shapes that have many. Entries are numbered from 0,
    /// and start again at `distinct`.
    pub fn pod(&self, bytes: usize, containers: usize, distinct: usize) -> String {
        let list = |entry: &str, bytes: usize| {
            let (mut text, mut numbers) = (String::new(), (0..distinct).cycle());
            while let Some(number) = numbers.next().filter(|_| text.len() <= bytes) {
                text += if text.is_empty() { "" } else { "," };
                text += &entry.replace('#', &number.to_string()).replace('^', &(number + 1).to_string());
            }
            text
        };
        let containers = containers.clamp(1, MOST_CONTAINERS - 1);
        let each = if self.lists.is_empty() { bytes / containers } else { 0 };
        let variables = list(r#"{"name":"OWN_#","value":"a value of its own"}"#, each);
        let container = |number: usize| format!(r#"{{"name":"c{}","env":[{variables}]}}"#, number % distinct);
        let pod = self.frame.replace("<CONTAINERS>", &Vec::from_iter((0..containers).map(container)).join(","));
        self.lists.iter().fold(pod, |pod, entry| pod.replacen("<>", &list(entry, bytes / self.lists.len()), 1))
    }
}

/// The names and specs of policies that meet every shape, and clash with most. The stronger is first.
pub fn policies() -> [(&'static str, Value); 2] {
    let terms = json!({"nodeSelectorTerms": [{"matchExpressions": [{"key": "pool", "operator": "Exists"}]}]});
    let strong = json!({
        "automountServiceAccountToken": false,
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}},
        "tolerations": [{"key": "pool", "operator": "Exists"}],
        "volumes": [{"name": "disk", "persistentVolumeClaim": {"claimName": "disk"}}],
        "containers": [{
            "name": "default",
            "env": [{"name": "URL", "value": "$(STAGE)/$(V1)"}, {"name": "ZONE", "value": "north"}],
            "volumeMounts": [{"name": "disk", "mountPath": "/disk"}],
            "resources": {"requests": {"cpu": "100m"}},
            "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["NET_RAW"]}},
        }],
    });
    let weak = json!({"containers": [
        {"name": "default", "volumeMounts": [{"name": "absent", "mountPath": "/absent"}]},
        {"name": "primary", "env": [{"name": "MAIN", "value": "$(ZONE)"}]},
        {"name": "logs", "image": "logs:1", "ports": [{"name": "metrics", "containerPort": 9090, "hostPort": 9090}]},
    ]});
    let template = json!({"metadata": {"annotations": {"example.com/owner": "platform"}}, "spec": weak});
    [
        ("strong", json!({"namespaceSelector": {}, "priority": 1, "template": {"spec": strong}})),
        ("weak", json!({"namespaceSelector": {}, "excludeContainers": ["c0"], "template": template})),
    ]
}
