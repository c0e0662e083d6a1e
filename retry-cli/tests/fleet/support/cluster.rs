//! A throwaway server, for those who kill it or set it up differently.

use super::{database::Database, eventually, program, succeed, variable};
use std::{
    fs::{self, File},
    io::Write,
    net::TcpListener,
    os::unix::{
        fs::{MetadataExt, PermissionsExt, chown},
        process::CommandExt,
    },
    path::PathBuf,
    process::{self, Child, Command},
    sync::atomic::{AtomicU32, Ordering},
};

/// Killed and removed when dropped.
pub struct Cluster {
    pub database: Database,
    folder: PathBuf,
    server: Option<Child>,
}

impl Cluster {
    /// It is not yet started. `settings` are lines of `postgresql.conf`, and `login` is a method of
    /// `pg_hba.conf`.
    pub fn new(login: &str, settings: &str) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name = format!("own-{}-{}", process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let folder = PathBuf::from(variable("POSTGRES_FOLDER")).join(name);
        let database = Database::named_by("DATABASE_URL").on_port(free_port());
        let mut initdb = as_owner("initdb");
        initdb.args(["--username=test", "--pwfile=password", "--no-sync", "--no-locale"]);
        succeed(initdb.args(["--encoding=UTF8", "--auth", login]).arg(&folder));
        let cluster = Self { database, folder, server: None };
        let address = "listen_addresses = '127.0.0.1'\nunix_socket_directories = ''";
        cluster.write("postgresql.auto.conf", &format!("{address}\n{settings}\n"));
        cluster
    }

    /// Writes a file into the data folder, for the server's eyes only.
    pub fn write(&self, name: &str, text: &str) {
        let (path, owner) = (self.folder.join(name), fs::metadata(&self.folder).unwrap());
        File::create(&path).unwrap().write_all(text.as_bytes()).unwrap();
        fs::set_permissions(&path, PermissionsExt::from_mode(0o600)).unwrap();
        chown(&path, Some(owner.uid()), Some(owner.gid())).unwrap();
    }

    /// Returns once it takes connections.
    pub fn start(&mut self) {
        eventually(|| {
            // A start fails for as long as a process of the killed server is left.
            if self.server.as_mut().is_none_or(|it| it.try_wait().unwrap().is_some()) {
                let log = File::options().append(true).create(true).open(self.folder.join("log"));
                let mut server = as_owner("postgres");
                server.arg("-D").arg(&self.folder).arg(format!("--port={}", self.database.port));
                self.server = Some(server.stderr(log.unwrap()).spawn().unwrap());
            }
            // Its first line is the server's process, and its last the server's state.
            let state = fs::read_to_string(self.folder.join("postmaster.pid")).unwrap_or_default();
            let id = self.server.as_ref().unwrap().id();
            state.starts_with(&format!("{id}\n")) && state.trim_end().ends_with("ready")
        });
    }

    /// Sends SIGKILL to each of the server's processes, so that none says goodbye.
    pub fn kill(&mut self) {
        let ids: Vec<_> = self.processes().iter().rev().map(u32::to_string).collect();
        if let Some(mut server) = self.server.take() {
            // Stopped first, or it would act on the death of the others. Some may have ended already.
            let script = r#"kill -STOP "$0"; kill -KILL "$@""#;
            let mut kill = Command::new("sh");
            kill.args(["-c", script, &server.id().to_string()]).args(ids).output().unwrap();
            server.wait().unwrap();
        }
    }

    /// The server's first process, and then those that it has started.
    pub fn processes(&self) -> Vec<u32> {
        let Some(first) = self.server.as_ref().map(Child::id) else { return Vec::new() };
        let entries = fs::read_dir("/proc").unwrap().flatten();
        let all = entries.filter_map(|it| it.file_name().to_str()?.parse().ok());
        let is_child = |id: &u32| {
            let status = fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default();
            status.contains(&format!("\nPPid:\t{first}\n"))
        };
        [first].into_iter().chain(all.filter(is_child)).collect()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.join("log")).unwrap()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if let Some(mut server) = self.server.take() {
            // Unlike a kill, this frees its shared memory.
            let mut stop = as_owner("pg_ctl");
            let _ = stop.args(["stop", "--mode=immediate", "-W", "-D"]).arg(&self.folder).output();
            let _ = server.wait();
        }
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// The server refuses to run as root.
fn as_owner(name: &str) -> Command {
    let (folder, mut command) = (variable("POSTGRES_FOLDER"), program(name));
    let owner = fs::metadata(&folder).unwrap();
    command.current_dir(folder).uid(owner.uid());
    command
}

/// Below the ports that the system hands out, so that no connection takes it while the server is down.
fn free_port() -> u16 {
    let is_free = |port: &u16| TcpListener::bind(("127.0.0.1", *port)).is_ok();
    std::iter::repeat_with(|| fastrand::u16(10_000..20_000)).find(is_free).unwrap()
}
