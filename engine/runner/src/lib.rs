//! Plays, batches, blocks, handlers and loops, reported as events.
