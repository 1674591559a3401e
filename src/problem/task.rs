//! What a submission is asked to do, and what judges its output.

use serde::{Deserialize, Serialize};

use super::Program;
use crate::model::Kind;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    #[default]
    Icpc,
    Testlib,
}

/// Judges a finished output. With no programs, its tokens are compared with the expected ones.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Checker {
    /// All must accept.
    pub programs: Vec<Program>,
    pub protocol: Protocol,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// A program reads an input and writes an output. With `takes_answers`, the outputs alone may be handed in too.
    Batch { checker: Checker, takes_answers: bool },
    /// A program talks to the interactor while both run.
    Interactive { interactor: Program },
    /// Only the outputs are handed in.
    OutputOnly { checker: Checker },
}

impl Default for Task {
    fn default() -> Self {
        Self::Batch {
            checker: Checker::default(),
            takes_answers: false,
        }
    }
}

/// The separate settings in which a folder states its task.
#[derive(Debug, Clone)]
pub struct TaskSettings {
    pub checker: Checker,
    pub is_interactive: bool,
    pub accepts: Vec<Kind>,
}

impl Default for TaskSettings {
    fn default() -> Self {
        Self {
            checker: Checker::default(),
            is_interactive: false,
            accepts: vec![Kind::Program],
        }
    }
}

impl TryFrom<TaskSettings> for Task {
    /// Why the settings do not go together.
    type Error = &'static str;

    fn try_from(settings: TaskSettings) -> Result<Self, Self::Error> {
        let TaskSettings {
            checker,
            is_interactive,
            accepts,
        } = settings;
        let takes_answers = accepts.contains(&Kind::Answers);
        match &checker.programs[..] {
            _ if !is_interactive && takes_answers && !accepts.contains(&Kind::Program) => {
                Ok(Self::OutputOnly { checker })
            }
            _ if !is_interactive => Ok(Self::Batch { checker, takes_answers }),
            [_] if checker.protocol == Protocol::Testlib => Err("interactors in testlib's protocol are not supported"),
            [_] if takes_answers => Err("an interactive problem cannot take answer files"),
            [interactor] => Ok(Self::Interactive {
                interactor: interactor.clone(),
            }),
            _ => Err("an interactive problem needs exactly one checker"),
        }
    }
}

impl Task {
    /// The kinds of submission that it takes.
    pub fn accepts(&self) -> &'static [Kind] {
        match self {
            Self::Batch {
                takes_answers: true, ..
            } => &[Kind::Answers, Kind::Program],
            Self::Batch { .. } | Self::Interactive { .. } => &[Kind::Program],
            Self::OutputOnly { .. } => &[Kind::Answers],
        }
    }

    /// The programs that judge an output, which is what an interactor does too.
    pub fn checkers(&self) -> &[Program] {
        match self {
            Self::Batch { checker, .. } | Self::OutputOnly { checker } => &checker.programs,
            Self::Interactive { interactor } => std::slice::from_ref(interactor),
        }
    }

    pub fn protocol(&self) -> Protocol {
        match self {
            Self::Batch { checker, .. } | Self::OutputOnly { checker } => checker.protocol,
            Self::Interactive { .. } => Protocol::Icpc,
        }
    }

    pub fn compares_tokens(&self) -> bool {
        self.checkers().is_empty()
    }

    pub fn is_interactive(&self) -> bool {
        matches!(self, Self::Interactive { .. })
    }
}
