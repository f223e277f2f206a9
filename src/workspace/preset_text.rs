//! Writes a preset, changing only what differs in the text that is there.

use crate::{
    paths,
    plan::{
        number::Number,
        preset::{Override, Preset},
    },
    source::{
        annotation::{Annotation, Word, overlay},
        file::SourceFile,
        options,
    },
    storage::files::{self, Files},
};
use std::{collections::BTreeMap, path::Path};
use toml::Value;
use toml_edit::{DocumentMut, Item, TableLike};

const TABLES: [&str; 2] = ["values", "annotate"];

/// Keys with their values, in the order in which new ones are written. Inner tables' keys have dots.
type Entries = Vec<(String, Value)>;

impl Preset {
    /// The text of this preset, for a new file at `path`.
    pub fn to_toml(&self, path: &Path) -> String {
        self.written_over(path, "")
    }

    /// The same for a file that holds `old_text`, whose comments, order and spellings stay.
    pub fn written_over(&self, path: &Path, old_text: &str) -> String {
        let folder = path.parent().unwrap_or(path);
        let old = Self::parse(&SourceFile::new(path.into(), old_text.into()), &Files::default());
        let [old_top, old_tables @ ..] = old.map(|old| old.entries(folder)).unwrap_or_default();
        let [top, tables @ ..] = self.entries(folder);
        let Ok(mut document) = old_text.parse::<DocumentMut>() else { return self.to_toml(path) };

        Edit::new(old_top, top).apply(document.as_table_mut(), "", &TABLES);
        for ((name, old), new) in TABLES.into_iter().zip(old_tables).zip(tables) {
            if !document.get(name).is_some_and(Item::is_table_like) {
                document.remove(name);
                document.extend((!new.is_empty()).then(|| (name, toml_edit::table())));
            }
            if let Some(table) = document.get_mut(name).and_then(Item::as_table_like_mut) {
                Edit::new(old, new).apply(table, "", &[]);
            }
        }
        with_all_comments(document.to_string(), old_text)
    }

    /// Those of the top level, and of each of [`TABLES`]. Paths are relative to `folder`.
    fn entries(&self, folder: &Path) -> [Entries; 3] {
        let settings = &self.settings;
        let text = |text: &String| (!text.is_empty()).then(|| Value::from(&**text));
        let list = |items: Vec<String>| (!items.is_empty()).then(|| Value::from(items));
        let top = [
            ("kernel", Some(paths::relative(&self.kernel, folder).into())),
            ("title", text(&self.title)),
            ("description", text(&self.description)),
            ("size", settings.size.map(|sides| sides.map(|side| side as i64).to_vec().into())),
            ("include", list(settings.include_folders.iter().map(|path| paths::relative(path, folder)).collect())),
            ("defines", list(settings.defines.clone())),
        ];
        let annotations = |Override { target, .. }: &Override| {
            let all = settings.overrides(target);
            let removals = all.iter().filter(|annotation| annotation.word == Word::No).cloned();
            let kept =
                removals.chain(overlay(Vec::new(), &all)).map(|annotation| rebased(annotation, folder).to_string());
            Some((target.clone(), text(&kept.collect::<Vec<_>>().join(" "))?))
        };
        [
            top.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect(),
            settings.values.iter().map(|(name, given)| (name.clone(), with_numbers(&given.value))).collect(),
            settings.annotate.iter().filter_map(annotations).collect::<BTreeMap<_, _>>().into_iter().collect(),
        ]
    }
}

/// `value` with numbers in place of the words that `--set` has for them.
fn with_numbers(value: &Value) -> Value {
    match value {
        Value::Array(items) => Value::Array(items.iter().map(with_numbers).collect()),
        Value::String(word) if Number::parse(word).is_some() => word.parse().unwrap_or_else(|_| value.clone()),
        _ => value.clone(),
    }
}

/// `annotation` with its paths relative to `folder`.
fn rebased(annotation: Annotation, folder: &Path) -> Annotation {
    let relative = |written: &str| paths::relative(&files::resolve(&annotation.path(written)), folder);
    let mut arguments = annotation.arguments.clone();
    match annotation.word {
        Word::Load => arguments[0] = relative(&arguments[0]),
        Word::Options => {
            for (span, option) in options::split(&annotation.arguments).into_iter().rev() {
                if let Some(written) = option.strip_prefix("-I") {
                    arguments.splice(span, [format!("-I{}", relative(written))]);
                }
            }
        }
        _ => {}
    }
    Annotation { arguments, ..annotation }
}

/// The change of one table.
struct Edit {
    old: BTreeMap<String, Value>,
    /// Those that have not found their key yet.
    new: Entries,
}

impl Edit {
    fn new(old: Entries, new: Entries) -> Self {
        Self { old: old.into_iter().collect(), new }
    }

    /// Edits `table`, whose keys stand for `prefix` and themselves.
    fn apply(&mut self, table: &mut dyn TableLike, prefix: &str, spared: &[&str]) {
        let mut unwanted = Vec::new();
        for (key, item) in table.iter_mut().filter(|(key, _)| !spared.contains(&key.get())) {
            let name = format!("{prefix}{}", key.get());
            if let Some(inner) = item.as_table_like_mut() {
                self.apply(inner, &format!("{name}."), &[]);
                unwanted.extend(inner.is_empty().then(|| key.get().to_owned()));
                continue;
            }
            match self.new.iter().position(|(own, _)| *own == name).map(|index| self.new.remove(index).1) {
                Some(value) if self.old.get(&name) == Some(&value) => {}
                Some(value) => replace(item, &value),
                None if item.as_str() == Some("") => {}
                None => unwanted.push(key.get().to_owned()),
            }
        }
        unwanted.iter().for_each(|key| _ = table.remove(key));
        for (name, value) in self.new.extract_if(.., |(name, _)| name.starts_with(prefix)) {
            table.insert(&name[prefix.len()..], Item::Value(editable(&value)));
        }
    }
}

fn editable(value: &Value) -> toml_edit::Value {
    let text = value.to_string();
    text.parse().unwrap_or_else(|_| text.into())
}

/// Keeps the blanks and the comment around the old value.
fn replace(item: &mut Item, value: &Value) {
    let mut new = editable(value);
    if let Some(old) = item.as_value() {
        *new.decor_mut() = old.decor().clone();
    }
    *item = Item::Value(new);
}

/// Appends the comments of `old_text` that have gone with their key or their array.
fn with_all_comments(mut text: String, old_text: &str) -> String {
    let comments = |text: &str| -> Vec<String> {
        let tokens = toml_parser::Source::new(text).lex();
        let comments = tokens.filter(|token| token.kind() == toml_parser::lexer::TokenKind::Comment);
        comments.map(|token| text[token.span().start()..token.span().end()].to_owned()).collect()
    };
    let kept = comments(&text);
    for lost in comments(old_text).into_iter().filter(|comment| !kept.contains(comment)) {
        text += if text.ends_with('\n') { "" } else { "\n" };
        text += &lost;
        text += "\n";
    }
    text
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::plan::preset::Given;

    const OLD: &str = "# Dusk.\nkernel = './k.cl'  # ours\n\n[values]\n# How bright.\ngain = 1.0  # not too much\n\
                       disc = { centre = [0.5, 0.5], radius = 0x10 }\n# Of no use.\ngone = 2\n\n\
                       [annotate]\n\"*\" = \"@options -I lib -DN=2  The shared headers.\"\n";

    fn preset() -> Preset {
        Preset::parse(&SourceFile::new("/nowhere/a/p.toml".into(), OLD.into()), &Files::default()).expect("a preset")
    }

    #[test]
    fn only_what_differs_changes_and_no_comment_is_lost() {
        let mut preset = preset();
        assert_eq!(preset.written_over("/nowhere/a/p.toml".as_ref(), OLD), OLD);
        preset.settings.values.remove("gone");
        for (name, value) in [("gain", 0.25), ("disc.radius", 3.5), ("new", 1.5)] {
            preset.settings.values.insert(name.into(), Given { value: value.into(), place: None });
        }
        let expected = OLD.replace("1.0", "0.25").replace("0x10", "3.5").replace("# Of no use.\ngone = 2", "new = 1.5");
        assert_eq!(preset.written_over("/nowhere/a/p.toml".as_ref(), OLD), expected + "# Of no use.\n");
    }

    #[test]
    fn paths_lead_to_the_same_files_from_another_folder() {
        let text = preset().to_toml("/nowhere/b/p.toml".as_ref());
        assert!(text.contains("kernel = \"../a/k.cl\"") && text.contains("@options -I../a/lib -DN=2"), "{text}");
    }
}
