//! Lays JSON out so that one changed thing is one changed line. It works on the compact text, since a
//! tree of values takes ten times the memory.

/// An array or an object that has been opened.
#[derive(Default)]
struct List {
    /// Among all of the document's, in the order in which they open.
    number: usize,
    is_array: bool,
    is_past_first: bool,
    /// It is a thing with an id.
    is_item: bool,
    /// It is, or holds, a collection of such things.
    holds_items: bool,
}

pub fn spread(compact: &str) -> String {
    let mut choices = lists_to_spread(compact).into_iter();
    let (mut text, mut open) = (String::with_capacity(compact.len() * 3 / 2), Vec::new());
    let new_line =
        |text: &mut String, depth| text.extend(std::iter::once("\n").chain(std::iter::repeat_n("  ", depth)));
    for (before, mark) in marks(compact) {
        text.push_str(before);
        if matches!(mark, '}' | ']') && open.pop() == Some(true) {
            new_line(&mut text, open.len());
        }
        text.push(mark);
        if matches!(mark, '{' | '[') {
            open.extend(choices.next());
        }
        match mark {
            '{' | '[' | ',' if open.last() == Some(&true) => new_line(&mut text, open.len()),
            ',' | ':' => text.push(' '),
            _ => {}
        }
    }
    text + "\n"
}

/// For each list, whether its entries get lines of their own.
fn lists_to_spread(compact: &str) -> Vec<bool> {
    let is_id = |key: &str| key.len() == 16 && key.bytes().all(|byte| byte.is_ascii_hexdigit());
    let (mut choices, mut open, mut last_mark) = (Vec::new(), Vec::<List>::new(), ' ');
    for (before, mark) in marks(compact) {
        let is_empty = matches!(std::mem::replace(&mut last_mark, mark), '{' | '[') && before.is_empty();
        match (mark, open.last_mut()) {
            ('{' | '[', _) => {
                open.push(List { number: choices.len(), is_array: mark == '[', ..List::default() });
                choices.push(false);
            }
            (',', Some(list)) => list.is_past_first = true,
            (':', Some(list)) => {
                let key = &before[1..before.len() - 1];
                list.is_item |= matches!(key, "id" | "rule");
                list.holds_items |= is_id(key);
            }
            _ => {
                let list = open.pop().unwrap_or_default();
                choices[list.number] = !is_empty && (open.len() < 2 || list.holds_items);
                if let Some(outer) = open.last_mut() {
                    outer.holds_items |=
                        if outer.is_array { list.is_item && !outer.is_past_first } else { list.holds_items };
                }
            }
        }
    }
    choices
}

/// Each bracket, comma and colon outside strings, with the key or the plain value before it.
fn marks(compact: &str) -> impl Iterator<Item = (&str, char)> {
    let (mut start, mut is_in_string, mut is_escaped) = (0, false, false);
    compact.bytes().enumerate().filter_map(move |(at, byte)| {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => is_in_string = !is_in_string,
            b'{' | b'}' | b'[' | b']' | b',' | b':' if !is_in_string => {
                return Some((&compact[std::mem::replace(&mut start, at + 1)..at], byte.into()));
            }
            _ => {}
        }
        None
    })
}
