//! Results go to stdout and remarks to stderr, with colour only on a terminal.

use crate::{
    arguments::Format,
    failure::{CommandResult, Exit},
};
use clap::builder::styling::{AnsiColor, Style};
use serde_json::Value as Json;
use std::{
    fmt::Display,
    io::{ErrorKind, Write},
};

pub const BOLD: Style = Style::new().bold();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// A command's result, for people and for programs.
pub struct Printout {
    pub lines: Vec<String>,
    pub data: Json,
    pub exit: Exit,
}

impl Printout {
    pub fn new(lines: Vec<String>, data: Json) -> Self {
        Self { lines, data, exit: Exit::Done }
    }

    pub fn print(self, format: Format) -> CommandResult<Exit> {
        let text = match format {
            Format::Json if !self.data.is_null() => json(&self.data),
            Format::Yaml if !self.data.is_null() => yaml(&self.data)?,
            _ => self.lines.iter().flat_map(|line| [line.trim_end(), "\n"]).collect(),
        };
        match anstream::stdout().write_all(text.as_bytes()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                let help = "the command itself has taken effect";
                Err(Exit::Write.because(format_args!("cannot print the result: {error}"), help))
            }
            _ => Ok(self.exit),
        }
    }
}

/// With escapes for the characters that JSON allows, but terminals and YAML readers do not.
pub fn json(data: &Json) -> String {
    let mut text = String::new();
    for c in format!("{data:#}\n").chars() {
        match c {
            '\u{7f}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}' => {
                text += &format!("\\u{:04x}", c as u32)
            }
            _ => text.push(c),
        }
    }
    text
}

pub fn yaml(data: &Json) -> CommandResult<String> {
    let options = serde_saphyr::ser_options! { prefer_block_scalars: false };
    serde_saphyr::to_string_with_options(data, options).map_err(|error| {
        Exit::Invalid.because(format_args!("cannot write YAML: {error}"), "use JSON")
    })
}

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn error(message: impl Display) {
    remark(RED, "error", message);
}

pub fn warning(message: impl Display) {
    remark(YELLOW, "warning", message);
}

pub fn note(message: impl Display) {
    remark(CYAN, "note", message);
}

fn remark(style: Style, kind: &str, message: impl Display) {
    let _ = writeln!(anstream::stderr(), "{}: {message}", paint(style, kind));
}

/// A name, in quotes if it could be mistaken or could upset a terminal.
pub fn name(name: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./".contains(c);
    if name.chars().all(is_plain) && !name.is_empty() { name.into() } else { format!("{name:?}") }
}

/// Text from elsewhere, with escapes for what could upset a terminal.
pub fn plain(text: &str) -> String {
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(escape).collect()
}

/// Such as `1 rule` or `2 rules`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A [`table`] of the first `most` items, and then how many it leaves out.
pub fn short_table<T, const N: usize>(
    header: [&str; N],
    items: &[T],
    most: usize,
    row: impl Fn(&T) -> [String; N],
) -> Vec<String> {
    let mut lines = table(header, &Vec::from_iter(items.iter().take(most).map(row)));
    lines.extend((items.len() > most).then(|| format!("and {} more", items.len() - most)));
    lines
}

/// Aligns the rows under a header. One long cell does not widen its whole column.
pub fn table<const N: usize>(header: [&str; N], rows: &[[String; N]]) -> Vec<String> {
    const WIDEST: usize = 60;
    let width = |column: usize| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        widths.filter(|width| *width <= WIDEST).fold(header[column].len(), usize::max)
    };
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |cells: [&str; N]| {
        let padded = cells.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        padded.collect::<String>().trim_end().to_owned()
    };
    let rows = rows.iter().map(|row| line(row.each_ref().map(String::as_str)));
    [paint(BOLD, line(header))].into_iter().chain(rows).collect()
}
