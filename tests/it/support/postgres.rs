//! A PostgreSQL server on a free loopback port. For `full::` tests.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use regex::bytes::{NoExpand, Regex};

use super::{Cmd, Process, Project, tool};

const NOBODY: u32 = 65534;

pub struct Postgres {
    psql: PathBuf,
    _process: Process,
}

impl Postgres {
    /// Starts one, and gives its address to `project` in the `PG` variables.
    #[track_caller]
    pub fn serving(project: &mut Project) -> Self {
        let data = project.beside("postgres-data");
        fs::create_dir(&data).unwrap();
        let mut programs = tool("postgresql-18.6");
        // It refuses to run as root, and another user may be unable to reach the tools' folder.
        let is_root = data.metadata().unwrap().uid() == 0;
        if is_root {
            programs = relocate(project, &programs);
            chown(&data, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        project.set_env("PGHOST", "127.0.0.1");
        project.set_env("PGPORT", port.to_string());
        project.set_env("PGUSER", "postgres");
        project.set_env("PGPASSWORD", "unchecked");
        project.set_env("PGSSLMODE", "disable");
        let program = |name, arguments| {
            let program = project.program(programs.join("bin").join(name), arguments);
            let mut program = program.env("PGDATA", &data);
            if is_root {
                program.command.uid(NOBODY).gid(NOBODY);
            }
            program
        };
        program("initdb", "--no-sync --auth=trust --username=postgres")
            .run()
            .exited(0);
        let mut process = program("postgres", "-F -h 127.0.0.1 -k ''").spawn();
        process.wait_for_stderr("ready to accept connections");
        Self {
            psql: programs.join("bin/psql"),
            _process: process,
        }
    }

    /// A session that reads SQL from stdin, and prints bare values.
    pub fn session(&self, project: &Project) -> Cmd {
        project.program(&self.psql, "--no-align --tuples-only --set ON_ERROR_STOP=1")
    }

    #[track_caller]
    pub fn query(&self, project: &Project, sql: &str) -> String {
        let run = self.session(project).input(sql).run();
        run.exited(0).stdout.trim().to_owned()
    }
}

/// Copies an installation into the project. The server's programs hold their folder's path, so the
/// new one is written over it, padded with slashes to the same length.
fn relocate(project: &Project, installed: &Path) -> PathBuf {
    let (old, new) = (installed.canonicalize().unwrap(), project.beside("pg"));
    project
        .program("cp", "-R")
        .arg(&old)
        .arg(&new)
        .run()
        .exited(0);
    let old = old.to_str().unwrap();
    let padded = format!("{:/>1$}", new.to_str().unwrap(), old.len());
    assert_eq!(padded.len(), old.len(), "TMPDIR is too long");
    let old = Regex::new(&regex::escape(old)).unwrap();
    for program in ["bin/initdb", "bin/postgres"].map(|name| new.join(name)) {
        let bytes = fs::read(&program).unwrap();
        fs::write(
            program,
            old.replace_all(&bytes, NoExpand(padded.as_bytes())),
        )
        .unwrap();
    }
    new
}
