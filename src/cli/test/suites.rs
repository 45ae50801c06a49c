//! Finds the `Test`s among other files, and refuses one that could pass by accident.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::api::{self, FieldProblem};
use crate::manifest::schema::{self, Strictness, UnknownFields, known, resource};
use crate::manifest::test_file::{self, TEST_KIND, TestCase, TestFile};
use crate::manifest::{self, Findings, Manifest};
use crate::pod::{entries, items};
use crate::policy::{pod_fragment_problems, slips};

pub struct Suite {
    pub manifest: Manifest,
    files: Vec<PathBuf>,
    /// Those that are sound, each with its position.
    pub cases: Vec<(usize, TestCase)>,
}

impl Suite {
    /// The files to read, and the namespace of the objects there that name none.
    pub fn input(&self) -> (&[PathBuf], &str) {
        (&self.files, self.manifest.namespace().unwrap_or("default"))
    }
}

pub fn find(paths: &[PathBuf]) -> (Vec<Suite>, Findings) {
    let mut with_tests = HashSet::new();
    let mut others = HashSet::new();
    // A file of ours that mentions no Test is read too, since it may hold a misspelt one.
    let mut is_wanted = |name: &str, text: &str| {
        let files = if mentions_a_test(text) || text.contains(api::GROUP) && text.contains("\ncases:") {
            &mut with_tests
        } else if text.contains(api::GROUP) {
            &mut others
        } else {
            return false;
        };
        files.insert(name.to_owned())
    };
    let mut own = Findings::default();
    let (suites, mut findings) = manifest::search(paths, &mut is_wanted, |objects, _| {
        Vec::from_iter(objects.filter_map(|object| read(object, &mut own)))
    });
    findings.errors.retain(|error| !others.contains(&*error.file));
    own.errors.append(&mut findings.errors);
    (suites, own)
}

/// Whether the text has `kind: Test`, in YAML or in JSON.
fn mentions_a_test(text: &str) -> bool {
    text.split("kind").skip(1).any(|rest| {
        let value = rest.trim_start_matches(['"', '\'', ' ']).strip_prefix(':').unwrap_or_default();
        let after = value.trim_start_matches(['"', '\'', ' ', '\t']).strip_prefix(TEST_KIND);
        after.is_some_and(|after| !after.starts_with(char::is_alphanumeric))
    })
}

fn read(manifest: Manifest, findings: &mut Findings) -> Option<Suite> {
    if manifest.kind() != TEST_KIND {
        let is_unknown = manifest.group() == api::GROUP && known::ours(manifest.kind()).is_none();
        findings.errors.extend(is_unknown.then(|| resource::unknown_kind(&manifest)));
        return None;
    }
    if manifest.api_version() != api::API_VERSION {
        // Kyverno and Chainsaw have a kind of this name too.
        let is_meant = manifest.group().is_empty() || api::nearest(manifest.group(), [api::GROUP]).is_some();
        findings
            .errors
            .extend(is_meant.then(|| manifest.diagnose("apiVersion", format!("a Test has {}", api::API_VERSION))));
        return None;
    }
    findings.errors.extend(manifest.impossible_namespace());
    let mut checked = schema::check(
        &manifest,
        test_file::schema(),
        Strictness { unknown: UnknownFields::Refuse, lenient: false },
        findings,
    );
    // The check leaves a null for each entry that it has refused. Without those, the rest can be checked too.
    let cases = checked.value.get_mut("cases").and_then(Value::as_array_mut).into_iter().flatten();
    let lists =
        cases.filter_map(Value::as_object_mut).flat_map(|case| case.values_mut()).filter_map(Value::as_array_mut);
    lists.for_each(|list| list.retain(|entry| !entry.is_null()));
    let parsed = manifest.parse_value(&checked.value);
    let TestFile { files, cases } =
        parsed.map_err(|error| findings.errors.extend(checked.is_clean().then_some(error))).ok()?;
    let mut problems = Vec::new();
    if cases.is_empty() {
        problems.push(FieldProblem::new("cases", "the list is empty, so nothing would be tested; add a case"));
    }
    if files.is_empty() {
        problems.push(FieldProblem::new("files", "the list is empty; name the file or the folder with the policies"));
    }
    let folder =
        Path::new(manifest.file()).parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let mut files = Vec::from_iter(files.iter().map(|file| folder.join(file)));
    for (index, file) in files.iter().enumerate().filter(|(_, file)| !file.exists()) {
        let message = format!("there is no {}; a path here is relative to this file", file.display());
        problems.push(FieldProblem::new(format!("files[{index}]"), message));
    }
    if !problems.is_empty() {
        files.clear();
    }
    let mut sound = Vec::new();
    for (index, case) in cases.into_iter().enumerate().filter_map(|(index, case)| Some((index, case?))) {
        let of_case = problems_of(&case, &format!("cases[{index}]"));
        sound.extend(of_case.is_empty().then_some((index, case)));
        problems.extend(of_case);
    }
    let new = problems.iter().filter(|problem| !checked.explains(problem));
    findings.errors.extend(new.map(|problem| manifest.diagnose(&problem.path, &problem.message)));
    (!files.is_empty()).then_some(Suite { manifest, files, cases: sound })
}

fn problems_of(case: &TestCase, path: &str) -> Vec<FieldProblem> {
    let mut problems = Vec::new();
    if case.object.is_some() == case.pod.is_some() {
        problems.push(FieldProblem::new(path, "a case is about one pod; give it either object or pod"));
    }
    if case.pod.as_ref().is_some_and(|pod| items(&pod["spec"]["containers"]).is_empty()) {
        problems.push(FieldProblem::new(format!("{path}.pod.spec"), "a pod has at least one container; add one"));
    }
    if case.has.is_none()
        && case.lacks.is_empty()
        && case.policies.is_none()
        && case.unchanged != Some(true)
        && case.skips.is_none()
    {
        problems.push(FieldProblem::new(
            path,
            "it expects nothing; give it has, lacks, policies, skips or unchanged: true",
        ));
    }
    problems.extend(case.has.iter().flat_map(|fragment| pod_fragment_problems(fragment, &format!("{path}.has"))));
    case.has.iter().for_each(|fragment| empty_lists(fragment, &format!("{path}.has"), &mut problems));
    for (index, fragment) in case.lacks.iter().enumerate() {
        let path = format!("{path}.lacks[{index}]");
        problems.extend(pod_fragment_problems(fragment, &path).into_iter().chain(slips::in_fragment(fragment, &path)));
    }
    problems
}

/// An empty list asks nothing of a pod, though it reads as if it asked for no entries.
fn empty_lists(fragment: &Value, path: &str, problems: &mut Vec<FieldProblem>) {
    if fragment.as_array().is_some_and(Vec::is_empty) {
        problems.push(FieldProblem::new(
            path,
            "every pod fits an empty list; to expect no entry, put \"*\" for the list in lacks",
        ));
    }
    entries(fragment).for_each(|(field, value)| empty_lists(value, &format!("{path}.{field}"), problems));
    items(fragment)
        .iter()
        .enumerate()
        .for_each(|(index, entry)| empty_lists(entry, &format!("{path}[{index}]"), problems));
}
