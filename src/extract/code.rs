//! Ids and places for modules and functions.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::iter::successors;
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Run;
use crate::eval::{Closure, Site};
use crate::graph::{Code, CodeKind, EdgeKind, Id, Place};
use crate::ir::{Function, FunctionId, Span};
use crate::project::Reader;
use crate::source::{FileId, Language};

/// A function, or the top level of a file.
pub type CodeRef = (FileId, Option<FunctionId>);

#[derive(Default)]
pub struct CodeIds {
    /// For each function of a file, how many before it have the same qualified name.
    namesakes: FxHashMap<FileId, Rc<[u32]>>,
    known: FxHashMap<CodeRef, Id>,
    outlines: RefCell<FxHashMap<FileId, Vec<Nested>>>,
    /// The code that has been given an id, and so belongs in the graph.
    pub used: IndexSet<CodeRef, FxBuildHasher>,
}

/// A function in the outline of its file.
struct Nested {
    id: FunctionId,
    span: Span,
    /// The position in the outline of the function around it.
    outer: Option<usize>,
}

/// A file's functions in the order in which they start.
fn outline(functions: &[Function]) -> Vec<Nested> {
    let each = (0..).zip(functions).map(|(id, function)| Nested {
        id: FunctionId(id),
        span: function.span,
        outer: None,
    });
    let mut all: Vec<_> = each.collect();
    all.sort_by_key(|function| (function.span.start, Reverse(function.span.end)));
    for at in 0..all.len() {
        let outer = successors(at.checked_sub(1), |&before| all[before].outer)
            .find(|&before| all[before].span.contains(all[at].span));
        all[at].outer = outer;
    }
    all
}

pub fn place(project: &Reader, site: Site) -> Place {
    let lines = &project.module(site.file).lines;
    let ((line, column), (end_line, end_column)) =
        (lines.position(site.span.start), lines.position(site.span.end));
    Place { path: project.tree().file(site.file).path, line, column, end_line, end_column }
}

impl Run<'_> {
    pub fn place(&self, site: Site) -> Place {
        place(self.project, site)
    }

    /// The function being evaluated. An annotation or a default value belongs to the code that reads it.
    pub fn current_code(&self) -> CodeRef {
        (self.frame().file, self.frame().function())
    }

    /// The functions whose text holds a site, from the innermost out.
    pub fn functions_around(&self, site: Site) -> Vec<FunctionId> {
        let mut outlines = self.listener.code_ids.outlines.borrow_mut();
        let all =
            outlines.entry(site.file).or_insert_with(|| outline(&self.project.module(site.file).functions));
        let started = all.partition_point(|function| function.span.start <= site.span.start);
        let outwards = successors(started.checked_sub(1), |&at| all[at].outer).map(|at| &all[at]);
        outwards.filter(|function| function.span.contains(site.span)).map(|function| function.id).collect()
    }

    /// The innermost function whose body holds a site.
    pub fn code_around(&self, site: Site) -> CodeRef {
        let module = self.project.module(site.file);
        let in_body = |id: &FunctionId| {
            let name = module.function(*id).name_span;
            name.end <= site.span.start && name != site.span
        };
        (site.file, self.functions_around(site).into_iter().find(in_body))
    }

    /// Records an edge from the code being evaluated.
    pub fn edge(&mut self, target: CodeRef, kind: EdgeKind, site: Site) {
        let source = self.current_code();
        if source.0 == site.file && source != target && self.reports(site.file) {
            self.listener.edges.insert((source, target, kind, site));
        }
    }

    /// A callback belongs to the code that writes it into a call. The helper that runs it runs others too.
    pub fn call_edge(&mut self, closure: &Closure, site: Site) {
        let (target, written) = ((closure.file, Some(closure.id)), closure.members.at);
        let parent = (closure.file, self.definition(closure).parent);
        let handed_over = || {
            let mut calls = self.stack().zip(self.stack().skip(1));
            calls.find_map(|(helper, caller)| {
                helper
                    .called_at
                    .filter(|call| (caller.file, caller.function()) == parent && call.contains(written))
            })
        };
        match (parent.1.is_some() && parent != self.current_code()).then(handed_over).flatten() {
            Some(call) if self.reports(call.file) => {
                _ = self.listener.edges.insert((parent, target, EdgeKind::Calls, written))
            }
            _ => self.edge(target, EdgeKind::Calls, site),
        }
    }

    fn code_kind(&self, (file, function): CodeRef) -> CodeKind {
        let Some(function) = function.map(|id| self.project.module(file).function(id)) else {
            return CodeKind::Module;
        };
        let is_test = match self.language_of(file) {
            Language::TypeScript => function
                .qualified
                .rsplit_once('(')
                .is_some_and(|(callee, _)| matches!(callee.rsplit(['.', ')']).next(), Some("it" | "test"))),
            _ => function.parent.is_none() && function.name.to_lowercase().starts_with("test"),
        };
        match function.class {
            _ if is_test && self.is_test(file) => CodeKind::Test,
            Some(_) => CodeKind::Method,
            None => CodeKind::Function,
        }
    }

    pub fn code_id(&mut self, code: CodeRef) -> Id {
        if let Some(known) = self.listener.code_ids.known.get(&code) {
            return *known;
        }
        let (file, module) = (code.0, self.project.resolver().module_name(code.0));
        let kind = match self.code_kind(code) {
            CodeKind::Module => "module",

            CodeKind::Function => "function",
            CodeKind::Method => "method",
            CodeKind::Test => "test",
        };
        let mut id = format!("{kind}:{module}");
        if let Some(function) = code.1 {
            id.push(if self.language_of(file) == Language::Python { '.' } else { '#' });
            id.push_str(&self.project.module(file).function(function).qualified);
            match self.namesakes(file)[function.0 as usize] {
                0 => {}
                earlier => id.push_str(&format!("@{}", earlier + 1)),
            }
        }
        let id = Id::from(&id);
        self.listener.code_ids.known.insert(code, id);
        self.listener.code_ids.used.insert(code);
        id
    }

    /// Whether a later function takes this one's name, as in a notebook.
    pub fn is_redefined(&self, (file, function): CodeRef) -> bool {
        let functions = &self.project.module(file).functions;
        function.map(|id| &functions[id.0 as usize]).is_some_and(|own| {
            let is_later =
                |other: &Function| other.qualified == own.qualified && other.span.start > own.span.start;
            !own.name.is_empty() && functions.iter().any(is_later)
        })
    }

    fn namesakes(&mut self, file: FileId) -> Rc<[u32]> {
        let functions = &self.project.module(file).functions;
        let count = || {
            let mut seen: FxHashMap<_, u32> = FxHashMap::default();
            functions
                .iter()
                .map(|function| *seen.entry(function.qualified).and_modify(|count| *count += 1).or_default())
                .collect()
        };
        self.listener.code_ids.namesakes.entry(file).or_insert_with(count).clone()
    }

    pub fn code_node(&mut self, code: CodeRef) -> Code {
        let file = code.0;
        let (name, span) = match code.1.map(|id| self.project.module(file).function(id)) {
            Some(function) => {
                (if function.name.is_empty() { function.qualified } else { function.name }, function.span)
            }
            None => (self.project.resolver().module_name(file), Span::default()),
        };
        let (kind, language) = (self.code_kind(code), self.language_of(file));
        Code {
            id: self.code_id(code),
            kind,
            name,
            language,
            place: self.place(Site { file, span }),
            in_test: self.is_test(file),
        }
    }
}
