//! The tokens that are still to be read, and the ways in which a command takes its arguments from them.

use std::rc::Rc;

use super::tokens::{Token, tokenize};

#[derive(Clone)]
pub struct Place {
    pub file: Rc<str>,
    pub line: u32,
}

pub struct Input {
    /// The next token is the last. One that a macro has put here has no place.
    stack: Vec<(Token, Option<Place>)>,
    /// Where the last token that came from a file stood.
    pub place: Place,
    /// How many tokens have been put back since then.
    pub pushed: usize,
}

impl Default for Input {
    fn default() -> Self {
        Self {
            stack: Vec::new(),
            place: Place {
                file: "".into(),
                line: 1,
            },
            pushed: 0,
        }
    }
}

impl Input {
    /// Has `source`, which begins at `start`, read next.
    pub fn insert(&mut self, source: &str, start: &Place) {
        let placed = tokenize(source).into_iter().rev().map(|(token, line)| {
            let place = Place {
                file: start.file.clone(),
                line: start.line + line - 1,
            };
            (token, Some(place))
        });
        self.stack.extend(placed);
    }

    /// Has `tokens` read next.
    pub fn push(&mut self, tokens: Vec<Token>) {
        self.pushed += tokens.len() + 1;
        self.stack.extend(tokens.into_iter().rev().map(|token| (token, None)));
    }

    /// Drops what macros have put back, up to the end of the part that is being typeset.
    pub fn drop_pushed(&mut self) {
        while self
            .stack
            .pop_if(|(token, place)| place.is_none() && *token != Token::Stop)
            .is_some()
        {}
        self.pushed = 0;
    }

    /// Drops the rest of the file that is being read.
    pub fn end_file(&mut self) {
        let is_its = |place: &Place| Rc::ptr_eq(&place.file, &self.place.file);
        self.stack.retain(|(_, place)| !place.as_ref().is_some_and(is_its));
    }

    pub fn peek(&self) -> Option<&Token> {
        self.stack.last().map(|(token, _)| token)
    }

    /// Gives nothing at a [`Token::Stop`], which only [`Self::eat`] passes.
    pub fn take(&mut self) -> Option<Token> {
        let (token, place) = self.stack.pop_if(|(token, _)| *token != Token::Stop)?;
        if let Some(place) = place {
            self.place = place;
            self.pushed = 0;
        }
        Some(token)
    }

    pub fn eat(&mut self, wanted: &Token) -> bool {
        self.stack.pop_if(|(token, _)| token == wanted).is_some()
    }

    pub fn eat_char(&mut self, wanted: char) -> bool {
        self.eat(&Token::Char(wanted))
    }

    /// Takes characters for as long as they are wanted.
    pub fn take_chars(&mut self, is_wanted: impl Fn(char) -> bool) -> String {
        let mut taken = String::new();
        while let Some(&Token::Char(c)) = self.peek()
            && is_wanted(c)
        {
            self.take();
            taken.push(c);
        }
        taken
    }

    pub fn skip_spaces(&mut self) {
        while self.eat(&Token::Space) {}
    }

    /// Takes `wanted` and the spaces before it, or nothing.
    fn eat_after_spaces(&mut self, wanted: char) -> bool {
        let mut ahead = self.stack.iter().rev().map(|(token, _)| token);
        let is_next = ahead.find(|token| **token != Token::Space) == Some(&Token::Char(wanted));
        if is_next {
            self.skip_spaces();
            self.take();
        }
        is_next
    }

    /// The tokens before `end`, which is passed too. An `end` within braces does not count.
    pub fn take_until(&mut self, end: &[Token]) -> Vec<Token> {
        let mut tokens = Vec::new();
        let mut depth = 0_usize;
        while let Some(token) = self.take() {
            let is_outside = depth == 0;
            match token {
                Token::Open => depth += 1,
                Token::Close => depth = depth.saturating_sub(1),
                _ => {}
            }
            tokens.push(token);
            if is_outside && tokens.ends_with(end) {
                tokens.truncate(tokens.len() - end.len());
                return tokens;
            }
        }
        // The rest of the statement must not vanish into an argument.
        self.push(tokens);
        self.push(gap("an argument that is never closed"));
        Vec::new()
    }

    /// A group without its braces, or else one token.
    pub fn argument(&mut self) -> Vec<Token> {
        self.skip_spaces();
        if self.peek() == Some(&Token::Close) {
            return Vec::new();
        }
        match self.take() {
            Some(Token::Open) => self.take_until(&[Token::Close]),
            token => token.into_iter().collect(),
        }
    }

    /// An argument in square brackets.
    pub fn option(&mut self) -> Option<Vec<Token>> {
        self.eat_after_spaces('[').then(|| self.take_until(&[Token::Char(']')]))
    }

    /// An argument in parentheses.
    pub fn aside(&mut self) -> Option<Vec<Token>> {
        self.eat_after_spaces('(').then(|| self.take_until(&[Token::Char(')')]))
    }

    pub fn star(&mut self) -> bool {
        self.eat_after_spaces('*')
    }
}

/// The tokens that mark the place of something which cannot be shown.
pub fn gap(what: &str) -> Vec<Token> {
    vec![Token::command("@gap"), Token::Raw(what.into())]
}
