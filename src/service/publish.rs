//! Puts a problem's folder in force whenever it has changed, and takes a problem out of use.

use std::collections::{BTreeMap, HashMap};

use super::{Blame, Error, Published, Result, Service, off_thread};
use crate::grade::output_only::Versions;
use crate::model::Kind;
use crate::package::{Listing, LockedFolder, Stamp};
use crate::store::{Change, PublishReason};

/// What a daemon remembers between looks at the problems folder.
#[derive(Default)]
pub struct Watch {
    /// Each folder's stamp at the last look, and whether it has been acted on.
    folders: HashMap<String, (Option<Stamp>, bool)>,
    looked_before: bool,
}

pub(super) fn affects(change: &Change) -> bool {
    match change.kind {
        Kind::Answers => Versions {
            seen: change.seen,
            held_to: change.held_to,
            current: change.after,
        }
        .differ_from(change.before),
        Kind::Program => {
            let [after, before] = [change.after, change.before].map(|problem| {
                (
                    problem.fingerprints(Kind::Program).of_program(None),
                    &problem.time_limit,
                )
            });
            after != before
        }
    }
}

impl Service {
    pub(super) async fn lock_folder(&self, name: &str) -> Result<LockedFolder> {
        let folder = self.config.problems.join(name);
        if !folder.exists()
            && let Some(row) = self.store.problem(name).await?
        {
            return Err(match self.store.is_publisher_of(&row) {
                true => Error::Usage(format!(
                    "{} is missing; if that is meant, run `judged problem remove {name}`",
                    folder.display()
                )),
                false => Error::Elsewhere {
                    problem: name.into(),
                    place: row.published_from,
                },
            });
        }
        Ok(off_thread(move || LockedFolder::acquire(&folder)).await?)
    }

    pub(super) async fn refresh(&self, name: &str) -> Result<Published> {
        let folder = self.config.problems.join(name);
        let stored = async {
            let Some(row) = self.store.problem(name).await? else {
                return Ok(None);
            };
            Ok::<_, Error>(Some((self.store.revision(row.revision).await?, row)))
        };
        let (listing, stored) = tokio::join!(off_thread(move || Listing::scan(&folder)), stored);
        match (listing, stored?) {
            (Ok(listing), Some((revision, row))) if row.is_in_step && row.was_read_at(listing.stamp) => Ok(Published {
                revision,
                fault: None,
                requeued: 0,
            }),
            _ => {
                let published = async {
                    self.publish(name, &self.lock_folder(name).await?, PublishReason::Noticed)
                        .await
                };
                self.or_last_good(name, published.await).await
            }
        }
    }

    pub(super) async fn or_last_good(&self, name: &str, published: Result<Published>) -> Result<Published> {
        match published {
            Err(fault) if fault.blame() == Blame::Input => {
                match self.store.problem(name).await?.filter(|row| !row.is_withdrawn) {
                    Some(row) => Ok(Published {
                        revision: self.store.revision(row.revision).await?,
                        // A machine needs no folder of its own.
                        fault: (!matches!(fault, Error::Elsewhere { .. })).then(|| fault.to_string()),
                        requeued: 0,
                    }),
                    None => Err(fault),
                }
            }
            published => published,
        }
    }

    /// Reads the folder and puts it in force. Holding the lock keeps an older reading from
    /// being published after a newer one.
    pub(super) async fn publish(&self, name: &str, folder: &LockedFolder, reason: PublishReason) -> Result<Published> {
        let path = folder.path().to_owned();
        let listing = off_thread(move || Listing::settled(&path)).await?;
        let published = match self.store.problem(name).await? {
            Some(row) if row.was_read_at(listing.stamp) && reason != PublishReason::Ordered => {
                row.is_in_step.then_some((row.revision, 0))
            }
            _ => {
                let known = self.store.known_files(name).await?;
                let reading = off_thread(move || listing.read(&known)).await?;
                self.store.publish(name, reading, reason, affects).await?
            }
        };
        let Some((id, requeued)) = published else {
            let place = self
                .store
                .problem(name)
                .await?
                .map(|row| row.published_from)
                .unwrap_or_default();
            return Err(Error::OutOfDate {
                folder: folder.path().display().to_string(),
                place,
            });
        };
        Ok(Published {
            revision: self.store.revision(id).await?,
            fault: None,
            requeued,
        })
    }

    /// Puts this machine's folder in force, even if another machine has published since it was read.
    /// Also says how that changes the problem.
    pub async fn publish_anyway(&self, typed: &str) -> Result<(Published, Option<String>)> {
        let name = self.stored_problem_name(typed).await?;
        let before = self.store.problem(&name).await?;
        let published = self
            .publish(&name, &self.lock_folder(&name).await?, PublishReason::Ordered)
            .await?;
        let before = self
            .store
            .revision(before.map_or(published.revision.id, |row| row.revision))
            .await?;
        let changes = published.revision.problem.changes_since(&before.problem);
        Ok((published, changes))
    }

    /// Takes a problem whose folder is gone out of use, and returns its name. Its submissions stay.
    pub async fn withdraw(&self, typed: &str) -> Result<String> {
        let name = self.problem_name(typed).await?;
        let folder = self.config.problems.join(&name);
        if folder.exists() {
            return Err(Error::Usage(format!(
                "move or delete {} first: judged deletes no problem's files",
                folder.display()
            )));
        }
        self.store.withdraw(&name).await?;
        Ok(name)
    }

    /// Publishes the folders that have changed and then stayed the same for two looks, which lets
    /// a slow copy finish. Returns what came of each, once.
    pub async fn look_for_changes(&self, watch: &mut Watch) -> Result<Vec<(String, Result<Published>)>> {
        let mut outcomes = Vec::new();
        let names = self.problem_names().await?;
        self.folder_faults().retain(|name, _| names.contains(name));
        for name in names {
            let folder = self.config.problems.join(&name);
            let stamp = off_thread(move || Listing::scan(&folder))
                .await
                .ok()
                .map(|listing| listing.stamp);
            let before = watch.folders.get(&name).filter(|(before, _)| *before == stamp);
            let mut acted = before.is_some_and(|(_, acted)| *acted);
            if !acted && (before.is_some() || !watch.looked_before) {
                let outcome = self.refresh(&name).await;
                acted = !outcome.as_ref().is_err_and(|error| error.blame() == Blame::Judge);
                match outcome
                    .as_ref()
                    .map_or_else(|error| Some(error.to_string()), |published| published.fault.clone())
                {
                    Some(fault) => self.folder_faults().insert(name.clone(), fault),
                    None => self.folder_faults().remove(&name),
                };
                outcomes.push((name.clone(), outcome));
            }
            watch.folders.insert(name, (stamp, acted));
        }
        watch.looked_before = true;
        Ok(outcomes)
    }

    pub(super) fn folder_faults(&self) -> std::sync::MutexGuard<'_, BTreeMap<String, String>> {
        self.folder_faults
            .lock()
            .expect("nothing panics while holding the faults")
    }
}
