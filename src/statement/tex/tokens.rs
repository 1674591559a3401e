//! Cuts LaTeX into tokens, by the rules that TeX has for spaces, blank lines and comments.

use std::rc::Rc;

/// The environments whose body is shown as it is written.
const LISTINGS: [&str; 6] = ["verbatim", "verbatim*", "Verbatim", "BVerbatim", "lstlisting", "minted"];
/// The environments whose body is for the authors alone.
const HIDDEN: [&str; 3] = ["comment", "filecontents", "filecontents*"];

#[derive(Debug, Clone, PartialEq)]
pub enum Token {
    /// The name comes without its backslash. A blank line is `par`.
    Command(Rc<str>),
    Char(char),
    Space,
    Open,
    Close,
    Dollar,
    Ampersand,
    Hash,
    /// Text in which no character has a special meaning.
    Raw(Rc<str>),
    /// Ends a part that is typeset by itself. No argument reaches past it.
    Stop,
}

impl Token {
    pub fn command(name: &str) -> Self {
        Self::Command(name.into())
    }

    pub fn is_command(&self, name: &str) -> bool {
        matches!(self, Self::Command(own) if **own == *name)
    }
}

/// Tokens as LaTeX again.
pub fn spell(tokens: &[Token]) -> String {
    let mut source = String::new();
    for token in tokens {
        match token {
            Token::Command(name) if name.starts_with(is_letter) => source.extend(["\\", name, " "]),
            Token::Command(name) => source.extend(["\\", name]),
            Token::Char(c) => source.push(*c),
            Token::Space => source.push(' '),
            Token::Open => source.push('{'),
            Token::Close => source.push('}'),
            Token::Dollar => source.push('$'),
            Token::Ampersand => source.push('&'),
            Token::Hash => source.push('#'),
            Token::Raw(text) => source += text,
            Token::Stop => {}
        }
    }
    source
}

pub fn chars(text: &str) -> Vec<Token> {
    text.chars().map(Token::Char).collect()
}

pub fn braced(tokens: Vec<Token>) -> Vec<Token> {
    [vec![Token::Open], tokens, vec![Token::Close]].concat()
}

fn is_letter(c: char) -> bool {
    c.is_ascii_alphabetic() || c == '@'
}

/// Each token comes with the number of its line.
pub fn tokenize(source: &str) -> Vec<(Token, u32)> {
    let mut tokenizer = Tokenizer {
        rest: source,
        line: 1,
        tokens: Vec::new(),
    };
    tokenizer.run();
    tokenizer.tokens
}

struct Tokenizer<'a> {
    rest: &'a str,
    line: u32,
    tokens: Vec<(Token, u32)>,
}

impl<'a> Tokenizer<'a> {
    fn push(&mut self, token: Token) {
        self.tokens.push((token, self.line));
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        self.line += taken.matches('\n').count() as u32;
        taken
    }

    fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !is_wanted(c)).unwrap_or(self.rest.len()))
    }

    /// What comes before `end`, which is passed too.
    fn take_until(&mut self, end: &str) -> &'a str {
        let taken = self.take(self.rest.find(end).unwrap_or(self.rest.len()));
        self.take(end.len().min(self.rest.len()));
        taken
    }

    /// What stands between `open` and the `close` that matches it, if `open` comes next.
    fn peek_enclosed(&self, open: char, close: char) -> Option<&'a str> {
        let inside = self.rest.strip_prefix(open)?;
        let mut depth = 0;
        let end = inside.find(|c| {
            depth += i32::from(c == open && open != close) - i32::from(c == close);
            depth < 0
        })?;
        Some(&inside[..end])
    }

    fn take_enclosed(&mut self, open: char, close: char) -> Option<&'a str> {
        let inside = self.peek_enclosed(open, close)?;
        self.take(open.len_utf8() + inside.len() + close.len_utf8());
        Some(inside)
    }

    /// Passes white space, and says how many lines end in it.
    fn skip_blanks(&mut self) -> usize {
        self.take_while(|c| c.is_ascii_whitespace()).matches('\n').count()
    }

    fn run(&mut self) {
        while let Some(c) = self.rest.chars().next() {
            if c.is_ascii_whitespace() {
                let is_blank_line = self.skip_blanks() > 1;
                self.push(if is_blank_line {
                    Token::command("par")
                } else {
                    Token::Space
                });
                continue;
            }
            self.take(c.len_utf8());
            match c {
                '%' => {
                    self.take_while(|c| c != '\n');
                    self.swallow_space();
                }
                '\\' => self.command(),
                '{' => self.push(Token::Open),
                '}' => self.push(Token::Close),
                '$' => self.push(Token::Dollar),
                '&' => self.push(Token::Ampersand),
                '#' => self.push(Token::Hash),
                _ => self.push(Token::Char(c)),
            }
        }
    }

    fn swallow_space(&mut self) {
        if self.skip_blanks() > 1 {
            self.push(Token::command("par"));
        }
    }

    fn command(&mut self) {
        let name = self.take_while(is_letter);
        match name {
            "" if self.rest.starts_with(|c: char| c.is_ascii_whitespace()) => {
                self.push(Token::command(" "));
                self.swallow_space();
            }
            "" => {
                let symbol = self.take(self.rest.chars().next().map_or(0, char::len_utf8));
                self.push(Token::command(symbol));
            }
            "verb" | "Verb" | "lstinline" | "mintinline" => self.inline_code(name),
            "url" | "href" | "nolinkurl" => {
                self.push(Token::command(name));
                self.address();
            }
            _ => {
                let line = self.line;
                let is_blank_line = self.skip_blanks() > 1;
                if name == "begin" && self.verbatim_environment() {
                    return;
                }
                self.tokens.push((Token::command(name), line));
                if is_blank_line {
                    self.push(Token::command("par"));
                }
            }
        }
    }

    fn inline_code(&mut self, name: &str) {
        let is_plain = name == "verb";
        self.take_while(|c| c == '*');
        if !is_plain {
            self.take_enclosed('[', ']');
        }
        if name == "mintinline" {
            self.take_enclosed('{', '}');
        }
        let open = self.rest.chars().next().unwrap_or_default();
        let close = if open == '{' && !is_plain { '}' } else { open };
        match self.take_enclosed(open, close) {
            Some(code) => {
                self.push(Token::command("texttt"));
                self.push(Token::Raw(code.into()));
            }
            None => self.push(Token::command(name)),
        }
    }

    /// In an address, `%`, `#`, `~` and `_` are themselves. One that is built by a macro is read as usual.
    fn address(&mut self) {
        let is_built = |address: &str| {
            let mut pairs = address.chars().zip(address.chars().skip(1));
            let is_parameter = |next: char| next.is_ascii_digit() && !address.contains("://");
            pairs.any(|(c, next)| c == '\\' && is_letter(next) || c == '#' && is_parameter(next))
        };
        if self.peek_enclosed('{', '}').is_some_and(|address| !is_built(address)) {
            let address = self.take_enclosed('{', '}').unwrap_or_default();
            self.push(Token::Raw(address.replace('\\', "").into()));
        }
    }

    /// Reads the environment that `\begin` opens here, if its body is no LaTeX.
    fn verbatim_environment(&mut self) -> bool {
        let known = self.peek_enclosed('{', '}');
        let Some(name) = known.filter(|name| LISTINGS.contains(name) || HIDDEN.contains(name)) else {
            return false;
        };
        self.take_enclosed('{', '}');
        let has_options = LISTINGS.contains(&name) && !name.starts_with("verbatim");
        let options = has_options.then(|| self.take_enclosed('[', ']')).flatten();
        if name == "minted" {
            self.take_enclosed('{', '}');
        }
        let end = format!("\\end{{{name}}}");
        if !self.rest.contains(&end) {
            self.push(Token::command("@gap"));
            self.push(Token::Raw(
                format!("where the {name} ends, since there is no {end}").into(),
            ));
        }
        let body = self.take_until(&end);
        if LISTINGS.contains(&name) {
            let body = body.trim_start_matches(' ').strip_prefix('\n').unwrap_or(body);
            self.push(Token::command("@listing"));
            self.push(Token::Raw(options.unwrap_or_default().into()));
            self.push(Token::Raw(body.trim_end().into()));
        }
        true
    }
}

/// For a text that is no part of a file.
pub fn tokens_of(source: &str) -> Vec<Token> {
    tokenize(source).into_iter().map(|(token, _)| token).collect()
}
