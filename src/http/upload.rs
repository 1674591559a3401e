//! Reads a multipart form. Large files go to a file with no name, so an upload that is slow holds
//! no memory and one that is dropped leaves nothing behind.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;

use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request};
use axum::http::StatusCode;

use super::failure::Failure;
use super::guard::{self, Holding};
use super::{App, Result};
use crate::files::names::archive_stem;
use crate::files::{FilesError, Intake, Limits};
use crate::model::{Serial, Submission};
use crate::problem::pairing::{Pair, pair_up};
use crate::service::portal::Viewer;
use crate::service::{AddOptions, Error, HandIn, off_thread};
use crate::text::{excerpt, listed};

/// An upload up to this size stays in memory.
const SMALL_BYTES: usize = 256 << 10;
/// What a part may cost beyond its contents.
const PART_BYTES: usize = 1024;
/// Text that was typed or pasted, and not a file.
const PASTED: &str = "text";

pub struct NewTests {
    pub pairs: Vec<Pair>,
    pub options: AddOptions,
    pub warning: Option<String>,
}

struct Upload {
    fields: HashMap<String, String>,
    /// Each file's name and size. Their contents lie end to end, first in `spool` and then in `tail`.
    files: Vec<(String, usize)>,
    spool: Option<File>,
    tail: Vec<u8>,
}

impl Upload {
    async fn read(app: &App, viewer: &Viewer, mut request: Request, limits: Limits, fields: &[&str]) -> Result<Self> {
        let name = || "the upload".to_owned();
        let most_bytes = (limits.mib as usize) << 20;
        let most_sent = most_bytes + PART_BYTES * (limits.files as usize).min(most_bytes >> 12);
        let length = guard::text(request.headers(), "content-length").and_then(|length| length.parse::<usize>().ok());
        if length > Some(most_sent) {
            return Err(FilesError::TooLarge { name: name(), limits }.into());
        }
        let is_small = length.is_some_and(|length| length <= SMALL_BYTES);
        let _share = if is_small { None } else { app.limits.hold(viewer, Holding::LargeUpload)? };
        DefaultBodyLimit::max(most_sent).apply(&mut request);
        let parts = Multipart::from_request(request, &()).await;
        let mut parts = parts.map_err(|_| {
            Failure::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "send multipart/form-data, as `curl -F file=@PATH` does")
        })?;

        let mut upload = Self { fields: HashMap::new(), files: Vec::new(), spool: None, tail: Vec::new() };
        while let Some(mut part) = parts.next_field().await.map_err(|error| Failure::of_multipart(&error))? {
            let (key, file_name) = (part.name().unwrap_or_default().to_owned(), part.file_name().map(str::to_owned));
            let is_file = (key == "file" && file_name.is_some()) || key == PASTED;
            let (mut size, mut value) = (0, Vec::new());
            while let Some(chunk) = part.chunk().await.map_err(|error| Failure::of_multipart(&error))? {
                size += chunk.len();
                if is_file {
                    upload.append(app, &chunk).map_err(Error::Cache)?;
                } else if size > PART_BYTES || !fields.contains(&&*key) {
                    let (key, fields) = (excerpt(key.as_bytes()), fields.join(", "));
                    return Err(Error::Usage(format!(
                        "cannot use the part `{key}`: send each file as `curl -F file=@PATH` does; the other parts are {fields}"
                    ))
                    .into());
                } else {
                    value.extend(chunk);
                }
            }
            // A form sends its empty inputs too.
            match file_name.filter(|name| !name.is_empty()) {
                Some(name) if is_file => upload
                    .files
                    .push((name[name.ceil_char_boundary(name.len().saturating_sub(PART_BYTES))..].into(), size)),
                _ if size == 0 => {}
                _ if is_file => upload.files.push(("pasted".into(), size)),
                _ => drop(upload.fields.insert(key, String::from_utf8_lossy(&value).trim().into())),
            }
            if upload.files.len() > limits.files as usize {
                return Err(FilesError::TooMany { name: name(), limits }.into());
            }
        }
        Ok(upload)
    }

    fn append(&mut self, app: &App, bytes: &[u8]) -> std::io::Result<()> {
        self.tail.extend(bytes);
        if self.tail.len() > SMALL_BYTES {
            let spool = self.spool.take().map_or_else(|| app.service.toolbox.cache.scratch_file(), Ok)?;
            tokio::task::block_in_place(|| self.spool.insert(spool).write_all(&self.tail))?;
            self.tail.clear();
        }
        Ok(())
    }

    fn field(&self, name: &str) -> Option<String> {
        self.fields.get(name).filter(|value| !value.is_empty()).cloned()
    }

    fn is_set(&self, name: &str) -> Result<bool> {
        match self.field(name).map(|value| value.to_lowercase()).as_deref() {
            None | Some("false" | "0") => Ok(false),
            Some("true" | "1") => Ok(true),
            Some(_) => Err(Error::Usage(format!("`{name}` is true or false")).into()),
        }
    }

    /// Whether unpacking may take much time or memory.
    fn is_heavy(&self) -> bool {
        self.spool.is_some() || self.files.iter().any(|(name, _)| archive_stem(name).is_some())
    }

    fn unpack(&self, intake: &mut Intake) -> crate::service::Result<()> {
        self.spool.as_ref().map(|mut spool| spool.write_all(&self.tail)).transpose().map_err(Error::Cache)?;
        let mut start = 0;
        for (name, size) in &self.files {
            let mut spooled = Vec::new();
            if let Some(spool) = &self.spool {
                spooled = vec![0; *size];
                spool.read_exact_at(&mut spooled, start as u64).map_err(Error::Cache)?;
            }
            let bytes = if self.spool.is_some() { &spooled } else { &self.tail[start..start + size] };
            intake.add_bytes(bytes, &name.replace('\\', "/"))?;
            start += size;
        }
        Ok(())
    }
}

impl App {
    /// Reads a hand-in and enqueues it.
    pub async fn take_submission(
        &self,
        viewer: &Viewer,
        problem: &str,
        request: Request,
    ) -> Result<(Serial, Submission)> {
        let key = request.headers().get("idempotency-key").filter(|key| !key.is_empty()).cloned();
        let upload =
            Upload::read(self, viewer, request, HandIn::limits(&self.service.config), &["language", "test"]).await?;
        let revision = self.portal.revision(viewer, problem).await?;
        let is_heavy = upload.is_heavy();
        let (service, user, seen) = (self.service.clone(), viewer.user.clone(), revision.clone());
        let prepare = move || {
            let mut hand_in = HandIn {
                test: upload.field("test"),
                language: upload.field("language"),
                ..HandIn::new(&service.config, user)
            };
            upload.unpack(&mut hand_in.intake)?;
            hand_in.prepare(&seen)
        };
        let (_turn, prepared) = match is_heavy {
            true => (self.limits.unpacking.acquire().await.ok(), off_thread(prepare).await?),
            false => (None, prepare()?),
        };
        Ok(self.portal.submit(viewer, &revision, prepared, key.as_ref().map(|key| key.as_bytes())).await?)
    }

    pub async fn take_tests(&self, viewer: &Viewer, request: Request) -> Result<NewTests> {
        let mut intake = self.service.test_intake();
        let upload =
            Upload::read(self, viewer, request, intake.limits(), &["name", "group", "sample", "dry_run"]).await?;
        let (upload, intake) = off_thread(move || upload.unpack(&mut intake).map(|()| (upload, intake))).await?;
        let (mut pairs, others) = pair_up(intake.files)?;
        pairs.iter_mut().filter(|pair| pair.input.name == "pasted").for_each(|pair| pair.stem.clear());
        let left_out = listed(others.iter().chain(&intake.not_followed));
        let warning =
            (!left_out.is_empty()).then(|| format!("neither an input nor an answer, and left out: {left_out}"));
        let (name, group) = (upload.field("name"), upload.field("group"));
        let (sample, dry_run) = (upload.is_set("sample")?, upload.is_set("dry_run")?);
        Ok(NewTests {
            pairs,
            options: AddOptions { name, group: group.filter(|_| !sample), sample, dry_run, preview_limit: None },
            warning,
        })
    }
}
