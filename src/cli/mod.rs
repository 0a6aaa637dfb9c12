//! The command line: one definition, and one file for each command.

mod arguments;
mod completions;
mod definition;
mod explain;
mod fix;
mod history;
mod output;
mod patterns;
mod report;
mod run;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::engine::{self, NotFound};
use crate::report::Console;
use crate::settings::{Layer, Settings};
use arguments::CommandLine;
use definition::OwnCommand;
use output::{print, warn};

/// Runs the command line, and returns the exit code.
pub fn main() -> u8 {
    let mut arguments = std::env::args_os();
    let program = PathBuf::from(arguments.next().unwrap_or_default());
    dispatch(&program, arguments.collect()).unwrap_or_else(|error| {
        Console::default().tell(&format!("{error:#}"));
        match error.is::<NotFound>() {
            true => NotFound::EXIT_CODE,
            false => 1,
        }
    })
}

fn dispatch(program: &Path, arguments: Vec<OsString>) -> Result<u8> {
    if let Some(name) = engine::known_name(program) {
        return run::run(Layer::default(), Some(name), arguments);
    }
    let (options, line) = match arguments::parse(arguments) {
        Ok(parsed) => parsed,
        Err(error) if error.use_stderr() => anyhow::bail!(arguments::describe_mistake(&error)),
        Err(help) => return print(&help.render().ansi().to_string()).map(|()| 0),
    };
    let (command, chdir) = match line {
        CommandLine::Engine(arguments) => return run::run(options, None, arguments),
        CommandLine::Own { command, directory } => (command, directory),
    };
    let directory = chdir.as_deref().unwrap_or(Path::new("."));
    let settings = || Settings::load(options.clone(), directory).inspect(|s| warn(&s.warnings));
    let answer = match command {
        OwnCommand::Fix(args) => return fix::run(args, options, chdir.as_deref()),
        OwnCommand::Patterns(command) => return patterns::run(command, &settings()?),
        OwnCommand::Explain(args) if args.last || args.last_failure => {
            let past = history::read(&settings()?, directory, args.choice)?;
            history::last(past, args.last_failure, args.format)
        }
        OwnCommand::Explain(args) => explain::run(args.file, args.format, &settings()?, directory),
        OwnCommand::History { format, choice } => {
            history::read(&settings()?, directory, choice).map(|past| history::list(past, format))
        }
        OwnCommand::Report { file, format } => report::run(&file, format),
        OwnCommand::Completions { shell, line } => completions::run(shell, line),
    };
    print(&answer?).map(|()| 0)
}
