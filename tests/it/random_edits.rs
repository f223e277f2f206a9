//! Small generated kernels are edited, stepped and reset on a real driver, and the session's memory is held
//! against what `render` leaves. `PROPTEST_CASES` makes the run a long one.

use crate::support::{Sandbox, eventually, use_in_this_process};
use kernelpad::{
    build::project::Project,
    headless::{
        batch::{Batch, Timeline},
        worker::RunOptions,
    },
    session::{
        Session,
        core::{
            command::{Command, Viewport},
            inspection::Questions,
            snapshot::{Snapshot, Status},
        },
    },
};
use std::sync::Arc;

const MEMORIES: [&str; 3] = ["table", "cells", "out"];
const ELEMENTS: usize = 8;

/// A text takes one piece from each list.
const PIECES: [&[&str]; 10] = [
    &["// @options -DBASE=3", "// @options -DBASE=5"],
    &["typedef char wide;", "typedef short wide;"],
    &["enum { FIRST, STEP };", "enum { FIRST, SECOND, STEP };"],
    &["typedef struct { int a; int b; } pair;", "typedef struct { int b; int a; } pair;"],
    &["#define LEVEL_LOW 7", "#define LEVEL_LOW 9"],
    &["#define LEVEL(name) LEVEL_LOW", "#define LEVEL(name) LEVEL_##name"],
    &[
        "// @once\nkernel void fill(global int *table) { table[I] = I * BASE + sizeof(wide) + ((pair){1, 20}).a; }",
        "// @once\nkernel void fill(global int *table) { atomic_add(table, STEP + LEVEL(LOW)); }",
        "// @once\nkernel void fill(global int *table, int gain) { if (I < 2.5f * gain) table[I] = ~table[I]; }",
    ],
    &[
        "// @once\nkernel void sow(global const int *table, global int *cells) { cells[I] += table[I] + 1; }",
        "// @once\nkernel void sow(global int *table, global int *cells) { cells[I] = table[I] *= 2; }",
        "kernel void sow(global int *cells) { if (I == 0) cells[0] = BASE; }",
    ],
    &[
        "",
        "kernel void grow(global int *cells, int gain) { if (I > 3.5f) cells[I] = gain; }",
        "kernel void grow(global int *cells, int gain) { cells[I] += gain * STEP; }",
        "kernel void grow(global int *cells) { global int *both[] = {cells}; both[0][I]++; }",
    ],
    &[
        "kernel void paint(global int *table, global int *cells, global int *out, int gain) { if (I < 1.5f * gain) out[I] = cells[I] + table[I]; }",
        "kernel void paint(global int *table, global int *cells, global int *out, int gain, int frame) { if (I >= gain) out[I] = cells[I] * 2.0f + frame; }",
        "kernel void paint(global int *table, global int *cells, global int *out, int gain, int frame) { int i = I; if (i == frame) out[i] = table[0] + gain; }",
    ],
];

fn text(choices: &[usize]) -> String {
    let pieces: Vec<_> = PIECES.iter().zip(choices).map(|(pieces, &choice)| pieces[choice]).collect();
    format!("// @canvas {ELEMENTS} 1\n#define I get_global_id(0)\n{}\n", pieces.join("\n\n"))
}

fn settle(session: &Session) -> Arc<Snapshot> {
    let mut snapshot = session.snapshot();
    eventually("the final picture", || {
        session.take_frame(|| {});
        session.provide_surfaces(|shape, _| Ok(crate::app::host_surfaces(shape)));
        snapshot = session.snapshot();
        assert!(snapshot.findings.iter().all(|finding| !finding.is_error()), "{:?}", snapshot.findings);
        matches!(snapshot.status, Status::Final | Status::Continued) && snapshot.is_still
    });
    snapshot
}

#[track_caller]
fn assert_memory_is_render_s(snapshot: &Snapshot, run_options: &RunOptions, story: &str) {
    let mut batch = Batch::open(&snapshot.project_with_values(), run_options).unwrap();
    Timeline::of(snapshot.clock.frame + 1).clocks().for_each(|clock| batch.step(clock).unwrap());
    assert_eq!(snapshot.answers.rows.len(), MEMORIES.len());
    for sample in &snapshot.answers.rows {
        let bytes = batch.read(&sample.memory).unwrap();
        let rendered: Vec<_> =
            bytes.as_chunks().0.iter().map(|&element| f64::from(i32::from_ne_bytes(element))).collect();
        let live: Vec<_> = sample.elements.iter().map(|lanes| lanes[0].real()).collect();
        assert_eq!(live, rendered, "`{}` in frame {}, after:\n{story}", sample.memory, snapshot.clock.frame);
    }
}

#[test]
fn whenever_the_status_is_final_memory_is_as_render_leaves_it() {
    use_in_this_process();
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(13));
    let session = Session::start(RunOptions::on(Some(crate::support::device())).launch, || {});
    let run_options = RunOptions::on(Some(crate::support::device()));
    let (client, device) = run_options.connect().unwrap();
    session.run_on(Some((client.into_worker(), device)));
    let questions = Questions { rows: MEMORIES.map(|name| (name.into(), 0..ELEMENTS)).into(), ..Questions::default() };
    session.send(Command::SetViewport(Viewport { room: Some([8, 8]), questions, ..Viewport::default() }.into()));
    session.send(Command::SetPlaying(false));

    let mut choices = [0; PIECES.len()];
    let (path, mut story) = (sandbox.write("k.cl", text(&choices)).path("k.cl"), text(&choices));
    session.send(Command::Open { project: Project::at(path.clone()).into(), moved_values: Default::default() });
    let moves = std::env::var("PROPTEST_CASES").map_or(60, |cases| cases.parse().unwrap());
    let (mut later_finals, mut has_simulated) = (0, false);
    for _ in 0..moves {
        let snapshot = settle(&session);
        // Only the last choices for `grow` and `paint` carry anything from one frame to the next.
        has_simulated = choices[8] >= 2 || has_simulated && snapshot.clock.frame > 0;
        if snapshot.status == Status::Final {
            assert_memory_is_render_s(&snapshot, &run_options, &story);
            later_finals += usize::from(snapshot.clock.frame > 0);
        } else {
            assert!(snapshot.clock.frame > 0 && (has_simulated || choices[9] == 2), "continued after:\n{story}");
        }
        let command = match random.u8(..10) {
            0..3 if snapshot.status == Status::Continued => Command::Reset,
            0..3 => Command::Step,
            3..5 => Command::SetValue { name: "gain".into(), numbers: Some(vec![random.usize(1..5).into()]) },
            _ => {
                let list = random.usize(..PIECES.len()).max(random.usize(..PIECES.len()));
                choices[list] = (choices[list] + random.usize(1..PIECES[list].len())) % PIECES[list].len();
                Command::SetBuffer { path: path.clone(), text: Some(text(&choices).into()) }
            }
        };
        story += &format!("{command:?}\n");
        session.send(command);
    }
    assert!(later_finals > moves / 4, "only {later_finals} frames after the first were compared");
}
