//! What is odd about a problem, though nothing fails on a right solution.

use super::checker::Evidence;
use super::verify::Findings;
use super::{GradeError, Grader, Result, fault};
use crate::content::with_bytes;
use crate::language::Built;
use crate::problem::Test;
use crate::text::{BYTE_ORDER_MARKS, bytes, listed, near_miss, printable};
use crate::upload::allows;

/// The package format's codes for the languages that are not built in.
#[rustfmt::skip]
const OTHER_CODES: [&str; 45] = [
    "ada", "algol68", "apl", "bash", "cgmp", "cobol", "cppgmp", "crystal", "csharp", "d", "dart", "elixir", "erlang",
    "forth", "fortran", "fsharp", "gerbil", "haskell", "javaalgs4", "julia", "kotlin", "lisp", "lua", "modula2", "nim",
    "objectivec", "ocaml", "octave", "odin", "pascal", "perl", "php", "prolog", "python2", "python3numpy", "racket",
    "ruby", "scala", "simula", "smalltalk", "snobol", "swift", "typescript", "visualbasic", "zig",
];

impl Grader<'_> {
    /// A name that means no language here may mean one on another machine, unless it looks mistyped.
    pub(super) fn lint_languages(&self, findings: &mut Findings) {
        let problem = self.problem;
        let languages = &self.toolbox.languages;
        let allowed = problem.languages.iter().flatten().map(|name| ("`languages`", name));
        let timed = problem.limits.time_ms_for.keys().map(|name| ("`time_ms_for`", name));
        let included = problem.includes.keys().map(|name| ("include/", name));
        let named = problem.submit_as.keys().map(|name| ("`submit_as`", name));
        for (place, name) in allowed.chain(timed).chain(included).chain(named) {
            if languages.named(name).is_some() || name == "default" {
                continue;
            }
            let known = languages.all().keys().map(String::as_str).chain(["python", "default"]);
            let unknown = format!("{place} names `{}`, which is no language here", printable(name));
            match near_miss(name, known).filter(|_| !OTHER_CODES.contains(&name.as_str())) {
                Some(meant) => findings.faults.push(format!("{unknown}; did you mean `{meant}`?")),
                None => findings.warnings.push(unknown),
            }
        }
    }

    /// In a language that has no driver, a submission would have to be a whole program.
    pub(super) fn lint_drivers(&self, findings: &mut Findings) {
        let languages = &self.toolbox.languages;
        for (typed, file) in &self.problem.submit_as {
            let Some(language) = languages.named(typed) else {
                continue;
            };
            let included = languages.included(language, &self.problem.includes);
            let fault = if !languages.has_driver(language, &self.problem.includes) {
                format!("include/{language}/ has no driver, which is a source called main")
            } else if !languages.is_source(language, file) {
                "that is not the name of a source in this language".into()
            } else if included.is_some_and(|files| files.contains_key(file)) {
                "a file of that name under include/ would replace every submission".into()
            } else {
                continue;
            };
            findings
                .faults
                .push(format!("`submit_as` names {file} for {language}, but {fault}"));
        }
        let allowed = (languages.all().keys()).filter(|language| allows(languages, self.problem, language));
        let (driven, bare): (Vec<_>, Vec<_>) =
            allowed.partition(|language| languages.has_driver(language, &self.problem.includes));
        if !driven.is_empty() && !bare.is_empty() {
            let bare = listed(bare);
            let warning = format!("include/ has no driver for {bare}: add one, or say in `languages` which are taken");
            findings.warnings.push(warning);
        }
    }

    /// A reference that is only a function prints nothing, and so would a submission that is accepted.
    pub(super) fn reference_must_print(&self) -> Result<()> {
        let problem = self.problem;
        let Some(reference) = problem.reference_program().filter(|_| problem.task.compares_tokens()) else {
            return Ok(());
        };
        for test in &problem.tests {
            if with_bytes([&self.materials.expected(test)?], |[output]| {
                !output.trim_ascii().is_empty()
            })? {
                return Ok(());
            }
        }
        let cause = "prints nothing on any test. If it needs a driver from include/, move it to submissions/accepted/";
        Err(fault(&reference.name, cause))
    }

    /// How the checker fails on the kind of output that a beginner's program has, if it does.
    pub(super) fn fragility(&self, test: &Test, program: Option<&Built>) -> Result<Option<String>> {
        if self.problem.task.compares_tokens() || self.problem.task.is_interactive() {
            return Ok(None);
        }
        let evidence = Evidence {
            input: &self.materials.content(test.input)?,
            expected: &self.materials.expected(test)?,
            program,
        };
        for output in ["", "Enter a number:\n"] {
            match self.check(test, evidence, &output.as_bytes().into()) {
                Err(error @ GradeError::Problem { .. }) => {
                    return Ok(Some(format!("the output {output:?} would get judge_error: {error}")));
                }
                outcome => outcome?,
            };
        }
        Ok(None)
    }

    /// Says so if the output limit leaves no room for the right output.
    pub(super) fn cramped_output(&self, test: &Test) -> Result<Option<String>> {
        if !self.problem.task.compares_tokens() {
            return Ok(None);
        }
        let limit = self.problem.limits.output_mib << 20;
        let size = self.materials.expected(test)?.len();
        Ok((size > limit).then(|| {
            format!(
                "the answer to {} has {}, and no submission may print more than {}: raise `limits.output_mib` in problem.toml",
                test.name,
                bytes(size),
                bytes(limit)
            )
        }))
    }

    /// A package's tests are taken byte for byte, so what an editor has added to an answer is compared too.
    pub(super) fn unseen_bytes(&self, test: &Test) -> Result<Option<&'static str>> {
        let problem = self.problem;
        let is_literal = problem.format.is_package() && problem.task.compares_tokens() && problem.reference.is_none();
        let Some(answer) = test.answer.filter(|_| is_literal) else {
            return Ok(None);
        };
        let answer = self.materials.content(answer)?;
        let start = answer.start(3)?;
        let has_crlf = || with_bytes([&answer], |[answer]| memchr::memmem::find(answer, b"\r\n").is_some());
        Ok(if BYTE_ORDER_MARKS.iter().any(|mark| start.starts_with(mark)) {
            Some("its answer starts with a byte-order mark, which no output would have: save it as UTF-8 without one")
        } else if problem.comparison(test).space_change_sensitive && has_crlf()? {
            Some("its answer has Windows line ends, and blanks are compared exactly: save it with LF line ends")
        } else {
            None
        })
    }
}
