//! Decides whether a key is for the window, or for the field or the dialog that has the keyboard.

use egui::{Event, Key, KeyboardShortcut, Modifiers, Popup};

use super::Action;
use crate::App;

/// What these do in a text field is the field's business.
const TEXT_EDITING: [Action; 6] =
    [Action::Undo, Action::Redo, Action::SelectAll, Action::Cut, Action::Copy, Action::Paste];

/// Takes this frame's shortcut out of the input.
pub fn take_shortcut(app: &mut App) -> Option<Action> {
    let context = app.context.clone();
    if !app.dialogs.is_empty() || Popup::is_any_open(&context) {
        return None;
    }
    let is_typing = app.was_typing || app.tab().is_some_and(|tab| tab.editor.is_some());
    let focused = context.memory(|memory| memory.focused());
    let is_for_window = |action: Action, key: Key, modifiers: Modifiers| {
        let is_chord = modifiers.command || modifiers.ctrl || (Key::F1..=Key::F12).contains(&key);
        if is_typing { is_chord && !TEXT_EDITING.contains(&action) } else { focused.is_none() || key != Key::Enter }
    };
    let mut pasted = None;
    let action = context.input_mut(|input| {
        let (place, action) = input.events.iter().enumerate().find_map(|(place, event)| {
            let action = match *event {
                Event::Key { key, physical_key, pressed: true, modifiers, .. } => {
                    action_for(key, physical_key, modifiers).filter(|&action| is_for_window(action, key, modifiers))
                }
                Event::Copy if !is_typing => Some(Action::Copy),
                Event::Cut if !is_typing => Some(Action::Cut),
                Event::Paste(_) if !is_typing => Some(Action::Paste),
                _ => None,
            };
            Some((place, action?))
        })?;
        if let Event::Paste(text) = input.events.remove(place) {
            pasted = Some(text);
        }
        Some(action)
    })?;
    context.memory_mut(|memory| {
        memory.move_focus(egui::FocusDirection::None);
        focused.into_iter().for_each(|id| memory.surrender_focus(id));
    });
    match pasted {
        Some(text) => app.paste(text).and(None),
        None => Some(action),
    }
}

/// Some layouts need Shift for a digit or a sign, so it is ignored for those if nothing matches with it.
fn action_for(key: Key, physical_key: Option<Key>, modifiers: Modifiers) -> Option<Action> {
    let bound_to = |key: Key, modifiers: Modifiers| {
        let matches =
            |shortcut: &KeyboardShortcut| shortcut.logical_key == key && modifiers.matches_exact(shortcut.modifiers);
        Action::ALL.iter().copied().find(|action| action.shortcuts().iter().any(matches))
    };
    let is_digit = |key: &Key| (Key::Num0..=Key::Num9).contains(key);
    let may_need_shift = is_digit(&key) || matches!(key, Key::Plus | Key::Equals | Key::Slash);
    bound_to(key, modifiers)
        .or_else(|| bound_to(key, Modifiers { shift: false, ..modifiers }).filter(|_| may_need_shift))
        .or_else(|| bound_to(physical_key.filter(is_digit)?, modifiers))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shortcut_reaches_its_own_action() {
        for &action in Action::ALL {
            for shortcut in action.shortcuts() {
                let is_chord = shortcut.modifiers.ctrl || shortcut.modifiers.command;
                let held = Modifiers { ctrl: is_chord, command: is_chord, ..shortcut.modifiers };
                assert_eq!(action_for(shortcut.logical_key, None, held), Some(action));
            }
        }
    }
}
