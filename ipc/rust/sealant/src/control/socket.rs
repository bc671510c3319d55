//! A blocking `SOCK_SEQPACKET` socket that carries descriptors.

use std::{
    fs::OpenOptions,
    io, mem,
    os::{
        fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd},
        unix::fs::OpenOptionsExt,
    },
    path::Path,
};

use crate::{Code, Error, Result};

const MAX_PACKET_BYTES: usize = 64 << 10;
const MAX_PACKET_DESCRIPTORS: usize = 64;

/// One `SCM_RIGHTS` control message, as the kernel lays it out.
#[repr(C)]
struct Rights {
    header: libc::cmsghdr,
    descriptors: [RawFd; MAX_PACKET_DESCRIPTORS],
}

pub(super) struct Socket {
    fd: OwnedFd,
    packet: Vec<u8>,
}

/// Repeats a system call that a signal interrupted.
fn retry(mut call: impl FnMut() -> isize) -> io::Result<usize> {
    loop {
        match usize::try_from(call()).map_err(|_| io::Error::last_os_error()) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

fn is_hang_up(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EPIPE | libc::ECONNRESET | libc::ENOTCONN))
}

/// A header for one buffer and `control_bytes` of `rights`. It points to both.
fn message_header(
    buffer: &mut libc::iovec,
    rights: &mut Rights,
    control_bytes: usize,
) -> libc::msghdr {
    // SAFETY: all zeros is an empty header.
    let mut header: libc::msghdr = unsafe { mem::zeroed() };
    header.msg_iov = buffer;
    header.msg_iovlen = 1;
    header.msg_control = (&raw mut *rights).cast();
    header.msg_controllen = control_bytes as _;
    header
}

impl Socket {
    pub fn connect(folder: &Path, name: &str) -> io::Result<Self> {
        // SAFETY: all zeros is an empty address.
        let mut address: libc::sockaddr_un = unsafe { mem::zeroed() };
        address.sun_family = libc::AF_UNIX as _;
        // A path that is too long for an address is reached through the open folder.
        let opened = OpenOptions::new().read(true).custom_flags(libc::O_PATH).open(folder)?;
        let mut path = folder.join(name).into_os_string().into_encoded_bytes();
        if path.len() >= address.sun_path.len() {
            path = format!("/proc/self/fd/{}/{name}", opened.as_raw_fd()).into_bytes();
        }
        address.sun_path.iter_mut().zip(path).for_each(|(to, byte)| *to = byte as _);

        // A blocking connect would wait without end on a hung agent's full backlog.
        let kind = libc::SOCK_SEQPACKET | libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK;
        // SAFETY: the descriptor is new, and the address is as long as stated.
        unsafe {
            let fd =
                OwnedFd::from_raw_fd(retry(|| libc::socket(libc::AF_UNIX, kind, 0) as _)? as _);
            let (to, length) = ((&raw const address).cast(), size_of_val(&address) as _);
            retry(|| libc::connect(fd.as_raw_fd(), to, length) as _)?;
            retry(|| libc::fcntl(fd.as_raw_fd(), libc::F_SETFL, 0) as _)?;
            Ok(Self { fd, packet: vec![0; MAX_PACKET_BYTES] })
        }
    }

    /// Whether `receive` would return at once. Waits for that up to `timeout_ms`.
    pub fn is_readable(&self, timeout_ms: i32) -> bool {
        let mut wanted = libc::pollfd { fd: self.fd.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: one valid entry.
        unsafe { libc::poll(&mut wanted, 1, timeout_ms) > 0 }
    }

    /// A packet for a peer that has gone is dropped without an error.
    pub fn send(&self, packet: &[u8], descriptors: &[BorrowedFd]) -> Result<()> {
        let mut buffer = libc::iovec { iov_base: packet.as_ptr() as _, iov_len: packet.len() };
        // SAFETY: all zeros is an empty control message.
        let mut rights: Rights = unsafe { mem::zeroed() };
        if !descriptors.is_empty() {
            rights.header.cmsg_level = libc::SOL_SOCKET;
            rights.header.cmsg_type = libc::SCM_RIGHTS;
            rights.header.cmsg_len = (size_of::<libc::cmsghdr>() + size_of_val(descriptors)) as _;
            rights
                .descriptors
                .iter_mut()
                .zip(descriptors)
                .for_each(|(to, fd)| *to = fd.as_raw_fd());
        }
        let control_bytes = rights.header.cmsg_len as _;
        let header = message_header(&mut buffer, &mut rights, control_bytes);
        // SAFETY: what the header points to outlives the call.
        match retry(|| unsafe { libc::sendmsg(self.fd.as_raw_fd(), &header, libc::MSG_NOSIGNAL) }) {
            Err(cause) if !is_hang_up(&cause) => Err(Error::io("write to the agent", &cause)),
            _ => Ok(()),
        }
    }

    pub fn receive(&mut self) -> Result<(&[u8], Vec<OwnedFd>)> {
        let mut buffer =
            libc::iovec { iov_base: self.packet.as_mut_ptr().cast(), iov_len: self.packet.len() };
        // SAFETY: all zeros is an empty control message.
        let mut rights: Rights = unsafe { mem::zeroed() };
        let mut header = message_header(&mut buffer, &mut rights, size_of::<Rights>());
        let fd = self.fd.as_raw_fd();
        // SAFETY: what the header points to outlives the call.
        let mut read =
            || retry(|| unsafe { libc::recvmsg(fd, &mut header, libc::MSG_CMSG_CLOEXEC) });
        // A reset is reported once, ahead of the packets that were sent before it.
        let length = read()
            .or_else(|cause| if is_hang_up(&cause) { read() } else { Err(cause) })
            .map_err(|cause| Error::io("read from the agent", &cause))?;

        let mut descriptors = Vec::new();
        if (rights.header.cmsg_level, rights.header.cmsg_type)
            == (libc::SOL_SOCKET, libc::SCM_RIGHTS)
        {
            let message_bytes: usize = rights.header.cmsg_len as _;
            let count = (message_bytes - size_of::<libc::cmsghdr>()) / size_of::<RawFd>();
            // SAFETY: the kernel has just opened these for us.
            let own = |&fd| unsafe { OwnedFd::from_raw_fd(fd) };
            descriptors.extend(rights.descriptors[..count].iter().map(own));
        }
        if length == 0 {
            Err(Error::new(Code::CONNECTION_LOST, "the agent closed the connection"))
        } else if header.msg_flags & libc::MSG_CTRUNC != 0 {
            let message = "this process has no room for the agent's descriptors: raise `ulimit -n`";
            Err(Error::new(Code::LIMIT_EXCEEDED, message))
        } else if header.msg_flags & libc::MSG_TRUNC != 0 {
            Err(super::message::malformed("it is longer than 64 KiB"))
        } else {
            Ok((&self.packet[..length], descriptors))
        }
    }
}
