//! `retry-policy`: see, change and halt the retries of a running service.

mod arguments;
mod commands;
mod document;
mod failure;
mod files;
mod fleet;
mod format;
mod golem;
mod help;
mod milliseconds;
mod misuse;
mod output;
mod reach;
mod store;
mod timeline;

use arguments::Arguments;
use clap::Parser;
use std::process::ExitCode;

fn main() -> ExitCode {
    let Arguments { location, format, command } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) => return misuse::report(&error),
    };
    match commands::run(command, location, format).and_then(|report| report.print(format)) {
        Ok(exit) => ExitCode::from(exit as u8),
        Err(failure) => {
            failure.messages.iter().for_each(output::error);
            ExitCode::from(failure.exit as u8)
        }
    }
}
