//! Registrations in a module that nothing imports, or a helper that nothing calls.
//!
//! That the evaluator saw no caller proves little, so the name must also be absent from the text.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Serve;
use crate::eval::Site;
use crate::extract::Run;
use crate::extract::words::count_word;
use crate::graph::{HostKind, Place};
use crate::ir::{Export, Function};
use crate::source::{FileId, Language};

/// Files that are run or imported by convention.
const ENTRY_STEMS: &[&str] = &["__init__", "__main__", "main", "index", "lib", "mod"];

impl Run<'_> {
    /// The places of the registrations that never run, and of the calls that lead to them.
    pub(super) fn lost_registrations(&self, serves: &[Serve]) -> FxHashSet<Place> {
        if serves.is_empty() || self.listener.unit.is_test {
            return FxHashSet::default();
        }
        let (mut lost, mut kept) = (FxHashSet::default(), FxHashSet::default());
        let mut verdicts = FxHashMap::default();
        for host in self.listener.hosts.iter().filter(|host| host.kind == HostKind::Server) {
            for entry in host.entries.iter().filter(|entry| !entry.is_listing) {
                let start = entry.callers.last().copied().unwrap_or(entry.site);
                let functions = &self.project.module(start.file).functions;
                let helper =
                    functions.iter().find(|function| entry.run > 0 && function.name_span == start.span);
                let cause = (start.file, helper.map(|helper| helper.span));
                let is_lost = *verdicts.entry(cause).or_insert_with(|| match helper {
                    Some(helper) => {
                        self.is_never_called(start.file, helper, serves)
                            || (helper.class.is_some() || host.site.file != start.file)
                                && !self.project.tree().package(self.package_of(start.file)).is_library
                                && self.is_never_imported(start.file, serves)
                    }
                    None => self.is_never_imported(start.file, serves),
                });
                let is_lost = is_lost && (helper.is_some() || host.site.file != start.file);
                (if is_lost { &mut lost } else { &mut kept })
                    .extend(entry.callers.iter().copied().chain([entry.site]));
            }
        }
        lost.difference(&kept).map(|&site: &Site| self.place(site)).collect()
    }

    fn is_never_imported(&self, file: FileId, serves: &[Serve]) -> bool {
        let path = self.project.tree().file(file).path;
        let stem = path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default();
        let Some(is_program) = self.runtime_of(file).and_then(|runtime| runtime.is_program.as_ref()) else {
            return false;
        };
        let is_named = |other: FileId| {
            let text = self.text_of(other);
            text.match_indices(stem).any(|(at, _)| {
                text[..at].ends_with(['.', '/', '"', '\''])
                    && text[at + stem.len()..].starts_with(['"', '\''])
            })
        };
        self.project.importers(file).iter().all(|&importer| self.is_test(importer))
            && !ENTRY_STEMS.contains(&stem)
            && serves.iter().flat_map(Serve::files).all(|serving| serving != file)
            && !self.is_command(file, stem)
            && !is_program.is_in(&self.text_of(file))
            && !self.may_discover(serves)
            && !self.with_imports(serves.iter().flat_map(Serve::files)).into_iter().any(is_named)
    }

    fn is_never_called(&self, file: FileId, helper: &Function, serves: &[Serve]) -> bool {
        let (module, language) = (self.project.module(file), self.language_of(file));
        let name = helper.name.as_str();
        let is_public = match language {
            Language::Python => !name.starts_with('_'),
            Language::TypeScript => module
                .exports
                .iter()
                .any(|export| matches!(export, Export::Local { local, .. } if local == name)),
            Language::Go => name.starts_with(char::is_uppercase),
            Language::Rust => true,
        };
        let is_default_export = module
            .exports
            .iter()
            .any(|export| matches!(export, Export::Local { name: exported, local } if exported == "default" && (local == name || local == "default")));
        let is_declared = module.body.statements.iter().any(|statement| {
            use crate::ir::{Pattern, StmtKind};
            match &statement.kind {
                StmtKind::Function(id) => module.function(*id).span == helper.span,
                StmtKind::Declare { target: Pattern::Name(bound, _), .. } => bound == name,
                _ => false,
            }
        });
        let serves_itself = serves
            .iter()
            .flat_map(|serve| &serve.calls)
            .any(|(_, site)| Site { file, span: helper.span }.contains(*site));
        let mentions = || {
            self.listener
                .unit
                .files
                .iter()
                .map(|&other| count_word(&self.text_of(other), name))
                .sum::<usize>()
        };
        is_declared
            && helper.decorators.is_empty()
            && !matches!(name, "" | "main" | "init")
            && !is_default_export
            && !serves_itself
            && !(is_public
                && (self.project.tree().package(self.package_of(file)).is_library
                    || self.may_discover(serves)))
            && !self.is_command(file, name)
            && mentions() == 1
    }

    /// Whether a command that the package installs names this module or function.
    fn is_command(&self, file: FileId, name: &str) -> bool {
        let commands = &self.project.tree().package(self.package_of(file)).commands;
        commands.iter().any(|(_, target)| count_word(target, name) > 0)
    }

    /// Whether any code may import modules by a computed name.
    fn may_discover(&self, serves: &[Serve]) -> bool {
        let files = self.with_imports(
            serves.iter().flat_map(Serve::files).chain(self.listener.unit.files.iter().copied()),
        );
        files.into_iter().any(|file| {
            self.runtime_of(file)
                .and_then(|runtime| runtime.discovers.as_ref())
                .is_some_and(|cue| cue.is_in(&self.text_of(file)))
        })
    }
}
