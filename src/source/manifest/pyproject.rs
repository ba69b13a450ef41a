//! `pyproject.toml`, in the standard form and in Poetry's.

use super::python::Facts;
use super::toml_file::{self, Node, entries, flag, get, items, string};
use super::{Language, Manifest};

pub fn read(manifest: &Manifest, facts: &mut Facts) {
    let Some(document) = &toml_file::parse(&manifest.text) else { return };
    for table in ["project", "tool.poetry"].into_iter().filter_map(|keys| get(document, keys)) {
        facts.set_name(string(table, "name"));
        facts.set_version(string(table, "version"));
        for (name, target) in entries(get(table, "scripts")).chain(entries(get(table, "gui-scripts"))) {
            if let Some(target) = target.get_ref().as_str() {
                facts.package.commands.push((name.to_owned(), target.to_owned()));
            }
        }
        for classifier in items(get(table, "classifiers")).filter_map(|item| item.get_ref().as_str()) {
            facts.add_classifier(classifier);
        }
    }
    facts.is_built |= get(document, "build-system").is_some();
    facts.is_private |= ["tool.uv.package", "tool.poetry.package-mode"]
        .iter()
        .any(|keys| flag(document, keys) == Some(false));

    // What the product needs comes before what its extras and its developers need.
    add_list(manifest, get(document, "project.dependencies"), facts);
    add_poetry_table(manifest, get(document, "tool.poetry.dependencies"), facts);
    for groups in ["project.optional-dependencies", "dependency-groups"] {
        entries(get(document, groups)).for_each(|(_, list)| add_list(manifest, Some(list), facts));
    }
    add_list(manifest, get(document, "tool.uv.dev-dependencies"), facts);
    add_poetry_table(manifest, get(document, "tool.poetry.dev-dependencies"), facts);
    for (_, group) in entries(get(document, "tool.poetry.group")) {
        add_poetry_table(manifest, get(group, "dependencies"), facts);
    }
    for keys in ["tool.uv.constraint-dependencies", "tool.uv.override-dependencies"] {
        for bound in items(get(document, keys)).filter_map(|item| item.get_ref().as_str()) {
            facts.constrain(bound, |_| true);
        }
    }
}

fn add_list(manifest: &Manifest, list: Option<&Node<'_>>, facts: &mut Facts) {
    for item in items(list) {
        facts.add_requirement(manifest, item.get_ref().as_str().unwrap_or_default(), item.span().start);
    }
}

fn add_poetry_table(manifest: &Manifest, table: Option<&Node<'_>>, facts: &mut Facts) {
    for (name, value) in entries(table).filter(|&(name, _)| name != "python") {
        let alternatives: Vec<_> = items(Some(value)).map(toml_file::requirement).collect();
        let requirement =
            if alternatives.is_empty() { toml_file::requirement(value) } else { &alternatives.join(" || ") };
        let name = Language::Python.normalise_package(name);
        facts.package.dependencies.push(manifest.dependency(name, requirement, value.span().start));
    }
}
