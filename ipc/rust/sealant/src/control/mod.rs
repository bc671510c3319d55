//! The control channel: a greeted connection to the agent.

// Written by `tests/rust/run generate`.
#[rustfmt::skip]
#[allow(warnings, clippy::all)]
mod control_generated;
mod heartbeat;
mod message;
mod socket;
#[cfg(test)]
mod tests;

use std::{
    fs,
    os::{fd::OwnedFd, unix::fs::MetadataExt},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use heartbeat::Heartbeat;
pub(crate) use message::{Reply, Request};
use socket::Socket;

use crate::{Code, Config, Error, Result};

const PROTOCOL_VERSION: u32 = 1;

/// The size of the agent's pool, from its greeting.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pool {
    pub segment_bytes: usize,
    pub max_lease_segments: usize,
}

/// The time limit of one call, across its connections.
#[derive(Clone, Copy)]
pub(crate) struct TimeLimit {
    started: Instant,
    allowed: Option<Duration>,
}

impl TimeLimit {
    pub fn start(allowed: Option<Duration>) -> Self {
        Self { started: Instant::now(), allowed }
    }

    pub fn check(self) -> Result<()> {
        match self.allowed {
            Some(allowed) if self.started.elapsed() >= allowed => Err(Error::new(
                Code::LIMIT_EXCEEDED,
                format!("the call has no result after its {allowed:?}: see `sealant status`"),
            )),
            _ => Ok(()),
        }
    }
}

/// One request is open at a time, so an answer needs no matching to its request.
pub(crate) struct Connection {
    socket: Socket,
    heartbeat: Heartbeat,
    limit: TimeLimit,
    last_request_id: u64,
    pub pool: Pool,
}

impl Connection {
    pub fn open(config: &Config, limit: TimeLimit) -> Result<Self> {
        let (socket, folder) = match &config.runtime_dir {
            Some(folder) => connect(folder)?,
            None => connect_to_default()?,
        };
        let heartbeat = Heartbeat::new(&folder, config.reconnect_timeout);
        let mut connection =
            Self { socket, heartbeat, limit, last_request_id: 0, pool: Pool::default() };
        connection.send(&Request::Hello { version: PROTOCOL_VERSION, name: &config.name })?;
        match connection.receive()?.0 {
            Reply::Welcome { version: PROTOCOL_VERSION, pool } => connection.pool = pool,
            Reply::Welcome { version, .. } => {
                let message = format!(
                    "the agent speaks protocol {version} and this client {PROTOCOL_VERSION}: \
                     use a client and an agent of the same release"
                );
                return Err(Error::new(Code::UNSUPPORTED_VERSION, message));
            }
            other => return Err(other.out_of_turn()),
        }
        Ok(connection)
    }

    /// An agent that has gone is reported by the next `receive`, after its last words.
    pub fn send(&mut self, request: &Request) -> Result<()> {
        self.last_request_id += 1;
        self.socket.send(&request.encode(self.last_request_id), &request.descriptors())
    }

    /// The next message that needs action. A `Failure` comes back as its error.
    pub fn receive(&mut self) -> Result<(Reply, Vec<OwnedFd>)> {
        let mut faulty_sectors = Vec::new();
        loop {
            while !self.socket.is_readable(100) {
                self.heartbeat.check()?;
                self.limit.check()?;
            }
            let (packet, descriptors) = self.socket.receive()?;
            match Reply::decode(packet)? {
                Reply::Waiting => self.limit.check()?,
                Reply::FaultySectors(more) => faulty_sectors.extend(more),
                Reply::Failure(mut error) => {
                    error.faulty_sectors = faulty_sectors;
                    return Err(error);
                }
                reply => return Ok((reply, descriptors)),
            }
        }
    }

    /// Sends a request that is answered by `Done`.
    pub fn call(&mut self, request: &Request) -> Result<()> {
        self.send(request)?;
        match self.receive()?.0 {
            Reply::Done => Ok(()),
            other => Err(other.out_of_turn()),
        }
    }
}

fn no_agent(place: impl std::fmt::Display) -> Error {
    let message = format!(
        "no agent is running in {place}: start sealantd, or set SEALANT_RUNTIME_DIR to its folder"
    );
    Error::new(Code::NO_AGENT, message)
}

fn connect(folder: &Path) -> Result<(Socket, PathBuf)> {
    let socket = Socket::connect(folder, "agent.sock");
    socket.map(|socket| (socket, folder.into())).map_err(|cause| match cause.raw_os_error() {
        Some(libc::ENOENT | libc::ENOTDIR | libc::ECONNREFUSED) => no_agent(folder.display()),
        // Its backlog is full. That shows an agent is there, so it is waited for like one.
        Some(libc::EAGAIN) => Error::new(
            Code::CONNECTION_LOST,
            format!(
                "the agent in {} accepts no connections: see `sealant status`",
                folder.display()
            ),
        ),
        Some(libc::EACCES | libc::EPERM) => Error::new(
            Code::PERMISSION_DENIED,
            format!("this user may not open {}/agent.sock: join its group", folder.display()),
        ),
        _ => Error::io(format_args!("connect to the agent in {}", folder.display()), &cause),
    })
}

fn connect_to_default() -> Result<(Socket, PathBuf)> {
    const SYSTEM: &str = "/run/sealant";
    let system_error = match connect(Path::new(SYSTEM)) {
        Ok(found) => return Ok(found),
        Err(error) => error,
    };
    // SAFETY: this call has no conditions.
    let uid = unsafe { libc::geteuid() };
    let own = PathBuf::from(format!("/tmp/sealant-{uid}"));
    check_private(&own, uid)?;
    connect(&own).map_err(|error| match (error.code(), system_error.code()) {
        (Code::NO_AGENT, Code::NO_AGENT) => no_agent(format_args!("{SYSTEM} or {}", own.display())),
        (Code::NO_AGENT, _) => system_error,
        _ => error,
    })
}

/// Anyone can make a folder in `/tmp`, and a socket in it would receive our witness.
fn check_private(folder: &Path, uid: u32) -> Result<()> {
    match fs::symlink_metadata(folder) {
        Ok(found) if !found.is_dir() || found.uid() != uid || found.mode() & 0o022 != 0 => {
            let message = format!(
                "{} is not a folder of this user alone: remove it, or set SEALANT_RUNTIME_DIR",
                folder.display()
            );
            Err(Error::new(Code::PERMISSION_DENIED, message))
        }
        _ => Ok(()),
    }
}
