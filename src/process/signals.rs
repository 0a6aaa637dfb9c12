//! The signals that tfw receives, with one request to stop counted once.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use tokio::signal::unix::{Signal as Stream, SignalKind, signal};

use super::platform::Signal::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH};
use super::platform::{self, Signal};

/// The time within which two signals are one request. `timeout` and CI runners signal the process
/// and then its group, moments apart.
const SAME_REQUEST_WITHIN: Duration = Duration::from_secs(1);

const STOPPING: [Signal; 4] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT];
const OTHERS: [Signal; 3] = [SIGTSTP, SIGCHLD, SIGWINCH];

pub struct Signals {
    streams: Vec<(Signal, Stream)>,
    /// Whether a stopping signal has come. The handler itself sets it, so that no engine starts
    /// while a signal waits in a stream.
    asked_to_stop: Arc<AtomicBool>,
    last_request: Option<Instant>,
    /// How many requests to stop have been taken.
    pub requests: u32,
}

impl Signals {
    pub fn listen() -> io::Result<Self> {
        let asked_to_stop = Arc::new(AtomicBool::new(false));
        let mut streams = Vec::new();
        for kind in STOPPING.into_iter().chain(OTHERS) {
            // Under `nohup`, a hangup is meant to change nothing.
            if matches!(kind, SIGHUP | SIGTSTP) && platform::is_ignored(kind) {
                continue;
            }
            if STOPPING.contains(&kind) {
                signal_hook::flag::register(kind as i32, Arc::clone(&asked_to_stop))?;
            }
            streams.push((kind, signal(SignalKind::from_raw(kind as i32))?));
        }
        Ok(Self {
            streams,
            asked_to_stop,
            last_request: None,
            requests: 0,
        })
    }

    pub fn asked_to_stop(&self) -> bool {
        self.asked_to_stop.load(Ordering::SeqCst)
    }

    pub async fn next(&mut self) -> Signal {
        loop {
            let received = self.receive().await;
            if !STOPPING.contains(&received) {
                return received;
            }
            if is_new_request(received, self.last_request.map(|last| last.elapsed())) {
                self.last_request = Some(Instant::now());
                self.requests += 1;
                return received;
            }
        }
    }

    async fn receive(&mut self) -> Signal {
        std::future::poll_fn(|context| {
            let mut streams = self.streams.iter_mut();
            let ready =
                streams.find_map(|(kind, s)| s.poll_recv(context).is_ready().then_some(*kind));
            ready.map_or(std::task::Poll::Pending, std::task::Poll::Ready)
        })
        .await
    }
}

/// Whether a stopping signal is a request of its own. A second request makes the engine drop what
/// is in flight, so it must be deliberate. A terminal that closes never is, and QUIT always is.
fn is_new_request(signal: Signal, since_last: Option<Duration>) -> bool {
    signal == SIGQUIT || since_last.is_none_or(|gap| signal != SIGHUP && gap >= SAME_REQUEST_WITHIN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_deliberate_later_signal_is_a_second_request() {
        let after = |millis| Some(Duration::from_millis(millis));
        assert!(is_new_request(SIGHUP, None));
        assert!(!is_new_request(SIGTERM, after(20)));
        assert!(is_new_request(SIGTERM, after(7500)));
        assert!(is_new_request(SIGQUIT, after(20)));
        assert!(!is_new_request(SIGHUP, after(7500)));
    }
}
