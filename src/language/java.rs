//! Lets a Java class have any name.

/// The name that `javac` demands for a source file: that of its top-level public type.
pub fn public_class(source: &str) -> Option<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let mut rest = source;
    let mut depth = 0;
    let mut is_public = false;
    let mut is_name = false;
    while let Some(first) = rest.chars().next() {
        let until = |end: &str| rest[2..].find(end).map_or(rest.len(), |at| 2 + at + end.len());
        let length = match first {
            '/' if rest.starts_with("//") => until("\n"),
            '/' if rest.starts_with("/*") => until("*/"),
            '"' | '\'' => {
                let mut is_escaped = false;
                let mut closes = |c| {
                    let is_end = c == first && !is_escaped;
                    is_escaped = c == '\\' && !is_escaped;
                    is_end
                };
                rest[1..].find(&mut closes).map_or(rest.len(), |at| at + 2)
            }
            _ if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        match token {
            "{" => depth += 1,
            "}" => depth -= 1,
            _ if depth != 0 || !is_word(first) => {}
            _ if is_name => return Some(token),
            "public" => is_public = true,
            "class" | "interface" | "enum" | "record" => is_name = is_public,
            _ => {}
        }
    }
    None
}

/// The class to run: of those with a `main`, the one called `preferred` or `Main`, or else the first.
pub fn main_class(files: &[(String, Vec<u8>)], preferred: &str) -> Option<String> {
    // A class file spells a name as the tag 1, a two-byte length and the text.
    let has_main = |bytes: &[u8]| {
        [&b"\x01\x00\x04main"[..], b"([Ljava/lang/String;)V"]
            .iter()
            .all(|text| memchr::memmem::find(bytes, text).is_some())
    };
    let classes = files
        .iter()
        .filter(|(_, bytes)| has_main(bytes))
        .filter_map(|(path, _)| path.strip_suffix(".class"));
    let rank = |class: &&str| [preferred, "Main"].map(|wanted| class.rsplit('/').next() != Some(wanted));
    classes.min_by_key(rank).map(|class| class.replace('/', "."))
}

#[cfg(test)]
mod tests {
    use super::public_class;

    #[test]
    fn only_a_top_level_public_type_names_the_file() {
        let source = r#"// public class A
            /* public class B */ class C { char c = '}'; String s = "\"} public class D"; public class E {} }
            @Deprecated public final class /* F */ Way<T> {}"#;
        assert_eq!(public_class(source), Some("Way"));
        assert_eq!(public_class("class A { public static class B {} } /"), None);
    }
}
