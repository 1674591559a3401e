//! Tests of the built binary against real files, processes and databases. They are one program,
//! because linking takes longer than running.

mod access;
mod adding_tests;
mod api;
mod bad_input;
mod cases;
mod class;
mod cluster;
mod comparison;
mod containment;
mod disturbances;
mod entries;
mod fuzz;
mod grading;
mod hand_ins;
mod layers;
mod manual;
mod marks;
mod mistakes;
mod model;
mod operating;
mod package_files;
mod packages;
mod pages;
mod programs;
mod projects;
mod publishing;
mod queue;
mod revisions;
mod secrets;
mod setting;
mod support;
mod toolchains;
mod upgrade;
mod users;
