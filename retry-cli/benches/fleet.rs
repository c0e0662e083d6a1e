//! What a fleet of 200 replicas costs its database, and how soon an edit reaches them all.
//!
//! Run it as `.ci/postgres cargo bench -p semantic-retry-cli --bench fleet`, on Linux. The replicas are
//! in eight processes, and each has a call that keeps failing. The server is one of the benchmark's own,
//! with SCRAM and `fsync` on, and without TLS. All of it shares this machine.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/fleet/support/mod.rs"]
mod support;

use bench_support::{header, row};
use semantic_retry::{Registry, Source, retry};
use std::{
    cell::Cell,
    env, fs,
    io::{self, BufRead, BufReader},
    process::{Child, Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
        mpsc::{self, Receiver},
    },
    thread,
    time::{Duration, UNIX_EPOCH},
};
use support::{
    cluster::Cluster,
    database::Database,
    eventually,
    proxy::{Proxy, Verdict},
};

const PROCESSES: usize = 8;
const REPLICAS: usize = 200;
const HALTS: usize = 20;
/// Four rounds of check-ins.
const IDLE: Duration = Duration::from_secs(18);
/// In seconds, so that the database returns at different points of the replicas' timeouts.
const OUTAGES: [f64; 5] = [0.0, 1.0, 2.5, 4.0, 7.0];
const SETTINGS: &str = "max_connections = 500
shared_preload_libraries = pg_stat_statements
track_commit_timestamp = on
log_connections = on
log_line_prefix = '%n '";

fn main() {
    if let Ok(url) = env::var("BENCH_REPLICAS_OF") {
        return run_replicas(&url);
    }
    println!("Load before: {}", load());
    let mut cluster = Cluster::new("scram-sha-256", SETTINGS);
    cluster.start();
    let database = cluster.database.clone();
    database.sql("CREATE EXTENSION pg_stat_statements");
    database.expect(&support::database::create("unused"), 0, "revision 1");
    let memory_alone = memory_in_kib(&cluster);

    let fleet = Fleet::start(&database, &database);
    halts(&fleet);
    idle(&cluster, memory_alone);
    header(&["All caught up after", "Median", "Slowest", "Most logins in a second"]);
    outages("a kill and a restart", &mut cluster, |cluster, length| {
        cluster.kill();
        thread::sleep(length);
        cluster.start();
        let back = *log_times(cluster, "ready to accept connections").last().unwrap();
        (back, fleet.arrival(fleet.edit()))
    });
    drop(fleet);

    let proxy = Proxy::to(&database);
    let fleet = Fleet::start(&database, &proxy.database);
    let miss_an_edit = |length, mend: &dyn Fn()| {
        let is_halt = fleet.edit();
        thread::sleep(length);
        mend();
        (now(), fleet.arrival(is_halt))
    };
    outages("cut connections", &mut cluster, |_, length| {
        proxy.judge(|_| Verdict::Cut);
        proxy.cut();
        miss_an_edit(length, &|| proxy.judge(|_| Verdict::Pass))
    });
    outages("silent connections", &mut cluster, |_, length| {
        proxy.silence();
        miss_an_edit(length, &|| proxy.mend())
    });
    pings(&proxy);
    println!("\nLoad after: {}", load());
}

fn halts(fleet: &Fleet) {
    let mut times = Vec::new();
    while times.len() < HALTS {
        thread::sleep(Duration::from_millis(400));
        let is_halt = fleet.edit();
        let arrival = fleet.arrival(is_halt);
        let commit = fleet.database.sql(
            "SELECT extract(epoch FROM pg_xact_commit_timestamp(xmin))
            FROM semantic_retry.revisions ORDER BY revision DESC LIMIT 1",
        );
        times.extend(is_halt.then(|| arrival - commit.parse::<f64>().unwrap()));
    }
    header(&["From a halt's commit", "Median", &format!("Slowest of {HALTS}")]);
    let [median, slowest] = median_and_slowest(times).map(|it| format!("{:.0} ms", it * 1e3));
    row(&[format!("in force in all {REPLICAS}"), median, slowest]);
}

fn idle(cluster: &Cluster, memory_alone: f64) {
    let count = || -> f64 {
        let query = "SELECT sum(calls) FROM pg_stat_statements WHERE query NOT LIKE '%pg_stat_%'";
        cluster.database.sql(query).parse().unwrap()
    };
    thread::sleep(Duration::from_secs(5));
    let (statements, start, busy) = (count(), now(), processor_seconds(cluster));
    thread::sleep(IDLE);
    let busy = processor_seconds(cluster) - busy;
    let (statements, length) = (count() - statements, now() - start);
    let memory = (memory_in_kib(cluster) - memory_alone) / 1024.0 / REPLICAS as f64;
    header(&["The idle fleet's cost", ""]);
    row(&["statements a second".into(), format!("{:.1}", statements / length)]);
    row(&["share of one core".into(), format!("{:.1}%", 100.0 * busy / length)]);
    row(&["memory for each connection".into(), format!("{memory:.1} MiB")]);
}

/// The server does not count them, since they are no statements.
fn pings(proxy: &Proxy) {
    // Of the server's messages, only those of a login have this type.
    const SYNC: u8 = b'S';
    thread::sleep(Duration::from_secs(2));
    let pings = Arc::new(AtomicU32::new(0));
    let count = Arc::clone(&pings);
    proxy.judge(move |message| {
        count.fetch_add((message[0] == SYNC).into(), Ordering::Relaxed);
        Verdict::Pass
    });
    thread::sleep(IDLE / 2);
    let rate = f64::from(pings.load(Ordering::Relaxed)) / (IDLE / 2).as_secs_f64();
    println!("\nThe idle fleet also sends {rate:.0} pings a second.");
}

/// `outage` gives the time at which the database was back, and that at which all had caught up.
fn outages(
    name: &str,
    cluster: &mut Cluster,
    mut outage: impl FnMut(&mut Cluster, Duration) -> (f64, f64),
) {
    let (mut times, mut peak) = (Vec::new(), 0);
    for length in OUTAGES {
        thread::sleep(Duration::from_secs(2));
        let (back, caught_up) = outage(cluster, Duration::from_secs_f64(length));
        times.push(caught_up - back);
        let logins = log_times(cluster, "connection authorized");
        let in_a_second =
            |start: &f64| logins.iter().filter(|it| (*start..start + 1.0).contains(it)).count();
        peak = logins.iter().filter(|it| **it >= back).map(in_a_second).fold(peak, usize::max);
    }
    let [median, slowest] = median_and_slowest(times).map(|it| format!("{it:.1} s"));
    row(&[name.into(), median, slowest, peak.to_string()]);
}

/// The processes of replicas, which end when this is dropped.
struct Fleet {
    database: Database,
    processes: Vec<Child>,
    /// For each change in each replica: whether calls are now halted, and the time.
    changes: Receiver<(bool, f64)>,
    is_halted: Cell<bool>,
}

impl Fleet {
    /// The replicas reach `database` as `route`.
    fn start(database: &Database, route: &Database) -> Self {
        database.expect(&["resume"], 0, "Nothing is halted");
        database.sql("DELETE FROM semantic_retry.replicas");
        let (sender, changes) = mpsc::channel();
        let start = |_| {
            let mut command = Command::new(env::current_exe().unwrap());
            command.env("BENCH_REPLICAS_OF", route.url());
            let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            let (lines, sender) = (BufReader::new(process.stdout.take().unwrap()), sender.clone());
            thread::spawn(move || {
                for line in lines.lines().map_while(Result::ok) {
                    let (is_halted, time) = line.split_once(' ').unwrap();
                    let _ = sender.send((is_halted == "true", time.parse().unwrap()));
                }
            });
            process
        };
        let processes = (0..PROCESSES).map(start).collect();
        let fleet =
            Self { database: database.clone(), processes, changes, is_halted: false.into() };
        fleet.arrival(false);
        eventually(|| database.replica_states() == ["current"; REPLICAS]);
        fleet
    }

    /// Halts or resumes, whichever is a change, and tells whether it was a halt.
    fn edit(&self) -> bool {
        let is_halt = !self.is_halted.get();
        self.is_halted.set(is_halt);
        self.database.expect(&[if is_halt { "halt" } else { "resume" }], 0, "Saved");
        is_halt
    }

    /// When the last replica had the next change in force.
    fn arrival(&self, is_halt: bool) -> f64 {
        let arrival = |_| {
            let (is_halted, time) = self.changes.recv_timeout(Duration::from_secs(60)).unwrap();
            assert_eq!(is_halted, is_halt, "a replica's calls do not follow the edit");
            time
        };
        (0..REPLICAS).map(arrival).fold(0.0, f64::max)
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        // It closes the process's input first.
        self.processes.iter_mut().for_each(|process| _ = process.wait());
    }
}

#[retry(policy = "periodic(100ms).max_retries(3)", rerun, rule = "payments")]
fn charge_card() -> io::Result<()> {
    Err(io::ErrorKind::ConnectionRefused.into())
}

/// One process's share of the fleet. It prints each change, until its input is closed.
fn run_replicas(url: &str) {
    let start = |_| {
        let registry = Registry::new();
        let (observed, calling) = (registry.clone(), registry.clone());
        registry.on_change(move |_| {
            println!("{} {}", observed.enter(test_support::halt::is_halted), now())
        });
        thread::spawn(move || {
            loop {
                let _ = calling.enter(charge_card);
                thread::sleep(Duration::from_millis(100));
            }
        });
        registry.watch(Source::new("prod").store_url(url)).unwrap().on_error(|_| {})
    };
    let _watches: Vec<_> = (0..REPLICAS / PROCESSES).map(start).collect();
    io::stdin().lines().for_each(drop);
}

/// In seconds, on the clock that the server and all processes share.
fn now() -> f64 {
    UNIX_EPOCH.elapsed().unwrap().as_secs_f64()
}

fn median_and_slowest(mut times: Vec<f64>) -> [f64; 2] {
    times.sort_by(f64::total_cmp);
    [times[times.len() / 2], times[times.len() - 1]]
}

fn log_times(cluster: &Cluster, text: &str) -> Vec<f64> {
    let log = cluster.log();
    log.lines().filter(|it| it.contains(text)).filter_map(first_number).collect()
}

fn processor_seconds(cluster: &Cluster) -> f64 {
    sum_over_processes(cluster, "schedstat", "") / 1e9
}

/// A page that processes share counts once.
fn memory_in_kib(cluster: &Cluster) -> f64 {
    sum_over_processes(cluster, "smaps_rollup", "Pss:")
}

/// Of the number after `label`, in a `file` that Linux keeps for each process of the server.
fn sum_over_processes(cluster: &Cluster, file: &str, label: &str) -> f64 {
    let read = |id| {
        let text = fs::read_to_string(format!("/proc/{id}/{file}")).ok()?;
        first_number(text.split_once(label)?.1)
    };
    let numbers = cluster.processes().into_iter().filter_map(read);
    numbers.reduce(|sum, it| sum + it).unwrap_or(f64::NAN)
}

fn first_number(text: &str) -> Option<f64> {
    text.split_whitespace().next()?.parse().ok()
}

/// The processes that wanted a core, on average over the last minute.
fn load() -> f64 {
    first_number(&fs::read_to_string("/proc/loadavg").unwrap()).unwrap()
}
