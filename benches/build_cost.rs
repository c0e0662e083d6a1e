//! What the library costs a build, beside backon.
//!
//! `cargo bench --bench build_cost` runs every part, and `-- size`, `-- cold` or `-- functions` one.
//!
//! | Part | Measures |
//! |---|---|
//! | `size` | the bytes that one `rerun` function adds to a small program's stripped release build |
//! | `cold` | that program's cold debug build, over the program alone |
//! | `functions` | the size and build time of 200 `rerun` functions, over bare ones |
//!
//! The small program runs under `#[tokio::main]`, with Tokio's `macros`, `rt-multi-thread` and `time`,
//! and uses Tokio's timer itself. So the runtime, the timer and the macros' parser, syn, are part of
//! the program alone, and what is counted is what retrying adds.
//!
//! Times are the processor's, user and system, and the best of several builds.
//!
//! Core is built twice: for the program, and without its runtime for the macros. backon has no macro
//! crate to build.

use bench_support::{header, row};
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

const FUNCTIONS: usize = 200;
const SIGNATURE: &str = "async fn function_@(input: u64) -> io::Result<u64>";
const BODY: &str = "work(input + @).await";
const POLICY: &str = "exponential(200ms).clamp(100ms, 5s).with_jitter(15%).max_retries(5)";
const BACKOFF: &str =
    "backon::ExponentialBuilder::new().with_min_delay(std::time::Duration::from_millis(200))
    .with_max_delay(std::time::Duration::from_secs(5)).with_jitter().with_max_times(5)";

const TOKIO: &str =
    r#"tokio = { version = "1", features = ["macros", "rt-multi-thread", "time"] }"#;
const BACKON: &str =
    r#"backon = { version = "1", default-features = false, features = ["std", "tokio-sleep"] }"#;
const DEFAULT_FEATURES: &str = "default-features = true";
const FEWEST_FEATURES: &str = r#"default-features = false, features = ["macros", "tokio"]"#;

fn ours(features: &str) -> String {
    format!("semantic-retry = {{ path = {:?}, {features} }}", env!("CARGO_MANIFEST_DIR"))
}

// A function's source in three forms. `@` stands for its number.

fn bare_function() -> String {
    format!("{SIGNATURE} {{ {BODY} }}\n")
}

fn rerun_function() -> String {
    format!("#[semantic_retry::retry(policy = {POLICY:?}, rerun)] {}", bare_function())
}

fn backon_function() -> String {
    format!("{SIGNATURE} {{ backon::Retryable::retry(|| async {{ {BODY} }}, {BACKOFF}).await }}\n")
}

struct Project(PathBuf);

impl Project {
    /// A package that depends on Tokio and on `dependencies`.
    fn new(name: &str, dependencies: &str) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        fs::create_dir_all(folder.join("src")).unwrap();
        let package = "[package]\nname = \"program\"\nedition = \"2024\"\n[workspace]";
        let profile = "[profile.release]\nstrip = true";
        fs::write(
            folder.join("Cargo.toml"),
            format!("{package}\n{profile}\n[dependencies]\n{TOKIO}\n{dependencies}\n"),
        )
        .unwrap();
        fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.lock"), folder.join("Cargo.lock"))
            .unwrap();
        Self(folder)
    }

    /// Builds `main`, and gives the seconds of processor time that it took.
    fn build(&self, main: &str, profile: &str) -> f64 {
        fs::write(self.0.join("src/main.rs"), main).unwrap();
        let output = Command::new("bash")
            .args(["-c", "TIMEFORMAT='%U %S'; time \"$@\"", "-", env!("CARGO")])
            .args(["build", "--quiet", "--target-dir", "target", "--profile", profile])
            .envs([("CARGO_INCREMENTAL", "0"), ("LC_ALL", "C")])
            .current_dir(&self.0)
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{report}");
        report
            .lines()
            .last()
            .unwrap()
            .split(' ')
            .map(|seconds| seconds.parse::<f64>().unwrap())
            .sum()
    }

    fn build_cold(&self, main: &str) -> f64 {
        let _ = fs::remove_dir_all(self.0.join("target"));
        self.build(main, "dev")
    }

    /// The size of the stripped release build of `main`.
    fn kilobytes(&self, main: &str) -> f64 {
        self.build(main, "release");
        fs::metadata(self.0.join("target/release/program")).unwrap().len() as f64 / 1000.0
    }
}

/// The small program, around one function.
fn small_program(function: &str) -> String {
    format!(
        "use std::{{hint::black_box, io, time::Duration}};
        async fn work(input: u64) -> io::Result<u64> {{
            tokio::time::sleep(Duration::from_millis(input)).await;
            black_box(Ok(input))
        }}
        {}
        #[tokio::main]
        async fn main() {{ println!(\"{{:?}}\", function_1(black_box(1)).await); }}",
        function.replace('@', "1"),
    )
}

fn size() {
    let kilobytes = |name, dependency: &str, function: String| {
        Project::new(name, dependency).kilobytes(&small_program(&function))
    };
    let alone = kilobytes("size-alone", "", bare_function());
    let default = kilobytes("size-default", &ours(DEFAULT_FEATURES), rerun_function());
    let backon = kilobytes("size-backon", BACKON, backon_function());
    header(&["Stripped release build", "The program alone", "default features", "backon"]);
    let added = |size: f64| format!("{:+.0} KB", size - alone);
    row(&["one `rerun` function".into(), format!("{alone:.0} KB"), added(default), added(backon)]);
}

fn cold() {
    let builds = [
        ("the program alone", "cold-alone", String::new(), bare_function()),
        ("default features", "cold-default", ours(DEFAULT_FEATURES), rerun_function()),
        ("only `macros` and `tokio`", "cold-fewest", ours(FEWEST_FEATURES), rerun_function()),
        ("backon", "cold-backon", BACKON.into(), backon_function()),
    ]
    .map(|(label, name, dependency, function)| {
        (label, Project::new(name, &dependency), small_program(&function))
    });
    let times = best_of(3, || builds.each_ref().map(|(_, project, main)| project.build_cold(main)));
    header(&["Cold debug build", "Processor time", "Over the program alone"]);
    for ((label, ..), time) in builds.iter().zip(times) {
        row(&[label.to_string(), format!("{time:.1} s"), format!("{:.2}×", time / times[0])]);
    }
}

/// A program of `FUNCTIONS` functions: `wrapped` from `template`, and the rest bare. Each has its
/// own number for `@`.
fn program(template: &str, wrapped: usize) -> String {
    let each = |pattern: &dyn Fn(usize) -> String| {
        (0..FUNCTIONS).map(|n| pattern(n).replace('@', &n.to_string())).collect::<String>()
    };
    format!(
        "use std::{{hint::black_box, io, pin::Pin}};
        #[inline(never)]
        async fn work(input: u64) -> io::Result<u64> {{ tokio::task::yield_now().await; black_box(Ok(input)) }}
        {}
        fn main() {{
            let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
            let calls: Vec<fn(u64) -> Pin<Box<dyn Future<Output = io::Result<u64>>>>> = vec![{}];
            runtime.block_on(async {{ for call in calls {{ call(1).await.unwrap(); }} }});
        }}",
        each(&|n| if n < wrapped { template.into() } else { bare_function() }),
        each(&|_| "|input| Box::pin(function_@(input)),".into()),
    )
}

fn functions() {
    let project = Project::new("functions", &format!("{}\n{BACKON}", ours(DEFAULT_FEATURES)));
    let templates = [rerun_function(), backon_function()];
    let kilobytes = |program: &str| project.kilobytes(program);
    let report = |label: &str, unit: &str, [ours, peer]: [f64; 2]| {
        let added = |figure: f64| format!("+{figure:.2} {unit}");
        row(&[label.into(), added(ours), added(peer), format!("{:.2}", ours / peer)]);
    };
    header(&["200 async functions, over bare ones", "`rerun`", "backon", "Ratio"]);

    let bare = kilobytes(&program("", 0));
    let sizes =
        templates.each_ref().map(|it| [1, FUNCTIONS].map(|count| kilobytes(&program(it, count))));
    let count = FUNCTIONS as f64;
    report("the binary, over 200", "KB", sizes.map(|[_, all]| (all - bare) / count));
    report("of which the first function, with the library", "KB", sizes.map(|[one, _]| one - bare));
    report("and each further one", "KB", sizes.map(|[one, all]| (all - one) / (count - 1.0)));

    let programs =
        [program("", 0), program(&templates[0], FUNCTIONS), program(&templates[1], FUNCTIONS)];
    for (label, profile) in [("debug build", "dev"), ("release build", "release")] {
        let [bare, ours, peer] =
            best_of(6, || programs.each_ref().map(|it| project.build(it, profile)));
        report(label, "s", [ours - bare, peer - bare]);
    }
}

fn best_of<const N: usize>(rounds: usize, round: impl Fn() -> [f64; N]) -> [f64; N] {
    let better = |best: [f64; N], next: [f64; N]| std::array::from_fn(|at| best[at].min(next[at]));
    (0..rounds).map(|_| round()).fold([f64::INFINITY; N], better)
}

fn main() {
    let parts: [(&str, fn()); 3] = [("size", size), ("cold", cold), ("functions", functions)];
    // Cargo adds `--bench`.
    let chosen: Vec<_> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    for name in &chosen {
        let is_known = parts.iter().any(|(part, _)| part == name);
        assert!(is_known, "unknown part `{name}`: choose `size`, `cold` or `functions`");
    }
    for (name, run) in parts {
        if chosen.is_empty() || chosen.iter().any(|it| it == name) {
            run();
        }
    }
}
