//! Reads the outline of an expression or a clause from its tokens, in any dialect.

use crowfoot_schema::{Dialect, Name, QualifiedName};
use itertools::Itertools;

use crate::tokens::{Token, TokenKind, is_listed, tokens};

/// Longer expressions are not taken apart, which bounds every recursion over their parts.
const LONGEST_STUDIED: usize = 2_000;
const VALUE_WORDS: &str =
    "null true false default current_timestamp current_date current_time localtimestamp current_user";

#[derive(Clone, Copy)]
pub struct Phrase<'a> {
    pub text: &'a str,
    dialect: Dialect,
}

impl<'a> Phrase<'a> {
    pub fn new(text: &'a str, dialect: Dialect) -> Self {
        Self { text: text.trim(), dialect }
    }

    pub fn tokens(self) -> impl Iterator<Item = Token<'a>> {
        tokens(self.text, self.dialect)
    }

    fn part(self, start: usize, end: usize) -> Self {
        Self::new(self.text.get(start..end).unwrap_or_default(), self.dialect)
    }

    /// The tokens that no parentheses, brackets or `CASE` enclose, with those that open and close them.
    pub fn outermost(self) -> impl Iterator<Item = Token<'a>> {
        let (mut closers, mut is_label) = (Vec::new(), false);
        self.tokens().filter(move |token| {
            let follows_qualifier = std::mem::replace(&mut is_label, token.is_any(". end"));
            closers.pop_if(|closer: &mut &str| token.is(closer));
            let is_outside = closers.is_empty();
            let opened = [("(", ")"), ("[", "]"), ("case", "end")].into_iter().find(|(opener, _)| token.is(opener));
            closers
                .extend(opened.filter(|(opener, _)| *opener != "case" || !follows_qualifier).map(|(_, closer)| closer));
            is_outside
        })
    }

    pub fn is_empty(self) -> bool {
        self.tokens().next().is_none()
    }

    /// Whether it is just one of these words.
    pub fn is(self, list: &str) -> bool {
        self.tokens().exactly_one().is_ok_and(|token| token.is_any(list))
    }

    pub fn has(self, list: &str) -> bool {
        self.tokens().any(|token| token.is_any(list))
    }

    /// Whether these words follow each other somewhere. `|` separates choices.
    pub fn has_run(self, words: &str) -> bool {
        self.tokens().any(|token| self.part(token.start, self.text.len()).after(words).is_some())
    }

    /// What follows these first words. `|` separates choices.
    pub fn after(self, words: &str) -> Option<Self> {
        let (mut tokens, mut end) = (self.tokens(), 0);
        for word in words.split(' ') {
            end = tokens.next().filter(|token| word.split('|').any(|choice| token.is(choice)))?.end();
        }
        Some(self.part(end, self.text.len()))
    }

    /// What stands before and after the first of these words outside any group.
    pub fn cut(self, list: &str) -> Option<(Self, Self)> {
        let token = self.outermost().find(|token| token.is_any(list))?;
        Some((self.part(0, token.start), self.part(token.end(), self.text.len())))
    }

    pub fn before(self, list: &str) -> Self {
        self.cut(list).map_or(self, |(head, _)| head)
    }

    pub fn split(self, list: &str) -> Vec<Self> {
        let cuts = self.outermost().filter(|token| token.is_any(list)).map(|token| (token.start, token.end()));
        let cuts = [(0, 0)].into_iter().chain(cuts).chain([(self.text.len(), 0)]);
        cuts.tuple_windows().map(|((_, start), (end, _))| self.part(start, end)).filter(|it| !it.is_empty()).collect()
    }

    /// The inside of each outermost pair of parentheses.
    pub fn groups(self) -> Vec<Self> {
        let parentheses = self.outermost().filter(|token| token.is_any("( )"));
        parentheses.tuples().map(|(open, close)| self.part(open.end(), close.start)).collect()
    }

    /// Without the parentheses around all of it.
    pub fn bare(mut self) -> Self {
        while let Some((open, close)) = self.outermost().collect_tuple().filter(|_| self.is_studied())
            && open.is("(")
        {
            self = self.part(open.end(), close.start);
        }
        self
    }

    fn is_studied(self) -> bool {
        self.text.len() <= LONGEST_STUDIED
    }

    /// The conditions that all hold where it holds.
    pub fn conjuncts(self) -> Vec<Self> {
        match self.bare() {
            whole if !self.is_studied() || whole.cut("or").is_some() || whole.cut("and").is_none() => vec![whole],
            whole => whole.split("and").into_iter().flat_map(Self::conjuncts).collect(),
        }
    }

    /// The name, if it is only a dotted name. Of a column, `schema` is its table.
    pub fn dotted(self) -> Option<QualifiedName> {
        let words = self.bare().tokens().collect_vec();
        match words[..] {
            [name] if !name.is_any(VALUE_WORDS) => Some(QualifiedName { schema: None, name: name.name()? }),
            [first, dot, name] if dot.is(".") => {
                Some(QualifiedName { schema: Some(first.name()?), name: name.name()? })
            }
            _ => None,
        }
    }

    /// The folded name, if it is only a column.
    pub fn column(self) -> Option<Name> {
        self.dotted().map(|dotted| self.dialect.fold(&dotted.name))
    }

    /// The column that it is only a test of, by `IS NULL` or `IS NOT NULL` as `words` has it.
    pub fn column_that(self, words: &str) -> Option<Name> {
        let (subject, rest) = self.bare().cut("is")?;
        rest.after(words).filter(|rest| rest.is_empty()).and(subject.column())
    }

    /// The lower-case name and the arguments, if it is only a call.
    pub fn call(self) -> Option<(Name, Vec<Self>)> {
        let whole = Some(self.bare()).filter(|it| it.is_studied())?;
        let (name, _) = whole.cut("(")?;
        let is_last = whole.outermost().skip_while(|token| !token.is(")")).count() == 1;
        Some((name.dotted().filter(|_| is_last)?.name.to_lowercase(), whole.groups().first()?.split(",")))
    }

    /// The operand and the type, if it is only a cast.
    pub fn cast(self) -> Option<(Self, &'a str)> {
        let whole = Some(self.bare()).filter(|it| it.is_studied())?;
        if whole.call().is_some_and(|(name, _)| name == "cast") {
            return whole.groups().first()?.cut("as").map(|(operand, data_type)| (operand, data_type.text));
        }
        let is_operator = |token: Token| match token.kind {
            TokenKind::Symbol => !token.is_any("( ) [ ] . ::"),
            _ => token.is_any("and or not is in like at collate between select"),
        };
        let cast = whole.outermost().filter(|token| token.is("::")).last()?;
        (!whole.outermost().any(is_operator))
            .then(|| (whole.part(0, cast.start), whole.part(cast.end(), whole.text.len()).text))
    }

    /// The value, if it is only a string.
    pub fn string(self) -> Option<String> {
        self.bare().tokens().exactly_one().ok()?.string()
    }

    pub fn number(self) -> Option<f64> {
        self.bare().text.parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// Every name in it, folded.
    pub fn names(self) -> impl Iterator<Item = Name> {
        self.tokens().filter_map(move |token| token.name().map(|name| self.dialect.fold(&name)))
    }

    /// Every name that an opening parenthesis follows, in lower case.
    pub fn called(self) -> impl Iterator<Item = Name> {
        let pairs = self.tokens().tuple_windows().filter(|(_, next)| next.is("("));
        pairs.filter_map(|(word, _): (Token, Token)| word.name()).map(|name| name.to_lowercase())
    }

    /// The text after `replace` has seen each position. It gives how many tokens to replace, and with what.
    pub fn rewritten(self, mut replace: impl FnMut(&[Token<'a>]) -> Option<(usize, String)>) -> String {
        let words = self.tokens().collect_vec();
        let (mut result, mut at, mut end) = (String::new(), 0, 0);
        while at < words.len() {
            let Some((length, replacement)) = replace(&words[at..]) else {
                at += 1;
                continue;
            };
            result.extend([&self.text[end..words[at].start], &replacement]);
            at += length;
            end = words[at - 1].end();
        }
        result + &self.text[end..]
    }
}

/// Whether the word is in a list that spaces separate.
pub fn is_among(word: &str, list: &str) -> bool {
    !word.is_empty() && is_listed(word.as_bytes(), list)
}
