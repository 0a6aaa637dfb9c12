//! Separates tfw's own arguments from the engine's.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser, Subcommand};

use super::definition::{Cli, OwnCommand};
use crate::engine::chdir_of;
use crate::settings::Layer;

/// What a command line asks for: a command of tfw's own, or one of the engine's.
pub enum CommandLine {
    Own {
        command: OwnCommand,
        /// Where a `-chdir` before the command points.
        directory: Option<PathBuf>,
    },
    Engine(Vec<OsString>),
}

/// Reads the arguments that follow the program's name into tfw's options and a command.
pub fn parse(mut arguments: Vec<OsString>) -> Result<(Layer, CommandLine), clap::Error> {
    let mut rest = arguments.split_off(count_options(&arguments));
    if rest.first().is_some_and(|first| first == "--") {
        rest.remove(0);
    }
    let directory = rest.first().and_then(|first| chdir_of(first));
    let from_command = rest.iter().skip(usize::from(directory.is_some()));
    let name = from_command.clone().next().and_then(|name| name.to_str());
    let is_fix = name == Some("fix");
    if name.is_some_and(OwnCommand::has_subcommand) {
        let mut own = from_command.clone().take_while(|word| *word != "--");
        if own.any(|word| chdir_of(word).is_some()) {
            let message = "-chdir goes before the command";
            return Err(clap::Error::raw(ErrorKind::UnknownArgument, message));
        }
        arguments.extend(from_command.cloned());
    } else if let [.., option, value] = &arguments[..]
        && ["init", "plan", "apply", "destroy"]
            .iter()
            .any(|command| value == command)
        && name.is_none_or(|name| name.starts_with('-'))
    {
        let (option, value) = (option.display(), value.display());
        let message = format!("{option} needs a value before the command `{value}`");
        return Err(clap::Error::raw(ErrorKind::InvalidValue, message));
    } else if arguments.is_empty() {
        return Ok((Layer::default(), CommandLine::Engine(rest)));
    }
    let cli =
        Cli::try_parse_from(std::iter::once(&"tfw".into()).chain(&arguments)).map_err(|error| {
            misplaced_plan_flag(&arguments)
                .filter(|_| is_fix)
                .unwrap_or(error)
        })?;
    let line = match cli.command {
        Some(command) => CommandLine::Own { command, directory },
        None => CommandLine::Engine(rest),
    };
    Ok((cli.options, line))
}

/// The error for one of the engine's flags before `--`, of which clap would name only a letter.
fn misplaced_plan_flag(arguments: &[OsString]) -> Option<clap::Error> {
    let words = arguments.iter().filter_map(|word| word.to_str());
    let name = (words.take_while(|word| *word != "--"))
        .filter_map(|word| word.strip_prefix('-')?.split('=').next())
        .find(|name| name.len() > 1 && name.starts_with(char::is_alphabetic))?;
    let message = format!(
        "`tfw fix` has no option `-{name}`: its own have two dashes, and flags for its plans go after `--`"
    );
    Some(clap::Error::raw(ErrorKind::UnknownArgument, message))
}

/// Counts the leading arguments that are tfw's options. The engine's own global options have one
/// dash, so each with two is taken for tfw's.
fn count_options(arguments: &[OsString]) -> usize {
    let takes_next = |option: clap::Arg| !option.is_require_equals_set();
    let mut count = 0;
    while let Some(argument) = arguments.get(count) {
        match argument.to_string_lossy().strip_prefix("--") {
            None | Some("") => break,
            Some(name) => count += 1 + usize::from(find_option(name).is_some_and(takes_next)),
        }
    }
    count.min(arguments.len())
}

pub fn find_option(name: &str) -> Option<clap::Arg> {
    let definition = Cli::command();
    let mut options = definition.get_arguments();
    options.find(|o| o.get_long() == Some(name)).cloned()
}

/// Clap's message as a cause and a remedy.
pub fn describe_mistake(error: &clap::Error) -> String {
    let text = error.render().to_string();
    let on_one_line = |paragraph: &str| Vec::from_iter(paragraph.split_whitespace()).join(" ");
    let mut paragraphs = text.split("\n\n").map(on_one_line);
    let cause = paragraphs.next().unwrap_or_default();
    let cause = cause.trim_start_matches("error: ");
    let similar = paragraphs.find_map(|paragraph| {
        let tip = paragraph.strip_prefix("tip: a similar ")?;
        let (_, name) = tip.split_once(": ")?;
        Some(format!("Did you mean {}? ", name.split(" tip:").next()?))
    });
    let unexpected = (error.get(ContextKind::InvalidArg).map(ToString::to_string))
        .filter(|_| error.kind() == ErrorKind::UnknownArgument);
    let misplaced = unexpected.and_then(|word| find_option(word.strip_prefix("--")?));
    let tip = misplaced.map(|_| "It goes before the command. ".to_owned());
    format!(
        "{cause}\n{}See `tfw --help`.",
        tip.or(similar).unwrap_or_default()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_line(line: &str) -> Result<(Layer, CommandLine), clap::Error> {
        parse(line.split(' ').map(OsString::from).collect())
    }

    #[test]
    fn options_end_at_the_engines_first_argument() {
        let line = "--max-attempts 3 --quiet -chdir=x apply --quiet=false";
        let Ok((options, CommandLine::Engine(rest))) = parse_line(line) else {
            panic!("not taken for the engine's");
        };
        assert_eq!((options.max_attempts, options.quiet), (Some(3), Some(true)));
        assert_eq!(rest, ["-chdir=x", "apply", "--quiet=false"]);
    }

    #[test]
    fn an_own_command_may_follow_chdir() {
        let Ok((_, CommandLine::Own { directory, .. })) = parse_line("-chdir=x explain log") else {
            panic!("not taken for tfw's");
        };
        assert_eq!(directory, Some("x".into()));
    }

    #[test]
    fn a_misplaced_option_or_a_missing_value_is_named() {
        for (line, expected) in [
            ("history --history runs", "It goes before the command."),
            ("explain --last -chdir=x", "-chdir goes before the command"),
            ("--history apply -auto-approve", "--history needs a value"),
            ("--report plan", "--report needs a value"),
        ] {
            let said = describe_mistake(&parse_line(line).err().unwrap());
            assert!(said.contains(expected), "{said}");
        }
        assert!(parse_line("--report plan -chdir=x apply").is_ok());
    }

    #[test]
    fn a_plans_flag_is_sent_behind_the_dashes_without_its_value() {
        let error = parse_line("fix --write -var=key=tr0ub4dor").err().unwrap();
        assert_eq!(
            describe_mistake(&error),
            "`tfw fix` has no option `-var`: its own have two dashes, and flags for its plans go \
             after `--`\nSee `tfw --help`."
        );
    }

    #[test]
    fn a_typo_gets_its_correction() {
        let error = parse_line("--max-atempts 3 apply").err().unwrap();
        assert_eq!(
            describe_mistake(&error),
            "unexpected argument '--max-atempts' found\n\
             Did you mean '--max-attempts'? See `tfw --help`."
        );
    }
}
