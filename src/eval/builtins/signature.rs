//! `inspect.signature`, with which decorators hide or add parameters.

use crate::eval::{Args, Call, Evaluator, Listener, ObjectKind, Site, Term, TermKind, Value};
use crate::ir::{Name, ParamKind, name};

/// The field of a signature object that holds its parameters by name.
pub const PARAMETERS: &str = "parameters";

impl<'p, L: Listener<'p>> Evaluator<'p, L> {
    pub(super) fn signature_function(&mut self, path: &str, Call { args, site, .. }: &Call) -> Option<Value> {
        match path {
            "inspect.signature" => self.signature_of(args.at(0)?, *site),
            "inspect.Signature" => Some(self.signature_with(args.get(0, PARAMETERS)?, *site)),
            "inspect.Parameter" => {
                let [name, kind, default, annotation] = [
                    args.get(0, "name"),
                    args.get(1, "kind"),
                    args.keyword("default"),
                    args.keyword("annotation"),
                ]
                .map(|given| given.cloned());
                Some(self.parameter([name, kind, default, annotation], *site))
            }
            _ => None,
        }
    }

    /// `replace` on a signature or a parameter.
    pub(super) fn replace_fields(&mut self, object: &Value, args: &Args, site: Site) -> Value {
        match args.keyword(PARAMETERS) {
            Some(parameters) => self.signature_with(parameters, site),
            None => self.copy_with(object, &Args { positional: Vec::new(), ..args.clone() }, false, site),
        }
    }

    fn signature_of(&mut self, function: &Value, site: Site) -> Option<Value> {
        const MAX_WRAPPERS: usize = 8;
        let (mut closure, skipped) = match function {
            Value::Function(closure) => (closure.clone(), 0),
            Value::Bound(bound) if let Value::Function(closure) = &bound.callee => {
                (closure.clone(), usize::from(bound.this.is_some()))
            }
            _ => return None,
        };
        for _ in 0..MAX_WRAPPERS {
            match ["__signature__", "__wrapped__"].map(|name| closure.members.own(Name::from(name))) {
                [Some(own), _] => return Some(own),
                [None, Some(Value::Function(inner))] => closure = inner,
                _ => break,
            }
        }
        let mut parameters = Vec::new();
        for param in self.definition(&closure).params.iter().skip(skipped) {
            let at = Site { file: closure.file, span: param.span };
            let kind = match param.kind {
                ParamKind::Positional => "POSITIONAL_OR_KEYWORD",
                ParamKind::KeywordOnly => "KEYWORD_ONLY",
                ParamKind::Rest => "VAR_POSITIONAL",
                ParamKind::Keywords => "VAR_KEYWORD",
            };
            let [default, annotation] = [&param.default, &param.annotation]
                .map(|expr| expr.as_ref().map(|expr| self.expr_in(&closure.scope, expr)));
            let (name, kind) = (Value::text(param.name()?.as_str(), at), self.parameter_constant(kind, at));
            parameters.push(self.parameter([Some(name), Some(kind), default, annotation], at));
        }
        let parameters = self.list_of(parameters, site);
        Some(self.signature_with(&parameters, site))
    }

    fn parameter_constant(&mut self, name: &str, site: Site) -> Value {
        let module = Term::value(TermKind::Module(name!("inspect")), site);
        ["Parameter", name].iter().fold(module, |base, part| self.attr(&base, Name::from(part), site))
    }

    fn parameter(&mut self, fields: [Option<Value>; 4], site: Site) -> Value {
        let parameter = self.new_object(ObjectKind::Record, site);
        for (key, given) in ["name", "kind", "default", "annotation"].into_iter().zip(fields) {
            let value = given.unwrap_or_else(|| self.parameter_constant("empty", site));
            self.set(&parameter, Name::from(key), value, site);
        }
        Value::Object(parameter)
    }

    fn signature_with(&mut self, parameters: &Value, site: Site) -> Value {
        let by_name = Value::Object(self.new_object(ObjectKind::Table, site));
        for item in self.items(parameters, site) {
            let name = self.attr(item.value.likeliest(), name!("name"), site);
            self.set_index(&by_name, &name, item.value.likeliest(), site);
        }
        let signature = self.new_object(ObjectKind::Record, site);
        self.set(&signature, Name::from(PARAMETERS), by_name, site);
        Value::Object(signature)
    }
}
