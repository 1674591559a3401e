//! Expands macros, and carries out definitions, conditionals and counters. What is left is to be typeset.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::formula::is_math_command;
use super::input::{Input, gap};
use super::macros::{BUILT_IN, Definitions, Macro, Table};
use super::numerals::{grouped, numeral};
use super::tokens::{Token, chars, spell, tokens_of};

/// How many tokens may come of one token of a file. A macro that calls itself is stopped here.
const LONGEST_EXPANSION: usize = 200_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Text,
    Math,
}

/// The commands of LaTeX and of the usual packages, which are written as macros.
#[derive(Default)]
pub struct Prelude {
    text: Table,
    math: Table,
}

impl Prelude {
    pub fn load() -> Self {
        let shared = include_str!("prelude/shared.tex");
        let table = |own: &str| {
            let empty = Self::default();
            let mut expander = Expander::new(&empty, BTreeMap::new());
            let start = expander.input.place.clone();
            expander.input.insert(&[shared, own].concat(), &start);
            while expander.next(Mode::Text).is_some() {}
            expander.definitions.into_table()
        };
        Self {
            text: table(concat!(
                include_str!("prelude/symbols.tex"),
                include_str!("prelude/text.tex")
            )),
            math: table(include_str!("prelude/math.tex")),
        }
    }
}

pub struct Expander<'a> {
    pub input: Input,
    pub definitions: Definitions,
    pub counters: HashMap<String, i64>,
    prelude: &'a Prelude,
    constants: BTreeMap<String, String>,
}

impl<'a> Expander<'a> {
    pub fn new(prelude: &'a Prelude, constants: BTreeMap<String, String>) -> Self {
        Self {
            input: Input::default(),
            definitions: Definitions::default(),
            counters: HashMap::new(),
            prelude,
            constants,
        }
    }

    pub fn meaning(&self, name: &str, mode: Mode) -> Option<Rc<Macro>> {
        let prelude = match mode {
            Mode::Text => &self.prelude.text,
            Mode::Math => &self.prelude.math,
        };
        let built_in = || prelude.get(name.trim_start_matches(BUILT_IN));
        self.definitions.get(name).or_else(built_in).cloned()
    }

    /// The next token that is no macro.
    pub fn next(&mut self, mode: Mode) -> Option<Token> {
        loop {
            match self.input.take()? {
                Token::Command(name) if self.expand(&name, mode) => {}
                Token::Command(name) => return Some(Token::command(name.trim_start_matches(BUILT_IN))),
                other => return Some(other),
            }
        }
    }

    /// An argument that is a name, a number or a length, with its macros expanded.
    pub fn word(&mut self) -> String {
        let argument = self.input.argument();
        self.expanded_word(argument)
    }

    pub fn expanded_word(&mut self, tokens: Vec<Token>) -> String {
        spell(&self.expand_all(tokens)).trim().into()
    }

    fn expand_all(&mut self, mut tokens: Vec<Token>) -> Vec<Token> {
        tokens.push(Token::Stop);
        self.input.push(tokens);
        let expanded = std::iter::from_fn(|| self.next(Mode::Math)).collect();
        self.input.eat(&Token::Stop);
        expanded
    }

    /// Takes one step, and says whether there was one to take.
    fn expand(&mut self, name: &str, mode: Mode) -> bool {
        let Some(meaning) = self.meaning(name, mode) else {
            let name = name.trim_start_matches(BUILT_IN);
            return self.define(name, mode)
                || self.count(name)
                || self.substitute(name, mode)
                || self.branch(name, mode);
        };
        let expansion = meaning.expand(&mut self.input);
        if self.input.pushed + expansion.len() > LONGEST_EXPANSION {
            self.input.drop_pushed();
            self.input.push(gap("a macro that expands without end"));
        } else {
            self.input.push(expansion);
        }
        true
    }

    /// The command that a definition is for.
    fn defined_name(&mut self) -> Rc<str> {
        self.input.star();
        let mut tokens = self.input.argument().into_iter();
        let name = tokens.find_map(|token| match token {
            Token::Command(name) => Some(name),
            _ => None,
        });
        name.unwrap_or_default()
    }

    fn define(&mut self, command: &str, mode: Mode) -> bool {
        match command {
            "newcommand" | "renewcommand" | "DeclareRobustCommand" | "providecommand" => {
                let name = self.defined_name();
                let meaning = Macro::read_latex(&mut self.input);
                if command != "providecommand" || self.meaning(&name, mode).is_none() && !is_math_command(&name) {
                    self.definitions.define(name, meaning);
                }
            }
            "NewDocumentCommand" | "RenewDocumentCommand" | "DeclareDocumentCommand" => {
                let name = self.defined_name();
                self.definitions.define(name, Macro::read_xparse(&mut self.input));
            }
            "newenvironment" | "renewenvironment" | "NewDocumentEnvironment" => {
                let name = self.word();
                let begin = match command {
                    "NewDocumentEnvironment" => Macro::read_xparse(&mut self.input),
                    _ => Macro::read_latex(&mut self.input),
                };
                let end = Macro::plain(self.input.argument());
                self.definitions.define(format!("end{name}").into(), end);
                self.definitions.define(name.into(), begin);
            }
            "def" | "gdef" | "edef" | "xdef" => {
                let name = self.defined_name();
                let mut meaning = Macro::read_tex(&mut self.input);
                if command.starts_with(['e', 'x']) {
                    let body = self.expand_all(meaning.body().to_vec());
                    meaning = meaning.with_body(body);
                }
                match command {
                    "gdef" | "xdef" => self.definitions.define_globally(name, meaning),
                    _ => self.definitions.define(name, meaning),
                }
            }
            "global" => {
                for (local, global) in [("def", "gdef"), ("edef", "xdef"), ("let", "@glet")] {
                    if self.input.eat(&Token::command(local)) {
                        return self.define(global, mode);
                    }
                }
            }
            "let" | "@glet" => {
                let name = self.defined_name();
                self.input.eat_char('=');
                let meaning = match &*self.input.argument() {
                    [Token::Command(other)] => self.alias(other),
                    tokens => Macro::plain(tokens.to_vec()),
                };
                match command {
                    "let" => self.definitions.define(name, meaning),
                    _ => self.definitions.define_globally(name, meaning),
                }
            }
            "newif" => {
                let name = self.defined_name();
                for value in ["true", "false"] {
                    let set = ["let", &name, &format!("if{value}")].map(Token::command);
                    let setter = format!("{}{value}", name.trim_start_matches("if"));
                    self.definitions.define(setter.into(), Macro::plain(set.into()));
                }
                self.definitions.define(name, self.alias("iffalse"));
            }
            _ => return false,
        }
        true
    }

    /// What `name` means now, whatever it is made to mean later.
    fn alias(&self, name: &str) -> Macro {
        match self.definitions.get(name) {
            Some(meaning) => Macro::clone(meaning),
            None => Macro::plain(vec![Token::command(&format!("{BUILT_IN}{name}"))]),
        }
    }

    pub fn counter(&self, name: &str) -> i64 {
        self.counters.get(name).copied().unwrap_or_default()
    }

    /// Adds to a counter, and gives its new value.
    pub fn advance(&mut self, name: &str, by: i64) -> i64 {
        let value = self.counter(name).saturating_add(by);
        self.counters.insert(name.into(), value);
        value
    }

    fn count(&mut self, command: &str) -> bool {
        match command {
            "setcounter" | "addtocounter" => {
                let name = self.word();
                let Ok(value) = self.word().parse() else {
                    self.input.push(gap(&format!("arithmetic on the counter {name}")));
                    return true;
                };
                if command == "setcounter" {
                    self.counters.remove(&name);
                }
                self.advance(&name, value);
            }
            "arabic" | "alph" | "Alph" | "roman" | "Roman" => {
                let name = self.word();
                self.input.push(chars(&numeral(command, self.counter(&name))));
            }
            _ => return false,
        }
        true
    }

    fn substitute(&mut self, command: &str, mode: Mode) -> bool {
        let tokens = match command {
            "constant" => {
                let name = self.word();
                match self.constants.get(&name) {
                    Some(value) => chars(value),
                    None => gap(&format!("the constant {name}, which problem.yaml does not have")),
                }
            }
            "@scientific" => {
                let number = self.word();
                tokens_of(&match number
                    .split_once(['e', 'E'])
                    .filter(|(_, power)| power.parse::<i32>().is_ok())
                {
                    Some(("", power)) => format!("\\ensuremath{{10^{{{power}}}}}"),
                    Some((digits, power)) => format!("\\ensuremath{{{digits}\\times10^{{{power}}}}}"),
                    None => grouped(&number),
                })
            }
            "csname" => {
                let name = self.input.take_until(&[Token::command("endcsname")]);
                vec![Token::command(&spell(&self.expand_all(name)))]
            }
            "expandafter" => {
                let first = self.input.take();
                match self.input.take() {
                    Some(Token::Command(second)) if self.expand(&second, mode) => {}
                    second => self.input.push(second.into_iter().collect()),
                }
                first.into_iter().collect()
            }
            "IfValueTF" | "IfBooleanTF" => {
                let [tested, given, absent] = std::array::from_fn(|_| self.input.argument());
                if tested.is_empty() { absent } else { given }
            }
            _ => return false,
        };
        self.input.push(tokens);
        true
    }

    fn is_conditional(&self, name: &str) -> bool {
        let meaning = self.meaning(name, Mode::Text);
        match meaning.as_deref().map(Macro::body) {
            Some([Token::Command(meant)]) => meant.trim_start_matches(BUILT_IN).starts_with("if"),
            Some(_) => false,
            None => name.starts_with("if") && name != "iff",
        }
    }

    /// Passes a branch that is not taken, up to its `\fi` or, if `stops_at_else`, its `\else`.
    fn skip_branch(&mut self, stops_at_else: bool) {
        let mut depth = 0;
        while let Some(token) = self.input.take() {
            match token {
                Token::Command(name) if &*name == "fi" && depth == 0 => return,
                Token::Command(name) if &*name == "fi" => depth -= 1,
                Token::Command(name) if &*name == "else" && depth == 0 && stops_at_else => return,
                Token::Command(name) if &*name == "newif" => drop(self.input.take()),
                Token::Command(name) if self.is_conditional(&name) => depth += 1,
                _ => {}
            }
        }
        self.input.push(gap("all that follows a conditional which has no \\fi"));
    }

    fn next_meaning(&mut self, mode: Mode) -> Option<Rc<Macro>> {
        match self.input.take()? {
            Token::Command(name) => self.meaning(&name, mode),
            other => Some(Macro::plain(vec![other]).into()),
        }
    }

    fn branch(&mut self, command: &str, mode: Mode) -> bool {
        let is_true = match command {
            "iftrue" | "fi" => true,
            "iffalse" => false,
            "ifmmode" => mode == Mode::Math,
            "ifdefined" => self.next_meaning(mode).is_some(),
            "ifx" => self.next_meaning(mode) == self.next_meaning(mode),
            "else" => {
                self.skip_branch(false);
                true
            }
            // Either branch may be what the authors meant to hide.
            _ if self.is_conditional(command) || command == "unless" && self.input.take().is_some() => {
                self.skip_branch(false);
                self.input.push(gap(&format!("what depends on \\{command}")));
                true
            }
            _ => return false,
        };
        if !is_true {
            self.skip_branch(true);
        }
        true
    }
}
