//! DBML's references, inline or on their own.

use crowfoot_schema::{Action, Column, Name, QualifiedName};
use crowfoot_sql::statement::{self, KeyDefinition, Rule};

use super::{Element, Reader, split_settings};
use crate::declared::{Relation, column_like};
use crate::tree::{Node, items, value_of, words};

/// It waits until every table and alias is known.
pub(super) struct Reference<'a> {
    line: usize,
    name: Option<Name>,
    /// The column on which it is written, if it is inline. `nodes` then starts with the operator.
    inline: Option<End>,
    nodes: &'a [Node<'a>],
    settings: &'a [Node<'a>],
}

#[derive(Clone)]
struct End {
    table: QualifiedName,
    columns: Vec<Name>,
}

impl<'a> Reader<'a> {
    pub(super) fn collect_inline_reference(
        &mut self,
        line: usize,
        table: &QualifiedName,
        column: &str,
        nodes: &'a [Node<'a>],
    ) {
        let inline = Some(End { table: table.clone(), columns: vec![column.into()] });
        self.references.push(Reference { line, name: None, inline, nodes, settings: &[] });
    }

    pub(super) fn collect_references(&mut self, element: &Element<'a>) {
        let name = element.heading.first().and_then(Node::text).map(Name::from);
        let short = element.heading.iter().position(|node| *node == Node::Symbol(':'));
        let short = short.map(|colon| (element.line, (&element.heading[colon + 1..], element.settings)));
        if short.is_none() && element.body.is_empty() {
            self.report(element.line, "a reference is written Ref: child.column > parent.column");
        }
        let long = element.body.iter().map(|line| (line.number, split_settings(&line.nodes)));
        for (line, (nodes, settings)) in short.into_iter().chain(long) {
            let name = name.clone().filter(|_| element.body.len() <= 1);
            self.references.push(Reference { line, name, inline: None, nodes, settings });
        }
    }

    pub(super) fn read_references(&mut self) {
        for reference in std::mem::take(&mut self.references) {
            self.attempt(reference.line, |reader| reader.read_reference(reference));
        }
    }

    fn read_reference(&mut self, reference: Reference) -> Result<(), String> {
        let Reference { line, name, inline, nodes, settings } = reference;
        let is_operator = |node: &Node| matches!(node, Node::Symbol('<' | '>' | '-' | '?'));
        let (left, rest) = nodes.split_at(nodes.iter().position(is_operator).ok_or("a reference needs <, >, - or <>")?);
        let (operator, right) = rest.split_at(rest.iter().take_while(|node| is_operator(node)).count());
        let is_inline = inline.is_some();
        let (left, right) = (inline.map_or_else(|| self.end(line, left), Ok)?, self.end(line, right)?);
        let (child, parent) = match ['<', '>'].map(|symbol| operator.contains(&Node::Symbol(symbol))) {
            [true, true] => return self.link_table(line, [left, right]),
            [false, true] => (left, right),
            // In a one-to-one, the key is on the column that has the reference, or else on the second.
            [false, false] if is_inline => (left, right),
            _ => (right, left),
        };
        let action = |key| match value_of(settings, key).map(words) {
            Some(text) => Action::from_words(&text).ok_or(format!("{text:?} is not an action on {key}")),
            None => Ok(Action::NoAction),
        };
        let mut relation = self.relation(line, child, parent);
        relation.name = name;
        (relation.reference.on_delete, relation.reference.on_update) = (action("delete")?, action("update")?);
        relation.is_virtual = items(settings).any(|(_, value)| words(value) == "inactive");
        self.builder.relate(relation);
        Ok(())
    }

    fn relation(&self, line: usize, child: End, parent: End) -> Relation<'a> {
        let reference = statement::Reference {
            columns: child.columns,
            parent: parent.table,
            parent_columns: parent.columns,
            ..Default::default()
        };
        Relation { place: self.place(line), child: child.table, name: None, reference, is_virtual: false }
    }

    /// `table.column` or `table.(a, b)`.
    fn end(&mut self, line: usize, nodes: &[Node]) -> Result<End, String> {
        let [table @ .., Node::Symbol('.'), last] = nodes else {
            return Err("each end of a reference is table.column".to_owned());
        };
        let columns = if let Node::Round(list) = last { list.as_slice() } else { std::slice::from_ref(last) };
        Ok(End {
            table: self.table_name(line, table)?,
            columns: columns.iter().filter_map(Node::text).map(Name::from).collect(),
        })
    }

    /// A many-to-many becomes the table that DBML's own SQL export makes for it.
    fn link_table(&mut self, line: usize, ends: [End; 2]) -> Result<(), String> {
        let mut link = QualifiedName {
            name: format!("{}_{}", ends[0].table.name, ends[1].table.name).into(),
            ..ends[0].table.clone()
        };
        while self.builder.table(&link).is_some() {
            link.name.push_str("_link");
        }
        let (mut columns, mut relations) = (Vec::<Column>::new(), Vec::new());
        for parent in ends {
            let mut child = End { table: link.clone(), columns: Vec::new() };
            for original in self.builder.columns(&parent.table, &parent.columns)? {
                let mut column = column_like(&format!("{}_{}", parent.table.name, original.name), original);
                column.name.extend(columns.iter().any(|other| other.name == column.name).then_some("_2"));
                child.columns.push(column.name.clone());
                columns.push(column);
            }
            relations.push(self.relation(line, child, parent));
        }
        let key = Rule::PrimaryKey(KeyDefinition::new(columns.iter().map(|column| &column.name)));
        self.builder.create_table(self.place(line), &link, columns, None);
        self.builder.constrain(self.place(line), &link, None, key);
        relations.into_iter().for_each(|relation| self.builder.relate(relation));
        Ok(())
    }
}
