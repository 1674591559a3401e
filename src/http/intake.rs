//! Makes a submission, or new tests, of an upload.

use std::sync::Arc;

use axum::extract::Request;

use super::upload::{PASTED_NAME, Upload};
use super::{Result, Site};
use crate::api::SubmissionView;
use crate::app::authoring::AddOptions;
use crate::app::catalog::InForce;
use crate::app::policy::{Permission, Viewer};
use crate::app::submissions::{Repeat, SubmitRequest};
use crate::app::{BatchError, Usage, off_thread};
use crate::model::{Kind, Serial, Timestamp, User};
use crate::problem::Revision;
use crate::text::{split_last, strip_suffix};
use crate::upload::names::ANSWER_SUFFIXES;
use crate::upload::pairing::{Pair, pair_intake};
use crate::upload::{HandIn, HandInOptions, Intake};

pub struct NewTests {
    pub pairs: Vec<Pair>,
    pub options: AddOptions,
    pub warning: Option<String>,
}

/// What a request says about its files.
pub struct Remarks {
    pub round: Option<String>,
    pub options: HandInOptions,
    pub repeat: Repeat,
    /// A page's lists keep what was chosen for an earlier submission, which may not fit this one.
    pub is_from_page: bool,
}

pub fn repeat_of(request: &Request) -> Repeat {
    let key = request.headers().get("idempotency-key").filter(|key| !key.is_empty());
    key.map_or(Repeat::Never, |key| Repeat::ByKey(key.as_bytes().into()))
}

impl Site {
    /// A lone file may be a program under any name but that of an answer.
    fn are_plainly_answers(&self, intake: &Intake) -> bool {
        match &intake.files[..] {
            [file] => strip_suffix(&file.name, ANSWER_SUFFIXES).is_some(),
            files => files
                .iter()
                .all(|file| self.app.config.languages.of_file(&file.name).is_none()),
        }
    }

    fn hand_in(&self, upload: &Upload, revision: &Revision, remarks: &Remarks) -> Result<HandIn> {
        let mut options = remarks.options.clone();
        let submissions = &self.app.submissions;
        let mut intake = submissions.intake(revision);
        upload.unpack(&mut intake)?;
        // Pasted text has no name to tell code from answers by.
        if intake.files.iter().any(|file| file.name == PASTED_NAME) {
            if intake.files.len() > 1 {
                return Err(Usage("there are both files and pasted text: keep one of them".into()).into());
            }
            if options.language.is_none() && revision.problem.takes(Kind::Program) {
                return Err(Usage("choose the language of what you pasted".into()).into());
            }
        } else if remarks.is_from_page {
            options.test = None;
            options
                .language
                .take_if(|_| revision.problem.takes(Kind::Answers) && self.are_plainly_answers(&intake));
        }
        options.language.take_if(|language| language == Kind::Answers.as_str());
        if options.language.is_some() && remarks.is_from_page {
            options.test = None;
        }
        if let (Some(test), [file]) = (&options.test, &mut intake.files[..])
            && file.name == PASTED_NAME
        {
            // Under this name it can be downloaded and handed in again.
            file.name = format!("{}.out", split_last(test).1);
        }
        Ok(submissions.hand_in(intake, revision, &options)?)
    }

    /// Staff may submit for another user, and for another time.
    async fn author_and_time(&self, viewer: &Viewer, upload: &Upload) -> Result<(User, Timestamp)> {
        if upload.field("user").or_else(|| upload.field("at")).is_some() {
            viewer.must_have(Permission::Mark)?;
        }
        let user = match upload.field("user") {
            Some(name) => self.app.accounts.find(&name.parse()?).await?,
            None => viewer.user.clone(),
        };
        Ok((user, upload.time("at")?.unwrap_or(upload.received_at)))
    }

    async fn submit(
        &self,
        viewer: &Viewer,
        problem: &InForce,
        upload: Upload,
        remarks: Remarks,
    ) -> Result<(Serial, SubmissionView)> {
        let (user, received_at) = self.author_and_time(viewer, &upload).await?;
        let round = match &remarks.round {
            Some(name) => Some(self.app.rounds.find_for(viewer, name).await?),
            None => None,
        };
        let revision = &problem.revision;
        let hand_in = if upload.is_heavy() {
            tokio::task::block_in_place(|| self.hand_in(&upload, revision, &remarks))?
        } else {
            self.hand_in(&upload, revision, &remarks)?
        };
        let warnings = hand_in.warnings.clone();
        let is_limited = !viewer.may(Permission::ExceedLimits);
        let request = SubmitRequest {
            user: &user,
            problem,
            round: round.as_ref(),
            hand_in,
            received_at,
            repeat: remarks.repeat,
            is_limited,
        };
        let receipt = self.app.submissions.submit(request).await?;
        let serial = receipt.serial();
        let mut view = self.app.submissions.view_of_receipt(viewer, receipt, revision).await?;
        *view.warnings() = warnings;
        Ok((serial, view))
    }

    /// Reads a hand-in and enqueues it.
    pub async fn take_submission(
        self: &Arc<Self>,
        viewer: &Viewer,
        problem: &str,
        request: Request,
    ) -> Result<(Serial, SubmissionView)> {
        let repeat = repeat_of(&request);
        let is_from_page = !request.uri().path().starts_with("/api/");
        let limits = self.app.config.limits.of_submission();
        let upload = Upload::read(
            self,
            viewer,
            request,
            limits,
            &["language", "entry", "test", "round", "user", "at"],
        )
        .await?;
        let remarks = Remarks {
            round: upload.field("round"),
            options: HandInOptions {
                language: upload.field("language"),
                entry: upload.field("entry"),
                test: upload.field("test"),
                ..HandInOptions::default()
            },
            repeat,
            is_from_page,
        };
        self.enqueue(viewer, problem, upload, remarks).await
    }

    pub async fn enqueue(
        self: &Arc<Self>,
        viewer: &Viewer,
        problem: &str,
        upload: Upload,
        remarks: Remarks,
    ) -> Result<(Serial, SubmissionView)> {
        let problem = self.app.catalog.in_force_for(viewer, problem).await?;
        if !upload.is_heavy() {
            return self.submit(viewer, &problem, upload, remarks).await;
        }
        let turn = self.throttle.turn_to_unpack(viewer).await;
        let site = self.clone();
        let viewer = viewer.clone();
        // The turn lasts as long as the memory is held, even if the client leaves.
        let heavy = tokio::spawn(async move {
            let _turn = turn;
            site.submit(&viewer, &problem, upload, remarks).await
        });
        heavy.await.map_err(|_| BatchError::Panicked)?
    }

    pub async fn take_tests(&self, viewer: &Viewer, request: Request) -> Result<NewTests> {
        let mut intake = self.app.authoring.intake();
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
        let sample = upload.is_set("sample")?;
        let dry_run = upload.is_set("dry_run")?;
        let name = upload.field("name");
        let group = upload.field("group").filter(|_| !sample);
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
