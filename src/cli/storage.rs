//! `prune` and `export`.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use super::output::{self, Output};
use super::{Exit, Outcome, format, usage};
use crate::app::App;
use crate::model::Kind;
use crate::text::{counted, printable};
use crate::upload::HandIn;
use crate::upload::names::plain_parts;

pub async fn prune(app: &App, dry_run: bool, out: &mut Output) -> Outcome {
    let pruned = output::meanwhile("pruning", app.operations.prune(dry_run)).await?;
    out.report(&pruned, |out, pruned| {
        let verb = if dry_run { "would free" } else { "freed" };
        out.line(format_args!(
            "{verb} {} and {} of problems ({}), and {} in the cache ({})",
            counted(pruned.revisions as usize, "revision"),
            counted(pruned.contents as usize, "file"),
            format::bytes(pruned.content_bytes),
            counted(pruned.cache_entries as usize, "item"),
            format::bytes(pruned.cache_bytes)
        ))
    })?;
    if !dry_run && !pruned.returned_to_disk && pruned.contents > 0 {
        output::note("the database keeps this room for what it stores next; docs/operating.md says how to get it back");
    }
    Ok(Exit::Done)
}

/// A program's paths are its own. Those of answer files begin with wherever the files lay when they were handed in.
fn paths_of(hand_in: &HandIn) -> Vec<String> {
    let paths: Vec<_> = hand_in.names.iter().map(|name| plain_parts(name)).collect();
    let is_shared_folder = |&depth: &usize| {
        paths
            .iter()
            .all(|path| depth + 1 < path.len() && path[depth] == paths[0][depth])
    };
    let shared = match hand_in.kind() {
        Kind::Answers => (0..paths.first().map_or(0, Vec::len))
            .take_while(is_shared_folder)
            .count(),
        Kind::Program => 0,
    };
    paths.iter().map(|path| path[shared..].join("/")).collect()
}

pub async fn export(app: &App, id: &str, folder: &Path, out: &mut Output) -> Outcome {
    let hand_in = app.submissions.files(app.submissions.find(id).await?).await?;
    if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(usage(format!(
            "{} is not empty, and an export overwrites nothing",
            folder.display()
        )));
    }
    let mut taken = HashSet::new();
    let mut paths = Vec::new();
    for (index, ((name, bytes), mut path)) in hand_in.files().zip(paths_of(&hand_in)).enumerate() {
        if path.is_empty() || !taken.insert(path.clone()) {
            path = format!("{path} ({})", index + 1);
        }
        let file = folder.join(path);
        let written = fs::create_dir_all(file.parent().unwrap_or(folder)).and_then(|()| fs::write(&file, bytes));
        written.map_err(crate::package::io_fault(&file))?;
        if hand_in.oversize.contains(&index) {
            output::warning(format_args!(
                "{name} was past the output limit, and only its start was kept"
            ));
        }
        paths.push(file.display().to_string());
    }
    out.report(&serde_json::json!({ "files": paths }), |out, _| {
        paths
            .iter()
            .try_for_each(|path| out.line(format_args!("wrote {}", printable(path))))
    })?;
    Ok(Exit::Done)
}
