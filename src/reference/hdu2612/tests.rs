use fastrand::Rng;

use super::*;

fn solve(input: &str) -> Result<String, String> {
    match FindAWay.solve(&mut input.as_bytes()) {
        Ok(output) => Ok(String::from_utf8(output).unwrap()),
        Err(error) => Err(error.to_string()),
    }
}

/// The answer by relaxing distances until nothing changes: no queue, no padding, no early stop.
fn oracle(rows: &[Vec<u8>]) -> Option<usize> {
    const FAR: usize = usize::MAX / 4;
    let cells: Vec<_> = (0..rows.len())
        .flat_map(|r| (0..rows[0].len()).map(move |c| (r, c)))
        .collect();
    let distances = |person: u8| {
        let at_start = |&cell: &u8| if cell == person { 0 } else { FAR };
        let mut steps: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(at_start).collect()).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &(r, c) in cells.iter().chain(cells.iter().rev()) {
                for (nr, nc) in [(r + 1, c), (r, c + 1), (r.wrapping_sub(1), c), (r, c.wrapping_sub(1))] {
                    let via = steps.get(nr).and_then(|row| row.get(nc)).map_or(FAR, |steps| steps + 1);
                    if rows[r][c] != b'#' && via < steps[r][c] {
                        steps[r][c] = via;
                        changed = true;
                    }
                }
            }
        }
        steps
    };
    let (y, m) = (distances(b'Y'), distances(b'M'));
    let kfcs = cells.iter().filter(|&&(r, c)| rows[r][c] == b'@');
    let best = kfcs.map(|&(r, c)| y[r][c] + m[r][c]).min()?;
    (best < FAR).then(|| best * 11)
}

#[test]
fn the_solver_agrees_with_the_oracle_on_random_maps() {
    let mut rng = Rng::with_seed(2612);
    let mut solvable = 0;
    for round in 0..2500 {
        let longest = if round % 25 == 0 { 70 } else { 12 };
        let (height, width) = (rng.usize(2..longest), rng.usize(2..longest));
        let (walls, kfcs) = (
            rng.f32() * 0.45,
            rng.f32().powi(4) * 0.6 + 2.0 / (height * width) as f32,
        );
        let mut cells: Vec<u8> = (0..height * width)
            .map(|_| {
                if rng.f32() < walls {
                    b'#'
                } else if rng.f32() < kfcs {
                    b'@'
                } else {
                    b'.'
                }
            })
            .collect();
        cells[..2].copy_from_slice(b"YM");
        rng.shuffle(&mut cells);
        let rows: Vec<_> = cells.chunks(width).map(<[u8]>::to_vec).collect();
        let input = format!("{height} {width}\n{}", String::from_utf8(rows.join(&b'\n')).unwrap());
        match oracle(&rows) {
            Some(minutes) => {
                assert_eq!(solve(&input), Ok(format!("{minutes}\n")), "{input}");
                solvable += 1;
            }
            None => assert!(solve(&input).unwrap_err().contains("no KFC"), "{input}"),
        }
    }
    assert!((1000..2400).contains(&solvable), "{solvable} solvable");
}

#[test]
fn every_shape_is_valid_repeatable_and_solved_right_at_every_size() {
    for shape in ["open", "random", "maze", "snake", "many-kfcs", "sealed-kfcs"] {
        for size in ["2", "2x3", "3x2", "3", "2x200", "200x2", "7x12", "31"] {
            for seed in 0..4 {
                let recipe = Recipe {
                    shape: Some(shape.into()),
                    size: Some(size.into()),
                };
                let input = FindAWay.generate(&recipe, seed).unwrap().input;
                assert_eq!(FindAWay.generate(&recipe, seed).unwrap().input, input);
                let input = String::from_utf8(input).unwrap();
                let rows: Vec<_> = input.lines().skip(1).map(|row| row.as_bytes().to_vec()).collect();
                assert_eq!(solve(&input), Ok(format!("{}\n", oracle(&rows).unwrap())), "{input}");
            }
        }
    }
}

#[test]
fn untidy_input_is_stored_like_tidy_input() {
    let tidy = "2 3\nYM@\n...\n2 2\nY@\n.M\n";
    for untidy in [
        "2 3\r\nYM@\r\n...\r\n2 2\r\nY@\r\n.M",
        "\n 2\t03 \nym@ \n\n...\n\n2 2\rY@\r.m\n\n",
    ] {
        let validated = FindAWay.validate(untidy.as_bytes()).unwrap();
        assert_eq!(validated.input, tidy.as_bytes());
        assert_eq!(validated.output, b"33\n22\n");
    }
}

#[test]
fn a_line_end_split_between_reads_counts_once() {
    let mut input = std::io::BufReader::with_capacity(1, &b"2 2\r\nYM\r\n@x\r\n"[..]);
    let error = FindAWay.solve(&mut input).unwrap_err().to_string();
    assert!(error.starts_with("line 3, column 2"), "{error}");
}

#[test]
fn each_fault_is_named_with_its_place() {
    for (input, start) in [
        ("", "line 1, column 1: the input holds no map"),
        (
            "1 3\nYM@",
            "line 1, column 1: wrong size: a map has 2 to 200 rows, not 1",
        ),
        ("2 201", "line 1, column 3: wrong size: a map has 2 to 200 columns"),
        ("2 99999999999999999999999", "line 1, column 3: wrong size"),
        ("2\nYM", "line 1, column 2: expected a map's size"),
        ("2 2 2", "line 1, column 3: expected a map's size"),
        ("2 2\nYM\n@", "line 3, column 2: this row has 1 cells"),
        ("2 2\nYM\n  @..", "line 3, column 5: this row has 3 cells"),
        ("2 2\nYM\n@．", "line 3, column 2: unknown character `．`"),
        ("2 2\nYM\n@0", "line 3, column 2: unknown character `0`"),
        ("2 2\nYM\n@y", "line 3, column 2: a second `Y`"),
        ("2 2\nY.\n@.", "line 1, column 1: this map has no `M`"),
        (
            "3 2\nYM\n@.\n",
            "line 4, column 1: wrong size: the map ends after 2 of its 3 rows",
        ),
        (
            "3 3\nYM.\n@..\n2 2",
            "line 4, column 1: wrong size: the map ends after 2",
        ),
        (
            "2 2\nYM\n@.\n..",
            "line 4, column 1: wrong size: the map above has more than its 2 rows",
        ),
        ("2 2\nYM\n@.\n2 3\nY#M\n@#@", "line 4, column 1: this map has no KFC"),
    ] {
        let error = solve(input).unwrap_err();
        assert!(error.starts_with(start), "{input:?}: {error}");
    }
}

#[test]
fn an_endless_line_is_refused() {
    let mut endless = std::io::BufReader::new(std::io::repeat(b'.'));
    assert!(FindAWay.solve(&mut endless).is_err());
}

#[test]
fn the_picture_shows_both_routes_and_the_chosen_kfc() {
    let picture = FindAWay.explain(&mut &b"3 5\nY.#@#\n#...@\nM.###"[..]).unwrap();
    let picture = anstream::adapter::strip_str(&picture).to_string();
    assert!(
        picture.contains("110 minutes\nY walks 5 steps and M walks 5 steps"),
        "{picture}"
    );
    assert!(
        picture.contains("row 1, column 4.\n  Yy#K#\n  #***@\n  Mm###\n"),
        "{picture}"
    );
}
