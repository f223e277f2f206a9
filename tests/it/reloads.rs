//! Drafts, caches and kept state never change what the picture ends as.

use crate::{
    app::Panels,
    support::{Sandbox, assert_pixels, flat, presets},
};
use kernelpad::{
    build::project::Project,
    headless::batch::{Batch, Host},
    paths,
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
        panels.session(|session| session.open(project.clone()));
        panels.settle();
        let drafts = panels.deliveries.len();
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
            panels.session(|session| session.retarget(project.clone()));
            panels.until("the edit", |panels| !panels.session(|session| session.is_behind()));
        }
        panels.settle();
        assert!(panels.deliveries[drafts..].is_sorted_by_key(|delivery| delivery.revision), "{name}");
        let mut batch = Batch::open(&project, &Host::on(Some("Portable".into()))).unwrap();
        batch.step(panels.session(|session| session.clock())).unwrap();
        if matches!(batch.show().unwrap(), kernelpad::plan::job::Show::Picture(_)) {
            assert!(panels.picture == batch.picture().unwrap(), "{name}");
        }
    }
    assert!(panels.deliveries.iter().filter(|delivery| delivery.draft).count() > 40);
}

#[test]
fn a_late_build_never_replaces_a_newer_one() {
    let sandbox = Sandbox::new();
    let mut panels = Panels::with(&sandbox, &format!("// @canvas 4 4\n{}", flat(1, 1)));
    let (first, builds) = (sandbox.read("k.cl"), panels.session(|session| session.revision()));
    sandbox.edit("k.cl", "1.0f, 1,", &format!("1.0f + 0 * {}, 2,", std::process::id()));
    panels.until("the build to start", |panels| panels.session(|session| session.revision() > builds));
    sandbox.write("k.cl", first);
    panels.until("the stale build to end", |panels| {
        panels.session(|session| session.is_settled() && !session.loaded().unwrap().source.text.contains("0 *"))
    });
    panels.settle();
    assert_pixels(&panels.picture, (4, 4), |_, _| [1, 1, 51]);
}

#[test]
fn memory_survives_a_reload_and_once_reruns_only_for_its_own_code() {
    let sandbox = Sandbox::new();
    let kernel = "// @canvas 1 1\n// @once\nkernel void seed(global uchar *out) { *out = 10; }\nkernel void grow(global uchar *out) { *out += 1; }";
    let mut panels = Panels::with(&sandbox, kernel);
    let mut check = |edit: Option<(&str, &str)>, expected| {
        let revision = panels.session(|session| session.revision());
        if let Some((old, new)) = edit {
            sandbox.edit("k.cl", old, new);
            panels.until("the edit", |panels| panels.session(|session| session.revision() > revision));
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
fn a_still_kernel_is_not_dispatched_again() {
    let sandbox = Sandbox::new();
    let mut panels = Panels::with(&sandbox, &flat(1, 1).replace(", float time", ""));
    panels.act(Action::Play);
    panels.settle();
    let dispatched = panels.session(|session| session.dispatched());
    (0..30).for_each(|_| panels.step());
    assert_eq!(panels.session(|session| session.dispatched()), dispatched);
}
