//! Runs engine calls to their end, one at a time, and waits in between.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::OwnedFd;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::job::Job;
use super::platform::{self, Pid, Signal, Terminal};
use super::relay::{OutputMode, PromptNote, Relay, failed_reading};
use super::signals::Signals;
use crate::parse::Reading;

/// The time from the engine's start to its watchdog's. The engine is still loading then, so no call
/// is delayed. One that loses tfw earlier dies at its first write.
const WATCHDOG_AFTER: Duration = Duration::from_millis(5);

pub struct Supervisor {
    signals: Signals,
    /// Whether the engine was interrupted by a signal that did not reach tfw.
    engine_was_interrupted: bool,
    /// It serves the next call only.
    pub prompt_note: Option<PromptNote>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Code(u8),
    Signal(u8),
}

#[derive(Debug)]
pub struct Finished {
    pub exit: Exit,
    /// The engine's own exit, where tfw has mended its only failure and `exit` says so.
    pub overruled: Option<Exit>,
    pub reading: Reading,
}

impl Finished {
    /// Whether a call with `-detailed-exitcode` succeeded.
    pub fn has_planned(&self) -> bool {
        let code = self.exit.code();
        code == 0 || (code == 2 && self.reading.diagnostics.is_empty())
    }

    /// Whether the plan is empty. A shim may swallow the exit code, so the engine must also have
    /// said so.
    pub fn has_planned_nothing(&self) -> bool {
        let announcement = self.reading.announcement.as_ref();
        self.exit.code() == 0 && announcement.is_some_and(|plan| plan.says_no_changes)
    }
}

impl Exit {
    fn of(status: ExitStatus) -> Self {
        let byte = |number: i32| u8::try_from(number).unwrap_or(1);
        match platform::ending_signal(status) {
            Some(signal) => Self::Signal(byte(signal)),
            None => Self::Code(status.code().map_or(1, byte)),
        }
    }

    /// The exit code, as a shell would report it.
    pub fn code(self) -> u8 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => signal.saturating_add(128),
        }
    }

    /// Whether a signal ended the engine. A shell script in between turns the signal into a code.
    /// Only the code of a signal that can end the engine counts: others, such as 255, are some
    /// script's own.
    pub fn was_killed(self) -> bool {
        use Signal::*;
        const FATAL: [Signal; 13] = [
            SIGHUP, SIGINT, SIGQUIT, SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGKILL, SIGSEGV,
            SIGPIPE, SIGTERM, SIGSYS,
        ];
        let is_code_of = |signal: &Signal| i32::from(self.code()) == 128 + *signal as i32;
        matches!(self, Self::Signal(_)) || FATAL.iter().any(is_code_of)
    }
}

impl Supervisor {
    /// Takes over the signals, which from here on no longer end tfw. Needs a tokio runtime.
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            signals: Signals::listen()?,
            engine_was_interrupted: false,
            prompt_note: None,
        })
    }

    pub fn is_interrupted(&self) -> bool {
        self.signals.asked_to_stop() || self.engine_was_interrupted
    }

    /// Whether a second request to stop has come, after which nothing at all is started.
    pub fn is_aborted(&self) -> bool {
        self.signals.requests > 1
    }

    /// Runs the command. This never returns before the engine has ended, and never kills it.
    pub async fn run(&mut self, command: Command, output: OutputMode) -> io::Result<Finished> {
        self.run_with(command, output, None).await
    }

    /// Runs the command silently, while `read` takes its stdout. If that panics, it yields None.
    pub async fn capture<T: Send + 'static>(
        &mut self,
        command: Command,
        read: impl FnOnce(PipeReader) -> T + Send + 'static,
    ) -> io::Result<(Finished, Option<T>)> {
        let (stdout, capture) = io::pipe()?;
        let reading = on_a_thread(move || read(stdout))?;
        let finished = self.run_with(command, OutputMode::Silent, Some(capture));
        Ok((finished.await?, reading.await.ok()))
    }

    async fn run_with(
        &mut self,
        mut command: Command,
        output: OutputMode,
        capture: Option<PipeWriter>,
    ) -> io::Result<Finished> {
        let (relay, stdout, stderr) = Relay::open(output, capture, self.prompt_note.take())?;
        let (windows, is_prompting) = (relay.windows(), relay.prompt_indicator());
        let (ended, end_notice) = io::pipe()?;
        let ended = OwnedFd::from(ended).into();
        // The relay starts first: an engine whose output nobody reads would die of it.
        let mut relaying = on_a_thread(move || relay.run(&ended))?;

        let terminal = Terminal::open();
        command.stdout(stdout).stderr(stderr);
        if !output.is_shown() {
            command.stdin(Stdio::null());
        }
        platform::isolate(&mut command, terminal.is_some());
        let mut child = tokio::process::Command::from(command).spawn()?;
        let pid = (child.id().and_then(|id| i32::try_from(id).ok()))
            .ok_or_else(|| io::Error::other("it has no process id"))?;
        let mut job = Job::new(Pid::from_raw(pid), terminal);

        let mut until_watchdog = std::pin::pin!(tokio::time::sleep(WATCHDOG_AFTER));
        let mut is_watched = false;
        let mut end_notice = Some(end_notice);
        let (mut status, mut relayed) = (None, None);
        let (status, reading) = loop {
            tokio::select! {
                ended = child.wait(), if status.is_none() => {
                    let ended = ended?;
                    status = Some(ended);
                    if !job.interrupt_survivors(platform::ending_signal(ended)) {
                        drop(end_notice.take());
                    }
                }
                () = &mut until_watchdog, if !is_watched && status.is_none() => {
                    is_watched = true;
                    job.start_watchdog();
                }
                result = &mut relaying, if relayed.is_none() => {
                    relayed = Some(result.unwrap_or_else(|_| failed_reading()));
                }
                signal = self.signals.next() => match signal {
                    Signal::SIGWINCH => {
                        for (own, engines) in &windows {
                            platform::copy_window_size(own, engines);
                        }
                    }
                    _ if status.is_none() => job.pass_on(signal, is_prompting.load(Ordering::SeqCst)),
                    Signal::SIGTSTP => platform::suspend(signal, false),
                    _ => job.pass_on_to_survivors(signal),
                },
            }
            if let Some(status) = status
                && let Some(relayed) = relayed.take()
            {
                break (status, relayed);
            }
        };
        self.engine_was_interrupted |= reading.interrupted || job.was_interrupted_at_the_terminal();
        Ok(Finished {
            exit: Exit::of(status),
            overruled: None,
            reading,
        })
    }

    /// Awaits `work`, or returns None if an interrupt comes first.
    async fn unless_interrupted<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        let mut work = std::pin::pin!(work);
        while !self.is_interrupted() {
            tokio::select! {
                result = &mut work => return Some(result).filter(|_| !self.is_interrupted()),
                signal = self.signals.next() => if signal == Signal::SIGTSTP {
                    platform::suspend(signal, false);
                },
            }
        }
        None
    }

    pub async fn sleep(&mut self, time: Duration) -> Option<()> {
        self.unless_interrupted(tokio::time::sleep(time)).await
    }

    /// One line of stdin, which is empty at its end. None if an interrupt came first.
    pub async fn read_line(&mut self) -> Option<Vec<u8>> {
        let Ok(reading) = on_a_thread(read_line) else {
            return Some(Vec::new());
        };
        Some(self.unless_interrupted(reading).await?.unwrap_or_default())
    }
}

/// Runs blocking work on a thread that, unlike tokio's blocking pool, does not hold up the exit.
fn on_a_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<tokio::sync::oneshot::Receiver<T>> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    std::thread::Builder::new().spawn(move || drop(sender.send(work())))?;
    Ok(receiver)
}

/// Reads a line of stdin byte by byte, so that what follows it is left for the next reader.
fn read_line() -> Vec<u8> {
    const LONGEST_ANSWER: usize = 4096;
    let mut line = Vec::new();
    let Ok(mut stdin) = platform::unbuffered(io::stdin()) else {
        return line;
    };
    let mut byte = [0];
    while line.last() != Some(&b'\n') && line.len() < LONGEST_ANSWER {
        match stdin.read_exact(&mut byte) {
            Ok(()) => line.extend(byte),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                platform::wait_readable(&[&stdin], None);
            }
            Err(_) => break,
        }
    }
    line
}
