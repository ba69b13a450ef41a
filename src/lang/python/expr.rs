//! Expressions, and the targets of assignments.

use super::Lowerer;
use super::grammar::{Field, Kind, Node};
use crate::ir::{Argument, BinaryOp, Clause, Entry, Expr, ExprKind, ListKind, Name, Pattern, Span, UnaryOp};
use crate::lang::builder::call_label;
use crate::lang::make;

impl Lowerer {
    pub(super) fn expr(&mut self, node: Node) -> Expr {
        let span = node.span();
        if !self.builder.enter(span) {
            return make::opaque(span);
        }
        let lower: fn(&mut Self, Node) -> Expr = match node.kind() {
            Kind::String | Kind::ConcatenatedString => Self::string,
            Kind::Attribute => Self::attribute,
            Kind::Call => Self::call,
            Kind::Subscript => Self::subscript,
            Kind::BinaryOperator | Kind::BooleanOperator => Self::binary,
            Kind::ComparisonOperator => Self::comparison,
            Kind::Dictionary => Self::dictionary,
            Kind::Lambda => |this, node| this.lambda(node, Name::default(), "<lambda>"),
            Kind::ListComprehension
            | Kind::SetComprehension
            | Kind::GeneratorExpression
            | Kind::DictionaryComprehension => Self::comprehension,
            // `item` restores the star, which the grammar puts on `a` in `[*a.b()]`.
            Kind::ParenthesizedExpression
            | Kind::ParenthesizedListSplat
            | Kind::ListSplat
            | Kind::Await
            | Kind::AsPattern
            | Kind::Type => Self::inner,
            _ => |this, node| Expr::new(this.simple(node), node.span()),
        };
        let lowered = lower(self, node);
        self.builder.leave();
        lowered
    }

    fn simple(&mut self, node: Node) -> ExprKind {
        match node.kind() {
            Kind::Identifier => ExprKind::Name(node.name()),
            Kind::None => ExprKind::Null,
            Kind::True => ExprKind::Bool(true),
            Kind::False => ExprKind::Bool(false),
            Kind::Ellipsis => ExprKind::Name("Ellipsis".into()),
            Kind::Integer | Kind::Float => make::number(node.text()),
            Kind::List => ExprKind::List(ListKind::List, self.items(node)),
            Kind::Set => ExprKind::List(ListKind::Set, self.items(node)),
            Kind::Tuple | Kind::ExpressionList | Kind::PatternList => {
                ExprKind::List(ListKind::Tuple, self.items(node))
            }
            Kind::NotOperator => ExprKind::Unary(UnaryOp::Not, Box::new(self.inner(node))),
            Kind::UnaryOperator => self.sign(node),
            Kind::ConditionalExpression => self.conditional(node),
            Kind::NamedExpression => {
                let target = node.field(Field::Name).map_or(Pattern::Ignore, |name| self.target(name));
                ExprKind::Assign(Box::new(target), Box::new(self.field(node, Field::Value)))
            }
            Kind::Yield => self.yielded(node),
            _ => ExprKind::Opaque(node.children().map(|child| self.expr(child)).collect()),
        }
    }

    pub(super) fn field(&mut self, node: Node, field: Field) -> Expr {
        self.optional(node.field(field), node.span())
    }

    pub(super) fn inner(&mut self, node: Node) -> Expr {
        self.optional(node.first_child(), node.span())
    }

    fn optional(&mut self, node: Option<Node>, parent: Span) -> Expr {
        node.map_or_else(|| make::opaque(parent), |node| self.expr(node))
    }

    /// An expression that gives its name to a lambda.
    pub(super) fn named(&mut self, node: Node, name: Name) -> Expr {
        if node.kind() == Kind::Lambda { self.lambda(node, name, &name) } else { self.expr(node) }
    }

    /// An item of a list, or a positional argument.
    pub(super) fn item(&mut self, node: Node) -> Expr {
        let value = self.expr(node);
        if node.text().starts_with('*') {
            Expr::new(ExprKind::Spread(Box::new(value)), node.span())
        } else {
            value
        }
    }

    pub(super) fn items(&mut self, node: Node) -> Box<[Expr]> {
        node.children().map(|child| self.item(child)).collect()
    }

    fn attribute(&mut self, node: Node) -> Expr {
        let name = node.field(Field::Attribute).map(Node::name).unwrap_or_default();
        make::attr(self.field(node, Field::Object), name, node.span())
    }

    fn call(&mut self, node: Node) -> Expr {
        let callee = self.field(node, Field::Function);
        if matches!(callee.kind, ExprKind::Name(name) if name == "super") {
            return Expr::new(ExprKind::Super, node.span());
        }
        let arguments = match node.field(Field::Arguments) {
            Some(list) if list.kind() == Kind::GeneratorExpression => {
                vec![Argument::Positional(self.expr(list))]
            }
            Some(list) => self.arguments(list, &callee),
            None => Vec::new(),
        };
        Expr::new(ExprKind::Call(Box::new(callee), arguments.into()), node.span())
    }

    pub(super) fn arguments(&mut self, list: Node, callee: &Expr) -> Vec<Argument> {
        let mut arguments = Vec::with_capacity(list.children().count());
        for node in list.children() {
            let keyword = node.field(Field::Name).filter(|_| node.kind() == Kind::KeywordArgument);
            let value = keyword.and_then(|_| node.field(Field::Value)).unwrap_or(node);
            let value = match value.kind() {
                Kind::Lambda => self.lambda(value, Name::default(), &call_label(callee, &arguments)),
                Kind::DictionarySplat => self.inner(value),
                _ => self.item(value),
            };
            arguments.push(match keyword {
                Some(keyword) => Argument::Keyword(keyword.name(), value),
                None if node.kind() == Kind::DictionarySplat => Argument::Keywords(value),
                None => Argument::Positional(value),
            });
        }
        arguments
    }

    fn subscript(&mut self, node: Node) -> Expr {
        let (object, span) = (self.field(node, Field::Value), node.span());
        let key = match node.field(Field::Subscript) {
            _ if node.has_token(",") => {
                let keys = node.fields(Field::Subscript).map(|key| self.item(key)).collect();
                Expr::new(ExprKind::List(ListKind::Tuple, keys), span)
            }
            Some(slice) if slice.kind() == Kind::Slice => return Expr::new(self.slice(object, slice), span),
            key => self.optional(key, span),
        };
        make::index(object, key, span)
    }

    fn slice(&mut self, object: Expr, slice: Node) -> ExprKind {
        let mut bounds = [None; 3];
        let mut colons = 0;
        for child in slice.all_children() {
            if child.is_token() {
                colons += 1;
            } else if let Some(bound) = bounds.get_mut(colons) {
                *bound = Some(child);
            }
        }
        let has_step = bounds[2].is_some();
        let [from, to, step] = bounds
            .map(|bound| bound.map_or(Expr::new(ExprKind::Null, slice.span()), |bound| self.expr(bound)));
        if has_step {
            ExprKind::Opaque(Box::new([object, from, to, step]))
        } else {
            ExprKind::Slice(Box::new([object, from, to]))
        }
    }

    fn dictionary(&mut self, node: Node) -> Expr {
        let entries = node.children().map(|entry| self.entry(entry)).collect();
        Expr::new(ExprKind::Map(entries), node.span())
    }

    fn entry(&mut self, node: Node) -> Entry {
        let Some(value) = node.field(Field::Value).filter(|_| node.kind() == Kind::Pair) else {
            return Entry::Spread(self.inner(node));
        };
        let key = self.field(node, Field::Key);
        match &key.kind {
            ExprKind::Str(text) => {
                let name = Name::from(text);
                Entry::Named(name, key.span, self.named(value, name))
            }
            _ => Entry::Computed(key, self.expr(value)),
        }
    }

    fn comprehension(&mut self, node: Node) -> Expr {
        let clauses = node.children().filter_map(|clause| self.clause(clause)).collect();
        let kind = match (node.kind(), node.field(Field::Body)) {
            (Kind::DictionaryComprehension, Some(pair)) => {
                let pair = [self.field(pair, Field::Key), self.field(pair, Field::Value)];
                ExprKind::MapComprehension(Box::new(pair), clauses)
            }
            (kind, body) => {
                let kind = if kind == Kind::SetComprehension { ListKind::Set } else { ListKind::List };
                ExprKind::Comprehension(kind, Box::new(self.optional(body, node.span())), clauses)
            }
        };
        Expr::new(kind, node.span())
    }

    fn clause(&mut self, node: Node) -> Option<Clause> {
        match node.kind() {
            Kind::ForInClause => {
                Some(Clause::For(self.target(node.field(Field::Left)?), self.field(node, Field::Right)))
            }
            Kind::IfClause => Some(Clause::If(self.inner(node))),
            _ => None,
        }
    }

    fn conditional(&mut self, node: Node) -> ExprKind {
        let mut parts = node.children();
        let (value, test, otherwise) = (parts.next(), parts.next(), parts.next());
        ExprKind::Conditional(Box::new([test, value, otherwise].map(|part| self.optional(part, node.span()))))
    }

    fn sign(&mut self, node: Node) -> ExprKind {
        let operand = self.inner(node);
        match (operator(node), &operand.kind) {
            ("-", ExprKind::Number(number)) => ExprKind::Number(-number),
            ("-", _) => ExprKind::Unary(UnaryOp::Negate, Box::new(operand)),
            ("+", _) => operand.kind,
            _ => ExprKind::Opaque(Box::new([operand])),
        }
    }

    fn yielded(&mut self, node: Node) -> ExprKind {
        self.builder.mark_generator();
        let mut value =
            node.first_child().map_or(Expr::new(ExprKind::Null, node.span()), |value| self.expr(value));
        if node.has_token("from") {
            value = Expr::new(ExprKind::Spread(Box::new(value)), node.span());
        }
        ExprKind::Yield(Box::new(value))
    }

    fn binary(&mut self, node: Node) -> Expr {
        let (symbol, span) = (operator(node), node.span());
        let Some(joiner @ (BinaryOp::Add | BinaryOp::BitOr | BinaryOp::And | BinaryOp::Or)) =
            make::operator(symbol)
        else {
            return make::dynamic_operation(
                symbol,
                self.field(node, Field::Left),
                self.field(node, Field::Right),
                span,
            );
        };
        // The grammar nests a long sum once for each term, so this walks down in a loop.
        let mut terms = Vec::new();
        let mut rest = Some(node);
        while let Some(link) = rest.filter(|link| link.kind() == node.kind() && operator(*link) == symbol) {
            terms.push(link.field(Field::Right));
            rest = link.field(Field::Left);
        }
        terms.push(rest);
        let levels = make::chain_depth(terms.len());
        if !self.builder.enter_levels(levels, span) {
            return make::opaque(span);
        }
        let terms = terms.into_iter().rev().map(|term| self.optional(term, span)).collect();
        self.builder.leave_levels(levels);
        make::chain(joiner, terms).map_or_else(|| make::opaque(span), |sum| Expr::new(sum.kind, span))
    }

    /// `a < b < c` is `a < b and b < c`.
    fn comparison(&mut self, node: Node) -> Expr {
        let span = node.span();
        let mut operands = node.children().peekable();
        let mut left = self.optional(operands.next(), span);
        let mut tests = Vec::new();
        for symbol in node.fields(Field::Operators) {
            let right = self.optional(operands.next(), span);
            // Only what has no effect is repeated.
            let is_repeated = operands.peek().is_some()
                && matches!(right.kind, ExprKind::Name(_) | ExprKind::Number(_) | ExprKind::Str(_));
            let next = if is_repeated { right.clone() } else { make::opaque(right.span) };
            tests.push(compare(symbol.text(), std::mem::replace(&mut left, next), right, span));
        }
        make::chain(BinaryOp::And, tests).unwrap_or(left)
    }

    pub(super) fn target(&mut self, node: Node) -> Pattern {
        if !self.builder.enter(node.span()) {
            return Pattern::Ignore;
        }
        let inner = |this: &mut Self| node.first_child().map_or(Pattern::Ignore, |inner| this.target(inner));
        let pattern = match node.kind() {
            Kind::Identifier => Pattern::Name(node.name(), node.span()),
            Kind::Attribute | Kind::Subscript => Pattern::Place(Box::new(self.expr(node))),
            Kind::AsPatternTarget | Kind::ParenthesizedExpression => inner(self),
            Kind::TuplePattern if !node.has_token(",") => inner(self),
            Kind::PatternList | Kind::TuplePattern | Kind::ListPattern | Kind::Tuple | Kind::List => {
                Pattern::List(node.children().map(|item| self.target(item)).collect())
            }
            Kind::ListSplatPattern | Kind::ListSplat => Pattern::Rest(Box::new(inner(self))),
            _ => Pattern::Ignore,
        };
        self.builder.leave();
        pattern
    }
}

pub(super) fn operator(node: Node<'_>) -> &str {
    node.field(Field::Operator).map_or("", Node::text)
}

fn compare(symbol: &str, left: Expr, right: Expr, span: Span) -> Expr {
    let (operator, is_negated) = match symbol {
        "<" => (BinaryOp::Less, false),
        "<=" => (BinaryOp::LessOrEqual, false),
        ">" => (BinaryOp::Greater, false),
        ">=" => (BinaryOp::GreaterOrEqual, false),
        "==" | "is" => (BinaryOp::Equal, false),
        _ if symbol.ends_with("in") => (BinaryOp::In, symbol != "in"),
        _ => (BinaryOp::Equal, true),
    };
    let test = make::binary(operator, left, right, span);
    if is_negated { make::not(test, span) } else { test }
}
