//! Sorts findings into those that count against a run and those that are excused.

use super::{Baseline, BaselineEntry, Side, novelty};
use crate::rules::{self, Finding, Level};

#[derive(Debug, Default)]
pub struct Verdict {
    /// What counts against the run.
    pub findings: Vec<Finding>,
    /// Findings that the base revision had too.
    pub known: Vec<Finding>,
    /// How many findings the baseline excuses.
    pub baselined: usize,
    /// Entries of the baseline that match nothing.
    pub stale: Vec<BaselineEntry>,
}

impl Verdict {
    /// `is_judged` takes a path and a rule, and tells whether this run reports on them.
    pub fn new(
        head: Side,
        base: Option<Side>,
        mut baseline: Baseline,
        is_judged: impl Fn(&str, &str) -> bool,
    ) -> Self {
        baseline.forget(|path, rule| !is_judged(path, rule));
        let is_known =
            base.map_or_else(|| vec![false; head.findings.len()], |base| novelty::known(head, base));
        let mut findings: Vec<_> = head.findings.iter().zip(is_known).collect();
        findings.retain(|(finding, _)| is_judged(&finding.place.path, &finding.rule));
        // The baseline goes to the old instances first, so that it cannot hide a second, new one.
        findings.sort_by_key(|(_, is_known)| !is_known);
        let mut verdict = Verdict::default();
        for (finding, is_known) in findings {
            if baseline.take(finding) {
                verdict.baselined += 1;
            } else if is_known {
                verdict.known.push(finding.clone());
            } else {
                verdict.findings.push(finding.clone());
            }
        }
        rules::bound(&mut verdict.findings);
        verdict.stale = baseline.entries().collect();
        verdict
    }

    pub fn count(&self, level: Level) -> usize {
        self.findings.iter().filter(|finding| finding.level == level).count()
    }

    pub fn reaches(&self, level: Level) -> bool {
        self.findings.iter().any(|finding| finding.level >= level)
    }
}
