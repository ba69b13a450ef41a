//! Modules and functions, and the edges between them.

use serde::{Deserialize, Serialize};

use super::{Confidence, Id, Place};
use crate::source::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CodeKind {
    Module,
    Function,
    Method,
    Test,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Code {
    /// `function:shop.db.save` in Python, `function:web/a.ts#load` elsewhere.
    pub id: Id,
    pub kind: CodeKind,
    pub name: ustr::Ustr,
    pub language: Language,
    /// The whole definition.
    pub place: Place,
    pub in_test: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum EdgeKind {
    Calls,
    /// Passes or defines a function that something else calls.
    ReferencesFn,
    /// One step of a workflow or node of a state graph leads to the next.
    FlowsTo,
    /// Code runs an agent.
    RunsAgent,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Edge {
    pub src: Id,
    pub dst: Id,
    pub kind: EdgeKind,
    pub place: Place,
    pub confidence: Confidence,
}
