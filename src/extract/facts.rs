//! What the evaluation of one unit has found, still in terms of values.

use std::cell::Cell;
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Run;
use super::behaviour::Behaviour;
use super::clients::{Client, Invoked};
use super::code::{CodeIds, CodeRef};
use super::definition::Definition;
use super::dispatch::Dispatches;
use super::flowchart::Flowcharts;
use super::hosts::Host;
use super::matching::Matched;
use super::misuse::Misuses;
use super::models::Model;
use super::native::Native;
use super::serving::Process;
use super::units::Unit;
use crate::eval::{Listener, Object, Site, Tag, Term, TermKind, Value};
use crate::graph::{EdgeKind, GapKind, HostKind, ModelCall, TransportKind};
use crate::ir::Name;
use crate::sdk::Profiles;
use crate::source::{FileId, PackageId};

pub struct Facts<'p> {
    pub profiles: &'p Profiles,
    pub unit: &'p Unit,
    /// What each tag stands for, and the type by which patterns name it.
    entities: Vec<(Option<Name>, Entity<'p>)>,
    pub hosts: Vec<Host<'p>>,
    /// Stand-ins for servers that are only known by a parameter, by package and type.
    pub assumed_hosts: FxHashMap<(PackageId, Option<Name>), usize>,
    /// Home-made registries, by the id of their table.
    pub registries: FxHashMap<u32, usize>,
    pub definitions: Vec<Rc<Definition<'p>>>,
    /// The object of each, which remembers its variable.
    pub definition_terms: Vec<Rc<Term>>,
    /// Objects that look like tool definitions, wherever they go.
    pub shapes: Vec<(Rc<Object>, CodeRef)>,
    /// Where objects were made that have a name, a description and a schema, or are an SDK's struct.
    pub lookalikes: FxHashSet<Site>,
    /// Literals of the form `{type: "function", function: {..}}`.
    pub function_schemas: Vec<Rc<Object>>,
    /// Where the names of definitions that went somewhere unknown were written.
    pub escaped: FxHashSet<Site>,
    pub dispatches: Dispatches,
    pub behaviour: Behaviour<'p>,
    pub clients: Vec<Client>,
    pub invocations: Vec<Invoked<'p>>,
    pub model_calls: Vec<(Site, Option<usize>, ModelCall)>,
    pub flowcharts: Flowcharts,
    pub native: Native<'p>,
    pub edges: IndexSet<(CodeRef, CodeRef, EdgeKind, Site), FxBuildHasher>,
    /// Code that runs an agent.
    pub agent_runs: Vec<(CodeRef, usize, Site)>,
    pub gaps: Vec<OpenQuestion>,
    pub misuses: Misuses<'p>,
    pub process: Process<'p>,
    pub code_ids: CodeIds,
    /// The handlers that have been evaluated: the definition, the function and the tool's name.
    pub handled: FxHashSet<(Site, Site, Option<Name>)>,
    pub sdk_users: FxHashMap<(PackageId, &'p str), bool>,
    /// The sites and names behind `progress`.
    seen: FxHashSet<(Site, Option<Name>)>,
}

#[derive(Clone)]
pub enum Entity<'p> {
    /// Only its type matters.
    Object,
    Host(usize),
    Definition(Rc<Definition<'p>>),
    /// A registration that still waits for its function.
    Decorator(Rc<Matched<'p>>),
    Client(usize),
    Transport(TransportKind),
    Model(Rc<Model>),
    /// What a model answered to this request.
    Response(Option<usize>),
    Handoff {
        agent: Value,
        name: Option<Value>,
    },
    /// The name of the tool that is being called, within this dispatch.
    Key(usize),
    /// The arguments of a tool call, or one of them.
    Arguments,
}

/// A gap, before its place and host have ids.
pub struct OpenQuestion {
    pub site: Site,
    pub kind: GapKind,
    pub reason: String,
    pub pattern: Option<String>,
    pub host: Option<usize>,
}

impl<'p> Facts<'p> {
    pub fn new(profiles: &'p Profiles, unit: &'p Unit) -> Self {
        Self {
            profiles,
            unit,
            entities: Vec::new(),
            hosts: Vec::new(),
            assumed_hosts: FxHashMap::default(),
            registries: FxHashMap::default(),
            definitions: Vec::new(),
            definition_terms: Vec::new(),
            shapes: Vec::new(),
            lookalikes: FxHashSet::default(),
            function_schemas: Vec::new(),
            escaped: FxHashSet::default(),
            dispatches: Dispatches::default(),
            behaviour: Behaviour::default(),
            clients: Vec::new(),
            invocations: Vec::new(),
            model_calls: Vec::new(),
            flowcharts: Flowcharts::default(),
            native: Native::default(),
            edges: IndexSet::default(),
            agent_runs: Vec::new(),
            gaps: Vec::new(),
            misuses: Misuses::new(profiles),
            process: Process::new(profiles),
            code_ids: CodeIds::default(),
            handled: FxHashSet::default(),
            sdk_users: FxHashMap::default(),
            seen: FxHashSet::default(),
        }
    }

    pub fn tag(&mut self, kind: Option<Name>, entity: Entity<'p>) -> Tag {
        self.entities.push((kind, entity));
        Tag(self.entities.len() as u32 - 1)
    }

    pub fn retag(&mut self, tag: Tag, entity: Entity<'p>) {
        self.entities[tag.0 as usize].1 = entity;
    }

    pub fn entity(&self, tag: Tag) -> &Entity<'p> {
        &self.entities[tag.0 as usize].1
    }

    pub fn type_of(&self, tag: Tag) -> Option<Name> {
        self.entities[tag.0 as usize].0
    }

    pub fn entity_of(&self, value: &Value) -> Option<&Entity<'p>> {
        value.tag().map(|tag| self.entity(tag))
    }

    /// The first entity that a value is, or was computed from, and that `pick` accepts.
    pub fn behind<T>(&self, value: &Value, pick: impl Fn(&Entity<'p>) -> Option<T>) -> Option<T> {
        value.options().find_map(|one| match one {
            Value::Term(term) => term.find(&mut |term| pick(self.entity(term.tag?))),
            other => pick(self.entity_of(other)?),
        })
    }

    pub fn host_of(&self, value: &Value) -> Option<usize> {
        value
            .options()
            .find_map(|one| if let Entity::Host(host) = self.entity_of(one)? { Some(*host) } else { None })
    }

    /// Whether a server or something like a definition lies near the top of a value. A list is judged by its first item.
    pub fn holds_within(&self, value: &Value, depth: u32, allowance: &Cell<u32>) -> bool {
        value.options().take(2).any(|one| match (self.entity_of(one), one) {
            (Some(Entity::Definition(_)), _) => true,
            (Some(&Entity::Host(host)), _) => self.hosts[host].kind == HostKind::Server,
            (_, Value::Object(object)) if self.lookalikes.contains(&object.at) => true,
            (_, Value::List(_) | Value::Object(_)) if depth > 0 && allowance.get() > 0 => {
                allowance.set(allowance.get() - 1);
                let holds = |part: &Value| self.holds_within(part, depth - 1, allowance);
                match one {
                    Value::List(list) => list.items.borrow().first().is_some_and(|item| holds(&item.value)),
                    _ => one.as_object().is_some_and(|object| object.any_value(16, holds)),
                }
            }
            _ => false,
        })
    }

    /// Counts a fact as progress, unless the same place has given the same name before.
    pub fn learn(&mut self, site: Site, name: Option<&Value>) {
        let name = name.and_then(|name| name.likeliest().as_str()).filter(|name| name.len() < 512);
        self.seen.insert((site, name.map(Name::from)));
    }

    pub fn learned(&self) -> usize {
        self.seen.len()
    }

    pub fn gap(&mut self, site: Site, kind: GapKind, reason: String, host: Option<usize>) {
        if let Some(host) = host {
            self.hosts[host].is_open = true;
        }
        self.gaps.push(OpenQuestion { site, kind, reason, pattern: None, host });
    }
}

impl<'p> Run<'p> {
    /// The result of a recognised call.
    pub fn made(&mut self, matched: &Matched<'p>, entity: Entity<'p>) -> Rc<Term> {
        let tag = self.listener.tag(matched.rule.call.kind, entity);
        Rc::new(Term::tagged(TermKind::Call(matched.callee.clone(), matched.args.clone()), tag, matched.site))
    }

    pub fn is_test(&self, file: FileId) -> bool {
        self.project.tree().file(file).is_test
    }

    pub fn package_of(&self, file: FileId) -> PackageId {
        self.project.tree().file(file).package
    }

    /// Whether this unit reports what happens in the file. Tests leave the application to its own unit.
    pub fn reports(&self, file: FileId) -> bool {
        !self.listener.is_background(self.project, file)
    }
}
