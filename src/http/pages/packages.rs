//! Setting up a contest from its package, and downloading the package of one.

use askama::Template;
use axum::Extension;
use axum::extract::{Path, Request};
use axum::response::{Html, Response};

use super::{once, page, show};
use crate::api::ImportedContest;
use crate::app::contest_import::ImportOptions;
use crate::app::export;
use crate::app::policy::Viewer;
use crate::http::connections::Connection;
use crate::http::download::attachment;
use crate::http::guard::{MayChangeRounds, MaySeeEverything};
use crate::http::upload::Upload;
use crate::http::{Result, State};

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "imported.html")]
struct ImportedPage {
    viewer: Viewer,
    imported: ImportedContest,
    /// The tokens.
    csv: Vec<u8>,
}

pub async fn import(site: State, MayChangeRounds(viewer): MayChangeRounds, request: Request) -> Result<Html<String>> {
    let importer = &site.app.contest_import;
    let mut intake = importer.intake();
    let upload = Upload::read(&site, &viewer, request, intake.limits(), &["name", "opens"]).await?;
    let options = ImportOptions {
        name: upload.field("name"),
        opens: upload.time("opens")?,
    };
    let folder = tokio::task::block_in_place(|| -> Result<_> {
        upload.unpack(&mut intake)?;
        Ok(importer.unpack(intake)?)
    })?;
    let imported = importer.import(folder.path(), options).await?;
    let mut csv = Vec::new();
    export::named_tokens(&mut csv, &imported.issued).expect("a Vec takes every write");
    Ok(page(&ImportedPage { viewer, imported, csv }))
}

pub async fn download(
    site: State,
    MaySeeEverything(viewer): MaySeeEverything,
    Extension(connection): Extension<Connection>,
    Path(name): Path<String>,
) -> Result<Response> {
    let round = site.app.rounds.find(&name).await?;
    let file = site.app.ccs.export_zip(&round).await?;
    site.download_zip(viewer, connection, file, attachment(&round.name, "package.zip"))
}
