//! Seeded, valid maps of several shapes.

use fastrand::Rng;

use super::map::{KFC, Map, PEOPLE, ROAD, SIDES, WALL};
use crate::reference::{Generated, Recipe, RecipeError};
use crate::text::did_you_mean;

/// Lays out roads and walls on a map of walls, and says how many KFCs to add for both to reach.
type Shape = fn(&mut Map, &mut Rng) -> usize;

const SHAPES: [(&str, Shape); 6] = [
    ("open", open),
    ("random", random),
    ("maze", maze),
    ("snake", snake),
    ("many-kfcs", many_kfcs),
    ("sealed-kfcs", sealed_kfcs),
];

pub fn generate(recipe: &Recipe, seed: u64) -> Result<Generated, RecipeError> {
    let mut rng = Rng::with_seed(seed);
    let (name, shape) = match &recipe.shape {
        Some(name) => shape_named(name)?,
        None => SHAPES[rng.u32(..SHAPES.len() as u32) as usize],
    };
    let (rows, columns) = size(recipe.size.as_deref().unwrap_or("200"))?;
    let mut map = Map::default();
    loop {
        map.reset(rows, columns);
        let kfcs = shape(&mut map, &mut rng);
        if populate(&mut map, kfcs, &mut rng) {
            let mut input = Vec::new();
            map.write(&mut input);
            let label = format!("{name}-{rows}x{columns}");
            return Ok(Generated { label, input });
        }
    }
}

fn shape_named(typed: &str) -> Result<(&'static str, Shape), RecipeError> {
    let wanted = typed.to_lowercase().replace([' ', '_'], "-");
    let names = SHAPES.map(|(name, _)| name);
    let found = SHAPES.into_iter().find(|(name, _)| *name == wanted);
    found.ok_or_else(|| RecipeError::Shape {
        shape: typed.into(),
        known: names.join(", "),
        hint: did_you_mean(typed, names),
    })
}

fn size(typed: &str) -> Result<(usize, usize), RecipeError> {
    let (rows, columns) = typed.split_once(['x', 'X', '×']).unwrap_or((typed, typed));
    let side = |text: &str| text.trim().parse().ok().filter(|side| SIDES.contains(side));
    side(rows).zip(side(columns)).ok_or_else(|| RecipeError::Size {
        size: typed.into(),
        rule: "give N or ROWSxCOLUMNS, each from 2 to 200",
    })
}

/// Puts both people and `kfcs` KFCs in one large region, or fails if the region tried is small.
fn populate(map: &mut Map, kfcs: usize, rng: &mut Rng) -> bool {
    let roads: Vec<_> = (0..map.cells.len()).filter(|&cell| map.cells[cell] == ROAD).collect();
    let Some(&start) = rng.choice(&roads) else {
        return false;
    };
    let distances = map.distances(start);
    let mut region = roads.clone();
    region.retain(|&cell| distances[cell].is_some());
    if region.len() < 3.max(roads.len() / 8) {
        return false;
    }
    rng.shuffle(&mut region);
    let things = PEOPLE.into_iter().chain(std::iter::repeat_n(KFC, kfcs));
    for (cell, thing) in region.into_iter().zip(things) {
        map.cells[cell] = thing;
    }
    true
}

fn fill(map: &mut Map, mut is_road: impl FnMut(usize, usize) -> bool) {
    for row in 0..map.rows {
        for (column, cell) in map.row_mut(row).iter_mut().enumerate() {
            *cell = if is_road(row, column) { ROAD } else { WALL };
        }
    }
}

fn a_few(rng: &mut Rng) -> usize {
    rng.u8(1..=4).into()
}

fn open(map: &mut Map, rng: &mut Rng) -> usize {
    fill(map, |_, _| true);
    a_few(rng)
}

fn random(map: &mut Map, rng: &mut Rng) -> usize {
    fill(map, |_, _| rng.u8(..100) >= 28);
    a_few(rng)
}

fn many_kfcs(map: &mut Map, rng: &mut Rng) -> usize {
    fill(map, |_, _| rng.u8(..100) >= 10);
    map.rows * map.columns / 3
}

fn snake(map: &mut Map, _: &mut Rng) -> usize {
    let last = map.columns - 1;
    fill(map, |row, column| match row % 4 {
        1 => column == last,
        3 => column == 0,
        _ => true,
    });
    1
}

/// A depth-first maze whose rooms are the cells in even rows and columns.
fn maze(map: &mut Map, rng: &mut Rng) -> usize {
    let mut path = vec![(0_usize, 0_usize)];
    while let Some(&(row, column)) = path.last() {
        let here = map.cell(row, column);
        map.cells[here] = ROAD;
        let rooms = [
            (row.wrapping_sub(2), column),
            (row + 2, column),
            (row, column.wrapping_sub(2)),
            (row, column + 2),
        ];
        let closed: Vec<_> = (rooms.into_iter())
            .filter(|&(r, c)| r < map.rows && c < map.columns && map.cells[map.cell(r, c)] == WALL)
            .collect();
        if let Some((r, c)) = rng.choice(closed) {
            let door = map.cell((row + r) / 2, (column + c) / 2);
            map.cells[door] = ROAD;
            path.push((r, c));
        } else {
            path.pop();
        }
    }
    // A 2×2 maze has one room, which is too little for two people and a KFC.
    if (map.rows, map.columns) == (2, 2) {
        fill(map, |_, _| true);
    }
    a_few(rng)
}

fn sealed_kfcs(map: &mut Map, rng: &mut Rng) -> usize {
    fill(map, |_, _| true);
    let area = map.rows * map.columns;
    // Below six cells there is no room to wall one in.
    for _ in 0..if area < 6 { 0 } else { 1 + area / 40 } {
        let row = rng.u32(..map.rows as u32) as usize;
        let column = rng.u32(..map.columns as u32) as usize;
        let cell = map.cell(row, column);
        for neighbour in map.neighbours(cell) {
            map.cells[neighbour] = WALL;
        }
        map.cells[cell] = KFC;
    }
    1
}
