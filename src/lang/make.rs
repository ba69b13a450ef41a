//! Short constructors for the forms that every language builds.

use crate::ir::{
    Argument, Arm, BinaryOp, Block, Expr, ExprKind, Name, Pattern, Span, Stmt, StmtKind, UnaryOp,
};

/// A sum of more terms than this is regrouped, so that its depth grows with the logarithm.
const MAX_CHAIN: usize = 16;

pub fn opaque(span: Span) -> Expr {
    Expr::new(ExprKind::Opaque(Box::default()), span)
}

pub fn name(name: impl Into<Name>, span: Span) -> Expr {
    Expr::new(ExprKind::Name(name.into()), span)
}

pub fn string(text: &str, span: Span) -> Expr {
    Expr::new(ExprKind::Str(text.into()), span)
}

pub fn attr(object: Expr, name: impl Into<Name>, span: Span) -> Expr {
    Expr::new(ExprKind::Attr(Box::new(object), name.into()), span)
}

pub fn index(object: Expr, key: Expr, span: Span) -> Expr {
    Expr::new(ExprKind::Index(Box::new([object, key])), span)
}

pub fn call(callee: Expr, arguments: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
    let arguments = arguments.into_iter().map(Argument::Positional).collect();
    Expr::new(ExprKind::Call(Box::new(callee), arguments), span)
}

pub fn not(operand: Expr, span: Span) -> Expr {
    Expr::new(ExprKind::Unary(UnaryOp::Not, Box::new(operand)), span)
}

pub fn binary(operator: BinaryOp, left: Expr, right: Expr, span: Span) -> Expr {
    Expr::new(ExprKind::Binary(operator, Box::new([left, right])), span)
}

/// Joins any number of terms by an associative operator. None if there are no terms.
pub fn chain(operator: BinaryOp, mut terms: Vec<Expr>) -> Option<Expr> {
    let join = |left: Expr, right: Expr| {
        let span = cover(left.span, right.span);
        binary(operator, left, right, span)
    };
    if terms.len() <= MAX_CHAIN {
        return terms.into_iter().reduce(join);
    }
    let right = terms.split_off(terms.len() / 2);
    Some(join(chain(operator, terms)?, chain(operator, right)?))
}

/// At least as many levels as [`chain`] makes of this many terms.
pub fn chain_depth(terms: usize) -> u32 {
    terms.min(MAX_CHAIN) as u32 + (terms / MAX_CHAIN).max(1).ilog2()
}

/// The smallest span that holds both.
pub fn cover(a: Span, b: Span) -> Span {
    Span { start: a.start.min(b.start), end: a.end.max(b.end) }
}

pub fn declare(target: Pattern, value: Option<Expr>, span: Span) -> Stmt {
    Stmt { kind: StmtKind::Declare { target, annotation: None, value }, span }
}

/// A block with no scope of its own.
pub fn block(statements: Vec<Stmt>) -> Block {
    Block { statements: statements.into(), has_scope: false }
}

/// A number as Python and Rust write it, with no suffix: `1_000`, `0xff`, `1e-3`.
pub fn number(literal: &str) -> ExprKind {
    let digits = literal.replace('_', "").to_ascii_lowercase();
    let whole = |radix| u128::from_str_radix(&digits[2..], radix).ok().map(|whole| whole as f64);
    let value = match digits.get(..2) {
        Some("0x") => whole(16),
        Some("0o") => whole(8),
        Some("0b") => whole(2),
        _ => digits.parse().ok(),
    };
    value.map_or(ExprKind::Opaque(Box::default()), ExprKind::Number)
}

/// An `if`, or only its last block when it has no arms.
pub fn branches(arms: Vec<Arm>, otherwise: Option<Block>, span: Span) -> Option<Stmt> {
    let kind = if arms.is_empty() {
        StmtKind::Block(otherwise?)
    } else {
        StmtKind::If { arms: arms.into(), otherwise }
    };
    Some(Stmt { kind, span })
}

/// The operator for a symbol that means the same in every language. Division is none: it depends on the types.
pub fn operator(symbol: &str) -> Option<BinaryOp> {
    Some(match symbol {
        "+" => BinaryOp::Add,
        "-" => BinaryOp::Subtract,
        "*" => BinaryOp::Multiply,
        "%" => BinaryOp::Modulo,
        "|" => BinaryOp::BitOr,
        "==" | "===" => BinaryOp::Equal,
        "<" => BinaryOp::Less,
        "<=" => BinaryOp::LessOrEqual,
        ">" => BinaryOp::Greater,
        ">=" => BinaryOp::GreaterOrEqual,
        "in" => BinaryOp::In,
        "instanceof" => BinaryOp::InstanceOf,
        "&&" | "and" => BinaryOp::And,
        "||" | "or" => BinaryOp::Or,
        "??" => BinaryOp::Coalesce,
        _ => return None,
    })
}

pub fn operation(symbol: &str, left: Expr, right: Expr, span: Span) -> Expr {
    match operator(symbol) {
        Some(operator) => binary(operator, left, right, span),
        None if symbol.starts_with("!=") => not(binary(BinaryOp::Equal, left, right, span), span),
        None => Expr::new(ExprKind::Opaque(Box::new([left, right])), span),
    }
}

/// The same where `/` does not round: in Python and JavaScript.
pub fn dynamic_operation(symbol: &str, left: Expr, right: Expr, span: Span) -> Expr {
    match symbol {
        "/" => binary(BinaryOp::Divide, left, right, span),
        _ => operation(symbol, left, right, span),
    }
}
