//! Finds the communities of a weighted graph by the Louvain method, in a fixed order.

use itertools::Itertools;

pub(super) type Tie = (usize, usize, f64);

const MOST_SWEEPS: usize = 12;

/// A label for each node. A higher resolution gives smaller communities.
pub(super) fn communities(nodes: usize, ties: &[Tie], resolution: f64) -> Vec<usize> {
    let mut labels = (0..nodes).collect_vec();
    let (mut nodes, mut ties) = (nodes, ties.to_vec());
    loop {
        let (merged, count) = merge_once(nodes, &ties, resolution);
        if count == nodes {
            return labels;
        }
        labels.iter_mut().for_each(|label| *label = merged[*label]);
        let coarse = ties.iter().map(|&(a, b, weight)| (merged[a].min(merged[b]), merged[a].max(merged[b]), weight));
        let sum = |a: Tie, b: Tie| if (a.0, a.1) == (b.0, b.1) { Ok((a.0, a.1, a.2 + b.2)) } else { Err((a, b)) };
        (nodes, ties) = (count, coarse.sorted_by_key(|&(a, b, _)| (a, b)).coalesce(sum).collect());
    }
}

/// Moves each node to the community that suits it best. Gives labels from 0, and their number.
fn merge_once(nodes: usize, ties: &[Tie], resolution: f64) -> (Vec<usize>, usize) {
    let (mut neighbours, mut degrees) = (vec![Vec::new(); nodes], vec![0.0; nodes]);
    for (from, to, weight) in ties.iter().flat_map(|&(a, b, weight)| [(a, b, weight), (b, a, weight)]) {
        degrees[from] += weight;
        neighbours[from].extend((from != to).then_some((to, weight)));
    }
    let chance = resolution / degrees.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let (mut labels, mut totals, mut pulls) = ((0..nodes).collect_vec(), degrees.clone(), vec![0.0; nodes]);
    for _ in 0..MOST_SWEEPS {
        let mut has_moved = false;
        for node in 0..nodes {
            let own = labels[node];
            totals[own] -= degrees[node];
            neighbours[node].iter().for_each(|&(other, weight)| pulls[labels[other]] += weight);
            let gain = |label: usize| pulls[label] - chance * totals[label] * degrees[node];
            let offers = neighbours[node].iter().map(|&(other, _)| labels[other]);
            let best = offers.fold(own, |best, label| if gain(label) > gain(best) + 1e-9 { label } else { best });
            neighbours[node].iter().for_each(|&(other, _)| pulls[labels[other]] = 0.0);
            totals[best] += degrees[node];
            labels[node] = best;
            has_moved |= best != own;
        }
        if !has_moved {
            break;
        }
    }
    let used = labels.iter().copied().sorted_unstable().dedup().collect_vec();
    (labels.iter().map(|label| used.partition_point(|other| other < label)).collect(), used.len())
}
