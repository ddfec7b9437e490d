//! A Redis and a PostgreSQL of our own, on free loopback ports, with their files in one
//! temporary folder.

mod cores;
mod process;
mod redis;

use std::fs::{self, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rustix::thread::sched_setaffinity;
use tempfile::TempDir;

pub use cores::Cores;
use process::Process;
use redis::Redis;

const HOST: &str = "127.0.0.1";

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65_534;

/// The folder, with an empty database in it.
pub struct Site {
    folder: TempDir,
    postgres_programs: PathBuf,
    /// Keeps the machine's other users out of the servers.
    password: String,
    user: Option<u32>,
}

/// Both servers, running until this is dropped.
pub struct Servers {
    pub redis: Redis,
    pub postgres_url: String,
    _postgres: Process,
}

impl Site {
    pub fn create() -> Result<Self> {
        let site = Self {
            postgres_programs: postgres_programs()?,
            folder: tempfile::Builder::new()
                .prefix("stampede-validation-")
                .permissions(Permissions::from_mode(0o700))
                .tempdir()?,
            password: format!("{:032x}", rand::random::<u128>()),
            user: rustix::process::geteuid().is_root().then_some(NOBODY),
        };
        fs::write(site.path("password"), &site.password)?;
        chown(site.path("password"), site.user, site.user)?;
        chown(&site.folder, site.user, site.user)?;
        let initdb = site
            .command(site.postgres_programs.join("initdb"))
            .args(["--pgdata=data", "--username=player", "--pwfile=password"])
            .args(["--auth=password", "--no-locale", "--no-sync"])
            .output()
            .with_context(|| format!("cannot run initdb in {}", site.path("").display()))?;
        let complaint = String::from_utf8_lossy(&initdb.stderr);
        ensure!(initdb.status.success(), "initdb failed:\n{complaint}");
        Ok(site)
    }

    /// Leaves this thread on the cores that are not the database's.
    pub async fn start(&self, connections: usize, cores: &Cores) -> Result<Servers> {
        // A child inherits the cores of the thread that starts it.
        sched_setaffinity(None, &cores.database)?;
        let (postgres, postgres_url) = self.start_postgres(connections).await?;
        sched_setaffinity(None, &cores.others)?;
        let redis = Redis::start(self).await?;
        Ok(Servers {
            redis,
            postgres_url,
            _postgres: postgres,
        })
    }

    async fn start_postgres(&self, connections: usize) -> Result<(Process, String)> {
        let port = free_port()?;
        let mut command = self.command(self.postgres_programs.join("postgres"));
        command
            .args(["-D", "data", "-h", HOST, "-p", &port.to_string()])
            .args(["--unix_socket_directories=", "--fsync=off", "--jit=off"])
            .arg("--superuser_reserved_connections=0")
            .arg(format!("--max_connections={connections}"));
        let mut process = Process::spawn(&mut command, self.path("postgres.log"))?;
        process.wait_for("ready to accept connections").await?;
        let url = format!("postgres://player:{}@{HOST}:{port}/postgres", self.password);
        Ok((process, url))
    }

    fn command(&self, program: PathBuf) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).env("LC_ALL", "C");
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

/// Debian keeps the server's programs off the PATH, in a folder for each version.
fn postgres_programs() -> Result<PathBuf> {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten();
    (versions.flatten().map(|version| version.path().join("bin")))
        .filter(|programs| programs.join("initdb").exists())
        .max()
        .context("no PostgreSQL under /usr/lib/postgresql: apt-get install postgresql")
}

fn free_port() -> Result<u16> {
    Ok(TcpListener::bind((HOST, 0))?.local_addr()?.port())
}
