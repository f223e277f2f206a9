//! `kernelpad doctor`.

use super::{
    options::DeviceOption,
    report::{Outcome, say},
};
use crate::{
    build::project::Project,
    headless::{
        batch::{Batch, Failure},
        check::oclgrind_library,
        worker::RunOptions,
    },
    lab::{self, experiment::Mistake},
    link::{Kind, Refusal},
    paths,
    plan::reflection::Device,
    worker::{Client, Containment},
};
use serde_json::json;
use std::process::Command;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    /// Also make the lab's classic mistakes, and say what the driver does
    #[arg(long)]
    experiments: bool,
    #[command(flatten)]
    on: DeviceOption,
}

/// Builds and runs a first kernel.
fn run_a_kernel(device: &Device) -> Result<(), Failure> {
    let mut project = Project::at(paths::built_in("assets/new.cl"));
    project.settings.size = Some([32, 32]);
    Ok(Batch::open(&project, &RunOptions::on(Some(device.index.to_string())))?.step(Default::default())?)
}

fn describe(Containment { files, tcp, local_sockets }: Containment) -> String {
    let deeds = [(files, "write your files"), (tcp, "open TCP connections"), (local_sockets, "reach local sockets")];
    let list = |forbidden: bool| {
        let deeds: Vec<_> = deeds.iter().filter(|deed| deed.0 == forbidden).map(|deed| deed.1).collect();
        deeds.join(", ")
    };
    match (files, local_sockets) {
        (false, _) => format!("none. On a CPU driver, a kernel can {}: run only those that you trust", list(false)),
        (true, false) => {
            format!("kernels cannot {}. They can {}; a newer Linux forbids that too", list(true), list(false))
        }
        (true, true) => format!("kernels cannot {}", list(true)),
    }
}

pub fn run(arguments: &Arguments) -> Outcome {
    let survey = Client::survey()
        .map_err(|fault| anyhow::anyhow!("an OpenCL driver fails when it is asked for its devices: {fault}"))?;
    let chosen = survey.choose(arguments.on.device.as_deref());
    let text = |line: String| _ = (!arguments.json).then(|| say(line));
    for [platform, version] in &survey.platforms {
        text(format!("Platform {platform}: {version}"));
        let devices: Vec<_> = survey.devices.iter().filter(|device| device.platform == *platform).collect();
        for device in &devices {
            let (kind, mark) =
                (if device.gpu { "GPU" } else { "CPU" }, if chosen == Ok(*device) { "  <- in use" } else { "" });
            text(format!("  device {}: {} ({kind}, driver {}){mark}", device.index, device.name, device.driver));
        }
        if devices.is_empty() {
            text(format!(
                "  no device{}",
                if platform == "rusticl" { "; RUSTICL_ENABLE turns Mesa's drivers on" } else { "" }
            ));
        }
    }
    let gl = lab::describe_gl();
    text(format!("GL: {}", gl.clone().unwrap_or_else(|why| why.to_string())));

    let (mut links, mut experiments) = (Vec::new(), Vec::new());
    let ran = chosen.as_ref().map_err(ToString::to_string).and_then(|device| {
        run_a_kernel(device).map_err(|failure| format!("a first kernel fails on {}: {failure}", device.name))
    });
    if let Ok(device) = &chosen {
        let index = device.index.to_string();
        text(format!("A first kernel {}", if ran.is_ok() { "builds and runs" } else { "fails" }));
        for link in Kind::ALL {
            let refusal =
                gl.clone().and_then(|_| lab::try_link(link, Some(&index))).err().map(|why| Refusal { link, why });
            text(format!(
                "Link {}: {}",
                link.name(),
                refusal.as_ref().map_or("works".into(), |refusal| format!(
                    "refused: {}. {}",
                    refusal.why,
                    refusal.remedy()
                ))
            ));
            links.push(json!({ "link": link, "ok": refusal.is_none(), "reason": refusal.as_ref().map(|refusal| refusal.why.to_string()), "remedy": refusal.as_ref().map(Refusal::remedy) }));
        }
        for mistake in Mistake::all().iter().filter(|_| arguments.experiments) {
            let outcome = mistake.run(Some(&index));
            text(format!("{}\n  specification: {}\n  here: {outcome}", mistake.title(), mistake.rule()));
            experiments.push(json!({ "mistake": mistake.title(), "rule": mistake.rule(), "outcome": outcome }));
        }
    }
    let containment = Containment::of_this_system();
    text(format!("Containment: {}", describe(containment)));
    let tools = [
        ("Oclgrind", "memory checks", oclgrind_library().is_some()),
        ("ffmpeg", "MP4 files", Command::new("ffmpeg").arg("-version").output().is_ok()),
    ];
    for (name, purpose, found) in tools {
        text(format!(
            "{name}: {}",
            if found { "found".into() } else { format!("not installed; only {purpose} need it") }
        ));
    }
    if arguments.json {
        let devices: Vec<_> = survey.devices.iter().map(|d| json!({ "index": d.index, "name": d.name, "platform": d.platform, "version": d.version, "driver": d.driver, "gpu": d.gpu })).collect();
        let platforms: Vec<_> =
            survey.platforms.iter().map(|[name, version]| json!({ "name": name, "version": version })).collect();
        say(json!({
            "ok": ran.is_ok(), "problem": ran.as_ref().err(), "platforms": platforms, "devices": devices, "device": chosen.ok().map(|device| device.index),
            "gl": gl.ok(), "links": links, "experiments": experiments, "oclgrind": tools[0].2, "ffmpeg": tools[1].2,
            "containment": containment,
        }));
    }
    ran.map(|()| true).map_err(|why| anyhow::anyhow!(why).into())
}
