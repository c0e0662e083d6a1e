//! Runs the tests in `page` inside headless Chromium, and prints what they report.
//!
//! Its one argument is the page's `.wasm` file. `$CHROMIUM` names the browser.

mod server;

use anyhow::{Context, Result, bail};
use std::{
    env, fs,
    os::unix::fs::MetadataExt,
    process::{Command, Stdio},
    sync::mpsc::{self, Receiver},
    time::Duration,
};
use wasm_bindgen_cli_support::Bindgen;

/// The request is synchronous, so that a panic's message is sent before the module aborts.
const INDEX: &str = r#"<!doctype html><script type="module">
globalThis.report = (line) => {
  const request = new XMLHttpRequest();
  request.open("POST", "/report", false);
  request.send(line);
};
import("./page.js")
  .then(async (page) => {
    await page.default({ module_or_path: "page_bg.wasm" });
    await page.run(location.origin, "OTHER_ORIGIN");
  })
  .then(() => report("done"), (error) => report(`FAILED: ${error}`));
</script>"#;

fn main() -> Result<()> {
    let module = env::args().nth(1).context("give the path of page.wasm")?;
    let (site, profile) = (tempfile::tempdir()?, tempfile::tempdir()?);
    Bindgen::new().input_path(module).web(true)?.generate(site.path())?;

    let (sender, reports) = mpsc::channel();
    let [origin, other_origin] = server::start(site.path(), sender)?;
    fs::write(site.path().join("index.html"), INDEX.replace("OTHER_ORIGIN", &other_origin))?;

    let program = env::var("CHROMIUM").unwrap_or_else(|_| "chromium".into());
    let is_root = site.path().metadata()?.uid() == 0;
    let mut browser = Command::new(&program)
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update"])
        .args(["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"])
        // Chromium does not start as root with its sandbox on.
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .arg(format!("{origin}/index.html"))
        .stderr(Stdio::null())
        .spawn()
        .with_context(|| format!("cannot start `{program}`"))?;
    let outcome = print_until_done(&reports);
    browser.kill()?;
    browser.wait()?;
    outcome
}

fn print_until_done(reports: &Receiver<String>) -> Result<()> {
    loop {
        let line = reports.recv_timeout(Duration::from_secs(60)).context("the page went silent")?;
        if line.starts_with("FAILED") {
            bail!(line);
        }
        println!("{line}");
        if line == "done" {
            return Ok(());
        }
    }
}
