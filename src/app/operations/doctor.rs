//! Tries what judged needs of this machine, and gives the cure for what fails.

use std::fs;
use std::io::Write;
use std::path::Path;

use super::Operations;
use crate::api::{Finding, Health};
use crate::app::catalog::CatalogError;
use crate::app::off_thread;
use crate::grade::in_parallel;
use crate::language::{LanguageError, SCRIPTS, Toolbox};
use crate::shortage::is_shortage;

fn finding(subject: &str, health: Health, detail: impl ToString, cure: Option<String>) -> Finding {
    Finding {
        subject: subject.into(),
        health,
        detail: detail.to_string(),
        cure,
    }
}

fn sandbox_cure() -> String {
    let setting = |name: &str| {
        fs::read_to_string(format!("/proc/sys/{}", name.replace('.', "/")))
            .unwrap_or_default()
            .trim()
            .to_owned()
    };
    let executable = std::env::current_exe().unwrap_or_default();
    let apparmor = format!(
        "On Ubuntu 24.04 and later, AppArmor must let judged create user namespaces. Put this in /etc/apparmor.d/judged:\n  \
         abi <abi/4.0>,\n  profile judged \"{}\" flags=(unconfined) {{ userns, }}\n\
         and run `sudo apparmor_parser -r /etc/apparmor.d/judged`.",
        executable.display()
    );
    let docker = "Docker's default profile forbids user namespaces and masks /proc. Start the container with\n  \
                  --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined";
    if !cfg!(target_os = "linux") {
        "Run a worker for programs on Linux 5.14 or later. Answer files are graded here all the same.".into()
    } else if Path::new("/.dockerenv").exists() || Path::new("/run/.containerenv").exists() {
        docker.into()
    } else if setting("user.max_user_namespaces") == "0" {
        "User namespaces are turned off: run `sudo sysctl user.max_user_namespaces=10000`.".into()
    } else if setting("kernel.unprivileged_userns_clone") == "0" {
        "User namespaces are for root alone: run `sudo sysctl kernel.unprivileged_userns_clone=1`.".into()
    } else if setting("kernel.apparmor_restrict_unprivileged_userns") == "1" {
        apparmor
    } else {
        format!(
            "It needs Linux 5.14 or later with user namespaces, and no RestrictNamespaces= in a systemd unit.\n{apparmor}\n{docker}"
        )
    }
}

fn cause_of(error: LanguageError) -> String {
    match error {
        LanguageError::Unavailable { cause, .. } => cause,
        other => other.to_string(),
    }
}

fn try_cache(toolbox: &Toolbox, folder: &Path) -> Finding {
    let folder = folder.display();
    let written = toolbox.cache.staging_file().and_then(|mut file| file.write_all(b"?"));
    let Err(error) = written else {
        return finding("cache", Health::Ok, folder, None);
    };
    let cure = match is_shortage(&error) {
        true => "Make room on its disk, for one with `judged prune`.".into(),
        false => format!("Give it to the user that judged runs as, with `sudo chown -R USER {folder}`."),
    };
    finding(
        "cache",
        Health::Failed,
        format!("cannot write to {folder}: {error}"),
        Some(cure),
    )
}

fn try_toolbox(toolbox: &Toolbox, threads: usize) -> Vec<Finding> {
    if let Err(error) = toolbox.toolchain(SCRIPTS, &|| false) {
        return vec![finding(
            "sandbox",
            Health::Failed,
            cause_of(error),
            Some(sandbox_cure()),
        )];
    }
    let absent: Vec<_> = toolbox.absent().map(|(name, _)| name).collect();
    let names: Vec<_> = toolbox.languages.all().keys().collect();
    let languages = in_parallel(threads, &names, |&name| match toolbox.warm_up(name) {
        Ok(toolchain) => finding(name, Health::Ok, toolchain.tool.display(), None),
        Err(error) if absent.contains(&name) => finding(
            name,
            Health::Absent,
            cause_of(error),
            Some(format!(
                "Install it, or give its path in `tools` under [languages.{name}]."
            )),
        ),
        Err(error) => {
            let cure = format!(
                "Mend the toolchain and make it readable to all, or list what it needs in `show` under [languages.{name}]."
            );
            finding(name, Health::Failed, cause_of(error), Some(cure))
        }
    });
    [finding("sandbox", Health::Ok, "programs run confined", None)]
        .into_iter()
        .chain(languages)
        .collect()
}

impl Operations {
    pub async fn doctor(&self) -> Result<Vec<Finding>, CatalogError> {
        let mut findings = vec![finding("database", Health::Ok, &self.config.database, None)];
        findings.push(try_cache(&self.judge.toolbox, &self.config.cache));
        for problem in self.catalog.overviews().await? {
            let cure = Some(format!("Mend the folder of {}.", problem.name));
            findings.extend(
                problem
                    .folder
                    .fault()
                    .map(|fault| finding(&problem.name, Health::Failed, fault, cure)),
            );
        }
        let judge = self.judge.clone();
        let threads = self.config.worker.slots();
        findings.extend(off_thread(move || try_toolbox(&judge.toolbox, threads)).await);
        Ok(findings)
    }
}
