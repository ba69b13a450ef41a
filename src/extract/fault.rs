//! Keeps a panic in one unit from costing the others.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::graph::{Gap, Graph, Id, Place};

/// The draft of a unit or, after a panic, a gap in each of its files: their paths, and whether they are tests.
pub fn contain(files: impl Iterator<Item = (Id, bool)>, evaluate: impl FnOnce() -> Graph) -> Graph {
    let gap = |(path, in_test)| {
        let reason = "cg-lint failed while evaluating the package of this file".to_owned();
        Gap::in_file(Place::start_of(path), reason, "Please report it as a bug.", in_test)
    };
    catch_unwind(AssertUnwindSafe(evaluate))
        .unwrap_or_else(|_| Graph { gaps: files.map(gap).collect(), ..Graph::default() })
}

#[cfg(test)]
mod tests {
    use super::{Graph, Id, contain};

    #[test]
    fn a_panic_becomes_a_gap() {
        let files = || [(Id::from("server.py"), false)].into_iter();
        assert!(contain(files(), Graph::default).gaps.is_empty());
        assert_eq!(contain(files(), || panic!("a fault")).gaps[0].place.path, "server.py");
    }
}
