use super::*;
use crate::graph::{Attachment, Connection, File, Host, Member, Package, Place};

fn place(path: &str) -> Place {
    Place { path: path.into(), line: 1, ..Place::default() }
}

/// Takes each server's name, its file and its endpoints. The first folder is the package.
fn servers(all: &[(&str, &str, &[&str])]) -> Graph {
    let mut graph = Graph::default();
    for (server, path, names) in all {
        let mut host = Host { id: (*server).into(), place: place(path), ..Host::default() };
        for name in *names {
            let id = Id::from(&format!("{server}/{name}"));
            let (protocol, name) = (protocol_of(name), name.to_string());
            graph.endpoints.push(Endpoint { id, protocol, name, place: place(path), ..Endpoint::default() });
            host.members.push(Member { endpoint: id, ..Member::default() });
        }
        graph.hosts.push(host);
        add_file(&mut graph, path);
    }
    graph
}

fn add_file(graph: &mut Graph, path: &str) {
    let package = path.split('/').next().unwrap().into();
    graph.files.push(File { path: path.into(), package, ..File::default() });
}

fn protocol_of(name: &str) -> Protocol {
    if name.contains(':') { Protocol::McpResource } else { Protocol::McpTool }
}

fn command(line: &str) -> Connection {
    Connection::Command(line.split(' ').map(String::from).collect())
}

/// The server and the matches, as one line.
fn call(graph: &Graph, from: &str, connection: Connection, name: &str) -> String {
    let mut graph = graph.clone();
    add_file(&mut graph, from);
    let (protocol, name) = (protocol_of(name), name.to_owned());
    graph.invocations =
        vec![Invocation { protocol, name, place: place(from), connection, ..Default::default() }];
    match_invocations(&mut graph);
    let matches: Vec<_> = graph.invocations[0].matches.iter().map(Id::as_str).collect();
    format!("{}: {}", graph.invocations[0].server.unwrap_or("?".into()), matches.join(" "))
}

fn shops() -> Graph {
    let mut graph = servers(&[
        ("py", "a/src/shop/server.py", &["refund", "orders://{id}", "files://{+path}", "orders://all"]),
        ("ts", "b/src/index.ts", &["refund"]),
    ]);
    add_file(&mut graph, "a/src/shop/__main__.py");
    let (name, commands) = (Some("@acme/shop".to_owned()), vec!["shop-server".to_owned()]);
    graph.packages.push(Package { folder: "b".into(), name, commands });
    graph
}

#[test]
fn the_connection_decides() {
    for (connection, expected) in [
        (Connection::InProcess("ts".into()), "ts: ts/refund"),
        (command("python ../a/src/shop/server.py"), "py: py/refund"),
        (command("python -m shop.server"), "py: py/refund"),
        (command("python -m shop"), "py: py/refund"),
        (command("node b/dist/index.js"), "ts: ts/refund"),
        (command("npx -y @acme/shop@latest"), "ts: ts/refund"),
        (command("shop-server --stdio"), "ts: ts/refund"),
        (command("npx -y @other/shop"), "?: "),
        (command("npx tsx"), "?: py/refund ts/refund"),
        (command("python server.py"), "?: py/refund ts/refund"),
    ] {
        assert_eq!(call(&shops(), "c/client.py", connection.clone(), "refund"), expected, "{connection:?}");
    }
}

#[test]
fn a_known_server_that_lacks_the_name_has_no_match() {
    assert_eq!(call(&shops(), "a/client.py", command("shop-server"), "orders://all"), "ts: ");
}

#[test]
fn a_name_is_sought_in_its_own_package_first() {
    assert_eq!(call(&shops(), "b/client.ts", Connection::Unknown, "refund"), "?: ts/refund");
}

#[test]
fn a_name_is_sought_in_its_own_folder_before_its_package() {
    let graph = servers(&[("one", "a/one/server.py", &["ping"]), ("two", "a/two/server.py", &["ping"])]);
    assert_eq!(call(&graph, "a/two/client.py", Connection::Unknown, "ping"), "?: two/ping");
    assert_eq!(call(&graph, "a/client.py", Connection::Unknown, "ping"), "?: one/ping two/ping");
}

#[test]
fn a_script_beside_the_caller_hides_one_further_up() {
    let mut graph = servers(&[("outer", "a/server.py", &["ping"])]);
    add_file(&mut graph, "a/demo/server.py");
    assert_eq!(call(&graph, "a/demo/client.py", command("python server.py"), "pong"), "?: ");
}

#[test]
fn uris_fit_templates() {
    for (uri, expected) in [
        ("orders://7", "?: py/orders://{id}"),
        ("orders://all", "?: py/orders://all"),
        ("orders://7/lines", "?: "),
        ("files://a/b.txt", "?: py/files://{+path}"),
    ] {
        assert_eq!(call(&shops(), "c/client.py", Connection::Unknown, uri), expected);
    }
}

#[test]
fn an_agent_finds_its_attached_server() {
    let mut graph = shops();
    let attached = vec![Attachment { connection: command("shop-server"), ..Attachment::default() }];
    graph.hosts.push(Host { kind: HostKind::Agent, attached, ..Host::default() });
    match_invocations(&mut graph);
    assert_eq!(graph.hosts[2].attached[0].server, Some("ts".into()));
}
