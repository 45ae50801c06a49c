//! Gives a case's pod its policies, and compares the result with what the case expects.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::api::{FieldProblem, Kind, nearest};
use crate::cli::CommandError;
use crate::cli::preview::{Contents, NextPod, PackedItem, PolicyContext};
use crate::cli::target::Target;
use crate::inventory::PodSource;
use crate::manifest::schema::UnknownFields;
use crate::manifest::test_file::TestCase;
use crate::manifest::{self, Findings};
use crate::merge::Note;
use crate::pod::defaults::with_server_defaults;
use crate::pod::{abridged, differences, is_unset};
use crate::policy::fragment::{Misfit, PodToMatch};

/// Of a value in a failure, in bytes.
const LONGEST_VALUE: usize = 300;

/// What a Test's files hold.
pub struct TestBed {
    context: PolicyContext,
    namespace: String,
    /// By `KIND/NAME`, then by namespace.
    objects: HashMap<Target, HashMap<String, PackedItem>>,
}

impl TestBed {
    /// None if the files have errors, which are added to `findings`.
    pub fn read(files: &[PathBuf], namespace: &str, findings: &mut Findings) -> Result<Option<Self>, CommandError> {
        let (mut contents, mut found) = manifest::read(files, true, |objects, findings| {
            Contents::read(objects, namespace, UnknownFields::Refuse, findings)
        });
        findings.notes.append(&mut found.notes);
        if !found.errors.is_empty() {
            findings.errors.append(&mut found.errors);
            return Ok(None);
        }
        if contents.policies.is_empty()
            && !contents.items.iter().any(|item| matches!(item, PackedItem::Environment(..)))
        {
            let names = files.iter().map(|file| file.display()).join(", ");
            return Err(format!(
                "there is no policy in {names}, so nothing would be tested; add the policies to the Test's files"
            )
            .into());
        }
        let mut objects = HashMap::<_, HashMap<_, _>>::new();
        for item in std::mem::take(&mut contents.items) {
            let Some((target, namespace)) = item.address() else { continue };
            objects.entry(target).or_default().insert(namespace, item);
        }
        let context = PolicyContext::of_input(contents);
        context.policies.all().try_for_each(|policy| context.sources.check(policy))?;
        Ok(Some(Self { context, namespace: namespace.to_owned(), objects }))
    }

    /// The names of those that could change a pod.
    pub fn policies(&self) -> impl Iterator<Item = &str> {
        self.context.policies.all().filter(|policy| !policy.settings().only_copies).map(|policy| policy.name())
    }

    /// The failures, each with its path within the case. An error is about the case's `object`. It adds the names of
    /// the policies that apply to `applied`.
    pub fn judge(&self, case: &TestCase, applied: &mut BTreeSet<String>) -> Result<Vec<FieldProblem>, String> {
        let workload = self.subject(case)?;
        let NextPod { policies, mut tailored, .. } = self.context.tailor_next_pod(&workload);
        let names = BTreeSet::from_iter(policies.iter().map(|policy| policy.name().to_owned()));
        let namespace = workload.namespace();
        if !is_unset(&tailored.pod["spec"]["ephemeralContainers"]) {
            self.context.tailor_debug_containers(&mut tailored, namespace);
        }
        let stored = with_server_defaults(self.context.received(&tailored.pod, namespace));
        let mut failures = fragment_failures(case, &PodToMatch::new(&stored, namespace));
        if let Some(expected) = &case.policies {
            // A team policy can be named with or without its namespace.
            let in_full = |name: &String| {
                Some(format!("{namespace}/{name}")).filter(|it| names.contains(it) && !names.contains(name))
            };
            let expected =
                BTreeSet::from_iter(expected.iter().map(|name| in_full(name).unwrap_or_else(|| name.clone())));
            let message =
                || format!("expected [{}] to apply, found [{}]", expected.iter().join(", "), names.iter().join(", "));
            failures.extend((expected != names).then(|| FieldProblem::new(".policies", message())));
        }
        let changes = case
            .unchanged
            .map(|expected| (expected, differences(&workload.next_pod(), &tailored.pod).into_iter().next()));
        failures.extend(
            match changes {
                Some((true, Some(change))) => {
                    Some(format!("{}: expected {}, found {}", change.path, shown(&change.old), shown(&change.new)))
                }
                Some((false, None)) => Some("expected a change, found none".to_owned()),
                _ => None,
            }
            .map(|message| FieldProblem::new(".unchanged", message)),
        );
        failures.extend(skip_failures(case, &tailored.notes));
        failures.extend(tailored.refusal.map(|why| FieldProblem::new("", why)));
        applied.extend(names);
        Ok(failures)
    }

    fn subject(&self, case: &TestCase) -> Result<PodSource, String> {
        let Some(address) = &case.object else {
            let mut pod = json!({"metadata": {"namespace": self.namespace}});
            json_patch::merge(&mut pod, case.pod.as_ref().unwrap_or(&Value::Null));
            return PodSource::new(Kind::POD, pod).ok_or_else(String::new);
        };
        let (namespace, target) = match address.split_once('/') {
            Some((namespace, target)) if target.contains('/') => (Some(namespace), target),
            _ => (None, address.as_str()),
        };
        let target: Target = target.parse()?;
        let places = self.objects.get(&target).into_iter().flatten();
        match Vec::from_iter(places.filter(|(place, _)| namespace.is_none_or(|namespace| namespace == *place)))[..] {
            // An Environment's runtime comes first.
            [(_, item)] => {
                item.unpack().into_workloads().into_iter().next().ok_or_else(|| format!("{address} makes no pod"))
            }
            [] => {
                let names = self
                    .objects
                    .keys()
                    .filter(|it| it.kind == target.kind && **it != target)
                    .map(|it| it.name.as_str());
                let advice = nearest(&target.name, names)
                    .map_or("add its file to files".to_owned(), |name| format!("did you mean {name:?}?"));
                Err(format!("the files have no {address}; {advice}"))
            }
            ref several => {
                let namespaces = several.iter().map(|(namespace, _)| namespace).sorted().join(", ");
                Err(format!("the files have one in each of {namespaces}; write NAMESPACE/{target}"))
            }
        }
    }
}

fn shown(value: &Value) -> String {
    if is_unset(value) && !value.is_string() {
        "nothing".to_owned()
    } else {
        abridged(&value.to_string(), LONGEST_VALUE)
    }
}

fn fragment_failures(case: &TestCase, pod: &PodToMatch<'_>) -> Vec<FieldProblem> {
    let lacking = case.has.iter().filter_map(|fragment| pod.misfit(fragment)).map(
        |Misfit { written_path, wanted, found, .. }| {
            FieldProblem::new(
                format!(".has{written_path}"),
                format!("expected {}, found {}", abridged(&wanted.to_string(), LONGEST_VALUE), shown(&found)),
            )
        },
    );
    let unwanted = case.lacks.iter().enumerate().filter(|(_, fragment)| pod.fits(fragment));
    let unwanted = unwanted.map(|(index, fragment)| {
        FieldProblem::new(format!(".lacks[{index}]"), format!("the pod has {}", shown(fragment)))
    });
    lacking.chain(unwanted).collect()
}

fn skip_failures(case: &TestCase, notes: &[Note]) -> Vec<FieldProblem> {
    let skips = notes.iter().filter_map(|note| Some((note.skip()?, note.warning()?)));
    let mut missing = BTreeSet::from_iter(case.skips.iter().flatten());
    let mut failures = Vec::new();
    for (skip, warning) in skips {
        missing.remove(&skip.reason);
        if !case.skips.as_ref().map_or(skip.is_quiet(), |expected| expected.contains(&skip.reason)) {
            failures.push(format!("{warning}. If that is meant, list {} in skips", skip.reason));
        }
    }
    failures
        .extend(missing.into_iter().map(|reason| format!("expected a part to be skipped for {reason}, found none")));
    let path = if case.skips.is_some() { ".skips" } else { "" };
    failures.into_iter().map(|message| FieldProblem::new(path, message)).collect()
}
