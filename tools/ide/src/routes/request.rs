//! Reads the fields of a call.

use std::borrow::Cow;
use std::path::Path;

use gpuc_api_compile::{Kind, Purpose, Settings, Source};
use serde_json::Value;

use super::Session;
use crate::http::RequestError;
use crate::{folder, limits, text_format};

pub struct Request(Value);

/// Finds a file's kind from its extension. Unlike the command, the IDE also knows headers, since it can open one.
pub fn kind_of(path: &Path) -> Option<Kind> {
    Kind::of_path(path).or_else(|| match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "h" => Some(Kind::C),
        "hpp" => Some(Kind::Cuda),
        "inc" => Some(Kind::Pascal),
        _ => None,
    })
}

impl Request {
    pub fn parse(body: &[u8]) -> Result<Request, RequestError> {
        serde_json::from_slice(body)
            .map(Request)
            .map_err(|error| RequestError::bad(format!("the request is not JSON: {error}")))
    }

    fn field<'a, T>(&'a self, name: &str, read: impl FnOnce(&'a Value) -> Option<T>) -> Result<T, RequestError> {
        self.0.get(name).and_then(read).ok_or_else(|| RequestError::bad(format!("the request has no valid `{name}`")))
    }

    pub fn text(&self, name: &str) -> Result<&str, RequestError> {
        self.field(name, Value::as_str)
    }

    /// A field that is absent is null.
    pub fn value(&self, name: &str) -> &Value {
        &self.0[name]
    }

    /// The bytes of the file that the buffer came from. Plain UTF-8 needs none.
    pub fn original(&self) -> Cow<'_, [u8]> {
        gpuc_api_compile::bytes::to_bytes(self.text("original").unwrap_or_default())
    }

    pub fn words(&self, name: &str) -> Result<Vec<&str>, RequestError> {
        self.field(name, |list| list.as_array()?.iter().map(Value::as_str).collect())
    }

    pub fn number(&self, name: &str) -> Result<u32, RequestError> {
        self.field(name, |value| value.as_u64()?.try_into().ok())
    }

    pub fn shape(&self, name: &str) -> Result<[u32; 3], RequestError> {
        self.field(name, |value| serde_json::from_value(value.clone()).ok())
    }

    /// The bytes that a save would write, under its file's name. A name that tells no kind is taken for C.
    pub fn source(&self) -> Result<Source, RequestError> {
        let path = self.text("path")?;
        let text = self.text("text")?;
        if text.len() > limits::FILE_BYTES {
            return Err(folder::too_large(path));
        }
        match kind_of(Path::new(path)).unwrap_or(Kind::C) {
            Kind::Cubin | Kind::Fatbin => {
                Err(RequestError::bad(format!("`{path}` is the name of a binary, not of a source")))
            }
            kind => {
                let original = self.original();
                let bytes = text_format::for_saving(text, &original);
                Ok(Source::new(path, kind, bytes.unwrap_or_else(|_| text_format::for_saving_as_utf8(text, &original))))
            }
        }
    }

    /// The page's flags may say where to search for headers, but add nothing to what can be read.
    pub fn settings(&self, session: &Session, source: &Source) -> Result<Settings, RequestError> {
        let mut settings = gpuc_api_compile::environment::settings().map_err(RequestError::bad)?;
        let mut words = self.words("flags")?.into_iter();
        while let Some(word) = words.next() {
            if !settings.take_flag(word, || words.next().map(str::to_owned)).map_err(RequestError::bad)? {
                return Err(RequestError::bad(format!("`{word}` is not a compile flag")));
            }
        }
        settings.check_flags(std::slice::from_ref(source), Purpose::Show).map_err(RequestError::bad)?;
        settings.readable = Some(session.readable.clone());
        Ok(settings)
    }
}
