//! Turns expanded tokens into HTML, and keeps track of the groups that are open.

use std::collections::HashMap;
use std::rc::Rc;

use super::expand::{Expander, Mode, Prelude};
use super::floats::Number;
use super::formula::FormulaEnd;
use super::input::Place;
use super::lists::List;
use super::table::CellSettings;
use super::tokens::Token;
use super::values::Palette;
use super::writer::{Element, Writer};
use crate::statement::markup::escape;
use crate::statement::sheet::Sheet;

/// What a group can change, and has back when it ends.
#[derive(Clone, Default)]
pub(super) struct Scope {
    /// Absent for a group in braces.
    pub environment: Option<String>,
    /// The inline elements that text goes into, from the outermost.
    pub style: Vec<Element>,
    pub list: Option<Rc<List>>,
    /// The number of the item that is open.
    pub item: String,
    /// The counter that a caption goes by: `figure`, `table` or `subfigure`.
    pub float: Option<String>,
    /// How many blocks were open when the group began.
    blocks: usize,
}

pub struct Typesetter<'a, 'sheet, 'job> {
    pub(super) expander: Expander<'a>,
    pub(super) sheet: &'a mut Sheet<'sheet, 'job>,
    pub(super) writer: Writer,
    pub(super) scope: Scope,
    outer_scopes: Vec<Scope>,
    /// How many of the outer scopes belong to what encloses the part that is being typeset.
    floor: usize,
    /// By its name, the number that a label stands for.
    pub(super) labels: HashMap<String, Number>,
    /// The number of the last thing that has one.
    pub(super) last_number: Number,
    pub(super) footnotes: Vec<String>,
    pub(super) cell: CellSettings,
    pub(super) palette: Palette,
    pub(super) picture_folders: Vec<String>,
    pub(super) inputs: usize,
}

impl<'a, 'sheet, 'job> Typesetter<'a, 'sheet, 'job> {
    pub fn new(prelude: &'a Prelude, sheet: &'a mut Sheet<'sheet, 'job>) -> Self {
        Self {
            expander: Expander::new(prelude, sheet.constants().clone()),
            sheet,
            writer: Writer::default(),
            scope: Scope::default(),
            outer_scopes: Vec::new(),
            floor: 0,
            labels: HashMap::new(),
            last_number: Number::default(),
            footnotes: Vec::new(),
            cell: CellSettings::default(),
            palette: Palette::default(),
            picture_folders: Vec::new(),
            inputs: 0,
        }
    }

    /// Has `source`, which begins at this line of the statement, read next.
    pub(super) fn insert(&mut self, source: &str, line: u32) {
        let file = self.sheet.path().into();
        self.expander.input.place = Place { file, line };
        let start = self.expander.input.place.clone();
        self.expander.input.insert(source, &start);
    }

    pub(super) fn document(&mut self, source: &str) -> String {
        self.insert(source, 1);
        let (mut html, _) = self.part(Writer::default(), |_, _| false);
        if !self.footnotes.is_empty() {
            html += &format!("<ol class=\"footnotes\">{}</ol>", self.footnotes.concat());
        }
        html
    }

    pub fn sheet(&mut self) -> &mut Sheet<'sheet, 'job> {
        self.sheet
    }

    /// Typesets into `writer` until the input stops or a token is the end. `is_end` is told whether the token is
    /// outside every group that has begun since. Returns the HTML, and that token.
    pub(super) fn part(&mut self, writer: Writer, is_end: fn(&Token, bool) -> bool) -> (String, Option<Token>) {
        let outer_writer = std::mem::replace(&mut self.writer, writer);
        self.enter(None);
        self.scope.list = None;
        let outer_floor = std::mem::replace(&mut self.floor, self.outer_scopes.len());
        let end = loop {
            match self.expander.next(Mode::Text) {
                Some(token) if !is_end(&token, self.outer_scopes.len() == self.floor) => self.typeset(token),
                end => break end,
            }
        };
        self.leave_until(self.floor - 1);
        self.floor = outer_floor;
        (std::mem::replace(&mut self.writer, outer_writer).finish(), end)
    }

    /// Part of a line, in the usual font.
    pub(super) fn phrase(&mut self, mut tokens: Vec<Token>) -> String {
        tokens.push(Token::Stop);
        self.expander.input.push(tokens);
        let style = std::mem::take(&mut self.scope.style);
        let (html, _) = self.part(Writer::for_phrase(), |_, _| false);
        self.scope.style = style;
        self.expander.input.eat(&Token::Stop);
        html
    }

    pub(super) fn argument_as_phrase(&mut self) -> String {
        let argument = self.expander.input.argument();
        self.phrase(argument)
    }

    pub(super) fn enter(&mut self, environment: Option<String>) {
        self.outer_scopes.push(self.scope.clone());
        self.scope.environment = environment;
        self.scope.blocks = self.writer.depth();
        self.expander.definitions.enter_group();
    }

    /// Ends groups until only `count` are left around the one that is open.
    fn leave_until(&mut self, count: usize) {
        while self.outer_scopes.len() > count {
            self.writer.close_blocks(self.scope.blocks);
            self.scope = self.outer_scopes.pop().unwrap_or_default();
            self.expander.definitions.leave_group();
        }
    }

    /// Ends the innermost group of this kind, and any that were left open within it.
    pub(super) fn leave(&mut self, environment: Option<&str>) {
        let open = self.outer_scopes[self.floor..].iter().chain([&self.scope]).skip(1);
        let open: Vec<_> = open.map(|scope| scope.environment.as_deref()).collect();
        match (open.iter().rposition(|name| *name == environment), environment) {
            (Some(index), _) => self.leave_until(self.floor + index),
            (None, Some(name)) => self.gap(&format!("an \\end{{{name}}} that ends nothing")),
            (None, None) => self.gap("a } that closes nothing"),
        }
    }

    pub(super) fn write(&mut self, html: &str) {
        self.writer.write(html, &self.scope.style);
    }

    pub(super) fn write_text(&mut self, text: &str) {
        self.write(&escape(text));
    }

    /// Tells the sheet where the input has got to.
    pub(super) fn sheet_here(&mut self) -> &mut Sheet<'sheet, 'job> {
        let place = &self.expander.input.place;
        self.sheet.move_to(&place.file, place.line);
        self.sheet
    }

    pub(super) fn gap(&mut self, what: &str) {
        let mark = self.sheet_here().gap(what);
        self.write(&mark);
    }

    fn typeset(&mut self, token: Token) {
        match token {
            Token::Command(name) => self.command(&name),
            Token::Char(c) => self.character(c),
            Token::Space => self.writer.space(),
            Token::Open => self.enter(None),
            Token::Close => self.leave(None),
            Token::Dollar if self.expander.input.eat(&Token::Dollar) => self.formula(FormulaEnd::Dollars),
            Token::Dollar => self.formula(FormulaEnd::Dollar),
            Token::Ampersand => self.write_text("&"),
            Token::Hash => self.write_text("#"),
            Token::Raw(text) => self.write_text(&text),
            Token::Stop => {}
        }
    }

    /// A typewriter font joins no characters but double quotes.
    fn character(&mut self, c: char) {
        let is_code = self.scope.style.iter().any(|element| element.tag == "code");
        let input = &mut self.expander.input;
        let shown = match c {
            '~' => '\u{a0}',
            '`' if input.eat_char('`') => '“',
            '\'' if input.eat_char('\'') => '”',
            _ if is_code => c,
            '`' => '‘',
            '\'' => '’',
            '<' if input.eat_char('<') => '«',
            '>' if input.eat_char('>') => '»',
            '-' if input.eat_char('-') => match input.eat_char('-') {
                true => '—',
                false => '–',
            },
            _ => c,
        };
        self.write_text(shown.encode_utf8(&mut [0; 4]));
    }
}
