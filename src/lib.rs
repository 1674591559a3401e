//! A grading daemon. `docs/architecture.md` has the map: a module uses only those listed above it.

pub mod blocking;
pub mod cache;
pub mod shortage;
pub mod text;

pub mod model;

pub mod content;

pub mod compare;
pub mod reference;
pub mod sandbox;

pub mod language;
pub mod problem;

pub mod statement;
pub mod upload;

pub mod config;
pub mod package;

pub mod grade;
pub mod store;

pub mod api;

pub mod app;

pub mod worker;

pub mod http;

pub mod cli;
