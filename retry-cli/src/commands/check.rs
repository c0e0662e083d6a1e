//! `check`.

use crate::{
    arguments::{CheckArguments, Location, Target},
    failure::{CommandResult, Exit},
    golem,
    output::{self, GREEN, Printout, RED, counted, paint},
    reach::{self, Miss},
};
use semantic_retry_core::manifest::{Dialect, Reader, Tier};
use serde_json::json;

pub fn check(location: &Location, options: &CheckArguments) -> CommandResult<Printout> {
    location.require_a_file()?;
    let environment = location.environment.as_deref();
    let mut errors = Vec::new();
    let reader = |tier, dialect| {
        // Golem knows of no store, and reads it too if `includes` match it.
        let store = location.store.as_deref().filter(|_| dialect == Dialect::Any);
        Reader { tier, check: Some(dialect), checked_environment: environment, store }
    };
    let dialect = options.target.map_or(Dialect::Any, |Target::Golem| Dialect::Golem);
    let manifest =
        location.manifest.as_ref().map(|path| reader(Tier::Manifest, dialect).open(path));
    let store = match (&location.fleet, reader(Tier::Store, Dialect::Any)) {
        (Some(fleet), reader) => Some(reader.read(fleet.name(), Some(&fleet.latest()?.1))),
        (None, reader) => location.store.as_ref().map(|path| reader.open(path)),
    };
    let [manifest, store] = [manifest, store].map(|file| {
        file.transpose()
            .map_err(|error| errors.extend(error.messages()))
            .ok()
            .flatten()
            .unwrap_or_default()
    });
    if dialect == Dialect::Golem {
        errors.extend(golem::errors(&manifest, environment));
    }

    let mut warnings = [&manifest.warnings[..], &store.warnings].concat();
    if let Some(path) =
        location.store.as_ref().filter(|path| location.fleet.is_none() && !path.exists())
    {
        output::note(format_args!("{} does not exist yet, so it is empty", path.display()));
    }
    let environments = manifest.environments.iter().chain(&store.environments);
    let checked = environments.filter(|(name, _)| environment.is_none_or(|only| only == *name));
    let rules: usize = checked.map(|(_, it)| it.rules.values().flatten().count()).sum();
    if errors.is_empty() && location.manifest.is_some() && manifest.environments.is_empty() {
        let (path, help) = (manifest.path.display(), "put them under `retryPolicyDefaults`");
        warnings.push(format!("{path}: the manifest has no rules\nhelp: {help}"));
    }
    if !manifest.environments.is_empty() {
        for name in
            store.environments.keys().filter(|name| !manifest.environments.contains_key(*name))
        {
            let (path, name) = (store.path.display(), output::name(name));
            warnings.push(format!("{path}: the manifest has no environment {name}\nhelp: use a name that the service loads"));
        }
    }
    for (name, stored) in &store.environments {
        let halts = stored.halts.iter().filter(|_| environment.is_none_or(|only| only == name));
        for Miss { reason, help } in halts.filter_map(|halt| reach::miss(&halt.when)) {
            let (path, name) = (store.path.display(), output::name(name));
            warnings.push(format!("{path}: in a halt of {name}, {reason}\nhelp: {help}"));
        }
    }
    if errors.is_empty() && environment.is_some() {
        location.select(manifest, &store)?;
    }
    warnings.iter().for_each(output::warning);
    errors.iter().for_each(output::error);

    let passes = errors.is_empty() && (warnings.is_empty() || !options.deny_warnings);
    let (verdict, first) = match passes {
        true => (paint(GREEN, "OK"), counted(rules, "rule")),
        false => (paint(RED, "FAILED"), counted(errors.len(), "error")),
    };
    Ok(Printout {
        lines: vec![format!("{verdict}: {first}, {}", counted(warnings.len(), "warning"))],
        data: json!({ "ok": passes, "rules": rules, "errors": errors, "warnings": warnings }),
        exit: if passes { Exit::Done } else { Exit::Invalid },
    })
}
