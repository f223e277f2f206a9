//! Every preset runs, and the simulations and algorithms among them are right.

use crate::support::{Sandbox, presets};

#[track_caller]
fn assert_close(actual: &[f64], expected: impl IntoIterator<Item = f64>, tolerance: f64) {
    let expected: Vec<_> = expected.into_iter().collect();
    assert_eq!(actual.len(), expected.len());
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!((actual - expected).abs() <= tolerance, "{actual} at {index} should be {expected}");
    }
}

/// The index of the cell at an offset from `at`, on a torus of 24 by 16.
fn wrapped(at: usize, right: isize, down: isize) -> usize {
    ((at as isize / 24 + down).rem_euclid(16) * 24 + (at as isize % 24 + right).rem_euclid(24)) as usize
}

fn block(at: usize) -> impl Iterator<Item = usize> {
    (0..9).map(move |n| wrapped(at, n % 3 - 1, n / 3 - 1))
}

#[test]
fn every_preset_renders() {
    let (sandbox, names) = (Sandbox::new(), presets());
    assert!(names.len() >= 20);
    for name in &names {
        let picture = sandbox.render(&format!("{name} --size 96x64 --frames 3"));
        assert!(picture.pixels().any(|pixel| pixel != picture.get_pixel(0, 0)), "{name} is blank");
        assert!(
            kernelpad::storage::files::read(
                &kernelpad::paths::built_in(&format!("assets/thumbnails/{name}.jpg")),
                u64::MAX
            )
            .is_ok()
        );
    }
    let checked = sandbox.run(&format!("check {}", names.join(" "))).expect(0, &[]).stdout;
    assert!(!checked.contains("warning"), "{checked}");
}

#[test]
fn life_and_gray_scott_follow_their_rules() {
    let sandbox = Sandbox::new();
    let [(_, before), (_, cells)] = sandbox.dump("life --size 24x16 --frames 2", ["before", "cells"]);
    let next = |at| block(at).map(|near| before[near]).sum::<f64>();
    assert_close(&cells, (0..384).map(|at| f64::from(next(at) == 3.0 || next(at) == 4.0 && before[at] == 1.0)), 0.0);
    assert!(cells.contains(&1.0));

    let [(_, old), (_, state)] =
        sandbox.dump("gray-scott --size 24x16 --set feed=0.037 --set kill=0.06", ["before", "state"]);
    let spread = |at, lane| {
        [(1, 0), (-1, 0), (0, 1), (0, -1)]
            .map(|(x, y)| old[2 * wrapped(at, x, y) + lane] - old[2 * at + lane])
            .iter()
            .sum::<f64>()
    };
    let step = |at: usize| {
        let (u, v) = (old[2 * at], old[2 * at + 1]);
        [u + 0.2 * spread(at, 0) - u * v * v + 0.037 * (1.0 - u), v + 0.1 * spread(at, 1) + u * v * v - 0.097 * v]
    };
    assert_close(&state, (0..384).flat_map(step), 1e-5);
}

#[test]
fn fluid_physarum_and_gravity_keep_their_invariants() {
    let sandbox = Sandbox::new();
    let [(_, velocity), (_, divergence)] =
        sandbox.dump("fluid --size 48x32 --frames 3 --set iterations=5000", ["velocity", "divergence"]);
    let left = |at: usize| {
        velocity[2 * at] - if at.is_multiple_of(48) { 0.0 } else { velocity[2 * at - 2] } + velocity[2 * at + 1]
            - if at < 48 { 0.0 } else { velocity[2 * at - 95] }
    };
    let (before, after) =
        (divergence.iter().map(|d| d * d).sum::<f64>(), (0..48 * 32).map(|at| left(at).powi(2)).sum::<f64>());
    assert!(before > 0.0 && after < 1e-6 * before, "{after} of {before} is left");

    let [(_, visits), (_, old), (_, trail)] = sandbox
        .dump("physarum --size 24x16 --frames 3 --set count=1000 --set decay=0.25", ["visits", "before", "trail"]);
    assert_eq!(visits.iter().sum::<f64>(), 1000.0);
    assert_close(
        &trail,
        (0..384).map(|at| 0.75 * (block(at).map(|near| old[near]).sum::<f64>() / 9.0 + visits[at])),
        1e-3,
    );

    let [(_, at), (_, start)] = sandbox.dump("nbody --set bodies=100 --set tick=0", ["position", "velocity"]);
    let [(_, velocity)] = sandbox.dump("nbody --set bodies=100 --set tick=0.01 --set softening=0.08", ["velocity"]);
    let pull = |body: usize, other: usize, axis: usize| {
        let apart = |axis| at[4 * other + axis] - at[4 * body + axis];
        at[4 * other + 3] * apart(axis) / ((0..3).map(|axis| apart(axis).powi(2)).sum::<f64>() + 0.0064).powf(1.5)
    };
    assert_close(
        &velocity,
        (0..400).map(|n| {
            start[n]
                + if n % 4 == 3 { 0.0 } else { 0.01 * (0..100).map(|other| pull(n / 4, other, n % 4)).sum::<f64>() }
        }),
        1e-4,
    );
}

#[test]
fn the_parallel_algorithms_match_serial_ones() {
    let sandbox = Sandbox::new();
    let [(_, source), (_, bins)] = sandbox.dump("histogram --size 24x16 --frames 2", ["source", "bins"]);
    assert_close(
        &bins,
        (0..768).map(|bin| source.chunks(4).filter(|pixel| pixel[bin / 256] as usize == bin % 256).count() as f64),
        0.0,
    );

    let [(_, mass), (_, total)] = sandbox.dump("reduction --size 96x64", ["mass", "total"]);
    assert_close(&total[..1], [mass.iter().sum()], 1e-4 * total[0]);

    let [(_, history), (_, numbers)] = sandbox.dump("sort --set bits=9", ["history", "numbers"]);
    let mut sorted = history[..512].to_vec();
    assert!(!sorted.is_sorted());
    sorted.sort_by(f64::total_cmp);
    assert_eq!(numbers, sorted);

    let [(_, source), (_, blurred)] = sandbox.dump("blur --size 24x16 --set sigma=1", ["source", "blurred"]);
    let taps = || (-3..=3).flat_map(|y| (-3..=3).map(move |x: isize| (x, y, (-0.5 * (x * x + y * y) as f64).exp())));
    let near = |at: isize, x: isize, y: isize| {
        ((at / 96 + y).clamp(0, 15) * 96 + (at / 4 % 24 + x).clamp(0, 23) * 4 + at % 4) as usize
    };
    assert_close(
        &blurred,
        (0..1536).map(|at| {
            taps().map(|(x, y, weight)| weight * source[near(at, x, y)] / 255.0).sum::<f64>()
                / taps().map(|tap| tap.2).sum::<f64>()
        }),
        1e-4,
    );

    let [(_, raw), (_, rgb)] = sandbox.dump("debayer --set method=1", ["raw", "rgb"]);
    let (red_site, light) = (100 * 480 + 200, |at: usize| (raw[at] - 256.0) / 3839.0);
    let around = |offsets: [isize; 2]| {
        offsets
            .iter()
            .map(|&offset| {
                light(usize::wrapping_add_signed(red_site, offset))
                    + light(usize::wrapping_add_signed(red_site, -offset))
            })
            .sum::<f64>()
            / 4.0
    };
    assert_close(&rgb[4 * red_site..][..3], [2.0 * light(red_site), around([1, 480]), 1.6 * around([479, 481])], 1e-5);
}
