//! The WebAssembly sandbox: module catalogue, argument checking and the grant gate.
