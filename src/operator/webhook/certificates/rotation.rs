//! When a replica moves from one certificate to the next: the bundle holds both authorities first, and the new
//! certificate is served only once every webhook configuration has that bundle.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use time::OffsetDateTime;

use super::material::Material;

/// The time that API servers get to see a changed configuration.
const TRUST_PROPAGATION: Duration = Duration::from_secs(3);
/// How long a configuration that lacks the new authority can hold back the rest.
const PATIENCE: Duration = Duration::from_secs(300);
/// How long an authority stays in the bundle after this replica has left it, for the other replicas' sake.
const OVERLAP: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Rotation {
    serving: Option<Material>,
    next: Option<NextCertificate>,
    retired: Vec<(Material, OffsetDateTime)>,
}

struct NextCertificate {
    material: Material,
    offered: OffsetDateTime,
    trusted: Option<OffsetDateTime>,
}

impl Rotation {
    pub fn serving(&self) -> Option<&Material> {
        self.serving.as_ref()
    }

    /// Whether time alone can change what is served or published.
    pub fn is_under_way(&self) -> bool {
        self.next.is_some() || !self.retired.is_empty()
    }

    /// Takes what the Secret holds now.
    pub fn offer(&mut self, material: Material, now: OffsetDateTime) {
        if self.next.as_ref().is_some_and(|next| next.material.is(&material)) {
            return;
        }
        // Another replica may have started with the one that is passed over.
        self.retired.extend(self.next.take().map(|next| (next.material, now)));
        match &self.serving {
            None => self.serving = Some(material),
            Some(serving) if serving.is(&material) => {}
            Some(_) => self.next = Some(NextCertificate { material, offered: now, trusted: None }),
        }
    }

    /// `bundles` are the distinct `caBundle` values in the cluster.
    pub fn advance(&mut self, bundles: &[String], now: OffsetDateTime) {
        self.retired.retain(|(_, since)| now - *since < OVERLAP);
        let (Some(serving), Some(next)) = (&self.serving, &mut self.next) else { return };
        let trusts_next = |bundle: &String| next.material.is_trusted_by(bundle);
        // As when a leader that never saw the old certificate has written the bundle.
        let is_left_behind = bundles.iter().any(|bundle| trusts_next(bundle) && !serving.is_trusted_by(bundle));
        next.trusted = bundles.iter().all(trusts_next).then(|| next.trusted.unwrap_or(now));
        let has_propagated = next.trusted.is_some_and(|since| now - since >= TRUST_PROPAGATION);
        if has_propagated || is_left_behind || serving.expires <= now || now - next.offered >= PATIENCE {
            let old = std::mem::replace(&mut self.serving, self.next.take().map(|next| next.material));
            self.retired.extend(old.map(|old| (old, now)));
        }
    }

    /// In base64, and in an order that does not depend on which certificate is served.
    pub fn bundle(&self) -> String {
        let others = self.next.iter().map(|next| &next.material).chain(self.retired.iter().map(|(old, _)| old));
        let authorities = self.serving.iter().chain(others).flat_map(|material| &material.authorities);
        let authorities: std::collections::BTreeSet<_> = authorities.map(String::as_str).collect();
        BASE64_STANDARD.encode(authorities.into_iter().collect::<String>())
    }
}

#[cfg(test)]
mod tests {
    use super::super::material::tests::{material, start};
    use super::*;

    fn at(seconds: u64) -> OffsetDateTime {
        start() + Duration::from_secs(seconds)
    }

    /// A rotation that has just been offered a second certificate, and the bundle from before.
    fn begun() -> (Rotation, String) {
        let mut rotation = Rotation::default();
        rotation.offer(material(), at(0));
        let old = rotation.bundle();
        rotation.offer(material(), at(0));
        (rotation, old)
    }

    fn serves_old(rotation: &Rotation, old: &str) -> bool {
        rotation.serving().unwrap().is_trusted_by(old)
    }

    #[test]
    fn new_certificate_waits_for_every_configuration_and_the_old_authority_goes_last() {
        let (mut rotation, old) = begun();
        let both = rotation.bundle();
        for (second, bundles) in [(0, [&old, &old]), (10, [&both, &old]), (20, [&both, &both]), (22, [&both, &both])] {
            rotation.advance(&bundles.map(String::clone), at(second));
            assert!(serves_old(&rotation, &old) && serves_old(&rotation, &both), "at {second} s");
        }
        rotation.advance(std::slice::from_ref(&both), at(23));
        assert!(!serves_old(&rotation, &old));
        assert_eq!(rotation.bundle(), both);

        rotation.advance(std::slice::from_ref(&both), at(83));
        assert!(!rotation.is_under_way() && rotation.bundle().len() < both.len());
        assert!(rotation.serving().unwrap().is_trusted_by(&rotation.bundle()));
    }

    #[test]
    fn replica_follows_at_once_when_only_the_new_authority_is_trusted() {
        let (mut rotation, old) = begun();
        let new = BASE64_STANDARD.encode(rotation.next.as_ref().unwrap().material.authorities.concat());
        rotation.advance(&[new], at(0));
        assert!(!serves_old(&rotation, &old));
    }

    #[test]
    fn one_stuck_configuration_does_not_hold_the_rotation_for_ever() {
        let (mut rotation, old) = begun();
        rotation.advance(&[rotation.bundle(), old.clone()], at(300));
        assert!(!serves_old(&rotation, &old));
    }
}
