//! Servers on free loopback ports, each stopped when it is dropped.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use nix::libc;

use super::{Process, Project, State, tool};

#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    /// With the query.
    pub path: String,
    pub body: String,
    /// The first line and the headers.
    head: Vec<String>,
    body_bytes: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        header(&self.head, name)
    }

    /// Sends it on to a server that closes each connection after its answer.
    pub fn forward(&self, to: SocketAddr) -> Response {
        let mut stream = TcpStream::connect(to).unwrap();
        let head = self.head.join("\r\n") + "\r\n\r\n";
        let request = [head.as_bytes(), &self.body_bytes].concat();
        stream.write_all(&request).unwrap();
        let mut answer = Vec::new();
        stream.read_to_end(&mut answer).unwrap();
        Response::Bytes(answer)
    }
}

fn header<'a>(head: &'a [String], name: &str) -> Option<&'a str> {
    let mut headers = head.iter().filter_map(|line| line.split_once(": "));
    Some(headers.find(|(key, _)| key.eq_ignore_ascii_case(name))?.1)
}

pub enum Response {
    /// What is sent before the connection is closed.
    Bytes(Vec<u8>),
    Reset,
}

impl Response {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self::with_headers(status, "", body.to_string().as_bytes())
    }

    /// Each of the `headers` ends in CRLF.
    pub fn with_headers(status: u16, headers: &str, body: &[u8]) -> Self {
        let length = body.len();
        let head = format!("HTTP/1.1 {status} -\r\n{headers}Content-Length: {length}");
        Self::Bytes([head.as_bytes(), b"\r\nConnection: close\r\n\r\n", body].concat())
    }

    fn send(self, mut stream: TcpStream) -> io::Result<()> {
        if let Self::Bytes(bytes) = self {
            return stream.write_all(&bytes);
        }
        // A socket that may not linger is reset when it is closed.
        let linger = libc::linger {
            l_onoff: 1,
            l_linger: 0,
        };
        let (value, size) = ((&raw const linger).cast(), size_of_val(&linger) as _);
        let socket = stream.as_raw_fd();
        // SAFETY: SO_LINGER reads one `linger`.
        unsafe { libc::setsockopt(socket, libc::SOL_SOCKET, libc::SO_LINGER, value, size) };
        Ok(())
    }
}

/// An HTTP server that answers one request at a time with a closure.
pub struct Server {
    pub address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
    stopped: Arc<AtomicBool>,
}

impl Server {
    pub fn start(answer: impl FnMut(&Request) -> Response + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            address: listener.local_addr().unwrap(),
            requests: Arc::default(),
            stopped: Arc::default(),
        };
        let (requests, stopped) = (Arc::clone(&server.requests), Arc::clone(&server.stopped));
        let answer = Arc::new(Mutex::new(answer));
        thread::spawn(move || {
            for stream in listener
                .incoming()
                .flatten()
                .take_while(|_| !stopped.load(Ordering::SeqCst))
            {
                let (requests, answer) = (Arc::clone(&requests), Arc::clone(&answer));
                // A thread each, since a client may open a connection and not use it.
                thread::spawn(move || {
                    let request = read_request(&stream)?;
                    let response = answer.lock().unwrap()(&request);
                    requests.lock().unwrap().push(request);
                    response.send(stream)
                });
            }
        });
        server
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// How many requests with this method it has answered.
    pub fn count(&self, method: &str) -> usize {
        self.requests
            .lock()
            .unwrap()
            .iter()
            .filter(|request| request.method == method)
            .count()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        let _wakes_the_listener = TcpStream::connect(self.address);
    }
}

fn read_request(stream: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let mut words = head
        .first()
        .ok_or(io::ErrorKind::UnexpectedEof)?
        .split(' ')
        .map(str::to_owned);
    let (method, path) = (words.next(), words.next());
    let length = header(&head, "content-length").and_then(|length| length.parse().ok());
    let mut body_bytes = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body_bytes)?;
    Ok(Request {
        method: method.unwrap_or_default(),
        path: path.unwrap_or_default(),
        body: String::from_utf8_lossy(&body_bytes).into_owned(),
        head,
        body_bytes,
    })
}

pub const OTHERS_LOCK: &str = "5d1c7a52-0000-4000-8000-1f2e3d4c5b6a";

/// A remote state with locking, for the engine's `http` backend.
pub struct Backend {
    pub server: Server,
    store: Arc<Mutex<Store>>,
}

#[derive(Default)]
pub struct Store {
    state: String,
    /// The holder's description of itself, as JSON.
    pub lock: Option<String>,
    /// The status that refuses every write.
    pub write_failure: Option<u16>,
    pub refuses_to_unlock: bool,
}

impl Backend {
    /// Starts one, and initialises `project` with it.
    pub fn of(project: &Project) -> Self {
        let backend = Self::unused_by(project);
        project.bare("init").run().exited(0);
        backend
    }

    /// Starts one and writes `backend.tf`, leaving `init` to the caller.
    pub fn unused_by(project: &Project) -> Self {
        let store = Arc::<Mutex<Store>>::default();
        let shared = Arc::clone(&store);
        let server = Server::start(move |request| shared.lock().unwrap().answer(request));
        let url = server.url();
        let addresses = ["address", "lock_address", "unlock_address"]
            .map(|key| format!("    {key} = \"{url}/state\"\n"));
        let block = format!(
            "terraform {{\n  backend \"http\" {{\n{}    retry_max = 0\n  }}\n}}\n",
            addresses.concat()
        );
        project.write("backend.tf", block);
        Self { server, store }
    }

    pub fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap()
    }

    pub fn state(&self) -> State {
        State::parse(self.store().state.as_bytes())
    }

    /// Has another run hold the lock, as it has for this many hours.
    pub fn lock_for_others(&self, hours: u64) {
        let taken = std::time::SystemTime::now() - std::time::Duration::from_secs(hours * 3600);
        let holder = serde_json::json!({
            "ID": OTHERS_LOCK, "Operation": "OperationTypeApply", "Who": "deploy@runner-7",
            "Created": humantime::format_rfc3339_seconds(taken).to_string(),
        });
        self.store().lock = Some(holder.to_string());
    }

    pub fn is_locked(&self) -> bool {
        self.store().lock.is_some()
    }
}

impl Store {
    fn answer(&mut self, request: &Request) -> Response {
        match (request.method.as_str(), &self.lock, self.write_failure) {
            ("GET", ..) if self.state.is_empty() => return Response::new(404, ""),
            ("GET", ..) => return Response::new(200, &self.state),
            ("LOCK", Some(holder), _) => return Response::new(423, holder),
            ("POST", _, Some(status)) => return Response::new(status, ""),
            ("LOCK", ..) => self.lock = Some(request.body.clone()),
            ("UNLOCK", ..) if self.refuses_to_unlock => {
                travel();
                return Response::new(503, "");
            }
            ("UNLOCK", ..) => self.lock = None,
            ("POST", ..) => self.state.clone_from(&request.body),
            _ => return Response::new(405, ""),
        }
        Response::new(200, "")
    }
}

/// A stand-in for AWS.
pub struct Moto {
    pub address: SocketAddr,
    _process: Process,
}

impl Moto {
    /// Starts one, and gives its address to `project` as `var.endpoint`.
    pub fn serving(project: &mut Project) -> Self {
        const SCRIPT: &str = "\
import sys
from moto.server import ThreadedMotoServer
server = ThreadedMotoServer('127.0.0.1', 0, verbose=False)
server.start()
with open(sys.argv[1], 'w') as file:
    file.write(str(server.get_host_and_port()[1]))
print('listening', flush=True)
sys.stdin.read()";
        project.keep_on_loopback();
        let port_file = project.beside("moto-port");
        let python = project.program(tool("moto").join("bin/python"), "-c");
        let mut process = python.arg(SCRIPT).arg(&port_file).spawn();
        process.wait_for("listening");
        let port = std::fs::read_to_string(port_file).unwrap();
        let address = SocketAddr::from(([127, 0, 0, 1], port.parse().unwrap()));
        project.set_env("TF_VAR_endpoint", format!("http://{address}"));
        Self {
            address,
            _process: process,
        }
    }
}

/// Lets a request take as long as one to a real backend. On a busy machine, an engine that fails to
/// unlock on loopback can end before tfw has seen it begin, and tfw then leaves the lock.
pub fn travel() {
    std::thread::sleep(std::time::Duration::from_millis(300));
}
