//! HDU 2612, "Find a way": the KFC at which two people can meet in the least total time.

mod draw;
mod generate;
mod lines;
mod map;
mod parse;
mod shrink;
mod solve;
mod svg;
#[cfg(test)]
mod tests;

use std::io::{BufRead, Write};

use std::ops::Range;

use super::{Generated, InputError, Picture, Recipe, RecipeError, Reference, Validated};
use map::Map;
use parse::{Fault, Parser};
use solve::{Meeting, Solver};

const MINUTES_PER_STEP: u32 = 11;

pub struct FindAWay;

/// Shows `visit` each map of the input with its best meeting.
fn each_meeting(input: &mut dyn BufRead, mut visit: impl FnMut(&Map, Meeting)) -> Result<(), InputError> {
    let mut parser = Parser::new(input);
    let mut map = Map::default();
    Solver::with(|solver| {
        while parser.read(&mut map)? {
            let meeting = solver.best_meeting(&map);
            visit(&map, meeting.ok_or_else(|| parser.at_map(Fault::NoSharedKfc))?);
        }
        Ok(())
    })
}

fn write_answer(output: &mut Vec<u8>, meeting: Meeting) {
    writeln!(output, "{}", meeting.steps * MINUTES_PER_STEP).expect("a Vec takes every write");
}

impl Reference for FindAWay {
    fn name(&self) -> &'static str {
        "hdu2612"
    }

    fn version(&self) -> u32 {
        1
    }

    fn solve(&self, input: &mut dyn BufRead) -> Result<Vec<u8>, InputError> {
        let mut output = Vec::new();
        each_meeting(input, |_, meeting| write_answer(&mut output, meeting))?;
        Ok(output)
    }

    fn validate(&self, mut raw: &[u8]) -> Result<Validated, InputError> {
        let (mut input, mut output) = (Vec::with_capacity(raw.len()), Vec::new());
        each_meeting(&mut raw, |map, meeting| {
            map.write(&mut input);
            write_answer(&mut output, meeting);
        })?;
        Ok(Validated { input, output })
    }

    fn explain(&self, input: &mut dyn BufRead) -> Result<String, InputError> {
        let mut pictures = Vec::new();
        each_meeting(input, |map, meeting| {
            pictures.push(draw::picture(pictures.len() + 1, map, meeting));
        })?;
        pictures.push(draw::legend());
        Ok(pictures.join("\n"))
    }

    fn pictures(&self, mut input: &[u8], words: Range<usize>) -> Vec<Picture> {
        let (mut parser, mut map) = (Parser::new(&mut input), Map::default());
        let mut pictures = Vec::new();
        for index in 0..words.end {
            if !parser.read(&mut map).is_ok_and(|is_read| is_read) {
                break;
            } else if words.contains(&index) {
                let meeting = Solver::with(|solver| solver.best_meeting(&map));
                pictures.extend(meeting.map(|meeting| svg::picture(index + 1, &map, meeting)));
            }
        }
        pictures
    }

    fn generate(&self, recipe: &Recipe, seed: u64) -> Result<Generated, RecipeError> {
        generate::generate(recipe, seed)
    }

    fn trial_input(&self, attempt: u64) -> Vec<u8> {
        shrink::trial_input(attempt)
    }

    fn smaller_inputs(&self, input: Vec<u8>) -> Box<dyn Iterator<Item = Vec<u8>>> {
        Box::new(shrink::smaller_inputs(input))
    }
}
