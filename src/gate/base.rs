//! Finds the commit that a change is compared with.

use std::path::Path;
use std::process::Output;

use crate::source;

#[derive(Debug, thiserror::Error)]
pub enum BaseError {
    #[error("cannot run git, which a comparison with a revision needs: {0}")]
    NoGit(std::io::Error),
    #[error("cannot compare with `{0}`: {1}")]
    NoRepository(String, String),
    #[error("git does not know `{0}`; check the name, or get it with `git fetch`")]
    Unknown(String),
    #[error(
        "this shallow clone lacks the history that leads to `{0}`; run `git fetch --unshallow` and fetch \
         that branch, or check out with `fetch-depth: 0`"
    )]
    Shallow(String),
    #[error("`{0}` and HEAD have no commit in common; name a branch that this one started from")]
    Unrelated(String),
}

/// The id of the commit that a name stands for.
pub fn commit(root: &Path, name: &str) -> Result<String, BaseError> {
    let wanted = format!("{name}^{{commit}}");
    let found = git(root, &["rev-parse", "--verify", "--quiet", "--end-of-options", &wanted])?;
    answer(&found).ok_or_else(|| cause(root, name, BaseError::Unknown))
}

/// The id of the last commit that HEAD shares with a branch.
pub fn merge_base(root: &Path, name: &str) -> Result<String, BaseError> {
    let found = git(root, &["merge-base", &commit(root, name)?, "HEAD"])?;
    answer(&found).ok_or_else(|| cause(root, name, BaseError::Unrelated))
}

/// Why git had no answer: the state of the repository, or `otherwise`.
fn cause(root: &Path, name: &str, otherwise: fn(String) -> BaseError) -> BaseError {
    let state = match git(root, &["rev-parse", "--is-shallow-repository"]) {
        Ok(state) => state,
        Err(error) => return error,
    };
    match answer(&state).as_deref() {
        Some("true") => BaseError::Shallow(name.to_owned()),
        Some(_) => otherwise(name.to_owned()),
        None => {
            let complaint = String::from_utf8_lossy(&state.stderr);
            BaseError::NoRepository(
                name.to_owned(),
                complaint.trim().trim_start_matches("fatal: ").to_owned(),
            )
        }
    }
}

fn git(root: &Path, arguments: &[&str]) -> Result<Output, BaseError> {
    source::git(root).args(arguments).output().map_err(BaseError::NoGit)
}

fn answer(output: &Output) -> Option<String> {
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
