//! A site that runs a course, on a clock that stands where a test puts it.

use std::collections::HashMap;

use serde_json::Value;

use super::{Judge, MAP_22, MAP_33, MAP_44};

pub const CLOCK: &str = "clock";

/// Two of them are namesakes.
pub const ROSTER: &str = "Name,Number,Email,Group
Ada Lovelace,1001,ada@example.org,A
Bob Stone,1002,bob@example.org,A
Wei Wang,1003,wei3@example.org,B
Wei Wang,1004,wei4@example.org,B
";

/// It is due on the day before the clocks go forward in Berlin.
pub const HOMEWORK: &str = "round add hw --problems small --opens 2027-03-20T09:00 --due 2027-03-27T12:00 \
                            --closes 2027-03-30T12:00 --late-per-day 10";

pub const RIGHT: &str = "22 33 44";
pub const ONE_WRONG: &str = "22 33 0";

impl Judge {
    /// With the problem `small`, in Berlin, on 22 March 2027.
    pub fn course() -> Self {
        let judge = Self::small();
        judge.write(
            "config.toml",
            format!("time_zone = 'Europe/Berlin'\n{}", judge.read("config.toml")),
        );
        judge.set_clock("2027-03-22 10:00");
        judge
    }

    pub fn set_clock(&self, time: &str) {
        self.write("clock.new", time);
        std::fs::rename(self.path("clock.new"), self.path(CLOCK)).unwrap();
    }

    /// Imports [`ROSTER`], and returns the tokens by number.
    pub fn enrol(&self) -> HashMap<String, String> {
        let issued = self.pipe(ROSTER, "user add --from - --json").exits(0).json();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        issued
            .as_array()
            .unwrap()
            .iter()
            .map(|user| (text(&user["name"]), text(&user["token"])))
            .collect()
    }

    /// Another problem with the tests of `small`.
    pub fn add_small(&self, name: &str, title: &str) {
        let manifest = format!("title = '{title}'\nreference = 'hdu2612'\naccepts = ['answers']\n");
        let files = [
            ("problem.toml", &*manifest),
            ("data/sample/01.in", MAP_22),
            ("data/secret/02-b.in", MAP_33),
            ("data/secret/03-c.in", MAP_44),
        ];
        self.write_all(&format!("problems/{name}"), &files);
    }

    /// Enqueues answers to `small` with these options, and returns the id.
    #[track_caller]
    pub fn submit_with(&self, answers: &str, options: &str) -> String {
        self.pipe(answers, &format!("submit small - {options}"))
            .exits(0)
            .stdout
            .trim()
            .into()
    }

    /// A user's row of a round's marks, once the queue has been worked.
    #[track_caller]
    pub fn row(&self, round: &str, user: &str) -> Value {
        self.ok("worker --drain");
        row_of(&self.json(&format!("scores --round {round}")), user)
    }
}

#[track_caller]
pub fn row_of(board: &Value, user: &str) -> Value {
    let row = board.as_array().unwrap().iter().find(|row| row["user"] == user);
    row.unwrap_or_else(|| panic!("no {user} in {board:#}")).clone()
}
