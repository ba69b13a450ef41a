//! String literals and f-strings.

use std::str::Chars;

use super::Lowerer;
use super::grammar::{Field, Kind, Node};
use crate::ir::{Doc, Expr, ExprKind, Span};
use crate::lang::make;

/// The pieces of adjacent literals. Text waits in `text` until a field or the end comes.
#[derive(Default)]
struct Parts {
    done: Vec<Expr>,
    text: String,
}

impl Parts {
    fn flush(&mut self, span: Span) {
        if !self.text.is_empty() {
            self.done.push(make::string(&self.text, span));
            self.text.clear();
        }
    }

    fn finish(mut self, span: Span) -> Expr {
        if self.done.is_empty() {
            return make::string(&self.text, span);
        }
        self.flush(span);
        Expr::new(ExprKind::Template(self.done.into()), span)
    }
}

impl Lowerer {
    pub(super) fn string(&mut self, node: Node) -> Expr {
        let mut parts = Parts::default();
        for literal in literals(node) {
            let prefix = Prefix::of(literal);
            let mut from = literal.span().start;
            for child in literal.children() {
                if matches!(child.kind(), Kind::Interpolation | Kind::StringEnd) {
                    // The grammar's last token also holds any backslashes before the quotes.
                    let quotes = if child.kind() == Kind::StringEnd { prefix.quotes } else { 0 };
                    let to =
                        if quotes > 0 { child.span().end.saturating_sub(quotes) } else { child.span().start };
                    decode(between(literal, from, to.max(child.span().start)), prefix, &mut parts.text);
                }
                if child.kind() == Kind::Interpolation {
                    self.interpolation(child, &mut parts, node.span());
                }
                if matches!(child.kind(), Kind::StringStart | Kind::Interpolation) {
                    from = child.span().end;
                }
            }
        }
        parts.finish(node.span())
    }

    /// The docstring that this statement is, if it is one.
    pub(super) fn docstring(&mut self, statement: Node) -> Option<Doc> {
        let mut node = statement.first_child().filter(|_| statement.kind() == Kind::ExpressionStatement)?;
        while node.kind() == Kind::ParenthesizedExpression {
            node = node.first_child()?;
        }
        if !matches!(node.kind(), Kind::String | Kind::ConcatenatedString)
            || statement.has_token(",")
            || literals(node).map(Prefix::of).any(|prefix| prefix.is_template || prefix.is_bytes)
        {
            return None;
        }
        match self.string(node).kind {
            ExprKind::Str(text) => Some(Doc { text, span: node.span() }),
            _ => None,
        }
    }

    /// A field with a format, `{a:02d}`, is `format(a, "02d")`.
    fn interpolation(&mut self, node: Node, parts: &mut Parts, whole: Span) {
        let span = node.span();
        if let Some(equals) = node.all_children().find(|child| child.is_token() && child.text() == "=") {
            parts.text.push_str(between(node, span.start + 1, equals.span().end));
        }
        parts.flush(whole);
        let value = self.field(node, Field::Expression);
        parts.done.push(match node.field(Field::FormatSpecifier) {
            None => value,
            Some(format) if format.child_of_kind(Kind::FormatExpression).is_some() => {
                let fields = format.children().filter(|part| part.kind() == Kind::FormatExpression);
                let widths = fields.map(|field| self.field(field, Field::Expression)).collect();
                let format = Expr::new(ExprKind::Opaque(widths), format.span());
                make::call(make::name("format", span), [value, format], span)
            }
            Some(format) => {
                let text = make::string(format.text().trim_start_matches(':'), format.span());
                make::call(make::name("format", span), [value, text], span)
            }
        });
    }
}

fn literals(node: Node) -> impl Iterator<Item = Node> {
    let is_single = node.kind() == Kind::String;
    is_single.then_some(node).into_iter().chain(node.children().filter(move |_| !is_single))
}

fn between(node: Node<'_>, from: u32, to: u32) -> &str {
    let start = node.span().start;
    node.text().get((from - start) as usize..(to - start) as usize).unwrap_or_default()
}

#[derive(Clone, Copy)]
struct Prefix {
    is_raw: bool,
    is_bytes: bool,
    is_template: bool,
    quotes: u32,
}

impl Prefix {
    fn of(literal: Node) -> Self {
        let start = literal.first_child().map_or("", Node::text);
        Self {
            is_raw: start.contains(['r', 'R']),
            is_bytes: start.contains(['b', 'B']),
            is_template: start.contains(['f', 'F', 't', 'T']),
            quotes: start.bytes().filter(|byte| !byte.is_ascii_alphabetic()).count() as u32,
        }
    }
}

fn decode(mut text: &str, prefix: Prefix, out: &mut String) {
    let special = |text: &str| match (prefix.is_raw, prefix.is_template) {
        (true, false) => None,
        (false, false) => memchr::memchr(b'\\', text.as_bytes()),
        (true, true) => memchr::memchr2(b'{', b'}', text.as_bytes()),
        (false, true) => memchr::memchr3(b'\\', b'{', b'}', text.as_bytes()),
    };
    while let Some(at) = special(text) {
        out.push_str(&text[..at]);
        let (mark, rest) = text[at..].split_at(1);
        let mut chars = rest.chars();
        text = if mark != "\\" {
            out.push_str(mark);
            rest.strip_prefix(mark).unwrap_or(rest)
        } else if let Some(next_line) = rest.strip_prefix('\n') {
            next_line
        } else if let Some(decoded) = escape(&mut chars, prefix.is_bytes) {
            out.push(decoded);
            chars.as_str()
        } else {
            out.push('\\');
            rest
        };
    }
    out.push_str(text);
}

/// Reads what follows a backslash. None leaves it as written, as for `\d` and `\N{name}`.
fn escape(chars: &mut Chars, is_bytes: bool) -> Option<char> {
    let octal = chars.clone().take(3).take_while(|c| c.is_digit(8)).count();
    if octal > 0 {
        return code_point(chars, octal, 8);
    }
    match chars.next()? {
        same @ ('\\' | '\'' | '"') => Some(same),
        'a' => Some('\x07'),
        'b' => Some('\x08'),
        'f' => Some('\x0c'),
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        'v' => Some('\x0b'),
        'x' => code_point(chars, 2, 16),
        'u' if !is_bytes => code_point(chars, 4, 16),
        'U' if !is_bytes => code_point(chars, 8, 16),
        _ => None,
    }
}

fn code_point(chars: &mut Chars, digits: usize, radix: u32) -> Option<char> {
    let code = (0..digits).try_fold(0, |code, _| Some(code * radix + chars.next()?.to_digit(radix)?))?;
    Some(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
}
