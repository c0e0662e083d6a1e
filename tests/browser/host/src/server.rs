//! A flaky HTTP server on loopback, which also serves the page and collects its reports.
//!
//! | Path | Answer |
//! |---|---|
//! | `/play/NAME/503,200` | the script's next step; the last one repeats |
//! | `/seen/NAME` | a line for each request to that script: its method and its body |
//! | `/report` | none; the body goes to the host |
//! | any other | that file of the site |

use anyhow::{Context, Result};
use std::{
    collections::HashMap,
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, mpsc::Sender},
    thread,
    time::{Duration, SystemTime},
};

struct Server {
    site: PathBuf,
    reports: Sender<String>,
    seen: Mutex<HashMap<String, Vec<String>>>,
}

/// Starts one server on two ports, which a browser takes for two origins, and gives those.
pub fn start(site: &Path, reports: Sender<String>) -> Result<[String; 2]> {
    let server = Arc::new(Server { site: site.into(), reports, seen: Mutex::default() });
    let listen = |server: Arc<Server>| -> Result<String> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let origin = format!("http://{}", listener.local_addr()?);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = Arc::clone(&server);
                // An error only closes the connection. Chromium opens some that it never uses.
                thread::spawn(move || server.answer(stream));
            }
        });
        Ok(origin)
    };
    Ok([listen(Arc::clone(&server))?, listen(server)?])
}

impl Server {
    fn answer(&self, mut stream: TcpStream) -> Result<()> {
        let (method, path, body) = read_request(&stream)?;
        let mut missing_bytes = 0;
        let (head, body) = match path.split('/').skip(1).collect::<Vec<_>>()[..] {
            ["play", name, script] => {
                let steps: Vec<_> = script.split(',').collect();
                let count = self.record(name, format!("{method} {body}"));
                let step = steps[count.min(steps.len()) - 1];
                missing_bytes = usize::from(step == "cut");
                (perform(step, &path), count.to_string().into())
            }
            ["seen", name] => {
                let seen = self.seen.lock().unwrap().get(name).cloned().unwrap_or_default();
                ("200 OK".into(), seen.join("\n").into())
            }
            ["report"] => {
                self.reports.send(body)?;
                ("200 OK".into(), Vec::new())
            }
            [file] => {
                let kind = match file.rsplit('.').next() {
                    Some("js") => "text/javascript",
                    Some("wasm") => "application/wasm",
                    _ => "text/html",
                };
                (format!("200 OK\r\ncontent-type: {kind}"), fs::read(self.site.join(file))?)
            }
            _ => ("404 Not Found".into(), Vec::new()),
        };
        // Chromium itself resends a request that fails on a reused connection, so none is reused.
        write!(stream, "HTTP/1.1 {head}\r\nconnection: close\r\ncache-control: no-store\r\n")?;
        write!(stream, "content-length: {}\r\n\r\n", body.len() + missing_bytes)?;
        Ok(stream.write_all(&body)?)
    }

    /// Gives the number of requests that the script has had.
    fn record(&self, name: &str, request: String) -> usize {
        let mut seen = self.seen.lock().unwrap();
        let requests = seen.entry(name.to_owned()).or_default();
        requests.push(request);
        requests.len()
    }
}

/// The status and the headers for one step of a script.
fn perform(step: &str, path: &str) -> String {
    match step {
        // With two lengths the response is malformed, which `fetch` reports as a network error.
        "broken" => "200 OK\r\ncontent-length: 999".into(),
        "cut" => "200 OK".into(),
        "slow" => {
            thread::sleep(Duration::from_secs(30));
            "200 OK".into()
        }
        "redirect" => format!("303 See Other\r\nlocation: {path}"),
        "wait-seconds" => "429 Too Many Requests\r\nretry-after: 1".into(),
        // There is no `Date`, so the page has to compare this with its own clock.
        "wait-until" => {
            let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(3));
            format!("429 Too Many Requests\r\nretry-after: {date}")
        }
        status => format!("{status} Scripted"),
    }
}

/// The method, the path and the body.
fn read_request(stream: &TcpStream) -> Result<(String, String, String)> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let mut words = head.first().context("no request")?.split(' ').map(str::to_owned);
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body)?;
    Ok((words.next().context("no method")?, words.next().context("no path")?, body))
}
