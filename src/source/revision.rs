//! The files of a git revision, read from git's objects. The working tree and the index stay untouched.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::storage::{Entry, Storage, outside_root, too_large};
use super::{Language, paths};

const MAX_LINKS_FOLLOWED: usize = 8;

#[derive(Default)]
pub struct Revision {
    folders: FxHashMap<String, Vec<Entry>>,
    blobs: FxHashMap<String, Blob>,
    /// One for the repository and one for each submodule.
    readers: Vec<Mutex<ObjectReader>>,
}

struct Blob {
    id: String,
    size: u64,
    is_link: bool,
    reader: usize,
}

impl Revision {
    /// The part of the revision under `root`, which may be any folder of a repository.
    pub fn open(root: &Path, revision: &str) -> Result<Self, String> {
        let mut this = Self::default();
        this.folders.insert(String::new(), Vec::new());
        this.add_repository(root, "", revision)?;
        Ok(this)
    }

    fn add_repository(&mut self, root: &Path, prefix: &str, revision: &str) -> Result<(), String> {
        let folder = root.join(prefix);
        let wanted = format!("{revision}^{{tree}}");
        let tree =
            output(git(&folder).args(["rev-parse", "--verify", "--quiet", "--end-of-options", &wanted]))?;
        let listing = output(git(&folder).args(["ls-tree", "-r", "-z", "--long", tree.trim()]))?;
        let reader = self.readers.len();
        self.readers.push(Mutex::new(ObjectReader::start(&folder).map_err(|error| cannot_run(&error))?));

        for line in listing.split_terminator('\0') {
            let Some((fields, path)) = line.split_once('\t') else { continue };
            let [mode, kind, id, size] = fields.split_whitespace().collect::<Vec<_>>()[..] else { continue };
            let Some(path) = paths::normalise(path).filter(|path| !path.is_empty()) else { continue };
            let path = paths::join(prefix, &path);
            if kind == "commit" {
                // A submodule counts as far as it is checked out, as it does in the working tree.
                let submodule = root.join(&path);
                if submodule.join(".git").exists()
                    && submodule.canonicalize().is_ok_and(|real| real == submodule)
                {
                    self.add_repository(root, &path, id).ok();
                }
            } else if let Ok(size) = size.parse() {
                let is_link = mode == "120000";
                if !is_link {
                    self.add_entry(&path);
                }
                self.blobs.insert(path, Blob { id: id.to_owned(), size, is_link, reader });
            } else if Language::of(&path).is_some() {
                return Err(format!("this partial clone does not hold `{path}`"));
            }
        }
        Ok(())
    }

    fn add_entry(&mut self, file: &str) {
        for path in paths::upwards(file).take_while(|path| !path.is_empty()) {
            let (folder, name) = paths::split(path);
            let siblings = self.folders.entry(folder.to_owned()).or_default();
            siblings.push(Entry { name: name.to_owned(), is_folder: path != file });
            if siblings.len() > 1 {
                break;
            }
        }
    }
}

impl Storage for Revision {
    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        self.folders.get(folder).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn read_listed(&self, path: &str, limit: u64) -> io::Result<Vec<u8>> {
        let blob = self.blobs.get(path).ok_or(io::ErrorKind::NotFound)?;
        if blob.size > limit {
            return Err(too_large(limit));
        }
        self.readers[blob.reader].lock().unwrap_or_else(PoisonError::into_inner).read(blob)
    }

    fn read(&self, path: &str, limit: u64) -> io::Result<Vec<u8>> {
        let mut path = paths::normalise(path).ok_or_else(outside_root)?;
        for _ in 0..MAX_LINKS_FOLLOWED {
            let is_link = |part: &&str| self.blobs.get(*part).is_some_and(|blob| blob.is_link);
            let Some(link) = paths::upwards(&path).find(is_link) else {
                return self.read_listed(&path, limit);
            };
            let target = String::from_utf8_lossy(&self.read_listed(link, limit)?).into_owned();
            if target.starts_with('/') {
                return Err(outside_root());
            }
            let followed = paths::join(paths::split(link).0, &target) + &path[link.len()..];
            path = paths::normalise(&followed).ok_or_else(outside_root)?;
        }
        Err(io::Error::other("it is a loop of links"))
    }
}

/// A running `git cat-file --batch`.
struct ObjectReader {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl ObjectReader {
    fn start(folder: &Path) -> io::Result<Self> {
        let mut command = git(folder);
        command
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut process = command.spawn()?;
        let answers = BufReader::new(process.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { process, answers })
    }

    fn read(&mut self, blob: &Blob) -> io::Result<Vec<u8>> {
        let requests = self.process.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        requests.write_all(format!("{}\n", blob.id).as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        if header != format!("{} blob {}\n", blob.id, blob.size) {
            return Err(io::Error::other("git does not have its content"));
        }
        // A line feed follows the content.
        let mut bytes = vec![0; blob.size as usize + 1];
        self.answers.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(bytes)
    }
}

impl Drop for ObjectReader {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

/// A command that works on the repository around `folder`, and never fetches.
pub fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.arg("-C").arg(folder).env("GIT_NO_LAZY_FETCH", "1");
    // In a hook these would make git take `folder` for the top of the repository.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
    command
}

fn output(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|error| cannot_run(&error))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(match complaint.lines().next() {
        Some(line) => line.trim_start_matches("fatal: ").to_owned(),
        None => "git does not know it; in a shallow clone, fetch it first".to_owned(),
    })
}

fn cannot_run(error: &io::Error) -> String {
    format!("cannot run git: {error}")
}
