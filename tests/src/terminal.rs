//! Runs playbox on a real terminal.

use std::process::Command;

use crate::{Project, Run};

/// A tmux server of its own, whose one pane runs playbox.
pub struct Terminal<'a>(&'a Project);

impl<'a> Terminal<'a> {
    pub fn run(project: &'a Project, columns: u16, arguments: &str) -> Self {
        let (terminal, playbox) = (Self(project), project.command(arguments.split(' ')));
        let mut tmux = terminal.tmux(&["-f", "/dev/null", "new-session", "-d", "-y", "60", "-x", &columns.to_string()]);
        tmux.args(["sh", "-c", r#"trap : INT; "$@"; echo "exit code $?"; sleep 600"#, "sh"]);
        tmux.arg(playbox.get_program()).args(playbox.get_args()).env_remove("NO_COLOR");
        Run::of(tmux.envs(playbox.get_envs().filter_map(|(name, value)| Some((name, value?))))).succeeds();
        terminal
    }

    pub fn tmux(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("tmux");
        command.current_dir(self.0.root()).args(["-u", "-S", "./tmux"]).args(arguments);
        command
    }

    pub fn capture(&self, flags: &str) -> String {
        Run::of(&mut self.tmux(&["capture-pane", flags, "-S", "-"])).succeeds().stdout
    }

    /// The screen, once it has all of these.
    #[track_caller]
    pub fn shows(&self, texts: &[&str]) -> String {
        for _ in 0..2400 {
            let screen = self.capture("-p");
            if texts.iter().all(|text| screen.contains(text)) {
                return screen;
            }
            assert!(!screen.contains("exit code"), "{texts:?} are not in:\n{screen}");
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        panic!("{texts:?} never came in:\n{}", self.capture("-p"));
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        let _ = self.tmux(&["kill-server"]).output();
    }
}
