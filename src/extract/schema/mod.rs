//! Turns schemas, in whatever form code gives them, into JSON Schema.

mod builders;
mod literal;
mod native;
mod python;

use serde_json::{Map, Value as Json, json};

pub use builders::{bundled_builder, is_builder};

use super::Run;
use super::definition::Definition;
use crate::eval::{Closure, Site, Term, TermKind, Value, for_each_mention};
use crate::graph::pointer_step;
use crate::graph::{PARTIAL, Protocol, Schema, UNKNOWN};
use crate::source::Language;

/// Deeper parts of a schema, and parts past this many, are left unknown.
const MAX_DEPTH: usize = 16;
const MAX_PARTS: u32 = 4_000;
/// Marks JSON Schema that a converter made, when code goes on to handle it as a value.
const GENERATED: &str = "x-generated";

/// One conversion in progress.
#[derive(Default)]
struct Walk {
    pointer: Vec<String>,
    places: Vec<(String, Site)>,
    parts: u32,
    is_generated: bool,
    /// The classes being converted, to stop at one that refers to itself.
    classes: Vec<Site>,
}

impl Walk {
    /// Converts a part under `key`, and remembers where it was written.
    fn part(&mut self, key: &str, site: Option<Site>, convert: impl FnOnce(&mut Self) -> Json) -> Json {
        self.parts += 1;
        if self.pointer.len() >= MAX_DEPTH * 2 || self.parts > MAX_PARTS {
            return unknown();
        }
        self.pointer.push(pointer_step(key));
        self.places.extend(site.map(|site| (format!("/{}", self.pointer.join("/")), site)));
        let converted = convert(self);
        self.pointer.pop();
        converted
    }

    fn property(&mut self, name: &str, site: Site, convert: impl FnOnce(&mut Self) -> Json) -> Json {
        self.part("properties", None, |walk| walk.part(name, Some(site), convert))
    }
}

/// The properties of an object schema as they are collected.
#[derive(Default)]
struct Properties {
    all: Map<String, Json>,
    required: Vec<String>,
    is_partial: bool,
}

impl Properties {
    fn add(&mut self, name: &str, schema: Json, is_required: bool) {
        self.all.insert(name.to_owned(), schema);
        if is_required {
            self.required.push(name.to_owned());
        }
    }

    fn finish(self) -> Json {
        let mut schema = json!({"type": "object", "properties": self.all});
        if !self.required.is_empty() {
            set(&mut schema, "required", json!(self.required));
        }
        if self.is_partial {
            set(&mut schema, PARTIAL, json!(true));
        }
        schema
    }
}

fn unknown() -> Json {
    json!({UNKNOWN: true})
}

/// Of the alternatives that a schema may be, the first that is seen to have properties.
fn fullest(value: &Value) -> &Value {
    let has_entries =
        |properties: &Value| properties.as_object().is_some_and(|all| !all.entries().is_empty());
    let has_properties = |one: &&Value| {
        one.as_object()
            .and_then(|schema| schema.own("properties".into()))
            .is_some_and(|all| all.options().any(has_entries))
    };
    value.options().find(has_properties).unwrap_or_else(|| value.likeliest())
}

/// The schema or model that went into a call which was not followed, such as one that tidies it.
fn source_of(term: &Term) -> Option<Value> {
    let is_schema = |value: &&Value| match value.likeliest() {
        Value::Object(object) => object.has("properties"),
        Value::Term(term) => is_builder(term),
        other => matches!(other, Value::Class(_)),
    };
    (!is_builder(term) && term.tag.is_none()).then_some(())?;
    term.find(&mut |term| match &term.kind {
        TermKind::Call(_, args) => args.values().find(is_schema).cloned(),
        TermKind::Derived(operands) => operands.iter().find(is_schema).cloned(),
        _ => None,
    })
}

fn set(schema: &mut Json, key: &str, value: Json) {
    if let Some(schema) = schema.as_object_mut() {
        schema.insert(key.to_owned(), value);
    }
}

impl<'p> Run<'p> {
    pub fn input_schema(&mut self, definition: &Definition<'p>) -> Schema {
        let mut walk = Walk::default();
        let fixed = definition.rule.and_then(|rule| rule.params.as_ref());
        let mut json = match (&definition.schema, fixed, &definition.handler) {
            (Some(schema), ..)
                if definition.protocol == Protocol::McpPrompt
                    && matches!(schema.likeliest(), Value::List(_)) =>
            {
                self.prompt_arguments(schema, &mut walk)
            }
            (Some(schema), ..) => self.convert(schema, &mut walk),
            (None, Some(names), _) => {
                let mut properties = Properties::default();
                names.iter().for_each(|name| properties.add(name, json!({"type": "string"}), true));
                properties.finish()
            }
            (None, None, Some(handler)) if definition.by_signature => {
                self.signature(handler, definition.profile, &mut walk)
            }
            _ if definition.is_partial => unknown(),
            _ => Properties::default().finish(),
        };
        if let Some(hidden) = &definition.hidden_params {
            for name in self.items(hidden, definition.site).iter().filter_map(|item| item.value.as_str()) {
                json.get_mut("properties").and_then(Json::as_object_mut).map(|all| all.shift_remove(name));
                json.get_mut("required")
                    .and_then(Json::as_array_mut)
                    .into_iter()
                    .for_each(|all| all.retain(|one| one != name));
            }
        }
        self.finish_schema(json, walk, definition.schema.as_ref(), definition.site)
    }

    pub fn output_schema(&mut self, definition: &Definition<'p>) -> Option<Schema> {
        let (value, mut walk) = (definition.output_schema.as_ref()?, Walk::default());
        value
            .options()
            .all(|one| one.as_term().is_none_or(|term| term.is_outside) && !one.is_null())
            .then_some(())?;
        let json = self.convert(value, &mut walk);
        Some(self.finish_schema(json, walk, Some(value), definition.site))
    }

    fn finish_schema(&self, json: Json, walk: Walk, value: Option<&Value>, site: Site) -> Schema {
        let site = value.and_then(Value::site).unwrap_or(site);
        let is_literal = !walk.is_generated
            && value.is_some_and(|value| {
                value.likeliest().as_object().is_some_and(|object| literal::is_json_schema(object))
            });
        let places = walk.places.into_iter().map(|(pointer, site)| (pointer, self.place(site))).collect();
        Schema { json, place: self.place(site), places, is_literal }
    }

    fn convert(&mut self, value: &Value, walk: &mut Walk) -> Json {
        let value = &self.possible(value);
        let mut json = match fullest(value) {
            one if one.site().is_some_and(|site| self.is_native(site.file)) => self.native_schema(one, walk),
            Value::Term(term) if let Some(source) = source_of(term) => {
                let mut json = self.convert(&source, walk);
                set(&mut json, PARTIAL, json!(true));
                json
            }
            schema @ Value::Object(object) if literal::is_json_schema(object) => self.literal(schema, walk),
            Value::Object(shape) if self.language_of(shape.at.file) == Language::Python => {
                self.types_by_name(shape, walk)
            }
            // A wrapper around a schema, or an instance of a builder that was not recognised.
            Value::Object(wrapper) if wrapper.any_value(usize::MAX, Value::is_function) => unknown(),
            Value::Object(shape) => self.shape(shape, walk).finish(),
            Value::Term(term) if self.language_of(term.at.file) == Language::TypeScript => {
                self.built(term, walk).json
            }
            other => self.python_type(other, walk).json,
        };
        if value.options().filter(|one| !one.is_null()).count() > 1 && json.get(UNKNOWN).is_none() {
            set(&mut json, PARTIAL, json!(true));
        }
        json
    }

    /// The result of a converter, as a value that code can take apart.
    pub fn as_json_schema(&mut self, schema: &Value, site: Site) -> Value {
        let mut json = self.convert(schema, &mut Walk::default());
        if json.get(UNKNOWN).is_some() {
            return Value::derived([schema.clone()], site);
        }
        set(&mut json, GENERATED, json!(true));
        self.json_value(&json, site)
    }

    /// The result of a project's own converter, or of a function that walks a generated schema to
    /// tidy it. Both are long, and leave the parameters as they are.
    pub fn schema_helper(&mut self, closure: &Closure, argument: &Value, site: Site) -> Option<Value> {
        let function = self.definition(closure);
        match argument {
            Value::Term(term) if term.is_outside && is_builder(term) => {
                let name = function.name.replace('_', "").to_lowercase();
                let converted = name.contains("jsonschema").then(|| self.as_json_schema(argument, site))?;
                // Providers refuse alternatives at the root, so a converter that names them flattens them.
                let is_flattened = converted.as_object().is_some_and(|root| root.has("anyOf"))
                    && self.written(closure.members.at).contains("anyOf");
                Some(if is_flattened { Value::derived([], site) } else { converted })
            }
            Value::Object(schema) if schema.has(GENERATED) => {
                let mut is_recursive = false;
                for_each_mention(self.project.module(closure.file), &function.body, &mut |name| {
                    is_recursive |= name == function.name
                });
                is_recursive.then(|| argument.clone())
            }
            _ => None,
        }
    }

    fn prompt_arguments(&mut self, list: &Value, walk: &mut Walk) -> Json {
        let mut properties = Properties::default();
        for item in self.items(list, Site::default()) {
            let is_required = self
                .field(&item.value, "required")
                .is_some_and(|required| self.truth(&required) == Some(true));
            match self.field(&item.value, "name").as_ref().and_then(Value::as_str) {
                Some(name) => properties.add(
                    name,
                    walk.property(name, item.at, |_| json!({"type": "string"})),
                    is_required,
                ),
                None => properties.is_partial = true,
            }
        }
        properties.finish()
    }
}
