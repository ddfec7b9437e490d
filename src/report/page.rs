//! The outline of a report, which the terminal and Markdown each set in their own way. All text in
//! it is plain: whatever shows it must escape it.

use crate::study::CommandLine;

#[derive(Clone, Debug)]
pub(crate) enum Block {
    Heading(String),
    Paragraph(String),
    List(Vec<String>),
    Table(PageTable),
    /// A cause of trouble, with the lines of TOML to try against it.
    Finding {
        headline: String,
        text: String,
        settings: Vec<String>,
    },
    /// Lines to paste into a scenario file.
    Toml(Vec<String>),
    /// Something that went badly and leaves the gate open, with the command that shows it again.
    Replay {
        text: String,
        replay: CommandLine,
    },
    /// Why the gate is shut, with the command that shows it again. `--quiet` still prints these.
    Failure {
        text: String,
        replay: Option<CommandLine>,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct PageTable {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// How many columns name a row; figures fill the rest.
    pub label_columns: usize,
}
