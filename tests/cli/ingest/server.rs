//! A web server on loopback whose answers a test writes by hand.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

pub struct Server {
    pub port: u16,
    heads: Arc<Mutex<Vec<String>>>,
}

pub struct Request {
    pub path: String,
    /// The request line and the headers, in lower case.
    pub head: String,
    /// How many requests for this path came before.
    pub earlier: usize,
    pub stream: TcpStream,
}

impl Server {
    /// Calls `answer` for each request, on a thread of its own.
    pub fn start(answer: impl Fn(Request) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), heads: Arc::default() };
        let (heads, answer) = (server.heads.clone(), Arc::new(answer));
        thread::spawn(move || {
            for stream in listener.incoming().map(Result::unwrap) {
                let (heads, answer) = (heads.clone(), answer.clone());
                thread::spawn(move || answer(Request::read(stream, &heads)));
            }
        });
        server
    }

    /// `line` with the server's address in place of `SERVER`, and no proxy of the machine's.
    pub fn line(&self, line: &str) -> String {
        format!("unset {{http,https,all,no}}_proxy {{HTTP,HTTPS,ALL,NO}}_PROXY; {}", self.fill(line))
    }

    pub fn fill(&self, text: &str) -> String {
        text.replace("SERVER", &format!("http://127.0.0.1:{}", self.port))
    }

    pub fn heads(&self) -> Vec<String> {
        self.heads.lock().unwrap().clone()
    }
}

impl Request {
    pub fn read(stream: TcpStream, heads: &Mutex<Vec<String>>) -> Self {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let head = lines.collect::<Vec<_>>().join("\n").to_lowercase();
        let path_of = |head: &str| head.split(' ').nth(1).unwrap_or_default().to_owned();
        let path = path_of(&head);
        let mut heads = heads.lock().unwrap();
        let earlier = heads.iter().filter(|head| path_of(head) == path).count();
        heads.push(head.clone());
        Self { path, head, earlier, stream }
    }

    /// The body ends where the connection does, unless a header says otherwise.
    pub fn send(&self, status: u16, headers: &[&str], body: impl AsRef<[u8]>) {
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        let head = format!("HTTP/1.1 {status} Status\r\nConnection: close\r\n{headers}\r\n");
        // The client may have had enough.
        let _ = (&self.stream).write_all(&[head.as_bytes(), body.as_ref()].concat());
    }

    pub fn page(&self, body: impl AsRef<[u8]>) {
        self.send(200, &["Content-Type: text/html"], body);
    }

    pub fn redirect(&self, target: &str) {
        self.send(302, &[&format!("Location: {target}")], "");
    }
}
