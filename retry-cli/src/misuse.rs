//! What is said of a command line that cannot be parsed.

use crate::{failure::Exit, output};
use clap::error::{ContextKind, ErrorKind};
use semantic_retry_core::manifest::is_url;
use std::{env, path::Path, process::ExitCode};

/// Prints clap's message, unless that would repeat a database's URL and its password.
pub fn report(error: &clap::Error) -> ExitCode {
    let is_repeated = |(kind, value): (ContextKind, &_)| {
        kind != ContextKind::Usage && is_url(Path::new(&ToString::to_string(value)))
    };
    if error.context().any(is_repeated) {
        output::error("a database's URL stands where it cannot\nhelp: give it as `--store URL`");
        return ExitCode::from(Exit::Usage as u8);
    }
    let _ = error.print();
    if error.kind() == ErrorKind::UnknownArgument && env::args_os().any(|it| it == "--wait") {
        output::note("nothing has changed; a limit for the wait is written `--wait=10s`");
    }
    ExitCode::from(if error.use_stderr() { Exit::Usage } else { Exit::Done } as u8)
}
