//! Turns a folder into a problem, whatever its format, and edits such a folder.

pub mod bundled;
mod detect;
mod edit;
mod error;
mod icpc;
mod listing;
mod native;
mod read;
mod statement;
mod validate;

pub use detect::foreign;
pub use edit::{Edit, LockedFolder};
pub use error::{Faults, FolderFault, io_fault};
pub use icpc::{Demand, Example, Expectation};
pub use listing::{Listing, Stamp, problem_names};
pub use native::Manifest;
pub use read::{Contents, KnownFiles, Reading};
pub use validate::{TestTexts, Validator};
