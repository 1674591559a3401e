//! What can be told from a file's name alone.

/// Whether one part of a path is something that an operating system or an editor left behind.
pub fn is_litter(part: &str) -> bool {
    const KNOWN: [&str; 4] = ["__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"];
    // DOMjudge keeps a package's time limit in a hidden file.
    part.starts_with('.') && part != ".timelimit"
        || part.starts_with("~$")
        || part.ends_with('~')
        || KNOWN.iter().any(|known| known.eq_ignore_ascii_case(part))
}

/// `name` without the first of `suffixes` that it ends in, whatever the letter case.
pub fn strip_suffix<'a>(name: &'a str, suffixes: &[&str]) -> Option<&'a str> {
    suffixes.iter().find_map(|suffix| {
        let (stem, end) = name.split_at_checked(name.len().checked_sub(suffix.len())?)?;
        end.eq_ignore_ascii_case(suffix).then_some(stem)
    })
}

/// The folders of a path and its last part.
pub fn split_last(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub const ZIP: &[&str] = &[".zip", ".kpp"];
pub const TAR_GZ: &[&str] = &[".tar.gz", ".tgz"];
pub const TAR: &[&str] = &[".tar"];

/// `name` without its extension, if it is an archive that can be read.
pub fn archive_stem(name: &str) -> Option<&str> {
    [ZIP, TAR_GZ, TAR].into_iter().find_map(|suffixes| strip_suffix(name, suffixes))
}

/// Whether the name is that of any archive, readable or not.
pub fn is_packed(name: &str) -> bool {
    archive_stem(name).or(strip_suffix(name, &[".rar", ".7z", ".gz", ".bz2", ".xz", ".zst"])).is_some()
}
