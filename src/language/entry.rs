//! The one place that picks where a program starts. `docs/languages.md` states the rule.

use std::collections::HashSet;

use super::java::{JavaSource, MainMethod};
use super::{Languages, SourceFile};
use crate::text::{listed, printable, split_last};

#[derive(Debug, thiserror::Error)]
pub enum EntryError {
    #[error("the program could start from any of {}", listed(.0))]
    Unclear(Vec<String>),
    #[error(
        "`{}` is not where the program can start, which is {}",
        printable(named),
        starts(candidates)
    )]
    Unknown { named: String, candidates: Vec<String> },
}

fn starts(candidates: &[String]) -> String {
    match candidates {
        [] => "nowhere: it has no main function".into(),
        [only] => printable(only).into(),
        several => format!("one of {}", listed(several)),
    }
}

/// A place that a program could start from.
#[derive(Debug, Clone, Default)]
pub struct Start {
    /// What people call it: its file, or its class where the file has several that could start.
    pub label: String,
    /// The index of its file.
    pub file: usize,
    /// In Java, the class as the JVM names it.
    pub class: Option<String>,
    /// What other files call it.
    stem: String,
    /// It is the lesser one of its file, or belongs to a package.
    is_secondary: bool,
    is_used: bool,
    has_main_guard: bool,
}

pub(super) fn stem_of(path: &str) -> &str {
    let name = split_last(path).1;
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Whether a file has the name that the package format gives to an entry point.
pub(super) fn is_called_main(path: &str) -> bool {
    ["main", "__main__"].contains(&&*stem_of(path).to_lowercase())
}

/// What a test is a test of, by its name.
fn tested_stem(stem: &str) -> Option<&str> {
    let mut suffixes = ["_test", ".test", ".spec", "Test", "Tests"].into_iter();
    stem.strip_prefix("test_")
        .or_else(|| suffixes.find_map(|suffix| stem.strip_suffix(suffix)))
}

fn java_starts(index: usize, file: &SourceFile, used: &mut HashSet<String>) -> Vec<Start> {
    let JavaSource { package, classes } = JavaSource::read(&file.path, &file.bytes);
    for class in &classes {
        used.extend(class.words.iter().filter(|word| **word != class.name).cloned());
    }
    let startable: Vec<_> = classes
        .iter()
        .filter(|class| class.main != MainMethod::Absent)
        .collect();
    let ranks: Vec<_> = (startable.iter())
        .map(|class| (class.main == MainMethod::Classic, class.is_public, !class.is_nested()))
        .collect();
    let best = ranks.iter().max();
    let starts = startable.iter().zip(&ranks).map(|(class, rank)| Start {
        label: match startable.len() {
            1 => file.path.clone(),
            _ => class.name.replace('$', "."),
        },
        file: index,
        class: Some(format!("{package}{}", class.name)),
        stem: class.name.split('$').next().unwrap_or_default().into(),
        is_secondary: Some(rank) != best,
        ..Start::default()
    });
    starts.collect()
}

/// Keeps those that pass, unless none does.
fn prefer(starts: &mut Vec<Start>, passes: impl Fn(&Start) -> bool) {
    if starts.iter().any(&passes) {
        starts.retain(passes);
    }
}

fn labels(starts: &[Start]) -> Vec<String> {
    starts.iter().map(|start| start.label.clone()).collect()
}

impl Start {
    /// A path may be given from a folder above the program's, or by its end alone.
    fn is_meant_by(&self, named: &str, path: &str) -> bool {
        let ends_with = |whole: &str, end: &str, separator| {
            whole
                .strip_suffix(end)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with(separator))
        };
        let named = named.replace('\\', "/").to_lowercase();
        let path = path.to_lowercase();
        let class = self.class.as_ref().map(|class| class.replace('$', ".").to_lowercase());
        ends_with(&path, &named, '/')
            || ends_with(&named, &path, '/')
            || class.is_some_and(|class| ends_with(&class, &named, '.'))
    }
}

/// The rule, for a program whose author has not said, or not exactly.
fn choose(mut starts: Vec<Start>, files: &[SourceFile]) -> Result<Start, EntryError> {
    let stems: HashSet<_> = files.iter().map(|file| stem_of(&file.path)).collect();
    prefer(&mut starts, |start| !start.is_secondary);
    prefer(&mut starts, |start| start.stem == "__main__");
    prefer(&mut starts, |start| start.stem.eq_ignore_ascii_case("main"));
    prefer(&mut starts, |start| {
        tested_stem(&start.stem).is_none_or(|tested| !stems.contains(tested))
    });
    if starts.len() == 1 {
        return Ok(starts.remove(0));
    }
    let unclear = EntryError::Unclear(labels(&starts));
    let any_guard = starts.iter().any(|start| start.has_main_guard);
    prefer(&mut starts, |start| !start.is_used);
    starts.retain(|start| start.has_main_guard || !any_guard);
    // People give this name to their solutions and to their tests alike.
    let could_be_test = |start: &Start| ["test", "tests"].contains(&&*start.stem.to_lowercase());
    match &starts[..] {
        [only] if !could_be_test(only) => Ok(starts.remove(0)),
        _ => Err(unclear),
    }
}

impl Languages {
    /// Every place that the program could start from.
    pub(super) fn starts(&self, language: &str, files: &[SourceFile]) -> Vec<Start> {
        let Some(recipe) = self.all().get(language).filter(|recipe| recipe.has_entry()) else {
            return Vec::new();
        };
        let is_lone = files.len() == 1;
        let mut starts = Vec::new();
        let mut used = HashSet::new();
        for (index, file) in files.iter().enumerate() {
            if !is_lone && !self.is_source(language, &file.path) {
                continue;
            }
            if recipe.java_classes {
                starts.extend(java_starts(index, file, &mut used));
                continue;
            }
            let stem = stem_of(&file.path);
            let outline = (!is_lone).then(|| recipe.syntax.outline(&file.bytes));
            let can_start = outline.as_ref().is_none_or(|outline| outline.can_start);
            let outline = outline.unwrap_or_default();
            used.extend(outline.mentions.into_iter().filter(|word| word != stem));
            starts.extend(can_start.then(|| Start {
                label: file.path.clone(),
                file: index,
                stem: stem.into(),
                is_secondary: stem == "__init__",
                has_main_guard: outline.has_main_guard,
                ..Start::default()
            }));
        }
        for start in &mut starts {
            start.is_used = used.contains(&start.stem);
        }
        starts
    }

    /// Where the program starts, which its author may have `named`. There is no such place if it has no
    /// main function, which is for its compiler to say.
    pub fn entry(
        &self,
        language: &str,
        files: &[SourceFile],
        named: Option<&str>,
    ) -> Result<Option<Start>, EntryError> {
        let mut starts = self.starts(language, files);
        if let Some(named) = named {
            let candidates = labels(&starts);
            starts.retain(|start| start.is_meant_by(named, &files[start.file].path));
            if starts.is_empty() {
                return Err(EntryError::Unknown {
                    named: named.into(),
                    candidates,
                });
            }
            prefer(&mut starts, |start| start.label == named);
        }
        (!starts.is_empty()).then(|| choose(starts, files)).transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GUARD: &str = "if __name__ == '__main__': pass";
    const MAIN: &str = "public static void main(String[] words) {}";

    /// The label of the entry, or the candidates.
    fn entry(language: &str, files: &[(&str, &str)], named: Option<&str>) -> String {
        let source = |&(path, text): &(&str, &str)| SourceFile {
            path: path.into(),
            bytes: text.into(),
        };
        let files: Vec<_> = files.iter().map(source).collect();
        match Languages::default().entry(language, &files, named) {
            Ok(start) => start.map(|start| start.label).unwrap_or_default(),
            Err(EntryError::Unclear(mut candidates) | EntryError::Unknown { mut candidates, .. }) => {
                candidates.sort();
                format!("{candidates:?}")
            }
        }
    }

    #[track_caller]
    fn picks(language: &str, files: &[(&str, &str)], expected: &str) {
        let reversed: Vec<_> = files.iter().rev().copied().collect();
        assert_eq!(entry(language, files, None), expected);
        assert_eq!(entry(language, &reversed, None), expected);
    }

    #[test]
    fn a_script_is_picked_by_its_name_its_imports_and_its_guard() {
        for language in ["python3", "pypy3"] {
            picks(language, &[("a.py", ""), ("Main.py", ""), ("README", "")], "Main.py");
            picks(language, &[("a.py", ""), ("b.py", "import sys, a as c")], "b.py");
            picks(
                language,
                &[("a.py", "# import b"), ("b.py", "def f():\n  from a import *")],
                "b.py",
            );
            picks(language, &[("a.py", ""), ("b.py", GUARD)], "b.py");
            picks(
                language,
                &[("a.py", ""), ("test_a.py", &format!("import a\n{GUARD}"))],
                "a.py",
            );
            let package = [
                ("p/__init__.py", ""),
                ("p/a.py", ""),
                ("b.py", "from p import (\n  a,\n)"),
            ];
            picks(language, &package, "b.py");
        }
        picks(
            "javascript",
            &[("fast-io.js", ""), ("b.js", "require('./fast-io.js')")],
            "b.js",
        );
        picks(
            "javascript",
            &[("lib/a.mjs", ""), ("b.mjs", "import {\n f } from \"./lib/a.mjs\"")],
            "b.mjs",
        );
    }

    #[test]
    fn what_is_unclear_is_never_guessed() {
        let both = r#"["a.py", "b.py"]"#;
        picks("python3", &[("a.py", ""), ("b.py", "")], both);
        picks("python3", &[("a.py", "import b"), ("b.py", "import a")], both);
        picks("python3", &[("a.py", GUARD), ("b.py", "import a")], both);
        picks(
            "python3",
            &[("a.py", ""), ("test.py", "import a")],
            r#"["a.py", "test.py"]"#,
        );
        picks(
            "cpp",
            &[("a.cpp", "int main() {}"), ("b.cc", "signed main(void)\n{}")],
            r#"["a.cpp", "b.cc"]"#,
        );
        picks(
            "java",
            &[("a.java", &format!("class A {{ {MAIN} }} class B {{ {MAIN} }}"))],
            r#"["A", "B"]"#,
        );
    }

    #[test]
    fn only_a_file_with_a_main_function_can_start() {
        picks(
            "rust",
            &[("a.rs", "// fn main() {}"), ("b.rs", "fn main() {}"), ("c.rs", "")],
            "b.rs",
        );
        picks(
            "go",
            &[("a.go", "func f() {}"), ("cmd/b.go", "func main() {}")],
            "cmd/b.go",
        );
        picks(
            "c",
            &[("a.c", "#ifdef TEST\nint main() {}\n#endif"), ("b.c", "int main() {}")],
            "b.c",
        );
        picks("c", &[("a.c", ""), ("b.c", "")], "");
    }

    #[test]
    fn a_class_is_picked_by_its_place_and_its_users() {
        let helper = format!("public class A {{ {MAIN} /* B */ }}");
        picks(
            "java",
            &[("A.java", &helper), ("B.java", &format!("class B {{ A a; {MAIN} }}"))],
            "B.java",
        );
        let inner = format!("class Main {{ {MAIN} }} public class B {{ {MAIN} static class C {{ {MAIN} }} }}");
        picks("java", &[("a.txt", &inner)], "B");
        assert_eq!(entry("java", &[("a.java", &inner)], Some("B.C")), "B.C");
    }

    #[test]
    fn an_entry_can_be_named_as_people_type_it() {
        let files = [("main.py", ""), ("src/b.py", "")];
        for named in ["src/b.py", "B.py", "./hw/src/b.py", "src\\b.py"] {
            assert_eq!(entry("python3", &files, Some(named)), "src/b.py");
        }
        assert_eq!(entry("python3", &files, Some("ab.py")), r#"["main.py", "src/b.py"]"#);
    }
}
