//! What commands print as JSON and routes answer with. The field names are documented, and stay.

mod users;

pub use users::{Issued, Merge, Secret, UserSummary};
