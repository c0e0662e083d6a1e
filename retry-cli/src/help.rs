//! The text that ends each `--help`.

pub const COMMAND: &str = "\
In an incident:
  retry-policy halt --for 15m    stop every retry; first attempts still go
  retry-policy resume            let them go again

Results go to stdout, and warnings and errors to stderr. Colour is used only on
a terminal, and not with NO_COLOR.

`list`, `get`, `resolve` and `explain` only warn of a fault in another
environment of the store. `list`, `get`, `create`, `update` and `delete` take
the arguments of `golem retry-policy`, except --id: a rule has only its name.

Exit codes:
  0  done
  1  invalid input, a failed `check`, or a mismatch in `resolve`
  2  wrong usage, or it is not clear which file or environment is meant
  3  no such rule or halt, the name is taken, or no rule takes the failure
  4  the store, or the output, could not be written; the database failed
  5  it is not known that the edit was saved, or that every replica has it";

pub const HALT: &str = "\
A second halt with the same predicate replaces the first one's end.

A halt is refused if there is no store, if the files lack its environment, or if
its predicate would miss the calls that it names. `check` warns of the same
predicates in a store.

  host == api, status_code == busy
      A likely mistake. Write what the error suggests.
  uri_port == 443, uri_port != 8080
      A call on its scheme's default port has no uri_port. To halt such calls,
      write `uri_scheme == https && !exists(uri_port)`. To leave them out, add
      `&& exists(uri_port)`.
  verb == get, uri_host == API, uri_path == \"admin\"
      HTTP has GET, api and /admin. For another kind of call, add its scheme, as
      in `uri_scheme == kv`.
  status_code == 5003, grpc_code == UNAVAILABEL, false
      No call has such a value.

A halt draws a warning if it starts a new store or environment, which the
service may not be watching, or if it tests a URI, which schedules and `rerun`
do not have.

If the manifest has a fault, give --environment. A faulty rule or halt in the
store is kept as it is. A store that is not YAML or JSON, or has an unknown
top-level key, is refused.";

pub const RESUME: &str = "\
Like `halt`, this works when the manifest or a stored rule has a fault. While
the environment has a faulty halt, --when is refused, and a plain `resume` drops
that halt with the others.";

pub const EDIT: &str = "\
An edit is validated, made under a lock, written to a new file, synced, and
renamed over the store. It is refused while either file has a fault.

The store keeps its permissions, any symlink to it and, where you may set it,
its owner. It loses its comments. It is written as JSON if its name ends in
.json, and otherwise as YAML.

The lock is .NAME.lock beside the store, and may stay there. A writer waits up
to 30 s for it.

A manifest is never written, even if it is passed as --store. A file of nothing
but rules could be either, so it is edited only if it has `retryHalts` or a
`name: null`, which no manifest may, or is as version 0.1.0 wrote it. To mark a
store that you wrote by hand, add the line `retryHalts: {}`.";

pub const CHECK: &str = "\
--environment limits the warnings, and --target, to one environment.

With --target golem these are errors too. Under each is what
`convert --format yaml` does about it.

  The text syntax, an `and` or `or` of more than two, or rules as a list
      Rewrites it.
  Merge keys or several documents, anywhere in a file
      Writes the rules out in one document.
  An environment in two files
      Joins them.
  A fraction of a millisecond, since Golem deploys 500us as 0
      Rounds it up, with a warning.
  A word that Golem lacks
      Rewrites it where that is exact, and otherwise keeps it.
  A rule that lacks a count or a guard that Golem needs
      Adds it, with a note.";

pub const RESOLVE: &str = "\
This chooses as a managed operation would, so it passes over the rules that do
not ask for the failure. Without options, the failure is a transient one. A
grpc-code or sql-state gets the error-type that the adapters give it.";

pub const EXPLAIN: &str = "\
A bar is solid up to the shortest wait, and shaded up to the longest.

It assumes that every `only_when` passes, that attempts take no time, and that
there are no hints. It counts up to 10,000 retries. Where jitter meets `within`,
the ranges come from sampled runs, and the worst case says \"about\".";

pub const CONVERT: &str = "\
Of a file, only the rules and halts are printed, with those of the files that it
includes. Rules cut from a manifest, as `name: { priority, predicate, policy }`,
keep that shape in YAML and JSON.

YAML and JSON are in Golem's form. They get the counts and guards that Golem
needs, with a note of each on stderr.

Example:
  $ retry-policy convert 'periodic(1s).max_retries(3)' --format yaml
  countBox:
    maxRetries: 3
    inner:
      periodic: 1s";
