//! Puts the Runner into an image that doesn't have it.

use std::{
    fs, io,
    os::unix::fs::{PermissionsExt, symlink},
    path::Path,
};

use crate::protocol::paths;

/// Copies the running binary into `dir`, for any user to run. Repeating it is harmless.
pub fn install(dir: &Path) -> io::Result<()> {
    let partial = dir.join(".baton.partial");
    fs::copy("/proc/self/exe", &partial)?;
    fs::set_permissions(&partial, fs::Permissions::from_mode(0o755))?;
    fs::rename(partial, dir.join(paths::BINARY))?;
    match symlink(paths::BINARY, dir.join(paths::CODEX_SHIM)) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        linked => linked,
    }
}
