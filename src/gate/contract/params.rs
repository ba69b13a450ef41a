//! Compares two input schemas: a change breaks if a call that was accepted no longer is.

use std::collections::BTreeSet;

use serde_json::Value;

use super::shape::{Shape, is_vague};
use super::{Change, ChangeKind};
use crate::graph::Schema;
use crate::graph::pointer_step;
use crate::rules::{listed, quoted};

/// A schema may refer to itself, so a comparison goes only so deep and so far.
const MAX_DEPTH: usize = 4;
const MAX_PARAMS: usize = 2000;

/// Limits, and whether a higher one accepts less.
const LIMITS: [(&str, bool); 8] = [
    ("minimum", true),
    ("exclusiveMinimum", true),
    ("minLength", true),
    ("minItems", true),
    ("maximum", false),
    ("exclusiveMaximum", false),
    ("maxLength", false),
    ("maxItems", false),
];

pub fn compare(old: &Schema, new: &Schema) -> Vec<Change> {
    let mut comparison = Comparison { old, new, changes: Vec::new(), compared: 0 };
    if old.json != new.json {
        let (was, is) = (Shape::of(&old.json, &old.json), Shape::of(&new.json, &new.json));
        comparison.properties(&Param::default(), &was, &is);
    }
    comparison.changes
}

struct Comparison<'a> {
    old: &'a Schema,
    new: &'a Schema,
    changes: Vec<Change>,
    compared: usize,
}

#[derive(Default)]
struct Param {
    /// `filter.status`, `tags[]`.
    name: String,
    pointer: String,
    depth: usize,
}

impl Param {
    fn property(&self, key: &str) -> Param {
        let name = if self.depth == 0 { key.to_owned() } else { format!("{}.{key}", self.name) };
        let pointer = format!("{}/properties/{}", self.pointer, pointer_step(key));
        Param { name, pointer, depth: self.depth + 1 }
    }

    fn items(&self) -> Param {
        let (name, pointer) = (format!("{}[]", self.name), format!("{}/items", self.pointer));
        Param { name, pointer, depth: self.depth + 1 }
    }
}

impl Comparison<'_> {
    fn report(&mut self, param: &Param, kind: ChangeKind, predicate: &str) {
        use ChangeKind::{ParameterNarrowed, ParameterRemoved, ParameterRequired};
        let change = Change::new(kind, &param.name, format!("parameter {} {predicate}", quoted(&param.name)));
        let is_breaking = matches!(kind, ParameterRemoved | ParameterRequired | ParameterNarrowed);
        let change = change.breaking(is_breaking);
        // A parameter that is gone has no place of its own.
        let place = self.new.place_of(&param.pointer);
        self.changes.push(if kind == ParameterRemoved { change } else { change.at(place) });
    }

    fn properties(&mut self, parent: &Param, was: &Shape, is: &Shape) {
        let [old, new] = [was, is].map(|shape| shape.known_properties());
        for (key, _) in old.iter().filter(|(key, _)| !is.is_vague && new.iter().all(|(it, _)| it != key)) {
            // A nested object that no longer lists its properties accepts them all.
            if parent.depth == 0 || !is.lacks("properties") {
                self.report(&parent.property(key), ChangeKind::ParameterRemoved, "is gone");
            }
        }
        for (key, after) in new {
            let param = parent.property(key);
            let Some((_, before)) = old.iter().find(|(it, _)| *it == key) else {
                match is.requires(key) {
                    _ if was.is_vague => {}
                    true => self.report(&param, ChangeKind::ParameterRequired, "is new and required"),
                    false => self.report(&param, ChangeKind::ParameterAdded, "is new and optional"),
                }
                continue;
            };
            // Whether a parameter is optional may be written in the part that was not worked out.
            let is_comparable = is_vague(before) == is_vague(after);
            match (was.requires(key), is.requires(key)) {
                (false, true) if is_comparable && was.lists_required() => {
                    self.report(&param, ChangeKind::ParameterRequired, "is now required");
                }
                (true, false) if is_comparable && is.lists_required() => {
                    self.report(&param, ChangeKind::ParameterOptional, "is now optional");
                }
                _ => {}
            }
            self.param(&param, before, after);
        }
    }

    fn param(&mut self, param: &Param, before: &Value, after: &Value) {
        self.compared += 1;
        if param.depth > MAX_DEPTH || self.compared > MAX_PARAMS {
            return;
        }
        let (was, is) = (Shape::of(before, &self.old.json), Shape::of(after, &self.new.json));
        self.wording(param, &was, &is);
        let is_known = !was.is_vague && !is.is_vague;
        if is_known && self.types(param, &was, &is) {
            return;
        }
        if is_known {
            self.values(param, &was, &is);
        }
        if was.is_single() && is.is_single() {
            self.limits(param, &was, &is);
            self.properties(param, &was, &is);
            if let Some((before, after)) = was.get("items").zip(is.get("items")) {
                self.param(&param.items(), before, after);
            }
        }
    }

    /// Reports a change of type, and tells whether it breaks.
    fn types(&mut self, param: &Param, was: &Shape, is: &Shape) -> bool {
        let (old, new) = (was.types(), is.types());
        let is_within = |a: &Option<BTreeSet<&str>>, b: &Option<BTreeSet<&str>>| match (a, b) {
            (Some(a), Some(b)) => {
                a.iter().all(|it| b.contains(it) || (*it == "integer" && b.contains("number")))
            }
            (_, b) => b.is_none(),
        };
        let is_narrowed = !is_within(&old, &new);
        if is_narrowed || !is_within(&new, &old) {
            let [old, new] = [old, new].map(|types| match types {
                Some(types) => quoted(&types.into_iter().rev().collect::<Vec<_>>().join(" | ")),
                None => "anything".to_owned(),
            });
            self.report(param, direction(is_narrowed), &format!("takes {new} instead of {old}"));
        }
        is_narrowed
    }

    fn values(&mut self, param: &Param, was: &Shape, is: &Shape) {
        let only_in = |a: &[&Value], b: &[&Value]| {
            let values: Vec<_> = a.iter().filter(|value| !b.contains(value)).map(|it| shown(it)).collect();
            (!values.is_empty()).then(|| listed(values.iter().map(String::as_str)))
        };
        let (lost, gained) = match (was.values(), is.values()) {
            (None, None) => return,
            (None, Some(new)) => (only_in(&new, &[]).map(|it| format!("now takes only {it}")), None),
            (Some(old), None) => (None, only_in(&old, &[]).map(|it| format!("is no longer limited to {it}"))),
            (Some(old), Some(new)) => (
                only_in(&old, &new).map(|it| format!("no longer takes {it}")),
                only_in(&new, &old).map(|it| format!("now also takes {it}")),
            ),
        };
        lost.iter().for_each(|predicate| self.report(param, ChangeKind::ParameterNarrowed, predicate));
        gained.iter().for_each(|predicate| self.report(param, ChangeKind::ParameterWidened, predicate));
    }

    fn limits(&mut self, param: &Param, was: &Shape, is: &Shape) {
        for (keyword, is_floor) in LIMITS {
            let [old, new] = [was, is].map(|shape| shape.get(keyword).and_then(Value::as_f64));
            let (is_narrowed, predicate) = match (old, new) {
                (Some(old), Some(new)) if old != new => {
                    ((new > old) == is_floor, format!("has `{keyword}` {new} instead of {old}"))
                }
                (None, Some(new)) if was.lacks(keyword) => {
                    let is_idle = new == 0.0 && matches!(keyword, "minLength" | "minItems");
                    (!is_idle, format!("now has `{keyword}` {new}"))
                }
                (Some(_), None) if is.lacks(keyword) => (false, format!("no longer has a `{keyword}`")),
                _ => continue,
            };
            self.report(param, direction(is_narrowed), &predicate);
        }
        if let Some(pattern) = is.get("pattern").and_then(Value::as_str).filter(|_| was.lacks("pattern")) {
            self.report(param, ChangeKind::ParameterNarrowed, &format!("must now match {}", quoted(pattern)));
        }
    }

    /// The default and the description.
    fn wording(&mut self, param: &Param, was: &Shape, is: &Shape) {
        if let Some((old, new)) = was.get("default").zip(is.get("default")).filter(|(old, new)| old != new) {
            let predicate = format!("defaults to {} instead of {}", quoted(&shown(new)), quoted(&shown(old)));
            self.report(param, ChangeKind::ParameterDefault, &predicate);
        }
        let [old, new] = [was, is].map(|shape| match shape.get("description") {
            Some(text) => text.as_str(),
            None => shape.lacks("description").then_some(""),
        });
        if let Some((old, new)) = old.zip(new) {
            let what = format!("description of parameter {}", quoted(&param.name));
            self.changes.extend(Change::rewording(
                ChangeKind::ParameterDescription,
                &param.name,
                &what,
                old,
                new,
            ));
        }
    }
}

fn direction(is_narrowed: bool) -> ChangeKind {
    if is_narrowed { ChangeKind::ParameterNarrowed } else { ChangeKind::ParameterWidened }
}

fn shown(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
