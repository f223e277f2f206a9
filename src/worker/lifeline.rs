//! A child's standard input. When it closes, the parent is gone and the child exits, even in the
//! middle of an endless kernel. On Linux it also carries the descriptors of external memory.

use super::protocol::Command;
use ipc_channel::ipc::IpcSender;
pub use platform::{Lifeline, Watch};

/// Exits without running a driver's exit handlers, which may wait for a kernel.
pub fn leave() -> ! {
    crate::storage::abandon_all();
    // SAFETY: ending the process has no preconditions.
    unsafe { libc::_exit(0) }
}

impl Lifeline {
    pub fn send(&self, mut command: Command, sender: &IpcSender<Command>) -> anyhow::Result<()> {
        self.hand_over(&mut command)?;
        Ok(sender.send(command)?)
    }
}

#[cfg(target_os = "linux")]
mod platform {
    use super::{Command, leave};
    use crate::engine::Surface;
    use sendfd::{RecvWithFd, SendWithFd};
    use std::{
        io,
        os::{
            fd::{AsFd, AsRawFd, FromRawFd, OwnedFd},
            unix::net::UnixStream,
        },
        sync::mpsc,
    };

    fn descriptors(command: &mut Command) -> impl Iterator<Item = &mut Option<OwnedFd>> {
        let surfaces = if let Command::Attach { surfaces, .. } = command { &mut surfaces[..] } else { &mut [] };
        surfaces
            .iter_mut()
            .filter_map(|surface| if let Surface::External(descriptor) = surface { Some(descriptor) } else { None })
    }

    pub struct Lifeline(UnixStream);

    impl Lifeline {
        pub fn attach(command: &mut std::process::Command) -> io::Result<Self> {
            let (ours, theirs) = UnixStream::pair()?;
            command.stdin(OwnedFd::from(theirs));
            Ok(Self(ours))
        }

        /// Moves the command's descriptors to the child.
        pub(super) fn hand_over(&self, command: &mut Command) -> io::Result<()> {
            for descriptor in descriptors(command) {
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
        pub fn complete(&self, mut command: Command) -> Command {
            for descriptor in descriptors(&mut command) {
                *descriptor = self.0.recv().ok().flatten();
            }
            command
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use super::{Command, leave};
    use std::io;

    pub struct Lifeline {
        _writer: io::PipeWriter,
    }

    impl Lifeline {
        pub fn attach(command: &mut std::process::Command) -> io::Result<Self> {
            let (reader, writer) = io::pipe()?;
            command.stdin(reader);
            Ok(Self { _writer: writer })
        }

        pub(super) fn hand_over(&self, _: &mut Command) -> io::Result<()> {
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

        pub fn complete(&self, command: Command) -> Command {
            command
        }
    }
}
