//! What staff do to run a course or a contest, which the pages and the API share.

use std::sync::Arc;

use axum::extract::Request;
use serde::Deserialize;
use utoipa::ToSchema;

use super::upload::Upload;
use super::{Result, Site};
use crate::api::{ClassReport, Extension, FilledGradebook};
use crate::app::accounts::{EnrolOptions, Enrolment};
use crate::app::classes::ClassOptions;
use crate::app::policy::Viewer;
use crate::app::{CacheError, Usage};
use crate::model::{Decision, Round, Serial, User, parse_duration};
use crate::upload::sheet::{MOST_SHEET_MIB, Roster};
use crate::upload::{HandInOptions, UploadLimits};

const SHEET_LIMITS: UploadLimits = UploadLimits {
    mib: MOST_SHEET_MIB,
    files: 1,
    setting: None,
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ExtendRequest {
    pub user: String,
    /// Like `90m`, `36h` or `3d`. It replaces an earlier extension, and `0m` takes that away
    by: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OverrideRequest {
    pub problem: String,
    pub user: String,
    points: Option<f64>,
    /// The reason, which the student sees
    #[serde(default)]
    why: String,
    #[serde(default)]
    undo: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct VoidRequest {
    /// The reason, which the student sees
    #[serde(default)]
    why: String,
    #[serde(default)]
    undo: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ThawRequest {
    /// Let the freeze hold again
    #[serde(default)]
    pub undo: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PublishRequest {
    /// Change nothing, and tell whose verdicts would change
    #[serde(default)]
    pub dry_run: bool,
}

impl Site {
    pub async fn thaw(&self, name: &str, request: &ThawRequest) -> Result<Arc<Round>> {
        let rounds = &self.app.rounds;
        let round = rounds.find(name).await?;
        Ok(match request.undo {
            true => rounds.undo_thaw(&round).await?,
            false => rounds.thaw(&round).await?,
        })
    }

    fn decision(&self, viewer: &Viewer, why: &str) -> Result<Decision> {
        Ok(self.app.rounds.decision(why, &viewer.user.name)?)
    }

    pub async fn user_called(&self, name: &str) -> Result<User> {
        Ok(self.app.accounts.find(&name.parse()?).await?)
    }

    pub async fn extend(&self, round: &Round, request: &ExtendRequest) -> Result<Extension> {
        let user = self.user_called(&request.user).await?;
        Ok(self
            .app
            .rounds
            .extend(round, &user, parse_duration(&request.by)?)
            .await?)
    }

    pub async fn override_mark(&self, viewer: &Viewer, round: &Round, request: &OverrideRequest) -> Result<User> {
        let rounds = &self.app.rounds;
        let user = self.user_called(&request.user).await?;
        if request.undo {
            rounds.undo_override(round, &request.problem, &user).await?;
        } else {
            let points = request.points.ok_or_else(|| Usage("give the points".into()))?;
            rounds
                .override_mark(
                    round,
                    &request.problem,
                    &user,
                    points,
                    self.decision(viewer, &request.why)?,
                )
                .await?;
        }
        Ok(user)
    }

    pub async fn void(&self, viewer: &Viewer, id: &str, request: &VoidRequest) -> Result<Serial> {
        let serial = self.app.submissions.find_for(viewer, id).await?;
        let decision = (!request.undo).then(|| self.decision(viewer, &request.why));
        self.app.rounds.set_void(serial, decision.transpose()?).await?;
        Ok(serial)
    }

    async fn read_sheet(&self, viewer: &Viewer, request: Request, fields: &[&str]) -> Result<(Upload, Vec<u8>)> {
        let upload = Upload::read(self, viewer, request, SHEET_LIMITS, fields).await?;
        let bytes = upload.only_file()?.1.to_vec().map_err(CacheError)?;
        Ok((upload, bytes))
    }

    pub async fn take_roster(&self, viewer: &Viewer, request: Request) -> Result<Enrolment> {
        let (upload, bytes) = self.read_sheet(viewer, request, &["role", "update"]).await?;
        let role = upload.field("role").map(|role| role.parse()).transpose()?;
        let options = EnrolOptions {
            role,
            again: false,
            update: upload.is_set("update")?,
        };
        let roster = tokio::task::block_in_place(|| Roster::parse(&bytes))?;
        Ok(self.app.accounts.enrol(roster, options).await?)
    }

    pub async fn fill_gradebook(&self, viewer: &Viewer, round: &Round, request: Request) -> Result<FilledGradebook> {
        let (upload, bytes) = self.read_sheet(viewer, request, &["column", "problem"]).await?;
        let mut board = self.app.standings.round_board(round.id).await?;
        if let Some(problem) = upload.field("problem") {
            board = board.narrowed(&self.app.rounds.problem_in(round, &problem)?).into();
        }
        let directory = self.app.accounts.directory().await?;
        let mut filled =
            tokio::task::block_in_place(|| board.fill(&bytes, upload.field("column").as_deref(), &directory))?;
        filled
            .warnings
            .extend(board.doubts().into_iter().chain(round.remark_on_changes()));
        Ok(filled)
    }

    pub async fn take_download(&self, viewer: &Viewer, round: &str, request: Request) -> Result<ClassReport> {
        let round = self.app.rounds.find_for(viewer, round).await?;
        let classes = &self.app.classes;
        let mut intake = classes.intake();
        let fields = ["problem", "match", "at", "language", "entry", "dry_run"];
        let upload = Upload::read(self, viewer, request, intake.limits(), &fields).await?;
        let problem = self
            .app
            .rounds
            .problem_in(&round, &upload.field("problem").unwrap_or_default())?;
        let (name, content) = upload.only_file()?;
        let download = tokio::task::block_in_place(|| -> Result<_> {
            intake.add_content(&content, name)?;
            Ok(classes.unpack(intake, name)?)
        })?;
        let matches = upload.field("match").unwrap_or_default();
        let options = ClassOptions {
            problem: &self.app.catalog.in_force_for(viewer, &problem).await?,
            round: Some(round),
            at: upload.time("at")?,
            hand_in: HandInOptions {
                language: upload.field("language"),
                entry: upload.field("entry"),
                ..HandInOptions::default()
            },
            matches: matches
                .lines()
                .filter(|line| !line.trim().is_empty())
                .map(String::from)
                .collect(),
        };
        let mut report = ClassReport {
            dry_run: upload.is_set("dry_run")?,
            ..ClassReport::default()
        };
        classes.import(download, &options, &mut report, || {}).await?;
        Ok(report)
    }
}
