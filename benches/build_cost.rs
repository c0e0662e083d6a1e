//! What the library costs a build: 200 annotated async functions over bare ones, beside backon, and
//! a cold build of the default features beside syn with Tokio's timer.
//!
//! Times are the processor's, user and system, and the best of several builds.

mod support;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};
use support::{header, row};

const FUNCTIONS: usize = 200;
const SIGNATURE: &str = "async fn function_@(input: u64) -> io::Result<u64>";
const BODY: &str = "work(input + @).await";
const TOKIO: &str = r#"tokio = { version = "1", features = ["rt", "time"] }"#;

struct Project(PathBuf);

impl Project {
    fn new(name: &str, dependencies: &str) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        fs::create_dir_all(folder.join("src")).unwrap();
        let package = format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n[workspace]");
        let profile = "[profile.release]\nstrip = true";
        fs::write(
            folder.join("Cargo.toml"),
            format!("{package}\n{profile}\n[dependencies]\n{dependencies}\n"),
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

    fn build_cold(&self) -> f64 {
        let _ = fs::remove_dir_all(self.0.join("target"));
        self.build("fn main() {}", "dev")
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
        each(&|n| if n < wrapped { template.into() } else { format!("{SIGNATURE} {{ {BODY} }}\n") }),
        each(&|_| "|input| Box::pin(function_@(input)),".into()),
    )
}

fn annotated_functions(ours: &str) {
    const POLICY: &str = "exponential(200ms).clamp(100ms, 5s).with_jitter(15%).max_retries(5)";
    const BACKOFF: &str =
        "backon::ExponentialBuilder::new().with_min_delay(std::time::Duration::from_millis(200))
        .with_max_delay(std::time::Duration::from_secs(5)).with_jitter().with_max_times(5)";
    let backon = r#"backon = { version = "1", default-features = false, features = ["std", "tokio-sleep"] }"#;
    let project = Project::new("annotated", &format!("{ours}\n{backon}\n{TOKIO}"));
    let templates = [
        format!("#[semantic_retry::retry(policy = {POLICY:?}, rerun)] {SIGNATURE} {{ {BODY} }}\n"),
        format!(
            "{SIGNATURE} {{ backon::Retryable::retry(|| async {{ {BODY} }}, {BACKOFF}).await }}\n"
        ),
    ];
    let kilobytes = |program: &str| {
        project.build(program, "release");
        fs::metadata(project.0.join("target/release/annotated")).unwrap().len() as f64 / 1000.0
    };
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

fn cold_build(ours: &str) {
    let baseline = format!("syn = {{ version = \"3\", features = [\"full\"] }}\n{TOKIO}");
    let projects = [Project::new("cold-ours", ours), Project::new("cold-baseline", &baseline)];
    let [ours, baseline] = best_of(3, || projects.each_ref().map(Project::build_cold));
    header(&["Cold debug build", "default features", "syn `full` and Tokio's timer", "Ratio"]);
    row(&[
        "processor time".into(),
        format!("{ours:.1} s"),
        format!("{baseline:.1} s"),
        format!("{:.2}", ours / baseline),
    ]);
}

fn main() {
    let ours = format!("semantic-retry = {{ path = {:?} }}", env!("CARGO_MANIFEST_DIR"));
    annotated_functions(&ours);
    cold_build(&ours);
}
