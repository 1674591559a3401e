//! Files on their way into or out of a box. They travel as one descriptor, so that the judge
//! never opens a path that a confined program could have touched.

use std::fs::File;
use std::io::{self, Read, Write};

use serde::{Deserialize, Serialize};

use super::{Result, SandboxError, Step, memory_file};
use crate::content::Content;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum MemberKind {
    File,
    Folder,
    /// Its contents are its target.
    Link,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Member {
    /// Relative, with `/` between its parts.
    pub path: String,
    pub kind: MemberKind,
    pub length: u64,
}

#[derive(Debug)]
pub struct Bundle {
    pub members: Vec<Member>,
    /// Their contents, end to end.
    pub(super) file: File,
}

/// All that has been written to a file, wherever its position is.
fn contents_of(file: &File) -> Result<Vec<u8>> {
    let mut bytes = vec![0; file.metadata().step("read a bundle")?.len() as usize];
    std::os::unix::fs::FileExt::read_exact_at(file, &mut bytes, 0).step("read a bundle")?;
    Ok(bytes)
}

impl Bundle {
    pub fn of<'a>(files: impl IntoIterator<Item = (&'a str, Content)>) -> Result<Self> {
        let mut members = Vec::new();
        let mut contents = Vec::new();
        for (path, content) in files {
            members.push(Member {
                path: path.into(),
                kind: MemberKind::File,
                length: content.len(),
            });
            contents.push(content);
        }
        Ok(Self {
            members,
            file: memory_file(Some(&contents))?,
        })
    }

    /// The paths and contents of its regular files.
    pub fn files(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let contents = contents_of(&self.file)?;
        let mut rest = &contents[..];
        let mut files = Vec::new();
        for member in &self.members {
            let bytes = rest.split_off(..member.length as usize).unwrap_or_default();
            if member.kind == MemberKind::File {
                files.push((member.path.clone(), bytes.to_vec()));
            }
        }
        Ok(files)
    }

    /// Writes a line that lists the members, and then their contents.
    pub fn save(&self, mut target: impl Write) -> io::Result<()> {
        writeln!(target, "{}", serde_json::to_string(&self.members)?)?;
        target.write_all(&contents_of(&self.file).map_err(io::Error::other)?)
    }

    /// Reads what [`Self::save`] wrote.
    pub fn load(mut source: impl Read) -> Result<Self> {
        let step = "read a saved bundle";
        let mut bytes = Vec::new();
        source.read_to_end(&mut bytes).step(step)?;
        let (list, contents) = bytes.split_at(memchr::memchr(b'\n', &bytes).map_or(0, |end| end + 1));
        let members: Vec<Member> = serde_json::from_slice(list).step(step)?;
        if members.iter().map(|member| member.length).sum::<u64>() != contents.len() as u64 {
            return Err(SandboxError::failed(step, "it is cut short"));
        }
        Ok(Self {
            members,
            file: memory_file(Some(&[contents.into()]))?,
        })
    }
}
