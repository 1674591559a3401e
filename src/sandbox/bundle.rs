//! Files on their way into or out of a box. They travel as one descriptor, so that the judge
//! never opens a path that a confined program could have touched.

use std::fs::File;

use serde::{Deserialize, Serialize};

use super::{Result, contents_of, memory_file};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Member {
    /// Relative, with `/` between its parts.
    pub path: String,
    pub length: u64,
}

#[derive(Debug)]
pub struct Bundle {
    pub members: Vec<Member>,
    /// Their contents, end to end.
    pub(super) file: File,
}

impl Bundle {
    pub fn of<'a>(files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Result<Self> {
        let member = |(path, bytes): (&str, &'a [u8])| {
            (
                Member {
                    path: path.into(),
                    length: bytes.len() as u64,
                },
                bytes,
            )
        };
        let (members, contents): (_, Vec<_>) = files.into_iter().map(member).unzip();
        Ok(Self {
            members,
            file: memory_file(Some(&contents))?,
        })
    }

    pub fn files(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let contents = contents_of(&self.file)?;
        let mut rest = &contents[..];
        let mut next = |member: &Member| rest.split_off(..member.length as usize).unwrap_or_default().to_vec();
        Ok(self
            .members
            .iter()
            .map(|member| (member.path.clone(), next(member)))
            .collect())
    }
}
