//! What to say of a key that does not belong where it stands.

use itertools::Itertools;

use crate::scenario::declared::{Context, ROOT, Role, Section, headed_settings};
use crate::scenario::error::{ScenarioError, Site};

pub(super) fn setting(
    key: &str,
    section: &Section,
    context: Context,
    place: &Site,
) -> ScenarioError {
    if section.setting(key).is_some() {
        return misplaced(context, place);
    }
    let error = place.error(format!("unknown setting `{}`", place.path()));
    if key.contains('.') {
        return error.help(format!(
            "quotes make one key of it: write {key} without them"
        ));
    }
    let homes = headed_settings(Context::File)
        .filter(|(_, setting)| setting.key == key)
        .map(|(heading, _)| format!("`{heading}.{key}`"))
        .join(" or ");
    match section.role {
        Role::Heading if !homes.is_empty() => error.help(format!("did you mean {homes}?")),
        Role::Heading if ROOT.setting(key).is_some() => error.help(format!(
            "`{key}` belongs to the top level, which in a file is above the first [heading]"
        )),
        _ => error.suggest(key, section.settings_in(context).map(|setting| setting.key)),
    }
}

fn misplaced(context: Context, place: &Site) -> ScenarioError {
    match context {
        Context::File | Context::Variant => place
            .refuse("cannot be overridden")
            .help("give the setting's own path, and choose variants with --variant"),
        Context::Group => place
            .refuse("is shared by all groups, so none can have its own")
            .help("set it outside the group"),
        Context::Set => {
            let settable = headed_settings(context)
                .map(|(heading, setting)| format!("{heading}.{}", setting.key))
                .join(", ");
            place
                .refuse("cannot change during a run")
                .help(format!("an event can set {settable}"))
        }
    }
}
