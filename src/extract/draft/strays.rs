//! The second net: definitions that no host was seen to hold.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Draft;
use crate::extract::Run;
use crate::extract::members::{Holdings, Member};
use crate::extract::naming;
use crate::graph::{Confidence, GapKind, HostKind, Protocol};
use crate::ir::Name;

impl<'p> Run<'p> {
    /// Puts strays on a server of their package whose own list is in doubt. Gives the rest back.
    pub(super) fn place_strays(
        &mut self,
        draft: &mut Draft,
        held: &mut [(usize, Holdings<'p>)],
    ) -> Vec<Member<'p>> {
        let mut unplaced = Vec::new();
        let mut served: FxHashSet<(usize, String)> = FxHashSet::default();
        let has_tools = |holdings: &Holdings| {
            holdings.members.iter().any(|member| {
                member.definition.protocol != Protocol::McpResource
                    && member.definition.protocol != Protocol::McpPrompt
            })
        };
        let with_tools: FxHashSet<_> = held
            .iter()
            .filter(|(_, holdings)| has_tools(holdings))
            .map(|(host, _)| self.listener.hosts[*host].site)
            .collect();
        for (host, holdings) in held.iter() {
            served.extend(holdings.members.iter().map(|member| {
                (self.package_of(self.listener.hosts[*host].site.file).0 as usize, member.name.clone())
            }));
        }
        for mut stray in self.strays(draft) {
            let (site, protocol) = (stray.definition.site, stray.definition.protocol);
            let is_taught = stray.definition.profile.is_some_and(|profile| profile.is_users);
            let may_be_served = protocol != Protocol::LlmTool || stray.definition.rule.is_none();
            let in_doubt = |host: &usize| {
                if protocol.noun() == "tool"
                    && !is_taught
                    && self.lists_every_tool(*host)
                    && with_tools.contains(&self.listener.hosts[*host].site)
                {
                    return false;
                }
                let host = &self.listener.hosts[*host];
                is_taught || host.is_open || host.escapes.is_some() || !with_tools.contains(&host.site)
            };
            let path = self.project.tree().file(site.file).path;
            let nearness = |host: &usize| {
                self.project
                    .tree()
                    .file(self.listener.hosts[*host].site.file)
                    .path
                    .bytes()
                    .zip(path.bytes())
                    .take_while(|(a, b)| a == b)
                    .count()
            };
            let servers = if may_be_served && !self.is_test(site.file) {
                self.servers_beside(site)
            } else {
                Vec::new()
            };
            let server = servers
                .iter()
                .copied()
                .rev()
                .max_by_key(|host| (nearness(host), in_doubt(host)))
                .filter(in_doubt);
            let is_known = !served.insert((self.package_of(site.file).0 as usize, stray.name.clone()));
            match server.and_then(|server| held.iter_mut().find(|(host, _)| *host == server)) {
                Some(_) if is_known => {}
                Some((server, holdings)) => {
                    if !is_taught {
                        (stray.confidence, stray.is_stray) = (Confidence::Heuristic, true);
                        if !self.listener.hosts[*server].is_open {
                            let reason =
                                "this tool's way to its server was lost, so the server may have others"
                                    .to_owned();
                            self.listener.gap(site, GapKind::List, reason, Some(*server));
                        }
                    }
                    holdings.members.push(stray);
                }
                None if stray.definition.rule.is_some() && (protocol == Protocol::LlmTool || is_taught) => {
                    unplaced.push(stray)
                }
                None if protocol == Protocol::LlmTool
                    && !is_known
                    && (servers.is_empty() || stray.definition.handler.is_some()) =>
                {
                    unplaced.push(Member { confidence: Confidence::Heuristic, is_stray: true, ..stray });
                }
                None => {}
            }
        }
        unplaced
    }

    /// A schema that is made from a registry's tool, for a request or for nothing that was seen, is that tool.
    pub(super) fn join_views_to_their_tools(
        &self,
        held: &mut [(usize, Holdings<'p>)],
        unplaced: &mut Vec<Member<'p>>,
    ) {
        let kind = |host: usize| self.listener.hosts[host].kind;
        let registered = held
            .iter()
            .filter(|(host, _)| kind(*host) == HostKind::Registry)
            .flat_map(|(_, holdings)| &holdings.members);
        let tools: FxHashMap<_, _> =
            registered.map(|tool| (tool.name.clone(), (tool.definition.clone(), tool.name_site))).collect();
        unplaced.retain(|view| view.definition.rule.is_some() || !tools.contains_key(&view.name));
        let offered = held
            .iter_mut()
            .filter(|(host, _)| kind(*host) == HostKind::Request)
            .flat_map(|(_, holdings)| &mut holdings.members);
        let is_made = |view: &&mut Member| {
            view.definition.handler.is_none() && !view.definition.site.contains(view.name_site)
        };
        for view in offered.filter(is_made) {
            if let Some(tool) = tools.get(&view.name) {
                (view.definition, view.name_site) = tool.clone();
            }
        }
    }

    fn strays(&mut self, draft: &Draft) -> Vec<Member<'p>> {
        let mut candidates: Vec<_> = self
            .listener
            .definitions
            .iter()
            .cloned()
            .zip(self.listener.definition_terms.iter().map(|term| term.name.get()))
            .collect();
        for (object, _) in std::mem::take(&mut self.listener.shapes) {
            if !draft.placed.contains_key(&object.at) {
                candidates
                    .extend(self.plain_definition(&object).map(|definition| (Rc::new(definition), None)));
            }
        }
        let (mut strays, mut seen) = (Vec::new(), FxHashSet::default());
        for (definition, variable) in candidates {
            if !self.reports(definition.site.file) {
                continue;
            }
            let is_placed = draft.placed.contains_key(&definition.site);
            let Some(name) = &definition.name else {
                // It takes its name from a key, and its variable is the best guess at that.
                let name = variable.filter(|_| !is_placed && seen.insert((definition.site, String::new())));
                strays.extend(name.map(|name| {
                    Member::alone(
                        definition.clone(),
                        name.to_string(),
                        definition.site,
                        Confidence::Heuristic,
                    )
                }));
                continue;
            };
            let (names, unknown) = naming::names(name, definition.site);
            if let Some(unknown) = unknown.filter(|_| {
                !is_placed && definition.protocol == Protocol::LlmTool && definition.rule.is_some()
            }) {
                self.unknown_name(&definition, &unknown, None);
            }
            for known in names {
                let key = (known.at, known.text.clone());
                if !draft.used_names.contains(&key) && seen.insert(key) {
                    let confidence =
                        if definition.named_after_class { Confidence::Heuristic } else { known.confidence };
                    let name = definition.final_name(&known.text);
                    let stray = Member::alone(definition.clone(), name, known.at, confidence);
                    strays.push(Member { path: known.guard, ..stray });
                }
            }
        }
        strays
    }

    /// Tools that nothing offers, and the names of hand-written loops whose request was not found.
    pub(super) fn draft_unplaced(&mut self, draft: &mut Draft, unplaced: Vec<Member<'p>>) {
        let ids: Vec<_> = unplaced
            .iter()
            .map(|member| (member.definition.site.file, self.draft_endpoint(draft, member, None)))
            .collect();
        for dispatch in 0..self.listener.dispatches.all.len() {
            let own = &self.listener.dispatches.all[dispatch];
            let (file, is_answered) =
                (own.site.file, draft.dispatched.iter().any(|(served, _)| *served == dispatch));
            if own.protocol != Protocol::LlmTool || is_answered || self.is_test(file) || !self.reports(file) {
                continue;
            }
            let routes = self.routes(dispatch);
            // Beside tools that are known, a loop's other names are aliases of them.
            let serves_known =
                draft.used_names.iter().any(|(_, used)| routes.by_name.contains_key(&Name::from(used)));
            for (name, route) in routes.by_name.iter().filter(|(_, route)| route.is_own) {
                let is_schema = |&&(defined_in, id): &&(_, _)| {
                    Name::from(&draft.endpoints[&id].name) == *name
                        && self.package_of(defined_in) == self.package_of(file)
                };
                match ids.iter().find(is_schema).map(|(_, id)| *id) {
                    Some(id) if draft.endpoints[&id].handlers.is_empty() => {
                        let handler = self.handler_on_route(draft, route);
                        draft.endpoints[&id].handlers.push(handler);
                    }
                    None if route.function.is_some() && !serves_known => {
                        let (id, _) = self.draft_handled_name(draft, &routes, *name, None);
                        draft.endpoints[&id].escapes = true;
                    }
                    _ => {}
                }
            }
        }
    }
}
