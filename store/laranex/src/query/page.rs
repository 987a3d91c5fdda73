//! Cuts one page from a list, within the byte cap.

use super::Answer;
use super::tools::Request;
use crate::json::{Json, Style, object};

const MAX_RESULT_BYTES: usize = 65_536;
/// Items stop a little short of the cap.
const MAX_BYTES_WITH_ITEMS: usize = 65_408;

impl Request<'_> {
    /// Only the matches that land on the page are turned into items.
    pub fn page<T>(
        &self,
        context: Json,
        matches: impl ExactSizeIterator<Item = T>,
        item: impl Fn(T) -> Json,
    ) -> Answer {
        let revision = self.snapshot.revision.as_str();
        if self.given("revision").is_some_and(|given| given != revision) {
            return Err("Document revision differs; restart pagination without revision".into());
        }
        let (total, offset, limit) = (matches.len(), self.number("offset"), self.number("limit"));
        let head =
            context.followed_by(object! { "revision": revision, "total": total, "offset": offset, "limit": limit });
        let first = usize::try_from(offset).unwrap_or(usize::MAX);

        let mut size = head.compact_size() + r#","items":[],"nextOffset":null"#.len();
        let mut items = Vec::new();
        for item in matches.skip(first).take(limit as usize).map(item) {
            let grown = size + usize::from(!items.is_empty()) + item.compact_size();
            match grown {
                ..=MAX_BYTES_WITH_ITEMS => size = grown,
                _ if items.is_empty() => return Err("One result exceeds the response byte limit".into()),
                _ => break,
            }
            items.push(item);
        }
        // A page with a next offset has items, so it has room for the digits.
        if size > MAX_RESULT_BYTES {
            return Err("Response metadata exceeds the response byte limit".into());
        }
        let next = Some(first + items.len()).filter(|&next| next < total);
        Ok(head.followed_by(object! { "items": items, "nextOffset": next }).to_text(Style::Answer))
    }
}
