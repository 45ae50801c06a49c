//! The operator can create any pod, so an Environment must not be a way around RBAC.

use super::*;

pub async fn overlay_needs_the_right_to_create_deployments(t: &Sandbox) -> Result<()> {
    const WHY: &str = "may create Deployments";
    let rule =
        json!({"apiGroups": ["podtailor.dev"], "resources": ["environments", "environments/scale"], "verbs": ["*"]});
    t.create(json!({"kind": "Role", "metadata": {"name": "author"}, "rules": [rule]})).await?;
    let author = t.user_with("Role", "author", KIND).await?;

    let podspec = json!({"podspec": {"serviceAccountName": "admin"}});
    let overlays = [
        json!({"runtime": podspec}),
        json!({"builder": idle_builder().with(podspec.clone())}),
        json!({"runtime": {"container": {"securityContext": {"privileged": true}}}}),
        json!({"runtime": {"metadata": {"labels": {"trusted": "yes"}}}}),
        json!({"imagepullsecret": "registry"}),
    ];
    for overlay in &overlays {
        ensure_forbidden(author.create(app(overlay.clone())).await, WHY)?;
    }

    roll_out(&author, &app(json!({"version": 3, "builder": idle_builder(), "runtime": {"podspec": {}}}))).await?;
    edit(&author, json!({"runtime": {"image": OTHER_BUSYBOX}})).await?;
    for overlay in overlays {
        ensure_forbidden(edit(&author, overlay).await, WHY)?;
    }

    edit(&t.user_with("ClusterRole", "edit", KIND).await?, json!({"runtime": podspec})).await?;
    for change in [
        json!({"runtime": {"image": BUSYBOX}}),
        json!({"runtime": {"podspec": null}}),
        json!({"version": null}),
        json!({"terminationGracePeriod": 5}),
    ] {
        ensure_forbidden(edit(&author, change).await, WHY)?;
    }
    edit(&author, json!({"poolsize": 1, "suspend": true})).await?;
    author.patch(KIND, "app/scale", json!({"spec": {"replicas": 0}})).await?;
    edit(&author, json!({"suspend": null})).await?;
    author.patch(KIND, APP, json!({"metadata": {"labels": {"team": "shop"}}})).await?;
    t.wait_ready(KIND, APP).await?;
    assert_eq!(image(&t.get("Deployment", RUNTIME).await?), OTHER_BUSYBOX);
    Ok(())
}

pub async fn built_in_roles_gain_the_matching_rights(t: &Sandbox) -> Result<()> {
    let viewer = t.user_with("ClusterRole", "view", KIND).await?;
    ensure_forbidden(viewer.create(app(json!({}))).await, "cannot create")?;
    for role in ["edit", "admin"] {
        let editor = t.user_with("ClusterRole", role, KIND).await?;
        editor.create(environment(role, json!({"runtime": {"container": {"tty": true}}}))).await?;
        let (scale, status) = (format!("{role}/scale"), format!("{role}/status"));
        editor.patch(KIND, &scale, json!({"spec": {"replicas": 0}})).await?;
        ensure_forbidden(editor.patch(KIND, &status, json!({"status": {"replicas": 9}})).await, "cannot patch")?;
        viewer.get(KIND, &scale).await?;
        editor.delete(KIND, role).await?;
    }
    Ok(())
}

pub async fn service_and_budget_need_the_right_to_create_them(t: &Sandbox) -> Result<()> {
    let rule =
        |groups: &[&str], resources: &[&str]| json!({"apiGroups": groups, "resources": resources, "verbs": ["*"]});
    let service = json!({"service": {"type": "NodePort", "ports": [{"port": 80}]}});
    let budget = json!({"disruptionBudget": {"maxUnavailable": 0}});
    for (resource, allowed, other, why) in [
        ("services", &service, &budget, "may create PodDisruptionBudgets"),
        ("poddisruptionbudgets", &budget, &service, "may create Services"),
    ] {
        let rules =
            [rule(&["podtailor.dev", "apps"], &["environments", "deployments"]), rule(&["", "policy"], &[resource])];
        t.create(json!({"kind": "Role", "metadata": {"name": resource}, "rules": rules})).await?;
        let author = t.user_with("Role", resource, KIND).await?;
        ensure_forbidden(author.create(environment(resource, json!({"runtime": other}))).await, why)?;
        author.create(environment(resource, json!({"runtime": allowed}))).await?;
        let builder = json!({"spec": {"builder": idle_builder().with(other.clone())}});
        ensure_forbidden(author.patch(KIND, resource, builder.clone()).await, why)?;
        t.patch(KIND, resource, builder).await?;
        ensure_forbidden(author.patch(KIND, resource, json!({"spec": {"builder": null}})).await, why)?;
        author.patch(KIND, resource, json!({"spec": {"suspend": true}})).await?;
    }
    Ok(())
}
