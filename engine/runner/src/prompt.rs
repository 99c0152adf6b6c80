//! How a run asks its user: for `vars_prompt`, `pause` and `--step`.

/// The runner asks one question at a time.
pub trait Prompter: Send + Sync {
    /// Shows `question` and reads a line, without its ending. `None` if nobody is there to answer.
    fn ask(&self, question: &str, echo: bool) -> std::io::Result<Option<String>>;
}
