//! The text that ends the `--help` of the commands for a database.

pub const STATUS: &str = "\
A replica is live if it has checked in within 15 s, and is listed as silent for
ten minutes after that. One that is behind gives the reason: an older build that
cannot read a revision keeps its rules, and still obeys the halts.

A site is a #[retry] or a rerun! in the replicas' code, or a schedule or a
managed operation that has failed. Its counts are those of the last five minutes,
over all live replicas, and are up to 5 s old. Text shows the first 20 replicas
and 40 sites; JSON and YAML show them all.";

pub const HISTORY: &str = "\
Each edit of a database is a revision of the whole store, so a rollback takes
back the later edits of every environment, halts included. It says what changed,
and can itself be rolled back.

History keeps the last 1,000 revisions, or as many as fit in 64 MiB.";
