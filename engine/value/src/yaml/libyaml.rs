//! The events of libyaml, the parser that Ansible reads with, from its translation into Rust.

#![allow(unsafe_code)]

use std::ffi::CStr;
use std::mem::MaybeUninit;

use libyaml_rs as sys;

use super::events::{Event, Fault, Properties, Step};

pub(super) struct Parser<'a> {
    /// It points at itself and at `text`, so it never moves.
    state: *mut sys::yaml_parser_t,
    text: &'a str,
    has_ended: bool,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        let state = Box::into_raw(Box::<sys::yaml_parser_t>::new_uninit()).cast();
        // SAFETY: `state` is ours until `drop`, and `text` outlives it. Initialising fails only by aborting.
        unsafe {
            let _ = sys::yaml_parser_initialize(state);
            sys::yaml_parser_set_encoding(state, sys::YAML_UTF8_ENCODING);
            sys::yaml_parser_set_input_string(state, text.as_ptr(), text.len() as u64);
        }
        Parser { state, text, has_ended: false }
    }

    fn fault(&self) -> Fault {
        // SAFETY: the parser is initialised and at rest, and its messages are null or static strings.
        let (state, problem, context) = unsafe {
            let state = &*self.state;
            (state, string(state.problem.cast()), string(state.context.cast()))
        };
        let offset =
            if state.error == sys::YAML_READER_ERROR { state.problem_offset } else { state.problem_mark.index };
        Fault {
            problem: problem.unwrap_or_default(),
            offset: offset as usize,
            context: context.map(|context| (context, state.context_mark.index as usize)),
        }
    }

    /// A node's own text starts after its anchor and its tag.
    fn past_properties(&self, start: usize, end: usize) -> usize {
        let mut rest = self.text.get(start..end).unwrap_or_default();
        while rest.starts_with(['&', '!']) {
            rest = rest.trim_start_matches(|next: char| !next.is_ascii_whitespace()).trim_ascii_start();
        }
        end - rest.len()
    }
}

impl Iterator for Parser<'_> {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        while !self.has_ended {
            let mut raw = MaybeUninit::uninit();
            // SAFETY: the parser has neither failed nor ended. On success `raw` is initialised, and is deleted once.
            let (event, start, end) = unsafe {
                if sys::yaml_parser_parse(self.state, raw.as_mut_ptr()).fail {
                    self.has_ended = true;
                    return Some(Err(self.fault()));
                }
                let raw = raw.assume_init_mut();
                self.has_ended = raw.type_ == sys::YAML_STREAM_END_EVENT;
                let read = (event(raw), raw.start_mark.index as usize, raw.end_mark.index as usize);
                sys::yaml_event_delete(raw);
                read
            };
            if let Some(event) = event {
                return Some(Ok((event, self.past_properties(start, end)..end)));
            }
        }
        None
    }
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        // SAFETY: `state` came from a box in `new`, and was initialised there.
        unsafe {
            sys::yaml_parser_delete(self.state);
            drop(Box::from_raw(self.state.cast::<MaybeUninit<sys::yaml_parser_t>>()));
        }
    }
}

/// # Safety
/// `raw` is as the parser filled it in, so its type tells which member of the union is set.
unsafe fn event(raw: &sys::yaml_event_t) -> Option<Event> {
    unsafe {
        let properties = |anchor: *mut u8, tag: *mut u8| Properties { anchor: string(anchor), tag: string(tag) };
        Some(match raw.type_ {
            sys::YAML_DOCUMENT_START_EVENT => Event::Document,
            sys::YAML_ALIAS_EVENT => Event::Alias(string(raw.data.alias.anchor)?),
            sys::YAML_SCALAR_EVENT => {
                let scalar = raw.data.scalar;
                Event::Scalar {
                    properties: properties(scalar.anchor, scalar.tag),
                    text: String::from_utf8_lossy(std::slice::from_raw_parts(scalar.value, scalar.length as usize))
                        .into(),
                    is_plain: scalar.style == sys::YAML_PLAIN_SCALAR_STYLE,
                }
            }
            sys::YAML_SEQUENCE_START_EVENT => {
                Event::List(properties(raw.data.sequence_start.anchor, raw.data.sequence_start.tag))
            }
            sys::YAML_MAPPING_START_EVENT => {
                Event::Map(properties(raw.data.mapping_start.anchor, raw.data.mapping_start.tag))
            }
            sys::YAML_SEQUENCE_END_EVENT | sys::YAML_MAPPING_END_EVENT => Event::End,
            _ => return None,
        })
    }
}

/// # Safety
/// `text` is null, or ends in a NUL.
unsafe fn string(text: *const u8) -> Option<String> {
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text.cast()) }.to_string_lossy().into_owned())
}
