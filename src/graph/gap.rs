//! What could not be worked out.

use serde::{Deserialize, Serialize};

use super::{Id, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GapKind {
    /// A file was not read in full.
    File,
    /// The name of a tool, resource or prompt.
    Name,
    /// A list of tools, or one of its entries.
    List,
    /// The server or agent that a registration goes to.
    Host,
    /// A budget was spent.
    Budget,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Gap {
    pub place: Place,
    pub kind: GapKind,
    pub reason: String,
    /// What would close it.
    pub cure: String,
    /// The known parts of a name, with `*` for the rest.
    pub pattern: Option<String>,
    pub host: Option<Id>,
    /// The function or module that it lies in.
    pub code: Option<Id>,
    pub in_test: bool,
}

impl Gap {
    /// A file was not read in full.
    pub fn in_file(place: Place, reason: String, cure: &str, in_test: bool) -> Self {
        let (kind, cure) = (GapKind::File, cure.to_owned());
        Self { place, kind, reason, cure, pattern: None, host: None, code: None, in_test }
    }
}
