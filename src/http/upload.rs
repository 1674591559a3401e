//! Reads a multipart form. Large files go to a file with no name, so an upload that is slow holds
//! no memory and one that is dropped leaves nothing behind.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::extract::multipart::Field;
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request};
use axum::http::StatusCode;
use futures_util::StreamExt;
use tokio::sync::OwnedSemaphorePermit;

use super::failure::Failure;
use super::guard::{self, Arrival};
use super::throttle::Holding;
use super::{Result, Site};
use crate::app::policy::Viewer;
use crate::app::{CacheError, Usage};
use crate::content::{Content, scratch_file};
use crate::model::{Timestamp, UserId, Zone};
use crate::text::excerpt;
use crate::upload::names::archive_stem;
use crate::upload::pairing::TestFile;
use crate::upload::{FilesError, Intake, UploadLimits};

/// An upload up to this size stays in memory.
const SMALL_BYTES: usize = 256 << 10;
/// What a part may cost beyond its contents.
const PART_BYTES: usize = 1024;
const FIELD_BYTES: usize = 32 << 10;
/// The second is what DOMjudge's `submit` calls them.
const FILE_PARTS: [&str; 2] = ["file", "code[]"];
/// Text that was typed or pasted, and not a file.
const PASTED: &str = "text";
pub const PASTED_NAME: &str = "pasted text";
/// The answer to a pasted input, under a name that pairs it with that.
const ANSWER: &str = "answer";
const ANSWER_NAME: &str = "pasted text.ans";
/// The parser holds on to all that it has not understood, so a body with a wrong boundary is cut off here.
const MOST_UNPARSED: usize = 4 << 20;
/// While an upload is large or takes longer than this, its user may be revoked.
const QUICK: Duration = Duration::from_millis(20);

pub struct Upload {
    fields: HashMap<String, String>,
    /// Each file's name and size. Their contents lie end to end, first in `spool` and then in `tail`.
    files: Vec<(String, usize)>,
    spool: Option<File>,
    tail: Vec<u8>,
    /// When its last byte arrived.
    pub received_at: Timestamp,
    /// Present if it counts among its user's large uploads.
    share: Option<OwnedSemaphorePermit>,
}

/// Counts what is read of the body, until the count is reset.
fn metered(request: Request) -> (Request, Arc<AtomicUsize>) {
    let unparsed = Arc::new(AtomicUsize::new(0));
    let count = unparsed.clone();
    let meter = move |chunk: std::result::Result<axum::body::Bytes, _>| match chunk {
        Ok(bytes) if count.fetch_add(bytes.len(), Ordering::Relaxed) > MOST_UNPARSED => {
            Err(axum::Error::new("there is no part with the stated boundary"))
        }
        chunk => chunk,
    };
    (
        request.map(|body| Body::from_stream(body.into_data_stream().map(meter))),
        unparsed,
    )
}

/// The body could not be read while its sender was being looked up, and that time is not theirs.
pub fn kept_waiting(request: &Request) -> Duration {
    let arrival = request.extensions().get();
    arrival.map_or(Duration::ZERO, |Arrival(arrival)| arrival.elapsed())
}

/// A browser puts what was in a form back into the fields of the same names, whoever has signed in since. So a page
/// names them for its viewer, as in `text.17`.
fn key_of(part: &Field, viewer: &Viewer) -> Result<String> {
    let name = part.name().unwrap_or_default();
    match name
        .split_once('.')
        .and_then(|(key, user)| Some((key, user.parse().ok()?)))
    {
        Some((key, user)) if UserId(user) == viewer.user.id => Ok(key.into()),
        Some(_) => Err(Usage(
            "this form was filled in by someone else, who has signed out since: load the page again".into(),
        )
        .into()),
        None => Ok(name.into()),
    }
}

/// Without its real name, a source would be taken for answers.
fn file_name_of(part: &Field) -> Result<Option<String>> {
    let disposition = part.headers().get("content-disposition");
    let has_name = disposition.is_some_and(|header| memchr::memmem::find(header.as_bytes(), b"filename").is_some());
    let cause = match part.file_name() {
        Some(name) if name.starts_with("=?") && name.ends_with("?=") => "is MIME-encoded",
        None if has_name => "is not in UTF-8, or is not given as `filename`",
        name => return Ok(name.map(String::from)),
    };
    Err(Usage(format!(
        "a file's name {cause}: send it as plain UTF-8, or give the file a name in ASCII"
    ))
    .into())
}

impl Upload {
    /// One file that came in another way than a form.
    pub fn of_file(name: &str, bytes: Vec<u8>, received_at: Timestamp, share: Option<OwnedSemaphorePermit>) -> Self {
        Self {
            fields: HashMap::new(),
            files: vec![(name.into(), bytes.len())],
            spool: None,
            tail: bytes,
            received_at,
            share,
        }
    }

    pub async fn read(
        site: &Site,
        viewer: &Viewer,
        request: Request,
        limits: UploadLimits,
        fields: &[&str],
    ) -> Result<Self> {
        let name = || "the upload".to_owned();
        let most_bytes = (limits.mib as usize) << 20;
        let most_sent = most_bytes + PART_BYTES * (limits.files as usize).min(most_bytes >> 12);
        let length = guard::text(request.headers(), "content-length").and_then(|length| length.parse::<usize>().ok());
        if length > Some(most_sent) {
            return Err(FilesError::TooLarge { name: name(), limits }.into());
        }
        let arriving = site.throttle.hold(viewer, Holding::Upload)?;
        let is_small = length.is_some_and(|length| length <= SMALL_BYTES);
        let share = if is_small {
            None
        } else {
            site.throttle.hold(viewer, Holding::LargeUpload)?
        };
        let (mut request, unparsed) = metered(request);
        let started = Instant::now();
        let kept_waiting = kept_waiting(&request);
        DefaultBodyLimit::max(most_sent).apply(&mut request);
        let parts = Multipart::from_request(request, &()).await;
        let mut parts = parts.map_err(|_| {
            Failure::new(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "send multipart/form-data, as `curl -F file=@PATH` does",
            )
        })?;

        let mut upload = Self {
            fields: HashMap::new(),
            files: Vec::new(),
            spool: None,
            tail: Vec::new(),
            received_at: Timestamp::now(),
            share,
        };
        while let Some(mut part) = parts
            .next_field()
            .await
            .map_err(|error| Failure::of_multipart(&error))?
        {
            let key = key_of(&part, viewer)?;
            let file_name = file_name_of(&part)?;
            let is_file = (FILE_PARTS.contains(&&*key) && file_name.is_some()) || key == PASTED || key == ANSWER;
            let mut is_blank = true;
            let mut size = 0;
            let mut value = Vec::new();
            while let Some(chunk) = part.chunk().await.map_err(|error| Failure::of_multipart(&error))? {
                unparsed.store(0, Ordering::Relaxed);
                // A browser sends typed text with CRLF, whatever was typed.
                let chunk = match file_name {
                    None if is_file => chunk.iter().copied().filter(|&byte| byte != b'\r').collect(),
                    _ => chunk,
                };
                is_blank &= chunk.trim_ascii().is_empty();
                size += chunk.len();
                if is_file {
                    upload.append(site, &chunk).map_err(CacheError)?;
                } else if size > FIELD_BYTES || !fields.contains(&&*key) {
                    let key = excerpt(key.as_bytes());
                    let fields = fields.join(", ");
                    return Err(Usage(format!(
                        "cannot use the part `{key}`: send each file as `curl -F file=@PATH` does; the other parts are {fields}"
                    ))
                    .into());
                } else {
                    value.extend(chunk);
                }
            }
            // A form sends its empty inputs too.
            match file_name.filter(|name| !name.is_empty()) {
                Some(_) if key == ANSWER => upload.files.push((ANSWER_NAME.into(), size)),
                Some(name) if is_file => upload.files.push((
                    name[name.ceil_char_boundary(name.len().saturating_sub(PART_BYTES))..].into(),
                    size,
                )),
                _ if is_blank && is_file => upload.forget_last(size).map_err(CacheError)?,
                _ if is_blank => {}
                _ if key == ANSWER => upload.files.push((ANSWER_NAME.into(), size)),
                _ if is_file => upload.files.push((PASTED_NAME.into(), size)),
                _ => drop(upload.fields.insert(key, String::from_utf8_lossy(&value).trim().into())),
            }
            if upload.files.len() > limits.files as usize {
                return Err(FilesError::TooMany { name: name(), limits }.into());
            }
        }
        upload.received_at = site.app.config.clock.now_less(kept_waiting);
        drop(arriving);
        if upload.is_heavy() && upload.share.is_none() {
            upload.share = site.throttle.hold(viewer, Holding::LargeUpload)?;
        }
        if !is_small || started.elapsed() > QUICK {
            site.must_still_be_valid(viewer).await?;
        }
        Ok(upload)
    }

    fn append(&mut self, site: &Site, bytes: &[u8]) -> io::Result<()> {
        self.tail.extend(bytes);
        if self.tail.len() > SMALL_BYTES {
            let spool = self
                .spool
                .take()
                .map_or_else(|| scratch_file(&site.app.config.cache), Ok)?;
            tokio::task::block_in_place(|| self.spool.insert(spool).write_all(&self.tail))?;
            self.tail.clear();
        }
        Ok(())
    }

    /// Takes back bytes that have been appended.
    fn forget_last(&mut self, bytes: usize) -> io::Result<()> {
        let spooled = bytes.saturating_sub(self.tail.len());
        self.tail.truncate(self.tail.len() + spooled - bytes);
        if let Some(spool) = self.spool.as_mut().filter(|_| spooled > 0) {
            let length = spool.seek(SeekFrom::Current(-(spooled as i64)))?;
            spool.set_len(length)?;
        }
        Ok(())
    }

    pub fn field(&self, name: &str) -> Option<String> {
        self.fields.get(name).filter(|value| !value.is_empty()).cloned()
    }

    pub fn time(&self, name: &str) -> Result<Option<Timestamp>> {
        let time = self.field(name).map(|typed| Zone::of_site().parse(&typed));
        Ok(time.transpose().map_err(|error| Usage(format!("`{name}`: {error}")))?)
    }

    pub fn is_set(&self, name: &str) -> Result<bool> {
        match self.field(name).map(|value| value.to_lowercase()).as_deref() {
            None | Some("false" | "0") => Ok(false),
            Some("true" | "1") => Ok(true),
            Some(_) => Err(Usage(format!("`{name}` is true or false")).into()),
        }
    }

    /// Whether unpacking may take much time or memory.
    pub fn is_heavy(&self) -> bool {
        self.spool.is_some() || self.files.iter().any(|(name, _)| archive_stem(name).is_some())
    }

    fn contents(&self) -> io::Result<Content> {
        let Some(mut spool) = self.spool.as_ref() else {
            return Ok(self.tail[..].into());
        };
        spool.write_all(&self.tail)?;
        Content::of_own_file(spool.try_clone()?)
    }

    pub fn only_file_name(&self) -> Result<&str> {
        match &self.files[..] {
            [(name, _)] => Ok(name),
            _ => Err(Usage("choose one file".into()).into()),
        }
    }

    /// The name and the contents of its file, which must be the only one.
    pub fn only_file(&self) -> Result<(&str, Content)> {
        Ok((self.only_file_name()?, self.contents().map_err(CacheError)?))
    }

    /// Each file's name and contents.
    fn each_file(&self) -> Result<impl Iterator<Item = (&String, Content)>> {
        let contents = self.contents().map_err(CacheError)?;
        let mut end = 0;
        Ok(self.files.iter().map(move |(name, size)| {
            let start = end;
            end += *size as u64;
            (name, contents.part(start..end))
        }))
    }

    /// The files of one test, each of which may be typed or chosen, or be left out.
    pub fn input_and_answer(&self, site: &Site) -> Result<(Option<TestFile>, Option<TestFile>)> {
        let spool = site.app.judge.spool();
        let mut input = None;
        let mut answer = None;
        for (name, content) in self.each_file()? {
            let (slot, name) = match name == ANSWER_NAME {
                true => (&mut answer, "the new answer"),
                false => (&mut input, "the new input"),
            };
            let content = spool.decoded(content).map_err(CacheError)?;
            if slot
                .replace(TestFile {
                    name: name.into(),
                    content,
                })
                .is_some()
            {
                return Err(Usage(format!("{name} is both typed and chosen as a file: keep one of them")).into());
            }
        }
        Ok((input, answer))
    }

    pub fn unpack(&self, intake: &mut Intake) -> Result<()> {
        for (name, content) in self.each_file()? {
            intake.add_content(&content, &name.replace('\\', "/"))?;
        }
        Ok(())
    }
}
