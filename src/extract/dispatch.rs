//! Reads a dispatcher by evaluating it with the tool's name as an unknown.
//!
//! Each test of that name against constants opens a case. Whatever is called within a case is a
//! candidate for that name's handler. A name that goes anywhere else leaves the dispatcher incomplete.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Run;
use super::code::CodeRef;
use super::facts::Entity;
use super::words::is_reporting;
use crate::eval::{Args, Call, Closure, Exit, Mark, Site, Term, TermKind, Value};
use crate::graph::Protocol;
use crate::ir::{BinaryOp, Name};

/// The calls of a case that are kept as candidates, and how far below its first they may lie.
const MAX_CANDIDATES: usize = 24;
const MAX_CANDIDATE_DEPTH: usize = 4;

#[derive(Default)]
pub struct Dispatches {
    pub all: Vec<Dispatch>,
    pub cases: Vec<Case>,
    /// The dispatch of a hand-written loop, by the function that reads the tool call's name.
    loops: FxHashMap<CodeRef, (usize, Value)>,
    /// The site and the function of each pick by reflection, and whether it is restricted.
    pub reflective: Vec<(Site, CodeRef, bool)>,
}

pub struct Dispatch {
    pub protocol: Protocol,
    /// The server, or the request whose response the name was read from.
    pub host: Option<usize>,
    pub code: CodeRef,
    pub site: Site,
    /// The name went somewhere that may handle any name.
    pub is_lost: bool,
    /// It picks code by reflection, which is never linked.
    pub is_reflective: bool,
    pub cases: Vec<usize>,
}

pub struct Case {
    pub dispatch: usize,
    pub parent: Option<usize>,
    /// None for what is left once the tests have failed.
    pub names: Option<Rc<[Name]>>,
    /// The whole arm, and its test alone.
    pub site: Site,
    pub test_site: Site,
    pub code: CodeRef,
    /// It is an entry of a table or list, rather than an arm of a branch.
    pub is_entry: bool,
    /// It is what is left when a test with `!=` fails.
    pub is_negated: bool,
    pub calls: Vec<Candidate>,
    /// It calls something, of the project or not, that does more than report.
    pub does_work: bool,
    /// It throws, or returns an error, without looking further.
    pub rejects: bool,
}

pub struct Candidate {
    pub closure: Rc<Closure>,
    pub depth: usize,
    pub gets_arguments: bool,
}

impl<'p> Run<'p> {
    /// Starts a dispatch, and gives the value that stands for the name.
    pub fn new_dispatch(
        &mut self,
        protocol: Protocol,
        host: Option<usize>,
        code: CodeRef,
        site: Site,
    ) -> Value {
        self.listener.dispatches.all.push(Dispatch {
            protocol,
            host,
            code,
            site,
            is_lost: false,
            is_reflective: false,
            cases: Vec::new(),
        });
        self.input(Entity::Key(self.listener.dispatches.all.len() - 1), site)
    }

    /// Whether a term is a tool call in a model's response, and if so the request that it answers.
    fn as_tool_call(&self, term: &Term) -> Option<Option<usize>> {
        let response = term.chain().find_map(|term| {
            if let Entity::Response(host) = self.listener.entity(term.tag?) { Some(*host) } else { None }
        });
        let is_typed = || {
            self.path
                .steps()
                .take(6)
                .filter_map(|step| step.test.as_ref())
                .any(|(test, _)| tests_for_tool_call(test))
        };
        let is_candidate = term.path.is_none() && term.tag.is_none() && !term.has_input;
        (is_candidate
            && (response.is_some() || term.last_name().is_some_and(|name| name == "function") || is_typed()))
        .then(|| response.flatten())
    }

    pub fn tool_call_name(&mut self, call: &Term, site: Site) -> Option<Value> {
        if self.is_bare_call(call) {
            return Some(self.new_dispatch(Protocol::McpTool, None, self.current_code(), site));
        }
        let (request, code) = (self.as_tool_call(call)?, self.current_code());
        if let Some((dispatch, key)) = self.listener.dispatches.loops.get(&code).cloned() {
            let host = &mut self.listener.dispatches.all[dispatch].host;
            *host = host.or(request);
            return Some(key);
        }
        let key = self.new_dispatch(Protocol::LlmTool, request, code, site);
        let dispatch = self.listener.dispatches.all.len() - 1;
        self.listener.dispatches.loops.insert(code, (dispatch, key.clone()));
        Some(key)
    }

    pub fn tool_call_arguments(&mut self, call: &Term, _name: Name, site: Site) -> Option<Value> {
        if !self.is_bare_call(call) {
            self.as_tool_call(call)?;
        }
        Some(self.input(Entity::Arguments, site))
    }

    fn key_of(&self, value: &Value) -> Option<usize> {
        value.options().find_map(|one| {
            if let Entity::Key(dispatch) = self.listener.entity_of(one)? { Some(*dispatch) } else { None }
        })
    }

    /// The dispatch whose name a value is, or is computed from.
    fn key_behind(&self, value: &Value) -> Option<usize> {
        (!self.listener.dispatches.all.is_empty() && value.has_input()).then(|| {
            self.listener.behind(value, |entity| {
                if let Entity::Key(dispatch) = entity { Some(*dispatch) } else { None }
            })
        })?
    }

    fn current_case(&self) -> Option<usize> {
        self.path.mark().map(|mark| mark.0 as usize)
    }

    /// The innermost case around the current code that names names.
    fn named_case(&self, dispatch: usize) -> Option<&Case> {
        let cases = &self.listener.dispatches.cases;
        let mut around =
            std::iter::successors(self.current_case(), |&case| cases[case].parent).map(|case| &cases[case]);
        around.find(|case| case.dispatch == dispatch && case.names.is_some())
    }

    pub fn names_on_path(&self, term: &Term) -> Option<Rc<[Name]>> {
        let Entity::Key(dispatch) = self.listener.entity(term.tag?) else { return None };
        self.named_case(*dispatch)?.names.clone()
    }

    /// Within a case for certain names, nothing that is done with the name can handle another.
    pub fn lose_key(&mut self, dispatch: usize) {
        if self.named_case(dispatch).is_none() {
            self.listener.dispatches.all[dispatch].is_lost = true;
        }
    }

    /// The dispatch that a test is about, the names for which it holds, and whether it is the other way round.
    fn names_in(&mut self, test: &Value) -> Option<(usize, Vec<Name>, bool)> {
        match &test.as_term()?.kind {
            TermKind::Not(inner) => {
                self.names_in(inner).map(|(dispatch, names, negated)| (dispatch, names, !negated))
            }
            TermKind::Test(op @ (BinaryOp::Or | BinaryOp::And), left, right) => {
                match (self.names_in(left), self.names_in(right)) {
                    (Some((dispatch, mut names, negated)), Some((_, more, also_negated)))
                        if negated == also_negated && negated == (*op == BinaryOp::And) =>
                    {
                        names.extend(more);
                        Some((dispatch, names, negated))
                    }
                    // Beside another test, `a and name == "x"` still pins the name; `a or name == "x"` does not.
                    (left, right) => {
                        let (dispatch, names, negated) = left.or(right)?;
                        if !negated && *op == BinaryOp::Or {
                            self.lose_key(dispatch);
                        }
                        (negated == (*op == BinaryOp::Or)).then_some((dispatch, names, negated))
                    }
                }
            }
            TermKind::Test(op @ (BinaryOp::Equal | BinaryOp::In), left, right) => {
                let (key, other) =
                    if self.key_behind(left).is_some() { (left, right) } else { (right, left) };
                let dispatch = self.key_behind(key)?;
                let values: Vec<Value> = match (op, other.likeliest()) {
                    (BinaryOp::Equal, Value::Null) => return None,
                    (BinaryOp::Equal, _) => other.options().cloned().collect(),
                    (_, Value::Object(_)) => {
                        let keys = self.view(other, crate::eval::View::Keys, test.site()?);
                        self.items(&keys, test.site()?).into_iter().map(|item| item.value).collect()
                    }
                    _ => self.items(other, test.site()?).into_iter().map(|item| item.value).collect(),
                };
                let names: Vec<Name> = values.iter().filter_map(Value::as_str).map(Name::from).collect();
                if self.key_of(key).is_none() || names.len() < values.len() || names.is_empty() {
                    self.lose_key(dispatch);
                }
                (self.key_of(key).is_some() && !names.is_empty()).then_some((dispatch, names, false))
            }
            _ => None,
        }
    }

    pub fn open_case(&mut self, test: &Value, holds: bool, site: Site) -> Option<Mark> {
        self.listener.dispatches.all.first()?;
        let (dispatch, mut names, negated) = self.names_in(test)?;
        if let Some(outer) =
            self.named_case(dispatch).and_then(|case| case.names.clone()).filter(|_| names.len() > 1)
        {
            names.retain(|name| outer.contains(name));
        }
        let names = (holds != negated).then(|| Rc::<[Name]>::from(names));
        if let Some([only]) = names.as_deref() {
            self.listener.learn(site, Some(&Value::text(only.as_str(), site)));
        }
        let is_entry = test.site().is_none_or(|tested| tested == site || !site.contains(tested));
        let case = Case {
            dispatch,
            parent: self.current_case(),
            names,
            site,
            test_site: test.site().filter(|_| !is_entry).unwrap_or(site),
            code: self.current_code(),
            is_entry,
            is_negated: negated,
            calls: Vec::new(),
            does_work: false,
            rejects: false,
        };
        let dispatches = &mut self.listener.dispatches;
        dispatches.all[dispatch].cases.push(dispatches.cases.len());
        dispatches.cases.push(case);
        Some(Mark(dispatches.cases.len() as u32 - 1))
    }

    pub fn watch_call_in_case(&mut self, closure: &Rc<Closure>, args: &Args) {
        let Some(case) = self.current_case() else { return };
        let (depth, is_reporting) = (self.stack().count(), is_reporting(&self.definition(closure).name));
        let gets_arguments = args.values().any(Value::has_input);
        let case = &mut self.listener.dispatches.cases[case];
        case.does_work |= !is_reporting;
        let is_near = case.calls.first().is_none_or(|first| depth <= first.depth + MAX_CANDIDATE_DEPTH);
        let is_shallower = case.calls.iter().all(|call| depth <= call.depth);
        if is_near
            && (case.calls.len() < MAX_CANDIDATES || is_shallower && case.calls.len() < MAX_CANDIDATES * 2)
        {
            case.calls.push(Candidate { closure: closure.clone(), depth, gets_arguments });
        }
    }

    /// Notes what an outside call does with the name. Gives the result of one that leaves it as it is.
    pub fn watch_key_in_call(&mut self, call: &Call) -> Option<Value> {
        let name = call.callee.last_name().unwrap_or_default();
        if let Some(case) = self.current_case() {
            let does_work = &mut self.listener.dispatches.cases[case].does_work;
            *does_work = *does_work || !is_reporting(&name) && call.args.values().any(Value::has_input);
        }
        if let TermKind::Attr(base, _) = &call.callee.kind
            && let Some(&Entity::Key(dispatch)) = base.tag.map(|tag| self.listener.entity(tag))
        {
            if matches!(name.as_str(), "strip" | "trim" | "toString" | "unicode_string" | "as_ref" | "as_str")
            {
                return Some(Value::Term(base.clone()));
            }
            self.lose_key(dispatch);
        }
        let picker = match call.callee.path?.as_str() {
            "getattr" | "Reflect.get" => call.args.at(1)?,
            "eval" | "exec" | "Function" | "import" | "require" | "importlib.import_module" => {
                call.args.positional.last()?
            }
            _ => return None,
        };
        self.note_reflection(picker, call.site);
        None
    }

    fn note_reflection(&mut self, picker: &Value, site: Site) {
        let Some(dispatch) = self.key_behind(picker) else { return };
        let is_lookup = |term: &Term| {
            matches!(&term.kind, TermKind::Index(_, key) if self.key_of(key).is_some()).then_some(())
        };
        // What a table gives for the name is the code's own choice.
        let is_looked_up = picker
            .options()
            .filter_map(Value::as_term)
            .any(|term| term.find(&mut |term| is_lookup(term)).is_some());
        if is_looked_up || self.listener.dispatches.all[dispatch].protocol.noun() != "tool" {
            return self.lose_key(dispatch);
        }
        let has_prefix = picker.as_term().is_some_and(|term| matches!(&term.kind, TermKind::Concat(parts) if parts.first().is_some_and(|first| first.as_str().is_some())));
        let is_membership = |term: &Term| {
            matches!(&term.kind, TermKind::Test(BinaryOp::In, item, _) if item.has_input()).then_some(())
        };
        let mut tests = self.path.steps().filter_map(|step| step.test.as_ref()?.0.as_term());
        let is_restricted = has_prefix
            || self.named_case(dispatch).is_some()
            || tests.any(|test| test.find(&mut |term| is_membership(term)).is_some());
        let code = self.current_code();
        self.listener.dispatches.all[dispatch].is_lost = true;
        self.listener.dispatches.all[dispatch].is_reflective = true;
        self.listener.dispatches.reflective.push((site, code, is_restricted));
    }

    /// True if the key is the name and the table's entries are its cases.
    pub fn watch_lookup(&mut self, table: &Value, key: &Value, site: Site) -> bool {
        let Some(dispatch) = self.key_behind(key) else { return false };
        let is_namespace = match table {
            Value::Module(_) | Value::Class(_) => true,
            Value::Object(object) => object.project_class().is_some(),
            Value::Term(term) => term.root().last_name().is_some_and(|name| {
                matches!(name.as_str(), "globalThis" | "global" | "window" | "locals" | "vars")
            }),
            _ => false,
        };
        if is_namespace {
            self.note_reflection(key, site);
        }
        let table = table.as_object().filter(|_| !is_namespace && self.key_of(key).is_some());
        if table.is_none_or(|table| table.is_open() || table.entries().is_empty()) {
            self.lose_key(dispatch);
        }
        table.is_some()
    }

    pub fn watch_exit_in_default(&mut self, exit: &Exit<'_>) {
        let Some(case) = self.path.steps().find(|step| step.test.is_some()).and_then(|step| step.mark) else {
            return;
        };
        let rejects = match exit {
            Exit::Throw => true,
            Exit::Return(value) => says_unknown(value, &mut 64),
        };
        let case = &mut self.listener.dispatches.cases[case.0 as usize];
        case.rejects |= rejects && case.names.is_none();
    }
}

/// Whether a test compares something with the type of a tool call.
fn tests_for_tool_call(test: &Value) -> bool {
    let is_type = |value: &Value| matches!(value.as_str(), Some("tool_use" | "function_call"));
    let is_class = |value: &Value| {
        value
            .as_term()
            .and_then(|term| term.last_name())
            .is_some_and(|name| name.ends_with("ToolUseBlock") || name.ends_with("FunctionToolCall"))
    };
    test.as_term().is_some_and(|term| match &term.kind {
        TermKind::Test(BinaryOp::Equal, a, b) => is_type(a) || is_type(b),
        TermKind::Test(BinaryOp::InstanceOf, _, class) => is_class(class),
        TermKind::Test(_, a, b) => tests_for_tool_call(a) || tests_for_tool_call(b),
        TermKind::Not(inner) => tests_for_tool_call(inner),
        _ => false,
    })
}

/// Whether a result holds words that say the tool is not known.
fn says_unknown(value: &Value, allowance: &mut u32) -> bool {
    const WORDS: &[&str] = &[
        "unknown",
        "not found",
        "no such",
        "unsupported",
        "not supported",
        "invalid tool",
        "unrecogni",
        "not implemented",
    ];
    let Some(left) = allowance.checked_sub(1) else { return false };
    *allowance = left;
    let mut parts = Vec::new();
    match value {
        Value::Text(text) => return WORDS.iter().any(|word| text.text.to_lowercase().contains(word)),
        Value::List(list) => parts.extend(list.snapshot().into_iter().map(|item| item.value)),
        Value::Object(object) => parts.extend(object.entries().into_iter().map(|(_, field)| field)),
        Value::Term(term) => term.kind.for_each_operand(|operand| parts.push(operand.clone())),
        _ => {}
    }
    parts.iter().any(|part| says_unknown(part, allowance))
}
