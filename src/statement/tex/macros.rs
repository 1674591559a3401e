//! Macros: what one is, how it is defined, and which are in scope.

use std::collections::HashMap;
use std::rc::Rc;

use super::input::Input;
use super::tokens::{Token, spell};

/// Before a command's name, it asks for the meaning that the command has before a statement defines any.
pub const BUILT_IN: &str = "built-in ";

#[derive(Debug, Clone, PartialEq)]
enum Parameter {
    Required,
    /// With its default.
    Optional(Vec<Token>),
    /// It is `*` or empty.
    Star,
    /// It is in parentheses, and may be left out.
    Aside,
    /// It runs up to these tokens.
    Delimited(Vec<Token>),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Macro {
    /// What must follow the name, before the first argument.
    prefix: Vec<Token>,
    parameters: Vec<Parameter>,
    body: Vec<Token>,
}

impl Macro {
    pub fn plain(body: Vec<Token>) -> Self {
        Self {
            body,
            ..Self::default()
        }
    }

    pub fn with_body(self, body: Vec<Token>) -> Self {
        Self { body, ..self }
    }

    /// Reads `[2][default]{body}`, as `\newcommand` has it.
    pub fn read_latex(input: &mut Input) -> Self {
        let count = input.option().and_then(|count| spell(&count).trim().parse().ok());
        let mut parameters = vec![Parameter::Required; usize::min(count.unwrap_or(0), 9)];
        if let (Some(default), Some(first)) = (input.option(), parameters.first_mut()) {
            *first = Parameter::Optional(default);
        }
        Self {
            parameters,
            ..Self::plain(input.argument())
        }
    }

    /// Reads `{s o m}{body}`, as `\NewDocumentCommand` has it. An argument that is left out is empty.
    pub fn read_xparse(input: &mut Input) -> Self {
        let mut signature = Input::default();
        signature.push(input.argument());
        let mut parameters = Vec::new();
        while let Some(token) = signature.take() {
            parameters.push(match token {
                Token::Char('m') => Parameter::Required,
                Token::Char('o') => Parameter::Optional(Vec::new()),
                Token::Char('O') => Parameter::Optional(signature.argument()),
                Token::Char('s') => Parameter::Star,
                Token::Char('d') => Parameter::Aside,
                _ => continue,
            });
        }
        Self {
            parameters,
            ..Self::plain(input.argument())
        }
    }

    /// Reads `#1,#2{body}`, as `\def` has it.
    pub fn read_tex(input: &mut Input) -> Self {
        let signature = input.take_until(&[Token::Open]);
        let mut parts = signature.split(|token| *token == Token::Hash);
        let prefix = parts.next().unwrap_or_default().to_vec();
        let parameters = parts.map(|part| match part {
            [] | [_] => Parameter::Required,
            [_, delimiter @ ..] => Parameter::Delimited(delimiter.to_vec()),
        });
        Self {
            prefix,
            parameters: parameters.collect(),
            body: input.take_until(&[Token::Close]),
        }
    }

    pub fn body(&self) -> &[Token] {
        &self.body
    }

    /// Takes the arguments from `input`, and gives the body with them filled in.
    pub fn expand(&self, input: &mut Input) -> Vec<Token> {
        for token in &self.prefix {
            input.eat(token);
        }
        let read = |parameter: &Parameter| match parameter {
            Parameter::Required => input.argument(),
            Parameter::Optional(default) => input.option().unwrap_or_else(|| default.clone()),
            Parameter::Star => input.star().then_some(Token::Char('*')).into_iter().collect(),
            Parameter::Aside => input.aside().unwrap_or_default(),
            Parameter::Delimited(end) => input.take_until(end),
        };
        let arguments: Vec<_> = self.parameters.iter().map(read).collect();
        let mut expansion = Vec::new();
        let mut body = self.body.iter();
        while let Some(token) = body.next() {
            if *token != Token::Hash {
                expansion.push(token.clone());
                continue;
            }
            match body.next() {
                Some(Token::Char(digit @ '1'..='9'))
                    if let Some(argument) = arguments.get(*digit as usize - '1' as usize) =>
                {
                    expansion.extend_from_slice(argument);
                }
                Some(Token::Hash) | None => expansion.push(Token::Hash),
                Some(other) => expansion.extend([Token::Hash, other.clone()]),
            }
        }
        expansion
    }
}

pub type Table = HashMap<Rc<str>, Rc<Macro>>;

/// A name, and what it meant before it was defined.
type Shadowed = (Rc<str>, Option<Rc<Macro>>);

/// The macros that a statement has defined. A definition lasts to the end of its group.
#[derive(Default)]
pub struct Definitions {
    table: Table,
    /// For each open group, the meanings that names had before it.
    shadowed: Vec<Vec<Shadowed>>,
}

impl Definitions {
    pub fn get(&self, name: &str) -> Option<&Rc<Macro>> {
        self.table.get(name)
    }

    pub fn define(&mut self, name: Rc<str>, meaning: Macro) {
        let before = self.table.insert(name.clone(), meaning.into());
        if let Some(group) = self.shadowed.last_mut() {
            group.push((name, before));
        }
    }

    pub fn define_globally(&mut self, name: Rc<str>, meaning: Macro) {
        for group in &mut self.shadowed {
            group.retain(|(shadowed, _)| *shadowed != name);
        }
        self.table.insert(name, meaning.into());
    }

    pub fn enter_group(&mut self) {
        self.shadowed.push(Vec::new());
    }

    pub fn leave_group(&mut self) {
        for (name, before) in self.shadowed.pop().into_iter().flatten().rev() {
            match before {
                Some(meaning) => self.table.insert(name, meaning),
                None => self.table.remove(&name),
            };
        }
    }

    pub fn into_table(self) -> Table {
        self.table
    }
}
