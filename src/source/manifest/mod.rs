//! Reads manifests and lock files into packages. One that cannot be parsed says nothing.

mod cargo;
mod go;
mod lock;
mod npm;
mod pyproject;
mod python;
mod setuptools;
mod toml_file;

use std::collections::BTreeMap;

pub use lock::is_lock_file;
use rayon::prelude::*;

use super::storage::{Storage, text_of};
use super::{Dependency, Language, LineIndex, MAX_DATA_BYTES, Package, PackageId, paths};

/// Whether a file is a manifest or a lock file.
pub fn is_manifest(path: &str) -> bool {
    package_of(path).is_some() || is_lock_file(path)
}

/// The folder and the language of the package that a manifest describes, and the name of its
/// metadata folder if it is one of an installed Python distribution.
fn package_of(path: &str) -> Option<(&str, Language, &str)> {
    let (folder, name) = paths::split(path);
    let (above, folder_name) = paths::split(folder);
    match name {
        "package.json" => Some((folder, Language::TypeScript, "")),
        "go.mod" => Some((folder, Language::Go, "")),
        "Cargo.toml" => Some((folder, Language::Rust, "")),
        "METADATA" | "entry_points.txt" if folder_name.ends_with(".dist-info") => {
            Some((above, Language::Python, folder_name))
        }
        // Left by a build, and often stale.
        _ if folder_name.ends_with(".egg-info") => None,
        "pyproject.toml" | "setup.cfg" | "setup.py" | "PKG-INFO" => Some((folder, Language::Python, "")),
        _ if !name.ends_with(".txt") => None,
        _ if folder_name == "requirements" => Some((above, Language::Python, "")),
        _ if name.starts_with("requirements") || name.ends_with("requirements.txt") => {
            Some((folder, Language::Python, ""))
        }
        _ => None,
    }
}

/// The manifests and lock files of a tree.
struct Manifests<'a> {
    storage: &'a dyn Storage,
    /// Sorted.
    paths: &'a [String],
}

impl Manifests<'_> {
    fn has(&self, path: &str) -> bool {
        self.paths.binary_search_by(|known| known.as_str().cmp(path)).is_ok()
    }

    fn text(&self, path: &str) -> Option<String> {
        self.has(path).then(|| text_of(path, self.storage.read_listed(path, MAX_DATA_BYTES)).ok())?
    }

    fn open(&self, path: &str) -> Option<Manifest> {
        let text = self.text(path)?;
        Some(Manifest { path: path.to_owned(), lines: LineIndex::new(&text), text })
    }
}

struct Manifest {
    path: String,
    text: String,
    lines: LineIndex,
}

impl Manifest {
    fn dependency(&self, name: String, requirement: &str, offset: usize) -> Dependency {
        let (line, _) = self.lines.position(offset as u32);
        let requirement = requirement.trim().to_owned();
        Dependency { name, requirement, locked: None, manifest: self.path.clone(), line }
    }

    /// Each line with its offset.
    fn numbered_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        self.text
            .split('\n')
            .scan(0, |next, line| Some((std::mem::replace(next, *next + line.len() + 1), line)))
    }
}

pub struct Packages {
    /// Sorted by folder, after the one for the files that no manifest covers.
    all: Vec<Package>,
}

impl Packages {
    pub fn read(storage: &dyn Storage, paths: &[String]) -> Self {
        let manifests = Manifests { storage, paths };
        let mut groups = BTreeMap::<_, Vec<&str>>::new();
        for path in paths {
            if let Some(package) = package_of(path) {
                groups.entry(package).or_default().push(path);
            }
        }
        let read = |((folder, language, _), paths): ((&str, Language, &str), Vec<&str>)| {
            let package = match language {
                Language::Python => python::read(&manifests, &paths),
                Language::TypeScript => npm::read(&manifests.open(paths[0])?),
                Language::Go => Some(go::read(&manifests.open(paths[0])?)),
                Language::Rust => cargo::read(&manifests, &manifests.open(paths[0])?),
            };
            Some(Package { folder: folder.to_owned(), language: Some(language), ..package? })
        };
        let mut all = vec![Package::default()];
        all.par_extend(groups.into_par_iter().filter_map(read));
        lock::fill(&manifests, &mut all);
        Self { all }
    }

    pub fn all(&self) -> &[Package] {
        &self.all
    }

    fn at(&self, folder: &str, language: Language) -> impl Iterator<Item = (PackageId, &Package)> {
        let first = self.all.partition_point(|package| package.folder.as_str() < folder);
        let rest = (first as u32..).map(PackageId).zip(&self.all[first..]);
        rest.take_while(move |(_, package)| package.folder == folder)
            .filter(move |(_, package)| package.language == Some(language))
    }

    /// The nearest package of a file's language.
    pub fn owner(&self, path: &str, language: Language) -> PackageId {
        let owner_at = |folder| {
            let mut candidates = self.at(folder, language);
            let first = candidates.next()?;
            let Some(second) = candidates.next() else { return Some(first.0) };
            // Distributions that are installed side by side are told apart by their top-level names.
            let top = paths::below(folder, path)?.split(['/', '.']).next()?;
            let top = Some(language.normalise_package(top));
            let is_named =
                |package: &Package| package.name.as_ref().map(|name| language.normalise_package(name)) == top;
            [first, second]
                .into_iter()
                .chain(candidates)
                .find(|(_, package)| is_named(package))
                .map(|(id, _)| id)
        };
        paths::upwards(paths::split(path).0).find_map(owner_at).unwrap_or_default()
    }

    pub fn dependency(&self, package: PackageId, language: Language, name: &str) -> Option<&Dependency> {
        let name = language.normalise_package(name);
        let own = &self.all[package.0 as usize];
        let around = paths::upwards(&own.folder).skip(1).flat_map(|folder| self.at(folder, language));
        let packages = [own].into_iter().chain(around.map(|(_, package)| package));
        packages.flat_map(|package| &package.dependencies).find(|dependency| dependency.name == name)
    }
}
