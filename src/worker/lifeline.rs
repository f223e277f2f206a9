//! A child's standard input. When it closes, the parent is gone and the child exits, even in the
//! middle of an endless kernel. On Linux and macOS it also carries the descriptors of memory.

use ipc_channel::ipc::IpcSender;
use platform::Message;
pub use platform::{Lifeline, Watch};
use serde::Serialize;

/// Exits without running a driver's exit handlers, which may wait for a kernel.
pub fn leave() -> ! {
    crate::storage::abandon_all();
    // SAFETY: ending the process has no preconditions.
    unsafe { libc::_exit(0) }
}

impl Lifeline {
    pub fn send<T: Message + Serialize>(&self, mut message: T, sender: &IpcSender<T>) -> anyhow::Result<()> {
        self.hand_over(&mut message)?;
        Ok(sender.send(message)?)
    }
}

#[cfg(unix)]
mod platform {
    use super::leave;
    use crate::{engine::Surface, shared_memory::Handle, worker::protocol::Command};
    use sendfd::{RecvWithFd, SendWithFd};
    use std::{
        io,
        os::{
            fd::{AsFd, AsRawFd, FromRawFd, OwnedFd},
            unix::net::UnixStream,
        },
        sync::mpsc,
    };

    /// What a parent sends to its child.
    pub trait Message {
        fn descriptors(&mut self) -> impl Iterator<Item = &mut Option<OwnedFd>>;
    }

    impl Message for Handle {
        fn descriptors(&mut self) -> impl Iterator<Item = &mut Option<OwnedFd>> {
            std::iter::once(&mut self.descriptor)
        }
    }

    impl Message for Command {
        fn descriptors(&mut self) -> impl Iterator<Item = &mut Option<OwnedFd>> {
            let surfaces = if let Self::Attach { surfaces, .. } = self { &mut surfaces[..] } else { &mut [] };
            surfaces.iter_mut().filter_map(|surface| match surface {
                Surface::Host(handle) => Some(&mut handle.descriptor),
                Surface::Gl(_) => None,
                #[cfg(target_os = "linux")]
                Surface::External(descriptor) => Some(descriptor),
            })
        }
    }

    pub struct Lifeline(UnixStream);

    impl Lifeline {
        pub fn attach(command: &mut std::process::Command) -> io::Result<Self> {
            let (ours, theirs) = UnixStream::pair()?;
            command.stdin(OwnedFd::from(theirs));
            Ok(Self(ours))
        }

        /// Moves the message's descriptors to the child.
        pub(super) fn hand_over(&self, message: &mut impl Message) -> io::Result<()> {
            for descriptor in message.descriptors() {
                let owned = descriptor.take();
                let number = owned.as_ref().map(AsRawFd::as_raw_fd);
                self.0.send_with_fd(&[0], number.as_slice())?;
            }
            Ok(())
        }
    }

    pub struct Watch(mpsc::Receiver<Option<OwnedFd>>);

    impl Watch {
        pub fn start() -> Self {
            let (sender, received) = mpsc::channel();
            std::thread::spawn(move || {
                let Ok(socket) = io::stdin().as_fd().try_clone_to_owned().map(UnixStream::from) else { leave() };
                loop {
                    let mut number = [-1];
                    match socket.recv_with_fd(&mut [0], &mut number) {
                        // SAFETY: the descriptor has just been received, so nothing else owns it.
                        Ok((1, 1)) => _ = sender.send(Some(unsafe { OwnedFd::from_raw_fd(number[0]) })),
                        Ok((1, _)) => _ = sender.send(None),
                        Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                        _ => leave(),
                    }
                }
            });
            Self(received)
        }

        /// Puts this process's descriptors in place of the parent's.
        pub fn complete<T: Message>(&self, mut message: T) -> T {
            for descriptor in message.descriptors() {
                *descriptor = self.0.recv().ok().flatten();
            }
            message
        }
    }
}

#[cfg(windows)]
mod platform {
    use super::leave;
    use std::io;

    /// ipc-channel carries all of it.
    pub trait Message {}

    impl<T> Message for T {}

    pub struct Lifeline {
        _writer: io::PipeWriter,
    }

    impl Lifeline {
        pub fn attach(command: &mut std::process::Command) -> io::Result<Self> {
            let (reader, writer) = io::pipe()?;
            command.stdin(reader);
            Ok(Self { _writer: writer })
        }

        pub(super) fn hand_over(&self, _: &mut impl Message) -> io::Result<()> {
            Ok(())
        }
    }

    pub struct Watch;

    impl Watch {
        pub fn start() -> Self {
            std::thread::spawn(|| {
                _ = io::copy(&mut io::stdin(), &mut io::sink());
                leave()
            });
            Self
        }

        pub fn complete<T>(&self, message: T) -> T {
            message
        }
    }
}
