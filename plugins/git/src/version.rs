//! What `version` means on the remote, and what has to be fetched for it.

use playbox_sdk::process::Command;
use playbox_sdk::{Result, fail};

use crate::Arguments;
use crate::program::Git;

/// git takes no fewer digits for a commit.
const SHORTEST_COMMIT: usize = 4;

#[derive(PartialEq, Eq)]
pub enum Kind {
    Branch,
    Tag,
    /// A branch that only the checkout has.
    LocalBranch,
    /// Anything else that git can resolve once it has fetched, usually a commit.
    Revision,
}

pub struct Version {
    pub kind: Kind,
    pub name: String,
    /// What the remote says that it is.
    pub commit: Option<String>,
}

impl Version {
    pub fn query(git: &Git, version: &str) -> Command {
        let command = git.outside(&["ls-remote", "--symref", "--", &git.url]);
        match version {
            "HEAD" => command.arguments(["HEAD", "refs/heads/*"]),
            name => command.arguments([
                format!("refs/heads/{name}"),
                format!("refs/tags/{name}"),
                format!("refs/tags/{name}^{{}}"),
            ]),
        }
    }

    /// `listing` is the answer to [`Self::query`], and `current` the branch that the checkout is on.
    pub fn find(listing: &str, version: &str, current: Option<&str>) -> Self {
        let entries = || listing.lines().filter_map(|line| line.split_once('\t'));
        let commit = |reference: String| {
            let found = entries().find(|(value, name)| *name == reference && !value.starts_with("ref:"));
            found.map(|(commit, _)| commit.to_owned())
        };
        let make = |kind, name: &str, commit| Some(Self { kind, name: name.to_owned(), commit: Some(commit) });
        let branch = |name: &str| make(Kind::Branch, name, commit(format!("refs/heads/{name}"))?);
        let tag = |name: &str| {
            make(
                Kind::Tag,
                name,
                commit(format!("refs/tags/{name}^{{}}")).or_else(|| commit(format!("refs/tags/{name}")))?,
            )
        };
        let default = || entries().find_map(|(value, _)| value.strip_prefix("ref: refs/heads/"));
        let found = match version {
            "HEAD" => current.and_then(branch).or_else(|| branch(default()?)).or_else(|| {
                let commit = commit("HEAD".to_owned())?;
                make(Kind::Revision, &commit, commit.clone())
            }),
            name => branch(name).or_else(|| tag(name)),
        };
        found.unwrap_or_else(|| Self { kind: Kind::Revision, name: version.to_owned(), commit: None })
    }

    /// What check mode takes for its commit. A name that no fetch could explain fails, as it would in a real run.
    pub fn predicted(&self, arguments: &Arguments) -> Result<String> {
        let (name, remote) = (&self.name, format!("{}/", arguments.remote));
        // `git describe` ends in `-g` and a commit.
        let digits = name.rsplit("-g").next().unwrap_or_default();
        let may_resolve = (digits.len() >= SHORTEST_COMMIT && digits.chars().all(|digit| digit.is_ascii_hexdigit()))
            || name.contains(['~', '^', '@'])
            || name.ends_with("HEAD")
            || [":/", "refs/", "heads/", "tags/", "remotes/", &remote].iter().any(|start| name.starts_with(start))
            || arguments.refspec.is_some();
        match &self.commit {
            Some(commit) => Ok(commit.clone()),
            None if may_resolve => Ok(name.clone()),
            None => fail!(parameter: "version", "couldn't find remote ref {name}"),
        }
    }

    /// Its name in the checkout, once it is fetched.
    pub fn reference(&self, arguments: &Arguments) -> String {
        match self.kind {
            Kind::Branch if arguments.bare => format!("refs/heads/{}", self.name),
            Kind::Branch => format!("refs/remotes/{}/{}", arguments.remote, self.name),
            Kind::Tag => format!("refs/tags/{}", self.name),
            Kind::LocalBranch => format!("refs/heads/{}", self.name),
            Kind::Revision => self.name.clone(),
        }
    }

    /// Whether a clone starts at it. A whole clone starts at the remote's default branch, and so keeps that too.
    pub fn is_cloned_alone(&self, arguments: &Arguments) -> bool {
        self.kind != Kind::Revision && (self.depth(arguments).is_some() || arguments.single_branch)
    }

    /// A commit can lie at any depth, unless `refspec` leads straight to it.
    pub fn depth(&self, arguments: &Arguments) -> Option<i64> {
        arguments.depth.filter(|depth| *depth > 0 && (self.kind != Kind::Revision || arguments.refspec.is_some()))
    }

    pub fn fetch(&self, git: &Git, arguments: &Arguments, is_shallow: bool) -> Command {
        let depth = self.depth(arguments);
        let is_narrow = depth.is_some() || arguments.single_branch && self.kind != Kind::Revision;
        let refspecs = match self.kind {
            Kind::Branch if is_narrow => vec![format!("+refs/heads/{}:{}", self.name, self.reference(arguments))],
            Kind::Tag if is_narrow => vec![format!("+refs/tags/{0}:refs/tags/{0}", self.name)],
            Kind::Revision | Kind::LocalBranch if is_narrow => Vec::new(),
            _ if arguments.bare => vec!["+refs/heads/*:refs/heads/*".to_owned(), "+refs/tags/*:refs/tags/*".to_owned()],
            _ => vec![format!("+refs/heads/*:refs/remotes/{}/*", arguments.remote)],
        };
        // FETCH_HEAD stands for the first of them.
        let refspecs = arguments.refspec.iter().cloned().chain(refspecs);
        git.change(&["fetch", "--no-recurse-submodules"])
            .option("--depth", depth)
            .flag("--unshallow", is_shallow && !is_narrow && self.kind == Kind::Revision)
            .flag("--tags", !is_narrow || depth.is_none() && arguments.refspec.is_none())
            .flag("--force", arguments.force)
            .operands([arguments.remote.clone()].into_iter().chain(refspecs))
    }
}
