//! Makes a submission, or new tests, of an upload.

use std::sync::Arc;

use axum::extract::Request;

use super::upload::{PASTED_NAME, Upload};
use super::{App, Result};
use crate::model::{Kind, Serial, Submission};
use crate::problem::Revision;
use crate::service::portal::Viewer;
use crate::service::{self, AddOptions, Error, HandIn, Prepared, Service, off_thread};
use crate::upload::pairing::{Pair, pair_intake};

pub struct NewTests {
    pub pairs: Vec<Pair>,
    pub options: AddOptions,
    pub warning: Option<String>,
}

fn prepare(service: &Service, viewer: &Viewer, upload: &Upload, revision: &Revision) -> service::Result<Prepared> {
    let mut hand_in = HandIn::new(&service.config, viewer.user.clone());
    upload.unpack(&mut hand_in.intake)?;
    let (language, files) = (upload.field("language"), &hand_in.intake.files);
    // Pasted text has no name to tell code from answers by.
    if files.iter().any(|file| file.name == PASTED_NAME) {
        if files.len() > 1 {
            return Err(Error::Usage(
                "there are both files and pasted text: keep one of them".into(),
            ));
        } else if language.is_none() && revision.problem.accepts.contains(&Kind::Program) {
            return Err(Error::Usage("choose the language of what you pasted".into()));
        }
    }
    let language = language.filter(|language| language != Kind::Answers.as_str());
    HandIn {
        test: upload.field("test"),
        language,
        ..hand_in
    }
    .prepare(revision)
}

impl App {
    /// Reads a hand-in and enqueues it.
    pub async fn take_submission(
        self: &Arc<Self>,
        viewer: &Viewer,
        problem: &str,
        request: Request,
    ) -> Result<(Serial, Submission)> {
        let key = request
            .headers()
            .get("idempotency-key")
            .filter(|key| !key.is_empty())
            .map(|key| key.as_bytes().to_vec());
        let upload = Upload::read(
            self,
            viewer,
            request,
            HandIn::limits(&self.service.config),
            &["language", "test"],
        )
        .await?;
        let revision = self.portal.revision(viewer, problem).await?;
        if !upload.is_heavy() {
            let prepared = prepare(&self.service, viewer, &upload, &revision)?;
            return Ok(self.portal.submit(viewer, &revision, prepared, key.as_deref()).await?);
        }
        let turn = self.throttle.unpacking.clone().acquire_owned().await;
        let (app, viewer) = (self.clone(), viewer.clone());
        // The turn lasts as long as the memory is held, even if the client leaves.
        let heavy = tokio::spawn(async move {
            let _turn = turn;
            let prepared = tokio::task::block_in_place(|| prepare(&app.service, &viewer, &upload, &revision))?;
            app.portal.submit(&viewer, &revision, prepared, key.as_deref()).await
        });
        Ok(heavy.await.map_err(|_| Error::Panicked)??)
    }

    pub async fn take_tests(&self, viewer: &Viewer, request: Request) -> Result<NewTests> {
        let mut intake = self.service.test_intake();
        let upload = Upload::read(
            self,
            viewer,
            request,
            intake.limits(),
            &["name", "group", "sample", "dry_run"],
        )
        .await?;
        let (upload, mut intake) = off_thread(move || upload.unpack(&mut intake).map(|()| (upload, intake))).await?;
        let (pairs, warning) = pair_intake(&mut intake, PASTED_NAME)?;
        let (sample, dry_run) = (upload.is_set("sample")?, upload.is_set("dry_run")?);
        let (name, group) = (upload.field("name"), upload.field("group").filter(|_| !sample));
        Ok(NewTests {
            pairs,
            options: AddOptions {
                name,
                group,
                sample,
                dry_run,
                preview_limit: None,
            },
            warning,
        })
    }
}
