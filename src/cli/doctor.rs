//! `kernelpad doctor`.

use super::{
    options::DeviceOption,
    report::{Outcome, say},
};
use crate::{
    build::project::Project,
    console,
    headless::{
        batch::{Batch, Failure},
        check::oclgrind_library,
        worker::RunOptions,
    },
    lab::{self, experiment::Mistake},
    link::{Kind, LinkError, Refusal, objection},
    paths,
    plan::reflection::Device,
    worker::{Client, Containment},
};
use serde_json::json;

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

/// What has come of trying one link.
struct LinkTrial {
    link: Kind,
    failure: Option<Refusal>,
    /// Why `auto` would pass it over in any case.
    objection: Option<Refusal>,
}

impl LinkTrial {
    fn of(link: Kind, device: &Device, no_gl: Option<&LinkError>) -> Self {
        let failure = no_gl.cloned().or_else(|| lab::try_link(link, Some(&device.index.to_string())).err());
        let refusal = |why| Refusal { link, why };
        Self { link, failure: failure.map(refusal), objection: objection(link, device).map(refusal) }
    }

    fn describe(&self) -> String {
        let verdict = match (&self.failure, &self.objection) {
            (Some(failure), _) => format!("refused: {}. {}", failure.why, failure.remedy()),
            (None, Some(objection)) => {
                format!("works, but auto passes it over: {}. {}", objection.why, objection.remedy())
            }
            (None, None) => "works".into(),
        };
        format!("Link {}: {verdict}", self.link.name())
    }

    fn json(&self) -> serde_json::Value {
        let reason = |refusal: &Option<Refusal>| refusal.as_ref().map(|refusal| refusal.why.to_string());
        json!({
            "link": self.link, "ok": self.failure.is_none(), "reason": reason(&self.failure),
            "remedy": self.failure.as_ref().map(Refusal::remedy), "passed_over": reason(&self.objection),
        })
    }
}

fn automatic_link(trials: &[LinkTrial]) -> Option<Kind> {
    trials.iter().find(|trial| trial.failure.is_none() && trial.objection.is_none()).map(|trial| trial.link)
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

    let (mut links, mut experiments) = (Vec::<LinkTrial>::new(), Vec::new());
    let ran = chosen.as_ref().map_err(ToString::to_string).and_then(|device| {
        run_a_kernel(device).map_err(|failure| format!("a first kernel fails on {}: {failure}", device.name))
    });
    if let Ok(device) = &chosen {
        let index = device.index.to_string();
        text(format!("A first kernel {}", if ran.is_ok() { "builds and runs" } else { "fails" }));
        for link in Kind::ALL {
            let trial = LinkTrial::of(link, device, gl.as_ref().err());
            text(trial.describe());
            links.push(trial);
        }
        if let Some(link) = automatic_link(&links) {
            text(format!("The window takes the {} link, unless --link names another", link.name()));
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
        ("ffmpeg", "MP4 files", console::windowless("ffmpeg").arg("-version").output().is_ok()),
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
            "gl": gl.ok(), "links": Vec::from_iter(links.iter().map(LinkTrial::json)), "auto": automatic_link(&links),
            "experiments": experiments, "oclgrind": tools[0].2, "ffmpeg": tools[1].2,
            "containment": containment,
        }));
    }
    ran.map(|()| true).map_err(|why| anyhow::anyhow!(why).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_that_works_and_endangers_the_window_is_said_to_be_passed_over() {
        let device = Device { platform: "Intel(R) OpenCL Graphics".into(), gpu: true, ..Device::default() };
        let working = |link| LinkTrial { failure: None, ..LinkTrial::of(link, &device, Some(&LinkError::NoDisplay)) };
        let trials = [Kind::Shared, Kind::Copy].map(working);
        assert!(trials[0].describe().contains("auto passes it over: with this driver, a kernel's fault"));
        assert_eq!(automatic_link(&trials), Some(Kind::Copy));
    }
}
