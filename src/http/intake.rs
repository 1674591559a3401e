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
use crate::upload::pairing::{Pair, pair_intake};
use crate::upload::{HandIn, HandInOptions};

pub struct NewTests {
    pub pairs: Vec<Pair>,
    pub options: AddOptions,
    pub warning: Option<String>,
}

impl Site {
    fn hand_in(&self, upload: &Upload, revision: &Revision) -> Result<HandIn> {
        let submissions = &self.app.submissions;
        let mut intake = submissions.intake(revision);
        upload.unpack(&mut intake)?;
        let language = upload.field("language");
        // Pasted text has no name to tell code from answers by.
        if intake.files.iter().any(|file| file.name == PASTED_NAME) {
            if intake.files.len() > 1 {
                return Err(Usage("there are both files and pasted text: keep one of them".into()).into());
            }
            if language.is_none() && revision.problem.takes(Kind::Program) {
                return Err(Usage("choose the language of what you pasted".into()).into());
            }
        }
        let language = language.filter(|language| language != Kind::Answers.as_str());
        let options = HandInOptions {
            language,
            entry: upload.field("entry"),
            test: upload.field("test"),
            own_name: String::new(),
        };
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
        repeat: Repeat,
    ) -> Result<(Serial, SubmissionView)> {
        let (user, received_at) = self.author_and_time(viewer, &upload).await?;
        let round = match upload.field("round") {
            Some(name) => Some(self.app.rounds.find_for(viewer, &name).await?),
            None => None,
        };
        let revision = &problem.revision;
        let hand_in = if upload.is_heavy() {
            tokio::task::block_in_place(|| self.hand_in(&upload, revision))?
        } else {
            self.hand_in(&upload, revision)?
        };
        let warnings = hand_in.warnings.clone();
        let is_limited = !viewer.may(Permission::ExceedLimits);
        let request = SubmitRequest {
            user: &user,
            problem,
            round: round.as_ref(),
            hand_in,
            received_at,
            repeat,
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
        let key = request.headers().get("idempotency-key").filter(|key| !key.is_empty());
        let repeat = key.map_or(Repeat::Never, |key| Repeat::ByKey(key.as_bytes().into()));
        let limits = self.app.config.limits.of_submission();
        let upload = Upload::read(
            self,
            viewer,
            request,
            limits,
            &["language", "entry", "test", "round", "user", "at"],
        )
        .await?;
        let problem = self.app.catalog.in_force_for(viewer, problem).await?;
        if !upload.is_heavy() {
            return self.submit(viewer, &problem, upload, repeat).await;
        }
        let turn = self.throttle.turn_to_unpack(viewer).await;
        let site = self.clone();
        let viewer = viewer.clone();
        // The turn lasts as long as the memory is held, even if the client leaves.
        let heavy = tokio::spawn(async move {
            let _turn = turn;
            site.submit(&viewer, &problem, upload, repeat).await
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
