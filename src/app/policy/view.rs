//! What a submitter is shown. Each view names every field that it lets through, so a new field stays
//! with staff until someone decides otherwise here.

use std::collections::HashMap;

use super::Viewer;
use crate::api::{
    ProblemDetail, SecretUsage, Submission, SubmissionSummary, SubmissionView, SubmitterTest, SubmitterView, TestReport,
};
use crate::model::{ContentHash, Feedback, Kind, Part, Timings, Verdict};
use crate::problem::{Problem, Test};
use crate::statement::Rendering;

const LEAST_CPU_US: u64 = 100_000;
const LEAST_MEMORY_BYTES: u64 = 16 << 20;
/// Finer steps would tell how far a comparison got.
const COMPARING_STEP_US: u64 = 10_000;

/// How much of a test is open to submitters.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Openness {
    /// Not even its verdict is told.
    Hidden,
    /// Even its name and its cost would tell something of its input.
    Secret,
    Input,
    /// Its expected output too.
    Full,
}

fn openness(problem: &Problem, test: &Test) -> Openness {
    if problem.gives_full_feedback(test) {
        Openness::Full
    } else if test.is_sample() || problem.takes(Kind::Answers) {
        Openness::Input
    } else {
        Openness::Secret
    }
}

/// The next of 100 ms, 200 ms, 500 ms, 1 s and so on.
fn coarse_us(us: u64) -> u64 {
    let decades = std::iter::successors(Some(LEAST_CPU_US), |decade| decade.checked_mul(10));
    let mut steps = decades.flat_map(|decade| [1, 2, 5].map(|factor| decade.saturating_mul(factor)));
    steps.find(|&step| step >= us).unwrap_or(u64::MAX)
}

/// A program chooses how much it uses, so exact figures would let it spell out an input.
fn coarse_usage<'a>(tests: impl Iterator<Item = &'a TestReport> + Clone) -> Option<SecretUsage> {
    let cpu_us = tests.clone().filter_map(|test| test.cpu_us).max()?;
    let memory_bytes = tests.filter_map(|test| test.memory_bytes).max()?;
    Some(SecretUsage {
        cpu_us: coarse_us(cpu_us),
        memory_bytes: memory_bytes.max(LEAST_MEMORY_BYTES).next_power_of_two(),
    })
}

fn submitter_test(report: TestReport, number: usize, openness: Openness, has_checker: bool) -> SubmitterTest {
    let is_full = openness == Openness::Full && report.verdict != Verdict::JudgeError;
    let is_checkers_word = has_checker && matches!(report.verdict, Verdict::Accepted | Verdict::WrongAnswer);
    let unless_secret = |figure: Option<u64>| figure.filter(|_| openness != Openness::Secret);
    SubmitterTest {
        name: if openness == Openness::Secret {
            format!("test {number}")
        } else {
            report.name
        },
        verdict: report.verdict,
        reference_us: unless_secret(report.reference_us),
        compare_us: unless_secret(report.compare_us).filter(|_| is_full || report.verdict == Verdict::Accepted),
        cpu_us: unless_secret(report.cpu_us),
        wall_us: unless_secret(report.wall_us),
        memory_bytes: unless_secret(report.memory_bytes),
        score: report.score,
        message: report.message.filter(|_| is_full || is_checkers_word),
        stderr: report.stderr.filter(|_| is_full),
        difference: report.difference.filter(|_| is_full),
    }
}

impl Viewer {
    pub fn sees_input(&self, problem: &Problem, test: &Test) -> bool {
        // An interactive problem's input is the interactor's, and holds what a program must find out.
        self.sees_everything() || (!problem.task.is_interactive() && (test.is_sample() || problem.takes(Kind::Answers)))
    }

    /// What the viewer gets for a test in the archive of inputs.
    pub fn downloadable_input(&self, problem: &Problem, test: &Test) -> Option<ContentHash> {
        // Answer files have to be made for the real input.
        let gets_real_input = self.sees_everything() || problem.takes(Kind::Answers);
        let stand_in = problem.statement.stand_ins_for(&test.name).downloaded_input;
        stand_in
            .filter(|_| !gets_real_input)
            .or(self.sees_input(problem, test).then_some(test.input))
    }

    pub fn view_of_problem(&self, detail: ProblemDetail, rendering: &Rendering) -> ProblemDetail {
        if self.sees_everything() {
            return detail;
        }
        ProblemDetail {
            summary: detail.summary,
            source: detail.source,
            samples: detail.samples,
            comparison: detail.comparison,
            reference: detail.reference,
            time_ms: detail.time_ms,
            time_ms_for: detail.time_ms_for,
            memory_mib: detail.memory_mib,
            languages: detail.languages,
            interactive: detail.interactive,
            scored: detail.scored,
            warnings: Vec::new(),
            // A source has what its authors have hidden in comments.
            statement: rendering
                .pages
                .first()
                .map(|page| page.markdown.clone().unwrap_or_else(|| page.with_samples([]))),
            downloads: detail.downloads,
        }
    }

    pub fn view_of_summary(&self, summary: SubmissionSummary) -> SubmissionSummary {
        if self.sees_everything() {
            return summary;
        }
        let coarse = |Timings { queued_us, judging_us }| Timings {
            queued_us,
            judging_us: match (summary.kind, summary.verdict) {
                (Kind::Program, _) => coarse_us(judging_us),
                (Kind::Answers, Some(Verdict::WrongAnswer)) => judging_us.next_multiple_of(COMPARING_STEP_US),
                (Kind::Answers, _) => judging_us,
            },
        };
        SubmissionSummary {
            timings: summary.timings.map(coarse),
            // A fault of the judge may quote a checker or a test.
            message: match summary.verdict {
                Some(Verdict::JudgeError) => {
                    Some("the judge failed, which is not your fault; an admin can see why".into())
                }
                _ => summary.message,
            },
            id: summary.id,
            problem: summary.problem,
            user: summary.user,
            round: summary.round,
            void: summary.void,
            days_late: summary.days_late,
            kind: summary.kind,
            language: summary.language,
            state: summary.state,
            verdict: summary.verdict,
            score: summary.score,
            max_score: summary.max_score,
            partial: summary.partial,
            outdated: summary.outdated,
            revision: summary.revision,
            submitted_at: summary.submitted_at,
            judged_at: summary.judged_at,
        }
    }

    /// Its tests are those of `judged`, and it is the `current` problem that says, with its round's `feedback`, which of them are open.
    pub fn view_of(
        &self,
        submission: Submission,
        judged: &Problem,
        current: &Problem,
        feedback: Feedback,
    ) -> SubmissionView {
        if self.sees_everything() {
            return SubmissionView::Staff(submission);
        }
        let openness_of = |(test, now): (&Test, Option<usize>)| match now {
            _ if feedback == Feedback::Full => Openness::Full,
            _ if feedback == Feedback::Verdict && !now.map_or(test, |now| &current.tests[now]).is_sample() => {
                Openness::Hidden
            }
            Some(now) => openness(current, &current.tests[now]),
            None if test.is_sample() => Openness::Full,
            None if judged.takes(Kind::Answers) => Openness::Input,
            None => Openness::Secret,
        };
        let mut opennesses = Vec::new();
        if !submission.tests.is_empty() {
            opennesses.extend(judged.tests.iter().zip(judged.counterparts(current)).map(openness_of));
        }
        let secret_tests = submission
            .tests
            .iter()
            .zip(&opennesses)
            .filter(|(_, openness)| **openness == Openness::Secret);
        let secret_usage = coarse_usage(secret_tests.map(|(test, _)| test));

        let has_checker = !judged.task.compares_tokens();
        let reports = submission.tests.into_iter().zip(opennesses).zip(1..);
        let tests: Vec<_> = reports
            .filter(|((_, openness), _)| *openness != Openness::Hidden)
            .map(|((report, openness), number)| submitter_test(report, number, openness, has_checker))
            .collect();
        let shown_names: HashMap<_, _> = judged
            .tests
            .iter()
            .zip(&tests)
            .map(|(test, shown)| (&test.name, &shown.name))
            .collect();
        let shown_part = |Part {
                              name,
                              verdict,
                              score,
                              max_score,
                          }| Part {
            name: shown_names.get(&name).map_or(name, |&shown| shown.clone()),
            verdict,
            score,
            max_score,
        };
        let groups = submission.groups.into_iter().filter(|_| feedback != Feedback::Verdict);
        // The cause, which follows in brackets, may name a worker's paths.
        let without_cause = |text: String| text.split(" (").next().unwrap_or_default().into();
        SubmissionView::Submitter(SubmitterView {
            summary: self.view_of_summary(submission.summary),
            waiting_for: submission.waiting_for.map(without_cause),
            warnings: submission.warnings,
            groups: groups.map(shown_part).collect(),
            tests,
            secret_usage,
        })
    }
}
