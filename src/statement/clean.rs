//! The one gate that all of a statement's HTML passes.

use std::borrow::Cow;
use std::sync::LazyLock;

const TAGS: &str = "a abbr b big blockquote br caption center cite code col colgroup dd del details dfn div dl dt em \
    figcaption figure h2 h3 h4 h5 h6 hr i img ins kbd li mark ol p pre q s samp small span strike strong sub summary sup \
    table tbody td tfoot th thead tr tt u ul var wbr \
    math menclose merror mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow ms mspace msqrt \
    mstyle msub msubsup msup mtable mtd mtext mtr munder munderover";
const ATTRIBUTES: &str = "align alt colspan dir height id lang reversed rowspan start style title type value width \
    accent accentunder columnspan depth display displaystyle form largeop linethickness lspace mathvariant maxsize \
    minsize movablelimits notation rspace scriptlevel stretchy symmetric voffset";
/// Only the statement's own, so that it cannot pass for another part of the page.
const CLASSES: &str = "box boxed capitals center description display epigraph footnote-definition footnotes framed gap \
    illustration label labelled left long next-sample plain remaining-samples right rule rule-bottom rule-left \
    rule-right rule-top small-caps tabular unbroken upper-index lower-index";
/// None of these loads anything, or moves anything out of the statement.
const STYLES: &str = "background-color border-bottom border-left border-right border-top color float font-style \
    font-variant-caps font-weight height justify-items math-depth math-shift math-style max-width padding-bottom \
    padding-left padding-right padding-top text-align text-decoration vertical-align white-space width zoom";
/// Keeps a statement's ids apart from the page's.
const ID_PREFIX: &str = "statement-";

pub fn is_allowed(tag: &str) -> bool {
    TAGS.split(' ').any(|allowed| allowed == tag)
}

fn filter<'a>(_tag: &str, attribute: &str, value: &'a str) -> Option<Cow<'a, str>> {
    match (attribute, value.strip_prefix('#')) {
        ("href", Some(id)) => Some(format!("#{ID_PREFIX}{id}").into()),
        ("href", None) => (value.starts_with('/') || super::markup::is_link(value)).then_some(value.into()),
        ("src", _) => (value.starts_with("/problems/") || value.starts_with("data:image/")).then_some(value.into()),
        _ => Some(value.into()),
    }
}

static CLEANER: LazyLock<ammonia::Builder> = LazyLock::new(|| {
    let mut cleaner = ammonia::Builder::empty();
    cleaner
        .add_tags(TAGS.split(' '))
        .generic_attributes(ATTRIBUTES.split(' ').collect())
        .tag_attributes([("a", ["href"].into()), ("img", ["src"].into())].into())
        .url_schemes(["https", "http", "mailto", "data"].into())
        .filter_style_properties(STYLES.split(' ').collect())
        .id_prefix(Some(ID_PREFIX))
        .attribute_filter(filter)
        .add_tag_attribute_values("span", "tabindex", ["0"]);
    for tag in ["div", "figure", "hr", "li", "ol", "pre", "span", "table", "td"] {
        cleaner.add_allowed_classes(tag, CLASSES.split(' '));
    }
    // What can scroll must be within the keyboard's reach.
    for tag in ["pre", "table"] {
        cleaner.set_tag_attribute_value(tag, "tabindex", "0");
    }
    cleaner
});

pub fn clean(html: &str) -> String {
    CLEANER.clean(html).to_string()
}
