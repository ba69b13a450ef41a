//! Tells a suppression comment from text in a string, and says which lines it covers.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use crate::ir::{self, Expr, ExprKind, FunctionKind, Module, Span};
use crate::source::Language;

/// Where a file's strings and definitions are.
pub struct Layout {
    /// The numbers of the lines that hold more than a comment, and of the one after the last.
    code_lines: Vec<u32>,
    /// The line and column at which each starts and ends, sorted. None lies within another.
    strings: Vec<((u32, u32), (u32, u32))>,
    /// For each named definition: its first line, the line of its name, and its last line.
    definitions: Vec<(u32, u32, u32)>,
}

impl Layout {
    pub fn new(text: &str, module: &Module, language: Language) -> Self {
        let line = |offset| module.lines.position(offset).0;
        let functions =
            module.functions.iter().filter(|it| it.kind != FunctionKind::Lambda && !it.name.is_empty());
        let functions = functions.map(|it| (&it.decorators, it.span, it.name_span));
        let classes = module.classes.iter().map(|it| (&it.decorators, it.span, it.name_span));
        let definitions = functions.chain(classes).map(|(decorators, span, name)| {
            let start = decorators.first().map_or(span.start, |first| first.span.start.min(span.start));
            (line(start), line(name.start), line(span.end))
        });
        let lines: Vec<_> = text.lines().collect();
        let ends = |span: Span| (module.lines.position(span.start), module.lines.position(span.end));
        // Adjacent Python literals are one string, and a comment may stand between them.
        let is_one_literal = |((first, _), (last, _)): &((u32, u32), (u32, u32))| {
            let opening = lines.get(*first as usize - 1).unwrap_or(&"");
            language != Language::Python
                || first == last
                || opening.contains("\"\"\"")
                || opening.contains("'''")
        };
        let mut strings: Vec<_> =
            strings(module, language).into_iter().map(ends).filter(is_one_literal).collect();
        strings.sort_by_key(|&(start, end)| (start, Reverse(end)));
        strings.dedup_by(|inner, outer| inner.1 <= outer.1);
        let code =
            (1..).zip(&lines).filter(|(_, text)| !text.trim().is_empty() && !is_comment(text, language));
        let code_lines = code.map(|(line, _)| line).chain([lines.len() as u32 + 1]).collect();
        Self { code_lines, strings, definitions: definitions.collect() }
    }

    pub fn is_in_string(&self, position: (u32, u32)) -> bool {
        let started = &self.strings[..self.strings.partition_point(|(start, _)| *start < position)];
        started.last().is_some_and(|(_, end)| position < *end)
    }

    /// A comment covers its own line or, alone on a line, the code below it. At the head of a
    /// definition it covers all of that definition.
    pub fn covered_by(&self, comment: u32) -> RangeInclusive<u32> {
        let next = self.code_lines.partition_point(|line| *line < comment);
        let code = self.code_lines.get(next).copied().unwrap_or(comment);
        let definition = self.definitions.iter().find(|(first, name, _)| (first..=name).contains(&&code));
        definition.map_or(comment..=code, |(first, _, last)| comment.min(*first)..=*last)
    }
}

fn is_comment(line: &str, language: Language) -> bool {
    let text = line.trim();
    match language {
        // In a notebook each line of code is a JSON string.
        Language::Python => text.trim_start_matches(['"', ' ']).starts_with('#'),
        _ => text.starts_with("//") || (text.starts_with("/*") && text.ends_with("*/")),
    }
}

fn strings(module: &Module, language: Language) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut collect = |expr: &Expr| {
        if matches!(expr.kind, ExprKind::Str(_) | ExprKind::Template(_) | ExprKind::Regex(_)) {
            spans.push(expr.span);
        }
    };
    ir::walk::block(&module.body, &mut collect);
    for function in &module.functions {
        ir::walk::block(&function.body, &mut collect);
        let params = function.params.iter().flat_map(|param| param.annotation.iter().chain(&param.default));
        function.decorators.iter().chain(params).for_each(|expr| ir::walk::expr(expr, &mut collect));
    }
    for member in module.classes.iter().flat_map(|class| &class.members) {
        if let ir::Member::Field(field) = member {
            field.value.iter().for_each(|expr| ir::walk::expr(expr, &mut collect));
        }
    }
    if language == Language::Python {
        let docs = module.functions.iter().map(|it| &it.doc).chain(module.classes.iter().map(|it| &it.doc));
        spans.extend(docs.flatten().map(|doc| doc.span));
    }
    spans
}
