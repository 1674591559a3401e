//! The plumbing under the queries: statements, rows, transactions, and the two databases.

pub mod driver;
pub mod error;
mod migrations;
pub mod postgres;
pub mod sql;
mod sqlite;
