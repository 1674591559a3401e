//! A grading daemon. `docs/architecture.md` has the map: a module uses only those listed above it.

pub mod text;

pub mod config;
pub mod model;

pub mod compare;
pub mod files;
pub mod reference;
pub mod sandbox;

pub mod language;
pub mod problem;

pub mod grade;
pub mod store;

pub mod service;

pub mod worker;

pub mod http;

pub mod cli;
