//! Turns a unit's facts into a graph whose endpoints and hosts still have provisional ids.
//!
//! A provisional id says which definition is meant, so that units agree on it. `scoped_id` holds
//! only the scope for now.

mod bare_server;
mod cases;
mod endpoints;
mod hosts;
mod servers;
mod strays;
mod surfaces;

mod unreached;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Run;
use super::code::CodeRef;
use super::flowchart::Step;
use super::naming;
use crate::eval::Site;
use crate::graph::{
    Confidence, DynamicDispatch, Edge, EdgeKind, Endpoint, Gap, GapKind, Graph, Id, Invocation,
};
use crate::ir::FunctionKind;

#[derive(Default)]
struct Draft {
    graph: Graph,
    endpoints: IndexMap<Id, Endpoint, FxBuildHasher>,
    /// The provisional id of each host of the unit.
    host_ids: Vec<Id>,
    /// The endpoint that each definition's site has given, for those that some host holds.
    placed: FxHashMap<Site, Id>,
    /// Where the names of those were written, and the names.
    used_names: FxHashSet<(Site, String)>,
    /// The names that each dispatch has given a handler.
    dispatched: FxHashSet<(usize, String)>,
    handlers: FxHashSet<CodeRef>,
}

impl Run<'_> {
    pub fn draft(&mut self) -> Graph {
        self.apply_later_changes();
        self.find_bare_servers();
        self.settle_assumed_hosts();
        self.drop_blind_repeats();
        self.report_unreached_registrations();
        let mut draft = Draft {
            host_ids: (0..self.listener.hosts.len()).map(|host| self.provisional_host_id(host)).collect(),
            ..Draft::default()
        };
        self.draft_hosts(&mut draft);
        self.draft_serving(&mut draft.graph, draft.endpoints.values_mut());
        self.draft_misuses(&mut draft.graph);
        self.draft_invocations(&mut draft);
        self.draft_behaviour(&mut draft);
        self.draft_conduct(&mut draft.endpoints, &mut draft.graph);
        self.draft_gaps(&mut draft);
        self.draft_code(&mut draft);
        draft.graph.gaps.extend(super::unread::parts(self.project, self.listener.unit));
        Graph { endpoints: draft.endpoints.into_values().collect(), ..draft.graph }
    }

    /// The path and the enclosing function, which tell namesakes apart.
    fn scope_of(&self, (file, function): CodeRef) -> Id {
        let path = self.project.tree().file(file).path;
        function.map_or(path, |id| {
            Id::from(&format!("{path}#{}", self.project.module(file).function(id).qualified))
        })
    }

    fn draft_invocations(&mut self, draft: &mut Draft) {
        for call in std::mem::take(&mut self.listener.invocations) {
            let Some(name) = naming::with_holes(&call.name, "x").filter(|_| self.reports(call.site.file))
            else {
                continue;
            };
            let confidence = match call.name.site() {
                _ if call.name.as_str().is_none() => Confidence::Heuristic,
                Some(written) if call.site.contains(written) => Confidence::Exact,
                _ => Confidence::Resolved,
            };
            let invocation = Invocation {
                protocol: call.protocol,
                name,
                caller: self.code_id(call.code),
                place: self.place(call.site),
                confidence,
                arguments: call.arguments,
                connection: call
                    .receiver
                    .filter(|_| call.tool.is_none())
                    .map(|client| self.connection(&client, &|host| draft.host_ids[host]))
                    .unwrap_or_default(),
                matches: call
                    .tool
                    .and_then(|tool| draft.placed.get(&tool.site).copied())
                    .into_iter()
                    .collect(),
                server: None,
                in_test: self.is_test(call.site.file),
            };
            draft.graph.invocations.push(invocation);
        }
    }

    fn draft_behaviour(&mut self, draft: &mut Draft) {
        for (_, agent, mut call) in std::mem::take(&mut self.listener.model_calls) {
            call.agent = agent.map(|agent| draft.host_ids[agent]);
            draft.graph.model_calls.push(call);
        }
        for (site, code, is_restricted) in std::mem::take(&mut self.listener.dispatches.reflective) {
            if self.reports(site.file) {
                let written = self.written(site);
                let expr =
                    written.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(120).collect();
                draft.graph.dynamic_dispatch.push(DynamicDispatch {
                    code: self.code_id(code),
                    place: self.place(site),
                    expr,
                    is_restricted,
                });
            }
        }
        let runs = std::mem::take(&mut self.listener.agent_runs)
            .into_iter()
            .map(|(code, agent, site)| (Step::Code(code), Step::Host(agent), EdgeKind::RunsAgent, site));
        let flows =
            self.flowchart_edges().into_iter().map(|(from, to, site)| (from, to, EdgeKind::FlowsTo, site));
        for (from, to, kind, site) in runs.chain(flows) {
            if self.reports(site.file) {
                let [src, dst] = [from, to].map(|step| match step {
                    Step::Code(code) => self.code_id(code),
                    Step::Host(host) => draft.host_ids[host],
                });
                draft.graph.edges.push(Edge {
                    src,
                    dst,
                    kind,
                    place: self.place(site),
                    confidence: Confidence::Resolved,
                });
            }
        }
    }

    fn draft_gaps(&mut self, draft: &mut Draft) {
        for gap in std::mem::take(&mut self.listener.gaps) {
            let in_test = self.is_test(gap.site.file)
                || gap.host.is_some_and(|host| self.is_test(self.listener.hosts[host].site.file));
            if !self.reports(gap.site.file) {
                continue;
            }
            let cure = match gap.kind {
                GapKind::Name => {
                    "Give the name as a constant, or describe the code that computes it in a profile in cg.toml."
                }
                GapKind::List => {
                    "Build the list from constants, or describe the code that builds it in a profile in cg.toml."
                }
                GapKind::Host => "Call this code with its server from within the project.",
                GapKind::Budget | GapKind::File => {
                    "Move the registration into a smaller function, or exclude the file if it has no tools."
                }
            };
            let code = Some(self.code_id(self.code_around(gap.site)));
            let host = gap.host.map(|host| draft.host_ids[host]);
            draft.graph.gaps.push(Gap {
                place: self.place(gap.site),
                kind: gap.kind,
                reason: gap.reason,
                cure: cure.to_owned(),
                pattern: gap.pattern,
                host,
                code,
                in_test,
            });
        }
    }

    /// Edges and nodes come last, since evaluating a handler adds to both.
    fn draft_code(&mut self, draft: &mut Draft) {
        let mut edges = std::mem::take(&mut self.listener.edges);
        let called: FxHashSet<CodeRef> = edges.iter().map(|(_, callee, ..)| *callee).collect();
        let sources: Vec<CodeRef> = edges.iter().map(|(source, ..)| *source).collect();
        // A lambda that nothing was seen to call or pass on still belongs to the code around it.
        for (file, function) in
            sources.into_iter().filter(|code| !called.contains(code) && !draft.handlers.contains(code))
        {
            if let Some(lambda) = function
                .map(|id| self.project.module(file).function(id))
                .filter(|function| function.kind == FunctionKind::Lambda && function.parent.is_some())
            {
                edges.insert((
                    (file, lambda.parent),
                    (file, function),
                    EdgeKind::ReferencesFn,
                    Site { file, span: lambda.name_span },
                ));
            }
        }
        for (source, target, kind, site) in edges {
            if kind == EdgeKind::Calls || !draft.handlers.contains(&target) {
                let (src, dst) = (self.code_id(source), self.code_id(target));
                let confidence = if source.0 == target.0 { Confidence::Exact } else { Confidence::Resolved };
                draft.graph.edges.push(Edge { src, dst, kind, place: self.place(site), confidence });
            }
        }
        let used = std::mem::take(&mut self.listener.code_ids.used);
        draft.graph.code = used.into_iter().map(|code| self.code_node(code)).collect();
    }
}
