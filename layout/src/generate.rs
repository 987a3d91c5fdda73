//! Seeded schemas of any size that are shaped like GitLab's, for tests and benchmarks.

use crowfoot_schema::*;
use fastrand::Rng;

/// Each hub, and the share of tables that refer to it.
const HUBS: [(&str, f64); 5] =
    [("projects", 0.40), ("namespaces", 0.36), ("users", 0.22), ("organizations", 0.11), ("pipelines", 0.06)];
const UNRELATED_SHARE: f64 = 0.14;
const NUMBERED_SHARE: f64 = 0.6;
const SYLLABLES: [&str; 16] =
    ["ba", "cor", "dex", "fal", "gim", "hol", "jun", "kel", "lor", "mav", "nip", "pra", "quil", "ran", "tov", "zer"];
const WORDS: [&str; 24] = [
    "access", "approval", "archive", "audit", "batch", "cache", "config", "detail", "event", "export", "file",
    "history", "label", "limit", "link", "member", "metric", "note", "policy", "report", "rule", "setting", "state",
    "token",
];
const TYPES: [&str; 8] =
    ["bigint", "integer", "text", "text", "boolean", "jsonb", "character varying(255)", "timestamp with time zone"];

/// A PostgreSQL schema of a few hubs and many domains. A seed always gives the same names and keys.
pub fn generate_schema(tables: usize, seed: u64) -> Schema {
    let random = &mut Rng::with_seed(seed);
    let schema = Schema::new(Dialect::Postgres);
    let mut made: Vec<Table> = HUBS.iter().take(tables).map(|(name, _)| table(&schema, name, 40, random)).collect();
    let mut roots = Vec::new();
    while made.len() < tables {
        let (first, domain) = (made.len(), domain_name(roots.len()));
        let size = (3 + (random.f64().powi(2) * 50.0) as usize).min(tables - first);
        for index in 0..size {
            let name = match index {
                0 => format!("{domain}s"),
                _ => format!("{domain}_{}s", nth_phrase(index - 1)),
            };
            // Most tables are narrow, and one in a thousand has hundreds of columns.
            let columns = (3.0 / (1.0 - random.f64()).powf(0.62)).min(550.0) as usize;
            let mut child = table(&schema, &name, columns, random);
            if index == 0 || random.f64() >= UNRELATED_SHARE {
                parents(first, index, &roots, random).into_iter().for_each(|parent| refer(&mut child, &made[parent]));
            }
            made.push(child);
        }
        roots.push(first);
    }
    made.iter_mut().for_each(|table| furnish(table, random));
    let sequences =
        made.iter_mut().filter_map(|table| (random.f64() < NUMBERED_SHARE).then(|| number(table))).collect();
    Schema { tables: made.into_iter().collect(), sequences, ..schema }
}

/// Indexes most foreign keys and some other columns, limits the length of texts, and sets defaults.
fn furnish(table: &mut Table, random: &mut Rng) {
    let (name, references) = (&table.name.name, table.constraints.len() - 1);
    for (place, column) in table.columns.iter_mut().enumerate().skip(1) {
        if random.f64() < if place <= references { 0.95 } else { 0.22 } {
            let parts = vec![IndexPart::new(IndexTarget::Column(column.id))];
            let mut index = Index::new(&format!("index_{name}_{place}"), parts);
            if column.nullable && random.f64() < 0.3 {
                (index.predicate, index.expression_columns) =
                    (Some(format!("\"{}\" IS NOT NULL", column.name)), vec![column.id]);
            }
            table.indexes.push(index);
        }
        match column.data_type.as_str() {
            "text" => {
                let check =
                    Check { expression: format!("char_length(\"{}\") <= 255", column.name), columns: vec![column.id] };
                table
                    .constraints
                    .push(Constraint::new(Some(format!("check_{name}_{place}").into()), ConstraintKind::Check(check)));
            }
            "boolean" => column.default = Some("false".to_owned()),
            "integer" => column.default = Some("0".to_owned()),
            _ => {}
        }
    }
}

/// Has a sequence number the table's key.
fn number(table: &mut Table) -> Sequence {
    let name = QualifiedName { name: format!("{}_id_seq", table.name.name).into(), ..table.name.clone() };
    table.columns[0].default = Some(format!("nextval('{}'::regclass)", name.name));
    let owned_by = Some((table.id, table.columns[0].id));
    Sequence { id: SequenceId::random(), name, options: SequenceOptions::default(), owned_by, comment: None }
}

/// For the table at `index` in the domain that starts at `first`.
fn parents(first: usize, index: usize, roots: &[usize], random: &mut Rng) -> Vec<usize> {
    let mut parents: Vec<usize> = (0..HUBS.len()).filter(|&hub| random.f64() < HUBS[hub].1).collect();
    for chance in [0.6, 0.15] {
        if index > 0 && random.f64() < chance {
            parents.push(first + (random.f64().powi(2) * index as f64) as usize);
        }
    }
    if !roots.is_empty() && random.f64() < 0.12 {
        parents.push(roots[(random.f64().powi(3) * roots.len() as f64) as usize]);
    }
    parents.sort_unstable();
    parents.dedup();
    parents
}

fn domain_name(number: usize) -> String {
    let digits = std::iter::successors(Some(number + SYLLABLES.len()), |rest| Some(rest / SYLLABLES.len()));
    digits.take_while(|&rest| rest > 0).map(|rest| SYLLABLES[rest % SYLLABLES.len()]).collect()
}

fn nth_phrase(number: usize) -> String {
    match (number / WORDS.len()).checked_sub(1) {
        None => WORDS[number].to_owned(),
        Some(first) => format!("{}_{}", WORDS[first % WORDS.len()], WORDS[number % WORDS.len()]),
    }
}

fn table(schema: &Schema, name: &str, columns: usize, random: &mut Rng) -> Table {
    let mut table = Table::new(schema.qualify(name));
    let id = Column { nullable: false, ..Column::new("id", DataType::new("bigint")) };
    let key = ConstraintKind::PrimaryKey(Key::new(vec![id.id]));
    table.constraints.push(Constraint::new(Some(format!("{name}_pkey").into()), key));
    table.columns.push(id);
    let start = random.usize(..2 * WORDS.len());
    for number in start..start + columns {
        let data_type = DataType::new(TYPES[random.usize(..TYPES.len())]);
        table.columns.push(Column { nullable: random.bool(), ..Column::new(&nth_phrase(number), data_type) });
    }
    table
}

fn refer(child: &mut Table, parent: &Table) {
    let column = Column::new(&format!("{}_id", parent.name.name.trim_end_matches('s')), DataType::new("bigint"));
    let key = ForeignKey::new(vec![column.id], parent.id, parent.primary_key().to_vec());
    let name = format!("fk_{}_{}", child.name.name, child.constraints.len());
    child.columns.insert(child.constraints.len(), column);
    child.constraints.push(Constraint::new(Some(name.into()), ConstraintKind::ForeignKey(key)));
}
