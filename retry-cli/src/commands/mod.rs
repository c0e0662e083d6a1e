//! One function for each subcommand.

mod check;
mod convert;
mod edit;
mod explain;
mod halt;
mod resolve;
mod revisions;
mod show;
pub mod simulate;
mod status;

use crate::{
    arguments::{Arguments, Command, Format, Location, RuleName},
    failure::{CommandResult, Exit},
    output::Printout,
};
use clap::CommandFactory;

pub fn run(
    mut command: Command,
    mut location: Location,
    format: Format,
) -> CommandResult<Printout> {
    if let Command::Check(options) = &mut command {
        location.manifest = options.file.take().or(location.manifest);
    }
    let location = location.with_defaults().with_fleet()?;
    if let Command::Status { watch: true } = command {
        return status::watch(location, format);
    }
    let mut printout = dispatch(command, &location, format)?;
    location.conclude_edit(&mut printout)?;
    Ok(printout)
}

fn dispatch(command: Command, location: &Location, format: Format) -> CommandResult<Printout> {
    match command {
        Command::Status { .. } => status::status(location),
        Command::History { limit } => revisions::history(location, limit),
        Command::Rollback { revision } => revisions::rollback(location, revision),
        Command::Import { file } => revisions::import(location, &file),
        Command::Export { file } => revisions::export(location, &file),
        Command::Halt { when, duration } => {
            halt::halt(location, when.as_deref(), duration.as_deref())
        }
        Command::Resume { when } => halt::resume(location, when.as_deref()),
        Command::List => Ok(show::list(&location.read()?)),
        Command::Get(rule) => show::get(&location.read()?, rule.name()?),
        Command::Create { name, parts } => edit::create(location, &name, &parts),
        Command::Update { rule, parts } => edit::update(location, rule.name()?, &parts),
        Command::Delete(rule) => edit::delete(location, rule.name()?),
        Command::Reset(rule) => edit::reset(location, rule.name()?),
        Command::Check(options) => check::check(location, &options),
        Command::Resolve(operation) => resolve::resolve(&location.read()?, &operation),
        Command::Explain { subject, rows } => explain::explain(location, &subject, rows),
        Command::Convert { input } => convert::convert(location, input.as_deref(), format),
        Command::Simulate(options) => simulate::simulate(location, &options),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "retry-policy", &mut script);
            Ok(Printout::new(vec![String::from_utf8_lossy(&script).into()], ().into()))
        }
    }
}

impl RuleName {
    fn name(&self) -> CommandResult<&str> {
        let help = "give its name; `retry-policy list` shows them";
        self.name.as_deref().ok_or_else(|| Exit::Usage.because("a rule in a file has no ID", help))
    }
}
