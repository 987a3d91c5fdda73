//! Reads squawk's syntax tree by kinds of node. Many of its typed nodes differ only in name, and
//! this lets one function serve them all.

use crowfoot_schema::{Name, Options, QualifiedName};
use squawk_syntax::SyntaxKind::{self, *};
use squawk_syntax::SyntaxNode;
use squawk_syntax::ast::{self, AstNode};

use super::naming::truncated;
use crate::search::name_of_parts;

/// The error is the cause for which a statement was not understood.
pub(super) type Lowered<T> = Result<T, String>;

/// What stands before and after an `OR` that the parser is to take for an `AND`.
pub(super) const MASKED_OR: [&str; 2] = ["AND/*\u{1}", "\u{1}*/"];

fn unmasked(text: String) -> String {
    if text.contains('\u{1}') { text.replace(MASKED_OR[0], "").replace(MASKED_OR[1], "") } else { text }
}

pub(super) trait Node {
    fn node(&self) -> &SyntaxNode;

    fn child(&self, kind: SyntaxKind) -> Option<SyntaxNode> {
        self.all(kind).next()
    }

    fn all(&self, kind: SyntaxKind) -> impl Iterator<Item = SyntaxNode> + use<Self> {
        self.node().children().filter(move |child| child.kind() == kind)
    }

    fn need(&self, kind: SyntaxKind) -> Lowered<SyntaxNode> {
        self.child(kind).ok_or_else(|| self.unexpected())
    }

    fn child_like<T: AstNode>(&self) -> Option<SyntaxNode> {
        self.node().children().find(|child| T::can_cast(child.kind()))
    }

    /// Whether it has a child node or token of this kind.
    fn has(&self, kind: SyntaxKind) -> bool {
        self.node().children_with_tokens().any(|child| child.kind() == kind)
    }

    /// The children of the child of this kind, such as the items of a list.
    fn items(&self, list: SyntaxKind) -> impl Iterator<Item = SyntaxNode> + use<Self> {
        self.child(list).into_iter().flat_map(|list| list.children())
    }

    fn names(&self, list: SyntaxKind) -> Vec<Name> {
        self.items(list).map(|item| item.name()).collect()
    }

    fn written(&self) -> String {
        let mut text = self.node().text().to_string();
        text.truncate(text.trim_end_matches(';').trim_end().len());
        unmasked(text)
    }

    /// The text after the first child of this kind.
    fn written_after(&self, kind: SyntaxKind) -> String {
        let rest = self.node().children_with_tokens().skip_while(|child| child.kind() != kind).skip(1);
        let text: String = rest.skip_while(|child| child.kind().is_trivia()).map(|child| child.to_string()).collect();
        unmasked(text.trim_end_matches(';').trim_end().to_owned())
    }

    /// The parts of the dotted name that it is, folded and cut as PostgreSQL does.
    fn parts(&self) -> Vec<Name> {
        let leaves = self.node().descendants().filter(|node| node.first_child().is_none());
        leaves.map(|leaf| truncated(&ast::normalize_name_node(&leaf)).into()).collect()
    }

    fn name(&self) -> Name {
        self.parts().pop().unwrap_or_default()
    }

    fn qualified(&self) -> QualifiedName {
        name_of_parts(&self.parts())
    }

    fn expression_node(&self) -> Lowered<SyntaxNode> {
        self.child_like::<ast::Expr>().ok_or_else(|| self.unexpected())
    }

    fn expression(&self) -> Lowered<String> {
        Ok(self.expression_node()?.written())
    }

    fn type_node(&self) -> Lowered<SyntaxNode> {
        self.child_like::<ast::FuncType>().ok_or_else(|| self.unexpected())
    }

    /// The value of the string literal that it is or holds.
    fn string(&self) -> Option<String> {
        let literal = self.node().descendants().find_map(ast::Literal::cast)?;
        let is_string = literal.syntax().first_token()?.text().ends_with(['\'', '$']);
        literal.string_value().filter(|_| is_string)
    }

    fn integer(&self) -> Lowered<i64> {
        let digits: String = self.expression()?.chars().filter(|digit| !matches!(digit, ' ' | '_')).collect();
        digits.parse().map_err(|_| format!("{digits} is not a whole number"))
    }

    /// The name in its `COLLATE` clause.
    fn collation(&self) -> Option<Name> {
        self.child(COLLATE)?.child(COLLATION_REF).map(|it| it.name()).filter(|name| name != "default")
    }

    /// The options in its `WITH (...)`, or in its own list.
    fn options(&self) -> Options {
        let list = self.child(WITH_PARAMS).unwrap_or_else(|| self.node().clone());
        let option = |option: SyntaxNode| {
            let name = [ATTRIBUTE_NAMESPACE, ATTRIBUTE_NAME].map(|part| option.child(part).map(|it| it.name()));
            let value =
                option.child(ATTRIBUTE_VALUE).map(|it| it.string().unwrap_or_else(|| it.written().to_lowercase()));
            (name.into_iter().flatten().collect::<Vec<_>>().join(".").into(), value.unwrap_or("true".into()))
        };
        list.items(ATTRIBUTE_LIST).map(option).filter(|(name, _): &(Name, _)| name != "oids").collect()
    }

    /// Its leading keywords, which say what kind of statement or action it is.
    fn keywords(&self) -> Name {
        let own = self.node().children_with_tokens().filter(|child| !child.kind().is_trivia());
        let words = own.map_while(|child| child.into_token()).map(|token| token.text().to_uppercase());
        let words: Vec<_> = words.take_while(|word| word.starts_with(char::is_alphabetic)).take(3).collect();
        if words.is_empty() { "SELECT".into() } else { words.join(" ").into() }
    }

    fn unexpected(&self) -> String {
        format!("{} is not a form that Crowfoot reads", super::excerpt(&self.written()))
    }
}

impl Node for SyntaxNode {
    fn node(&self) -> &SyntaxNode {
        self
    }
}

/// The expression inside any number of parentheses.
pub(super) fn unwrapped(mut expression: SyntaxNode) -> SyntaxNode {
    while let Some(inner) = expression.first_child().filter(|_| expression.kind() == PAREN_EXPR) {
        expression = inner;
    }
    expression
}

/// The table after `ON` or `ALTER TABLE`, and whether `ONLY` stands before it.
pub(super) fn relation(node: &SyntaxNode) -> Lowered<(QualifiedName, bool)> {
    let is_wrapper =
        |child: &SyntaxNode| matches!(child.kind(), TABLE_RELATION_NAME | RELATION_NAME | ON_TABLE | ON_RELATION);
    let holder = node.children().find(is_wrapper).unwrap_or_else(|| node.clone());
    let name = holder.children().find(|child| matches!(child.kind(), TABLE_NAME_REF | RELATION_NAME_REF | VIEW_REF));
    Ok((name.ok_or_else(|| node.unexpected())?.qualified(), holder.has(ONLY_KW)))
}
