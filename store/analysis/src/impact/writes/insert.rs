//! `INSERT`, and the rows of `CREATE TABLE AS`.

use std::sync::Arc;

use crowfoot_schema::{Column, Dialect, Name, QualifiedName, Table, TypeFamily};
use crowfoot_sql::phrase::Phrase;
use itertools::Itertools;

use super::triggers::Event;
use crate::impact::evidence::{Note, Test};
use crate::impact::model::{Addition, Assignment, Content, Frame, Nulls, Rows, Told, casts};
use crate::impact::walk::Analyser;

/// The most rows of a `VALUES` list that are modelled. SQLite joins no more than 500 queries.
const MOST_VALUES: usize = 400;

impl Analyser<'_> {
    pub fn insert(
        &mut self,
        table: &Arc<Table>,
        frame: Frame,
        names: &[Name],
        source: &str,
        on_conflict: Option<&str>,
    ) {
        self.note_write(table);
        let skips_generated = |column: &&Column| column.generated.is_none() || self.dialect != Dialect::Sqlite;
        let mut columns = match names {
            [] => table.columns.iter().filter(skips_generated).collect_vec(),
            names => names.iter().filter_map(|name| table.column_named(name, self.dialect)).collect(),
        };
        let source = self.phrase(source).bare();
        let listed = source.after("values|value").map(|it| it.groups().iter().map(|row| row.split(",")).collect_vec());
        let listed = listed.or(source.after("default values").map(|_| vec![Vec::new()]));
        let count = listed.as_ref().map(Vec::len);
        let given = match listed {
            Some(listed) => self.listed_rows(table, &mut columns, frame, &listed, names.is_empty()),
            None => self.selected_rows(table, &mut columns, frame, source, names.is_empty()),
        };
        if given.is_empty() {
            return;
        }
        let touched = if count.is_some() {
            Test::Always
        } else {
            self.any_row(&format!("rows inserted into {}", self.table_words(table)), &given, Frame::PLAIN, None)
        };
        if self.dialect == Dialect::Postgres {
            let test = touched.raising().presumed_if(self.is_total(source.after("select").unwrap_or(source)));
            self.report(
                Note::failure("22000", format!("the rows for {} cannot be computed", self.table_words(table)))
                    .on(table.id)
                    .when(test),
            );
        }
        let mut changed = table.columns.iter().map(|column| column.id).collect_vec();
        let rows = self.completed(table, &columns, &given, count);
        let rows = self.fire_before(table, Event::Insert, rows, &touched, &mut changed);
        let mut rows = self.with_generated(table, rows, &mut changed, None);
        if let Some(clause) = on_conflict {
            rows = self.without_conflicts(table, frame, rows, self.phrase(clause));
        }
        self.require_some_partition(table, &rows, None);
        let members =
            self.interpreter.family(table.id, self.is_partitioned(table)).into_iter().filter_map(|id| self.table(id));
        for member in members.filter(|it| !self.is_partitioned(it)).collect_vec() {
            let own = match self.path_condition(&member) {
                _ if member.id == table.id => rows.clone(),
                Ok(inside) => self.filtered(&rows, Frame::PLAIN, &inside, &[]),
                Err(reason) => rows.clone().untold(&reason),
            };
            self.append(&member, &own, &touched);
        }
    }

    fn append(&mut self, table: &Arc<Table>, rows: &Rows, touched: &Test) {
        self.note_write(table);
        self.state.inserted.insert(table.id);
        let (old, changed) = (self.own_rows(table.id), table.columns.iter().map(|column| column.id).collect_vec());
        let marked = |rows: &Rows, hit: &str| {
            let mut rows = rows.clone();
            rows.columns.insert(crate::impact::model::HIT.into(), Content { sql: Ok(hit.into()), ..Content::hidden() });
            rows
        };
        let new = marked(rows, "1");
        let all = self.united(&marked(&self.no_rows(table), "0"), &[marked(&old, "0"), new.clone()]);
        let hit = self.is_hit(true);
        self.require_of_each(table, &changed, &new, Some(&hit));
        self.require_of_all(table, &changed, &all);
        self.set_rows(table.id, all);
        self.require_references(table, &changed, &new, touched);
        self.fire(table, Event::Insert, &new, &[], touched);
    }

    pub(super) fn require_some_partition(&mut self, table: &Table, rows: &Rows, among: Option<&str>) {
        if !self.is_partitioned(table) && table.partition_of.is_none() {
            return;
        }
        let leaves = self
            .interpreter
            .family(table.id, true)
            .into_iter()
            .filter_map(|id| self.table(id))
            .filter(|it| !self.is_partitioned(it))
            .collect_vec();
        let inside =
            leaves.iter().map(|leaf| self.path_condition(leaf)).chain([Ok("false".into())]).collect::<Told<Vec<_>>>();
        let what = format!("rows for which {} has no partition", self.table_words(table));
        self.require_bound(table, inside.map(|all| all.join(" OR ")), rows, among, &what);
    }

    /// Reports a list of values that is not as long as the list of columns, which is cut to fit.
    fn match_lengths(&mut self, table: &Table, columns: &mut Vec<&Column>, values: usize, is_implied: bool) {
        let may_be_short = is_implied && (self.dialect == Dialect::Postgres || values == 0);
        if (values > columns.len() || (values < columns.len() && !may_be_short)) && !self.has_lost_track {
            let message =
                format!("{values} values do not match {} columns of {}", columns.len(), self.table_words(table));
            self.report(Note::failure("42601", message).on(table.id));
        }
        columns.truncate(values);
    }

    fn listed_rows(
        &mut self,
        table: &Table,
        columns: &mut Vec<&Column>,
        frame: Frame,
        listed: &[Vec<Phrase>],
        is_implied: bool,
    ) -> Rows {
        self.match_lengths(table, columns, listed.first().map_or(0, Vec::len), is_implied);
        let none = Rows { columns: Default::default(), ..self.no_rows(table) };
        let mut contents = Vec::new();
        let mut selects = vec![Vec::new(); listed.len()];
        for (at, column) in columns.iter().enumerate() {
            let default = self.default_of(column).filter(|_| !self.is_numbered(table, column)).unwrap_or("NULL".into());
            let values = listed
                .iter()
                .map(|row| row.get(at).copied().filter(|it| !it.is("default")).unwrap_or(self.phrase(&default)))
                .collect_vec();
            listed
                .iter()
                .filter_map(|row| row.get(at))
                .for_each(|&value| self.check_value(table, column, value, &none));
            let fit = values.iter().all(|&value| self.fits(value, &none, &column.data_type));
            // PostgreSQL gives each column of a union one type, so each value gets the column's, without its limits.
            let to = casts::underlying(self.schema(), &column.data_type);
            let loose = match to.family() {
                _ if fit || to.is_array() => to.to_string(),
                TypeFamily::Text => "text".into(),
                TypeFamily::Integer | TypeFamily::Decimal => "numeric".into(),
                _ => to.to_string(),
            };
            let written = |value: &Phrase| {
                if self.dialect == Dialect::Postgres && !loose.is_empty() {
                    format!("CAST({} AS {loose})", value.text)
                } else {
                    value.text.to_owned()
                }
            };
            let check = |value: &Phrase| {
                if self.is_constant(*value) {
                    Ok(())
                } else {
                    self.translate(&format!("{} SELECT {}", frame.with, written(value)), &[]).map(drop)
                }
            };
            let sql = values.iter().take(MOST_VALUES).try_for_each(check).map(|()| String::new());
            selects
                .iter_mut()
                .zip(&values)
                .filter(|_| sql.is_ok())
                .for_each(|(select, value)| select.push(written(value)));
            let data_type = if fit {
                column.data_type.clone()
            } else if self.dialect == Dialect::Postgres {
                crowfoot_schema::DataType::new(&loose)
            } else {
                Default::default()
            };
            let nulls =
                values.iter().map(|&value| self.nulls_of(value, &none)).reduce(Nulls::mixed_with).unwrap_or_default();
            let is_distinct = values.len() == 1
                || values.iter().all(|it| it.number().is_some()) && values.iter().map(|it| it.text).all_unique();
            contents.push((
                self.key(&column.name),
                Content {
                    sql,
                    nulls,
                    is_distinct: is_distinct && self.own_rows(table.id).is_empty(),
                    ..Content::of_type(data_type)
                },
            ));
        }
        let select =
            |values: &Vec<String>| format!("SELECT {}", if values.is_empty() { "1".into() } else { values.join(", ") });
        let query = match listed.len() <= MOST_VALUES {
            true => self.translate(&format!("{} {}", frame.with, selects.iter().map(select).join(" UNION ALL ")), &[]),
            false => Err(format!("it lists more than {MOST_VALUES} rows")),
        };
        self.step(query, contents)
    }

    fn selected_rows(
        &mut self,
        table: &Table,
        columns: &mut Vec<&Column>,
        frame: Frame,
        source: Phrase,
        is_implied: bool,
    ) -> Rows {
        let whole = source.after("table").map_or(source.text.to_owned(), |name| format!("SELECT * FROM {}", name.text));
        let source = self.phrase(&whole);
        let plain = source
            .after("select")
            .filter(|it| it.cut("union intersect except").is_none() && it.after("distinct").is_none());
        let (list, rest) =
            plain.and_then(|it| it.cut("from")).map_or((None, self.phrase("")), |(list, rest)| (Some(list), rest));
        let (only, is_whole) = self.only_table(rest, frame);
        let none = Rows { columns: Default::default(), ..self.no_rows(table) };
        if only.as_ref().is_some_and(Rows::is_empty)
            && rest.cut("group").is_none()
            && list.is_some_and(|list| !list.has("count max min sum"))
        {
            return none;
        }
        let is_star = |item: &Phrase| item.tokens().last().is_some_and(|it| it.is("*"));
        let items = list.map(|list| list.split(",")).filter(|items| only.is_some() || !items.iter().any(is_star)).map(
            |items| {
                let shown = || {
                    only.iter()
                        .flat_map(|rows| &rows.columns)
                        .filter(|(_, it)| !it.is_hidden)
                        .map(|(name, _)| self.quoted(name))
                };
                items
                    .iter()
                    .flat_map(|item| if is_star(item) { shown().collect_vec() } else { vec![item.text.to_owned()] })
                    .collect_vec()
            },
        );
        let context = format!("{} {whole}", frame.with);
        let Some(mut items) = items else {
            let content = Content {
                sql: Ok(String::new()),
                sources: self.sources_of(source, &context, &none),
                ..Content::of_type(Default::default())
            };
            return self.step(
                self.translate(&context, &[]),
                columns.iter().map(|column| (self.key(&column.name), content.clone())),
            );
        };
        self.match_lengths(table, columns, items.len(), is_implied);
        items.truncate(columns.len());
        let (rows, mut known, mut contents) = (only.as_ref().unwrap_or(&none), Vec::new(), Vec::new());
        for (item, column) in items.iter().zip(columns.iter()) {
            let value = self.phrase(item).before("as");
            self.check_value(table, column, value, rows);
            let sql =
                self.translate(&format!("{} SELECT {item} FROM {}", frame.with, rest.text), &[]).map(|_| String::new());
            known.extend(sql.is_ok().then_some(item));
            let copied = self.copied(value, rows);
            let fitting = self.fits(value, rows, &column.data_type) && copied.is_none();
            let content = Content {
                sql,
                nulls: self.nulls_of(value, rows),
                is_distinct: self.is_distinct(value) || copied.is_some_and(|it| it.is_distinct),
                sources: self.sources_of(value, &context, rows),
                keeps: copied.filter(|_| is_whole).map(|it| it.keeps.clone()).unwrap_or_default(),
                copy_of: copied.and_then(|it| it.copy_of),
                ..Content::of_type(if fitting {
                    column.data_type.clone()
                } else {
                    self.type_of(value, rows).unwrap_or_default()
                })
            };
            contents.push((self.key(&column.name), content));
        }
        let list = if known.is_empty() { "1".into() } else { known.into_iter().join(", ") };
        self.step(self.translate(&format!("{} SELECT {list} FROM {}", frame.with, rest.text), &[]), contents)
    }

    /// The rows of the one table that follows `FROM`, and whether the query gives all of them.
    fn only_table(&self, rest: Phrase, frame: Frame) -> (Option<Rows>, bool) {
        let from = rest.before("where group having order limit offset fetch");
        let words = from.tokens().filter(|it| !it.is("as")).collect_vec();
        let name = match words[..] {
            [name] | [name, _] => name.name().map(|name| QualifiedName { schema: None, name }),
            [schema, dot, name] | [schema, dot, name, _] if dot.is(".") => {
                name.name().map(|name| QualifiedName { schema: schema.name(), name })
            }
            _ => None,
        };
        let rows = name.filter(|_| frame.with.is_empty()).and_then(|name| self.rows_named(&name, false).ok());
        (rows, rest.cut("where group having limit offset fetch").is_none())
    }

    /// The given values in the types of their columns, with the other columns' defaults.
    fn completed(&mut self, table: &Table, listed: &[&Column], given: &Rows, count: Option<usize>) -> Rows {
        let mut additions = Vec::new();
        for column in table.columns.iter().filter(|column| column.generated.is_none()) {
            let name = self.key(&column.name);
            let own = given.columns.get(&name).filter(|_| listed.iter().any(|it| it.id == column.id));
            let number = self
                .is_numbered(table, column)
                .then(|| self.next_numbers(table, column, count.filter(|_| own.is_none())));
            let expression = match (own.map(|it| it.nulls), number) {
                (None | Some(Nulls::All), Some(number)) => {
                    let content = Content {
                        nulls: Nulls::None,
                        is_distinct: true,
                        is_numbered: true,
                        ..Content::of_type(column.data_type.clone())
                    };
                    additions.push(Addition {
                        name,
                        expression: number.map(|number| self.converted(&number, &column.data_type, true)),
                        content,
                    });
                    continue;
                }
                (Some(Nulls::Some), Some(Ok(number)))
                    if self.dialect != Dialect::Postgres && own.is_some_and(|it| it.copy_of.is_none()) =>
                {
                    format!("coalesce({}, {number})", self.quoted(&name))
                }
                (Some(_), _) => self.quoted(&name),
                (None, None) => self.default_of(column).unwrap_or("NULL".into()),
            };
            let mut addition = self.assigned(
                given,
                Frame::PLAIN,
                &Assignment { table, column, expression: &expression, condition: None, is_plain: false },
            );
            if self.is_numbered(table, column) && self.dialect != Dialect::Postgres {
                addition.content.nulls = Nulls::None;
            }
            additions.push(addition);
        }
        self.extended(given, Frame::PLAIN, additions)
    }
}
