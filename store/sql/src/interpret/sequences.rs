//! Sequences, and the `serial` and identity columns that draw on them.

use crowfoot_schema::*;

use super::find::Target;
use super::{Interpreter, Result, unless};
use crate::search::spelled;
use crate::statement::{ObjectName, SequenceSetting};
use crate::{ErrorKind, postgres, quote};

impl Interpreter {
    pub(super) fn create_sequence(
        &mut self,
        name: &QualifiedName,
        if_not_exists: bool,
        settings: &[SequenceSetting],
    ) -> Result {
        let name = self.place(name, false)?;
        if let Err(refusal) = self.expect_free_relation(&name) {
            return unless(if_not_exists, refusal);
        }
        let id = SequenceId::random();
        self.schema.sequences.insert(Sequence {
            id,
            name,
            options: SequenceOptions::default(),
            owned_by: None,
            comment: None,
        });
        self.configure_sequence(id, settings)
    }

    pub(super) fn alter_sequence(
        &mut self,
        name: &QualifiedName,
        if_exists: bool,
        settings: &[SequenceSetting],
    ) -> Result {
        match self.object(&ObjectName::Sequence(name.clone()), if_exists)? {
            Some(Target::Sequence(id)) => return self.configure_sequence(id, settings),
            Some(Target::Identity(table, column)) => self.alter_identity(table, column, None, settings),
            _ => {}
        }
        Ok(())
    }

    fn configure_sequence(&mut self, id: SequenceId, settings: &[SequenceSetting]) -> Result {
        let mut owner = None;
        for setting in settings {
            match setting {
                SequenceSetting::OwnedBy(Some((table, column))) => {
                    let table = self.relation_named(table)?;
                    owner = Some(Some((table.id, self.column_of(&table, column)?.id)));
                }
                SequenceSetting::OwnedBy(None) => owner = Some(None),
                _ => {}
            }
        }
        let is_postgres = self.is_postgres();
        self.schema.sequences.update(id, |sequence| {
            sequence.owned_by = owner.unwrap_or(sequence.owned_by);
            settings.iter().for_each(|setting| setting.apply_to(&mut sequence.options));
            if is_postgres {
                let data_type = sequence.options.data_type.take_if(|it| it.as_str() == "bigint");
                let data_type = data_type.or(sequence.options.data_type.clone()).unwrap_or_default();
                forget_defaults(&mut sequence.options, &data_type);
            }
        });
        Ok(())
    }

    fn sequence_name(&self, table: &Table, column: &Column) -> QualifiedName {
        let place = table.name.schema.as_deref();
        let is_taken = |name: &str| self.any_relation_at(place, name).is_some();
        QualifiedName::new(place, &postgres::default_name(&table.name.name, &column.name, "seq", &is_taken))
    }

    pub(super) fn make_serial(&mut self, table: &Table, column: &Column, integer: DataType) {
        let (name, dialect) = (self.sequence_name(table, column), self.dialect());
        let default = format!("nextval({}::regclass)", quote::literal(&spelled(&name, dialect), dialect));
        let data_type = Some(integer.clone()).filter(|integer| integer.as_str() != "bigint");
        let (options, owned_by) = (SequenceOptions { data_type, ..Default::default() }, Some((table.id, column.id)));
        self.schema.sequences.insert(Sequence { id: SequenceId::random(), name, options, owned_by, comment: None });
        self.edit_column(table.id, column.id, |it| {
            (it.data_type, it.default, it.nullable) = (integer, Some(default), false)
        });
    }

    pub(super) fn make_identity(&mut self, table: &Table, column: &Column, identity: &Identity) -> Result {
        if column.data_type.family() != TypeFamily::Integer {
            let message = format!("identity column \"{}\" must be smallint, integer or bigint", column.name);
            self.object_to(ErrorKind::InvalidDefinition.because(message))?;
        }
        let mut identity = identity.clone();
        identity.sequence_name = Some(match identity.sequence_name {
            Some(name) => QualifiedName { schema: table.name.schema.clone(), ..name },
            None => self.sequence_name(table, column),
        });
        identity.sequence.data_type = None;
        forget_defaults(&mut identity.sequence, &column.data_type);
        self.edit_column(table.id, column.id, |it| (it.identity, it.nullable) = (Some(Box::new(identity)), false));
        Ok(())
    }

    pub(super) fn alter_identity(
        &mut self,
        table: TableId,
        column: ColumnId,
        always: Option<bool>,
        settings: &[SequenceSetting],
    ) {
        self.edit_column(table, column, |column| {
            let Some(identity) = &mut column.identity else { return };
            identity.always = always.unwrap_or(identity.always);
            settings.iter().for_each(|setting| setting.apply_to(&mut identity.sequence));
            identity.sequence.data_type = None;
            forget_defaults(&mut identity.sequence, &column.data_type);
        });
    }
}

/// Clears each option that has the value PostgreSQL would give it anyway.
fn forget_defaults(options: &mut SequenceOptions, data_type: &DataType) {
    let highest = match data_type.as_str() {
        "smallint" => i16::MAX.into(),
        "integer" => i32::MAX.into(),
        _ => i64::MAX,
    };
    let ascends = options.increment.is_none_or(|increment| increment > 0);
    let (min, max) = if ascends { (1, highest) } else { (-highest - 1, -1) };
    let start = if ascends { options.min.unwrap_or(min) } else { options.max.unwrap_or(max) };
    let SequenceOptions { start: own_start, increment, min: own_min, max: own_max, cache, .. } = options;
    for (option, default) in [(own_start, start), (increment, 1), (own_min, min), (own_max, max), (cache, 1)] {
        option.take_if(|value| *value == default);
    }
}
