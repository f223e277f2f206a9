//! Expands macros in a stretch of code, and says whether the result is sure to be the compiler's.

use super::{
    Source, lex,
    outline::{LiveArms, Macro},
};
use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

/// Expansion stops growing a stretch past this many words.
const MAX_WORDS: usize = 400_000;
const MAX_DEPTH: usize = 32;

/// A word and its offset.
type Word<'a> = (&'a str, usize);

pub struct Expander<'a> {
    pub source: &'a Source,
    pub live: &'a LiveArms,
    macros: HashMap<&'a str, &'a Macro>,
    /// The macros that are defined twice, or undefined again, and so mean other things in other places.
    shifting: HashSet<&'a str>,
}

pub struct Expanded<'a> {
    pub words: Vec<&'a str>,
    pub offsets: Vec<usize>,
    /// Pasting, variadic macros and the like are left as they are, and make this false.
    pub is_exact: bool,
}

/// One expansion under way.
struct Progress<'a> {
    /// The offset at which the stretch begins.
    start: usize,
    /// The macros whose bodies are being expanded.
    active: Vec<&'a str>,
    words_left: usize,
    is_exact: bool,
}

impl<'a> Expander<'a> {
    pub fn new(source: &'a Source, live: &'a LiveArms) -> Self {
        let (mut macros, mut shifting) = (HashMap::new(), HashSet::new());
        for definition in source.outline.macros.iter().filter(|definition| source.is_live(definition.offset, live)) {
            if macros.insert(&*definition.name, definition).is_some() {
                shifting.insert(&*definition.name);
            }
        }
        for (name, offset) in &source.outline.undefs {
            if macros.get(&**name).is_some_and(|definition| definition.offset < *offset) {
                shifting.insert(name);
            }
        }
        Self { source, live, macros, shifting }
    }

    pub fn is_macro(&self, name: &str) -> bool {
        self.macros.contains_key(name)
    }

    /// The live words of a range of the outline's code.
    pub fn expand(&self, range: Range<usize>) -> Expanded<'a> {
        let source = self.source;
        let live = source.outline.code[range].iter().filter(|token| source.is_live(token.start, self.live));
        let written: Vec<_> = live.map(|token| (source.word(token), token.start)).collect();
        let start = written.first().map_or(0, |&(_, offset)| offset);
        let mut progress = Progress { start, active: Vec::new(), words_left: MAX_WORDS, is_exact: true };
        let (words, offsets) = self.expand_words(&written, &mut progress, 0).into_iter().unzip();
        Expanded { words, offsets, is_exact: progress.is_exact }
    }

    fn expand_words(&self, input: &[Word<'a>], progress: &mut Progress<'a>, depth: usize) -> Vec<Word<'a>> {
        let words: Vec<_> = input.iter().map(|&(word, _)| word).collect();
        let partner = lex::partners(&words);
        let mut output = Vec::with_capacity(input.len());
        let mut at = 0;
        while let Some(&(word, offset)) = input.get(at) {
            at += 1;
            let Some(&definition) = self.macros.get(word) else {
                output.push((word, offset));
                continue;
            };
            let is_called = words.get(at) == Some(&"(") && partner[at] > at;
            let fits = is_called || definition.parameters.is_none();
            if !fits || progress.active.contains(&word) || progress.words_left == 0 || depth >= MAX_DEPTH {
                progress.is_exact = false;
                output.push((word, offset));
                continue;
            }
            let mut arguments = Vec::new();
            if definition.parameters.is_some() {
                for argument in lex::split(&words, &partner, at + 1..partner[at], &[","]) {
                    arguments.push(self.expand_words(&input[argument], progress, depth + 1));
                }
                at = partner[at] + 1;
            }
            let replaced = self.substitute(definition, &arguments, progress);
            progress.active.push(word);
            output.extend(self.expand_words(&replaced, progress, depth + 1));
            progress.active.pop();
        }
        output
    }

    fn substitute(&self, definition: &'a Macro, arguments: &[Vec<Word<'a>>], progress: &mut Progress) -> Vec<Word<'a>> {
        let parameters = definition.parameters.as_deref().unwrap_or_default();
        progress.is_exact &= parameters.len() == arguments.len()
            && definition.offset < progress.start
            && !self.shifting.contains(&*definition.name);
        let mut replaced = Vec::new();
        for token in &definition.body {
            let word = self.source.word(token);
            progress.is_exact &= !matches!(word, "#" | "##" | "__VA_ARGS__" | "__VA_OPT__");
            let position = parameters.iter().position(|parameter| parameter == word);
            match position.and_then(|position| arguments.get(position)) {
                Some(argument) if replaced.len() < MAX_WORDS => replaced.extend_from_slice(argument),
                _ => replaced.push((word, token.start)),
            }
        }
        progress.words_left = progress.words_left.saturating_sub(replaced.len() + 1);
        progress.is_exact &= progress.words_left > 0;
        replaced
    }
}
