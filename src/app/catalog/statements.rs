//! A problem's statements as HTML, made once and kept in the cache, and the files that submitters may fetch.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Catalog, Result};
use crate::app::judging::{GradingContext, JudgingError};
use crate::app::off_thread;
use crate::content::Content;
use crate::language::DiskCache;
use crate::model::ContentHash;
use crate::problem::{Revision, Statement};
use crate::statement::{self, Contents, Figure, Job, LARGEST_FILE, LARGEST_SUM, Rendered, Rendering};
use crate::text::NameError;

type Judged<T> = std::result::Result<T, JudgingError>;

pub enum PublicFile {
    /// A page shows it. Its path ends in its format.
    Figure(Content),
    Download(Content),
}

/// What the address of each of a problem's files begins with.
pub fn base_of_files(problem: &str) -> String {
    statement::file_address("/problems/", &format!("{problem}/files/"))
}

/// The PDFs and the attachments, by their paths from the base.
pub fn downloads(statement: &Statement) -> BTreeMap<String, ContentHash> {
    let pdfs = statement.pdfs().map(|pdf| (pdf.path.clone(), pdf.content));
    let attachments = statement
        .attachments
        .iter()
        .map(|(name, &hash)| (format!("attachments/{name}"), hash));
    pdfs.chain(attachments).collect()
}

pub(super) fn weight(rendering: &Arc<Rendering>) -> u64 {
    1024 + rendering.pages.iter().map(|page| page.bytes() as u64).sum::<u64>()
}

fn job_for(name: &str, context: &GradingContext) -> Job {
    Job {
        statement: context.problem.statement.clone(),
        titles: vec![context.problem.title.clone(), name.into()],
        base: base_of_files(name),
    }
}

fn key_of_drawing(path: &str) -> ContentHash {
    DiskCache::key(&("drawing", path))
}

impl Catalog {
    async fn contents_of_statement(&self, context: &GradingContext) -> Judged<Contents> {
        let statement = &context.problem.statement;
        let texts = statement.shown_texts().map(|text| text.content);
        let hashes: Vec<_> = texts.chain(statement.files.values().copied()).collect();
        let sizes = self.judge.sizes(context, hashes.clone()).await?;
        let mut contents = Contents::new();
        let mut sum = 0;
        for (hash, size) in hashes.into_iter().zip(sizes) {
            if size <= LARGEST_FILE && sum + size <= LARGEST_SUM {
                sum += size;
                contents.insert(hash, self.judge.content_once(context, hash).await?.to_vec()?);
            }
        }
        Ok(contents)
    }

    async fn render(&self, job: Job, context: &GradingContext) -> Judged<Rendered> {
        let contents = self.contents_of_statement(context).await?;
        let judge = self.judge.clone();
        let render_and_keep = move || {
            let rendered = statement::render(&job, &contents)?;
            let cache = &judge.toolbox.cache;
            for (path, drawing) in &rendered.drawings {
                cache.put_value(key_of_drawing(path), drawing);
            }
            cache.put_value(DiskCache::key(&job), &rendered.rendering);
            Ok(rendered)
        };
        off_thread(render_and_keep).await
    }

    /// A revision's check is the first to ask. Another machine, or one whose cache is gone, renders it once more.
    pub async fn rendering(&self, name: &str, context: &GradingContext) -> Judged<Arc<Rendering>> {
        let find_or_make = async {
            if context.problem.statement.texts.is_empty() {
                return Ok(Arc::default());
            }
            let job = job_for(name, context);
            match self.judge.toolbox.cache.value::<Rendering>(DiskCache::key(&job)) {
                Some(rendering) => Ok(rendering.into()),
                None => Ok(self.render(job, context).await?.rendering.into()),
            }
        };
        self.renderings
            .get_or_insert_async(&(name.into(), context.hash), find_or_make)
            .await
    }

    async fn drawing(&self, name: &str, context: &GradingContext, path: &str) -> Judged<Option<String>> {
        let kept = || self.judge.toolbox.cache.value(key_of_drawing(path));
        if let Some(drawing) = kept() {
            return Ok(drawing);
        }
        // A whole class may ask at once.
        let _turn = self.redrawing.lock().await;
        match kept() {
            Some(drawing) => Ok(drawing),
            None => Ok(self
                .render(job_for(name, context), context)
                .await?
                .drawings
                .remove(path)),
        }
    }

    /// A file of a problem that its viewer may see. The statement's other files, which may hold a solution, are none.
    pub async fn public_file(&self, revision: &Revision, path: &str) -> Result<PublicFile> {
        let context = GradingContext::of(revision);
        if let Some(&hash) = downloads(&revision.problem.statement).get(path) {
            return Ok(PublicFile::Download(self.judge.content(&context, hash).await?));
        }
        let content = match self.rendering(&revision.name, &context).await?.figures.get(path) {
            Some(&Figure::Stored(hash)) => Some(self.judge.content(&context, hash).await?),
            Some(Figure::Drawn) => {
                let drawing = self.drawing(&revision.name, &context, path).await?;
                drawing.map(|svg| svg.into_bytes().into())
            }
            None => None,
        };
        Ok(PublicFile::Figure(
            content.ok_or_else(|| NameError::unknown("file", path, String::new()))?,
        ))
    }
}
