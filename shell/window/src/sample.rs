//! The bundled shop, which a first run opens.

use crowfoot_schema::{DiagramId, Dialect, Progress};
use crowfoot_workspace::edit::{self, Command};
use crowfoot_workspace::{Author, Import, Workspace};

pub const SAMPLE_NAME: &str = "Sample shop";
const SQL: &str = include_str!("../../sample/shop.sql");
const GROUPS: [(&str, &str); 4] = [
    ("Customers", "countries customers customer_profiles addresses carts cart_items"),
    ("Catalogue", "brands categories products product_variants product_images tags product_tags reviews"),
    ("Orders", "coupons orders order_items order_events order_totals payments refunds"),
    ("Fulfilment", "warehouses stock_levels carriers shipments shipment_items"),
];

pub fn sample() -> anyhow::Result<Import> {
    let options = crowfoot_source::Options { dialect: Some(Dialect::Postgres), ..Default::default() };
    let mut diagram = crowfoot_source::read_sql(SAMPLE_NAME, SQL, &options)?.diagram;
    for (name, tables) in GROUPS {
        let tables = Some(tables.split(' ').map(Into::into).collect());
        edit::apply(&mut diagram, Command::SetGroup { name: name.to_owned(), tables, colour: None, rename_to: None })?;
    }
    Ok(Import::new(diagram))
}

/// Stores the sample, unless it is there from before.
pub fn store_sample(workspace: &Workspace, progress: &Progress) -> anyhow::Result<DiagramId> {
    workspace.find(SAMPLE_NAME).or_else(|_| Ok(workspace.import(sample()?, &Author::person(), None, progress)?.id))
}
