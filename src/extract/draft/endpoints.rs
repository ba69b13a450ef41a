//! Endpoints, from definitions under their final names.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Draft;
use crate::eval::{Closure, Site, Value, dedented};
use crate::extract::Run;
use crate::extract::behaviour::Link;
use crate::extract::definition::Definition;
use crate::extract::function::closure_of;
use crate::extract::members::Member;
use crate::graph::{Confidence, Endpoint, Handler, HostKind, Id, Prose, Protocol};
use crate::ir::name;
use crate::source::{FileId, Language};

const HINTS: [(&str, &str); 4] = [
    ("readOnlyHint", "read_only_hint"),
    ("destructiveHint", "destructive_hint"),
    ("idempotentHint", "idempotent_hint"),
    ("openWorldHint", "open_world_hint"),
];
const DOCSTRING_SECTIONS: &[&str] = &["Args:", "Arguments:", "Parameters", "Returns:", ":param"];

/// A helper that registers many tools is no tool's own place: the call that names it is, or its function.
fn own_site(member: &Member, function: Option<&Closure>) -> Site {
    let (defined, named) = (member.definition.site, member.name_site);
    match function.map(|function| function.members.at) {
        _ if defined.contains(named) || member.definition.code.1.is_none() => defined,
        _ if member.site.contains(named) => member.site,
        Some(function) if function.contains(named) && !function.contains(defined) => named,
        _ => defined,
    }
}

impl<'p> Run<'p> {
    pub(super) fn draft_endpoint(
        &mut self,
        draft: &mut Draft,
        member: &Member<'p>,
        host: Option<usize>,
    ) -> Id {
        let definition = &member.definition;
        let server = host.filter(|&host| self.listener.hosts[host].kind == HostKind::Server);
        let protocol = if server.is_some() && definition.protocol == Protocol::LlmTool {
            Protocol::McpTool
        } else {
            definition.protocol
        };
        let protocol = if server.is_none() && host.is_some() && protocol == Protocol::McpTool {
            Protocol::LlmTool
        } else {
            protocol
        };
        let function = definition.handler.as_ref().and_then(|handler| self.innermost_function(handler));
        let spot = |site: Site| format!("{}:{}", site.file.0, site.span.start);
        let parts = [
            spot(definition.site),
            spot(member.name_site),
            function.as_ref().map(|function| spot(function.members.at)).unwrap_or_default(),
        ];
        let id = Id::from(&format!(
            "{}|{}|{}|{}",
            server.map(|server| draft.host_ids[server]).unwrap_or_default(),
            protocol.as_str(),
            member.name,
            parts.join("|")
        ));
        draft.placed.insert(definition.site, id);
        if draft.endpoints.contains_key(&id) {
            return id;
        }
        self.evaluate_tool(definition);
        self.listener.behaviour.link(id, Link::Definition(definition.clone()));
        let own_framework = definition
            .profile
            .map(|profile| profile.framework.as_str())
            .filter(|_| server.is_none() && definition.protocol == protocol);
        let is_library = self.project.tree().package(self.package_of(definition.site.file)).is_library;
        let has_several_names = matches!(definition.name, Some(Value::Choice(_)));
        let own_path = if has_several_names { member.path.clone() } else { self.path.clone() };
        let mut endpoint = Endpoint {
            id,
            scoped_id: self.scope_of(definition.code),
            protocol,
            name: member.name.clone(),
            framework: match (own_framework, host) {
                _ if protocol != Protocol::LlmTool => "mcp",
                (Some(framework), _) => framework,
                (None, Some(host)) => self.listener.hosts[host].framework(),
                (None, None) => "custom",
            }
            .to_owned(),
            server: server.map(|server| self.host_name(server)),
            toolset: member.toolset.map(|name| name.to_string()),
            place: self.place(own_site(member, function.as_deref())),
            name_place: self.place(member.name_site),
            confidence: member.confidence,
            named_after_class: definition.named_after_class,
            description: self.description(definition),
            input: Some(self.on_path(own_path, |run| run.input_schema(definition))),
            output: self.output_schema(definition),
            annotations: self.annotations(definition),
            is_strict: definition.is_strict,
            schema_source: if member.listed_by.is_some() { "low-level server" } else { definition.source }
                .to_owned(),
            needs_no_handler: definition.needs_no_handler
                || definition.handler.is_some() && function.is_none(),
            is_stray: member.is_stray,
            escapes: self.listener.escaped.contains(&definition.site) || is_library && host.is_none(),
            test_only: self
                .is_test(server.map_or(definition.site, |server| self.listener.hosts[server].site).file),
            ..Endpoint::default()
        };
        endpoint.declared_in = Some(self.code_id(definition.code));
        if let Some(function) = function {
            let is_direct = definition
                .handler
                .as_ref()
                .and_then(closure_of)
                .is_some_and(|given| Rc::ptr_eq(given, &function));
            endpoint.handlers.push(self.draft_handler(
                draft,
                &function,
                definition.site,
                if is_direct { Confidence::Exact } else { Confidence::Resolved },
            ));
        }
        if let Some(agent) = definition.agent {
            let (place, kind) = (endpoint.place, crate::graph::EdgeKind::RunsAgent);
            draft.graph.edges.push(crate::graph::Edge {
                src: id,
                dst: draft.host_ids[agent],
                kind,
                place,
                confidence: Confidence::Exact,
            });
        }
        draft.endpoints.insert(id, endpoint);
        id
    }

    pub(super) fn draft_handler(
        &mut self,
        draft: &mut Draft,
        function: &Closure,
        site: Site,
        confidence: Confidence,
    ) -> Handler {
        let code = (function.file, Some(function.id));
        draft.handlers.insert(code);
        let nested_in =
            self.definition(function).parent.map(|parent| self.code_id((function.file, Some(parent))));
        Handler {
            code: self.code_id(code),
            place: self.place(site),
            confidence,
            nested_in,
            ..Handler::default()
        }
    }

    fn description(&mut self, definition: &Definition<'p>) -> Prose {
        // The official Python SDK takes `description or fn.__doc__`.
        let falls_back = definition.by_signature && !definition.takes_summary;
        if let Some(given) =
            definition.description.as_ref().filter(|given| !(falls_back && given.as_str() == Some("")))
        {
            return self.prose(given);
        }
        let handler = definition
            .handler
            .as_ref()
            .filter(|_| definition.by_signature)
            .map(|handler| self.through_outside_wrapper(handler));
        let mut prose = match handler.map(|handler| self.attr(&handler, name!("__doc__"), definition.site)) {
            _ if definition.is_partial => Prose::Unknown,
            None | Some(Value::Null) if definition.profile.is_some_and(|own| own.describes_itself) => {
                Prose::Unknown
            }
            None if self.may_describe_later(definition.site.file) => Prose::Unknown,
            None | Some(Value::Null) => Prose::Absent,
            // From 3.13 on, Python strips the indentation.
            Some(doc) if doc.as_str().is_some() => self.prose(&dedented(&doc, true)),
            Some(doc) => self.prose(&doc),
        };
        if let Prose::Known { text, .. } = &mut prose
            && definition.takes_summary
        {
            let cleaned = dedented(&Value::text(text.as_str(), definition.site), true);
            let is_section =
                |line: &str| DOCSTRING_SECTIONS.iter().any(|section| line.trim().starts_with(section));
            let summary = cleaned.as_str().unwrap_or(text).lines().take_while(|line| !is_section(line));
            *text = summary.collect::<Vec<_>>().join("\n").trim().to_owned();
        }
        prose
    }

    /// Rust code reaches into a router to set descriptions, in ways that are not followed.
    fn may_describe_later(&self, file: FileId) -> bool {
        self.language_of(file) == Language::Rust
            && self.listener.unit.files.iter().any(|&file| self.text_of(file).contains("attr.description = "))
    }

    fn annotations(&mut self, definition: &Definition<'p>) -> BTreeMap<String, bool> {
        let Some(given) = &definition.annotations else { return BTreeMap::new() };
        let mut hint = |names: [&str; 2]| match names.iter().find_map(|name| self.field(given, name))? {
            Value::Bool(value) => Some((names[0].to_owned(), value)),
            _ => None,
        };
        HINTS.iter().filter_map(|&(name, snake_case)| hint([name, snake_case])).collect()
    }
}
