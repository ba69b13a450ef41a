//! Turns one file into `ir`,  at the cost of no other file if it fails.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::cache::Cache;
use super::survey::{self, Survey};
use crate::ir::{Module, Problem, Span};
use crate::lang;
use crate::source::{FileId, SourceTree};

pub struct Parsed {
    pub module: Module,
    /// It was lowered in this run from the text that the survey saw, so the cache should have it.
    pub is_new: bool,
    /// It is what any run gives for the text that the survey saw.
    pub is_as_surveyed: bool,
}

impl Parsed {
    /// What the cache should have of it, if anything.
    pub fn packed(self) -> Option<Vec<u8>> {
        self.is_new.then(|| postcard::to_stdvec(&self.module).ok())?
    }
}

pub fn parse(tree: &SourceTree, id: FileId, survey: &Survey, cache: Option<&Cache>) -> Parsed {
    if let Some(refusal) = &survey.refusal {
        let refused = failed(format!("the file was not read: {}", refusal.reason));
        return Parsed { is_as_surveyed: true, ..refused };
    }
    let file = tree.file(id);
    if let Some(module) = cache.and_then(|cache| cache.module(file, survey.hash)) {
        return Parsed { module, is_new: false, is_as_surveyed: true };
    }
    let text = match tree.read_source(id) {
        Ok(text) => text,
        Err(error) => return failed(format!("the file was not read: {}", error.reason())),
    };
    match catch_unwind(AssertUnwindSafe(|| lang::lower(file, &text))) {
        Ok(module) => {
            let is_as_surveyed = survey::hash(&text) == survey.hash;
            Parsed { module, is_new: is_as_surveyed, is_as_surveyed }
        }
        Err(_) => failed("cg-lint failed on this file; please report it as a bug".to_owned()),
    }
}

fn failed(reason: String) -> Parsed {
    let problems = vec![Problem { span: Span::default(), reason }];
    Parsed { module: Module { problems, ..Module::default() }, is_new: false, is_as_surveyed: false }
}
