//! Says how a run ended, in words that its author can act on.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::model::{TestResult, Usage, Verdict, micros};
use crate::sandbox::{End, Report, signal_name};
use crate::text::sentence;

/// How much of the end of standard error is kept.
const KEPT_LINES: usize = 30;
const KEPT_BYTES: usize = 3000;

/// The line in which a runtime names what went wrong, before or after its trace.
static CAUSE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^(Exception in thread|panic:|fatal error:|[\w.]*(Error|Exception)( \[\w+\])?(:|$))";
    Regex::new(pattern).expect("the pattern is a constant")
});

impl From<&Report> for Usage {
    fn from(report: &Report) -> Self {
        Self {
            cpu_us: micros(report.cpu),
            wall_us: micros(report.wall),
            memory_bytes: report.memory,
        }
    }
}

/// How a run ended, and the most telling thing that it said.
pub(super) fn ending(report: &Report) -> String {
    let end = match report.end {
        End::Exited(code) => format!("exit code {code}"),
        End::Signalled(signal) => signal_name(signal),
        End::CpuLimit => "it ran out of time".into(),
        End::WallLimit => "it slept or waited for too long".into(),
        End::MemoryLimit => "it ran out of memory".into(),
        End::OutputLimit => "it wrote too much".into(),
    };
    let mut lines = report.stderr.lines().filter(|line| !line.trim().is_empty());
    let cause = lines.clone().rfind(|line| CAUSE.is_match(line));
    match cause.or_else(|| lines.rfind(|line| !line.starts_with("note:") && !line.starts_with("Node.js"))) {
        Some(line) => format!("{end}: {}", sentence(line.as_bytes())),
        None => end,
    }
}

fn last_lines(stderr: &str) -> Option<String> {
    let stderr = stderr.trim_end();
    let by_lines = stderr
        .rmatch_indices('\n')
        .nth(KEPT_LINES - 1)
        .map_or(0, |(end, _)| end + 1);
    let by_bytes = stderr.ceil_char_boundary(stderr.len().saturating_sub(KEPT_BYTES));
    match by_lines.max(by_bytes) {
        _ if stderr.is_empty() => None,
        0 => Some(stderr.into()),
        start => Some(format!("[...]\n{}", &stderr[start..])),
    }
}

/// The result of a run that did not end well.
pub(super) fn failure(report: &Report) -> Option<TestResult> {
    let verdict = match report.end {
        End::Exited(0) => return None,
        End::Exited(_) | End::Signalled(_) => Verdict::RunTimeError,
        End::CpuLimit | End::WallLimit => Verdict::TimeLimitExceeded,
        End::MemoryLimit => Verdict::MemoryLimitExceeded,
        End::OutputLimit => Verdict::OutputLimitExceeded,
    };
    Some(TestResult {
        message: Some(ending(report)),
        stderr: last_lines(&report.stderr),
        usage: Some(report.into()),
        ..TestResult::bare(verdict)
    })
}
