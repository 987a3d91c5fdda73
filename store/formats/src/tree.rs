//! The syntax that DBML and Prisma share: words, strings and symbols in nested brackets, line by line.

use logos::Logos;

/// Real files nest four deep.
const MOST_NESTING: usize = 64;

/// What stops a file from being read at all.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}:{line}: {cause}")]
pub struct SyntaxError {
    pub file: String,
    pub line: usize,
    pub cause: String,
}

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[\s&&[^\n]]+")]
enum Token {
    #[regex(r"//[^\n]*", allow_greedy = true)]
    LineComment,
    #[regex(r"/\*([^*]|\*+[^*/])*\*+/")]
    BlockComment,
    #[regex(r"[\p{L}\p{N}\p{M}_$]+|[0-9]+\.[0-9]+([eE][+-]?[0-9]+)?")]
    Word,
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
    Quoted,
    #[regex(r"'([^'\\\n]|\\[^\n])*'")]
    Text,
    #[regex(r"'''('?'?([^'\\]|\\[\s\S]))*'''")]
    LongText,
    #[regex(r"`[^`]*`")]
    Code,
    #[token("\n")]
    Newline,
    #[regex(r#"[[:punct:]&&[^"'`_$]]"#)]
    Symbol,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Node<'a> {
    Word(&'a str),
    /// In double quotes.
    Quoted(String),
    /// In single or triple quotes.
    Text(String),
    /// In backticks.
    Code(&'a str),
    Symbol(char),
    Round(Vec<Node<'a>>),
    Square(Vec<Node<'a>>),
    Block(Vec<Line<'a>>),
}

/// It ends at a line break, or after a block. Round and square brackets may hold line breaks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line<'a> {
    pub number: usize,
    pub nodes: Vec<Node<'a>>,
    /// The `///` comments above it and at its end.
    pub documentation: Vec<&'a str>,
}

impl Node<'_> {
    /// A word, or a string of any quoting.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Word(word) => Some(word),
            Self::Quoted(text) | Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn is_word(&self, wanted: &str) -> bool {
        matches!(self, Self::Word(word) if word.eq_ignore_ascii_case(wanted))
    }
}

/// The comma-separated items, each with the words before its colon (if it has one) in lower case.
pub fn items<'n, 'a>(nodes: &'n [Node<'a>]) -> impl Iterator<Item = (Option<String>, &'n [Node<'a>])> {
    nodes.split(|node| *node == Node::Symbol(',')).filter(|item| !item.is_empty()).map(|item| {
        match item.iter().position(|node| *node == Node::Symbol(':')) {
            Some(colon) => (Some(words(&item[..colon])), &item[colon + 1..]),
            None => (None, item),
        }
    })
}

/// What follows `key:` among the items.
pub fn value_of<'n, 'a>(nodes: &'n [Node<'a>], key: &str) -> Option<&'n [Node<'a>]> {
    items(nodes).find(|(found, _)| found.as_deref() == Some(key)).map(|(_, value)| value)
}

/// The words in lower case with a space between them: `not null`.
pub fn words(nodes: &[Node]) -> String {
    nodes.iter().filter_map(Node::text).collect::<Vec<_>>().join(" ").to_lowercase()
}

pub fn parse<'a>(file: &str, text: &'a str) -> Result<Vec<Line<'a>>, SyntaxError> {
    let mut parser = Parser { lexer: Token::lexer(text), line: 1, file };
    parser.lines(None, 0)
}

struct Parser<'a, 'f> {
    lexer: logos::Lexer<'a, Token>,
    line: usize,
    file: &'f str,
}

impl<'a> Parser<'a, '_> {
    fn error(&self, line: usize, cause: String) -> SyntaxError {
        SyntaxError { file: self.file.to_owned(), line, cause }
    }

    /// Reads up to the bracket that closes `opened`.
    fn lines(&mut self, opened: Option<char>, depth: usize) -> Result<Vec<Line<'a>>, SyntaxError> {
        let first_line = self.line;
        if depth > MOST_NESTING {
            return Err(self.error(first_line, format!("brackets nest deeper than the limit of {MOST_NESTING}")));
        }
        let (mut lines, mut current) = (Vec::<Line>::new(), Line::default());
        let closed = loop {
            let Some(token) = self.lexer.next() else { break None };
            let (slice, number) = (self.lexer.slice(), self.line);
            self.line += slice.matches('\n').count();
            let is_comment = matches!(token, Ok(Token::LineComment | Token::BlockComment));
            if !is_comment && slice.contains(char::REPLACEMENT_CHARACTER) {
                return Err(self.error(number, "these bytes are not UTF-8; save the file as UTF-8".to_owned()));
            }
            let node = match token.map_err(|()| self.error(number, unreadable(slice)))? {
                Token::LineComment => {
                    current.documentation.extend(slice.strip_prefix("///").map(str::trim));
                    continue;
                }
                Token::BlockComment => continue,
                Token::Newline => {
                    end_line(&mut lines, &mut current);
                    continue;
                }
                Token::Word => Node::Word(slice),
                Token::Quoted => Node::Quoted(unescape(inside(slice, 1))),
                Token::Text => Node::Text(unescape(inside(slice, 1))),
                Token::LongText => Node::Text(unescape(&dedent(inside(slice, 3)))),
                Token::Code => Node::Code(inside(slice, 1)),
                Token::Symbol => match slice.chars().next().unwrap_or_default() {
                    closer @ (')' | ']' | '}') => break Some(closer),
                    '(' => Node::Round(flatten(self.lines(Some('('), depth + 1)?)),
                    '[' => Node::Square(flatten(self.lines(Some('['), depth + 1)?)),
                    '{' => Node::Block(self.lines(Some('{'), depth + 1)?),
                    symbol => Node::Symbol(symbol),
                },
            };
            let is_block = matches!(node, Node::Block(_));
            if current.nodes.is_empty() {
                // A brace on a line of its own belongs to the heading above it.
                current = lines.pop_if(|_| is_block).unwrap_or(Line { number, ..current });
            }
            current.nodes.push(node);
            if is_block {
                end_line(&mut lines, &mut current);
            }
        };
        end_line(&mut lines, &mut current);
        match (opened, closed) {
            (None, None) | (Some('('), Some(')')) | (Some('['), Some(']')) | (Some('{'), Some('}')) => Ok(lines),
            (Some(opener), _) => Err(self.error(first_line, format!("this {opener} is never closed"))),
            (None, Some(closer)) => Err(self.error(self.line, format!("this {closer} closes nothing"))),
        }
    }
}

fn end_line<'a>(lines: &mut Vec<Line<'a>>, current: &mut Line<'a>) {
    if !current.nodes.is_empty() {
        lines.push(std::mem::take(current));
    }
}

fn flatten(lines: Vec<Line>) -> Vec<Node> {
    lines.into_iter().flat_map(|line| line.nodes).collect()
}

fn unreadable(slice: &str) -> String {
    match slice.chars().next().unwrap_or_default() {
        quote @ ('"' | '\'' | '`') => format!("this {quote} is never closed"),
        '/' => "this comment is never closed".to_owned(),
        other => format!("{other:?} is not allowed outside quotes"),
    }
}

fn inside(quoted: &str, quote_length: usize) -> &str {
    &quoted[quote_length..quoted.len() - quote_length]
}

/// Drops the blank first and last lines of a long string, and the indentation that all lines share.
fn dedent(text: &str) -> String {
    let indentation = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let shared = text.lines().filter(|line| !line.trim().is_empty()).map(indentation).min().unwrap_or(0);
    let lines: Vec<_> = text.lines().map(|line| &line[shared.min(indentation(line))..]).collect();
    lines.join("\n").trim_start_matches('\n').trim_end().to_owned()
}

fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, escape)) = rest.split_once('\\') {
        plain.push_str(before);
        let mut characters = escape.chars();
        match characters.next() {
            Some('n') => plain.push('\n'),
            Some('r') => plain.push('\r'),
            Some('t') => plain.push('\t'),
            Some('\n') | None => {}
            Some('u') if let Some(coded) = escape.get(1..5).and_then(coded_character) => {
                plain.push(coded);
                characters = escape[5..].chars();
            }
            Some(other) => plain.push(other),
        }
        rest = characters.as_str();
    }
    plain + rest
}

fn coded_character(hex: &str) -> Option<char> {
    char::from_u32(u32::from_str_radix(hex, 16).ok()?)
}
