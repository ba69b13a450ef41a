//! What `package.json` and `tsconfig.json` say about where modules are.

use serde_json::Value;

use crate::source::{SourceTree, paths};

/// Bounds the files that one configuration reads, since `extends` may form a cycle.
const MAX_CONFIGS: u32 = 16;

/// Specifiers with at most one `*`, each with the targets to try in order.
#[derive(Default, Hash)]
pub struct Aliases(Vec<(String, Vec<String>)>);

impl Aliases {
    fn new(table: &Value, place: impl Fn(&str) -> Option<String>) -> Self {
        let entries = table.as_object().into_iter().flatten();
        let placed = |value| targets(value).into_iter().filter_map(&place).collect();
        Self(entries.map(|(key, value)| (key.clone(), placed(value))).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The targets of the exact key, else of the pattern with the longest prefix.
    pub fn expand(&self, specifier: &str) -> Vec<String> {
        let matches = self.0.iter().filter_map(|(key, targets)| match key.split_once('*') {
            None => (key == specifier).then_some((usize::MAX, "", targets)),
            Some((prefix, suffix)) => {
                Some((prefix.len(), specifier.strip_prefix(prefix)?.strip_suffix(suffix)?, targets))
            }
        });
        let Some((_, star, targets)) = matches.max_by_key(|found| found.0) else { return Vec::new() };
        targets.iter().map(|target| target.replace('*', star)).collect()
    }
}

/// The strings under a tree of conditions, with declaration files last.
fn targets(value: &Value) -> Vec<&str> {
    let mut found = match value {
        Value::String(target) => vec![target.as_str()],
        Value::Array(choices) => choices.iter().flat_map(targets).collect(),
        Value::Object(conditions) => conditions.values().flat_map(targets).collect(),
        _ => Vec::new(),
    };
    found.sort_by_key(|target| target.contains(".d."));
    found
}

/// A `package.json`. Its targets are relative to its folder.
#[derive(Hash)]
pub struct Manifest {
    pub folder: String,
    /// None if it depends on a package of its own name, as an example named after an SDK does.
    pub name: Option<String>,
    pub exports: Aliases,
    pub imports: Aliases,
    /// The `source`, `module`, `main` and `types` fields.
    pub entries: Vec<String>,
}

impl Manifest {
    pub fn read(tree: &SourceTree, folder: &str) -> Option<Self> {
        let json = read_json(tree, &join(folder, "package.json")?)?;
        let depends_on = |name: &str| {
            ["dependencies", "devDependencies", "peerDependencies"].iter().any(|table| {
                json[table][name].as_str().is_some_and(|version| !version.contains(':') && version != "*")
            })
        };
        let as_written = |target: &str| Some(target.to_owned());
        let exports = &json["exports"];
        let exports = match exports.as_object() {
            Some(table) if table.keys().all(|key| key.starts_with('.')) => Aliases::new(exports, as_written),
            _ if exports.is_null() => Aliases::default(),
            _ => Aliases::new(&serde_json::json!({ ".": exports }), as_written),
        };
        let entries = ["source", "module", "main", "types"].iter().filter_map(|key| json[key].as_str());
        Some(Self {
            folder: folder.to_owned(),
            name: json["name"].as_str().filter(|name| !depends_on(name)).map(str::to_owned),
            exports,
            imports: Aliases::new(&json["imports"], as_written),
            entries: entries.map(str::to_owned).collect(),
        })
    }
}

/// A `tsconfig.json` or `jsconfig.json` with all that it extends. Its paths are relative to the root.
#[derive(Hash)]
pub struct CompilerOptions {
    pub base_url: Option<String>,
    pub paths: Aliases,
    pub out_dir: Option<String>,
    pub root_dir: Option<String>,
}

impl CompilerOptions {
    pub fn read(tree: &SourceTree, folder: &str, manifests: &[Manifest]) -> Option<Self> {
        let json = ["tsconfig.json", "jsconfig.json"]
            .iter()
            .find_map(|name| read_json(tree, &join(folder, name)?))?;
        let mut chain = Chain { tree, manifests, configs: Vec::new(), reads_left: MAX_CONFIGS };
        chain.add(folder, json);
        let place = |base: &str, path: &str| match path.strip_prefix("${configDir}") {
            Some(rest) => join(folder, rest.trim_start_matches('/')),
            None => join(base, path),
        };
        let path_option = |key| chain.option(key).and_then(|(base, value)| place(base, value.as_str()?));
        let base_url = path_option("baseUrl");
        let paths = chain.option("paths").map_or_else(Aliases::default, |(base, table)| {
            Aliases::new(table, |target| place(base_url.as_deref().unwrap_or(base), target))
        });
        Some(Self { base_url, paths, out_dir: path_option("outDir"), root_dir: path_option("rootDir") })
    }
}

/// A configuration and those it draws on, the strongest first, each with its folder.
struct Chain<'a> {
    tree: &'a SourceTree,
    manifests: &'a [Manifest],
    configs: Vec<(String, Value)>,
    reads_left: u32,
}

impl Chain<'_> {
    fn add(&mut self, folder: &str, json: Value) {
        let extended =
            targets(&json["extends"]).into_iter().rev().filter_map(|base| self.locate(folder, base));
        // Templates keep the options in a `tsconfig.app.json` next to a file that only refers to it.
        let siblings = (json["references"].as_array().into_iter().flatten())
            .filter_map(|reference| join(folder, reference["path"].as_str()?))
            .filter(|path| path.ends_with(".json") && parent(path) == folder);
        let paths: Vec<String> = extended.chain(siblings).collect();
        self.configs.push((folder.to_owned(), json));
        for path in paths {
            let Some(left) = self.reads_left.checked_sub(1) else { return };
            self.reads_left = left;
            let found = ["", ".json", "/tsconfig.json"].iter().find_map(|ending| {
                let path = format!("{path}{ending}");
                Some((read_json(self.tree, &path)?, path))
            });
            if let Some((json, path)) = found {
                self.add(parent(&path), json);
            }
        }
    }

    fn locate(&self, folder: &str, base: &str) -> Option<String> {
        if base.starts_with('.') {
            return join(folder, base);
        }
        let (name, subpath) = split_package(base);
        let manifest = self.manifests.iter().find(|manifest| manifest.name.as_deref() == Some(name))?;
        join(&manifest.folder, manifest.exports.expand(&subpath).first().unwrap_or(&subpath))
    }

    fn option(&self, key: &str) -> Option<(&str, &Value)> {
        (self.configs.iter())
            .find_map(|(folder, json)| Some((folder.as_str(), json["compilerOptions"].get(key)?)))
    }
}

fn read_json(tree: &SourceTree, path: &str) -> Option<Value> {
    let text = tree.read(path).ok()?;
    serde_json::from_str(&text).ok().or_else(|| {
        // The lenient parser recurses once for each bracket.
        let is_shallow = text.bytes().filter(|byte| b"[{".contains(byte)).count() <= 500;
        is_shallow.then(|| jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok())?
    })
}

/// `@a/b/c` is the package `@a/b` and the subpath `./c`.
pub fn split_package(specifier: &str) -> (&str, String) {
    let slash = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    let (name, rest) = specifier.split_at(slash.map_or(specifier.len(), |(at, _)| at));
    (name, format!(".{rest}"))
}

pub fn parent(path: &str) -> &str {
    paths::split(path).0
}

/// None if the path leaves the root.
pub fn join(folder: &str, path: &str) -> Option<String> {
    paths::normalise(&paths::join(folder, path)).filter(|_| !path.starts_with('/'))
}
