//! A round of the search for nearest neighbours.

use bytemuck::Pod;
use gpuvec_core::neighbours::{distance, Points, Round};
use gpuvec_core::runtime::check_interrupt;
use gpuvec_core::{DType, Result};
use rayon::prelude::*;
use rayon::ThreadPool;

use crate::access::{elements, elements_mut};

/// Queries that take a tile of points in turn, while it is in the cache.
const BAND: usize = 32;
/// Products that are summed side by side, in registers.
const LANES: usize = 32;

pub fn search(threads: &ThreadPool, round: &Round) -> Result<()> {
    round.check();
    // SAFETY: nothing else refers to the lists until the search has ended.
    let (distances, found) =
        unsafe { (elements_mut::<f64>(round.nearest[0]), elements_mut::<i32>(round.nearest[1])) };
    let places = BAND * round.search.k;
    let bands = distances.par_chunks_mut(places).zip(found.par_chunks_mut(places)).enumerate();
    threads.install(|| {
        bands.try_for_each(|(band, (distances, found))| match round.dtype {
            DType::Float => search_band::<f32>(round, band * BAND, distances, found),
            _ => search_band::<f64>(round, band * BAND, distances, found),
        })
    })
}

fn search_band<T: Pod + Into<f64>>(
    round: &Round,
    first_query: usize,
    distances: &mut [f64],
    found: &mut [i32],
) -> Result<()> {
    let Round { queries, points, search, width, .. } = *round;
    let (range, positions) = (round.range(), elements::<i32>(round.positions));
    let coordinates = [queries, points].map(|side| elements::<T>(side.coordinates));
    let row = |side: usize, at: usize| &coordinates[side][at * width..][..width];
    let terms = [queries, points].map(|side| (elements::<f32>(side.terms), side.stride()));
    const { assert!(Points::TILE.is_multiple_of(LANES)) };

    for first in (range.start / LANES * LANES..range.end).step_by(LANES) {
        check_interrupt()?;
        let lists = distances.chunks_mut(search.k).zip(found.chunks_mut(search.k));
        for (query, (distances, found)) in (first_query..).zip(lists) {
            let limit = search.limit(distances[search.k - 1]);
            for (point, product) in (first..).zip(products(terms, query, first)) {
                if product > limit || !range.contains(&point) {
                    continue;
                }
                if search.own.map(|own| own + query) != Some(positions[point] as usize) {
                    let neighbour = (distance(row(0, query), row(1, point)), positions[point]);
                    insert(distances, found, neighbour);
                }
            }
        }
    }
    Ok(())
}

/// Of the terms of `query` with those of each point from `first`.
fn products(terms: [(&[f32], usize); 2], query: usize, first: usize) -> [f32; LANES] {
    let [queries, points] = terms.map(|(terms, stride)| terms.chunks_exact(stride));
    let mut sums = [0.0; LANES];
    for (of_queries, of_points) in queries.zip(points) {
        let factor = of_queries[query];
        for (sum, term) in sums.iter_mut().zip(&of_points[first..first + LANES]) {
            *sum += factor * term;
        }
    }
    sums
}

fn insert(distances: &mut [f64], found: &mut [i32], neighbour: (f64, i32)) {
    let nearer = distances.partition_point(|distance| *distance < neighbour.0);
    let ties = distances[nearer..].partition_point(|distance| *distance == neighbour.0);
    let place = nearer + found[nearer..nearer + ties].partition_point(|at| *at < neighbour.1);
    if found.get(place).is_some_and(|at| *at != neighbour.1) {
        distances[place..].rotate_right(1);
        found[place..].rotate_right(1);
        (distances[place], found[place]) = neighbour;
    }
}
