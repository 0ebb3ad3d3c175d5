//! Settings by which one file turns off what other files declare.

use crate::entry::Item;
use crate::layer::{Layer, MCP_FILE, Owner, Switches};
use crate::trust::Power;
use crate::{Settings, plain_server_name};

/// The value of a switch in the strongest file that sets it. A project overrules the user only if it is trusted to.
pub(super) fn in_force(
    name: &str,
    default: bool,
    value_in: impl Fn(&Switches) -> Option<bool>,
    layers: &[Layer],
    settings: &mut Settings,
) -> bool {
    let users = strongest(Owner::User, layers, &value_in).map_or(default, |(value, _)| value);
    match strongest(Owner::Project, layers, &value_in) {
        Some((value, layer)) if value != users => {
            let is_trusted = settings.project.admit(Power::new(format!("{name} = {value}"), &[]), &layer.path);
            if is_trusted { value } else { users }
        }
        _ => users,
    }
}

fn strongest(owner: Owner, layers: &[Layer], value_in: impl Fn(&Switches) -> Option<bool>) -> Option<(bool, &Layer)> {
    let mut owned = layers.iter().rev().filter(|layer| layer.owner == owner);
    owned.find_map(|layer| Some((value_in(&layer.switches)?, layer)))
}

pub(super) fn turn_off_hooks(layers: &mut [Layer], settings: &mut Settings) {
    let value_in = |switches: &Switches| switches.disables_hooks;
    let is_hook = |item: &Item| match item {
        Item::Value { key, .. } => key == &["status_line"],
        other => matches!(other, Item::Hook(_)),
    };
    // A project needs no trust to turn off its own, so nobody is asked unless the user has hooks to lose.
    let by_project = strongest(Owner::Project, layers, value_in).is_some_and(|(value, _)| value);
    let users = layers.iter().filter(|layer| layer.is_shared && layer.owner == Owner::User);
    let user_has_hooks = users.flat_map(|layer| &layer.entries).any(|entry| is_hook(&entry.item));
    let everywhere = (user_has_hooks || !by_project) && in_force("disableAllHooks", false, value_in, layers, settings);
    for layer in layers.iter_mut().filter(|layer| layer.is_shared) {
        if everywhere || (by_project && layer.owner != Owner::User) {
            layer.leave_out(is_hook, "is turned off by `disableAllHooks`", settings);
        }
    }
}

pub(super) fn turn_off_servers(layers: &mut [Layer], settings: &mut Settings) {
    let named = |list: fn(&Switches) -> &Vec<String>| -> Vec<String> {
        layers.iter().flat_map(|layer| list(&layer.switches)).map(|name| plain_server_name(name)).collect()
    };
    let (disabled, rejected) = (named(|it| &it.disabled_servers), named(|it| &it.rejected_servers));
    for layer in layers.iter_mut().filter(|layer| layer.is_shared) {
        let is_mcp_file = layer.path.ends_with(MCP_FILE) && layer.owner != Owner::User;
        let is_off = |name: &String| disabled.contains(name) || (is_mcp_file && rejected.contains(name));
        layer.leave_out(|item| matches!(item, Item::Server(name, _) if is_off(name)), "is turned off", settings);
    }
}
