//! The little that judged reads of a source: where it can start, and which files it uses.

use std::borrow::Cow;

use regex_lite::Regex;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = regex_lite::Error;

    fn try_from(pattern: String) -> Result<Self, Self::Error> {
        Regex::new(&pattern).map(Self)
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.0.as_str().into()
    }
}

/// Each pattern is optional. `docs/languages.md` says what it must match.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Syntax {
    comments: Option<Pattern>,
    main_function: Option<Pattern>,
    main_guard: Option<Pattern>,
    imports: Option<Pattern>,
    input: Option<Pattern>,
    test_library: Option<Pattern>,
    encoding: Option<Pattern>,
}

/// What one source says of itself.
#[derive(Default)]
pub struct Outline {
    /// It has a main function, or its language needs none.
    pub can_start: bool,
    pub has_main_guard: bool,
    pub reads_input: bool,
    pub uses_test_library: bool,
    /// The modules or files that it imports, as it names them.
    pub imports: Vec<String>,
    /// Every word of its import statements, which covers the modules within a package too.
    pub mentions: Vec<String>,
}

impl Syntax {
    pub fn has_main_functions(&self) -> bool {
        self.main_function.is_some()
    }

    pub fn outline(&self, source: &[u8]) -> Outline {
        let source = String::from_utf8_lossy(source);
        let code = match &self.comments {
            Some(Pattern(comments)) => comments.replace_all(&source, " "),
            None => Cow::Borrowed(&*source),
        };
        let matches = |Pattern(pattern): &Pattern| pattern.is_match(&code);
        let mut outline = Outline {
            can_start: self.main_function.as_ref().is_none_or(matches),
            has_main_guard: self.main_guard.as_ref().is_some_and(matches),
            reads_input: self.input.as_ref().is_some_and(matches),
            uses_test_library: self.test_library.as_ref().is_some_and(matches),
            ..Outline::default()
        };
        for statement in self
            .imports
            .iter()
            .flat_map(|Pattern(imports)| imports.captures_iter(&code))
        {
            let words = statement[0].split(|c: char| !(c.is_alphanumeric() || c == '_' || c == '-'));
            outline
                .mentions
                .extend(words.filter(|word| !word.is_empty()).map(String::from));
            let items = statement
                .iter()
                .skip(1)
                .flatten()
                .flat_map(|list| list.as_str().split(','));
            let names = items.filter_map(|item| item.split_whitespace().next());
            outline.imports.extend(names.map(String::from));
        }
        outline
    }

    /// Whether the source tells its compiler that it is in another encoding than UTF-8.
    pub fn declares_other_encoding(&self, source: &[u8]) -> bool {
        let source = String::from_utf8_lossy(source);
        let declaration = self
            .encoding
            .as_ref()
            .and_then(|Pattern(encoding)| encoding.captures(&source));
        let name = declaration.and_then(|declaration| declaration.get(1));
        name.is_some_and(|name| !name.as_str().to_lowercase().starts_with("utf"))
    }
}
