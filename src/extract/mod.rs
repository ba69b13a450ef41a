//! Drives the evaluator, matches profiles and builds the graph.
//!
//! Each unit of files is evaluated on its own, and listens for what profiles describe (`listener`).
//! When evaluation is done its facts become a draft of the graph (`draft`), and the drafts are
//! merged (`merge`). This layer may not know rules or output.

mod actions;
mod agents;
mod behaviour;
mod clients;
mod code;
mod definition;
mod dispatch;
mod draft;
mod facts;
mod fault;
mod flowchart;
mod function;
mod handlers;
mod hosts;
mod listener;
mod matching;
mod members;
mod merge;
mod misuse;
mod models;
mod naming;
mod native;
mod rest;
mod schema;
mod serving;
mod shapes;
mod subclasses;
mod units;
mod unread;
mod words;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::config::{Config, ConfigError};
use crate::eval::Evaluator;
use crate::graph::Graph;
use crate::project::{LoadOptions, Project, Reader};
use crate::sdk::Profiles;
use crate::source::SourceTree;
use facts::Facts;
use units::Unit;
pub use words::{PREPARING, has_word};

/// The evaluation of one unit.
type Run<'p> = Evaluator<'p, Facts<'p>>;

/// Rounds of uncalled functions and handlers, each of which may bring more of the other to light.
const MAX_ROUNDS: usize = 12;

pub fn extract(
    tree: SourceTree,
    config: &Config,
    options: &LoadOptions,
) -> Result<(Graph, Project), ConfigError> {
    let profiles = Profiles::load(config)?;
    let project = Project::load(tree, &profiles.scan(config), options);
    let mut units = units::plan(&project, project.harness());
    let harness_units = units.len();
    // In units of its own, the rest cannot change the order or the budgets of the harness.
    units.extend(units::plan(&project, project.rest()));
    let draft = |(number, unit): (u32, &Unit)| {
        let files = unit.files.iter().map(|&file| (project.tree().file(file).path, unit.is_test));
        let work = || project.remembered(number, &unit.files, |reader| evaluate(reader, &profiles, unit));
        (number, fault::contain(files, work))
    };
    // The largest first, so that no thread is left alone with a big unit at the end.
    let size = |unit: &Unit| unit.files.iter().map(|&file| project.size(file)).sum::<usize>();
    let mut queue: Vec<_> = (0..).zip(&units).collect();
    queue.sort_by_cached_key(|(_, unit)| Reverse(size(unit)));
    let drafts: BTreeMap<u32, Graph> = queue.into_iter().par_bridge().map(draft).collect();
    let mut drafts: Vec<_> = drafts.into_values().collect();
    if let Some((harness, rest @ [_, ..])) = drafts.split_at_mut_checked(harness_units) {
        let seen = rest::Seen::in_drafts(&project, harness);
        rest.iter_mut().for_each(|draft| seen.remove_from(draft));
    }
    Ok((merge::merge(&project, drafts.into_iter()), project))
}

fn evaluate(project: &Reader, profiles: &Profiles, unit: &Unit) -> Graph {
    let Some(&first) = unit.files.first() else { return Graph::default() };
    let mut run = Run::new(project, first, Facts::new(profiles, unit));
    for file in unit.entry_points_first(project) {
        run.load(file);
    }
    for _ in 0..MAX_ROUNDS {
        run.read_impls();
        let found_functions = run.evaluate_uncalled(|_, closure| unit.holds(closure.file));
        if !found_functions && !run.instantiate_tool_classes() && !run.evaluate_handlers() {
            break;
        }
    }
    run.settle_native();
    run.draft()
}
