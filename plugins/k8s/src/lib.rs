//! `k8s`, `k8s_info`, `k8s_scale` and `k8s_drain`, which talk to the Kubernetes API themselves.

mod client;
mod definitions;
mod drain;
mod info;
mod merge;
mod objects;
mod projects;
mod readiness;
mod report;
mod resource;
mod scale;
mod selector;
mod wait;

playbox_sdk::modules! {
    k8s => objects::run,
    k8s_info => info::run,
    k8s_scale => scale::run,
    k8s_drain => drain::run,
}
