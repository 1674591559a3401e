//! `itemize`, `enumerate` and `description`, with the labels that the enumerate and enumitem packages give.

use super::floats::Number;
use super::numerals::numeral;
use super::tokens::{Token, spell, tokens_of};
use super::typesetter::Typesetter;
use super::values::options;
use super::writer::Element;

/// For each level of `enumerate`, its counter and how its items are labelled.
const LEVELS: [(&str, &str); 4] = [
    ("enumi", "\\arabic*."),
    ("enumii", "(\\alph*)"),
    ("enumiii", "\\roman*."),
    ("enumiv", "\\Alph*."),
];
const STYLES: [(char, &str); 5] = [
    ('1', "arabic"),
    ('a', "alph"),
    ('A', "Alph"),
    ('i', "roman"),
    ('I', "Roman"),
];

pub struct List {
    /// How many blocks are open within it, before an item.
    depth: usize,
    /// How many numbered lists it is or is within.
    level: usize,
    counter: Option<&'static str>,
    /// As enumitem writes it. Absent for a bullet.
    label: Option<String>,
    /// What a reference to one of its items begins with: the number of the item that it is in.
    prefix: String,
}

/// Whether it is one of enumitem's options that take no value, or nothing.
fn is_key(word: &str) -> bool {
    ["", "wide", "resume", "resume*", "fullwidth"].contains(&word) || word.ends_with("sep")
}

/// The enumerate package's `(a)` as enumitem's `(\alph*)`. What is in braces stays as it is.
fn label_of_example(example: &str) -> String {
    let mut depth = 0;
    let spell = |c: char| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        match STYLES.iter().find(|(sign, _)| *sign == c && depth == 0) {
            Some((_, style)) => format!("\\{style}*"),
            None => c.into(),
        }
    };
    example.chars().map(spell).collect()
}

impl Typesetter<'_, '_, '_> {
    /// Reads `ol` or `ul`, and the options.
    pub(super) fn list(&mut self) {
        let tag = self.expander.word();
        let written = spell(&self.expander.input.argument());
        let settings = options(&written);
        let outer_level = self.scope.list.as_ref().map_or(0, |list| list.level);
        let numbering = (tag == "ol").then(|| LEVELS[outer_level % LEVELS.len()]);
        let is_example = numbering.is_some() && settings.keys().all(|key| !is_key(key)) && !written.contains('=');
        let label = match settings.get("label").or(settings.get("label*")) {
            Some(label) => Some(label.replace(" *", "*")),
            None if is_example => Some(label_of_example(&written)),
            None => numbering.map(|(_, label)| label.into()),
        };
        let counter = numbering.map(|(counter, _)| counter);
        if let Some(counter) = counter.filter(|_| !settings.contains_key("resume")) {
            let start = settings
                .get("start")
                .and_then(|start| start.parse::<i32>().ok())
                .unwrap_or(1);
            self.expander.counters.insert(counter.into(), i64::from(start) - 1);
        }
        self.writer.open_block(Element::new(&tag, ""));
        let list = List {
            depth: self.writer.depth(),
            level: outer_level + usize::from(counter.is_some()),
            prefix: match outer_level > 0 && written.is_empty() {
                true => self.scope.item.clone(),
                false => String::new(),
            },
            counter,
            label,
        };
        self.scope.list = Some(list.into());
    }

    /// Counts an item, and gives its label unless that is a bullet.
    fn next_label(&mut self, list: &List) -> Option<Vec<Token>> {
        let mut label = list.label.clone()?;
        if let Some(counter) = list.counter {
            let count = self.expander.advance(counter, 1);
            let redefined = self.expander.definitions.get(&format!("the{counter}")).is_some();
            for (_, style) in STYLES {
                let slot = format!("\\{style}*");
                if label.contains(&slot) {
                    let number = match redefined {
                        true => self
                            .expander
                            .expanded_word(vec![Token::command(&format!("the{counter}"))]),
                        false => numeral(style, count),
                    };
                    label = label.replace(&slot, &format!("{{{number}}}"));
                    self.scope.item = list.prefix.clone() + &number;
                    self.last_number = Number::new("Item", self.scope.item.clone());
                }
            }
            let own = format!("label{counter}");
            if self.expander.definitions.get(&own).is_some() {
                return Some(vec![Token::command(&own)]);
            }
        }
        Some(tokens_of(&label))
    }

    pub(super) fn item(&mut self) {
        let Some(list) = self.scope.list.clone() else {
            return self.gap("an \\item that is in no list");
        };
        self.writer.close_blocks(list.depth);
        let Some(label) = self.expander.input.option().or_else(|| self.next_label(&list)) else {
            return self.writer.open_block(Element::new("li", ""));
        };
        let label = self.phrase(label);
        self.writer.open_block(Element::new("li", "class=\"labelled\""));
        self.writer
            .write_block(&format!("<span class=\"label\">{label}</span> "));
        self.writer.open_block(Element::new("div", ""));
    }
}
