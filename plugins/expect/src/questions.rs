//! Finds the questions in what a program prints, and their answers.

use std::collections::VecDeque;

use playbox_sdk::pattern::Pattern;
use playbox_sdk::{Map, Result, Value, fail, spelling};

/// How far back a question may begin. Without a limit, a long output would be searched over and over.
const LONGEST_QUESTION: usize = 16 << 10;

pub struct Questions {
    questions: Vec<Question>,
    /// What was printed since the last question.
    unanswered: Vec<u8>,
}

struct Question {
    source: String,
    pattern: Pattern,
    answers: VecDeque<Vec<u8>>,
    /// Its one answer serves every time.
    repeats: bool,
}

impl Questions {
    pub fn new(responses: &Map) -> Result<Self> {
        let question = |(source, response): (&String, &Value)| {
            // A bad pattern must not wait to show until the program is half way.
            Pattern::of("responses", source).find(b"")?;
            let pattern = Pattern::of("responses", format!("(?s){source}"));
            let answers = response.as_array().map_or(std::slice::from_ref(response), Vec::as_slice);
            let answers = answers.iter().map(line).collect::<Result<_>>()?;
            Ok(Question { source: source.clone(), pattern, answers, repeats: !response.is_array() })
        };
        Ok(Self { questions: responses.iter().map(question).collect::<Result<_>>()?, unanswered: Vec::new() })
    }

    /// Takes in more output, and gives the lines to type.
    pub fn hear(&mut self, output: &[u8]) -> Result<Vec<Vec<u8>>> {
        self.unanswered.extend(output);
        let mut lines = Vec::new();
        while let Some((index, end)) = self.first_match()? {
            let Question { source, answers, repeats, .. } = &mut self.questions[index];
            // A pattern that can match nothing at all is answered once for each piece of output.
            let asked: Vec<u8> = self.unanswered.drain(..if end == 0 { self.unanswered.len() } else { end }).collect();
            let Some(line) = (if *repeats { answers.front().cloned() } else { answers.pop_front() }) else {
                fail!(parameter: "responses", "No remaining responses for '{source}', output was '{}'", spelling::text(&asked))
            };
            lines.push(line);
        }
        if let Some(surplus @ 1..) = self.unanswered.len().checked_sub(LONGEST_QUESTION) {
            // The NUL keeps `^` from matching at the cut.
            self.unanswered.splice(..surplus, [0]);
        }
        Ok(lines)
    }

    /// The question whose match begins first, and where that ends.
    fn first_match(&self) -> Result<Option<(usize, usize)>> {
        let mut found = Vec::new();
        for (index, question) in self.questions.iter().enumerate().filter(|_| !self.unanswered.is_empty()) {
            let span = question.pattern.find(&self.unanswered)?.and_then(|groups| groups.into_iter().next()?);
            found.extend(span.map(|span| (span.start, index, span.end)));
        }
        Ok(found.into_iter().min().map(|(_, index, end)| (index, end)))
    }
}

/// What is typed for an answer. One that is not text is spelled as Python would spell it.
fn line(answer: &Value) -> Result<Vec<u8>> {
    let text = match answer {
        Value::String(text) => text.trim_end_matches('\n').to_owned(),
        Value::Number(number) => number.to_string(),
        Value::Bool(truth) => if *truth { "True" } else { "False" }.to_owned(),
        Value::Null => "None".to_owned(),
        _ => fail!(parameter: "responses", "a response is a line of text, or a list of such lines"),
    };
    Ok(spelling::into_bytes(text + "\n"))
}
