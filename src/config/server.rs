//! The settings of `judged serve`.

use std::net::{Ipv4Addr, SocketAddr};

use serde::Deserialize;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    pub listen: SocketAddr,
    /// Whether submitters see everyone's row of the scoreboard, or only their own.
    pub public_scoreboard: bool,
}

impl Default for Server {
    fn default() -> Self {
        Self { listen: (Ipv4Addr::LOCALHOST, 2612).into(), public_scoreboard: true }
    }
}
