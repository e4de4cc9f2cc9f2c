//! A scratch folder with the commands on its PATH.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub struct Scratch(tempfile::TempDir);

/// A finished shell line.
#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A file of the repository.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder that starts as a copy of `sample/`.
    pub fn with_sample() -> Self {
        let scratch = Self::new();
        assert!(
            Command::new("cp").arg("-R").arg(project("sample/.")).arg(scratch.0.path()).status().unwrap().success()
        );
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    /// Writes documents without ids, so that they get 1, 2, 3 and so on.
    pub fn write_texts(&self, name: &str, texts: &[impl AsRef<str>]) -> &Self {
        let line = |text: &str| format!("{}\n", serde_json::json!({ "text": text }));
        self.write(name, texts.iter().map(|text| line(text.as_ref())).collect::<String>())
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// A line for bash, with `pipefail`, that is not yet started.
    pub fn command(&self, line: &str) -> Command {
        let commands = Path::new(env!("CARGO_BIN_EXE_query")).parent().unwrap();
        let mut command = Command::new("bash");
        command.args(["-o", "pipefail", "-c", line]).current_dir(&self.0).stdin(Stdio::null());
        command.env("PATH", format!("{}:{}", commands.display(), std::env::var("PATH").unwrap()));
        command
    }

    pub fn run(&self, line: &str) -> Run {
        let output = self.command(line).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Run { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Runs a line that must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> Run {
        let run = self.run(line);
        assert_eq!(run.code, 0, "{line}\n{}", run.stderr);
        run
    }

    /// Runs a line that must end with `code` and say each of `words`.
    #[track_caller]
    pub fn fails(&self, line: &str, code: i32, words: &[&str]) -> Run {
        let run = self.run(line);
        assert_eq!(run.code, code, "{line}\n{}", run.stderr);
        run.says(words)
    }

    /// The JSON lines that a successful line prints.
    #[track_caller]
    pub fn records(&self, line: &str) -> Vec<Value> {
        self.ok(line).stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Run {
    #[track_caller]
    pub fn says(self, words: &[&str]) -> Self {
        for word in words {
            assert!(self.stderr.contains(word), "{word:?} is not in: {}", self.stderr);
        }
        self
    }
}
