use super::*;
use crate::rules::finish::MAX_PER_RULE;
use crate::rules::{all, finish, validate};

const RULE: &str = "missing_description";

fn undescribed(names: &[&str]) -> Graph {
    let mut graph = graph(HostKind::Server, names);
    graph.endpoints.iter_mut().for_each(|tool| tool.description = Prose::Absent);
    graph
}

#[test]
fn each_rule_has_a_page_and_a_row_in_the_reference() {
    let reference = include_str!("../../../docs/rules.md");
    for rule in all() {
        assert!(rule.page.lines().next().is_some_and(|title| title.contains(rule.id)), "{}", rule.id);
        let (id, group, level) = (rule.id, rule.group.as_str(), format!("{:?}", rule.level).to_lowercase());
        let row = format!("| [`{id}`](../rules/{id}.md) | {group} | {level} | {} |", rule.summary);
        assert!(reference.contains(&row), "docs/rules.md lacks\n{row}");
    }
}

#[test]
fn the_narrowest_name_decides_a_selection() {
    let selection =
        Selection::new(&["core,unguarded".into(), "no_sender".into()], &["unmatched_endpoint".into()]);
    let selection = selection.unwrap();
    let included =
        ["name_collision", "unguarded", "no_sender", "no_receiver", RULE].map(|id| selection.includes(id));
    assert_eq!(included, [true, true, true, false, false]);
    assert!(Selection::new(&[], &["no_sendr".into()]).unwrap_err().to_string().contains("`no_sender`"));
}

#[test]
fn a_bad_setting_is_refused_with_advice() {
    for (settings, advice) in [
        ("[rules]\nno_reciever = 'off'", "`no_receiver`"),
        ("[rules.hardcoded_model]\nalow = []", "`allow`"),
        ("[rules.hardcoded_model]\nallow = 'gpt'", "list of strings"),
        ("[rules.hardcoded_model]\nallow = ['[']", "glob"),
        ("[rules.too_many_tools]\nmax = 0", "above zero"),
        ("[[overrides]]\npaths = ['a']\nrules = { unguraded = 'off' }", "`unguarded`"),
        ("targets = ['opnai']", "`openai`"),
        ("[[sql_rule]]\nid = 'core'\nmessage = 'm'\nquery = 'q'", "built-in"),
    ] {
        let error = validate(&Config::parse("cg.toml", settings).unwrap()).unwrap_err().to_string();
        assert!(error.contains(advice), "{error}");
    }
}

#[test]
fn levels_follow_the_rule_the_group_and_the_path() {
    let mut graph = undescribed(&["pay"]);
    let raised = "[rules]\nfaults = 'off'\nmissing_description = 'error'";
    assert_eq!(found_with(&graph, RULE, raised), ["10 error"]);
    assert_eq!(found_with(&graph, RULE, "[rules]\nfaults = 'note'"), ["10 note"]);
    let by_path = "[[overrides]]\npaths = ['app.py']\nrules = { missing_description = 'off' }";
    assert_eq!(found_with(&graph, RULE, by_path), NONE);
    graph.endpoints[0].confidence = Confidence::Heuristic;
    assert_eq!(found_with(&graph, RULE, raised), ["10 warning"]);
}

#[test]
fn test_code_gets_findings_only_when_asked() {
    let mut graph = undescribed(&["pay"]);
    graph.files.push(File { path: "app.py".into(), is_test: true, ..File::default() });
    assert_eq!(found(&graph, RULE), NONE);
    assert_eq!(found_with(&graph, RULE, "lint_tests = true"), ["10 warning"]);
}

#[test]
fn fingerprints_survive_moved_lines_and_tell_equals_apart() {
    let prints = |names: &[&str]| -> Vec<_> {
        run(&undescribed(names), RULE, "").into_iter().map(|finding| finding.fingerprint).collect()
    };
    let before = prints(&["pay", "pay"]);
    assert_ne!(before[0], before[1]);
    assert_eq!(prints(&["new", "pay", "pay"])[1..], before);
}

#[test]
fn a_flood_is_counted_and_finishing_twice_changes_nothing() {
    let names: Vec<_> = (0..10_000).map(|nth| format!("tool_{nth}")).collect();
    let graph = undescribed(&names.iter().map(String::as_str).collect::<Vec<_>>());
    let mut findings = run(&graph, "all", "");
    crate::rules::bound(&mut findings);
    let flood: Vec<_> = findings.iter().filter(|finding| finding.rule == RULE).collect();
    assert_eq!(flood.len(), MAX_PER_RULE + 1);
    assert!(flood[MAX_PER_RULE].message.starts_with("9000 more"));
    let mut again = findings.clone();
    again.reverse();
    finish(&mut again, &graph, &Config::default(), &Selection::default());
    assert_eq!(again, findings);
}

#[test]
fn a_message_shows_no_control_character() {
    let findings = run(&undescribed(&["a\x1b[2J\n\u{202E}b"]), "all", "");
    assert!(!findings.is_empty());
    for text in findings.iter().flat_map(|finding| [&finding.message, &finding.label]) {
        assert!(!text.contains(['\x1b', '\n', '\u{202E}']), "{text:?}");
    }
}
