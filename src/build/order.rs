//! What can be asked of a compiler, and what comes back.

use crate::{
    bounds::CheckOptions,
    diagnostics::{fault::Fault, log as driver_log},
    engine::Product,
    hash::key,
    plan::{
        job::Binary,
        probe::arms,
        reflection::{Device, Reflection},
    },
    source::{
        Source,
        rewrite::{LITERALS, Lifted, defined, focus_printf},
    },
};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Rises when [`Build`] changes, so that none is read from the cache in another shape.
const BUILD_FORMAT: u32 = 5;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Build {
    pub binary: Arc<Binary>,
    /// The same with bounds checks, where the device needs those.
    pub checked: Option<Arc<Binary>>,
    /// The call that failed, if one did.
    pub failure: Option<Fault>,
    pub log: String,
    pub reflection: Reflection,
    /// The hash of the text that the log's lines refer to.
    pub(super) text_key: u64,
}

/// The one work-item that may print.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Focus {
    pub pixel: [usize; 2],
    /// That of the picture.
    pub width: usize,
}

#[derive(Clone, Debug)]
pub enum Variant {
    /// Only the directives, to learn which arms of each `#if` are live.
    Arms,
    /// The user's text. With a focus, only that work-item's `printf` prints.
    Final(Option<Focus>),
    /// Float literals come from a buffer. Unless `optimised`, it is built as fast as can be.
    /// `base` has the kernels that it omits.
    Draft { lifted: Arc<Lifted>, optimised: bool, base: Option<Arc<Build>> },
}

/// One thing to build.
#[derive(Clone, Debug)]
pub struct Order {
    pub source: Arc<Source>,
    pub variant: Variant,
    /// The same for all orders that give the same program.
    pub key: u64,
}

impl Order {
    pub fn new(source: &Arc<Source>, variant: Variant, device: &Device) -> Self {
        let code = match &variant {
            Variant::Arms => key((arms::text(source), &source.options)),
            Variant::Final(focus) => key((source.code_key(), focus)),
            Variant::Draft { lifted, optimised, .. } => key((lifted.key, optimised, LITERALS)),
        };
        Self { source: source.clone(), variant, key: cache_key(device, code) }
    }

    pub(super) fn product(&self, device: &Device) -> Product {
        let source = &*self.source;
        if !device.is_nvidia() || source.unchecked {
            return Product::Binary;
        }
        Product::Checked(match self.variant {
            Variant::Final(None) => CheckOptions { tokens: source.first_tokens(), ..CheckOptions::default() },
            Variant::Final(Some(_)) | Variant::Arms => CheckOptions::default(),
            Variant::Draft { .. } => {
                let with_literals = defined(source).into_iter().map(String::from).collect();
                CheckOptions { with_literals, alone: true, ..CheckOptions::default() }
            }
        })
    }

    pub(super) fn final_text(&self) -> String {
        match self.variant {
            Variant::Final(Some(Focus { pixel, width })) => focus_printf(&self.source, pixel, width),
            _ => self.source.text.clone(),
        }
    }
}

pub(super) fn cache_key(device: &Device, code: u64) -> u64 {
    key((env!("CARGO_PKG_VERSION"), BUILD_FORMAT, device.identity(), code))
}

impl Build {
    /// About how many bytes it takes.
    pub fn size(&self) -> usize {
        self.checked.iter().chain([&self.binary]).map(|binary| binary.bytes.len()).sum::<usize>()
            + self.log.len()
            + 4096
    }

    /// Whether the log's findings stand on the right lines of `source`. A comment can move them.
    pub fn describes(&self, source: &Source) -> bool {
        self.failure.is_none() && driver_log::parse(&self.log).is_empty() || self.text_key == key(&source.text)
    }
}
