//! Links within an archive, resolved among its own files by name alone.

use std::collections::BTreeMap;

use super::{File, FilesError, Intake};

/// Links to links are followed this far.
const LONGEST_CHAIN: usize = 8;

/// A link's name, and the name of what it points to. That is absent if it lies outside.
pub struct Link {
    pub name: String,
    pub target: Option<String>,
}

/// Where `path` leads from the folder `from` of the archive `root`, unless it leads out.
pub fn resolve(root: &str, from: &[&str], path: &str) -> Option<String> {
    let mut parts = from.to_vec();
    for part in path.split(['/', '\\']) {
        match part {
            ".." => drop(parts.pop()?),
            "" | "." => {}
            part => parts.push(part),
        }
    }
    (!path.starts_with('/')).then(|| format!("{root}/{}", parts.join("/")))
}

impl Intake {
    /// Gives each link a copy of the file or folder that it points to, among the files from `first` on.
    pub(super) fn follow(&mut self, mut links: Vec<Link>, first: usize) -> Result<(), FilesError> {
        for _ in 0..LONGEST_CHAIN {
            let by_name: BTreeMap<_, _> = self.files[first..]
                .iter()
                .map(|file| (file.name.as_str(), file))
                .collect();
            let mut copies = Vec::new();
            let mut unresolved = Vec::new();
            for link in links {
                let before = copies.len();
                // A link to a folder that holds it would never end.
                if let Some(target) = link
                    .target
                    .as_deref()
                    .filter(|target| !link.name.starts_with(&format!("{}/", target.trim_end_matches('/'))))
                {
                    let folder = format!("{target}/");
                    let within = by_name
                        .range(&*folder..)
                        .take_while(|(name, _)| name.starts_with(&folder));
                    for (name, file) in by_name.get_key_value(target).into_iter().chain(within) {
                        self.budget.charge(&link.name, file.size())?;
                        copies.push(File {
                            name: format!("{}{}", link.name, &name[target.len()..]),
                            ..(*file).clone()
                        });
                    }
                }
                unresolved.extend((copies.len() == before).then_some(link));
            }
            links = unresolved;
            if copies.is_empty() {
                break;
            }
            self.files.extend(copies);
        }
        self.not_followed.extend(links.into_iter().map(|link| link.name));
        self.files[first..].sort_by(|a, b| alphanumeric_sort::compare_str(&a.name, &b.name));
        Ok(())
    }
}
