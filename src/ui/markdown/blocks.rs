//! Markdown as a flat list of blocks, however deeply it nests.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

#[derive(Debug, PartialEq)]
pub struct Block {
    /// The lists and quotations around it.
    pub depth: usize,
    /// The bullet or number, if it begins a list's item.
    pub marker: Option<String>,
    pub content: Content,
}

#[derive(Debug, PartialEq)]
pub enum Content {
    Paragraph(Vec<Run>),
    Code(String),
    Rule,
    /// Rows of cells.
    Table(Vec<Vec<Vec<Run>>>),
}

/// Words of one look.
#[derive(Debug, PartialEq)]
pub struct Run {
    pub text: String,
    pub look: Look,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Look {
    pub is_heading: bool,
    pub is_strong: bool,
    pub is_italic: bool,
    pub is_struck: bool,
    pub is_code: bool,
    pub is_quoted: bool,
    /// Only a web page: a lesson may be a stranger's, and the system would start a `file:` link's program.
    pub link: Option<String>,
}

pub fn parse(text: &str) -> Vec<Block> {
    let mut reader = Reader::default();
    let extensions = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    Parser::new_ext(text, extensions).for_each(|event| reader.take(event));
    reader.blocks
}

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    /// For each open list or quotation, the next item's number if it has one.
    containers: Vec<Option<u64>>,
    marker: Option<String>,
    /// One for each open tag.
    looks: Vec<Look>,
    runs: Vec<Run>,
    rows: Vec<Vec<Vec<Run>>>,
    is_in_comment: bool,
}

impl Reader {
    fn take(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.open(tag),
            Event::End(tag) => self.close(tag),
            Event::Html(html) | Event::InlineHtml(html)
                if self.is_in_comment || html.trim_start().starts_with("<!--") =>
            {
                self.is_in_comment = !html.contains("-->");
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.write(&text, self.look()),
            Event::Code(text) => self.write(&text, Look { is_code: true, ..self.look() }),
            Event::SoftBreak => self.write(" ", self.look()),
            Event::HardBreak => self.write("\n", self.look()),
            Event::TaskListMarker(is_done) => self.write(if is_done { "☑ " } else { "☐ " }, self.look()),
            Event::Rule => self.add(Content::Rule),
            _ => {}
        }
    }

    fn look(&self) -> Look {
        self.looks.last().cloned().unwrap_or_default()
    }

    fn write(&mut self, text: &str, look: Look) {
        match self.runs.last_mut().filter(|last| last.look == look) {
            Some(last) => last.text += text,
            None => self.runs.push(Run { text: text.into(), look }),
        }
    }

    fn open(&mut self, tag: Tag) {
        let mut look = self.look();
        match &tag {
            Tag::Emphasis => look.is_italic = true,
            Tag::Strong => look.is_strong = true,
            Tag::Strikethrough => look.is_struck = true,
            Tag::Link { dest_url, .. } => look.link = is_web_page(dest_url).then(|| dest_url.to_string()),
            Tag::Image { .. } => {}
            // The text of a tight list's item has no paragraph around it.
            _ => self.end_paragraph(),
        }
        match tag {
            Tag::Heading { .. } => look.is_heading = true,
            Tag::TableHead => look.is_strong = true,
            Tag::List(first_number) => self.containers.push(first_number),
            Tag::BlockQuote(_) => {
                look.is_quoted = true;
                self.containers.push(None);
            }
            Tag::Item => self.marker = Some(self.next_marker()),
            _ => {}
        }
        if matches!(tag, Tag::TableHead | Tag::TableRow) {
            self.rows.push(Vec::new());
        }
        self.looks.push(look);
    }

    fn next_marker(&mut self) -> String {
        let Some(Some(number)) = self.containers.last_mut() else { return "•".into() };
        *number += 1;
        format!("{}.", *number - 1)
    }

    fn close(&mut self, tag: TagEnd) {
        self.looks.pop();
        match tag {
            TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item | TagEnd::HtmlBlock => self.end_paragraph(),
            TagEnd::List(_) | TagEnd::BlockQuote(_) => _ = self.containers.pop(),
            TagEnd::CodeBlock => {
                let code: String = self.runs.drain(..).map(|run| run.text).collect();
                self.add(Content::Code(code.trim_end().into()));
            }
            TagEnd::TableCell if let Some(row) = self.rows.last_mut() => row.push(std::mem::take(&mut self.runs)),
            TagEnd::Table => {
                let rows = std::mem::take(&mut self.rows);
                self.add(Content::Table(rows));
            }
            _ => {}
        }
    }

    fn end_paragraph(&mut self) {
        let runs = std::mem::take(&mut self.runs);
        if !runs.is_empty() {
            self.add(Content::Paragraph(runs));
        }
    }

    fn add(&mut self, content: Content) {
        self.blocks.push(Block { depth: self.containers.len(), marker: self.marker.take(), content });
    }
}

fn is_web_page(url: &str) -> bool {
    url.split_once("://").is_some_and(|(scheme, _)| matches!(&*scheme.to_lowercase(), "http" | "https"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spell(runs: &[Run]) -> String {
        let mark = |Run { text, look }: &Run| match look {
            Look { link: Some(url), .. } => format!("<{text} {url}>"),
            Look { is_code: true, .. } => format!("`{text}`"),
            Look { is_strong: true, .. } | Look { is_heading: true, .. } => text.to_uppercase(),
            _ => text.clone(),
        };
        runs.iter().map(mark).collect()
    }

    #[test]
    fn lists_tables_code_and_links_keep_their_words() {
        let text = "# Title\n\n3. a **b**\n   - `c`\n4. [d](https://x.org) [e](file:///bin/sh)\n\n   ```c\n   f();\n   ```\n\n\
                    | g | h |\n| - | - |\n| i | |\n\n> j\nk <l><!-- m -->\n\n<!-- n\no -->";
        let line = |Block { depth, marker, content }: Block| {
            let content = match content {
                Content::Paragraph(runs) => spell(&runs),
                Content::Code(code) => code,
                Content::Rule => "--".into(),
                Content::Table(rows) => rows.iter().flatten().map(|cell| spell(cell) + "|").collect(),
            };
            format!("{depth}{} {content}", marker.unwrap_or_default())
        };
        assert_eq!(
            Vec::from_iter(parse(text).into_iter().map(line)),
            ["0 TITLE", "13. a B", "2• `c`", "14. <d https://x.org> e", "1 f();", "0 G|H|i||", "1 j k <l>"]
        );
        assert_eq!(parse(&format!("{} deep", ">".repeat(50_000)))[0].depth, 50_000);
    }
}
