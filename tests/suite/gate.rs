//! Suppressions, the baseline and `--base`.

use serde_json::Value;

use crate::cli::{CLEAN, COLLIDING, UNDESCRIBED, each, server_with};
use crate::support::Project;

const NONE: [&str; 0] = [];
pub const BRANCH: &str =
    "    case \"reserve_stock\":\n      return reply(adjust(String(args.sku), -Number(args.quantity)));\n";

#[test]
fn a_comment_covers_its_line_the_next_or_a_decorated_definition() {
    let comment = "# cg-lint: ignore[missing_description] known";
    for (old, new) in [
        ("@mcp.tool()", format!("@mcp.tool()  {comment}")),
        ("@mcp.tool()", format!("{comment}\n# and more to say\n@mcp.tool()")),
        ("@mcp.tool()", format!("@mcp.tool()\n{comment}")),
        ("@mcp.tool()", format!("@mcp.tool(  {comment}\n    name='refund',\n)")),
        ("-> int:", format!("-> int:  {comment}")),
        ("return order", "return order\n# cg-lint: ignore-file[faults]".to_owned()),
    ] {
        let report = server_with(&UNDESCRIBED.replace(old, &new)).lint(&["--json"]).json();
        assert_eq!(report["findings"], Value::Array(Vec::new()), "{new}");
        assert_eq!(report["summary"]["suppressed"], 1, "{new}");
    }
}

#[test]
fn a_comment_works_in_typescript_and_in_a_file_outside_the_harness() {
    let chat = "import OpenAI from 'openai';\nimport { MODEL } from './names';\n\
                await new OpenAI().chat.completions.create({ model: MODEL, messages: [] });\n";
    let project = Project::new(&[("chat.ts", chat), ("names.ts", "export const MODEL = 'house-model';\n")]);
    assert_eq!(each(&project.findings(&[]), "path"), ["names.ts"]);
    project.edit("names.ts", "export", "// cg-lint: ignore[hardcoded_model] we serve only this one\nexport");
    assert_eq!(each(&project.findings(&[]), "rule"), NONE);
}

#[test]
fn a_comment_elsewhere_or_in_a_string_covers_nothing() {
    let far = server_with(&format!("x = 1  # cg-lint: ignore[missing_description]{UNDESCRIBED}"));
    assert_eq!(each(&far.findings(&[]), "rule"), ["unused_suppression", "missing_description"]);
    let text = "# cg-lint: ignore-file[missing_description]";
    let quoted = server_with(&format!("a = '{text}'\nb = '''\n{text}\n'''{UNDESCRIBED}"));
    assert_eq!(each(&quoted.findings(&[]), "rule"), ["missing_description"]);
}

#[test]
fn an_unused_suppression_is_reported_only_when_its_rule_ran() {
    let project =
        server_with("# cg-lint: ignore[no_sender, no_sendr, breaking_change]\n# cg-lint: ignore\nx = 1\n");
    let findings = project.findings(&[]);
    assert_eq!(
        each(&findings, "message"),
        [
            "The suppression of `no_sender` silences nothing.",
            "This suppression names `no_sendr`, which is no rule, so it silences nothing.",
            "This suppression names no rule, so it silences nothing.",
        ]
    );
    assert_eq!(findings[1]["help"], "Did you mean `no_sender`?");
    assert_eq!(project.findings(&["--ignore", "no_sender"]).len(), 2);
    for name in ["no_sender", "core"] {
        project.write("cg.toml", format!("[rules]\n{name} = \"off\"\n"));
        assert_eq!(project.findings(&[]).len(), 2, "{name}");
    }
}

#[test]
fn a_suppression_reaches_over_a_blank_line_and_into_a_plain_function() {
    let code = "import os\n# cg-lint: ignore[tainted_tool_argument]\n\ndef show(name: str):\n    'Shows.'\n    \
                os.system(f'cat {name}')\nmcp.add_tool(show)\n";
    let project = server_with(code);
    assert_eq!(project.findings(&[]).len(), 0);
    project.edit("server.py", "# cg-lint: ignore[tainted_tool_argument]", "");
    assert_eq!(each(&project.findings(&[]), "rule"), ["tainted_tool_argument"]);
}

#[test]
fn findings_that_are_left_out_take_no_room_under_the_cap() {
    let tool = |number| format!("@mcp.tool()\ndef tool_{number}(): ...\n");
    let project = server_with(&(0..1_005).map(tool).collect::<String>());
    project.write("z.py", format!("from server import mcp\n{}", tool(2_000)));
    let paths = |arguments: &[&str]| {
        let findings = project.findings(&[&["--select=missing_description"], arguments].concat());
        (findings.len(), findings.iter().filter(|finding| finding["path"] == "z.py").count())
    };
    assert_eq!(paths(&[]), (1_001, 0));
    assert_eq!(paths(&["z.py"]), (1, 1));
    project.write("server.py", project.read("server.py") + "# cg-lint: ignore-file[missing_description]\n");
    assert_eq!(paths(&[]), (1, 1));
}

#[test]
fn an_unused_suppression_is_found_outside_the_harness_too() {
    let project = Project::new(&[("util.py", "x = 1  # cg-lint: ignore[no_sender]\n")]);
    assert_eq!(each(&project.findings(&[]), "rule"), ["unused_suppression"]);
}

#[test]
fn a_baseline_survives_edits_and_a_second_instance_is_new() {
    let project = server_with(COLLIDING);
    project.lint(&["--write-baseline", "known.json"]).exits(0);
    project.write("cg.toml", "baseline = \"known.json\"\n");
    project.edit("server.py", "@mcp.tool(name='pay', ", "\n\n@mcp.tool(\n    name=\"pay\",\n    ");
    assert!(project.lint(&[]).exits(0).stdout.starts_with("No findings (not shown: 1 in the baseline)."));
    project.lint(&["--no-baseline"]).exits(1);
    project.commit();

    project.write("server.py", project.read("server.py") + &COLLIDING.replace("again", "third"));
    assert_eq!(each(&project.findings(&[]), "rule"), ["name_collision"]);
    assert_eq!(each(&project.findings(&["--base", "HEAD"]), "rule"), ["name_collision"]);
}

#[test]
fn stale_entries_are_reported_and_pruned_where_the_run_looked() {
    let project = server_with(&format!("{COLLIDING}{UNDESCRIBED}"));
    project.lint(&["--write-baseline", "known.json"]).exits(0);
    let written = project.read("known.json");
    assert_eq!(written.lines().filter(|line| line.contains(r#""path":"server.py""#)).count(), 2);
    project.edit("server.py", COLLIDING, "");
    for flags in [&["--baseline", "known.json", "--prune-baseline"][..], &["--write-baseline", "known.json"]]
    {
        project.lint(&[flags, &["--select", "faults"]].concat()).exits(0);
        assert_eq!(project.read("known.json"), written);
    }
    let report = project.lint(&["--baseline", "known.json"]).exits(0).stdout;
    assert!(report.contains("--prune-baseline") && report.contains("server.py: name_collision"), "{report}");
    project.lint(&["--baseline", "known.json", "--prune-baseline"]).exits(0);
    let pruned = project.read("known.json");
    assert!(pruned.contains("missing_description") && !pruned.contains("name_collision"), "{pruned}");
}

#[test]
fn a_baseline_is_read_as_editors_save_it_and_refused_if_newer() {
    let project = server_with(COLLIDING);
    project.lint(&["--write-baseline", "known.json"]).exits(0);
    let text = format!("\u{feff}{}", project.read("known.json").replace('\n', "\r\n"));
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        project.write("known.json", bytes);
        project.lint(&["--baseline", "known.json"]).exits(0);
    }
    project.write("known.json", r#"{"cg_lint_baseline": 2}"#);
    assert!(project.lint(&["--baseline", "known.json"]).exits(2).stderr.contains("upgrade cg-lint"));
}

#[test]
fn base_fails_on_a_new_finding_on_an_unchanged_line_and_touches_nothing() {
    let project = Project::copy_of("examples/shop");
    project.commit();
    project.lint(&["--base", "main", "--fail-on", "note"]).exits(0);
    project.git(&["switch", "--create", "topic"]);
    project.edit("warehouse/src/server.ts", BRANCH, "");
    let state = || {
        (
            std::fs::read(project.path(".git/index")).expect("an index"),
            project.read("warehouse/src/server.ts"),
        )
    };
    let before = state();
    let report = project.lint(&["--base", "main", "--json"]).exits(1).json();
    assert_eq!(each(report["findings"].as_array().expect("a list"), "rule"), ["no_receiver"]);
    assert!(report["summary"]["known_at_base"].as_u64() > Some(0));
    assert_eq!(state(), before);
}

#[test]
fn base_is_the_merge_base() {
    let project = server_with(COLLIDING);
    project.commit();
    project.git(&["branch", "topic"]);
    project.write("server.py", CLEAN.replace("def pay", "def charge"));
    project.commit();
    project.git(&["switch", "topic"]);
    assert_eq!(each(&project.findings(&["--base", "main"]), "rule"), NONE);
}

#[test]
fn base_follows_a_renamed_file_but_not_a_copy() {
    let project = server_with(COLLIDING);
    project.commit();
    project.write("shop/app.py", project.read("server.py").replace("def again", "def  once_more"));
    assert_eq!(each(&project.findings(&["--base", "HEAD"]), "path"), ["shop/app.py"]);
    std::fs::remove_file(project.path("server.py")).expect("the old file");
    assert_eq!(each(&project.findings(&["--base", "HEAD"]), "rule"), NONE);
}

#[test]
fn base_takes_a_folder_that_is_new() {
    let project = server_with("");
    project.commit();
    project.write("new/server.py", format!("{CLEAN}{COLLIDING}"));
    project.lint(&["new", "--base", "HEAD"]).exits(1);
}

#[test]
fn a_base_that_cannot_be_found_is_no_pass() {
    let project = server_with("");
    project.commit();
    project.commit();
    assert!(project.lint(&["--base", "mian"]).exits(2).stderr.contains("git does not know `mian`"));
    let url = format!("file://{}", project.root().display());
    project.git(&["clone", "--depth=1", &url, "shallow"]);
    assert!(project.lint(&["shallow", "--base", "HEAD~1"]).exits(2).stderr.contains("git fetch --unshallow"));
    project.git(&["checkout", "--orphan", "apart"]);
    project.git(&["commit", "--message=Apart"]);
    assert!(project.lint(&["--base", "main"]).exits(2).stderr.contains("no commit in common"));
}

#[test]
fn a_breaking_change_can_be_raised_and_accepted() {
    let project = server_with("");
    project.commit();
    project.edit("server.py", "order: int)", "order: int, cents: int)");
    project.edit("server.py", "return order", "return order + cents");
    project.lint(&["--base", "HEAD"]).exits(0);
    project.write("cg.toml", "[rules]\nbreaking_change = \"error\"\n");
    assert!(project.lint(&["--base", "HEAD"]).exits(1).stdout.contains("`cents` is new and required"));
    project.edit("server.py", "@mcp.tool()", "@mcp.tool()  # cg-lint: ignore[breaking_change] agreed");
    project.lint(&["--base", "HEAD", "--fail-on", "warning"]).exits(0);
}
