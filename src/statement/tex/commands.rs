//! The commands that are no macros. Those whose names begin with `@` are there for the prelude to build on.

use unicode_normalization::UnicodeNormalization;

use super::expand::Mode;
use super::floats::Number;
use super::formula::FormulaEnd;
use super::input::Place;
use super::tokens::{Token, chars, spell, tokens_of};
use super::typesetter::Typesetter;
use super::values::{Colour, css_length, line_ranges, options};
use super::writer::Element;
use crate::statement::markup::escape;

/// Ends a file that inputs itself.
const MOST_INPUTS: usize = 200;
const UNITS: [&str; 10] = ["pt", "bp", "pc", "mm", "cm", "in", "em", "ex", "sp", "mu"];

impl Typesetter<'_, '_, '_> {
    pub(super) fn command(&mut self, name: &str) {
        match name {
            "#" | "$" | "%" | "&" | "_" | "{" | "}" | " " => self.write_text(name),
            "par" => self.writer.end_paragraph(),
            "xspace" => match self.expander.input.peek() {
                Some(Token::Char(next)) if ".,;:!?)'/-".contains(*next) => {}
                _ => self.writer.space(),
            },
            "unskip" => self.writer.take_back_space(),
            "\\" => {
                self.skip_row_spacing();
                self.writer.break_line();
            }
            "newline" => self.writer.break_line(),
            "(" => self.formula(FormulaEnd::Parenthesis),
            "[" => self.formula(FormulaEnd::Bracket),
            "begingroup" | "bgroup" => self.enter(None),
            "endgroup" | "egroup" => self.leave(None),
            "begin" => self.begin(),
            "end" => self.end(),
            "char" => self.character_by_code(),
            "endinput" => self.expander.input.end_file(),
            "input" => self.input_file(),
            "item" => self.item(),
            "label" => self.label(),
            "graphicspath" => self.set_picture_folders(),
            "@leave" => {
                let environment = self.expander.word();
                self.leave(Some(&environment));
            }
            "@gap" => {
                let what = self.expander.word();
                self.gap(&what);
            }
            "@inline" => {
                let element = self.element();
                self.scope.style.push(element);
            }
            "@without" => {
                let tags = self.expander.word();
                self.scope
                    .style
                    .retain(|element| tags.split(',').all(|tag| tag != element.tag));
            }
            "@block" => {
                let element = self.element();
                self.writer.open_block(element);
            }
            "@phraseblock" => {
                let Element { tag, attributes } = self.element();
                let phrase = self.argument_as_phrase();
                self.writer
                    .write_block(&format!("<{tag} {attributes}>{phrase}</{tag}>"));
            }
            "@empty" => {
                let Element { tag, attributes } = self.element();
                self.writer.write_block(&format!("<{tag} {attributes}>"));
            }
            "@title" => self.sheet.title = Some(self.argument_as_phrase()).filter(|title| !title.is_empty()),
            "@number" => {
                let kind = self.expander.word();
                self.last_number = Number::new(&kind, self.expander.word());
            }
            "@accent" => self.accent(),
            "@link" => self.link(),
            "@colour" => self.colour_text(),
            "@definecolour" => {
                let name = self.expander.word();
                let colour = self.colour();
                self.palette.0.extend(colour.map(|colour| (name, colour)));
            }
            "@dimension" => self.skip_dimension(),
            "@skipbody" => self.skip_body(),
            "@listing" => self.listing(),
            "@listingfile" => self.listing_file(),
            "@formula" => self.formula(FormulaEnd::Environment),
            "@list" => self.list(),
            "@table" => self.table(),
            "@cell" => self.set_cell(),
            "@box" => self.open_box(),
            "@float" => self.scope.float = Some(self.expander.word()),
            "@caption" => self.caption(),
            "@picture" => self.picture(),
            "@ref" => self.reference(|number| number.value.clone()),
            "@namedref" => self.reference(|number| format!("{}\u{a0}{}", number.kind, number.value)),
            "@rule" => self.rule(),
            "@footnote" => self.footnote(),
            _ => self.gap(&format!("the command \\{name}")),
        }
    }

    /// Reads a tag and its attributes.
    fn element(&mut self) -> Element {
        let tag = self.expander.word();
        Element::new(&tag, &self.expander.word())
    }

    /// After `\\`. As in amsmath, a bracket on the next line is text.
    pub(super) fn skip_row_spacing(&mut self) {
        let input = &mut self.expander.input;
        input.eat_char('*');
        if input.peek() == Some(&Token::Char('[')) {
            input.option();
        }
    }

    /// The macro that begins an environment, or with the prefix `end` the one that ends it.
    fn environment_macro(&self, prefix: &str, name: &str) -> Option<Token> {
        let candidates =
            [&format!("environment@{name}"), name, name.trim_end_matches('*')].map(|name| format!("{prefix}{name}"));
        let defined = candidates
            .iter()
            .find(|name| self.expander.meaning(name, Mode::Text).is_some());
        defined.map(|name| Token::command(name))
    }

    fn begin(&mut self) {
        let name = self.expander.word();
        match self.environment_macro("", &name) {
            Some(opening) => self.expander.input.push(vec![opening]),
            None => self.gap(&format!("the layout of the environment {name}")),
        }
        self.enter(Some(name));
    }

    fn end(&mut self) {
        let name = self.expander.word();
        let closing = self.environment_macro("end", &name);
        let leave = [Token::command("@leave"), Token::Raw(name.into())];
        self.expander.input.push(closing.into_iter().chain(leave).collect());
    }

    /// Passes the body of the environment that has just begun. Reads what that is, which is nothing if it is hidden.
    fn skip_body(&mut self) {
        let what = self.expander.word();
        if !what.is_empty() {
            self.gap(&what);
        }
        let name = self.scope.environment.clone().unwrap_or_default();
        let input = &mut self.expander.input;
        let mut depth = 1;
        while let Some(token) = input.take() {
            let step = i32::from(token.is_command("begin")) - i32::from(token.is_command("end"));
            if step != 0 && spell(&input.argument()) == name {
                depth += step;
            }
            if depth == 0 {
                return self.leave(Some(&name));
            }
        }
        self.gap(&format!("all that follows a \\begin{{{name}}} which has no \\end"));
    }

    /// Passes a length that has no braces, as after `\vskip` or `\parindent`.
    fn skip_dimension(&mut self) {
        let input = &mut self.expander.input;
        input.eat_char('=');
        input.skip_spaces();
        if input.take_chars(|c| c.is_ascii_digit() || "+-.".contains(c)).is_empty() {
            return;
        }
        input.skip_spaces();
        if matches!(input.peek(), Some(Token::Command(name)) if name.ends_with("width") || name.ends_with("skip")) {
            input.take();
            return;
        }
        let word = input.take_chars(|c| c.is_ascii_lowercase());
        let rest = UNITS.iter().find_map(|unit| word.strip_prefix(unit)).unwrap_or(&word);
        input.push(chars(rest));
    }

    /// Reads `92`, `"5C` or `` `\\ ``.
    fn character_by_code(&mut self) {
        let input = &mut self.expander.input;
        let character = if input.eat_char('`') {
            let quoted = input.take().into_iter().collect::<Vec<_>>();
            let spelling = spell(&quoted);
            spelling.strip_prefix('\\').unwrap_or(&spelling).chars().next()
        } else {
            let radix = if input.eat_char('"') {
                16
            } else if input.eat_char('\'') {
                8
            } else {
                10
            };
            let digits = input.take_chars(|c| c.is_digit(radix) && !c.is_lowercase());
            u32::from_str_radix(&digits, radix).ok().and_then(char::from_u32)
        };
        input.eat(&Token::Space);
        match character {
            Some(character) if !character.is_control() => self.write_text(&character.to_string()),
            _ => self.gap("a character that is given by its place in a font"),
        }
    }

    /// Reads the combining mark's code, what the accent is by itself, and the letters.
    fn accent(&mut self) {
        let mark = u32::from_str_radix(&self.expander.word(), 16)
            .ok()
            .and_then(char::from_u32);
        let alone = self.argument_as_phrase();
        let letters = self.argument_as_phrase().replace('ı', "i").replace('ȷ', "j");
        let mut rest = letters.chars();
        let accented: String = match rest.next() {
            Some(first) if first.is_alphabetic() => std::iter::once(first).chain(mark).chain(rest).nfc().collect(),
            _ => alone + &letters,
        };
        self.write(&accented);
    }

    /// Makes the rest of the group a link.
    fn link(&mut self) {
        let address = self.expander.word().replace('\\', "");
        let address = if address.starts_with("www.") {
            format!("https://{address}")
        } else {
            address
        };
        if let Some(address) = self.sheet_here().link(&address) {
            self.scope
                .style
                .push(Element::new("a", &format!("href=\"{}\"", escape(&address))));
        }
    }

    /// Reads a colour's model and its value.
    pub(super) fn colour(&mut self) -> Option<Colour> {
        let model = self.expander.word();
        let value = self.expander.word();
        let colour = self.palette.colour(&model, &value);
        if colour.is_none() {
            self.gap(&format!("the colour {value}"));
        }
        colour
    }

    fn colour_text(&mut self) {
        let property = self.expander.word();
        if let Some(colour) = self.colour() {
            self.scope
                .style
                .push(Element::new("span", &format!("style=\"{property}:#{}\"", colour.hex())));
        }
    }

    /// Reads the width and the height of a black rectangle.
    fn rule(&mut self) {
        if let [Some(width), Some(height)] = std::array::from_fn(|_| css_length(&self.expander.word())) {
            self.write(&format!(
                "<span class=\"rule\" style=\"width:{width};height:{height}\"></span>"
            ));
        }
    }

    /// Reads a block's tag, its attributes and its width.
    fn open_box(&mut self) {
        let element = self.element();
        let width = css_length(&self.expander.word()).map(|width| format!("style=\"width:{width}\""));
        let attributes = [element.attributes, width.unwrap_or_default()].join(" ");
        self.writer.open_block(Element { attributes, ..element });
    }

    fn input_file(&mut self) {
        let input = &mut self.expander.input;
        let name = match input.peek() {
            Some(Token::Open) => self.expander.word(),
            _ => input.take_chars(|_| true),
        };
        self.inputs += 1;
        if self.inputs > MOST_INPUTS {
            return self.gap(&format!(
                "the file {name}, since a statement can input at most {MOST_INPUTS}"
            ));
        }
        match self.sheet_here().text_file(&name, &[".tex", ""]) {
            Ok((path, source)) => self.expander.input.insert(
                &source,
                &Place {
                    file: path.into(),
                    line: 1,
                },
            ),
            Err(mark) => self.write(&mark),
        }
    }

    fn write_listing(&mut self, settings: &str, code: &str) {
        if let Some(caption) = options(settings).get("caption") {
            let caption = self.phrase(tokens_of(caption));
            self.writer.write_block(&format!("<p>{caption}</p>"));
        }
        self.writer
            .write_block(&format!("<pre><code>{}</code></pre>", escape(code)));
    }

    fn listing(&mut self) {
        let [settings, code] = std::array::from_fn(|_| spell(&self.expander.input.argument()));
        self.write_listing(&settings, &code);
    }

    fn listing_file(&mut self) {
        let settings = spell(&self.expander.input.argument());
        let name = self.expander.word();
        let Some(ranges) = line_ranges(&settings) else {
            return self.gap(&format!("the part of {name} that is asked for"));
        };
        match self.sheet_here().text_file(&name, &[""]) {
            Ok((_, code)) => {
                let lines = code
                    .lines()
                    .zip(1..)
                    .filter(|(_, number)| ranges.iter().any(|range| range.contains(number)));
                let lines: Vec<_> = lines.map(|(line, _)| line).collect();
                self.write_listing(&settings, &lines.join("\n"));
            }
            Err(mark) => self.write(&mark),
        }
    }
}
