//! Finds declarations and their comments in a source's outline.

use super::{
    Source,
    annotation::Comment,
    outline::{Function, LiveArms, Outline},
};
use std::ops::Range;

impl Source {
    /// The definition of a function that the compiler sees.
    pub fn function(&self, name: &str, live: &LiveArms) -> Option<&Function> {
        let mut defined = self.outline.functions.iter().filter(|f| f.name == name && f.body.is_some());
        defined.find(|function| self.is_live(self.offset_of(function), live))
    }

    /// The offset of a function's name.
    pub fn offset_of(&self, function: &Function) -> usize {
        self.outline.code[function.head.end - 1].start
    }

    /// From a function's first word to its last.
    pub fn span_of(&self, function: &Function) -> Range<usize> {
        let code = &self.outline.code;
        let last = function.body.as_ref().map_or(function.close, |body| body.end.min(code.len() - 1));
        code[function.head.start].start..code[last].end
    }

    /// The spans of the functions and of all else that is declared at file scope, in order.
    pub fn declarations(&self) -> Vec<Range<usize>> {
        let Outline { code, functions, globals, .. } = &self.outline;
        let globals = globals.iter().filter(|global| !global.is_empty());
        let mut spans: Vec<_> = globals.map(|global| code[global.start].start..code[global.end - 1].end).collect();
        spans.extend(functions.iter().map(|function| self.span_of(function)));
        spans.sort_by_key(|span| span.start);
        spans
    }

    /// `type_name`, then each name that typedefs and one-word macros lead to from it.
    pub fn aliases<'a>(&'a self, type_name: &'a str) -> Vec<&'a str> {
        let mut names = vec![type_name];
        let mut next = 0;
        while let Some(&name) = names.get(next) {
            let typedefs = self.outline.typedefs.iter().filter(|t| t.name == name).map(|t| &*t.type_name);
            let macros = self.outline.macros.iter().filter(|m| m.name == name).filter_map(|m| m.body.last());
            for alias in typedefs.chain(macros.map(|token| self.word(token))) {
                if !names.contains(&alias) {
                    names.push(alias);
                }
            }
            next += 1;
        }
        names
    }

    /// The comment lines directly above `function`, top one first.
    pub fn comments_above(&self, function: &Function) -> &[Comment] {
        let start = self.outline.code[function.head.start].start;
        let end = self.comments.partition_point(|comment| comment.span.start < start);
        let (mut first, mut below) = (end, start);
        while let Some(comment) = first.checked_sub(1).map(|index| &self.comments[index]) {
            let gap = &self.text[comment.span.end..below];
            if comment.trailing || !gap.trim().is_empty() || gap.matches('\n').count() > 1 {
                break;
            }
            (first, below) = (first - 1, comment.span.start);
        }
        &self.comments[first..end]
    }

    /// The comments of the argument or field whose name is at `offset`.
    pub fn comments_of(&self, offset: usize) -> Vec<&Comment> {
        let outline = &self.outline;
        let arguments =
            outline.functions.iter().map(|f| (&f.arguments, self.offset_of(f)..outline.code[f.close].start));
        let fields = outline.structs.iter().map(|s| (&s.fields, s.span.clone()));
        let Some((list, span)) = arguments.chain(fields).find(|(list, _)| list.iter().any(|d| d.offset == offset))
        else {
            return Vec::new();
        };
        let last_line = self.line_of(span.end);
        let inside = self.comments[self.comments.partition_point(|c| c.span.start < span.start)..].iter();
        let owner = |comment: &Comment| {
            let before = list.partition_point(|declarator| declarator.offset < comment.span.start);
            list[if comment.trailing { before.saturating_sub(1) } else { before.min(list.len() - 1) }].offset
        };
        inside.take_while(|c| self.line_of(c.span.start) <= last_line).filter(|c| owner(c) == offset).collect()
    }
}
