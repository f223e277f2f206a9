//! The editor, the inspector and the other panels, driven as a user would.

use crate::{
    app::Panels,
    support::{Sandbox, assert_pixels, flat},
};
use eframe::egui::{self, Key, Modifiers, Role};
use egui_kittest::kittest::Queryable;
use kernelpad::{
    build::project::Project,
    paths,
    session::core::command::Command,
    ui::{Action, Tab},
    workspace::Workspace,
};

const NONE: Modifiers = Modifiers::NONE;
const COMMAND: Modifiers = Modifiers::COMMAND;

#[test]
fn the_editor_completes_finds_jumps_and_fixes() {
    let sandbox = Sandbox::new();
    let mut panels = Panels::with(&sandbox, "// @canvas 2 2\nkernel void k(global float3 *out)\n{\n}\n");
    panels.press(COMMAND, Key::G);
    panels.type_text("3");
    [Key::Enter, Key::End, Key::Enter].into_iter().for_each(|key| panels.press(NONE, key));
    panels.type_text("out[get_global_i");
    panels.see("get_global_id(uint");
    panels.press(NONE, Key::Tab);
    panels.type_text("(0)] = (float3)(1) * 0.2;");
    panels.see("Line 4: ");
    panels.click("Fix");
    assert!(panels.text().contains("{\n    out[get_global_id(0)] = (float3)(1) * 0.2f;\n}"), "{}", panels.text());
    panels.settle();
    assert_pixels(&panels.picture, (2, 2), |_, _| [51; 3]);

    panels.press(COMMAND, Key::F);
    panels.type_text("OUT");
    panels.see("2 found");
    panels.press(NONE, Key::Tab);
    panels.type_text("$1");
    panels.click("Replace all");
    assert!(panels.text().contains("*$1)") && panels.text().contains("$1[get"));
    panels.act(Action::Undo);
    panels.press(COMMAND, Key::Home);
    panels.press(COMMAND, Key::Slash);
    assert!(panels.text().starts_with("@canvas 2 2\nkernel void k(global float3 *out)"));
    panels.see("Line 1: ");
    panels.press(COMMAND, Key::End);
    panels.press(NONE, Key::F8);
    assert_eq!(panels.harness.state().workspace().documents[0].caret, 0);
}

#[test]
fn the_disk_and_unsaved_text_never_overwrite_each_other() {
    let sandbox = Sandbox::new();
    let mut panels = Panels::with(&sandbox, &flat(1, 1));
    panels.act(Action::FocusEditor);
    panels.type_text("/* mine */");
    sandbox.write("k.cl", flat(2, 2));
    panels.see("has changed on disk");
    panels.act(Action::Save);
    assert_eq!((panels.text(), sandbox.read("k.cl")), (format!("/* mine */{}", flat(1, 1)), flat(2, 2)));
    panels.click("Take the file's");
    assert_eq!(panels.text(), flat(2, 2));
    panels.act(Action::Undo);
    panels.act(Action::Save);
    assert!(sandbox.read("k.cl").starts_with("/* mine */"));
}

#[test]
fn editing_a_built_in_preset_makes_a_copy() {
    let mut panels = Panels::open(Project::at(paths::built_in("presets/debayer.toml")), true);
    panels.settle();
    panels.act(Action::FocusEditor);
    panels.type_text("/* mine */");
    panels.act(Action::Save);
    panels.settle();
    let copy = panels.snapshot().project.target.clone();
    assert!(copy.is_file() && Project::at(copy).load().unwrap().source.text.contains("/* mine */"));
}

const COUNTER: &str = "// @canvas 16 8\n// @once\nkernel void seed(global int *count) { count[get_global_id(0)] = 100; }\n\
    kernel void add(global int *count, global float *odd) { int i = get_global_id(0); count[i] += 1; odd[i] = 1.0f / (i - 5); printf(\"%d\\n\", i); }\n\
    // @local 4 2\nkernel void twice(global int *count, int width) { count[get_global_id(1) * width + get_global_id(0)] *= 2; }";

#[test]
fn the_inspector_reads_after_any_pass_and_changes_nothing() {
    let sandbox = Sandbox::new();
    let mut panels = Panels::with(&sandbox, COUNTER);
    panels.act(Action::Step);
    panels.act(Action::ToggleTab(Tab::Inspector));
    panels.see("least 406, greatest 406");
    let choose = |panels: &mut Panels, title, choice| {
        panels.harness.get_by_role_and_label(Role::ComboBox, title).click();
        panels.click(choice);
        panels.press(NONE, Key::Escape);
    };
    choose(&mut panels, "After", "add");
    panels.see("least 203, greatest 203");
    panels.harness.hover_at(panels.position([9.0, 5.0]));
    panels.see(&(1.0f32 / 84.0).to_string());
    choose(&mut panels, "After", "the whole frame");
    panels.harness.hover_at(panels.position([9.0, 5.0]));
    ["(9, 5)", "(1, 1)", "(2, 2)", "twice, in groups of 4x2"].into_iter().for_each(|words| panels.see(words));
    choose(&mut panels, "Memory", "odd");
    panels.see("0 NaN (magenta) and 1 infinite (cyan); the first is element 5");
    panels.settle();
    assert_eq!(panels.picture.get_pixel(5, 0).0, [0, 255, 255, 255]);

    let position = panels.position([3.0, 2.0]);
    panels.harness.drag_at(position);
    panels.harness.drop_at(position);
    panels.until("one work-item's line", |panels| {
        panels.session().console.with_lines(|lines, _| lines.back().is_some_and(|line| line == "35"))
    });
    choose(&mut panels, "Memory", "count");
    panels.act(Action::Step);
    panels.see("least 814, greatest 814");
}

#[test]
fn a_table_reads_its_rows_and_the_profiler_times_and_tunes() {
    let sandbox = Sandbox::new();
    let mut panels = Panels::with(&sandbox, &sandbox.read("multiply_add.cl"));
    panels.see(&format!("{:>10}{:>15}", 3, 11));
    panels.act(Action::Step);
    panels.see(&format!("{:>10}{:>15}", 3, 38));
    panels.act(Action::ToggleTab(Tab::Profiler));
    panels.act(Action::Play);
    panels.until("timings", |panels| {
        panels.snapshot().profile.as_ref().is_some_and(|profile| profile.passes.contains_key("multiply_add"))
    });
    panels.act(Action::Tune);
    panels.see("Write @local");
    panels.harness.get_by_label_contains("Write @local").click();
    panels.until("the annotation", |panels| panels.text().starts_with("// @local "));
}

#[derive(Debug)]
struct Dropped(std::path::PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &std::path::Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

#[test]
fn a_dropped_picture_a_value_and_an_override_save_into_a_preset() {
    let sandbox = Sandbox::new();
    image::RgbImage::from_pixel(3, 2, image::Rgb([10, 20, 30])).save(sandbox.path("my photo.png")).unwrap();
    let mut panels = Panels::with(
        &sandbox,
        "kernel void k(global const uchar4 *in, global uchar4 *out, uchar lift) { out[get_global_id(0)] = in[get_global_id(0)] + lift; }",
    );
    panels.see("guess");
    panels.harness.input_mut().dropped_files.push(std::sync::Arc::new(Dropped(sandbox.path("my photo.png"))));
    panels.settle();
    panels.session().send(Command::SetValue { name: "lift".into(), numbers: Some(vec![5.into()]) });
    panels.harness.get_by_value("rgbx").click();
    panels.click("bgrx");
    panels.settle();
    assert_pixels(&panels.picture, (3, 2), |_, _| [35, 25, 15]);
    let path = sandbox.write("sub/-", "").path("sub/p.toml");
    Workspace::default().save_preset(panels.session(), &path).unwrap();
    assert!(sandbox.read("sub/p.toml").contains("../my photo.png"));
    assert_pixels(&sandbox.render("sub/p.toml"), (3, 2), |_, _| [35, 25, 15]);
}

#[test]
fn a_lesson_notices_its_solution() {
    let mut panels = Panels::open(Project::at(paths::built_in("assets/new.cl")), true);
    panels.act(Action::Lessons);
    panels.harness.query_all_by_label_contains("1. ").next().unwrap().click();
    panels.see("Not yet");
    panels.click("Solution");
    panels.click("Put it in the editor");
    panels.see("Passed");
}

#[test]
fn the_status_line_tells_a_final_picture_from_a_continued_one() {
    let sandbox = Sandbox::new();
    let mut panels = Panels::with(&sandbox, "// @canvas 1 1\nkernel void k(global uchar *out) { *out += 2; }");
    panels.act(Action::Step);
    panels.settle();
    panels.see("final");
    panels.after(|| sandbox.edit("k.cl", "2", "3"));
    panels.see("continued");
    assert_pixels(&panels.picture, (1, 1), |_, _| [2 + 3; 3]);
    panels.act(Action::Reset);
    panels.see("final");
    assert_pixels(&panels.picture, (1, 1), |_, _| [3; 3]);
}

#[test]
fn a_simulation_outlasts_a_text_that_only_shows_it() {
    let sandbox = Sandbox::new();
    let kernel = "// @canvas 1 1\n\n// @repeat 1\nkernel void grow(global uchar *cells) { *cells += 2; }\n\
                  kernel void paint(global const uchar *cells, global uchar *out) { *out = 10 * cells[get_global_id(0)]; }";
    let mut panels = Panels::with(&sandbox, kernel);
    for _ in 0..2 {
        panels.act(Action::Step);
        panels.settle();
    }
    assert_pixels(&panels.picture, (1, 1), |_, _| [10 * 2 * 3; 3]);
    // The paused frame is repeated, first without its growth.
    for (old, new, growths) in [("@repeat 1", "@skip", 2), ("@skip", "@repeat 1", 3)] {
        panels.after(|| sandbox.edit("k.cl", old, new));
        panels.see("continued");
        assert_pixels(&panels.picture, (1, 1), |_, _| [10 * 2 * growths; 3]);
    }
}

#[test]
fn a_resize_that_takes_all_of_a_simulation_s_memory_starts_it_again() {
    let sandbox = Sandbox::new();
    let kernel =
        "kernel void k(global uchar *out, int frame) { int i = get_global_id(0); out[i] = frame ? out[i] + 1 : 100; }";
    let mut panels = Panels::with(&sandbox, kernel);
    panels.act(Action::Step);
    panels.settle();
    let height = panels.picture.height();
    panels.act(Action::ToggleTab(Tab::Problems));
    panels.until("a lower canvas", |panels| panels.picture.height() < height);
    panels.settle();
    assert_pixels(&panels.picture, panels.picture.dimensions(), |_, _| [100; 3]);
    panels.see("final");
}

#[test]
fn a_value_that_is_being_typed_runs_only_once_it_is_whole() {
    let sandbox = Sandbox::new();
    let kernel =
        "// @canvas 1 1\nkernel void k(global uchar *out, int level) // @range 0 9 @default 7\n{ *out = level; }";
    let mut panels = Panels::with(&sandbox, kernel);
    panels.harness.get_by_role(Role::SpinButton).focus();
    panels.step();
    panels.press(COMMAND, Key::A);
    panels.type_text("1");
    panels.settle();
    assert_pixels(&panels.picture, (1, 1), |_, _| [7; 3]);
    panels.type_text("2");
    panels.press(NONE, Key::Enter);
    panels.settle();
    assert_pixels(&panels.picture, (1, 1), |_, _| [12; 3]);
}

#[test]
fn no_notice_replaces_another() {
    let mut panels = Panels::open(Project::at(paths::built_in("assets/new.cl")), true);
    (1..=4).for_each(|number| panels.session().tell(format!("Notice {number}.")));
    (1..=3).for_each(|number| panels.see(&format!("Notice {number}.")));
    panels.click("Next (1 more)");
    panels.see("Notice 4.");
    assert!(panels.harness.query_by_label("Notice 1.").is_none());
}
