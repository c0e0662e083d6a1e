//! The command line.

use crate::{
    fleet::{self, Fleet},
    help,
};
use clap::{Args, Parser, Subcommand, ValueEnum};
use clap_complete::Shell;
use semantic_retry_core::syntax::parse_duration;
use std::{cell::OnceCell, path::PathBuf, time::Duration};

/// See, change and halt the retries of a running service.
#[derive(Debug, Parser)]
#[command(name = "retry-policy", version, after_help = help::COMMAND)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten, next_help_heading = "Where the rules are")]
    pub location: Location,
    /// How to print the result
    #[arg(long, short = 'F', alias = "to", global = true, default_value = "text")]
    #[arg(help_heading = "Output")]
    pub format: Format,
}

#[derive(Debug, Args)]
pub struct Location {
    /// The manifest, which is never written [default: golem.yaml, if it exists]
    #[arg(long, short, global = true, env = "RETRY_POLICY_MANIFEST", value_name = "FILE")]
    pub manifest: Option<PathBuf>,
    /// The store that the service watches: a file, or postgres://… [default: retry-store.yaml, if it exists]
    #[arg(long, short, global = true, env = "RETRY_POLICY_STORE", value_name = "FILE|URL")]
    #[arg(hide_env_values = true)]
    pub store: Option<PathBuf>,
    /// The environment [default: the only one]
    #[arg(long, short, short_alias = 'E', global = true, env = "RETRY_POLICY_ENVIRONMENT")]
    #[arg(value_name = "NAME")]
    pub environment: Option<String>,
    /// Accept an environment that neither file has. Not needed if they have none
    #[arg(long, global = true)]
    pub new_environment: bool,
    #[command(flatten, next_help_heading = "Edits of a database")]
    pub edits: EditOptions,
    /// Set if `store` was a URL, which then holds only the database's name.
    #[arg(skip)]
    pub fleet: Option<Fleet>,
    /// The environment of the edit that this command has made, if it was an edit of one.
    #[arg(skip)]
    pub edited: OnceCell<String>,
}

#[derive(Debug, Args)]
pub struct EditOptions {
    /// Why, for `history`
    #[arg(long, global = true, value_name = "TEXT")]
    pub reason: Option<String>,
    /// Who, for `history` [default: your user name]
    #[arg(long, global = true, env = "RETRY_POLICY_AUTHOR", value_name = "NAME")]
    pub author: Option<String>,
    /// Return once every live replica has the edit, or fail after this long [default: 30s]
    #[arg(long, global = true, value_name = "DURATION", value_parser = duration)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "30s")]
    pub wait: Option<Duration>,
    /// Make an edit that was refused as a likely mistake
    #[arg(long, global = true)]
    pub force: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Yaml,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Stop retries and hedges, of every rule and schedule. First attempts still go
    #[command(after_long_help = help::HALT)]
    Halt {
        /// Only those that match, such as 'uri_host == "payments.internal"'
        #[arg(long, value_name = "PREDICATE")]
        when: Option<String>,
        /// Lift the halt after this long, such as 15m
        #[arg(long = "for", value_name = "DURATION")]
        duration: Option<String>,
    },
    /// Lift every halt, or one
    #[command(after_long_help = help::RESUME)]
    Resume {
        /// Only the halt with this predicate
        #[arg(long, value_name = "PREDICATE")]
        when: Option<String>,
    },
    /// Show the halts, and the rules in the order in which they are tried, each with its tier
    List,
    /// Show one rule
    Get(RuleName),
    /// Add a rule to the store
    #[command(mut_arg("priority", |it| it.required(true)))]
    #[command(mut_arg("predicate", |it| it.required(true)))]
    #[command(mut_arg("policy", |it| it.required(true)))]
    #[command(after_long_help = help::EDIT)]
    Create {
        /// The new rule's name
        name: String,
        #[command(flatten)]
        parts: RuleParts,
    },
    /// Change parts of a rule. A manifest's rule is overridden in the store
    #[command(mut_group("RuleParts", |it| it.required(true)))]
    #[command(after_long_help = help::EDIT)]
    Update {
        #[command(flatten)]
        rule: RuleName,
        #[command(flatten)]
        parts: RuleParts,
    },
    /// Remove a rule. A manifest's rule is hidden by the store
    #[command(after_long_help = help::EDIT)]
    Delete(RuleName),
    /// Undo the store's update or delete of a manifest's rule
    #[command(after_long_help = help::EDIT)]
    Reset(RuleName),
    /// Show a database's replicas with their revisions, and each retry site with its recent retries
    #[command(after_long_help = fleet::help::STATUS)]
    Status {
        /// Show it again every two seconds, until interrupted
        #[arg(long, short)]
        watch: bool,
    },
    /// Show a database's revisions, newest first
    #[command(after_long_help = fleet::help::HISTORY)]
    History {
        /// How many
        #[arg(long, short = 'n', default_value_t = 20)]
        limit: u32,
    },
    /// Put a database's store back as it was at a revision, in a new revision
    #[command(after_long_help = fleet::help::HISTORY)]
    Rollback {
        /// The revision to go back to. 0 is the empty store
        revision: u64,
    },
    /// Make a store file the next revision of a database
    Import { file: PathBuf },
    /// Write a database's store to a file, comments and all
    Export { file: PathBuf },
    /// Look for faults and likely mistakes in the manifest and the store
    #[command(after_long_help = help::CHECK)]
    Check(CheckArguments),
    /// Say which rule takes a failure, and why each higher one does not
    #[command(after_long_help = help::RESOLVE)]
    Resolve(Resolve),
    /// Draw the waits of a rule or a policy, and its worst case
    #[command(after_long_help = help::EXPLAIN)]
    Explain {
        /// A rule's name, or a policy as text, YAML or JSON
        #[arg(value_name = "RULE|POLICY")]
        subject: String,
        /// How many retries to draw
        #[arg(long, default_value_t = 20)]
        rows: usize,
    },
    /// Try policies against a failing server, on virtual time, and plot success and load
    Simulate(crate::commands::simulate::Options),
    /// Rewrite a policy, predicate, rule or file of rules in the --format
    #[command(after_long_help = help::CONVERT)]
    Convert {
        /// Text, YAML or JSON; a file; or - for stdin [default: the manifest]
        input: Option<String>,
    },
    /// Print a completion script for a shell
    Completions { shell: Shell },
}

#[derive(Debug, Args)]
pub struct RuleName {
    /// The rule's name
    #[arg(required_unless_present = "id")]
    pub name: Option<String>,
    /// Golem's command takes one, so its users are told why this does not.
    #[arg(long, hide = true, conflicts_with = "name")]
    pub id: Option<String>,
}

#[derive(Debug, Args)]
pub struct RuleParts {
    /// The highest priority that applies wins
    #[arg(long)]
    pub priority: Option<u32>,
    /// When the rule applies, as text, YAML or JSON: 'status_code in [502, 503]'
    #[arg(long)]
    pub predicate: Option<String>,
    /// How it retries, as text, YAML or JSON: 'exponential(200ms).max_retries(5)'
    #[arg(long)]
    pub policy: Option<String>,
}

#[derive(Debug, Args)]
pub struct CheckArguments {
    /// The manifest, in place of --manifest
    pub file: Option<PathBuf>,
    /// Refuse what this host cannot read in the manifest
    #[arg(long)]
    pub target: Option<Target>,
    /// Fail on warnings too
    #[arg(long)]
    pub deny_warnings: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Target {
    Golem,
}

#[derive(Debug, Args)]
pub struct Resolve {
    /// What the operation does, such as GET
    pub verb: String,
    /// What it calls, such as https://api.example.com/items
    pub uri: String,
    /// The failure's HTTP status
    #[arg(long, alias = "status-code", value_name = "CODE")]
    pub status: Option<u16>,
    /// The failure's kind [default: what the adapters give its code; without a code, transient]
    #[arg(long, value_name = "TYPE")]
    pub error_type: Option<String>,
    /// Another property, such as grpc-code=UNAVAILABLE or tenant=acme
    #[arg(long, short, value_name = "NAME=VALUE")]
    pub property: Vec<String>,
}

/// Reads an option's value, with the error as clap takes it.
pub fn duration(text: &str) -> Result<Duration, String> {
    parse_duration(text).map_err(|fault| fault.message)
}
