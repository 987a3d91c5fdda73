//! A light tokenizer of SQL text for every dialect. It knows quotes and comments, and no grammar.

use std::ops::Range;

use crowfoot_schema::{Dialect, Name};
use memchr::{memchr, memchr2, memmem};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    QuotedName,
    String,
    Number,
    /// `@total` or `$1`.
    Variable,
    Symbol,
    /// A quote or a comment that is never closed, with the rest of the text.
    Unterminated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    /// The byte offset in the tokenized text.
    pub start: usize,
    dialect: Dialect,
}

/// The tokens of `text`, without white space and comments.
pub fn tokens(text: &str, dialect: Dialect) -> impl Iterator<Item = Token<'_>> {
    let lexer = Lexer::new(dialect);
    let mut end = 0;
    std::iter::from_fn(move || {
        while end < text.len() {
            let start = end;
            let (kind, length) = lexer.scan(text.as_bytes(), start);
            end += length;
            if let Some(kind) = kind {
                return Some(Token { kind, text: text.get(start..end)?, start, dialect });
            }
        }
        None
    })
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.end()
    }

    /// Whether it is this symbol, or this unquoted word in any letter case.
    pub fn is(&self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }

    /// Whether it is one of a list of words and symbols that spaces separate.
    pub fn is_any(&self, list: &str) -> bool {
        is_listed(self.text.as_bytes(), list)
    }

    /// The name that a word or a quoted name stands for, as the catalog would hold it.
    pub fn name(&self) -> Option<Name> {
        match self.kind {
            TokenKind::Word if self.dialect == Dialect::Postgres => Some(self.text.to_ascii_lowercase().into()),
            TokenKind::Word => Some(self.text.into()),
            TokenKind::QuotedName if self.has_code_points() => {
                Some(with_code_points(&self.text.get(3..self.text.len() - 1)?.replace("\"\"", "\"")).into())
            }
            TokenKind::QuotedName => {
                let (inside, close) = (self.text.get(1..self.text.len() - 1)?, self.text.get(self.text.len() - 1..)?);
                Some(if inside.contains(close) {
                    inside.replace(&close.repeat(2), close).into()
                } else {
                    inside.into()
                })
            }
            _ => None,
        }
    }

    /// The value of a string literal.
    pub fn string(&self) -> Option<String> {
        if self.kind != TokenKind::String {
            return None;
        }
        if let Some(rest) = self.text.strip_prefix('$') {
            let tag = rest.find('$')? + 2;
            return Some(self.text.get(tag..self.text.len() - tag)?.to_owned());
        }
        let open = self.text.find(['\'', '"'])?;
        let (quote, inside) = (self.text.get(open..=open)?, self.text.get(open + 1..self.text.len() - 1)?);
        if self.dialect.is_mysql_family() || self.text.starts_with(['e', 'E']) {
            return Some(unescape(inside, quote, self.dialect));
        }
        let value = inside.replace("''", "'");
        Some(if self.has_code_points() { with_code_points(&value) } else { value })
    }

    fn has_code_points(&self) -> bool {
        self.text.starts_with(['u', 'U'])
    }
}

/// The inside of PostgreSQL's `U&'d\0061t\+000061'`.
fn with_code_points(mut rest: &str) -> String {
    let mut units: Vec<u16> = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        let digits = if escape.starts_with('+') { 1..7 } else { 0..4 };
        let code = escape.get(digits.clone()).and_then(|digits| u32::from_str_radix(digits, 16).ok());
        units.extend(plain.encode_utf16());
        match code.unwrap_or('\\'.into()) {
            // It may be half of a pair.
            unit @ ..=0xffff => units.push(unit as u16),
            code => units
                .extend(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER).encode_utf16(&mut [0; 2]).iter()),
        }
        rest = if code.is_some() { &escape[digits.end..] } else { escape.strip_prefix('\\').unwrap_or(escape) };
    }
    String::from_utf16_lossy(&units) + rest
}

pub(crate) fn is_listed(word: &[u8], list: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

fn unescape(mut rest: &str, quote: &str, dialect: Dialect) -> String {
    let mut value = Vec::with_capacity(rest.len());
    while let Some(at) = memchr2(b'\\', quote.as_bytes()[0], rest.as_bytes()) {
        value.extend_from_slice(&rest.as_bytes()[..at]);
        rest = &rest[at + 1..];
        let Some(next) = rest.chars().next() else { break };
        let mut used = next.len_utf8();
        let mut number = |skip: usize, most: usize, radix: u32| {
            used = skip + rest[skip..].chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
            u32::from_str_radix(&rest[skip..used], radix).unwrap_or(next.into())
        };
        match (next, dialect == Dialect::Postgres) {
            ('n', _) => value.push(b'\n'),
            ('r', _) => value.push(b'\r'),
            ('t', _) => value.push(b'\t'),
            ('b', _) => value.push(8),
            ('f', true) => value.push(12),
            ('0'..='7', true) => value.push(number(0, 3, 8) as u8),
            ('x', true) => value.push(number(1, 2, 16) as u8),
            ('u' | 'U', true) => {
                let character = char::from_u32(number(1, if next == 'u' { 4 } else { 8 }, 16));
                value.extend(character.unwrap_or(char::REPLACEMENT_CHARACTER).to_string().bytes());
            }
            ('0', false) => value.push(0),
            ('Z', false) => value.push(26),
            ('%' | '_', false) => value.extend([b'\\', next as u8]),
            _ => value.extend_from_slice(&rest.as_bytes()[..used]),
        }
        rest = &rest[used..];
    }
    value.extend_from_slice(rest.as_bytes());
    String::from_utf8_lossy(&value).into_owned()
}

/// A token's kind, `None` for white space or a comment, and its length in bytes.
pub(crate) type Lexeme = (Option<TokenKind>, usize);

/// Scans bytes rather than text, because the rows of a dump need not be valid in any encoding.
#[derive(Clone, Copy)]
pub(crate) struct Lexer {
    pub dialect: Dialect,
    /// Whether a backslash escapes the next character in a plain string. A script can change it.
    pub backslashes: bool,
}

impl Lexer {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, backslashes: dialect.is_mysql_family() }
    }

    /// Scans at `at`, which is inside `bytes`.
    pub fn scan(self, bytes: &[u8], at: usize) -> Lexeme {
        use TokenKind::*;
        let rest = &bytes[at..];
        let (mysql, postgres) = (self.dialect.is_mysql_family(), self.dialect == Dialect::Postgres);
        let closed = |kind, length: Option<usize>| length.map_or((Some(Unterminated), rest.len()), |end| (kind, end));
        let string = |open, backslashes| closed(Some(String), quoted(rest, open, rest[open], backslashes));
        let line = || (None, memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()));
        match rest {
            [byte, ..] if is_blank(*byte) => (None, run(rest, 1, is_blank)),
            // Files that were joined keep their byte-order marks.
            [0xef, 0xbb, 0xbf, ..] => (None, 3),
            // MySQL reads `5--1` as arithmetic.
            [b'-', b'-', next, ..] if mysql && !is_blank(*next) && at > 0 && is_word(bytes[at - 1]) => {
                (Some(Symbol), 1)
            }
            [b'-', b'-', ..] => line(),
            [b'#', ..] if mysql => line(),
            [b'/', b'*', ..] => closed(None, block_comment(rest, postgres || self.dialect == Dialect::SqlServer)),
            [b'\'', ..] => string(0, self.backslashes),
            [b'"', ..] if mysql => string(0, self.backslashes),
            [b'"', ..] => closed(Some(QuotedName), quoted(rest, 0, b'"', false)),
            [b'`', ..] if mysql || self.dialect == Dialect::Sqlite => {
                closed(Some(QuotedName), quoted(rest, 0, b'`', false))
            }
            [b'[', ..] if !mysql && !postgres => closed(Some(QuotedName), quoted(rest, 0, b']', false)),
            [b'u' | b'U', b'&', b'\'', ..] if postgres => string(2, false),
            [b'u' | b'U', b'&', b'"', ..] if postgres => closed(Some(QuotedName), quoted(rest, 2, b'"', false)),
            [b'e' | b'E', b'\'', ..] if postgres => string(1, true),
            [b'n' | b'N' | b'x' | b'X' | b'b' | b'B', b'\'', ..] => string(1, self.backslashes),
            [b'$', b'0'..=b'9', ..] if postgres => (Some(Variable), run(rest, 1, |byte| byte.is_ascii_digit())),
            [b'$', ..] if postgres => {
                let tag = run(rest, 1, |byte| is_word(byte) && byte != b'$') + 1;
                if rest.get(tag - 1) != Some(&b'$') {
                    return (Some(Symbol), 1);
                }
                closed(Some(String), memmem::find(&rest[tag..], &rest[..tag]).map(|body| body + 2 * tag))
            }
            [b'$', b'0'..=b'9', ..] if self.dialect == Dialect::SqlServer => {
                (Some(Number), 1 + number(&rest[1..], false).1)
            }
            [b'@', ..] if !postgres => (Some(Variable), run(rest, 1, |byte| is_word(byte) || byte == b'@')),
            [b'0'..=b'9', ..] => number(rest, mysql),
            [b'.', b'0'..=b'9', ..] if at == 0 || !is_word(bytes[at - 1]) => number(rest, false),
            [byte, ..] if self.dialect == Dialect::SqlServer && (is_word(*byte) || *byte == b'#') => {
                (Some(Word), run(rest, 1, |byte| is_word(byte) || matches!(byte, b'#' | b'@')))
            }
            [byte, ..] if is_word(*byte) => (Some(Word), run(rest, 1, is_word)),
            [b'-', b'>', b'>', ..] => (Some(Symbol), 3),
            [b':', b':' | b'=', ..] | [b'<' | b'>' | b'!', b'=', ..] | [b'<' | b'-' | b'=', b'>', ..] => {
                (Some(Symbol), 2)
            }
            [b'|', b'|', ..] => (Some(Symbol), 2),
            _ => (Some(Symbol), 1),
        }
    }
}

/// With Ctrl-Z, which old Windows programs put at the end of a file.
pub(crate) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r' | 0x1a)
}

fn is_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | 0x80..)
}

/// The end of the run of matching bytes that starts at `end`.
pub(crate) fn run(bytes: &[u8], mut end: usize, matches: impl Fn(u8) -> bool) -> usize {
    while end < bytes.len() && matches(bytes[end]) {
        end += 1;
    }
    end
}

fn number(rest: &[u8], may_be_name: bool) -> Lexeme {
    let digits = |from| run(rest, from, |byte| byte.is_ascii_digit());
    let mut end = match rest {
        [b'0', b'x' | b'X' | b'b', ..] => run(rest, 2, |byte| byte.is_ascii_hexdigit()),
        _ => digits(0),
    };
    let is_whole = rest.get(end) != Some(&b'.');
    if !is_whole {
        end = digits(end + 1);
    }
    end = match &rest[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits(end + 2),
        _ => end,
    };
    // A MySQL name may start with a digit: `2fa_secret`.
    match run(rest, end, is_word) {
        word if may_be_name && is_whole && word > end => (Some(TokenKind::Word), word),
        _ => (Some(TokenKind::Number), end),
    }
}

/// The end of the quotation that opens at `open`, in which a doubled `close` stands for itself.
fn quoted(bytes: &[u8], open: usize, close: u8, backslashes: bool) -> Option<usize> {
    let mut at = open + 1;
    loop {
        let rest = bytes.get(at..)?;
        at += if backslashes { memchr2(close, b'\\', rest) } else { memchr(close, rest) }?;
        if bytes[at] == close && bytes.get(at + 1) != Some(&close) {
            return Some(at + 1);
        }
        at += 2;
    }
}

fn block_comment(bytes: &[u8], nests: bool) -> Option<usize> {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 {
        at += memchr2(b'*', b'/', bytes.get(at..)?)?;
        (at, depth) = match &bytes[at..] {
            [b'*', b'/', ..] => (at + 2, depth - 1),
            [b'/', b'*', ..] if nests => (at + 2, depth + 1),
            _ => (at + 1, depth),
        };
    }
    Some(at)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(text: &str, dialect: Dialect) -> Vec<&str> {
        tokens(text, dialect).map(|token| token.text).collect()
    }

    #[test]
    fn each_dialect_has_its_own_quotes_and_comments() {
        let postgres = texts("a[1]::text /* x /* y */ */ $f$ ' $f$ $1 1.5e-3", Dialect::Postgres);
        assert_eq!(postgres, ["a", "[", "1", "]", "::", "text", "$f$ ' $f$", "$1", "1.5e-3"]);
        assert_eq!(
            texts("5--1 2fa `a``b` 'c\\'' # d", Dialect::MySql),
            ["5", "-", "-", "1", "2fa", "`a``b`", "'c\\''"]
        );
        assert_eq!(texts("[a]]b].#t N'\\' @@x", Dialect::SqlServer), ["[a]]b]", ".", "#t", "N'\\'", "@@x"]);
    }

    #[test]
    fn a_string_gives_its_value() {
        let value = |text, dialect| tokens(text, dialect).next().and_then(|token| token.string()).unwrap();
        assert_eq!(value(r"E'a\n\x41\303\251\u00e9''\''", Dialect::Postgres), "a\nAéé''");
        assert_eq!(value(r"U&'d\0061\\t\+01F600\D83D\DE00'", Dialect::Postgres), "da\\t😀😀");
        assert_eq!(value("$$it's$$", Dialect::Postgres), "it's");
        assert_eq!(value(r#""a""b\%\é''""#, Dialect::MySql), r#"a"b\%é''"#);
    }

    #[test]
    fn any_text_is_tokenized_to_its_end() {
        let alphabet: Vec<char> = "aeNxu&+01.$@#'\"`[]\\/*- \né\u{feff}".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5_000 {
            let text: String = (0..12).filter_map(|_| random.choice(&alphabet)).collect();
            let text = text + "\n;";
            for dialect in Dialect::ALL {
                let last = tokens(&text, dialect).inspect(|token| drop((token.name(), token.string()))).last();
                assert_eq!(last.map(|token| token.end()), Some(text.len()), "{text:?}");
            }
        }
    }
}
