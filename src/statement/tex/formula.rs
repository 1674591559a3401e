//! Formulas as MathML. Macros are expanded, text within a formula is typeset and equations are numbered here, and
//! the math-core crate does the rest.

use std::sync::LazyLock;

use math_core::{LatexToMathML, MathCoreConfig, MathDisplay};

use super::expand::Mode;
use super::floats::Number;
use super::tokens::{Token, braced, spell};
use super::typesetter::Typesetter;
use crate::statement::markup::{Slots, escape};

/// The commands whose argument is text.
const TEXT_COMMANDS: [&str; 21] = [
    "text",
    "textrm",
    "textnormal",
    "textup",
    "textsf",
    "textbf",
    "textit",
    "textsl",
    "texttt",
    "textsc",
    "emph",
    "mbox",
    "hbox",
    "fbox",
    "sout",
    "url",
    "ref",
    "eqref",
    "footnote",
    "textsuperscript",
    "@gap",
];
/// A formula with a longer source gets a scroll bar where it does not fit, since a browser does not break it.
const LONG: usize = 60;

static CONVERTER: LazyLock<LatexToMathML> = LazyLock::new(|| {
    let config = MathCoreConfig {
        // The style sheet draws the boxes and strokes that Chromium does not.
        allow_unreliable_rendering: true,
        ..MathCoreConfig::default()
    };
    LatexToMathML::new(config, Vec::new()).expect("there are no macros to be wrong")
});

/// Whether formulas have a command of this name.
pub fn is_math_command(name: &str) -> bool {
    CONVERTER
        .convert_with_local_state(&format!("\\{name}{{x}}{{x}}"), MathDisplay::Inline)
        .is_ok()
}

#[derive(Clone, Copy, PartialEq)]
pub enum FormulaEnd {
    Dollar,
    Dollars,
    Parenthesis,
    Bracket,
    /// That of the environment which has just begun.
    Environment,
    /// That of the input.
    Input(MathDisplay),
}

/// The environment that math-core has for one of LaTeX's. None of them numbers its rows.
fn known_environment(name: &str) -> &str {
    match name.trim_end_matches('*') {
        "equation" | "displaymath" | "math" | "gather" | "multline" => "gather*",
        "align" | "flalign" | "alignat" | "eqnarray" => "align*",
        "split" => "aligned",
        _ => name,
    }
}

/// A formula while it is being read.
#[derive(Default)]
struct Formula {
    source: String,
    texts: Slots,
    open_braces: usize,
    /// For each environment that is open, whether it numbers its rows.
    environments: Vec<bool>,
    has_bare_rows: bool,
    /// What the row that is being read has asked for.
    labels: Vec<String>,
    tag: Option<String>,
    is_unnumbered: bool,
}

impl Typesetter<'_, '_, '_> {
    /// The HTML of a formula that stands at this line of a statement in another format.
    pub fn lone_formula(&mut self, source: &str, display: MathDisplay, line: u32) -> String {
        self.expander.input.push(vec![Token::Stop]);
        // A comment on the last line would take the closing delimiter with it, so `%` there is a sign.
        let (above, last) = source.split_at(source.rfind('\n').unwrap_or(0));
        self.insert(
            &(above.to_owned() + &last.replace("\\%", "%").replace('%', "\\%")),
            line,
        );
        let html = self.read_formula(FormulaEnd::Input(display));
        self.expander.input.eat(&Token::Stop);
        html
    }

    pub(super) fn formula(&mut self, end: FormulaEnd) {
        let html = self.read_formula(end);
        self.write(&html);
    }

    /// Reads a formula up to its end, and says whether that was found.
    fn gather(&mut self, formula: &mut Formula, end: FormulaEnd) -> bool {
        while let Some(token) = self.expander.next(Mode::Math) {
            match (&token, end) {
                (Token::Dollar, FormulaEnd::Dollar) => return true,
                (Token::Dollar, FormulaEnd::Dollars) => return self.expander.input.eat(&Token::Dollar),
                (Token::Command(name), FormulaEnd::Parenthesis) if &**name == ")" => return true,
                (Token::Command(name), FormulaEnd::Bracket) if &**name == "]" => return true,
                (Token::Command(name), FormulaEnd::Input(_)) if &**name == "par" => {}
                (Token::Command(name), _) if &**name == "par" && formula.environments.is_empty() => {
                    self.expander.input.push(vec![token]);
                    return false;
                }
                (Token::Command(name), _) => self.math_command(formula, name),
                _ => {
                    formula.open_braces += usize::from(token == Token::Open);
                    formula.open_braces = formula.open_braces.saturating_sub(usize::from(token == Token::Close));
                    formula.source += &spell(&[token]);
                }
            }
            if end == FormulaEnd::Environment && formula.environments.is_empty() {
                return true;
            }
        }
        matches!(end, FormulaEnd::Input(_))
    }

    fn read_formula(&mut self, end: FormulaEnd) -> String {
        let mut formula = Formula::default();
        let environment = self
            .scope
            .environment
            .clone()
            .filter(|_| end == FormulaEnd::Environment);
        if let Some(name) = &environment {
            formula.begin(name);
        }
        let is_closed = self.gather(&mut formula, end);
        if let Some(name) = &environment {
            self.expander
                .input
                .push(vec![Token::command("@leave"), Token::Raw(name.as_str().into())]);
        }
        if formula.has_bare_rows || formula.tag.is_some() {
            self.end_row(&mut formula);
            formula.source = format!("\\begin{{gather*}}{}\\end{{gather*}}", formula.source);
        }
        let display = match end {
            FormulaEnd::Dollar | FormulaEnd::Parenthesis => MathDisplay::Inline,
            FormulaEnd::Input(display) => display,
            _ => MathDisplay::Block,
        };
        let cause = match CONVERTER.convert_with_local_state(&formula.source, display) {
            _ if !is_closed => "it is never closed".into(),
            Ok(converted) if display == MathDisplay::Block => {
                return format!(
                    "<span class=\"display\" tabindex=\"0\">{}</span>",
                    formula.texts.fill(&converted.mathml)
                );
            }
            Ok(converted) if formula.source.len() > LONG => {
                return format!(
                    "<span class=\"long\" tabindex=\"0\">{}</span>",
                    formula.texts.fill(&converted.mathml)
                );
            }
            Ok(converted) => return formula.texts.fill(&converted.mathml),
            Err(error) => error.to_string(),
        };
        let mark = self.sheet_here().gap(&format!(
            "this formula but as its source ({})",
            cause.trim_end_matches('.')
        ));
        format!("<code>{}</code> {mark}", formula.texts.fill(&escape(&formula.source)))
    }

    fn math_command(&mut self, formula: &mut Formula, name: &str) {
        match name {
            "begin" => formula.begin(&self.expander.word()),
            "end" => {
                if formula.environments.len() == 1 && !formula.source.trim_end().ends_with("\\\\") {
                    self.end_row(formula);
                }
                formula.environments.pop();
                formula.source += &format!("\\end{{{}}}", known_environment(&self.expander.word()));
            }
            "\\" => {
                self.skip_row_spacing();
                if formula.environments.len() == 1 && formula.open_braces == 0 {
                    self.end_row(formula);
                }
                formula.has_bare_rows |= formula.environments.is_empty() && formula.open_braces == 0;
                formula.source += "\\\\";
            }
            "label" => formula.labels.push(self.expander.word()),
            "tag" => {
                self.expander.input.star();
                formula.tag = Some(self.expander.word());
            }
            "nonumber" | "notag" => formula.is_unnumbered = true,
            "par" => {}
            "operatorname" if self.expander.input.star() => formula.source += "\\operatornamewithlimits",
            "@colour" => {
                let colour = self.colour().map(|colour| format!("\\color[HTML]{{{}}}", colour.hex()));
                formula.source += &colour.unwrap_or_default();
            }
            _ if TEXT_COMMANDS.contains(&name) => {
                let argument = self.expander.input.argument();
                // Spaces at the ends of the text must stay.
                let [before, after] = [argument.first(), argument.last()]
                    .map(|end| if end == Some(&Token::Space) { "\u{a0}" } else { "" });
                let text = self.phrase([vec![Token::command(name)], braced(argument)].concat());
                let slot = formula.texts.add(format!("<span>{before}{text}{after}</span>"));
                formula.source += &format!("{{\\text{{{slot}}}}}");
            }
            _ => formula.source += &spell(&[Token::command(name)]),
        }
    }

    fn end_row(&mut self, formula: &mut Formula) {
        let is_counted = formula.environments.first() == Some(&true) && !std::mem::take(&mut formula.is_unnumbered);
        let counted = || is_counted.then(|| self.expander.advance("equation", 1).to_string());
        if let Some(number) = formula.tag.take().or_else(counted) {
            formula.source += &format!("\\tag{{{number}}}");
            self.labels.extend(
                formula
                    .labels
                    .drain(..)
                    .map(|label| (label, Number::new("Equation", number.clone()))),
            );
        }
    }
}

impl Formula {
    fn begin(&mut self, name: &str) {
        let is_numbered = ["equation", "gather", "align", "flalign", "alignat", "eqnarray"].contains(&name);
        self.environments.push(is_numbered);
        self.source += &format!("\\begin{{{}}}", known_environment(name));
    }
}
