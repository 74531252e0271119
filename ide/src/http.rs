//! As much of HTTP/1.1 as one page needs: a thread for each connection, and bodies of a known length.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use serde_json::{Value, json};

use crate::limits;

/// As much as a process's first thread has, where the command compiles.
const STACK_BYTES: usize = 8 << 20;

pub struct Head {
    pub method: String,
    /// Without the query.
    pub path: String,
    headers: Vec<(String, String)>,
}

pub struct Response {
    pub status: u16,
    pub content_type: &'static str,
    /// What the browser may load and run for this response.
    pub policy: Cow<'static, str>,
    pub body: Cow<'static, [u8]>,
}

/// Why a request gets no result, in words for the user.
#[derive(Debug, PartialEq, Eq)]
pub struct Refusal {
    pub status: u16,
    pub message: String,
}

pub trait Handler: Sync {
    /// Decides before any of the body is read.
    fn admit(&self, head: &Head) -> Result<(), Refusal>;
    fn respond(&self, head: &Head, body: &[u8]) -> Result<Response, Refusal>;
}

impl Head {
    /// A header that is repeated gives a value that equals nothing valid.
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut found = self.headers.iter().filter(|(known, _)| known.eq_ignore_ascii_case(name));
        let first = found.next()?;
        Some(if found.next().is_none() { &first.1 } else { "" })
    }

    pub fn body_bytes(&self) -> Result<usize, Refusal> {
        let length = self.header("content-length").map_or(Some(0), |text| text.parse().ok());
        match length.filter(|_| self.header("transfer-encoding").is_none()) {
            None => Err(Refusal::new(411, "the request must state its length")),
            Some(length) if length > limits::BODY_BYTES => Err(Refusal::new(413, "the request is too large")),
            Some(length) => Ok(length),
        }
    }
}

impl Response {
    pub fn new(content_type: &'static str, body: impl Into<Cow<'static, [u8]>>) -> Response {
        Response {
            status: 200,
            content_type,
            policy: "default-src 'none'; frame-ancestors 'none'".into(),
            body: body.into(),
        }
    }

    pub fn json(value: Value) -> Response {
        Response::new("application/json", value.to_string().into_bytes())
    }

    pub fn bytes(body: Vec<u8>) -> Response {
        Response::new("application/octet-stream", body)
    }

    fn write(&self, mut stream: &TcpStream) -> io::Result<()> {
        let Response { status, content_type, policy, body } = self;
        let head = format!(
            "HTTP/1.1 {status} \r\nContent-Type: {content_type}\r\nContent-Length: {}\r\nCache-Control: no-store\r\n\
             Content-Security-Policy: {policy}\r\nX-Content-Type-Options: nosniff\r\n\
             Cross-Origin-Resource-Policy: same-origin\r\nCross-Origin-Opener-Policy: same-origin\r\n\r\n",
            body.len()
        );
        stream.write_all(&[head.as_bytes(), body].concat())
    }
}

impl Refusal {
    pub fn new(status: u16, message: impl Into<String>) -> Refusal {
        Refusal { status, message: message.into() }
    }

    /// What was asked for cannot be done.
    pub fn bad(message: impl ToString) -> Refusal {
        Refusal::new(400, message.to_string())
    }
}

impl From<Refusal> for Response {
    fn from(refusal: Refusal) -> Response {
        Response { status: refusal.status, ..Response::json(json!({ "error": refusal.message })) }
    }
}

pub fn serve(listener: &TcpListener, handler: &impl Handler) -> ! {
    let open = AtomicUsize::new(0);
    thread::scope(|scope| {
        loop {
            let Ok((stream, _)) = listener.accept() else {
                // Descriptors have run out, and some may come back.
                thread::sleep(std::time::Duration::from_millis(50));
                continue;
            };
            let Some(place) = Place::among(&open) else { continue };
            // A connection that fails concerns no other, and the page reports it.
            let _ = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                let _place = place;
                let _ = converse(&stream, handler);
            });
        }
    })
}

/// One of the connections that may be open at once.
struct Place<'a>(&'a AtomicUsize);

impl Place<'_> {
    fn among(open: &AtomicUsize) -> Option<Place<'_>> {
        let (before, place) = (open.fetch_add(1, Ordering::Relaxed), Place(open));
        (before < limits::CONNECTIONS).then_some(place)
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

fn converse(stream: &TcpStream, handler: &impl Handler) -> io::Result<()> {
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(limits::SILENCE))?;
    stream.set_write_timeout(Some(limits::SILENCE))?;
    let mut reader = BufReader::new(stream);
    while !reader.fill_buf()?.is_empty() {
        let admitted = parse_head(&read_head(&mut reader)?).and_then(|head| {
            handler.admit(&head)?;
            Ok((head.body_bytes()?, head))
        });
        let (length, head) = match admitted {
            Ok(admitted) => admitted,
            Err(refusal) => return refuse(refusal, reader),
        };
        let mut body = vec![0; length];
        reader.read_exact(&mut body)?;
        answer(handler, &head, &body).write(stream)?;
        if head.header("connection").is_some_and(|value| value.eq_ignore_ascii_case("close")) {
            break;
        }
    }
    Ok(())
}

/// Ends the connection. What is unread is drained, since closing over it would reset the answer away.
fn refuse(refusal: Refusal, reader: BufReader<&TcpStream>) -> io::Result<()> {
    Response::from(refusal).write(reader.get_ref())?;
    reader.get_ref().shutdown(Shutdown::Write)?;
    io::copy(&mut reader.take(2 * limits::BODY_BYTES as u64), &mut io::sink()).map(drop)
}

fn answer(handler: &impl Handler, head: &Head, body: &[u8]) -> Response {
    let ours = "gpuc met an internal error. The fault is gpuc's, not your program's: please report it, with the \
                source and what the terminal shows";
    let outcome = catch_unwind(AssertUnwindSafe(|| handler.respond(head, body)));
    outcome.unwrap_or_else(|_| Err(Refusal::new(500, ours))).unwrap_or_else(Response::from)
}

/// Up to the first empty line, or to the limit.
fn read_head(reader: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let (mut bytes, mut reader) = (Vec::new(), reader.take(limits::HEAD_BYTES));
    while reader.read_until(b'\n', &mut bytes)? > "\r\n".len() {}
    Ok(bytes)
}

fn parse_head(bytes: &[u8]) -> Result<Head, Refusal> {
    let mut headers = [httparse::EMPTY_HEADER; limits::HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    if !request.parse(bytes).is_ok_and(|status| status.is_complete()) {
        return Err(Refusal::bad("the request's head is not HTTP, or is too large"));
    }
    let header = |header: &httparse::Header| (header.name.to_owned(), String::from_utf8_lossy(header.value).into());
    Ok(Head {
        method: request.method.unwrap_or_default().to_owned(),
        path: request.path.and_then(|path| path.split('?').next()).unwrap_or_default().to_owned(),
        headers: request.headers.iter().map(header).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Fragile;

    impl Handler for Fragile {
        fn admit(&self, _: &Head) -> Result<(), Refusal> {
            Ok(())
        }

        fn respond(&self, _: &Head, body: &[u8]) -> Result<Response, Refusal> {
            assert!(!body.is_empty());
            Ok(Response::bytes(body.to_vec()))
        }
    }

    #[test]
    fn a_panic_ends_only_its_own_request() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mut stream = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        thread::spawn(move || serve(&listener, &Fragile));
        let requests = "POST / HTTP/1.1\r\n\r\nPOST / HTTP/1.1\r\nContent-Length: 4\r\nConnection: close\r\n\r\nnext";
        stream.write_all(requests.as_bytes()).unwrap();
        let answers = io::read_to_string(stream).unwrap();
        assert!(answers.starts_with("HTTP/1.1 500") && answers.contains("internal error"), "{answers}");
        assert!(answers.contains("HTTP/1.1 200") && answers.ends_with("\r\n\r\nnext"), "{answers}");
    }
}
