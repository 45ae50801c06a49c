//! Extensions that name a file which their policy brings.

use super::values::app;
use super::*;
use crate::merge::{Note, SkipReason};
use crate::pod::{items, name_of, text};

/// The options of the container `app` under the OpenTelemetry recipe, the pod, and the warnings.
fn under_the_agent(mounts: &str, more: &str) -> (String, Value, String) {
    let recipe = yaml(include_str!("../../../config/samples/policies/otel-java.yaml"));
    let agent = policy("otel-java", &recipe["spec"].to_string());
    let mut pod = app(&format!("env: [{{name: JAVA_TOOL_OPTIONS, value: -Xmx1g}}], volumeMounts: [{mounts}]"));
    pod["metadata"]["annotations"] = json!({"example.com/otel-java": "true"});
    for (list, entries) in yaml(more).as_object().unwrap() {
        pod["spec"][list] = [items(&pod["spec"][list]), items(entries)].concat().into();
    }
    let Tailored { pod, warnings, .. } = apply(&pod, &[&agent]);
    assert_eq!(apply(&pod, &[&agent]).pod, pod, "a second run changed the pod");
    let options = items(&pod["spec"]["containers"][0]["env"]).iter().find(|it| name_of(it) == "JAVA_TOOL_OPTIONS");
    (text(&options.unwrap()["value"]).to_owned(), pod, warnings.join("\n"))
}

#[test]
fn agent_is_skipped_where_the_pod_keeps_its_file_out() {
    const OWN: &str = "{volumes: [{name: own, emptyDir: {}}]}";
    let (options, _, warnings) = under_the_agent("{name: own, mountPath: /otel-config}", OWN);
    assert_eq!((&*options, &*warnings), ("-Xmx1g -javaagent:/otel/javaagent.jar", ""));
    for (mounts, more, cause) in [
        ("{name: own, mountPath: /otel}", OWN, "not mounted at /otel"),
        ("{name: own, mountPath: //otel/.}", OWN, "not mounted at /otel"),
        ("{name: own, mountPath: otel}", OWN, "not mounted at /otel"),
        ("{name: own, mountPath: /otel/conf}", OWN, "not mounted at /otel"),
        (
            "{name: otel-agent, mountPath: /etc/otel}",
            "{volumes: [{name: otel-agent, configMap: {name: c}}]}",
            "volume otel-agent",
        ),
        (
            "{name: otel-agent, mountPath: /otel, subPath: x}",
            "{volumes: [{name: otel-agent, emptyDir: {sizeLimit: 200Mi}}]}",
            "not mounted",
        ),
        ("", "{containers: [{name: otel-agent, image: collector}]}", "init container otel-agent"),
        ("", "{initContainers: [{name: otel-agent, image: own, command: ['true']}]}", "init container otel-agent"),
    ] {
        let (options, pod, warnings) = under_the_agent(mounts, more);
        assert!(options == "-Xmx1g" && warnings.contains(cause), "{mounts} {more}: {options}: {warnings}");
        let own = yaml(more);
        assert_eq!(
            (&pod["spec"]["initContainers"], &pod["spec"]["volumes"]),
            (&own["initContainers"], &own["volumes"])
        );
        assert_eq!(items(&pod["spec"]["containers"][0]["volumeMounts"]), items(&yaml(&format!("[{mounts}]"))));
    }
}

/// Its init container fills a volume at `/opt/agent`. `F` has a value, and `ABSENT` has none.
fn agent(file: &str, image: &str, source: &str) -> AcceptedPolicy {
    let variables = [("F", ", default: /opt/agent/lib/a.jar"), ("ABSENT", "")]
        .into_iter()
        .filter(|(name, _)| [file, image, source].concat().contains(&format!("$({name})")))
        .map(|(name, default)| format!("{{name: {name}, from: [{{podAnnotation: absent}}]{default}}}"));
    let spec = format!(
        "{{variables: [{}], template: {{spec: {{volumes: [{{name: files, {source}}}],
          initContainers: [{{name: fill, image: '{image}', command: [cp], volumeMounts: [{{name: files, mountPath: /to}}]}}],
          containers: [{{name: primary, volumeMounts: [{{name: files, mountPath: /opt//agent}}],
            env: [{{name: OPT, value: /opt}}, {{name: DIR, value: $(OPT)/agent}}, {{name: X, value: '$(X) -a:{file}'}}]}}]}}}}}}",
        Vec::from_iter(variables).join(", ")
    );
    policy("agent", &spec)
}

/// Why the extension is skipped in a container with a mount of its own at this path. The init container goes with it.
fn skip_of_extension(policies: &[AcceptedPolicy], own_path: &str) -> Option<SkipReason> {
    let mut pod =
        app(&format!("env: [{{name: X, value: -own}}], volumeMounts: [{{name: own, mountPath: {own_path}}}]"));
    pod["spec"]["volumes"] = yaml("[{name: own, emptyDir: {}}]");
    let Tailored { pod, notes, .. } = created(&policy_set(policies.to_vec()), &pod);
    assert_eq!(apply(&pod, &Vec::from_iter(policies)).pod, pod, "a second run changed the pod");
    let reason = notes.iter().filter(|note| note.path == "spec.containers[app].env[X]").find_map(Note::skip);
    let value = items(&pod["spec"]["containers"][0]["env"]).iter().find(|it| name_of(it) == "X").unwrap();
    assert_eq!([value["value"] == "-own", pod["spec"]["initContainers"].is_null()], [reason.is_some(); 2], "{pod}");
    reason.map(|skip| skip.reason)
}

#[test]
fn file_is_known_however_its_path_is_put_together() {
    for file in
        ["/opt/agent/lib/a.jar", "/opt/./agent//lib/a.jar", "$(F)", "$(DIR)/lib/a.jar", "$(OPT)/agent/lib/a.jar"]
    {
        let policies = [agent(file, "agent", "emptyDir: {}")];
        for hiding in ["/opt/agent", "/opt/agent/lib"] {
            assert_eq!(skip_of_extension(&policies, hiding), Some(SkipReason::VolumeClash), "{file} under {hiding}");
        }
        for harmless in ["/data", "/opt", "/opt/agent-config", "/opt/agent/logs", "/opt/agent/lib/a.jar"] {
            assert_eq!(skip_of_extension(&policies, harmless), None, "{file} beside {harmless}");
        }
    }
}

#[test]
fn extension_goes_with_a_part_whose_variable_has_no_value() {
    for (image, source) in [("$(ABSENT)", "emptyDir: {}"), ("agent", "configMap: {name: $(ABSENT)}")] {
        let policies = [agent("/opt/agent/a.jar", image, source)];
        assert_eq!(skip_of_extension(&policies, "/data"), Some(SkipReason::NoValue), "{image} {source}");
    }
}

#[test]
fn settings_that_another_mount_brings_into_the_agents_folder_do_not_cost_the_agent() {
    let policies = [agent("/opt/agent/a.jar -c=/opt/agent/conf/a.properties", "agent", "emptyDir: {}")];
    assert_eq!(skip_of_extension(&policies, "/opt/agent/conf"), None);
}

#[test]
fn init_container_that_is_switched_off_beside_one_that_runs_is_optional() {
    let filler = |name: &str, image: &str, mount: &str| {
        format!("{{name: {name}, image: '{image}', volumeMounts: [{{name: files, mountPath: /to, {mount}}}]}}")
    };
    for (mount_of_running, expected) in [("", None), ("readOnly: true", Some(SkipReason::NoValue))] {
        let spec = format!(
            "{{variables: [{{name: ABSENT, from: [{{podAnnotation: absent}}]}}],
              template: {{spec: {{volumes: [{{name: files, emptyDir: {{}}}}], initContainers: [{}, {}],
                containers: [{{name: primary, volumeMounts: [{{name: files, mountPath: /agent}}],
                  env: [{{name: X, value: '$(X) -a:/agent/a.jar'}}]}}]}}}}}}",
            filler("plugin", "$(ABSENT)", ""),
            filler("running", "agent", mount_of_running),
        );
        assert_eq!(skip_of_extension(&[policy("agent", &spec)], "/data"), expected, "{mount_of_running}");
    }
}

#[test]
fn extension_goes_if_another_policy_keeps_the_init_container_from_the_volume() {
    let changed = |field: &str| {
        format!(
            "override: {{spec: {{initContainers: [{{name: fill, volumeMounts: [{{name: files, mountPath: /to, {field}}}]}}]}}}}"
        )
    };
    for other in
        ["remove: ['initContainers[fill].volumeMounts']", &changed("readOnly: true"), &changed("subPathExpr: a")]
    {
        let policies = [agent("/opt/agent/a.jar", "agent", "emptyDir: {}"), policy("other", other)];
        assert_eq!(skip_of_extension(&policies, "/data"), Some(SkipReason::NameInUse), "{other}");
    }
}
