//! Two breadth-first searches, one from each person, that stop once no better KFC can exist.
//!
//! Each search has its own copy of the map, and the two share one queue, so they advance at the
//! same pace and the processor always has independent work.

use std::cell::RefCell;

use super::map::{KFC, Map, WALL};

/// A place in the low 17 bits and the steps to it in the high 15.
///
/// Two copies of the largest padded map have 81,204 places. A shortest route uses at most three
/// cells of any 2×2 block, so it has under 30,000 steps. The place is that of the cell above the
/// one visited, which makes the offsets of all four neighbours positive.
type Visit = u32;
const PLACE_BITS: u32 = 17;
const PLACE_MASK: usize = (1 << PLACE_BITS) - 1;
const STEP: Visit = 1 << PLACE_BITS;

/// Room for any masked index plus any offset, so that bounds checks compile away.
const SLOTS: usize = PLACE_MASK + 1024;

/// What a search knows of a cell. Shifted by direction and added up, the four neighbours of a
/// cell make one byte: the new cells in its low half, and the KFCs among them in its high half.
const CLOSED: u8 = 0;
const NEW_ROAD: u8 = 0x01;
const NEW_KFC: u8 = 0x11;

/// With no more visits waiting than this, the searches are in corridors.
const CORRIDOR: usize = 4;
/// The most visits that are expanded together, and between two looks at the stopping rule.
const WAVE: usize = 256;

#[derive(Debug, Clone, Copy)]
pub struct Meeting {
    pub kfc: usize,
    /// Both people's steps together.
    pub steps: u32,
}

pub struct Solver {
    /// Y's copy of the map, then M's.
    cells: Box<[u8; SLOTS]>,
    /// Every visit so far, nearest first.
    queue: Box<[Visit; SLOTS]>,
    /// Visits to KFCs that are not weighed yet.
    arrivals: Box<[Visit; SLOTS]>,
    /// For each KFC, the steps of whoever reached it first. Zero until then.
    first_arrival: Vec<u16>,
    /// For each set of directions, what to add to a visit to get the next ones, packed first.
    moves: [[Visit; 4]; 16],
    stride: u8,
    /// The neighbours of each visit of the current wave.
    around: [u32; WAVE],
}

/// How far the searches are in [`Solver::queue`] and [`Solver::arrivals`].
#[derive(Clone, Copy)]
struct Progress {
    head: usize,
    tail: usize,
    arrived: usize,
}

thread_local! {
    static SOLVER: RefCell<Solver> = RefCell::new(Solver {
        cells: slots(),
        queue: slots(),
        arrivals: slots(),
        first_arrival: Vec::new(),
        moves: [[0; 4]; 16],
        stride: 0,
        around: [0; WAVE],
    });
}

fn slots<T: Copy + Default>() -> Box<[T; SLOTS]> {
    let slots = vec![T::default(); SLOTS].into_boxed_slice();
    slots.try_into().unwrap_or_else(|_| unreachable!("the length is SLOTS"))
}

fn place_of(visit: Visit) -> usize {
    visit as usize & PLACE_MASK
}

fn steps_of(visit: Visit) -> u32 {
    visit >> PLACE_BITS
}

/// Where the four neighbours are, from the cell above.
fn offsets(stride: u8) -> [usize; 4] {
    let [before, stride] = [stride.wrapping_sub(1), stride].map(usize::from);
    [0, before, stride + 1, 2 * stride]
}

/// Appends the visits in the given directions to `list` without a branch, and returns its new length.
fn append(list: &mut [Visit; SLOTS], length: usize, visit: Visit, moves: &[[Visit; 4]; 16], directions: u32) -> usize {
    const COUNTS: [usize; 16] = [0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4];
    let directions = directions as usize & 15;
    let next = moves[directions].map(|step| visit + step);
    list[length & PLACE_MASK..][..4].copy_from_slice(&next);
    length + COUNTS[directions]
}

impl Solver {
    /// Lends this thread's solver, whose arrays cost more to make than a small map does to solve.
    pub fn with<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        SOLVER.with_borrow_mut(work)
    }

    /// The best KFC that both people can reach, if there is one.
    pub fn best_meeting(&mut self, map: &Map) -> Option<Meeting> {
        self.load(map);
        let size = map.cells.len();
        let mut progress = Progress {
            head: 0,
            tail: 2,
            arrived: 0,
        };
        let mut best = Meeting {
            kfc: 0,
            steps: u32::MAX,
        };
        let mut nearest_kfc = u32::from(u16::MAX);
        let [(y_row, y_column), (m_row, m_column)] = map.starts.map(|start| map.place(start));
        let apart = (y_row.abs_diff(m_row) + y_column.abs_diff(m_column)) as u32;
        while progress.head < progress.tail {
            // A KFC that is not weighed yet lies beyond the radius for one person, and no nearer
            // than the nearest KFC for the other. Nor can two routes join with fewer steps than
            // lie between their starts.
            let radius = steps_of(self.queue[progress.head]);
            if best.steps <= apart.max(radius + 1 + nearest_kfc) {
                break;
            }
            progress = if progress.tail - progress.head <= CORRIDOR {
                self.follow_corridors(progress)
            } else {
                self.expand_wave(progress)
            };
            for &arrival in &self.arrivals[..std::mem::take(&mut progress.arrived)] {
                let (place, steps) = (place_of(arrival) + map.stride(), steps_of(arrival));
                let kfc = place.min(place.wrapping_sub(size));
                nearest_kfc = nearest_kfc.min(steps);
                let other = std::mem::replace(&mut self.first_arrival[kfc], steps as u16);
                // Zero wraps around to the largest number, which spares an unpredictable branch.
                let together = u32::from(other).wrapping_sub(1).saturating_add(steps + 1);
                if together < best.steps {
                    best = Meeting { kfc, steps: together };
                }
            }
        }
        (best.steps != u32::MAX).then_some(best)
    }

    fn load(&mut self, map: &Map) {
        let size = map.cells.len();
        for (state, &cell) in self.cells.iter_mut().zip(&map.cells) {
            *state = (u8::from(cell != WALL) * NEW_ROAD) | (u8::from(cell == KFC) * NEW_KFC);
        }
        self.cells.copy_within(..size, size);
        self.first_arrival.clear();
        self.first_arrival.resize(size, 0);
        for (person, start) in map.starts.into_iter().enumerate() {
            let place = person * size + start;
            self.cells[place] = CLOSED;
            self.queue[person] = (place - map.stride()) as Visit;
        }
        if usize::from(self.stride) != map.stride() {
            self.stride = map.stride() as u8;
            let steps = offsets(self.stride).map(|offset| STEP + offset as Visit - Visit::from(self.stride));
            for directions in 1..16_usize {
                let [a, b, c, _] = self.moves[directions & (directions - 1)];
                self.moves[directions] = [steps[directions.trailing_zeros() as usize], a, b, c];
            }
        }
    }

    /// Expands visits one at a time while few are waiting. Each depends on the one just before,
    /// so here branches win: the processor guesses them and runs ahead.
    fn follow_corridors(&mut self, progress: Progress) -> Progress {
        let Progress {
            mut head,
            mut tail,
            mut arrived,
        } = progress;
        let (cells, queue) = (&mut *self.cells, &mut *self.queue);
        let (offsets, stride) = (offsets(self.stride), Visit::from(self.stride));
        let end = head + WAVE;
        while head < end && (1..=CORRIDOR).contains(&(tail - head)) {
            let visit = queue[head & PLACE_MASK];
            head += 1;
            for offset in offsets {
                let cell = &mut cells[place_of(visit) + offset];
                if *cell != CLOSED {
                    let next = visit + (STEP - stride + offset as Visit);
                    if std::mem::replace(cell, CLOSED) == NEW_KFC {
                        self.arrivals[arrived & PLACE_MASK] = next;
                        arrived += 1;
                    }
                    queue[tail & PLACE_MASK] = next;
                    tail += 1;
                }
            }
        }
        Progress { head, tail, arrived }
    }

    /// Expands the waiting visits without a branch. The map is read in one pass and the queue
    /// written in another, because in a single pass each read waits for the write before it.
    fn expand_wave(&mut self, progress: Progress) -> Progress {
        let Progress {
            head,
            mut tail,
            mut arrived,
        } = progress;
        let (cells, queue) = (&mut *self.cells, &mut *self.queue);
        let offsets = offsets(self.stride);
        let around = &mut self.around[..(tail - head).min(WAVE)];
        let head = head & PLACE_MASK;
        for (found, &visit) in around.iter_mut().zip(&queue[head..]) {
            let [up, left, right, down] =
                offsets.map(|offset| u32::from(std::mem::replace(&mut cells[place_of(visit) + offset], CLOSED)));
            *found = up + 2 * left + 4 * (right + 2 * down);
        }
        let seen = around.iter().fold(0, |seen, found| seen | found);
        for (index, &found) in around.iter().enumerate() {
            let visit = queue[head + index];
            tail = append(queue, tail, visit, &self.moves, found);
        }
        if seen >> 4 != 0 {
            for (&found, &visit) in around.iter().zip(&queue[head..]) {
                arrived = append(&mut self.arrivals, arrived, visit, &self.moves, found >> 4);
            }
        }
        Progress {
            head: head + around.len(),
            tail,
            arrived,
        }
    }
}
