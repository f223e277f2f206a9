//! The state machine, played through with no thread, clock or file. `PROPTEST_CASES` makes the run a long one.

mod kernels;
mod world;

use super::{command::Command, snapshot::Status};
use crate::{build::order::Focus, finding::Code};
use kernels::{Flaw, Kind};
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use std::time::Duration;
use world::World;

#[derive(Clone, Debug)]
enum Move {
    EditNumber(u8),
    EditSeed(u8),
    EditKind(Kind),
    EditFlaw(Flaw),
    OpenOtherProject,
    SetGain(i32),
    Command(Command),
    Resize(usize),
    Connect(usize),
    KillWorker,
    PassTime(u64),
    Build {
        with_draft: bool,
    },
    Work,
    Paint,
    DeliverPost,
    /// A frame goes all the way, so that long runs are not rare.
    Turn,
}

fn kind() -> impl Strategy<Value = Kind> {
    select(vec![Kind::Still, Kind::Timed, Kind::Simulation, Kind::Simulation, Kind::View])
}

fn any_move() -> impl Strategy<Value = Move> {
    let flaws =
        vec![Flaw::None, Flaw::None, Flaw::None, Flaw::Unreadable, Flaw::DoesNotCompile, Flaw::Crashes, Flaw::Hangs];
    let commands = vec![
        Command::SetPlaying(true),
        Command::SetPlaying(false),
        Command::Step,
        Command::Reset,
        Command::Stop,
        Command::SetFocus(Some(Focus { pixel: [0, 0], width: 8 })),
        Command::SetFocus(None),
    ];
    let edits = prop_oneof![
        (0..2_u8).prop_map(Move::EditNumber),
        (0..2_u8).prop_map(Move::EditSeed),
        kind().prop_map(Move::EditKind),
        select(flaws).prop_map(Move::EditFlaw),
        (1..3).prop_map(Move::SetGain),
    ];
    let upheavals = vec![
        Move::OpenOtherProject,
        Move::KillWorker,
        Move::Resize(16),
        Move::Resize(24),
        Move::Connect(0),
        Move::Connect(1),
    ];
    prop_oneof![
        4 => edits,
        3 => select(commands).prop_map(Move::Command),
        2 => select(upheavals),
        2 => select(vec![1, 7, 500, 3000]).prop_map(Move::PassTime),
        12 => any::<bool>().prop_map(|with_draft| Move::Build { with_draft }),
        8 => select(vec![Move::Work, Move::Paint, Move::DeliverPost]),
        8 => Just(Move::Turn),
    ]
}

fn play(world: &mut World, chosen: Move) {
    match chosen {
        Move::EditNumber(number) => world.edit(|text| text.number = number),
        Move::EditSeed(seed) => world.edit(|text| text.seed = seed),
        Move::EditKind(kind) => world.edit(|text| text.kind = kind),
        Move::EditFlaw(flaw) => world.edit(|text| text.flaw = flaw),
        Move::OpenOtherProject => world.open_other_project(),
        Move::SetGain(gain) => world.set_gain(gain),
        Move::Command(command) => world.command(command),
        Move::Resize(side) => world.resize(side),
        Move::Connect(device) => world.connect(device),
        Move::KillWorker => world.kill_worker(),
        Move::PassTime(milliseconds) => world.pass_time(Duration::from_millis(milliseconds)),
        Move::Build { with_draft } => _ = world.build(with_draft),
        Move::Work => _ = world.work(),
        Move::Paint => _ = world.paint(),
        Move::DeliverPost => _ = world.deliver_post(),
        Move::Turn => turn(world),
    }
}

fn turn(world: &mut World) {
    world.pass_time(Duration::from_millis(7));
    world.work();
    while world.deliver_post() || world.paint() {}
}

fn cases() -> u32 {
    std::env::var("PROPTEST_CASES").map_or(3000, |cases| cases.parse().expect("a number"))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: cases(), rng_seed: RngSeed::Fixed(13), failure_persistence: None, ..ProptestConfig::default() })]

    /// The world checks each step.
    #[test]
    fn no_order_of_events_makes_the_session_lie_or_stall(kind in kind(), moves in prop::collection::vec(any_move(), 0..90)) {
        let mut world = World::new(kind);
        for chosen in moves {
            play(&mut world, chosen);
        }
        world.command(Command::SetPlaying(false));
        let status = world.settle();
        let stoppage = world.snapshot().stoppage;
        match world.text.flaw {
            Flaw::Crashes | Flaw::Hangs => prop_assert_eq!(status, Status::Stopped),
            // The user has stopped it, or killed its worker.
            _ if status == Status::Stopped => prop_assert!(stoppage.is_some()),
            Flaw::Unreadable | Flaw::DoesNotCompile => prop_assert!(matches!(status, Status::LastGood | Status::NoBuild)),
            Flaw::None => prop_assert!(status == Status::Final || status == Status::Continued && matches!(world.text.kind, Kind::Simulation | Kind::View)),
        }
        // Whatever has happened, a sound text on a new worker gives what `render` does.
        world.edit(|text| text.flaw = Flaw::None);
        world.connect(0);
        prop_assert_eq!(world.settle(), Status::Final);
    }
}

fn paused(kind: Kind) -> World {
    let mut world = World::new(kind);
    world.command(Command::SetPlaying(false));
    assert_eq!(world.settle(), Status::Final);
    world
}

#[test]
fn a_simulation_says_when_it_has_gone_on_from_other_values() {
    let mut world = paused(Kind::Simulation);
    world.set_gain(2);
    assert_eq!(world.settle(), Status::Final);
    world.command(Command::Step);
    assert_eq!(world.settle(), Status::Final);
    world.set_gain(3);
    assert_eq!(world.snapshot().status, Status::Updating);
    assert_eq!((world.settle(), world.snapshot().clock.frame), (Status::Continued, 1));
    world.command(Command::Reset);
    assert_eq!(world.settle(), Status::Final);
}

#[test]
fn a_simulation_that_a_draft_has_begun_starts_over_with_the_final() {
    let mut world = World::new(Kind::Simulation);
    while world.snapshot().program.is_none() {
        world.build(true);
    }
    (0..5).for_each(|_| turn(&mut world));
    assert_eq!((world.snapshot().status, world.snapshot().clock.frame), (Status::Draft, 4));
    while world.build(true) {}
    // No time passes, so no frame follows the one that the final asks for.
    while world.work() || world.deliver_post() || world.paint() {}
    assert_eq!((world.snapshot().status, world.snapshot().clock.frame), (Status::Final, 0));
}

#[test]
fn a_slow_frame_of_the_old_project_is_not_the_new_one_s_last_good() {
    let mut world = paused(Kind::Still);
    world.set_gain(2);
    world.open_other_project();
    while world.build(false) {}
    world.work();
    world.deliver_post();
    assert!(world.snapshot().running.is_none());
}

#[test]
fn a_fault_stays_through_a_click_on_a_pixel_and_goes_with_a_new_value() {
    let mut world = paused(Kind::Still);
    world.edit(|text| text.flaw = Flaw::Crashes);
    assert_eq!(world.settle(), Status::Stopped);
    world.command(Command::SetFocus(Some(Focus { pixel: [0, 0], width: 8 })));
    while world.build(false) {}
    assert_eq!(world.snapshot().stoppage.map(|finding| finding.code), Some(Code::Crash));
    world.set_gain(2);
    assert_eq!(world.snapshot().stoppage, None);
}

#[test]
fn a_hanging_frame_is_ended_only_for_a_change() {
    let mut world = paused(Kind::Still);
    world.edit(|text| text.flaw = Flaw::Hangs);
    while world.build(false) {}
    world.pass_time(Duration::from_secs(30));
    assert!(world.snapshot().slow_frame.is_some() && world.notices.is_empty());
    world.edit(|text| text.flaw = Flaw::None);
    while world.build(false) {}
    assert_eq!(world.notices.len(), 1);
    assert_eq!(world.settle(), Status::Final);
}

#[test]
fn a_slider_that_never_rests_still_gets_pictures() {
    let mut world = paused(Kind::Still);
    let mut pictures = 0;
    for gain in 0..10 {
        world.set_gain(gain);
        world.work();
        world.set_gain(gain + 100);
        world.deliver_post();
        pictures += usize::from(world.paint());
        world.deliver_post();
    }
    assert_eq!(pictures, 5);
}
