//! A manifest's or a store's text to its environments.

use super::{
    Dialect, Environment, HALTS_KEY, INCLUDES_KEY, IncludedFile, LoadError, MAX_RULES, RULES_KEY,
    RuleFile, Tier,
    error::render,
    file::{check_size, no_such_file, read_text},
    includes::{Includes, read_included},
    lint,
    names::Names,
    timestamp, yaml,
};
use crate::{
    NamedPolicy,
    form::{At, CONVERT, Entry, Problem, Read, listed_rule, rule_named, tree::Node},
    model::Halt,
    syntax::nearest,
};
use std::{
    collections::HashMap,
    mem,
    path::{Path, PathBuf},
};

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
    /// The store, which is no part of a manifest even if its `includes` match it.
    pub store: Option<&'a Path>,
}

impl Reader<'_> {
    /// Accepts every spelling, and looks for no findings.
    pub const fn new(tier: Tier) -> Self {
        Self { tier, check: None, checked_environment: None, store: None }
    }

    /// Reads a file, and those that a manifest includes. A store that does not exist yet is empty.
    ///
    /// # Errors
    ///
    /// The file cannot be read, or has faults.
    pub fn open(self, path: &Path) -> Result<RuleFile, LoadError> {
        match read_text(path)? {
            Some(text) if self.tier == Tier::Manifest => self.read_and_include(path, &text),
            text => self.read(path, text.as_deref()),
        }
    }

    /// Reads the text of the manifest at `path`, and the files that it includes.
    ///
    /// # Errors
    ///
    /// The faults of the first file that has any.
    pub fn read_and_include(self, path: &Path, text: &str) -> Result<RuleFile, LoadError> {
        let found = Includes::of(path, text, self.check.unwrap_or_default())?.find(self.store)?;
        let mut file = self.read_all(path, Some(text), &read_included(text, &found.files)?)?;
        if self.check.is_some() {
            file.warnings.extend(found.warnings);
        }
        Ok(file)
    }

    /// Reads the text of the file at `path`, which is `None` if there is no such file, and
    /// touches no file itself.
    ///
    /// # Errors
    ///
    /// The first fault of each bad rule.
    pub fn read(self, path: &Path, text: Option<&str>) -> Result<RuleFile, LoadError> {
        self.read_all(path, text, &[])
    }

    /// [`read`](Self::read), with the path and the text of each included file.
    pub(crate) fn read_all(
        self,
        path: &Path,
        text: Option<&str>,
        included: &[(PathBuf, String)],
    ) -> Result<RuleFile, LoadError> {
        self.read_with(path, text, included, OnFault::Refuse)
    }

    /// Reads all that can be read of a store, so that one slip does not stand in the way of a
    /// halt. A fault inside an environment goes to [`RuleFile::faults`].
    ///
    /// # Errors
    ///
    /// A fault of the whole file, such as text that is not YAML.
    pub fn salvage(path: &Path, text: Option<&str>) -> Result<RuleFile, LoadError> {
        Self::new(Tier::Store).read_with(path, text, &[], OnFault::Record)
    }

    /// The halts of a store, whatever its other top-level keys are. `None` if it has no such key, or
    /// even that cannot be read.
    #[cfg(feature = "rules")]
    pub(crate) fn halts_alone(path: &Path, text: &str) -> Option<RuleFile> {
        let read = Self::new(Tier::Store).read_with(path, Some(text), &[], OnFault::KeepToHalts);
        read.ok().filter(|store| store.has_halts_key)
    }

    fn read_with(
        self,
        path: &Path,
        text: Option<&str>,
        included: &[(PathBuf, String)],
        on_fault: OnFault,
    ) -> Result<RuleFile, LoadError> {
        if text.is_none() && self.tier == Tier::Manifest {
            return Err(no_such_file(path));
        }
        let text = text.unwrap_or_default();
        check_size(path, text.len())?;
        let file = RuleFile { path: path.into(), ..RuleFile::default() };
        let mut reading = FileReading {
            reader: self,
            on_fault,
            file,
            path,
            problems: Vec::new(),
            spent: yaml::Spent::default(),
            environment_names: Names::default(),
            rule_names: HashMap::new(),
        };
        reading.file.is_blank = reading.add_file(path, text)?;
        if reading.file.is_blank && self.tier == Tier::Manifest {
            let help = format!("put the rules under `{RULES_KEY}`");
            return Err(LoadError::new(path, "the file is empty", help));
        }
        for (path, text) in included {
            let is_skipped = self.check.is_none() && super::includes::is_another_tools(text);
            let is_blank = !is_skipped && reading.add_file(path, text)?;
            reading.file.included.push(IncludedFile { path: path.clone(), is_blank });
        }
        Ok(reading.file)
    }
}

/// What to do about a fault inside an environment.
#[derive(Clone, Copy, PartialEq)]
enum OnFault {
    Refuse,
    Record,
    /// The same, and read no key but that of the halts.
    KeepToHalts,
}

struct FileReading<'a> {
    reader: Reader<'a>,
    on_fault: OnFault,
    file: RuleFile,
    /// The file that is being read: `file`'s own, or one that it includes.
    path: &'a Path,
    problems: Vec<Problem>,
    spent: yaml::Spent,
    environment_names: Names<'a>,
    /// By environment.
    rule_names: HashMap<String, Names<'a>>,
}

impl<'a> FileReading<'a> {
    /// Reads one more file, and tells whether it is blank.
    fn add_file(&mut self, path: &'a Path, text: &str) -> Result<bool, LoadError> {
        self.path = path;
        let parsed = yaml::parse(text, self.spent).map_err(|it| LoadError::at(path, it))?;
        self.spent = parsed.spent;
        if self.reader.check == Some(Dialect::Golem) {
            self.problems.extend(yaml_beyond_golem(&parsed));
        }
        let outcome = self.documents(&parsed.documents);
        self.problems.extend(outcome.err());
        LoadError::unless_empty(path, mem::take(&mut self.problems))?;
        Ok(parsed.documents.iter().all(Node::is_null))
    }

    fn documents(&mut self, documents: &[Node<'_>]) -> Read<()> {
        let mut sections = Names::default();
        for document in documents.iter().filter(|it| !it.is_null()) {
            let root = At::root(document, Dialect::Any);
            let not_a_map = || root.expected("a map", format_args!("start with `{RULES_KEY}:`"));
            for entry in root.entries().ok_or_else(not_a_map)? {
                let entry = entry?;
                match nearest(entry.name, [RULES_KEY, HALTS_KEY]) {
                    _ if self.on_fault == OnFault::KeepToHalts && entry.name != HALTS_KEY => {}
                    Some(key) if key == entry.name => {
                        sections.add("key", entry.name, self.path, entry.key)?;
                        self.section(&entry)?;
                    }
                    // Ignoring a slip here would drop every rule without a word.
                    Some(key) => return Err(entry.unknown("key", &[key])),
                    // No other tool keeps keys in a store, and ignoring one could lift a halt.
                    None if self.reader.tier == Tier::Store => {
                        return Err(entry.unknown("key", &[RULES_KEY, HALTS_KEY]));
                    }
                    None if self.path != self.file.path => {
                        self.reader.check.map_or(Ok(()), |_| refuse_nested_includes(&entry))?;
                    }
                    None if entry.name == INCLUDES_KEY => {}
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
        let too_many = || {
            section.key.problem("more than the limit of 10,000 environments", "remove unused ones")
        };
        if environments.len() > MAX_ENVIRONMENTS {
            return Err(too_many());
        }
        let mut names = Names::default();
        for entry in environments {
            let entry = entry?;
            let mut environment = self.file.environments.remove(entry.name).unwrap_or_default();
            // A duplicate is a fault, but its halts are read all the same.
            let is_unique = names.add("environment", entry.name, self.path, entry.key);
            let outcome = is_unique.and(self.environment(section.name, &entry, &mut environment));
            self.file.environments.insert(entry.name.into(), environment);
            match self.on_fault {
                OnFault::Refuse => outcome?,
                OnFault::Record | OnFault::KeepToHalts => {
                    self.problems.extend(outcome.err());
                    self.record_faults(section.name, entry.name);
                }
            }
        }
        if self.reader.tier == Tier::Manifest && self.file.environments.len() > MAX_ENVIRONMENTS {
            return Err(too_many());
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
        let earlier = if section == RULES_KEY { into.rules.len() } else { 0 };
        if earlier + count.unwrap_or(0) > MAX_RULES {
            let message = "more than the limit of 10,000 in one environment";
            let help = "join those that share a policy, with `in` or `||`";
            return Err(entry.key.problem(message, help));
        }
        if check == Some(Dialect::Golem)
            && let Some((other, line)) =
                self.environment_names.note(entry.name, self.path, entry.key)
            && other != self.path
        {
            let help = format!("it is also at {}:{line}; {CONVERT}", other.display());
            self.carry_on(Err(entry
                .key
                .problem("Golem cannot read an environment from two files", help)))?;
        }
        match section {
            _ if value.node.is_null() => Ok(()),
            RULES_KEY => {
                let mut names = self.rule_names.remove(entry.name).unwrap_or_default();
                let outcome = self.rules(value, check.is_some(), &mut names, into);
                self.rule_names.insert(entry.name.into(), names);
                outcome
            }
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

    fn rules(
        &mut self,
        at: At<'_>,
        lints: bool,
        names: &mut Names<'a>,
        into: &mut Environment,
    ) -> Read<()> {
        let path = self.path;
        let mut findings = Vec::new();
        let mut keep = |(rule, places): (NamedPolicy, [At<'_>; 2])| {
            findings.extend(if lints { lint::rule(places, &rule) } else { Vec::new() });
            (rule.name().to_owned(), Some(rule))
        };
        let mut add = |key: At<'_>, (name, rule): (String, _)| {
            names.add("rule", &name, path, key).map(|()| drop(into.rules.insert(name, rule)))
        };
        if let Some(items) = at.items() {
            self.carry_on(at.beyond_golem("the rules as a list", CONVERT))?;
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
        self.file.warnings.extend(findings.into_iter().map(|it| render(self.path, &it)));
    }
}

/// The first use of each part of YAML that Golem's reader lacks.
fn yaml_beyond_golem(parsed: &yaml::Parsed<'_>) -> impl Iterator<Item = Problem> {
    let merge_key = parsed.merge_keys.first().map(|place| (*place, "merge keys"));
    let second_document = parsed.documents.get(1).map(|it| (it.place, "several documents"));
    let problem = |(place, what)| Problem::new(place, format!("Golem cannot read {what}"), CONVERT);
    merge_key.into_iter().chain(second_document).map(problem)
}

/// Golem refuses them too, and ignoring them would drop their rules without a word.
fn refuse_nested_includes(entry: &Entry<'_>) -> Read<()> {
    let is_empty =
        entry.value.node.is_null() || entry.value.items().is_some_and(|it| it.len() == 0);
    if entry.name != INCLUDES_KEY || is_empty {
        return Ok(());
    }
    let help = "move these patterns to the main manifest";
    Err(entry.key.problem("an included file cannot include others", help))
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
