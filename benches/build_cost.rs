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

/// A program of `FUNCTIONS` functions, each made from `template` with its own number for `@`.
fn program(template: &str) -> String {
    let each = |pattern: &str| {
        (0..FUNCTIONS).map(|n| pattern.replace('@', &n.to_string())).collect::<String>()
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
        each(template),
        each("|input| Box::pin(function_@(input)),"),
    )
}

fn annotated_functions(ours: &str) {
    const SIGNATURE: &str = "async fn function_@(input: u64) -> io::Result<u64>";
    const POLICY: &str = "exponential(200ms).clamp(100ms, 5s).with_jitter(15%).max_retries(5)";
    const BACKOFF: &str =
        "backon::ExponentialBuilder::new().with_min_delay(std::time::Duration::from_millis(200))
        .with_max_delay(std::time::Duration::from_secs(5)).with_jitter().with_max_times(5)";
    let backon = r#"backon = { version = "1", default-features = false, features = ["std", "tokio-sleep"] }"#;
    let project = Project::new("annotated", &format!("{ours}\n{backon}\n{TOKIO}"));
    let programs = [
        format!("{SIGNATURE} {{ work(input + @).await }}\n"),
        format!("#[semantic_retry::retry(policy = {POLICY:?}, rerun)] {SIGNATURE} {{ work(input + @).await }}\n"),
        format!("{SIGNATURE} {{ backon::Retryable::retry(|| async {{ work(input + @).await }}, {BACKOFF}).await }}\n"),
    ]
    .map(|template| program(&template));

    let mut best = [[f64::INFINITY; 3]; 3];
    for _ in 0..4 {
        for (index, program) in programs.iter().enumerate() {
            let [debug, release] =
                ["dev", "release"].map(|profile| project.build(program, profile));
            let binary = project.0.join("target/release/annotated");
            let kilobytes = fs::metadata(binary).unwrap().len() as f64 / 1000.0 / FUNCTIONS as f64;
            for (best, figure) in best.iter_mut().zip([kilobytes, debug, release]) {
                best[index] = best[index].min(figure);
            }
        }
    }
    header(&["200 async functions, over bare ones", "`rerun`", "backon", "Ratio"]);
    let labels = [("code for each", "KB"), ("debug build", "s"), ("release build", "s")];
    for ((label, unit), [bare, ours, peer]) in labels.into_iter().zip(best) {
        let added = |figure: f64| format!("+{:.2} {unit}", figure - bare);
        row(&[
            label.into(),
            added(ours),
            added(peer),
            format!("{:.2}", (ours - bare) / (peer - bare)),
        ]);
    }
}

fn cold_build(ours: &str) {
    let baseline = format!("syn = {{ version = \"3\", features = [\"full\"] }}\n{TOKIO}");
    let projects = [Project::new("cold-ours", ours), Project::new("cold-baseline", &baseline)];
    let rounds = (0..3).map(|_| projects.each_ref().map(Project::build_cold));
    let [ours, baseline] = rounds.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1])]).unwrap();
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
