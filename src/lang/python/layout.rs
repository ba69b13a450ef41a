//! The folders that hold Python files, as a tree.

use rustc_hash::FxHashMap;
use ustr::Ustr;

use crate::lang::Resolution;
use crate::source::paths::split;
use crate::source::{FileId, Language, SourceTree};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FolderId(usize);

impl FolderId {
    pub fn index(self) -> usize {
        self.0
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    File(FileId),
    Folder(FolderId),
}

pub struct Layout {
    folders: Vec<Folder>,
    by_path: FxHashMap<&'static str, FolderId>,
    /// Each Python file's folder and module name.
    files: FxHashMap<FileId, (FolderId, Ustr)>,
}

#[derive(Default)]
struct Folder {
    path: &'static str,
    parent: Option<FolderId>,
    init: Option<FileId>,
    modules: FxHashMap<&'static str, FileId>,
    folders: FxHashMap<&'static str, FolderId>,
    /// The package of the files directly in it.
    package: usize,
    has_manifest: bool,
}

impl Layout {
    pub const ROOT: FolderId = FolderId(0);

    pub fn new(tree: &SourceTree) -> Self {
        let mut layout = Self {
            folders: vec![Folder::default()],
            by_path: FxHashMap::from_iter([("", Self::ROOT)]),
            files: FxHashMap::default(),
        };
        let mut placed = Vec::new();
        for (at, file) in
            tree.files().iter().enumerate().filter(|(_, file)| file.language == Language::Python)
        {
            let (id, (parent, name)) = (FileId(at as u32), split(file.path.as_str()));
            let folder_id = layout.add_folder(parent);
            let folder = &mut layout.folders[folder_id.0];
            folder.package = file.package.0 as usize;
            match name.strip_suffix(".py") {
                Some("__init__") => folder.init = Some(id),
                Some(module) => drop(folder.modules.insert(module, id)),
                None => {}
            }
            placed.push((id, folder_id, file.path.as_str()));
        }
        for package in tree.packages().iter().filter(|package| package.language == Some(Language::Python)) {
            if let Some(folder) = layout.folder_at(&package.folder) {
                layout.folders[folder.0].has_manifest = true;
            }
        }
        layout.name_files(&placed);
        layout
    }

    fn add_folder(&mut self, path: &'static str) -> FolderId {
        if let Some(known) = self.folder_at(path) {
            return known;
        }
        let (above, name) = split(path);
        let parent = self.add_folder(above);
        let id = FolderId(self.folders.len());
        self.folders.push(Folder { path, parent: Some(parent), ..Folder::default() });
        self.folders[parent.0].folders.insert(name, id);
        self.by_path.insert(path, id);
        id
    }

    /// Files that would share a name are named by their whole paths.
    fn name_files(&mut self, files: &[(FileId, FolderId, &'static str)]) {
        let short_name = |&(_, folder, path): &(FileId, FolderId, &str)| {
            dotted(path[self.folders[self.import_base(folder).0].path.len()..].trim_start_matches('/'))
        };
        let names: Vec<_> = files.iter().map(short_name).collect();
        let mut uses: FxHashMap<Ustr, u32> = FxHashMap::default();
        names.iter().for_each(|&name| *uses.entry(name).or_default() += 1);
        for (&(file, folder, path), name) in files.iter().zip(names) {
            self.files.insert(file, (folder, if uses[&name] == 1 { name } else { dotted(path) }));
        }
    }

    /// The folder from which the modules of `folder` are named.
    fn import_base(&self, folder: FolderId) -> FolderId {
        let home = self.home_of(folder);
        let mut is_in_package = false;
        for above in self.ancestors(folder).take_while(|&above| above != home) {
            let name = self.name_of(above);
            if !self.is_package(above) && (name == "src" || is_in_package && name.contains(['-', '.', ' '])) {
                return above;
            }
            is_in_package |= self.is_package(above);
        }
        self.folders[home.0].parent.filter(|_| self.is_package(home)).unwrap_or(home)
    }

    pub fn folder_ids(&self) -> impl Iterator<Item = FolderId> {
        (0..self.folders.len()).map(FolderId)
    }

    pub fn folder_at(&self, path: &str) -> Option<FolderId> {
        self.by_path.get(path).copied()
    }

    pub fn folder_of(&self, file: FileId) -> Option<FolderId> {
        self.files.get(&file).map(|file| file.0)
    }

    pub fn module_name(&self, file: FileId) -> Option<Ustr> {
        self.files.get(&file).map(|file| file.1)
    }

    pub fn name_of(&self, folder: FolderId) -> &'static str {
        split(self.folders[folder.0].path).1
    }

    pub fn package_of(&self, folder: FolderId) -> usize {
        self.folders[folder.0].package
    }

    /// The folder itself, then each above it.
    pub fn ancestors(&self, folder: FolderId) -> impl Iterator<Item = FolderId> {
        std::iter::successors(Some(folder), |below| self.folders[below.0].parent)
    }

    /// The nearest folder with a manifest, else the root.
    pub fn home_of(&self, folder: FolderId) -> FolderId {
        self.ancestors(folder).find(|above| self.folders[above.0].has_manifest).unwrap_or(Self::ROOT)
    }

    pub fn source_folder(&self, folder: FolderId) -> Option<FolderId> {
        self.folders[folder.0].folders.get("src").copied()
    }

    pub fn is_package(&self, folder: FolderId) -> bool {
        self.folders[folder.0].init.is_some()
    }

    pub fn has_modules(&self, folder: FolderId) -> bool {
        !self.folders[folder.0].modules.is_empty()
    }

    /// What can be imported from a folder, in no order.
    pub fn names(&self, folder: FolderId) -> impl Iterator<Item = &'static str> {
        let Folder { modules, folders, .. } = &self.folders[folder.0];
        modules.keys().chain(folders.keys().filter(|name| !modules.contains_key(*name))).copied()
    }

    /// Follows a dotted path, which may be empty. A package hides a module, which hides a plain folder.
    pub fn find(&self, base: FolderId, path: &str) -> Option<Target> {
        path.split_terminator('.').try_fold(Target::Folder(base), |found, name| {
            let Target::Folder(folder) = found else { return None };
            let folder = &self.folders[folder.0];
            match (folder.folders.get(name), folder.modules.get(name)) {
                (Some(&inner), module) if module.is_none() || self.is_package(inner) => {
                    Some(Target::Folder(inner))
                }
                (_, module) => module.copied().map(Target::File),
            }
        })
    }

    pub fn file_of(&self, target: Target) -> Option<FileId> {
        match target {
            Target::File(file) => Some(file),
            Target::Folder(folder) => self.folders[folder.0].init,
        }
    }

    pub fn resolution(&self, target: Target) -> Resolution {
        match target {
            Target::File(file) => Resolution::File(file),
            Target::Folder(folder) => {
                Resolution::Package { file: self.file_of(target), folder: self.folders[folder.0].path.into() }
            }
        }
    }
}

fn dotted(path: &str) -> Ustr {
    let module = path.strip_suffix("/__init__.py").or_else(|| path.strip_suffix(".py")).unwrap_or(path);
    Ustr::from(&module.replace('/', "."))
}
