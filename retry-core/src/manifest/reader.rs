//! A manifest's or a store's text to its environments.

use super::{
    Dialect, Environment, HALTS_KEY, LoadError, MAX_RULES, RULES_KEY, RuleFile, Tier,
    error::render,
    file::{check_size, read_text},
    lint, timestamp, yaml,
};
use crate::{
    NamedPolicy,
    form::{At, CONVERT, Entry, Problem, Read, listed_rule, quote, rule_named},
    model::Halt,
    syntax::nearest,
};
use std::{collections::HashMap, mem, path::Path};

/// Enough to mend a file with.
const MAX_PROBLEMS: usize = 20;
const MAX_ENVIRONMENTS: usize = 10_000;
const HALT_HELP: &str = "write `- when: true` to halt every retry";

/// How to read a file.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a> {
    /// What the file is.
    pub tier: Tier,
    /// The spellings to accept, and with `Some` to look for findings too.
    pub check: Option<Dialect>,
    /// Limits `check` to one environment. A fault counts in any.
    pub checked_environment: Option<&'a str>,
}

impl Reader<'_> {
    /// Accepts every spelling, and looks for no findings.
    pub const fn new(tier: Tier) -> Self {
        Self { tier, check: None, checked_environment: None }
    }

    /// Reads a file. A store that does not exist yet is empty.
    ///
    /// # Errors
    ///
    /// The file cannot be read, or has faults.
    pub fn open(self, path: &Path) -> Result<RuleFile, LoadError> {
        self.read(path, read_text(path)?.as_deref())
    }

    /// Reads the text of the file at `path`, which is `None` if there is no such file.
    ///
    /// # Errors
    ///
    /// The first fault of each bad rule.
    pub fn read(self, path: &Path, text: Option<&str>) -> Result<RuleFile, LoadError> {
        self.read_with(path, text, OnFault::Refuse)
    }

    /// Reads all that can be read of a store, so that one slip does not stand in the way of a
    /// halt. A fault inside an environment goes to [`RuleFile::faults`].
    ///
    /// # Errors
    ///
    /// A fault of the whole file, such as text that is not YAML.
    pub fn salvage(path: &Path, text: Option<&str>) -> Result<RuleFile, LoadError> {
        Self::new(Tier::Store).read_with(path, text, OnFault::Record)
    }

    fn read_with(
        self,
        path: &Path,
        text: Option<&str>,
        on_fault: OnFault,
    ) -> Result<RuleFile, LoadError> {
        if text.is_none() && self.tier == Tier::Manifest {
            return Err(LoadError::new(path, "there is no such file", "check the path"));
        }
        let text = text.unwrap_or_default();
        check_size(path, text.len())?;
        let file = RuleFile { path: path.into(), is_blank: true, ..RuleFile::default() };
        let mut reading = FileReading { reader: self, on_fault, file, problems: Vec::new() };
        let outcome = reading.documents(text);
        reading.problems.extend(outcome.err());
        LoadError::unless_empty(path, reading.problems)?;
        if reading.file.is_blank && self.tier == Tier::Manifest {
            let help = format!("put the rules under `{RULES_KEY}`");
            return Err(LoadError::new(path, "the file is empty", help));
        }
        Ok(reading.file)
    }
}

/// What to do about a fault inside an environment.
#[derive(Clone, Copy, PartialEq)]
enum OnFault {
    Refuse,
    Record,
}

struct FileReading<'a> {
    reader: Reader<'a>,
    on_fault: OnFault,
    file: RuleFile,
    problems: Vec<Problem>,
}

impl FileReading<'_> {
    fn documents(&mut self, text: &str) -> Read<()> {
        let mut sections = Names::default();
        for document in yaml::documents(text)?.iter().filter(|it| !it.is_null()) {
            self.file.is_blank = false;
            let root = At::root(document, Dialect::Any);
            let not_a_map = || root.expected("a map", format_args!("start with `{RULES_KEY}:`"));
            for entry in root.entries().ok_or_else(not_a_map)? {
                let entry = entry?;
                match nearest(entry.name, [RULES_KEY, HALTS_KEY]) {
                    Some(key) if key == entry.name => {
                        sections.add("key", entry.name, entry.key)?;
                        self.section(&entry)?;
                    }
                    // Ignoring a slip here would drop every rule without a word.
                    Some(key) => return Err(entry.unknown("key", &[key])),
                    // No other tool keeps keys in a store, and ignoring one could lift a halt.
                    None if self.reader.tier == Tier::Store => {
                        return Err(entry.unknown("key", &[RULES_KEY, HALTS_KEY]));
                    }
                    None => self.file.other_keys.push(entry.name.into()),
                }
            }
        }
        Ok(())
    }

    fn section(&mut self, section: &Entry<'_>) -> Read<()> {
        if section.name == HALTS_KEY && self.reader.tier == Tier::Manifest {
            let help = "halts belong in the store; make one with `retry-policy halt`";
            return Err(section.key.problem("a manifest cannot halt retries", help));
        }
        self.file.has_halts_key |= section.name == HALTS_KEY;
        let body = section.value;
        let help = "name an environment, such as `prod:`";
        let Some(environments) = body.entries() else {
            return if body.node.is_null() { Ok(()) } else { Err(body.expected("a map", help)) };
        };
        if environments.len() > MAX_ENVIRONMENTS {
            let message = "more than the limit of 10,000 environments";
            return Err(section.key.problem(message, "split the file"));
        }
        let mut names = Names::default();
        for entry in environments {
            let entry = entry?;
            let mut environment = self.file.environments.remove(entry.name).unwrap_or_default();
            // A duplicate is a fault, but its halts are read all the same.
            let is_unique = names.add("environment", entry.name, entry.key);
            let outcome = is_unique.and(self.environment(section.name, &entry, &mut environment));
            self.file.environments.insert(entry.name.into(), environment);
            match self.on_fault {
                OnFault::Refuse => outcome?,
                OnFault::Record => {
                    self.problems.extend(outcome.err());
                    self.record_faults(section.name, entry.name);
                }
            }
        }
        Ok(())
    }

    fn environment(
        &mut self,
        section: &str,
        entry: &Entry<'_>,
        into: &mut Environment,
    ) -> Read<()> {
        let is_checked = self.reader.checked_environment.is_none_or(|only| only == entry.name);
        let check = self.reader.check.filter(|_| is_checked);
        let mut value = entry.value;
        value.dialect = check.unwrap_or_default();
        let count = value.items().map(|it| it.len()).or(value.entries().map(|it| it.len()));
        if count > Some(MAX_RULES) {
            let message = "more than the limit of 10,000 in one environment";
            let help = "join those that share a policy, with `in` or `||`";
            return Err(entry.key.problem(message, help));
        }
        match section {
            _ if value.node.is_null() => Ok(()),
            RULES_KEY => self.rules(value, check.is_some(), into),
            _ => self.halts(value, check.is_some(), into),
        }
    }

    fn record_faults(&mut self, section: &str, environment: &str) {
        if let Err(error) = LoadError::unless_empty(&self.file.path, mem::take(&mut self.problems))
        {
            let faults = self.file.faults.entry(environment.into()).or_default();
            match section {
                RULES_KEY => faults.in_rules = Some(error),
                _ => faults.in_halts = Some(error),
            }
        }
    }

    fn rules(&mut self, at: At<'_>, lints: bool, into: &mut Environment) -> Read<()> {
        let mut names = Names::default();
        let mut findings = Vec::new();
        let mut keep = |(rule, places): (NamedPolicy, [At<'_>; 2])| {
            findings.extend(if lints { lint::rule(places, &rule) } else { Vec::new() });
            (rule.name().to_owned(), Some(rule))
        };
        let mut add = |key: At<'_>, (name, rule): (String, _)| {
            names.add("rule", &name, key).map(|()| drop(into.rules.insert(name, rule)))
        };
        if let Some(items) = at.items() {
            if at.dialect == Dialect::Golem {
                let message = "newer Golem releases read the rules as a map, and not as a list";
                self.warn([at.problem(message, CONVERT)]);
            }
            for item in items {
                self.carry_on(listed_rule(&item).and_then(|rule| add(item, keep(rule))))?;
            }
        } else {
            let help = "give each rule a name, and under it `priority`, `predicate` and `policy`";
            for entry in at.entries().ok_or_else(|| at.expected("a map of rules", help))? {
                let entry = entry?;
                let rule = match entry.value.node.is_null() {
                    true => self.removal(&entry).map(|()| (entry.name.into(), None)),
                    false => rule_named(&entry).map(&mut keep),
                };
                self.carry_on(rule.and_then(|rule| add(entry.key, rule)))?;
            }
        }
        self.warn(findings);
        Ok(())
    }

    /// A name with nothing after it is more likely a slip, or a file cut short, than a removal.
    fn removal(&self, entry: &Entry<'_>) -> Read<()> {
        let help = match self.reader.tier {
            Tier::Store if entry.value.node.as_bare() != Some("") => return Ok(()),
            Tier::Store => "to remove the manifest's rule, write `null`",
            Tier::Manifest => "give it `priority`, `predicate` and `policy`",
        };
        Err(entry.key.problem("the rule is empty", help))
    }

    fn halts(&mut self, at: At<'_>, lints: bool, into: &mut Environment) -> Read<()> {
        for item in at.items().ok_or_else(|| at.expected("a list of halts", HALT_HELP))? {
            let outcome = halt(&item).map(|(halt, when)| {
                if lints {
                    self.warn(lint::predicate(when, &halt.when));
                }
                into.halts.push(halt);
            });
            self.carry_on(outcome)?;
        }
        Ok(())
    }

    /// Notes the fault of one rule or halt, so that those of the others come with it.
    fn carry_on(&mut self, outcome: Read<()>) -> Read<()> {
        match outcome {
            Err(problem) if self.problems.len() + 1 < MAX_PROBLEMS => self.problems.push(problem),
            Err(problem) if self.on_fault == OnFault::Refuse => return Err(problem),
            _ => {}
        }
        Ok(())
    }

    fn warn(&mut self, findings: impl IntoIterator<Item = Problem>) {
        self.file.warnings.extend(findings.into_iter().map(|it| render(&self.file.path, &it)));
    }
}

/// One item of a list of halts, and the place of its predicate.
pub(super) fn halt<'a>(item: &'a At<'_>) -> Read<(Halt, At<'a>)> {
    let [when, until] = item.optional_fields(["when", "until"])?;
    let when = when.ok_or_else(|| item.problem("the key `when` is missing", HALT_HELP))?;
    let until = until.filter(|at| !at.node.is_null()).map(|at| {
        let help = "write it as `2030-01-31T09:30:00Z` or `2030-01-31T10:30:00+01:00`";
        timestamp::parse(at.text()?).ok_or_else(|| at.expected("a time with its zone", help))
    });
    Ok((Halt { when: when.read()?, until: until.transpose()? }, when))
}

/// The names seen so far, each with its line.
#[derive(Default)]
struct Names(HashMap<String, u32>);

impl Names {
    fn add(&mut self, what: &str, name: &str, at: At<'_>) -> Read<()> {
        let Some(line) = self.0.insert(name.into(), at.node.place.line) else { return Ok(()) };
        Err(at.problem(
            format_args!("duplicate {what} {}", quote(name)),
            format_args!("there is another on line {line}; rename or remove one"),
        ))
    }
}
