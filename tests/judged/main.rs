//! Tests of the built binary against real files, processes and databases. They are one program,
//! because linking takes longer than running.

mod access;
mod adding_tests;
mod api;
mod bad_input;
mod class;
mod cluster;
mod comparison;
mod containment;
mod fuzz;
mod grading;
mod hand_ins;
mod layers;
mod manual;
mod mistakes;
mod operating;
mod packages;
mod pages;
mod programs;
mod queue;
mod revisions;
mod setting;
mod support;
mod users;
