//! A lesson may be a stranger's, so its links open only web pages: the system would start a `file:` link's program.

use crate::session::Session;
use eframe::egui::{Context, OutputCommand};

/// Call it after all of a frame's widgets.
pub fn refuse_others(context: &Context, session: &Session) {
    let mut refused = Vec::new();
    context.output_mut(|output| {
        output.commands.retain(|command| match command {
            OutputCommand::OpenUrl(link) if !is_web_page(&link.url) => {
                refused.push(link.url.clone());
                false
            }
            _ => true,
        });
    });
    for url in refused {
        session.tell(format!("Only links to web pages open, and this one leads to `{url}`."));
        context.request_repaint();
    }
}

fn is_web_page(url: &str) -> bool {
    url.split_once("://").is_some_and(|(scheme, _)| matches!(&*scheme.to_lowercase(), "http" | "https"))
}
