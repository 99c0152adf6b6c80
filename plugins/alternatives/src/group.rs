//! A group of alternatives, as Debian's and Red Hat's `update-alternatives --display` describe it.

#[derive(Default)]
pub struct Group {
    pub is_manual: bool,
    pub current: Option<String>,
    /// Only Debian tells where the links are.
    pub link: Option<String>,
    pub follower_links: Vec<(String, String)>,
    pub choices: Vec<Choice>,
}

pub struct Choice {
    pub path: String,
    pub family: Option<String>,
    pub priority: i64,
    /// Each name, with what it leads to.
    pub followers: Vec<(String, String)>,
}

impl Group {
    pub fn parse(text: &str) -> Self {
        let mut lines = text.lines().map(str::trim);
        let mode = lines.next().and_then(|line| line.rsplit_once(" - "));
        let mut group = Self { is_manual: mode.is_some_and(|(_, mode)| mode.contains("manual")), ..Self::default() };
        for line in lines {
            group.read(line);
        }
        group
    }

    fn read(&mut self, line: &str) -> Option<()> {
        let pair = |(name, path): (&str, &str)| (name.to_owned(), path.to_owned());
        if let Some(path) = line.strip_prefix("link currently points to ") {
            self.current = Some(path.to_owned());
        } else if let Some(rest) = line.strip_prefix("link ") {
            self.link = Some(rest.split_once(" is ").filter(|(name, _)| !name.contains(' '))?.1.to_owned());
        } else if let Some(rest) = line.strip_prefix("slave ").or(line.strip_prefix("follower ")) {
            match self.choices.last_mut() {
                Some(choice) => {
                    choice.followers.push(pair(rest.split_once(": ").filter(|(_, path)| *path != "(null)")?))
                }
                None => self.follower_links.push(pair(rest.split_once(" is ")?)),
            }
        } else {
            let (path, rest) = line.rsplit_once(" - ")?;
            let after = |key: &str| rest.split(' ').skip_while(|word| *word != key).nth(1);
            let (family, priority) = (after("family").map(str::to_owned), after("priority")?.parse().ok()?);
            self.choices.push(Choice { path: path.to_owned(), family, priority, followers: Vec::new() });
        }
        Some(())
    }

    pub fn choice(&self, path: Option<&str>) -> Option<&Choice> {
        self.choices.iter().find(|choice| Some(choice.path.as_str()) == path)
    }
}
