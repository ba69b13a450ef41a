//! Joins the several files that can describe one Python package.

use std::collections::BTreeSet;

use super::{Language, Manifest, Manifests, Package, paths, pyproject, setuptools};
use crate::source::storage::text_of;
use crate::source::{Dependency, MAX_DATA_BYTES};

/// What the files have said so far. The first to give a name or version wins.
#[derive(Default)]
pub struct Facts {
    pub package: Package,
    /// It can be built into a distribution.
    pub is_built: bool,
    pub is_private: bool,
    has_library_classifier: bool,
}

pub fn read(manifests: &Manifests<'_>, paths: &[&str]) -> Option<Package> {
    const BY_AUTHORITY: [&str; 6] =
        ["pyproject.toml", "setup.cfg", "setup.py", "PKG-INFO", "METADATA", "requirements.txt"];
    let mut paths = paths.to_vec();
    paths.sort_by_key(|path| {
        BY_AUTHORITY.iter().position(|&name| name == paths::split(path).1).unwrap_or(usize::MAX)
    });

    let mut facts = Facts::default();
    let mut is_package = false;
    for manifest in paths.iter().filter_map(|path| manifests.open(path)) {
        match paths::split(&manifest.path).1 {
            "pyproject.toml" => pyproject::read(&manifest, &mut facts),
            "setup.cfg" | "entry_points.txt" => setuptools::read_ini(&manifest, &mut facts),
            // Many an application has a module of this name.
            "setup.py" if !setuptools::is_setup_script(&manifest.text) => continue,
            "setup.py" => setuptools::read_script(&manifest, &mut facts),
            "PKG-INFO" | "METADATA" => read_metadata(&manifest, &mut facts),
            _ => read_requirements(manifests, &manifest, &mut facts),
        }
        is_package = true;
    }
    let is_published = facts.package.name.is_some() && facts.is_built && !facts.is_private;
    let is_library = is_published && (facts.package.commands.is_empty() || facts.has_library_classifier);
    is_package.then_some(Package { is_library, ..facts.package })
}

impl Facts {
    pub fn set_name(&mut self, name: Option<&str>) {
        self.package.name = self.package.name.take().or(name.map(str::to_owned));
    }

    pub fn set_version(&mut self, version: Option<&str>) {
        self.package.version = self.package.version.take().or(version.map(str::to_owned));
    }

    pub fn add_classifier(&mut self, classifier: &str) {
        self.is_private |= classifier.starts_with("Private ::");
        self.has_library_classifier |= classifier.contains(":: Libraries") || classifier == "Typing :: Typed";
    }

    /// `name = module:function`.
    pub fn add_command(&mut self, line: &str) {
        if let Some((name, target)) = line.split_once('=') {
            self.package.commands.push((name.trim().to_owned(), target.trim().to_owned()));
        }
    }

    pub fn add_requirement(&mut self, manifest: &Manifest, text: &str, offset: usize) {
        let Some((name, requirement)) = parse_requirement(text) else { return };
        self.package.dependencies.push(manifest.dependency(name, requirement, offset));
    }

    /// Narrows a dependency that has been added. False if there is none, or the text has a marker.
    pub fn constrain(&mut self, text: &str, is_meant: impl Fn(&Dependency) -> bool) -> bool {
        let Some((name, bound)) = parse_requirement(text).filter(|_| !text.contains(';')) else {
            return false;
        };
        let mut all = self.package.dependencies.iter_mut();
        let Some(known) = all.find(|known| known.name == name && is_meant(known)) else { return false };
        let bounds = [known.requirement.as_str(), bound];
        known.requirement = bounds.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(",");
        true
    }
}

/// `name[extra] >=1.2 ; marker` (PEP 508). None for anything else, such as an option or a bare URL.
fn parse_requirement(text: &str) -> Option<(String, &str)> {
    let text = text.trim();
    let is_in_name = |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
    let (name, rest) = text.split_at(text.find(|character| !is_in_name(character)).unwrap_or(text.len()));
    let rest = rest.split(';').next().unwrap_or_default().trim();
    let rest = if rest.starts_with('[') { rest.split_once(']').map_or("", |(_, rest)| rest) } else { rest };
    let requirement = rest.trim_matches([' ', '\t', '(', ')']);
    (name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && (requirement.is_empty() || requirement.starts_with(['<', '>', '=', '!', '~', '@'])))
    .then(|| (Language::Python.normalise_package(name), requirement))
}

/// A line without its comment and its options.
fn requirement_on(line: &str) -> &str {
    line.split(['#', '\\']).next().and_then(|line| line.split(" --").next()).unwrap_or_default()
}

fn read_requirements(manifests: &Manifests<'_>, manifest: &Manifest, facts: &mut Facts) {
    let mut constraints = BTreeSet::new();
    for (offset, line) in manifest.numbered_lines() {
        let line = requirement_on(line);
        if let Some(path) = line.strip_prefix("-c").or(line.strip_prefix("--constraint")) {
            constraints.extend(paths::normalise(&paths::join(
                paths::split(&manifest.path).0,
                path.trim_matches([' ', '=']),
            )));
        } else if !facts.constrain(line, |known| known.manifest == manifest.path) {
            facts.add_requirement(manifest, line, offset);
        }
    }
    for path in constraints {
        let text = text_of(&path, manifests.storage.read(&path, MAX_DATA_BYTES)).unwrap_or_default();
        text.lines().for_each(|line| _ = facts.constrain(requirement_on(line), |_| true));
    }
}

/// The headers of a built distribution. The description follows the first empty line.
fn read_metadata(manifest: &Manifest, facts: &mut Facts) {
    facts.is_built = true;
    for (offset, line) in manifest.numbered_lines().take_while(|(_, line)| !line.is_empty()) {
        match line.split_once(':').map(|(key, value)| (key, value.trim())) {
            Some(("Name", name)) => facts.set_name(Some(name)),
            Some(("Version", version)) => facts.set_version(Some(version)),
            Some(("Classifier", classifier)) => facts.add_classifier(classifier),
            Some(("Requires-Dist", requirement)) => facts.add_requirement(manifest, requirement, offset),
            _ => {}
        }
    }
}
