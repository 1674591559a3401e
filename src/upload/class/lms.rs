//! What Moodle, Canvas and Blackboard say in the names of the files that they hand out.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use crate::model::{Timestamp, Zone};

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static MOODLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?<name>.*)_(?<id>\d+)_assignsubmission_(?<plugin>[a-z]+)_?(?<file>.*)$"));
static CANVAS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?<name>.*?)_(?<late>(?i:late)_)?(?<id>\d+)_(?:(?<upload>\d+)_(?<file>.+)|(?:text|link)\.html)$")
});
static CANVAS_ANONYMOUS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?<late>LATE_)?(?<name>anon_[^_]+)_(?<upload>\d+)_(?<file>.+)$"));
/// The word before the time is `attempt`, or its translation.
static BLACKBOARD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?<head>.+?_.+?)_[^_]+_(?<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?<file>.+))$"));

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Lms {
    Moodle,
    Canvas,
    Blackboard,
}

/// Whom a download says that a file is from.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sender {
    /// It is the same for all files of one person, and for nobody else's.
    pub label: String,
    /// What may be their id, the likeliest first.
    pub ids: Vec<String>,
    pub name: Option<String>,
}

pub enum Item {
    /// Under its own name, which is empty for a folder of such files.
    File(String),
    /// Text or a link that was typed into the LMS.
    Typed,
    Receipt,
}

pub struct Reading {
    pub sender: Sender,
    /// When it was handed in, where the download has several attempts of one person.
    pub attempt: String,
    /// What tells this upload of the file from another with the same contents, where the LMS has that.
    pub upload: String,
    pub is_late: bool,
    pub item: Item,
}

impl Reading {
    fn new(sender: Sender, found: &Captures, without_file: Item) -> Self {
        Self {
            sender,
            attempt: found.name("time").map(|time| time.as_str().into()).unwrap_or_default(),
            upload: found.name("upload").map(|id| id.as_str().into()).unwrap_or_default(),
            is_late: found.name("late").is_some(),
            item: found
                .name("file")
                .map_or(without_file, |file| Item::File(file.as_str().into())),
        }
    }
}

/// The number is the participant's in this one assignment, and so is nobody's id.
fn read_moodle(name: &str) -> Option<Reading> {
    let found = MOODLE.captures(name)?;
    let sender = Sender {
        label: format!("{}_{}", &found["name"], &found["id"]),
        ids: Vec::new(),
        name: Some(found["name"].into()),
    };
    let mut reading = Reading::new(sender, &found, Item::Typed);
    if &found["plugin"] != "file" {
        reading.item = Item::Typed;
    }
    Some(reading)
}

fn read_canvas(name: &str) -> Option<Reading> {
    if let Some(found) = CANVAS_ANONYMOUS.captures(name) {
        return Some(Reading::new(
            Sender {
                label: found["name"].into(),
                ..Sender::default()
            },
            &found,
            Item::Typed,
        ));
    }
    let found = CANVAS.captures(name)?;
    let sender = Sender {
        label: format!("{}_{}", &found["name"], &found["id"]),
        ids: vec![found["id"].into()],
        name: Some(found["name"].into()),
    };
    Some(Reading::new(sender, &found, Item::Typed))
}

/// The assignment's name and the user's may both hold `_`. The assignment is at most what all names start with.
fn read_blackboard(names: &[&str]) -> Vec<Option<Reading>> {
    let all: Vec<_> = names.iter().map(|name| BLACKBOARD.captures(name)).collect();
    let heads: Vec<_> = all.iter().flatten().map(|found| &found["head"]).collect();
    let first = heads.first().copied().unwrap_or_default();
    let starts = first.match_indices('_').map(|(offset, _)| offset + 1);
    let starts: Vec<_> = starts
        .filter(|&start| heads.iter().all(|head| head.starts_with(&first[..start])))
        .collect();
    let read = |found: &Captures| {
        let head = &found["head"];
        // Downloads of several assignments share nothing.
        let own_start = || vec![head.rfind('_').map_or(0, |offset| offset + 1)];
        let starts = if starts.is_empty() { own_start() } else { starts.clone() };
        let ids: Vec<String> = starts.iter().map(|&start| head[start..].into()).collect();
        let sender = Sender {
            label: ids.last().cloned().unwrap_or_default(),
            ids,
            name: None,
        };
        Reading::new(sender, found, Item::Receipt)
    };
    all.iter().map(|found| found.as_ref().map(read)).collect()
}

impl Lms {
    /// The system that most of these names come from, if any does, and what each name says.
    pub fn read(names: &[&str]) -> Option<(Self, Vec<Option<Reading>>)> {
        let each = |read: fn(&str) -> Option<Reading>| names.iter().map(|name| read(name)).collect::<Vec<_>>();
        [Self::Moodle, Self::Blackboard, Self::Canvas]
            .into_iter()
            .find_map(|lms| {
                let readings = match lms {
                    Self::Moodle => each(read_moodle),
                    Self::Blackboard => read_blackboard(names),
                    Self::Canvas => each(read_canvas),
                };
                let fitting = readings.iter().flatten().count();
                (fitting > 0 && 2 * fitting >= names.len()).then_some((lms, readings))
            })
    }
}

/// Canvas makes `Main-1.java` of a name that the student has uploaded before.
pub fn before_renumbering(name: &str) -> Option<String> {
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let (own, count) = stem.rsplit_once('-')?;
    (!own.is_empty() && count.parse::<u8>().is_ok() && !count.starts_with(['0', '+']))
        .then(|| format!("{own}{extension}"))
}

/// Blackboard's `2027-01-18-09-00-00`, which is taken to be in the site's zone.
pub fn time_of(attempt: &str) -> Option<Timestamp> {
    let (date, time) = attempt.split_at_checked("2027-01-18".len())?;
    Zone::of_site()
        .parse(&format!("{date} {}", time.get(1..)?.replace('-', ":")))
        .ok()
}
