//! Drafts, caches and kept state never change what the picture ends as.

use crate::{
    app::Panels,
    support::{Sandbox, assert_pixels, flat, presets},
};
use kernelpad::{
    build::project::Project,
    headless::{batch::Batch, worker::RunOptions},
    paths,
    session::core::{command::Command, snapshot::Status},
    source::rewrite::float_literal,
    ui::Action,
};

#[test]
fn after_random_edits_every_preset_ends_as_its_final_build() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut panels = Panels::open(Project::at(paths::built_in("assets/new.cl")), true);
    for name in presets() {
        let mut project = Project::at(paths::built_in(&format!("presets/{name}.toml")));
        project.settings.size = Some([64, 32]);
        panels.session().send(Command::Open { project: Box::new(project.clone()), moved_values: Default::default() });
        panels.settle();
        let drafts = panels.frames.len();
        for _ in 0..3 {
            let source = project.load().unwrap().source;
            let floats: Vec<_> = source
                .outline
                .code
                .iter()
                .filter(|token| {
                    source.place(token.start).file == source.path() && float_literal(source.word(token)).is_some()
                })
                .collect();
            let token = floats[random.usize(..floats.len())];
            let place = source.place(token.start);
            let mut lines: Vec<String> = source.files[0].text.lines().map(String::from).collect();
            let nudged = format!("{:?}f", float_literal(source.word(token)).unwrap().0 * (1.0 - random.f64() / 1e3));
            lines[place.line - 1].replace_range(place.column - 1..place.column - 1 + token.end - token.start, &nudged);
            project.files.set_buffer(place.file, Some(lines.join("\n").into()));
            panels.session().send(Command::Retarget(Box::new(project.clone())));
            panels.until("the edit", |panels| matches!(panels.snapshot().status, Status::Draft | Status::Final));
        }
        panels.settle();
        assert!(panels.frames[drafts..].is_sorted_by_key(|frame| frame.origin.revision), "{name}");
        let mut batch = Batch::open(&project, &RunOptions::on(Some(crate::support::device()))).unwrap();
        batch.step(panels.snapshot().clock).unwrap();
        if matches!(batch.show().unwrap(), kernelpad::plan::job::Show::Picture(_)) {
            assert!(panels.picture == batch.picture().unwrap(), "{name}");
        }
    }
    assert!(panels.frames.iter().filter(|frame| frame.is_draft).count() > 40);
}

#[test]
fn a_late_build_never_replaces_a_newer_one() {
    let sandbox = Sandbox::new();
    let first = format!("// @canvas 4 4\n{}", flat(1, 1));
    let mut panels = Panels::with(&sandbox, &first);
    panels.until("idle compilers", |panels| panels.snapshot().is_settled);
    // No cache has this text, and it is long, so that the first one is back from the cache well before it is built.
    let helpers: String = (0..400)
        .map(|index| format!("float f{index}(float x) {{ return x * {index} + {}; }}\n", std::process::id()))
        .collect();
    panels.after(|| _ = sandbox.write("k.cl", first.replace("1.0f, 1,", "1.0f, 2,") + &helpers));
    panels.after(|| _ = sandbox.write("k.cl", &first));
    panels.settle();
    let frames = panels.frames.len();
    assert!(!panels.snapshot().is_settled, "the stale build is still running");
    panels.until("the stale build to end", |panels| panels.snapshot().is_settled);
    panels.settle();
    assert_eq!(panels.frames.len(), frames);
    assert_pixels(&panels.picture, (4, 4), |_, _| [1, 1, 51]);
}

#[test]
fn memory_survives_a_reload_and_once_reruns_only_for_its_own_code() {
    let sandbox = Sandbox::new();
    let kernel = "// @canvas 1 1\n// @once\nkernel void seed(global uchar *out) { *out = 10; }\nkernel void grow(global uchar *out) { *out += 1; }";
    let mut panels = Panels::with(&sandbox, kernel);
    let mut check = |edit: Option<(&str, &str)>, expected| {
        if let Some((old, new)) = edit {
            panels.after(|| sandbox.edit("k.cl", old, new));
            panels.settle();
        }
        panels.act(Action::Step);
        panels.settle();
        assert_eq!(panels.picture.get_pixel(0, 0)[0], expected);
    };
    check(None, 12);
    // While paused, an edit repeats the last frame: 11 + 5, and then the step.
    check(Some(("+= 1", "+= 5")), 21);
    check(Some(("= 10", "= 100")), 110);
    check(Some(("// @once", "// @restart @once")), 110);
    check(Some(("+= 5", "+= 7")), 114);
}

#[test]
fn a_still_picture_is_not_dispatched_again() {
    let sandbox = Sandbox::new();
    // No reading of the second one's words can tell that it stands still.
    let counted = "// @canvas 1 1\nkernel void clear(global int *count) { *count = 0; }\n\
                   // @global 51\nkernel void add(global int *count) { atomic_inc(count); }\n\
                   kernel void paint(global int *count, global uchar4 *out) { *out = (uchar4)(1, 1, *count, 0); }";
    for kernel in [&flat(1, 1).replace(", float time", ""), counted] {
        let mut panels = Panels::with(&sandbox, kernel);
        panels.act(Action::Play);
        panels.settle();
        let dispatched = panels.snapshot().dispatched;
        (0..30).for_each(|_| panels.step());
        assert_eq!((panels.snapshot().dispatched, panels.picture.get_pixel(0, 0).0), (dispatched, [1, 1, 51, 255]));
    }
}
