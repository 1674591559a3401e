//! A class list: a name on each line, perhaps saved from one column of a spreadsheet.

use std::collections::HashMap;

use crate::app::Usage;
use crate::model::UserName;
use crate::text::listed;

/// What a spreadsheet may have above the first name.
const HEADINGS: [&str; 7] = ["name", "names", "user", "username", "student", "students", "姓名"];
const LONGEST_LIST: usize = 100_000;

pub struct ClassList {
    /// Each name once, as it was first spelled.
    pub names: Vec<UserName>,
    /// A sentence for each name that stands more than once.
    pub repeated: Vec<String>,
}

/// The one cell of a line, which is empty if the line is.
fn only_cell(line: &[u8]) -> Result<&str, &'static str> {
    let line = str::from_utf8(line).map_err(|_| "it is not UTF-8; save the list as UTF-8")?;
    let line = line.trim().trim_end_matches([',', ';']);
    let quoted = line.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    match quoted.filter(|name| !name.contains('"')) {
        Some(name) => Ok(name),
        None if line.contains([',', ';', '\t']) => {
            Err("it has several columns; keep one, and put a name that has a comma in double quotes")
        }
        None => Ok(line),
    }
}

impl ClassList {
    pub fn parse(text: &[u8]) -> Result<Self, Usage> {
        let mut names: Vec<UserName> = Vec::new();
        let mut lines_of: HashMap<String, Vec<usize>> = HashMap::new();
        let lines = text.split(|&byte| byte == b'\n');
        let lines = lines.flat_map(|line| line.trim_ascii_end().split(|&byte| byte == b'\r'));
        for (number, line) in (1..).zip(lines) {
            let bad = |cause: &dyn std::fmt::Display| Usage(format!("line {number} of the list: {cause}"));
            let cell = only_cell(line).map_err(|cause| bad(&cause))?;
            let is_heading = names.is_empty() && HEADINGS.contains(&&*cell.to_lowercase());
            if cell.is_empty() || is_heading {
                continue;
            }
            if names.len() == LONGEST_LIST {
                return Err(bad(&format!("a list has at most {LONGEST_LIST} names")));
            }
            let name: UserName = cell.parse().map_err(|error| bad(&error))?;
            let lines = lines_of.entry(name.folded()).or_default();
            lines.push(number);
            if lines.len() == 1 {
                names.push(name);
            }
        }
        if names.is_empty() {
            return Err(Usage("the list holds no names".into()));
        }
        let repeat = |name: &UserName| {
            let lines = lines_of.get(&name.folded()).filter(|lines| lines.len() > 1)?;
            Some(format!(
                "`{name}` is repeated, on lines {}, and counts as one user: if they are different people, give each a name of their own",
                listed(lines)
            ))
        };
        let repeated = names.iter().filter_map(repeat).collect();
        Ok(Self { names, repeated })
    }
}
