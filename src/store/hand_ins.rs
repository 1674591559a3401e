//! The files of a submission as they are stored. Large ones are compressed.

use std::collections::HashMap;

use super::db::driver::Fetch;
use super::db::sql::{Json, row, sql};
use super::{Result, Store, StoreError};
use crate::blocking::off_thread;
use crate::model::{Layout, Serial};
use crate::upload::HandIn;

/// Up to this size, the view `files` is worth more than the room.
const PLAIN_BYTES: usize = 1 << 20;
const SMALL_BYTES: usize = 64 << 10;
/// Higher levels gain little on digits, and take the processor from grading.
const LEVEL: i32 = 1;

row! {
    /// A hand-in's files, end to end.
    #[derive(Debug, Clone)]
    pub struct StoredFiles {
        pub(super) contents: Vec<u8>,
        /// Present if they are compressed.
        pub(super) inflated_size: Option<u64>,
    }
}

row! {
    struct HandInRow {
        serial: Serial,
        language: Option<String>,
        entry: Option<String>,
        names: Json<Vec<String>>,
        layout: Json<Layout>,
        oversize: Option<Json<Vec<usize>>>,
        files: StoredFiles,
    }
}

const HAND_INS: &str =
    "SELECT s.serial, s.language, h.entry, h.names, h.layout, h.oversize, h.contents, h.inflated_size
     FROM submissions s JOIN hand_ins h ON h.submission = s.serial WHERE";

impl HandInRow {
    async fn into_hand_in(self) -> Result<HandIn> {
        Ok(HandIn {
            language: self.language,
            entry: self.entry,
            names: self.names.0,
            layout: self.layout.0,
            oversize: self.oversize.unwrap_or_default().0,
            contents: self.files.into_bytes().await?,
            ..HandIn::default()
        })
    }
}

impl StoredFiles {
    pub fn plain(contents: Vec<u8>) -> Self {
        Self {
            contents,
            inflated_size: None,
        }
    }

    pub async fn of(contents: Vec<u8>) -> Self {
        if contents.len() <= PLAIN_BYTES {
            return Self::plain(contents);
        }
        off_thread(move || {
            let mut compressed =
                zstd::bulk::compress(&contents, LEVEL).expect("the level is valid, and the room suffices");
            compressed.shrink_to_fit();
            if compressed.len() >= contents.len() {
                return Self::plain(contents);
            }
            Self {
                contents: compressed,
                inflated_size: Some(contents.len() as u64),
            }
        })
        .await
    }

    /// The size of the files themselves.
    pub(super) fn size(&self) -> usize {
        self.inflated_size.map_or(self.contents.len(), |size| size as usize)
    }

    pub async fn into_bytes(self) -> Result<Vec<u8>> {
        if self.inflated_size.is_none() {
            return Ok(self.contents);
        }
        let inflate = move || zstd::bulk::decompress(&self.contents, self.size());
        off_thread(inflate).await.map_err(StoreError::damaged)
    }
}

impl Store {
    /// Whether loading a submission's files takes much memory.
    pub async fn is_large_hand_in(&self, serial: Serial) -> Result<bool> {
        let query = sql!("SELECT layout FROM hand_ins WHERE submission = ?", serial);
        let Json(layout): Json<Layout> = self.db.one(query).await?;
        Ok(layout.iter().map(|(_, length)| length).sum::<usize>() > PLAIN_BYTES)
    }

    pub async fn hand_in(&self, serial: Serial) -> Result<HandIn> {
        let row: HandInRow = self.db.one(sql!(HAND_INS).then(sql!("s.serial = ?", serial))).await?;
        row.into_hand_in().await
    }

    /// Those of these submissions' hand-ins that are small enough to be loaded side by side.
    pub async fn small_hand_ins(&self, serials: &[Serial]) -> Result<HashMap<Serial, HandIn>> {
        let is_small = sql!(
            "h.inflated_size IS NULL AND length(h.contents) <= ? AND s.serial",
            SMALL_BYTES
        );
        let query = sql!(HAND_INS).then(is_small).among(serials.iter().copied());
        let mut hand_ins = HashMap::new();
        for row in self.db.all::<HandInRow>(query).await? {
            hand_ins.insert(row.serial, row.into_hand_in().await?);
        }
        Ok(hand_ins)
    }
}
