//! Gives each endpoint what was noted about its arguments.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::reads::Reading;
use super::unread::{self, Mentions};
use super::{Link, Note, Origin, Owner, flows};
use crate::eval::Site;
use crate::eval::for_each_mention;
use crate::extract::Run;
use crate::extract::code::CodeRef;
use crate::extract::definition::Definition;
use crate::extract::function::closure_of;
use crate::graph::{Endpoint, Flow, Graph, Id, KeyRead, Place, Protocol, Schema};
use crate::ir::{Entry, Expr, ExprKind, walk};
use crate::ir::{FunctionId, Name, Span};
use crate::source::Language;

/// Notes by their owner, and by the tool that their case names.
type Index<'n> = FxHashMap<(Owner, Option<Name>), Vec<&'n (Origin, Note)>>;

/// What is known of one endpoint by one link.
struct Notes<'n> {
    own: &'n [&'n (Origin, Note)],
    /// From the parts of a dispatcher that run for other tools too.
    shared: &'n [&'n (Origin, Note)],
}

#[derive(Default)]
struct Readings {
    around: FxHashMap<Site, CodeRef>,
    all: FxHashMap<CodeRef, Rc<Reading>>,
}

impl Notes<'_> {
    fn all(&self) -> impl Iterator<Item = &Note> {
        self.own.iter().chain(self.shared).map(|(_, note)| note)
    }
}

impl<'p> Run<'p> {
    pub fn draft_conduct(
        &mut self,
        endpoints: &mut IndexMap<Id, Endpoint, FxBuildHasher>,
        graph: &mut Graph,
    ) {
        let ids: FxHashSet<Id> =
            endpoints.values().flat_map(|tool| &tool.handlers).map(|handler| handler.code).collect();
        let known: Vec<CodeRef> = self.listener.code_ids.used.iter().copied().collect();
        let handlers = known.into_iter().filter(|&code| ids.contains(&self.code_id(code))).collect();
        graph.effects.extend(self.finished_effects(&handlers));
        let notes = std::mem::take(&mut self.listener.behaviour.notes);
        let links = std::mem::take(&mut self.listener.behaviour.links);
        let (index, mut readings) = (self.index_notes(&notes), Readings::default());
        let mut served: FxHashMap<usize, u32> = FxHashMap::default();
        for (_, link) in &links {
            if let Link::Dispatch(dispatch) = link {
                *served.entry(*dispatch).or_default() += 1;
            }
        }
        for (id, link) in &links {
            let Some(tool) = endpoints.get_mut(id) else { continue };
            if !matches!(tool.protocol, Protocol::McpTool | Protocol::LlmTool) || tool.handlers.is_empty() {
                continue;
            }
            let find = |owner, name| index.get(&(owner, name)).map_or([].as_slice(), Vec::as_slice);
            let notes = match link {
                Link::Definition(definition) => Notes { own: find(Owner::of(definition), None), shared: &[] },
                &Link::Dispatch(dispatch) => {
                    let owner = Owner::Dispatch(dispatch);
                    let (own, shared) = (find(owner, Some(Name::from(&tool.name))), find(owner, None));
                    let is_alone =
                        served[&dispatch] == 1 && self.listener.dispatches.all[dispatch].cases.is_empty();
                    if is_alone { Notes { own: shared, shared: &[] } } else { Notes { own, shared } }
                }
            };
            graph.flows.extend(self.flows_of(tool, &notes));
            self.add_returns(tool, &notes);
            let reads = self.reads_of(tool, link, &notes, &mut readings);
            let unread = match link {
                Link::Definition(definition) => self.unread_by_function(tool, definition),
                Link::Dispatch(_) => self.unread_by_case(tool, &notes, &mut readings),
            };
            let handler = &mut tool.handlers[0];
            handler.reads.extend(reads);
            handler.reads.sort_by(|a, b| (a.place, &a.key).cmp(&(b.place, &b.key)));
            handler.reads.dedup();
            if handler.unread.is_empty() {
                handler.unread = unread.unwrap_or_default();
            }
        }
    }

    fn index_notes<'n>(&self, notes: &'n [(Origin, Note)]) -> Index<'n> {
        let mut index = Index::default();
        for entry @ (origin, _) in notes {
            let case = origin.case.map(|case| &self.listener.dispatches.cases[case]);
            match (self.listener.behaviour.owners.get(&origin.arguments), case) {
                (Some(&owner @ Owner::Tool(..)), _) | (Some(&owner), None) => {
                    index.entry((owner, None)).or_default().push(entry);
                }
                (_, Some(case)) => {
                    for &name in case.names.iter().flat_map(|names| names.iter()) {
                        index.entry((Owner::Dispatch(case.dispatch), Some(name))).or_default().push(entry);
                    }
                }
                (None, None) => {}
            }
        }
        index
    }

    fn flows_of(&self, tool: &Endpoint, notes: &Notes<'_>) -> Vec<Flow> {
        let flows = notes.all().filter_map(|note| {
            let Note::Flow(splice) = note else { return None };
            let schema = tool.input.as_ref()?;
            let is_possible = splice.absent.iter().all(|key| !schema.required().contains(&key.as_str()));
            let param = flows::free_text(&schema.json, &splice.keys).filter(|_| is_possible)?;
            let steps = splice.steps.iter().map(|&site| self.place(site)).collect();
            Some(Flow { endpoint: tool.id, param, sink: splice.sink, steps })
        });
        flows.collect()
    }

    /// Only the handler's own returns count: a helper's may be meant for other callers.
    fn add_returns(&mut self, tool: &mut Endpoint, notes: &Notes<'_>) {
        for (_, note) in notes.own.iter().filter(|_| tool.output.is_some()) {
            let Note::Unstructured(site) = *note else { continue };
            let (code, place) = (self.code_id(self.code_around(site)), self.place(site));
            let handler = &mut tool.handlers[0];
            if code == handler.code && !handler.unstructured_returns.contains(&place) {
                handler.unstructured_returns.push(place);
            }
        }
    }

    fn reading_at(&self, site: Site, readings: &mut Readings) -> Option<(CodeRef, Rc<Reading>)> {
        let module = self.project.module(site.file);
        // A parameter belongs to its function, though it lies outside the body.
        let takes =
            |id: &FunctionId| module.function(*id).params.iter().any(|param| param.span.contains(site.span));
        let code = *readings.around.entry(site).or_insert_with(|| {
            match self.functions_around(site).into_iter().find(takes) {
                Some(id) => (site.file, Some(id)),
                None => self.code_around(site),
            }
        });
        let function = module.function(code.1?);
        let read = || Rc::new(Reading::of(function, self.language_of(site.file)));
        Some((code, readings.all.entry(code).or_insert_with(read).clone()))
    }

    fn reads_of(
        &self,
        tool: &Endpoint,
        link: &Link<'p>,
        notes: &Notes<'_>,
        readings: &mut Readings,
    ) -> Vec<KeyRead> {
        let has_schema = !matches!(link, Link::Definition(definition) if definition.schema.is_none());
        if !has_schema || notes.all().any(|note| matches!(note, Note::Extended)) {
            return Vec::new();
        }
        let params = tool.input.as_ref().and_then(Schema::params).unwrap_or_default();
        let is_declared_within = |chain: Site| {
            notes.all().any(|note| matches!(note, Note::Read(key, site) if chain.contains(*site) && params.contains(&key.as_str())))
        };
        let mut reads = Vec::new();
        for (origin, note) in notes.own {
            let Note::Read(key, site) = *note else { continue };
            let Some((code, reading)) = self.reading_at(site, readings) else { continue };
            let Some(has_default) = reading.has_default(key, site.span, self.language_of(site.file)) else {
                continue;
            };
            // As in `args.force ?? args.refresh`, where the second is another name for the first.
            let is_alias =
                || reading.fallbacks_around(site.span).any(|span| is_declared_within(Site { span, ..site }));
            let is_discarded = || reading.bound_at(site.span).is_some_and(|name| !self.mentions(code, name));
            if !params.contains(&key.as_str())
                && (is_alias() || is_discarded() || self.may_declare(tool, key))
            {
                continue;
            }
            let names = origin.case.and_then(|case| self.listener.dispatches.cases[case].names.as_ref());
            let has_default = has_default || names.is_some_and(|names| names.len() > 1);
            reads.push(KeyRead { key: key.to_string(), place: self.place(site), has_default });
        }
        // Where no profile says what the handler is called with, its reads must bear the guess out.
        let is_guess = matches!(link, Link::Definition(definition) if definition.rule.is_none_or(|rule| rule.passes.is_empty()));
        let is_read = |key: &&str| reads.iter().any(|read| read.key == *key);
        if is_guess && !params.iter().any(is_read) {
            reads.clear();
        } else if is_guess
            && (params.iter().all(is_read) || notes.all().any(|note| matches!(note, Note::Forwarded)))
        {
            // No parameter is left that it could be a wrong name for, so the unseen caller adds it.
            reads.retain(|read| params.contains(&read.key.as_str()));
        }
        reads
    }

    fn mentions(&self, code: CodeRef, variable: Name) -> bool {
        let mut found = false;
        for_each_mention(self.project.module(code.0), self.body_of(code), &mut |name| {
            found |= name == variable
        });
        found
    }

    /// Whether a key is written in a tool's schema, in a part that the default settings leave out.
    fn may_declare(&self, tool: &Endpoint, key: Name) -> bool {
        let Some(place) = tool.input.as_ref().filter(|schema| schema.is_literal).map(|schema| schema.place)
        else {
            return false;
        };
        let Some(file) = self.project.tree().find(&place.path) else { return false };
        let mut found = false;
        let module = self.project.module(file);
        let mut visit = |expr: &Expr| {
            let ExprKind::Conditional(arms) = &expr.kind else { return };
            let has_key = |arm: &Expr| {
                matches!(&arm.kind, ExprKind::Map(entries)
                    if entries.iter().any(|entry| matches!(entry, Entry::Named(name, ..) if *name == key)))
            };
            found |= arms.iter().any(has_key) && place.contains(&self.place(Site { file, span: expr.span }));
        };
        walk::module(module, &mut visit);
        found
    }

    fn unread_by_function(
        &mut self,
        tool: &Endpoint,
        definition: &Definition<'p>,
    ) -> Option<Vec<(String, Place)>> {
        let (given, params) = (definition.handler.as_ref()?, tool.input.as_ref()?.params()?);
        let closure = closure_of(given).filter(|_| !params.is_empty())?;
        let function = self.definition(closure);
        // A wrapper or another decorator may be what reads it.
        if !Rc::ptr_eq(closure, &self.innermost_function(given)?) || function.decorators.len() > 1 {
            return None;
        }
        let mentions = Mentions::of(self.project.module(closure.file), function, function.span);
        if mentions.is_opaque() || mentions.is_stub(function) {
            return None;
        }
        let passes = definition.rule.map_or([].as_slice(), |rule| &rule.passes);
        let unread =
            match (self.language_of(closure.file), passes.iter().position(|word| word == "arguments")) {
                (Language::Python, None) => unread::in_signature(&mentions, function, &params),
                (Language::Python | Language::TypeScript, Some(position)) if function.class.is_none() => {
                    unread::in_object(&mentions, function, position, &params)
                }
                (Language::Go | Language::Rust, _) => {
                    let span = Span { start: function.name_span.end, end: function.span.end };
                    let text = self.written(Site { file: closure.file, span });
                    let unread = super::unread_native::in_text(function, &text, &params)?;
                    unread.into_iter().map(|name| (name.to_owned(), None)).collect()
                }
                _ => return None,
            };
        // The host hands the arguments to the tool's app as well.
        let has_app = || {
            ["resourceUri", "outputTemplate"].iter().any(|key| self.written(definition.site).contains(key))
        };
        (unread.is_empty() || !has_app()).then(|| self.placed(tool, unread, closure.members.at))
    }

    /// Keys that neither evaluation nor the text of the one place that reads the arguments has seen.
    fn unread_by_case(
        &self,
        tool: &Endpoint,
        notes: &Notes<'_>,
        readings: &mut Readings,
    ) -> Option<Vec<(String, Place)>> {
        let params = tool.input.as_ref()?.params()?;
        if notes.all().any(|note| matches!(note, Note::Forwarded)) {
            return None;
        }
        let (mut home, mut region) = (None, None);
        for (origin, note) in notes.own {
            let Note::Read(_, site) = *note else { continue };
            let (code, reading) = self.reading_at(site, readings)?;
            let Some(variable) = reading.variable_at(site.span) else { continue };
            (*home.get_or_insert((code, variable)) == (code, variable)).then_some(())?;
            let arm = origin.case.map(|case| self.listener.dispatches.cases[case].site);
            region =
                arm.filter(|arm| arm.contains(site) && self.code_around(*arm) == code).map(|arm| arm.span);
        }
        let ((file, function), variable) = home?;
        let (module, function) = (self.project.module(file), function?);
        let function = module.function(function);
        let mentions = Mentions::of(module, function, region.unwrap_or(function.span));
        if mentions.is_opaque() || !mentions.only_picks_from(variable) || mentions.has_key("arguments") {
            return None;
        }
        let is_read = |key: &str| {
            mentions.has_key(key)
                || notes
                    .all()
                    .any(|note| matches!(note, Note::Read(read, _) | Note::ReadInstead(read) if *read == key))
        };
        let unread = params.iter().filter(|key| !is_read(key)).map(|key| (key.to_string(), None));
        Some(self.placed(tool, unread.collect(), Site { file, span: function.span }))
    }

    /// Each at its place in the function, else in the schema.
    fn placed(
        &self,
        tool: &Endpoint,
        unread: Vec<(String, Option<Span>)>,
        function: Site,
    ) -> Vec<(String, Place)> {
        let placed = unread.into_iter().filter_map(|(name, span)| {
            let in_schema = tool.input.as_ref()?.place_of(&format!("/properties/{name}"));
            Some((name, span.map_or(in_schema, |span| self.place(Site { span, ..function }))))
        });
        placed.collect()
    }
}
