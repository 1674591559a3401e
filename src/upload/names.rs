//! What can be told from a file's name alone.

use crate::text::{split_last, strip_suffix};

/// Whether one part of a path is something that an operating system, an editor or a build tool left behind.
pub fn is_litter(part: &str) -> bool {
    const KNOWN: [&str; 6] = [
        "__MACOSX",
        "__pycache__",
        "Thumbs.db",
        "desktop.ini",
        "CMakeFiles",
        "site-packages",
    ];
    // DOMjudge keeps a package's time limit in a hidden file.
    part.starts_with('.') && part != ".timelimit"
        || part.starts_with("~$")
        || part.ends_with('~')
        || KNOWN.iter().any(|known| known.eq_ignore_ascii_case(part))
}

/// The endings that mark a file as an input.
pub const INPUT_SUFFIXES: &[&str] = &[".in", ".in.txt"];
/// The endings that mark a file as an answer.
pub const ANSWER_SUFFIXES: &[&str] = &[".out.txt", ".ans.txt", ".in.out", ".out", ".ans"];

/// The name of a handed-in answer without its ending, which may also be a plain `.txt`.
pub fn answer_stem(name: &str) -> Option<&str> {
    strip_suffix(name, ANSWER_SUFFIXES).or_else(|| strip_suffix(name, &[".txt"]))
}

/// Whether a file may hold answers, by its ending, and is no note or makefile.
pub fn could_be_answer(path: &str) -> bool {
    const NOTES: [&str; 7] = [
        "readme",
        "license",
        "licence",
        "notes",
        "makefile",
        "cmakelists",
        "requirements",
    ];
    let name = split_last(path).1;
    let stem = answer_stem(name).or((!name.contains('.')).then_some(name));
    stem.is_some_and(|stem| !NOTES.iter().any(|note| note.eq_ignore_ascii_case(stem)))
}

/// Read as answers, these could only be wrong.
pub fn is_document(name: &str) -> bool {
    #[rustfmt::skip]
    const ENDINGS: [&str; 13] = [
        ".doc", ".docx", ".odt", ".pages", ".pdf", ".rtf", ".xls", ".xlsx", ".png", ".jpg", ".jpeg", ".exe", ".ipynb",
    ];
    strip_suffix(name, &ENDINGS).is_some()
}

pub const ZIP: &[&str] = &[".zip", ".kpp"];
pub const TAR_GZ: &[&str] = &[".tar.gz", ".tgz"];
pub const TAR: &[&str] = &[".tar"];

/// `name` without its extension, if it is an archive that can be read.
pub fn archive_stem(name: &str) -> Option<&str> {
    [ZIP, TAR_GZ, TAR]
        .into_iter()
        .find_map(|suffixes| strip_suffix(name, suffixes))
}

/// Whether the name is that of any archive, readable or not.
pub fn is_packed(name: &str) -> bool {
    archive_stem(name)
        .or(strip_suffix(name, &[".rar", ".7z", ".gz", ".bz2", ".xz", ".zst"]))
        .is_some()
}

/// The parts of a path, of which none leads upwards or is too long for a file system.
pub fn plain_parts(path: &str) -> Vec<String> {
    const LONGEST_PART: usize = 200;
    let shorten = |part: &str| {
        let part = part.replace(char::is_control, "_");
        part[part.ceil_char_boundary(part.len().saturating_sub(LONGEST_PART))..].to_owned()
    };
    let parts = path.split('/').filter(|part| !matches!(*part, "" | "." | ".."));
    parts.map(shorten).collect()
}
