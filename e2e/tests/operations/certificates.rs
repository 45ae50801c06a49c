//! The certificate changes under a load of fail-closed pod creations.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use podtailor::operator::webhook::certificates::Pem;
use time::OffsetDateTime;

use super::load::Guard;
use super::replica::{self, HOST, Replica, SECRET, secret};
use crate::harness::*;

const DAY: Duration = Duration::from_secs(24 * 3600);

/// Valid for ten days, of which `age` has passed.
fn certificate(age: Duration) -> Result<Pem> {
    Ok(Pem::issue(vec![HOST.to_owned()], OffsetDateTime::now_utc() - age, 10 * DAY)?)
}

/// Waits until the Secret holds none of `earlier`, and every replica serves what it holds.
async fn next_certificate(t: &Sandbox, name: &str, earlier: &[&Pem]) -> Result<Pem> {
    eventually("every replica to serve a new certificate", async || {
        let pem = secret(t, name).await?;
        ensure!(earlier.iter().all(|old| old.certificate != pem.certificate), "the Secret has an earlier one");
        for replica in Replica::all(t).await? {
            replica.connect(&pem.authority, "http/1.1").await?;
        }
        Ok(pem)
    })
    .await
}

/// Fails if a new connection would: the configuration must trust whatever each replica serves, at every moment.
async fn watch_handshakes(t: &Sandbox, configuration: &str) -> Result<()> {
    let replicas = Replica::all(t).await?;
    loop {
        let before = t.get("MutatingWebhookConfiguration", configuration).await?;
        for replica in &replicas {
            let Err(error) = replica.connect(&bundle_of(&before)?, "http/1.1").await else { continue };
            // On a busy machine, a whole rotation can pass between the two requests.
            let after = t.get("MutatingWebhookConfiguration", configuration).await?;
            ensure!(bundle_of(&after)? != bundle_of(&before)?, "{} is not trusted: {error}", replica.name);
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

fn bundle_of(configuration: &Value) -> Result<String> {
    Ok(String::from_utf8(BASE64_STANDARD.decode(configuration["webhooks"][0]["clientConfig"]["caBundle"].text())?)?)
}

/// The API server keeps its connections, so pod creations alone would not meet a certificate that nobody trusts.
async fn without_a_failed_request(
    t: &Sandbox,
    guard: &Guard<'_>,
    change: impl Future<Output = Result<()>>,
) -> Result<()> {
    let configuration = guard.configuration();
    tokio::select! {
        tally = guard.under_load(change) => tally?.expect_flawless(),
        fault = watch_handshakes(t, &configuration) => fault,
    }
}

pub async fn renewed_deleted_and_corrupt_secrets_fail_no_request(t: &Sandbox) -> Result<()> {
    let guard = Guard::install(t).await?;
    let suspended = t.apply_policy("suspended", json!({"selector": {"matchLabels": {"never": "set"}}})).await?;
    t.patch("PodDefaults", &suspended, json!({"spec": {"suspend": true}})).await?;
    t.wait_condition("PodDefaults", &suspended, "Suspended=True", "").await?;

    let operator = t.operator();
    without_a_failed_request(t, &guard, async {
        let (first, due) = (secret(t, SECRET).await?, certificate(7 * DAY)?);
        operator.patch("Secret", SECRET, json!({"data": due.to_data()})).await?;
        let renewed = next_certificate(t, SECRET, &[&first, &due]).await?;

        operator.delete("Secret", SECRET).await?;
        let remade = next_certificate(t, SECRET, &[&renewed]).await?;

        operator.patch("Secret", SECRET, json!({"stringData": {"tls.key": "not a key"}})).await?;
        let healed = next_certificate(t, SECRET, &[&remade]).await?;
        let configuration = t.get("MutatingWebhookConfiguration", &configuration_of(&suspended)).await?;
        ensure!(bundle_of(&configuration)?.contains(&healed.authority), "the suspended policy was left behind");
        Ok(())
    })
    .await
}

pub async fn helm_upgrade_to_an_existing_secret_and_its_reload_fail_no_request(t: &Sandbox) -> Result<()> {
    let (guard, operator, name) = (Guard::install(t).await?, t.operator(), t.name("tls"));
    let (own, first) = (secret(t, SECRET).await?, certificate(Duration::ZERO)?);
    operator.create(json!({"kind": "Secret", "metadata": {"name": name}, "data": first.to_data()})).await?;
    // As the manual says: the old pods take the certificate first, so that the new ones are trusted from their start.
    let upgrade = async {
        operator.patch("Secret", SECRET, json!({"data": first.to_data()})).await?;
        ensure!(next_certificate(t, SECRET, &[&own]).await? == first, "the operator replaced it");
        t.install_operator(&[&format!("--set=tls.existingSecret={name}")]).await
    };
    guard.under_load(upgrade).await?.expect_flawless()?;

    without_a_failed_request(t, &guard, async {
        operator.patch("Secret", &name, json!({"stringData": {"tls.key": "not a key"}})).await?;
        let leader = Replica::leader(t).await?;
        eventually("the fault to be logged", async || {
            ensure!(operator.logs(&leader.name, "").await?.contains("its tls.key is missing or is not valid PEM"));
            Ok(())
        })
        .await?;

        // Old enough that the operator would renew one of its own.
        let second = certificate(7 * DAY)?;
        operator.patch("Secret", &name, json!({"data": second.to_data()})).await?;
        ensure!(next_certificate(t, &name, &[&first]).await? == second, "the operator wrote to the Secret");
        Ok(())
    })
    .await
}

pub async fn replicas_that_start_together_agree_on_one_certificate(t: &Sandbox) -> Result<()> {
    let guard = Guard::install(t).await?;
    let old = secret(t, SECRET).await?;
    replica::scale(t, 0).await?;
    t.operator().delete("Secret", SECRET).await?;
    replica::scale(t, 2).await?;

    next_certificate(t, SECRET, &[&old]).await?;
    let mut logs = String::new();
    for replica in Replica::all(t).await? {
        logs += &t.operator().logs(&replica.name, "").await?;
    }
    ensure!(logs.matches("made a new certificate").count() == 1, "{logs}");
    guard.expect_an_edit_to_arrive().await?;
    without_a_failed_request(t, &guard, async { Ok(()) }).await
}
