//! Namesakes: one tool that is registered in several ways, and several tools that share a name.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Draft;
use crate::eval::{Path, Value};
use crate::extract::Run;
use crate::extract::behaviour::Link;
use crate::extract::definition::{COPIED, Definition};
use crate::extract::facts::Entity;
use crate::extract::members::Member;
use crate::extract::naming;
use crate::graph::{HostKind, Protocol};
use crate::ir::{Name, name};

impl<'p> Run<'p> {
    /// What is surely meant for a model, and that no host holds: a framework's tool, or a schema in
    /// OpenAI's wrapping. A library often has these beside an MCP tool of the same name.
    pub(super) fn other_surfaces(&mut self, draft: &Draft) -> Vec<Rc<Definition<'p>>> {
        let mut found = self.listener.definitions.clone();
        let profiles = self.listener.profiles.all();
        for wrapper in std::mem::take(&mut self.listener.function_schemas) {
            let language = self.language_of(wrapper.at.file);
            let profile =
                profiles.iter().find(|profile| profile.language == language && profile.framework == "openai");
            let inner = wrapper.own(name!("function")).and_then(|inner| inner.site());
            if inner.is_none_or(|inner| !draft.placed.contains_key(&inner)) {
                let definition = self.definition_from_shape(&Value::Object(wrapper), Protocol::LlmTool);
                found.extend(definition.map(|definition| Rc::new(Definition { profile, ..definition })));
            }
        }
        found.retain(|definition| {
            definition.protocol == Protocol::LlmTool
                && !draft.placed.contains_key(&definition.site)
                && self.reports(definition.site.file)
                && definition.profile.is_some_and(|profile| !profile.is_users && profile.framework != "mcp")
        });
        found
    }

    /// Code that copes with several versions of an SDK registers one function in several exclusive ways.
    pub(super) fn drop_fallbacks(&mut self, members: &mut Vec<Member<'p>>) {
        let mut first_ways: FxHashMap<_, Path> = FxHashMap::default();
        members.retain(|member| {
            let definition = &member.definition;
            let is_plain = definition.by_signature && definition.schema.is_none() && !member.path.is_empty();
            let handler = definition.handler.as_ref().filter(|_| is_plain);
            let Some(function) = handler.and_then(|handler| self.innermost_function(handler)) else {
                return true;
            };
            let key = (definition.protocol, member.name.clone(), function.function(), member.run);
            first_ways.entry(key).or_insert_with(|| member.path.clone()).and(&member.path).is_some()
        });
    }

    /// A handler for the list takes the place of the SDK's own, so it repeats what is registered.
    pub(super) fn drop_relisted(members: &mut Vec<Member<'p>>) {
        let key = |member: &Member| (member.definition.protocol, member.name.clone());
        if members.iter().any(|member| member.listed_by.is_some()) {
            let registered: FxHashSet<_> =
                members.iter().filter(|it| it.listed_by.is_none()).map(key).collect();
            members.retain(|member| member.listed_by.is_none() || !registered.contains(&key(member)));
        }
    }

    /// A home-made registry from which a server answers for every tool is that server's table, and no host.
    pub(super) fn fold_into_server(&mut self, draft: &Draft, index: usize, members: &[Member<'p>]) -> bool {
        let host = &self.listener.hosts[index];
        if host.kind != HostKind::Registry || host.rule.is_some() {
            return false;
        }
        let served = draft.endpoints.values().filter(|tool| tool.schema_source == "low-level server");
        let mut served: FxHashMap<_, _> = served
            .filter_map(|tool| Some(((tool.name.as_str(), tool.handlers.first()?.code), tool.id)))
            .collect();
        let mut links = Vec::new();
        for Member { definition, name, .. } in members {
            let handler = definition.handler.as_ref().and_then(|handler| self.innermost_function(handler));
            let code = handler.map(|handler| self.code_id((handler.file, Some(handler.id))));
            let Some(tool) = code.and_then(|code| served.remove(&(name.as_str(), code))) else {
                return false;
            };
            links.push((tool, Link::Definition(definition.clone())));
        }
        links.into_iter().for_each(|(tool, link)| self.listener.behaviour.link(tool, link));
        true
    }

    /// Code may give a tool another name or description after it is made. A change to a copy does not count.
    pub(super) fn apply_later_changes(&mut self) {
        for (at, term) in self.listener.definition_terms.clone().into_iter().enumerate() {
            let old = &self.listener.definitions[at];
            let changed = |field, old: &Option<Value>| {
                term.field(field).filter(|new| old.as_ref().is_none_or(|old| !old.is(new)))
            };
            let name = changed(name!("name"), &old.name)
                .filter(|name| name.as_str().is_some() && term.field(Name::from(COPIED)).is_none());
            let description = changed(name!("description"), &old.description);
            if let (Some(tag), true) = (term.tag, name.is_some() || description.is_some()) {
                let (name, description) =
                    (name.or(old.name.clone()), description.or(old.description.clone()));
                let new = Rc::new(Definition { name, description, ..(**old).clone() });
                self.listener.retag(tag, Entity::Definition(new.clone()));
                self.listener.definitions[at] = new;
            }
        }
    }

    /// A host may rewrite the names of any SDK's tools. Beside `handoffs`, `rename` is about those alone.
    pub(super) fn rewrite_names(&self, host: usize, members: &mut [Member<'p>]) {
        let rule = self.listener.hosts[host].rule.filter(|rule| rule.call.handoffs.is_empty());
        if let Some(rename) = rule.and_then(|rule| rule.call.rename) {
            members.iter_mut().for_each(|member| member.name = rename.apply(&member.name));
        }
    }

    /// Adds those that the search for strays has passed over. It has found a schema by its inner object.
    pub(super) fn add_surfaces(&mut self, surfaces: Vec<Rc<Definition<'p>>>, unplaced: &mut Vec<Member<'p>>) {
        let mut seen = FxHashSet::default();
        let found = unplaced.len();
        for definition in surfaces {
            let Some(name) = &definition.name else { continue };
            for known in naming::names(name, definition.site).0 {
                let name = definition.final_name(&known.text);
                let is_known =
                    |stray: &Member| stray.name == name && definition.site.contains(stray.definition.site);
                if seen.insert((definition.site, name.clone())) && !unplaced[..found].iter().any(is_known) {
                    let surface = Member::alone(definition.clone(), name, known.at, known.confidence);
                    unplaced.push(Member { path: known.guard, ..surface });
                }
            }
        }
    }
}
