//! Matches two trees, letting through the casts that an engine adds by itself.

use crowfoot_schema::{DataType, Dialect, TypeFamily, TypeKind};
use itertools::Itertools;

use super::tree::{Head, Node};
use super::{Scope, literal};

/// What a value is used for, which decides the casts that change nothing.
#[derive(Clone)]
enum Use {
    /// It is a result: a select item, or what a column of this type stores.
    Result(Option<DataType>),
    /// It is compared with a value of this type.
    Compared(Option<DataType>),
    /// It divides, or is divided by, a value of this type. Whole numbers divide differently.
    Divided(Option<DataType>),
    Operand,
}

/// A number of a lower rank becomes one of a higher rank unasked.
fn rank(data_type: &DataType) -> Option<usize> {
    let base = data_type.base();
    ["smallint", "integer", "bigint", "numeric", "real", "double precision"].iter().position(|known| *known == base)
}

impl Scope<'_> {
    pub(super) fn same_value(&self, old: &Node, new: &Node, target: Option<&DataType>) -> bool {
        self.same_node(old, new, &Use::Result(target.cloned()))
    }

    fn same_node(&self, old: &Node, new: &Node, usage: &Use) -> bool {
        let same_child = |(position, (old_child, new_child))| {
            let usage = self.use_of_child(new, position);
            self.same_node(old_child, new_child, &usage)
        };
        old.children.len() == new.children.len()
            && self.same_head(old, new, usage)
            && self.same_casts(old, new, usage)
            && old.children.iter().zip(&new.children).enumerate().all(same_child)
    }

    fn use_of_child(&self, parent: &Node, position: usize) -> Use {
        let other = || self.type_of(parent.children.get(position ^ 1)?);
        match (&parent.head, parent.operator()) {
            (_, Some("=" | "<>" | "<" | "<=" | ">" | ">=")) => Use::Compared(other()),
            (_, Some("/")) => Use::Divided(other()),
            (Head::Form(words), _) if words.contains("select ") && !words.contains(" union ") => Use::Result(None),
            _ => Use::Operand,
        }
    }

    fn same_head(&self, old: &Node, new: &Node, usage: &Use) -> bool {
        match (&old.head, &new.head) {
            // A name without its table is valid only where just one table has it.
            (Head::Column { table: old_table, name: old }, Head::Column { table: new_table, name: new }) => {
                self.new_name(old) == *new && (old_table.is_none() || new_table.is_none() || old_table == new_table)
            }
            (Head::Text(before), Head::Text(after)) | (Head::Number(before), Head::Number(after))
                if before == after =>
            {
                true
            }
            (Head::Text(before) | Head::Number(before), Head::Text(after) | Head::Number(after)) => {
                let implied = match usage {
                    Use::Result(other) | Use::Compared(other) => other.as_ref(),
                    Use::Divided(_) | Use::Operand => None,
                };
                match old.casts.first().or(new.casts.first()).or(implied) {
                    Some(data_type) => literal::same(before, after, &self.underlying(data_type), self.dialect()),
                    None => before == after && self.dialect() == Dialect::Postgres,
                }
            }
            (old, new) => old == new,
        }
    }

    /// The shorter chain must be the longer one without casts that change nothing.
    fn same_casts(&self, old: &Node, new: &Node, usage: &Use) -> bool {
        let (short, long) = if old.casts.len() < new.casts.len() { (old, new) } else { (new, old) };
        let mut written = short.casts.iter().peekable();
        let mut current =
            self.type_before_casts(if short.children.is_empty() && is_untyped(short) { short } else { new });
        for (position, cast) in long.casts.iter().enumerate() {
            let is_implied = || match (position, &short.head) {
                (0, _) if is_untyped(short) => self.fits_untyped(cast, usage),
                (0, Head::Number(digits)) if rank(cast).is_some() && !matches!(usage, Use::Divided(_)) => {
                    (cast.family() != TypeFamily::Integer || !digits.contains('.')) && is_unsized(cast, usage)
                }
                _ => self.changes_nothing(current.as_ref(), cast, usage),
            };
            let is_same = |other: &&DataType| *other == cast || is_untyped(short) && is_same_literal_type(other, cast);
            if written.next_if(is_same).is_none() && (self.dialect() != Dialect::Postgres || !is_implied()) {
                return false;
            }
            current = Some(cast.clone());
        }
        written.next().is_none()
    }

    /// A quoted literal takes the type that its place calls for.
    fn fits_untyped(&self, cast: &DataType, usage: &Use) -> bool {
        let fits = match usage {
            Use::Result(Some(wanted)) | Use::Compared(Some(wanted)) => {
                let families = [self.underlying(wanted).family(), self.underlying(cast).family()];
                families[0] == families[1] || families.contains(&TypeFamily::Other) || rank(cast).is_some()
            }
            _ => true,
        };
        fits && (is_unsized(cast, usage) || cast.base().starts_with("interval"))
    }

    fn changes_nothing(&self, from: Option<&DataType>, to: &DataType, usage: &Use) -> bool {
        if from == Some(to) || matches!(usage, Use::Result(Some(stored)) if stored == to) {
            return true;
        }
        let is_whole = |data_type: &DataType| data_type.family() == TypeFamily::Integer;
        match usage {
            Use::Result(stored) if stored.as_ref().is_none_or(|stored| stored.base() != to.base()) => return false,
            Use::Divided(Some(other)) if is_whole(other) && !is_whole(to) && from.is_none_or(is_whole) => return false,
            _ if !to.arguments().is_empty() => return false,
            _ => {}
        }
        let Some(from) = from.map(|from| self.underlying(from)) else {
            return matches!(to.family(), TypeFamily::Text | TypeFamily::Timestamp) || rank(to) > Some(1);
        };
        match (from.family(), to.family()) {
            _ if from.base() == to.base() => true,
            (TypeFamily::Text, TypeFamily::Text) => from.base() != "citext" || !matches!(usage, Use::Compared(_)),
            (TypeFamily::Date | TypeFamily::Timestamp, TypeFamily::Timestamp) => {
                from.base() != "timestamp with time zone"
            }
            _ if rank(&from).is_some() => rank(&from) <= rank(to) || ["oid", "regclass"].contains(&to.as_str()),
            _ => matches!(
                (from.base().as_str(), to.as_str()),
                ("name", "text")
                    | ("text", "regclass")
                    | ("cidr", "inet")
                    | ("regclass", "oid")
                    | ("character varying", "text[]")
            ),
        }
    }

    /// A domain's base type.
    fn underlying(&self, data_type: &DataType) -> DataType {
        match self.schema.user_type(data_type).map(|user_type| &user_type.kind) {
            Some(TypeKind::Domain(domain)) if !data_type.is_array() => domain.base.clone(),
            _ => data_type.clone(),
        }
    }

    fn type_of(&self, node: &Node) -> Option<DataType> {
        node.casts.last().cloned().or_else(|| self.type_before_casts(node))
    }

    fn type_before_casts(&self, node: &Node) -> Option<DataType> {
        match &node.head {
            Head::Column { name, .. } => {
                let columns = self.columns.iter().copied().flatten();
                let named = columns.filter(|column| self.dialect().same_name(&column.name, name));
                let data_type = named.map(|column| &column.data_type).all_equal_value().ok()?;
                (!data_type.as_str().is_empty()).then(|| data_type.clone())
            }
            Head::Number(digits) => Some(DataType::new(if digits.contains('.') { "numeric" } else { "integer" })),
            Head::Call(name) if name == "count" => Some(DataType::new("bigint")),
            Head::Operator(operator) if ["+", "-", "*", "/", "%"].contains(&operator.as_str()) => {
                let operands = node.children.iter().map(|child| self.type_of(child).filter(|own| rank(own).is_some()));
                operands.collect::<Option<Vec<_>>>()?.into_iter().max_by_key(rank)
            }
            _ => None,
        }
    }
}

fn is_untyped(node: &Node) -> bool {
    matches!(node.head, Head::Text(_) | Head::Null) || node.is_array()
}

fn is_unsized(cast: &DataType, usage: &Use) -> bool {
    cast.arguments().is_empty() || matches!(usage, Use::Result(Some(stored)) if stored == cast)
}

/// PostgreSQL prints the literal `INTERVAL '1' DAY` with the type `interval day`.
fn is_same_literal_type(left: &DataType, right: &DataType) -> bool {
    [left, right].iter().all(|cast| cast.as_str().starts_with("interval"))
}
