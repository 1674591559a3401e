use std::collections::VecDeque;

const FAR: u32 = 1_000_000;

fn search(town: &[u8], width: usize, start: u8) -> Vec<u32> {
    let mut steps: Vec<u32> = town.iter().map(|&cell| if cell == start { 0 } else { FAR }).collect();
    let mut todo: VecDeque<usize> = (0..town.len()).filter(|&cell| steps[cell] == 0).collect();
    while let Some(cell) = todo.pop_front() {
        for near in [cell + 1, cell - 1, cell + width, cell - width] {
            if town[near] != b'#' && steps[near] == FAR {
                steps[near] = steps[cell] + 1;
                todo.push_back(near);
            }
        }
    }
    steps
}

fn main() {
    let input = std::io::read_to_string(std::io::stdin()).unwrap();
    let mut words = input.split_whitespace();
    while let Some(rows) = words.next() {
        let width = words.next().unwrap().parse::<usize>().unwrap() + 1;
        let cells: String = words.by_ref().take(rows.parse().unwrap()).flat_map(|row| [row, "#"]).collect();
        let town = format!("{0}{cells}{0}", "#".repeat(width)).into_bytes();
        let (y, m) = (search(&town, width, b'Y'), search(&town, width, b'M'));
        let kfcs = (0..town.len()).filter(|&cell| town[cell] == b'@');
        println!("{}", 11 * kfcs.map(|cell| y[cell] + m[cell]).min().unwrap());
    }
}
