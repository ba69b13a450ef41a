//! What handlers reach, as the `effects` view of the saved graph gives it.

use crate::support::Project;

/// One line for each effect: the tool, the kind and the target.
fn effects(files: &[(&str, &str)]) -> Vec<String> {
    let project = Project::new(files);
    project.cg(&["index", ".", "--db", "graph.db"]).exits(0);
    let db = rusqlite::Connection::open(project.path("graph.db")).expect("the saved graph");
    let query = "SELECT DISTINCT tool || ' ' || kind || ' ' || target FROM effects ORDER BY 1";
    let mut rows = db.prepare(query).expect("the view");
    rows.query_map([], |row| row.get(0)).expect("rows").collect::<Result<_, _>>().expect("text")
}

const SERVER: &str = "from mcp.server.mcpserver import MCPServer\nmcp = MCPServer('shop')\n";

#[test]
fn a_shared_helper_does_not_mix_up_its_callers_tables() {
    let server = r#"
import sqlite3
def run(sql, *values):
    return sqlite3.connect("shop.db").execute(sql, values)
@mcp.tool()
def show(order: int):
    return run(f"SELECT * FROM orders JOIN items USING (id) WHERE id = {order}")
@mcp.tool()
def pay(order: int):
    run("INSERT INTO payments VALUES (?)", order)
"#;
    assert_eq!(
        effects(&[("server.py", &format!("{SERVER}{server}"))]),
        ["pay writes_table payments", "show reads_table items", "show reads_table orders"]
    );
}

#[test]
fn python_models_name_their_tables() {
    let models =
        "from django.db import models\nclass Invoice(models.Model):\n    total = models.IntegerField()\n";
    let server = r#"
from sqlalchemy import select
from sqlalchemy.orm import DeclarativeBase, Session
from sqlmodel import SQLModel
from shop.models import Invoice
class Order(DeclarativeBase):
    __tablename__ = "orders"
class Hero(SQLModel, table=True):
    name: str
@mcp.tool()
def alchemy():
    Session().execute(select(Order))
    Session().add(Hero(name="a"))
@mcp.tool()
def listed():
    return Invoice.objects.filter(total=0)
@mcp.tool()
def saved():
    Invoice(total=1).save()
"#;
    assert_eq!(
        effects(&[("server.py", &format!("{SERVER}{server}")), ("shop/models.py", models)]),
        [
            "alchemy reads_table orders",
            "alchemy writes_table hero",
            "listed reads_table shop_invoice",
            "saved writes_table shop_invoice"
        ]
    );
}

#[test]
fn typescript_models_settings_and_hosts() {
    let server = r#"
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { PrismaClient } from "@prisma/client";
import { drizzle } from "drizzle-orm/node-postgres";
import { pgTable } from "drizzle-orm/pg-core";
const server = new McpServer({ name: "shop", version: "1" });
const prisma = new PrismaClient();
const users = pgTable("users", {});
server.registerTool("a", {}, () => prisma.orderItem.deleteMany({}));
server.registerTool("b", {}, () => drizzle("postgres://app:secret@db/shop").select().from(users));
server.registerTool("c", {}, () => fetch(`https://api.example/v1?key=${process.env.API_KEY}`));
"#;
    assert_eq!(
        effects(&[("server.ts", server)]),
        [
            "a writes_table OrderItem",
            "b connects_to postgres:db:5432",
            "b reads_table users",
            "c connects_to https:api.example:443",
            "c reads_env API_KEY"
        ]
    );
}

#[test]
fn every_tool_is_followed_through_a_costly_helper() {
    let busywork = "    note = len(line)\n".repeat(1500);
    let mut server = format!("{SERVER}import os\ndef shell(line, note):\n{busywork}    os.system(line)\n");
    for index in 0..40 {
        server +=
            &format!("@mcp.tool()\ndef tool{index}(name: str):\n    shell(f'p{index} {{name}}', os.name)\n");
    }
    let found = effects(&[("server.py", &server)]);
    assert_eq!(found.len(), 40);
    assert!(found.contains(&"tool39 runs_command p39".to_owned()), "{found:?}");
}

#[test]
fn a_profile_adds_sinks_and_sanitisers() {
    let config = r#"
[[profile]]
language = "python"
[[profile.effect]]
match = ["fleet:run_remote"]
does = "shell"
value = "1|line"
[[profile.effect]]
match = ["fleet:must_be_unit"]
does = "sanitise"
"#;
    let server = r#"
import fleet
@mcp.tool()
def restart(unit: str):
    fleet.run_remote("web", f"systemctl restart {unit}")
@mcp.tool()
def stop(unit: str):
    fleet.must_be_unit(unit)
    fleet.run_remote("web", f"systemctl stop {unit}")
"#;
    let project = Project::new(&[("cg.toml", config), ("server.py", &format!("{SERVER}{server}"))]);
    let findings = project.findings(&["--select", "tainted_tool_argument"]);
    let lines: Vec<_> = findings.iter().map(|finding| finding["line"].as_u64()).collect();
    assert_eq!(lines, [Some(7)]);
}

#[test]
fn flows_reads_and_writes_to_stdout_show_in_queries_the_diff_and_own_rules() {
    let safe = r#"import { execSync } from "node:child_process";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";
const server = new McpServer({ name: "files" });
server.tool("show", "Shows.", { name: z.string() }, (args) => execSync("cat a", { input: args.name }));
console.log("ready");
await server.connect(new StdioServerTransport());
"#;
    let project = Project::new(&[("server.ts", safe)]);
    project.commit();
    project.edit("server.ts", r#""cat a", { input: args.name }"#, r#""cat " + args.name"#);
    assert!(project.cg(&["diff", "HEAD"]).stdout.contains("now splices `name` into a shell line"));

    let rule = |id, what| {
        format!("[[sql_rule]]\nid = '{id}'\nmessage = '{{what}}'\nquery = 'SELECT file, line, {what}'\n")
    };
    let rules = rule("a", "parameter || sink AS what FROM flows")
        + &rule("b", "tool || key AS what FROM reads")
        + &rule("c", "server AS what FROM stdout_writes");
    project.write("cg.toml", rules);
    let findings = project.findings(&["--select=a,b,c"]);
    let mut messages: Vec<_> = findings.iter().filter_map(|finding| finding["message"].as_str()).collect();
    messages.sort_unstable();
    assert_eq!(messages, ["files", "nameshell", "showname"]);
    assert!(project.cg(&["tools", "show"]).exits(0).stdout.contains("name into a shell line"));
}
