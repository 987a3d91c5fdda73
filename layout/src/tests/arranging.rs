//! Arranging, routing and grouping on request.

use std::sync::Arc;

use super::*;

#[test]
fn schemas_of_any_size_are_arranged_without_a_fault() {
    for (tables, seed) in [(0, 0), (1, 1), (2, 2), (7, 3), (20, 4), (130, 5)] {
        let diagram = arranged(generate_schema(tables, seed));
        assert_faultless(&picture(&diagram));
        assert_stored(&diagram, None);
    }
}

#[test]
fn equal_schemas_give_equal_pictures_whatever_their_ids() {
    for tables in [12, 110] {
        let [first, second] = [(); 2].map(|()| picture(&arranged(generate_schema(tables, 1))).geometry());
        assert_eq!(first, second);
    }
}

#[test]
fn a_large_import_opens_as_named_groups_in_boxes_of_their_own() {
    let picture = picture(&arranged(generate_schema(130, 2)));
    assert!(picture.groups().count() >= 4);
    assert!(picture.groups().map(|group| &group.name).all_unique());
    for group in picture.groups() {
        assert!(picture.cards_in(group.rect).all(|card| card.group == Some(group.id)));
        assert_eq!(picture.groups().filter(|other| other.rect.touches(group.rect)).count(), 1);
        assert!(picture.lines().all(|line| !runs_through(&line.points, group.title_rect())), "{}", group.name);
    }
}

#[test]
fn a_grouped_import_fills_a_fitted_screen() {
    for seed in 0..3 {
        let picture = picture(&arranged(generate_schema(120, seed)));
        let cards: i32 = picture.cards().map(|card| card.rect.width() * card.rect.height()).sum();
        let size = picture.bounds().unwrap().size();
        let screen = f64::from(size.x).max(f64::from(size.y) * 1.6).powi(2) / 1.6;
        assert!(screen / f64::from(cards) < 4.0, "seed {seed}: {size:?} for {cards}");
    }
}

#[test]
fn groups_follow_keys_and_names_and_are_named_after_them() {
    let text = "wp_merge_requests(id) wp_merge_request_diffs(id, m > wp_merge_requests) wp_merge_request_notes(id)
        wp_approvals(id, m > wp_merge_requests) wp_ci_jobs(id) wp_ci_runners(id) wp_ci_stages(id, j > wp_ci_jobs)
        wp_ci_builds(id, j > wp_ci_jobs) wp_stray(id)";
    let groups = suggest_groups(&Diagram::new("test", schema(text)), None);
    let found = groups.iter().map(|group| (group.name.as_str(), group.tables.len())).collect_vec();
    assert_eq!(found, [("CI", 4), ("Merge requests", 4)]);
}

#[test]
fn pinned_tables_stay_put_with_or_without_groups() {
    for has_group in [false, true] {
        let mut diagram = arranged(schema(SHOP));
        let pins = [("orders", Point::new(5000, -700)), ("settings", Point::new(5300, -650))];
        let pins = pins.map(|(name, at)| (id(&diagram, name), Placement { at, pinned: true }));
        diagram.sheet.placements.extend(pins);
        let tables = ["orders", "items"].map(|name| id(&diagram, name)).into();
        diagram
            .sheet
            .groups
            .extend(has_group.then(|| (GroupId::random(), Arc::new(Group { tables, ..Group::default() }))));
        arrange(&mut diagram, None, Scope::Everything, &Progress::default()).unwrap();
        assert!(pins.iter().all(|(id, pin)| diagram.sheet.placements[id] == *pin));
        assert!(picture(&diagram).bounds().unwrap().width() < 3000);
        assert_faultless(&picture(&diagram));
    }
}

#[test]
fn arranging_a_selection_moves_nothing_else() {
    let before = arranged(generate_schema(16, 3));
    let selection = before.schema.tables.sorted().iter().step_by(3).map(|table| table.id).collect_vec();
    let mut after = before.clone();
    arrange(&mut after, None, Scope::Tables(&selection), &Progress::default()).unwrap();
    let moved = map_changes(&before.sheet.placements, &after.sheet.placements).map(|(id, _)| id).collect_vec();
    assert!(!moved.is_empty() && moved.iter().all(|id| selection.contains(id)));
    assert_faultless(&picture(&after));
}

#[test]
fn any_positions_are_routed_and_only_overlaps_force_a_line_through_a_card() {
    let mut diagram = Diagram::new("test", generate_schema(24, 4));
    for seed in 0..6 {
        let random = &mut fastrand::Rng::with_seed(seed);
        for table in diagram.schema.tables.sorted() {
            let at = Point::new(random.i32(-1500..1500), random.i32(-1200..1200));
            diagram.sheet.placements.insert(table.id, Placement { at, pinned: false });
        }
        let placements = diagram.sheet.placements.clone();
        route(&mut diagram, None, None, &Progress::default()).unwrap();
        assert_eq!(diagram.sheet.placements, placements);
        let picture = picture(&diagram);
        assert_attached(&picture);
        let is_crowded = |id| picture.cards_in(picture.card(id).unwrap().rect.grown(10)).count() > 1;
        for (line, _) in picture.check().through_tables {
            let line = picture.line(line).unwrap();
            assert!(is_crowded(line.child.table) || is_crowded(line.parent.table), "seed {seed}");
        }
    }
}

#[test]
fn gathered_tables_stand_on_their_own() {
    let diagram = arranged(schema(SHOP));
    let tables = ["orders", "items"].map(|name| id(&diagram, name));
    let gathered = gather(&diagram, &tables, Rows::Keys, &Progress::default()).unwrap();
    assert_eq!((gathered.cards().count(), gathered.lines().count()), (2, 1));
    assert_faultless(&gathered);
}

#[test]
fn cancelling_leaves_the_diagram_as_it_was() {
    let (before, progress) = (Diagram::new("test", schema(SHOP)), Progress::default());
    progress.cancel();
    let mut after = before.clone();
    assert_eq!(arrange(&mut after, None, Scope::Everything, &progress), Err(Cancelled));
    assert_eq!(Settler::default().settle(&before, &mut after, &progress), Err(Cancelled));
    assert_eq!(after, before);
}
