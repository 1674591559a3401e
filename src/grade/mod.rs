//! Turns a submission and a problem into a judging. Nothing here touches the database.

pub mod answers;
