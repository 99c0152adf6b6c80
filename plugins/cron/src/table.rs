//! The lines of a crontab. Those that a task is not about are kept byte for byte.

use playbox_sdk::{Result, fail, spelling};

use crate::arguments::Cron as Arguments;

const MARK: &[u8] = b"#Ansible: ";

pub struct Table(Vec<Vec<u8>>);

/// A line without the rest of a CRLF.
fn bare(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r").unwrap_or(line)
}

fn job_name(line: &[u8]) -> Option<&[u8]> {
    bare(line).strip_prefix(MARK)
}

fn variable_name(line: &[u8]) -> Option<&[u8]> {
    let name = &line[..line.iter().position(|byte| *byte == b'=')?];
    (!name.is_empty() && !name.starts_with(b"#") && !name.iter().any(u8::is_ascii_whitespace)).then_some(name)
}

impl Table {
    pub fn parse(content: &[u8]) -> Self {
        let lines = content.split_inclusive(|byte| *byte == b'\n');
        Self(lines.map(|line| line.strip_suffix(b"\n").unwrap_or(line).to_vec()).collect())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|line| line.iter().chain(b"\n")).copied().collect()
    }

    pub fn job_names(&self) -> Vec<String> {
        self.names(job_name)
    }

    pub fn variable_names(&self) -> Vec<String> {
        self.names(variable_name)
    }

    fn names(&self, name: fn(&[u8]) -> Option<&[u8]>) -> Vec<String> {
        self.0.iter().filter_map(|line| name(line)).map(|name| spelling::text(name).into_owned()).collect()
    }

    fn position(&self, name_of: fn(&[u8]) -> Option<&[u8]>, name: &str) -> Option<usize> {
        let name = spelling::bytes(name);
        self.0.iter().position(|line| name_of(line) == Some(&name))
    }

    /// The end of the entry whose mark is at `mark`. Somebody may have deleted the job below it.
    fn end_of_job(&self, mark: usize) -> usize {
        mark + 1 + usize::from(self.0.get(mark + 1).is_some_and(|line| job_name(line).is_none()))
    }

    pub fn set_job(&mut self, name: &str, line: String) {
        let (mark, line) = ([MARK, &spelling::bytes(name)].concat(), spelling::into_bytes(line));
        // A job that is there already, under no name, is adopted instead of being run twice.
        let is_unnamed =
            |index: &usize| bare(&self.0[*index]) == line && (*index == 0 || job_name(&self.0[index - 1]).is_none());
        match (self.position(job_name, name), (0..self.0.len()).find(is_unnamed)) {
            (Some(mark), _) if self.0.get(mark + 1).is_some_and(|old| bare(old) == line) => {}
            (Some(mark), _) => drop(self.0.splice(mark + 1..self.end_of_job(mark), [line])),
            (None, Some(index)) => self.0.insert(index, mark),
            (None, None) => self.0.extend([mark, line]),
        }
    }

    pub fn remove_job(&mut self, name: &str) {
        while let Some(mark) = self.position(job_name, name) {
            self.0.drain(mark..self.end_of_job(mark));
        }
    }

    pub fn set_variable(&mut self, arguments: &Arguments, line: String) -> Result {
        let (name, line) = (spelling::bytes(&arguments.name), spelling::into_bytes(line));
        if self.position(variable_name, &arguments.name).is_some() {
            let own = self.0.iter_mut().filter(|old| variable_name(old) == Some(&name) && bare(old) != line);
            own.for_each(|old| old.clone_from(&line));
            return Ok(());
        }
        let index = match arguments.insertafter.as_ref().or(arguments.insertbefore.as_ref()) {
            None => 0,
            Some(other) => match self.position(variable_name, other) {
                Some(index) => index + usize::from(arguments.insertafter.is_some()),
                None => fail!("Variable named '{other}' not found."),
            },
        };
        self.0.insert(index, line);
        Ok(())
    }

    pub fn remove_variable(&mut self, name: &str) {
        self.0.retain(|line| variable_name(line) != Some(&spelling::bytes(name)));
    }
}
