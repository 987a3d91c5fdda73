//! Gathers the figures, and prints them as a Markdown table.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use crate::meter::Cost;

/// What ten times the size may cost, in the order of [`Cost::figures`].
const MOST_GROWTH: [f64; 3] = [15.0, 15.0, 12.0];

#[derive(Default)]
pub struct Report {
    subjects: IndexSet<String>,
    features: IndexMap<String, IndexMap<String, Cost>>,
}

impl Report {
    pub fn add(&mut self, subject: &str, feature: &str, cost: Cost) {
        eprintln!("{subject}: {feature}: {}", cell(cost));
        self.subjects.insert(subject.to_owned());
        let worst = self.features.entry(feature.to_owned()).or_default().entry(subject.to_owned()).or_default();
        *worst = worst.worst(cost);
    }

    /// `growth` names the smaller and the larger subject to compare.
    pub fn print(&self, growth: Option<(&String, &String)>) {
        println!("Wall ms / CPU ms / peak MB. The store's owner is counted with the command that uses it.\n");
        println!("| Work | {} | Growth |", self.subjects.iter().join(" | "));
        println!("|---|{}--:|", "--:|".repeat(self.subjects.len()));
        for (feature, costs) in &self.features {
            let mut cells =
                self.subjects.iter().map(|subject| costs.get(subject).copied().map(cell).unwrap_or_default());
            let growth = growth.and_then(|(small, large)| Some(ratios(*costs.get(small)?, *costs.get(large)?)));
            println!("| {feature} | {} | {} |", cells.join(" | "), growth.unwrap_or_default());
        }
    }
}

pub fn cell(cost: Cost) -> String {
    cost.figures().map(number).join(" / ")
}

/// Bold where it is too much for a tenfold size.
fn ratios(small: Cost, large: Cost) -> String {
    let ratio = |(small, large, most): (f64, f64, f64)| match large / small {
        ratio if ratio.is_finite() && ratio > most => format!("**{}**", number(ratio)),
        ratio => number(ratio),
    };
    itertools::izip!(small.figures(), large.figures(), MOST_GROWTH).map(ratio).join(" / ")
}

pub fn number(value: f64) -> String {
    match value {
        _ if !value.is_normal() => "-".to_owned(),
        ..1.0 => format!("{value:.2}"),
        ..10.0 => format!("{value:.1}"),
        _ => format!("{value:.0}"),
    }
}
