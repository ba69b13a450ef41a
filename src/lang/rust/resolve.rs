//! Finds the file of a module path, by Cargo's conventions for where files go.
//!
//! A folder here ends in `/`, which tells it from the Python package in the same place. The root is `/`.

use rustc_hash::FxHashMap;
use ustr::Ustr;

use crate::lang::Resolution;
use crate::source::paths::{join, split};
use crate::source::{FileId, Language, SourceTree};

/// The folders in which each file is a crate of its own.
const TARGET_FOLDERS: [&str; 4] = ["bin", "examples", "tests", "benches"];

#[derive(Clone)]
struct Module {
    file: Option<FileId>,
    /// Where its children are, with no `/` at the end.
    folder: String,
}

pub struct Resolver {
    by_path: FxHashMap<&'static str, FileId>,
    /// Each file's path and package.
    files: FxHashMap<FileId, (&'static str, usize)>,
    /// By package: the libraries of this tree that it can name.
    libraries: Vec<FxHashMap<String, FileId>>,
}

impl Resolver {
    pub fn new(tree: &SourceTree) -> Self {
        let files = tree.files().iter().enumerate().filter(|(_, file)| file.language == Language::Rust);
        let files: FxHashMap<_, _> = files
            .map(|(at, file)| (FileId(at as u32), (file.path.as_str(), file.package.0 as usize)))
            .collect();
        let by_path: FxHashMap<_, _> = files.iter().map(|(&id, &(path, _))| (path, id)).collect();
        let library = |folder: &str| {
            ["src/lib.rs", "lib.rs"].iter().find_map(|root| by_path.get(join(folder, root).as_str()))
        };
        let published: FxHashMap<_, _> = (tree.packages().iter())
            .filter(|package| package.language == Some(Language::Rust))
            .filter_map(|package| Some((crate_name(package.name.as_deref()?), *library(&package.folder)?)))
            .collect();
        let libraries = tree.packages().iter().map(|package| {
            let names = package.dependencies.iter().map(|dependency| crate_name(&dependency.name));
            let own = package.name.as_deref().map(crate_name).zip(library(&package.folder).copied());
            names.filter_map(|name| published.get(&name).map(|&file| (name, file))).chain(own).collect()
        });
        Self { libraries: libraries.collect(), by_path, files }
    }

    pub fn resolve(&self, from: FileId, specifier: &str) -> Resolution {
        let Some(&(path, package)) = self.files.get(&from) else { return Resolution::Outside };
        let mut segments = specifier.split("::");
        let start = match segments.next().unwrap_or_default() {
            "crate" => Some(self.crate_root(from)),
            "self" => Some(self.module_of(from)),
            "super" => self.parent(&self.module_of(from)),
            file if file.ends_with(".rs") => {
                self.file(&follow(split(path).0, file)).map(|file| self.module_of(file))
            }
            name => {
                let library = || self.libraries.get(package)?.get(name).map(|&root| self.module_of(root));
                let child = self
                    .child_of(&self.module_of(from).folder, name)
                    .filter(|child| child.file != Some(from));
                let Some(found) = child.or_else(library) else { return Resolution::Outside };
                Some(found)
            }
        };
        let found = start.and_then(|start| {
            segments.try_fold(start, |module, name| match name {
                "super" => self.parent(&module),
                // An inline module has no file, but its children may.
                _ => self
                    .child_of(&module.folder, name)
                    .or(Some(Module { file: None, folder: join(&module.folder, name) })),
            })
        });
        found
            .filter(|found| found.file.is_some() || specifier == "crate")
            .map_or(Resolution::Missing, resolution)
    }

    pub fn owns(folder: Ustr) -> bool {
        folder.ends_with('/')
    }

    pub fn child(&self, folder: Ustr, name: &str) -> Option<Resolution> {
        self.child_of(folder.trim_end_matches('/'), name).map(resolution)
    }

    pub fn children(&self, folder: Ustr) -> Vec<Ustr> {
        let names = self.by_path.keys().filter_map(|path| {
            let inner = path.strip_prefix(folder.trim_start_matches('/'))?;
            let name = inner.strip_suffix("/mod.rs").or_else(|| inner.strip_suffix(".rs"))?;
            (!name.contains('/') && !matches!(name, "mod" | "lib" | "main")).then(|| Ustr::from(name))
        });
        let mut names: Vec<_> = names.collect();
        names.sort_unstable();
        names
    }

    fn file(&self, path: &str) -> Option<FileId> {
        self.by_path.get(path).copied()
    }

    fn path(&self, file: FileId) -> &'static str {
        self.files.get(&file).map_or("", |file| file.0)
    }

    fn child_of(&self, folder: &str, name: &str) -> Option<Module> {
        let folder = join(folder, name);
        let file = self.file(&format!("{folder}.rs")).or_else(|| self.file(&join(&folder, "mod.rs")))?;
        Some(Module { file: Some(file), folder })
    }

    /// The file whose children are in this folder.
    fn owner(&self, folder: &str) -> Option<FileId> {
        let inside =
            ["mod.rs", "lib.rs", "main.rs"].into_iter().find_map(|name| self.file(&join(folder, name)));
        inside.or_else(|| self.file(&format!("{folder}.rs")))
    }

    fn is_crate_root(&self, file: FileId) -> bool {
        let (folder, name) = split(self.path(file));
        match name {
            "lib.rs" | "main.rs" => true,
            "mod.rs" => false,
            _ => {
                let (above, last) = split(folder);
                // With nothing to declare it, a file is a target that the manifest names.
                self.owner(folder).is_none()
                    && (TARGET_FOLDERS.contains(&last) || self.owner(above).is_none())
            }
        }
    }

    fn module_of(&self, file: FileId) -> Module {
        let path = self.path(file);
        let (folder, name) = split(path);
        let folder =
            if name == "mod.rs" || self.is_crate_root(file) { folder } else { path.trim_end_matches(".rs") };
        Module { file: Some(file), folder: folder.to_owned() }
    }

    fn parent(&self, module: &Module) -> Option<Module> {
        if module.folder.is_empty() || module.file.is_some_and(|file| self.is_crate_root(file)) {
            return None;
        }
        let folder = split(&module.folder).0;
        Some(Module { file: self.owner(folder), folder: folder.to_owned() })
    }

    /// Has no file where several targets share the module.
    fn crate_root(&self, file: FileId) -> Module {
        let mut module = self.module_of(file);
        while let Some(parent) = self.parent(&module) {
            module = parent;
            let name = split(&module.folder).1;
            if module.file.is_none() && (name == "src" || TARGET_FOLDERS.contains(&name)) {
                break;
            }
        }
        module
    }
}

fn resolution(module: Module) -> Resolution {
    Resolution::Package { file: module.file, folder: Ustr::from(&(module.folder + "/")) }
}

fn crate_name(package: &str) -> String {
    package.replace('-', "_")
}

fn follow(folder: &str, relative: &str) -> String {
    relative.split('/').fold(folder.to_owned(), |path, step| match step {
        "." => path,
        ".." => split(&path).0.to_owned(),
        _ => join(&path, step),
    })
}
