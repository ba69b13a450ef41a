//! Operators and assignments.

use super::Lowering;
use super::grammar::{Field, Kind, Node};
use super::pattern::target;
use crate::ir::{BinaryOp, Expr, ExprKind, Pattern, Span, UnaryOp, walk};
use crate::lang::make;

/// `a += b` repeats its target. One that holds more expressions than this is read as unknown.
const MAX_REPEATED: usize = 64;

impl<'t> Lowering<'t> {
    pub(super) fn unary(&mut self, node: Node<'t>) -> ExprKind {
        apply(node, None, self.field(node, Field::Argument))
    }

    pub(super) fn binary(&mut self, node: Node<'t>) -> ExprKind {
        let symbol = symbol(node);
        if let Some(operator @ (BinaryOp::Add | BinaryOp::And | BinaryOp::Or | BinaryOp::Coalesce)) =
            make::operator(symbol)
        {
            return self.chain(node, operator);
        }
        // The grammar reads sql<Row>`...` as two comparisons.
        if symbol == ">"
            && let Some(template) =
                node.field(Field::Right).filter(|right| right.kind() == Kind::TemplateString)
            && let Some(left) = node.field(Field::Left).filter(|left| self::symbol(*left) == "<")
        {
            return make::call(self.field(left, Field::Left), [self.expr(template)], node.span()).kind;
        }
        let left = self.field(node, Field::Left);
        apply(node, Some(left), self.field(node, Field::Right))
    }

    /// A run of one associative operator, which may be far longer than the nesting limit.
    fn chain(&mut self, node: Node<'t>, operator: BinaryOp) -> ExprKind {
        let mut operands = Vec::new();
        let mut rest = Some(node);
        while let Some(link) =
            rest.filter(|link| link.kind() == Kind::BinaryExpression && symbol(*link) == symbol(node))
        {
            operands.extend(link.field(Field::Right));
            rest = link.field(Field::Left);
        }
        operands.extend(rest);
        self.join(operator, &operands, node.span(), Self::expr)
    }

    /// Joins operands that are listed from right to left. The levels that this adds count as nesting.
    pub(super) fn join(
        &mut self,
        operator: BinaryOp,
        operands: &[Node<'t>],
        span: Span,
        lower: fn(&mut Self, Node<'t>) -> Expr,
    ) -> ExprKind {
        let levels = make::chain_depth(operands.len());
        if !self.builder.enter_levels(levels, span) {
            return make::opaque(span).kind;
        }
        let terms = operands.iter().rev().map(|&operand| lower(self, operand)).collect();
        self.builder.leave_levels(levels);
        make::chain(operator, terms).unwrap_or_else(|| make::opaque(span)).kind
    }

    pub(super) fn assignment(&mut self, node: Node<'t>) -> ExprKind {
        let target = self.pattern_field(node, Field::Left);
        let label = match &target {
            Pattern::Name(name, _) => Some(*name),
            Pattern::Place(place) => place.last_name(),
            _ => None,
        };
        let value = match node.field(Field::Right) {
            Some(value) => self.named(value, &label.unwrap_or_default()),
            None => make::opaque(node.span()),
        };
        ExprKind::Assign(Box::new(target), Box::new(value))
    }

    /// `a += b`, `a ??= b`, `a++`.
    pub(super) fn update(&mut self, node: Node<'t>) -> ExprKind {
        let (symbol, span) = (symbol(node), node.span());
        let (place, operand) = match node.field(Field::Argument) {
            Some(place) => (self.expr(place), Expr::new(ExprKind::Number(1.0), span)),
            None => (self.field(node, Field::Left), self.field(node, Field::Right)),
        };
        let mut size = 0;
        walk::expr(&place, &mut |_: &Expr| size += 1);
        let old = if size <= MAX_REPEATED { place.clone() } else { make::opaque(place.span) };
        let symbol = symbol.get(..symbol.len().saturating_sub(1)).unwrap_or_default();
        let value = Expr::new(combine(symbol, old, operand, span), span);
        ExprKind::Assign(Box::new(target(place)), Box::new(value))
    }
}

/// Applies the operator of a unary or binary node.
pub fn apply(node: Node, left: Option<Expr>, operand: Expr) -> ExprKind {
    if let Some(left) = left {
        return combine(symbol(node), left, operand, node.span());
    }
    let operator = match (symbol(node), &operand.kind) {
        ("-", ExprKind::Number(number)) => return ExprKind::Number(-number),
        ("+", ExprKind::Number(_)) => return operand.kind,
        ("void", ExprKind::Number(_)) => return ExprKind::Null,
        ("void", _) => {
            return ExprKind::Sequence(Box::new([operand, Expr::new(ExprKind::Null, node.span())]));
        }
        ("!", _) => UnaryOp::Not,
        ("-", _) => UnaryOp::Negate,
        ("typeof", _) => UnaryOp::TypeOf,
        ("delete", _) => UnaryOp::Delete,
        _ => return ExprKind::Opaque(Box::new([operand])),
    };
    ExprKind::Unary(operator, Box::new(operand))
}

fn combine(symbol: &str, left: Expr, right: Expr, span: Span) -> ExprKind {
    make::dynamic_operation(symbol, left, right, span).kind
}

fn symbol(node: Node<'_>) -> &str {
    node.field(Field::Operator).map_or("", Node::text)
}
