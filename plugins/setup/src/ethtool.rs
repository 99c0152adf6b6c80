//! What network interfaces can do, on a machine that has `ethtool`.

use playbox_sdk::{Map, Value};

use crate::host::{Host, field, object};

/// Facts for each of the interfaces, in their order.
pub fn describe(host: &Host, program: &str, names: &[&str]) -> Vec<Map> {
    let runs: Vec<[&str; 2]> = names.iter().flat_map(|&name| [["-k", name], ["-T", name]]).collect();
    let outputs = host.outputs(program, &runs.iter().map(|run| &run[..]).collect::<Vec<_>>());
    let describe = |pair: &[Option<&str>]| {
        object([
            ("features", pair[0].map(features).into()),
            ("timestamping", pair[1].map(|text| constants(text, "SOF_TIMESTAMPING_")).into()),
            ("hw_timestamp_filters", pair[1].map(|text| constants(text, "HWTSTAMP_FILTER_")).into()),
            ("phc_index", pair[1].and_then(|text| field(text, "PTP Hardware Clock", ':')?.parse::<u32>().ok()).into()),
        ])
    };
    outputs.chunks(2).map(describe).collect()
}

fn features(text: &str) -> Value {
    let pairs = text.lines().filter_map(|line| line.split_once(": "));
    pairs.map(|(name, state)| (name.trim().replace('-', "_"), state.trim())).collect()
}

/// Only an older `ethtool` prints these names. With a newer one, the lists are empty in Ansible too.
fn constants(text: &str, prefix: &str) -> Vec<String> {
    text.split(['(', ')']).filter_map(|word| word.strip_prefix(prefix)).map(str::to_lowercase).collect()
}
