//! Statements.

use super::Lowerer;
use super::expr::operator;
use super::grammar::{Field, Kind, Node};
use crate::ir::{Arm, Block, Expr, ExprKind, ListKind, Name, Pattern, Span, Stmt, StmtKind, UnaryOp};
use crate::lang::builder::Builder;
use crate::lang::make;

impl Lowerer {
    pub(super) fn statements<'t>(&mut self, nodes: impl Iterator<Item = Node<'t>>, out: &mut Vec<Stmt>) {
        // Only inside an error do decorators stand apart from their definition.
        let mut decorators: Vec<Expr> = Vec::new();
        for node in nodes {
            match node.kind() {
                Kind::Decorator => decorators.push(self.inner(node)),
                Kind::FunctionDefinition | Kind::ClassDefinition if !decorators.is_empty() => {
                    let span = make::cover(decorators[0].span, node.span());
                    let definition = self.decorated(node, std::mem::take(&mut decorators), span);
                    out.extend(definition.map(|kind| Stmt { kind, span }));
                }
                _ => {
                    decorators.clear();
                    self.statement(node, out);
                }
            }
        }
    }

    pub(super) fn block(&mut self, node: Option<Node>) -> Block {
        let mut statements = Vec::new();
        self.statements(node.into_iter().flat_map(Node::all_children), &mut statements);
        make::block(statements)
    }

    pub(super) fn statement(&mut self, node: Node, out: &mut Vec<Stmt>) {
        if node.is_token() || !self.builder.enter(node.span()) {
            return;
        }
        match node.kind() {
            Kind::ExpressionStatement => self.expression_statement(node, out),
            Kind::Assignment => self.assignment(node, out),
            Kind::ImportStatement => self.import_modules(node, out),
            Kind::ImportFromStatement | Kind::FutureImportStatement => self.import_members(node, out),
            Kind::IfStatement => self.branches(node, out),
            Kind::ForStatement | Kind::WhileStatement => self.repetition(node, out),
            Kind::WithStatement => self.with(node, out),
            Kind::MatchStatement => self.matching(node, out),
            Kind::GlobalStatement | Kind::NonlocalStatement => {
                self.scope.outer_names.extend(node.children().map(Node::name));
            }
            _ if node.is_error() || node.kind() == Kind::Block => self.statements(node.all_children(), out),
            _ => out.extend(self.single(node).map(|kind| Stmt { kind, span: node.span() })),
        }
        self.builder.leave();
    }

    /// The statements that are lowered to at most one.
    fn single(&mut self, node: Node) -> Option<StmtKind> {
        let span = node.span();
        Some(match node.kind() {
            Kind::FunctionDefinition | Kind::ClassDefinition | Kind::DecoratedDefinition => {
                self.definition(node)?
            }
            Kind::ReturnStatement => StmtKind::Return(node.first_child().map(|value| self.expr(value))),
            Kind::RaiseStatement => StmtKind::Throw(node.first_child().map(|value| self.expr(value))),
            Kind::TryStatement => self.attempt(node),
            Kind::AssertStatement => self.assertion(node),
            Kind::TypeAliasStatement => self.type_alias(node)?,
            Kind::BreakStatement => {
                self.scope.loop_has_break = true;
                StmtKind::Break
            }
            Kind::ContinueStatement => StmtKind::Continue,
            Kind::DeleteStatement => StmtKind::Expr(deletion(self.inner(node), span)),
            Kind::PrintStatement | Kind::ExecStatement => {
                let name = if node.kind() == Kind::PrintStatement { "print" } else { "exec" };
                StmtKind::Expr(make::call(make::name(name, span), self.items(node), span))
            }
            Kind::Call => StmtKind::Expr(self.expr(node)),
            _ => return None,
        })
    }

    fn expression_statement(&mut self, node: Node, out: &mut Vec<Stmt>) {
        for child in node.children() {
            match child.kind() {
                Kind::Assignment => self.assignment(child, out),
                Kind::AugmentedAssignment => self.augmented(child, out),
                Kind::Ellipsis => {}
                Kind::String if child.child_of_kind(Kind::Interpolation).is_none() => {}
                _ => out.push(Stmt { kind: StmtKind::Expr(self.expr(child)), span: child.span() }),
            }
        }
    }

    fn assignment(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let span = node.span();
        let mut targets = Vec::new();
        let mut rest = Some(node);
        while let Some(link) = rest.filter(|link| link.kind() == Kind::Assignment) {
            targets.extend(link.field(Field::Left).map(|left| self.target(left)));
            rest = link.field(Field::Right);
        }
        let annotation = node.field(Field::Type).map(|annotation| Box::new(self.annotation(annotation)));
        let mut value = rest.map(|value| match targets.first().and_then(last_name) {
            Some(name) => self.named(value, name),
            None => self.expr(value),
        });
        // `a = b = f()` is `a = f()`, then `b = a`.
        if targets.len() > 1 && !matches!(targets[0], Pattern::Name(..)) {
            targets.insert(0, Pattern::Name(Builder::temporary(span), span));
        }
        let first = targets.first().and_then(last_name).unwrap_or_default();
        for target in targets {
            match value.replace(make::name(first, span)) {
                Some(value) if annotation.is_none() || !self.is_local(&target) => {
                    self.bind(target, value, span, out)
                }
                value if self.is_local(&target) => {
                    out.push(Stmt { kind: StmtKind::Declare { target, annotation, value }, span });
                    return;
                }
                _ => {}
            }
        }
    }

    fn augmented(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let Some(left) = node.field(Field::Left) else { return };
        let target = self.target(left);
        let current = match &target {
            Pattern::Name(name, span) => make::name(*name, *span),
            Pattern::Place(place) => (**place).clone(),
            _ => make::opaque(left.span()),
        };
        let symbol = operator(node).trim_end_matches('=');
        let value = make::dynamic_operation(symbol, current, self.field(node, Field::Right), node.span());
        self.bind(target, value, node.span(), out);
    }

    fn is_local(&self, target: &Pattern) -> bool {
        matches!(target, Pattern::Name(name, _) if !self.scope.outer_names.contains(name))
    }

    pub(super) fn bind(&self, target: Pattern, mut value: Expr, span: Span, out: &mut Vec<Stmt>) {
        let mut names = Vec::new();
        if !self.scope.outer_names.is_empty() {
            bound_names(&target, &mut names);
        }
        let (locals, outers): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| self.is_local(name));
        if outers.is_empty() && !matches!(target, Pattern::Place(_)) {
            return out.push(make::declare(target, Some(value), span));
        }
        if !locals.is_empty() {
            // One statement cannot both declare and rebind, so the local names are declared first.
            let held = Builder::temporary(value.span);
            let value = std::mem::replace(&mut value, make::name(held, span));
            out.push(make::declare(Pattern::Name(held, span), Some(value), span));
            out.extend(locals.into_iter().map(|local| make::declare(local, None, span)));
        }
        out.push(Stmt { kind: StmtKind::Assign { target, value }, span });
    }

    fn type_alias(&mut self, node: Node) -> Option<StmtKind> {
        let (left, right) = (node.field(Field::Left)?.first_child()?, node.field(Field::Right)?);
        Some(match left.kind() {
            Kind::Identifier => {
                make::declare(self.target(left), Some(self.annotation(right)), node.span()).kind
            }
            // The grammar takes `type(a).b = c` for an alias too.
            _ => StmtKind::Expr(self.expr(right)),
        })
    }

    fn assertion(&mut self, node: Node) -> StmtKind {
        let span = node.span();
        let test = make::not(self.inner(node), span);
        let message = node.children().nth(1).map(|message| self.expr(message));
        let error = make::call(make::name("AssertionError", span), message, span);
        let body = make::block(vec![Stmt { kind: StmtKind::Throw(Some(error)), span }]);
        StmtKind::If { arms: Box::new([Arm { test, body, span }]), otherwise: None }
    }

    fn branches(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let mut arms = Vec::new();
        let mut otherwise = None;
        let condition = node.field(Field::Condition);
        let for_checker = condition.is_some_and(is_type_checking);
        if for_checker {
            let outer = std::mem::replace(&mut self.scope.types_only, true);
            out.push(Stmt {
                kind: StmtKind::Block(self.block(node.field(Field::Consequence))),
                span: node.span(),
            });
            self.scope.types_only = outer;
        }
        for clause in (!for_checker).then_some(node).into_iter().chain(node.fields(Field::Alternative)) {
            if clause.kind() == Kind::ElseClause {
                otherwise = Some(self.block(clause.field(Field::Body)));
                continue;
            }
            let body = clause.field(Field::Consequence);
            let span = Span { end: body.unwrap_or(clause).span().end, ..clause.span() };
            arms.push(Arm { test: self.field(clause, Field::Condition), body: self.block(body), span });
        }
        out.extend(make::branches(arms, otherwise, node.span()));
    }

    fn repetition(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let span = node.span();
        let outer = std::mem::take(&mut self.scope.loop_has_break);
        let kind = match node.field(Field::Left) {
            Some(left) => StmtKind::For {
                target: self.target(left),
                items: Box::new(self.field(node, Field::Right)),
                body: self.block(node.field(Field::Body)),
            },
            None => StmtKind::While {
                test: Box::new(self.field(node, Field::Condition)),
                body: self.block(node.field(Field::Body)),
                step: None,
            },
        };
        out.push(Stmt { kind, span });
        let has_break = std::mem::replace(&mut self.scope.loop_has_break, outer);
        if let Some(clause) = node.field(Field::Alternative) {
            // A loop's `else` runs unless a `break` did.
            let (body, span) = (self.block(clause.field(Field::Body)), clause.span());
            let kind = if has_break {
                StmtKind::If {
                    arms: Box::new([Arm { test: make::opaque(span), body, span }]),
                    otherwise: None,
                }
            } else {
                StmtKind::Block(body)
            };
            out.push(Stmt { kind, span });
        }
    }

    fn with(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let outer = self.scope.guarded;
        let items = node.child_of_kind(Kind::WithClause).into_iter().flat_map(Node::children);
        for item in items.filter_map(Node::first_child) {
            let is_group = item.kind() == Kind::Tuple;
            for item in item.children().filter(|_| is_group).chain((!is_group).then_some(item)) {
                let (value, span) = (self.expr(item), item.span());
                if let ExprKind::Call(callee, _) = &value.kind {
                    self.scope.guarded |= callee.last_name().is_some_and(|name| name == "suppress");
                }
                match alias(item).map(|alias| self.target(alias)) {
                    Some(target) => self.bind(target, value, span, out),
                    None => out.push(Stmt { kind: StmtKind::Expr(value), span }),
                }
            }
        }
        out.push(Stmt { kind: StmtKind::Block(self.block(node.field(Field::Body))), span: node.span() });
        self.scope.guarded = outer;
    }

    fn attempt(&mut self, node: Node) -> StmtKind {
        let outer = std::mem::replace(&mut self.scope.guarded, true);
        let mut body = self.block(node.field(Field::Body)).statements.into_vec();
        let clauses = node.children().filter(|clause| clause.kind() == Kind::ExceptClause);
        let handlers = clauses.map(|clause| self.handler(clause)).collect();
        body.extend(self.block(node.child_of_kind(Kind::ElseClause).and_then(Node::first_child)).statements);
        self.scope.guarded = outer;
        let finally = node.child_of_kind(Kind::FinallyClause).map(|clause| self.block(clause.first_child()));
        StmtKind::Try { body: make::block(body), handlers, finally }
    }

    fn handler(&mut self, clause: Node) -> Block {
        let name = clause.field(Field::Alias).or_else(|| alias(clause.field(Field::Value)?));
        let mut statements =
            Vec::from_iter(name.map(|name| make::declare(self.target(name), None, name.span())));
        statements.extend(self.block(clause.child_of_kind(Kind::Block)).statements);
        make::block(statements)
    }
}

fn is_type_checking(test: Node) -> bool {
    test.field(Field::Attribute).unwrap_or(test).text() == "TYPE_CHECKING"
}

/// The `b` of `a as b`. The grammar binds `as` tighter than `else` and `or`.
fn alias(mut node: Node) -> Option<Node> {
    while matches!(
        node.kind(),
        Kind::ParenthesizedExpression | Kind::ConditionalExpression | Kind::BooleanOperator
    ) {
        node = node.children().last()?;
    }
    node.field(Field::Alias)
}

fn deletion(targets: Expr, span: Span) -> Expr {
    let delete = |target| Expr::new(ExprKind::Unary(UnaryOp::Delete, Box::new(target)), span);
    match targets.kind {
        ExprKind::List(ListKind::Tuple, all) => {
            Expr::new(ExprKind::Sequence(all.into_iter().map(delete).collect()), span)
        }
        _ => delete(targets),
    }
}

fn last_name(target: &Pattern) -> Option<Name> {
    match target {
        Pattern::Name(name, _) => Some(*name),
        Pattern::Place(place) => place.last_name(),
        _ => None,
    }
}

fn bound_names(target: &Pattern, names: &mut Vec<Pattern>) {
    match target {
        Pattern::Name(..) => names.push(target.clone()),
        Pattern::List(items) => items.iter().for_each(|item| bound_names(item, names)),
        Pattern::Rest(inner) => bound_names(inner, names),
        _ => {}
    }
}
