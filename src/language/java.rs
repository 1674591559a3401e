//! Finds the classes of a Java source, so that neither they nor their files need any particular name.

use std::collections::HashSet;

use crate::text::split_last;

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub enum MainMethod {
    Absent,
    /// Without `static` or without arguments, which Java takes since release 25.
    Short,
    Classic,
}

#[derive(Debug)]
pub struct Class {
    /// Without its package. `Outer$Inner` is a class within another.
    pub name: String,
    pub is_public: bool,
    pub main: MainMethod,
    /// For a class at the top of its file, every word within it.
    pub words: HashSet<String>,
}

#[derive(Debug, Default)]
pub struct JavaSource {
    /// Empty, or with a dot at its end.
    pub package: String,
    pub classes: Vec<Class>,
}

fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_numeric()) && text.chars().all(is_word_part)
}

/// The length of the literal that `text` starts with.
fn literal_length(text: &str, quote: &str) -> usize {
    let mut end = quote.len();
    while end < text.len() && !text.as_bytes()[end..].starts_with(quote.as_bytes()) {
        end += if text.as_bytes()[end] == b'\\' { 2 } else { 1 };
    }
    text.len().min(end + quote.len())
}

/// Words and single signs, without comments and literals.
fn tokens(mut rest: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        let comment_until = |end: &str| rest[2..].find(end).map_or(rest.len(), |at| 2 + at + end.len());
        let skipped = match first {
            '/' if rest.starts_with("//") => comment_until("\n"),
            '/' if rest.starts_with("/*") => comment_until("*/"),
            '"' if rest.starts_with("\"\"\"") => literal_length(rest, "\"\"\""),
            '"' | '\'' => literal_length(rest, &rest[..1]),
            _ if first.is_whitespace() => first.len_utf8(),
            _ => 0,
        };
        if skipped > 0 {
            rest = &rest[skipped..];
            continue;
        }
        let word = rest.find(|c| !is_word_part(c)).unwrap_or(rest.len());
        let (token, after) = rest.split_at(word.max(first.len_utf8()));
        tokens.push(token);
        rest = after;
    }
    tokens
}

/// The name of the type that these tokens begin to declare.
fn declared_type<'a>(tokens: &[&'a str]) -> Option<&'a str> {
    match *tokens {
        ["class" | "interface" | "enum", name, ..] | ["record", name, "(" | "<", ..] => {
            Some(name).filter(|name| is_identifier(name) && *name != "instanceof")
        }
        _ => None,
    }
}

/// What kind of main method these tokens begin to declare.
fn declared_main(tokens: &[&str], is_static: bool) -> MainMethod {
    let ["void", "main", "(", rest @ ..] = tokens else {
        return MainMethod::Absent;
    };
    let parameters = rest
        .split(|&token| token == ")" || token == "(")
        .next()
        .unwrap_or_default();
    let is_array = parameters.contains(&"[") || parameters.windows(3).any(|dots| dots == ["."; 3]);
    let takes_arguments = is_array && parameters.contains(&"String") && !parameters.contains(&",");
    if takes_arguments && is_static {
        MainMethod::Classic
    } else if takes_arguments || parameters.is_empty() {
        MainMethod::Short
    } else {
        MainMethod::Absent
    }
}

impl Class {
    fn named(name: String, is_public: bool) -> Self {
        Self {
            name,
            is_public,
            main: MainMethod::Absent,
            words: HashSet::new(),
        }
    }

    pub fn is_nested(&self) -> bool {
        self.name.contains('$')
    }
}

impl JavaSource {
    /// Classes that lie deeper than this are not looked at.
    const DEEPEST: usize = 8;
    /// Nor are those with a longer name, since no file could hold them.
    const LONGEST_NAME: usize = 249;

    pub fn read(path: &str, bytes: &[u8]) -> Self {
        let text = String::from_utf8_lossy(bytes);
        let tokens = tokens(&text);
        let mut source = Self::default();
        if let ["package", rest @ ..] = &tokens[..] {
            source.package = rest.split(|&token| token == ";").next().unwrap_or_default().concat() + ".";
            if source.package.len() > Self::LONGEST_NAME {
                return Self::default();
            }
        }
        // For each brace that is open, the class whose body it begins.
        let mut bodies: Vec<Option<usize>> = Vec::new();
        let mut declared = None;
        let mut is_public = false;
        let mut is_static = false;
        for (index, &token) in tokens.iter().enumerate() {
            let main = declared_main(&tokens[index..], is_static);
            let declared_name = declared_type(&tokens[index..]).filter(|name| name.len() <= Self::LONGEST_NAME);
            match (bodies.last(), declared_name) {
                (None, _) if main != MainMethod::Absent => return Self::compact(path, &tokens, main),
                (None, Some(name)) => declared = Some(source.add(Class::named(name.into(), is_public))),
                (Some(&Some(outer)), Some(name)) if bodies.len() < Self::DEEPEST => {
                    let name = format!("{}${name}", source.classes[outer].name);
                    declared = Some(source.add(Class::named(name, false)));
                }
                (Some(&Some(class)), _) if main > source.classes[class].main => source.classes[class].main = main,
                _ => {}
            }
            if let Some(&Some(outermost)) = bodies.first() {
                source.classes[outermost].words.insert(token.into());
            }
            match token {
                "{" => bodies.push(declared.take()),
                "}" => drop(bodies.pop()),
                _ => {}
            }
            let continues_declaration = !matches!(token, "{" | "}" | ";");
            is_public = continues_declaration && (is_public || token == "public");
            is_static = continues_declaration && (is_static || token == "static");
        }
        source
    }

    fn add(&mut self, class: Class) -> usize {
        self.classes.push(class);
        self.classes.len() - 1
    }

    /// A file with a method outside any class is one class, which is named for the file.
    fn compact(path: &str, tokens: &[&str], main: MainMethod) -> Self {
        let stem = split_last(path).1.split('.').next().filter(|stem| is_identifier(stem));
        let class = Class {
            main,
            words: tokens.iter().map(|&token| token.into()).collect(),
            ..Class::named(stem.unwrap_or("Main").into(), true)
        };
        Self {
            package: String::new(),
            classes: vec![class],
        }
    }

    /// A name that `javac` takes for the file: that of its public class, or else of its first.
    pub fn file_name(&self) -> Option<String> {
        let public = self.classes.iter().find(|class| class.is_public);
        Some(format!("{}.java", public.or(self.classes.first())?.name))
    }
}

/// A source without its `package` line. Every other line keeps its number.
pub fn without_package(source: &[u8]) -> Vec<u8> {
    let line = regex_lite::Regex::new(r"(?m)^[ \t]*package[ \t]+[^;\n]+;").expect("the pattern is valid");
    line.replace(&String::from_utf8_lossy(source), "").into_owned().into()
}

#[cfg(test)]
mod tests {
    use super::{JavaSource, MainMethod};

    fn mains(source: &str) -> Vec<(String, MainMethod)> {
        let classes = JavaSource::read("my work.java", source.as_bytes()).classes.into_iter();
        let startable = classes.filter(|class| class.main != MainMethod::Absent);
        startable.map(|class| (class.name, class.main)).collect()
    }

    #[test]
    fn only_a_top_level_public_type_names_the_file() {
        let source = r#"// public class A
            /* public class B */ class C { char c = '}'; String s = "\"} public class D"; public class E {}
                String block = """
                    5" disk \""" }
                    """; }
            @Deprecated public final class /* F */ Way<T> {}"#;
        let name = |source: &str| JavaSource::read("a.java", source.as_bytes()).file_name();
        assert_eq!(name(source).unwrap(), "Way.java");
        assert_eq!(name("class A { public static class B {} } /").unwrap(), "A.java");
        assert_eq!(name("\"\\é"), None);
    }

    #[test]
    fn a_main_method_is_told_by_its_signature_and_its_place() {
        let source =
            "class A { static int main; void main(int n) {} static void main(String one) {} Object o = A.class; }
            record B(int n) { public static void main(final String... words) { class Local { void main() {} } }
                enum C { X; static public void main(java.lang.String words[]) {} } }
            class D { void main() {} }";
        let expected = [
            ("B", MainMethod::Classic),
            ("B$C", MainMethod::Classic),
            ("D", MainMethod::Short),
        ];
        assert_eq!(mains(source), expected.map(|(name, main)| (name.to_owned(), main)));
        assert_eq!(
            mains("class A {} void main() {}"),
            [("Main".to_owned(), MainMethod::Short)]
        );
    }
}
