//! `playbox install`: the flags of `ansible-galaxy`.

use std::path::PathBuf;

use playbox::Result;
use playbox::packages::{self, Order};

use crate::flags::replace;
use crate::terminal::Terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// Galaxy names, git repositories, archives or folders. They are roles unless --type says otherwise.
    /// With none, the Python that the project needs is installed
    #[arg(value_name = "NAME", conflicts_with = "requirements")]
    names: Vec<String>,
    /// Install what this file lists
    #[arg(short, long = "requirements-file", alias = "role-file", value_name = "FILE")]
    requirements: Option<PathBuf>,
    /// Install only roles, only collections, or only ansible-core and Python libraries
    #[arg(short = 't', long = "type", value_name = "TYPE")]
    only: Option<Kind>,
    /// Install here instead of in the first folder of roles_path or collections_path
    #[arg(short, long, aliases = ["roles-path", "collections-path"], value_name = "FOLDER")]
    path: Option<PathBuf>,
    /// Replace what is named, even if it is installed
    #[arg(short, long)]
    force: bool,
    /// Replace its dependencies too
    #[arg(long, conflicts_with = "no_deps")]
    force_with_deps: bool,
    /// Leave dependencies out, also ansible-core and Python libraries
    #[arg(short, long)]
    no_deps: bool,
    /// Take the newest collections or Python libraries that fit, even where older ones are installed
    #[arg(short = 'U', long)]
    upgrade: bool,
    /// Consider pre-releases of collections
    #[arg(long)]
    pre: bool,
    /// The Galaxy server: an address, or a name from server_list
    #[arg(short, long)]
    server: Option<String>,
    /// The API token for that server
    #[arg(long, alias = "api-key")]
    token: Option<String>,
    /// Do not check servers' TLS certificates
    #[arg(short = 'c', long)]
    ignore_certs: bool,
    /// How long to wait for a server [default: 60]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// Warn of a role or a collection that cannot be fetched, and go on
    #[arg(short, long)]
    ignore_errors: bool,
    /// Ask no Galaxy server, and fetch no Python
    #[arg(long)]
    offline: bool,
    /// Has no effect, since playbox keeps no answers of servers
    #[arg(long, alias = "clear-response-cache")]
    no_cache: bool,
    /// Has no effect, since all that is done is shown
    #[arg(short, long, action = clap::ArgAction::Count)]
    verbose: u8,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    Role,
    Collection,
    Python,
}

pub fn run(arguments: Arguments, terminal: &Terminal) -> Result<u8> {
    let Arguments {
        names,
        requirements,
        only,
        path,
        force,
        force_with_deps,
        no_deps,
        upgrade,
        pre,
        server,
        token,
        ignore_certs,
        timeout,
        ignore_errors,
        offline,
        ..
    } = arguments;
    let only = only.map(|kind| match kind {
        Kind::Role => packages::Kind::Role,
        Kind::Collection => packages::Kind::Collection,
        Kind::Python => packages::Kind::Python,
    });
    let order = Order {
        names,
        requirements,
        only,
        path,
        force,
        force_with_deps,
        no_deps,
        upgrade,
        pre,
        server,
        token,
        ignore_certs,
        ignore_errors,
        offline,
    };
    let mut setup = terminal.setup()?;
    replace(&mut setup.settings().galaxy_server_timeout, &timeout);
    setup.install(&order).map(|()| 0)
}
