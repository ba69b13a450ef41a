//! MCP servers that speak JSON-RPC themselves, with no SDK.

use crate::eval::{Site, Term, TermKind, Value};
use crate::extract::Run;
use crate::graph::HostKind;
use crate::ir::{BinaryOp, Entry, Expr, ExprKind, Module, Span, walk};

const CALL: &str = "tools/call";

/// Where a file branches on an MCP method. A client only sends the method's name.
fn answers(module: &Module, method: &str) -> Option<Span> {
    let mut found = None;
    let mut visit = |expr: &Expr| match &expr.kind {
        ExprKind::Binary(BinaryOp::Equal, sides)
            if sides.iter().any(|side| matches!(&side.kind, ExprKind::Str(text) if &**text == method)) =>
        {
            found.get_or_insert(expr.span);
        }
        ExprKind::Map(entries)
            if entries.iter().any(|entry| matches!(entry, Entry::Named(key, ..) if *key == method)) =>
        {
            found.get_or_insert(expr.span);
        }
        _ => {}
    };
    walk::module(module, &mut visit);
    found
}

impl Run<'_> {
    /// Makes a server of each file that answers MCP's methods, in a package where no SDK makes one.
    /// Its tools are then found by their shape.
    pub fn find_bare_servers(&mut self) {
        let (project, unit) = (self.project, self.listener.unit);
        for &file in unit.files.iter().filter(|&&file| !unit.is_test && project.mentions_sdk(file)) {
            let start = Site { file, span: Span::default() };
            let may_answer = |run: &Self| {
                run.listener
                    .shapes
                    .iter()
                    .any(|(shape, _)| run.package_of(shape.at.file) == run.package_of(file))
            };
            if !self.servers_beside(start).is_empty() || !may_answer(self) {
                continue;
            }
            let module = project.module(file);
            let Some(span) =
                answers(module, "tools/list").filter(|_| answers(module, "initialize").is_some())
            else {
                continue;
            };
            let host = self.push_host(HostKind::Server, None, Site { file, span });
            let name = project.tree().package(self.package_of(file)).name.as_deref();
            self.listener.hosts[host].name = name.map(|name| Value::text(name, start));
            self.listener.hosts[host].code = self.code_around(Site { file, span });
            let unclaimed = self
                .listener
                .dispatches
                .all
                .iter_mut()
                .filter(|dispatch| dispatch.protocol == crate::graph::Protocol::McpTool);
            unclaimed.for_each(|dispatch| dispatch.host = dispatch.host.or(Some(host)));
        }
    }

    /// Whether a term is the parameters of a message whose method was seen to be `tools/call`.
    pub fn is_bare_call(&self, term: &Term) -> bool {
        let is_call = |test: &Value| matches!(test.as_term().map(|test| &test.kind), Some(TermKind::Test(BinaryOp::Equal, a, b)) if [a, b].iter().any(|side| side.as_str() == Some(CALL)));
        term.last_name().is_some_and(|name| name == "params")
            && !term.has_input
            && self
                .path
                .steps()
                .filter_map(|step| step.test.as_ref())
                .any(|(test, holds)| *holds && is_call(test))
    }
}
