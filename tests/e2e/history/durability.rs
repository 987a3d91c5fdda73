//! What the commands do about a store that was harmed while no process had it open.

use std::fs;

use super::owners::as_window;
use super::{Home, alter, catalog, diagram_folder, steps, with_books};

fn with_three_steps() -> Home {
    let home = with_books();
    alter(&home, "ALTER TABLE book ADD isbn text;");
    alter(&home, "ALTER TABLE book ADD isbn text, ADD year int;");
    as_window(&home, |_| ());
    home
}

#[test]
fn everything_comes_back_from_the_journal_when_sled_is_deleted_truncated_or_garbled() {
    let home = with_three_steps();
    let (sled, expected) = (diagram_folder(&home).join("sled"), (steps(&home, "books"), catalog(&home, "books@2")));
    let harms: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.truncate(bytes.len().min(1500) / 2),
        |bytes| bytes.iter_mut().skip(300).step_by(97).for_each(|byte| *byte ^= 0x55),
        |bytes| fastrand::Rng::with_seed(1).fill(bytes),
    ];
    for harm in harms.into_iter().map(Some).chain([None]) {
        as_window(&home, |_| match harm {
            Some(harm) => {
                let mut bytes = fs::read(sled.join("db")).unwrap();
                harm(&mut bytes);
                fs::write(sled.join("db"), bytes).unwrap();
            }
            None => fs::remove_dir_all(&sled).unwrap(),
        });
        assert_eq!((steps(&home, "books"), catalog(&home, "books@2")), expected);
        assert!(home.ok(&["verify"]).starts_with("books: 3 steps intact"));
    }
}

#[test]
fn a_torn_last_record_is_set_aside() {
    let home = with_three_steps();
    let journal = diagram_folder(&home).join("journal.jsonl");
    let bytes = fs::read(&journal).unwrap();
    fs::write(&journal, &bytes[..bytes.len() - 20]).unwrap();
    assert!(home.ok(&["verify"]).contains("2 steps intact; "));
    assert!(home.ok(&["verify"]).contains("a torn record was set aside"));
    home.ok(&["undo", "books"]);
    assert_eq!(catalog(&home, "books"), catalog(&home, "books@1"));
}

#[test]
fn damage_in_the_middle_is_reported_with_its_step_and_nothing_is_deleted() {
    let home = with_three_steps();
    let journal = diagram_folder(&home).join("journal.jsonl");
    let damaged = fs::read_to_string(&journal).unwrap().replacen("isbn", "issn", 1);
    fs::write(&journal, &damaged).unwrap();
    assert!(home.exits(1, &["verify"]).0.contains("is damaged at step 2"));
    assert!(home.fails(&["undo", "books"]).contains("@1` carries on from the step before"));
    assert!(home.fails(&["export", "books", "--to", "catalog"]).contains("is damaged at step 2"));
    home.ok(&["import", "books@1", "--name", "rescued"]);
    assert_eq!(fs::read_to_string(&journal).unwrap(), damaged);
}
