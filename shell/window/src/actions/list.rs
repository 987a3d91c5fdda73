//! Each action's name, icon, keys and what it needs.

use egui::{Key, KeyboardShortcut, Modifiers};

use crate::kit::Icon;

/// What must be there for an action to be possible. All from `Editable` on are blocked by an overlay.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Nothing,
    Tab,
    Editable,
    /// The stored arrangement, not a focus.
    Sheet,
    Selection,
    /// Selected cards or groups.
    Cards,
    CardsOnSheet,
    SeveralCards,
    /// Exactly one table.
    Table,
}

const PLAIN: Modifiers = Modifiers::NONE;
const SHIFT: Modifiers = Modifiers::SHIFT;
/// Ctrl, or Cmd on macOS.
const COMMAND: Modifiers = Modifiers::COMMAND;
const COMMAND_SHIFT: Modifiers = COMMAND.plus(SHIFT);
/// Ctrl everywhere, where macOS keeps the Cmd chord for itself.
const CONTROL: Modifiers = Modifiers::CTRL;
const CONTROL_SHIFT: Modifiers = CONTROL.plus(SHIFT);

macro_rules! actions {
    ($($name:ident: $label:literal, $need:ident, [$($modifiers:ident $key:ident),*] $(, $icon:ident)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Action {
            $($name),*
        }

        impl Action {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// An ellipsis says that a dialog follows.
            pub fn label(self) -> &'static str {
                match self { $(Self::$name => $label),* }
            }

            pub fn icon(self) -> Option<Icon> {
                match self { $(Self::$name => None$(.or(Some(Icon::$icon)))?),* }
            }

            /// The first is the one that is shown.
            pub fn shortcuts(self) -> &'static [KeyboardShortcut] {
                match self { $(Self::$name => const { &[$(KeyboardShortcut::new($modifiers, Key::$key)),*] }),* }
            }

            pub(super) fn need(self) -> Need {
                match self { $(Self::$name => Need::$need),* }
            }
        }
    };
}

actions! {
    Search: "Search…", Tab, [COMMAND F, PLAIN Slash], SEARCH;
    NewTable: "New table", Editable, [PLAIN T], TABLE;
    NewRelatedTable: "New related table", Table, [SHIFT T], TABLE;
    AddColumn: "Add column", Table, [PLAIN C], PLUS;
    Relate: "Relate to…", Table, [PLAIN R], LINK;
    Focus: "Focus on neighbours", Cards, [PLAIN F], FOCUS;
    JoinPath: "Find join path…", Cards, [PLAIN J], PATH;
    NewNote: "New note", Sheet, [PLAIN N], NOTE;
    NewEnum: "New enum", Editable, [], ENUM;
    InferRelations: "Infer relations from names", Editable, [], LINK;
    RunSql: "Apply SQL to the diagram…", Editable, [], CODE;

    NewDiagram: "New diagram…", Nothing, [COMMAND N], PLUS;
    Open: "Open file or folder…", Nothing, [COMMAND O], FOLDER;
    Connect: "Connect to a database…", Nothing, [COMMAND_SHIFT O], DATABASE;
    Diagrams: "All diagrams…", Nothing, [COMMAND P], LAYERS;
    OpenSample: "Open the sample shop", Nothing, [];
    Save: "Save", Editable, [COMMAND S], SAVE;
    SaveAs: "Save as…", Editable, [COMMAND_SHIFT S];
    Export: "Export…", Tab, [COMMAND E], EXPORT;
    Refresh: "Refresh from source", Editable, [PLAIN F5], REFRESH;
    ShowSkipped: "Skipped statements…", Tab, [], ALERT;
    CloseTab: "Close tab", Tab, [COMMAND W];
    NextTab: "Next tab", Tab, [CONTROL Tab, CONTROL PageDown];
    PreviousTab: "Previous tab", Tab, [CONTROL_SHIFT Tab, CONTROL PageUp];
    Quit: "Quit", Nothing, [COMMAND Q];

    Undo: "Undo", Editable, [COMMAND Z], UNDO;
    Redo: "Redo", Editable, [COMMAND_SHIFT Z, COMMAND Y], REDO;
    Cut: "Cut", Cards, [COMMAND X];
    Copy: "Copy", Cards, [COMMAND C], COPY;
    Paste: "Paste tables or SQL", Editable, [COMMAND V];
    Duplicate: "Duplicate", Cards, [COMMAND D];
    Rename: "Rename or edit", Selection, [PLAIN Enter], EDIT;
    Delete: "Delete", Selection, [PLAIN Delete, PLAIN Backspace], TRASH;
    SelectAll: "Select all", Tab, [COMMAND A];

    Group: "Group", CardsOnSheet, [COMMAND G], GROUP;
    Ungroup: "Ungroup", CardsOnSheet, [COMMAND_SHIFT G];
    SuggestGroups: "Suggest groups", Sheet, [];
    ArrangeAll: "Arrange all", Sheet, [COMMAND L], ARRANGE;
    ArrangeSelection: "Arrange selection", CardsOnSheet, [COMMAND_SHIFT L];
    RouteLines: "Route all lines again", Sheet, [];
    ReleaseLines: "Unpin line", Selection, [];
    Pin: "Pin or unpin in place", CardsOnSheet, [PLAIN P], PIN;
    AlignLeft: "Align left", SeveralCards, [], ALIGN_LEFT;
    AlignCentre: "Align centres", SeveralCards, [], ALIGN_CENTRE;
    AlignRight: "Align right", SeveralCards, [], ALIGN_RIGHT;
    AlignTop: "Align tops", SeveralCards, [], ALIGN_TOP;
    AlignMiddle: "Align middles", SeveralCards, [], ALIGN_MIDDLE;
    AlignBottom: "Align bottoms", SeveralCards, [], ALIGN_BOTTOM;
    SpreadAcross: "Space evenly across", SeveralCards, [], SPREAD_ACROSS;
    SpreadDown: "Space evenly down", SeveralCards, [], SPREAD_DOWN;
    NewView: "New context view…", Editable, [COMMAND_SHIFT N], LAYERS;
    AddToView: "Add a table to this view…", Sheet, [PLAIN A];
    RemoveFromView: "Remove from this view", CardsOnSheet, [SHIFT A];
    ContextMap: "Context map…", Editable, [PLAIN M], MAP;

    History: "History", Editable, [PLAIN F6], HISTORY;
    WhoChanged: "Who changed this?", Table, [], HISTORY;
    CompareSteps: "Compare two steps…", Editable, [], COMPARE;
    Conflicts: "Settle conflicts…", Editable, [], ALERT;
    Lint: "Lint", Editable, [PLAIN F2], LINT;
    Impact: "Impact and Migrate", Editable, [PLAIN F7], IMPACT;
    PreviewChanges: "Preview changes", Editable, [PLAIN F8], EYE;
    OpenMigration: "Preview a migration file…", Editable, [], FILE;
    AgentChanges: "Review agent changes", Editable, [], AGENT;
    Mcp: "Agents (MCP)…", Nothing, [COMMAND_SHIFT A], AGENT;

    Fit: "Fit everything", Tab, [PLAIN Num0, PLAIN Home], FIT;
    ZoomToSelection: "Zoom to selection", Tab, [PLAIN Z];
    ZoomIn: "Zoom in", Tab, [PLAIN Plus, PLAIN Equals, COMMAND Plus, COMMAND Equals], PLUS;
    ZoomOut: "Zoom out", Tab, [PLAIN Minus, COMMAND Minus], MINUS;
    ActualSize: "Actual size", Tab, [COMMAND Num0];
    AllColumns: "All columns", Editable, [PLAIN Num1];
    KeysOnly: "Keys only", Editable, [PLAIN Num2];
    TitlesOnly: "Titles only", Editable, [PLAIN Num3];
    Back: "Leave or deselect", Tab, [PLAIN Escape];

    ToggleSidebar: "Table list", Nothing, [COMMAND B], PANEL_LEFT;
    ToggleInspector: "Inspector", Editable, [PLAIN F4], PANEL_RIGHT;
    ToggleMinimap: "Minimap", Nothing, [];
    ToggleSnap: "Snap while dragging", Nothing, [];
    ToggleWheel: "Mouse wheel zooms", Nothing, [];
    ToggleBars: "Hide or show the bars", Nothing, [PLAIN F10];
    SystemTheme: "System theme", Nothing, [];
    LightTheme: "Light theme", Nothing, [];
    DarkTheme: "Dark theme", Nothing, [];
    Palette: "Command palette…", Nothing, [COMMAND K, COMMAND_SHIFT P], COMMAND;
    Help: "Gestures and shortcuts…", Nothing, [PLAIN F1], INFO;
}

impl Action {
    /// `Ctrl+K`, or nothing.
    pub fn shortcut_text(self, context: &egui::Context) -> String {
        let text = |shortcut: &KeyboardShortcut| {
            let key = match shortcut.logical_key {
                Key::Escape => "Esc",
                Key::Delete => "Del",
                key => key.symbol_or_name(),
            };
            let modifiers = egui::ModifierNames::NAMES.format(&shortcut.modifiers, context.os().is_mac());
            if modifiers.is_empty() { key.to_owned() } else { format!("{modifiers}+{key}") }
        };
        self.shortcuts().first().map(text).unwrap_or_default()
    }

    /// The label of a button, which has no room for the ellipsis.
    pub fn short_label(self) -> &'static str {
        self.label().trim_end_matches('…')
    }
}
