//! A small design that can be edited at random and spelled for any engine. Every table and column
//! has a number that survives renames, from which its values follow.

use crowfoot_schema::Dialect;
use crowfoot_sql::quote::identifier;
use fastrand::Rng;

const TYPES: [&str; 5] = ["int", "bigint", "varchar(20)", "varchar(40)", "decimal(10,2)"];

#[derive(Clone, Default)]
pub struct Design {
    pub tables: Vec<Table>,
    next_number: usize,
    has_plain_table_names: bool,
}

#[derive(Clone, Default)]
pub struct Table {
    pub number: usize,
    pub name: String,
    pub columns: Vec<Column>,
    pub has_rows: bool,
    has_trigger: bool,
}

#[derive(Clone, Default)]
pub struct Column {
    pub number: usize,
    pub name: String,
    pub has_values: bool,
    /// The table that it refers to.
    pub parent: Option<usize>,
    data_type: &'static str,
    required: bool,
    has_default: bool,
    unique: bool,
    checked: bool,
    cascades: bool,
    /// 0 for none, else one of several shapes.
    index: usize,
    in_view: bool,
    /// A generated column is computed from it.
    doubled: bool,
}

impl Column {
    fn is_text(&self) -> bool {
        self.data_type.starts_with("varchar")
    }

    /// The column's value in the row with this id.
    pub fn value(&self, id: usize) -> usize {
        if self.parent.is_some() { id } else { self.number * 10 + id }
    }
}

impl Design {
    /// MariaDB 10.11 can crash on foreign keys between renamed tables whose names need escaping.
    pub fn new(dialect: Dialect) -> Self {
        Self { has_plain_table_names: dialect == Dialect::MariaDb, ..Self::default() }
    }

    fn fresh(&mut self, random: &mut Rng) -> (usize, String) {
        self.next_number += 1;
        let stem = random.choice(["item", "Mixed Case", "it's", "é\"`;"]).unwrap();
        (self.next_number, format!("{stem}{}", self.next_number))
    }

    pub fn edit(&mut self, random: &mut Rng) {
        let (number, name) = self.fresh(random);
        let table_name = if self.has_plain_table_names { format!("Table{number}") } else { name.clone() };
        let choice = random.usize(..20);
        if self.tables.len() < 3 || choice == 0 {
            return self.tables.push(Table { number, name: table_name, ..Table::default() });
        }
        let (own, other) = (random.usize(..self.tables.len()), random.usize(..self.tables.len()));
        let (parent, other_name) = (self.tables[other].number, self.tables[other].name.clone());
        let table = &mut self.tables[own];
        match choice {
            1 => {
                let dropped = self.tables.remove(own).number;
                self.tables.iter_mut().for_each(|table| table.columns.retain(|column| column.parent != Some(dropped)));
            }
            2 => table.name = table_name,
            3 => self.tables[other].name = std::mem::replace(&mut table.name, other_name),
            4 => table.has_trigger ^= true,
            5 => {
                table.columns.push(Column { number, name, parent: Some(parent), data_type: "int", ..Column::default() })
            }
            _ if choice < 8 || table.columns.is_empty() => {
                let (data_type, required) = (random.choice(TYPES).unwrap(), random.bool());
                let column = Column { number, name, data_type, required, has_default: required, ..Column::default() };
                table.columns.insert(random.usize(..=table.columns.len()), column);
            }
            _ => table.edit_column(random, name),
        }
    }

    pub fn script(&self, dialect: Dialect) -> String {
        let (mut tables, mut rest) = (String::new(), String::new());
        for table in &self.tables {
            let name = identifier(&table.name, dialect);
            let mut parts = vec!["id int NOT NULL PRIMARY KEY".to_owned()];
            parts.extend(table.columns.iter().flat_map(|column| column.definitions(dialect)));
            for column in &table.columns {
                parts.extend(column.constraints(dialect));
                rest += &column.index_and_views(&name, dialect);
                match self.foreign_key(column, dialect) {
                    Some(key) if dialect == Dialect::Sqlite => parts.push(key),
                    Some(key) => rest += &format!("ALTER TABLE {name} ADD {key};\n"),
                    None => {}
                }
            }
            tables += &format!("CREATE TABLE {name} ({});\n", parts.join(", "));
            if table.has_trigger {
                let action = match dialect {
                    Dialect::Postgres => "EXECUTE FUNCTION suppress_redundant_updates_trigger()",
                    Dialect::Sqlite => "BEGIN SELECT new.id; END",
                    _ => "SET new.id = old.id",
                };
                rest +=
                    &format!("CREATE TRIGGER trigger{} BEFORE UPDATE ON {name} FOR EACH ROW {action};\n", table.number);
            }
        }
        tables + &rest
    }

    fn foreign_key(&self, column: &Column, dialect: Dialect) -> Option<String> {
        let parent = self.tables.iter().find(|table| Some(table.number) == column.parent)?;
        let (own, parent) = (identifier(&column.name, dialect), identifier(&parent.name, dialect));
        Some(format!(
            "FOREIGN KEY ({own}) REFERENCES {parent} (id){}",
            if column.cascades { " ON DELETE CASCADE" } else { "" }
        ))
    }
}

impl Table {
    fn edit_column(&mut self, random: &mut Rng, name: String) {
        let (own, other) = (random.usize(..self.columns.len()), random.usize(..self.columns.len()));
        let other_name = self.columns[other].name.clone();
        let column = &mut self.columns[own];
        let can_restrict = column.has_values || !self.has_rows;
        match random.usize(..13) {
            0 => drop(self.columns.remove(own)),
            1 => column.name = name,
            2 => self.columns[other].name = std::mem::replace(&mut column.name, other_name),
            // As text, a decimal would have a point, and could not go on to be an integer.
            3 | 4 if column.parent.is_none() && column.data_type != TYPES[4] => {
                column.data_type = random.choice(TYPES).unwrap()
            }
            3 | 4 if column.parent.is_none() && column.has_values => column.data_type = "int",
            5 if column.has_values || can_restrict && column.parent.is_none() => column.required ^= true,
            6 if can_restrict && column.parent.is_none() => column.has_default ^= true,
            7 if can_restrict => column.unique ^= true,
            8 => column.checked ^= true,
            9 => column.index = random.usize(..4),
            10 => column.in_view ^= true,
            11 if column.parent.is_none() => column.doubled ^= true,
            _ => column.cascades ^= true,
        }
    }
}

impl Column {
    fn definitions(&self, dialect: Dialect) -> Vec<String> {
        let name = identifier(&self.name, dialect);
        let null = if self.required { " NOT NULL" } else { "" };
        let default = if !self.has_default {
            ""
        } else if self.is_text() {
            " DEFAULT '5'"
        } else {
            " DEFAULT 5"
        };
        let doubled = format!("twice{} decimal(12,2) GENERATED ALWAYS AS ({name} * 2) STORED", self.number);
        [format!("{name} {}{null}{default}", self.data_type)]
            .into_iter()
            .chain((self.doubled && !self.is_text()).then_some(doubled))
            .collect()
    }

    fn constraints(&self, dialect: Dialect) -> impl Iterator<Item = String> {
        let name = identifier(&self.name, dialect);
        let rule = if self.is_text() { "NOT IN ('a', 'b')" } else { "BETWEEN 1 AND 99999" };
        let unique = self.unique.then(|| format!("UNIQUE ({name})"));
        unique.into_iter().chain(self.checked.then(|| format!("CHECK ({name} {rule})")))
    }

    fn index_and_views(&self, table: &str, dialect: Dialect) -> String {
        let (name, number) = (identifier(&self.name, dialect), self.number);
        let index = match self.index {
            0 => None,
            1 => Some(format!("({name})")),
            2 if dialect != Dialect::MariaDb => Some(format!("(id) WHERE {name} IS NOT NULL")),
            _ => Some(format!("({name} DESC, id)")),
        };
        let views = format!(
            "CREATE VIEW view{number} AS SELECT id, {name} AS shown FROM {table};\n\
             CREATE VIEW outer{number} AS SELECT * FROM view{number} WHERE id > 1;\n"
        );
        let index = index.map(|shape| format!("CREATE INDEX index{number} ON {table} {shape};\n"));
        index.into_iter().chain(self.in_view.then_some(views)).collect()
    }
}
