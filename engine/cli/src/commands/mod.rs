//! The subcommands, a file for each.

mod adhoc;
mod check;
mod config;
mod doc;
mod galaxy;
mod install;
mod inventory;
mod module;
mod plan;
mod policy;
mod pull;
mod release;
mod run;
mod vars;
mod vault;

use playbox::Result;

use crate::terminal::Terminal;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run playbooks, as ansible-playbook does
    Run(run::Arguments),
    /// Find the faults and traps in playbooks, and how much of them playbox can run, touching no host
    Check(check::Arguments),
    /// Show what a run would do and in what order, touching no host
    Plan(plan::Arguments),
    /// Show a host's variable, where its value comes from, and the definitions that lose
    Vars(vars::Arguments),
    /// Run one module on some hosts, as ansible does
    Adhoc(adhoc::Arguments),
    /// Show hosts, groups and variables, as ansible-inventory does
    Inventory(inventory::Arguments),
    /// Make, show and change encrypted files and strings, as ansible-vault does
    Vault(vault::Arguments),
    /// Write, build, test, share and install modules
    Module(module::Arguments),
    /// Show the parameters, results and examples of a module or a plugin, as ansible-doc does
    Doc(doc::Arguments),
    /// Install roles and collections, as ansible-galaxy does
    Install(install::Arguments),
    /// List, start and build roles and collections, as ansible-galaxy does
    #[command(subcommand)]
    Galaxy(galaxy::Kind),
    /// Show the settings and where each comes from, as ansible-config does
    #[command(subcommand)]
    Config(config::Action),
    /// Check out a repository and run its playbook on this machine, as ansible-pull does
    Pull(pull::Arguments),
    /// Print a script that completes playbox's commands and flags in a shell
    Completions(release::Completions),
    /// Write playbox's man pages
    Manuals(release::Manuals),
    /// Make links named ansible-playbook and so on, through which playbox acts as Ansible's commands
    Links(release::Links),
    /// Print the licence of the CPython that this binary carries
    Licenses,
    /// Write a copy of this binary that carries its modules precompiled, and more agents (Linux)
    Bundle(release::Bundle),
    /// Draft a policy for untrusted playbooks
    #[command(subcommand)]
    Policy(policy::Action),
}

impl Command {
    /// Gives the exit code.
    pub fn run(self, terminal: &Terminal) -> Result<u8> {
        match self {
            Self::Run(arguments) => run::run(arguments, terminal),
            Self::Check(arguments) => check::run(arguments, terminal),
            Self::Plan(arguments) => plan::run(arguments, terminal),
            Self::Vars(arguments) => vars::run(arguments, terminal),
            Self::Adhoc(arguments) => adhoc::run(arguments, terminal),
            Self::Inventory(arguments) => inventory::run(arguments, terminal),
            Self::Vault(arguments) => vault::run(arguments, terminal),
            Self::Module(arguments) => module::run(arguments, terminal),
            Self::Doc(arguments) => doc::run(arguments, terminal),
            Self::Install(arguments) => install::run(arguments, terminal),
            Self::Galaxy(kind) => galaxy::run(kind, terminal),
            Self::Config(action) => config::run(action, terminal),
            Self::Pull(arguments) => pull::run(arguments, terminal),
            Self::Completions(arguments) => release::completions(&arguments, terminal),
            Self::Manuals(arguments) => release::manuals(&arguments),
            Self::Links(arguments) => release::links(&arguments),
            Self::Licenses => release::licenses(terminal),
            Self::Bundle(arguments) => release::bundle(arguments),
            Self::Policy(action) => policy::run(action, terminal),
        }
    }
}
