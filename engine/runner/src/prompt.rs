//! How a run asks its user: for `vars_prompt`, `pause` and `--step`.

/// The runner asks one question at a time.
pub trait Prompter: Send + Sync {
    /// Shows `question` and reads a line, without its ending. `None` if nobody is there to answer.
    fn ask(&self, _question: &str, _echo: bool) -> std::io::Result<Option<String>> {
        Ok(None)
    }

    /// Passes the time of a `pause`, which the user may cut short, and returns early once `cancel` says so.
    /// False if nobody is there, and so no time has passed.
    fn attend_pause(
        &self,
        _duration: std::time::Duration,
        _cancel: &playbox_transport::Cancel,
    ) -> std::io::Result<bool> {
        Ok(false)
    }
}
