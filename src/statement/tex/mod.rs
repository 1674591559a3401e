//! LaTeX as HTML, in the steps that TeX takes: `tokens` cuts the source up, `expand` replaces macros, and the
//! [`Typesetter`] carries out the few commands that are left. Most commands are macros in `prelude/`, so a new one is
//! a line there. Whatever is not known leaves a mark in its place.

mod commands;
mod expand;
mod floats;
mod formula;
mod input;
mod lists;
mod macros;
mod numerals;
mod table;
mod tokens;
mod typesetter;
mod values;
mod writer;

pub use expand::Prelude;
pub use typesetter::Typesetter;
pub use values::PIXELS_IN_POINT;

use super::sheet::Sheet;

pub fn to_html(source: &str, prelude: &Prelude, sheet: &mut Sheet) -> String {
    let mut first_pass = Typesetter::new(prelude, sheet);
    let html = first_pass.document(source);
    let labels = first_pass.labels;
    if labels.is_empty() {
        return html;
    }
    // A reference may come before its label.
    sheet.forget_gaps();
    let mut second_pass = Typesetter::new(prelude, sheet);
    second_pass.labels = labels;
    second_pass.document(source)
}
