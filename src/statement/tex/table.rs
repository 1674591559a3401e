//! `tabular`, with cells that span columns and rows, and the rules between them.

use std::ops::RangeInclusive;

use super::input::Input;
use super::macros::Definitions;
use super::tokens::{Token, spell};
use super::typesetter::Typesetter;
use super::values::Colour;
use super::writer::Writer;

const MOST_COLUMNS: usize = 1000;
/// In tokens. It ends a type of column that is defined by itself.
const LONGEST_LIST: usize = 100_000;

#[derive(Clone, Default)]
struct Column {
    alignment: &'static str,
    has_left_rule: bool,
    has_right_rule: bool,
    /// What `>{…}` and `<{…}` put before and after each cell.
    before: Vec<Token>,
    after: Vec<Token>,
}

/// Reads a list such as `|l|*{3}{c}p{2cm}|`.
fn columns(list: Vec<Token>, definitions: &Definitions) -> Vec<Column> {
    let mut input = Input::default();
    input.push(list);
    let mut columns: Vec<Column> = Vec::new();
    let mut next = Column::default();
    while let Some(token) = input
        .take()
        .filter(|_| columns.len() < MOST_COLUMNS && input.pushed < LONGEST_LIST)
    {
        match (token, columns.last_mut()) {
            (Token::Char(kind), _) if let Some(defined) = definitions.get(&format!("column@{kind}")) => {
                let meant = defined.expand(&mut input);
                input.push(meant);
            }
            (Token::Char('|'), Some(last)) => last.has_right_rule = true,
            (Token::Char('|'), None) => next.has_left_rule = true,
            (Token::Char('>'), _) => next.before = input.argument(),
            (Token::Char('<'), Some(last)) => last.after = input.argument(),
            (Token::Char('@' | '!'), last) => {
                let between = input.argument();
                last.map_or(&mut next.before, |last| &mut last.after).extend(between);
            }
            (Token::Char('*'), _) => {
                let times = spell(&input.argument()).trim().parse().unwrap_or(1);
                let repeated = input.argument();
                input.push(vec![repeated; usize::min(times, MOST_COLUMNS)].concat());
            }
            (Token::Char(kind), _) if kind.is_ascii_alphabetic() => {
                input.option();
                if input.peek() == Some(&Token::Open) {
                    input.argument();
                }
                next.alignment = match kind {
                    'c' | 'C' => "center",
                    'r' | 'R' | 'S' => "right",
                    _ => "left",
                };
                columns.push(std::mem::take(&mut next));
            }
            _ => {}
        }
    }
    columns
}

/// What the commands within a cell have asked for.
#[derive(Default)]
pub struct CellSettings {
    /// How many columns it spans, and the column that it has in place of theirs.
    span: Option<(usize, Column)>,
    rows: usize,
    /// The columns above which a rule is drawn, from 1.
    rules: Vec<RangeInclusive<usize>>,
    colour: Option<Colour>,
    row_colour: Option<Colour>,
}

struct Cell {
    html: String,
    /// Its first column, from 1.
    start: usize,
    width: usize,
    /// It is 0 where a cell above covers this one.
    height: usize,
    column: Column,
    colour: Option<Colour>,
}

#[derive(Default)]
struct Row {
    cells: Vec<Cell>,
    rules_above: Vec<RangeInclusive<usize>>,
    colour: Option<Colour>,
}

impl Row {
    fn has_rule_above(&self, cell: &Cell) -> bool {
        self.rules_above.iter().any(|rule| rule.contains(&cell.start))
    }
}

/// In LaTeX, the cells under a `\multirow` are written and left empty. It covers only those that are.
fn cover_cells(rows: &mut [Row]) {
    for index in 0..rows.len() {
        let (above, below) = rows.split_at_mut(index + 1);
        for cell in above[index].cells.iter_mut().filter(|cell| cell.height > 1) {
            let wanted = std::mem::replace(&mut cell.height, 1);
            for row in below.iter_mut().take(wanted - 1) {
                let is_under = |other: &&mut Cell| (cell.start..cell.start + cell.width).contains(&other.start);
                let under: Vec<_> = row.cells.iter_mut().filter(is_under).collect();
                if under.iter().any(|other| !other.html.is_empty()) {
                    break;
                }
                under.into_iter().for_each(|other| other.height = 0);
                cell.height += 1;
            }
        }
    }
}

/// `end` has the rules under the last row.
fn to_html(rows: &[Row], end: &Row) -> String {
    let mut html = String::from("<table class=\"tabular\">");
    for (index, row) in rows.iter().enumerate() {
        html += "<tr>";
        for cell in row.cells.iter().filter(|cell| cell.height > 0) {
            let below = rows.get(index + cell.height).unwrap_or(end);
            let rules = [
                (cell.column.has_left_rule, "rule-left"),
                (cell.column.has_right_rule, "rule-right"),
                (row.has_rule_above(cell), "rule-top"),
                (below.has_rule_above(cell), "rule-bottom"),
            ];
            let rules = rules
                .into_iter()
                .filter_map(|(is_drawn, class)| is_drawn.then_some(class));
            let classes: Vec<_> = rules.chain([cell.column.alignment]).collect();
            html += &format!("<td class=\"{}\"", classes.join(" "));
            for (attribute, count) in [("colspan", cell.width), ("rowspan", cell.height)] {
                if count > 1 {
                    html += &format!(" {attribute}=\"{count}\"");
                }
            }
            if let Some(colour) = cell.colour.or(row.colour) {
                html += &format!(" style=\"background-color:#{}\"", colour.hex());
            }
            html.extend([">", &cell.html, "</td>"]);
        }
        html += "</tr>";
    }
    html + "</table>"
}

fn ends_cell(token: &Token, is_outermost: bool) -> bool {
    token.is_command("@endtable") || is_outermost && (*token == Token::Ampersand || token.is_command("\\"))
}

impl Typesetter<'_, '_, '_> {
    /// Reads which setting is meant, and its values.
    pub(super) fn set_cell(&mut self) {
        let count = |word: String| word.parse().unwrap_or(1).clamp(1, MOST_COLUMNS);
        match &*self.expander.word() {
            "columns" => {
                let width = count(self.expander.word());
                let column = columns(self.expander.input.argument(), &self.expander.definitions).pop();
                self.cell.span = Some((width, column.unwrap_or_default()));
            }
            "rows" => self.cell.rows = count(self.expander.word()),
            "colour" => self.cell.colour = self.colour(),
            "rowcolour" => self.cell.row_colour = self.colour(),
            _ => {
                let range = self.expander.word();
                let bounds = range
                    .split_once('-')
                    .map(|(first, last)| count(first.into())..=count(last.into()));
                self.cell.rules.push(bounds.unwrap_or(1..=usize::MAX));
            }
        }
    }

    /// Puts what a column has before and after each cell around the one that comes next.
    fn wrap_cell(&mut self, column: &Column) {
        let input = &mut self.expander.input;
        let mut body = Vec::new();
        let mut depth = 0;
        while let Some(token) = input.peek() {
            let closes = *token == Token::Close || token.is_command("end");
            if depth == 0 && (closes || ends_cell(token, true)) {
                break;
            }
            depth += i32::from(*token == Token::Open || token.is_command("begin")) - i32::from(closes);
            body.extend(input.take());
        }
        let is_rule =
            |token: &Token| matches!(token, Token::Command(name) if name.ends_with("hline") || name.ends_with("rule"));
        let mut text = body.split_off(
            body.iter()
                .take_while(|token| **token == Token::Space || is_rule(token))
                .count(),
        );
        while text.pop_if(|token| *token == Token::Space).is_some() {}
        let is_bare = text.first().is_none_or(|first| first.is_command("multicolumn"));
        let [before, after] = [&column.before, &column.after].map(|tokens| if is_bare { &[][..] } else { tokens });
        input.push([&body, before, &text, after].concat());
    }

    /// Adds a cell to `row`, and gives the token that has ended it.
    fn read_cell(&mut self, columns: &[Column], row: &mut Row) -> Option<Token> {
        let start = row.cells.last().map_or(1, |last| last.start + last.width);
        let column = columns.get(start - 1).cloned().unwrap_or_default();
        if !column.before.is_empty() || !column.after.is_empty() {
            self.wrap_cell(&column);
        }
        let (html, end) = self.part(Writer::for_phrase(), ends_cell);
        let settings = std::mem::take(&mut self.cell);
        let (width, column) = settings.span.unwrap_or((1, column));
        row.rules_above.extend(settings.rules);
        row.colour = row.colour.or(settings.row_colour);
        row.cells.push(Cell {
            html,
            start,
            width,
            height: settings.rows.max(1),
            column,
            colour: settings.colour,
        });
        end
    }

    /// Reads the list of columns, and the rows up to `\@endtable`.
    pub(super) fn table(&mut self) {
        let columns = columns(self.expander.input.argument(), &self.expander.definitions);
        let outer_cell = std::mem::take(&mut self.cell);
        let mut rows = Vec::new();
        let mut row = Row::default();
        while let Some(end) = self
            .read_cell(&columns, &mut row)
            .filter(|end| !end.is_command("@endtable"))
        {
            if end != Token::Ampersand {
                self.skip_row_spacing();
                rows.push(std::mem::take(&mut row));
            }
        }
        if !matches!(&*row.cells, [only] if only.html.is_empty()) {
            rows.push(std::mem::take(&mut row));
        }
        self.cell = outer_cell;
        cover_cells(&mut rows);
        self.writer.write_block(&to_html(&rows, &row));
    }
}
