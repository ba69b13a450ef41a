//! A folder with a manifest, and what the manifest says.

use super::Language;

/// An index into [`super::SourceTree::packages`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PackageId(pub u32);

#[derive(Clone, Debug, Default, Hash)]
pub struct Package {
    /// Relative to the root; empty for the root itself.
    pub folder: String,
    /// None for the package that holds the files which no manifest covers.
    pub language: Option<Language>,
    /// The published name, or the Go module path.
    pub name: Option<String>,
    pub version: Option<String>,
    pub dependencies: Vec<Dependency>,
    /// Commands that it installs, each with its target as written: `pkg.cli:main`, `dist/index.js`.
    pub commands: Vec<(String, String)>,
    /// Others can import it: it is published, and is more than a command.
    pub is_library: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dependency {
    /// Normalised as its registry does.
    pub name: String,
    /// As written: `>=1.2,<2`, `^1.4.0`; empty when any version will do.
    pub requirement: String,
    /// The version in the nearest lock file.
    pub locked: Option<String>,
    /// The manifest and the line that asks for it.
    pub manifest: String,
    pub line: u32,
}
