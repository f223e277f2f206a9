//! The code keeps to the layers of `docs/architecture.md`, and no modules import each other in a circle.

use crate::support::repository;
use std::collections::{BTreeMap, BTreeSet};
use syn::visit::{self, Visit};

/// What the layers that touch nothing, and the session's core, must not name.
const OUTSIDE_WORLD: [&str; 14] = [
    "std::fs",
    "std::process",
    "std::thread",
    "std::env",
    "std::net",
    "std::sync::mpsc",
    "std::time::SystemTime",
    "Instant::now",
    ".elapsed",
    ".canonicalize",
    ".exists",
    ".metadata",
    "parking_lot",
    "notify",
];

/// Each of these crates, and the only modules that may name it.
const RESERVED: [(&str, &[&str]); 4] =
    [("opencl3", &["engine"]), ("cl3", &["engine"]), ("eframe::egui", &["ui"]), ("eframe::glow", &["link", "ui"])];
/// The names of statuses are only a table.
const STATUS_NAMES: &str = "opencl3::error_codes";

/// By module, such as `plan::scope`: every path that it names outside its tests, with `crate::` taken off its own.
fn modules() -> BTreeMap<String, BTreeSet<String>> {
    let root = repository("src");
    let files = walkdir::WalkDir::new(&root).into_iter().flatten().map(walkdir::DirEntry::into_path);
    let mut modules = BTreeMap::new();
    for file in files.filter(|file| file.extension().is_some_and(|ending| ending == "rs")) {
        let relative = file.strip_prefix(&root).unwrap().with_extension("");
        let module: Vec<_> =
            relative.iter().map(|part| part.to_str().unwrap().to_owned()).filter(|part| part != "mod").collect();
        if module.iter().any(|part| matches!(&**part, "tests" | "lib" | "main")) {
            continue;
        }
        let syntax = syn::parse_file(&std::fs::read_to_string(&file).unwrap()).unwrap();
        let children = syntax
            .items
            .iter()
            .filter_map(|item| if let syn::Item::Mod(child) = item { Some(child.ident.to_string()) } else { None });
        let mut names = Names { module: module.clone(), children: children.collect(), paths: BTreeSet::new() };
        names.visit_file(&syntax);
        modules.insert(module.join("::"), names.paths);
    }
    modules
}

struct Names {
    module: Vec<String>,
    children: BTreeSet<String>,
    paths: BTreeSet<String>,
}

impl Names {
    fn note(&mut self, path: &[String]) {
        let supers = path.iter().take_while(|part| *part == "super").count();
        let absolute = match &*path[0] {
            "crate" => path[1..].to_vec(),
            "super" => [&self.module[..self.module.len() - supers], &path[supers..]].concat(),
            first if path.len() > 1 && self.children.contains(first) => [&self.module, path].concat(),
            // A lone name is a variable, or has been imported.
            _ if path.len() == 1 => return,
            _ => path.to_vec(),
        };
        self.paths.insert(absolute.join("::"));
    }

    fn note_tree(&mut self, prefix: Vec<String>, tree: &syn::UseTree) {
        let with = |name: &syn::Ident| [&prefix[..], &[name.to_string()]].concat();
        match tree {
            syn::UseTree::Path(path) => self.note_tree(with(&path.ident), &path.tree),
            syn::UseTree::Name(name) => self.note(&with(&name.ident)),
            syn::UseTree::Rename(rename) => self.note(&with(&rename.ident)),
            syn::UseTree::Glob(_) => self.note(&prefix),
            syn::UseTree::Group(group) => group.items.iter().for_each(|tree| self.note_tree(prefix.clone(), tree)),
        }
    }
}

impl Visit<'_> for Names {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.note_tree(Vec::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.note(&Vec::from_iter(path.segments.iter().map(|segment| segment.ident.to_string())));
        visit::visit_path(self, path);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        self.paths.insert(format!(".{}", call.method));
        visit::visit_expr_method_call(self, call);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_item_mod(&mut self, inner: &syn::ItemMod) {
        if inner.ident != "tests" {
            self.module.push(inner.ident.to_string());
            visit::visit_item_mod(self, inner);
            self.module.pop();
        }
    }
}

fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

/// By module, the other modules that it names.
fn imports() -> BTreeMap<String, BTreeSet<String>> {
    let modules = modules();
    let home = |path: &String| {
        modules.keys().filter(|module| is_within(path, module)).max_by_key(|module| module.len()).cloned()
    };
    let others = |module: &String, paths: &BTreeSet<String>| {
        paths.iter().filter_map(home).filter(|other| other != module).collect()
    };
    modules.iter().map(|(module, paths)| (module.clone(), others(module, paths))).collect()
}

/// The rows of the manual's table, from the top: whether each may touch nothing, and its modules.
fn layers() -> Vec<(bool, Vec<String>)> {
    let manual = std::fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let rows = manual
        .lines()
        .skip_while(|line| !line.starts_with("| layer |"))
        .skip(2)
        .take_while(|line| line.starts_with('|'));
    let layer = |row: &str| {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        (cells[3].starts_with("nothing"), cells[2].split('`').skip(1).step_by(2).map(String::from).collect())
    };
    rows.map(layer).collect()
}

fn layer_of(layers: &[(bool, Vec<String>)], module: &str) -> usize {
    let found = layers.iter().position(|(_, folders)| folders.iter().any(|folder| is_within(module, folder)));
    found.unwrap_or_else(|| panic!("`{module}` is in no layer of docs/architecture.md"))
}

/// The modules that are left once all that import nothing, or that nothing imports, are taken away.
fn in_circles(mut imports: BTreeMap<String, BTreeSet<String>>) -> BTreeMap<String, BTreeSet<String>> {
    loop {
        let is_imported = |module| imports.values().any(|others| others.contains(module));
        let end = imports.iter().find(|(module, others)| others.is_empty() || !is_imported(*module));
        let Some(end) = end.map(|(module, _)| module.clone()) else { return imports };
        imports.remove(&end);
        imports.values_mut().for_each(|others| _ = others.remove(&end));
    }
}

#[test]
fn a_module_imports_only_from_its_own_layer_and_those_above() {
    let layers = layers();
    for (module, others) in imports() {
        let own = layer_of(&layers, &module);
        for other in others {
            assert!(layer_of(&layers, &other) <= own, "`{module}` imports `{other}`");
        }
    }
}

#[test]
fn neither_files_nor_folders_import_each_other_in_a_circle() {
    let files = imports();
    assert!(files["session::driver"].contains("session::core::machine"));
    assert_eq!(in_circles(files.clone()), BTreeMap::new());
    let folder_of = |module: &String| module.split("::").next().unwrap().to_owned();
    let mut folders: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (module, others) in &files {
        let own = folder_of(module);
        folders.entry(own.clone()).or_default().extend(others.iter().map(folder_of).filter(|other| *other != own));
    }
    assert_eq!(in_circles(folders), BTreeMap::new());
}

#[test]
fn pure_modules_touch_nothing_and_drivers_stay_behind_their_modules() {
    let layers = layers();
    for (module, paths) in modules() {
        let is_pure = layers[layer_of(&layers, &module)].0 || is_within(&module, "session::core");
        for path in paths.iter().filter(|path| !is_within(path, STATUS_NAMES)) {
            let is_outside =
                OUTSIDE_WORLD.iter().chain(&["storage", "worker", "link"]).any(|outside| is_within(path, outside));
            assert!(!(is_pure && is_outside), "`{module}` names `{path}`");
            for (_, owners) in RESERVED.iter().filter(|(reserved, _)| is_within(path, reserved)) {
                assert!(owners.iter().any(|owner| is_within(&module, owner)), "`{module}` names `{path}`");
            }
        }
    }
}
