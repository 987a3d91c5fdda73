//! Copying and pasting. Other programs get the tables as DDL, and DDL from them becomes tables.

use crowfoot_schema::{Point, Progress, Schema, TableId};
use crowfoot_workspace::Import;
use crowfoot_workspace::edit::{Command, OnSheet, copy_tables, in_few_words, paste_tables};
use rustc_hash::FxHashMap;

use crate::App;
use crate::edits::Edited;

/// What was last copied here. It counts for as long as the system's clipboard holds its text.
#[derive(Clone)]
pub struct Clip {
    text: String,
    schema: Schema,
    /// From the top left corner of them all.
    offsets: FxHashMap<TableId, Point>,
}

impl Clip {
    /// With no place given, the tables go where there is room.
    fn paste(&self, sheet: &mut OnSheet, at: Option<Point>) -> Edited {
        let before = sheet.diagram.schema.clone();
        let pasted = paste_tables(&mut sheet.diagram.schema, &self.schema)?;
        sheet.adopt(&before);
        for (original, copy) in &pasted {
            if let Some((at, offset)) = at.zip(self.offsets.get(original)) {
                sheet.place(*copy, Point::new(at.x + offset.x, at.y + offset.y))?;
            }
        }
        let copies: Vec<_> = pasted.into_iter().map(|(_, copy)| copy).collect();
        Ok(format!("Paste {}", in_few_words(&sheet.diagram.schema, &copies, 0)))
    }
}

/// SQL that cannot run on this diagram may still stand alone, in another dialect or with taken names.
fn paste_sql(sheet: &mut OnSheet, sql: &str) -> Edited {
    sheet.apply(Command::Sql { sql: sql.to_owned() }).or_else(|refusal| {
        let options = crowfoot_source::Options { strict: true, ..Default::default() };
        let schema = crowfoot_source::read_sql("the clipboard", sql, &options).map_err(|_| refusal)?.diagram.schema;
        Clip { text: String::new(), schema, offsets: FxHashMap::default() }.paste(sheet, None)
    })
}

impl App {
    pub(super) fn copy(&mut self) -> Option<()> {
        let view = self.view()?;
        let cards: Vec<_> = view.carried_cards().into_iter().filter_map(|id| view.picture().card(id)).collect();
        let corner = crowfoot_layout::Rect::around(cards.iter().map(|card| card.rect))?.min;
        let offsets = cards
            .iter()
            .map(|card| (card.id, Point::new(card.rect.min.x - corner.x, card.rect.min.y - corner.y)))
            .collect();
        let schema = copy_tables(&view.diagram().schema, &view.carried_cards());
        if schema.tables.is_empty() {
            self.complain("a view cannot be copied; the inspector has its SQL");
            return None;
        }
        let text = crowfoot_plan::write(&schema);
        self.copy_text(text.clone(), &format!("Copied {}", crate::kit::counted(schema.tables.len(), "table")));
        self.clip = Some(Clip { text, schema, offsets });
        Some(())
    }

    /// With no diagram open, the SQL becomes one.
    pub(super) fn paste(&mut self, text: String) -> Option<()> {
        let Some(view) = self.view() else {
            let author = self.author.clone();
            self.open_with("Reading the clipboard", move |workspace, progress| {
                let loaded = crowfoot_source::read_sql("Pasted", &text, &Default::default())?;
                Ok(workspace.import(Import::from(loaded), &author, None, progress)?.id)
            });
            return None;
        };
        let is_free = |at: &Point| view.picture().cards_in(crowfoot_layout::Rect::spanning(*at, *at)).next().is_none();
        let at = view.pointer.filter(is_free).filter(|_| self.tab().is_some_and(|tab| tab.focus.is_none()));
        let clip = self.clip.clone().filter(|clip| clip.text.lines().eq(text.lines()));
        let paste = move |sheet: &mut OnSheet, _: &Progress| match clip {
            Some(clip) => clip.paste(sheet, at),
            None => paste_sql(sheet, &text),
        };
        self.edit_slowly("Pasting", paste, Self::report);
        Some(())
    }

    pub(super) fn duplicate(&mut self) -> Option<()> {
        let cards = self.view()?.carried_cards();
        let duplicate = move |sheet: &mut OnSheet, _: &Progress| match cards[..] {
            [table] => sheet.apply(Command::DuplicateTable { table: table.into() }),
            _ => {
                let schema = copy_tables(&sheet.diagram.schema, &cards);
                Clip { text: String::new(), schema, offsets: FxHashMap::default() }.paste(sheet, None)?;
                Ok(format!("Duplicate {}", in_few_words(&sheet.diagram.schema, &cards, 0)))
            }
        };
        self.edit_slowly("Duplicating", duplicate, Self::report);
        Some(())
    }
}
