//! Expressions.

use super::grammar::{Field, Kind, Node};
use super::path::{identifier, without_arguments};
use super::{Lowerer, literal};
use crate::ir::{Argument, Entry, Expr, ExprKind, ListKind, Name, Pattern, Span, UnaryOp};
use crate::lang::builder::call_label;
use crate::lang::make;

impl Lowerer {
    /// An expression or a type.
    pub(super) fn expr(&mut self, node: Node) -> Expr {
        let span = node.span();
        if !self.builder.enter(span) {
            return make::opaque(span);
        }
        let lower: fn(&mut Self, Node) -> Expr = match node.kind() {
            Kind::Identifier
            | Kind::TypeIdentifier
            | Kind::PrimitiveType
            | Kind::ScopedIdentifier
            | Kind::ScopedTypeIdentifier
            | Kind::GenericType
            | Kind::GenericTypeWithTurbofish
            | Kind::GenericFunction
            | Kind::ArrayType => Self::path,
            Kind::CallExpression => Self::call,
            Kind::FieldExpression => Self::member,
            Kind::BinaryExpression => Self::binary,
            Kind::StructExpression => Self::record,
            Kind::IndexExpression => Self::index,
            Kind::MacroInvocation => Self::invocation,
            Kind::ClosureExpression => |this, node| this.closure(node, Name::default(), "<closure>"),
            Kind::AsyncBlock => Self::async_block,
            Kind::Block
            | Kind::IfExpression
            | Kind::MatchExpression
            | Kind::ForExpression
            | Kind::WhileExpression
            | Kind::LoopExpression
            | Kind::ReturnExpression
            | Kind::BreakExpression
            | Kind::ContinueExpression => Self::control_value,
            Kind::ParenthesizedExpression
            | Kind::AwaitExpression
            | Kind::TryExpression
            | Kind::TypeCastExpression
            | Kind::UnsafeBlock
            | Kind::ConstBlock
            | Kind::BoundedType
            | Kind::BracketedType
            | Kind::QualifiedType => Self::inner,
            Kind::ReferenceExpression => |this, node| this.field(node, Field::Value),
            Kind::ReferenceType | Kind::PointerType | Kind::TypeBinding => {
                |this, node| this.field(node, Field::Type)
            }
            Kind::AbstractType | Kind::DynamicType => |this, node| this.field(node, Field::Trait),
            _ => |this, node| Expr::new(this.simple(node), node.span()),
        };
        let lowered = lower(self, node);
        self.builder.leave();
        lowered
    }

    fn simple(&mut self, node: Node) -> ExprKind {
        match node.kind() {
            Kind::UnitExpression | Kind::UnitType => ExprKind::Null,
            Kind::ArrayExpression if node.field(Field::Length).is_none() => {
                ExprKind::List(ListKind::List, self.items(node))
            }
            Kind::TupleExpression | Kind::TupleType => ExprKind::List(ListKind::Tuple, self.items(node)),
            Kind::UnaryExpression | Kind::NegativeLiteral => self.unary(node),
            Kind::AssignmentExpression | Kind::CompoundAssignmentExpr => {
                let (target, value) = self.assignment(node);
                ExprKind::Assign(Box::new(target), Box::new(value))
            }
            Kind::ArrayExpression | Kind::RangeExpression => ExprKind::Opaque(self.items(node)),
            _ if node.text() == "self" => ExprKind::Name(node.name()),
            _ => literal::lower(node).unwrap_or(ExprKind::Opaque(Box::default())),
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

    /// An expression that gives its name to a closure.
    pub(super) fn named(&mut self, node: Node, name: Name) -> Expr {
        if node.kind() == Kind::ClosureExpression { self.closure(node, name, &name) } else { self.expr(node) }
    }

    fn items(&mut self, node: Node) -> Box<[Expr]> {
        operands(node).map(|item| self.expr(item)).collect()
    }

    fn member(&mut self, node: Node) -> Expr {
        let (object, span) = (self.field(node, Field::Value), node.span());
        match node.field(Field::Field) {
            Some(name) if name.kind() == Kind::FieldIdentifier => make::attr(object, identifier(name), span),
            position => make::index(object, self.optional(position, span), span),
        }
    }

    fn index(&mut self, node: Node) -> Expr {
        let (object, span) = (self.inner(node), node.span());
        let key = node.children().nth(1);
        let Some(range) = key.filter(|key| key.kind() == Kind::RangeExpression && key.has_token("..")) else {
            return make::index(object, self.optional(key, span), span);
        };
        let ends = [range.all_children().next(), range.all_children().last()];
        let [from, to] = ends.map(|end| {
            end.filter(|end| !end.is_token()).map_or(Expr::new(ExprKind::Null, span), |end| self.expr(end))
        });
        Expr::new(ExprKind::Slice(Box::new([object, from, to])), span)
    }

    fn call(&mut self, node: Node) -> Expr {
        if let Some(("Some" | "Ok", value)) = wrapped(node) {
            return self.expr(value);
        }
        let callee = self.field(node, Field::Function);
        let mut arguments = Vec::new();
        for argument in node.field(Field::Arguments).into_iter().flat_map(operands) {
            let value = match argument.kind() {
                Kind::ClosureExpression => {
                    self.closure(argument, Name::default(), &call_label(&callee, &arguments))
                }
                _ => self.expr(argument),
            };
            arguments.push(Argument::Positional(value));
        }
        Expr::new(ExprKind::Call(Box::new(callee), arguments.into()), node.span())
    }

    fn record(&mut self, node: Node) -> Expr {
        let name = without_arguments(self.field(node, Field::Name));
        let fields = node.field(Field::Body).into_iter().flat_map(operands);
        let mut entries: Vec<_> = fields.filter_map(|field| self.entry(field)).collect();
        // `..base` is written last, but the named fields replace its own.
        entries.sort_by_key(|entry| !matches!(entry, Entry::Spread(_)));
        Expr::new(ExprKind::Record(Box::new(name), entries.into()), node.span())
    }

    fn entry(&mut self, node: Node) -> Option<Entry> {
        if node.kind() == Kind::BaseFieldInitializer {
            return Some(Entry::Spread(self.inner(node)));
        }
        let key = operands(node).next()?;
        let value = self.named(node.field(Field::Value).unwrap_or(key), identifier(key));
        Some(Entry::Named(identifier(key), key.span(), value))
    }

    fn unary(&mut self, node: Node) -> ExprKind {
        let operand = self.inner(node);
        match (node.text().as_bytes().first(), &operand.kind) {
            (Some(b'-'), ExprKind::Number(number)) => ExprKind::Number(-number),
            (Some(b'-'), _) => ExprKind::Unary(UnaryOp::Negate, Box::new(operand)),
            (Some(b'!'), _) => ExprKind::Unary(UnaryOp::Not, Box::new(operand)),
            _ => operand.kind,
        }
    }

    fn binary(&mut self, node: Node) -> Expr {
        make::operation(
            operator(node),
            self.field(node, Field::Left),
            self.field(node, Field::Right),
            node.span(),
        )
    }

    pub(super) fn assignment(&mut self, node: Node) -> (Pattern, Expr) {
        let (place, mut value) = (self.field(node, Field::Left), self.field(node, Field::Right));
        if let Some(symbol) = operator(node).strip_suffix('=') {
            value = make::operation(symbol, repeated(&place), value, node.span());
        }
        (target(place), value)
    }
}

/// The children of a list, without their attributes.
pub fn operands(node: Node) -> impl Iterator<Item = Node> {
    node.children().filter(|child| child.kind() != Kind::AttributeItem)
}

/// The name and the argument of a call such as `Some(a)` or `Err(a)`.
pub fn wrapped(call: Node<'_>) -> Option<(&str, Node<'_>)> {
    let callee = call.field(Field::Function).filter(|_| call.kind() == Kind::CallExpression)?;
    let callee = if callee.kind() == Kind::GenericFunction { callee.first_child()? } else { callee };
    Some((callee.text(), call.field(Field::Arguments)?.first_child()?))
}

/// A second use of a value, unless repeating it could repeat an effect.
pub fn repeated(value: &Expr) -> Expr {
    let mut root = value;
    while let ExprKind::Attr(object, _) = &root.kind {
        root = object;
    }
    match root.kind {
        ExprKind::Name(_) | ExprKind::Str(_) | ExprKind::Number(_) | ExprKind::Import(_) => value.clone(),
        _ => make::opaque(value.span),
    }
}

fn target(place: Expr) -> Pattern {
    match place.kind {
        ExprKind::Name(name) if name != "_" => Pattern::Name(name, place.span),
        ExprKind::Attr(..) | ExprKind::Index(_) => Pattern::Place(Box::new(place)),
        ExprKind::List(_, items) => Pattern::List(items.into_iter().map(target).collect()),
        _ => Pattern::Ignore,
    }
}

fn operator(node: Node<'_>) -> &str {
    node.field(Field::Operator).map_or("", Node::text)
}
