//! Messages between the sandbox's processes: a length, JSON, and descriptors beside them.

use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::io::{Errno, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, ReturnFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags, recvmsg, sendmsg,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::sandbox::{Command, Member, Report};

const SPACE: usize = rustix::cmsg_space!(ScmRights(16));

/// Comes with standard input, standard output and a descriptor for each bundle.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub command: Command,
    /// Each with the folder that it goes into.
    pub bundles: Vec<(String, Vec<Member>)>,
}

/// Comes with a descriptor if files were to be collected.
#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub report: Report,
    pub collected: Vec<Member>,
}

pub fn send(mut socket: &UnixStream, message: &impl Serialize, descriptors: &[BorrowedFd]) -> io::Result<()> {
    let body = serde_json::to_vec(message)?;
    let frame = [&(body.len() as u32).to_le_bytes()[..], &body].concat();
    let mut space = [MaybeUninit::uninit(); SPACE];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !descriptors.is_empty() && !control.push(SendAncillaryMessage::ScmRights(descriptors)) {
        return Err(io::Error::other("too many descriptors"));
    }
    let sent = retry_on_intr(|| sendmsg(socket, &[IoSlice::new(&frame)], &mut control, SendFlags::NOSIGNAL))?;
    socket.write_all(&frame[sent..])
}

/// Sends an empty message, which only shows that the sender is alive. It never waits.
pub fn send_pulse(socket: &UnixStream) {
    // A judge that has gone or is paused needs no pulse.
    let _ = rustix::net::send(socket, &0_u32.to_le_bytes(), SendFlags::NOSIGNAL | SendFlags::DONTWAIT);
}

pub fn receive<T: DeserializeOwned>(socket: &UnixStream) -> io::Result<(T, Vec<OwnedFd>)> {
    receive_or_pulse(socket)?.ok_or(io::ErrorKind::InvalidData.into())
}

/// Nothing, if the message is a pulse.
pub fn receive_or_pulse<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<Option<(T, Vec<OwnedFd>)>> {
    let mut space = [MaybeUninit::uninit(); SPACE];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let mut length = [0; 4];
    let received = retry_on_intr(|| {
        recvmsg(
            socket,
            &mut [IoSliceMut::new(&mut length)],
            &mut control,
            RecvFlags::CMSG_CLOEXEC,
        )
    })?;
    socket.read_exact(&mut length[received.bytes..])?;
    let mut descriptors = Vec::new();
    for message in control.drain() {
        if let RecvAncillaryMessage::ScmRights(rights) = message {
            descriptors.extend(rights);
        }
    }
    // The kernel drops the descriptors that this process has no room for, and only sets this flag.
    if received.flags.contains(ReturnFlags::CTRUNC) {
        return Err(Errno::MFILE.into());
    }
    let mut body = vec![0; u32::from_le_bytes(length) as usize];
    if body.is_empty() {
        return Ok(None);
    }
    socket.read_exact(&mut body)?;
    Ok(Some((serde_json::from_slice(&body)?, descriptors)))
}
