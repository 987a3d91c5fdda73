//! A DBML table: its columns, partials, indexes and checks.

use crowfoot_schema::{Column, DataType, Dialect, Name, QualifiedName, TypeFamily};
use crowfoot_sql::statement::{IndexDefinition, KeyDefinition, PartDefinition, PartTarget, Rule};
use rustc_hash::FxHashMap;

use super::{Element, Reader, dotted, split_settings, text_setting};
use crate::tree::{Line, Node, items, words};

/// What is added once the table exists, so that one faulty part does not lose the rest.
#[derive(Default)]
struct Parts {
    primary_key: Vec<Name>,
    rules: Vec<(usize, Option<Name>, Rule)>,
    indexes: Vec<(usize, IndexDefinition)>,
}

impl<'a> Reader<'a> {
    pub(super) fn read_table(&mut self, element: &Element<'a>) -> Result<(), String> {
        let (name, alias) = match element.heading {
            [name @ .., keyword, alias] if keyword.is_word("as") => (name, alias.text()),
            name => (name, None),
        };
        let table = self.qualified(element.line, name)?;
        self.aliases.extend(alias.map(|alias| (alias, table.clone())));
        let mut comment = text_setting(element.settings, "note");
        let (mut columns, mut parts) = (Vec::new(), Parts::default());
        for line in self.with_partials(element.body) {
            let nested = Element::of(line);
            match nested.kind.as_str() {
                _ if is_column(line) => self.attempt(line.number, |reader| {
                    columns.push(reader.read_column(&table, line, &mut parts)?);
                    Ok(())
                }),
                "indexes" => nested
                    .body
                    .iter()
                    .for_each(|line| self.attempt(line.number, |reader| reader.read_index(line, &mut parts))),
                "checks" => nested
                    .body
                    .iter()
                    .for_each(|line| self.attempt(line.number, |reader| reader.read_check(line, &mut parts))),
                "note" => comment = nested.as_note(),
                "records" => {}
                _ => self.report(line.number, "a table holds only columns, indexes, checks and a note"),
            }
        }
        self.builder.create_table(self.place(element.line), &table, columns, comment.map(str::to_owned));
        let has_key = parts.rules.iter().any(|(.., rule)| matches!(rule, Rule::PrimaryKey(_)));
        if !parts.primary_key.is_empty() && !has_key {
            parts.rules.insert(0, (element.line, None, Rule::PrimaryKey(KeyDefinition::new(parts.primary_key))));
        }
        for (line, name, rule) in parts.rules {
            self.builder.constrain(self.place(line), &table, name, rule);
        }
        for (line, index) in parts.indexes {
            self.builder.index(self.place(line), &table, index);
        }
        Ok(())
    }

    /// Puts each partial in its place. The table's own column wins over a partial's, and a later
    /// partial's over an earlier one's.
    fn with_partials(&mut self, body: &'a [Line<'a>]) -> Vec<&'a Line<'a>> {
        let mut lines = Vec::new();
        for line in body {
            match line.nodes.as_slice() {
                [Node::Symbol('~'), name] => match name.text().and_then(|name| self.partials.get(name)) {
                    Some(partial) => lines.extend(partial.body.iter().map(|line| (false, line))),
                    None => self.report(line.number, "there is no TablePartial of this name"),
                },
                _ => lines.push((true, line)),
            }
        }
        let name = |line: &'a Line<'a>| line.nodes.first().filter(|_| is_column(line))?.text();
        let mut winners = FxHashMap::default();
        for (at, &(is_own, line)) in lines.iter().enumerate() {
            let winner = winners.entry(name(line)).or_insert((is_own, at));
            *winner = (is_own, at).max(*winner);
        }
        let wins = |at, is_own, line| is_own || name(line).is_none() || winners.get(&name(line)) == Some(&(false, at));
        lines
            .into_iter()
            .enumerate()
            .filter(|&(at, (is_own, line))| wins(at, is_own, line))
            .map(|(_, (_, line))| line)
            .collect()
    }

    fn read_column(&mut self, table: &QualifiedName, line: &'a Line<'a>, parts: &mut Parts) -> Result<Column, String> {
        let (mut nodes, settings) = split_settings(&line.nodes);
        let mut settings: Vec<_> = items(settings).collect();
        // `pk` and `unique` may also stand bare after the type.
        while let [rest @ .., last] = nodes
            && rest.len() >= 2
            && (last.is_word("pk") || last.is_word("unique"))
        {
            settings.push((None, std::slice::from_ref(last)));
            nodes = rest;
        }
        let Some((name, type_nodes @ [_, ..])) =
            nodes.split_first().and_then(|(name, rest)| Some((name.text()?, rest)))
        else {
            return Err("a column needs a name and a type".to_owned());
        };
        let mut column = Column::new(name, self.column_type(line.number, type_nodes)?);
        for (key, value) in settings {
            self.attempt(line.number, |reader| {
                match (key.unwrap_or_else(|| words(value)).as_str(), value) {
                    ("pk" | "primary key", _) => {
                        column.nullable = false;
                        parts.primary_key.push(name.into());
                    }
                    ("null", _) => column.nullable = true,
                    ("not null", _) => column.nullable = false,
                    ("unique", _) => parts.rules.push((line.number, None, Rule::Unique(KeyDefinition::new([name])))),
                    ("increment", _) => reader.number_automatically(&mut column),
                    ("note", [text]) => column.comment = text.text().map(str::to_owned),
                    ("default", _) => column.default = reader.default_value(value)?,
                    ("check", [Node::Code(code)]) => {
                        parts.rules.push((line.number, None, Rule::Check(reader.builder.expression(code)?)))
                    }
                    ("ref", _) => reader.collect_inline_reference(line.number, table, name, value),
                    // Any other key with a string is the author's own metadata.
                    (_, [Node::Text(_) | Node::Quoted(_)]) => {}
                    (other, _) => return Err(format!("{other:?} is not a column setting")),
                }
                Ok(())
            });
        }
        Ok(column)
    }

    fn number_automatically(&self, column: &mut Column) {
        if !column.data_type.base().ends_with("serial") {
            if column.data_type.family() != TypeFamily::Integer && self.builder.dialect == Dialect::Postgres {
                column.data_type = DataType::new("integer");
            }
            (column.identity, column.nullable) = (Some(Box::default()), false);
        }
    }

    fn column_type(&mut self, line: usize, nodes: &[Node]) -> Result<DataType, String> {
        let text = type_text(nodes).ok_or("this is not a type; a column's settings go in [brackets]")?;
        let element = text.trim_end_matches("[]");
        let (schema, name) = element
            .split_once('.')
            .filter(|_| !element.contains('('))
            .map_or((None, element), |(schema, name)| (Some(schema), name));
        Ok(match self.enums.get(&self.builder.qualify(self.place(line), schema, name)) {
            Some(named) => DataType::new(&format!("{named}{}", &text[element.len()..])),
            None => self.builder.data_type(&text),
        })
    }

    fn default_value(&self, value: &[Node]) -> Result<Option<String>, String> {
        let is_number = |word: &str| word.parse::<f64>().is_ok_and(f64::is_finite);
        Ok(Some(match value {
            [null] if null.is_word("null") => return Ok(None),
            [Node::Code(code)] => self.builder.expression(code)?,
            [Node::Word(number)] if is_number(number) => (*number).to_owned(),
            [Node::Symbol(sign @ ('-' | '+')), Node::Word(number)] if is_number(number) => format!("{sign}{number}"),
            [truth] if truth.is_word("true") || truth.is_word("false") => self.builder.boolean(truth.is_word("true")),
            [text] | [.., Node::Symbol('.'), text] if let Some(text) = text.text() => self.builder.literal(text),
            _ => return Err("a default is a number, a 'string' or an `expression`".to_owned()),
        }))
    }

    fn read_check(&mut self, line: &Line, parts: &mut Parts) -> Result<(), String> {
        let ([Node::Code(code)], settings) = split_settings(&line.nodes) else {
            return Err("a check is an expression in backticks".to_owned());
        };
        parts.rules.push((
            line.number,
            text_setting(settings, "name").map(Name::from),
            Rule::Check(self.builder.expression(code)?),
        ));
        Ok(())
    }

    fn read_index(&mut self, line: &Line, parts: &mut Parts) -> Result<(), String> {
        let (targets, settings) = split_settings(&line.nodes);
        let targets = if let [Node::Round(list)] = targets { list } else { targets };
        let part = |(_, target): (_, &[Node])| match (target, dotted(target)) {
            ([Node::Code(code)], _) => Ok(PartDefinition::new(PartTarget::Expression(self.builder.expression(code)?))),
            (_, Some((None, column))) => Ok(PartDefinition::column(column)),
            _ => Err("an index lists columns, or expressions in backticks".to_owned()),
        };
        let targets = items(targets).map(part).collect::<Result<_, _>>()?;
        let name = text_setting(settings, "name").map(Name::from);
        let has_flag = |flag| items(settings).any(|(key, value)| key.is_none() && words(value) == flag);
        if has_flag("pk") {
            parts.rules.push((
                line.number,
                name,
                Rule::PrimaryKey(KeyDefinition { parts: targets, ..KeyDefinition::default() }),
            ));
        } else {
            let method =
                text_setting(settings, "type").map(Name::from_str_to_lowercase).filter(|method| method != "btree");
            let comment = text_setting(settings, "note").map(str::to_owned);
            let index = IndexDefinition {
                name,
                parts: targets,
                unique: has_flag("unique"),
                method,
                comment,
                ..IndexDefinition::default()
            };
            parts.indexes.push((line.number, index));
        }
        Ok(())
    }
}

/// A column may be called `note` or `indexes`; only a block or a colon makes a line something else.
fn is_column(line: &Line) -> bool {
    !matches!(line.nodes.as_slice(), [.., Node::Block(_)] | [_, Node::Symbol(':'), ..])
}

fn type_text(nodes: &[Node]) -> Option<String> {
    let mut text = String::new();
    for node in nodes {
        match node {
            Node::Word(_) | Node::Quoted(_) => {
                text.extend(text.ends_with(|last: char| last.is_alphanumeric() || last == ')').then_some(' '));
                text.push_str(node.text()?);
            }
            Node::Text(label) => text.push_str(&format!("'{}'", label.replace('\'', "''"))),
            Node::Symbol(symbol @ ('.' | ',' | '-' | '<' | '>')) => text.push(*symbol),
            Node::Round(inner) => text.push_str(&format!("({})", type_text(inner)?)),
            Node::Square(_) => text.push_str("[]"),
            _ => return None,
        }
    }
    Some(text)
}
