//! A statement with its samples in their places, and the files that go with it.

use askama::Template;
use axum::Extension;
use axum::extract::Path;
use axum::response::Response;

use super::show;
use crate::app::catalog::{PublicFile, Sample, Samples};
use crate::app::policy::Viewer;
use crate::http::connections::Connection;
use crate::http::{Result, State};
use crate::statement::Page;
use crate::text::split_last;

#[derive(Clone, Copy, PartialEq)]
enum Speaker {
    Judge,
    Program,
    /// The line that parts two passes.
    Nobody,
}

/// What one side of a dialogue says before the other answers.
struct Turn {
    speaker: Speaker,
    lines: String,
}

/// A line with no mark goes on with the turn before it.
fn turns(interaction: &str) -> Vec<Turn> {
    let mut turns: Vec<Turn> = Vec::new();
    for line in interaction.trim_end().lines() {
        let (speaker, said) = match line.split_at_checked(1) {
            Some(("<", said)) => (Speaker::Judge, said),
            Some((">", said)) => (Speaker::Program, said),
            _ if line.trim_end() == "---" => (Speaker::Nobody, ""),
            _ => (turns.last().map_or(Speaker::Judge, |turn| turn.speaker), line),
        };
        match turns.last_mut().filter(|turn| turn.speaker == speaker) {
            Some(turn) => turn.lines.extend(["\n", said]),
            None => turns.push(Turn {
                speaker,
                lines: said.into(),
            }),
        }
    }
    turns
}

#[derive(Template)]
#[template(config = "src/http/pages/askama.toml", path = "sample.html")]
struct ShownSample<'a> {
    number: usize,
    sample: &'a Sample,
}

/// The statement, if there is one, and the samples.
pub fn with_samples(page: Option<&Page>, samples: &Samples) -> String {
    let shown = samples
        .shown
        .iter()
        .zip(1..)
        .map(|(sample, number)| ShownSample { number, sample }.to_string());
    match page {
        Some(page) => page.with_samples(shown),
        None => shown.collect(),
    }
}

pub async fn file(
    site: State,
    viewer: Viewer,
    Extension(connection): Extension<Connection>,
    Path((problem, path)): Path<(String, String)>,
) -> Result<Response> {
    let revision = site.app.catalog.in_force_for(&viewer, &problem).await?.revision;
    let name = split_last(&path).1;
    match site.app.catalog.public_file(&revision, &path).await? {
        PublicFile::Figure(content) => site.send_picture(viewer, connection, &content, name),
        PublicFile::Download(content) => site.send_file(viewer, connection, &content, name),
    }
}
