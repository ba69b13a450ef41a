//! Which versions of an SDK a file may run with.

use semver::Version;

use crate::eval::Term;
use crate::extract::Run;
use crate::graph::{Id, Place};
use crate::sdk::{Sdk, Versions};
use crate::source::{Dependency, FileId, Language};

/// A minor or patch number above any that is published.
const LATEST: u64 = 9_999;

/// What a manifest and its lock file install.
pub(super) struct Installed<'p> {
    pub dependency: &'p Dependency,
    /// What an install that ignores the lock file gets.
    pub fresh: Option<Version>,
    pub locked: Option<Version>,
    /// Another requirement may hold the version below `fresh`.
    pub is_doubtful: bool,
}

impl Installed<'_> {
    pub fn all(&self) -> impl Iterator<Item = &Version> {
        self.fresh.iter().chain(&self.locked)
    }

    pub fn label(&self) -> (String, Place) {
        let Dependency { name, requirement, manifest, line, .. } = self.dependency;
        let (path, line) = (Id::from(manifest), (*line).max(1));
        let place = Place { path, line, column: 1, end_line: line, end_column: 1 };
        (format!("`{}` is required here", format!("{name} {requirement}").trim_end()), place)
    }
}

fn numbers(text: &str) -> impl Iterator<Item = u64> {
    text.split('.').map_while(|number| number.trim().parse().ok())
}

fn locked(dependency: &Dependency) -> Option<Version> {
    Some(Version::new(
        dependency.locked_major()?,
        numbers(dependency.locked.as_deref()?).nth(1).unwrap_or(0),
        0,
    ))
}

/// The newest release that a requirement allows, to the minor version.
fn fresh(dependency: &Dependency, majors: &[u64]) -> Option<Version> {
    let major = dependency.resolved_major(majors)?;
    let caps = dependency.requirement.split(',').filter_map(|bound| {
        let (operator, release) = bound.split_at(bound.find(|letter: char| letter.is_ascii_digit())?);
        let release: Vec<u64> = numbers(release).collect();
        let minor = *release.get(1).filter(|_| release[0] == major)?;
        match (operator.trim(), release.get(2)) {
            ("<", None | Some(0)) => Some(minor.saturating_sub(1)),
            ("<" | "<=" | "==" | "===" | "~" | "", _) | ("~=", Some(_)) => Some(minor),
            _ => None,
        }
    });
    Some(Version::new(major, caps.min().unwrap_or(LATEST), LATEST))
}

impl<'p> Run<'p> {
    /// None if no manifest says, or if another SDK among the dependencies picks the version.
    pub(super) fn installed(&self, file: FileId, sdk: &Sdk) -> Option<Installed<'p>> {
        let tree = self.project.tree();
        let dependency = tree.dependency(file, &sdk.name)?;
        // Such a script brings requirements of its own (PEP 723).
        if sdk.language == Language::Python && self.text_of(file).contains("# /// script") {
            return None;
        }
        let is_bounded = sdk.bounded_by.iter().any(|(name, versions)| {
            let other = self.listener.profiles.refusals.sdks.iter().find(|other| other.name == *name);
            other.zip(tree.dependency(file, name)).is_some_and(|(other, required)| {
                fresh(required, &other.majors).is_none_or(|version| versions.includes(&version))
            })
        });
        let (locked, fresh) = (locked(dependency), fresh(dependency, &sdk.majors).filter(|_| !is_bounded));
        let is_doubtful = tree.package(self.package_of(file)).dependencies.iter().any(|other| {
            if other.name == sdk.name {
                other.resolved_major(&sdk.majors) != dependency.resolved_major(&sdk.majors)
            } else {
                other.name.split(['-', '.']).any(|word| word == sdk.name)
            }
        });
        (locked.is_some() || fresh.is_some()).then_some(Installed { dependency, fresh, locked, is_doubtful })
    }

    /// The major version that the import behind a callee ties it to.
    pub(super) fn major_by_import(&self, callee: &Term, sdk: &Sdk) -> Option<u64> {
        Some(sdk.only_in(&callee.chain().find_map(|link| link.path)?)?.0.major)
    }

    /// The version that the project runs with: by its import, else by the lock file, else by the manifest.
    pub(super) fn version_in_use(&self, callee: &Term, file: FileId, sdk: &Sdk) -> Option<Version> {
        let installed = self.installed(file, sdk).and_then(|installed| installed.locked.or(installed.fresh));
        match self.major_by_import(callee, sdk) {
            Some(major) if installed.as_ref().is_none_or(|version| version.major != major) => {
                Some(Version::new(major, LATEST, LATEST))
            }
            _ => installed,
        }
    }

    /// Whether the SDK that made a server may keep stdout off the wire while it serves.
    pub fn may_divert_stdout(&self, server: &Term) -> bool {
        let (file, path) = (server.at.file, server.chain().find_map(|link| link.path).unwrap_or_default());
        let sdks = self.listener.profiles.refusals.sdks.iter();
        sdks.filter(|sdk| sdk.language == self.language_of(file) && sdk.owns(&path)).any(|sdk| {
            sdk.diverts_stdout.as_ref().is_some_and(|versions: &Versions| {
                self.version_in_use(server, file, sdk).is_none_or(|version| versions.includes(&version))
            })
        })
    }
}
