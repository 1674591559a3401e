//! Describes problems and their tests.

use std::collections::BTreeMap;

use super::statements::{base_of_files, downloads};
use super::{Catalog, FolderState, InForce, Offer, Result};
use crate::api::{ProblemDetail, ProblemSummary, TestSummary};
use crate::app::judging::{GradingContext, JudgingError};
use crate::app::policy::Viewer;
use crate::problem::{Revision, Scoring, TextFormat};
use crate::statement::file_address;
use crate::store::{FolderRow, ProblemRow};
use crate::text::{by_name, listed, start_of};
use crate::upload::allowed_languages;

const STATEMENT_BYTES: usize = 16 << 20;

/// A problem that has passed its check.
pub struct Shown {
    pub context: GradingContext,
    time_ms: Option<u64>,
    check_warnings: Vec<String>,
}

pub struct Overview {
    pub name: String,
    pub folder: FolderState,
    pub is_in_force: bool,
    shown: Option<Shown>,
}

/// What the database says of a problem, for staff.
pub struct Standing {
    pub summary: ProblemSummary,
    /// Absent if no revision is in force.
    pub context: Option<GradingContext>,
    pub warnings: Vec<String>,
}

fn summary(name: &str, context: Option<&GradingContext>, folder: &FolderState) -> ProblemSummary {
    let problem = context.map(|context| &context.problem);
    ProblemSummary {
        name: name.into(),
        title: problem.map(|problem| problem.title.clone()),
        accepts: problem
            .map(|problem| problem.task.accepts().to_vec())
            .unwrap_or_default(),
        tests: problem.map_or(0, |problem| problem.tests.len()),
        revision: context.map(|context| context.hash),
        fault: folder.fault().map(String::from),
        pending: folder.is_pending(),
        held_for: folder.held_for().map(String::from),
    }
}

impl Overview {
    pub fn shown(&self) -> Result<&Shown> {
        self.shown.as_ref().ok_or_else(|| self.folder.refusal(&self.name))
    }

    pub fn summary(&self) -> ProblemSummary {
        summary(
            &self.name,
            self.shown.as_ref().map(|shown| &shown.context),
            &self.folder,
        )
    }
}

impl Offer {
    pub fn summary(&self) -> ProblemSummary {
        let context = self
            .in_force
            .as_ref()
            .map(|in_force| GradingContext::of(&in_force.revision));
        summary(&self.name, context.as_ref(), &self.folder)
    }
}

impl Catalog {
    async fn show_revision(&self, revision: &Revision) -> Result<Shown> {
        let measurements = self.store.measurements(revision.id).await?;
        Ok(Shown {
            context: GradingContext::of(revision),
            time_ms: revision.problem.time_ms(measurements.derived_time_ms),
            check_warnings: measurements
                .check_warnings
                .map(|warnings| warnings.0)
                .unwrap_or_default(),
        })
    }

    /// The problem as the next submission will find it: the folder if it passes its check, and else
    /// the revision in force. Nothing is published.
    pub async fn overview(&self, name: &str) -> Result<Overview> {
        let (mut folder, mut draft) = self.look_and_read(name).await?;
        let in_force = self.in_force(name).await?;
        let mut shown = None;
        if folder.is_pending() && draft.is_none() {
            draft = Some(self.lock_and_read(name).await?);
        }
        if let Some(draft) = draft.filter(|_| folder.is_pending()) {
            match self.check_if_able(name, &draft).await? {
                Some(findings) if !findings.faults.is_empty() => {
                    folder = FolderState::Faulty(findings.describe_faults())
                }
                None if in_force.is_some() => {}
                findings => {
                    let findings = findings.unwrap_or_default();
                    let time_ms = draft.context.problem.time_ms(findings.time_ms);
                    shown = Some(Shown {
                        context: draft.context,
                        time_ms,
                        check_warnings: findings.warnings,
                    });
                }
            }
        }
        if let (None, Some(in_force)) = (&shown, &in_force) {
            shown = Some(self.show_revision(&in_force.revision).await?);
        }
        Ok(Overview {
            name: name.into(),
            folder,
            is_in_force: in_force.is_some(),
            shown,
        })
    }

    /// Of every problem, those that have never been valid included.
    pub async fn overviews(&self) -> Result<Vec<Overview>> {
        let mut overviews = Vec::new();
        for name in self.names().await? {
            overviews.push(self.overview(&name).await?);
        }
        Ok(overviews)
    }

    /// By name, the state of this process's folder, or else of the publisher's. Submitters get none.
    async fn states_for(&self, viewer: &Viewer, rows: &[ProblemRow]) -> Result<BTreeMap<String, FolderState>> {
        if !viewer.sees_everything() {
            return Ok(BTreeMap::new());
        }
        let mut folders = self.store.folders().await?;
        // Of a problem's folders, the last one stands.
        folders.sort_by_key(|folder| self.store.is_here(folder));
        let state = |folder: FolderRow| {
            let row = rows.iter().find(|row| row.name == folder.problem);
            let counts = self.store.is_here(&folder) || row.is_none_or(|row| row.published_from == folder.place);
            counts.then(|| (folder.problem.clone(), self.recorded_state(&folder, row)))
        };
        Ok(folders.into_iter().filter_map(state).collect())
    }

    /// One problem's entry in [`Self::states_for`].
    async fn state_for(&self, viewer: &Viewer, name: &str) -> Result<FolderState> {
        if !viewer.sees_everything() {
            return Ok(FolderState::NotHere);
        }
        let rows = self.store.problems().await?;
        let mut states = self.states_for(viewer, &rows).await?;
        Ok(states.remove(name).unwrap_or(FolderState::NotHere))
    }

    /// In order of name. A submitter gets those that a round offers them, and staff also those that have never been in force.
    pub async fn summaries_for(&self, viewer: &Viewer) -> Result<Vec<ProblemSummary>> {
        let mut rows = self.store.problems().await?;
        if let Some(scope) = self.schedule.current().await?.scope(viewer, self.config.clock.now()) {
            rows.retain(|row| scope.problems.contains(&row.name));
        }
        let mut states = self.states_for(viewer, &rows).await?;
        let mut summaries = Vec::new();
        for row in rows {
            let state = states.remove(&row.name).unwrap_or(FolderState::NotHere);
            if !row.withdrawn {
                let context = GradingContext::of(&*self.store.revision(row.revision).await?);
                summaries.push(summary(&row.name, Some(&context), &state));
            }
        }
        summaries.extend(states.iter().map(|(name, state)| summary(name, None, state)));
        summaries.sort_by(|a, b| by_name(&a.name, &b.name));
        Ok(summaries)
    }

    /// It is never older than a change that this process has just made, and needs no revision to be in force.
    pub async fn standing_for(&self, viewer: &Viewer, typed: &str) -> Result<Standing> {
        let name = self.name(typed).await?;
        let folder = self.state_for(viewer, &name).await?;
        let mut context = None;
        let mut warnings = Vec::new();
        if let Some(in_force) = self.in_force(&name).await? {
            let shown = self.show_revision(&in_force.revision).await?;
            warnings = [shown.context.problem.warnings.clone(), shown.check_warnings].concat();
            context = Some(shown.context);
        }
        let summary = summary(&name, context.as_ref(), &folder);
        Ok(Standing {
            summary,
            context,
            warnings,
        })
    }

    pub async fn detail_for(&self, viewer: &Viewer, in_force: &InForce) -> Result<ProblemDetail> {
        let name = in_force.revision.name.clone();
        let folder = self.state_for(viewer, &name).await?;
        let shown = Some(self.show_revision(&in_force.revision).await?);
        let detail = self
            .describe(&Overview {
                name,
                folder,
                is_in_force: true,
                shown,
            })
            .await?;
        let rendering = self
            .rendering(&in_force.revision.name, &GradingContext::of(&in_force.revision))
            .await?;
        Ok(viewer.view_of_problem(detail, &rendering))
    }

    pub async fn describe(&self, overview: &Overview) -> Result<ProblemDetail> {
        let Shown {
            context,
            time_ms,
            check_warnings,
        } = overview.shown()?;
        let problem = &context.problem;
        let mut statement = None;
        if let Some(text) = problem
            .statement
            .texts
            .first()
            .filter(|text| text.format != TextFormat::Pdf)
        {
            let content = self.judge.content(context, text.content).await?;
            let start = content.start(STATEMENT_BYTES + 1).map_err(JudgingError::from)?;
            statement = Some(start_of(&start, STATEMENT_BYTES));
        }
        let base = base_of_files(&overview.name);
        Ok(ProblemDetail {
            summary: overview.summary(),
            source: problem.source.clone(),
            samples: problem.tests.iter().filter(|test| test.is_sample()).count(),
            comparison: match problem.task.checkers() {
                [] => format!("tokens {}", problem.compare).trim_end().into(),
                checkers => listed(checkers.iter().map(|checker| &checker.name)),
            },
            reference: problem.reference.as_ref().map(|solver| solver.name().into()),
            time_ms: *time_ms,
            time_ms_for: problem.limits.time_ms_for.clone(),
            memory_mib: problem.limits.memory_mib,
            languages: allowed_languages(&self.config.languages, problem),
            interactive: problem.task.is_interactive(),
            scored: problem.scoring != Scoring::PassFail,
            warnings: [&problem.warnings[..], check_warnings].concat(),
            statement,
            downloads: downloads(&problem.statement)
                .keys()
                .map(|path| file_address(&base, path))
                .collect(),
        })
    }

    pub async fn tests(&self, context: &GradingContext) -> Result<Vec<TestSummary>> {
        let inputs = context.problem.tests.iter().map(|test| test.input);
        let sizes = self.judge.sizes(context, inputs.collect()).await?;
        let times = self.judge.reference_times(context, |_| true).await?;
        let tests = context.problem.tests.iter().zip(sizes).zip(times);
        let summaries = tests.map(|((test, input_bytes), reference_us)| TestSummary {
            name: test.name.clone(),
            sample: test.is_sample(),
            input_bytes,
            input_hash: test.input,
            reference_us,
        });
        Ok(summaries.collect())
    }
}
